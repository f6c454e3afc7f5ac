"""Intervals from toys at a few points.

At each point the toys give a significance, and Prob another. Their ratio changes slowly, so it is what is
interpolated: the finely known Prob curve, times that ratio, passes through every point and crosses a level between
the two points that bracket it. Before that, p is made monotonic wherever Prob is and noise explains the change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.profiles.intervals import Interval, all_pieces, intervals
from combiner.profiles.line import Profile
from combiner.settings import rng_for
from combiner.toys.counting import binomial_fraction
from combiner.toys.p_values import ToyCounts

_REPLICAS = 200
_NOISE = 3.0
_NEAR = 1.5
# Nearer to the best fit than this, in sigma, both significances are too small for a ratio.
_LEAST_SIGNIFICANCE = 0.2


@dataclass(frozen=True, eq=False)
class Calibration:
    """Toys on a profile. `floor` is added to each p; toy points further apart than `reach` bracket nothing."""

    profile: Profile
    points: ToyCounts
    floor: float
    reach: float

    def intervals(self, chosen: Sequence[Level], span: tuple[float, float], unfold: bool) -> list[Interval]:
        """The pieces as far as they can be foreseen: `open_ends` are extrapolations."""
        delta = self._delta(self.points.above)
        return [piece for level in chosen for piece in intervals(self.profile, level, span, unfold, delta)]

    def with_errors(self, pieces: Sequence[Interval], chosen: Sequence[Level]) -> list[Interval]:
        """The pieces with each end's Monte Carlo error, from redrawing the counts, and without uncovered ends."""
        rng, points = rng_for(self.profile.minima.settings.seed, "ends"), self.points
        chance = (points.above + 0.5) / (points.toys + 1)
        replicas = [self._delta(rng.binomial(points.toys, chance)) for _ in range(_REPLICAS)]
        result = []
        for level in chosen:
            others = [[piece for piece, _ in all_pieces(self.profile, level, delta)] for delta in replicas]
            result += [self._finished(piece, others) for piece in pieces if piece.cl == level.cl]
        return result

    def open_ends(self, piece: Interval) -> list[float]:
        """The values that decide a piece, and that no two points bracket. The best value needs no toys."""
        profile = self.profile
        ends = [profile.values[profile.delta_chi2.argmax()]] if piece.whole_turn else [piece.lower, piece.upper]
        return [end for end in ends if end is not None and end != profile.best and not self._covers(end)]

    def _covers(self, value: float) -> bool:
        """Whether toys were thrown near enough on both sides of a value."""
        values = self.points.values[self.points.toys > 0, 0]
        offsets = self.profile.variable.inside(values) - self.profile.variable.inside(value)
        if period := self.profile.period:
            offsets = np.concatenate([offsets % period, offsets % period - period])
        near = 1e-9 * self.profile.variable.width
        gap = offsets[offsets >= -near].min(initial=np.inf) - offsets[offsets <= near].max(initial=-np.inf)
        # ToyCounts far below or above a level say little about the ratio at that level.
        sigmas = np.sqrt(self.profile.delta_chi2[self.profile.at(np.append(values, value))])
        telling = np.abs(sigmas[:-1] - sigmas[-1]).min() < _NEAR or gap <= 1.3 * self.profile.variable.width
        return bool(telling and gap <= self.reach * (1 + 1e-6) + 2 * near)

    def least_ratio(self) -> float:
        return float(self._ratios(self.points.above)[1].min())

    def _finished(self, piece: Interval, others: Sequence[Sequence[Interval]]) -> Interval:
        if piece.whole_turn:
            return piece if not self.open_ends(piece) else replace(piece, whole_turn=False, unresolved=(True, True))
        ends, errors, unresolved = [], [], []
        for side, limited in zip(("lower", "upper"), piece.at_limit, strict=True):
            end = getattr(piece, side)
            known = end not in self.open_ends(piece)
            ends.append(end if known else None)
            unresolved.append(not known)
            errors.append(self._spread(end, side, others) if known and end is not None and not limited else None)
        return replace(
            piece,
            lower=ends[0],
            upper=ends[1],
            errors=(errors[0], errors[1]),
            unresolved=(unresolved[0], unresolved[1]),
        )

    def _spread(self, end: float, side: str, others: Sequence[Sequence[Interval]]) -> float | None:
        shifts = []
        for pieces in others:
            offsets = np.array([getattr(piece, side) for piece in pieces], dtype=float) - end
            if period := self.profile.period:
                offsets -= period * np.rint(offsets / period)
            if np.isfinite(offsets).any():
                shifts.append(offsets[np.nanargmin(np.abs(offsets))])
        return float(np.ptp(np.percentile(shifts, [15.87, 84.13])) / 2) if len(shifts) > 1 else None

    def _delta(self, above: np.ndarray) -> Floats:
        """On the profile's samples, the delta chi2 whose Prob p-value is the toys'."""
        values, ratios = self._ratios(above)
        return self.profile.delta_chi2 * np.interp(self.profile.values, values, ratios, period=self.profile.period) ** 2

    def _ratios(self, above: np.ndarray) -> tuple[Floats, Floats]:
        """The toys' significance over Prob's, at rising values."""
        profile, points = self.profile, self.points
        used = np.flatnonzero(points.toys > 0)
        samples = profile.at(points.values[used, 0])
        order = samples.argsort(kind="stable")
        used, samples = used[order], samples[order]
        values, prob = profile.values[samples], np.sqrt(profile.delta_chi2[samples])
        p = self._monotonic(samples, *binomial_fraction(above[used], points.toys[used]))
        least = 0.5 / points.toys[used]
        ratios = -ndtri(np.minimum(np.maximum(p, least) + self.floor, 1) / 2) / np.maximum(prob, _LEAST_SIGNIFICANCE)
        ratios, telling = np.maximum(ratios, 0.05), prob > _LEAST_SIGNIFICANCE
        measured = telling & (p >= least)
        # Where no toy is above the data, the ratio is only known to be at least this large.
        guess = np.interp(values, values[measured], ratios[measured], period=profile.period) if measured.any() else 1.0
        return values, np.where(measured, ratios, np.where(telling, np.maximum(ratios, guess), guess))

    def _monotonic(self, samples: np.ndarray, p: Floats, error: Floats) -> Floats:
        steps = np.diff(np.minimum(self.profile.delta_chi2, 1e6))
        rising = np.r_[0, np.cumsum(np.where(steps > 1e-6, 1, 0))][samples]
        falling = np.r_[0, np.cumsum(np.where(steps < -1e-6, 1, 0))][samples]
        smooth = p.copy()
        # Between two points with the same count of falling steps Prob never falls, so p should not rise.
        for counts, increasing in ((falling, False), (rising, True)):
            for run in np.split(np.arange(len(p)), np.flatnonzero(np.diff(counts)) + 1):
                if len(run) > 1:
                    smooth[run] = isotonic_regression(smooth[run], increasing=increasing).x
        return np.where(np.abs(smooth - p) < _NOISE * error, smooth, p)
