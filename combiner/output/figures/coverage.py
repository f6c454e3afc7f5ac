"""Coverage against the true value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combiner.output.figures.overlay import ScanPlotOptions, place_legend, result_name
from combiner.output.figures.style import GREY, LINE_STYLES, drawing, figure_of, label_axis, symbol
from combiner.output.numbers import percent

if TYPE_CHECKING:
    from combiner.analyses.coverage import Coverage


def plot_coverage(
    points: Sequence[Coverage],
    values: Sequence[float],
    name: str,
    latex: str | None,
    unit: str | None,
    ax: Axes | None = None,
    **options: Any,
) -> Figure:
    """Each method's coverage with its binomial error, and a line at each nominal level."""
    look, first, is_own = ScanPlotOptions(**options), points[0], ax is None
    methods = list(dict.fromkeys(rate.method for rate in first.rates))
    room = 0.06 * np.ptp(values) or 0.1 * abs(values[0]) or 1.0
    with drawing(ax, style=look.style, corner=look.corner) as ax:
        for column, rate in enumerate(first.rates):
            place = methods.index(rate.method)
            pen, rates = LINE_STYLES[place], [point.rates[column] for point in points]
            search = ", local search" if rate.method == "plugin" and first.search == "local" else ""
            ax.errorbar(
                values,
                [100 * each.coverage for each in rates],
                [100 * each.error for each in rates],
                color=pen.colour,
                marker=pen.marker,
                linestyle=pen.line,
                markersize=5,
                markerfacecolor="white" if place else pen.colour,
                linewidth=1.1,
                capsize=3 * place,
                label=rate.method.title() + search if rate.cl == first.rates[0].cl else None,
            )
        levels = list(dict.fromkeys(rate.cl for rate in first.rates))
        for cl in levels:
            ax.axhline(100 * cl, color=GREY, linewidth=0.7, linestyle=(0, (2, 2)), zorder=1)
            where = ax.get_yaxis_transform()
            ax.annotate(percent(cl), (1, 100 * cl), (4, 0), where, "offset points", va="center", size="small", c=GREY)
        ax.set_xlim(look.xlim or (min(values) - room, max(values) + room))
        ax.set_ylim(look.ylim or (max(0, min(ax.get_ylim()[0], 100 * min(levels)) - 3), 101))
        label_axis(ax.xaxis, f"true {symbol(name, latex)}", unit)
        ax.set_ylabel(f"coverage of {symbol(first.variable, first.latex)} [%]")
        place_legend(ax, result_name(first) + ("\nlocal minimum" if first.local else ""), grow=is_own)
    return figure_of(ax)
