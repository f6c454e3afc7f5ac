"""How each change between two combinations moved a value and its error."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combiner.output.diagnostics import shift_rounding, signed, value_text
from combiner.output.figures.forest import draw_piece, label_values, name_rows, row_name, span_of
from combiner.output.figures.style import GREY, LINE_STYLES, new_figure
from combiner.output.numbers import Rounding, percent

if TYPE_CHECKING:
    from combiner.analyses.diff import Diff, Step

_ROW_HEIGHT = 0.27
_BAR = 0.62


def plot_waterfall(diff: Diff, *, style: str | None = None, corner: str | None = None) -> Figure:
    """A row for each step, between those of the old and the new result. Its bars run from the row above to its own."""
    names = [f"old: {diff.old_title}", *map(_step_name, diff.steps), f"new: {diff.title}"]
    results = [diff.old, *(step.result for step in diff.steps), diff.new]
    longest, shown = max(len(row_name(name)) for name in names), shift_rounding(diff)
    with new_figure((6.4 + 0.075 * longest, _ROW_HEIGHT * len(names) + 1.5), style, corner) as figure:
        values, errors = figure.subplots(1, 2, width_ratios=[1.7, 1])
        values.set_xlim(span_of([result.headline for result in results if result.headline], 0.04))
        for row, result in enumerate(results):
            assert result.headline is not None and result.value is not None
            if row in (0, len(results) - 1):
                draw_piece(values, row, result.headline, "black", 1.8)
                values.plot(result.value, row, "o", color="black", markersize=5)
            else:
                draw_piece(values, row, result.headline, "0.75", 1.0)
        _draw_steps(values, [result.value for result in results], shown)
        name_rows(values, names, fontsize=9.5)
        label_values(values, diff, size=11)

        widths = [result.half_width for result in results]
        errors.set_xlim(0, 1.05 * max((width for width in widths if width), default=1.0))
        errors.barh([0, len(widths) - 1], [widths[0] or 0.0, widths[-1] or 0.0], _BAR, color=GREY)
        _draw_steps(errors, widths, shown)
        name_rows(errors, [""] * len(names))
        label_values(errors, diff, "error on {}", size=11)
        errors.locator_params(axis="x", nbins=4)

        change = rf"${value_text(diff.old, latex=True)}\;\to\;{value_text(diff.new, latex=True)}$"
        marks = ["LOCAL"] if diff.local or diff.old_local else []
        if diff.is_projection:
            marks.append("projection")
        note = ", ".join([change, f"{percent(diff.cls[0])} CL", *marks])
        figure.suptitle(f"{note}. Each step depends on the order.", x=0.99, ha="right", size=10)
    return figure


def _step_name(step: Step) -> str:
    """A replacement goes by one of its measurements, since all would not fit."""
    first = step.changes[0]
    name = first.label
    if first.kind == "replaced":
        name = f"updated to {first.new[0]}" if len(first.new) == 1 else f"replaced {', '.join(first.old)}"
    return name if len(step.changes) == 1 else f"{name} and {len(step.changes) - 1} more"


def _draw_steps(ax: Axes, levels: Sequence[float | None], shown: Rounding) -> None:
    """`levels` has an entry for every row. Each shift is written to the right of the axes."""
    for row, (before, after) in enumerate(pairwise(levels), 1):
        if before is None or after is None:
            continue
        ax.plot([before, before], [row - 1, row], color=GREY, linewidth=0.7)
        if row < len(levels) - 1:
            ax.barh(row, after - before, _BAR, before, color=LINE_STYLES[after < before].colour, zorder=3)
            _write(ax, row, signed(after - before, shown), "normal")
    if levels[0] is not None and levels[-1] is not None:
        _write(ax, len(levels) - 1, signed(levels[-1] - levels[0], shown), "bold")


def _write(ax: Axes, row: int, text: str, weight: str) -> None:
    place = ax.get_yaxis_transform()
    ax.annotate(text.replace("-", "−"), (1, row), (5, 0), place, "offset points", va="center", size=9, weight=weight)
