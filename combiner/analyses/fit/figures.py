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
from combiner.settings import whole_number

_ROW = 0.2
_ONE_COLUMN = 36
_PAGE_ROWS = 42
_MOST_ROWS = 80
_MOST_NUMBERED = 20
_MOST_PARAMETERS = 200

# A measurement's heading, which has no pull, or an observable. Names are drawable text.
_Row = tuple[str, float | None]


def plot_correlation(fit: FitData, ax: Axes | None = None, **looks: Any) -> Figure:
    """Few parameters, or chosen ones, get numbers. With many, a minus marks the negative ones for greyscale."""
    count = len(fit.correlated)
    if not 0 < count <= _MOST_PARAMETERS:
        raise input_error(f"a correlation matrix of {count} parameters cannot be drawn", "Ask for its table instead")
    has_numbers = count <= _MOST_NUMBERED * (2 if fit.rows else 1)
    side = max(3.2, count * (0.5 if has_numbers else 0.2))
    names = [symbol(name, entry.latex) for name, entry in fit.correlated.items()]
    with drawing(ax, size=(side + 2.1, side + 1.1), **looks) as ax:
        colours = matplotlib.colormaps["RdBu_r"].with_extremes(bad="#bbbbbb")
        cells = ax.pcolormesh(np.ma.masked_invalid(fit.correlation), cmap=colours, vmin=-1, vmax=1, edgecolors="white")
        cells.set_linewidth(0.3)
        size = 12 if has_numbers else 8.5
        ax.set_xticks(np.arange(count) + 0.5, names, rotation=90, fontsize=size)
        ax.set_yticks(np.arange(count) + 0.5, names, fontsize=size)
        ax.set(ylim=(count, 0), aspect="equal")
        ax.minorticks_off()
        ax.tick_params(length=0)
        for (row, column), value in np.ndenumerate(fit.correlation):
            if np.isfinite(value) and (has_numbers or value < -0.05):
                text = fixed(value, 2).replace("-", "−") if has_numbers else "−"
                colour = "white" if abs(value) > 0.6 else "black"
                ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=size - 2, color=colour)
        label = "Correlation (grey: no parabolic error)" if np.isnan(fit.correlation).any() else "Correlation"
        figure_of(ax).colorbar(cells, ax=ax, label=label, shrink=0.8, aspect=30, pad=0.02)
        _mark_local(ax, fit)
    return figure_of(ax)


def _pull_rows(fit: FitData) -> list[_Row]:
    rows = list[_Row]()
    for owner, pulls in pulls_by_measurement(fit).items():
        names = [symbol(name, fit.observable_labels.get(f"{owner}:{name}")) for name in pulls]
        rows += [(plain_text(owner), None), *zip(names, pulls.values(), strict=True)]
    return rows


def pull_pages(fit: FitData) -> int:
    return math.ceil((len(fit.pulls) + len(fit.measurements)) / (2 * _PAGE_ROWS))


def plot_pulls(fit: FitData, ax: Axes | None = None, *, page: int | None = None, **looks: Any) -> Figure:
    """One bar for each observable, under its measurement's id. A `page` has two columns, and the whole as it takes."""
    rows, reach, pages = _pull_rows(fit), max(3.3, 1.08 * max(map(abs, fit.pulls.values()))), pull_pages(fit)
    if page is not None and whole_number("the page", page, 1) > pages:
        raise input_error(f"there is no page {page} of the pulls, as the last is {pages}", "Choose an earlier one")
    if page is not None and ax is not None:
        raise input_error("a page of pulls needs a figure of its own", "Leave out ax")
    if ax is not None or len(rows) <= _ONE_COLUMN:
        with drawing(ax, size=(6.4, 1.2 + 0.23 * len(rows)), **looks) as ax:
            _draw_pulls(ax, rows, len(rows), reach, 9.5)
            _mark_local(ax, fit)
        return figure_of(ax)
    columns = _columns(rows, 2 * pages if page else max(2, math.ceil(len(rows) / _MOST_ROWS)))
    length = max(map(len, columns))
    columns = columns[2 * page - 2 : 2 * page] if page else columns
    with new_figure((3.5 * len(columns), 1.0 + _ROW * length), **looks) as figure:
        for panel, column in zip(figure.subplots(1, len(columns)), columns, strict=True):
            _draw_pulls(panel, column, length, reach, 9)
        _mark_local(figure.axes[-1], fit, *[f"page {page} of {pages}"] * bool(page and pages > 1))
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
            ax.text(0.99, place + 0.08, name, fontsize=size - 1.5, fontweight="bold", **where)
    ax.set(xlim=(-reach, reach), ylim=(length - 0.3, -0.5))
    ax.set_xlabel("(observed − fit) / error", fontsize=size + 2)
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", top=False, labelsize=size + 1)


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


def _mark_local(ax: Axes, fit: FitData, *more: str) -> None:
    if remarks := [*["local minimum"] * bool(fit.local), *more]:
        ax.set_title(", ".join(remarks), loc="right", fontsize="small")


FIT_FIGURES = {"pulls": plot_pulls, "correlation": plot_correlation, "chi2": plot_chi2}
