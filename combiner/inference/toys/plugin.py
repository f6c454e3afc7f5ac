"""Scans with toys: Feldman-Cousins intervals with the nuisance parameters plugged in, or by Berger and Boos."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from combiner.arrays import Floats
from combiner.errors import FitError, refusal
from combiner.inference.constraint import make_variable
from combiner.inference.grid import Axis, default_span, round_step, smooth_grid, where_p_matters
from combiner.inference.intervals import intervals
from combiner.inference.landscape import Landscape
from combiner.inference.profile import Profile
from combiner.inference.results import Interval
from combiner.inference.scan import Curve, ScanResult, line_result, scan_plane, surveyed
from combiner.inference.statistics import Level
from combiner.inference.survey import refine
from combiner.inference.toys.calibration import Calibration
from combiner.inference.toys.farm import Farm
from combiner.inference.toys.planning import Planner
from combiner.inference.toys.points import Method, Points, toy_points
from combiner.inference.toys.results import Beyond, Plugin
from combiner.inference.toys.tally import EDGES

_PLANE_POINTS = 16
# In sigma: how far beyond the widest Prob interval toys are thrown if no grid is given.
_MARGIN = 0.8
_MOST_FOLLOWED = 8
_ENOUGH_ABOVE = 10


def toy_scan(
    landscape: Landscape, axes: Sequence[Axis], chosen: Sequence[Level], unfold: bool, method: Method, farm: Farm
) -> ScanResult:
    """A scan in one or two variables, with toys at the points of its grid."""
    if method.floor >= min(level.alpha for level in chosen):
        raise refusal(f"beta = {method.beta:g} is added to every p, so none can fall below 1 - CL", "Lower beta")
    if len(axes) == 1:
        return _line(landscape, axes[0], chosen, unfold, method, farm)
    automatic = all(axis.at is None and axis.points is None for axis in axes)
    axes = [axis if axis.at is not None else replace(axis, points=axis.points or _PLANE_POINTS) for axis in axes]
    result, known = scan_plane(landscape, axes, chosen)
    known[~(result.delta_chi2 < (_reach(chosen, 2 * _MARGIN).delta_chi2 if automatic else np.inf))] = np.nan
    values = np.stack(np.meshgrid(*result.grid, indexing="ij"), axis=-1).reshape(-1, 2)
    planner = Planner(landscape, [make_variable(landscape, axis.name) for axis in axes])
    points = toy_points(planner, farm, method, values, known.reshape(len(values), -1))
    plugin = _plugin(points, result.delta_chi2.shape, method, landscape)
    return replace(result, plugin=plugin, warnings=(*result.warnings, *_warnings(points, chosen, method, farm)))


def _line(
    landscape: Landscape, axis: Axis, chosen: Sequence[Level], unfold: bool, method: Method, farm: Farm
) -> ScanResult:
    wide = _reach(chosen, _MARGIN)
    profile = surveyed(landscape, axis.name, [*chosen, wide], axis.span)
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
    planner = Planner(landscape, [profile.variable])
    calibration = Calibration(profile, _throw(profile, planner, farm, method, grid), method.floor, reach)
    pieces: list[Interval] = []
    if calibration.points.toys.any() and not farm.is_partial:
        usable = [level for level in chosen if (level.alpha - method.floor) * farm.toys >= 1]
        if axis.at is None and usable:
            calibration = _follow(calibration, planner, farm, method, usable, span)
        pieces = calibration.with_errors(calibration.intervals(usable, span, unfold), usable)
    points = calibration.points
    plugin = replace(_plugin(points, grid.shape, method, landscape), intervals=tuple(pieces))
    warnings = [*result.warnings, *_warnings(points, chosen, method, farm)]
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


def _throw(profile: Profile, planner: Planner, farm: Farm, method: Method, values: Floats) -> Points:
    profile.add(values)
    samples = profile.at(values)
    known = np.where(np.isfinite(profile.chi2[samples, None]), profile.points[samples], np.nan)
    return toy_points(planner, farm, method, values[:, None], known)


def _follow(
    calibration: Calibration,
    planner: Planner,
    farm: Farm,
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
            calibration, points=calibration.points.joined(_throw(profile, planner, farm, method, values))
        )
    return calibration


def _plugin(points: Points, shape: tuple[int, ...], method: Method, landscape: Landscape) -> Plugin:
    count, (p, error) = math.prod(shape), points.p_value(method)
    return Plugin(
        p_value=p[:count].reshape(shape),
        error=error[:count].reshape(shape),
        toys=points.toys[:count].reshape(shape),
        failed=points.failed[:count].reshape(shape),
        method=method.name,
        search=landscape.settings.search,
        beta=method.floor or None,
        beyond=Beyond(values=points.values[count:, 0], p_value=p[count:], error=error[count:])
        if len(p) > count
        else None,
        edges=EDGES,
        histogram=points.histogram[:count].reshape(*shape, -1),
    )


def _warnings(points: Points, chosen: Sequence[Level], method: Method, farm: Farm) -> Iterator[str]:
    if points.failed.any() and not points.toys.any():
        raise FitError("The fit of every toy failed.")
    yield from farm.warnings(int(points.failed.sum()), int(points.thrown.sum()))
    for level in (level for level in chosen if (level.alpha - method.floor) * farm.toys < _ENOUGH_ABOVE):
        enough = math.ceil(_ENOUGH_ABOVE / (level.alpha - method.floor))
        yield f"{farm.toys:,} toys are too few for {100 * level.cl:g}% CL, which needs at least {enough:,}."
