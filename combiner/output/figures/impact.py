"""The impact of each measurement and of each error source on one quantity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combiner.output.diagnostics import UNDETERMINED, omission_note, source_text, value_text
from combiner.output.figures.forest import caption, draw_band, draw_piece, label_values, name_rows, row_name, span_of
from combiner.output.figures.style import GREY, LINE_STYLES, new_figure
from combiner.output.numbers import fixed, percent
from combiner.settings import whole_number

if TYPE_CHECKING:
    from combiner.analyses.impact import Impact, Omission


MOST_ROWS = 20

_ROW_HEIGHT = 0.26


def plot_impact(
    impact: Impact, *, top: int | None = None, style: str | None = None, corner: str | None = None
) -> Figure:
    """The `top` measurements whose removal moves the interval most, in their ranked order; below, the error sources."""
    count = MOST_ROWS if top is None else whole_number("top", top, 1)
    chosen = sorted(impact.omissions, key=lambda omission: -_movement(impact, omission))[:count]
    rows = [omission for omission in impact.omissions if omission in chosen]
    heights = [_ROW_HEIGHT * (count + 0.6) for count in (max(len(rows), 2), len(impact.sources) + 1)]
    longest = max(len(row_name(name)) for name in (*(row.measurement for row in rows), *_source_names(impact)))
    with new_figure((6.6 + 0.075 * longest, sum(heights) + 2.1), style, corner) as figure:
        values, widths, sources, key = figure.subplots(2, 2, width_ratios=[2.3, 1], height_ratios=heights).flat
        _draw_values(values, impact, rows)
        _draw_widths(widths, rows)
        _draw_sources(sources, impact)
        _draw_key(key, impact, rows)
        part = f"{len(rows)} of {len(impact.omissions)} shown"
        caption(widths, impact, part if len(rows) < len(impact.omissions) else "")
    return figure


def _source_names(impact: Impact) -> list[str]:
    return [*map(source_text, impact.sources), "all sources"]


def _movement(impact: Impact, omission: Omission) -> float:
    """How far the ends of the interval move."""
    if omission.shift is None or omission.width_ratio is None or len(omission.result.pieces) > len(impact.full.pieces):
        return np.inf
    return abs(omission.shift) + abs(omission.width_ratio - 1) * (impact.full.half_width or 0.0)


def _draw_values(ax: Axes, impact: Impact, rows: Sequence[Omission]) -> None:
    results = [impact.full, *(row.result for row in rows)]
    ax.set_xlim(span_of([piece for result in results if result.headline for piece in result.pieces], 0.06))
    draw_band(ax, impact.full)
    for place, row in enumerate(rows):
        if row.result.value is None:
            note = omission_note(row) or UNDETERMINED
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.text(0.5, place, note, transform=ax.get_yaxis_transform(), ha="center", va="center", size=9, bbox=box)
            continue
        pen = LINE_STYLES[row.other_solution]
        for piece in row.result.pieces:
            draw_piece(ax, place, piece, pen.colour, 1.8)
        ax.plot(row.result.value, place, marker=pen.marker, color=pen.colour, markersize=5)
    name_rows(ax, [row.measurement for row in rows], fontsize=9.5)
    label_values(ax, impact, "{} without the " + ("measurement" if impact.by == "measurement" else "group"), size=11)


def _draw_key(ax: Axes, impact: Impact, rows: Sequence[Omission]) -> None:
    lines = [
        f"Intervals at {percent(impact.cls[0])} CL",
        "Band: all measurements,",
        f"  ${value_text(impact.full, latex=True)}$",
    ]
    if any(row.other_solution for row in rows):
        lines.append("Square: another solution")
    if any((size or 0) < 0 for part in impact.sources.values() for size in (part.up, part.down)):
        lines.append("Hatched: negative variance")
    ax.text(0, 1, "\n".join(lines), va="top", size=9, linespacing=1.4, in_layout=False)
    ax.set_axis_off()


def _draw_widths(ax: Axes, rows: Sequence[Omission]) -> None:
    growth = [100 * (row.width_ratio - 1) if row.width_ratio is not None else 0.0 for row in rows]
    ax.barh(range(len(rows)), growth, 0.6, color=LINE_STYLES[0].colour)
    for place, (row, change) in enumerate(zip(rows, growth, strict=True)):
        if row.width_ratio is not None:
            text = fixed(change, 1 if abs(change) < 100 else 0).replace("-", "−")
            ax.annotate(text, (max(change, 0), place), (3, 0), textcoords="offset points", va="center", size=8.5)
    low, high = min(0.0, *growth), max(0.0, *growth)
    room = high - low or 1.0
    ax.set_xlim(low - 0.05 * room * (low < -0.01 * room), high + 0.35 * room)
    ax.axvline(0, color=GREY, linewidth=0.8)
    name_rows(ax, [""] * len(rows))
    ax.set_xlabel("change in width [%]", size=11)
    ax.locator_params(axis="x", nbins=4)


def _draw_sources(ax: Axes, impact: Impact) -> None:
    """A negative variance is hatched."""
    piece = impact.full.headline
    assert piece is not None and piece.best is not None
    total = [None if end is None else abs(end - piece.best) for end in (piece.upper, piece.lower)]
    parts = [*((part.up, part.down) for part in impact.sources.values()), total]
    for place, sides in enumerate(parts):
        colour = GREY if sides is total else LINE_STYLES[2].colour
        for sign, size in zip((1, -1), sides, strict=True):
            look = {"fill": False, "hatch": "////", "edgecolor": colour} if size and size < 0 else {"color": colour}
            ax.barh(place, sign * abs(size or 0.0), 0.6, **look)  # type: ignore[arg-type]
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    name_rows(ax, _source_names(impact), fontsize=9.5)
    label_values(ax, impact, "error on {} by source", size=11)
