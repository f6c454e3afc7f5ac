"""CLs from toys at some values, observed and expected, and where each falls below a level."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.profiles.constraint import Variable
from combiner.settings import rng_for
from combiner.toys.brackets import REPLICAS, Bracket, monte_carlo_error, significance, significance_error
from combiner.toys.counting import ROUNDING, fraction_bounds
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.planner import Profiled, ToyPlanner
from combiner.toys.runner import ToyRunner

SIGMAS = (-2, -1, 0, 1, 2)


@dataclass(frozen=True, eq=False)
class ClsPoint:
    """Counts under the tested value (row 0) and under the null (row 1).

    The columns of `above` and of `replicas` are for the data, and then for each expected quantile. `above` counts the
    toys at or above that statistic, and each row of `replicas` is CLs from redrawn toys.
    """

    value: float
    above: Ints
    toys: Ints
    failed: Ints
    replicas: Floats

    @property
    def cls(self) -> Floats:
        return _ratio(*(self.above / self.toys[:, None]))

    @property
    def cls_bounds(self) -> Floats:
        """The lowest and the highest observed CLs that the failed toys allow."""
        tested, null = fraction_bounds(self.above[:, 0], self.toys, self.failed)
        return np.where((null[::-1] == 0) & (tested > 0), 1.0, _ratio(tested, null[::-1]))


def cls_points(
    planner: ToyPlanner, background: Profiled, runner: ToyRunner, best: float, values: Sequence[float]
) -> Iterator[ClsPoint]:
    """A point for each value at which toys could be fitted, in no fixed order."""
    profiles = [planner.profile([value]) for value in values]
    reachable = [(value, own) for value, own in zip(values, profiles, strict=True) if np.isfinite(own.chi2[0])]

    def ensembles() -> Iterator[ToyEnsemble]:
        for value, profiled in reachable:
            tested, null = planner.ensemble(profiled), planner.ensemble(profiled, background.points[0], "/null")
            observed = tested.observed if best <= value else 0.0
            yield replace(tested, one_sided=True, observed=observed)
            yield replace(null, noise=null.name, one_sided=True, observed=observed)

    waiting: dict[int, tuple[list[Floats], list[Floats]]] = defaultdict(lambda: ([], []))
    for place, ensemble, statistics, _ in runner.run(planner.fitter(), ensembles(), 2 * len(reachable), "Toys"):
        row, hypothesis = divmod(place, 2)
        waiting[row][hypothesis].append(statistics)
        if sum(len(batch) for batches in waiting[row] for batch in batches) == 2 * len(runner.wanted):
            thrown = [np.concatenate(batches) for batches in waiting.pop(row)]
            if not any(np.isnan(each).all() for each in thrown):
                value, profiled = reachable[row]
                rng = rng_for(planner.minima.settings.seed, "limits", profiled.name)
                yield _counted(value, ensemble.observed, thrown, rng)


def _counted(value: float, observed: float, thrown: Sequence[Floats], rng: np.random.Generator) -> ClsPoint:
    tested, null = (np.sort(statistics[~np.isnan(statistics)]) for statistics in thrown)
    toys = np.array([len(tested), len(null)])
    failed = np.array([len(statistics) for statistics in thrown]) - toys

    def count_above(ranks: Ints) -> Ints:
        """Under each hypothesis, for the data's statistic and for those of the null toys with some ranks."""
        cuts = np.insert(null[ranks], 0, observed, axis=-1) - ROUNDING
        return np.array([len(each) - np.searchsorted(each, cuts) for each in (tested, null)])

    # A low limit comes from a high statistic.
    quantiles = np.array([NormalDist().cdf(-sigma) for sigma in SIGMAS])
    ranks = (quantiles * (len(null) - 1)).astype(int)
    # An expected limit takes its cut from the null toys, so other toys would give another cut. The same number of
    # them would be above it, apart from ties.
    redrawn = rng.binomial(len(null) - 1, quantiles, (REPLICAS, len(SIGMAS)))
    above = count_above(redrawn)
    low, high = np.moveaxis(fraction_bounds(above, toys[:, None, None], failed[:, None, None]), -1, 0)
    # In each replica, some fraction of the failed toys is above the cut. It is the same at every point.
    fractions = low + np.linspace(0, 1, REPLICAS)[:, None] * (high - low)
    counts = rng.binomial(toys[:, None, None], fractions)
    counts[1, :, 1:] = np.minimum(np.rint(fractions[1, :, 1:] * len(null)) + redrawn - ranks, len(null))
    return ClsPoint(value, count_above(ranks), toys, failed, _ratio(*(counts / toys[:, None, None])))


