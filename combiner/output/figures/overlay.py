"""What 1-CL curves and contours share: their options, their names, angles that wrap around, and the legend."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from combiner.arrays import Flags, Floats, Ints
from combiner.errors import input_error, require
from combiner.inputs.fields import DEGREES
from combiner.inputs.parameter import TURN
from combiner.output.blocks import printable
from combiner.output.figures.labels import label_axis, math_text, plain_text, symbol
from combiner.output.figures.style import LINE_STYLES, LineStyle, corner_label, figure_of, pens, without_dry_run
from combiner.output.numbers import fixed
from combiner.output.tables import changes

if TYPE_CHECKING:
    from combiner.analyses.results import Result
    from combiner.analyses.scan_result import Label, Scan


Span = tuple[float, float]

_NAME_WIDTH = 44
_MOST_TURNS = 10
_BLACK = "#000000"
# The least 1-CL that shows on a linear axis.
_VISIBLE = 0.003
_INSIDE = ("upper right", "upper left", "lower right", "lower left")

# The scan behind each legend entry, so that a second call on the same axes continues the first.
_drawn: WeakKeyDictionary[Artist, Scan] = WeakKeyDictionary()


@dataclass(frozen=True)
class ScanPlotOptions:
    """How scans are drawn.

    labels, colours: one for each scan, in order; by default its label or title, and a colour of the house palette.
    math: draw `$...$` in `labels` and `corner` as mathematics. Otherwise they appear as typed.
    log: a logarithmic 1-CL axis.
    xlim, ylim: the ranges to show. An angle's range may cross its wrap-around point.
    contours: `2d` (the default) encloses the stated probability; `1d` draws delta chi2 = 1, 4.
    nuisances: parameters to draw along a one-variable scan, or `all`.
    style, corner: an mplhep style, and a label such as `Preliminary`.
    """

    labels: Sequence[str] = ()
    colours: Sequence[Any] = ()
    math: bool = False
    log: bool = False
    xlim: Span | None = None
    ylim: Span | None = None
    contours: Literal["2d", "1d"] | None = None
    nuisances: Sequence[str] = ()
    style: str | None = None
    corner: str | None = None

    def __post_init__(self) -> None:
        for name in ("labels", "colours", "nuisances"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        for name, ends in (("xlim", self.xlim), ("ylim", self.ylim)):
            if ends is not None and not (len(ends) == 2 and np.isfinite(ends).all() and ends[0] < ends[1]):
                raise input_error(f"the range {name} is empty or not finite", "Give its lower end, then its upper end")
        if self.log and self.ylim is not None and self.ylim[0] <= 0:
            raise input_error("a logarithmic axis cannot reach 0", "Start ylim at a value such as 1e-4")
        if self.contours not in (None, "2d", "1d"):
            raise input_error(f"'{self.contours}' is not a kind of contour", "Choose 2d or 1d")

    def check(self, scans: int, dimensions: int, parameters: Collection[str]) -> None:
        """Refuse what does not suit so many scans, in so many variables."""
        pens(scans, self.colours)
        for name, given in (("labels", self.labels), ("colours", self.colours)):
            if len(given) > scans:
                raise input_error(f"there are {len(given)} {name} for {scans} to draw", "Give one for each, in order")
        if dimensions == 2 and (self.log or self.nuisances):
            raise input_error("contours have no 1-CL axis and no nuisance parameters to draw", "Scan one variable")
        if dimensions == 1 and self.contours:
            raise input_error("a scan in one variable has no contours", "Scan two variables")
        for name in self.nuisances:
            require(name, [*parameters, "all"], f"'{name}' is not a fitted parameter")

    def text(self, text: str) -> str:
        return math_text(text, text) if self.math else plain_text(text)


@dataclass(frozen=True)
class Entry:
    """A scan with its pen, and its name as drawable text."""

    scan: Scan
    pen: LineStyle
    name: str


def with_subsets(scans: Sequence[Scan], look: ScanPlotOptions) -> tuple[list[Scan], ScanPlotOptions]:
    """Each scan followed by its subsets, which go by their label or name. A lone breakdown gets its own look."""
    found = []
    for scan in scans:
        grid = {key: scan.options.get(key) for key in ("range", "at")}
        found.append(scan)
        found += [replace(part, options=grid) for part in scan.subsets.values()]
    whole = scans[0]
    if len(scans) > 1 or not whole.subsets:
        return found, look
    found[0] = replace(whole, title="Projection: combined" if whole.is_projection else "Combined", label=None)
    if not look.colours:
        palette = [pen.colour for pen in LINE_STYLES if pen.colour != _BLACK]
        look = replace(look, colours=[_BLACK, *islice(cycle(palette), len(whole.subsets))])
    if whole.headline and not (look.xlim or look.log or whole.options.get("range") or whole.options.get("at")):
        look = replace(look, xlim=_visible_span(found))
    return found, look


def _visible_span(scans: Sequence[Scan]) -> Span | None:
    """The part of the usual range in which some curve rises above the axis, if all curves lie within that range."""
    low, high = shown_span(scans, 0)
    values = np.concatenate([scan.grid[0][scan.p_value > _VISIBLE] for scan in scans])
    if not len(values) or not low <= values.min() < values.max() <= high:
        return None
    room = 0.1 * np.ptp(values)
    return max(low, values.min() - room), min(high, values.max() + room)


def result_name(result: Result) -> str:
    """A result's label or else its title, and below it what the options changed, as drawable text."""
    title, *changed = (textwrap.fill(line, _NAME_WIDTH, max_lines=3) for line in (result.title, *changes(result)))
    name = math_text(printable(result.label), title) if result.label else plain_text(title)
    return "\n".join([name, *map(plain_text, changed)])


