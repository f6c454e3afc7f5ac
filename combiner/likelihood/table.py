"""A likelihood that is a table in one or two variables: how it enters chi2, and what it cannot settle."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.errors import input_error, listed
from combiner.expressions.derivatives import gradients
from combiner.expressions.graph import Nodes
from combiner.likelihood.observable import Observable, Shape
from combiner.likelihood.spline import Spline, cubic
from combiner.likelihood.table_axes import Axis
from combiner.likelihood.table_toys import Gaussianlike, StandIn, likeness
from combiner.likelihood.term import Contribution, Picture, Term
from combiner.notices import Failure, Notice

# The least curvature that a step assumes, in units of the table's own errors.
_LEAST_CURVATURE = 1e-3
# In those errors: the least and the most by which a result may pass the edge unremarked.
_MARGINS = (0.1, 0.3)
# In chi2, at 1 sigma: a cell that the nodes leave open by so much gets a warning, and by so much fails the result.
_DOUBTFUL, _UNSETTLED = 0.25, 2.0
# A posterior is refused if this share of it lies beyond the edge.
_MANY_DRAWS = 0.05


@dataclass(frozen=True, eq=False)
class Repair:
    """Some `points` of a table, with a column for each axis and one for delta chi2, and what was done with them.

    `text` has room for their count and their places, and a `label` has them drawn.
    `lines` has those of the points in the file, or 0.
    """

    kind: type[Notice]
    code: str
    text: str
    label: str
    points: Floats
    lines: Sequence[int]


@dataclass(frozen=True, eq=False)
class TableShape(Shape):
    """`spline` is delta chi2, to which the square of the `wall` is added where that is positive.

    excluded, unknown: the nodes behind the wall: those that the table rules out, and those at which it says nothing.
    errors: by how much the nodes leave chi2 open in each cell.
    limits: as two rows, where the excluded nodes at the ends of each axis begin.
    factor: what a projection multiplies the errors by.
    is_blind: whether nothing may be said of where anything is.
    """

    axes: tuple[Axis, ...]
    spline: Spline
    wall: Spline | None
    excluded: Flags
    unknown: Flags
    errors: Floats
    limits: Floats
    summary: str = ""
    repairs: tuple[Repair, ...] = ()
    notices: tuple[Notice, ...] = ()
    factor: float = 1.0
    is_blind: bool = False

    @property
    def description(self) -> str:
        return self.summary

    def term(self, rows: Sequence[int], observables: Sequence[Observable]) -> Term:
        is_blind = any(isinstance(own.shape, TableShape) and own.shape.is_blind for own in observables)
        return Tabulated(rows, observables, replace(self, is_blind=True) if is_blind else self)

    def scaled(self, factor: float) -> TableShape:
        return replace(self, factor=self.factor * factor)

    def blinded(self, observable: Observable) -> TableShape:
        if np.diff(self.excluded, axis=(observable.axis or 1) - 1).any():
            cause = f"the table {observable.name} excludes some values of a blind quantity, whose boundary"
            remedy = "Leave out the nodes that are excluded while it is blind"
            raise input_error(f"{cause} would reveal the offset", remedy, observable.where)
        return replace(self, is_blind=True)

    def movable(self) -> TableShape:
        """A table that ends within 1 sigma of its minimum has only one side to move, so its Gaussian is taken."""
        from scipy.ndimage import binary_erosion

        rim = self.allowed & ~binary_erosion(self.allowed)
        if any(axis.wraps for axis in self.axes) or self.spline.values[rim].min() > 1 or self.likeness.fault:
            return self
        covariance, steps = self.likeness.covariance, np.linspace(-30, 30, 5)
        sizes = np.sqrt(np.diag(covariance))
        offsets = np.stack(np.meshgrid(*np.outer(sizes, steps), indexing="ij"), axis=-1)
        values = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=-1)
        knots = [axis.best + size * axis.error * steps for axis, size in zip(self.axes, sizes, strict=True)]
        axes = [
            replace(axis, low=own[0], high=own[-1], sides=(size * axis.error,) * 2)
            for axis, own, size in zip(self.axes, knots, sizes, strict=True)
        ]
        none, errors = np.zeros(values.shape, dtype=bool), np.zeros(np.subtract(values.shape, 1))
        spline = cubic(knots, values)
        return replace(self, axes=tuple(axes), spline=spline, wall=None, excluded=none, unknown=none, errors=errors)

    @property
    def allowed(self) -> Flags:
        return ~(self.excluded | self.unknown)

    @cached_property
    def likeness(self) -> Gaussianlike:
        return likeness(self.spline, self.axes, self.allowed, self.excluded)

    @cached_property
    def fingerprint(self) -> list[object]:
        """A plain parabola has the same toys in every release, so its stores stay in use. Any other table says more."""
        knots, values, (axis, *others) = self.spline.knots, self.spline.values, self.axes
        periods = [axis.period for axis in self.axes]
        if not (others or axis.wraps or self.wall) and axis.error > 1e-4 and min(values[[0, -1]]) >= 0.01:
            parabola = np.square((knots[0] - axis.best) / axis.error)
            if np.allclose(values, parabola, rtol=1e-5, atol=1e-5):
                rounded = np.where(values < 5e-10, -0.0, np.round(values, 9))  # as release 2 had a node at the minimum
                return ["table", _digest(np.round(knots[0], 9), rounded), periods]
        places = (np.round((own - own[0]) / np.ptp(own), 9) for own in knots)
        ends = [f"{end:.10g}" for axis in self.axes for end in (axis.low, axis.high - axis.low)]
        heights = np.where(self.allowed, np.round(values, 6) + 0.0, np.where(self.excluded, -1e9, -2e9))
        return ["local table", _digest(*places, heights), ends, periods]


def _digest(*arrays: Floats) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


class Tabulated(Term):
    """A table, which is moved if its observables' values are not its best ones."""

    kind = "tables"

    def __init__(self, rows: Sequence[int], observables: Sequence[Observable], table: TableShape) -> None:
        super().__init__(rows, [o.key for o in observables], table.factor * np.array([a.sides for a in table.axes]).T)
        self._name = f"{observables[0].measurement}:{observables[0].name}"
        self._theories = [" ".join(observable.theory.text.split()) for observable in observables]
        self._shifts = np.array([o.value - axis.best for o, axis in zip(observables, table.axes, strict=True)])
        self._table, self._axes, self._where = table, table.axes, observables[0].where

    def fingerprint(self) -> object:
        return [*self._table.fingerprint, self._table.factor]

    @property
    def limits(self) -> Floats | None:
        return self._table.limits

    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        """A step takes the table's own gradient, and its Hessian with the eigenvalues made positive."""
        axes, count = self._axes, len(self._axes)
        # First in variables of its own, which count the errors from the best value.
        columns = {f"#axis {place}": place for place in range(count)}
        variables = [nodes.input(name) for name in columns]
        chi2 = self._chi2(nodes, variables)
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
        parts = [*residuals, *(nodes.multiply(stretch, way) for way in ways), *chain(*factor), rest]
        real = dict(zip(parts, nodes.substitute(parts, dict(zip(variables, offsets, strict=True))), strict=True))
        slopes = [[(real[entry], offset) for entry, offset in zip(row, offsets, strict=True)] for row in factor]
        pulls = [real[pull] for pull in parts[count : 2 * count]]
        return Contribution([real[r] for r in residuals], np.eye(count), pulls, real[rest], slopes)

    def _chi2(self, nodes: Nodes, variables: Sequence[int]) -> int:
        """Nothing is extrapolated: beyond an edge is a parabola, with the slope at the edge if that leads upwards."""
        table, columns = self._table, {f"#knot {place}": place for place in range(len(variables))}
        own = [nodes.input(name) for name in columns]
        value = table.spline.node(nodes, own)
        wall = nodes.positive_part(table.wall.node(nodes, own)) if table.wall else nodes.zero
        placed = [
            a.place(nodes, nodes.dot([a.error, a.best], [v, nodes.one]))
            for a, v in zip(self._axes, variables, strict=True)
        ]
        inside = {variable: x for variable, (x, _) in zip(own, placed, strict=True)}
        value, wall, *slopes = nodes.substitute([value, wall, *_gradient(nodes, value, columns)], inside)
        for axis, slope, (_, beyond) in zip(self._axes, slopes, placed, strict=True):
            rise = nodes.positive_part(nodes.multiply(slope, beyond))
            value = nodes.dot([1.0, 1.0, axis.error**-2], [value, rise, nodes.multiply(beyond, beyond)])
        return nodes.dot([table.factor**-2, 1.0], [value, nodes.multiply(wall, wall)])

    def in_toys(self) -> StandIn:
        return StandIn(self, self._name, self._axes, self._table.likeness, self._shifts, self._table.factor)

    def throw(self, expected: Floats, normal: Floats) -> Floats:
        return self.in_toys().throw(expected, normal)

    def picture(self) -> Picture:
        table = self._table
        fine = [np.linspace(axis.low, axis.high, 1001 if len(self._axes) == 1 else 201) for axis in self._axes]
        used = table.spline(*np.ix_(*fine))
        if table.wall:
            used[table.wall(*np.ix_(*fine)) > 0] = np.nan
        marked: dict[str, Floats] = {}
        for repair in filter(lambda own: own.label, table.repairs):
            marked[repair.label] = np.vstack([marked.get(repair.label, repair.points[:0]), repair.points])
        given = np.where(table.allowed, table.spline.values, np.nan)
        return Picture(table.spline.knots, given, tuple(fine), used, marked)

    def input_warnings(self) -> Iterator[Notice]:
        yield from (notice.about(self._name) for notice in self._table.notices)
        for repair in self._table.repairs:
            count, places = len(repair.points), ""
            if not self._table.is_blind:
                shown = zip(repair.points[:6], repair.lines, strict=False)
                texts = [self._numbers(point) + (f" (line {line})" if line else "") for point, line in shown]
                texts += [f"{count - len(texts):,} more, which the plot of 'check' shows"] * (count > len(texts))
                places = f", at {self._variables} = {listed(texts)}"
            text = repair.text.format(f"{count:,} node{'s' * (count > 1)}", places)
            yield repair.kind(repair.code, text).about(self._name)

    @property
    def _variables(self) -> str:
        return self._theories[0] if len(self._theories) == 1 else f"({', '.join(self._theories)})"

    def _numbers(self, point: Floats, digits: int = 3) -> str:
        texts = [_number(x, axis, digits) for x, axis in zip(point, self._axes, strict=False)]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    def _placed(self, expected: Floats) -> tuple[list[Floats], Floats]:
        """For each axis, the nearest places in the table, and by how many errors the values lie beyond them."""
        values = [axis.turned(own) for axis, own in zip(self._axes, (expected - self._shifts).T, strict=True)]
        inside = [np.clip(own, axis.low, axis.high) for axis, own in zip(self._axes, values, strict=True)]
        return inside, np.abs(np.subtract(values, inside)) / [[axis.error] for axis in self._axes]

    def _extent(self, axis: int) -> str:
        own = self._axes[axis]
        covered = f", which covers {self._theories[axis]} from {_number(own.low, own)} to {_number(own.high, own)}"
        return f"the table {self._name}{'' if self._table.is_blind else covered}"

    def doubts(self, expected: Floats, heights: Floats, narrowest: float) -> Iterator[Notice]:
        table, (inside, beyond) = self._table, self._placed(expected)
        is_core = heights <= narrowest

        def doubt(code: str, flags: Flags, is_grave: Flags, text: str) -> Iterator[Notice]:
            if flags.any():
                first = flags.argmax()
                place = f" near {self._variables} = {self._numbers(np.array(inside)[:, first], 2)}"
                kind = Failure if (flags & is_grave & is_core).any() else Notice
                subject = "The result" if is_core[first] else "A wider interval"
                subject = "The result is not settled. It" if kind is Failure else subject
                yield kind(code, f"{subject} {text.replace('{place}', '' if table.is_blind else place)}")

        knots = table.spline.knots
        # Half a step is as far as a bin reaches beyond its centre.
        steps = np.array([[np.diff(x)[[0, -1]].min() / axis.error] for x, axis in zip(knots, self._axes, strict=True)])
        is_beyond = beyond > np.clip(0.51 * steps, *_MARGINS)
        for axis, own in enumerate(is_beyond):
            text = f"passes the edge of {self._extent(axis)}. Beyond it chi2 is only assumed to rise. Extend the table"
            yield from doubt("table-edge", own, is_core, f"{text}, or declare 'limits' if the edge is physical.")
        at_wall = table.wall(*inside) > 0.01 if table.wall else np.zeros(len(heights), dtype=bool)
        is_unknown = at_wall & (Spline(knots, table.unknown[(..., *[None] * len(knots))].astype(float))(*inside) > 0)
        text = (
            f"is cut off{{place}}, where the table {self._name} has no values. Scan there. If it is excluded, "
            "write inf there or declare 'limits'."
        )
        yield from doubt("table-gap", is_unknown, is_core, text)
        text = (
            f"ends{{place}} at the last node that the table {self._name} allows. The boundary may lie up to one node "
            "further: declare it in 'limits', or give closer nodes."
        )
        yield from doubt("table-excluded", at_wall & ~is_unknown, ~is_core, text)
        errors = np.maximum(table.errors[table.spline.cells(*inside)], -table.spline(*inside))
        errors /= table.factor**2 * np.sqrt(np.maximum(heights, 1))
        errors[at_wall | is_beyond.any(axis=0)] = 0
        text = (
            f"rests on nodes of the table {self._name} that are too coarse or too rough to settle it{{place}}. "
            "Look at the plot of 'check', and give closer nodes there, or remove those of failed fits."
        )
        # The best value moves more easily than an end.
        is_doubtful = errors > _DOUBTFUL * np.sqrt(np.clip(heights, 0.25, 1))
        yield from doubt("table-unresolved", is_doubtful, errors > _UNSETTLED, text)

    def check_draws(self, expected: Floats) -> None:
        for axis, share in enumerate((self._placed(expected)[1] > 0).mean(axis=1)):
            if share > _MANY_DRAWS:
                cause = f"{100 * share:.0f}% of the posterior lies beyond the edge of {self._extent(axis)}"
                raise input_error(cause, "Extend the table, or declare 'limits' if the edge is physical", self._where)


def _number(value: float, axis: Axis, digits: int = 3) -> str:
    """A value, to about so many digits beyond the first of the error."""
    return f"{round(float(value), digits - round(np.log10(axis.error))) + 0.0:.12g}"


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
