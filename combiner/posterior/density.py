"""The posterior density: the batched likelihood times the priors, on a space with limits, angles and ambiguities."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver
from combiner.errors import FitError, listed
from combiner.inputs.parameter import PERIOD
from combiner.minima.ambiguities import Ambiguities, reduced, span
from combiner.minima.search import ROUGH, Minima
from combiner.posterior.priors import Prior
from combiner.settings import rng_for

# In the logarithm of the density: a point this far below the highest is no place to start a chain.
_NEGLIGIBLE = 20.0
_PRIOR_DRAWS = 24


class Density:
    """`ambiguities` are those of the likelihood that the priors respect. Points that they join count as one."""

    def __init__(self, minima: Minima, priors: Sequence[Prior]) -> None:
        self.minima, self.priors = minima, priors
        self.model, self.space = minima.model, minima.space
        self.lower, self.upper = self.space.domain.lower, self.space.domain.upper
        self._values = Solver(compile_model(self.model, derivatives=False), minima.settings.threads)
        self.ambiguities = Ambiguities(self._respected(minima.ambiguities.generators), self.space)
        self._periods = np.where(self.space.periodic, PERIOD, 0.0)
        self._per_period = self.space.periodic / PERIOD
        self._pivots = self.ambiguities.generators.argmax(axis=1)

    def _respected(self, generators: Flags) -> Flags:
        allowed = span(generators)
        broken = [prior.column for prior in self.priors if not self._repeats_after_half_a_turn(prior)]
        return reduced(allowed[~allowed[:, broken].any(axis=1)], tuple(range(len(self.model.free))))

    def _repeats_after_half_a_turn(self, prior: Prior) -> bool:
        if not self.space.periodic[prior.column]:
            return True
        angles = prior.ends(self.space)[0] + np.arange(0.0123, PERIOD / 2, 0.25)
        return bool(np.allclose(prior.log(angles), prior.log(angles + PERIOD / 2), rtol=0, atol=1e-6))

    def log(self, points: Floats) -> Floats:
        """The logarithm of the density, up to a constant. It is -inf beyond the limits and where it is undefined."""
        wrapped = self.space.wrap(points) if self.priors else points
        log_prior = sum(prior.log(wrapped[:, prior.column]) for prior in self.priors)
        logs = log_prior - self._values.chi2(points, self.model.values) / 2
        inside = ((points >= self.lower) & (points <= self.upper)).all(axis=1)
        return np.where(inside & np.isfinite(logs), logs, -np.inf)

    def log_gradient(self, points: Floats) -> Floats:
        """The gradient of `log`, or zero where it has none."""
        gradient = self.minima.solver.evaluate(points, self.model.values)[1] / -2
        if self.priors:
            wrapped = self.space.wrap(points)
            for prior in self.priors:
                gradient[:, prior.column] += prior.log_slope(wrapped[:, prior.column])
        return np.where(np.isfinite(gradient), gradient, 0.0)

    def difference(self, points: Floats, origins: Floats) -> Floats:
        """The step from an origin to the nearest copy of a point."""
        steps = points - origins
        if len(self._pivots):
            steps -= np.rint(steps[..., self._pivots] / (PERIOD / 2)) @ self.ambiguities.shifts
        return steps - self._periods * np.rint(steps * self._per_period)

    def is_nearest(self, steps: Floats) -> Flags:
        """Whether `difference` can return these steps."""
        within_turn = (np.abs(steps) * self._per_period < 0.5).all(axis=-1)
        return np.asarray(within_turn & (np.abs(steps[..., self._pivots]) < PERIOD / 4).all(axis=-1))

    @cached_property
    def modes(self) -> Floats:
        """Points near every peak that may matter, the highest first."""
        minima = self.minima
        points = minima.points
        if not self.priors:
            return points
        if len(self.ambiguities.generators) < len(minima.ambiguities.generators):
            points = np.vstack([minima.ambiguities.copies(point) for point in points])
        # A prior can favour places where the likelihood has no maximum, so fit the rest at values that it favours.
        rng = rng_for(minima.settings.seed, "prior")
        starts = np.vstack([np.repeat(points[:16], _PRIOR_DRAWS, axis=0), self.space.draw(rng, 8 * _PRIOR_DRAWS)])
        for index, prior in enumerate(self.priors):
            starts[:, prior.column] = self._favoured(prior, rng, starts, alone=np.arange(len(starts)) % 2 == index % 2)
        held = [prior.column for prior in self.priors]
        fitted = minima.solver.minimise(starts, self.model.values, self.space.domain, ROUGH, held).points
        logs, own = self.log(fitted), self.log(points)
        highest = max(logs.max(), own.max())
        if not np.isfinite(highest):
            names = listed(prior.name for prior in self.priors)
            raise FitError(f"The likelihood is zero wherever the priors of {names} are not, so there is no posterior.")
        others = fitted[logs > highest - _NEGLIGIBLE][np.argsort(-logs[logs > highest - _NEGLIGIBLE], kind="stable")]
        points = np.vstack([points[own > highest - _NEGLIGIBLE][:64], others[:: max(1, len(others) // 32)]])
        return points[np.argsort(-self.log(points), kind="stable")]

    def _favoured(self, prior: Prior, rng: np.random.Generator, starts: Floats, alone: Flags) -> Floats:
        """Draws from a prior: `alone`, or times a parabola around the starts that is as wide as the best fit's."""
        column, grid = prior.column, prior.grid(self.space)
        logs = np.nan_to_num(prior.log(grid) + np.log(np.gradient(grid)), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        scale = self.space.domain.scale[column]
        error = min(self.minima.best.error(np.eye(len(self.lower))[column]) or scale, scale)
        values = np.empty(len(starts))
        for first in range(0, len(starts), _PRIOR_DRAWS):
            for is_alone, width in ((True, 3 * scale), (False, error)):
                rows = first + np.flatnonzero(alone[first : first + _PRIOR_DRAWS] == is_alone)
                weights = logs - np.square((grid - starts[first, column]) / width) / 2
                weights = np.exp(weights - weights.max())
                values[rows] = rng.choice(grid, len(rows), p=weights / weights.sum())
        return values

    def precision_root(self, point: Floats, widths: Floats) -> Floats:
        """A triangular R for which R'R is about the curvature of -`log`, and at least 1 / `widths`^2."""
        solver, data = self.minima.solver, self.model.values
        if solver.is_ill_conditioned:
            rows = np.nan_to_num(solver.linearised(point[None], data)[0][0], posinf=0, neginf=0)
        else:
            matrix = np.nan_to_num(solver.gauss_newton(point, data), posinf=0, neginf=0)
            sizes = np.sqrt(np.abs(np.diag(matrix)) + widths**-2.0)
            values, vectors = np.linalg.eigh(matrix / np.outer(sizes, sizes))
            rows = np.sqrt(np.where(values > 1e-14, values, 0))[:, None] * vectors.T * sizes
        return np.asarray(np.linalg.qr(np.vstack([rows, np.diag(1 / widths)]), mode="r"))
