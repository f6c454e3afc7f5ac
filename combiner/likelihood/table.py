"""A likelihood that is a table in one or two variables: the two ways in which it enters chi2, and its toys.

A table does not say how the experiment would fluctuate, so its toys are approximate. Beyond its edge a spline is
never extrapolated: chi2 goes on rising from the edge, and a result that gets there has a warning.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.derivatives import gradients
from combiner.expressions.graph import Nodes
from combiner.likelihood.observable import Observable, Shape
from combiner.likelihood.spline import Spline
from combiner.likelihood.term import Contribution, Picture, Term
from combiner.notices import Notice

_FINE = 20_001
# In sigma: how far a curve may turn back and still count as having one minimum, and the spacing of its signed root.
_WIGGLE = 0.04
_ROOT_STEP = 0.1
# The least curvature that a step assumes, in units of the table's own errors.
_LEAST_CURVATURE = 1e-3
# Toys are drawn from where chi2 is below this, on a grid of so many cells a side in one and in two variables.
_DRAWN_BELOW = 40.0
_DRAWN_CELLS = {1: 4000, 2: 300}


@dataclass(frozen=True)
class Axis:
    """The range of the nodes, the best value and about its errors. An angle has a `period`, which it may cover."""

    low: float
    high: float
    best: float
    sides: tuple[float, float]
    period: float | None
    wraps: bool

    @property
    def error(self) -> float:
        return sum(self.sides) / 2

    def place(self, nodes: Nodes, x: int) -> tuple[int, int]:
        """The nearest value within the nodes, and by how much x lies beyond it."""
        if self.period:
            turns = nodes.apply(
                "round", nodes.dot([1 / self.period, -(self.low + self.high) / 2 / self.period], [x, nodes.one])
            )
            x = nodes.add(x, nodes.scale(-self.period, turns))
        if self.wraps:
            return x, nodes.zero
        below, above = (nodes.apply("abs", nodes.add(x, nodes.constant(-end))) for end in (self.low, self.high))
        inside = nodes.dot([0.5, -0.5, (self.low + self.high) / 2], [below, above, nodes.one])
        return inside, nodes.subtract(x, inside)


@dataclass(frozen=True, eq=False)
class Table(Shape):
    """`spline` is delta chi2, which is `values` at the knots. A projection multiplies the errors by `factor`."""

    holds: str
    axes: tuple[Axis, ...]
    values: Floats
    spline: Spline
    warnings: tuple[Notice, ...]
    factor: float = 1.0

    @property
    def description(self) -> str:
        counts = (str(count - axis.wraps) for count, axis in zip(self.values.shape, self.axes, strict=True))
        return f"table of {self.holds}, {' x '.join(counts)} nodes"

    def term(self, rows: Sequence[int], observables: Sequence[Observable]) -> Term:
        root = self._signed_root
        return Map(rows, observables, self, self.spline) if root is None else Curve(rows, observables, self, root)

    def scaled(self, factor: float) -> Table:
        return replace(self, factor=self.factor * factor)

    @cached_property
    def _signed_root(self) -> Spline | None:
        """The signed root of delta chi2, for a curve that rises on both sides of its one minimum."""
        from scipy.interpolate import PchipInterpolator

        axis = self.axes[0]
        if len(self.axes) > 1 or axis.wraps or min(self.values[[0, -1]]) < 0.01:
            return None
        around = np.clip(axis.best + 10 * max(axis.sides) * np.linspace(-1, 1, _FINE), axis.low, axis.high)
        x = np.union1d(np.linspace(axis.low, axis.high, _FINE), around)
        root = np.sign(x - axis.best) * np.sqrt(np.maximum(self.spline(x), 0))
        rising = np.maximum.accumulate(root)
        if (rising - root > _WIGGLE * np.maximum(1, np.abs(root))).any():
            return None
        # Knots lie evenly along the curve. There is none at the minimum, where rounding in the table matters most.
        way = np.arcsinh(rising / 5) * 5 / _ROOT_STEP + 200 * (x - axis.low) / (axis.high - axis.low)
        chosen = np.unique(np.append(np.searchsorted(way, np.arange(way[0], way[-1] - 0.5)), len(x) - 1))
        chosen = chosen[np.abs(rising[chosen]) > _ROOT_STEP / 2]
        return Spline((x[chosen],), PchipInterpolator(x[chosen], rising[chosen]).c.T.copy())


class _Tabulated(Term):
    """A table, which is moved if its observables' values are not its best ones."""

    kind = "tables"

    def __init__(self, rows: Sequence[int], observables: Sequence[Observable], table: Table, spline: Spline) -> None:
        super().__init__(rows, [o.key for o in observables], table.factor * np.array([a.sides for a in table.axes]).T)
        self._name = f"{observables[0].measurement}:{observables[0].name}"
        self._theories = [observable.theory.text for observable in observables]
        self._value = observables[0].value
        self._table, self._axes, self._factor, self._spline = table, table.axes, table.factor, spline

    def fingerprint(self) -> object:
        numbers = b"".join(np.round(a, 9).tobytes() for a in (*self._table.spline.knots, self._table.values + 0.0))
        return ["table", hashlib.sha256(numbers).hexdigest(), [axis.period for axis in self._axes], self._factor]

    def picture(self) -> Picture:
        fine = [np.linspace(axis.low, axis.high, 1001 if len(self._axes) == 1 else 201) for axis in self._axes]
        return Picture(self._table.spline.knots, self._table.values, tuple(fine), self._table.spline(*fine))

    def input_warnings(self) -> Iterator[Notice]:
        return iter(self._table.warnings)

    def result_warnings(self, expected: Floats, observed: Floats) -> Iterator[Notice]:
        for axis, theory, values, value in zip(self._axes, self._theories, expected.T, observed, strict=True):
            offsets = values - value + axis.best - (axis.low + axis.high) / 2
            if axis.period:
                offsets -= axis.period * np.rint(offsets / axis.period)
            beyond = (np.abs(offsets) - (axis.high - axis.low) / 2) / axis.error
            if not axis.wraps and (beyond[0] > -1e-3 or (beyond > 1e-3).any()):
                yield Notice(
                    "table-edge",
                    f"The result reaches the edge of the table {self._name}, which covers {theory} from {axis.low:g} "
                    f"to {axis.high:g}. Beyond it chi2 is only assumed to go on rising: extend the table, or declare "
                    "'limits'.",
                )

    def error_warnings(self, expected: Floats, observed: Floats) -> Iterator[Notice]:
        """Rounding or a kink in a table gives it a curvature at one point that it does not have over one sigma."""
        centre = expected - observed + [axis.best for axis in self._axes]
        for place, axis in enumerate(self._axes):
            curvatures: list[float] = []
            for step in (0.01 * axis.error, 0.5 * axis.error):
                grid = [np.array([value]) for value in centre]
                grid[place] = centre[place] + step * np.array([-1, 0, 1])
                if all(own.low <= x[0] and x[-1] <= own.high for own, x in zip(self._axes, grid, strict=True)):
                    curvatures.append(float(self._at(grid).ravel() @ [1, -2, 1]) / (step / axis.error) ** 2)
            if len(curvatures) == 2 and abs(curvatures[0] - curvatures[1]) > 0.4 * max(abs(curvatures[1]), 1):
                text = f"The table {self._name} is not smooth at the best fit, so the parabolic errors are unreliable."
                yield Notice("table-rough", f"{text} Quote intervals from a scan instead.")

    def _at(self, grid: Sequence[Floats]) -> Floats:
        return self._spline(*grid)