def scans_on(ax: Axes) -> list[Scan]:
    return [_drawn[line] for line in ax.lines if line in _drawn]


def entries(scans: Sequence[Scan], look: ScanPlotOptions, earlier: Sequence[Scan]) -> list[Entry]:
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


def _check_axes(scans: Sequence[Scan]) -> None:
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


def in_view(ax: Axes, x: Floats, y: Floats) -> Flags:
    """Which points lie inside the frame or on it."""
    (left, right), (bottom, top) = sorted(ax.get_xlim()), sorted(ax.get_ylim())
    slack = 1e-9 * (right - left)
    return (x >= left - slack) & (x <= right + slack) & (y >= bottom) & (y <= top)


def label_variables(axis: Axis, scans: Sequence[Scan], index: int) -> None:
    """Label an axis, whose range must be set, with each variable that is drawn along it."""
    labels: dict[str, Label] = {}
    for scan in scans:
        labels.setdefault(scan.variables[index], scan.labels[scan.variables[index]])
    label_axis(axis, _symbols(labels), labels[scans[0].variables[index]].unit)


def _symbols(labels: Mapping[str, Label]) -> str:
    """Some variables as drawable text. Long names, such as expressions, get a line each."""
    typed = sum(len(name) for name, label in labels.items() if not label.latex)
    symbols = dict.fromkeys(symbol(name, label.latex) for name, label in labels.items())
    return (",\n" if typed > _NAME_WIDTH else ", ").join(symbols)


def is_angle(scan: Scan, axis: int) -> bool:
    return scan.labels[scan.variables[axis]].unit == DEGREES


def shown_span(scans: Sequence[Scan], axis: int) -> Span:
    """A range that holds every grid. Angles are first moved by whole turns to lie near the first scan's."""
    ends = np.array([_own_span(scan, axis) for scan in scans])
    if periodic := is_angle(scans[0], axis):
        ends -= TURN * np.rint((ends.mean(axis=1) - ends[0].mean()) / TURN)[:, None]
    low, high = ends[0] if periodic and np.ptp(ends[0]) >= TURN else (ends.min(), ends.max())
    room = 0.0 if high > low else 0.1 * abs(low) or 1.0
    return float(low - room), float(high + room)


def _own_span(scan: Scan, axis: int) -> Span:
    values = scan.grid[axis] if scan.curve is None else np.append(scan.grid[axis], scan.curve.values)
    if not is_angle(scan, axis) and not (scan.options.get("range") or scan.options.get("at")):
        values = np.append(values, [mark.values[axis] for mark in scan.marks.values()])
    low, high = values.min(), values.max()
    if is_angle(scan, axis) and high - low >= TURN and not (scan.options.get("range") or scan.options.get("at")):
        ends = [end for piece in scan.intervals if piece.headline for end in (piece.lower, piece.upper)]
        if any(end is not None and not low <= end <= high for end in ends):
            shift = TURN / 2 * (1 if scan.best[axis] > (low + high) / 2 else -1)
            return low + shift, high + shift
    return low, high


def stretches(values: Floats, view: Span, periodic: bool) -> list[tuple[Floats, Ints]]:
    """Unbroken runs of a grid, as ascending positions and their indices. An angle's grid repeats in every turn."""
    positions, order = np.unique(values, return_index=True)
    if not periodic or np.ptp(view) > _MOST_TURNS * TURN:
        return [(positions, order)]
    first, last = math.ceil((view[0] - positions[-1]) / TURN), math.floor((view[1] - positions[0]) / TURN)
    if len(positions) < 3 or TURN - np.ptp(positions) > 1.01 * np.diff(positions).max():
        return [(positions + TURN * turn, order) for turn in range(first, last + 1)]
    once = positions < positions[0] + TURN - 1e-9
    turns = np.arange(first - 1, last + 2)
    positions, order = (positions[once] + TURN * turns[:, None]).ravel(), np.tile(order[once], len(turns))
    kept = slice(max(0, int(np.searchsorted(positions, view[0])) - 3), int(np.searchsorted(positions, view[1])) + 3)
    return [(positions[kept], order[kept])]


def place_legend(ax: Axes, title: str | None = None, grow: bool = False) -> None:
    """In a corner where it covers nothing; else above the frame, for which the figure may `grow`."""
    figure = figure_of(ax)
    options: dict[str, Any] = {"title": title, "title_fontsize": "small", "alignment": "left", "handlelength": 2.6}
    ax.legend(**options).set_in_layout(False)
    with without_dry_run(figure):
        figure.draw_without_rendering()
    for place in _INSIDE:
        legend = ax.legend(loc=place, borderaxespad=0.7, **options)  # type: ignore[call-overload]
        box = legend.get_window_extent()
        if all(ax.bbox.contains(*corner) for corner in box.corners()) and not _covers(ax, box):
            return
    for columns in (2, 1):
        legend = ax.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.1, ncols=columns, **options)
        if (box := legend.get_window_extent()).width <= ax.bbox.width:
            break
    if corner := ax.get_title("left"):
        corner_label(ax, corner, pad=box.height / figure.dpi * 72 + 6)
    if grow:
        figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


def _covers(ax: Axes, box: Bbox) -> bool:
    """Whether a box on the page meets a line, a point or a filled region."""
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        joined = line.get_linestyle() != "None" and len(path) > 1
        if len(path) and (box.count_contains(path.vertices) or (joined and path.intersects_bbox(box, filled=False))):
            return True
    if any(text.get_window_extent().overlaps(box) for text in ax.texts):
        return True
    paths = (shapes.get_transform().transform_path(path) for shapes in ax.collections for path in shapes.get_paths())
    return any(Path(piece).intersects_bbox(box) for path in paths for piece in path.to_polygons(closed_only=False))
