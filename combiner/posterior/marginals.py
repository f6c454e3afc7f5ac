"""Marginal posteriors: the mode, quartiles and highest-density intervals of one variable, and regions of two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.inputs.parameter import PERIOD, distance
from combiner.minima.space import into_period
from combiner.posterior.draws import Coordinate
from combiner.posterior.smoothing import DensityCurve, smooth_curve, smoothed, with_local_tails
from combiner.posterior.turns import seam
from combiner.profiles.intervals import Interval

_GROUPS = 8
_CURVE_POINTS = 200
_PLANE_BINS = 128
# The share of the draws that may lie beyond each end of a grid.
_BEYOND = 3e-4
# A piece or a gap that holds less than this share of the draws is taken for noise.
_LEAST_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class Line:
    """One variable's marginal. An angle's grid and quartiles lie in the one period that begins at `cut`."""

    best: float
    intervals: tuple[Interval, ...]
    quartiles: tuple[float, float, float]
    grid: Floats
    density: Floats
    cut: float | None


def marginal_line(coordinate: Coordinate, values: Floats, chosen: Sequence[Level]) -> Line:
    """`values` are [chain, draw]. The errors of the intervals' ends come from the scatter of groups of chains."""
    period = coordinate.period
    curve, finite = smooth_curve(values, period), values[np.isfinite(values)]
    groups = [group for group in np.array_split(values, _GROUPS) if np.isfinite(group).sum() > 10]
    repeats = [(smooth_curve(group, period), group[np.isfinite(group)]) for group in groups]
    pieces = []
    for level in chosen:
        others = [_pieces(coordinate, *repeat, level) for repeat in repeats]
        pieces += [_with_errors(piece, others, period) for piece in _pieces(coordinate, curve, finite, level)]
    best = next(piece.best for piece in pieces if piece.headline and piece.best is not None)
    cut = None
    if period is not None:
        cut = _cut(coordinate, finite, best)
        finite = (finite - cut) % period + cut
    beyond = min(_BEYOND, *(level.alpha / 4 for level in chosen))
    grid = np.quantile(finite, np.linspace(beyond, 1 - beyond, _CURVE_POINTS // 2))
    bounds = coordinate.variable.bounds if cut is None else (cut, cut + (period or 0))
    margin = 0.1 * (grid[-1] - grid[0])
    low, high = max(grid[0] - margin, bounds[0]), min(grid[-1] + margin, bounds[1])
    grid = np.union1d(np.linspace(low, high, _CURVE_POINTS), grid)
    # Beyond the last draw the curve is zero, but the density at a limit is not.
    near = np.clip(grid, finite.min(), finite.max())
    near = np.where(np.abs(near - grid) < 1e-3 * (high - low), near, grid)
    first, second, third = np.quantile(finite, [0.25, 0.5, 0.75]).tolist()
    density = with_local_tails(curve, _onto(curve, finite, period), _onto(curve, near, period))
    return Line(best, tuple(pieces), (first, second, third), grid, density, cut)


def _onto(curve: DensityCurve, values: Floats, period: float | None) -> Floats:
    """Angles in the period in which a curve is given."""
    return values if period is None else (values - curve.values[0] + 1e-9) % period + curve.values[0] - 1e-9


def _cut(coordinate: Coordinate, values: Floats, best: float) -> float:
    """Where the period begins that holds the mode: at the start of the `range` if that is one period, or in a gap."""
    period, declared = coordinate.period or PERIOD, coordinate.variable.quantity.range
    is_declared = declared is not None and declared[1] - declared[0] == period
    cut = seam(values, period, declared[0] if declared and is_declared else coordinate.variable.period_start or 0.0)
    return float(cut + period * np.floor((best - cut) / period))


def _pieces(coordinate: Coordinate, curve: DensityCurve, values: Floats, level: Level) -> list[Interval]:
    """Where the density is above the height that leaves out the level's share of the draws."""
    period, grid, density = coordinate.period, curve.values, curve.density
    ordered = np.sort(_onto(curve, values, period))
    height = np.quantile(curve.at(ordered), level.alpha)
    if curve.is_circle:  # begin and end at the lowest point
        order = density[:-1].argmin() + np.arange(len(grid))
        grid, density = grid[0] + (grid[1] - grid[0]) * order, density[order % (len(grid) - 1)]
        ordered = np.sort((ordered - grid[0]) % period + grid[0])
        density[[0, -1]] = 0
    steps = np.flatnonzero(np.diff(density >= max(height, 1e-300)))
    ends = grid[steps] + (height - density[steps]) / np.diff(density)[steps] * np.diff(grid)[steps]
    ends = _without_noise(ends, ordered, height, min(_LEAST_SHARE, level.alpha / 10, level.cl / 10))
    pieces, peaks = [], []
    for lower, upper in ends.reshape(-1, 2).tolist():
        peak = int(np.where((grid >= lower) & (grid <= upper), density, -1).argmax())
        piece = Interval(level.cl, lower, upper, best=float(np.clip(_summit(grid, density, peak), lower, upper)))
        pieces.append(
            _at_limits(coordinate, piece, ordered) if period is None else _in_its_period(coordinate, piece, values)
        )
        peaks.append(density[peak])
    pieces[np.argmax(peaks)] = replace(pieces[np.argmax(peaks)], headline=True)
    return sorted(pieces, key=lambda piece: piece.lower or 0.0)


def _summit(grid: Floats, density: Floats, peak: int) -> float:
    """The top of a cubic through the upper part of a peak, which noise moves far less than the highest point."""
    low = np.flatnonzero(density < 0.6 * density[peak])
    near = slice(low[low < peak].max(initial=-1) + 1, low[low > peak].min(initial=len(grid)))
    if len(grid[near]) < 10:
        return float(grid[peak])
    cubic = np.polynomial.Polynomial.fit(grid[near], np.log(density[near]), 3)
    top = near.start + int(cubic(grid[near]).argmax())
    return float(grid[top if density[top] > 0.97 * density[peak] else peak])


def _without_noise(ends: Floats, ordered: Floats, height: float, least: float) -> Floats:
    """The ends of the pieces, less those of each piece or gap that is too small to be told from chance."""
    while len(ends) > 2:
        shares = np.diff(np.searchsorted(ordered, ends)) / len(ordered)
        sizes = np.maximum(shares, np.diff(ends) * height)
        if sizes.min() > least:
            break
        ends = np.delete(ends, [sizes.argmin(), sizes.argmin() + 1])
    return ends


def _at_limits(coordinate: Coordinate, piece: Interval, ordered: Floats) -> Interval:
    """A piece that holds the outermost draw ends at the limit, or at zero, if that is no further than chance allows."""
    ends, limited, best = [piece.lower or 0.0, piece.upper or 0.0], [False, False], piece.best or 0.0
    reach = 0.005 * (ends[1] - ends[0]) + 20 * (ends[1] - ends[0]) / len(ordered)
    for side, outermost in enumerate((ordered[0], ordered[-1])):
        if abs(ends[side] - outermost) <= 1e-4 * reach:
            # Only a derived quantity may have a limit that is not known.
            edges = (coordinate.variable.bounds[side], 0.0, *[outermost] * (coordinate.variable.column is None))
            for edge in [edge for edge in edges if abs(edge - outermost) <= reach][:1]:
                ends[side], limited[side] = float(edge), True
                best = ends[side] if abs(best - outermost) < 0.2 * reach else best
    return replace(piece, lower=ends[0], upper=ends[1], at_limit=(limited[0], limited[1]), best=best)


def _in_its_period(coordinate: Coordinate, piece: Interval, values: Floats) -> Interval:
    """Of an angle's piece and its copies, the one whose peak has the most draws that lie in the parameters' ranges."""
    best, lower, upper = piece.best or 0.0, piece.lower or 0.0, piece.upper or 0.0
    copies = into_period(best + np.arange(0, PERIOD, coordinate.period), coordinate.variable.period_start or 0.0)
    near = [(np.abs(distance(values, copy, True)) < (upper - lower) / 10).sum() for copy in copies]
    shift = float(copies[np.argmax(near)]) - best
    return replace(piece, lower=lower + shift, upper=upper + shift, best=best + shift)


def _with_errors(piece: Interval, groups: Sequence[Sequence[Interval]], period: float | None) -> Interval:
    def error(side: str) -> float:
        misses = []
        for pieces in groups:
            offsets = np.array([getattr(other, side) for other in pieces]) - getattr(piece, side)
            misses.append(np.abs(offsets - period * np.rint(offsets / period) if period else offsets).min())
        # The median ignores the few groups in which a small piece is missing altogether.
        return float(1.48 * np.median(misses) / np.sqrt(len(groups)))

    lower, upper = None if piece.at_limit[0] else error("lower"), None if piece.at_limit[1] else error("upper")
    return replace(piece, errors=(lower, upper))


@dataclass(frozen=True, eq=False)
class Plane:
    """A marginal in two variables, as [first][second]. Each level's region is where it exceeds one of the `heights`."""

    best: tuple[float, float]
    grid: tuple[Floats, Floats]
    density: Floats
    heights: tuple[float, ...]


def marginal_plane(
    values: Floats,
    periods: Sequence[float | None],
    spans: Sequence[Sequence[float]],
    chosen: Sequence[Level],
    bins: int = _PLANE_BINS,
) -> Plane:
    """`values` are [variable, copy, chain, draw]: each draw, and then the copies of it that ambiguities make.

    The grid covers the `spans`. It is smoothed on a wider one, so that it runs on smoothly into the next period.
    """
    values, edges, wraps, shown = values.copy(), [], [], [slice(bins), slice(bins)]
    if periods[0] and periods[1]:
        # Of two angles that one ambiguity moves together, the second may need its whole period to show every draw.
        x_inside, y_inside = (
            (own - low) % PERIOD <= high - low for own, (low, high) in zip(values, spans, strict=True)
        )
        if (x_inside & y_inside).any(axis=0).mean() < 0.995:
            start = (spans[1][0] + spans[1][1] - periods[1]) / 2
            spans, shown[1] = [spans[0], (start, start + periods[1])], slice(None)
    for axis, (period, (low, high)) in enumerate(zip(periods, spans, strict=True)):
        step, count = (high - low) / bins, bins
        wraps.append(period is not None and high - low > 0.999 * period)
        if period is not None and wraps[-1]:
            step, count = period / bins, round(PERIOD / period) * bins
        if period is not None:
            values[axis] = (values[axis] - low) % PERIOD + low
        edges.append(low + step * np.arange(count + 1))
    halves = (np.nan_to_num(values[:, :, half::2], nan=np.inf).reshape(2, -1) for half in (0, 1))
    first, second = (np.histogram2d(half[0], half[1], edges)[0] for half in halves)
    smooth, counts = smoothed(first, second, wraps), first + second
    # Each draw counts once: on the whole torus all its copies are there, and on a part of it just one.
    draws = np.isfinite(values[:, 0]).all(axis=0).sum()
    copies = max(1, round(counts.sum() / draws))
    density = smooth / (draws * np.diff(edges[0])[0] * np.diff(edges[1])[0])
    order = np.argsort(-density, axis=None, kind="stable")
    enclosed = counts.ravel()[order].cumsum() / (draws * copies)
    heights = np.interp([1 - level.alpha for level in chosen], enclosed, density.ravel()[order])
    x, y = ((own[1:] + own[:-1]) / 2 for own in edges)
    x, y, density = x[shown[0]], y[shown[1]], density[shown[0], shown[1]]
    row, column = np.unravel_index(density.argmax(), density.shape)
    return Plane((float(x[row]), float(y[column])), (x, y), density, tuple(heights.tolist()))
