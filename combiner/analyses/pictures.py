"""The tables of a model, as `show` and `check` draw them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from combiner.analyses.results import Array
from combiner.arguments import option_text
from combiner.errors import input_error, listed
from combiner.model.model import Model
from combiner.render.labels import label_axis, plain_text
from combiner.render.lazy import Artist, Axes, Figure, matplotlib
from combiner.render.style import LINE_STYLES, new_figure

_MOST_NODES = {1: 1000, 2: 120}
_MOST_MARKED = 20_000
_HIGHEST = 25.0
_MOST_PANELS = 12
_EXCLUDED = "0.8"
_MARKS: dict[str, dict[str, Any]] = {
    "filled in": {"marker": "o", "linestyle": "", "color": "forestgreen", "markerfacecolor": "none"},
    "left out": {"marker": "x", "linestyle": "", "color": "crimson"},
}
_DELTA = r"$\Delta\chi^2$"


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Delta chi2 as it was read, `given` at the `nodes` of each axis, and as it is `used`, on a `fine` grid.

    Of a large table only some nodes are listed. `variables` are the theories of the axes, and `best` the minimum.
    Both are NaN where the table is excluded. `marked` has the nodes that were `left out` or `filled in`,
    as rows of their coordinates and their delta chi2.
    """

    description: str
    variables: tuple[str, ...]
    units: tuple[str | None, ...]
    best: tuple[float, ...]
    nodes: tuple[Array, ...]
    given: Array
    fine: tuple[Array, ...]
    used: Array
    marked: dict[str, Array] = field(default_factory=dict)


def tables_of(model: Model) -> dict[str, Tabulated]:
    found = {}
    for term in model.terms:
        own = [model.observables[row] for row in term.rows]
        if model.withheld.isdisjoint(term.keys) and (picture := term.picture()):
            kept = [np.arange(0, len(nodes), -(-len(nodes) // _MOST_NODES[len(own)])) for nodes in picture.nodes]
            found[f"{own[0].measurement}:{own[0].name}"] = Tabulated(
                description=own[0].description,
                variables=tuple(" ".join(o.theory.text.split()) for o in own),
                units=tuple(o.unit for o in own),
                best=tuple(o.value for o in own),
                nodes=tuple(nodes[rows] for nodes, rows in zip(picture.nodes, kept, strict=True)),
                given=picture.given[np.ix_(*kept)],
                fine=picture.fine,
                used=picture.used,
                marked={label: rows[:: len(rows) // _MOST_MARKED + 1] for label, rows in picture.marked.items()},
            )
    return found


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
    keys: list[Artist] = (
        [matplotlib.patches.Patch(color=_EXCLUDED, label="excluded")] if np.isnan(table.given).any() else []
    )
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
