"""From what a table holds to a spline of delta chi2, with the checks that show a wrong `holds`."""

from collections.abc import Iterator, Sequence

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.errors import Location, input_error
from combiner.likelihood.spline import Spline, cubic_spline
from combiner.likelihood.table import Axis, Table
from combiner.likelihood.table_reading import Grid
from combiner.notices import Notice

# In chi2. A patch of zeros whose neighbours all lie so far above the table's other values is empty, and no minimum.
_EMPTY = 4.0
# A cell that lies this far off the line through its neighbours, on every axis, is a spike.
_SPIKE = 0.5
_MATTERS = 12.0


def make_table(grid: Grid, holds: str, periods: Sequence[float | None], where: Location) -> Table:
    """`periods` has that of each axis that is an angle, and `where` is the place of `holds`."""
    wraps = [_wraps(grid, axis, period) for axis, period in enumerate(periods)]
    values, warnings = _delta_chi2(grid, holds, wraps, where)
    knots = list(grid.nodes)
    for axis, (nodes, period) in enumerate(zip(grid.nodes, periods, strict=True)):
        if period and wraps[axis]:
            count = int((nodes < nodes[0] + period * (1 - 1e-6)).sum())
            knots[axis], values = np.append(nodes[:count], nodes[0] + period), values.take([*range(count), 0], axis)
    spline = cubic_spline(knots, values, wraps)
    best, lowest = _minimum(spline, values)
    spline.coefficients.reshape(-1, 4 ** len(knots))[:, -1] -= lowest
    values, axes = values - lowest, []
    for axis, (own, period) in enumerate(zip(knots, periods, strict=True)):
        sides = _sides(own, values, axis, best[axis])
        axes.append(Axis(float(own[0]), float(own[-1]), best[axis], sides, period, wraps[axis]))
    return Table(holds, tuple(axes), values, spline, tuple(warnings))


def _wraps(grid: Grid, axis: int, period: float | None) -> bool:
    """Whether an axis covers its period, so that the gap that is left is like those between its nodes."""
    nodes = grid.nodes[axis]
    if period and np.ptp(nodes) > period * (1 + 1e-6):
        cause = f"the table's angle runs from {nodes[0]:g} to {nodes[-1]:g} degrees, more than its period of {period:g}"
        raise input_error(cause, "Keep one period, or correct 'period'", grid.file)
    return bool(period and period - np.ptp(nodes) < 1.5 * np.diff(nodes).max())


def _minimum(spline: Spline, values: Floats) -> tuple[list[float], float]:
    """The spline's minimum beside its lowest node, from ever finer grids."""
    cell = np.argwhere(values == values.min())[0].tolist()
    ends = [(k[max(i - 1, 0)], k[min(i + 1, len(k) - 1)]) for k, i in zip(spline.knots, cell, strict=True)]
    for _ in range(9):
        axes = [np.linspace(low, high, 21) for low, high in ends]
        fine = spline(*axes)
        cell = np.argwhere(fine == fine.min())[0].tolist()
        ends = [(x[max(i - 2, 0)], x[min(i + 2, 20)]) for x, i in zip(axes, cell, strict=True)]
    # Rounded, so that the digest does not depend on the last bits of a library's arithmetic.
    best = [
        k[0] + np.ptp(k) * round((x[i] - k[0]) / np.ptp(k), 7) for k, x, i in zip(spline.knots, axes, cell, strict=True)
    ]
    return [float(value) for value in best], float(fine.min())


def _sides(knots: Floats, values: Floats, axis: int, best: float) -> tuple[float, float]:
    """About the upward and the downward error: where the profile first passes 1, or else the table's edge."""
    roots = np.sqrt(np.maximum(np.moveaxis(values, axis, 0).reshape(len(knots), -1).min(axis=1), 0))
    sides = []
    for outward in (1, -1):
        beyond = outward * (knots - best) > 0
        distances, own = np.append(0, np.abs(knots - best)[beyond][::outward]), np.append(0, roots[beyond][::outward])
        sides.append(float(np.interp(1, np.maximum.accumulate(own), distances)))
    return sides[0] or sides[1], sides[1] or sides[0]


def _delta_chi2(grid: Grid, holds: str, periodic: Sequence[bool], where: Location) -> tuple[Floats, list[Notice]]:
    """Delta chi2 at each node, and warnings. Cells without a value count as excluded."""
    values, warnings = _converted(grid, holds), []
    empty = _empty_cells(values) if holds in ("chi2", "nll") else np.zeros(values.shape, dtype=bool)
    if empty.any():
        text = (
            f"{empty.sum():,} cells of the table are 0 but lie next to high values. "
            "They are taken as empty bins, and excluded."
        )
        warnings.append(Notice("table-empty-cells", text).about(grid.at(*np.argwhere(empty)[0])))
    known = np.isfinite(values) & ~empty
    if not known.any() or np.ptp(values[known]) == 0:
        raise input_error("the table has the same value everywhere", "Check its columns", grid.file)
    values = _filled(values - values[known].min(), known)
    warnings += _edge_warnings(values, holds, periodic, where)
    return values, [*warnings, *_spike_warnings(grid, values)]


