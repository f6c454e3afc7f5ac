"""Tabulated likelihoods with their interpolation, so that a wrong axis or a wrong `holds` is seen at once."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from combiner.arguments import option_text
from combiner.errors import input_error, listed
from combiner.output.figures.labels import label_axis, plain_text
from combiner.output.figures.style import LINE_STYLES, new_figure

if TYPE_CHECKING:
    from combiner.analyses.pictures import Tabulated

_HIGHEST = 25.0
_MOST_PANELS = 12
_EXCLUDED = "0.8"
_MARKS: dict[str, dict[str, Any]] = {
    "filled in": {"marker": "o", "linestyle": "", "color": "forestgreen", "markerfacecolor": "none"},
    "left out": {"marker": "x", "linestyle": "", "color": "crimson"},
}
_DELTA = r"$\Delta\chi^2$"


def plot_tables(
    tables: Mapping[str, Tabulated], blind: Collection[str], *, style: str | None = None, corner: str | None = None
) -> Figure:
    if blind and not tables:
        cause = f"there is nothing to draw: {listed(blind)} is blind, and tables that depend on it are withheld"
        raise input_error(cause, f"Leave out the figure, or lift the blinding with {option_text('unblind', True)}")
    if not tables:
        raise input_error("this input has no tabulated likelihood to draw", "Choose a measurement that has a 'table'")
    if len(tables) > _MOST_PANELS:
        cause = f"the figure shows at most {_MOST_PANELS} tabulated likelihoods, and this input has {len(tables)}"
        raise input_error(cause, "Draw one measurement at a time")
    columns = min(len(tables), 3 if len(tables) > 4 else 2)
    rows = -(-len(tables) // columns)
    with new_figure((5.6 * columns, 4.3 * rows), style, corner) as figure:
        for place, (name, table) in enumerate(tables.items(), 1):
            ax = figure.add_subplot(rows, columns, place)
            (_curve if len(table.nodes) == 1 else _map)(ax, table)
            label_axis(ax.xaxis, plain_text(table.variables[0]), table.units[0])
            ax.set_title(plain_text(f"{name}\n{table.description}"), fontsize="small", loc="right")
    return figure


def _curve(ax: Axes, table: Tabulated) -> None:
    size = 4 if len(table.given) < 150 else 1.5
    ax.plot(table.nodes[0], table.given, "o", color="black", markersize=size, label="nodes")
    ax.plot(table.fine[0], table.used, color=LINE_STYLES[0].colour, label="interpolation")
    top = min(_HIGHEST, 1.05 * np.nanmax(table.given))
    bottom = min(np.nanmin(table.used), 0) - 0.03 * top
    if (excluded := np.isnan(table.used)).any():
        beside = np.convolve(excluded, [1, 1, 1], "same") > 0
        ax.fill_between(table.fine[0], bottom, top, beside, color=_EXCLUDED, linewidth=0, label="excluded")
    for label, points in table.marked.items():
        # a point that is off the scale is drawn on the frame
        heights = np.clip(np.nan_to_num(points[:, 1], nan=top), bottom, top)
        ax.plot(points[:, 0], heights, **_MARKS[label], markersize=7, clip_on=False, label=label)
    ax.set(ylim=(bottom, top), ylabel=_DELTA)
    _legend(ax, ax.get_legend_handles_labels()[0])


def _map(ax: Axes, table: Tabulated) -> None:
    """The nodes are coloured cells, and the interpolation is drawn as the contours of 1, 2 and 3 sigma."""
    ax.set_facecolor(_EXCLUDED)
    cells = ax.pcolormesh(*table.nodes, table.given.T, vmin=0, vmax=_HIGHEST, cmap="Blues_r", rasterized=True)
    if levels := [level for level in (2.30, 6.18, 11.83) if level < np.nanmax(table.used)]:
        contours = ax.contour(*table.fine, table.used.T, levels, colors="darkorange", linewidths=1.2)
        ax.clabel(contours, fmt="%.1f", fontsize="x-small")
    ax.plot(*table.best, "+", color="white", markersize=9)
    keys: list[Artist] = [Patch(color=_EXCLUDED, label="excluded")] if np.isnan(table.given).any() else []
    for label, points in table.marked.items():
        size = 5 if len(points) < 200 else 2
        keys += ax.plot(*points.T[:2], **_MARKS[label], markersize=size, rasterized=size < 5, label=label)
    if keys:
        _legend(ax, keys)
    label_axis(ax.yaxis, plain_text(table.variables[1]), table.units[1])
    ax.figure.colorbar(cells, ax=ax, label=f"{_DELTA} at the nodes", extend="max")


def _legend(ax: Axes, keys: Sequence[Artist]) -> None:
    """Below the axis, where it hides no node."""
    ax.legend(handles=keys, ncols=len(keys), fontsize="x-small", loc="upper center", bbox_to_anchor=(0.5, -0.15))
