"""Mending a grid of chi2: leaving out what is no part of it, bridging the gaps, and smoothing its rounding."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from combiner.arrays import Flags, Floats, Ints
from combiner.likelihood.spline import cell_errors, cubic
from combiner.likelihood.table_grid import Grid
from combiner.likelihood.table_outliers import CLOSE_ENOUGH, empty_bins, lone_zeros, spikes_on_line

# A gap of so many nodes is always bridged. A longer one only if no marker is in it, and the nodes beside it settle it.
_SHORT_GAP = 3
# In delta chi2: rounding matters below this.
_SMOOTHED_BELOW = 16.0


def wrapped_around(grid: Grid) -> tuple[Grid, tuple[slice, ...]]:
    """The grid with its periodic axes continued at both ends, and the part of that which is the grid itself."""
    knots, places, inner = [], [], []
    for own, period in zip(grid.knots, grid.wraps, strict=True):
        more = max(12, len(own) // 8) if period else 0
        turns, place = np.divmod(np.arange(-more, len(own) + more), len(own))
        knots.append(own[place] + turns * (period or 0))
        places.append(place)
        inner.append(slice(more, more + len(own)))
    at = np.ix_(*places)
    wider = replace(grid, knots=knots, values=grid.values[at], sources=grid.sources[at], errors=grid.errors[at])
    return wider, tuple(inner)


def cleaned(grid: Grid, is_marker: Flags, is_likelihood: bool, rounding: float) -> tuple[Grid, float]:
    """The mended grid, and the step or the noise within which it was smoothed, or 0.

    `is_marker` says of each point whether it was a marker, and `rounding` is the step of the values.
    """
    wide, inner = wrapped_around(grid)
    knots, given, errors = wide.knots, wide.values, wide.errors
    empty = lone_zeros(given) if is_likelihood else empty_bins(given)
    values, spikes = np.where(empty, np.nan, given), np.zeros(given.shape, dtype=bool)
    for _ in range(3):
        scores = np.zeros(given.size)
        for axis in range(given.ndim):
            places, x, y = _end_to_end(knots, values, axis)
            given_here = ~np.isnan(y)
            own = spikes_on_line(x[given_here], np.where(np.isinf(y), np.nan, y)[given_here])
            scores[places[given_here][own > 0]] = np.maximum(scores[places[given_here]], own)[own > 0]
        if not (found := scores.reshape(given.shape) > given.ndim).any():
            break
        values[found], spikes = np.nan, spikes | found
    values, rounding = _smoothed(knots, values, rounding)
    errors = errors + rounding / 4
    is_marked = np.append(is_marker, False)[wide.sources] | empty
    for _ in range(given.ndim):
        values, errors = _bridged(knots, values, errors, is_marked)
    # A suspect that the neighbours confirm was sound after all.
    with np.errstate(invalid="ignore"):
        is_sound = (empty | spikes) & (np.abs(values - given) < 2.5 * CLOSE_ENOUGH + rounding)
    values[is_sound] = values[is_sound] if rounding else given[is_sound]
    left_out = {name: grid.sources[(own & ~is_sound)[inner]] for name, own in (("empty", empty), ("spike", spikes))}
    return replace(grid, values=values[inner], errors=errors[inner], left_out=grid.left_out | left_out), rounding


def _end_to_end(knots: list[Floats], values: Floats, axis: int) -> tuple[Ints, Floats, Floats]:
    """All lines along an axis as one, with an infinite value after each: the places in the flat grid, x and y."""
    places = np.moveaxis(np.arange(values.size).reshape(values.shape), axis, -1).reshape(-1, len(knots[axis]))
    places = np.pad(places, ((0, 0), (0, 1)), constant_values=-1)
    x = np.append((knots[axis] - knots[axis][0]) / np.ptp(knots[axis]), 1.5) + 2 * np.arange(len(places))[:, None]
    return places.ravel(), x.ravel(), np.append(values, np.inf)[places.ravel()]


def _bridged(knots: list[Floats], values: Floats, errors: Floats, is_marked: Flags) -> tuple[Floats, Floats]:
    """Values for the gaps that have nodes at both ends, and their errors. A map takes the better of two directions."""
    if not np.isnan(values).any() or not np.isfinite(values).any():
        return values, errors
    filled, least = values.ravel().copy(), np.where(np.isnan(values), np.inf, errors).ravel()
    for axis in range(values.ndim):
        places, x, y = _end_to_end(knots, values, axis)
        ends, gaps = np.flatnonzero(~np.isnan(y)), np.flatnonzero(np.isnan(y))
        if len(ends) < 5:
            continue
        gaps, heights = gaps[gaps > ends[0]], np.where(np.isinf(y), np.nan, y)[ends]
        cell = np.searchsorted(ends, gaps) - 1
        found = cubic([x[ends]], heights)(x[gaps])
        # Between two nodes that have no other beside them, a straight line is only a guess.
        beyond = np.pad(heights, 1, constant_values=np.nan)[[cell, cell + 3]]
        error = cell_errors(x[ends], heights[:, None])[cell, 0] + np.isnan(beyond).all(axis=0)
        error += np.maximum(*errors.ravel()[places[ends]][[cell, cell + 1]])
        has_marker = np.bincount(cell, is_marked.ravel()[places[gaps]])[cell] > 0
        is_settled = ~has_marker & (error < 0.1 * (1 + found - np.nanmin(heights)))
        better = ((np.diff(ends)[cell] <= _SHORT_GAP + 1) | is_settled) & ~np.isnan(found)
        better &= error < least[places[gaps]]
        filled[places[gaps][better]], least[places[gaps][better]] = found[better], error[better]
    return filled.reshape(values.shape), np.where(np.isinf(least), 0, least).reshape(values.shape)


def _smoothed(knots: list[Floats], given: Floats, rounding: float) -> tuple[Floats, float]:
    """Where rounding or noise hides the curvature, a least-squares spline, which stays within that of each value.

    Also returns the size of that rounding or noise, or 0 if nothing was changed.
    """
    if not np.isfinite(given).any():
        return given, 0.0
    values, lowest = given.copy(), np.nanmin(given)
    ceiling = min(lowest + _SMOOTHED_BELOW, given[np.isfinite(given)].max())  # a level top would get ripples
    best = np.unravel_index(np.nanargmin(given), given.shape)
    through_best = [line - lowest for line in ([given] if given.ndim == 1 else [given[:, best[1]], given[best[0]]])]
    size = max(rounding, *(12**0.5 * _noise(*pair) for pair in zip(knots, through_best, strict=True)))
    for axis, x in enumerate(knots):
        step = int(np.sum(through_best[axis] <= np.clip(20 * size, 0.05, 1))) // 2
        if size and step > 1:
            from scipy.interpolate import make_lsq_spline

            for line in np.atleast_2d(np.moveaxis(values, axis, -1)):
                for run in _runs_below(line, ceiling):
                    places = (x[run] - x[run[0]]) / np.ptp(x[run])
                    inner = np.quantile(places, np.linspace(0, 1, max((len(run) - 3) // step, 1) + 1))
                    weights = 1 / (1 + np.abs(line[run] - lowest))
                    line[run] = make_lsq_spline(places, line[run], np.pad(inner, 3, "edge"), w=weights)(places)
    if np.allclose(values, given, rtol=0, atol=size / 100, equal_nan=True):
        return given, 0.0
    return np.clip(values, given - 0.75 * size, given + 0.75 * size), size


def _noise(x: Floats, y: Floats) -> float:
    """The scatter of delta chi2 from node to node, within 2 sigma, or 0 if it is too small to hide the curvature.

    Noise makes the fourth differences alternate, which a smooth curve's do not. A few kinks do not count.
    """
    x, y = x[y < 4], y[y < 4]
    if len(x) < 9:
        return 0.0
    near = sliding_window_view((x - x[0]) / np.ptp(x), 5)
    weights = 1 / (near[:, :, None] - near[:, None] + np.eye(5)).prod(axis=2)
    fourth = (weights * sliding_window_view(y, 5)).sum(axis=1) / np.linalg.norm(weights, axis=1)
    products = -fourth[1:] * fourth[:-1] / 0.8
    noise = max(min(products.mean(), 4 * np.median(products)), 0) ** 0.5
    return float(noise * (noise > 3 / len(x) ** 2))


def _runs_below(line: Floats, height: float) -> Iterator[Ints]:
    known = np.flatnonzero(~np.isnan(line))
    edges = np.flatnonzero(np.diff(line[known] < height, prepend=False, append=False))
    return (known[begin:end] for begin, end in edges.reshape(-1, 2) if end - begin > 4)
