"""Scans in one and two variables by the Prob method, which takes p from the chi2 distribution."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from combiner.analyses.minimum import (
    ambiguity_names,
    degrees_of_freedom,
    integral_failures,
    minimum_warnings,
    plateau_warnings,
    region,
)
from combiner.analyses.scan.data import Label, Refined
from combiner.analyses.scan.result import Scan
from combiner.analyses.variants import EQUALLY_GOOD
from combiner.arrays import Floats
from combiner.distributions import Level, chi2_tail, levels, prob
from combiner.errors import input_error
from combiner.inputs.parameter import distance
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.axes import MOST_POINTS, Axis, default_span, smooth_grid, span_around
from combiner.profiles.build import HEADROOM, build_profile
from combiner.profiles.constraint import Variable, make_variable
from combiner.profiles.intervals import ends_or, headline, intervals, meets, plateau
from combiner.profiles.line import Profile
from combiner.profiles.plane import profile_plane
from combiner.profiles.sampling import refine
from combiner.render.intervals import set_text

_PLANE_POINTS = 60
_FEW_VALUES = 8
_HIGHEST_SUSPECT = 25.0
# In widths of the variable.
_SAME_VALUE = 0.05


def scan_line(minima: Minima, axis: Axis, chosen: Sequence[Level], unfold: bool) -> Scan:
    profile = build_profile(minima, axis.name, chosen, axis.span)
    widest = max(chosen, key=lambda level: level.cl)
    usual = default_span(profile.variable, intervals(profile, widest, None, unfold=False))
    span = axis.span or axis.widened(usual, profile.variable)
    grid = smooth_grid(profile, span) if axis.at is None and axis.points is None else axis.values(span, 0)
    return line_result(profile, grid, span, chosen, unfold)


def line_result(
    profile: Profile, grid: Floats, span: tuple[float, float], chosen: Sequence[Level], unfold: bool
) -> Scan:
    """A sampled profile on a grid, with the pieces that meet `span`."""
    minima, widest = profile.minima, max(chosen, key=lambda level: level.cl)
    profile.add(grid, thorough=len(grid) <= 50)
    profile.verify(_suspect_values(profile, grid))
    refine(profile, [level.delta_chi2 for level in chosen])
    flat = plateau(profile, chosen[0])
    samples = profile.at(grid)
    points = np.where(np.isfinite(profile.chi2[samples, None]), minima.space.wrap(profile.points[samples]), np.nan)
    pieces = [piece for level in chosen for piece in intervals(profile, level, span, unfold)]
    warnings = [
        *_hidden_remarks(profile, span, chosen),
        *plateau_warnings(profile.variable, flat),
        *_grid_warnings(minima, profile.points[profile.delta_chi2 <= widest.delta_chi2], chosen, profile.unconverged),
    ]
    return replace(
        _scan(minima, [profile.variable], (grid,), profile.delta_chi2[samples], chosen, warnings),
        intervals=tuple(pieces),
        headline=headline(profile, chosen[0]),
        plateau=flat,
        nuisances=dict(zip(minima.model.columns, points.T, strict=True)),
    )


def _suspect_values(profile: Profile, grid: Floats) -> Floats:
    """Where a missed minimum would show: at the peaks of the curve, and at holes in it. A few values are all tried."""
    if len(grid) <= _FEW_VALUES:
        return grid
    delta = profile.delta_chi2[profile.at(grid)]
    inner = np.logical_or.accumulate(np.isfinite(delta)) & np.logical_or.accumulate(np.isfinite(delta)[::-1])[::-1]
    peaks = (delta >= np.roll(delta, 1)) & (delta >= np.roll(delta, -1)) & (delta > IMPROVEMENT) & inner
    peaks &= (delta < _HIGHEST_SUSPECT) | np.isinf(delta)
    return grid[peaks][np.argsort(delta[peaks])][:_FEW_VALUES]


def scan_plane(
    minima: Minima, axes: Sequence[Axis], chosen: Sequence[Level], refined: bool = False
) -> tuple[Scan, Floats]:
    """The scan, and the profiled point of each cell. Prob's own contours are to be `refined`."""
    variables = [make_variable(minima, axis.name) for axis in axes]
    widest = max(level.delta_chi2 for level in chosen)
    minima.reach(widest + HEADROOM)
    grid = tuple(axis.values(axis.span or plane_span(minima, axis, widest).span, _PLANE_POINTS) for axis in axes)
    if len(grid[0]) * len(grid[1]) > MOST_POINTS:
        raise input_error(f"a scan has at most {MOST_POINTS:,} points", "Ask for fewer")
    # A figure may also draw the levels for one degree of freedom.
    heights = [level.delta_chi2 for level in (*chosen, *levels([level.cl for level in chosen]))] if refined else []
    plane = profile_plane(minima, variables, grid, heights, all(a.at is None and a.points is None for a in axes))
    delta, between = (np.maximum(chi2 - minima.best.chi2, 0) for chi2 in (plane.chi2, plane.added_chi2))
    warnings = list(_grid_warnings(minima, plane.points[delta <= widest], chosen, plane.unconverged))
    added = None if plane.added is None else Refined(plane.added, between)
    return replace(_scan(minima, variables, grid, delta, chosen, warnings), refined=added), plane.points


