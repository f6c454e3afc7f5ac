"""How often the Prob and the Plugin intervals hold the truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from combiner.analyses.asymmetry import asymmetry_warnings
from combiner.analyses.context import Context
from combiner.analyses.minimum import minimum_warnings, region
from combiner.analyses.results import Region, Result
from combiner.arrays import Flags, Floats
from combiner.distributions import Level, levels
from combiner.errors import FitError, input_error, suggestion
from combiner.minima.search import Minima
from combiner.output.blocks import TextBlock
from combiner.output.toys import coverage_summary
from combiner.profiles.constraint import make_variable
from combiner.settings import whole_number
from combiner.toys.counting import ToyCounter, binomial_fraction, fraction_bounds, widest_bounds
from combiner.toys.fitter import CHUNK, ToyEnsemble
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import MOST_ENSEMBLES, ToyRunner

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Rate:
    """The fraction of experiments whose interval, by one method at one level, holds the truth, and its error.

    If fits failed, `bounds` has the lowest and the highest coverage that they allow.
    """

    method: str
    cl: float
    coverage: float
    error: float
    bounds: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Coverage(Result):
    """How often the Prob and the Plugin intervals hold the truth.

    `experiments` were thrown at `truth` and fitted, and `failed` more were not. Each got `toys` of its own.
    """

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

    def blocks(self) -> list[TextBlock]:
        return coverage_summary(self)

    def to_frame(self) -> "DataFrame":
        """Return a pandas frame with a row for each method and level."""
        from combiner.output.frames import coverage_frame

        return coverage_frame(self)


def coverage(
    context: Context,
    variable: str,
    *,
    truth: Mapping[str, float],
    experiments: int,
    toys: int,
    cl: float | Sequence[float] | None,
) -> Coverage:
    name, chosen = context.model.quantity(variable).name, levels(cl)
    given = {context.model.canonical(key): float(value) for key, value in truth.items()}
    count = whole_number("the number of experiments", experiments, 1)
    if count > MOST_ENSEMBLES:
        raise input_error(f"a coverage test has at most {MOST_ENSEMBLES:,} experiments", "Ask for fewer")
    with context.toy_runner(toys, method="coverage", variables=[name], truth=given) as runner:
        result = _coverage(context.minima, name, given, count, chosen, runner)
    return replace(result, warnings=result.warnings + asymmetry_warnings(context.minima, name))


def _coverage(
    minima: Minima, name: str, given: Mapping[str, float], experiments: int, chosen: Sequence[Level], runner: ToyRunner
) -> Coverage:
    """An interval holds the truth if the true value's p is above 1 - CL, so each experiment is tested only there."""
    model, variable = minima.model, make_variable(minima, name)
    truth = _truth(minima, given)
    value = float(variable.inside(model.evaluate([variable.quantity.node], truth))[0])
    planner = ToyPlanner(minima, [variable])
    fitter, outer = planner.fitter(), planner.ensemble(planner.profile([value]), truth, "/experiments")
    outer = replace(outer, noise=outer.name, free_starts=np.vstack([truth, outer.free_starts]))
    fits = [fitter.fit(outer, first, min(CHUNK, experiments - first)) for first in range(0, experiments, CHUNK)]
    statistics, profiled = (np.concatenate(parts) for parts in zip(*fits, strict=True))
    numbers = np.flatnonzero(~np.isnan(statistics))

    def ensembles() -> Iterator[ToyEnsemble]:
        for number, point, expected in zip(numbers, profiled[numbers], model.predict(profiled[numbers]), strict=True):
            own, starts = f"experiment {number}", np.vstack([point, outer.fixed_starts[1:]])
            yield replace(
                outer, name=own, noise=own, expected=expected, fixed_starts=starts, observed=statistics[number]
            )

    if not len(numbers):
        raise FitError("The fit of every experiment failed.")
    counter = ToyCounter(len(numbers), runner.run(fitter, ensembles(), len(numbers), "Coverage"))
    failed = experiments - len(numbers)
    p = binomial_fraction(counter.above, counter.toys)[0]
    p_bounds = fraction_bounds(counter.above, counter.toys, counter.failed)
    rates = []
    for level in chosen:
        holds = statistics[numbers] <= level.delta_chi2
        rates.append(_rate("prob", level, holds, np.column_stack([holds, holds]), failed))
    for level in chosen:
        rates.append(_rate("plugin", level, p[~np.isnan(p)] >= level.alpha, p_bounds >= level.alpha, failed))
    bounds = widest_bounds(
        "the coverage",
        np.array([rate.bounds or (rate.coverage, rate.coverage) for rate in rates]),
        [f"{100 * rate.cl:g}% CL ({rate.method.title()})" for rate in rates],
    )
    thrown = experiments + int((counter.toys + counter.failed).sum())
    return Coverage(
        variable=variable.quantity.name,
        value=value,
        unit=variable.quantity.unit,
        truth=dict(zip(model.columns, minima.space.wrap(truth).tolist(), strict=True)),
        experiments=len(numbers),
        failed=failed,
        toys=runner.toys,
        search=minima.settings.search,
        rates=tuple(rates),
        local=region(minima),
        warnings=(*minimum_warnings(minima), *runner.warnings(failed + int(counter.failed.sum()), thrown, bounds)),
    )


def _truth(minima: Minima, given: Mapping[str, float]) -> Floats:
    """The best fit with the given parameters held."""
    model = minima.model
    for name in given:
        if model.canonical(name) not in model.columns:
            remedy = suggestion(name, model.columns, "Name one that is")
            raise input_error(f"'{name}' is not a fitted parameter", remedy)
    if not given:
        return minima.best.point
    profiled = ToyPlanner(minima, [make_variable(minima, name) for name in given]).profile(list(given.values()))
    if not np.isfinite(profiled.chi2[0]):
        raise input_error("the true point lies beyond a limit, or where the theory is undefined", "Choose another")
    return profiled.points[0]


def _rate(method: str, level: Level, holds: Flags, extremes: Flags, failed: int) -> Rate:
    """`extremes` says of each experiment whether it holds the truth at its lowest p and at its highest."""
    rate, error = binomial_fraction(np.array([holds.sum()]), np.array([len(holds)]))
    least, most = int(extremes[:, 0].sum()), int(extremes[:, 1].sum()) + failed
    thrown = len(extremes) + failed
    bounds = (least / thrown, most / thrown) if least < most else None
    return Rate(method, level.cl, float(rate[0]), float(error[0]), bounds)
