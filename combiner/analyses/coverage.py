"""Pseudo-experiments: the bias and the pulls of their fits, and how often their intervals hold the truth."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np
from pydantic import Field

from combiner.analyses.blind import only_parameters
from combiner.analyses.captions import conventions, result_name
from combiner.analyses.context import Context, analysis
from combiner.analyses.frames import DataFrame, apart, data_frame, number_or_nan
from combiner.analyses.migrations import refuse_refitted_truth
from combiner.analyses.minimum import minimum_warnings, region
from combiner.analyses.planned import Outlook, Planning
from combiner.analyses.pulls import MOMENTS, draw_histogram, draw_moments, nearest_of_equals, spread
from combiner.analyses.results import Array, Region, Result, figure_method, stamped
from combiner.analyses.truth import number, true_values
from combiner.arrays import Flags, Floats
from combiner.atomic import write_output
from combiner.distributions import Level, levels
from combiner.errors import FitError, input_error, listed
from combiner.profiles.constraint import make_variable
from combiner.render.blocks import Table, TextBlock, from_columns
from combiner.render.intervals import bounds_text, level_text
from combiner.render.labels import label_axis, symbol
from combiner.render.lazy import Axes, Figure
from combiner.render.legend import place_legend
from combiner.render.numbers import fixed, in_full, percent, plain, quote, unit_name
from combiner.render.options import FigureKeywords, RangeKeywords, ScanPlotOptions
from combiner.render.style import GREY, LINE_STYLES, drawing, figure_of
from combiner.render.typeset import as_csv
from combiner.settings import whole_number
from combiner.toys.counting import ToyCounter, binomial_fraction, failed_toy_notices, fraction_bounds
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.fitter import CHUNK
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import MOST_ENSEMBLES, ToyRunner


@dataclass(frozen=True)
class Rate:
    """The coverage of one method at one confidence level.

    method: `prob` or `plugin`.
    cl: the nominal confidence level.
    coverage: the fraction of experiments whose interval contains the true value.
    error: the binomial error on that fraction.
    bounds: if fits failed, the lowest and the highest coverage that they allow.
    """

    method: str
    cl: float
    coverage: float
    error: float
    bounds: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Coverage(Result):
    """How often the Prob and the Plugin intervals contain the true value.

    variable: the quantity whose intervals were tested.
    value: its true value.
    unit, latex: its unit and its LaTeX label.
    truth: the parameter values at which the pseudo-experiments were generated.
    experiments: the number of pseudo-experiments that were fitted.
    failed: the number of further ones whose fit failed.
    toys: the number of toys for each experiment's Plugin p-value.
    search: whether the toys were fitted with a `global` or a `local` search.
    rates: the coverage of each method at each confidence level.
    local: the region, if the fits were kept `within` one.
    bias, bias_error: the mean of the fitted values minus the true one, and its Monte Carlo error.
    pull_mean, pull_width: the mean and the standard deviation of the `pulls`.
    pull_mean_error, pull_width_error: their Monte Carlo errors.
    estimates: each experiment's fitted value. Of equally good solutions, it is the one at the true value.
    pulls: each experiment's signed root of delta chi2 at the true value. For a Gaussian, that is (fitted - true)/error.
    fitted: each experiment's fitted parameters. The JSON leaves them out.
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
    latex: str | None = None
    bias: float | None = None
    bias_error: float | None = None
    pull_mean: float | None = None
    pull_width: float | None = None
    pull_mean_error: float | None = None
    pull_width_error: float | None = None
    estimates: Array | None = None
    pulls: Array | None = None
    fitted: Annotated[dict[str, Any], Field(exclude=True)] = field(default_factory=dict)

    def _columns(self) -> dict[str, Floats]:
        if self.estimates is None or self.pulls is None:
            raise input_error("this result does not hold its experiments", "Run it again")
        own = {self.variable: self.estimates, "pull": self.pulls}
        return own | apart({name: values for name, values in self.fitted.items() if name != self.variable}, own)

    def _moments(self) -> dict[str, float]:
        return {key: number_or_nan(getattr(self, key)) for name in MOMENTS for key in (name, f"{name}_error")}

    def experiments_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each experiment: its fitted value, its pull, and the other parameters.

        >>> list(combination.coverage("gamma", experiments=2, toys=0).experiments_frame())[:3]
        ['gamma', 'pull', 'r_B_DK']
        """
        return data_frame(self, self._columns())

    def export_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the columns of `experiments_frame` as CSV. Raises `InputError` if the file cannot be written.

        >>> combination.coverage("gamma", experiments=2, toys=0).export_csv("experiments.csv")
        """
        write_output(path, _as_csv(self._columns(), self.blind))

    @figure_method
    def plot_pulls(self, ax: Axes | None = None, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a histogram of the pulls, with a unit Gaussian. Takes `style` and `corner`.

        >>> figure = combination.coverage("gamma", experiments=20, toys=0).plot_pulls()
        """
        pulls, is_own = self._columns()["pull"], ax is None
        with drawing(ax, **options) as ax:
            label = f"mean {fixed(self.pull_mean or 0.0, 2)}, width {fixed(self.pull_width or 0.0, 2)}"
            draw_histogram(ax, pulls, label)
            ax.set_xlabel(f"pull of {symbol(self.variable, self.latex)}")
            place_legend(ax, result_name(self), grow=is_own)
        return figure_of(ax)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each method and level.

        >>> list(combination.coverage("gamma", experiments=2, toys=5).to_frame())
        ['method', 'cl', 'coverage', 'error', 'bounds']
        """
        return data_frame(self, [asdict(rate) for rate in self.rates])

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[RangeKeywords]) -> Figure:
        """Return a figure of the coverage at the one true value. Takes `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.coverage("gamma", experiments=2, toys=5).plot()
        """

        return plot_coverage([self], [self.value], self.variable, self.latex, self.unit, ax, **options)

    def _text(self) -> list[TextBlock]:
        value = (in_full if self.variable in self.options.get("truth", ()) else plain)(self.value)
        truth = f"{self.variable} = {value} {unit_name(self.unit) or ''}".strip()
        thrown = f"{self.experiments:,} experiments at {truth}{_toys_text(self)}"
        columns = [
            ("method", [rate.method.title() for rate in self.rates]),
            ("nominal", [level_text(rate.cl) for rate in self.rates]),
            (
                "coverage",
                [f"({quote(100 * rate.coverage, 100 * rate.error, 100 * rate.error)})%" for rate in self.rates],
            ),
        ]
        if any(rate.bounds for rate in self.rates):
            bounds = [bounds_text([100 * end for end in rate.bounds]) if rate.bounds else "-" for rate in self.rates]
            columns.append(("allowing for failed toys, in %", bounds))
        heading = "\n".join([self.title, thrown, *conventions(self, self.local)])
        blocks: list[TextBlock] = [heading, from_columns(columns, "ll" + "r" * (len(columns) - 2))]
        if cells := _bias_cells(self):
            blocks.append(
                f"Bias {cells[0]} {unit_name(self.unit) or ''}".strip()
                + f", pull mean {cells[1]}, pull width {cells[2]}"
            )
        return blocks


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CoverageCurve(Result):
    """The coverage at several true values of one parameter.

    variable: the quantity whose intervals were tested.
    parameter: the parameter whose true value is varied.
    unit, latex: that parameter's unit and LaTeX label.
    values: its true values.
    points: for each true value, the result that a separate test would give.
    """

    kind: str = "coverage_curve"
    variable: str
    parameter: str
    unit: str | None
    latex: str | None
    values: tuple[float, ...]
    points: tuple[Coverage, ...]

    def __post_init__(self) -> None:
        if not self.points or len(self.points) != len(self.values):
            raise ValueError("there must be one point for each value")
        super().__post_init__()

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each true value, method and level. Each has the bias and the pulls too.

        >>> len(combination.coverage("gamma", truth={"gamma": [60, 80]}, experiments=2, toys=5, cl=0.9).to_frame())
        4
        """
        pairs = zip(self.values, self.points, strict=True)
        rows = [{"truth": value, **asdict(rate), **point._moments()} for value, point in pairs for rate in point.rates]
        return data_frame(self, rows)

    def _columns(self) -> dict[str, Floats]:
        own = {"truth": np.repeat(self.values, [point.experiments for point in self.points])}
        parts = [point._columns() for point in self.points]
        return own | apart({name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, own)

    def experiments_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each experiment, as `Coverage` does, with the column `truth` first.

        >>> len(combination.coverage("gamma", truth={"gamma": [60, 80]}, experiments=2, toys=0).experiments_frame())
        4
        """
        return data_frame(self, self._columns())

    @figure_method
    def plot_pulls(self, ax: Axes | None = None, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure of the pulls' mean and width against the true value. Takes `style` and `corner`.

        >>> figure = combination.coverage("gamma", truth={"gamma": [60, 80]}, experiments=20, toys=0).plot_pulls()
        """
        first, is_own = self.points[0], ax is None
        first._columns()
        with drawing(ax, **options) as ax:
            draw_moments(ax, self.values, [point._moments() for point in self.points])
            label_axis(ax.xaxis, f"true {symbol(self.parameter, self.latex)}", self.unit)
            ax.set_ylabel(f"pull of {symbol(first.variable, first.latex)}")
            place_legend(ax, result_name(self), grow=is_own)
        return figure_of(ax)

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[RangeKeywords]) -> Figure:
        """Return a figure of the coverage against the true value. Takes `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.coverage("gamma", truth={"gamma": [60, 80]}, experiments=2, toys=5).plot()
        """

        return plot_coverage(self.points, self.values, self.parameter, self.latex, self.unit, ax, **options)

    def _text(self) -> list[TextBlock]:
        first = self.points[0]
        count = first.experiments + first.failed
        thrown = f"{count:,} experiments at each true value of {self.parameter}{_toys_text(first)}"
        name = f"{self.parameter} [{unit_name(self.unit)}]" if self.unit else self.parameter
        header = [name, *(f"{rate.method.title()}, {percent(rate.cl)}" for rate in first.rates)]
        rows = [
            [in_full(value), *map(_rate_text, point.rates)]
            for value, point in zip(self.values, self.points, strict=True)
        ]
        table = Table(header, rows, "r" * len(header), f"Coverage of {self.variable}, in %")
        blocks: list[TextBlock] = ["\n".join([self.title, thrown, *conventions(self, first.local)]), table]
        if all(map(_bias_cells, self.points)):
            rows = [
                [in_full(value), *_bias_cells(point)] for value, point in zip(self.values, self.points, strict=True)
            ]
            blocks.append(Table([name, "bias", "pull mean", "pull width"], rows, "rrrr", f"Fits of {self.variable}"))
        return blocks

    def export_csv(self, path: str | os.PathLike[str]) -> None:
        """Write every experiment as CSV, as `Coverage` does, with the column `truth` first.

        >>> combination.coverage("gamma", truth={"gamma": [60, 80]}, experiments=2, toys=0).export_csv("all.csv")
        """
        write_output(path, _as_csv(self._columns(), self.blind))


def _toys_text(result: Coverage) -> str:
    return f"{f', each with {result.toys:,} toys' if result.toys else ''} ({result.search} search)"


def _bias_cells(result: Coverage) -> list[str]:
    """The bias, and the mean and the width of the pulls, with their Monte Carlo errors."""
    moments = result._moments()
    pairs = [(moments[name], moments[f"{name}_error"]) for name in MOMENTS]
    return [quote(value, error, error) for value, error in pairs] if all(error > 0 for _, error in pairs) else []


def _as_csv(columns: Mapping[str, Floats], blind: Mapping[str, str]) -> str:
    marks = [" ".join(blind)] if blind else []
    rows = [[*row, *marks] for row in np.column_stack(list(columns.values())).tolist()]
    return as_csv([[*columns, *["blind"] * len(marks)], *rows])


class _Test(NamedTuple):
    """What all true points share. With `refit`, the parameters without a true value are fitted to the data again."""

    name: str
    experiments: int
    chosen: Sequence[Level]
    refit: bool
    toys: int


@analysis(blind=only_parameters, throws_toys=True)
def coverage(
    context: Context,
    variable: str,
    *,
    truth: Mapping[str, Any],
    refit: bool,
    experiments: int,
    toys: int,
    cl: float | Sequence[float] | None,
) -> Coverage | CoverageCurve:
    name, chosen = context.model.quantity(variable).name, levels(cl)
    canonical = context.model.canonical
    given = {canonical(key.strip()): number(key, value) for key, value in truth.items() if np.ndim(value) == 0}
    lists = {canonical(key.strip()): value for key, value in truth.items() if np.ndim(value)}
    if len(given.keys() | lists.keys()) < len(truth):
        raise input_error("a parameter is given true values under two of its names", "Keep one")
    count = whole_number("the number of experiments", experiments, 1)
    if count > MOST_ENSEMBLES:
        raise input_error(f"a coverage test has at most {MOST_ENSEMBLES:,} experiments", "Ask for fewer")
    if len(lists) > 1:
        raise input_error(f"{listed(lists)} each have several true values", "Give several for one parameter only")
    purpose: dict[str, Any] = {"method": "coverage", "variables": [name], "truth": given}
    if truth and not refit and not {*given, *lists} >= context.model.columns.keys():
        refuse_refitted_truth(context.settings.store)
        purpose["others"] = "best fit"
    test = _Test(name, count, chosen, refit, whole_number("the number of toys", toys, 0))
    if lists:
        ((parameter, values),) = lists.items()
        with context.toy_runner(toys or 1, **purpose, along=parameter) as runner:
            return _curve(context, test, given, parameter, values, runner)
    checked = true_values(context.model, given)
    with context.toy_runner(toys or 1, **purpose) as runner:
        planning = Planning(context, "truth")
        return _coverage(planning, planning.at(checked, refit), test, runner)


def _curve(
    context: Context, test: _Test, given: Mapping[str, float], parameter: str, typed: Any, runner: ToyRunner
) -> CoverageCurve:
    if np.ndim(typed) != 1 or not len(typed) or not np.isfinite(typed).all():
        raise input_error(f"the true values of {parameter} must be a list of finite numbers", "Give one or more")
    values = sorted({float(value) + 0.0 for value in typed})
    truths = [true_values(context.model, {**given, parameter: value}) for value in values]
    planning = Planning(context, "truth")
    # A point that cannot be reached is refused before the first toy.
    outlooks, points = [planning.at(truth, test.refit) for truth in truths], []
    for value, truth, outlook in zip(values, truths, outlooks, strict=True):
        point = _coverage(planning, outlook, test, runner, prefix=f"truth {value!r}/")
        asked = {"truth": truth, "refit": test.refit, "experiments": test.experiments, "toys": test.toys}
        points.append(stamped(point, context.provenance(asked | {"cl": [level.cl for level in test.chosen]})))
    warnings = [warning for warning in points[0].warnings if all(warning in point.warnings for point in points)]
    for value, point in zip(values, points, strict=True):
        warnings += [own.about(f"{parameter} = {value:.15g}") for own in point.warnings if own not in warnings]
    quantity = context.model.quantity(parameter)
    return CoverageCurve(
        variable=test.name,
        parameter=parameter,
        unit=quantity.unit,
        latex=quantity.latex,
        values=tuple(values),
        points=tuple(points),
        warnings=tuple(warnings),
        remarks=tuple(text for text in points[0].remarks if all(text in point.remarks for point in points)),
    )


def _coverage(planning: Planning, outlook: Outlook, test: _Test, runner: ToyRunner, prefix: str = "") -> Coverage:
    """An interval holds the truth if the true value's p is above 1 - CL, so each experiment is tested only there.

    `prefix` keeps the toys of several truths apart in one store. It does not change their random numbers.
    """
    name, experiments, chosen, _, toys = test
    minima, _, truth, _, remarks = outlook
    model, variable = minima.model, make_variable(minima, name)
    value = float(variable.inside(model.evaluate([variable.quantity.node], truth))[0])
    if not np.isfinite(value):
        raise input_error(f"{name} is undefined at the true point", "Choose other true values")
    planner = ToyPlanner(minima, [variable])
    # The pilot of the whole model pays only if there are many ensembles.
    fitter = planner.fitter() if toys else planner.plain_fitter()
    outer = planner.ensemble(planner.profile([value]), truth, "/experiments")
    outer = replace(outer, noise=outer.name, free_starts=np.vstack([truth, outer.free_starts]))
    plan = fitter.plan(outer)

    def fit(first: int) -> tuple[Floats, Floats, Floats]:
        count = min(CHUNK, experiments - first)
        statistics, points = fitter.fit(outer, first, count, plan)
        return (
            statistics,
            points[:, 0],
            nearest_of_equals(fitter, fitter.throw(outer, first, count), truth, points[:, 1]),
        )

    with ThreadPoolExecutor(minima.settings.threads) as pool:
        fits = list[tuple[Floats, Floats, Floats]]()
        for chunk in pool.map(fit, range(0, experiments, CHUNK)):
            minima.settings.report("Fitting the experiments", len(fits) * CHUNK, experiments)
            fits.append(chunk)
    statistics, profiled, fitted = (np.concatenate(parts) for parts in zip(*fits, strict=True))
    numbers = np.flatnonzero(~np.isnan(statistics))

    def ensembles() -> Iterator[ToyEnsemble]:
        for index, point, expected in zip(numbers, profiled[numbers], model.predict(profiled[numbers]), strict=True):
            own, starts = f"experiment {index}", np.vstack([point, outer.fixed_starts[1:]])
            yield replace(
                outer, name=prefix + own, noise=own, expected=expected, fixed_starts=starts, observed=statistics[index]
            )

    if not len(numbers):
        raise FitError("The fit of every experiment failed.")
    counter = ToyCounter(len(numbers), runner.run(fitter, ensembles(), len(numbers), "Coverage") if toys else ())
    failed = experiments - len(numbers)
    p = binomial_fraction(counter.above, counter.toys)[0]
    p_bounds = fraction_bounds(counter.above, counter.toys, counter.failed)
    rates = []
    for level in chosen:
        holds = statistics[numbers] <= level.delta_chi2
        rates.append(_rate("prob", level, holds, np.column_stack([holds, holds]), failed))
    for level in chosen if toys else ():
        rates.append(_rate("plugin", level, p[~np.isnan(p)] >= level.alpha, p_bounds >= level.alpha, failed))
    failures = failed_toy_notices(
        failed + int(counter.failed.sum()),
        experiments + int((counter.toys + counter.failed).sum()),
        "the coverage",
        np.array([rate.bounds or (rate.coverage, rate.coverage) for rate in rates]),
        np.array([rate.error for rate in rates]),
        experiments,
        [f"{100 * rate.cl:g}% CL ({rate.method.title()})" for rate in rates],
    )
    return Coverage(
        variable=variable.quantity.name,
        value=value,
        unit=variable.quantity.unit,
        latex=variable.quantity.latex,
        truth=dict(zip(model.columns, minima.space.wrap(truth).tolist(), strict=True)),
        experiments=len(numbers),
        failed=failed,
        toys=toys,
        **spread(minima, variable, truth, fitted[numbers], statistics[numbers]),
        search=minima.settings.search,
        rates=tuple(rates),
        local=region(minima),
        warnings=(
            *remarks,
            *planning.about_data(minimum_warnings(minima, [variable.quantity])),
            *minima.term_warnings(truth[None]),
            *failures,
            *runner.warnings(),
        ),
    )


def _rate(method: str, level: Level, holds: Flags, extremes: Flags, failed: int) -> Rate:
    """`extremes` says of each experiment whether it holds the truth at its lowest p and at its highest."""
    rate, error = binomial_fraction(np.array([holds.sum()]), np.array([len(holds)]))
    least, most = int(extremes[:, 0].sum()), int(extremes[:, 1].sum()) + failed
    thrown = len(extremes) + failed
    bounds = (least / thrown, most / thrown) if least < most else None
    return Rate(method, level.cl, float(rate[0]), float(error[0]), bounds)


def _rate_text(rate: Rate) -> str:
    text = quote(100 * rate.coverage, 100 * rate.error, 100 * rate.error)
    if rate.bounds:
        text += f" ({bounds_text([100 * bound for bound in rate.bounds])} allowing for the failed toys)"
    return text


def plot_coverage(
    points: Sequence[Coverage],
    values: Sequence[float],
    name: str,
    latex: str | None,
    unit: str | None,
    ax: Axes | None = None,
    **options: Any,
) -> Figure:
    """Each method's coverage with its binomial error, and a line at each nominal level."""
    look, first, is_own = ScanPlotOptions(**options), points[0], ax is None
    methods = list(dict.fromkeys(rate.method for rate in first.rates))
    room = 0.06 * np.ptp(values) or 0.1 * abs(values[0]) or 1.0
    with drawing(ax, style=look.style, corner=look.corner) as ax:
        for column, rate in enumerate(first.rates):
            place = methods.index(rate.method)
            pen, rates = LINE_STYLES[place], [point.rates[column] for point in points]
            search = ", local search" if rate.method == "plugin" and first.search == "local" else ""
            ax.errorbar(
                values,
                [100 * each.coverage for each in rates],
                [100 * each.error for each in rates],
                color=pen.colour,
                marker=pen.marker,
                linestyle=pen.line,
                markersize=5,
                markerfacecolor="white" if place else pen.colour,
                linewidth=1.1,
                capsize=3 * place,
                label=rate.method.title() + search if rate.cl == first.rates[0].cl else None,
            )
        levels = list(dict.fromkeys(rate.cl for rate in first.rates))
        for cl in levels:
            ax.axhline(100 * cl, color=GREY, linewidth=0.7, linestyle=(0, (2, 2)), zorder=1)
            where = ax.get_yaxis_transform()
            ax.annotate(percent(cl), (1, 100 * cl), (4, 0), where, "offset points", va="center", size="small", c=GREY)
        ax.set_xlim(look.xlim or (min(values) - room, max(values) + room))
        ax.set_ylim(look.ylim or (max(0, min(ax.get_ylim()[0], 100 * min(levels)) - 3), 101))
        label_axis(ax.xaxis, f"true {symbol(name, latex)}", unit)
        ax.set_ylabel(f"coverage of {symbol(first.variable, first.latex)} [%]")
        place_legend(ax, result_name(first) + ("\nlocal minimum" if first.local else ""), grow=is_own)
    return figure_of(ax)
