"""One fit of many toys at once: the lowest chi2 of each so far, and the ways to look for a lower one.

A start is a random point, a kick or a hop. A kick moves every parameter by a few errors from a minimum of the data.
A hop gives a few parameters new values, and leaves the others where the toy's fit has them.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.engine.solver import Fits, Solver, StoppingRule
from combiner.minima.ambiguities import Ambiguities
from combiner.minima.curvature import natural_units
from combiner.minima.search import IMPROVEMENT
from combiner.minima.space import Space
from combiner.profiles.constraint import Constraint
from combiner.settings import rng_for
from combiner.toys.ensemble import ToyEnsemble

_POOL = 4099
# In errors of the parameters.
_KICK_SIZES = (3.0, 7.0)
# In tolerances: a further start is given up unless it may end this far below the toy's lowest chi2.
_WORTHWHILE = 300
# chi2 is nearly level in a parameter if its curvature is below this share of what it is for the data.
_LEVEL = 0.003
# A direction has no slope if its curvature or gradient, in natural units, is below this.
_NO_SLOPE = 1e-3
# The theory may end within reach of the toys if it is undefined after one of so many kicks. A fit that ends within
# so many errors of such an edge has been stopped by it.
_EDGE_TRIALS = 32
_PROBE = 1e-4


class Effort(NamedTuple):
    """How many random starts a fit gets: anywhere, a kick from one of the data's minima, and a hop from its own."""

    anywhere: int
    kicks: int
    hops: int


# For the fixed fit, which spends it up to four times, and for the free one.
THOROUGH = Effort(anywhere=1, kicks=2, hops=0), Effort(anywhere=5, kicks=0, hops=1)


@dataclass(frozen=True, eq=False)
class Minimiser:
    """The means to fit toys, in one precision. `errors` says about how well the data determine each parameter."""

    solver: Solver
    constraint: Constraint
    space: Space
    ambiguities: Ambiguities
    errors: Floats
    seed: int
    stopping: StoppingRule

    def in_float32(self) -> "Minimiser":
        """The penalty that holds a derived variable is too stiff for that, so such fits stay in float64."""
        solver, constraint = Solver(self.solver.program, precision="float32"), self.constraint
        if constraint.solver is self.solver:
            constraint = replace(constraint, solver=solver)
        return replace(self, solver=solver, constraint=constraint)

    @cached_property
    def pool(self) -> tuple[Floats, Floats, Floats]:
        """Random points, kicks, and hops: points that are NaN where they change nothing. Toys pick by their number."""
        rng, shape = rng_for(self.seed, "toy starts"), (_POOL, len(self.errors))
        kicks = self.errors * rng.uniform(*_KICK_SIZES, (_POOL, 1)) * rng.standard_normal(shape)
        return self.space.draw(rng, _POOL), kicks, self.space.hop(rng, np.full(shape, np.nan))


