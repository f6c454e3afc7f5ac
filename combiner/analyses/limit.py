"""CLs upper limits, with the bands expected if the parameter sits at its lower limit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from combiner.analyses.fit import minimum_warnings, region
from combiner.analyses.results import Array, Counts, Region, Result, origin
from combiner.analyses.scan import build_profile
from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.errors import FitError, input_error
from combiner.minima.search import Minima
from combiner.profiles.axes import Axis, round_step
from combiner.profiles.constraint import Variable
from combiner.profiles.intervals import intervals
from combiner.settings import rng_for
from combiner.toys.counting import ROUNDING, binomial_fraction
from combiner.toys.planner import Profiled, ToyPlanner
from combiner.toys.runner import ToyRunner

SIGMAS = (-2, -1, 0, 1, 2)

_POINTS = 20
_MOST_ADDED = 30
_REPLICAS = 200


@dataclass(frozen=True)
class Bound:
    """An upper limit and its Monte Carlo error; None if the points do not bracket it."""

    value: float | None
    error: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class LimitResult(Result):
    """`cls` is `clsb` over `clb` at each value of `grid`, and `error` its binomial error.

    `expected` and the rows of `expected_cls` belong to the quantiles `sigmas` of experiments in which the parameter
    is at `null`, its lower limit. `toys` and `failed` count both hypotheses together.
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


@dataclass(frozen=True, eq=False)
class _Point:
    """For the data and then each quantile: the toys at or above it, under the tested value (row 0) and the null."""

    value: float
    above: np.ndarray
    toys: np.ndarray
    failed: int

    def cls(self, above: np.ndarray | None = None) -> Floats:
        shares = (self.above if above is None else above) / self.toys[:, None]
        return np.minimum(shares[0] / np.where(shares[1] > 0, shares[1], np.nan), 1)


def upper_limit(minima: Minima, axis: Axis, level: Level, runner: ToyRunner) -> LimitResult:
    """The statistic is fixed minus free chi2, and zero where the best value lies above the tested one."""
    wide = Level(0.0, 0.0, level.delta_chi2 + 4)
    profile = build_profile(minima, axis.name, [wide])
    variable, null = profile.variable, profile.variable.bounds[0]
    if not np.isfinite(null):
        cause = f"CLs needs a parameter with a lower limit, and {variable.quantity.name} has none"
        raise input_error(cause, "Declare its 'limits', such as [0, null]")
    planner, best = ToyPlanner(minima, [variable]), float(profile.value_at(minima.best.point))
    background = planner.profile([null])
    if not np.isfinite(background.chi2[0]):
        raise input_error(f"the theory is undefined at the lower limit of {variable.quantity.name}", "Raise that limit")
    reach = max(piece.upper or null + 10 * variable.width for piece in intervals(profile, wide, None, unfold=False))
    grid = _grid(axis, variable, reach)
    points = list(_throw(planner, background, runner, best, grid))
    for _ in range(_MOST_ADDED if axis.at is None and not runner.is_partial else 0):
        value = _next_value(points, level, variable, null)
        if value is None or not (added := list(_throw(planner, background, runner, best, np.array([value])))):
            break
        points = sorted([*points, *added], key=lambda point: point.value)
    if not points:
        raise FitError("No toy was fitted, so there is no limit.")
    return _result(minima, variable, level, best, points, runner)


def _grid(axis: Axis, variable: Variable, reach: float) -> Floats:
    null, top = variable.bounds
    if axis.span or axis.points:
        grid = np.unique(axis.values(axis.span or (null, reach), _POINTS))
        if grid[0] < null or grid[-1] > top:
            raise input_error(f"the values of {variable.quantity.name} go beyond its limits", "Keep them inside")
        return grid
    step = round_step((reach - null) / _POINTS)
    return np.unique(np.minimum(null + step * np.arange(math.ceil((reach - null) / step) + 1), top))


def _throw(planner: ToyPlanner, background: Profiled, runner: ToyRunner, best: float, grid: Floats) -> Iterator[_Point]:
    fitter = planner.fitter()
    for value in grid:
        profiled = planner.profile([value])
        if not np.isfinite(profiled.chi2[0]):
            continue
        tested, null = planner.plan(profiled), planner.plan(profiled, background.points[0], "/null")
        plans = [replace(tested, one_sided=True), replace(null, noise=null.name, one_sided=True)]
        batches = list(runner.run(fitter, plans, 2, f"Toys at {value:.4g}"))
        thrown = [np.concatenate([part for index, part in batches if index == own] or [np.empty(0)]) for own in (0, 1)]
        fitted = [np.sort(statistics[~np.isnan(statistics)]) for statistics in thrown]
        toys = np.array([len(statistics) for statistics in fitted])
        if toys.all():
            observed = planner.statistic(profiled) if best <= value else 0.0
            # A low limit comes from a high statistic.
            cuts = [observed, *np.quantile(fitted[1], [NormalDist().cdf(-sigma) for sigma in SIGMAS], method="lower")]
            above = [
                len(statistics) - np.searchsorted(statistics, np.subtract(cuts, ROUNDING)) for statistics in fitted
            ]
            yield _Point(float(value), np.array(above), toys, sum(map(len, thrown)) - int(toys.sum()))


