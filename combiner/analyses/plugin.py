"""Scans with toys: Feldman-Cousins intervals with the nuisance parameters plugged in, or by Berger and Boos."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.plugin_result import Beyond, Plugin
from combiner.analyses.scan import Curve, ScanResult, build_profile, line_result, scan_plane
from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.errors import FitError, input_error
from combiner.minima.search import Minima
from combiner.profiles.axes import Axis, default_span, round_step, smooth_grid, where_p_matters
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import Interval, intervals
from combiner.profiles.line import Profile
from combiner.profiles.sampling import refine
from combiner.toys.calibration import Calibration
from combiner.toys.counting import EDGES
from combiner.toys.p_values import Method, ToyCounts, toy_points
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import ToyRunner

_PLANE_POINTS = 16
# In sigma: how far beyond the widest Prob interval toys are thrown if no grid is given.
_MARGIN = 0.8
_MOST_FOLLOWED = 8
_ENOUGH_ABOVE = 10


def toy_scan(
    minima: Minima, axes: Sequence[Axis], chosen: Sequence[Level], unfold: bool, method: Method, runner: ToyRunner
) -> ScanResult:
    """A scan in one or two variables, with toys at the points of its grid."""
    if method.floor >= min(level.alpha for level in chosen):
        raise input_error(f"beta = {method.beta:g} is added to every p, so none can fall below 1 - CL", "Lower beta")
    if len(axes) == 1:
        return _line(minima, axes[0], chosen, unfold, method, runner)
    automatic = all(axis.at is None and axis.points is None for axis in axes)
    axes = [axis if axis.at is not None else replace(axis, points=axis.points or _PLANE_POINTS) for axis in axes]
    result, known = scan_plane(minima, axes, chosen)
    known[~(result.delta_chi2 < (_reach(chosen, 2 * _MARGIN).delta_chi2 if automatic else np.inf))] = np.nan
    values = np.stack(np.meshgrid(*result.grid, indexing="ij"), axis=-1).reshape(-1, 2)
    planner = ToyPlanner(minima, [make_variable(minima, axis.name) for axis in axes])
    points = toy_points(planner, runner, method, values, known.reshape(len(values), -1))
    plugin = _plugin(points, result.delta_chi2.shape, method, minima)
    return replace(result, plugin=plugin, warnings=(*result.warnings, *_warnings(points, chosen, method, runner)))


def _line(
    minima: Minima, axis: Axis, chosen: Sequence[Level], unfold: bool, method: Method, runner: ToyRunner
) -> ScanResult:
    wide = _reach(chosen, _MARGIN)
    profile = build_profile(minima, axis.name, [*chosen, wide], axis.span)
    span = axis.span or default_span(profile.variable, intervals(profile, wide, None, unfold=False))
    smooth = smooth_grid(
        profile, span if span[0] < span[1] else default_span(profile.variable, intervals(profile, wide, None, False))
    )
    if axis.at is None and axis.points is None:
        grid, reach = where_p_matters(profile, wide, axis.span)
        span = min(span[0], grid[0]), max(span[1], grid[-1])
    else:
        grid = axis.values(span, 0)
        reach = _spacing(grid, profile.period)
    result = line_result(profile, grid, span, chosen, unfold)
    planner = ToyPlanner(minima, [profile.variable])
    calibration = Calibration(profile, _throw(profile, planner, runner, method, grid), method.floor, reach)
    pieces: list[Interval] = []
    if calibration.points.toys.any() and not runner.is_partial:
        usable = [level for level in chosen if (level.alpha - method.floor) * runner.toys >= 1]
        if axis.at is None and usable:
            calibration = _follow(calibration, planner, runner, method, usable, span)
        pieces = calibration.with_errors(calibration.intervals(usable, span, unfold), usable)
    points = calibration.points
    plugin = replace(_plugin(points, grid.shape, method, minima), intervals=tuple(pieces))
    warnings = [*result.warnings, *_warnings(points, chosen, method, runner)]
    if any(any(piece.unresolved) for piece in pieces):
        warnings.append("The toys' points do not bracket every end of their intervals, and such ends are left open.")
    curve = Curve(smooth, profile.delta_chi2[profile.at(smooth)])
    return replace(result, plugin=plugin, curve=curve, warnings=tuple(warnings))


def _spacing(grid: Floats, period: float | None) -> float:
    """The widest gap inside a grid. If it goes round a circle, the widest of all is its outside."""
    if period is None or np.ptp(grid) < period:
        return np.diff(np.sort(grid)).max(initial=0)
    folded = np.sort(grid % period)
    return np.sort(np.diff(folded, append=folded[0] + period))[-2]


def _reach(chosen: Sequence[Level], margin: float) -> Level:
    return Level(0.0, 0.0, (math.sqrt(max(level.delta_chi2 for level in chosen)) + margin) ** 2)


def _throw(profile: Profile, planner: ToyPlanner, runner: ToyRunner, method: Method, values: Floats) -> ToyCounts:
    profile.add(values)
    samples = profile.at(values)
    known = np.where(np.isfinite(profile.chi2[samples, None]), profile.points[samples], np.nan)
    return toy_points(planner, runner, method, values[:, None], known)


def _follow(
    calibration: Calibration,
    planner: ToyPlanner,
    runner: ToyRunner,
    method: Method,
    chosen: Sequence[Level],
    span: tuple[float, float],
) -> Calibration:
    """Throw toys around each end that the grid does not bracket: a range's edge is never a result."""
    profile = calibration.profile
    step = round_step(float(np.clip(calibration.reach, profile.variable.width / 4, profile.variable.width)))
    calibration = replace(calibration, reach=max(calibration.reach, step))
    for _ in range(_MOST_FOLLOWED):
        refine(profile, [1.1 * max(level.delta_chi2 for level in chosen) / max(calibration.least_ratio(), 0.3) ** 2])
        pieces = calibration.intervals(chosen, span, unfold=False)
        cells = np.floor(np.array([end for piece in pieces for end in calibration.open_ends(piece)]) / step)
        values = np.unique(np.clip(step * np.concatenate([cells, cells + 1]), *profile.variable.bounds))
        values = values[
            ~np.isclose(values[:, None], calibration.points.values[:, 0], rtol=0, atol=1e-9 * step).any(axis=1)
        ]
        if not len(values):
            break
        calibration = replace(
            calibration, points=calibration.points.joined(_throw(profile, planner, runner, method, values))
        )
    return calibration


