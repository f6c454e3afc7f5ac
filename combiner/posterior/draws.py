"""Running the chains until ArviZ finds them converged, and reading quantities off their draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.errors import FitError
from combiner.inputs.parameter import PERIOD, distance
from combiner.posterior.chains import Chains
from combiner.posterior.density import Density
from combiner.profiles.constraint import Variable
from combiner.settings import Settings

# R-hat must be below the first for the variables, and below the second for every other parameter.
GOOD_R_HAT = 1.01
FAIR_R_HAT = 1.05

_FIRST_SWEEPS = 400
_MOST_NUMBERS_KEPT = 12_000_000
# The other parameters are judged on at most so many draws of each chain, since ranking them takes time.
_MOST_JUDGED = 200


@dataclass(frozen=True, eq=False)
class Coordinate:
    """A variable with its `period`: 360 for an angle, 180 if an ambiguity moves it, and None for any other."""

    variable: Variable
    period: float | None

    @property
    def name(self) -> str:
        return self.variable.quantity.name


def make_coordinate(density: Density, variable: Variable) -> Coordinate:
    if variable.period_start is None:
        return Coordinate(variable, None)
    points = density.space.defined + np.vstack([np.zeros(len(density.lower)), density.ambiguities.shifts])[:, None]
    values = density.model.evaluate([variable.quantity.node], points)[..., 0]
    is_moved = np.isclose(np.abs(distance(values, values[0], True)), PERIOD / 2).all(axis=1).any()
    return Coordinate(variable, PERIOD / 2 if is_moved else PERIOD)


def values_of(density: Density, variable: Variable, points: Floats) -> Floats:
    """A variable at some points, as [chain, draw]. An angle lies in the period in which it is reported."""
    if variable.column is not None:
        return points[..., variable.column]
    values = np.array([density.model.evaluate([variable.quantity.node], chain)[..., 0] for chain in points])
    return variable.inside(np.where(np.isfinite(values), values, np.nan))


def widest_gap(values: Floats, period: float) -> tuple[float, float]:
    """The middle and the length of the longest arc that holds none of some angles."""
    ordered = np.sort(values[np.isfinite(values)] % period)
    gaps = np.diff(ordered, append=ordered[0] + period)
    return float(ordered[gaps.argmax()] + gaps.max() / 2), float(gaps.max())


@dataclass(frozen=True)
class Convergence:
    """ArviZ's rank-normalised split R-hat, and the lower of its bulk and tail effective sample sizes."""

    r_hat: float
    ess: float


def convergence(values: Floats, period: float | None, with_ess: bool = True) -> Convergence:
    from arviz_stats.base import array_stats

    if period is not None:  # cut the circle of an angle where it is emptiest
        cut = widest_gap(values, period)[0]
        values = (values - cut) % period + cut
    values = np.where(np.isfinite(values), values, np.nanmin(values))
    with np.errstate(all="ignore"):
        r_hat = float(array_stats.rhat(values))
        if not with_ess:
            return Convergence(np.inf if np.isnan(r_hat) else r_hat, np.nan)
        sizes = [array_stats.ess(values), array_stats.ess(values, method="tail", prob=(0.05, 0.95))]
    return Convergence(np.inf if np.isnan(r_hat) else r_hat, float(np.nan_to_num(sizes).min()))


@dataclass(frozen=True, eq=False)
class Draws:
    """`points` is [chain, draw, parameter], folded into the ranges. `values` has each variable's [chain, draw]."""

    points: Floats
    values: list[Floats]
    convergence: list[Convergence]
    parameter_r_hat: dict[str, float]

    def is_good(self, ess: int) -> bool:
        are_good = all(own.r_hat < GOOD_R_HAT and own.ess >= ess for own in self.convergence)
        return are_good and max(self.parameter_r_hat.values()) < FAIR_R_HAT


def draw(
    density: Density,
    coordinates: Sequence[Coordinate],
    settings: Settings,
    ess: int,
    most_draws: int,
    is_rough: Callable[[Draws], bool] | None = None,
) -> Draws:
    """Sample until the variables have `ess` effective draws and every R-hat is good, or `most_draws` are made.

    If the first draws are good, but `is_rough` says so of them, the run is made four times as long.
    """
    chains = Chains(density, settings, most_draws)
    chains.warm_up()
    most_sweeps = max(8, most_draws // chains.count)
    kept: list[Floats] = []
    done, every, goal = 0, 1, min(_FIRST_SWEEPS, most_sweeps)
    while True:
        while done < goal:
            chains.sweep()
            if (done := done + 1) % every == 0:
                kept.append(density.ambiguities.fold(chains.points))
            if len(kept) * chains.points.size > max(_MOST_NUMBERS_KEPT, 10 * ess * chains.dimension):
                kept, every = kept[1::2], 2 * every
            settings.report("Sampling", done * chains.count, goal * chains.count)
        draws = _judged(density, coordinates, np.stack(kept, axis=1))
        if done == _FIRST_SWEEPS < most_sweeps and draws.is_good(ess) and is_rough and is_rough(draws):
            goal = min(most_sweeps, 4 * done)
            continue
        if draws.is_good(ess) or done >= most_sweeps:
            return draws
        # The shortfall of an effective size, and the excess of an R-hat over 1, both fall as 1 / draws.
        factors = [max(ess / max(own.ess, 1), (own.r_hat - 1) / (GOOD_R_HAT - 1)) for own in draws.convergence]
        factors.append((max(draws.parameter_r_hat.values()) - 1) / (FAIR_R_HAT - 1))
        goal = min(most_sweeps, int(done * np.clip(1.15 * max(factors), 1.25, 3.0)))
        del draws


def _judged(density: Density, coordinates: Sequence[Coordinate], points: Floats) -> Draws:
    values = [values_of(density, coordinate.variable, points) for coordinate in coordinates]
    for coordinate, own in zip(coordinates, values, strict=True):
        if not np.isfinite(own).any() or np.nanmin(own) == np.nanmax(own):
            raise FitError(f"{coordinate.name} has the same value in all draws, so it has no density.")
    halved = np.asarray(density.ambiguities.generators.any(axis=0))
    few, r_hats = points[:, :: -(-points.shape[1] // _MOST_JUDGED)], {}
    for name, column in density.model.columns.items():
        period = (PERIOD / 2 if halved[column] else PERIOD) if density.space.periodic[column] else None
        r_hats[name] = convergence(few[..., column], period, with_ess=False).r_hat
    judged = [convergence(own, coordinate.period) for coordinate, own in zip(coordinates, values, strict=True)]
    return Draws(points, values, judged, r_hats)
