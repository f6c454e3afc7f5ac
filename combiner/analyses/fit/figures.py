"""A fit's correlation matrix, its pulls, and its chi2 by measurement."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from combiner.analyses.fit.data import FitData
from combiner.analyses.fit.tables import pulls_by_measurement
from combiner.errors import input_error
from combiner.render.labels import plain_text, symbol
from combiner.render.lazy import Axes, Figure, matplotlib
from combiner.render.numbers import fixed, probability
from combiner.render.style import GREY, LINE_STYLES, drawing, figure_of, new_figure

_ROW = 0.18
_MOST_ROWS = 80
_MOST_NUMBERED = 20
_MOST_PARAMETERS = 200

# A measurement's heading, which has no pull, or an observable. Names are drawable text.
_Row = tuple[str, float | None]


def plot_correlation(fit: FitData, ax: Axes | None = None, **looks: Any) -> Figure:
    """Few parameters get numbers in their cells. With many, a minus marks the negative ones for greyscale."""
    count = len(fit.correlated)
    if not 0 < count <= _MOST_PARAMETERS:
        raise input_error(f"a correlation matrix of {count} parameters cannot be drawn", "Ask for its table instead")
    side = max(3.2, count * (0.42 if count <= _MOST_NUMBERED else 0.2))
    names = [symbol(name, entry.latex) for name, entry in fit.correlated.items()]
    with drawing(ax, size=(side + 2.1, side + 1.1), **looks) as ax:
        colours = matplotlib.colormaps["RdBu_r"].with_extremes(bad="#bbbbbb")
        cells = ax.pcolormesh(np.ma.masked_invalid(fit.correlation), cmap=colours, vmin=-1, vmax=1, edgecolors="white")
        cells.set_linewidth(0.3)
        size = 11 if count <= _MOST_NUMBERED else 8.5
        ax.set_xticks(np.arange(count) + 0.5, names, rotation=90, fontsize=size)
        ax.set_yticks(np.arange(count) + 0.5, names, fontsize=size)
        ax.set(ylim=(count, 0), aspect="equal")
        ax.minorticks_off()
        ax.tick_params(length=0)
        for (row, column), value in np.ndenumerate(fit.correlation):
            if np.isfinite(value) and (count <= _MOST_NUMBERED or value < -0.05):
                text = fixed(value, 2).replace("-", "−") if count <= _MOST_NUMBERED else "−"
                colour = "white" if abs(value) > 0.6 else "black"
                ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=8, color=colour)
        label = "Correlation (grey: no parabolic error)" if np.isnan(fit.correlation).any() else "Correlation"
        figure_of(ax).colorbar(cells, ax=ax, label=label, shrink=0.8, aspect=30, pad=0.02)
        _mark_local(ax, fit)
    return figure_of(ax)


def plot_pulls(fit: FitData, ax: Axes | None = None, *, style: str | None = None, corner: str | None = None) -> Figure:
    """One bar for each observable, under its measurement's id, in as many columns as it takes."""
    groups: list[list[_Row]] = []
    for owner, pulls in pulls_by_measurement(fit).items():
        names = [symbol(name, fit.observable_labels.get(f"{owner}:{name}")) for name in pulls]
        groups.append([(plain_text(owner), None), *zip(names, pulls.values(), strict=True)])
    rows, reach = [row for group in groups for row in group], max(3.3, 1.08 * max(map(abs, fit.pulls.values())))
    count = math.ceil(len(rows) / _MOST_ROWS)
    if ax is not None or count == 1:
        with drawing(ax, size=(6.4, 1.2 + 0.23 * len(rows)), style=style, corner=corner) as ax:
            _draw_pulls(ax, rows, len(rows), reach, 9.5)
            _mark_local(ax, fit)
        return figure_of(ax)
    columns = _columns(rows, count)
    length = max(map(len, columns))
    with new_figure((3.7 * count, 1.0 + _ROW * length), style, corner) as figure:
        for panel, column in zip(figure.subplots(1, count), columns, strict=True):
            _draw_pulls(panel, column, length, reach, 8)
        _mark_local(figure.axes[-1], fit)
    return figure


def _columns(rows: Sequence[_Row], count: int) -> list[list[_Row]]:
    """Equal parts. Each starts with a heading, and none ends with one."""
    columns = []
    for part in np.array_split(np.arange(len(rows)), count):
        heading = next(row for row in reversed(rows[: part[0] + 1]) if row[1] is None)
        column = [heading, *rows[part[0] + (rows[part[0]][1] is None) : part[-1] + 1]]
        columns.append(column[:-1] if column[-1][1] is None else column)
    return columns


def _draw_pulls(ax: Axes, rows: Sequence[_Row], length: int, reach: float, size: float) -> None:
    for width in (1, 2):
        ax.axvspan(-width, width, color="black", alpha=0.06, linewidth=0)
    ax.axvline(0, color=GREY, linewidth=0.6)
    bars = [(place, name, pull) for place, (name, pull) in enumerate(rows) if pull is not None]
    places, names, pulls = zip(*bars, strict=True)
    ax.barh(places, pulls, height=0.68, color=[LINE_STYLES[abs(pull) > 2].colour for pull in pulls])
    ax.set_yticks(places, names, fontsize=size)
    for place, (name, pull) in enumerate(rows):
        if pull is None:
            ax.axhspan(place - 0.5, place + 0.5, color="white", linewidth=0, zorder=2.2)
            ax.axhline(place - 0.5, color=GREY, linewidth=0.5, zorder=2.3)
            where: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "ha": "right", "va": "center"}
            ax.text(0.99, place + 0.08, name, fontsize=size - 0.5, fontweight="bold", **where)
    ax.set(xlim=(-reach, reach), ylim=(length - 0.3, -0.5))
    ax.set_xlabel("(observed − fit) / error", fontsize=size + 3)
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", top=False, labelsize=size + 2)


def plot_chi2(fit: FitData, ax: Axes | None = None, **looks: Any) -> Figure:
    """Each measurement's part of chi2, largest first, beside its number of observables."""
    ranked = sorted(fit.measurements.items(), key=lambda item: -item[1].chi2)
    places = np.arange(len(ranked))
    with drawing(ax, size=(7.2, 1.7 + 0.19 * len(ranked)), **looks) as ax:
        bars = ax.barh(places, [share.chi2 for _, share in ranked], height=0.68, color=LINE_STYLES[6].colour)
        counts = [share.observables for _, share in ranked]
        (marks,) = ax.plot(counts, places, "D", color="black", markersize=3.5)
        ax.set_yticks(places, [plain_text(name) for name, _ in ranked], fontsize=9)
        ax.set_ylim(len(ranked) - 0.3, -0.7)
        ax.set_xlabel(f"$\\chi^2$ (total {fixed(fit.chi2, 1)}, ndof {fit.ndof}, $p$ = {probability(fit.p_value)})")
        ax.yaxis.minorticks_off()
        ax.tick_params(axis="y", length=0)
        ax.margins(x=0.05)
        ax.grid(axis="y", color="#e4e4e4", linewidth=0.5)
        ax.set_axisbelow(True)
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0, "ncols": 2}
        ax.legend([bars, marks], ["$\\chi^2$", "observables"], title="local minimum" if fit.local else None, **place)
    return figure_of(ax)


def _mark_local(ax: Axes, fit: FitData) -> None:
    if fit.local:
        ax.set_title("local minimum", loc="right", fontsize="small")


FIT_FIGURES = {"pulls": plot_pulls, "correlation": plot_correlation, "chi2": plot_chi2}
