"""Adding points with toys to a profile, round by round, until every end of its intervals is found."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.notices import Notice, Remark
from combiner.profiles.line import Profile
from combiner.profiles.sampling import refine
from combiner.toys.brackets import AIMED_ROUNDS, MOST_ROUNDS
from combiner.toys.calibration import Calibration
from combiner.toys.ends import ToyIntervals
from combiner.toys.p_values import Method, ToyCounts

# In sigma: how far beyond the widest Prob interval the toys' interval is looked for.
MARGIN = 0.8
_ENOUGH_ABOVE = 10


@dataclass
class Rounds:
    """The search for the ends at the `chosen` levels that meet a `span`, or for all of them if that is None.

    For `precision`, see `ToyIntervals`.
    """

    profile: Profile
    method: Method
    chosen: Sequence[Level]
    span: tuple[float, float] | None
    precision: int | None = None
    _done: int = field(default=0, init=False)
    _sampled: float = field(default=0.0, init=False)

    def intervals(self, points: ToyCounts) -> list[ToyIntervals]:
        curve = Calibration(self.profile, points, self.method)
        return [ToyIntervals(curve, level, self.span, self.precision) for level in self.chosen]

    def next_values(self, points: ToyCounts) -> Floats:
        """Where the next round throws toys, beyond the span too. There is no value once the search is over."""
        if self._done == MOST_ROUNDS:
            return np.empty(0)
        # The profile must be known out to where the toys' p may cross the widest level.
        outer_ratio = max(Calibration(self.profile, points, self.method).ratios[[0, -1]].min(), 0.3)
        height = 1.1 * max(level.delta_chi2 for level in self.chosen) / outer_ratio**2
        if height > self._sampled:
            self._sampled = 1.3 * height
            refine(self.profile, [self._sampled])
        self._done += 1
        wanted = [value for own in self.intervals(points) for value in own.next_values(aim=self._done <= AIMED_ROUNDS)]
        return self.new_values(points, wanted)

    def new_values(self, points: ToyCounts, wanted: Sequence[float]) -> Floats:
        """Those of the wanted values that have no toys yet, within the limits."""
        variable = self.profile.variable
        values = np.unique(np.clip(wanted, *variable.bounds))
        apart = np.abs(variable.inside(values)[:, None] - variable.inside(points.values[:, 0]))
        return values[apart.min(axis=1) > 1e-9 * variable.width]


def known_points(profile: Profile, values: Floats) -> Floats:
    """The profile's points at some values, which are added to it; NaN where a value cannot be reached."""
    profile.add(values)
    samples = profile.at(values)
    return np.where(np.isfinite(profile.chi2[samples, None]), profile.points[samples], np.nan)


def reach(chosen: Sequence[Level], margin: float = MARGIN) -> Level:
    """A level that lies so many sigma beyond the widest."""
    return Level(0.0, 0.0, (math.sqrt(max(level.delta_chi2 for level in chosen)) + margin) ** 2)


def rarer_share(level: Level, method: Method) -> float:
    """At the end of an interval, the share of the toys that lie on the rarer side of the data."""
    return min(level.alpha - method.floor, 1 - level.alpha)


def enough_toys(level: Level, method: Method) -> int:
    return math.ceil(_ENOUGH_ABOVE / rarer_share(level, method))


def too_few_toys(toys: int, chosen: Sequence[Level], method: Method) -> Iterator[Notice]:
    for level in chosen:
        if toys < (enough := enough_toys(level, method)):
            text = f"{toys:,} toys are too few for {100 * level.cl:g}% CL. Use at least {enough:,}."
            yield Notice("too-few-toys", text)


def marginal_remark(name: str, values: str, level: Level) -> Remark:
    return Remark(
        "toy-piece-marginal",
        f"Near {name} = {values}, the toys' p-value is within its Monte Carlo error of the "
        f"threshold for {100 * level.cl:g}% CL. More toys would tell whether a sub-interval or a gap lies there.",
    )
