"""What 1-CL curves and contours share: their names and keys, and angles that wrap around."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from combiner.analyses.captions import NAME_WIDTH, result_name
from combiner.analyses.scan.data import Label, ScanData
from combiner.arrays import Floats, Ints
from combiner.distributions import prob
from combiner.errors import input_error
from combiner.inputs.fields import DEGREES
from combiner.inputs.parameter import PERIOD, distance
from combiner.render.labels import label_axis, symbol
from combiner.render.lazy import Artist, Axes, Axis
from combiner.render.numbers import fixed
from combiner.render.options import ScanPlotOptions, Span
from combiner.render.style import LINE_STYLES, LineStyle, pens

_MOST_PERIODS = 10
_BLACK = "#000000"
# The least 1-CL that shows on a linear axis.
_VISIBLE = 0.003
_MOST_WIDTHS = 3
# The scan behind each legend entry, so that a second call on the same axes continues the first.
_drawn: WeakKeyDictionary[Artist, ScanData] = WeakKeyDictionary()


@dataclass(frozen=True)
class Entry:
    """A scan with its pen, and its name as drawable text."""

    scan: ScanData
    pen: LineStyle
    name: str


def subset_scans(scan: ScanData, alone: bool) -> list[ScanData]:
    """A scan followed by its subsets, which go by their label or name."""
    grid = {key: scan.options.get(key) for key in ("range", "at", "unfold")}
    if alone and scan.subsets:
        scan = replace(scan, title="Projection: combined" if scan.is_projection else "Combined", label=None)
    return [scan, *(replace(part, options=grid) for part in scan.subsets.values())]


def with_subsets(scans: Sequence[ScanData], look: ScanPlotOptions) -> tuple[list[ScanData], ScanPlotOptions]:
    """All that is to be drawn. A lone breakdown gets its own colours."""
    found = [own for scan in scans for own in subset_scans(scan, len(scans) == 1)]
    if len(scans) == 1 and scans[0].subsets and not look.colours:
        palette = [pen.colour for pen in LINE_STYLES if pen.colour != _BLACK]
        look = replace(look, colours=[_BLACK, *islice(cycle(palette), len(found) - 1)])
    return found, look


def curves_span(scans: Sequence[ScanData], floor: float = 0.0) -> Span:
    """The part of the scanned range in which curves rise above the axis, or its `floor`, unless a range was asked for.

    An angle's copy at 180 degrees is left out, and so are the tails of a curve that is much wider than most.
    """
    (low, high), periodic, centre = shown_span(scans, 0), is_angle(scans[0], 0), scans[0].best[0]
    if any(scan.options.get("range") or scan.options.get("at") for scan in scans):
        return low, high
    is_folded = (not s.options.get("unfold") and any(s.variables[0] in own for own in s.ambiguities) for s in scans)
    if periodic and high - low >= PERIOD and all(is_folded):
        low, high = centre - PERIOD / 4, centre + PERIOD / 4
    seen = [_visible(scan, (low, high), floor or _VISIBLE) for scan in scans]
    if not all(len(values) > 1 for values in seen):
        return low, high
    usual = float(np.median([np.ptp(values) for values in seen]))
    kept = np.concatenate([values for values in seen if np.ptp(values) <= _MOST_WIDTHS * usual])
    for scan, values in zip(scans, seen, strict=True):
        marks = np.array([mark.values[0] for mark in scan.marks.values()])
        nearest = values[np.abs(values - kept.mean()).argmin()]
        kept = np.hstack([kept, nearest, centre + distance(marks, centre, periodic)])
    room = 0.2 * np.ptp(kept)
    return (max(low, kept.min() - room), min(high, kept.max() + room)) if room else (low, high)


def _visible(scan: ScanData, view: Span, least: float) -> Floats:
    """The points in a view at which 1-CL, from Prob or from toys, is at least so high."""
    curves = [(scan.grid[0], scan.p_value)]
    if scan.curve:
        curves.append((scan.curve.values, prob(scan.curve.delta_chi2)))
    if toys := scan.plugin:
        curves += [(scan.grid[0], toys.p_value), *([(toys.beyond.values, toys.beyond.p_value)] if toys.beyond else [])]
    values, p = (np.concatenate(own) for own in zip(*curves, strict=True))
    order = np.argsort(values)
    # The neighbours count too, since the line runs on to them.
    found = values[order][np.convolve(p[order] > least, [1, 1, 1])[1:-1] > 0]
    if is_angle(scan, 0):
        found = view[0] + (found - view[0]) % PERIOD
    return found[(found >= view[0]) & (found <= view[1])]


def scans_on(ax: Axes) -> list[ScanData]:
    return [_drawn[line] for line in ax.lines if line in _drawn]


def make_entries(scans: Sequence[ScanData], look: ScanPlotOptions, earlier: Sequence[ScanData]) -> list[Entry]:
    """Name some scans and give them the pens that follow those of `earlier` ones. All must fit on the same axes."""
    every = [*earlier, *scans]
    _check_axes(every)
    chosen = pens(len(earlier) + len(scans), ["black"] * len(earlier) + list(look.colours))[len(earlier) :]
    found = []
    for index, (scan, pen) in enumerate(zip(scans, chosen, strict=True)):
        name = look.text(look.labels[index]) if index < len(look.labels) else result_name(scan)
        if index >= len(look.labels) and len({other.variables for other in every}) > 1:
            name = f"({_symbols({variable: scan.labels[variable] for variable in scan.variables})})\n{name}"
        if scan.local:
            name += f"\nlocal minimum, {fixed(scan.local.height, 2)} in $\\chi^2$ above the global one"
        found.append(Entry(scan, pen, name))
    return found


def _check_axes(scans: Sequence[ScanData]) -> None:
    """Contours of other variables may share axes, as (x+, y+) and (x-, y-) do, if units agree and none changes axis."""
    for one, other in combinations(scans, 2):
        axes = [[(name, scan.labels[name].unit) for name in scan.variables] for scan in (one, other)]
        units = [[unit for _, unit in own] for own in axes]
        crossed = one.variables[0] == other.variables[-1] or one.variables[-1] == other.variables[0]
        if axes[0] != axes[1] and (len(one.variables) == 1 or units[0] != units[1] or crossed):
            texts = [", ".join(f"{name} [{unit}]" if unit else name for name, unit in own) for own in axes]
            raise input_error(
                f"a scan of ({texts[0]}) and one of ({texts[1]}) have different axes", "Draw them in separate figures"
            )


def add_key(ax: Axes, entry: Entry, text: str | None, **line: Any) -> None:
    """Give a scan its line in the legend, unless it has no `text`."""
    # Matplotlib hides a label that starts with an underscore.
    label = "_" if text is None else f" {text}" if text.startswith("_") or not text else text
    line = {"linestyle": entry.pen.line} | line
    _drawn[ax.plot([], [], color=entry.pen.colour, label=label, **line)[0]] = entry.scan


def label_variables(axis: Axis, scans: Sequence[ScanData], index: int) -> None:
    """Label an axis, whose range must be set, with each variable that is drawn along it."""
    labels: dict[str, Label] = {}
    for scan in scans:
        labels.setdefault(scan.variables[index], scan.labels[scan.variables[index]])
    label_axis(axis, _symbols(labels), labels[scans[0].variables[index]].unit)


def _symbols(labels: Mapping[str, Label]) -> str:
    """Some variables as drawable text. Long names, such as expressions, get a line each."""
    typed = sum(len(name) for name, label in labels.items() if not label.latex)
    symbols = dict.fromkeys(symbol(name, label.latex) for name, label in labels.items())
    return (",\n" if typed > NAME_WIDTH else ", ").join(symbols)


def is_angle(scan: ScanData, axis: int) -> bool:
    return scan.labels[scan.variables[axis]].unit == DEGREES


def shown_span(scans: Sequence[ScanData], axis: int) -> Span:
    """A range that holds every grid. Angles are first moved by whole periods to lie near the first scan's."""
    ends = np.array([_own_span(scan, axis) for scan in scans])
    if periodic := is_angle(scans[0], axis):
        ends -= PERIOD * np.rint((ends.mean(axis=1) - ends[0].mean()) / PERIOD)[:, None]
    low, high = ends[0] if periodic and np.ptp(ends[0]) >= PERIOD else (ends.min(), ends.max())
    room = 0.0 if high > low else 0.1 * abs(low) or 1.0
    return float(low - room), float(high + room)