def _converted(grid: Grid, holds: str) -> Floats:
    values = grid.values
    if holds in ("chi2", "nll"):
        return values * (2 if holds == "nll" else 1)
    wrong = (values < 0) | (values > (1 + 1e-6 if holds == "p_value" else np.finfo(float).max))
    if wrong.any():
        cell = np.argwhere(wrong)[0]
        what = (
            "a likelihood is finite and never negative" if holds == "likelihood" else "a p-value lies between 0 and 1"
        )
        cause = f"the table has {values[tuple(cell)]:g} here, but {what}"
        raise input_error(cause, "Check 'holds': it is chi2, nll (-ln L), likelihood or p_value (1-CL)", grid.at(*cell))
    with np.errstate(divide="ignore"):
        if holds == "p_value" and values.ndim == 1:
            from scipy.special import ndtri

            return np.square(ndtri(np.minimum(values, 1) / 2))
        return -2 * np.log(values)


def _empty_cells(values: Floats) -> Flags:
    """Histograms hold 0 where nothing was filled in."""
    from scipy import ndimage

    zero = values == 0
    if zero.sum() < 2 or zero.all() or values.min() < 0:
        return np.zeros(values.shape, dtype=bool)
    patches, count = ndimage.label(zero)
    beside = ndimage.minimum_filter(np.where(zero, np.inf, values), size=3)
    lowest = ndimage.minimum(beside, patches, np.arange(1, count + 1))
    return np.append(False, lowest > values[~zero].min() + _EMPTY)[patches]


def _filled(values: Floats, known: Flags) -> Floats:
    """Each other cell rises from the nearest known one, as steeply as the table does around there."""
    if known.all():
        return values
    from scipy import ndimage

    steps, nearest = ndimage.distance_transform_edt(~known, return_indices=True)
    edge = values[tuple(nearest)]
    rise = np.maximum(edge - ndimage.minimum_filter(edge, size=3), 1.0)[tuple(nearest)]
    return edge + ndimage.uniform_filter(rise, size=3) * steps * (1 + steps) / 2


def _edge_warnings(values: Floats, holds: str, periodic: Sequence[bool], where: Location) -> Iterator[Notice]:
    """A table that is read upside down has its best value further out than its worst."""
    from scipy import ndimage

    def edges(cells: Flags) -> int:
        ends = (np.array(values.shape) - 1) * np.array([[[0]], [[1]]])
        return int(((np.argwhere(cells) == ends).any(axis=0) & ~np.array(periodic)).sum(axis=1).max())

    smooth = ndimage.median_filter(values, size=3, mode="nearest")
    if edges(values == 0) > edges(smooth == smooth.max()):
        cause = f"read as '{holds}', the table has its best value at its edge and its worst inside"
        raise input_error(cause, "Check 'holds': it is chi2, nll (-ln L), likelihood or p_value (1-CL)", where)
    if edges(values == 0):
        text = f"read as '{holds}', the table has its best value at its edge. Check 'holds', and the table's range."
        yield Notice("table-best-at-edge", text).about(where)
    if values.max() < 1:
        text = f"read as '{holds}', the table excludes nothing at 1 sigma. Check 'holds'."
        yield Notice("table-too-flat", text).about(where)


def _spike_warnings(grid: Grid, values: Floats) -> Iterator[Notice]:
    """A failed fit leaves one high cell, beside which the spline dips."""
    spikes = np.zeros(values.shape, dtype=bool)
    for axis in range(values.ndim):
        own, marks = np.moveaxis(values, axis, 0), np.moveaxis(spikes, axis, 0)
        bends = own[1:-1] - (own[2:] + own[:-2]) / 2
        # Unlike a maximum between two minima, a spike bends the other way from both its neighbours.
        alone = (bends[1:-1] > _SPIKE) & (bends[2:] < -0.3 * bends[1:-1]) & (bends[:-2] < -0.3 * bends[1:-1])
        marks[2:-2] |= alone & (own[2:-2] > np.maximum(own[1:-3], own[3:-1])) & (own[1:-3] < _MATTERS)
    if spikes.any():
        text = (
            f"{spikes.sum():,} cells of the table stand out from their neighbours, as failed fits do. The spline "
            "undershoots next to them, which can create false minima and small sub-intervals. "
            "Look at the table's plot."
        )
        yield Notice("table-spikes", text).about(grid.at(*np.argwhere(spikes)[0]))
