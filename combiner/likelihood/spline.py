"""Local interpolation on a grid in one or two variables, in numpy and as nodes.

A cubic is exact for a parabola. Its slopes lean on the smoothest neighbours, and are limited so that it dips below its
nodes only as far as their curvature demands. So a step or a spike disturbs no cell but its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from combiner.arrays import Floats, Ints
from combiner.expressions.graph import Nodes

# By the count of numbers at a knot, and then by (end of the cell, derivative): a polynomial in the place in the cell.
_BASES: dict[int, dict[tuple[int, int], tuple[float, ...]]] = {
    1: {(0, 0): (-1, 1), (1, 0): (1, 0)},
    2: {(0, 0): (2, -3, 0, 1), (1, 0): (-2, 3, 0, 0), (0, 1): (1, -2, 1, 0), (1, 1): (1, -1, 0, 0)},
}


@dataclass(frozen=True, eq=False)
class Spline:
    """`data` is [knot, derivative] or [knot, knot, derivative, derivative]. With values alone, it is linear."""

    knots: tuple[Floats, ...]
    data: Floats

    @property
    def values(self) -> Floats:
        return self.data[..., 0] if len(self.knots) == 1 else self.data[..., 0, 0]

    def cells(self, *axes: Floats) -> tuple[Ints, ...]:
        """The cells that hold some points."""
        return tuple(np.clip(np.searchsorted(k, x) - 1, 0, len(k) - 2) for k, x in zip(self.knots, axes, strict=True))

    def __call__(self, *axes: Floats) -> Floats:
        """The values at points within the knots, given as an array for each variable. The arrays are broadcast."""
        parts = []
        for knots, x, cell in zip(self.knots, axes, self.cells(*axes), strict=True):
            width = knots[cell + 1] - knots[cell]
            place, basis = (x - knots[cell]) / width, _BASES[self.data.shape[-1]].items()
            parts.append([(cell + end, order, np.polyval(own, place) * width**order) for (end, order), own in basis])
        terms = (zip(*chosen, strict=True) for chosen in product(*parts))
        return np.asarray(sum(self.data[*knot, *order] * math.prod(weights) for knot, order, weights in terms))

    def node(self, nodes: Nodes, variables: Sequence[int]) -> int:
        """The same for some nodes."""
        count, basis = len(self.knots), _BASES[self.data.shape[-1]]
        strides = [math.prod(self.data.shape[axis + 1 :]) for axis in range(2 * count)]
        cells = [_cell(nodes, starts, x) for starts, x in zip(self._starts, variables, strict=True)]
        first, weights = nodes.dot(strides[:count], cells), []
        for knots, x, cell in zip(self.knots, variables, cells, strict=True):
            start = nodes.lookup(knots, cell)
            width = nodes.subtract(nodes.lookup(knots, cell, 1), start)
            place = nodes.divide(nodes.subtract(x, start), width)
            weights.append(
                [nodes.product([_horner(nodes, own, place), *[width] * order]) for (_, order), own in basis.items()]
            )

        def summed(axis: int, offset: int) -> int:
            if axis == count:
                return nodes.lookup(self.data, first, offset)
            offsets = (offset + end * strides[axis] + order * strides[count + axis] for end, order in basis)
            return nodes.sum(map(nodes.multiply, weights[axis], (summed(axis + 1, own) for own in offsets)))

        return summed(0, 0)

    @cached_property
    def _starts(self) -> list[Floats]:
        """Where the cells of each axis begin, padded to a power of two."""
        return [np.append(k[:-1], np.full(2 ** (len(k) - 2).bit_length() - len(k) + 1, np.inf)) for k in self.knots]


def cubic(knots: Sequence[Floats], values: Floats) -> Spline:
    """The spline through values on a grid. It is NaN in the cells that have a corner without a value."""
    data = np.zeros((*values.shape, *[2] * values.ndim))
    if values.ndim == 1:
        data[:, 0] = values
        data[:, 1:] = _limited(knots[0], values[:, None], _slopes(knots[0], values[:, None]))[0]
        return Spline(tuple(knots), data)
    x, y = knots
    by_x, by_y = _slopes(x, values), _slopes(y, values.T).T
    one, other = _slopes(y, by_x.T).T, _slopes(x, by_y)
    mixed = np.where(np.abs(one) < np.abs(other), one, other)
    by_x, dip_x = _limited(x, values, by_x)
    by_y, dip_y = (own.T for own in _limited(y, values.T, by_y.T))
    # Where a cell's inner control point lies too low, it becomes the mean of the two on the edges beside it.
    corners = list(product([(slice(-1), 1), (slice(1, None), -1)], repeat=2))
    floor = reduce(np.minimum, (values[i, j] for (i, _), (j, _) in corners))
    floor = floor - np.maximum(dip_x[:, 1:], dip_x[:, :-1]) - np.maximum(dip_y[1:], dip_y[:-1])
    too_low = np.zeros(values.shape, dtype=bool)
    for (i, sign_x), (j, sign_y) in corners:
        u, v = sign_x * np.diff(x)[:, None] / 3, sign_y * np.diff(y) / 3
        too_low[i, j] |= values[i, j] + u * by_x[i, j] + v * by_y[i, j] + u * v * mixed[i, j] < floor - 1e-9
    data[..., 0, 0], data[..., 1, 1] = values, np.where(too_low, 0, mixed)
    data[..., 1, 0], data[..., 0, 1] = by_x / (1 + too_low), by_y / (1 + too_low)
    return Spline(tuple(knots), data)


def cell_errors(x: Floats, y: Floats) -> Floats:
    """By about how much the nodes leave each cell open, for each column of `y`.

    That is how far the smoothest five nodes around the cell are from a parabola, and above all from a cubic.
    Fewer nodes cannot vouch for a large curvature.
    """
    x, differences = (x[:, None] - x[0]) / np.ptp(x), []
    for order in range(1, 5):
        step = (x[order:] - x[:-order]) / order
        y = np.diff(y, axis=0) / step
        differences.append(np.abs(y) * step ** (order - 2))
    second, third, fourth = differences[1:]
    five = fourth / 6 + np.maximum(third[1:], third[:-1]) / 16
    found = np.full((len(x) - 1, y.shape[1]), np.nan)
    for reach, own in ((3, five), (2, third / 8 + second[1:] / 64), (1, second / 8)):
        if np.isnan(found).any():
            least = np.fmin.reduce(sliding_window_view(_padded(own, reach), reach + 1, axis=0), axis=-1)
            found = np.where(np.isnan(found), least, found)
    return np.nan_to_num(found) * np.diff(x, axis=0) ** 2


def _padded(array: Floats, count: int) -> Floats:
    return np.pad(array, ((count, count), (0, 0)), constant_values=np.nan)


def _differences(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """The width and the slope of each cell, and the second derivative at each node."""
    widths = np.diff(x)[:, None]
    secants = np.diff(y, axis=0) / widths
    return widths, secants, _padded(2 * np.diff(secants, axis=0) / (widths[1:] + widths[:-1]), 1)


def _slopes(x: Floats, y: Floats) -> Floats:
    """The mean slope of the three parabolas through each node, weighted 1:4:1 and by their smoothness."""
    widths, secants, bends = (_padded(own, 1) for own in _differences(x, y))
    before, after = widths[:-1], widths[1:]
    bends = np.stack([bends[:-2], bends[1:-1], bends[2:]])
    slopes = np.stack([secants[:-1], secants[:-1], secants[1:]]) + bends * np.stack([before, before, -after]) / 2
    step = np.fmin(before, after)
    weights = np.array([1.0, 4.0, 1.0])[:, None, None] / (np.square(slopes * step) + np.square(bends * step**2) + 1e-30)
    total = np.nansum(weights, axis=0)
    straight = np.nan_to_num(np.fmax(secants[:-1], secants[1:]))
    return np.where(total > 0, np.nansum(weights * slopes, axis=0) / (total + 1e-300), straight)


def _limited(x: Floats, y: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """Slopes that keep each cell's Bezier control points between its ends, and how far below those they may dip.

    A parabola needs a sixth of its second derivative times the width squared, and a cell is allowed twice that.
    """
    widths, _, bends = _differences(x, y)
    around = np.sort(sliding_window_view(_padded(bends, 1), 4, axis=0), axis=-1) * (widths**2 / 3)[..., None]
    is_whole = ~np.isnan(around[..., 3])
    least, most = around[..., 0], np.fmax.reduce(around, axis=-1)
    low, high = np.minimum(y[:-1], y[1:]), np.maximum(y[:-1], y[1:])
    # One of the four second derivatives is not believed, unless that would let a cell dip to the table's minimum.
    row, column = np.unravel_index(np.nanargmin(y), y.shape)
    usual = np.nan_to_num(bends[np.clip(row, 1, len(y) - 2), column]) * widths**2 / 3 + (low - y[row, column]) / 8
    dip = np.fmax(np.fmax(least, np.where(is_whole, np.minimum(around[..., 1], usual), 0)), 0)
    # A dip far below all nodes must also be confirmed by those further out.
    if (dip > (harmless := (low - y[row, column]) / 2 + 1)).any():
        dip = np.fmin(dip, np.maximum(harmless, dip - 8 * cell_errors(x, y)))
    rise = np.fmax(-np.where(is_whole, around[..., 2], most), 0)
    low, high, thirds = low - dip, high + rise, widths / 3
    lowest = np.fmax(_padded((low - y[:-1]) / thirds, 1)[1:], _padded((y[1:] - high) / thirds, 1)[:-1])
    highest = np.fmin(_padded((high - y[:-1]) / thirds, 1)[1:], _padded((y[1:] - low) / thirds, 1)[:-1])
    return np.fmin(np.fmax(slopes, lowest), highest), dip


def _cell(nodes: Nodes, starts: Floats, x: int) -> int:
    """The number of the cell that holds x, by bisection."""
    cell = nodes.zero
    for half in (2**level for level in reversed(range(len(starts).bit_length() - 1))):
        side = nodes.apply("sign", nodes.subtract(x, nodes.lookup(starts, cell, half)))
        cell = nodes.add(cell, nodes.scale(half, nodes.positive_part(side)))
    return cell


def _horner(nodes: Nodes, coefficients: Sequence[float], t: int) -> int:
    return reduce(lambda total, own: nodes.add(nodes.multiply(total, t), nodes.constant(own)), coefficients, nodes.zero)
