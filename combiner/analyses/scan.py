"""Profile scans in one and two variables, as results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from combiner.analyses.fit import FitResult, ambiguity_names, degrees_of_freedom, fit, minimum_warnings, region
from combiner.analyses.plugin_result import Plugin
from combiner.analyses.results import Array, Region, Result, origin
from combiner.arrays import Floats
from combiner.distributions import Level, chi2_tail, levels, prob
from combiner.errors import input_error
from combiner.expressions.theory import Quantity
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.notices import Notice
from combiner.profiles.axes import MOST_POINTS, Axis, default_span, smooth_grid, span_around
from combiner.profiles.constraint import Variable, make_variable
from combiner.profiles.intervals import Interval, headline, intervals, plateau
from combiner.profiles.line import Profile
from combiner.profiles.plane import profile_plane
from combiner.profiles.sampling import refine, sample_profile

_PLANE_POINTS = 60
_FEW_VALUES = 8
_HIGHEST_SUSPECT = 25.0
# In chi2: minima are looked for this far above the widest level.
_HEADROOM = 9.0


@dataclass(frozen=True)
class Label:
    unit: str | None = None
    latex: str | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """The Prob profile on a fine grid, for a scan whose own grid is as coarse as toys need it."""

    values: Array
    delta_chi2: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class ScanResult(Result):
    """`delta_chi2` and `p_value` run over `grid`, as [first][second] for two variables.

    Where a value cannot be reached, delta chi2 is infinite and p is 0. `intervals` lists, level by level, the pieces
    that meet the grid's range; `headline` is the piece around the best fit at the first level, wherever it lies.
    `nuisances` holds every parameter along a one-variable scan, and `labels` those of parameters and variables.
    `plateau` gives the ends of a stretch around the best fit in which every value fits equally well.
    """

    kind: str = "scan"
    variables: tuple[str, ...]
    grid: tuple[Array, ...]
    chi2_min: float
    ndof: int
    fit_p_value: float | None
    observables: int
    best: tuple[float, ...]
    delta_chi2: Array
    p_value: Array
    levels: tuple[Level, ...]
    intervals: tuple[Interval, ...] = ()
    headline: Interval | None = None
    nuisances: dict[str, Array]
    labels: dict[str, Label]
    ambiguities: tuple[tuple[str, ...], ...]
    local: Region | None = None
    plugin: Plugin | None = None
    curve: Curve | None = None
    plateau: tuple[float | None, float | None] | None = None


def build_profile(
    minima: Minima, name: str | Quantity, chosen: Sequence[Level], span: tuple[float, float] | None = None
) -> Profile:
    """The profile of a parameter, definition or expression, sampled well enough for its intervals."""
    minima.reach(max(level.delta_chi2 for level in chosen) + _HEADROOM)
    profile = Profile(minima, make_variable(minima, name))
    sample_profile(profile, span)
    refine(profile, [level.delta_chi2 for level in chosen])
    return profile


def profile_intervals(minima: Minima, name: str, cl: float | Sequence[float] | None = None) -> tuple[Interval, ...]:
    """All pieces of a quantity's intervals, each once, with no curve."""
    profile = build_profile(minima, name, levels(cl))
    return tuple(piece for level in levels(cl) for piece in intervals(profile, level, None, unfold=False))


def fit_with_intervals(minima: Minima, derive: Sequence[str], unfold: bool, chosen: Sequence[Level]) -> FitResult:
    """The fit, with the profile intervals of every parameter and derived quantity."""
    result, cls = fit(minima, derive, unfold), [level.cl for level in chosen]
    varying = [name for name, entry in (result.parameters | result.derived).items() if entry.error != 0]
    quiet, settings, found = replace(minima.settings, progress=None), minima.settings, {}
    try:
        minima.settings = quiet
        for done, name in enumerate(varying):
            settings.report("Profiling each parameter", done, len(varying))
            found[name] = profile_intervals(minima, name, cls)
    finally:
        minima.settings = settings
    if minima.best.chi2 < result.chi2:
        return fit_with_intervals(minima, derive, unfold, chosen)
    parameters, derived = (
        {name: replace(entry, intervals=found.get(name, ())) for name, entry in entries.items()}
        for entries in (result.parameters, result.derived)
    )
    return replace(result, parameters=parameters, derived=derived)


def scan_line(minima: Minima, axis: Axis, chosen: Sequence[Level], unfold: bool) -> ScanResult:
    profile = build_profile(minima, axis.name, chosen, axis.span)
    widest = max(chosen, key=lambda level: level.cl)
    span = axis.span or default_span(profile.variable, intervals(profile, widest, None, unfold=False))
    grid = smooth_grid(profile, span) if axis.at is None and axis.points is None else axis.values(span, 0)
    return line_result(profile, grid, span, chosen, unfold)


