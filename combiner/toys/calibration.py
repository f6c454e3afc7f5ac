"""The toys' significance at every value of a variable, from toys at a few points.

A p-value is expressed as a significance in sigma. Prob's significance, the root of delta chi2, is known everywhere.
Each point with toys measures the ratio of the toys' significance to Prob's, and that ratio is interpolated:

1. Noise is taken out of p where p must be monotonic (`_monotonic_runs`).
2. Each p becomes a ratio (`_ratios_of`).
3. Between two points, the toys' significance is a straight line in Prob's (`_interpolation`).

`ends` reads the intervals off this curve.
"""

import math
from functools import cached_property
from itertools import groupby

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.inputs.parameter import PERIOD
from combiner.profiles.line import Profile
from combiner.settings import rng_for
from combiner.toys.brackets import REPLICAS, significance
from combiner.toys.counting import binomial_fraction
from combiner.toys.p_values import Method, ToyCounts

# In Monte Carlo errors: the largest change of p that is put down to noise.
_NOISE = 3.0
# In chi2: how much better p must fit a trend against Prob's for that trend to be believed.
_OTHER_TREND = 4.0
# In sigma: nearer to the best fit than the first, both significances are too small for a ratio. The second stands for
# the infinite significance of a value that cannot be reached.
_LEAST_SIGNIFICANCE = 0.02
_UNREACHABLE = 1e3
# Points are pooled if there are this many within a window. In sigma, its half-width is the second number over the root
# of the number of toys, which is about six Monte Carlo errors, and at most the third.
_FEWEST_POOLED = 5
_WINDOW = 6.0
_WIDEST_WINDOW = 0.15


