"""Likelihoods that are given as a table in one or two variables."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from combiner.arrays import Floats
from combiner.errors import Location, input_error
from combiner.likelihood.observable import Observable, Picture, Shape
from combiner.likelihood.spline import Spline, cubic_spline
from combiner.likelihood.table_reading import Grid
from combiner.likelihood.table_terms import Axis, Curve, Map
from combiner.likelihood.table_values import delta_chi2
from combiner.likelihood.term import Term
from combiner.notices import Notice

_FINE = 20_001
# In sigma: how far a curve may turn back and still count as having one minimum, and the spacing of its signed root.
_WIGGLE = 0.04
_ROOT_STEP = 0.1


@dataclass(frozen=True, eq=False)
class Table(Shape):
    """`spline` is delta chi2, which is `values` at the knots. A projection multiplies the errors by `factor`."""

    holds: str
    axes: tuple[Axis, ...]
    values: Floats
    spline: Spline
    warnings: tuple[Notice, ...]
    factor: float = 1.0

    @classmethod
    def of(cls, grid: Grid, holds: str, periods: Sequence[float | None], where: Location) -> Table:
        """`periods` has that of each axis that is an angle, and `where` is the place of `holds`."""
        wraps = [_wraps(grid, axis, period) for axis, period in enumerate(periods)]
        values, warnings = delta_chi2(grid, holds, wraps, where)
        knots = list(grid.nodes)
        for axis, (nodes, period) in enumerate(zip(grid.nodes, periods, strict=True)):
            if period and wraps[axis]:
                count = int((nodes < nodes[0] + period * (1 - 1e-6)).sum())
                knots[axis], values = np.append(nodes[:count], nodes[0] + period), values.take([*range(count), 0], axis)
        spline = cubic_spline(knots, values, wraps)
        best, lowest = _minimum(spline, values)
        spline.coefficients.reshape(-1, 4 ** len(knots))[:, -1] -= lowest
        values, axes = values - lowest, []
        for axis, (own, period) in enumerate(zip(knots, periods, strict=True)):
            sides = _sides(own, values, axis, best[axis])
            axes.append(Axis(float(own[0]), float(own[-1]), best[axis], sides, period, wraps[axis]))
        return cls(holds, tuple(axes), values, spline, tuple(warnings))

    @property
    def description(self) -> str:
        counts = (str(count - axis.wraps) for count, axis in zip(self.values.shape, self.axes, strict=True))
        return f"table of {self.holds}, {' x '.join(counts)} nodes"

    def term(self, rows: Sequence[int], observables: Sequence[Observable]) -> Term:
        numbers = b"".join(np.round(array, 9).tobytes() for array in (*self.spline.knots, self.values + 0.0))
        fingerprint = ["table", hashlib.sha256(numbers).hexdigest(), [axis.period for axis in self.axes], self.factor]
        kind, spline = (Map, self.spline) if self._signed_root is None else (Curve, self._signed_root)
        return kind(rows, observables, self.axes, spline, self.factor, fingerprint, self.warnings)

    def scaled(self, factor: float) -> Table:
        return replace(self, factor=self.factor * factor)

    def picture(self) -> Picture:
        fine = [np.linspace(axis.low, axis.high, 1001 if len(self.axes) == 1 else 201) for axis in self.axes]
        return Picture(self.spline.knots, self.values, tuple(fine), self.spline(*fine))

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


def _wraps(grid: Grid, axis: int, period: float | None) -> bool:
    """Whether an axis covers its period, so that the gap that is left is like those between its nodes."""
    nodes = grid.nodes[axis]
    if period and np.ptp(nodes) > period * (1 + 1e-6):
        cause = f"the table's angle runs from {nodes[0]:g} to {nodes[-1]:g} degrees, more than its period of {period:g}"
        raise input_error(cause, "Keep one period, or correct 'period'", grid.file)
    return bool(period and period - np.ptp(nodes) < 1.5 * np.diff(nodes).max())


def _minimum(spline: Spline, values: Floats) -> tuple[list[float], float]:
    """The spline's minimum beside its lowest node, from ever finer grids."""
    cell = np.argwhere(values == values.min())[0].tolist()
    ends = [(k[max(i - 1, 0)], k[min(i + 1, len(k) - 1)]) for k, i in zip(spline.knots, cell, strict=True)]
    for _ in range(9):
        axes = [np.linspace(low, high, 21) for low, high in ends]
        fine = spline(*axes)
        cell = np.argwhere(fine == fine.min())[0].tolist()
        ends = [(x[max(i - 2, 0)], x[min(i + 2, 20)]) for x, i in zip(axes, cell, strict=True)]
    # Rounded, so that the digest does not depend on the last bits of a library's arithmetic.
    best = [
        k[0] + np.ptp(k) * round((x[i] - k[0]) / np.ptp(k), 7) for k, x, i in zip(spline.knots, axes, cell, strict=True)
    ]
    return [float(value) for value in best], float(fine.min())


def _sides(knots: Floats, values: Floats, axis: int, best: float) -> tuple[float, float]:
    """About the upward and the downward error: where the profile first passes 1, or else the table's edge."""
    roots = np.sqrt(np.maximum(np.moveaxis(values, axis, 0).reshape(len(knots), -1).min(axis=1), 0))
    sides = []
    for outward in (1, -1):
        beyond = outward * (knots - best) > 0
        distances, own = np.append(0, np.abs(knots - best)[beyond][::outward]), np.append(0, roots[beyond][::outward])
        sides.append(float(np.interp(1, np.maximum.accumulate(own), distances)))
    return sides[0] or sides[1], sides[1] or sides[0]
