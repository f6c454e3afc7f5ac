"""Whether the parabolic errors at a minimum describe chi2."""

from collections.abc import Sequence

import numpy as np

from combiner.distributions import ONE_SIGMA
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import distance
from combiner.minima.search import Minima
from combiner.settings import rng_for

# One parabolic error away, a parabola has risen by 1. Below this, the profile's error is over 10% larger on that side.
_LEAST_RISE = 0.82


def not_parabolic(minima: Minima, derived: Sequence[Quantity]) -> list[str]:
    """The names of the parameters and derived quantities whose parabolic error is too small on one side, or missing."""
    model, best = minima.model, minima.best
    quantities = [*map(model.quantity, model.columns), *derived]
    if best.covariance is None:
        return [quantity.name for quantity in quantities]
    gradients = model.jacobian([quantity.node for quantity in quantities], best.point)
    errors = np.array([best.error(gradient) for gradient in gradients], dtype=float)
    # chi2 on the straight line along which a parabola has its profile. The true profile lies on it or below.
    steps = np.nan_to_num(gradients @ best.covariance / errors[:, None])
    ends = best.point + np.stack([steps, -steps])
    rises = minima.chi2_at(ends.reshape(2 * len(quantities), len(model.free))).reshape(2, -1) - best.chi2
    is_shallow = (rises < _LEAST_RISE).any(axis=0) & (errors > 0)
    return [
        quantity.name
        for quantity, shallow in zip(quantities, is_shallow, strict=True)
        if shallow or (quantity.name not in model.columns and _is_far_from_linear(minima, quantity))
    ]


def _is_far_from_linear(minima: Minima, quantity: Quantity) -> bool:
    """Linear propagation fails where a quantity is nearly stationary, as a**2 and a*b are at 0, or near its pole."""
    value, error, _ = minima.estimate(quantity)
    if not error:
        return False
    points = minima.best.surroundings(rng_for(0, "propagation"), minima.space.domain, count=400)
    apart = np.abs(distance(minima.model.evaluate([quantity.node], points)[:, 0], value, quantity.is_angle))
    return not error / 3 < np.quantile(np.nan_to_num(apart), ONE_SIGMA) < 2 * error