class ToyMinima:
    """The lowest minimum found so far for each toy, with the tested variables `held` or free.

    `known` has the data's minima. `precision` is that of the fits, and `has_freedom` says that a parameter is left.
    """

    def __init__(self, minimiser: Minimiser, ensemble: ToyEnsemble, data: Floats, numbers: Ints, held: bool) -> None:
        self._minimiser, self._ensemble, self._data, self._numbers = minimiser, ensemble, data, numbers
        self._values = ensemble.values if held else None
        self._constraint = minimiser.constraint if held else None
        if self._constraint and ensemble.columns:
            self._constraint = replace(self._constraint, columns=ensemble.columns)
        self.known = ensemble.fixed_starts if held else ensemble.free_starts
        self.columns = self._constraint.columns if self._constraint else ()
        self.precision = (self._constraint or minimiser).solver.precision
        self.everyone = np.arange(len(data))
        self.points = np.full((len(data), len(minimiser.errors)), minimiser.space.start)
        self.chi2 = np.full(len(data), np.inf)
        self.has_freedom = set(self.columns) != set(range(self.points.shape[1]))
        self._converged = np.zeros(len(data), dtype=bool)
        self._picked = np.full(len(data), _POOL // 2 if held else 0)

    @property
    def converged_chi2(self) -> Floats:
        return np.where(self._converged & np.isfinite(self.chi2), self.chi2, np.nan)

    def copy(self) -> "ToyMinima":
        other = copy.copy(self)
        other.points, other.chi2 = self.points.copy(), self.chi2.copy()
        other._converged, other._picked = self._converged.copy(), self._picked.copy()
        return other

    def offer(self, toys: Ints, starts: Floats, stopping: StoppingRule | None = None) -> Ints:
        """Fit each entry of `toys` from its row of `starts`, and return the toys that clearly improved."""
        if not len(toys):
            return toys
        fits = self.fits(toys, starts, stopping)
        # Between two results that differ by less than they are accurate, the one that converged wins.
        rank = fits.chi2 + IMPROVEMENT * ~fits.converged
        lowest = self.chi2 + IMPROVEMENT * ~self._converged
        np.fmin.at(lowest, toys, rank)
        winner = np.full(len(lowest), -1)
        wins = np.flatnonzero((rank == lowest[toys]) & np.isfinite(rank))
        np.maximum.at(winner, toys[wins], wins)
        toys = np.flatnonzero(winner >= 0)
        best = winner[toys]
        improved = toys[fits.chi2[best] < self.chi2[toys] - 10 * IMPROVEMENT]
        self.points[toys], self.chi2[toys] = fits.points.take(best, axis=0), fits.chi2[best]
        self._converged[toys] = fits.converged[best]
        return improved

    def fits(self, toys: Ints, starts: Floats, stopping: StoppingRule | None = None) -> Fits:
        """One fit for each entry of `toys`. A fit that cannot beat its toy's minimum is given up."""
        minimiser = self._minimiser
        stopping = stopping or minimiser.stopping
        ceilings = np.where(self._converged, self.chi2 - _WORTHWHILE * stopping.tolerance, np.inf)[toys]
        if self._values is None or self._constraint is None:
            return minimiser.solver.minimise(starts, self._data, minimiser.space.domain, stopping, (), toys, ceilings)
        return self._constraint.minimise(starts, self._values, self._data, stopping, toys, ceilings)

    def refitted(self, minimiser: Minimiser) -> Floats:
        """chi2 after another minimiser has fitted each toy from its present point."""
        other = ToyMinima(minimiser, self._ensemble, self._data, self._numbers, held=self._values is not None)
        return other.fits(self.everyone, self.points).chi2

    def rounding_at_start(self, minimiser: Minimiser) -> Floats:
        """By how much another minimiser's chi2 differs at the first of the data's minima."""
        start = np.tile(self.known[0], (len(self.everyone), 1))
        own, other = (each.solver.chi2(start, self._data, self.everyone) for each in (self._minimiser, minimiser))
        with np.errstate(invalid="ignore"):
            return other - own

    def hop(self, toys: Ints, hops: Sequence[Floats]) -> Ints:
        """Offer toys their own points after each hop."""
        return self.offer(np.tile(toys, len(hops)), self.hopped(toys, hops))

    def may_take(self, hop: Floats) -> bool:
        """Whether a hop leaves the held parameters where they are."""
        return all(np.isnan(hop[column]) for column in self.columns if column is not None)

    def hopped(self, toys: Ints, hops: Sequence[Floats]) -> Floats:
        """The toys' points after the first hop, then after the second, and so on."""
        points = self.points[toys]
        return np.vstack([points[:0], *(np.where(np.isnan(hop), points, hop) for hop in hops)])

    def hop_to(self, toy: int, end: Floats) -> Floats:
        """A toy's hop to the nearest copy of a point, in the parameters that differ by more than their errors."""
        copies = self._minimiser.ambiguities.copies(end)
        apart = np.abs(self._minimiser.space.difference(copies, self.points[toy])) / self._minimiser.errors
        nearest = np.square(apart).sum(axis=1).argmin()
        return np.where(apart[nearest] >= min(1, apart[nearest].max()), copies[nearest], np.nan)

    def level_toys(self) -> Ints:
        """The toys in whose fit chi2 has lost most of its curvature in some parameter.

        That happens to a phase when its amplitude comes near zero, and a fit may well stop short of a minimum there.
        """
        solver = self._minimiser.solver
        usual = solver.curvatures(self.known[:1], self._ensemble.expected)
        return np.flatnonzero((solver.curvatures(self.points, self._data, self.everyone) < _LEVEL * usual).any(axis=1))

    def fail_at_edges(self) -> None:
        """Count as failed the fits that have run into the end of the theory, where they cannot slide to the minimum.

        There, chi2 is undefined after a tiny step along its gradient. One parameter alone need not slide.
        """
        solver, domain = self._minimiser.solver, self._minimiser.space.domain
        if len(domain.scale) - len(self.columns) < 2:
            return
        errors = np.maximum(self._minimiser.errors, 1e-3 * domain.scale)
        centres = self._ensemble.fixed_starts[0], self._ensemble.free_starts[0]
        around = np.vstack([centre + self._minimiser.pool[1][:_EDGE_TRIALS] for centre in centres])
        inside = np.clip(around, domain.lower + _PROBE * errors, domain.upper - _PROBE * errors)  # a pole is no edge
        if np.isfinite(solver.chi2(inside, self._ensemble.expected)).all():
            return
        slopes = np.nan_to_num(solver.evaluate(self.points, self._data, self.everyone)[1] * errors)
        slopes[:, [column for column in self.columns if column is not None]] = 0
        slopes[np.where(slopes > 0, self.points <= domain.lower, self.points >= domain.upper)] = 0
        steps = _PROBE * errors * slopes / np.abs(slopes).max(axis=1, keepdims=True, initial=1e-300)
        for beside in np.clip([self.points - steps, self.points + steps], domain.lower, domain.upper):
            self._converged &= np.isfinite(solver.chi2(beside, self._data, self.everyone))

    def start_from(self, starts: Floats) -> Ints:
        """Offer the same starts to every toy."""
        return self.offer(np.repeat(self.everyone, len(starts)), np.tile(starts, (len(self.everyone), 1)))

    def start_at_random(self, toys: Ints, effort: Effort, stopping: StoppingRule | None = None) -> Ints:
        """Offer toys random starts of each kind."""
        if not len(toys):
            return toys
        pools = zip(self._minimiser.pool, effort, strict=True)
        anywhere, kicks, hops = (pool[self._pick(toys, count)] for pool, count in pools)
        kicked = self.known[self._pick(toys, effort.kicks) % len(self.known)] + kicks
        starts = np.hstack([anywhere, kicked, np.where(np.isnan(hops), self.points[toys, None], hops)])
        return self.offer(np.repeat(toys, sum(effort)), starts.reshape(-1, starts.shape[2]), stopping)

    def _pick(self, toys: Ints, count: int) -> Ints:
        """Places in the pool for each entry of `toys`, which is sorted. A toy's entries each get their own."""
        earlier = np.arange(len(toys)) - np.searchsorted(toys, toys)
        first = 61 * self._numbers[toys] + self._picked[toys] + count * earlier
        self._picked += count * np.bincount(toys, minlength=len(self._picked))
        return (first[:, None] + np.arange(count)) % _POOL

    def retry(self) -> Ints:
        """Fit for longer, and then from random starts, where no fit has converged. Returns the toys that improved."""
        stopping, failed = self._minimiser.stopping, np.flatnonzero(~self._converged)
        if not len(failed):
            return failed
        longer = replace(stopping, most_iterations=10 * stopping.most_iterations)
        improved = self.offer(failed, self.points[failed], longer)
        failed = np.flatnonzero(~self._converged)
        return np.union1d(improved, self.start_at_random(failed, THOROUGH[1], longer))

    def leave_saddles(self, start: Floats, pressed: Flags | None = None) -> Flags:
        """Fit again from nearby wherever a local fit from `start` may have stopped only because chi2 has no slope.

        That is so for every toy if the theory is stationary at `start`, as r**2 is at r = 0. It may be so for a toy
        whose own fit has taken a parameter to a limit or to zero. Returns where a slope presses a parameter against
        its limit. That is not looked at again in the toy's other fit, which is given it as `pressed`.
        """
        space, domain = self._minimiser.space, self._minimiser.space.domain
        curvature = np.nan_to_num(
            self._minimiser.solver.gauss_newton(start, self._ensemble.expected), posinf=0, neginf=0
        )
        unit = natural_units(curvature, domain)
        eigenvalues, directions = np.linalg.eigh(curvature * np.outer(unit, unit))
        level = directions[:, eigenvalues < _NO_SLOPE]
        if level.size:
            # Projected random steps do not depend on the signs that the eigenvectors happen to have.
            steps = 0.1 * unit * (rng_for(0, "saddles").standard_normal((2, len(start))) @ level @ level.T)
            nearby = self.points[:, None] + np.vstack([steps, -steps])
            self.offer(np.repeat(self.everyone, nearby.shape[1]), nearby.reshape(-1, len(start)))
        # Only a toy that has moved a parameter to a limit, or to zero, is looked at.
        near_zero = np.where(space.periodic, 0.0, 0.01 * np.abs(start))
        ends = np.asfortranarray(self.points)  # compared faster, column by column
        at_zero = np.abs(ends) < near_zero
        at_limit = ((ends <= domain.lower) | (ends >= domain.upper)) & (ends != start)
        if pressed is not None:
            at_limit &= ~pressed
        toys = np.flatnonzero((at_limit | at_zero).any(axis=1))
        points = self.points[toys]
        # Where chi2 has a slope against the limit, the fit has stopped for that reason.
        slopes = self._minimiser.solver.evaluate(points, self._data, toys)[1]
        has_slope = np.zeros_like(at_limit)
        has_slope[toys] = np.isfinite(slopes) & (np.abs(slopes) > _NO_SLOPE / unit)
        suspect = at_zero[toys] | (at_limit & ~has_slope)[toys]
        again = suspect.any(axis=1)
        self.offer(toys[again], np.where(suspect, 0.8 * points + 0.2 * start, points)[again])
        return at_limit & has_slope
