"""Forest plots: one row for each determination of a quantity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combiner.distributions import levels
from combiner.errors import input_error
from combiner.output.diagnostics import PROJECTION_ROWS, tension_text, value_text
from combiner.output.figures.labels import label_axis, plain_text, symbol
from combiner.output.figures.style import GREY, LINE_STYLES, LineStyle, drawing, figure_of, new_figure
from combiner.output.numbers import percent
from combiner.profiles.intervals import Determination, Interval

if TYPE_CHECKING:
    from combiner.analyses.compatibility import Compatibility
    from combiner.analyses.prediction import Prediction
    from combiner.analyses.projection import Projection
    from combiner.analyses.variants import QuantityResult


_LONGEST_NAME = 44
_MOST_WIDTHS = 5


@dataclass(frozen=True)
class Row:
    name: str
    result: Determination
    pen: LineStyle = LINE_STYLES[0]


def row_name(text: str) -> str:
    """A user's text as a tick label that leaves the plot its room."""
    line = " ".join(text.split())
    half = _LONGEST_NAME // 2
    return plain_text(line if len(line) <= _LONGEST_NAME else f"{line[: half - 1]}…{line[-half:]}")


def name_rows(ax: Axes, names: Sequence[str], **font: Any) -> None:
    """One row for each name, the first at the top."""
    ax.set_yticks(range(len(names)), [row_name(name) for name in names], **font)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.yaxis.minorticks_off()
    ax.tick_params(axis="y", left=False, right=False, pad=6)


def span_of(pieces: Sequence[Interval], margin: float = 0.12) -> tuple[float, float]:
    """A range that shows the pieces, unless a few are so wide or far that the rest would shrink to points."""
    bests = [piece.best for piece in pieces if piece.headline and piece.best is not None]
    marks = [end for piece in pieces for end in (piece.lower, piece.upper) if end is not None] + bests
    widths = [p.upper - p.lower for p in pieces if p.lower is not None and p.upper is not None and p.upper > p.lower]
    if widths:
        bests, reach = bests or marks, _MOST_WIDTHS * np.median(widths)
        marks = np.clip(marks, min(bests) - reach, max(bests) + reach).tolist()
    marks = marks or [0.0]
    room = margin * (max(marks) - min(marks)) or 0.1 * abs(marks[0]) or 1.0
    return min(marks) - room, max(marks) + room


def draw_piece(ax: Axes, row: float, piece: Interval, colour: Any, width: float) -> None:
    """A bar, with an arrow where it runs beyond the axes, whose range must be set."""
    low, high = ax.get_xlim()
    lower, upper = -np.inf if piece.lower is None else piece.lower, np.inf if piece.upper is None else piece.upper
    ax.plot(np.clip([lower, upper], low, high), [row, row], color=colour, linewidth=width, solid_capstyle="butt")
    for edge, marker, beyond in ((low, "<", lower < low), (high, ">", upper > high)):
        if beyond:
            ax.plot(edge, row, marker=marker, color=colour, markersize=5, clip_on=False)


def draw_band(ax: Axes, result: Determination) -> None:
    """The reference that rows are compared with. The axes' range must be set."""
    if piece := result.headline:
        low, high = ax.get_xlim()
        ends = low if piece.lower is None else piece.lower, high if piece.upper is None else piece.upper
        ax.axvspan(*ends, color="0.88", linewidth=0, zorder=0)
        ax.axvline(piece.best or 0.0, color=GREY, linewidth=0.8, linestyle="dashed", zorder=1)


def label_values(ax: Axes, result: QuantityResult, template: str = "{}", **font: Any) -> None:
    """Label the horizontal axis, whose range must be set."""
    ax.locator_params(axis="x", nbins=6)
    label_axis(ax.xaxis, template.format(symbol(result.variable, result.latex)), result.unit, **font)


