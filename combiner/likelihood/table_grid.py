"""From a table's points, in any order and with repeats and gaps, to values on a grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.errors import Location, input_error
from combiner.likelihood.table_outliers import CLOSE_ENOUGH, local_fits, spike_scores

LEAST_NODES = 4

_MOST_RESAMPLED = 120


@dataclass
class Grid:
    """Chi2 at the `knots` of each axis: NaN where it is not known, and infinite where it is excluded.

    sources: the number of the point at each node, or -1.
    errors: by how much each value that was not given may be off.
    wraps: for each axis, its period if it covers that.
    left_out: the numbers of the points that are not used, by the reason.
    """

    knots: list[Floats]
    values: Floats
    sources: Ints
    errors: Floats
    wraps: list[float | None]
    left_out: dict[str, Ints] = field(default_factory=dict)
    is_resampled: bool = False


def make_grid(coordinates: Floats, values: Floats, periods: Sequence[float | None], where: Location) -> Grid:
    """Of repeated points the lowest counts, since a failed fit is too high."""
    coordinates = np.column_stack([_snapped(*pair) for pair in zip(coordinates.T, periods, strict=True)])
    order = np.lexsort([values, *coordinates.T[::-1]])
    is_first = np.append(True, np.diff(coordinates[order], axis=0).any(axis=1))
    kept = order[is_first]
    left_out = {"repeated": order[values[order] > values[kept][is_first.cumsum() - 1] + CLOSE_ENOUGH]}
    if len(periods) == 1:
        reason, is_stray = "close", _too_close(coordinates[kept, 0], values[kept])
    else:  # as is the best fit that Combine writes first
        reason, is_stray = "off the grid", np.logical_or(*(_is_unique(column) for column in coordinates[kept].T))
    used = kept[~is_stray]
    knots, places = zip(*(np.unique(column, return_inverse=True) for column in coordinates[used].T), strict=True)
    if len(periods) == 2 and (is_stray.mean() > 0.2 or not _is_grid(*places)):
        return _resampled(coordinates, values, kept, periods, left_out, where)
    if (fewest := min(map(len, knots))) < LEAST_NODES:
        raise input_error(f"an axis of the table has {fewest} nodes, and needs {LEAST_NODES}", "Give more", where)
    sources = np.full([len(own) for own in knots], -1)
    sources[places] = used
    wraps = [_covered(own, period, np.diff(own).max()) for own, period in zip(knots, periods, strict=True)]
    on_grid = np.where(sources < 0, np.nan, values[sources])
    return Grid(list(knots), on_grid, sources, np.zeros(sources.shape), wraps, left_out | {reason: kept[is_stray]})


def _snapped(column: Floats, period: float | None) -> Floats:
    """Coordinates that differ only by rounding become equal, and so do the two ends of a period."""
    levels, places = np.unique(column, return_inverse=True)
    span, sizes = np.ptp(levels), np.abs(levels[1:])
    is_new = np.append(True, np.diff(levels) > np.minimum(2e-7 * sizes + 1e-14 * span, 1e-5 * span))
    levels = levels[is_new][is_new.cumsum() - 1]
    if period:
        levels[levels > levels[0] + period * (1 - 1e-4)] = levels[0]
    return levels[places]


def _covered(knots: Floats, period: float | None, step: float) -> float | None:
    """The period, if the gap that an axis leaves in it is like those between its nodes."""
    return period if period and period - np.ptp(knots) < 1.5 * step else None


def _is_unique(column: Floats) -> Flags:
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    return counts[places] == 1


def _too_close(x: Floats, y: Floats) -> Flags:
    """The higher of two like points that are far closer than their neighbours, whose slope would be mostly noise."""
    gaps, found = np.pad(np.diff(x), 2), np.zeros(len(x), dtype=bool)
    usual = np.minimum(np.maximum(gaps[:-4], gaps[1:-3]), np.maximum(gaps[3:-1], gaps[4:]))
    with np.errstate(invalid="ignore"):
        pairs = np.flatnonzero((gaps[2:-2] < usual / 4) & (np.abs(np.diff(y)) < 1))
    found[pairs + (y[pairs + 1] >= y[pairs])] = True
    return found


def _is_grid(rows: Ints, columns: Ints) -> bool:
    """Whether points fill much of their grid, and most have a neighbour on it in both directions."""
    if not len(rows) or (rows.max() + 1) * (columns.max() + 1) > min(30 * len(rows), 3 * len(rows) + 100_000):
        return False
    given = np.zeros((rows.max() + 3, columns.max() + 3), dtype=bool)
    given[rows + 1, columns + 1] = True
    down, across = given[rows, columns + 1] | given[rows + 2, columns + 1], given[rows + 1, columns]
    return bool(np.mean(down & (across | given[rows + 1, columns + 2])) > 0.6)


def _resampled(
    coordinates: Floats,
    values: Floats,
    kept: Ints,
    periods: Sequence[float | None],
    left_out: dict[str, Ints],
    where: Location,
) -> Grid:
    """Scattered points give a value to each node of a grid inside their hull, by a parabola through the nearest."""
    from scipy.spatial import ConvexHull, KDTree

    kept = kept[~np.isnan(values[kept])]
    known = coordinates[kept[np.isfinite(values[kept])]]
    if len(known) < 20 or np.ptp(known, axis=0).min() == 0 or np.abs(np.corrcoef(known.T)).min() > 1 - 1e-9:
        cause = "the points of the map lie on no grid, and are too few to interpolate or lie on one line"
        raise input_error(cause, f"Give a grid of {LEAST_NODES} x {LEAST_NODES} nodes, or 20 scattered points", where)
    size = int(np.clip(1.5 * len(known) ** 0.5, 15, _MOST_RESAMPLED))
    knots = [(np.linspace(x.min(), x.max(), size) + np.quantile(x, np.linspace(0, 1, size))) / 2 for x in known.T]
    wraps = [_covered(own, period, np.ptp(own) / size * 3) for own, period in zip(knots, periods, strict=True)]
    knots = [own[: -1 if period else None] for own, period in zip(knots, wraps, strict=True)]
    shifts = np.array(list(product(*([0, -period, period] if period else [0] for period in wraps))))
    whitening = np.linalg.inv(np.linalg.cholesky(np.corrcoef(known.T))).T / known.std(axis=0)[:, None]
    numbers = np.tile(kept, len(shifts))
    points = (coordinates[kept] + shifts[:, None] - known[0]).reshape(-1, 2) @ whitening
    wanted = (np.stack(np.meshgrid(*knots, indexing="ij"), axis=-1) - known[0]).reshape(-1, 2) @ whitening
    is_excluded = np.isinf(values[numbers[KDTree(points).query(wanted)[1]]])
    points, numbers = points[np.isfinite(values[numbers])], numbers[np.isfinite(values[numbers])]
    hull = ConvexHull(points).equations
    is_inside = (wanted @ hull[:, :2].T + hull[:, 2]).max(axis=1) < 4 / size
    spikes = _scattered_spikes(points, values[numbers])
    left_out = left_out | {"spike": np.unique(numbers[spikes])}
    points, heights = points[~spikes], values[numbers[~spikes]]
    tree, found, errors = KDTree(points), np.where(is_excluded, np.inf, np.nan), np.zeros(len(wanted))
    # Points along lines or contours need more neighbours to fix a parabola.
    for count in (14, 60, 240):
        open_ = np.flatnonzero(np.isnan(found) & is_inside)
        distances, around = tree.query(wanted[open_], min(count, len(points)))
        weights = (0.1 + np.square(distances / distances[:, -1:])) ** -3.0
        weights /= weights.max(axis=1, keepdims=True)
        value, residuals, leverages = local_fits(points[around] - wanted[open_, None], heights[around], weights, 2)
        found[open_] = np.where(leverages[:, 0] < 30, value, np.nan)
        errors[open_] = np.sqrt((weights * residuals**2).sum(axis=1) / weights.sum(axis=1) * (1 + leverages[:, 0]))
        # Rough neighbours do not pull a node below them all.
        lowest = heights[around].min(axis=1)
        found[open_] = np.maximum(found[open_], np.minimum(value + 3 * errors[open_], lowest))
    shape = [len(own) for own in knots]
    return Grid(knots, found.reshape(shape), np.full(shape, -1), errors.reshape(shape), wraps, left_out, True)


def _scattered_spikes(points: Floats, values: Floats) -> Flags:
    from scipy.spatial import KDTree

    spikes, others = values == 0, values[values != 0]
    if len(others) > 20:  # a zero counts as one unless the lowest values lie around it
        beside = others[KDTree(points[~spikes]).query(points[spikes], 8)[1]].min(axis=1)
        spikes[spikes] = (beside > others.min() + 1) | (np.abs(beside) > 4)
    else:
        spikes[:] = False
    for count, spare in ((14, 0), (18, 4), (14, 0)):
        kept = np.flatnonzero(~spikes)
        around = kept[KDTree(points[kept]).query(points[kept], min(count + 1, len(kept)))[1][:, 1:]]
        spikes[kept] = spike_scores(points, values, kept, around, 2, spare) > 1
    return spikes
