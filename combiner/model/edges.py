"""Where the theory ends: a root of a negative number, an arcsine beyond 1, or a negative expected count.

A fit slides along a limit, but stalls at such an edge. So an edge that lies in one parameter is made a limit of it.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import polynomial

from combiner.arrays import Floats
from combiner.expressions.graph import Nodes
from combiner.model.model import Model


def defined_bounds(model: Model) -> Floats:
    """The model's bounds, narrowed by each edge that a line or a parabola in one parameter gives."""
    nodes, bounds = model.nodes, model.bounds.copy()
    fixed = {nodes.input(name): nodes.constant(value) for name, value in model.fixed.items()}
    for node in nodes.substitute(list(_not_negative(model)), fixed):
        node = nodes.product(factor for factor in _factors(nodes, node) if nodes.operations[factor] != "exp")
        names = list(nodes.inputs_of(node))
        if len(names) == 1:
            column = model.columns[names[0]]
            bounds[:, column] = _narrowed(nodes, node, names[0], *bounds[:, column])
    return bounds


def _not_negative(model: Model) -> Iterator[int]:
    """The nodes that the theory needs to be zero or more."""
    nodes, theories = model.nodes, [observable.theory.node for observable in model.observables]
    yield from (theories[row] for row in model.count_rows)
    for node in nodes.needed_for(theories):
        operation, operands = nodes.operations[node], nodes.operands[node]
        if operation == "sqrt" or (operation == "pow" and nodes.constants.get(operands[1], 0) % 1):
            yield operands[0]
        elif operation in ("asin", "acos"):
            yield from (nodes.subtract(nodes.one, operands[0]), nodes.add(nodes.one, operands[0]))


def _factors(nodes: Nodes, node: int) -> list[int]:
    """The factors of a product. Shared factors could make their list very long, so it is cut short."""
    factors, waiting = list[int](), [node]
    while waiting:
        node = waiting.pop()
        if nodes.operations[node] == "mul" and len(factors) < 100:
            waiting += nodes.operands[node]
        else:
            factors.append(node)
    return factors


def _narrowed(nodes: Nodes, node: int, name: str, low: float, high: float) -> tuple[float, float]:
    """The least and the greatest value of a parameter, from `low` to `high`, at which a node is not negative."""
    coefficients = _coefficients(nodes, node)
    if coefficients is None:
        return low, high

    def is_defined(value: float) -> bool:
        """Both exactly and with rounding, since the kernel rounds some steps and not others."""
        exact = polynomial.polyval(Fraction(value), coefficients)
        return bool(exact >= 0 and nodes.evaluate([node], {name: value})[0] >= 0)

    def just_inside(edge: float, inner: float) -> float:
        edge = float(f"{edge + 0.0:.15g}")
        step = math.copysign(math.ulp(edge), inner - edge)
        while abs(step) < abs(inner - edge) and not is_defined(edge):
            edge, step = edge + step, 2 * step
        return edge

    roots = [float(root) for root in polynomial.polyroots(coefficients.astype(float)) if not root.imag]
    far = 2 * max(map(abs, [*roots, *(end for end in (low, high) if math.isfinite(end))]), default=0.0) + 1
    cuts = [low, *(root for root in roots if low < root < high), high]
    stretches = [(start, (max(start, -far) + min(stop, far)) / 2, stop) for start, stop in pairwise(cuts)]
    defined = [stretch for stretch in stretches if stretch[0] < stretch[2] and is_defined(stretch[1])]
    if not defined:
        return low, high
    (first, above_first, _), (_, below_last, last) = defined[0], defined[-1]
    return (
        low if first == low else just_inside(first, above_first),
        high if last == high else just_inside(last, below_last),
    )


def _coefficients(nodes: Nodes, root: int) -> Any:
    """The exact coefficients of a node in its one input, the constant first. None unless it is a line or a parabola."""
    found: dict[int, Any] = {}
    for node in nodes.needed_for([root]):
        operation = nodes.operations[node]
        if operation == "input":
            found[node] = np.array([Fraction(0), Fraction(1)])
        elif operation == "constant" and math.isfinite(nodes.constants[node]):
            found[node] = np.array([Fraction(nodes.constants[node])])
        elif operation in ("add", "mul"):
            combine = polynomial.polyadd if operation == "add" else polynomial.polymul
            found[node] = combine(*(found[operand] for operand in nodes.operands[node]))
        if node not in found or len(found[node]) > 3:
            return None
    return found[root]
