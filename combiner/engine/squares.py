"""chi2 as the kernel takes it: sums of squares r' W r, with the residuals r and their derivatives as nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.angles import angle_difference
from combiner.expressions.derivatives import gradients
from combiner.expressions.graph import Nodes
from combiner.expressions.quantity import Quantity
from combiner.likelihood.term import Contribution, Slope
from combiner.model.model import Model, data_input


@dataclass(frozen=True, eq=False)
class Squares:
    residuals: list[int]
    gradients: list[dict[int, int]]
    weight: Floats


@dataclass(frozen=True, eq=False)
class Chi2:
    """The `squares` plus the node `rest`. `misses` has each constrained quantity's difference from its target."""

    squares: list[Squares]
    rest: int
    misses: list[int]


def chi2_nodes(
    model: Model, columns: Mapping[str, int], constrained: Sequence[Quantity], softening: Floats | None
) -> Chi2:
    """chi2, with its derivatives by the parameters in `columns`.

    A fit's data are the observed values, then a target and a stiffness for each constrained quantity. With a
    `softening`, they end with the power to which it is raised before it multiplies the residuals.
    """
    nodes, count = model.nodes, len(model.observables)
    misses, parts = [], []
    for index, quantity in enumerate(constrained):
        target, stiffness = (data_input(nodes, count + 2 * index + place) for place in (0, 1))
        miss = (
            angle_difference(nodes, quantity.node, target)
            if quantity.is_angle
            else nodes.subtract(quantity.node, target)
        )
        misses.append(miss)
        parts.append(Contribution([nodes.multiply(stiffness, miss)], np.eye(1), ()))
    for term, part in zip(model.terms, model.contributions, strict=True):
        if softening is not None and part.slopes is None:
            power, logs = data_input(nodes, count + 2 * len(constrained)), np.log(softening[term.rows]).tolist()
            factors = [nodes.apply("exp", nodes.scale(log, power)) for log in logs]
            part = Contribution(list(map(nodes.multiply, factors, part.residuals)), part.weight, (), part.rest)
        parts.append(part)
    rows: list[tuple[Sequence[int], Sequence[Slope], Floats]] = []
    for part in parts:
        rows.append((part.residuals, part.slopes or [[(nodes.one, r)] for r in part.residuals], part.weight))
        rows += [([nodes.zero], [slope], np.eye(1)) for slope in part.curvature]
    roots = list(dict.fromkeys(node for _, slopes, _ in rows for slope in slopes for _, node in slope))
    known = dict(zip(roots, gradients(nodes, roots, columns), strict=True))
    squares = [Squares(list(r), [_gradient(nodes, slope, known) for slope in slopes], w) for r, slopes, w in rows]
    return Chi2(squares, nodes.sum(part.rest for part in parts if part.rest is not None), misses)


def _gradient(nodes: Nodes, slope: Slope, known: Mapping[int, dict[int, int]]) -> dict[int, int]:
    total: dict[int, int] = {}
    for factor, node in slope:
        for column, derivative in known[node].items():
            total[column] = nodes.add(total.get(column, nodes.zero), nodes.multiply(factor, derivative))
    return total
