"""CLs upper limits, with the bands expected if the parameter sits at its lower limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.minimum import minimum_warnings, region
from combiner.analyses.results import Array, Counts, Region, Result
from combiner.arrays import Floats
from combiner.distributions import Level, levels
from combiner.errors import FitError, input_error, listed
from combiner.minima.search import Minima
from combiner.notices import Failure, Notice, Remark
from combiner.output.figures.options import Axes, CurveKeywords, Figure
from combiner.output.frames import DataFrame, apart, data_frame
from combiner.output.numbers import grid_texts
from combiner.output.toys import limit_summary
from combiner.profiles.axes import Axis, round_step
from combiner.profiles.build import build_profile
from combiner.profiles.constraint import Variable
from combiner.profiles.intervals import intervals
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
class Limit(Result, summary=limit_summary):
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

    def plot(self, ax: Axes | None = None, **options: Unpack[CurveKeywords]) -> Figure:
        """Return a figure of CLs against the parameter. Takes `log`, `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.limit("r_B_DK", at=[0.1, 0.3], toys=20, search="local").plot()
        """
        from combiner.output.figures.toys import plot_limit

        return plot_limit(self, ax, **options)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame of the observed and the expected CLs at each value of the grid.

        >>> list(combination.limit("r_B_DK", at=[0.1, 0.3], toys=20, search="local").to_frame())[:3]
        ['r_B_DK', 'cls', 'error']
        """
        columns = {name: getattr(self, name) for name in ("cls", "error", "clsb", "clb", "toys", "failed")}
        columns |= {f"expected_{sigma:+d}": row for sigma, row in zip(self.sigmas, self.expected_cls, strict=True)}
        return data_frame(self, apart({self.variable: self.grid}, columns) | columns)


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
    with context.toy_runner(toys, method="cls", variables=[axis.name]) as runner:
        return _upper_limit(context.minima, axis, level, runner)


def _upper_limit(minima: Minima, axis: Axis, level: Level, runner: ToyRunner) -> Limit:
    """The statistic is fixed minus free chi2, and zero where the best value lies above the tested one."""
    wide = Level(0.0, 0.0, level.delta_chi2 + 4)
    profile = build_profile(minima, axis.name, [wide])
    variable = profile.variable
    null = -np.inf if variable.column is None else float(minima.model.bounds[0, variable.column])
    if not np.isfinite(null):
        cause = f"CLs needs a parameter with a lower limit, and {variable.quantity.name} has none"
        raise input_error(cause, "Declare its 'limits', such as [0, null]")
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