def _plugin(points: ToyCounts, shape: tuple[int, ...], method: Method, minima: Minima) -> Plugin:
    count, (p, error) = math.prod(shape), points.p_value(method)
    return Plugin(
        p_value=p[:count].reshape(shape),
        error=error[:count].reshape(shape),
        toys=points.toys[:count].reshape(shape),
        failed=points.failed[:count].reshape(shape),
        method=method.name,
        search=minima.settings.search,
        beta=method.floor or None,
        beyond=Beyond(values=points.values[count:, 0], p_value=p[count:], error=error[count:])
        if len(p) > count
        else None,
        edges=EDGES,
        histogram=points.histogram[:count].reshape(*shape, -1),
    )


def _warnings(points: ToyCounts, chosen: Sequence[Level], method: Method, runner: ToyRunner) -> Iterator[str]:
    if points.failed.any() and not points.toys.any():
        raise FitError("The fit of every toy failed.")
    yield from runner.warnings(int(points.failed.sum()), int(points.thrown.sum()))
    for level in (level for level in chosen if (level.alpha - method.floor) * runner.toys < _ENOUGH_ABOVE):
        enough = math.ceil(_ENOUGH_ABOVE / (level.alpha - method.floor))
        yield f"{runner.toys:,} toys are too few for {100 * level.cl:g}% CL, which needs at least {enough:,}."