def line_result(
    profile: Profile, grid: Floats, span: tuple[float, float], chosen: Sequence[Level], unfold: bool
) -> ScanResult:
    """A sampled profile on a grid, with the pieces that meet `span`."""
    minima, widest = profile.minima, max(chosen, key=lambda level: level.cl)
    profile.add(grid, thorough=len(grid) <= 50)
    profile.verify(_suspect_values(profile, grid))
    refine(profile, [level.delta_chi2 for level in chosen])
    flat = plateau(profile, chosen[0])
    samples = profile.at(grid)
    points = np.where(np.isfinite(profile.chi2[samples, None]), minima.space.wrap(profile.points[samples]), np.nan)
    pieces = [piece for level in chosen for piece in intervals(profile, level, span, unfold)]
    hidden = len(intervals(profile, widest, None, unfold=False)) > len(intervals(profile, widest, span, unfold=False))
    warnings = [
        *_line_warnings(profile.variable, pieces, hidden, widest),
        *_plateau_warnings(profile.variable, flat),
        *_grid_warnings(profile.chi2[samples], profile.unconverged),
    ]
    return ScanResult(
        **_shared_fields(minima, [profile.variable], profile.delta_chi2[samples], warnings),
        grid=(grid,),
        levels=tuple(chosen),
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


def scan_plane(minima: Minima, axes: Sequence[Axis], chosen: Sequence[Level]) -> tuple[ScanResult, Floats]:
    """The scan, and the profiled point of each cell."""
    variables = [make_variable(minima, axis.name) for axis in axes]
    if variables[0].quantity.node == variables[1].quantity.node:
        raise input_error(f"both variables are {variables[0].quantity.name}", "Scan two different ones")
    widest = max(level.delta_chi2 for level in chosen)
    minima.reach(widest + _HEADROOM)
    grid = tuple(axis.values(axis.span or _plane_span(minima, axis, widest), _PLANE_POINTS) for axis in axes)
    if len(grid[0]) * len(grid[1]) > MOST_POINTS:
        raise input_error(f"a scan has at most {MOST_POINTS:,} points", "Ask for fewer")
    chi2, points, unconverged = profile_plane(minima, variables, grid)
    delta, warnings = np.maximum(chi2 - minima.best.chi2, 0), list(_grid_warnings(chi2, unconverged))
    if (delta < min(level.delta_chi2 for level in chosen)).sum() < 12 and all(axis.at is None for axis in axes):
        text = "Few cells lie inside the innermost contour. Narrow the ranges, or ask for more points."
        warnings.append(Notice("coarse-grid", text))
    fields = _shared_fields(minima, variables, delta, warnings)
    return ScanResult(**fields, grid=grid, levels=tuple(chosen), nuisances={}), points


def _plane_span(minima: Minima, axis: Axis, height: float) -> tuple[float, float]:
    """The contours' shadow on one axis, with a margin; the declared range instead if they fill much of it."""
    level = Level(0.0, 0.0, height)
    profile = build_profile(minima, axis.name, [level])
    pieces = intervals(profile, level, None, unfold=False)
    tight, usual = span_around(profile.variable, pieces, margin=0.25), default_span(profile.variable, pieces)
    is_angle = profile.variable.turn_start is not None
    return usual if is_angle and tight[1] - tight[0] > 0.8 * (usual[1] - usual[0]) else tight


def _shared_fields(
    minima: Minima, variables: Sequence[Variable], delta: Floats, warnings: Sequence[str]
) -> dict[str, Any]:
    model, best, quantities = minima.model, minima.best, [variable.quantity for variable in variables]
    values = model.evaluate([quantity.node for quantity in quantities], best.point)
    return {
        **origin(model, minima.settings),
        "variables": tuple(quantity.name for quantity in quantities),
        "chi2_min": best.chi2,
        "ndof": degrees_of_freedom(minima),
        "fit_p_value": chi2_tail(best.chi2, degrees_of_freedom(minima)),
        "observables": model.independent_observables,
        "best": tuple(float(variable.inside(value)) for variable, value in zip(variables, values, strict=True)),
        "delta_chi2": delta,
        "p_value": prob(delta, len(variables)),
        "labels": {item.name: Label(item.unit, item.latex) for item in (*model.free, *quantities)},  # type: ignore[attr-defined]
        "ambiguities": ambiguity_names(minima),
        "local": region(minima),
        "warnings": (*minimum_warnings(minima, quantities), *warnings),
    }


def _line_warnings(variable: Variable, pieces: Sequence[Interval], hidden: bool, widest: Level) -> Iterator[Notice]:
    name = variable.quantity.name
    for piece in pieces:
        if piece.whole_turn:
            yield Notice("every-value-allowed", f"Every value of {name} is allowed at {100 * piece.cl:g}% CL.")
        elif piece.lower is None or piece.upper is None:
            yield Notice("open-interval", f"The {100 * piece.cl:g}% CL interval of {name} never closes.")
    if hidden:
        text = f"Part of the {100 * widest.cl:g}% CL set of {name} lies outside the scanned range, and is not listed."
        yield Notice("piece-outside-range", text)


def _plateau_warnings(variable: Variable, ends: tuple[float | None, float | None] | None) -> Iterator[Notice]:
    if ends is None or ends == (None, None):
        return
    size = variable.width if ends[0] is None or ends[1] is None else ends[1] - ends[0]
    lower, upper = (
        rounded(end, size / 10)
        for end in (-np.inf if ends[0] is None else ends[0], np.inf if ends[1] is None else ends[1])
    )
    yield Notice(
        "plateau",
        f"All values of {variable.quantity.name} from {lower} to {upper} fit equally well. "
        "The best value is arbitrary among them: quote the interval, and not a value with errors.",
    )


def rounded(value: float, error: float) -> str:
    """A number in a sentence, to two significant digits of an error."""
    decimals = 1 - math.floor(math.log10(error))
    return f"{round(value, decimals) + 0.0:{f'.{decimals}f' if 0 <= decimals <= 8 else '.12g'}}"


def _grid_warnings(chi2: Floats, unconverged: int) -> Iterator[Notice]:
    if unreachable := int((~np.isfinite(chi2)).sum()):
        yield Notice(
            "unreachable-points",
            f"The p-value is 0 at {unreachable} of the points, which no fit reaches: beyond a limit, or where the "
            "theory is undefined.",
        )
    if unconverged:
        text = f"The fit did not converge at {unconverged} points, where delta chi2 may be too high."
        yield Notice("not-converged", text)
