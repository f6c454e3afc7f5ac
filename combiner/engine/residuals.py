"""chi2 as a sum of terms r' W r, with the residuals r and their derivatives as nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.engine.derivatives import gradients
from combiner.expressions.graph import Nodes
from combiner.expressions.theory import Quantity
from combiner.model.model import Model
from combiner.model.parameters import TURN

# In units of the error: how near to a kink its curvature stops growing, and how far from it that curvature fades.
_KINK_CORE = 1e-5
_KINK_REACH = 0.1


@dataclass(frozen=True, eq=False)
class Term:
    residuals: list[int]
    gradients: list[dict[int, int]]
    weight: Floats


def data_input(nodes: Nodes, index: int) -> int:
    """The node of one number that each fit brings along. No parameter can have its name."""
    return nodes.input(f"#{index}")


def chi2_terms(model: Model, constrained: Sequence[Quantity], softening: Floats | None) -> tuple[list[Term], list[int]]:
    """The terms, and the node of each constrained quantity's difference from its target.

    A fit's data are the observed values, then a target and a stiffness for each constrained quantity. With a
    `softening`, they end with the power to which it is raised before it multiplies the residuals.
    """
    nodes, count = model.nodes, len(model.observables)
    errors = np.array([observable.error for observable in model.observables])
    # Under `split` a residual is d (even + odd sign(d)), so that it can be divided by the mean error.
    up, down = errors / model.sides
    even, odd = (up + down) / 2, (up - down) / 2
    differences = [_difference(nodes, o.theory.node, index, o.is_angle) for index, o in enumerate(model.observables)]
    residuals = [
        nodes.multiply(nodes.add(nodes.constant(even[i]), nodes.scale(odd[i], nodes.apply("sign", d))), d)
        if odd[i]
        else d
        for i, d in enumerate(differences)
    ]
    if softening is not None:
        power = data_input(nodes, count + 2 * len(constrained))
        for i in np.flatnonzero(softening < 1):
            residuals[i] = nodes.multiply(nodes.apply("exp", nodes.scale(np.log(softening[i]), power)), residuals[i])
    misses = [_difference(nodes, q.node, count + 2 * index, q.is_angle) for index, q in enumerate(constrained)]
    residuals += [nodes.multiply(data_input(nodes, count + 2 * index + 1), miss) for index, miss in enumerate(misses)]
    slopes = gradients(nodes, [*residuals, *differences], model.columns)
    terms = [Term([residuals[i]], [slopes[i]], np.eye(1)) for i in range(count, len(residuals))]
    for block in model.blocks:
        rows = block.indices
        weight = block.weight / np.outer(errors[rows], errors[rows])
        terms.append(term := Term([residuals[i] for i in rows], [slopes[i] for i in rows], weight))
        if len(rows) > 1:
            kinks = [
                (place, differences[i], slopes[len(residuals) + i], odd[i], errors[i]) for place, i in enumerate(rows)
            ]
            terms.extend(_kink_terms(nodes, term, kinks))
    return terms, misses


def _difference(nodes: Nodes, theory: int, index: int, is_angle: bool) -> int:
    difference = nodes.subtract(theory, data_input(nodes, index))
    if not is_angle:
        return difference
    return nodes.add(difference, nodes.scale(-TURN, nodes.apply("round", nodes.scale(1 / TURN, difference))))


def _kink_terms(
    nodes: Nodes, term: Term, kinks: Sequence[tuple[int, int, dict[int, int], float, float]]
) -> Iterator[Term]:
    """Terms that add curvature and no chi2.

    Correlated `split` errors put a kink in chi2 where d = 0, and minima often lie on it. Near one, these terms give
    |d| the curvature 1/|d| of the parabola that touches it, so that a fit slides along the kink and does not stall.
    """
    for place, difference, gradient, odd, error in (kink for kink in kinks if kink[3]):
        pairs = zip(term.weight[place], term.residuals, strict=True)
        force = nodes.sum(nodes.scale(odd * weight, residual) for weight, residual in pairs)
        inward = nodes.scale(0.5, nodes.add(force, nodes.apply("abs", force)))
        distance = nodes.add(nodes.apply("abs", difference), nodes.constant(_KINK_CORE * error))
        fading = nodes.add(nodes.one, nodes.scale((_KINK_REACH * error) ** -2, nodes.multiply(distance, distance)))
        root = nodes.apply("sqrt", nodes.multiply(inward, nodes.apply("reciprocal", nodes.multiply(distance, fading))))
        yield Term([nodes.zero], [{column: nodes.multiply(root, node) for column, node in gradient.items()}], np.eye(1))
