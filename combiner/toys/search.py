"""The search for both minima of many toys at once: with the tested variables fixed, and with them free."""

import copy

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.toys.ensemble import SearchPlan, ToyEnsemble
from combiner.toys.minima import Effort, Minimiser, ToyMinima

# How often a step of the search is repeated at most, for the toys that it has helped.
_MOST_REPEATS = 3
# The fixed fit gets its random starts once for each of these that the toy's statistic exceeds.
_STATISTICS = (0.03, 1.0, 2.5, 4.0)
_LEVEL_EFFORT = Effort(anywhere=0, kicks=3, hops=0)


class ToyFits:
    """Both fits of some toys, begun from where they were thrown. `fixed` is None if nothing is tested."""

    def __init__(self, minimiser: Minimiser, ensemble: ToyEnsemble, data: Floats, numbers: Ints, local: bool) -> None:
        self._one_sided = ensemble.one_sided
        self.free, self.fixed = ToyMinima(minimiser, ensemble, data, numbers, held=False), None
        if ensemble.values is not None:
            self.fixed = ToyMinima(minimiser, ensemble, data, numbers, held=True)
        first = self.fixed or self.free
        start = first.known[0]
        first.start_from(start[None])
        pressed = first.leave_saddles(start) if local and first.has_freedom else None
        if self.fixed:
            self.free.offer(first.everyone, first.points)
            if local:
                self.free.leave_saddles(start, pressed)

    @property
    def sides(self) -> list[ToyMinima]:
        return [self.fixed, self.free] if self.fixed else [self.free]

    def copy(self) -> "ToyFits":
        """The same fits, to be taken further on their own."""
        other = copy.copy(self)
        other.free, other.fixed = self.free.copy(), self.fixed and self.fixed.copy()
        return other

    def follow(self, plan: SearchPlan) -> None:
        """Try the data's other minima, and then the plan's hops. A toy that a hop helps tries them all again."""
        sides = [side for side in self.sides if side.has_freedom]
        for side in sides:
            # The free fit has begun at the fixed one, which lies in the valley of the data's best fit.
            is_tried = side is self.sides[0] or (plan.is_enough and len(sides) == 2)
            self.exchange(side, side.start_from(side.known[is_tried:]))
        for side in reversed(sides):
            toys, hops = side.everyone, [hop for hop in plan.hops if side.may_take(hop)]
            if side is self.fixed:  # its chi2 can fall by no more than the statistic
                toys = np.flatnonzero(~(self.statistics() < _STATISTICS[0]) | self._one_sided)
            for _ in range(_MOST_REPEATS):
                toys = side.hop(toys, hops)
                self.exchange(side, toys)

    def leave_level_ground(self) -> None:
        """Try random starts for the few toys whose fit has ended where chi2 is nearly level."""
        for side in self.sides:
            if side.has_freedom:
                self.exchange(side, side.start_at_random(side.level_toys(), _LEVEL_EFFORT))

    def search_at_random(self, efforts: tuple[Effort, Effort]) -> None:
        """Try random starts: the first effort for the fixed fit, and the second for the free one.

        The fixed chi2 can fall by no more than the statistic, so toys with a large one get most of its starts.
        """
        self.exchange(self.free, self.free.everyone)
        self._start_at_random(self.free, self.free.everyone, efforts[1])
        if self.fixed and self.fixed.has_freedom:
            with np.errstate(invalid="ignore"):
                times = np.searchsorted(_STATISTICS, self.fixed.chi2 - self.free.chi2)
            self._start_at_random(self.fixed, np.repeat(self.fixed.everyone, times), efforts[0])

    def _start_at_random(self, side: ToyMinima, toys: Ints, effort: Effort) -> None:
        """A toy that the starts help tries more."""
        for _ in range(_MOST_REPEATS):
            toys = side.start_at_random(toys, effort)
            self.exchange(side, toys)

    def exchange(self, side: ToyMinima, toys: Ints) -> None:
        """Start the other fit of some toys from their points on one side, and so back and forth while that helps."""
        for _ in range(_MOST_REPEATS):
            other = self.fixed if side is self.free else self.free
            if other is None or not other.has_freedom:
                return
            side, toys = other, other.offer(toys, side.points[toys])

    def statistics(self) -> Floats:
        """Fixed minus free chi2 of each toy, or its free chi2 if nothing is tested; NaN where a fit failed."""
        if self.fixed is None:
            return self.free.converged_chi2
        statistic = np.maximum(self.fixed.converged_chi2 - self.free.converged_chi2, 0)
        if self._one_sided:
            statistic *= self.free.points[:, self.fixed.columns[0]] <= self.fixed.points[:, self.fixed.columns[0]]
        return statistic

    def retry(self) -> None:
        """Give a longer try to each fit that has not converged."""
        if self.fixed:
            improved = self.fixed.retry()
            self.free.offer(improved, self.fixed.points[improved])
        self.free.retry()