class Curve(_Tabulated):
    """One variable and one minimum. The spline is the signed root of delta chi2, in which toys are Gaussian.

    So a toy's datum is the best value, plus the mean error times the signed root at which that toy's likelihood peaks.
    """

    def _at(self, grid: Sequence[Floats]) -> Floats:
        return np.square(self._spline(*grid))

    def _root(self, nodes: Nodes, theory: int) -> int:
        (axis,), (knots,) = self._axes, self._spline.knots
        inside, beyond = axis.place(nodes, nodes.add(theory, nodes.constant(axis.best - self._value)))
        ends = knots[[0, 1, -2, -1]]
        down, up = np.maximum((np.diff(self._spline(ends)) / np.diff(ends))[[0, 2]], 0.3 / axis.error)
        further = nodes.dot([down, up - down], [beyond, nodes.positive_part(beyond)])
        return nodes.scale(1 / self._factor, nodes.add(self._spline.node(nodes, [inside]), further))

    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        error = self._axes[0].error
        residual = nodes.dot([1.0, -1 / error, self._value / error], [self._root(nodes, theory[0]), data[0], nodes.one])
        return Contribution([residual], np.eye(1), [nodes.scale(-1.0, residual)])

    def throw(self, expected: Floats, normal: Floats) -> Floats:
        return self.asimov(expected) + self._axes[0].error * normal

    def asimov(self, expected: Floats) -> Floats:
        nodes = Nodes()
        (root,) = nodes.evaluate([self._root(nodes, nodes.input("theory"))], {"theory": expected})
        return self._value + self._axes[0].error * root

    def toy_warnings(self) -> Iterator[Notice]:
        text = (
            f"Toys of the table {self._name} are approximate: "
            "they are Gaussian in the signed square root of its delta chi2."
        )
        yield Notice("table-toys", text)


