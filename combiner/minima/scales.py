"""The scale of a parameter that has no `range`, taken from the data."""

from collections.abc import Iterator

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.solver import Domain, Solver, StoppingRule
from combiner.errors import input_error
from combiner.model.model import Model
from combiner.settings import rng_for

_TRIALS = 1024
_DECADES = 15
_LADDER = np.logspace(-30, 30, 121)
_STOPPING = StoppingRule(1e-6, 200)
# Fits from a minimum with one parameter at another size or sign: for each parameter, and the most rounds of them.
_HOPS = 64
_MOST_ROUNDS = 8
# A minimum this far above the best in chi2 can still be the lowest at some point of a scan.
_MATTERS = 1e4
# A theory that oscillates has minima without end. Only so many of the nearest widen a parameter's box.
_MOST_COVERED = 3
_MOST_TESTED = 12
_MOST_DEPTHS = 32


def scales_from_data(
    model: Model, solver: Solver, bounds: Floats, box: Floats, starts: Floats, known: Floats | None, errors: Floats
) -> tuple[Floats, Floats]:
    """Fill in the boxes that are NaN, from a search over thirty decades that may begin at a `known` minimum.

    A box reaches twice as far as the best minimum on both sides of zero, and ten errors more; or twice as far as
    other minima, if they lie further out. `errors` are the parameters' full errors where those are known, or zero.
    Returns the boxes as two rows, and the minima that were met, beginning with the plainest of the best.
    """
    rng, unknown = rng_for(0, "scales"), np.flatnonzero(np.isnan(box[0]))
    trials = _trials(rng, bounds, box, starts)
    scale = np.where(np.isnan(box[0]), np.inf, box[1] - box[0])
    domain = Domain(bounds[0], bounds[1], scale, np.zeros(len(starts)), trials[1])
    if known is None:
        check_finite(model, solver, trials)
    fits = solver.minimise(trials if known is None else known[None], model.values, domain, _STOPPING)
    points, chi2, converged = fits.points, fits.chi2, fits.converged
    for _ in range(_MOST_ROUNDS):
        best = _plainest(chi2)
        fits = solver.minimise(_hops(rng, points[best], unknown), model.values, domain, _STOPPING)
        points, chi2 = np.vstack([points, fits.points]), np.append(chi2, fits.chi2)
        converged = np.append(converged, fits.converged)
        if _plainest(chi2) == best:
            break
    centre, half = points[_plainest(chi2)], np.zeros(len(starts))
    for column in unknown.tolist():
        half[column] = 2 * abs(centre[column]) + 10 * max(_rise(model, solver, centre, column), errors[column]) or 1.0
    matters = converged & (chi2 < chi2.min() + _MATTERS)
    points, chi2, others = points[matters], chi2[matters], []
    for column, point in _minima_outside(model, solver, domain, points, half, unknown):
        half[column] = max(half[column], 2 * abs(point[column]))
        others.append(point)
    inside = (np.abs(points[:, unknown]) <= half[unknown]).all(axis=1)
    others += list(points[inside][np.unique(chi2[inside].round(2), return_index=True)[1][:_MOST_DEPTHS]])
    found = np.clip([-half, half], bounds[0], bounds[1])
    return np.where(np.isnan(box), found, box), np.array([centre, *others])


def check_finite(model: Model, solver: Solver, points: Floats) -> None:
    """Refuse a theory that is finite at none of some points."""
    if np.isfinite(solver.evaluate(points, model.values)[0]).any():
        return
    worst = model.observables[int(np.argmin((np.abs(model.pulls(points)) < 1e150).sum(axis=0)))]
    cause = f"the theory of {worst.key} is not finite anywhere in the parameters' ranges"
    remedy = "Look for a division by zero, an overflow, or a root or logarithm of a negative number; or give a 'range'"
    raise input_error(cause, remedy, worst.where)


def _trials(rng: np.random.Generator, bounds: Floats, box: Floats, starts: Floats) -> Floats:
    """Starts at 0, at 1, and at numbers ever further from 1."""
    unknown, shape = np.isnan(box[0]), (_TRIALS, len(starts))
    sizes = 10 ** (np.linspace(0, _DECADES, _TRIALS)[:, None] * rng.uniform(-1, 1, shape))
    trials = np.where(rng.random(shape) < 0.75, sizes, -sizes)
    trials[2::2] = np.where(np.isnan(starts), trials[2::2], starts * rng.uniform(0.5, 1.5, shape)[2::2])
    between_limits = np.isfinite(bounds[1] - bounds[0]) & (rng.random(shape) < 0.5)
    low, high = np.where(unknown, np.where(np.isfinite(bounds), bounds, 0), box)
    trials = np.where(~unknown | between_limits, low + (high - low) * rng.random(shape), trials)
    trials[:2] = np.where(np.isnan(starts), np.where(unknown, [[0.0], [1.0]], trials[:2]), starts)
    trials[-32:] = np.where(unknown, 1.0, trials[-32:]) / np.geomspace(2, 1e4, 32)[:, None]  # as fractions need
    return np.clip(trials, bounds[0], bounds[1])


def _plainest(chi2: Floats) -> int:
    """The first result that is as low as any."""
    return int(np.argmax(chi2 < chi2.min() * (1 + 1e-9) + 0.01))


def _hops(rng: np.random.Generator, point: Floats, unknown: Ints) -> Floats:
    """Copies of a point, each with one parameter at another size and either sign, nearest to 1 first."""
    each = int(np.clip(_TRIALS // len(unknown), 2, _HOPS)) // 2
    decades = (rng.random((each, len(unknown))) + np.arange(each)[:, None]) / each
    sizes = 10 ** (_DECADES * decades**1.5 * np.where(np.arange(each) % 2, -1, 1)[:, None])
    values = np.vstack([-point[unknown], np.stack([sizes, -sizes], axis=1).reshape(-1, len(unknown))])
    hops = np.tile(point, (values.size, 1))
    hops[np.arange(values.size), np.tile(unknown, len(values))] = values.ravel()
    return hops


def _minima_outside(
    model: Model, solver: Solver, domain: Domain, points: Floats, half: Floats, unknown: Ints
) -> Iterator[tuple[int, Floats]]:
    """For each column, the nearest points beyond its box to which a fit returns, as it does not in a flat valley."""
    for column in unknown.tolist():
        outside = points[np.abs(points[:, column]) > half[column] / 2]
        outside = outside[np.unique(np.log(np.abs(outside[:, column])).round(2), return_index=True)[1][:_MOST_TESTED]]
        moved = outside * np.where(np.arange(len(half)) == column, 0.9, 1.0)
        back = solver.minimise(moved, model.values, domain, _STOPPING).points
        returned = np.isclose(back[:, column], outside[:, column], rtol=0.01, atol=0)
        returned &= solver.chi2(moved, model.values) > solver.chi2(outside, model.values) + 1e-4
        yield from ((column, point) for point in outside[returned][:_MOST_COVERED])


def _rise(model: Model, solver: Solver, point: Floats, column: int) -> float:
    """About how far one parameter alone must move to change chi2 by one; zero if it never does."""
    moved = np.tile(point, (1 + 2 * len(_LADDER), 1))
    moved[1:, column] += np.outer(_LADDER, [1, -1]).ravel()
    chi2 = solver.evaluate(moved, model.values)[0]
    changed = np.flatnonzero(np.isfinite(chi2[1:]) & (np.abs(chi2[1:] - chi2[0]) >= 1))
    return float(_LADDER[changed[0] // 2]) if len(changed) else 0.0
