"""From a mended grid of delta chi2 to the table that a fit uses: its spline, its minimum and its walls."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.likelihood.spline import Spline, cell_errors, cubic
from combiner.likelihood.table import TableShape
from combiner.likelihood.table_axes import Axis, columns, make_wall
from combiner.likelihood.table_cleaning import wrapped_around
from combiner.likelihood.table_grid import Grid

# In the table's errors.
_WALL_WIDTH = 1e-3
# In delta chi2. Beside such values, a likelihood of 0 has only run out of digits.
_TAIL = 9.0


def reaching(grid: Grid, ranges: Sequence[Floats]) -> Grid:
    """The grid with nodes at the ends of some ranges, where those lie less than a step beyond it.

    So a histogram reaches to the edges of its outer bins, and a map to a best fit that lies just beside it.
    """
    for axis, own in enumerate(ranges):
        knots, ends = grid.knots[axis], np.array([own.min(), own.max()])
        steps = (ends - knots[[0, -1]]) / (knots[[0, -1]] - knots[[1, -2]])
        low, high = (int(1e-3 < step < 1 and not grid.wraps[axis]) for step in steps)
        if low or high:
            wider = [*grid.knots[:axis], np.r_[ends[:low], knots, ends[2 - high :]], *grid.knots[axis + 1 :]]
            more = [(low, high) if place == axis else (0, 0) for place in range(len(wider))]
            copied = np.pad(grid.values, more, "edge")
            known = np.pad(np.where(np.isfinite(grid.values), grid.values, np.nan), more, constant_values=np.nan)
            values = np.where(np.isfinite(copied), _along(axis, _continued, wider, known), copied)
            sources, errors = np.pad(grid.sources, more, constant_values=-1), np.pad(grid.errors, more, "edge")
            grid = replace(grid, knots=wider, values=values, sources=sources, errors=errors)
    return grid


def interpolated(grid: Grid, periods: Sequence[float | None], is_likelihood: bool) -> tuple[TableShape, float]:
    """The table, and the lowest value of the interpolation, which has been taken off it."""
    wide, inner = wrapped_around(grid)
    given = np.where(np.isfinite(wide.values), wide.values, np.nan)
    excluded = np.isinf(wide.values)
    if is_likelihood and excluded.any():
        from scipy import ndimage

        patches, count = ndimage.label(excluded)
        beside = ndimage.minimum_filter(np.nan_to_num(given, nan=np.inf), 3, mode="nearest")
        excluded = np.append(False, ndimage.minimum(beside, patches, np.arange(1, count + 1)) < _TAIL)[patches]
    # A periodic axis ends with its first node again.
    own = tuple(slice(part.start, part.stop + bool(period)) for part, period in zip(inner, grid.wraps, strict=True))
    knots = tuple(x[part].copy() for x, part in zip(wide.knots, own, strict=True))
    spline, allowed = Spline(knots, np.ascontiguousarray(_everywhere(wide.knots, given)[own])), ~np.isnan(given[own])
    excluded = excluded[own].copy()
    best, lowest = _minimum(spline, allowed, grid.wraps)
    spline.values[...] -= lowest
    axes, limits = [], np.outer([-1, 1], np.full(len(knots), np.inf))
    for axis, (x, period, wraps) in enumerate(zip(knots, periods, grid.wraps, strict=True)):
        profile = columns(np.where(allowed, spline.values, np.inf), axis).min(axis=1)
        sides = _sides(x, profile, best[axis], wraps)
        axes.append(Axis(float(x[0]), float(x[-1]), best[axis], sides, period, bool(wraps)))
        if not period:
            ends = x[~columns(excluded, axis).all(axis=1)][[0, -1]]
            limits[:, axis] = np.where(ends == x[[0, -1]], limits[:, axis], ends)
    errors = _cell_errors(wide.knots, given, wide.errors, axes)[tuple(slice(a.start, a.stop - 1) for a in own)].copy()
    wall = make_wall(knots, ~allowed, [axis.error for axis in axes], [axis.wraps for axis in axes], _WALL_WIDTH)
    return TableShape(tuple(axes), spline, wall, excluded, ~allowed & ~excluded, errors, limits), lowest


def _along(axis: int, function: Callable[[Floats, Floats], Floats], knots: Sequence[Floats], values: Floats) -> Floats:
    """Apply a function of x and of columns of y to each line along an axis."""
    found = function(knots[axis], columns(values, axis))
    return found[:, 0] if values.ndim == 1 else columns(found, axis)


def _everywhere(knots: Sequence[Floats], values: Floats) -> Floats:
    """The data of a spline that is finite also where there are no values, and smooth up to the last ones."""
    if not np.isnan(values).any():
        return cubic(knots, values).data
    from scipy.ndimage import distance_transform_edt

    for axis in range(values.ndim):
        values = _along(axis, _continued, knots, values)
    spline, nearest = cubic(knots, values), distance_transform_edt(np.isnan(values), None, False, True)
    spline.data[np.isnan(values)] = 0
    spline.values[...] = values[*nearest]
    return spline.data


def _continued(x: Floats, y: Floats) -> Floats:
    """Columns with a value for each NaN that lies next to one: the parabola's, unless that falls ever faster."""
    result = np.full(y.shape, np.nan)
    for way in (1, -1):
        at = np.pad(x[::way], (0, 3), constant_values=np.nan)
        own = np.pad(y[::way], ((0, 3), (0, 0)), constant_values=np.nan)
        row, column = np.nonzero(np.isnan(own[:-3]) & ~np.isnan(own[1:-2]))
        (x0, x1, x2, x3), (y1, y2, y3) = (at[row + k] for k in range(4)), (own[row + k, column] for k in (1, 2, 3))
        near, far = (y2 - y1) / (x2 - x1) * (x0 - x1), (y3 - y2) / (x3 - x2) * (x0 - x1)
        change = near + np.nan_to_num((far - near) * (x0 - x2) / (x3 - x1))
        fall = np.fmax(np.fmax(near, far), 2 * (y1 - y2))
        change = np.nan_to_num(np.maximum(change, np.minimum(fall, 0)))
        result[::way][row, column] = np.fmax(result[::way][row, column], y1 + change)
    return np.where(np.isnan(y), result, y)


