"""Where a table has values: the range of each axis, and the wall around the nodes that are excluded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from combiner.arrays import Flags, Floats
from combiner.expressions.graph import Nodes
from combiner.likelihood.spline import Spline

Entry = TypeVar("Entry", bound=np.generic)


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

    def turned(self, x: Floats) -> Floats:
        """Angles in the period that is centred on the nodes."""
        return x - self.period * np.rint((x - (self.low + self.high) / 2) / self.period) if self.period else x

    def place(self, nodes: Nodes, x: int) -> tuple[int, int]:
        """The nearest value within the nodes, and by how much x lies beyond it."""
        if self.period:
            turns = nodes.apply(
                "round", nodes.dot([1 / self.period, -(self.low + self.high) / 2 / self.period], [x, nodes.one])
            )
            x = nodes.add(x, nodes.scale(-self.period, turns))
        if self.wraps:
            return x, nodes.zero
        below = nodes.positive_part(nodes.subtract(nodes.constant(self.low), x))
        above = nodes.positive_part(nodes.add(x, nodes.constant(-self.high)))
        # Far out, rounding would take x less what lies beyond out of the nodes.
        is_below, is_above = (nodes.apply("sign", own) for own in (below, above))
        is_within = nodes.dot([1, -1, -1], [nodes.one, is_below, is_above])
        inside = nodes.dot([1, self.low, self.high], [nodes.multiply(is_within, x), is_below, is_above])
        return inside, nodes.subtract(x, inside)


def columns(values: NDArray[Entry], axis: int) -> NDArray[Entry]:
    """The values on a grid, with a column for each line along an axis."""
    return values.reshape(len(values), -1) if axis == 0 else values.T


def make_wall(
    knots: Sequence[Floats], outside: Flags, errors: Sequence[float], wraps: Sequence[bool], width: float
) -> Spline | None:
    """About the distance from the allowed nodes, in units of `width` errors. It is not positive among them.

    It passes zero at the last allowed nodes, so that a slanting boundary is a straight line and no staircase.
    """
    if not outside.any():
        return None
    from scipy.ndimage import distance_transform_cdt

    more = [(len(x) // 2 * own,) * 2 for x, own in zip(knots, wraps, strict=True)]
    wide = np.pad(outside[tuple(slice(-1 if own else None) for own in wraps)], more, mode="wrap")
    cells = distance_transform_cdt(wide, "taxicab") - 1.0 * (distance_transform_cdt(~wide, "taxicab") > 1)
    cells = cells[tuple(slice(start, start + count) for (start, _), count in zip(more, outside.shape, strict=True))]
    step = np.mean([np.median(np.diff(x)) / error for x, error in zip(knots, errors, strict=True)])
    # A fit that begins on the last allowed node must not feel the wall.
    heights = (cells - 1e-6) * max(step, 0.02) / width
    return Spline(tuple(knots), heights.reshape(outside.shape + (1,) * outside.ndim))
