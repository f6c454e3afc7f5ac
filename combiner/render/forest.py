"""Forest plots: one row for each determination of a quantity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from combiner.profiles.intervals import Determination, Interval
from combiner.render.labels import plain_text
from combiner.render.lazy import Axes
from combiner.render.style import GREY, LINE_STYLES, LineStyle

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