def caption(ax: Axes, result: QuantityResult, *parts: str) -> None:
    """Remarks on the frame's top right corner, where they can hide nothing."""
    marks = [r"$\bf{Projection}$ from Asimov data"] if result.is_projection else []
    if result.local:
        marks.append("local solution")
    text = "\n".join(filter(None, [*marks, *parts]))
    ax.set_title(text, loc="right", fontsize="small", fontweight="normal")


def _forest(
    result: QuantityResult, rows: Sequence[Row], band: Determination, remark: str, ax: Axes | None, **looks: Any
) -> Figure:
    xlim, longest = looks.pop("xlim", None), max(len(row_name(row.name)) for row in rows)
    size = (5.4 + 0.085 * longest, 1.5 + 0.5 * len(rows))
    inner, outer = result.cls[0], max(result.cls)
    with drawing(ax, size=size, **looks) as ax:
        shown = [[piece for piece in row.result.intervals if piece.cl in (inner, outer)] for row in rows]
        ax.set_xlim(xlim or span_of([piece for pieces in shown for piece in pieces]))
        draw_band(ax, band)
        for place, row in enumerate(rows):
            for piece in shown[place]:
                colour = row.pen.colour if row.result.headline else "0.7"
                draw_piece(ax, place, piece, colour, 3.2 if piece.cl == inner else 1.0)
            if row.result.value is not None:
                ax.plot(row.result.value, place, marker=row.pen.marker, color=row.pen.colour, ms=6.5, mec="white")
            text = f"${value_text(row.result, latex=True)}$" if row.result.headline else value_text(row.result)
            ax.annotate(text, (1, place), (10, 0), ax.get_yaxis_transform(), "offset points", va="center")
        name_rows(ax, [row.name for row in rows])
        label_values(ax, result)
        bars = f"{percent(inner)} CL" if inner == outer else f"{percent(inner)} (thick) and {percent(outer)} CL"
        caption(ax, result, remark, bars)
    return figure_of(ax)


def _tension(sigma: float | None) -> str:
    return "no tension to quote" if sigma is None else rf"tension {tension_text(sigma)}$\,\sigma$"


def plot_compatibility(result: Compatibility, ax: Axes | None = None, **looks: Any) -> Figure:
    if not result.second:
        return _groups(result, ax, **looks)
    if ax is not None or looks.get("xlim"):
        raise input_error("two quantities have a panel each", "Leave out ax and xlim")
    size = (6.0 + 0.085 * max(len(row_name(name)) for name in result.groups), 4.0 + len(result.groups))
    with new_figure(size, looks.get("style"), looks.get("corner")) as figure:
        for own, panel in zip(result._each(), figure.subplots(2), strict=True):
            _groups(own, panel)
    return figure


def _groups(result: Compatibility, ax: Axes | None, **looks: Any) -> Figure:
    rows = [Row(name, group.result) for name, group in result.groups.items()]
    rows.append(Row("all together", result.common, LineStyle("black", "solid", "s")))
    remark = _tension(result.sigma) + (" in both quantities together" if result.second and result.ndof else "")
    return _forest(result, rows, result.common, remark, ax, **looks)


def plot_projection(result: Projection, ax: Axes | None = None, **looks: Any) -> Figure:
    cases = (result.today, result.expected, result.projected)
    rows = list(map(Row, PROJECTION_ROWS, cases, (LINE_STYLES[0], LINE_STYLES[2], LINE_STYLES[1])))
    return _forest(result, rows if result.factors else rows[:2], Determination(), "", ax, **looks)


def plot_prediction(result: Prediction, ax: Axes | None = None, **looks: Any) -> Figure:
    (up, down), value = result.errors, result.measured
    reaches = {level.cl: level.delta_chi2**0.5 for level in levels(result.cls)}
    pieces = tuple(
        Interval(cl, value - down * reach, value + up * reach, best=value, headline=True)
        for cl, reach in reaches.items()
    )
    rows = [
        Row("measured", Determination(value, pieces[0], pieces)),
        Row("all others", result.predicted, LINE_STYLES[1]),
    ]
    remark = _tension(result.sigma)
    if result.correlated:
        remark += ", with correlations"
    return _forest(result, rows, Determination(), remark, ax, **looks)
