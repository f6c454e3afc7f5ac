"""A mixture of Gaussians that resembles the posterior. It only proposes moves, so its faults cost time, not truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.posterior.density import Density

_MOST_FITTED = 24
# The share of the proposals that goes to the modes as the search found them, however few chains are there.
_MODES_SHARE = 0.15
_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Mixture:
    """Component k is `means[k] + roots[k] @ u` for a standard normal u, cut off half a period from its mean."""

    density: Density
    weights: Floats
    means: Floats
    roots: Floats

    @cached_property
    def inverses(self) -> Floats:
        return np.asarray(np.linalg.inv(self.roots))

    @cached_property
    def _log_factors(self) -> Floats:
        return np.log(self.weights) - np.linalg.slogdet(self.roots)[1]

    def whitened(self, points: Floats) -> Floats:
        """The u of each point in each component, as [component, point, parameter]."""
        return self.density.difference(points, self.means[:, None]) @ self.inverses.transpose(0, 2, 1)

    def log_shares(self, points: Floats) -> tuple[Floats, Floats]:
        """The logarithms of each component's share in each point, as [component, point], and of the density."""
        whitened = self.whitened(points)
        logs = self._log_factors[:, None] - np.einsum("knp,knp->kn", whitened, whitened) / 2
        highest = logs.max(axis=0)
        logs -= highest
        total = np.log(np.exp(logs).sum(axis=0))
        return logs - total, highest + total


def times(matrices: Floats, vectors: Floats) -> Floats:
    """Each row of `vectors` times its own matrix, or times the only one."""
    return vectors @ matrices[0].T if len(matrices) == 1 else (matrices @ vectors[..., None])[..., 0]


def choose(rng: np.random.Generator, log_shares: Floats) -> Ints:
    """A component for each point, with the probabilities of its column."""
    below = np.exp(log_shares).cumsum(axis=0)[:-1] < rng.random(log_shares.shape[1])
    return below.sum(axis=0)


def around_modes(density: Density) -> Mixture:
    """A component with the curvature of each mode. Half of the weight is shared equally, and half by Laplace."""
    modes, roots = density.modes, []
    errors, domain = density.minima.best.errors, density.space.domain
    widest = np.where(density.space.periodic, 90.0, np.maximum(domain.scale / 2, 10 * errors))
    widest = np.minimum(widest, (domain.upper - domain.lower) / 3)
    for point, slope in zip(modes, density.log_gradient(modes), strict=True):
        curvature = widest**-2.0
        pressed = (point == domain.lower) | (point == domain.upper)
        curvature[pressed] += np.square(slope[pressed].clip(-1e6 / widest[pressed], 1e6 / widest[pressed]))
        for prior in density.priors:
            step = 1e-6 * widest[prior.column]
            slopes = prior.log_slope(density.space.wrap(point)[prior.column] + np.array([-step, step]))
            if np.isfinite(slopes).all():
                curvature[prior.column] += np.clip((slopes[0] - slopes[1]) / (2 * step), 0, step**-2.0)
        roots.append(np.linalg.inv(density.precision_root(point, curvature**-0.5)))
    logs = density.log(modes) + np.linalg.slogdet(np.array(roots))[1]
    laplace = np.exp(logs - logs.max()) if np.isfinite(logs.max()) else np.ones(len(modes))
    return Mixture(density, (laplace / laplace.sum() + 1 / len(modes)) / 2, modes, np.array(roots))


def refitted(rng: np.random.Generator, modes: Mixture, previous: Mixture, draws: Floats, independent: int) -> Mixture:
    """The mixture of some draws, of which about so many are `independent`, joined with the `modes` that it lacks."""
    density, dimension = modes.density, draws.shape[1]
    wanted = int(np.clip(independent // (dimension * (dimension + 10)), 1, min(_MOST_FITTED, 3 * dimension)))
    mixture = _fitted(rng, previous, draws)
    for _ in range(_ROUNDS):
        mixture = _fitted(rng, _split(rng, mixture, wanted), draws)
    # A mode needs a component of its own if the mixture is thinner there, beside the posterior, than at the draws.
    excess = density.log(modes.means) - mixture.log_shares(modes.means)[1]
    usual = np.quantile(density.log(draws) - mixture.log_shares(draws)[1], 0.9)
    lacking = excess > usual + 1
    # Nor does one that an earlier one covers, as the many points of a flat valley do.
    apart = np.square(modes.whitened(modes.means)).sum(axis=2)
    for index in np.flatnonzero(lacking):
        lacking[index] = not (apart[:index, index][lacking[:index]] < 1).any()
    if not lacking.any():
        return mixture
    weights = _MODES_SHARE * modes.weights[lacking] / modes.weights[lacking].sum()
    return Mixture(
        density,
        np.append((1 - _MODES_SHARE) * mixture.weights, weights),
        np.vstack([mixture.means, modes.means[lacking]]),
        np.vstack([mixture.roots, modes.roots[lacking]]),
    )


def _fitted(rng: np.random.Generator, mixture: Mixture, draws: Floats) -> Mixture:
    """One step of stochastic expectation-maximisation. A component with few draws stays near its old shape."""
    density, dimension = mixture.density, draws.shape[1]
    owners = choose(rng, mixture.log_shares(draws)[0])
    counts = np.bincount(owners, minlength=len(mixture.weights))
    kept = np.flatnonzero(counts >= min(10, counts.max()))
    means, roots, inertia = [], [], dimension + 2
    for k in kept:
        steps = density.difference(draws[owners == k], mixture.means[k])
        means.append(mixture.means[k] + steps.mean(axis=0))
        rows = np.vstack([steps - steps.mean(axis=0), np.sqrt(inertia) * mixture.roots[k].T])
        roots.append(np.transpose(np.linalg.qr(rows, mode="r")) / np.sqrt(len(steps) + inertia))
    return Mixture(density, counts[kept] / counts[kept].sum(), np.array(means), np.array(roots))


def _split(rng: np.random.Generator, mixture: Mixture, wanted: int) -> Mixture:
    """The mixture with its heaviest components cut in two, until there are as many as wanted."""
    heaviest = np.argsort(-mixture.weights, kind="stable")[: max(0, wanted - len(mixture.weights))]
    directions = rng.standard_normal((len(heaviest), mixture.means.shape[1]))
    steps = 0.8 * times(mixture.roots[heaviest], directions / np.linalg.norm(directions, axis=1)[:, None])
    weights, means = mixture.weights.copy(), mixture.means.copy()
    weights[heaviest] /= 2
    means[heaviest] -= steps
    return Mixture(
        mixture.density,
        np.append(weights, weights[heaviest]),
        np.vstack([means, means[heaviest] + 2 * steps]),
        np.vstack([mixture.roots, mixture.roots[heaviest]]),
    )