class Calibration:
    """The curve `sigmas` at the profile's `values`, beside Prob's curve `prob`. `has_toys` marks the points with toys.

    For an angle these run over five periods of 360 degrees, of which `own_period` is the profile's. `toys` and `ratios`
    have an entry for each distinct point. `pools` says that close points are averaged, which suits a Feldman-Cousins
    region of continuous data: its critical value changes slowly.
    """

    def __init__(self, profile: Profile, counts: ToyCounts, method: Method) -> None:
        self.profile, self.method = profile, method
        self.pools = method.ndof > 1 and not profile.minima.model.is_discrete
        size, periods = len(profile.values), np.arange(-2, 3) if profile.period else np.zeros(1)
        self.values = (profile.values + PERIOD * periods[:, None]).ravel()
        self.prob = np.tile(np.minimum(np.sqrt(profile.delta_chi2), _UNREACHABLE), len(periods))
        self.own_period = slice(len(periods) // 2 * size, (len(periods) // 2 + 1) * size)

        # A value that is listed twice has the same toys twice. Its copy under an ambiguity has others, which add.
        rows = np.flatnonzero(counts.toys > 0)
        places, first = np.unique(profile.at(counts.values[rows, 0]), return_index=True)
        rows, self._repeat = rows[first], size // 2 if profile.period == PERIOD / 2 else size
        self._places, point = np.unique(places % self._repeat, return_inverse=True)
        self.toys = np.bincount(point, counts.toys[rows]).astype(int)
        self._above = np.bincount(point, counts.above[rows]).astype(int)
        self._p_bounds = [np.bincount(point, side * counts.toys[rows]) / self.toys for side in counts.bounds[rows].T]

        self.has_toys = np.isin(np.arange(len(self.values)) % self._repeat, self._places)
        self.ratios = self._ratios_of(self._above[None])[0]
        self.sigmas = self.prob * self.ratio_at(slice(None), self.ratios)

    def ratio_at(self, places: Ints | slice | int, ratios: Floats) -> Floats:
        """The ratio at some places of the curve, from its values at the points along the last axis of `ratios`."""
        below, above, weight = self._interpolation
        return (1 - weight[places]) * ratios[..., below[places]] + weight[places] * ratios[..., above[places]]

    @cached_property
    def replicas(self) -> Floats:
        """Rows of `ratios` for redrawn counts. In each, some fraction of the failed toys lies above the data."""
        rng, (low, high) = rng_for(self.profile.minima.settings.seed, "ends"), self._p_bounds
        p = low + rng.random((REPLICAS, 1)) * (high - low)
        return self._ratios_of(rng.binomial(self.toys, (p * self.toys + 0.5) / (self.toys + 1)))

    @cached_property
    def _interpolation(self) -> tuple[Ints, Ints, Floats]:
        """For each place of the curve: the point below it, the point above it, and the weight of the latter's ratio.

        The ratio itself is far from straight beside a limit, where Prob's significance goes to zero and that of the
        toys does not. Weighting each ratio with Prob's significance at its point draws the line in the significance.
        """
        points = np.flatnonzero(self.has_toys)
        after = np.searchsorted(points, np.arange(len(self.values)), side="right")
        below, above = points[np.maximum(after - 1, 0)], points[np.minimum(after, len(points) - 1)]
        # Distance is measured in all the rises and falls of Prob's significance, or along the axis where that is flat.
        steps = np.hypot(np.diff(self.prob), 0.01 * np.diff(self.values) / self.profile.variable.width)
        path, size = np.r_[0, np.cumsum(steps)], np.maximum(self.prob, _LEAST_SIGNIFICANCE)
        of_below, of_above = (path[above] - path) * size[below], (path - path[below]) * size[above]
        weight = np.divide(of_above, of_below + of_above, out=np.zeros(len(path)), where=below < above)
        numbers = np.searchsorted(self._places, np.array([below, above]) % self._repeat)
        return numbers[0], numbers[1], weight

    def _ratios_of(self, above: Ints) -> Floats:
        """The toys' significance over Prob's at each point, for each row of counts of the toys above the data."""
        values, prob = self.profile.values[self._places], self.prob[self._places]
        p, half_a_toy = self._without_noise(*binomial_fraction(above, self.toys)), 0.5 / self.toys
        sigmas = significance(np.minimum(np.maximum(p, half_a_toy) + self.method.floor, 1), self.method.ndof)
        ratios = np.maximum(sigmas / np.maximum(prob, _LEAST_SIGNIFICANCE), 0.05)
        has_ratio = prob > _LEAST_SIGNIFICANCE
        if self.method.ndof > 1:  # near the best fit, hardly any toy lies below the data
            least = significance(np.maximum(1 - 10 / self.toys, 0.95), self.method.ndof)
            has_ratio = has_ratio & (np.maximum(prob, sigmas) > least)
        # The other points take their neighbours' ratio. If no toy is above the data, their own is a lower bound.
        is_measured, borrowed = has_ratio & (p >= half_a_toy), np.ones(ratios.shape)
        for row in np.flatnonzero(is_measured.any(axis=1) & ~is_measured.all(axis=1)):
            known = is_measured[row]
            borrowed[row] = np.interp(values, values[known], ratios[row, known], period=self.profile.period)
        ratios = np.where(is_measured, ratios, np.maximum(borrowed, has_ratio * ratios))
        return ratios @ self._pooling.T if self.pools else ratios

    def _without_noise(self, p: Floats, error: Floats) -> Floats:
        """Each row of p, made monotonic along each run as far as noise explains the change."""
        smooth = p.copy()
        for run, trend in self._monotonic_runs:
            for row in np.flatnonzero((trend * np.diff(smooth[:, run]) < 0).any(axis=1)):
                smooth[row, run] = _monotonic(smooth[row, run], trend)
        return np.where(np.abs(smooth - p) < _NOISE * error, smooth, p)

    @cached_property
    def _monotonic_runs(self) -> list[tuple[slice, int]]:
        """Runs of points along which p rises (+1) or falls (-1).

        A run ends where Prob's p turns, and where the toys' p changes by more than noise. It follows Prob's trend,
        unless the toys clearly go the other way, as they do along each tooth of the saw that counts give.
        """
        p, error = binomial_fraction(self._above, self.toys)
        steps = np.diff(self.prob**2)
        prob_falls, prob_rises = (np.diff(np.r_[0, np.cumsum(sign * steps > 1e-6)][self._places]) for sign in (1, -1))
        is_noise = np.abs(np.diff(p)) < _NOISE * np.hypot(error[1:], error[:-1])
        trends = is_noise * np.select([prob_rises == 0, prob_falls == 0], [-1, 1])
        runs, start = [], 0
        for trend, gaps in groupby(trends.tolist()):
            run = slice(start, start + len(list(gaps)) + 1)
            start = run.stop - 1
            if trend:
                own, other = (np.sum(((_monotonic(p[run], t) - p[run]) / error[run]) ** 2) for t in (trend, -trend))
                runs.append((run, -trend if own > other + _OTHER_TREND else trend))
        return runs

    @cached_property
    def _pooling(self) -> Floats:
        """The matrix that replaces each point's ratio by that of a straight line through the points close to it."""
        values, prob, period = self.profile.values[self._places], self.prob[self._places], self.profile.period
        window = min(_WINDOW / math.sqrt(np.median(self.toys)), _WIDEST_WINDOW)
        matrix = np.eye(len(values))
        for row, value in enumerate(values):
            offsets = (values - value + period / 2) % period - period / 2 if period else values - value
            offsets = offsets / self.profile.variable.width
            close = (np.abs(prob - prob[row]) < window) & (np.abs(offsets) < 2 * window)
            if close.sum() >= _FEWEST_POOLED:
                matrix[row, close] = np.linalg.pinv(np.vander(offsets[close], 2))[1]
        return matrix


def _monotonic(values: Floats, trend: int) -> Floats:
    """The nearest sequence that never falls (trend +1) or never rises (-1), by pooling adjacent violators.

    scipy's isotonic regression is slow to import and to call.
    """
    means: list[float] = []
    sizes: list[int] = []
    for mean in values.tolist():
        size = 1
        while means and trend * (means[-1] - mean) > 0:
            before = sizes.pop()
            mean, size = (means.pop() * before + mean * size) / (before + size), before + size
        means.append(mean)
        sizes.append(size)
    return np.repeat(means, sizes)
