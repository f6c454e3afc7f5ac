"""Whether a model's tables settle a result."""

import numpy as np

from combiner.arrays import Floats
from combiner.engine.solver import Solver
from combiner.minima.curvature import Minimum
from combiner.model.model import Model
from combiner.notices import Notice

# In each parameter's natural unit: steps from the best fit, which show whether a table's edge is what holds it there.
_STEPS = np.array([-0.03, 0.03, -0.4, 0.4, -0.9, 0.9])


def table_doubts(model: Model, solver: Solver, best: Minimum, points: Floats, narrowest: float) -> list[Notice]:
    """What the tables say of a result that holds some points, and whose narrowest level has this delta chi2."""
    steps = np.multiply.outer(_STEPS, np.diag(best.unit)).reshape(len(_STEPS) * len(best.unit), len(best.unit))
    nearby = np.clip(best.point + steps, *model.bounds)
    nearby = nearby[solver.chi2(nearby, model.values) < best.chi2 + 1]
    # The best fit's own doubts come first, so that they read the same for every result that holds it.
    points = np.vstack([best.point, nearby, points[solver.chi2(points, model.values).argsort()]])
    heights = np.maximum(solver.chi2(points, model.values) - best.chi2, 0)
    # A point on a limit that only a table sets would go further, as one does that meets any other wall.
    outward = (points >= model.bounds[1]).astype(float) - (points <= model.bounds[0])
    expected = model.predict(np.clip(points + 1e-3 * outward * best.unit, *model.declared_bounds))
    return [notice for term in model.terms for notice in term.doubts(expected[:, term.rows], heights, narrowest)]
