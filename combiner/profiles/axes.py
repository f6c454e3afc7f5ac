"""The values at which a scan is reported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.distributions import Level, prob
from combiner.errors import input_error
from combiner.inputs.parameter import PERIOD
from combiner.profiles.constraint import Variable
from combiner.profiles.intervals import Interval, ends_or, intervals
from combiner.profiles.line import Profile
from combiner.settings import whole_number

MOST_POINTS = 250_000
_TOY_POINTS = 28
_SMOOTH_POINTS = 181
_SMOOTH_STEP = 0.02


@dataclass(frozen=True)
class Axis:
    """What was asked for one variable: a `range`, a number of `points`, or the values `at` which to scan.

    A default range also holds the values that are to be `shown`.
    """

    name: str
    range: tuple[float, float] | None = None
    points: int | None = None
    at: Sequence[float] | None = None
    shown: Sequence[float] = ()

    def __post_init__(self) -> None:
        if self.at is not None and (self.points is not None or self.range is not None):
            raise input_error(
                "a list of values cannot be combined with a range or a number of points", "Give one or the other"
            )
        if self.at is not None and not (len(self.at) and np.isfinite(self.at).all()):
            raise input_error(f"the values of {self.name} must be finite numbers", "Give one or more")
        if self.range is not None and len(self.range) != 2:
            raise input_error(f"the range of {self.name} does not have two ends", "Give its lower end, then its upper")
        if self.range is not None and not (np.isfinite(self.range).all() and self.range[0] < self.range[1]):
            raise input_error(
                f"the range of {self.name} is empty or not finite", "Give its lower end, then its upper end"
            )
        if self.points is not None and whole_number("the number of points", self.points, 1) > MOST_POINTS:
            raise input_error(f"a scan has at most {MOST_POINTS:,} points", "Ask for fewer")

    @property
    def span(self) -> tuple[float, float] | None:
        return self.range if self.at is None else (min(self.at), max(self.at))

    def widened(self, span: tuple[float, float], variable: Variable) -> tuple[float, float]:
        """A default range with the values that are to be shown, and a margin around them."""
        values = np.clip(variable.inside(np.array(self.shown, dtype=float)), *variable.bounds)
        if variable.period_start is not None:
            values -= PERIOD * np.rint((values - sum(span) / 2) / PERIOD)
        room = 0.08 * np.ptp([*span, *values])
        low, high = values.min(initial=np.inf) - room, values.max(initial=-np.inf) + room
        if variable.period_start is not None and max(span[1], high) - min(span[0], low) > PERIOD:
            return span
        return min(span[0], max(low, variable.bounds[0])), max(span[1], min(high, variable.bounds[1]))

    def values(self, span: tuple[float, float], default_points: int) -> Floats:
        return np.linspace(*span, self.points or default_points) if self.at is None else np.array(self.at, dtype=float)


def default_span(variable: Variable, pieces: Sequence[Interval]) -> tuple[float, float]:
    """The declared range, widened if the best fit lies outside it; else an angle's period; else around the pieces."""
    declared, (lower, upper) = variable.quantity.range, variable.bounds
    best = next(piece.best for piece in pieces if piece.headline and piece.best is not None)
    if declared and declared[0] <= best <= declared[1]:
        return max(declared[0], lower), min(declared[1], upper)
    if variable.period_start is not None:
        return variable.period_start, variable.period_start + PERIOD
    low, high = span_around(variable, pieces)
    return max(min(low, *declared or [low] * 2), lower), min(max(high, *declared or [high] * 2), upper)


def span_around(variable: Variable, pieces: Sequence[Interval], margin: float = 0.4) -> tuple[float, float]:
    """A range that shows some pieces whole, with a margin, inside the limits."""
    ends: list[float] = []
    for piece in pieces:
        reach = PERIOD / 2 if piece.whole_turn else 10 * variable.width
        centre = piece.best or 0.0
        ends += ends_or(piece, centre - reach, centre + reach)
    room = margin * (max(ends) - min(ends) or variable.width)
    if variable.period_start is not None:
        room = min(room, max(0.0, PERIOD - max(ends) + min(ends)) / 2)
    low, high = min(ends), max(ends)
    if not any(piece.at_limit[0] and piece.lower == low for piece in pieces):
        low -= room
    if not any(piece.at_limit[1] and piece.upper == high for piece in pieces):
        high += room
    low, high = (low, high) if low < high else (low - room, high + room)
    return max(low, variable.bounds[0]), min(high, variable.bounds[1])


def smooth_grid(profile: Profile, span: tuple[float, float]) -> Floats:
    """An even grid, with the peaks added and with more points wherever the p-value changes fast."""
    delta = profile.delta_chi2
    peaks = profile.values[(delta <= np.roll(delta, 1)) & (delta < np.roll(delta, -1) - 1e-7) & (delta < 25)]
    peaks = np.append(peaks, profile.best)
    if profile.variable.quantity.is_angle:
        peaks = np.append(peaks, span[0] + (peaks - span[0]) % PERIOD) if np.isfinite(peaks).all() else peaks
    grid = np.union1d(np.linspace(*span, _SMOOTH_POINTS), peaks[(peaks > span[0]) & (peaks < span[1])])
    grid = grid[np.diff(grid, prepend=-np.inf) > 1e-9 * profile.variable.width]
    for _ in range(12):
        profile.add(grid)
        steep = np.abs(np.diff(prob(profile.delta_chi2[profile.at(grid)]))) > _SMOOTH_STEP
        if not steep.any():
            break
        grid = np.union1d(grid, ((grid[1:] + grid[:-1]) / 2)[steep])
    return grid


def where_p_matters(profile: Profile, level: Level, span: tuple[float, float] | None) -> Floats:
    """Round values across each piece of a wide Prob interval."""
    variable, stretches = profile.variable, []
    pieces = intervals(profile, level, span, unfold=False)
    outer = span or default_span(variable, intervals(profile, level, None, unfold=False))
    for piece in pieces:
        low, high = ends_or(piece, *outer)
        if span is None:
            stretches.append((low, high))
        else:
            shifts = profile.period * np.arange(-4, 5) if profile.period and not piece.whole_turn else [0.0]
            stretches += [(max(low + shift, span[0]), min(high + shift, span[1])) for shift in shifts]
    stretches = [(low, high) for low, high in stretches if low < high] or [outer]
    length = sum(high - low for low, high in stretches)
    grids = []
    for low, high in stretches:
        step = round_step(min(length / _TOY_POINTS, (high - low) / 6))
        grids.append(step * np.arange(np.floor(low / step), np.ceil(high / step) + 1))
    grid = np.clip(np.clip(np.concatenate(grids), *variable.bounds), *(span or (-np.inf, np.inf)))
    return np.unique([float(variable.as_text(value)) for value in grid])


def round_step(step: float) -> float:
    """The nearest of 1, 2, 2.5, 4, 5 or 8 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(step))
    return power * min((1, 2, 2.5, 4, 5, 8, 10), key=lambda factor: abs(math.log(factor * power / step)))
