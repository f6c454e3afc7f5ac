"""The figures of toys: the control plot of their statistic, CLs, and coverage against the true value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combiner.arguments import Placeholder, option_text
from combiner.distributions import prob
from combiner.errors import input_error
from combiner.output.figures.labels import label_axis, plain_text, symbol, with_unit
from combiner.output.figures.overlay import ScanPlotOptions, Span, in_view, place_legend, result_name
from combiner.output.figures.style import GREY, LINE_STYLES, drawing, figure_of, new_figure
from combiner.output.numbers import in_full, limit_text, on_scale, percent

if TYPE_CHECKING:
    from combiner.analyses.coverage import Coverage
    from combiner.analyses.limit import Limit
    from combiner.analyses.scan_result import Scan

_MOST_PANELS = 12
_COLUMNS = 3


def plot_control(scan: Scan, *, style: str | None = None, corner: str | None = None) -> Figure:
    """The toys' statistic against the chi2 distribution at up to twelve points, and the failures at every point."""
    toys = scan.plugin
    if toys is None or not toys.toys.any():
        raise input_error(
            "a control plot shows toys, and this scan has none", f"Scan with {option_text('toys', Placeholder('N'))}"
        )
    thrown = np.flatnonzero(toys.toys)
    shown = thrown[np.unique(np.linspace(0, len(thrown) - 1, _MOST_PANELS).round().astype(int))]
    columns = min(_COLUMNS, len(shown)) if len(shown) != 4 else 2
    rows = math.ceil(len(shown) / columns)
    with new_figure((max(6.4, 3.1 * columns), 2.2 * rows + 2.6), style) as figure:
        cells = figure.add_gridspec(rows + 1, columns, height_ratios=[1] * rows + [0.6])
        for place, index in enumerate(shown):
            ax = figure.add_subplot(cells[divmod(place, columns)])
            _distribution(ax, scan, int(index))
            ax.set_xlabel(r"$\Delta\chi^2$" if place + columns >= len(shown) else "")
            ax.set_ylabel("" if place % columns else "toys per bin")
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
        _failures(figure.add_subplot(cells[rows, :]), scan)
        if corner:
            figure.suptitle(plain_text(corner), x=0.01, ha="left", fontweight="bold")
    return figure


def _distribution(ax: Axes, scan: Scan, index: int) -> None:
    toys, cell = scan.plugin, np.unravel_index(index, scan.delta_chi2.shape)
    assert toys is not None
    count, edges, dimensions = int(toys.toys[cell]), toys.edges, len(scan.variables)
    observed = scan.delta_chi2[cell]
    if toys.region:
        dimensions, observed = len(toys.region.points), toys.region.delta_chi2[cell]
    label = "toys, local search" if toys.search == "local" else "toys"
    ax.stairs(toys.histogram[cell][:-1], edges, fill=True, color=LINE_STYLES[0].colour, alpha=0.45, label=label)
    expected = -count * np.diff(prob(edges, dimensions))
    ax.plot(
        (edges[1:] + edges[:-1]) / 2, expected, color="black", linewidth=1.2, label=rf"$\chi^2$, {dimensions} d.o.f."
    )
    ax.axvline(observed, color=LINE_STYLES[1].colour, linestyle=LINE_STYLES[1].line, label="data")
    ax.set(yscale="log", xlim=(edges[0], edges[-1]), ylim=(0.5, 2 * count))
    where = []
    for name, values, place in zip(scan.variables, scan.grid, cell, strict=True):
        own, value = scan.labels[name], on_scale(values[place], np.ptp(values))
        where.append(f"{symbol(name, own.latex)} = {with_unit(value, own.unit)}")
    ax.set_title(", ".join(where), fontsize="medium")


def _failures(ax: Axes, scan: Scan) -> None:
    assert scan.plugin is not None
    failed, label = scan.plugin.failed.ravel(), scan.labels[scan.variables[0]]
    is_line = len(scan.variables) == 1
    ax.plot(scan.grid[0] if is_line else np.arange(len(failed)), failed, "o", color=GREY, markersize=4, clip_on=False)
    if is_line:
        label_axis(ax.xaxis, symbol(scan.variables[0], label.latex), label.unit)
    else:
        ax.set_xlabel("cell, row by row")
    ax.set(ylabel="failed toys", ylim=(0, max(1, 1.2 * failed.max())))
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def plot_limit(
    limit: Limit, ax: Axes | None, log: bool = False, xlim: Span | None = None, ylim: Span | None = None, **look: Any
) -> Figure:
    """Observed CLs over the bands expected at the parameter's lower limit."""
    name, bands, alpha = symbol(limit.variable, limit.latex), limit.expected_cls, 1 - limit.cl
    with drawing(ax, **look) as ax:
        ax.fill_between(limit.grid, bands[0], bands[4], color="#F0E442", linewidth=0, label=r"expected $\pm 2\sigma$")
        ax.fill_between(limit.grid, bands[1], bands[3], color="#3CB391", linewidth=0, label=r"expected $\pm 1\sigma$")
        ax.plot(limit.grid, bands[2], "k--", linewidth=1.2, label=f"median if {name} = {in_full(limit.null)}")
        ax.errorbar(limit.grid, limit.cls, limit.error, fmt="k-", linewidth=1.2)
        ax.plot([], [], "ko-", markersize=3.5, linewidth=1.2, label="observed")
        ax.axhline(alpha, color=LINE_STYLES[1].colour, linewidth=1, label=f"{percent(limit.cl)} CL")
        ax.set_ylabel(r"$\mathrm{CL}_s$")
        ax.set(yscale="log" if log else "linear", ylim=ylim or (alpha / 30 if log else 0, 1.05))
        ax.margins(x=0)
        if xlim:
            ax.set_xlim(xlim)
        label_axis(ax.xaxis, name, limit.unit)
        shown = in_view(ax, limit.grid, limit.cls)  # the frame does not cut the markers that lie on it
        ax.plot(limit.grid[shown], limit.cls[shown], "o", color="black", markersize=3.5, clip_on=False, zorder=3)
        search = "toys with a local search" if limit.search == "local" else None
        ax.legend(loc="lower left" if log else "best", reverse=True, title=search)
        if limit.observed.value is not None:
            bound = limit_text(limit.observed.value, limit.null)
            result = f"{name} < {with_unit(bound, limit.unit)} at {percent(limit.cl)} CL"
            ax.set_title(f"{result} (local)" if limit.local else result, loc="right")
    return figure_of(ax)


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
