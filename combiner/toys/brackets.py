"""Whether toys pin down where a p-value crosses a level, and where to throw more if they do not.

Nothing here takes p to be smooth. It jumps where the profiled nuisance parameters move to another minimum, and
wherever toys can tie with the data. All that is taken as known is that it crosses between two points with toys.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from combiner.arrays import Flags, Floats

# Each round adds up to two points at an end. The first rounds aim at the interpolated end, and the others bisect.
MOST_ROUNDS = 14
AIMED_ROUNDS = 3
REPLICAS = 400

# In Monte Carlo errors of one point's significance:
# how far from the threshold a point is clearly on one side of it,
CLEAR = 2.0
# the most that the significance may change across a tight bracket,
_TIGHT = 8.0
# how far from an end new points are put,
_AIM = np.array([2.2, 3.3])
# and the edges of the steps around an end that each get one more point, if points are pooled.
_POOLED = np.linspace(-2.5, 2.5, 9)
# With more points than this on one side that are not clear, p lingers at the level, and no more are added there.
_MOST_UNCLEAR = 4
# In sigma: a bracket is never tight if the significance changes across it by more than the first, and it gives no
# end at all if by more than the second.
_NEVER_TIGHT = 0.6
_TOO_FAR = 1.2


def significance(p: Floats, ndof: int = 1) -> Floats:
    """The root of the chi2 whose tail is p. For one degree of freedom, that is a two-sided p-value in sigma."""
    if ndof > 1:
        from scipy.special import chdtri

        return np.sqrt(chdtri(ndof, p))
    # scipy is slow to import, and most scans need nothing else from it.
    sigmas, is_positive = np.where(p == 0, np.inf, np.nan), p > 0
    tails, places = np.unique(p[is_positive] / 2, return_inverse=True)
    sigmas[is_positive] = -np.array(list(map(NormalDist().inv_cdf, tails.tolist())))[places]
    return sigmas


def significance_error(p: float, error: float, ndof: int = 1) -> float:
    """The error of the significance, from that of p."""
    root = float(significance(np.array(p), ndof))
    density = root ** (ndof - 1) * math.exp(-(root**2) / 2) / (2 ** (ndof / 2 - 1) * math.gamma(ndof / 2))
    return error / density


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits in a range. Runs that differ a little then share their points in a store."""
    low, high = sorted((float(low), float(high)))
    if low < high:
        power = 10.0 ** math.ceil(math.log10(high - low))
        for step in (10 * power, 5 * power, power, power / 2, power / 10):
            value = float(f"{step * round((low + high) / 2 / step) + 0.0:.12g}")
            if low <= value <= high:
                return value
    return low


def monte_carlo_error(shifts: Floats) -> float:
    """The error of an end, from how far it moves when the counts are redrawn.

    This is half of their central 68%, unless a limit or a plateau of p gives them a long tail on one side.
    """
    far_below, below, above, far_above = np.percentile(shifts, [2.275, 15.87, 84.13, 97.725])
    return float(max((above - below) / 2, -far_below / 2, far_above / 2))