class Map(_Tabulated):
    """Any other table. The spline is delta chi2, and a toy slides it so that its minimum lies at the toy's data."""

    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        """A step takes the table's own gradient, and its Hessian with the eigenvalues made positive."""
        axes, count = self._axes, len(self._axes)
        # First in variables of its own, which count the errors from the best value.
        columns = {f"#axis {place}": place for place in range(count)}
        variables = [nodes.input(name) for name in columns]
        chi2 = nodes.scale(self._factor**-2, self._chi2(nodes, variables))
        slope = _gradient(nodes, nodes.scale(0.5, chi2), columns)
        factor = _positive_root(nodes, [_gradient(nodes, node, columns) for node in slope])
        residuals = [nodes.divide(slope[0], factor[0][0])]
        if count == 2:
            residuals.append(
                nodes.divide(nodes.subtract(slope[1], nodes.multiply(factor[0][1], residuals[0])), factor[1][1])
            )
        rest = nodes.subtract(chi2, nodes.sum(nodes.multiply(r, r) for r in residuals))
        # Pulls point from the best value to the theory, and their squares add up to chi2.
        ways = [nodes.wrapped(v, a.period / a.error) if a.period else v for a, v in zip(axes, variables, strict=True)]
        length = nodes.add(nodes.sum(nodes.multiply(way, way) for way in ways), nodes.constant(1e-100))
        stretch = nodes.scale(-1.0, nodes.apply("sqrt", nodes.divide(nodes.apply("abs", chi2), length)))
        offsets = [
            nodes.scale(1 / axis.error, nodes.subtract(*pair)) for axis, *pair in zip(axes, theory, data, strict=True)
        ]

        def real(roots: Sequence[int]) -> list[int]:
            return nodes.substitute(roots, dict(zip(variables, offsets, strict=True)))

        slopes = [list(zip(real(row), offsets, strict=True)) for row in factor]
        pulls = real([nodes.multiply(stretch, way) for way in ways])
        return Contribution(real(residuals), np.eye(count), pulls, real([rest])[0], slopes)

    def _chi2(self, nodes: Nodes, variables: Sequence[int]) -> int:
        """Beyond an edge, a parabola that starts with the spline's slope there if that leads upwards."""
        columns = {f"#knot {place}": place for place in range(len(variables))}
        own = [nodes.input(name) for name in columns]
        value = self._spline.node(nodes, own)
        placed = [
            a.place(nodes, nodes.dot([a.error, a.best], [v, nodes.one]))
            for a, v in zip(self._axes, variables, strict=True)
        ]
        inside = {variable: x for variable, (x, _) in zip(own, placed, strict=True)}
        value, *slopes = nodes.substitute([value, *_gradient(nodes, value, columns)], inside)
        for axis, slope, (_, beyond) in zip(self._axes, slopes, placed, strict=True):
            rise = nodes.positive_part(nodes.multiply(slope, beyond))
            value = nodes.dot([1.0, 1.0, axis.error**-2], [value, rise, nodes.multiply(beyond, beyond)])
        return value

    def throw(self, expected: Floats, normal: Floats) -> Floats:
        """The true value's place in the table is drawn with the likelihood as its density."""
        from scipy.special import ndtr

        edges, marginal, conditional = self._density
        uniform = ndtr(-normal)
        places = [np.interp(uniform[..., 0], marginal, edges[0])]
        if len(edges) == 2:
            row = np.clip(np.searchsorted(edges[0], places[0]) - 1, 0, len(conditional) - 1)
            # Rows are laid end to end, two apart.
            stacked = (conditional + 2 * np.arange(len(conditional))[:, None]).ravel()
            places.append(np.interp(uniform[..., 1] + 2 * row, stacked, np.tile(edges[1], len(conditional))))
        return expected - np.stack(places, axis=-1) + [axis.best for axis in self._axes]

    @cached_property
    def _density(self) -> tuple[list[Floats], Floats, Floats]:
        """The edges of fine cells, the cumulative likelihood along the first axis, and along the second in each row."""
        ends, count = [(axis.low, axis.high) for axis in self._axes], len(self._axes)
        for _ in range(3):  # each round zooms in on where the likelihood is
            edges = [np.linspace(low, high, _DRAWN_CELLS[count] + 1) for low, high in ends]
            chi2 = self._spline(*((own[1:] + own[:-1]) / 2 for own in edges)) / self._factor**2
            low = np.nonzero(chi2 < chi2.min() + _DRAWN_BELOW)
            ends = [(own[cells.min()], own[cells.max() + 1]) for own, cells in zip(edges, low, strict=True)]
        weights = np.exp((chi2.min() - chi2) / 2).reshape(len(chi2), -1) + 1e-100
        marginal = np.append(0, weights.sum(axis=1).cumsum())
        conditional = np.pad(weights.cumsum(axis=1), ((0, 0), (1, 0)))
        return edges, marginal / marginal[-1], conditional / conditional[:, -1:]

    def toy_warnings(self) -> Iterator[Notice]:
        yield Notice(
            "table-toys",
            f"Toys of the table {self._name} are approximate: each toy shifts the table by a random amount, drawn "
            "with the table as the probability density. This depends on the choice of variables, and does not "
            "guarantee coverage.",
        )


