"""Independent Markov chains that take each step together, so that the likelihood is evaluated in batches.

A sweep is a Hamiltonian trajectory, which explores a mode, then jumps between the components of a mixture, which
weigh the modes, then shifts of a few parameters, which reach what the mixture lacks. Each move is accepted by the
Metropolis rule. The moves are tuned during the warm-up only, so the draws after it follow the posterior exactly.
"""

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.posterior.density import Density
from combiner.posterior.mixture import around_modes, choose, refitted, times
from combiner.settings import Settings, rng_for

_WARM_UP = (15, 25, 40, 70)
_ACCEPTANCE = 0.75
_STEP_RANGE = (0.02, 1.5)
_MOST_LEAPS = 16
_MOST_BOUNCES = 6
_MOST_DRAWS_FITTED = 12_000
_SHIFTS = 8192


class Chains:
    """`points` has a row for each chain. Their number never depends on the cores."""

    def __init__(self, density: Density, settings: Settings, most_draws: int) -> None:
        self.density, self.settings = density, settings
        self.rng = rng_for(settings.seed, "chains")
        self.dimension = len(density.lower)
        # A small model needs many chains to fill a batch. R-hat needs each of them to be long.
        wanted = 1024 if self.dimension <= 5 else 256 if self.dimension <= 20 else 64
        self.count = min(wanted, 16 * max(2, most_draws // (16 * 300)))
        # A small model, or a short run, gets a shorter warm-up.
        share = 0.5 if self.dimension <= 5 or most_draws < 200 * self.count else 1.0
        self._stages = [round(share * length) for length in _WARM_UP]
        self._rows = np.arange(self.count)
        self._limited = np.flatnonzero(np.isfinite(density.lower) | np.isfinite(density.upper))
        self._step = 0.5 * self.dimension**-0.25
        self._modes = self.mixture = around_modes(density)
        self.points = self._starts()
        self.logs = density.log(self.points)
        self._adopt(self.points)

    def _starts(self) -> Floats:
        modes = self._modes
        owners = np.searchsorted(modes.weights.cumsum(), (self._rows + 0.5) / self.count)
        points = modes.means[owners]
        steps = times(modes.roots[owners], self.rng.standard_normal(points.shape))
        floor, waiting = self.density.log(points) - self.dimension - 10, np.ones(self.count, dtype=bool)
        for shrink in 0.5 ** np.arange(30):
            trials = modes.means[owners] + shrink * steps
            for limit, beyond in ((self.density.lower, np.less), (self.density.upper, np.greater)):
                trials = np.where(beyond(trials, limit), 2 * limit - trials, trials)
            good = waiting & (self.density.log(trials) > floor)
            points[good], waiting = trials[good], waiting & ~good
        return points

    def warm_up(self) -> None:
        """Run while the step size and the mixture are tuned. The draws are thrown away."""
        done, earlier = 0, np.empty((0, self.dimension))
        for length in self._stages:
            draws = []
            for index in range(length):
                self._tune(index)
                draws.append(self.points.copy())
                self.settings.report("Warming up the chains", done := done + 1, sum(self._stages))
            kept = np.vstack([earlier, *draws[length // 3 :]])
            kept = kept[:: -(-len(kept) // _MOST_DRAWS_FITTED) | 1]
            earlier = np.vstack(draws[length // 2 :]) if length > self._stages[0] else earlier
            self.mixture = refitted(self.rng, self._modes, self.mixture, kept, len(kept) // 2)
            self._adopt(kept)
        for index in range(self._stages[0]):
            self._tune(index)

    def _tune(self, index: int) -> None:
        factor = np.exp((self.sweep() - _ACCEPTANCE) * 2 / np.sqrt(index + 2))
        # At a step in a prior, or at the edge of the theory, trajectories fail however short their steps.
        self._step = float(np.clip(self._step * factor, *_STEP_RANGE))

    def _adopt(self, draws: Floats) -> None:
        """Prepare for a new mixture, and make a table of shifts from the differences between draws or modes."""
        rng, density = self.rng, self.density
        self._shares, self._mixture_logs = self.mixture.log_shares(self.points)
        between_draws = density.space.difference(*draws[rng.integers(len(draws), size=(2, _SHIFTS))])
        between_modes = density.space.difference(*density.modes[rng.integers(len(density.modes), size=(2, _SHIFTS))])
        use_modes = (rng.random(_SHIFTS) < 0.25) & between_modes.any(axis=1)
        sizes = np.where(rng.random(_SHIFTS) < 0.5, 1.0, 10 ** rng.uniform(-1, 1, _SHIFTS))
        shifts = np.where(use_modes[:, None], between_modes, sizes[:, None] * between_draws)
        # A shift moves one parameter, or those of one observable or measurement.
        groups = density.space.neighbourhoods[rng.integers(len(density.space.neighbourhoods), size=_SHIFTS)]
        single = rng.integers(self.dimension, size=(_SHIFTS, 1)) == np.arange(self.dimension)
        shifts *= np.where(rng.random((_SHIFTS, 1)) < 0.5, single, groups)
        if len(density.ambiguities.generators) < len(half_turns := density.minima.ambiguities.shifts):
            shifts[::4] = half_turns[rng.integers(len(half_turns), size=_SHIFTS // 4)]
        self._shifts = np.vstack([shifts, -shifts])

    def sweep(self) -> float:
        """Move every chain in each way, and return how well the trajectories kept their energy, from 0 to 1."""
        with np.errstate(all="ignore"):
            kept = self._trajectory()
            self._jump(keep_place=False)
            if len(self.mixture.weights) > 1:
                self._jump(keep_place=True)
            for _ in range(1 + self.dimension // 8):
                self._shift()
            self._shares, self._mixture_logs = self.mixture.log_shares(self.points)
        return kept

    def _accept(self, trials: Floats, logs: Floats, correction: Floats | float) -> Flags:
        accepted = np.log(self.rng.random(self.count)) < logs - self.logs + correction
        self.points[accepted], self.logs[accepted] = trials[accepted], logs[accepted]
        return accepted

    def _of(self, matrices: Floats, components: Ints) -> Floats:
        return matrices if len(matrices) == 1 else matrices[components]

    def _trajectory(self) -> float:
        """Hamiltonian Monte Carlo in the coordinates of one component. Steps of many sizes get into narrow places."""
        rng, density = self.rng, self.density
        owners = choose(rng, self._shares)
        roots = self._of(self.mixture.roots, owners)
        transposed = roots.transpose(0, 2, 1)
        step = self._step * np.exp(rng.uniform(-1.2, 0.4, (self.count, 1)))
        leaps = int(np.clip(np.ceil(rng.uniform(1.0, 3.0) / self._step), 1, min(_MOST_LEAPS, 2 + self.dimension)))
        points, momenta = self.points.copy(), rng.standard_normal(self.points.shape)
        energy = np.square(momenta).sum(axis=1) / 2
        for leap in range(leaps + 1):
            momenta += (step if 0 < leap < leaps else step / 2) * times(transposed, density.log_gradient(points))
            if leap < leaps:
                self._drift(points, momenta, roots, step)
        shares, mixture_logs = self.mixture.log_shares(points)
        logs, slowing = density.log(points), energy - np.square(momenta).sum(axis=1) / 2
        kept = np.nan_to_num(np.exp(np.minimum(0, logs - self.logs + slowing))).mean()
        accepted = self._accept(points, logs, slowing + (shares - self._shares)[owners, self._rows])
        self._shares[:, accepted], self._mixture_logs[accepted] = shares[:, accepted], mixture_logs[accepted]
        return float(kept)

    def _drift(self, points: Floats, momenta: Floats, roots: Floats, time: Floats) -> None:
        """Move in place, and bounce off the limits. A chain that bounces too often becomes NaN, and so is refused."""
        columns, rows = self._limited, self._rows
        lower, upper = self.density.lower[columns], self.density.upper[columns]
        for _ in range(_MOST_BOUNCES):
            starts, velocities = points[rows], times(roots, momenta[rows])
            points[rows] = ends = starts + time * velocities
            out = ((ends[:, columns] < lower) | (ends[:, columns] > upper)).any(axis=1)
            if not out.any():
                return
            rows, starts, velocities, time = rows[out], starts[out], velocities[out], time[out]
            roots = roots if len(roots) == 1 else roots[out]
            speeds = velocities[:, columns]
            waits = np.abs((np.where(speeds > 0, upper, lower) - starts[:, columns]) / speeds)
            wait, walls = waits.min(axis=1, keepdims=True), columns[waits.argmin(axis=1)]
            points[rows], time = starts + wait * velocities, time - wait
            normals = roots[np.arange(len(rows)) % len(roots), walls]
            along = (momenta[rows] * normals).sum(axis=1) / np.square(normals).sum(axis=1)
            momenta[rows] -= 2 * along[:, None] * normals
        points[rows] = np.nan

    def _jump(self, keep_place: bool) -> None:
        """Propose a point of any component: a new one, or the point at the same place within it."""
        rng, mixture = self.rng, self.mixture
        targets = choose(rng, np.broadcast_to(np.log(mixture.weights)[:, None], self._shares.shape))
        if keep_place:
            owners = choose(rng, self._shares)
            whitened = times(mixture.inverses[owners], self.density.difference(self.points, mixture.means[owners]))
        else:
            whitened = rng.standard_normal(self.points.shape)
        steps = times(self._of(mixture.roots, targets), whitened)
        trials = mixture.means[targets] + steps
        shares, mixture_logs = mixture.log_shares(trials)
        logs = np.where(self.density.is_nearest(steps), self.density.log(trials), -np.inf)
        accepted = self._accept(trials, logs, self._mixture_logs - mixture_logs)
        self._shares[:, accepted], self._mixture_logs[accepted] = shares[:, accepted], mixture_logs[accepted]

    def _shift(self) -> None:
        trials = self.points + self._shifts[self.rng.integers(len(self._shifts), size=self.count)]
        self._accept(trials, self.density.log(trials), 0.0)
