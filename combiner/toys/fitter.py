"""Throwing toys and fitting them. Everything here is plain data, so that it can be sent to another machine."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.solver import Solver
from combiner.likelihood.term import Term
from combiner.notices import Notice
from combiner.settings import Search, rng_for
from combiner.toys.ensemble import SearchPlan, ToyEnsemble
from combiner.toys.minima import THOROUGH, Minimiser
from combiner.toys.pilot import common_hops, float32_holds, tested_plan
from combiner.toys.search import ToyFits

# Toys take their noise from one random stream for each run of this many. Stores rely on it: never change it.
CHUNK = 250
# More would not stay in the processor's cache.
_CHUNKS_AT_ONCE = 8

# A model with fewer instructions gains nothing from float32, or from dropping its random search.
_LEAST_INSTRUCTIONS = 200
# A toy is fitted again in float64 if its chi2 in float32 is off by more than this.
_LARGEST_ROUNDING = 0.01
# A direction is flat if chi2 rises by less than this over the parameters' errors.
_FLAT = 1e-3


@dataclass(frozen=True, eq=False)
class ToyFitter:
    """A toy's result depends on the seed, the ensemble and the toy's number, and not on what else is fitted with it.

    `evaluator` gives chi2 without its derivatives, and each ensemble's plan starts from the `model_plan`.
    `notices` say in what way the toys are approximate.
    """

    minimiser: Minimiser
    evaluator: Solver
    terms: list[Term]
    search: Search
    model_plan: SearchPlan = SearchPlan()  # noqa: RUF009
    notices: tuple[Notice, ...] = ()

    def throw(self, ensemble: ToyEnsemble, first: int, count: int) -> Floats:
        """The data of some toys. Each toy has one unit normal number for each observable."""
        chunks, shape = range(first // CHUNK, -(-(first + count) // CHUNK)), (CHUNK, len(ensemble.expected))
        normal = np.empty((len(chunks), *shape))
        for chunk, own in zip(chunks, normal, strict=True):
            rng_for(self.minimiser.seed, "toys", ensemble.noise, chunk).standard_normal(out=own)
            if ensemble.strata:
                own[:] = ensemble.strata.placed(own, chunk * CHUNK + np.arange(CHUNK))
        for start in range(0, len(chunks), _CHUNKS_AT_ONCE):
            part = normal[start : start + _CHUNKS_AT_ONCE]
            part[:] = self._data(ensemble, part)
        return normal.reshape(-1, shape[1])[first % CHUNK :][:count]

    def _data(self, ensemble: ToyEnsemble, normal: Floats) -> Floats:
        """The terms work faster if each observable's numbers lie together in memory."""
        columns = normal.mT.copy()
        for term in self.terms:
            columns[..., term.rows, :] = term.throw(ensemble.expected[term.rows], columns.take(term.rows, -2).mT).mT
        return columns.mT

    def steepest_noise(self, ensemble: ToyEnsemble, gradient: Floats) -> Floats:
        """The unit vector of noise that most moves the fitted value of a quantity, if the model is taken as linear.

        `gradient` is the quantity's, where the toys are thrown.
        """
        steps, errors = np.eye(len(ensemble.expected)), self.minimiser.errors
        data = self._data(ensemble, np.vstack([steps, -steps]))
        points = np.tile(ensemble.fixed_starts[0], (len(data), 1))
        up, down = np.split(self.minimiser.solver.evaluate(points, data, np.arange(len(data)))[1], 2)
        with np.errstate(all="ignore"):
            pulls, gradient = (np.nan_to_num(own * errors, posinf=0, neginf=0) for own in ((down - up) / 4, gradient))
            left, sizes, right = np.linalg.svd(pulls, full_matrices=False)
            direction = left @ (sizes / (sizes**2 + _FLAT) * (right @ gradient))
            direction /= np.linalg.norm(direction)
        return direction if np.isfinite(direction).all() else steps[0]

    @property
    def _is_large(self) -> bool:
        return self.minimiser.solver.program.code.instruction_count >= _LEAST_INSTRUCTIONS

    def piloted(self, untested: ToyEnsemble) -> "ToyFitter":
        """The fitter with the plan that pilot toys at the best fit give."""
        if self.minimiser.solver.is_ill_conditioned:
            return self
        # A toy of counts that equals the data must tie with it exactly, which needs float64.
        may_tie = any(term.is_discrete for term in self.terms)
        may_try = self._is_large and not may_tie and self.minimiser.space.domain.suits_float32
        holds = may_try and float32_holds(partial(self._pilot, untested, "float32"), self.minimiser)
        precision = "float32" if holds else "float64"
        hops = common_hops(partial(self._pilot, untested, precision)) if self.search == "global" else ()
        return replace(self, model_plan=SearchPlan(precision, hops))

    @property
    def plans_each_ensemble(self) -> bool:
        return self.search == "global" and self._is_large and not self.minimiser.solver.is_ill_conditioned

    def plan(self, ensemble: ToyEnsemble) -> SearchPlan:
        """The shortcuts that hold for an ensemble. They depend on nothing but it, the model and the seed."""
        plan = self.model_plan
        if not self.plans_each_ensemble:
            return plan
        if plan.precision == "float32" and not float32_holds(partial(self._pilot, ensemble, "float32"), self.minimiser):
            plan = replace(plan, precision="float64")
        # Stratified toys are so few that testing the hops would take longer than random starts do.
        return plan if ensemble.strata else tested_plan(plan, partial(self._pilot, ensemble, plan.precision))

    def _pilot(self, ensemble: ToyEnsemble, precision: str, name: str, count: int, inflation: float) -> ToyFits:
        rng = rng_for(self.minimiser.seed, "pilot", ensemble.noise, name)
        data = self._data(ensemble, inflation * rng.standard_normal((count, len(ensemble.expected)))).copy()
        return ToyFits(self._minimisers[precision], ensemble, data, rng.integers(2**31, size=count), False)

    def statistics(self, ensemble: ToyEnsemble, first: int, count: int, plan: SearchPlan | None = None) -> Floats:
        """Fixed minus free chi2 of each toy, or its free chi2 if nothing is tested; NaN where a fit failed."""
        return self.fit(ensemble, first, count, plan)[0]

    def fit(
        self, ensemble: ToyEnsemble, first: int, count: int, plan: SearchPlan | None = None
    ) -> tuple[Floats, Floats]:
        """The statistics, and each toy's profiled and free point. Without a `plan`, the ensemble's is made first."""
        data, numbers = self.throw(ensemble, first, count), first + np.arange(count)
        return self._fit(ensemble, data, numbers, plan or self.plan(ensemble))

    def _fit(self, ensemble: ToyEnsemble, data: Floats, numbers: Ints, plan: SearchPlan) -> tuple[Floats, Floats]:
        fits = ToyFits(self._minimisers[plan.precision], ensemble, data, numbers, self.search == "local")
        if self.search == "global":
            fits.follow(plan)
            if plan.is_enough:
                fits.leave_level_ground()
            else:
                fits.search_at_random(THOROUGH)
        fits.retry()
        doubtful = np.zeros(len(data), dtype=bool)
        for side in fits.sides:
            side.fail_at_edges()
            if side.precision == "float32":
                exact = self.evaluator.chi2(side.points, data, side.everyone)
                doubtful |= ~(np.abs(exact - side.converged_chi2) < _LARGEST_ROUNDING)
                side.chi2 = exact
        statistics, points = fits.statistics(), np.stack([side.points for side in fits.sides], axis=1)
        if doubtful.any():
            careful = replace(plan, precision="float64", is_enough=False)
            statistics[doubtful], points[doubtful] = self._fit(ensemble, data[doubtful], numbers[doubtful], careful)
        return statistics, points

    @cached_property
    def _minimisers(self) -> dict[str, Minimiser]:
        return {"float64": self.minimiser, "float32": self.minimiser.in_float32()}
