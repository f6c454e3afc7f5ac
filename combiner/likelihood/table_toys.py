"""What stands in for a table in toys.

A table does not say how its experiment would fluctuate. So the data's statistic comes from the table, but toys are
thrown and fitted with a Gaussian like it, which is not cut off at the table's edges. Limits then act as they should.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.expressions.graph import Nodes
from combiner.likelihood.spline import Spline, cubic
from combiner.likelihood.table_axes import Axis, columns, make_wall
from combiner.likelihood.table_outliers import monomials
from combiner.likelihood.term import Contribution, Term
from combiner.notices import Notice, Remark

# In sigma: how far a curve may turn back and still count as having one minimum, and the spacing of its signed root.
_WIGGLE = 0.1
_ROOT_STEP = 0.2
# In delta chi2: the nodes that the Gaussian is fitted to, and how far below them its centre may lie.
_FITTED_BELOW = 4.0
_DEEPEST = 25.0
# In errors of the table. The quick fits of toys would stick to a steeper wall.
_WALL_WIDTH = 0.03


@dataclass(frozen=True, eq=False)
class Gaussianlike:
    """The `covariance` of the Gaussian, in units of the axes' errors, and what makes it a poor likeness, if anything.

    A curve with one minimum is Gaussian in its signed `root` of delta chi2. `wall` rises where the table excludes.
    `depth` is by how much the Gaussian's centre lies below the table's minimum, which may be at an edge.
    """

    covariance: Floats
    depth: float
    fault: str | None
    root: Spline | None
    wall: Spline | None


def likeness(spline: Spline, axes: Sequence[Axis], allowed: Flags, excluded: Flags) -> Gaussianlike:
    """`spline` is delta chi2, which is given at the `allowed` nodes."""
    values = np.where(allowed, np.maximum(spline.values, 0), np.inf)
    curvature, depth = _parabola(spline.knots, values, axes)
    wall = make_wall(spline.knots, excluded, [axis.error for axis in axes], [axis.wraps for axis in axes], _WALL_WIDTH)
    if not depth < _DEEPEST:
        return Gaussianlike(np.eye(len(axes)), 0.0, "its chi2 is not curved like a Gaussian's", None, wall)
    fault = None
    for place, axis in enumerate(axes):
        if axis.wraps and columns(values, place).min(axis=1).max() < 9:
            fault = "it allows every phase at 3 sigma"
    ends = [own[columns(allowed, place).any(axis=1)] for place, own in enumerate(spline.knots)]
    is_at_edge = any(min(a.best - x[0], x[-1] - a.best) < 1e-3 * a.error for a, x in zip(axes, ends, strict=True))
    depth = depth if is_at_edge else 0.0
    root = _signed_root(spline, axes[0], ends[0], depth) if len(axes) == 1 and not axes[0].wraps else None
    return Gaussianlike(np.linalg.inv(curvature).astype(float), depth, fault, root, wall)


def _parabola(knots: Sequence[Floats], values: Floats, axes: Sequence[Axis]) -> tuple[Floats, float]:
    """Half the second derivatives of a parabola through the valley of the best node, and the depth of its centre.

    The depth is infinite if it has no minimum.
    """
    from scipy import ndimage

    offsets = []
    for place, (own, axis) in enumerate(zip(knots, axes, strict=True)):
        own = own - axis.best
        if axis.wraps and axis.period:
            own, order = np.unique(own[:-1] - axis.period * np.rint(own[:-1] / axis.period), return_index=True)
            values = values.take(order, place)
        offsets.append(own / axis.error)
    points, around = np.stack(np.meshgrid(*offsets, indexing="ij"), axis=-1), np.ones((3,) * len(axes))
    best = np.argmin(values + np.square(points).sum(axis=-1))
    valleys = ndimage.label(values < values.flat[best] + _FITTED_BELOW, around)[0]
    near = ndimage.binary_dilation(valleys == valleys.flat[best], around, iterations=2) & np.isfinite(values)
    roots = np.exp(-values[near] / 4) + 1e-3 / (1 + values[near]) ** 2
    fit = np.linalg.lstsq(monomials(points[near], 2) * roots[:, None], values[near] * roots)[0]
    slope, curvature = (
        (fit[[1]], fit[[2]][None]) if len(axes) == 1 else (fit[[3, 1]], fit[[[5, 4], [4, 2]]] * (1 + np.eye(2)) / 2)
    )
    if np.linalg.eigvalsh(curvature)[0] < 1e-3:
        return curvature, np.inf
    return curvature, max(float(slope @ np.linalg.solve(curvature, slope) / 4 - fit[0]), 0.0)


def _signed_root(spline: Spline, axis: Axis, knots: Floats, depth: float) -> Spline | None:
    """The signed root of delta chi2 over the Gaussian's centre, for a curve that rises all the way from its minimum."""
    around = np.clip(axis.best + 10 * axis.error * np.linspace(-1, 1, 101), knots[0], knots[-1])
    x = np.union1d(knots, around)
    side = np.where(x == axis.best, 1 if knots[-1] - axis.best > axis.best - knots[0] else -1, np.sign(x - axis.best))
    root = side * np.sqrt(np.maximum(spline(x) + depth, 0))
    upward, downward = np.maximum.accumulate(root), np.minimum.accumulate(root[::-1])[::-1]
    rising = np.where(side > 0, upward, downward)
    if (np.abs(rising - root) > _WIGGLE * np.maximum(1, np.abs(root)))[np.abs(root) < 5].any():
        return None
    chosen = np.unique(np.floor(rising / _ROOT_STEP), return_index=True)[1]
    chosen = chosen[np.abs(rising[chosen]) > _ROOT_STEP / 4]  # at the minimum, rounding matters most
    return cubic([x[chosen]], rising[chosen]) if len(chosen) > 3 else None