def _ratio(clsb: Floats, clb: Floats) -> Floats:
    return np.minimum(clsb / np.where(clb > 0, clb, np.nan), 1)


@dataclass(frozen=True, eq=False)
class ClsCurves:
    """The observed curve and the expected ones, through `points` at rising values."""

    points: Sequence[ClsPoint]
    alpha: float
    variable: Variable

    def next_values(self, aim: bool) -> list[float]:
        """Where toys are still needed to bracket the limits closely."""
        return [value for bracket in self._brackets() if bracket for value in bracket.next_values(aim)]

    def limits(self) -> Iterator[tuple[float | None, float | None]]:
        """Each curve's limit and its error."""
        for column, bracket in enumerate(self._brackets()):
            if bracket is None or bracket.is_too_wide(bracket.sigmas):
                yield None, None
                continue
            replicas = self._sigmas(np.array([point.replicas[:, column] for point in self.points]).T, column)
            # A replica that crosses the level outside the points counts as doing so at the outermost.
            outermost = np.where(replicas[:, -1] <= self._height, bracket.values[-1], bracket.values[0])
            ends = np.array([self._crossing(bracket.values, sigmas) for sigmas in replicas])
            ends = np.where(np.isnan(ends) & ~np.isnan(replicas[:, -1]), outermost, ends)
            shifts = ends[~np.isnan(ends)] - bracket.end
            error = monte_carlo_error(shifts) if len(shifts) else bracket.gap
            yield bracket.end, math.hypot(error, bracket.interpolation_error)

    @property
    def _height(self) -> float:
        return -NormalDist().inv_cdf(self.alpha / 2)

    def _brackets(self) -> Iterator[Bracket | None]:
        values = np.array([point.value for point in self.points])
        for column, curve in enumerate(np.array([point.cls for point in self.points]).T):
            sigmas = self._sigmas(curve, column)
            end, known = self._crossing(values, sigmas), ~np.isnan(sigmas)
            if np.isnan(end):
                yield None
                continue
            # At the limit, alpha times as many toys are above the cut under the tested value as under the null.
            above_null = max(self.points[np.abs(values - end).argmin()].above[1, column], 1)
            yield Bracket(
                values=values[known],
                sigmas=sigmas[known],
                smooth=values[known] / self.variable.width,
                has_toys=np.ones(known.sum(), dtype=bool),
                end=end,
                threshold=self._height,
                noise=significance_error(self.alpha, math.sqrt(self.alpha / above_null)),
                width=self.variable.width,
                best=self.variable.bounds[0],
            )

    def _sigmas(self, cls: Floats, column: int) -> Floats:
        """CLs as a significance. Where no toy is above the cut, half a toy is counted."""
        least = 0.5 / np.maximum([point.above[1, column] for point in self.points], 1)
        return significance(np.maximum(cls, np.minimum(least, self.alpha / 2)))

    def _crossing(self, values: Floats, sigmas: Floats) -> float:
        """Where CLs falls below alpha for the last time, by a straight line in significance; NaN if nowhere."""
        allowed = np.flatnonzero(sigmas <= self._height)
        if not len(allowed) or allowed[-1] + 1 == len(values) or np.isnan(sigmas[allowed[-1] + 1]):
            return math.nan
        pair = slice(allowed[-1], allowed[-1] + 2)
        return float(np.interp(self._height, sigmas[pair], values[pair]))
