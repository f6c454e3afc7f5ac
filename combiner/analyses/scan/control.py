"""The control plot of the toys' test statistic."""

import math

import numpy as np

from combiner.analyses.scan.data import ScanData
from combiner.arguments import Placeholder, option_text
from combiner.distributions import prob
from combiner.errors import input_error
from combiner.render.labels import label_axis, plain_text, symbol, with_unit
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import on_scale
from combiner.render.style import GREY, LINE_STYLES, new_figure

_MOST_PANELS = 12
_COLUMNS = 3


def plot_control(scan: ScanData, *, style: str | None = None, corner: str | None = None) -> Figure:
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


def _distribution(ax: Axes, scan: ScanData, index: int) -> None:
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


def _failures(ax: Axes, scan: ScanData) -> None:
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
