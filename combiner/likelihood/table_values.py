"""From what a table holds to delta chi2, with the checks that show a wrong `holds`."""

from collections.abc import Iterator, Sequence

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.errors import Location, input_error
from combiner.likelihood.table_reading import Grid
from combiner.notices import Notice

# In chi2. A patch of zeros whose neighbours all lie so far above the table's other values is empty, and no minimum.
_EMPTY = 4.0
# A cell that lies this far off the line through its neighbours, on every axis, is a spike.
_SPIKE = 0.5
_MATTERS = 12.0


def delta_chi2(grid: Grid, holds: str, periodic: Sequence[bool], where: Location) -> tuple[Floats, list[Notice]]:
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