def _cell_errors(knots: Sequence[Floats], values: Floats, at_nodes: Floats, axes: Sequence[Axis]) -> Floats:
    """The worst of each cell's corners and edges."""

    def of_edges(error: float, x: Floats, y: Floats) -> Floats:
        """A step does no harm in a narrow cell: wherever chi2 passes a level in it, that is near enough."""
        rises = np.pad(np.diff(y, axis=0), ((1, 1), (0, 0)))
        turns = (rises[1:-1] * rises[:-2] < 0) | (rises[1:-1] * rises[2:] < 0)
        return cell_errors(x, y) * (turns | (np.diff(x) > 0.1 * error)[:, None])

    def between(array: Floats, axis: int) -> Floats:
        return np.maximum(np.delete(array, 0, axis), np.delete(array, -1, axis))

    worst = reduce(between, range(values.ndim), at_nodes)
    for place, axis in enumerate(axes):
        own = _along(place, partial(of_edges, axis.error), knots, values)
        worst = np.maximum(worst, own if values.ndim == 1 else between(own, 1 - place))
    return worst


def _minimum(spline: Spline, allowed: Flags, periods: Sequence[float | None]) -> tuple[list[float], float]:
    """The lowest allowed point of the spline, from ever finer grids around its lowest nodes."""
    knots, values = spline.knots, np.where(allowed, spline.values, np.inf)
    wall = make_wall(knots, ~allowed, [np.ptp(x) for x in knots], list(map(bool, periods)), 1.0)
    lowest = np.unravel_index(np.argsort(values, axis=None, kind="stable")[: min(12, allowed.sum())], values.shape)
    points = np.column_stack([x[i] for x, i in zip(knots, lowest, strict=True)])
    gaps = [np.pad(np.diff(x), 1) for x in knots]
    sizes = np.column_stack([np.maximum(own[i], own[i + 1]) for own, i in zip(gaps, lowest, strict=True)])
    line = np.array(sorted(np.arange(-6, 7) / 4, key=abs))
    steps = np.stack(np.meshgrid(*[line] * len(knots)), axis=-1).reshape(-1, len(knots))
    for round_ in range(20):
        tried = np.moveaxis(points[:, None] + 0.4**round_ * sizes[:, None] * steps, -1, 0)
        for own, x, period in zip(tried, knots, periods, strict=True):
            own[...] = x[0] + (own - x[0]) % period if period else np.clip(own, x[0], x[-1])
        heights = spline(*tried) + (np.where(wall(*tried) > 0, np.inf, 0) if wall else 0)
        points = tried[:, np.arange(len(points)), heights.argmin(axis=1)].T
        if round_ == 4:
            points, sizes = (own[[heights.min(axis=1).argmin()]] for own in (points, sizes))
    # Rounded, so that the digest does not depend on the last bits of a library's arithmetic.
    best = [k[0] + np.ptp(k) * round((x - k[0]) / np.ptp(k), 7) for k, x in zip(knots, points[0], strict=True)]
    return [float(value) for value in best], float(heights.min())


def _sides(knots: Floats, profile: Floats, best: float, period: float | None) -> tuple[float, float]:
    """About the upward and the downward error: where the profile first passes 1.

    A side on which it does not is as long as the other, or reaches the last node.
    """
    offsets = knots - best
    if period:
        offsets, order = np.unique(offsets - period * np.rint(offsets / period), return_index=True)
        profile = profile[order]
    sides, passes = [], []
    for outward in (1, -1):
        beyond = (outward * offsets > 0) & np.isfinite(profile)
        roots = np.maximum.accumulate(np.append(0, np.sqrt(np.maximum(profile[beyond][::outward], 0))))
        sides.append(float(np.interp(1, roots, np.append(0, np.abs(offsets[beyond][::outward])))))
        passes.append(roots[-1] >= 1)
    longest = max(sides) or float(np.diff(knots).min())
    return sides[0] if passes[0] else longest, sides[1] if passes[1] else longest
