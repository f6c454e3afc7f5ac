"""The Feldman-Cousins construction in the whole parameter space, projected on the scanned variables.

A point is in the region if enough toys, thrown and tested at that point, have a delta chi2 at or above the data's.
So a value of the variables is in the projection if the largest p among the points with that value is large enough.
Small samples of trial toys find that point. Other toys then measure its p, which the choice therefore does not bias.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.constraint import Constraint
from combiner.settings import rng_for
from combiner.toys.counting import ROUNDING, ToyCounter
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.fitter import ToyFitter
from combiner.toys.p_values import ToyCounts, counts_at
from combiner.toys.planner import Profiled, ToyPlanner
from combiner.toys.runner import ToyRunner
from combiner.toys.slices import Slice

TRIAL_TOYS = 500

# Trial points at one value of the variables, for each parameter that is not scanned.
_MOST_TRIALS = 12
_DISCRETE_TRIALS = 16
# So many values are searched side by side.
_GROUP = 64
# Points are looked at up to this many times the data's statistic at the profiled point, or more if the critical
# value is unusually low there.
_CEILING = 2.0
# What is assumed of the logarithm of the critical value until trials say more: by how much it varies, and over what
# distance, in errors of the observables. `_SCATTER` is the noise in the difference between two nearby trials.
_VARIATION = 0.2
_DISTANCE = 2.0
_SCATTER = 0.005
# As shares of the critical value: the search ends if no point is expected to gain the first, and the user is told
# if it has to end while one may gain the second.
_SMALL_GAIN = 0.001
_LARGE_GAIN = 0.02


@dataclass(frozen=True, eq=False)
class RegionCounts(ToyCounts):
    """Each row's toys were thrown and tested at its row of `points`, where the data's statistic is `observed`.

    `gain` is by what share of the critical value another point was still expected to do better.
    """

    points: Floats
    observed: Floats
    gain: Floats


def region_points(planner: ToyPlanner, runner: ToyRunner, values: Floats, known: Floats) -> RegionCounts:
    """Toys at the point with the largest p, for each row of `values`. `known` is as for `toy_points`."""
    rows, fitter = np.flatnonzero(np.isfinite(known).all(axis=1)), _whole_space_fitter(planner)
    ensembles, gain = [], np.zeros(len(values))
    for begin in range(0, len(rows), _GROUP):
        group = rows[begin : begin + _GROUP]
        searches = [_LargestP(planner, planner.profile(values[row], known[row])) for row in group]
        _run_trials(searches, fitter, runner.for_trials(TRIAL_TOYS))
        ensembles += [search.final_ensemble() for search in searches]
        gain[group] = [search.gain for search in searches]
    counter = ToyCounter(len(rows), runner.run(fitter, ensembles, len(rows), "Toys"))
    points, observed = np.full(known.shape, np.nan), np.full(len(values), np.nan)
    for row, ensemble in zip(rows, ensembles, strict=True):
        points[row], observed[row] = planner.minima.space.wrap(ensemble.fixed_starts[0]), ensemble.observed
    return RegionCounts(**vars(counts_at(values, rows, counter)), points=points, observed=observed, gain=gain)


def region_warnings(planner: ToyPlanner, counts: RegionCounts, places: Sequence[str]) -> Iterator[Notice]:
    """`places` names each row of the counts."""
    minima = planner.minima
    if (counts.gain > _LARGE_GAIN).any():
        yield Failure(
            "region-search-unfinished",
            f"The search for the largest p-value did not converge at {int((counts.gain > _LARGE_GAIN).sum())} of the "
            f"points, and was furthest from converging at {places[int(counts.gain.argmax())]}. "
            "The projection may be too small there. "
            f"Give the parameters 'limits', or use {option_text('method', 'plugin')}.",
        )
    if minima.model.is_discrete and len(minima.model.free) > len(planner.variables):
        yield Remark(
            "region-discrete",
            "With counts, the p-value jumps from one point of the parameter space to the next. The largest p-value "
            "was taken over a sample of points, so thin spikes of the region may be missing from its projection.",
        )


def _whole_space_fitter(planner: ToyPlanner) -> ToyFitter:
    """Its statistic is chi2 with every parameter fixed, minus the lowest chi2."""
    fitter, columns = planner.fitter(), tuple(range(len(planner.minima.model.free)))
    held = Constraint(fitter.minimiser.solver, planner.minima.space.domain, columns, np.empty(0), np.empty(0))
    return replace(fitter, minimiser=replace(fitter.minimiser, constraint=held))


def _run_trials(searches: Sequence["_LargestP"], fitter: ToyFitter, runner: ToyRunner) -> None:
    """In each round, every search that has not ended tries one more point."""
    while searches := [search for search in searches if search.wanted is not None]:
        statistics: list[list[Floats]] = [[] for _ in searches]
        for batch in runner.run(fitter, [search.trial() for search in searches], len(searches), "Trial toys"):
            statistics[batch.place].append(batch.statistics)
        for search, batches in zip(searches, statistics, strict=True):
            search.record(np.concatenate(batches))


class _LargestP:
    """Looks for the largest p at one value of the variables, whatever other values are scanned.

    That is where the data's statistic is lowest relative to the toys' critical value. The first is known everywhere.
    The second changes slowly, so a Gaussian process interpolates its logarithm between the trials, and the next trial
    is at the point that is expected to gain most. All trials share their random numbers, so noise mostly cancels.
    Points are known by their place in the slice, and `wanted` is the next to try.
    """

    def __init__(self, planner: ToyPlanner, profiled: Profiled) -> None:
        self._planner, self._profiled = planner, profiled
        self._rng = rng_for(planner.minima.settings.seed, "region", profiled.name)
        self._slice = Slice(planner, profiled, self._rng)
        self._parameters = len(planner.minima.model.free)
        self._loose = self._parameters - len(planner.constraint.held)
        self._tried: list[int] = []
        self._log_critical: list[float] = []
        self._p: list[float] = []
        self._ceiling = 0.0
        self._best, self.gain = 0, 0.0
        self._extra: list[int] | None = None
        self.wanted: int | None = 0 if self._loose and ROUNDING < self._slice.observed[0] < np.inf else None

    def trial(self) -> ToyEnsemble:
        assert self.wanted is not None
        return self._ensemble(self.wanted, f"{self._profiled.name}/trials")

    def final_ensemble(self) -> ToyEnsemble:
        """It has the random numbers that Plugin has at these values."""
        return self._ensemble(self._best, self._profiled.name)

    def record(self, statistics: Floats) -> None:
        """Take the toys of the `wanted` point, and choose the next."""
        assert self.wanted is not None
        statistics = np.sort(statistics[~np.isnan(statistics)])
        if len(statistics) < TRIAL_TOYS / 2:  # most fits failed, so nothing is known of this point
            self.wanted, self.gain = None, np.inf
            return
        self._tried.append(self.wanted)
        self._p.append(float(np.mean(statistics >= self._slice.observed[self.wanted] - ROUNDING)))
        self._log_critical.append(self._log_critical_value(statistics))
        if len(self._tried) == 1:
            self._fill_slice()
        if self._extra is None:
            self.wanted = self._most_promising()
            if self.wanted is None and self._planner.minima.model.is_discrete:
                self._extra = self._near_best()
        if self._extra is not None:
            self._best = self._tried[int(np.argmax(self._p))]
            self.wanted = self._extra.pop() if self._extra else None

    def _ensemble(self, place: int, noise: str) -> ToyEnsemble:
        point = self._slice.points[place]
        return replace(
            self._planner.ensemble(self._profiled, point),
            name=f"{noise}/{place}",
            noise=noise,
            values=point,
            fixed_starts=point[None],
            observed=float(self._slice.observed[place]),
        )

    def _log_critical_value(self, rising: Floats) -> float:
        """The toys' quantiles over those of chi2, averaged around the p of the first trial."""
        from scipy.special import chdtri, ndtri

        tails = 1 - (np.arange(len(rising)) + 0.5) / len(rising)
        weights = np.exp(-0.5 * np.square((ndtri(tails) - ndtri(np.clip(self._p[0], 0.04, 0.9))) / 0.5))
        return float(np.log(max(weights @ rising / (weights @ chdtri(self._parameters, tails)), 1e-3)))

    def _fill_slice(self) -> None:
        own = self._slice
        self._ceiling = _CEILING * own.observed[0] / np.clip(np.exp(self._log_critical[0]), 0.25, 0.8)
        for _ in range(6):
            own.spread(own.points[own.observed < self._ceiling], 50 * self._loose, self._ceiling)

    def _estimates(self) -> tuple[Floats, Floats]:
        """At each point, the logarithm of the data's statistic over the critical value, and its uncertainty."""
        from scipy.spatial.distance import cdist

        own, measured = self._slice, np.array(self._log_critical)
        apart = np.sqrt(3) * cdist(own.pulls, own.pulls[self._tried]) / _DISTANCE
        variance = max(_VARIATION, float(np.ptp(measured)) / 2) ** 2
        covariance = variance * (1 + apart) * np.exp(-apart)
        weights = np.linalg.solve(covariance[self._tried] + _SCATTER**2 * np.eye(len(measured)), covariance.T).T
        log_critical = measured[0] + weights @ (measured - measured[0])
        left = np.maximum(variance - (weights * covariance).sum(axis=1), 1e-12)
        return np.log(np.maximum(own.observed, ROUNDING)) - log_critical, np.sqrt(left)

    def _most_promising(self) -> int | None:
        from scipy.special import ndtr

        own = self._slice
        own.spread(own.points[self._estimates()[0].argsort()[:4]], 30 * self._loose, self._ceiling, reach=0.3)
        height, error = self._estimates()
        self._best = int((height + error).argmin())
        lead = (height[self._best] - height) / error
        gains = error * (lead * ndtr(lead) + np.exp(-0.5 * lead**2) / np.sqrt(2 * np.pi))
        gains[self._tried] = 0
        self.gain = float(gains.max())
        if self.gain < _SMALL_GAIN or len(self._tried) >= _MOST_TRIALS * self._loose:
            return None
        return int(gains.argmax())

    def _near_best(self) -> list[int]:
        """More points to try if p has steps, which the interpolation smooths away."""
        height = self._estimates()[0]
        near = np.setdiff1d(np.flatnonzero(height < height[self._best] + 0.25), self._tried)
        return self._rng.permutation(near)[: _DISCRETE_TRIALS * self._loose].tolist()