@dataclass(frozen=True, eq=False)
class Bracket:
    """The `end` at which a curve of significances `sigmas`, at rising `values`, crosses a `threshold`.

    The values marked `has_toys` are the points, and the rest is interpolated. The curve `smooth` changes as the
    significance would if p had no jump. `noise` is the Monte Carlo error of one point's significance at the end.
    `width` is about the variable's error, and `best` the value at which p is 1.
    """

    values: Floats
    sigmas: Floats
    smooth: Floats
    has_toys: Flags
    end: float
    threshold: float
    noise: float
    width: float
    best: float

    @cached_property
    def neighbours(self) -> tuple[float, float]:
        """The nearest points below and above the end; infinite where there is none."""
        points = self.values[self.has_toys]
        return points[points <= self.end].max(initial=-np.inf), points[points > self.end].min(initial=np.inf)

    @property
    def gap(self) -> float:
        return self.neighbours[1] - self.neighbours[0]

    @property
    def crosses_once(self) -> bool:
        """False for the ends of a sub-interval, or of a gap in one, that lies wholly between two points."""
        inside = np.interp(self.neighbours, self.values, self.sigmas) <= self.threshold
        return bool(inside[0] != inside[1] or not np.isfinite(self.gap))

    def is_too_wide(self, sigmas: Floats) -> bool:
        """Whether the neighbours are too far apart to quote an end, as judged by a curve of significances."""
        return not self._is_narrow and (self._change(sigmas) > _TOO_FAR or self.gap > 1.5 * self._scale)

    @property
    def interpolation_error(self) -> float:
        """What is unknown because p could take any course between the neighbours: the larger of two parts.

        The share of the change that neither a smooth curve nor noise explains may be a jump, which lies anywhere
        between them with equal probability. The share that exceeds a tight bracket's may be a bend, which matters less
        beside a neighbour. For an end midway, either is at most the gap over the root of 12.
        """
        below, above = self.end - self.neighbours[0], self.neighbours[1] - self.end
        change = self._change(self.sigmas)
        jump = max(change - self._change(self.smooth), 0)
        from_jump = (jump**2 - 2 * self.noise**2) * (below**2 - below * above + above**2) / 3
        from_bend = (change**2 - (_TIGHT * self._step) ** 2) * below * above / 3
        return math.sqrt(max(from_jump, from_bend)) / change if max(from_jump, from_bend) > 0 else 0.0

    def next_values(self, aim: bool) -> list[float]:
        """Where to throw toys: if `aim`, closely on each side of the end, and otherwise midway.

        The bracket is done if the toys can hardly tell the neighbours apart, or p jumps between two very close ones.
        """
        if self._is_narrow or (self._change(self.sigmas) <= _TIGHT * self._step and self.gap <= 0.5 * self._scale):
            return self.confirming_values()
        (low, high), wanted = self.neighbours, []
        if aim or not np.isfinite(self.gap):
            for side, neighbour in ((-1, low), (1, high)):
                if not np.isfinite(neighbour) or self._steps_between(self.end, neighbour) > _TIGHT / 2:
                    wanted.append(roundest(*self._stepped(self.end, side * _AIM)))
        return wanted or [roundest(low + 0.4 * self.gap, high - 0.4 * self.gap)]

    def confirming_values(self) -> list[float]:
        """Further out on each side, where a point may be on its side by chance and the next one is far away."""
        wanted = []
        for side in (-1, 1):
            outwards = np.flatnonzero(self.has_toys & (side * (self.values - self.end) >= 0))[::side]
            is_clear = np.abs(self.sigmas[outwards] - self.threshold) >= CLEAR * self._step
            unclear = int(is_clear.argmax()) if is_clear.any() else len(outwards)
            if not 0 < unclear <= _MOST_UNCLEAR:
                continue
            last = self.values[outwards[unclear - 1]]
            further = self.values[outwards[unclear]] if is_clear.any() else self.values[::side][-1]
            if not is_clear.any() or self._steps_between(last, further) > _TIGHT:
                # At least as far again as the last point is from the end, and at most halfway to the next.
                reach = np.abs(self._stepped(last, side * _AIM) - last)
                reach = np.maximum(reach, abs(last - self.end) * np.array([1, 1.5]))
                reach = np.minimum(reach, abs(further - last) * np.array([0.4, 0.6]))
                wanted.append(roundest(*(last + side * reach)))
        return wanted

    def nearby_values(self) -> list[float]:
        """Some values on both sides of the end, so close to it that toys can hardly tell them apart."""
        edges = self._stepped(self.end, _POOLED)
        return [roundest(low + 0.2 * (high - low), high - 0.2 * (high - low)) for low, high in pairwise(edges)]

    def _change(self, sigmas: Floats) -> float:
        """All the rises and falls of a curve between the neighbours."""
        low, high = self.neighbours
        return float(np.abs(np.diff(sigmas[(self.values >= low) & (self.values <= high)])).sum())

    @property
    def _step(self) -> float:
        """The unit of significance in which points are placed: the noise, unless there are very few toys."""
        return min(self.noise, _NEVER_TIGHT / _TIGHT)

    @cached_property
    def _path(self) -> Floats:
        """All the rises and falls of the significance up to each value, in steps."""
        return np.r_[0, np.cumsum(np.abs(np.diff(self.sigmas)))] / self._step

    def _steps_between(self, one: float, other: float) -> float:
        return float(np.ptp(np.interp([one, other], self.values, self._path)))

    def _stepped(self, value: float, steps: Floats) -> Floats:
        """The values that lie so many steps above a value, or below it."""
        return np.interp(np.interp(value, self.values, self._path) + steps, self._path, self.values)

    @property
    def _scale(self) -> float:
        return max(self.width, abs(self.end - self.best))

    @property
    def _is_narrow(self) -> bool:
        """Whether the gap is within the Monte Carlo error that the end would have if p were smooth."""
        per_sigma = np.clip(abs(self.end - self.best), 0.01 * self.width, self.width)
        return bool(self.gap <= per_sigma * self._step)
