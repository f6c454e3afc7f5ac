"""How often the Prob and the Plugin intervals hold the truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Floats
from combiner.errors import FitError, refusal, suggestion
from combiner.inference.constraint import make_variable
from combiner.inference.fit import minimum_warnings, region
from combiner.inference.landscape import Landscape
from combiner.inference.results import Region, Result, origin
from combiner.inference.statistics import Level
from combiner.inference.toys.farm import Farm
from combiner.inference.toys.fitter import CHUNK, Plan
from combiner.inference.toys.planning import Planner
from combiner.inference.toys.tally import Tally, share


@dataclass(frozen=True)
class Rate:
    """The share of experiments whose interval, by one method at one level, holds the truth, and its error."""

    method: str
    cl: float
    coverage: float
    error: float


@dataclass(frozen=True, kw_only=True, eq=False)
class CoverageResult(Result):
    """`experiments` were thrown at `truth` and fitted, and `failed` more were not. Each got `toys` of its own."""

    kind: str = "coverage"
    variable: str
    value: float
    unit: str | None
    truth: dict[str, float]
    experiments: int
    failed: int
    toys: int
    search: str
    rates: tuple[Rate, ...]
    local: Region | None = None


def coverage(
    landscape: Landscape, name: str, given: Mapping[str, float], experiments: int, chosen: Sequence[Level], farm: Farm
) -> CoverageResult:
    """An interval holds the truth if the true value's p is above 1 - CL, so each experiment is tested only there."""
    model, variable = landscape.model, make_variable(landscape, name)
    truth = _truth(landscape, given)
    value = float(variable.inside(model.evaluate([variable.quantity.node], truth))[0])
    planner = Planner(landscape, [variable])
    fitter, outer = planner.fitter(), planner.plan(planner.profile([value]), truth, "/experiments")
    outer = replace(outer, noise=outer.name, free_starts=np.vstack([truth, outer.free_starts]))
    fits = [fitter.fit(outer, first, min(CHUNK, experiments - first)) for first in range(0, experiments, CHUNK)]
    statistics, profiled = (np.concatenate(parts) for parts in zip(*fits, strict=True))
    numbers = np.flatnonzero(~np.isnan(statistics))

    def plans() -> Iterator[Plan]:
        for number, point, expected in zip(numbers, profiled[numbers], model.predict(profiled[numbers]), strict=True):
            own, starts = f"experiment {number}", np.vstack([point, outer.fixed_starts[1:]])
            yield replace(outer, name=own, noise=own, expected=expected, fixed_starts=starts)

    if not len(numbers):
        raise FitError("The fit of every experiment failed.")
    tally = Tally(statistics[numbers], farm.run(fitter, plans(), len(numbers), "Coverage"))
    p = share(tally.above, tally.toys)[0]
    rates = [_rate("prob", level, statistics[numbers] <= level.delta_chi2) for level in chosen]
    rates += [_rate("plugin", level, p[~np.isnan(p)] >= level.alpha) for level in chosen]
    failed = experiments - len(numbers)
    thrown = experiments + int((tally.toys + tally.failed).sum())
    return CoverageResult(
        **origin(model, landscape.settings),
        variable=variable.quantity.name,
        value=value,
        unit=variable.quantity.unit,
        truth=dict(zip(model.columns, landscape.space.wrap(truth).tolist(), strict=True)),
        experiments=len(numbers),
        failed=failed,
        toys=farm.toys,
        search=landscape.settings.search,
        rates=tuple(rates),
        local=region(landscape),
        warnings=(*minimum_warnings(landscape), *farm.warnings(failed + int(tally.failed.sum()), thrown)),
    )


def _truth(landscape: Landscape, given: Mapping[str, float]) -> Floats:
    """The best fit with the given parameters held."""
    model = landscape.model
    for name in (name for name in given if model.canonical(name) not in model.columns):
        raise refusal(f"'{name}' is not a fitted parameter", suggestion(name, model.columns, "Name one that is"))
    if not given:
        return landscape.best.point
    profiled = Planner(landscape, [make_variable(landscape, name) for name in given]).profile(list(given.values()))
    if not np.isfinite(profiled.chi2[0]):
        raise refusal("the true point lies beyond a limit, or where the theory is undefined", "Choose another")
    return profiled.points[0]


def _rate(method: str, level: Level, holds: np.ndarray) -> Rate:
    rate, error = share(np.array([holds.sum()]), np.array([len(holds)]))
    return Rate(method, level.cl, float(rate[0]), float(error[0]))
