"""The interval at one confidence level from the toys' significance: its ends, their errors, and where toys are missing.

The interpolated curve only says where to look. An end is quoted once toys bracket it: see `brackets`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.distributions import Level
from combiner.inputs.parameter import PERIOD
from combiner.profiles.intervals import Interval, intervals, meets
from combiner.toys.brackets import CLEAR, Bracket, monte_carlo_error, roundest, significance_error
from combiner.toys.calibration import Calibration

# In Monte Carlo errors: how far from the threshold an end is looked for when the counts are redrawn.
_WANDER = 6.0
# Away from the toys, the interpolated significance may be wrong by this factor.
_DOUBT = 1.35
# In sigma: the toys beside a peak or a dip speak for it if the significance differs there by no more than this.
_NEAR = 0.1
# Prob holds at a point if the toys' significance differs from it by less than this share. The slope of the one is then
# that of the other, to within the second share. So an end is settled by a point within so many Monte Carlo errors.
_HOLDS = 0.12
_SLOPE_DOUBT = 0.2
_SETTLES = 3.5
# In sigma: across a smaller change of Prob's significance, no sub-interval is looked for that Prob shows no sign of.
_NARROW = 0.15


class _End(NamedTuple):
    """An end of a sub-interval, which lies above it if `inward` is +1 and below it if that is -1."""

    value: float
    inward: int
    is_limit: bool


class ToyIntervals:
    """The values whose significance is at most the `threshold` of a level, as far as they meet the range `span`.

    `noise` is the Monte Carlo error of one point's significance at the threshold.

    With a `precision`, toys are only near the ends, and those are to be known as well as from so many plain toys.
    Where Prob holds, one point close to an end then does in place of a bracket.
    """

    def __init__(
        self, curve: Calibration, level: Level, span: tuple[float, float] | None, precision: int | None = None
    ) -> None:
        # A point whose p equals 1 - CL is inside, whatever the rounding.
        self._level = replace(level, delta_chi2=level.delta_chi2 * (1 + 1e-8))
        self._curve, self._span = curve, span
        self._profile, self._variable = curve.profile, curve.profile.variable
        self.threshold, p = math.sqrt(self._level.delta_chi2), level.alpha - curve.method.floor
        one_toy = significance_error(level.alpha, math.sqrt(p * (1 - p)), curve.method.ndof)
        self.noise = one_toy / math.sqrt(max(float(np.median(curve.toys)), precision or 0))
        self._is_sparse = precision is not None
        is_smooth = not self._profile.minima.model.is_discrete
        self._settling = min(_SETTLES * one_toy / math.sqrt(precision), 0.15) if precision and is_smooth else 0.0
        self._pieces = self._interpolated(unfold=False)
        self._ends = [end for piece in self._pieces for end in _ends_of(piece)]

    def quoted(self, unfold: bool) -> list[Interval]:
        """The sub-intervals with the error of each end, and without the ends that the toys do not support."""
        return [self._with_errors(piece) for piece in self._interpolated(unfold)]

    def next_values(self, aim: bool) -> list[float]:
        """Where toys are still needed: at ends, and wherever a sub-interval or a gap may lie between two points."""
        wanted, unbracketed = [], []
        for end in self._ends:
            bracket = self._bracket(end)
            if end.is_limit:
                wanted += bracket.confirming_values() if self._has_toys_at(end) else [self._just_inside(end)]
            elif self._settled_from(end) is not None:
                continue
            elif self._prob_holds(end) and (aim or not bracket.crosses_once):
                room = self._settling / 10 * min(self._variable.width, abs(end.value - self._profile.best))
                wanted.append(roundest(end.value - room, end.value + room))
            elif bracket.crosses_once or self._is_sparse:
                wanted += bracket.next_values(aim)
            else:
                unbracketed += bracket.next_values(aim)
        for value, room in (*self._untested_extremes(), *self._untested_teeth(), *self._untested_gaps()):
            wanted += [roundest(copy - room, copy + room) for copy in self._shown(value)]
        # All points of an angle may lie in one sub-interval, with the rest of the circle outside the range.
        return wanted or unbracketed

    def pooling_values(self) -> list[float]:
        """Where more toys make the ends more precise, once they are bracketed."""
        ends = [end for end in self._ends if self._curve.pools and not end.is_limit]
        return [value for end in ends for value in self._bracket(end).nearby_values()]

    def marginal_values(self) -> list[float]:
        """Where p comes within noise of the level and turns back, so that a sub-interval or a gap may be there."""
        excess, found = self._curve.sigmas - self.threshold, []
        is_near = np.abs(excess) < CLEAR * self.noise
        for start, stop in pairwise(np.flatnonzero(np.diff(is_near)) + 1):
            if is_near[start] and excess[start - 1] * excess[stop] > 0 and self._curve.has_toys[start:stop].any():
                extreme = start + (excess[start:stop] * np.sign(excess[stop])).argmin()
                found += self._shown(float(self._curve.values[extreme]))
        return found

    def _interpolated(self, unfold: bool) -> list[Interval]:
        delta = np.where(np.isfinite(self._profile.chi2), self._curve.sigmas[self._curve.own_period] ** 2, np.inf)
        return intervals(self._profile, self._level, self._span, unfold, delta)

    def _with_errors(self, piece: Interval) -> Interval:
        if piece.whole_turn:
            is_doubtful = any(abs(value - self._profile.best) <= PERIOD for value, _ in self._untested_extremes())
            return replace(piece, whole_turn=not is_doubtful, unresolved=(is_doubtful, is_doubtful))
        errors = {end.inward: self._error(end) for end in _ends_of(piece) if self._is_supported(end)}
        lost = piece.lower is not None and 1 not in errors, piece.upper is not None and -1 not in errors
        return replace(
            piece,
            lower=None if lost[0] else piece.lower,
            upper=None if lost[1] else piece.upper,
            at_limit=(piece.at_limit[0] and not lost[0], piece.at_limit[1] and not lost[1]),
            errors=(errors.get(1), errors.get(-1)),
            unresolved=lost,
        )

    def _is_supported(self, end: _End) -> bool:
        if end.is_limit:
            return self._has_toys_at(end)
        if self._settled_from(end) is not None:
            return True
        bracket = self._bracket(end)
        return bracket.crosses_once and not bracket.is_too_wide(self._curve.prob)

    def _error(self, end: _End) -> float | None:
        """The Monte Carlo error and that of the interpolation, in quadrature. None for an end that cannot move."""
        error = monte_carlo_error(self._replica_shifts(end))
        if not end.is_limit:
            distance = self._settled_from(end)
            between = self._bracket(end).interpolation_error if distance is None else _SLOPE_DOUBT * distance
            error = math.hypot(error, between)
        return error if error > 1e-9 * self._variable.width else None

    def _beside(self, end: _End) -> Ints:
        """The places of the nearest point on each side of an end, with the nearer one first."""
        points = np.flatnonzero(self._curve.has_toys)
        after = int(np.searchsorted(self._curve.values[points], end.value))
        points = points[max(after - 1, 0) : after + 1]
        return points[np.abs(self._curve.values[points] - end.value).argsort()]

    def _prob_holds(self, end: _End) -> bool:
        """Whether one point may settle an end, because the toys agree with Prob on both sides of it."""
        ratios = self._curve.ratio_at(self._beside(end), self._curve.ratios)
        return bool(self._settling and (np.abs(ratios - 1) < _HOLDS).all())

    def _settled_from(self, end: _End) -> float | None:
        """How far an end lies from the one point that settles it, if there is one."""
        if not self._prob_holds(end):
            return None
        curve, place = self._curve, self._beside(end)[0]
        distance = abs(float(curve.values[place]) - end.value)
        between = curve.sigmas[np.abs(curve.values - end.value) <= distance]
        is_near = distance < self._settling * max(self._variable.width, abs(end.value - self._profile.best))
        return distance if is_near and np.abs(between - self.threshold).max() < self._settling else None

    def _replica_shifts(self, end: _End) -> Floats:
        """How far an end moves outward in each replica: the change in the allowed length of the stretch around it.

        Unlike the replica's nearest end, that is still defined if its sub-interval has vanished or joined another.
        """
        curve, is_inner = self._curve, end.inward * (self._curve.values - end.value) >= 0
        inner, outer = np.flatnonzero(is_inner)[:: end.inward], np.flatnonzero(~is_inner)[:: -end.inward]
        stretch = self._until_clear(inner, self.threshold - curve.sigmas[inner])
        if not end.is_limit:
            stretch = np.append(stretch, self._until_clear(outer, curve.sigmas[outer] - self.threshold))
        stretch = np.sort(stretch)
        excess = curve.prob[stretch] * curve.ratio_at(stretch, np.vstack([curve.ratios, curve.replicas]))
        excess -= self.threshold
        low, high = np.minimum(excess[:, :-1], excess[:, 1:]), np.maximum(excess[:, :-1], excess[:, 1:])
        allowed_shares = np.clip(-low / np.maximum(high - low, 1e-300), 0, 1)
        lengths = allowed_shares @ np.diff(curve.values[stretch])
        return lengths[1:] - lengths[0]

    def _until_clear(self, places: Ints, depth: Floats) -> Ints:
        """The first places of a walk away from an end, on which the curve lies `depth` beyond the threshold.

        The walk stops where no replica would cross, or at the deepest place before the curve comes back.
        """
        if len(returns := np.flatnonzero(depth[1:] < 0)):
            depth = depth[: returns[0] + 1]
        return places[: np.minimum(depth, _WANDER * self.noise).argmax() + 1] if len(depth) else places

    def _bracket(self, end: _End) -> Bracket:
        curve = self._curve
        return Bracket(
            values=curve.values,
            sigmas=curve.sigmas,
            smooth=curve.prob * curve.ratio_at(int(np.abs(curve.values - end.value).argmin()), curve.ratios),
            has_toys=curve.has_toys,
            end=end.value,
            threshold=self.threshold,
            noise=self.noise,
            width=self._variable.width,
            best=self._profile.best,
        )

    def _has_toys_at(self, limit: _End) -> bool:
        """Whether toys were thrown at a limit, or just inside it. The best value needs none."""
        inside = limit.inward * (self._curve.values[self._curve.has_toys] - limit.value) / self._variable.width
        return limit.value == self._profile.best or bool(((inside > -1e-4) & (inside < 2e-3)).any())

    def _just_inside(self, limit: _End) -> float:
        """Where to throw toys for a limit. That of a derived quantity is blurred, so they keep a little distance."""
        if limit.value in self._variable.bounds:
            return limit.value
        step = limit.inward * self._variable.width
        return roundest(limit.value + 1e-4 * step, limit.value + 1e-3 * step)

    def _untested_extremes(self) -> Iterator[tuple[float, float]]:
        """Between two points on one side of the threshold: each peak or dip of the curve that crosses it, or may.

        With each value comes how far from it toys may be thrown.
        """
        curve, threshold = self._curve, self.threshold
        for start, stop in pairwise(np.union1d(np.flatnonzero(curve.has_toys), [0, len(curve.values) - 1])):
            sigmas = curve.sigmas[start : stop + 1]
            are_inside = sigmas[0] <= threshold
            place = int(sigmas.argmax() if are_inside else sigmas.argmin())
            if are_inside != (sigmas[-1] <= threshold) or not 0 < place < stop - start:
                continue
            crosses = (sigmas[place] <= threshold) != are_inside
            is_near = threshold / _DOUBT < sigmas[place] < threshold * _DOUBT
            if self._is_sparse and not is_near:
                continue  # the ends on its two sides ask for points of their own
            if crosses or (is_near and np.abs(sigmas[place] - sigmas[[0, -1]]).min() > _NEAR):
                around = curve.values[start + place - 1 : start + place + 2]
                yield float(around[1]), float(np.diff(around).min() / 2)

    def _untested_teeth(self) -> Iterator[tuple[float, float]]:
        """With counts: the middle of each gap between two points in which a tooth of p may cross the level.

        Away from the best fit, p drops whenever an outcome's statistic passes the data's, and in between it may rise.
        It does so about as fast as Prob's falls, or slower. So a gap is halved until the points' distance from the
        threshold, or their noise, exceeds the change of Prob's significance across it.
        """
        if not self._profile.minima.model.is_discrete:
            return
        curve = self._curve
        for start, stop in pairwise(np.flatnonzero(curve.has_toys)):
            distance = np.abs(curve.sigmas[[start, stop]] - self.threshold).min()
            gap = float(curve.values[stop] - curve.values[start])
            may_cross = abs(curve.prob[stop] - curve.prob[start]) > max(distance, CLEAR * self.noise)
            if may_cross and gap > self.noise * self._variable.width / 100:
                yield float(curve.values[start]) + gap / 2, gap / 10

    def _untested_gaps(self) -> Iterator[tuple[float, float]]:
        """If the points are few: the middle of each gap in which the toys, having left Prob, may cross the level.

        They may depart from the interpolation by as much as they do from Prob, or as Prob changes if that is less.
        Beside a point at which they come nearest to the level and turn back, they may peak anywhere.
        """
        curve, points = self._curve, np.flatnonzero(self._curve.has_toys)
        apart, is_outside = np.abs(curve.sigmas - self.threshold), curve.sigmas > self.threshold
        beside = np.array([np.r_[points[0], points[:-1]], np.r_[points[1:], points[-1]]])
        turns = set(points[((is_outside[beside] == is_outside[points]) & (apart[beside] >= apart[points])).all(axis=0)])
        for start, stop in pairwise(points if self._is_sparse else ()):
            doubt = min(np.ptp(curve.prob[start : stop + 1]), np.abs(curve.sigmas - curve.prob)[[start, stop]].max())
            low, high = curve.values[[start, stop]].tolist()
            nearest = min([np.interp((low + high) / 2, curve.values, apart), *apart[list(turns & {start, stop})]])
            if doubt > max(nearest, _NARROW) and (is_outside[start : stop + 1] == is_outside[start]).all():
                yield (low + high) / 2, (high - low) / 10

    def _shown(self, value: float) -> list[float]:
        """A value of the first period, or else its copy, if that lies in the range or in a listed sub-interval."""
        period = self._profile.period
        if period and not 0 <= value - self._profile.values[0] < period:
            return []
        if self._span is None:
            return [value]
        low, high = self._span if period else self._variable.inside(np.array(self._span))
        regions, copies = [Interval(0.0, low, high), *self._pieces], (value, value + period) if period else (value,)
        return [copy for copy in copies if any(meets(region, (copy, copy), bool(period)) for region in regions)][:1]


def _ends_of(piece: Interval) -> list[_End]:
    sides = zip((piece.lower, piece.upper), (1, -1), piece.at_limit, strict=True)
    return [_End(value, inward, is_limit) for value, inward, is_limit in sides if value is not None]