class StandIn(Term):
    """The `shifts` are by how much a projection has moved the table, and `factor` multiplies its errors.

    With a signed root, a toy's datum is the best value plus the error times the root at which its likelihood peaks.
    """

    kind = "tables"

    def __init__(
        self, table: Term, name: str, axes: Sequence[Axis], like: Gaussianlike, shifts: Floats, factor: float
    ) -> None:
        super().__init__(table.rows.tolist(), table.keys, table.sides)
        self.name, self.fault, self.depth = name, like.fault, like.depth / factor**2
        self._axes, self._like, self._shifts, self._factor = axes, like, shifts, factor
        errors = factor * np.array([axis.error for axis in axes])
        self.covariance = like.covariance * np.outer(errors, errors)

    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        if self._like.root:
            rows = [nodes.scale(1 / self._axes[0].error, nodes.subtract(self._datum(nodes, theory[0]), data[0]))]
        else:
            misses = [nodes.subtract(*pair) for pair in zip(theory, data, strict=True)]
            misses = [nodes.wrapped(m, a.period) if a.period else m for m, a in zip(misses, self._axes, strict=True)]
            rows = [nodes.dot(row, misses) for row in np.linalg.inv(np.linalg.cholesky(self.covariance))]
        pulls = [nodes.scale(-1.0, row) for row in rows]
        if not self._like.wall:
            return Contribution(rows, np.eye(len(rows)), pulls)
        inside = [self._place(nodes, place, own)[0] for place, own in enumerate(theory)]
        rows.append(nodes.positive_part(self._like.wall.node(nodes, inside)))
        return Contribution(rows, np.eye(len(rows)), pulls, slopes=[[(nodes.one, row)] for row in rows])

    def _place(self, nodes: Nodes, place: int, theory: int, root: Spline | None = None) -> tuple[int, int]:
        axis = self._axes[place]
        if root:
            axis = Axis(root.knots[0][0], root.knots[0][-1], axis.best, axis.sides, axis.period, axis.wraps)
        return axis.place(nodes, nodes.add(theory, nodes.constant(-self._shifts[place])))

    def _datum(self, nodes: Nodes, theory: int) -> int:
        """That of a toy without fluctuations. Beyond its nodes, the signed root goes on in a straight line."""
        axis, root = self._axes[0], self._like.root
        assert root is not None
        inside, beyond = self._place(nodes, 0, theory, root)
        down, up = np.maximum((np.diff(root.values) / np.diff(root.knots[0]))[[0, -1]], 0.3 / axis.error)
        further = nodes.dot([down, up - down], [beyond, nodes.positive_part(beyond)])
        signed = nodes.add(root.node(nodes, [inside]), further)
        return nodes.dot([axis.error / self._factor, axis.best + self._shifts[0]], [signed, nodes.one])

    def asimov(self, expected: Floats) -> Floats:
        if not self._like.root:
            return expected
        nodes = Nodes()
        return np.asarray(nodes.evaluate([self._datum(nodes, nodes.input("theory"))], {"theory": expected})[0])

    def throw(self, expected: Floats, normal: Floats) -> Floats:
        spread = np.array([[self._axes[0].error]]) if self._like.root else np.linalg.cholesky(self.covariance)
        return self.asimov(expected) + (normal[..., None, :] * spread).sum(axis=-1)

    def toy_warnings(self) -> Iterator[Notice]:
        how = "Gaussian in the signed root of its delta chi2" if self._like.root else "a Gaussian fitted to its minimum"
        rough = f" That is only rough, since {self.fault}." if self.fault else ""
        yield Remark("table-toys", f"In toys, the table {self.name} is taken to be {how}.{rough}")
