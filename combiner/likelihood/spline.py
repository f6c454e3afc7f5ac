"""Piecewise cubics in one or two variables, as nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.graph import Nodes


@dataclass(frozen=True, eq=False)
class Spline:
    """`coefficients` is [cell, power] or [cell, cell, power, power], with the highest power first.

    In each cell the variable is the distance from its first knot.
    """

    knots: tuple[Floats, ...]
    coefficients: Floats

    def __call__(self, *axes: Floats) -> Floats:
        """The values on the grid of some values of each variable, all within the knots."""
        cells = [
            np.clip(np.searchsorted(k, x, "right") - 1, 0, len(k) - 2) for k, x in zip(self.knots, axes, strict=True)
        ]
        powers = [np.vander(x - k[cell], 4) for k, x, cell in zip(self.knots, axes, cells, strict=True)]
        if len(axes) == 1:
            return (self.coefficients[cells[0]] * powers[0]).sum(axis=1)
        rows = (
            np.einsum("jab,a,jb->j", self.coefficients[i, cells[1]], p, powers[1])
            for i, p in zip(cells[0], powers[0], strict=True)
        )
        return np.array(list(rows))

    def node(self, nodes: Nodes, variables: Sequence[int]) -> int:
        """The spline of some nodes, whose values lie within the knots."""
        cells = [_cell(nodes, knots, x) for knots, x in zip(self.knots, variables, strict=True)]
        starts = [nodes.lookup(knots, cell) for knots, cell in zip(self.knots, cells, strict=True)]
        size = 4 ** len(cells)
        first = nodes.dot([size * (len(self.knots[-1]) - 1), size][-len(cells) :], cells)
        values = [nodes.lookup(self.coefficients, first, offset) for offset in range(size)]
        for x, start in reversed(list(zip(variables, starts, strict=True))):
            t = nodes.subtract(x, start)
            values = [_horner(nodes, values[begin : begin + 4], t) for begin in range(0, len(values), 4)]
        return values[0]


def cubic_spline(knots: Sequence[Floats], values: Floats, periodic: Sequence[bool]) -> Spline:
    """The smooth spline through values on a grid. A periodic axis repeats its first values at its last knot."""
    from scipy.interpolate import CubicSpline

    ends = ["periodic" if wraps else "not-a-knot" for wraps in periodic]
    coefficients = CubicSpline(knots[0], values, bc_type=ends[0]).c
    if len(knots) == 1:
        return Spline(tuple(knots), coefficients.T.copy())
    if periodic[1]:
        coefficients[..., -1] = coefficients[..., 0]
    coefficients = CubicSpline(knots[1], coefficients, axis=2, bc_type=ends[1]).c
    return Spline(tuple(knots), coefficients.transpose(3, 1, 2, 0).copy())


def _cell(nodes: Nodes, knots: Floats, x: int) -> int:
    """The number of the cell that holds x: by division if the knots are evenly spaced, else by bisection."""
    count = len(knots) - 1
    step = (knots[-1] - knots[0]) / count
    if np.abs(knots - knots[0] - step * np.arange(count + 1)).max() < 1e-4 * step:
        shrunk = (1 - 2e-6 / count) / step  # so that both ends fall into a cell
        return nodes.apply("round", nodes.dot([shrunk, 1e-6 - 0.5 - shrunk * knots[0]], [x, nodes.one]))
    levels = (count - 1).bit_length()
    padded, cell = np.append(knots[:-1], np.full(2**levels - count, np.inf)), nodes.zero
    for half in (2**level for level in reversed(range(levels))):
        side = nodes.apply("sign", nodes.subtract(x, nodes.lookup(padded, cell, half)))
        cell = nodes.add(cell, nodes.scale(half, nodes.positive_part(side)))
    return cell


def _horner(nodes: Nodes, coefficients: Sequence[int], t: int) -> int:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = nodes.add(nodes.multiply(total, t), coefficient)
    return total
