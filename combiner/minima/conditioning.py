"""Spotting a model that the normal equations cannot resolve.

They square the condition number of the Jacobian. That loses a polynomial in large numbers such as years, and
whatever is measured a million times less precisely than something else in the same parameters.
"""

from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.engine.solver import Domain, Solver
from combiner.likelihood.observable import Observable
from combiner.model.model import Model
from combiner.settings import rng_for

# Singular values of the Jacobian with columns of length one: too small for the normal equations, and mere rounding.
WEAK = 1e-4
ROUNDING = 2e-15

# A softened observable moves by at most this many of its errors when a parameter moves by its own.
BENIGN = 30.0
_MOST_ENTRIES = 500_000


@dataclass(frozen=True, eq=False)
class IllConditioning:
    """About each parameter's error, and a factor on each observable's residual that would make the model benign."""

    errors: Floats
    softening: Floats


def ill_conditioning(model: Model, solver: Solver, domain: Domain, point: Floats) -> IllConditioning | None:
    """None for a model that is well conditioned near a point, or merely flat, or singular only at that very point."""
    curvature = solver.gauss_newton(point, model.values)
    felt = np.diag(curvature) > 0
    sizes = np.sqrt(np.diag(curvature)[felt])
    if not felt.any() or not np.isfinite(curvature).all() or len(model.observables) * len(point) > _MOST_ENTRIES:
        return None
    if np.linalg.eigvalsh(curvature[np.ix_(felt, felt)] / np.outer(sizes, sizes))[0] > WEAK**2:
        return None
    slopes = theory_slopes(model, point)
    errors, weakest = parameter_errors(slopes)
    if weakest > WEAK:
        return None
    step = 1e-3 * errors * rng_for(0, "conditioning").uniform(0.5, 1, len(point))
    for nearby in np.clip([point + step, point - step], domain.lower, domain.upper):
        if 0.1 < parameter_errors(theory_slopes(model, nearby))[1] / weakest < 10:
            return IllConditioning(errors, BENIGN / np.maximum(np.linalg.norm(slopes * errors, axis=1), BENIGN))
    return None


def is_blurred(model: Model) -> bool:
    """Whether a value is so precise that a small fraction of its error is lost in rounding."""
    return bool((np.abs(model.values) > 1e9 * model.sides[0]).any())


def theory_slopes(model: Model, point: Floats) -> Floats:
    """The Jacobian of the observables, each in units of its error."""
    return model.jacobian([observable.theory.node for observable in model.observables], point) / model.sides[0, :, None]


def parameter_errors(slopes: Floats) -> tuple[Floats, float]:
    """The errors that flat directions leave, and the smallest singular value that is not rounding."""
    errors, sizes = np.zeros(slopes.shape[1]), np.linalg.norm(slopes, axis=0)
    columns = np.flatnonzero(sizes > 0)
    if not len(columns) or not np.isfinite(sizes).all():
        return errors, 1.0
    values, vectors = singular_directions(slopes[:, columns] / sizes[columns])
    # A flat direction may hide a weak one, which shows when a scan holds a parameter that it barely moves.
    part = np.linalg.norm(vectors[:, values <= ROUNDING * values[0]], axis=1)
    barely = (part > 1e3 * ROUNDING) & (part < WEAK)
    if barely.any():
        columns = columns[~barely]
        values, vectors = singular_directions(slopes[:, columns] / sizes[columns])
    real = values > ROUNDING * values[0]
    errors[columns] = np.linalg.norm(vectors[:, real] / values[real], axis=1) / sizes[columns]
    return errors, float(values[real][-1])


def singular_directions(matrix: Floats) -> tuple[Floats, Floats]:
    """A matrix's falling singular values, one for each column, and their right vectors as columns."""
    rows, columns = matrix.shape
    largest_first = matrix[np.argsort(-np.linalg.norm(matrix, axis=1))]  # which keeps the small rows accurate
    _, values, vectors = np.linalg.svd(np.vstack([largest_first, np.zeros((max(0, columns - rows), columns))]), False)
    return values, vectors.T


def vanishing_divisors(model: Model, point: Floats, typical: Floats) -> list[Observable]:
    """The observables whose theory divides by something that is all but zero at a point, as in a ratio 0/0."""
    nodes, roots = model.nodes, [observable.theory.node for observable in model.observables]
    inverses = [node for node in nodes.needed_for(roots) if nodes.operations[node] == "reciprocal"]
    sizes = np.abs(model.evaluate([nodes.operands[node][0] for node in inverses], np.vstack([point, typical])))
    vanishing = {node for node, size in zip(inverses, sizes.T, strict=True) if size[0] < 1e-5 * size[1:].min()}
    if not vanishing:
        return []
    return [o for o in model.observables if vanishing.intersection(nodes.needed_for([o.theory.node]))]
