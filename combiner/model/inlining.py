"""From sympy expressions to nodes: calls are inlined, and integrals become weighted sums."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import sympy

from combiner.arrays import Floats
from combiner.files.fields import BadValue
from combiner.model.nodes import Nodes
from combiner.model.parameters import Parameter
from combiner.model.scope import INTEGRAL, SYMPY_FUNCTIONS, Scope

MOST_STEPS = 1_000_000
RADIANS_PER_DEGREE = math.pi / 180
INTEGRAL_TOLERANCE = 1e-6

_ORDERS = (12, 16, 24, 32, 48, 64, 96, 128, 192)
_FUNCTION_NAMES = {function: name for name, function in SYMPY_FUNCTIONS.items()}


@dataclass(frozen=True)
class Quadrature:
    """An integral's node, the node of the next finer rule, and that of the integral of its absolute value."""

    node: int
    finer: int
    magnitude: int


class Inliner:
    """Builds nodes whose inputs are the parameters in their own units."""

    def __init__(self, scope: Scope, bodies: Mapping[str, sympy.Expr]) -> None:
        self.nodes = Nodes()
        self.quadratures: dict[int, Quadrature] = {}
        self._scope = scope
        self._bodies = bodies
        self._calls: dict[tuple[str, tuple[int, ...]], int] = {}
        self._steps = 0

    def inline(self, expression: sympy.Expr) -> int:
        """The node of an expression, with angles in radians. Raises `BadValue`."""
        try:
            return self._node(expression, {})
        except RecursionError:
            raise BadValue("the definitions call each other too many levels deep", "Flatten them") from None

    def _node(self, expression: sympy.Expr, bound: Mapping[sympy.Dummy, int]) -> int:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise BadValue(f"the theory expands to more than {MOST_STEPS:,} operations", "Simplify it")
        if expression.is_Symbol:
            return bound[expression] if expression.is_Dummy else self._call(expression.name, ())
        if not expression.args:
            return self.nodes.constant(float(expression))
        if expression.func is INTEGRAL:
            return self._integral(expression, bound)
        operands = [self._node(argument, bound) for argument in expression.args]
        if expression.is_Add:
            return self.nodes.sum(operands)
        if expression.is_Mul:
            return self.nodes.product(operands)
        if expression.is_Pow:
            return self.nodes.power(*operands)
        if expression.func in _FUNCTION_NAMES:
            return self.nodes.apply(_FUNCTION_NAMES[expression.func], *operands)
        return self._call(expression.func.__name__, tuple(operands))

    def _call(self, key: str, operands: tuple[int, ...]) -> int:
        if (key, operands) not in self._calls:
            if key in self._scope.definitions:
                bound = dict(zip(self._scope.definitions[key].arguments, operands, strict=True))
                node = self._node(self._bodies[key], bound)
            else:
                is_angle = self._scope.parameters[key].is_angle
                node = self.nodes.scale(RADIANS_PER_DEGREE if is_angle else 1.0, self.nodes.input(key))
            self._calls[key, operands] = node
        return self._calls[key, operands]

    def _integral(self, expression: sympy.Expr, bound: Mapping[sympy.Dummy, int]) -> int:
        """The coarsest rule that agrees with the next one at a few points in the parameters' ranges."""
        nodes = self.nodes
        integrand, variable, *ends = expression.args
        low, high = (self._node(end, bound) for end in ends)
        width = nodes.subtract(high, low)

        @cache
        def terms(order: int) -> list[int]:
            places = [nodes.add(low, nodes.scale(place, width)) for place in _rule(order)[0]]
            values = [self._node(integrand, {**bound, variable: place}) for place in places]
            return [nodes.scale(weight, value) for weight, value in zip(_rule(order)[1], values, strict=True)]

        for order, finer in pairwise(_ORDERS):
            magnitude = nodes.sum(nodes.apply("abs", term) for term in terms(order))
            sums = [nodes.sum(terms(order)), nodes.sum(terms(finer)), magnitude]
            quadrature = Quadrature(*(nodes.multiply(width, total) for total in sums))
            names = nodes.inputs_of(quadrature.node)
            probes = {name: _probes(self._scope.parameters[name]) for name in names}
            if not np.any(quadrature_error(quadrature, nodes, probes) > INTEGRAL_TOLERANCE / 10):
                break
        self.quadratures[quadrature.node] = quadrature
        return quadrature.node


def quadrature_error(quadrature: Quadrature, nodes: Nodes, values: Mapping[str, Floats | float]) -> Floats:
    """The estimated relative error of an integral at some parameter values."""
    coarse, fine, magnitude = nodes.evaluate([quadrature.node, quadrature.finer, quadrature.magnitude], values)
    with np.errstate(all="ignore"):
        return np.abs(np.divide(coarse - fine, magnitude))


@cache
def _rule(order: int) -> tuple[list[float], list[float]]:
    """Gauss-Legendre on [0, 1] after substituting x = 3 t^2 - 2 t^3, which smooths a square root at either end."""
    roots, weights = np.polynomial.legendre.leggauss(order)
    t = (roots + 1) / 2
    return (t * t * (3 - 2 * t)).tolist(), (3 * weights * t * (1 - t)).tolist()


def _probes(parameter: Parameter) -> Floats:
    start = 1.0 if parameter.start is None else parameter.start
    low, high = parameter.range or (start / 2, start * 2)
    return np.clip([low + (high - low) * share for share in (0.05, 0.5, 0.95)], *parameter.limits)
