"""Each input's weight in a fitted quantity."""

import numpy as np

from combiner.expressions.quantity import Quantity
from combiner.minima.search import Minima

_STEP = 1e-4


def input_weights(minima: Minima, quantity: Quantity) -> dict[str, float]:
    """The derivative of a quantity's best value by each observed value; none where it has no parabolic error.

    In an average these are the weights of the best linear unbiased estimate, and add up to one.
    """
    model, best = minima.model, minima.best
    gradient = model.jacobian([quantity.node], best.point)[0]
    if best.covariance_root is None or best.error(gradient) is None:
        return {}
    steps = _STEP * model.sides[0]
    data = np.vstack([model.values, model.values + np.diag(steps)])
    slopes = minima.solver.evaluate(np.tile(best.point, (len(data), 1)), data, np.arange(len(data)))[1]
    shifts = (slopes[0] - slopes[1:]) @ best.covariance_root @ (gradient @ best.covariance_root) / 2
    return {o.key: float(weight) for o, weight in zip(model.observables, shifts / steps, strict=True)}
