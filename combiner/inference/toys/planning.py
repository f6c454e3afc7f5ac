"""Where toys are thrown, and where their fits start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Floats
from combiner.engine.solver import Solver
from combiner.inference.constraint import Constraint, Variable, make_constraint
from combiner.inference.landscape import FINE, IMPROVEMENT, ROUGH, Landscape
from combiner.inference.settings import stream
from combiner.inference.toys.fitter import Fitter, Plan

# A toy may prefer a minimum that lies this far above the data's best in chi2.
_REACH = 25.0
_MOST_STARTS = 8


@dataclass(frozen=True, eq=False)
class Profiled:
    """The data's distinct minima with the variables at `values`, lowest first. `name` is `values` as text."""

    name: str
    values: Floats
    points: Floats
    chi2: Floats


class Planner:
    """Profiles the data at each point on its own, so that toys do not depend on the rest of the grid."""

    def __init__(self, landscape: Landscape, variables: Sequence[Variable]) -> None:
        self.landscape = landscape
        self.variables = variables
        self.constraint: Constraint = make_constraint(landscape, variables)
        self._free_starts = landscape.seeds(_MOST_STARTS, _REACH)
        seeds = landscape.seeds(12)
        self._seeds = np.vstack([landscape.ambiguities.copies(seed)[:4] for seed in seeds])

    def fitter(self) -> Fitter:
        """Its solvers have one thread each: the cores share the toys among them."""
        landscape, settings = self.landscape, self.landscape.settings
        solver = Solver(landscape.solver.program)
        own = solver if self.constraint.solver is landscape.solver else Solver(self.constraint.solver.program)
        constraint, model = replace(self.constraint, solver=own), landscape.model
        return Fitter(solver, constraint, landscape.space, model.blocks, model.sides, settings.seed, settings.search)

    def profile(self, values: Sequence[float], known: Floats | None = None) -> Profiled:
        """`known` is the scan's point for these values. It is used only if this search finds nothing as low."""
        rounded = [
            f"{variable.inside(value) + 0.0:.12g}" for variable, value in zip(self.variables, values, strict=True)
        ]
        bounds = np.array([variable.bounds for variable in self.variables]).reshape(-1, 2).T
        name, exact = ",".join(rounded), np.array(rounded, dtype=float)
        exact = np.where(np.isclose(exact, np.clip(exact, *bounds), rtol=1e-11, atol=0), np.clip(exact, *bounds), exact)
        space, rng = self.landscape.space, stream(self.landscape.settings.seed, "plan", name)
        count = self.landscape.starts // (16 if len(values) == 1 else 64) + 8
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

    def plan(self, profiled: Profiled, truth: Floats | None = None, suffix: str = "") -> Plan:
        """Toys thrown at the profiled point, or at another `truth`, and tested at the profiled values."""
        # A free minimum that has no counterpart at these values in the data may well have one in a toy.
        others = self._free_starts[1 : 1 + _MOST_STARTS - len(profiled.points)]
        starts = np.vstack([profiled.points, others] if truth is None else [truth, profiled.points, others])
        expected = self.landscape.model.predict(starts[0])
        return Plan(profiled.name + suffix, profiled.name, expected, profiled.values, starts, self._free_starts)

    def untested(self) -> Plan:
        """Toys thrown at the best fit, of which only the free chi2 is wanted."""
        best = self.landscape.best.point
        return Plan("best", "best", self.landscape.model.predict(best), None, best[None], self._free_starts)

    def statistic(self, profiled: Profiled) -> float:
        """The data's fixed minus free chi2."""
        return max(0.0, float(profiled.chi2[0]) - self.landscape.best.chi2)

    def _minima(self, starts: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The lowest results of different depth. Equally deep ones are mostly copies, or lie in one flat valley."""
        data = self.landscape.model.values
        for effort, apart, most in ((ROUGH, 0.003, 2 * _MOST_STARTS), (FINE, 0.003, _MOST_STARTS)):
            fits = self.constraint.minimise(starts, values, data, effort)
            order = fits.chi2.argsort(kind="stable")
            order = order[: max(1, int((fits.chi2 < fits.chi2.min() + _REACH).sum()))]
            order = order[np.r_[True, np.diff(fits.chi2[order]) > apart]][:most]
            starts = fits.points[order]
        return starts, fits.chi2[order]
