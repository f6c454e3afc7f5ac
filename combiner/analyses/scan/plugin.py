"""Scans with toys: by Plugin, by Berger and Boos, or by Feldman and Cousins in the whole parameter space."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.scan.data import Beyond, Curve, Plugin, ToyRegion
from combiner.analyses.scan.prob import line_result, scan_plane
from combiner.analyses.scan.result import Scan
from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.errors import FitError, input_error, listed
from combiner.minima.search import Minima
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.axes import Axis, default_span, smooth_grid, where_p_matters
from combiner.profiles.build import build_profile
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import Interval, intervals
from combiner.render.numbers import grid_texts, on_scale
from combiner.toys.counting import EDGES, FAILED_FITS_REMEDY, failed_toy_notices
from combiner.toys.p_values import Method, ToyCounts, toy_points
from combiner.toys.planner import ToyPlanner
from combiner.toys.region import RegionCounts, region_points, region_warnings
from combiner.toys.rounds import MARGIN, Rounds, known_points, marginal_remark, rarer_share, reach, too_few_toys
from combiner.toys.runner import ToyRunner

_PLANE_POINTS = 16


def toy_scan(
    minima: Minima, axes: Sequence[Axis], chosen: Sequence[Level], unfold: bool, method: Method, runner: ToyRunner
) -> Scan:
    """A scan in one or two variables, with toys at the points of its grid."""
    if method.floor >= min(level.alpha for level in chosen):
        raise input_error(
            f"beta = {method.beta:g} is added to every p-value, so no p-value can fall below 1 - CL", "Lower beta"
        )
    if method.is_region and not method.full_level and method.parameters > len(axes) and minima.best.flat.size:
        names = listed(name for name, column in minima.model.columns.items() if minima.best.is_flat[column])
        raise input_error(
            f"the data do not determine {names} at the best fit, so the Feldman-Cousins region has no level at which "
            "its projection has the confidence level that was asked for",
            f"Fix a parameter, add {option_text('full_level', True)}, or use {option_text('method', 'plugin')}",
        )
    if len(axes) == 1:
        return _line(minima, axes[0], chosen, unfold, method, runner)
    return _plane(minima, axes, chosen, method, runner)


def _plane(minima: Minima, axes: Sequence[Axis], chosen: Sequence[Level], method: Method, runner: ToyRunner) -> Scan:
    from scipy.ndimage import binary_dilation

    if method.is_region and method.parameters < 2:
        raise input_error(
            "the model has only one free parameter, so its Feldman-Cousins region has no contours", "Scan one variable"
        )
    tested = [method.tested_level(level) for level in chosen]
    automatic = all(axis.at is None and axis.points is None for axis in axes)
    axes = [axis if axis.at is not None else replace(axis, points=axis.points or _PLANE_POINTS) for axis in axes]
    result, known = scan_plane(minima, axes, tested)
    shape, delta, known = result.delta_chi2.shape, result.delta_chi2.ravel(), known.reshape(-1, known.shape[-1])
    height = reach(tested, MARGIN if method.is_region else 2 * MARGIN).delta_chi2
    done = delta < (height if automatic else np.inf)
    values = np.stack(np.meshgrid(*result.grid, indexing="ij"), axis=-1).reshape(-1, 2)
    planner = ToyPlanner(minima, [make_variable(minima, axis.name) for axis in axes])
    points = _counts(planner, runner, method, values, np.where(done[:, None], known, np.nan))
    while not runner.is_partial:
        # A contour may lie further out than Prob suggests. Each point inside it needs toys at its neighbours.
        inside = points.p_value(method)[0] >= min(level.alpha for level in chosen)
        around = binary_dilation(inside.reshape(shape), np.ones((3, 3))).ravel()
        added = np.flatnonzero(around & ~done & np.isfinite(delta))
        if not len(added):
            break
        order = np.arange(len(values))
        order[added], done[added] = len(values) + np.arange(len(added)), True
        points = points.joined(_counts(planner, runner, method, values[added], known[added])).rows(order)
    warnings = (*result.warnings, *_toy_warnings(planner, points, tested, method, runner))
    plugin = _plugin(points, shape, tested, method, minima)
    return replace(result, levels=tuple(chosen), plugin=plugin, warnings=warnings)


def _line(minima: Minima, axis: Axis, chosen: Sequence[Level], unfold: bool, method: Method, runner: ToyRunner) -> Scan:
    tested = [method.tested_level(level) for level in chosen]
    wide = reach(tested)
    profile = build_profile(minima, axis.name, [*chosen, wide], axis.span)
    usual = default_span(profile.variable, intervals(profile, wide, None, unfold=False))
    span = axis.span or usual
    smooth = smooth_grid(profile, span if span[0] < span[1] else usual)
    if axis.at is None and axis.points is None:
        grid = where_p_matters(profile, wide, axis.span)
        span = min(span[0], grid[0]), max(span[1], grid[-1])
    else:
        grid = axis.values(span, 0)
    result = line_result(profile, grid, span, chosen, unfold)
    planner = ToyPlanner(minima, [profile.variable])

    def throw(values: Floats) -> ToyCounts:
        return _counts(planner, runner, method, values[:, None], known_points(profile, values))

    points = throw(grid)
    usable = [level for level in tested if rarer_share(level, method) * runner.toys >= 1]
    pieces: list[Interval] = []
    warnings = list(result.warnings)
    if usable and points.toys.any() and not runner.is_partial:
        rounds = Rounds(profile, method, usable, span)
        if axis.at is None:
            points = _bracket_ends(rounds, points, throw)
        found = rounds.intervals(points)
        if axis.at is None and axis.points is None:
            wanted = [value for own in found for value in own.pooling_values()]
            if len(values := rounds.new_values(points, wanted)):
                points = _bracket_ends(Rounds(profile, method, usable, span), points.joined(throw(values)), throw)
                found = rounds.intervals(points)
        for level, own in zip(usable, found, strict=True):
            quoted = own.quoted(unfold)
            marginal = [on_scale(value, span[1] - span[0]) for value in own.marginal_values()]
            warnings += _interval_warnings(quoted, marginal, level, axis)
            pieces += quoted
    plugin = replace(_plugin(points, grid.shape, tested, method, minima), intervals=tuple(pieces))
    warnings += _toy_warnings(planner, points, tested, method, runner)
    curve = Curve(smooth, profile.delta_chi2[profile.at(smooth)])
    return replace(result, plugin=plugin, curve=curve, warnings=tuple(warnings))


def _counts(planner: ToyPlanner, runner: ToyRunner, method: Method, values: Floats, known: Floats) -> ToyCounts:
    if method.is_region:
        return region_points(planner, runner, values, known)
    return toy_points(planner, runner, method, values, known)


def _bracket_ends(rounds: Rounds, points: ToyCounts, throw: Callable[[Floats], ToyCounts]) -> ToyCounts:
    """The points, with more until toys closely bracket every end."""
    while len(values := rounds.next_values(points)):
        points = points.joined(throw(values))
    return points


def _plugin(
    points: ToyCounts, shape: tuple[int, ...], tested: Sequence[Level], method: Method, minima: Minima
) -> Plugin:
    count, (p, error), bounds = math.prod(shape), points.p_value(method), points.p_bounds(method)
    beyond = None
    if len(p) > count:
        added = count + points.values[count:, 0].argsort()
        beyond = Beyond(
            values=points.values[added, 0],
            p_value=p[added],
            error=error[added],
            p_bounds=bounds[added] if points.failed.any() else None,
        )
    region = None
    if isinstance(points, RegionCounts):
        region = ToyRegion(
            full_level=method.full_level,
            cl=tuple(1 - level.alpha for level in tested),
            points={
                name: points.points[:count, column].reshape(shape) for name, column in minima.model.columns.items()
            },
            delta_chi2=points.observed[:count].reshape(shape),
        )
    return Plugin(
        p_value=p[:count].reshape(shape),
        error=error[:count].reshape(shape),
        toys=points.toys[:count].reshape(shape),
        failed=points.failed[:count].reshape(shape),
        method=method.name,
        search=minima.settings.search,
        beta=method.floor or None,
        beyond=beyond,
        region=region,
        p_bounds=bounds[:count].reshape(*shape, 2) if points.failed.any() else None,
        edges=EDGES,
        histogram=points.histogram[:count].reshape(*shape, -1),
    )


def _interval_warnings(
    pieces: Sequence[Interval], marginal: Sequence[str], level: Level, axis: Axis
) -> Iterator[Notice]:
    if any(any(piece.unresolved) for piece in pieces):
        text = "An end that is shown as '?' does not lie between two nearby points with toys."
        if axis.at is None:
            yield Failure("toy-end-unresolved", f"{text} Scan a range around it, or use more toys.")
        else:
            yield Remark("toy-end-unresolved", f"{text} Without {option_text('at')}, points are added to find it.")
    if marginal:
        yield marginal_remark(axis.name, listed(marginal), level)


def _toy_warnings(
    planner: ToyPlanner, points: ToyCounts, chosen: Sequence[Level], method: Method, runner: ToyRunner
) -> Iterator[Notice]:
    if points.failed.any() and not points.toys.any():
        raise FitError(f"The fit of every toy failed. {FAILED_FITS_REMEDY}")
    names = [variable.quantity.name for variable in planner.variables]
    rows = zip(*map(grid_texts, points.values.T), strict=True)
    places = [", ".join(f"{name} = {text}" for name, text in zip(names, row, strict=True)) for row in rows]
    failed, thrown, errors = int(points.failed.sum()), int(points.thrown.sum()), points.p_value(method)[1]
    yield from failed_toy_notices(failed, thrown, "p", points.p_bounds(method), errors, len(runner.wanted), places)
    yield from runner.warnings()
    if isinstance(points, RegionCounts):
        yield from region_warnings(planner, points, places)
    if method.name == "berger-boos" and method.parameters > len(names):
        yield Remark(
            "nuisances-sampled",
            f"p is the largest at {method.nuisance_points:,} points of the nuisance parameters' region. "
            "A sample can miss the maximum, so the coverage is better than Plugin's, but not guaranteed.",
        )
    yield from too_few_toys(runner.toys, chosen, method)
