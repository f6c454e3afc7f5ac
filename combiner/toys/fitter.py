"""Throwing toys and fitting them. Everything here is plain data, so that it can be sent to another machine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.solver import Fits, Solver, StoppingRule
from combiner.likelihood.term import Term
from combiner.minima.curvature import natural_units
from combiner.minima.search import IMPROVEMENT
from combiner.minima.space import Space
from combiner.profiles.constraint import Constraint
from combiner.settings import Search, rng_for

# Toys take their noise from one random stream for each run of this many. Stores rely on it: never change it.
CHUNK = 250

_POOL = 4099
_RANDOM_STARTS = 2
_HOPS = 5
_RETRY_HOPS = 8
# A direction has no slope if its curvature or gradient, in natural units, is below this.
_NO_SLOPE = 1e-3


@dataclass(frozen=True, eq=False)
class ToyEnsemble:
    """One ensemble of toys: thrown around `expected`, and tested at `values` of the variables (None: not tested).

    `name` identifies it in a store, and `noise` names its random stream. The first of `fixed_starts` is where the
    toys are thrown. With `one_sided`, a toy whose best value lies above the tested one has the statistic zero.
    `observed` is the data's statistic, with which the toys are compared.
    """

    name: str
    noise: str
    expected: Floats
    values: Floats | None
    fixed_starts: Floats
    free_starts: Floats
    observed: float
    one_sided: bool = False


@dataclass(frozen=True, eq=False)
class ToyFitter:
    """A toy's result depends on the seed, the ensemble and the toy's number, and not on what else is fitted with it."""

    solver: Solver
    constraint: Constraint | None
    space: Space
    terms: list[Term]
    seed: int
    search: Search
    stopping: StoppingRule = StoppingRule(1e-4, 100)  # noqa: RUF009

    def throw(self, ensemble: ToyEnsemble, first: int, count: int) -> Floats:
        """The data of some toys. Each toy has one unit normal number for each observable."""
        chunks, shape = range(first // CHUNK, -(-(first + count) // CHUNK)), (CHUNK, len(ensemble.expected))
        data = np.array([rng_for(self.seed, "toys", ensemble.noise, chunk).standard_normal(shape) for chunk in chunks])
        for term in self.terms:
            data[..., term.rows] = term.throw(ensemble.expected[term.rows], data[..., term.rows])
        return np.vstack(list(data))[first % CHUNK :][:count]

    def statistics(self, ensemble: ToyEnsemble, first: int, count: int) -> Floats:
        """Fixed minus free chi2 of each toy, or its free chi2 if nothing is tested; NaN where a fit failed."""
        return self.fit(ensemble, first, count)[0]

    def fit(self, ensemble: ToyEnsemble, first: int, count: int) -> tuple[Floats, Floats]:
        """The statistics, and each toy's profiled point."""
        data, numbers = self.throw(ensemble, first, count), first + np.arange(count)
        free = _Best(self, data, numbers, None)
        if ensemble.values is None or self.constraint is None:
            self._search(free, ensemble.free_starts)
            return free.retried(), free.points
        fixed = _Best(self, data, numbers, ensemble.values)
        self._search(fixed, ensemble.fixed_starts)
        fixed.retried()
        free.offer(free.everyone, fixed.points)
        if self.search == "global":
            free.search(ensemble.free_starts)
            again = fixed.offer(fixed.everyone, free.points)
            free.offer(again, fixed.points[again])
        else:
            free.leave_saddles(ensemble.fixed_starts[0])
        statistic = np.maximum(fixed.retried() - free.retried(), 0)
        if ensemble.one_sided:
            statistic *= free.points[:, self.constraint.columns[0]] <= ensemble.values[0]
        return statistic, fixed.points

    def _search(self, best: "_Best", starts: Floats) -> None:
        if best.holds_everything:
            best.offer(best.everyone, np.tile(starts[0], (len(best.everyone), 1)))
        elif self.search == "global":
            best.search(starts)
        else:
            best.offer(best.everyone, np.tile(starts[0], (len(best.everyone), 1)))
            best.leave_saddles(starts[0])

    @cached_property
    def pool(self) -> tuple[Floats, Floats]:
        """Random points, and hops as points that are NaN where they change nothing. Toys pick by their number."""
        rng = rng_for(self.seed, "toy starts")
        return self.space.draw(rng, _POOL), self.space.hop(rng, np.full((_POOL, len(self.space.start)), np.nan))


