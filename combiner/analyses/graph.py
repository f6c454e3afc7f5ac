"""Which measurement constrains which parameter."""

from collections import Counter
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.results import Result
from combiner.arrays import Flags
from combiner.output.diagnostics import graph_dot, graph_summary
from combiner.output.figures.options import Axes, Figure, FigureKeywords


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
class Graph(Result, summary=graph_summary):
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

    def plot(self, ax: Axes | None = None, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure with a matrix of measurements and parameters. Takes `style` and `corner`.

        >>> figure = combination.graph().plot()
        """
        from combiner.output.figures.incidence import plot_graph

        return plot_graph(self, ax, **options)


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
