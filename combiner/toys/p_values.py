"""The methods that use toys, and the p-value at each of some points by Plugin or Berger-Boos."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats, Ints
from combiner.distributions import Level, critical_chi2, prob
from combiner.errors import input_error
from combiner.settings import rng_for, whole_number
from combiner.toys.brackets import significance
from combiner.toys.counting import EDGES, ToyCounter, binomial_fraction, fraction_bounds
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.planner import Profiled, ToyPlanner
from combiner.toys.runner import MOST_ENSEMBLES, ToyRunner
from combiner.toys.slices import covariance_root, moved_back

MOST_NUISANCE_POINTS = 10_000
MOST_REGION_PARAMETERS = 4


@dataclass(frozen=True)
class Method:
    """Plugin throws toys at the profiled nuisance parameters. Berger-Boos takes the largest p over `nuisance_points`
    points of their 1 - `beta` confidence region, the profiled one among them, and adds `beta`.

    Feldman-Cousins projects a region in all of the model's `parameters`. Unless it has the `full_level`, the region's
    level is that at which the projection of a Gaussian would have the level that was asked for.
    """

    name: Literal["plugin", "berger-boos", "feldman-cousins"] = "plugin"
    beta: float = 0.001
    nuisance_points: int = 20
    full_level: bool = False
    parameters: int = 1

    def __post_init__(self) -> None:
        if self.name not in ("plugin", "berger-boos", "feldman-cousins"):
            raise input_error(f"'{self.name}' is not a method", "Choose plugin, berger-boos or feldman-cousins")
        if self.is_region and self.parameters > MOST_REGION_PARAMETERS:
            raise input_error(
                f"the Feldman-Cousins construction takes at most {MOST_REGION_PARAMETERS} free parameters, "
                f"and this model has {self.parameters}",
                f"Use Plugin, with {option_text('method', 'plugin')}",
            )
        if not 0 < self.beta < 1:
            raise input_error(f"beta is {self.beta:g}", "Give a probability well below 1 - CL, such as 0.001")
        if whole_number("the number of nuisance points", self.nuisance_points, 1) > MOST_NUISANCE_POINTS:
            raise input_error(f"Berger-Boos takes at most {MOST_NUISANCE_POINTS:,} nuisance points", "Ask for fewer")

    @property
    def is_region(self) -> bool:
        return self.name == "feldman-cousins"

    @property
    def ndof(self) -> int:
        """The degrees of freedom of the toys' statistic in a scan of one variable."""
        return self.parameters if self.is_region else 1

    def tested_level(self, level: Level) -> Level:
        """The level with which the share of toys above the data is compared. It keeps the `cl` that is quoted."""
        if not self.is_region or self.parameters == 1:
            return level
        if self.full_level:
            return Level(level.cl, level.alpha, critical_chi2(level.alpha, self.parameters))
        return Level(level.cl, float(prob(np.array(level.delta_chi2), self.parameters)), level.delta_chi2)

    def quoted_p(self, share: Floats, variables: int) -> Floats:
        """From the share of toys at or above the data, the p that is compared with 1 - CL."""
        if not self.is_region or self.full_level or self.parameters == variables:
            return np.minimum(share + self.floor, 1)
        return prob(significance(share, self.parameters) ** 2, variables)

    @property
    def floor(self) -> float:
        """What is added to every p."""
        return self.beta if self.name == "berger-boos" else 0.0

    @property
    def purpose(self) -> dict[str, Any]:
        """For a store. More nuisance points only add toys, so their number is not part of it."""
        return {"method": self.name, "beta": self.floor}


