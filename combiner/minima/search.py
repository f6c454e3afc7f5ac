"""All minima of a model's chi2, found with no hand-tuned starts."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.program import compile_model
from combiner.engine.solver import Fits, Solver, StoppingRule
from combiner.errors import FitError, input_error
from combiner.expressions.quantity import Quantity
from combiner.minima.ambiguities import find_ambiguities
from combiner.minima.conditioning import IllConditioning, ill_conditioning, is_blurred, vanishing_divisors
from combiner.minima.curvature import Minimum, examine, held_by_empty_bins, only_looks_flat, units_at
from combiner.minima.doubts import table_doubts
from combiner.minima.screening import StartFilter, is_large, make_start_filter
from combiner.minima.secants import across_tables
from combiner.minima.space import into_period, made_finite, make_space, start_of_period
from combiner.model.model import Model
from combiner.notices import Notice
from combiner.settings import Settings, rng_for

ROUGH = StoppingRule(1e-4, 150)
FINE = StoppingRule(1e-9, 1000)
EXACT = StoppingRule(1e-13, 3000)

# Differences in chi2: a lower minimum and not noise; equally good; too high to matter to a usual interval.
IMPROVEMENT = 1e-3
TIE = 1e-6
RELEVANT = 36.0

_MOST_KEPT = 96
_MOST_TIED = 16
_QUIET_ROUNDS = 2
_MOST_FAR_SEARCHES = 3
_SCREEN_TRIALS = 32
_FIRST_DRAWS = 30


class Minima:
    """The distinct minima found so far: `points`, folded into the parameters' ranges, by rising `chi2`.

    `hints` are points of the same parameters to try as well, such as the minima of a similar model. In a large model,
    the starts after the first few go through the `screen`. `solver` saves compiling the model.
    """

    def __init__(
        self, model: Model, settings: Settings, hints: Floats | None = None, solver: Solver | None = None
    ) -> None:
        model.refuse_planned()
        self.model = model
        self.settings = settings
        self.solver = solver or Solver(compile_model(model), settings.threads)
        self.starts = settings.starts or int(np.clip(15e6 // self.solver.program.code.instruction_count, 600, 4000))
        self.conditioning: IllConditioning | None = None
        self._height = RELEVANT
        self._rng = rng_for(settings.seed, "minima")
        self._begin(np.empty((0, len(model.free))) if hints is None else hints)
        if self._adopt_careful_solver(self.points[0]):
            self._begin(self.points, known=self.points[0])
        self.best = self._search()
        if self._adopt_careful_solver(self.best.point) or self.space.scale_is_wrong(self.best.point):
            self._begin(self.points, known=self.best.point)
            self.best = self._search()
        self._search_far()
        divides_by_zero = vanishing_divisors(model, self.best.point, self.space.defined)
        self.runs_away = not divides_by_zero and only_looks_flat(model, self.best, self.space.domain)

    def continued(self, settings: Settings) -> Self:
        """These minima in a later call, with its threads, its progress and its settings for toys."""
        self.settings, self.solver.threads = settings, settings.threads
        return self

    def copy_for(self, model: Model) -> Self:
        """These minima and their solver for a model with the same digest. What the copy finds stays with it."""
        other = copy.copy(self)
        other.model, other._rng = model, copy.deepcopy(self._rng)
        return other

    def _begin(self, hints: Floats, known: Floats | None = None) -> None:
        """Lay out the space, around a `known` minimum if there is one, and fit from the hints and random starts."""
        model, errors = self.model, self.conditioning.errors if self.conditioning else None
        self.space = space = make_space(model, self.solver, known, errors)
        self.ambiguities = find_ambiguities(model, space)
        self.points: Floats = hints[:0]
        self.chi2: Floats = np.empty(0)
        draws = made_finite(model, self.solver, space.draw(self._rng, self.starts), space.defined)
        starts = np.vstack([hints, space.start, space.known_minima, draws])
        vars(self).pop("screen", None)
        if is_large(self.solver):
            first = len(starts) - len(draws) + (0 if len(hints) else _FIRST_DRAWS)
            fits = self.minimise(starts[:first], ROUGH)
            if np.isfinite(fits.chi2).any() and first < len(starts):
                self._keep(fits)
                starts = starts[first:]
        self._keep(self._explore(starts))

    @cached_property
    def screen(self) -> StartFilter | None:
        """The quick way through many starts, if the model is large enough to need one."""
        if not is_large(self.solver) or not self.model.free:
            return None
        trials = self.space.hop(rng_for(0, "screen"), np.tile(self.points[0], (_SCREEN_TRIALS, 1)))
        return make_start_filter(self.solver, self.model.values, self.space.domain, trials)

    def _explore(self, starts: Floats) -> Fits:
        """Rough fits, of which only those matter that end low enough to be kept."""
        if len(self.chi2) and self.screen:
            ceilings = np.full(len(starts), self.chi2[0] + self._height + 1)
            return self.screen.minimise(starts, self.model.values, self.space.domain, ROUGH, (), None, ceilings)
        return self.minimise(starts, ROUGH)

    def _adopt_careful_solver(self, point: Floats) -> bool:
        """If the model turns out to be ill-conditioned, change to the solver for that, and say so."""
        if self.conditioning:
            return False
        self.conditioning = ill_conditioning(self.model, self.solver, self.space.domain, point)
        if self.conditioning:
            self.solver = self.solver_holding([])
        return self.conditioning is not None

    def _search_far(self) -> None:
        """Where the data leave parameters undetermined, lower minima may lie far outside their ranges."""
        for _ in range(_MOST_FAR_SEARCHES):
            if not len(self.undetermined):
                return
            count, seeds = self.starts // 8, self.seeds(8)
            origins = np.vstack([seeds[np.arange(count) % len(seeds)], self.space.draw(self._rng, count)])
            fits = self.minimise(self.space.far_outside(self._rng, origins, self.undetermined), ROUGH)
            lowest = fits.chi2.argsort()[:16]
            if not self.improve(fits.points[lowest[fits.chi2[lowest] < self.best.chi2 - IMPROVEMENT]]):
                return

    @property
    def undetermined(self) -> Ints:
        """The columns of the parameters that may go anywhere: neither the data nor limits keep them near their box."""
        best, domain = self.best, self.space.domain
        unbounded = np.isinf(domain.upper - domain.lower) & ~self.space.periodic
        return np.flatnonzero(unbounded & (best.is_flat | (best.errors > domain.scale)))

    def solver_holding(self, quantities: Sequence[Quantity]) -> Solver:
        """A solver of chi2 with a penalty on each of some quantities."""
        softening = self.conditioning.softening if self.conditioning else None
        return Solver(compile_model(self.model, quantities, softening), self.solver.threads)

    def reach(self, height: float) -> None:
        """Know the minima up to this far above the best in chi2."""
        if height > self._height:
            self._height = height
            starts = np.vstack([self.space.known_minima, self.space.draw(self._rng, self.starts)])
            self._keep(self.minimise(starts, ROUGH))
            self._hop()
            self.improve(self.points[:1])

    def improve(self, starts: Floats) -> bool:
        """Fit from more starts. If one leads below the best minimum, redo the search from there and say so."""
        ceilings = np.full(len(starts), self.best.chi2 + 1) if is_large(self.solver) else None
        fits = self.solver.minimise(starts, self.model.values, self.space.domain, FINE, ceilings=ceilings)
        if not (fits.chi2 < self.best.chi2 - TIE * 100).any():
            return False
        self._keep(fits)
        self.best = self._search()
        vars(self).pop("solutions", None)
        return True

    def minimise(self, starts: Floats, stopping: StoppingRule) -> Fits:
        return self.solver.minimise(starts, self.model.values, self.space.domain, stopping)

    def chi2_at(self, points: Floats) -> Floats:
        return self.solver.chi2(points, self.model.values)

    def estimate(self, quantity: Quantity) -> tuple[float, float | None, bool]:
        """A quantity's best value, its error by linear propagation, and whether it rests on a parameter at a limit."""
        model, best = self.model, self.best
        value = model.evaluate([quantity.node], best.point)[0]
        if not np.isfinite(value):
            raise input_error(f"{quantity.name} is not finite at the best fit", "Check the expression")
        gradient = model.jacobian([quantity.node], best.point)[0]
        if quantity.is_angle and quantity.name not in model.columns:
            value = into_period(value, start_of_period(quantity.range))
        is_constant = not model.fitted_in(quantity.node)
        return float(value), 0.0 if is_constant else best.error(gradient), bool(gradient[best.at_limit].any())

    def term_warnings(self, points: Floats, narrowest: float = 1.0) -> list[Notice]:
        """The terms' warnings about a result that holds the best fit and some more points.

        `narrowest` is delta chi2 of its narrowest level.
        """
        model, terms = self.model, [term for term in self.model.terms if term.may_warn_of_results]
        if not terms:
            return []
        points = np.vstack([self.best.point, points])
        expected = model.predict(points)
        found = [w for term in terms for w in term.result_warnings(expected[:, term.rows], model.values[term.rows])]
        return found + (table_doubts(model, self.solver, self.best, points, narrowest) if model.has_tables else [])

    def seeds(self, count: int, within: float = np.inf) -> Floats:
        """Up to `count` of the lowest minima, with few of any one depth: a flat valley must not crowd out the rest."""
        rank = np.arange(len(self.chi2)) - np.searchsorted(self.chi2, self.chi2 - TIE)
        wanted = (rank < max(2, count // 3)) & (self.chi2 < self.chi2[0] + within)
        return self.points[wanted][:count]

    @cached_property
    def solutions(self) -> list[Minimum]:
        """The best minimum and the next distinct ones within 4 sigma, each confirmed by Minuit."""
        found, most = [self.best], 20 if len(self.model.free) <= 100 else 5
        for point in self.points[self.chi2 < self.best.chi2 + 16]:
            if len(found) < most and not any(self._is_same(point, known) for known in found):
                minimum = self._settle(point)
                is_real = minimum.lower is None and not minimum.on_edge
                if is_real and not any(self._is_same(minimum.point, known) for known in found):
                    found.append(minimum)
        return [self.best, *sorted(found[1:], key=lambda minimum: round(minimum.chi2, 6))]

    def _search(self) -> Minimum:
        """Hop from the lowest minima until that stops helping, and until Minuit finds nothing lower."""
        for _ in range(10):
            quiet = rounds = 0
            while quiet < _QUIET_ROUNDS and rounds < 200 and self.model.free:
                self.settings.report("Searching for minima", rounds := rounds + 1)
                quiet = 0 if self._hop() else quiet + 1
            best = self._settle(self.points[0])
            if best.lower is None and best.chi2 > self.chi2[0] - IMPROVEMENT:
                return best
            self._keep(self.minimise(best.point[None] if best.lower is None else best.lower[None], FINE))
        raise FitError("chi2 keeps falling and has no minimum. Declare 'limits' for the parameters that diverge.")

    def _hop(self) -> bool:
        before, seeds = self.chi2[0], self.seeds(8)
        count = max(self.starts // 6, 4 * len(self.model.free))
        origins = np.where(np.arange(count) % 2, self._rng.integers(len(seeds), size=count), 0)
        fits = self._explore(self.space.hop(self._rng, seeds[origins]))
        better = fits.chi2 < before - IMPROVEMENT
        if better.any():
            self._keep(self.minimise(self._crossed(fits.points[better][fits.chi2[better].argsort()]), ROUGH))
        self._keep(fits)
        return bool(self.chi2[0] < before - IMPROVEMENT)

    def _crossed(self, improved: Floats) -> Floats:
        """Starts that join ever more of the improvements, which in a large model lie in different parameters."""
        best, improved = self.points[0], self.ambiguities.fold(improved)
        moved = np.abs(self.space.difference(improved, best)) > 0.05 * self.space.domain.scale
        starts, taken = [best], np.zeros(len(best), dtype=bool)
        for point, own in zip(improved, moved, strict=True):
            if not (own & taken).any():
                starts.append(np.where(own, point, starts[-1]))
                taken |= own
        return np.array(starts)

    def _keep(self, fits: Fits) -> None:
        lowest = min(fits.chi2.min(), self.chi2.min(initial=np.inf))
        if not np.isfinite(lowest):
            raise FitError("No fit found a finite chi2. Give the parameters a 'range' in which the theory is defined.")
        near = fits.chi2 < lowest + self._height + 1e-12 * lowest
        if not near.any():
            return
        unit = units_at(self.solver, self.model.values, self.space.domain, fits.points[fits.chi2.argmin()])
        unit = np.minimum(unit, 0.05 * self.space.domain.scale)
        distinct = self._distinct(fits.points[near], fits.chi2[near], unit, 20 * ROUGH.tolerance)[0]
        polished = self._polish(distinct, unit)
        points, chi2 = np.vstack([self.points, polished.points]), np.append(self.chi2, polished.chi2)
        near = chi2 < chi2.min() + self._height + 1e-12 * lowest
        self.points, self.chi2 = self._distinct(points[near], chi2[near], unit, TIE)

    def _polish(self, points: Floats, unit: Floats) -> Fits:
        """Fit finely, also from a little inside the limits.

        Where an amplitude is zero, and its coherence too or its phase just across, chi2 has no slope although it has
        no minimum.
        """
        domain, fits = self.space.domain, self.minimise(points, FINE)
        margin = np.maximum(unit, 1e-3 * domain.scale)
        inside = np.clip(fits.points, domain.lower + margin, domain.upper - margin)
        stuck = np.flatnonzero((inside != fits.points).any(axis=1))
        again = self.minimise(inside[stuck], FINE)
        lower = again.chi2 < fits.chi2[stuck] - IMPROVEMENT
        fits.points[stuck[lower]], fits.chi2[stuck[lower]] = again.points[lower], again.chi2[lower]
        return fits

    def _distinct(self, points: Floats, chi2: Floats, unit: Floats, tie: float) -> tuple[Floats, Floats]:
        """One point for each minimum, and its chi2. Among equally deep ones those inside the ranges come first."""
        order = chi2.argsort(kind="stable")
        points, chi2 = self.ambiguities.fold(points[order]), chi2[order]
        kept: list[int] = []
        depths: list[float] = []
        begin = 0
        while begin < len(chi2) and len(kept) < _MOST_KEPT:
            end = int(np.searchsorted(chi2, chi2[begin] + tie, side="right"))
            left = begin + self.space.distance_from_hints(points[begin:end]).argsort(kind="stable")
            if kept:  # a fit that stalled on its way to a lower minimum is no minimum of its own
                apart = np.abs(self.space.difference(points[left[: 4 * _MOST_KEPT], None], points[kept])) > unit
                left = left[: 4 * _MOST_KEPT][np.all(np.any(apart, axis=2), axis=1)]
            chosen = left[self._most_varied(points[left], unit)]
            kept += chosen.tolist()
            depths += [chi2[begin]] * len(chosen)
            begin = end
        return points[kept], np.array(depths)

    def _most_varied(self, points: Floats, unit: Floats) -> list[int]:
        """The first of some equally deep points, and then those with a new value in most parameters.

        So the points of one flat valley cannot crowd out another solution.
        """
        chosen: list[int] = []
        is_new, is_distinct = np.ones(points.shape, dtype=bool), np.ones(len(points), dtype=bool)
        while len(chosen) < _MOST_TIED and is_distinct.any():
            chosen.append(int(np.argmax(np.where(is_distinct, is_new.sum(axis=1), -1))))
            apart = np.abs(self.space.difference(points, points[chosen[-1]])) > unit
            is_new, is_distinct = is_new & apart, is_distinct & apart.any(axis=1)
        return chosen

    @property
    def _examiner(self) -> Solver:
        """The solver for the curvature. Where rounding blurs the residuals, it must be taken from the Jacobian."""
        if self.conditioning or not is_blurred(self.model):
            return self.solver
        return Solver(compile_model(self.model, (), np.ones(len(self.model.observables))), self.solver.threads)

    def _settle(self, point: Floats) -> Minimum:
        """Polish a minimum, and follow Minuit for as long as it finds a lower point."""
        for _ in range(4):
            point = self.ambiguities.fold(self.minimise(point[None], EXACT).points)[0]
            minimum = examine(self._examiner, self.model.values, self.space.domain, point)
            if minimum.lower is None:
                break
            point = minimum.lower
        return held_by_empty_bins(self.model, across_tables(self.model, minimum, self.chi2_at))

    def _is_same(self, point: Floats, known: Minimum) -> bool:
        """Whether a point is a known minimum, a copy of it, or in the same flat valley."""
        if abs(self.chi2_at(point[None])[0] - known.chi2) > IMPROVEMENT:
            return False
        between = known.point + np.linspace(0, 1, 9)[:, None] * self.space.difference(point, known.point)
        if known.covariance_root is None and self.chi2_at(between).max() < known.chi2 + IMPROVEMENT:
            return True
        apart = np.abs(self.space.difference(self.ambiguities.copies(point), known.point))
        return bool(((apart < 0.1 * np.maximum(known.errors, known.unit)) | known.is_flat).all(axis=1).any())