def _own_span(scan: ScanData, axis: int) -> Span:
    values = scan.grid[axis] if scan.curve is None else np.append(scan.grid[axis], scan.curve.values)
    if not is_angle(scan, axis) and not (scan.options.get("range") or scan.options.get("at")):
        values = np.append(values, [mark.values[axis] for mark in scan.marks.values()])
    low, high = values.min(), values.max()
    if is_angle(scan, axis) and high - low >= PERIOD and not (scan.options.get("range") or scan.options.get("at")):
        ends = [end for piece in scan.intervals if piece.headline for end in (piece.lower, piece.upper)]
        if any(end is not None and not low <= end <= high for end in ends):
            shift = PERIOD / 2 * (1 if scan.best[axis] > (low + high) / 2 else -1)
            return low + shift, high + shift
    return low, high


def stretches(values: Floats, view: Span, periodic: bool) -> list[tuple[Floats, Ints]]:
    """Unbroken runs of a grid, as ascending positions and their indices. An angle's grid repeats in every period."""
    positions, order = np.unique(values, return_index=True)
    if not periodic or np.ptp(view) > _MOST_PERIODS * PERIOD:
        return [(positions, order)]
    first, last = math.ceil((view[0] - positions[-1]) / PERIOD), math.floor((view[1] - positions[0]) / PERIOD)
    if len(positions) < 3 or PERIOD - np.ptp(positions) > 1.01 * np.diff(positions).max():
        return [(positions + PERIOD * turn, order) for turn in range(first, last + 1)]
    once = positions < positions[0] + PERIOD - 1e-9
    turns = np.arange(first - 1, last + 2)
    positions, order = (positions[once] + PERIOD * turns[:, None]).ravel(), np.tile(order[once], len(turns))
    kept = slice(max(0, int(np.searchsorted(positions, view[0])) - 3), int(np.searchsorted(positions, view[1])) + 3)
    return [(positions[kept], order[kept])]
