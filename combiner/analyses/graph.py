"""Which measurement constrains which parameter."""

from collections import Counter
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from combiner.analyses.blind import only_parameters
from combiner.analyses.context import Context, analysis
from combiner.analyses.results import Result, figure_method
from combiner.arrays import Flags
from combiner.errors import listed
from combiner.render.blocks import Table, TextBlock, printable, wrapped_rows
from combiner.render.forest import name_rows, row_name
from combiner.render.labels import symbol
from combiner.render.lazy import Axes, Figure, Line2D
from combiner.render.options import FigureKeywords
from combiner.render.style import GREY, LINE_STYLES, LineStyle, drawing, figure_of

# In inches.
_CELL = 0.19
_LARGEST_SIDE = 40.0
_OTHER = LineStyle(GREY, "solid", "h")


@dataclass(frozen=True)
class MeasurementNode:
    """A measurement in the graph.

    experiment: its experiment.
    observables: its number of observables.
    parameters: for each free parameter, how many of those observables depend on it.
    """

    experiment: str | None
    observables: int
    parameters: dict[str, int]


@dataclass(frozen=True)
class ParameterNode:
    """A free parameter in the graph.

    latex: its LaTeX label.
    measurements: the ids of the measurements that depend on it.
    """

    latex: str | None
    measurements: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Graph(Result):
    """Which measurement constrains which parameter.

    measurements, parameters: the measurements and the free parameters, ordered so that related ones are neighbours.
    fixed: the values of the fixed parameters.
    correlated: the pairs of measurements whose errors are correlated with each other.
    """

    kind: str = "graph"
    measurements: dict[str, MeasurementNode]
    parameters: dict[str, ParameterNode]
    fixed: dict[str, float]
    correlated: tuple[tuple[str, str], ...]

    def to_dot(self) -> str:
        """Return the graph as Graphviz source.

        >>> combination.graph().to_dot().splitlines()[0]
        'digraph combination {'
        """
        return graph_dot(self)

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure with a matrix of measurements and parameters. Takes `style` and `corner`.

        >>> figure = combination.graph().plot()
        """

        return plot_graph(self, ax, **options)

    def _text(self) -> list[TextBlock]:
        counts = f"measurements: {len(self.measurements)}, free parameters: {len(self.parameters)}"
        rows = [row for name, node in self.parameters.items() for row in wrapped_rows([name], node.measurements)]
        own = [
            row
            for name, m in self.measurements.items()
            for row in wrapped_rows([name, str(m.observables)], m.parameters)
        ]
        blocks: list[TextBlock] = [
            f"{self.title}\n{counts}",
            Table(["parameter", "is constrained by"], rows),
            Table(["measurement", "observables", "parameters"], own, "lr"),
        ]
        if self.correlated:
            blocks.append(Table(["measurement", "is correlated with"], self.correlated))
        if self.fixed:
            blocks.append(f"Fixed, and not shown: {listed(self.fixed, len(self.fixed))}")
        return blocks


@analysis(blind=only_parameters)
def graph(context: Context) -> Graph:
    """Read the dependency graph; nothing is fitted."""
    model = context.model
    places = {measurement: row for row, measurement in enumerate(model.measurements)}
    counts = np.zeros((len(places), len(model.free)), dtype=int)
    for observable, own in zip(model.observables, model.dependencies, strict=True):
        counts[places[observable.measurement], own] += 1
    rows = _clustered(counts > 0)
    columns = sorted(range(len(model.free)), key=lambda column: _position(counts[rows, column] > 0))
    sizes = Counter(observable.measurement for observable in model.observables)
    measurements = {
        (name := model.measurements[row]): MeasurementNode(
            model.declarations[name].experiment,
            sizes[name],
            {model.free[column].name: int(counts[row, column]) for column in columns if counts[row, column]},
        )
        for row in rows
    }
    parameters = {
        p.name: ParameterNode(p.latex, tuple(name for name, node in measurements.items() if p.name in node.parameters))
        for p in (model.free[column] for column in columns)
    }
    return Graph(
        measurements=measurements,
        parameters=parameters,
        fixed=dict(model.fixed),
        correlated=tuple(model.correlated_measurements),
        warnings=model.warnings,
    )


def _clustered(incidence: Flags) -> list[int]:
    """An order of the rows in which neighbours share parameters, the rare ones above all."""
    if len(incidence) < 3 or not incidence.any():
        return list(range(len(incidence)))
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist

    weighted = incidence / np.sqrt(incidence.sum(axis=0))
    weighted /= np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-9)
    order = leaves_list(linkage(pdist(weighted), "average", optimal_ordering=True)).tolist()
    return order if order.index(0) < len(order) / 2 else order[::-1]


def _position(used: Flags) -> tuple[float, float]:
    """Puts a parameter where its measurements are, so that the matrix gathers along its diagonal."""
    rows = np.flatnonzero(used)
    return float(np.median(rows)), float(rows.mean())


def graph_dot(graph: Graph) -> str:
    """Graphviz source: boxes are measurements, ellipses parameters, and dashed lines join correlated measurements."""
    boxes = {name: f"m{index}" for index, name in enumerate(graph.measurements)}
    ellipses = {name: f"p{index}" for index, name in enumerate(graph.parameters)}
    lines = [
        f"graph [label={_dot_text(graph.title)}, labelloc=t, rankdir=LR, ranksep=3, overlap=false]",
        *(f"{node} [label={_dot_text(name)}, shape=box]" for name, node in boxes.items()),
        *(f"{node} [label={_dot_text(name)}]" for name, node in ellipses.items()),
        *(f"{boxes[name]} -> {ellipses[p]}" for name, node in graph.measurements.items() for p in node.parameters),
        *(f"{boxes[one]} -> {boxes[two]} [style=dashed, dir=none, constraint=false]" for one, two in graph.correlated),
    ]
    return "digraph combination {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _dot_text(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a quoted label."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
    return f'"{printable(text).translate(str.maketrans(escapes))}"'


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