def _gradient(nodes: Nodes, root: int, columns: dict[str, int]) -> list[int]:
    (found,) = gradients(nodes, [root], columns)
    return [found.get(column, nodes.zero) for column in columns.values()]


def _positive_root(nodes: Nodes, matrix: Sequence[Sequence[int]]) -> list[list[int]]:
    """The triangular R for which R' R is a symmetric matrix of one or two rows, with its eigenvalues made positive."""
    least = nodes.constant(_LEAST_CURVATURE)
    if len(matrix) == 1:
        return [[nodes.apply("sqrt", nodes.add(nodes.apply("abs", matrix[0][0]), least))]]
    (a, b), (_, c) = matrix
    aa, bb, cc = (nodes.multiply(node, node) for node in (a, b, c))
    # |M| is (M M + |det M|) / sqrt(trace(M M) + 2 |det M|).
    determinant = nodes.apply("abs", nodes.subtract(nodes.multiply(a, c), bb))
    trace = nodes.apply("sqrt", nodes.dot([1, 2, 1, 2, 1e-100], [aa, bb, cc, determinant, nodes.one]))
    first, second = (nodes.add(nodes.divide(nodes.sum([own, bb, determinant]), trace), least) for own in (aa, cc))
    corner = nodes.apply("sqrt", first)
    cross = nodes.divide(nodes.divide(nodes.multiply(b, nodes.add(a, c)), trace), corner)
    last = nodes.apply("sqrt", nodes.apply("abs", nodes.subtract(second, nodes.multiply(cross, cross))))
    return [[corner, cross], [nodes.zero, last]]
