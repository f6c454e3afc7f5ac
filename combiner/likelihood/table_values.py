"""From what a table holds to a spline of delta chi2, with the checks that show a wrong `holds` or `dof`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.errors import Location, input_error
from combiner.likelihood.table import Repair, TableShape
from combiner.likelihood.table_cleaning import cleaned
from combiner.likelihood.table_grid import Grid, make_grid
from combiner.likelihood.table_outliers import markers, monomials
from combiner.likelihood.table_reading import Points
from combiner.likelihood.table_surface import interpolated, reaching
from combiner.notices import Notice, Remark

_HOLDS = "Check 'holds': it is chi2, nll (-ln L), likelihood or p_value (1-CL)"
# Leaves room for squares.
_LARGEST = 1e50
_LEFT_OUT = {
    "repeated": "Left out {} repeated with a higher chi2{}.",
    "close": "Left out {} lying very close to another{}.",
    "off the grid": "Left out {} lying off the grid{}.",
    "marker": "Left out {} holding a marker in place of a value{}.",
    "empty": "Left out {} holding the 0 of an empty bin{}.",
    "spike": "Left out {} standing out from the neighbours, as failed fits do{}.",
}
_LOW_SPIKE = (
    "Left out {} lying far below the neighbours{}. That would be the minimum: if it is a true one, give closer nodes "
    "around it, and otherwise remove it."
)


@dataclass(frozen=True)
class Meaning:
    """What a table's entry says of it. `periods` has that of each axis that is an angle, and `where` is at `holds`."""

    holds: str
    dof: int | None
    periods: tuple[float | None, ...]
    where: Location


def make_table(points: Points, meaning: Meaning) -> TableShape:
    """The angles among the points are in degrees. Raises `InputError`."""
    chi2 = _checked_chi2(points, meaning)
    if not np.isfinite(chi2).any():
        raise input_error("the table has no finite chi2 anywhere", "Check its columns", points.file)
    is_likelihood = meaning.holds in ("likelihood", "p_value")
    is_marker = markers(np.full(len(chi2), np.nan) if is_likelihood else chi2)
    grid = make_grid(points.coordinates, np.where(is_marker, np.nan, chi2), meaning.periods, points.file)
    rounding, was_missing = 0.0, np.isnan(grid.values) & ~np.append(is_marker, False)[grid.sources]
    grid.left_out["marker"] = np.flatnonzero(is_marker)
    if not grid.is_resampled:
        grid, rounding = cleaned(grid, is_marker, is_likelihood, _rounding(points.values[~is_marker], meaning))
    known = np.isfinite(grid.values)
    if not known.any() or np.ptp(grid.values[known]) == 0:
        raise input_error("the table has the same value everywhere", "Check its columns", points.file)
    if meaning.holds == "p_value" and meaning.dof is None and known.ndim == 2:
        _check_peak(grid, meaning.where)
    offset = grid.values[known].min()
    grid = replace(grid, values=np.minimum(grid.values - offset, np.where(known, 1e12, np.inf)))
    notices = list(_shape_notices(grid, meaning))
    if grid.is_resampled:
        notices.append(Remark("table-resampled", "The points lie on no grid, and were interpolated onto one."))
    if rounding > 0.005:
        notices.append(Remark("table-smoothed", f"Smoothed the rounding or noise of about {rounding:.1g} in chi2."))
    size = f"{len(chi2):,} scattered" if grid.is_resampled else " x ".join(map(str, known.shape))
    reached = reaching(grid, points.edges or list(points.coordinates.T))
    table, lowest = interpolated(reached, meaning.periods, is_likelihood)
    heights = chi2 - offset - lowest
    _check_against(table, grid, points.coordinates, heights)
    repairs = _repairs(replace(grid, values=grid.values - lowest), points, heights, was_missing)
    summary = f"table of {meaning.holds}, {size} nodes"
    return replace(table, summary=summary, repairs=tuple(r for r in repairs if len(r.points)), notices=tuple(notices))


def _checked_chi2(points: Points, meaning: Meaning) -> Floats:
    values, holds = points.values, meaning.holds
    if holds in ("chi2", "nll"):
        bounded = np.where(values == np.inf, np.inf, np.clip(values, -_LARGEST, _LARGEST))
        return np.where(values == -np.inf, np.nan, _to_chi2(bounded, meaning))
    wrong = (values < 0) | (values > (1 + 1e-6 if holds == "p_value" else np.finfo(float).max))
    if wrong.any():
        what = (
            "a likelihood is finite and never negative" if holds == "likelihood" else "a p-value lies between 0 and 1"
        )
        raise input_error(
            f"the table has {values[wrong][0]:g} here, but {what}", _HOLDS, points.at(int(wrong.argmax()))
        )
    return _to_chi2(values, meaning)


def _to_chi2(values: Floats, meaning: Meaning) -> Floats:
    if meaning.holds in ("chi2", "nll"):
        return values * (2 if meaning.holds == "nll" else 1)
    dof = meaning.dof or len(meaning.periods)
    if meaning.holds == "likelihood" or dof == 2:
        with np.errstate(divide="ignore"):
            return -2 * np.log(values)
    from scipy.special import chdtri, ndtri

    return np.square(ndtri(np.minimum(values, 1) / 2)) if dof == 1 else chdtri(dof, np.minimum(values, 1))


