"""The graph of measurements and parameters, as a matrix: lines between a hundred nodes could not be followed."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from combiner.output.figures.forest import name_rows, row_name
from combiner.output.figures.labels import symbol
from combiner.output.figures.style import GREY, LINE_STYLES, LineStyle, drawing, figure_of

if TYPE_CHECKING:
    from combiner.analyses.graph import Graph


# In inches.
_CELL = 0.19
_LARGEST_SIDE = 40.0
_OTHER = LineStyle(GREY, "solid", "h")


def plot_graph(graph: Graph, ax: Axes | None = None, *, style: str | None = None, corner: str | None = None) -> Figure:
    """A mark where a measurement depends on a parameter; a ring around it where no other measurement does."""
    shape = max(len(graph.parameters), 1), len(graph.measurements)
    cell = min(max(_CELL, min(0.4, 4 / max(shape))), _LARGEST_SIDE / max(shape))
    font, longest = 8.5 * min(cell / _CELL, 1.25), max(len(row_name(name)) for name in graph.measurements)
    size = (max(1.25 * cell * shape[0], 2.0) + 0.0085 * font * longest + 0.5, cell * shape[1] + 2.0)
    with drawing(ax, size=size, style=style, corner=corner) as axes:
        handles = _draw_marks(axes, graph, 0.62 * 72 * min(cell, 0.22))
        name_rows(axes, list(graph.measurements), fontsize=font)
        labels = [symbol(name, node.latex) for name, node in graph.parameters.items()]
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=1.1 * font)
        axes.set_xlim(-0.6, shape[0] - 0.4)
        axes.minorticks_off()
        axes.tick_params(length=0, pad=3, labeltop=shape[1] > 25)
        axes.grid(color="0.88", linewidth=0.6)
        axes.set_axisbelow(True)
        if ax is None:
            columns = max(1, min(len(handles), int(size[0] / 2.4)))
            figure_of(axes).legend(handles=handles, loc="outside lower center", ncols=columns, fontsize=9.5)
        else:
            axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9.5)
    return figure_of(axes)


def _draw_marks(ax: Axes, graph: Graph, size: float) -> list[Line2D]:
    """The experiments with most measurements get a pen each. Returns the legend's entries."""
    counts = Counter(node.experiment for node in graph.measurements.values() if node.experiment)
    pens = {name: pen for (name, _), pen in zip(counts.most_common(), LINE_STYLES, strict=False)}
    columns = {name: column for column, name in enumerate(graph.parameters)}
    cells: dict[str | None, list[tuple[int, int]]] = {name: [] for name in (*pens, None)}
    alone = []
    for row, node in enumerate(graph.measurements.values()):
        cells[node.experiment if node.experiment in pens else None] += [(columns[p], row) for p in node.parameters]
        alone += [(columns[p], row) for p in node.parameters if len(graph.parameters[p].measurements) == 1]
    handles = []
    for name, own in ((name, own) for name, own in cells.items() if own):
        pen, label = (pens[name], row_name(name)) if name else (_OTHER, "other" if pens else "depends on it")
        handles += ax.plot(*zip(*own, strict=True), ls="", marker=pen.marker, color=pen.colour, ms=0.8 * size)
        handles[-1].set_label(f" {label}")  # a legend hides a label that starts with an underscore
    if alone and len(graph.measurements) > 1:
        ring = {"marker": "o", "mfc": "none", "mec": "black", "mew": 0.8, "ms": 1.4 * size}
        handles += ax.plot(*zip(*alone, strict=True), ls="", label=" its only measurement", **ring)  # type: ignore[arg-type]
    return handles
