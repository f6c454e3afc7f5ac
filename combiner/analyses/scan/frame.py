"""The ranges in which the subsets of a scan are scanned, so that each fills the frame of their common figure."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from combiner.analyses.scan.data import Drawing
from combiner.analyses.scan.prob import Shadow, plane_span
from combiner.analyses.scan.result import Scan
from combiner.distributions import levels
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import PERIOD
from combiner.inputs.schema import PlaneEntry
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.profiles.axes import Axis

Span = tuple[float, float]

# The least 1-CL that shows on a linear axis.
_VISIBLE = 0.003
# If no subset's region has an end, they are followed this many widths of the whole beyond it.
_BEYOND = 2.0


def wider_range(scan: Scan, every: Sequence[Scan]) -> dict[str, Any]:
    """The keyword for scanning one variable again, if the curve would be seen to stop inside the frame."""
    values, centre = scan.grid[0], scan.best[0]
    is_angle = scan.labels[scan.variables[0]].unit == "deg"
    low, high = _hull([(other.grid[0].min(), other.grid[0].max()) for other in every], centre, is_angle)
    stops = (scan.p_value[0] > _VISIBLE and values[0] > low) or (scan.p_value[-1] > _VISIBLE and values[-1] < high)
    return {"range": (low, high)} if stops and not (is_angle and np.ptp(values) >= PERIOD) else {}


def declared_plane(model: Model, names: Sequence[str]) -> PlaneEntry | None:
    """What the outermost file that has one says of a plane, with the variables in this order."""
    for plane in model.selection.planes:
        own = [model.canonical(name.strip()) for name in plane.variables]
        if own == list(names):
            return plane
        if own[::-1] == list(names):
            outline = [corner if corner == "best" else corner[::-1] for corner in plane.outline]
            return plane.model_copy(update={"range": plane.range and plane.range[::-1], "outline": outline})
    return None


def drawing_of(model: Model, scan: Scan) -> Drawing | None:
    """A band has no best fit to end an outline at, and a blind one would be drawn beside true values."""
    if (plane := declared_plane(model, scan.variables)) is None:
        return None
    corners = tuple((scan.best[0], scan.best[1]) if corner == "best" else corner for corner in plane.outline)
    is_drawn = model.blind.keys().isdisjoint(scan.variables) and not (scan.is_band and "best" in plane.outline)
    return Drawing(plane.equal, corners if is_drawn else ())


def plane_ranges(whole: Scan, subsets: Mapping[str, Minima], axes: Sequence[Axis]) -> dict[str, list[Span | None]]:
    """Each subset's range in both variables. Toys do not refine their grid, so they stay around a closed region."""
    ranges = {name: [axis.range for axis in axes] for name in subsets}
    height = levels([max(level.cl for level in whole.levels)], 2)[0].delta_chi2
    for index, axis in enumerate(axes):
        if axis.span or not subsets:
            continue
        model, own = next(iter(subsets.values())).model, whole.grid[index]
        quantity, plane = model.quantity(axis.name), declared_plane(model, whole.variables)
        if plane and plane.range and not whole.plugin:
            for name in subsets:
                ranges[name][index] = _hull([(own.min(), own.max()), plane.range[index]], own.mean(), quantity.is_angle)
            continue
        shadows = {name: plane_span(minima, axis, height) for name, minima in subsets.items()}
        frame = _frame((own.min(), own.max()), whole.best[index], quantity, shadows.values())
        for name, shadow in shadows.items():
            ranges[name][index] = shadow.span if whole.plugin and shadow.is_closed else _inside(frame, shadow.bounds)
    return ranges


def _frame(whole: Span, centre: float, quantity: Quantity, shadows: Collection[Shadow]) -> Span:
    """What holds the whole and the subsets. One that reaches beyond the declared range is cut off there."""
    if quantity.is_angle:
        return _hull([whole, *(shadow.span for shadow in shadows)], centre, is_angle=True)
    closed, declared = [shadow.span for shadow in shadows if shadow.is_closed], quantity.range
    if declared and declared[0] <= centre <= declared[1]:
        closed = [cut if (cut := _inside(span, declared))[0] < cut[1] else span for span in closed]
        return _hull([whole, *closed, *([declared] if len(closed) < len(shadows) else [])], centre, is_angle=False)
    low, high = _hull([whole, *closed], centre, is_angle=False)
    room = 0.0 if closed else _BEYOND * (high - low)
    return low - room, high + room


def _inside(span: Span, outer: Span) -> Span:
    return max(span[0], outer[0]), min(span[1], outer[1])


def _near(span: Span, centre: float, is_angle: bool) -> Span:
    turns = PERIOD * round((sum(span) / 2 - centre) / PERIOD) if is_angle else 0.0
    return float(span[0] - turns), float(span[1] - turns)


def _hull(spans: Sequence[Span], centre: float, is_angle: bool) -> Span:
    """The range that holds some others. That of an angle is at most one period."""
    ends = np.array([_near(span, centre, is_angle) for span in spans])
    low, high = float(ends.min()), float(ends.max())
    if is_angle and high - low > PERIOD:
        low = (
            float(ends[np.ptp(ends, axis=1).argmax(), 0])
            if np.ptp(ends, axis=1).max() >= PERIOD
            else centre - PERIOD / 2
        )
        high = low + PERIOD
    return low, high