class _Best:
    """The lowest minimum found so far for each toy, with the variables held at `values` or free."""

    def __init__(self, fitter: ToyFitter, data: Floats, numbers: Ints, values: Floats | None) -> None:
        self._fitter, self._data, self._numbers, self._values = fitter, data, numbers, values
        self.everyone = np.arange(len(data))
        self.points = np.tile(fitter.space.start, (len(data), 1))
        self.chi2 = np.full(len(data), np.inf)
        self._converged = np.zeros(len(data), dtype=bool)
        self._picked = 0 if values is None else _POOL // 2

    @property
    def holds_everything(self) -> bool:
        """Whether no parameter is left to fit."""
        constraint = self._fitter.constraint
        if self._values is None or constraint is None:
            return False
        return set(constraint.columns) == set(range(self.points.shape[1]))

    def search(self, starts: Floats) -> None:
        """The global search: from the data's minima, from random starts, and from hops while they help."""
        toys = self.everyone
        known = np.broadcast_to(starts, (len(toys), *starts.shape))
        self.offer(toys, np.concatenate([known, self._fitter.pool[0][self._pick(toys, _RANDOM_STARTS)]], axis=1))
        for _ in range(3):
            toys = self._hop(toys, _HOPS, self._fitter.stopping)

    def leave_saddles(self, start: Floats) -> None:
        """Fit again from nearby wherever a local fit from `start` may have stopped only because chi2 has no slope.

        That is so for every toy if the theory is stationary at `start`, as r**2 is at r = 0. It may be so for a toy
        whose own fit has taken a parameter to a limit or to zero.
        """
        space, domain = self._fitter.space, self._fitter.space.domain
        curvature = np.nan_to_num(self._fitter.solver.gauss_newton(start, self._data[0]), posinf=0, neginf=0)
        unit = natural_units(curvature, domain)
        eigenvalues, directions = np.linalg.eigh(curvature * np.outer(unit, unit))
        level = directions[:, eigenvalues < _NO_SLOPE]
        if level.size:
            # Projected random steps do not depend on the signs that the eigenvectors happen to have.
            steps = 0.1 * unit * (rng_for(0, "saddles").standard_normal((2, len(start))) @ level @ level.T)
            nearby = self.points[:, None] + np.vstack([steps, -steps])
            self.offer(self.everyone, np.clip(nearby, domain.lower, domain.upper))
        at_limit = (self.points <= domain.lower) | (self.points >= domain.upper)
        # Where chi2 has a slope against the limit, the fit has stopped for that reason.
        toys = np.flatnonzero(at_limit.any(axis=1))
        slopes = self._fitter.solver.evaluate(self.points[toys], self._data, toys)[1]
        at_limit[toys] &= ~(np.isfinite(slopes) & (np.abs(slopes) > _NO_SLOPE / unit))
        at_zero = ~space.periodic & (np.abs(self.points) < 0.01 * np.abs(start))
        suspect = (at_limit | at_zero) & (self.points != start)
        toys = np.flatnonzero(suspect.any(axis=1))
        self.offer(toys, np.where(suspect, 0.8 * self.points + 0.2 * start, self.points)[toys])

    def offer(self, toys: Ints, starts: Floats, stopping: StoppingRule | None = None) -> Ints:
        """Fit toys from one start each, or from a row of them, and return those that clearly improved."""
        if not len(toys):
            return toys
        stopping, each = stopping or self._fitter.stopping, 1 if starts.ndim == 2 else starts.shape[1]
        fits = self._minimise(starts.reshape(len(toys) * each, -1), np.repeat(toys, each), stopping)
        # Between two results that differ by less than they are accurate, the one that converged wins.
        rank = fits.chi2 + IMPROVEMENT * ~fits.converged
        best = each * np.arange(len(toys)) + rank.reshape(-1, each).argmin(axis=1)
        improved = toys[fits.chi2[best] < self.chi2[toys] - 10 * IMPROVEMENT]
        better = rank[best] < self.chi2[toys] + IMPROVEMENT * ~self._converged[toys]
        toys, best = toys[better], best[better]
        self.points[toys], self.chi2[toys], self._converged[toys] = (
            fits.points[best],
            fits.chi2[best],
            fits.converged[best],
        )
        return improved

    def retried(self) -> Floats:
        """chi2 after a longer try for each toy that has not converged, and NaN for those that still have not."""
        longer = StoppingRule(self._fitter.stopping.tolerance, 10 * self._fitter.stopping.most_iterations)
        failed = np.flatnonzero(~self._converged)
        self.offer(failed, self.points[failed], longer)
        self._hop(np.flatnonzero(~self._converged), _RETRY_HOPS, longer)
        return np.where(self._converged & np.isfinite(self.chi2), self.chi2, np.nan)

    def _hop(self, toys: Ints, count: int, stopping: StoppingRule) -> Ints:
        picks = self._pick(toys, count)
        if not len(toys):
            return toys
        hops = self._fitter.pool[1][picks]
        return self.offer(toys, np.where(np.isnan(hops), self.points[toys, None], hops), stopping)

    def _pick(self, toys: Ints, count: int) -> Ints:
        self._picked += count
        return (61 * self._numbers[toys, None] + self._picked + np.arange(count)) % _POOL

    def _minimise(self, starts: Floats, rows: Ints, stopping: StoppingRule) -> Fits:
        fitter = self._fitter
        if self._values is None or fitter.constraint is None:
            return fitter.solver.minimise(starts, self._data, fitter.space.domain, stopping, data_rows=rows)
        return fitter.constraint.minimise(starts, self._values, self._data, stopping, rows)
