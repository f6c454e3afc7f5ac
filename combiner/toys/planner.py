"""Where toys are thrown, and where their fits start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from combiner.arrays import Floats
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver, StoppingRule
from combiner.minima.search import FINE, IMPROVEMENT, ROUGH, Minima
from combiner.profiles.constraint import Constraint, Variable, make_constraint
from combiner.settings import rng_for
from combiner.toys.counting import ROUNDING
from combiner.toys.ensemble import SearchPlan, ToyEnsemble
from combiner.toys.fitter import ToyFitter
from combiner.toys.minima import Minimiser
from combiner.toys.stand_ins import depth_of_stand_ins, poor_stand_ins

# A toy may prefer a minimum that lies this far above the data's best in chi2.
_REACH = 25.0
_MOST_STARTS = 8

# The pilot of a large model takes seconds, so later runs of toys from the same minima reuse its plan.
_model_plans: WeakKeyDictionary[Minima, dict[tuple[str, bytes, bytes], SearchPlan]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Profiled:
    """The data's distinct minima with the variables at `values`, lowest first. `name` is `values` as text."""

    name: str
    values: Floats
    points: Floats
    chi2: Floats


class ToyPlanner:
    """Profiles the data at each point on its own, so that toys do not depend on the rest of the grid."""

    def __init__(self, minima: Minima, variables: Sequence[Variable]) -> None:
        self.minima = minima
        self.variables = variables
        self.constraint: Constraint = make_constraint(minima, variables)
        self._free_starts = minima.seeds(_MOST_STARTS, _REACH)
        seeds = minima.seeds(12)
        self._seeds = np.vstack([minima.ambiguities.copies(seed)[:4] for seed in seeds])
        self._fitter: ToyFitter | None = None

    def fitter(self) -> ToyFitter:
        """Its solvers have one thread each: the cores share the toys among them."""
        if self._fitter is None:
            plain, plans = self.plain_fitter(), _model_plans.setdefault(self.minima, {})
            key = plain.search, self.minima.best.point.tobytes(), self._free_starts.tobytes()
            if key not in plans:
                plans[key] = plain.piloted(self.untested()).model_plan
            self._fitter = replace(plain, model_plan=plans[key])
        return self._fitter

    def plain_fitter(self) -> ToyFitter:
        minima, model, domain = self.minima, self.minima.model.in_toys, self.minima.space.domain
        programs = [minima.solver.program, self.constraint.solver.program]
        derived = [variable.quantity for variable in self.variables if variable.column is None]
        if model is not minima.model:
            softening = minima.conditioning.softening if minima.conditioning else None
            programs = [compile_model(model, held, softening) for held in ([], derived)[: 1 + bool(derived)]]
        solver = Solver(programs[0])
        own = Solver(programs[-1]) if derived else solver
        notices = [warning for term in model.terms for warning in term.toy_warnings()]
        notices += poor_stand_ins(minima, solver, [variable.quantity for variable in self.variables])
        steps = minima.best.surroundings(rng_for(0, "errors"), domain, count=256) - minima.best.point
        errors = np.clip(np.sqrt(np.square(steps).mean(axis=0)), 1e-15 * domain.scale, domain.scale / 4)
        # A toy of counts that equals the data must tie with it.
        tolerance = ROUNDING / 10 if model.is_discrete else 1e-4
        minimiser = Minimiser(
            solver=solver,
            constraint=replace(self.constraint, solver=own),
            space=minima.space,
            ambiguities=minima.ambiguities,
            errors=errors,
            seed=minima.settings.seed,
            stopping=StoppingRule(tolerance, 100),
        )
        evaluator = Solver(compile_model(model, derivatives=False))
        return ToyFitter(minimiser, evaluator, model.terms, minima.settings.search, notices=tuple(notices))

    def profile(self, values: Sequence[float], known: Floats | None = None) -> Profiled:
        """`known` is the scan's point for these values. It is used only if this search finds nothing as low."""
        rounded = [own.as_text(own.inside(value)) for own, value in zip(self.variables, values, strict=True)]
        bounds = np.array([variable.bounds for variable in self.variables]).reshape(-1, 2).T
        name, exact = ",".join(rounded), np.array(rounded, dtype=float)
        exact = np.where(np.isclose(exact, np.clip(exact, *bounds), rtol=1e-11, atol=0), np.clip(exact, *bounds), exact)
        space, rng = self.minima.space, rng_for(self.minima.settings.seed, "plan", name)
        count = self.minima.starts // (16 if len(values) == 1 else 64) + 8
        points, chi2 = self._minima(np.vstack([self._seeds, space.draw(rng, count)]), exact)
        for _ in range(6):
            before = chi2[0]
            points, chi2 = self._minima(np.vstack([points, space.hop(rng, np.tile(points[0], (count // 2, 1)))]), exact)
            if not chi2[0] < before - IMPROVEMENT:
                break
        if (
            known is not None
            and np.isfinite(known).all()
            and self._minima(known[None], exact)[1][0] < chi2[0] - IMPROVEMENT
        ):
            points, chi2 = self._minima(np.vstack([known, points]), exact)
        return Profiled(name, exact, points, chi2)

    def ensemble(self, profiled: Profiled, truth: Floats | None = None, suffix: str = "") -> ToyEnsemble:
        """Toys thrown at the profiled point, or at another `truth`, and tested at the profiled values."""
        # A free minimum that has no counterpart at these values in the data may well have one in a toy.
        others = self._free_starts[1 : 1 + _MOST_STARTS - len(profiled.points)]
        starts = np.vstack([profiled.points, others] if truth is None else [truth, profiled.points, others])
        expected = self.minima.model.predict(starts[0])
        return ToyEnsemble(
            name=profiled.name + suffix,
            noise=profiled.name,
            expected=expected,
            values=profiled.values,
            fixed_starts=starts,
            free_starts=self._free_starts,
            observed=max(0.0, float(profiled.chi2[0]) - self.minima.best.chi2),
        )

    def untested(self) -> ToyEnsemble:
        """Toys thrown at the best fit, of which only the free chi2 is wanted."""
        best = self.minima.best
        expected = self.minima.model.predict(best.point)
        observed = best.chi2 + depth_of_stand_ins(self.minima)
        return ToyEnsemble("best", "best", expected, None, best.point[None], self._free_starts, observed)

    def _minima(self, starts: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The lowest results of different depth. Equally deep ones are mostly copies, or lie in one flat valley."""
        data = self.minima.model.values
        for stopping, apart, most in ((ROUGH, 0.003, 2 * _MOST_STARTS), (FINE, 0.003, _MOST_STARTS)):
            fits = self.constraint.minimise(starts, values, data, stopping)
            order = fits.chi2.argsort(kind="stable")
            order = order[: max(1, int((fits.chi2 < fits.chi2.min() + _REACH).sum()))]
            order = order[np.r_[True, np.diff(fits.chi2[order]) > apart]][:most]
            starts = fits.points[order]
        return starts, fits.chi2[order]
