"""From sympy expressions to nodes: calls are inlined, integrals become weighted sums, and complex values pairs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias, cast

import numpy as np
import sympy

from combiner.arrays import Floats
from combiner.expressions.amplitudes import COMPLEX_FUNCTIONS, Amplitudes, Complex, Value
from combiner.expressions.angles import RADIANS_PER_DEGREE, checked_angle
from combiner.expressions.graph import FUNCTIONS, Nodes
from combiner.expressions.limits import LimitPassed
from combiner.expressions.quadrature import ROUGHEST, Quadrature, places_and_weights
from combiner.expressions.scope import INTEGRAL, SYMPY_FUNCTIONS, Scope
from combiner.inputs.fields import BadValue
from combiner.inputs.parameter import Parameter

MOST_STEPS = 1_250_000
MOST_NODES = 200_000

# Steps measure time, so that a refusal comes soon: a function or a power takes longer than a sum, and a visit less.
_FUNCTION_STEPS = 2
_VISITS_PER_STEP = 3
_COMPLEX_STEPS = 8
_CHOICE_STEPS = 20
_LEAST_INTEGRAL_STEPS = 28
# The input that runs from 0 to 1 over an integral. No parameter has such a name.
_SHARE = "#share"
_KINDS = {sympy.Add: "sum", sympy.Mul: "product", sympy.Pow: "power", INTEGRAL: "integral"}
_FUNCTION_NAMES = {function: name for name, function in SYMPY_FUNCTIONS.items()}

# An expression as (kind, name or number, parts): a body is walked once per call, and sympy's objects are slow to walk.
_Plan: TypeAlias = tuple[str, Any, tuple["_Plan", ...]]
_Bound: TypeAlias = Mapping[int, Value]


class Inliner:
    """Builds nodes whose inputs are the parameters in their own units. It adds to the scope's `warnings`."""

    def __init__(self, scope: Scope, bodies: Mapping[str, sympy.Expr]) -> None:
        self.nodes = Nodes()
        self.quadratures: dict[tuple[int, ...], Quadrature] = {}
        self._amplitudes = Amplitudes(self.nodes)
        self._scope = scope
        self._bodies = bodies
        self._plans: dict[str, tuple[_Plan, int]] = {}
        self._angles: set[int] = set()
        self._calls: dict[tuple[str, tuple[Value, ...]], Value] = {}
        self._steps = 0.0
        self._earlier_nodes = 0
        self._open_integrals = 0

    def inline(self, expression: sympy.Expr) -> int:
        """The node of a real expression, with angles in radians. Raises `BadValue`."""
        return self._real(self.value(expression), "the expression")

    def value(self, expression: sympy.Expr) -> Value:
        """As `inline`, for an expression that may be complex."""
        self._open_integrals = 0
        try:
            return self._node(self._sized_plan(expression)[0], {})
        except RecursionError:
            raise BadValue("the definitions call each other too many levels deep", "Flatten them") from None

    def needed_for(self, roots: list[int]) -> list[int]:
        """As `Nodes.needed_for`. Walks count as work, or many small uses of a vast definition would pass for small."""
        needed = self.nodes.needed_for(roots)
        self._spend(len(needed) / _VISITS_PER_STEP)
        return needed

    @contextmanager
    def separately(self) -> Iterator[None]:
        """Give what is inlined in the block limits of its own. If it is refused, only unused nodes are left of it."""
        self._steps, self._earlier_nodes = 0.0, len(self.nodes)
        self._angles.clear()
        before = dict(self._calls), dict(self.quadratures)
        try:
            yield
        except BaseException:
            self._calls, self.quadratures = before
            raise

    def _plan_of(self, key: str) -> tuple[_Plan, int]:
        if key not in self._plans:
            self._plans[key] = self._sized_plan(self._bodies[key])
        return self._plans[key]

    def _sized_plan(self, expression: sympy.Expr) -> tuple[_Plan, int]:
        """Refuses at once what grows exponentially, instead of after the steps that it takes to find out."""
        plan = _planned(expression)
        if (size := self._size(plan)) > MOST_STEPS:
            self._spend(size)
        return plan, size

    def _size(self, plan: _Plan) -> int:
        """The operations of a plan with each function call written out, and each integral at its coarsest."""
        kind, what, parts = plan
        own = 1 + sum(map(self._size, parts))
        if kind == "integral":
            return own * _LEAST_INTEGRAL_STEPS
        return own + self._plan_of(what)[1] if kind == "call" and parts else own

    def _spend(self, steps: float) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS or len(self.nodes) - self._earlier_nodes > MOST_NODES:
            cause = f"the theory expands to more than {MOST_STEPS:,} operations, or {MOST_NODES:,} different ones"
            raise LimitPassed(cause, "Simplify it")

    def _node(self, plan: _Plan, bound: _Bound) -> Value:
        self._steps += 1
        kind, what, parts = plan
        if kind == "argument":
            return bound[what]
        if kind == "number":
            return self.nodes.constant(what)
        if kind == "imaginary":
            return self._amplitudes.unit
        if kind == "integral":
            return self._integral(plan, bound)
        values = [self._node(part, bound) for part in parts]
        if kind == "call":
            return self._call(what, tuple(values))
        if Complex in map(type, values) or (kind == "function" and what not in FUNCTIONS):
            return self._complex(kind, what, values)
        operands = cast(list[int], values)
        if kind == "product":
            return self.nodes.product(operands)
        if kind == "sum":
            return self.nodes.sum(operands)
        self._steps += _FUNCTION_STEPS
        if kind == "power":
            base, exponent = operands
            if base in self._amplitudes.squares:
                base, exponent = self._amplitudes.squares[base], self.nodes.scale(0.5, exponent)
            return self.nodes.power(base, exponent)
        if what in ("sin", "cos", "tan"):
            self._check_angle(operands[0])
        return self.nodes.apply(what, *operands)

    def _complex(self, kind: str, what: str, values: list[Value]) -> Value:
        amplitudes = self._amplitudes
        self._spend(len(values) * (1 if kind == "sum" else _COMPLEX_STEPS))
        if kind == "sum":
            return amplitudes.sum(values)
        if kind == "product":
            return amplitudes.product(values)
        if kind == "power":
            return amplitudes.power(*values)
        if what not in COMPLEX_FUNCTIONS:
            return self.nodes.apply(what, *(self._real(value, f"the argument of {what}") for value in values))
        if what == "exp":
            self._check_angle(amplitudes.pair(values[0]).imaginary)
        if what == "im" and not isinstance(values[0], Complex):
            self._refuse_real_branches(values[0])
        return amplitudes.apply(what, values[0])

    def _refuse_real_branches(self, node: int) -> None:
        """The imaginary part would be zero even where the real function is undefined, as below a threshold."""
        inner = self.nodes.needed_for([node])
        self._spend(len(inner))
        if any(self.nodes.operations[n] in ("sqrt", "log", "pow") for n in inner if n not in self._amplitudes.squares):
            cause = "the root, power or logarithm of a real number is real, so this 'im' is always zero"
            raise BadValue(cause, "Make its argument complex, as in sqrt(x + 0j)")

    def _real(self, value: Value, subject: str) -> int:
        if not isinstance(value, Complex):
            return value
        if value.imaginary != self.nodes.zero:
            self._spend(_FUNCTION_STEPS * len(self.nodes.needed_for(value)))
            if not self._amplitudes.is_real(value, self._scope.parameters):
                raise BadValue(f"{subject} is complex, and must be real", "Take abs(...)**2, re, im or arg of it")
        return value.real

    def _check_angle(self, node: int) -> None:
        if not self._open_integrals and node not in self._angles:
            self._scope.warnings += checked_angle(node, self.nodes, self._scope.parameters)
            self._angles.add(node)

    def _call(self, key: str, operands: tuple[Value, ...]) -> Value:
        if (key, operands) not in self._calls:
            if key in self._scope.definitions:
                self._spend(1)
                arguments = (argument.dummy_index for argument in self._scope.definitions[key].arguments)
                node = self._node(self._plan_of(key)[0], dict(zip(arguments, operands, strict=True)))
            else:
                is_angle = self._scope.parameters[key].is_angle
                node = self.nodes.scale(RADIANS_PER_DEGREE if is_angle else 1.0, self.nodes.input(key))
            self._calls[key, operands] = node
        return self._calls[key, operands]

    def _integral(self, plan: _Plan, bound: _Bound) -> Value:
        """A weighted sum, by a rule that is good enough at a few points in the parameters' ranges."""
        nodes = self.nodes
        integrand, (_, variable, _), *ends = plan[2]
        low, high = (self._real(self._node(end, bound), "an end of an integral") for end in ends)
        width = nodes.subtract(high, low)

        def parts_at(place: int) -> tuple[int, ...]:
            self._spend(1)
            value = self._node(integrand, {**bound, variable: nodes.add(low, nodes.multiply(place, width))})
            return value if isinstance(value, Complex) else (value,)

        self._open_integrals += 1
        share = f"{_SHARE}{self._open_integrals}"
        quadrature = Quadrature(tuple(nodes.multiply(width, part) for part in parts_at(nodes.input(share))), share)
        self._spend(_CHOICE_STEPS * len(nodes.needed_for(quadrature.integrand)))
        probes = {name: _probes(self._scope.parameters.get(name)) for name in quadrature.parameters(nodes)}
        quadrature = quadrature.converged(nodes, probes)
        if not probes and quadrature.error(nodes, {}) > ROUGHEST:
            raise BadValue("an integral does not converge", "Split it at the integrand's steps, kinks or peaks")
        places, weights = places_and_weights(quadrature.rule)
        terms = [parts_at(nodes.constant(place)) for place in places.tolist()]
        totals = [nodes.multiply(width, nodes.dot(weights, part)) for part in zip(*terms, strict=True)]
        self._open_integrals -= 1
        if probes:
            self.quadratures[quadrature.integrand] = quadrature
        return totals[0] if len(totals) == 1 else Complex(*totals)


def _planned(expression: sympy.Expr) -> _Plan:
    if expression.is_Symbol:
        return ("argument", expression.dummy_index, ()) if expression.is_Dummy else ("call", expression.name, ())
    if expression is sympy.I:
        return "imaginary", None, ()
    if not expression.args:
        return "number", float(expression.p) if expression.is_Integer else float(expression), ()
    parts = tuple(map(_planned, expression.args))
    if expression.func in _FUNCTION_NAMES:
        return "function", _FUNCTION_NAMES[expression.func], parts
    return _KINDS.get(expression.func, "call"), expression.func.__name__, parts


def _probes(parameter: Parameter | None) -> Floats:
    """Some values of a parameter or, without one, of the variable of an outer integral."""
    shares = np.array([0.05, 0.5, 0.95])
    if parameter is None:
        return shares
    start = parameter.start or 1.0
    low, high = parameter.range or (start / 2, start * 4)
    return np.clip(low + (high - low) * shares, *parameter.limits)
