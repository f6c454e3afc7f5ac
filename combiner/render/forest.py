"""Forest plots: one row for each determination of a quantity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from combiner.distributions import ONE_SIGMA
from combiner.profiles.intervals import Determination, Interval
from combiner.render.blocks import printable
from combiner.render.intervals import UNDETERMINED, is_unbounded, value_text
from combiner.render.labels import math_text, plain_text
from combiner.render.lazy import Axes
from combiner.render.numbers import limit_text, percent, plain
from combiner.render.options import Span
from combiner.render.style import GREY, LINE_STYLES, LineStyle, figure_of

PUBLISHED = "published"

_LONGEST_NAME = 44
_MOST_WIDTHS = 5
# In inches.
_FRAME_WIDTH = 3.8
_ROW_HEIGHT = 0.34
_LINE_HEIGHT = 0.19


@dataclass(frozen=True)
class Row:
    """What one method gives. `name` is drawable text, and neighbours with the same name are one group."""

    name: str
    result: Determination
    pen: LineStyle = LINE_STYLES[0]
    method: str = ""

    @property
    def cls(self) -> list[float]:
        """The level that is quoted, 1 sigma if there is one, and the next above it."""
        every = sorted({piece.cl for piece in self.result.intervals})
        first = every.index(ONE_SIGMA) if ONE_SIGMA in every else 0
        return every[first : first + 2]

    @property
    def pieces(self) -> list[Interval]:
        """Those at `cls`. An end that toys did not find is unknown, and not far away: it stops at the best value."""
        return [
            replace(p, lower=p.best if p.unresolved[0] else p.lower, upper=p.best if p.unresolved[1] else p.upper)
            for p in self.result.intervals
            if p.cl in self.cls
        ]

    @property
    def headline(self) -> Interval | None:
        return next((piece for piece in self.pieces if piece.headline and piece.cl == self.cls[0]), None)

    @property
    def best(self) -> float | None:
        return next((piece.best for piece in self.pieces if piece.headline or piece.lower == piece.upper), None)

    @property
    def marker(self) -> dict[str, Any]:
        face, edge = ("white", self.pen.colour) if self.method == PUBLISHED else (self.pen.colour, "white")
        return {"marker": self.pen.marker, "markersize": 6.5, "markerfacecolor": face, "markeredgecolor": edge}

    def value_text(self, latex: bool = True) -> str:
        piece = self.headline
        if piece is None:
            return UNDETERMINED if self.best is None else plain(self.best)
        if any(piece.unresolved):
            return "no interval"
        if is_unbounded(piece):
            return "any value"
        if piece.best is None and piece.upper is not None:
            return f"< {limit_text(piece.upper, piece.lower or 0.0)}"
        text = value_text(replace(self.result, headline=piece), latex=latex)
        return f"${text}$" if latex else text

    def remarks(self, usual: Sequence[float]) -> str:
        """`usual` are the levels that the caption names. A row with other ones names its own."""
        remarks = [self.method]
        if self.cls != usual[: len(self.cls)]:
            remarks.append(f"{' and '.join(map(percent, self.cls))} CL")
        if self.headline and (count := sum(piece.cl == self.cls[0] and not piece.copy for piece in self.pieces)) > 1:
            remarks.append(f"best of {count} intervals")
        if self.headline and any(self.headline.at_limit):
            remarks.append("ends at a limit")
        if any(any(piece.unresolved) for piece in self.pieces):
            remarks.append("an end was not found")
        return ", ".join(filter(None, remarks))


def row_name(text: str) -> str:
    """A user's text as a tick label that leaves the plot its room. A `Cell` appears as its typeset label."""
    if label := getattr(text, "latex", None):
        return math_text(printable(label), text)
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


def _groups(rows: Sequence[Row]) -> list[tuple[str, list[Row], float]]:
    """Each name with its rows, and its height in rows."""
    groups = [(name, list(own)) for name, own in groupby(rows, lambda row: row.name)]
    lines = _LINE_HEIGHT / _ROW_HEIGHT
    return [(name, own, max(len(own), (name.count("\n") + 1) * lines) + 0.4) for name, own in groups]


def forest_size(rows: Sequence[Row]) -> tuple[float, float]:
    """The size of a figure of its own, until `fit_width` is called."""
    return 14, 1.2 + _ROW_HEIGHT * sum(height for _, _, height in _groups(rows))


def fit_width(ax: Axes) -> None:
    """The names and the values take the room that they need, beside a frame of a fixed width."""
    figure = figure_of(ax)
    figure.draw_without_rendering()
    figure.set_figwidth(figure.get_figwidth() - ax.bbox.width / figure.dpi + _FRAME_WIDTH)


def usual_levels(rows: Sequence[Row]) -> tuple[list[float], str]:
    """The levels of most bars, and the words that name them."""
    usual = max((row.cls for row in rows), key=len)
    return usual, f"{' (thick) and '.join(map(percent, usual))} CL" if usual else ""


def draw_forest(ax: Axes, rows: Sequence[Row], xlim: Span | None) -> str:
    """Draw each row with its value beside the frame, and return the words that say what the bars mean."""
    ax.set_xlim(xlim or span_of([piece for row in rows for piece in row.pieces]))
    (usual, words), top, centres = usual_levels(rows), 0.0, {}
    for name, own, height in _groups(rows):
        centres[top + height / 2] = name
        for index, row in enumerate(own):
            _draw_row(ax, top + height / 2 + index - (len(own) - 1) / 2, row, usual)
        if top and any(row.method for row in rows):
            ax.axhline(top, color="0.85", linewidth=0.6, zorder=0)
        top += height
    ax.set_yticks(list(centres), list(centres.values()))
    ax.set_ylim(top, 0)
    ax.tick_params(axis="y", which="both", left=False, right=False, pad=6)
    ax.locator_params(axis="x", nbins=6)
    return words


def _draw_row(ax: Axes, place: float, row: Row, usual: Sequence[float]) -> None:
    colour = row.pen.colour if row.headline or row.method else "0.7"
    for piece in row.pieces:
        draw_piece(ax, place, piece, colour, 3.2 if piece.cl == row.cls[0] else 1.0)
    if row.best is not None:
        ax.plot(row.best, place, **row.marker)
    value = ax.annotate(row.value_text(), (1, place), (10, 0), ax.get_yaxis_transform(), "offset points", va="center")
    font: dict[str, Any] = {"va": "center", "fontsize": "small", "color": GREY}
    ax.annotate(plain_text(row.remarks(usual)), (1, 0.5), (8, 0), value, "offset points", **font)
