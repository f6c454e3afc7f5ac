"""CLs upper limits, with the bands expected if the parameter sits at its lower limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from combiner.analyses.blind import only_parameters
from combiner.analyses.captions import conventions
from combiner.analyses.context import Context, analysis
from combiner.analyses.frames import DataFrame, apart, data_frame
from combiner.analyses.minimum import minimum_warnings, region
from combiner.analyses.results import Array, Counts, Region, Result, figure_method
from combiner.arrays import Floats
from combiner.distributions import Level, levels
from combiner.errors import FitError, input_error, listed
from combiner.minima.search import Minima
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.axes import Axis, round_step
from combiner.profiles.build import build_profile
from combiner.profiles.constraint import Variable
from combiner.profiles.intervals import intervals
from combiner.render.blocks import Column, Table, TextBlock, from_columns
from combiner.render.intervals import bounds_text
from combiner.render.labels import label_axis, symbol, with_unit
from combiner.render.lazy import Axes, Figure
from combiner.render.legend import in_view
from combiner.render.numbers import grid_texts, in_full, limit_text, percent, quote, quote_fraction, unit_name
from combiner.render.options import CurveKeywords, Span
from combiner.render.style import LINE_STYLES, drawing, figure_of
from combiner.toys.brackets import AIMED_ROUNDS, MOST_ROUNDS
from combiner.toys.cls import SIGMAS, ClsCurves, ClsPoint, cls_points
from combiner.toys.counting import binomial_fraction, failed_toy_notices
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import ToyRunner

_POINTS = 20
_MOST_ADDED = 30


@dataclass(frozen=True)
class Bound:
    """An upper limit.

    value: the limit, or None if it does not lie between two nearby scan points.
    error: its error from the finite number of toys and from interpolation.
    """

    value: float | None
    error: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Limit(Result):
    """A CLs upper limit, with its expected bands.

    variable: the parameter.
    unit, latex: its unit and its LaTeX label.
    cl: the confidence level.
    best: the parameter's best fit.
    null: its lower limit, which is the background-only hypothesis.
    observed: the observed upper limit.
    sigmas: the quantiles of the background-only experiments, in units of sigma.
    expected: the expected upper limit for each of `sigmas`.
    grid: the values at which toys were generated.
    cls: CLs along the grid, which is `clsb` divided by `clb`.
    error: the binomial error on CLs.
    clsb, clb: CLs+b and CLb along the grid.
    expected_cls: the expected CLs along the grid, with a row for each of `sigmas`.
    toys, failed: the numbers of fitted and of failed toys at each point, for both hypotheses together.
    search: whether the toys were fitted with a `global` or a `local` search.
    local: the region, if the fits were kept `within` one.
    cls_bounds: if fits failed, the lowest and the highest CLs that they allow at each point.
    """

    kind: str = "limit"
    variable: str
    unit: str | None
    latex: str | None
    cl: float
    best: float
    null: float
    observed: Bound
    sigmas: tuple[int, ...] = SIGMAS
    expected: tuple[Bound, ...]
    grid: Array
    cls: Array
    error: Array
    clsb: Array
    clb: Array
    expected_cls: Array
    toys: Counts
    failed: Counts
    search: str
    local: Region | None = None
    cls_bounds: Array | None = None

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[CurveKeywords]) -> Figure:
        """Return a figure of CLs against the parameter. Takes `log`, `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.limit("r_B_DK", at=[0.1, 0.3], toys=20, search="local").plot()
        """

        return plot_limit(self, ax, **options)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame of the observed and the expected CLs at each value of the grid.

        >>> list(combination.limit("r_B_DK", at=[0.1, 0.3], toys=20, search="local").to_frame())[:3]
        ['r_B_DK', 'cls', 'error']
        """
        columns = {name: getattr(self, name) for name in ("cls", "error", "clsb", "clb", "toys", "failed")}
        columns |= {f"expected_{sigma:+d}": row for sigma, row in zip(self.sigmas, self.expected_cls, strict=True)}
        return data_frame(self, apart({self.variable: self.grid}, columns) | columns)

    def _text(self) -> list[TextBlock]:
        unit = f" {unit_name(self.unit)}" if self.unit else ""
        value = "The limit is not bracketed"
        if self.observed.value is not None:
            value = f"{self.variable} < {limit_text(self.observed.value, self.null)}{unit}"
        names = ["expected, median" if sigma == 0 else f"expected, {sigma:+d} sigma" for sigma in self.sigmas]
        limits = [
            [name, "?" if bound.value is None else quote(bound.value, bound.error or 0.0, bound.error or 0.0)]
            for name, bound in zip(["observed", *names], [self.observed, *self.expected], strict=True)
        ]
        cls = (
            quote_fraction(p, error) if np.isfinite(p) else "-" for p, error in zip(self.cls, self.error, strict=True)
        )
        columns: list[Column] = [
            (self.variable, grid_texts(self.grid)),
            ("CLs", cls),
            ("CLs+b", (f"{p:.4f}" for p in self.clsb)),
            ("CLb", (f"{p:.4f}" for p in self.clb)),
            ("toys", (f"{count:,}" for count in self.toys)),
            ("failed", (f"{count:,}" for count in self.failed)),
        ]
        if self.cls_bounds is not None:
            columns.append(("CLs allowing for failed toys", map(bounds_text, self.cls_bounds)))
        expected = f"The expected limits assume {self.variable} = {in_full(self.null)}"
        return [
            "\n".join([self.title, *conventions(self, self.local)]),
            f"{value}  at {percent(self.cl)} CL, CLs ({self.search} search)",
            Table(["limit", "value ± Monte Carlo error"], limits, "lr", expected),
            from_columns(columns),
        ]


@analysis(blind=only_parameters, throws_toys=True)
def limit(
    context: Context,
    variable: str,
    *,
    toys: int,
    cl: float,
    range: tuple[float, float] | None,
    points: int | None,
    at: Sequence[float] | None,
) -> Limit:
    axis, (level,) = Axis(context.model.quantity(variable).name, range, points, at), levels([cl])
    column = context.model.columns.get(axis.name)
    null = -np.inf if column is None else float(context.model.bounds[0, column])
    if not np.isfinite(null):
        cause = f"CLs needs a parameter with a lower limit, and {axis.name} has none"
        raise input_error(cause, "Declare its 'limits', such as [0, null]")
    with context.toy_runner(toys, method="cls", variables=[axis.name]) as runner:
        return _upper_limit(context.minima, axis, null, level, runner)


def _upper_limit(minima: Minima, axis: Axis, null: float, level: Level, runner: ToyRunner) -> Limit:
    """The statistic is fixed minus free chi2, and zero where the best value lies above the tested one."""
    wide = Level(0.0, 0.0, level.delta_chi2 + 4)
    profile = build_profile(minima, axis.name, [wide])
    variable = profile.variable
    planner, best = ToyPlanner(minima, [variable]), float(profile.value_at(minima.best.point))
    background = planner.profile([null])
    if not np.isfinite(background.chi2[0]):
        raise input_error(f"the theory is undefined at the lower limit of {variable.quantity.name}", "Raise that limit")
    reach = max(piece.upper or null + 10 * variable.width for piece in intervals(profile, wide, None, unfold=False))

    def added(points: list[ClsPoint], values: Sequence[float]) -> list[ClsPoint]:
        new = np.setdiff1d(values, [point.value for point in points]).tolist()
        return sorted([*points, *cls_points(planner, background, runner, best, new)], key=lambda point: point.value)

    points = added([], _grid(axis, variable, reach).tolist())
    if not points:
        raise FitError("No toy was fitted, so there is no limit.")
    if axis.at is None and not runner.is_partial:
        close_rounds = 0
        for _ in range(_MOST_ADDED + MOST_ROUNDS):
            count, values = len(points), _outer_values(points, level, variable)
            if not values and close_rounds < MOST_ROUNDS:
                values = ClsCurves(points, level.alpha, variable).next_values(close_rounds < AIMED_ROUNDS)
                close_rounds += 1
            points = added(points, values)
            if len(points) == count:
                break
    return _result(minima, variable, axis, level, best, points, runner)


def _grid(axis: Axis, variable: Variable, reach: float) -> Floats:
    null, top = variable.bounds
    if axis.span or axis.points:
        grid = np.unique(axis.values(axis.span or (null, reach), _POINTS))
        if grid[0] < null or grid[-1] > top:
            raise input_error(f"the values of {variable.quantity.name} go beyond its limits", "Keep them inside")
        return grid
    step = round_step((reach - null) / _POINTS)
    return np.unique(np.minimum(null + step * np.arange(math.ceil((reach - null) / step) + 1), top))


def _outer_values(points: list[ClsPoint], level: Level, variable: Variable) -> list[float]:
    """Further out while a curve has not yet fallen below the level; further in if one starts below it."""
    (null, top), last, first = variable.bounds, points[-1], points[0]
    if (last.cls >= level.alpha).any() and last.value < top:
        return [min(last.value + round_step(max(last.value - null, variable.width) / 3), top)]
    inner = next((point for point in points if point.value > null), first)
    if not (inner.cls >= level.alpha).all() and inner.value - null > 1e-3 * variable.width:
        return [(inner.value + null) / 2]
    return []


def _result(
    minima: Minima, variable: Variable, axis: Axis, level: Level, best: float, points: list[ClsPoint], runner: ToyRunner
) -> Limit:
    toys, failed = np.array([point.toys for point in points]), np.array([point.failed.sum() for point in points])
    above = np.array([point.above[:, 0] for point in points])
    (clsb, clb), (clsb_error, clb_error) = binomial_fraction(above.T, toys.T)
    curves, quantity = np.array([point.cls for point in points]), variable.quantity
    cls_bounds = np.array([point.cls_bounds for point in points])
    places = [f"{quantity.name} = {text}" for text in grid_texts(point.value for point in points)]
    errors = np.hypot(clsb_error, curves[:, 0] * clb_error) / np.where(clb > 0, clb, np.nan)
    lost, thrown = int(failed.sum()), int(failed.sum() + toys.sum())
    warnings = list(minimum_warnings(minima, [quantity]))
    warnings += failed_toy_notices(lost, thrown, "CLs", cls_bounds, errors, len(runner.wanted), places)
    warnings += runner.warnings()
    bounds = [Bound(None, None)] * (1 + len(SIGMAS))
    if not runner.is_partial:
        bounds = [Bound(*limit) for limit in ClsCurves(points, level.alpha, variable).limits()]
        warnings += _limit_warnings(bounds, points, level, axis)
    return Limit(
        variable=quantity.name,
        unit=quantity.unit,
        latex=quantity.latex,
        cl=level.cl,
        best=best,
        null=variable.bounds[0],
        observed=bounds[0],
        expected=tuple(bounds[1:]),
        grid=np.array([point.value for point in points]),
        cls=curves[:, 0],
        error=errors,
        clsb=clsb,
        clb=clb,
        expected_cls=curves[:, 1:].T,
        toys=toys.sum(axis=1),
        failed=failed,
        search=minima.settings.search,
        local=region(minima),
        cls_bounds=cls_bounds if failed.any() else None,
        warnings=tuple(warnings),
    )


def _limit_warnings(bounds: list[Bound], points: list[ClsPoint], level: Level, axis: Axis) -> Iterator[Notice]:
    names = [f"the expected limit at {sigma:+d} sigma" if sigma else "the median expected limit" for sigma in SIGMAS]
    missing, rough = [], []
    for column, (name, bound) in enumerate(zip(["the observed limit", *names], bounds, strict=True)):
        if bound.value is None:
            missing.append(name)
        elif level.alpha * min(points, key=lambda point: abs(point.value - (bound.value or 0))).above[1, column] < 5:
            rough.append(name)
    if missing and axis.at is not None:
        yield Remark("toy-end-unresolved", "A limit is given only if it lies between two nearby values of the grid.")
    elif missing:
        text = f"The toys do not give {listed(missing)}: CLs does not cross {level.alpha:g} between two nearby points."
        kind = Failure if bounds[0].value is None else Notice
        yield kind("toy-end-unresolved", f"{text} Use more toys, or wider 'limits' for {axis.name}.")
    if rough:
        yield Notice(
            "too-few-toys", f"Fewer than 5 toys lie in the tail that determines {listed(rough)}. Use more toys."
        )


def plot_limit(
    limit: Limit, ax: Axes | None, log: bool = False, xlim: Span | None = None, ylim: Span | None = None, **look: Any
) -> Figure:
    """Observed CLs over the bands expected at the parameter's lower limit."""
    name, bands, alpha = symbol(limit.variable, limit.latex), limit.expected_cls, 1 - limit.cl
    with drawing(ax, **look) as ax:
        ax.fill_between(limit.grid, bands[0], bands[4], color="#F0E442", linewidth=0, label=r"expected $\pm 2\sigma$")
        ax.fill_between(limit.grid, bands[1], bands[3], color="#3CB391", linewidth=0, label=r"expected $\pm 1\sigma$")
        ax.plot(limit.grid, bands[2], "k--", linewidth=1.2, label=f"median if {name} = {in_full(limit.null)}")
        ax.errorbar(limit.grid, limit.cls, limit.error, fmt="k-", linewidth=1.2)
        ax.plot([], [], "ko-", markersize=3.5, linewidth=1.2, label="observed")
        ax.axhline(alpha, color=LINE_STYLES[1].colour, linewidth=1, label=f"{percent(limit.cl)} CL")
        ax.set_ylabel(r"$\mathrm{CL}_s$")
        ax.set(yscale="log" if log else "linear", ylim=ylim or (alpha / 30 if log else 0, 1.05))
        ax.margins(x=0)
        if xlim:
            ax.set_xlim(xlim)
        label_axis(ax.xaxis, name, limit.unit)
        shown = in_view(ax, limit.grid, limit.cls)  # the frame does not cut the markers that lie on it
        ax.plot(limit.grid[shown], limit.cls[shown], "o", color="black", markersize=3.5, clip_on=False, zorder=3)
        search = "toys with a local search" if limit.search == "local" else None
        ax.legend(loc="lower left" if log else "best", reverse=True, title=search)
        if limit.observed.value is not None:
            bound = limit_text(limit.observed.value, limit.null)
            result = f"{name} < {with_unit(bound, limit.unit)} at {percent(limit.cl)} CL"
            ax.set_title(f"{result} (local)" if limit.local else result, loc="right")
    return figure_of(ax)