@dataclass(frozen=True, eq=False)
class ToyCounts:
    """A row for each point. `above` of `toys` lie at or above the data; `failed` counts over all nuisance points.

    The two columns of `bounds` are the fraction at or above the data if no failed toy is there, and if all are.
    """

    values: Floats
    above: Ints
    toys: Ints
    failed: Ints
    thrown: Ints
    histogram: Ints
    bounds: Floats

    def p_value(self, method: Method) -> tuple[Floats, Floats]:
        """p and its error."""
        p, error = binomial_fraction(self.above, self.toys)
        if method.is_region and not method.full_level and method.parameters > self.values.shape[1]:
            # The conversion is steep near 1, so the ends of Wilson's interval are converted, and the further is taken.
            centre = (self.above + 0.5) / (self.toys + 1)
            ends = method.quoted_p(np.clip([centre - error, centre + error], 0, 1), self.values.shape[1])
            error = np.abs(ends - method.quoted_p(p, self.values.shape[1])).max(axis=0)
        return method.quoted_p(p, self.values.shape[1]), error

    def p_bounds(self, method: Method) -> Floats:
        return method.quoted_p(self.bounds, self.values.shape[1])

    def joined(self, other: Self) -> Self:
        return type(self)(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def rows(self, indices: Ints) -> Self:
        return type(self)(*(getattr(self, f.name)[indices] for f in fields(self)))


def toy_points(planner: ToyPlanner, runner: ToyRunner, method: Method, values: Floats, known: Floats) -> ToyCounts:
    """Toys at each row of `values`. `known` has the scan's points there, and NaN where no toys are wanted."""
    has_nuisances = len(planner.minima.model.free) > len(planner.variables)
    each = method.nuisance_points if method.name == "berger-boos" and has_nuisances else 1
    rows = np.flatnonzero(np.isfinite(known).all(axis=1))
    if len(rows) * each > MOST_ENSEMBLES:
        cause = f"{len(rows):,} points with {each:,} nuisance points each are more than {MOST_ENSEMBLES:,} in all"
        raise input_error(cause, "Ask for fewer")

    def ensembles() -> Iterator[ToyEnsemble]:
        for row in rows:
            profiled = planner.profile(values[row], known[row])
            yield planner.ensemble(profiled)
            for number in range(1, each):
                yield planner.ensemble(profiled, _nuisance_point(planner, profiled, method.beta, number), f"/{number}")

    counter = ToyCounter(len(rows) * each, runner.run(planner.fitter(), ensembles(), len(rows) * each, "Toys"))
    return counts_at(values, rows, counter, each)


def counts_at(values: Floats, rows: Ints, counter: ToyCounter, each: int = 1) -> ToyCounts:
    """Only some `rows` of the values have toys, in `each` ensembles. Of those, the one with the largest p counts."""
    counts = np.zeros((4, len(values)), dtype=np.int64)
    histogram, bounds = np.zeros((len(values), len(EDGES)), dtype=np.int64), np.full((len(values), 2), np.nan)
    fractions = counter.above / np.maximum(counter.toys, 1)
    largest = each * np.arange(len(rows)) + fractions.reshape(-1, each).argmax(axis=1)
    failed, fitted = (column.reshape(-1, each).sum(axis=1) for column in (counter.failed, counter.toys))
    counts[:, rows] = counter.above[largest], counter.toys[largest], failed, failed + fitted
    histogram[rows] = counter.histogram[largest]
    bounds[rows] = fraction_bounds(counter.above, counter.toys, counter.failed).reshape(-1, each, 2).max(axis=1)
    return ToyCounts(values, counts[0], counts[1], counts[2], counts[3], histogram, bounds)


def _nuisance_point(planner: ToyPlanner, profiled: Profiled, beta: float, number: int) -> Floats:
    """A point of the nuisance parameters' confidence region at the tested values.

    The first are the data's other minima inside it. The rest lie in random directions from the profiled point, drawn
    like the parabolic covariance: alternately on the region's edge, and anywhere on the way there.
    """
    minima, centre = planner.minima, profiled.points[0]
    ceiling = profiled.chi2[0] + critical_chi2(beta, len(centre) - len(planner.variables))
    if number < np.count_nonzero(profiled.chi2 < ceiling):
        return profiled.points[number]
    rng = rng_for(minima.settings.seed, "nuisances", profiled.name, number)
    root, unit = covariance_root(planner, centre)
    direction = rng.standard_normal(len(root)) @ root
    ray = moved_back(planner, profiled, centre + np.geomspace(0.02, 30, 200)[:, None] * direction)
    ray = ray[(ray != centre).any(axis=1)]  # without the points that could not be moved back
    inside = np.vstack([centre, ray[np.logical_and.accumulate(minima.chi2_at(ray) < ceiling)]])
    reach = np.linalg.norm((inside - centre) / unit, axis=1)
    return inside[-1 if number % 2 else np.argmin(np.abs(reach - rng.random() * reach[-1]))]
