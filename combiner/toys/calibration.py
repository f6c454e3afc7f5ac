"""Intervals from toys at a few points.

At each point the toys give a significance, and Prob another. The finely known Prob curve, times the interpolated
ratio of the two, passes through every point. That curve says where the ends are likely to be, and so where to throw
more toys. An end is quoted only once toys bracket it: see `brackets`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.declarations.parameter import TURN
from combiner.distributions import Level
from combiner.profiles.intervals import Interval, intervals, meets
from combiner.profiles.line import Profile
from combiner.settings import rng_for
from combiner.toys.brackets import REPLICAS, Bracket, monte_carlo_error, roundest, significance, significance_error
from combiner.toys.counting import binomial_fraction
from combiner.toys.p_values import ToyCounts

# In Monte Carlo errors: a change in p that noise explains, and how far from the level an end is looked for when the
# counts are redrawn.
_NOISE = 3.0
_WANDER = 6.0
# Nearer to the best fit than this, in sigma, both significances are too small for a ratio.
_LEAST_SIGNIFICANCE = 0.02
# Stands for the infinite significance of a value that cannot be reached.
_UNREACHABLE = 1e3
# Away from the toys, the interpolated significance may be wrong by this factor.
_DOUBT = 1.35
# In sigma: toys speak for a limit or a turning point if the significance differs there by no more than this.
_NEAR = 0.1
# Points are pooled if there are this many within a window. In sigma, its half-width is the second number over the root
# of the number of toys, which is about six Monte Carlo errors, and at most the third.
_FEWEST_POOLED = 5
_WINDOW = 6.0
_WIDEST_WINDOW = 0.15


class Calibration:
    """Toys on a profile as it is now. `floor` is added to each p, and the statistic has `ndof` degrees of freedom.

    The curve `_sigmas` runs over `_values`, which for an angle repeat the profile's samples over several turns.

    The critical value of a region in several parameters changes slowly, unless the data are discrete. Close points
    are then pooled.
    """

    def __init__(self, profile: Profile, points: ToyCounts, floor: float, ndof: int = 1) -> None:
        self._profile, self._floor, self._ndof = profile, floor, ndof
        self._pools = ndof > 1 and not profile.minima.model.is_discrete
        count = len(profile.values)
        distinct = count // 2 if profile.period == TURN / 2 else count
        # A value that is listed twice has the same toys twice. Its copy under an ambiguity has others, which add.
        used = np.flatnonzero(points.toys > 0)
        samples, first = np.unique(profile.at(points.values[used, 0]), return_index=True)
        used = used[first]
        self._samples, place = np.unique(samples % distinct, return_inverse=True)
        self._toys = np.bincount(place, points.toys[used]).astype(int)
        self._above = np.bincount(place, points.above[used]).astype(int)
        self._bounds = [np.bincount(place, side * points.toys[used]) / self._toys for side in points.bounds[used].T]
        self._prob = np.minimum(np.sqrt(profile.delta_chi2), _UNREACHABLE)
        turns = np.arange(-2, 3) if profile.period else np.zeros(1)
        self._order = np.tile(np.arange(count), len(turns))
        self._values = (profile.values + TURN * turns[:, None]).ravel()
        self._thrown = np.isin(self._order % distinct, self._samples)
        self._ratios = self._ratios_of(self._above[None])[0]
        self._sigmas = self._curve(self._ratios)

    @property
    def outer_ratio(self) -> float:
        """The lower of the two ratios with which the curve goes on beyond the outermost toys."""
        return float(self._ratios[[0, -1]].min())

    def intervals(self, level: Level, span: tuple[float, float], unfold: bool) -> list[Interval]:
        """The pieces with the error of each end, and without the ends that the toys do not support."""
        return [self._finished(piece, level) for piece in self._pieces(level, span, unfold)]

    def next_values(self, level: Level, span: tuple[float, float], aim: bool) -> list[float]:
        """Where toys are still needed: at ends, and wherever a piece or a gap may lie between two points."""
        pieces, wanted, unbracketed = self._pieces(level, span, unfold=False), [], []
        for piece in pieces:
            for end, inward, limited in _ends(piece):
                bracket = self._bracket(end, level)
                if limited and not self._reaches_limit(end, inward):
                    # The edge of a derived quantity is blurred, so toys are thrown just inside it.
                    is_exact, step = end in self._profile.variable.bounds, inward * self._profile.variable.width
                    wanted.append(end if is_exact else roundest(end + 1e-4 * step, end + 1e-3 * step))
                elif limited:
                    wanted += bracket.confirming_values()
                elif bracket.crosses_once:
                    wanted += bracket.next_values(aim)
                else:
                    unbracketed += bracket.next_values(aim)
        for value, room in self._turning_points(level):
            wanted += [roundest(copy - room, copy + room) for copy in self._shown(value, span, pieces)[:1]]
        # All points of an angle may lie in one piece, with the rest of the turn outside the range.
        return wanted or unbracketed

    def pooling_values(self, level: Level, span: tuple[float, float]) -> list[float]:
        """Where more toys make the ends more precise, once they are bracketed."""
        if not self._pools:
            return []
        ends = [end for piece in self._pieces(level, span, False) for end, _, limited in _ends(piece) if not limited]
        return [value for end in ends for value in self._bracket(end, level).nearby_values()]

    def marginal_points(self, level: Level, span: tuple[float, float]) -> list[float]:
        """Where p comes within noise of the level and turns back, so that a piece or a gap may or may not be there."""
        excess, pieces, found = self._sigmas - math.sqrt(level.delta_chi2), self._pieces(level, span, False), []
        is_near = np.abs(excess) < 2 * self._noise(level)
        for begin, stop in pairwise(np.flatnonzero(np.diff(is_near)) + 1):
            if is_near[begin] and excess[begin - 1] * excess[stop] > 0 and self._thrown[begin:stop].any():
                turn = begin + (excess[begin:stop] * np.sign(excess[stop])).argmin()
                found += self._shown(float(self._values[turn]), span, pieces)[:1]
        return found

    def _shown(self, value: float, span: tuple[float, float], pieces: Sequence[Interval]) -> list[float]:
        """A value of the first period and its copy, as far as they lie in the range or in a listed piece."""
        period, variable = self._profile.period, self._profile.variable
        if period and not 0 <= value - self._profile.values[0] < period:
            return []
        low, high = span if period else variable.inside(np.array(span))
        regions, copies = [Interval(0.0, low, high), *pieces], (value, value + period) if period else (value,)
        return [copy for copy in copies if any(meets(region, (copy, copy), bool(period)) for region in regions)]

    def _pieces(self, level: Level, span: tuple[float, float], unfold: bool) -> list[Interval]:
        delta = np.where(np.isfinite(self._profile.chi2), self._sigmas[: len(self._prob)] ** 2, np.inf)
        return intervals(self._profile, level, span, unfold, delta)

    def _finished(self, piece: Interval, level: Level) -> Interval:
        if piece.whole_turn:
            if any(abs(value - self._profile.best) <= TURN for value, _ in self._turning_points(level)):
                return replace(piece, whole_turn=False, unresolved=(True, True))
            return piece
        ends, unresolved = [piece.lower, piece.upper], [False, False]
        errors: list[float | None] = [None, None]
        for end, inward, limited in _ends(piece):
            side, bracket = int(inward < 0), self._bracket(end, level)
            if limited:
                is_known = self._reaches_limit(end, inward)
            else:
                is_known = bracket.crosses_once and not bracket.is_too_wide(self._prob[self._order])
            if is_known:
                error = monte_carlo_error(self._shifts(bracket, inward, limited))
                error = error if limited else math.hypot(error, bracket.interpolation_error)
                errors[side] = error if error > 1e-9 * bracket.width else None
            else:
                ends[side], unresolved[side] = None, True
        return replace(
            piece,
            lower=ends[0],
            upper=ends[1],
            at_limit=(piece.at_limit[0] and not unresolved[0], piece.at_limit[1] and not unresolved[1]),
            errors=(errors[0], errors[1]),
            unresolved=(unresolved[0], unresolved[1]),
        )

    def _noise(self, level: Level) -> float:
        p = level.alpha - self._floor
        return significance_error(level.alpha, math.sqrt(p * (1 - p) / np.median(self._toys)), self._ndof)

    def _bracket(self, end: float, level: Level) -> Bracket:
        height, prob = math.sqrt(level.delta_chi2), self._prob[self._order]
        ratio = np.interp(end, self._profile.values[self._samples], self._ratios, period=self._profile.period)
        return Bracket(
            values=self._values,
            sigmas=self._sigmas,
            smooth=ratio * prob,
            thrown=self._thrown,
            end=end,
            height=height,
            noise=self._noise(level),
            width=self._profile.variable.width,
            origin=self._profile.best,
        )

    def _reaches_limit(self, end: float, inward: int) -> bool:
        """Whether toys were thrown at a limit, or just inside it. The best value needs none."""
        distances = inward * (self._values[self._thrown] - end) / self._profile.variable.width
        return end == self._profile.best or bool(((distances > -1e-4) & (distances < 2e-3)).any())

    def _turning_points(self, level: Level) -> Iterator[tuple[float, float]]:
        """Where the curve crosses the level, or comes near it, between two points that lie on one side of it.

        With each value comes how far toys may be from it.
        """
        height = math.sqrt(level.delta_chi2)
        edges = np.union1d(np.flatnonzero(self._thrown), [0, len(self._values) - 1])
        ends = np.array([self._sigmas[edges[:-1]], self._sigmas[edges[1:]]])
        rises = np.maximum.reduceat(self._sigmas, edges[:-1]) > ends.max(axis=0)
        dips = np.minimum.reduceat(self._sigmas, edges[:-1]) < ends.min(axis=0)
        for begin, stop in zip(edges[:-1][rises | dips], edges[1:][rises | dips], strict=True):
            sigmas = self._sigmas[begin : stop + 1]
            is_inside = sigmas[0] <= height
            if is_inside != (sigmas[-1] <= height):
                continue
            towards = np.where(sigmas < 0.01 * _UNREACHABLE, sigmas if is_inside else -sigmas, -np.inf)
            if is_inside and (sigmas > height).any():
                towards = sigmas
            turn = int(towards.argmax())
            crosses = (sigmas[turn] <= height) != is_inside
            is_near = height / _DOUBT < sigmas[turn] < height * _DOUBT
            stands_out = 0 < turn < stop - begin and np.abs(sigmas[turn] - sigmas[[0, -1]]).min() > _NEAR
            if crosses or (is_near and stands_out):
                around = self._values[begin + turn - 1 : begin + turn + 2]
                yield float(around[1]), float(np.diff(around).min() / 2)

    def _shifts(self, bracket: Bracket, inward: int, limited: bool) -> Floats:
        """How far an end moves outward in each replica: the change in the allowed length of the stretch around it.

        Unlike the nearest end of the replica, that is still defined if its piece has vanished or joined another.
        """
        height, noise = bracket.height, bracket.noise
        is_inner = inward * (self._values - bracket.end) >= 0
        inner, outer = np.flatnonzero(is_inner)[::inward], np.flatnonzero(~is_inner)[::-inward]
        stretch = _until_clear(inner, height - self._sigmas[inner], noise)
        if not limited:
            stretch = np.append(stretch, _until_clear(outer, self._sigmas[outer] - height, noise))
        stretch = np.sort(stretch)
        # The curve is linear in the ratios, so those of all replicas follow from the curve of each point alone.
        curves = np.array([self._curve(alone, stretch) for alone in np.eye(len(self._ratios))])
        excess = np.vstack([self._ratios, self._replicas]) @ curves - height
        low, high = np.minimum(excess[:, :-1], excess[:, 1:]), np.maximum(excess[:, :-1], excess[:, 1:])
        lengths = np.clip(-low / np.maximum(high - low, 1e-300), 0, 1) @ np.diff(self._values[stretch])
        return lengths[1:] - lengths[0]

    @cached_property
    def _replicas(self) -> Floats:
        """The ratios for redrawn counts. In each replica, some fraction of the failed toys is above the data."""
        rng, (low, high) = rng_for(self._profile.minima.settings.seed, "ends"), self._bounds
        fractions = low + rng.random((REPLICAS, 1)) * (high - low)
        counts = rng.binomial(self._toys, (fractions * self._toys + 0.5) / (self._toys + 1))
        return self._ratios_of(counts)

    def _curve(self, ratios: Floats, places: Ints | slice = slice(None)) -> Floats:
        samples, values = self._order[places], self._profile.values
        between = np.interp(values[samples], values[self._samples], ratios, period=self._profile.period)
        return self._prob[samples] * between

    def _ratios_of(self, above: Ints) -> Floats:
        """The toys' significance over Prob's at each point, for each row of counts."""
        values, prob = self._profile.values[self._samples], self._prob[self._samples]
        p, least = self._monotonic(*binomial_fraction(above, self._toys)), 0.5 / self._toys
        sigmas = significance(np.minimum(np.maximum(p, least) + self._floor, 1), self._ndof)
        ratios, has_ratio = np.maximum(sigmas / np.maximum(prob, _LEAST_SIGNIFICANCE), 0.05), prob > _LEAST_SIGNIFICANCE
        if self._ndof > 1:  # near the best fit, hardly any toy lies below the data
            lowest = significance(np.maximum(1 - 10 / self._toys, 0.95), self._ndof)
            has_ratio = has_ratio & (np.maximum(prob, sigmas) > lowest)
        measured = has_ratio & (p >= least)
        guess = np.ones(ratios.shape)
        for row in np.flatnonzero(measured.any(axis=1) & ~measured.all(axis=1)):
            known = measured[row]
            guess[row] = np.interp(values, values[known], ratios[row, known], period=self._profile.period)
        # Where no toy is above the data, the ratio is only known to be at least this large.
        ratios = np.where(measured, ratios, np.where(has_ratio, np.maximum(ratios, guess), guess))
        return ratios @ self._pooling.T if self._pools else ratios

    @cached_property
    def _pooling(self) -> Floats:
        """The matrix that replaces each point's ratio by that of a straight line through the points close to it."""
        values, prob, period = self._profile.values[self._samples], self._prob[self._samples], self._profile.period
        window = min(_WINDOW / math.sqrt(np.median(self._toys)), _WIDEST_WINDOW)
        matrix = np.eye(len(values))
        for row, value in enumerate(values):
            offsets = (values - value + period / 2) % period - period / 2 if period else values - value
            offsets = offsets / self._profile.variable.width
            close = (np.abs(prob - prob[row]) < window) & (np.abs(offsets) < 2 * window)
            if close.sum() >= _FEWEST_POOLED:
                matrix[row, close] = np.linalg.pinv(np.vander(offsets[close], 2))[1]
        return matrix

    def _monotonic(self, p: Floats, error: Floats) -> Floats:
        """Each row of p, made monotonic wherever Prob is and noise explains the change."""
        smooth = p.copy()
        for run, increasing in self._monotonic_runs:
            sign = 1 if increasing else -1
            rising = sign * smooth[:, run]
            for row in np.flatnonzero((np.diff(rising) < 0).any(axis=1)):
                rising[row] = _isotonic(rising[row])
            smooth[:, run] = sign * rising
        return np.where(np.abs(smooth - p) < _NOISE * error, smooth, p)

    @cached_property
    def _monotonic_runs(self) -> list[tuple[Ints, bool]]:
        """Runs of points along which Prob's p never rises (False), or never falls (True)."""
        steps, runs = np.diff(self._prob**2), []
        for breaks, increasing in ((steps < -1e-6, False), (steps > 1e-6, True)):
            counts = np.r_[0, np.cumsum(breaks)][self._samples]
            parts = np.split(np.arange(len(counts)), np.flatnonzero(np.diff(counts)) + 1)
            runs += [(run, increasing) for run in parts if len(run) > 1]
        return runs


def _isotonic(values: Floats) -> Floats:
    """The nearest sequence that never falls, by pooling adjacent violators. scipy's is slow to import and to call."""
    means: list[float] = []
    sizes: list[int] = []
    for mean in values.tolist():
        size = 1
        while means and means[-1] > mean:
            before = sizes.pop()
            mean, size = (means.pop() * before + mean * size) / (before + size), before + size
        means.append(mean)
        sizes.append(size)
    return np.repeat(means, sizes)


def _ends(piece: Interval) -> Iterator[tuple[float, int, bool]]:
    """Each end that a piece has, the direction from it into the piece, and whether it is a limit."""
    for end, inward, limited in zip((piece.lower, piece.upper), (1, -1), piece.at_limit, strict=True):
        if end is not None:
            yield end, inward, limited


def _until_clear(places: Ints, depth: Floats, noise: float) -> Ints:
    """The first places of a walk away from an end: until the curve is clear of the level, or else is furthest."""
    if len(returns := np.flatnonzero(depth[1:] < 0)):
        depth = depth[: returns[0] + 1]
    if not len(depth):
        return places
    return places[: np.minimum(depth, _WANDER * noise).argmax() + 1]
