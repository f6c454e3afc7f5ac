"""The scale of a parameter that has no `range`, taken from the data."""

import numpy as np

from combiner.arrays import Floats
from combiner.engine.solver import Domain, Solver, StoppingRule
from combiner.errors import input_error
from combiner.model.model import Model
from combiner.settings import rng_for

_TRIALS = 1024
_DECADES = 15
_LADDER = np.logspace(-30, 30, 121)


def boxes_from_data(
    model: Model, solver: Solver, bounds: Floats, box: Floats, starts: Floats, known: Floats | None
) -> tuple[Floats, Floats]:
    """Fill in the boxes and starts that are NaN, around a `known` minimum or else the plainest of a quick search.

    A box reaches twice as far as that minimum on both sides of zero, and ten errors more.
    """
    unknown = np.isnan(box[0])
    centre, half = _first_minimum(model, solver, bounds, box, starts) if known is None else known, np.zeros(len(starts))
    for column in np.flatnonzero(unknown).tolist():
        half[column] = 2 * abs(centre[column]) + 10 * _rise(model, solver, centre, column) or 1.0
    found = np.clip([-half, half], bounds[0], bounds[1])
    return np.where(unknown, found, box), np.where(unknown & np.isnan(starts), centre, starts)


def check_finite(model: Model, solver: Solver, points: Floats) -> None:
    """Refuse a theory that is finite at none of some points."""
    if np.isfinite(solver.evaluate(points, model.values)[0]).any():
        return
    worst = model.observables[int(np.argmin((np.abs(model.pulls(points)) < 1e150).sum(axis=0)))]
    cause = f"the theory of {worst.key} is not finite anywhere in the parameters' ranges"
    remedy = "Look for a division by zero, an overflow, or a root or logarithm of a negative number; or give a 'range'"
    raise input_error(cause, remedy, worst.where)


def _first_minimum(model: Model, solver: Solver, bounds: Floats, box: Floats, starts: Floats) -> Floats:
    """Fit from 0, from 1, and from numbers ever further from 1, and take the first result that is as low as any."""
    rng, unknown, shape = rng_for(0, "scales"), np.isnan(box[0]), (_TRIALS, len(starts))
    sizes = 10 ** (np.linspace(0, _DECADES, _TRIALS)[:, None] * rng.uniform(-1, 1, shape))
    trials = np.where(rng.random(shape) < 0.75, sizes, -sizes)
    trials[2::2] = np.where(np.isnan(starts), trials[2::2], starts * rng.uniform(0.5, 1.5, shape)[2::2])
    between_limits = np.isfinite(bounds[1] - bounds[0]) & (rng.random(shape) < 0.5)
    low, high = np.where(unknown, np.where(np.isfinite(bounds), bounds, 0), box)
    trials = np.where(~unknown | between_limits, low + (high - low) * rng.random(shape), trials)
    trials[:2] = np.where(np.isnan(starts), np.where(unknown, [[0.0], [1.0]], trials[:2]), starts)
    trials = np.clip(trials, bounds[0], bounds[1])
    check_finite(model, solver, trials)
    domain = Domain(bounds[0], bounds[1], np.where(unknown, np.inf, high - low), np.zeros(len(starts)), trials[1])
    fits = solver.minimise(trials, model.values, domain, StoppingRule(1e-6, 200))
    return fits.points[np.argmax(fits.chi2 < fits.chi2.min() * (1 + 1e-9) + 0.01)]


def _rise(model: Model, solver: Solver, point: Floats, column: int) -> float:
    """About how far one parameter alone must move to change chi2 by one; zero if it never does."""
    moved = np.tile(point, (1 + 2 * len(_LADDER), 1))
    moved[1:, column] += np.outer(_LADDER, [1, -1]).ravel()
    chi2 = solver.evaluate(moved, model.values)[0]
    changed = np.flatnonzero(np.isfinite(chi2[1:]) & (np.abs(chi2[1:] - chi2[0]) >= 1))
    return float(_LADDER[changed[0] // 2]) if len(changed) else 0.0