def _rounding(values: Floats, meaning: Meaning) -> float:
    """The step in chi2 to which the values within 1 sigma are rounded, or 0 if it is too fine to matter."""
    with np.errstate(over="ignore"):
        chi2 = _to_chi2(values, meaning)
    usable = np.isfinite(chi2) & (values != 0)
    near = values[usable][chi2[usable] <= chi2[usable].min(initial=np.inf) + 2]
    if len(near) < 2 or not (spread := np.ptp(near)):
        return 0.0
    for step in 10 ** (np.floor(np.log10(spread * 1.01)) - np.arange(5)):
        counts = (near - near[0]) / step
        if np.abs(counts - np.rint(counts)).max() < 0.01:
            middle = np.array([near.min(), near.min() + step]) + np.floor(spread / step / 2) * step
            return float(np.ptp(_to_chi2(middle, meaning)))
    return 0.0


def _check_peak(grid: Grid, where: Location) -> None:
    """A p-value with one degree of freedom has a cone for its peak, and is smooth only if it is read as such."""
    from scipy.special import ndtri

    values = np.where(np.isfinite(grid.values) & (grid.sources >= 0) | grid.is_resampled, grid.values, np.nan)
    best = np.unravel_index(np.nanargmin(values), values.shape)
    reaches = [max(2, int((line < values[best] + 1).sum()) // 2) for line in (values[:, best[1]], values[best[0]])]
    box = tuple(slice(max(i - reach, 0), i + reach + 1) for i, reach in zip(best, reaches, strict=True))
    points = np.stack(np.meshgrid(*(own[part] for own, part in zip(grid.knots, box, strict=True)), indexing="ij"), -1)
    points, two = points[np.isfinite(values[box])], values[box][np.isfinite(values[box])]
    if len(two) < 15 or not np.ptp(two):
        return
    design = monomials((points - points.mean(axis=0)) / (np.ptp(points, axis=0) + 1e-300), 3)
    both = np.column_stack([np.square(ndtri(np.exp(-np.maximum(two, 0) / 2) / 2)), two])
    misses = np.abs(both - design @ np.linalg.lstsq(design, both)[0]).mean(axis=0) / both.std(axis=0)
    if misses[0] < 0.7 * misses[1]:
        cause = "the map's peak is a cone, like that of a p-value with one degree of freedom, and not with two"
        raise input_error(cause, "Add 'dof: 1', as GammaCombo's 1-CL maps need, or else 'dof: 2'", where)


def _shape_notices(grid: Grid, meaning: Meaning) -> Iterator[Notice]:
    """A table that is read upside down has its best value further out than its worst."""
    from scipy import ndimage

    def edges(cells: Flags) -> int:
        ends = (np.array(cells.shape) - 1) * np.array([[[0]], [[1]]])
        return int(((np.argwhere(cells) == ends).any(axis=0) & [not own for own in grid.wraps]).sum(axis=1).max())

    known = np.isfinite(grid.values)
    values = np.where(known, grid.values, grid.values[known].max())
    if (lowest := edges(values == 0)) and known.all():
        smooth = ndimage.median_filter(values, size=3, mode="nearest")
        if lowest > edges(smooth == smooth.max()):
            cause = f"read as '{meaning.holds}', the table has its best value at its edge and its worst inside"
            raise input_error(cause, _HOLDS, meaning.where)
    if values.max() < 1 and known.all():
        yield Notice("table-too-flat", f"Read as '{meaning.holds}', it excludes nothing at 1 sigma. Check 'holds'.")


def _check_against(table: TableShape, grid: Grid, coordinates: Floats, heights: Floats) -> None:
    """A sound point that is no node shows how far off the interpolation is in its cell."""
    used = np.isfinite(heights) & grid.is_resampled
    for reason, numbers in grid.left_out.items():
        used[numbers] = (reason == "off the grid") & np.isfinite(heights[numbers])
    axes = table.axes
    places = np.array([axis.turned(x) for axis, x in zip(axes, coordinates[used].T, strict=True)])
    inside = np.all([(axis.low <= x) & (x <= axis.high) for axis, x in zip(axes, places, strict=True)], axis=0)
    misses = np.abs(table.spline(*places[:, inside]) - heights[used][inside])
    np.maximum.at(table.errors, table.spline.cells(*places[:, inside]), misses)


def _repairs(grid: Grid, points: Points, heights: Floats, was_missing: Flags) -> Iterator[Repair]:
    """`heights` is delta chi2 of each point as it was given."""

    def left_out(kind: type[Notice], code: str, text: str, numbers: Ints) -> Repair:
        own = np.column_stack([points.coordinates[numbers], heights[numbers]])
        return Repair(kind, code, text, "left out", own, points.lines[numbers[:10]].tolist())

    def at_nodes(code: str, text: str, label: str, flags: Flags) -> Repair:
        places = (own[cells] for own, cells in zip(grid.knots, np.nonzero(flags), strict=True))
        return Repair(Remark, code, text, label, np.column_stack([*places, grid.values[flags]]), [0] * 10)

    for reason, text in _LEFT_OUT.items():
        numbers = np.sort(grid.left_out.get(reason, np.empty(0, dtype=np.int64)))
        is_low = (heights[numbers] < -0.1) & (points.values[numbers] != 0) & (reason == "spike")
        yield left_out(Remark, "table-left-out", text, numbers[~is_low])
        yield left_out(Notice, "table-low-spike", _LOW_SPIKE, numbers[is_low])
    if not grid.is_resampled:
        is_open = was_missing | np.isin(grid.sources, np.concatenate(list(grid.left_out.values())))
        yield at_nodes(
            "table-filled", "Filled in {} from the neighbours{}.", "filled in", is_open & np.isfinite(grid.values)
        )
        yield at_nodes("table-no-value", "Excluded {} without a value{}.", "", was_missing & np.isnan(grid.values))
