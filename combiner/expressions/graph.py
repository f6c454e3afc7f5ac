"""All theory as one graph of elementary operations, in which equal subexpressions are one node.

A node is an index, and its operands have lower ones. Constants are folded as the graph grows, so a term that a
zero switches off depends on no parameter.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.expressions import poisson

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "abs": np.abs,
    "sign": np.sign,
}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **FUNCTIONS,
    "add": np.add,
    "mul": np.multiply,
    "pow": np.power,
    "reciprocal": np.reciprocal,
    "round": np.rint,
    "poisson_root": poisson.root,
    "poisson_slope": poisson.slope,
    "poisson_rest": poisson.rest,
}
MOST_MULTIPLIED_POWER = 64


class Nodes:
    """The graph only grows, so models derived from each other can share it."""

    def __init__(self) -> None:
        self.operations: list[str] = []
        self.operands: list[tuple[int, ...]] = []
        self.constants: dict[int, float] = {}
        self.inputs: dict[int, str] = {}
        self.table: Floats = np.zeros(1)
        self._stored: list[tuple[Floats, int]] = []
        self._known: dict[tuple[Any, ...], int] = {}
        self._numbers: dict[float, int] = {}
        self._inputs_of: dict[int, frozenset[str]] = {}
        self.zero = self.constant(0.0)
        self.one = self.constant(1.0)

    def __len__(self) -> int:
        return len(self.operations)

    def constant(self, value: float) -> int:
        node = self._numbers.get(value)
        if node is None:
            value = math.nan if math.isnan(value) else value + 0.0
            node = self._numbers[value] = self._node("constant", (), value)
            self.constants[node] = value
        return node

    def input(self, name: str) -> int:
        node = self._node("input", (), name)
        self.inputs[node] = name
        return node

    def add(self, a: int, b: int) -> int:
        a, b = min(a, b), max(a, b)
        if a in self.constants and b in self.constants:
            return self.constant(self.constants[a] + self.constants[b])
        return b if a == self.zero else self._node("add", (a, b))

    def multiply(self, a: int, b: int) -> int:
        """A product. A constant factor is always the first operand."""
        if b in self.constants or (b < a and a not in self.constants):
            a, b = b, a
        return self.scale(self.constants[a], b) if a in self.constants else self._node("mul", (a, b))

    def scale(self, factor: float, node: int) -> int:
        own, rest = self._split(node)
        return self._scaled(factor * own, rest)

    def subtract(self, a: int, b: int) -> int:
        return self.add(a, self.scale(-1.0, b))

    def divide(self, a: int, b: int) -> int:
        return self.multiply(a, self.apply("reciprocal", b))

    def positive_part(self, node: int) -> int:
        """The larger of a node and zero."""
        return self.scale(0.5, self.add(node, self.apply("abs", node)))

    def wrapped(self, node: int, period: float) -> int:
        """A node less the nearest multiple of a period."""
        return self.add(node, self.scale(-period, self.apply("round", self.scale(1 / period, node))))

    def dot(self, factors: Iterable[float], terms: Iterable[int]) -> int:
        return self.sum(self.scale(float(factor), term) for factor, term in zip(factors, terms, strict=True))

    def sum(self, terms: Iterable[int]) -> int:
        """A sum with like terms collected."""
        factors: dict[int, float] = {}
        for factor, rest in map(self._split, terms):
            factors[rest] = factors.get(rest, 0.0) + factor
        total = self.zero
        for rest in sorted(factors):
            total = self.add(total, self._scaled(factors[rest], rest))
        return total

    def product(self, factors: Iterable[int]) -> int:
        """A product with its constants drawn to the front, so that the rest can be shared."""
        constant, others = 1.0, []
        for factor, rest in map(self._split, factors):
            constant *= factor
            if rest != self.one:
                others.append(rest)
        return self._scaled(constant, reduce(self.multiply, sorted(others)) if others else self.one)

    def power(self, base: int, exponent: int) -> int:
        power = self.constants.get(exponent)
        if power is None or base in self.constants or abs(power) > MOST_MULTIPLIED_POWER or 2 * power % 1:
            return self.apply("pow", base, exponent)
        if power < 0:
            return self.apply("reciprocal", self.power(base, self.constant(-power)))
        result = self.apply("sqrt", base) if power % 1 else self.one
        for bit in reversed(f"{int(power):b}"):
            result = self.multiply(result, base) if bit == "1" else result
            base = self.multiply(base, base)
        return result

    def apply(self, operation: str, *operands: int) -> int:
        """Any of `OPERATIONS`, or `lookup`."""
        if operation in ("add", "mul"):
            return self.add(*operands) if operation == "add" else self.multiply(*operands)
        if all(operand in self.constants for operand in operands):
            function = self._look_up if operation == "lookup" else OPERATIONS[operation]
            with np.errstate(all="ignore"):
                return self.constant(float(function(*(self.constants[node] for node in operands))))
        return self._node(operation, operands)

    def lookup(self, array: Floats, index: int, offset: int = 0) -> int:
        """The entry `index + offset` of a flattened array. All arrays are kept end to end in `table`."""
        start = next((start for known, start in self._stored if known is array), None)
        if start is None:
            self._stored.append((array, start := len(self.table)))
            self.table = np.append(self.table, array)
        return self.apply("lookup", index, self.constant(float(start + offset)))

    def _look_up(self, index: Any, start: Any) -> Any:
        return self.table[np.clip(np.nan_to_num(index + start), 0, len(self.table) - 1).astype(np.int64)]

    def needed_for(self, roots: Iterable[int]) -> list[int]:
        """The roots and all that they are computed from, operands first."""
        seen = set(roots)
        waiting = list(seen)
        while waiting:
            for operand in self.operands[waiting.pop()]:
                if operand not in seen:
                    seen.add(operand)
                    waiting.append(operand)
        return sorted(seen)

    def inputs_of(self, root: int) -> frozenset[str]:
        if root not in self._inputs_of:
            needed = self.needed_for([root])
            self._inputs_of[root] = frozenset(self.inputs[node] for node in needed if node in self.inputs)
        return self._inputs_of[root]

    def evaluate(self, roots: Sequence[int], inputs: Mapping[str, Any]) -> list[Any]:
        """The roots' values in numpy, for inputs that are numbers or arrays. What is undefined is NaN."""
        values: dict[int, Any] = {}
        with np.errstate(all="ignore"):
            for node in self.needed_for(roots):
                if operands := self.operands[node]:
                    function = OPERATIONS.get(self.operations[node]) or self._look_up
                    if len(operands) == 2:
                        values[node] = function(values[operands[0]], values[operands[1]])
                    else:
                        values[node] = function(*[values[operand] for operand in operands])
                else:
                    values[node] = self.constants[node] if node in self.constants else inputs[self.inputs[node]] * 1.0
        return [values[root] for root in roots]

    def substitute(self, roots: Sequence[int], replacements: Mapping[int, int]) -> list[int]:
        """The roots with some nodes, such as inputs, replaced by others."""
        new = dict(replacements)
        for node in self.needed_for(roots):
            if node not in new:
                operands = [new[operand] for operand in self.operands[node]]
                new[node] = self.apply(self.operations[node], *operands) if operands else node
        return [new[root] for root in roots]

    def _scaled(self, factor: float, rest: int) -> int:
        """The inverse of `_split`."""
        if rest == self.one or factor == 0 or not math.isfinite(factor):
            return self.constant(factor)
        return rest if factor == 1 else self._node("mul", (self.constant(factor), rest))

    def _split(self, node: int) -> tuple[float, int]:
        """A node as a constant factor times the rest."""
        if node in self.constants:
            return self.constants[node], self.one
        if self.operations[node] == "mul" and self.operands[node][0] in self.constants:
            factor, rest = self.operands[node]
            return self.constants[factor], rest
        return 1.0, node

    def _node(self, operation: str, operands: tuple[int, ...], payload: Any = None) -> int:
        node = self._known.setdefault((operation, operands, payload), len(self.operations))
        if node == len(self.operations):
            self.operations.append(operation)
            self.operands.append(operands)
        return node