class Shadow(NamedTuple):
    """The `span` in which to scan one axis, whether the contours close within it, and the variable's `bounds`."""

    span: tuple[float, float]
    is_closed: bool
    bounds: tuple[float, float]


def plane_span(minima: Minima, axis: Axis, height: float) -> Shadow:
    """The contours' shadow on one axis, with a margin; the declared range instead if they fill much of it."""
    level = Level(0.0, 0.0, height)
    profile = build_profile(minima, axis.name, [level], curve=False)
    pieces = intervals(profile, level, None, unfold=False)
    tight, usual = span_around(profile.variable, pieces, margin=0.25), default_span(profile.variable, pieces)
    is_angle = profile.variable.period_start is not None
    is_closed = all(None not in (piece.lower, piece.upper) for piece in pieces)
    is_wide = is_angle and tight[1] - tight[0] > 0.8 * (usual[1] - usual[0])
    span = usual if is_wide or (not is_closed and profile.variable.quantity.range) else tight
    return Shadow(axis.widened(span, profile.variable), is_closed, profile.variable.bounds)


def _scan(
    minima: Minima,
    variables: Sequence[Variable],
    grid: tuple[Floats, ...],
    delta: Floats,
    chosen: Sequence[Level],
    warnings: Sequence[Notice],
) -> Scan:
    model, best, quantities = minima.model, minima.best, [variable.quantity for variable in variables]
    values = model.evaluate([quantity.node for quantity in quantities], best.point)
    return Scan(
        grid=grid,
        levels=tuple(chosen),
        nuisances={},
        variables=tuple(quantity.name for quantity in quantities),
        chi2_min=best.chi2,
        ndof=degrees_of_freedom(minima),
        fit_p_value=chi2_tail(best.chi2, degrees_of_freedom(minima)),
        observables=model.independent_observables,
        best=tuple(float(variable.inside(value)) for variable, value in zip(variables, values, strict=True)),
        solutions=_equal_solutions(minima, variables),
        delta_chi2=delta,
        p_value=prob(delta, len(variables)),
        labels={item.name: Label(item.unit, item.latex) for item in (*model.free, *quantities)},  # type: ignore[attr-defined]
        ambiguities=ambiguity_names(minima),
        local=region(minima),
        warnings=(*minimum_warnings(minima, quantities), *warnings),
    )


def _equal_solutions(minima: Minima, variables: Sequence[Variable]) -> tuple[tuple[float, ...], ...]:
    """The different values of the variables in the best fits. Along a flat direction there is no counting them."""
    model, quantities = minima.model, [variable.quantity for variable in variables]
    nodes, angles = [quantity.node for quantity in quantities], np.array([own.is_angle for own in quantities])
    columns = [model.columns[name] for name in model.fitted_in(*nodes)]
    near = _SAME_VALUE * np.array([variable.width for variable in variables])
    tied = minima.points[(minima.chi2 < minima.best.chi2 + EQUALLY_GOOD) & ~minima.best.is_flat[columns].any()]
    found: list[tuple[float, ...]] = []
    for point in (minima.best.point, *tied):
        copies = model.evaluate(nodes, minima.ambiguities.copies(point, columns))
        if not any((abs(distance(copies, np.array(own), angles)) < near).all(axis=1).any() for own in found):
            values = zip(variables, model.evaluate(nodes, point), strict=True)
            found.append(tuple(float(variable.inside(value)) for variable, value in values))
    return tuple(found)


def _hidden_remarks(profile: Profile, span: tuple[float, float], chosen: Sequence[Level]) -> Iterator[Notice]:
    """Name the pieces outside the span, except those that lie in a wider level's piece that is named."""
    name, periodic = profile.variable.quantity.name, profile.variable.period_start is not None
    told = [span]
    for level in sorted(chosen, key=lambda level: -level.cl):
        pieces = intervals(profile, level, None, unfold=False)
        if hidden := [piece for piece in pieces if not any(meets(piece, ends, periodic) for ends in told)]:
            told += map(ends_or, hidden)
            text = f"Outside the scanned range, {name} may also lie in {set_text(hidden, level.cl)}"
            yield Remark("piece-outside-range", f"{text} at {100 * level.cl:g}% CL.")


def _grid_warnings(minima: Minima, inside: Floats, chosen: Sequence[Level], unconverged: int) -> Iterator[Notice]:
    """`inside` has the profiled points within the widest level."""
    yield from minima.term_warnings(inside, min(level.delta_chi2 for level in chosen))
    yield from integral_failures(minima, (), inside)
    if unconverged:
        text = f"The fit did not converge at {unconverged} points, so the intervals or contours may be too narrow."
        yield Failure("not-converged", f"{text} Give the parameters 'limits', or constrain those that are loose.")