def _next_value(points: list[_Point], level: Level, variable: Variable, null: float) -> float | None:
    """Further out while a curve has not yet fallen below the level; further in if one starts below it."""
    if not points:
        return None
    last, first = points[-1], points[0]
    if (last.cls() >= level.alpha).any() and last.value < variable.bounds[1]:
        return min(last.value + round_step(max(last.value - null, variable.width) / 6), variable.bounds[1])
    inner = next((point for point in points if point.value > null), first)
    if (inner.cls() < level.alpha).any() and inner.value - null > 1e-3 * variable.width:
        return (inner.value + null) / 2
    return None


def _crossings(values: Floats, curves: Floats, least: Floats, alpha: float) -> Floats:
    """Where each column of CLs falls below alpha for the last time, by a straight line in significance."""
    from scipy.special import ndtri

    result = np.full(curves.shape[1], np.nan)
    for column, curve in enumerate(curves.T):
        allowed = np.flatnonzero(curve >= alpha)
        if len(allowed) and allowed[-1] + 1 < len(values):
            pair = slice(allowed[-1], allowed[-1] + 2)
            significance = -ndtri(np.maximum(curve[pair], np.minimum(least[pair, column], alpha / 2)) / 2)
            result[column] = (
                np.interp(-ndtri(alpha / 2), significance, values[pair]) if np.isfinite(significance).all() else np.nan
            )
    return result


def _bounds(points: list[_Point], alpha: float, seed: int) -> list[Bound]:
    values, rng = np.array([point.value for point in points]), rng_for(seed, "limits")
    least = np.array([0.5 / np.maximum(point.above[1], 1) for point in points])
    found = _crossings(values, np.array([point.cls() for point in points]), least, alpha)
    replicas = []
    for _ in range(_REPLICAS):
        redrawn = [point.cls(rng.binomial(point.toys[:, None], point.above / point.toys[:, None])) for point in points]
        replicas.append(_crossings(values, np.array(redrawn), least, alpha))
    bounds = []
    for value, others in zip(found, np.transpose(replicas), strict=True):
        spread = (
            np.ptp(np.percentile(others[np.isfinite(others)], [15.87, 84.13])) / 2
            if np.isfinite(others).any()
            else None
        )
        bounds.append(
            Bound(float(value), None if spread is None else float(spread)) if np.isfinite(value) else Bound(None, None)
        )
    return bounds


def _result(
    minima: Minima, variable: Variable, level: Level, best: float, points: list[_Point], runner: ToyRunner
) -> LimitResult:
    toys, failed = np.array([point.toys for point in points]), np.array([point.failed for point in points])
    (clsb, clb), (clsb_error, clb_error) = binomial_fraction(
        np.array([point.above[:, 0] for point in points]).T, toys.T
    )
    curves, quantity = np.array([point.cls() for point in points]), variable.quantity
    bounds = (
        [Bound(None, None)] * (1 + len(SIGMAS))
        if runner.is_partial
        else _bounds(points, level.alpha, minima.settings.seed)
    )
    warnings = [*minimum_warnings(minima), *runner.warnings(int(failed.sum()), int(failed.sum() + toys.sum()))]
    if not runner.is_partial:
        warnings += _limit_warnings(bounds, points, level)
    return LimitResult(
        **origin(minima.model, minima.settings),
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
        error=np.hypot(clsb_error, curves[:, 0] * clb_error) / np.where(clb > 0, clb, np.nan),
        clsb=clsb,
        clb=clb,
        expected_cls=curves[:, 1:].T,
        toys=toys.sum(axis=1),
        failed=failed,
        search=minima.settings.search,
        local=region(minima),
        warnings=tuple(warnings),
    )


def _limit_warnings(bounds: list[Bound], points: list[_Point], level: Level) -> Iterator[str]:
    names = [
        "the observed limit",
        *(f"the expected limit at {sigma:+d} sigma" if sigma else "the median expected limit" for sigma in SIGMAS),
    ]
    for column, (name, bound) in enumerate(zip(names, bounds, strict=True)):
        if bound.value is None:
            yield f"There is no value for {name}: no two points with enough toys bracket it."
        elif level.alpha * min(points, key=lambda point: abs(point.value - (bound.value or 0))).above[1, column] < 5:
            yield f"Fewer than 5 toys decide {name}, so it is rough. Throw more."
