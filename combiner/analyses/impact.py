"""What each measurement and each error source contributes to one quantity."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np

from combiner.analyses.blind import errors_only, known_beside_new, only_parameters, withheld_remark
from combiner.analyses.context import Context, analysis
from combiner.analyses.error_split import SourceShare, split_by_source, split_remarks
from combiner.analyses.frames import DataFrame, interval_columns, named_rows, number_or_nan
from combiner.analyses.quantity import QuantityResult, caption, column_heading, heading, label_values, labelled
from combiner.analyses.results import figure_method
from combiner.analyses.variants import Profiler, map_points, quick_settings
from combiner.arrays import Floats
from combiner.distributions import ONE_SIGMA, levels
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver
from combiner.errors import FitError, input_error, listed
from combiner.expressions.quantity import Quantity
from combiner.groups import leaders
from combiner.inputs.parameter import Parameter, distance
from combiner.likelihood.table import TableShape
from combiner.minima.search import FINE, IMPROVEMENT, Minima
from combiner.minima.subset_solver import subset_solver
from combiner.model.model import Model
from combiner.model.subsets import (
    MEASUREMENT,
    Groups,
    divide,
    measurements_in,
    names_of,
    parameters_in,
    rows_to_omit,
    with_rows,
)
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.intervals import Determination, around_zero
from combiner.profiles.line import Profile
from combiner.render.blocks import Table, TextBlock, names_text
from combiner.render.forest import draw_band, draw_piece, name_rows, row_name, span_of
from combiner.render.intervals import UNDETERMINED, set_text, value_cell, value_text
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import Rounding, fixed, interval_errors, percent, rounding, unit_name, with_sign
from combiner.render.options import ImpactKeywords
from combiner.render.style import GREY, LINE_STYLES, new_figure
from combiner.settings import whole_number

# In widths of the variable: how far the global refit must be from the local one to count as another solution.
_OTHER_SOLUTION = 0.1
# In errors of each input: the step of the derivative that gives its weight.
_WEIGHT_STEP = 1e-4
_LEAVING_OUT = (
    "Method: each row is a new global fit with its profile interval, ranked by the total width of that interval.\n"
    "'shift' is the value without that input minus the value with it. 'width' is the change in the interval's width."
)
_WEIGHT = "'weight' is the measurement's weight in the average. Correlations can make it negative."
_SPLITTING = (
    "Method: each source's covariance is propagated linearly to each end of the profile interval, with the weights\n"
    "of the full fit. The contributions add up in quadrature. They differ from the errors of a fit with one source."
)
MOST_ROWS = 20
_ROW_HEIGHT = 0.26


@dataclass(frozen=True)
class Omission:
    """The fit without one measurement, or without one group of measurements.

    measurement: the name of what is left out.
    result: the result without it.
    shift: that value minus the value of the full fit, or None if it is undetermined or withheld.
    width_ratio: the width of the interval around the best fit divided by that of the full fit, if both are closed.
    other_solution: whether the best fit has moved to a different minimum.
    failure: the reason, if the fit gave no result.
    weight: its weight in an average. This is the weight of those of its observables that measure the quantity directly.
    members: the ids of the measurements that are left out.
    label: the typeset label of the tag's value, if a file gives one.
    """

    measurement: str
    result: Determination
    shift: float | None = None
    width_ratio: float | None = None
    other_solution: bool = False
    failure: str | None = None
    weight: float | None = None
    members: tuple[str, ...] = ()
    label: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Impact(QuantityResult):
    """How leaving out each measurement changes a result, and the result's error by source.

    full: the result with all measurements.
    omissions: the result without each measurement or group, with the largest loss of precision first.
    sources: each error source's contribution to the errors of `full`.
    weights: the derivative of the best fit with respect to each observable's value, if it has a parabolic error.
    by: what is left out in turn: each `measurement`, each `group`, or each value of the tag with this name.
    """

    kind: str = "impact"
    full: Determination
    omissions: tuple[Omission, ...]
    sources: dict[str, SourceShare]
    weights: dict[str, float] = field(default_factory=dict)
    by: str = "measurement"

    @figure_method
    def plot(self, **options: Unpack[ImpactKeywords]) -> Figure:
        """Return the figure. Takes `top`, the most measurements to draw, and `style` and `corner`.

        >>> figure = combination.impact("gamma").plot(top=2)
        """

        return plot_impact(_to_show(self), **options)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each measurement that was left out.

        >>> combination.impact("gamma").to_frame().index[0]
        'belle/b_dk_kspipi_2012'
        """
        rows = {
            entry.measurement: interval_columns(entry.result)
            | {"shift": number_or_nan(entry.shift), "width_ratio": number_or_nan(entry.width_ratio)}
            | {"other_solution": entry.other_solution}
            for entry in self.omissions
        }
        return named_rows(self, "without", rows)

    def _text(self) -> list[TextBlock]:
        piece = around_zero(self.full, self.cls[0]).headline
        assert piece is not None
        headline = f"{self.variable} = {value_text(self.full, unit_name(self.unit))}  at {percent(piece.cl)} CL, Prob"
        shown = rounding(piece.best or 0.0, interval_errors(piece))
        finer = Rounding(shown.decimals + 1, shown.exponent)
        rows = [
            [
                labelled(omission.measurement, omission.label),
                "-" if omission.failure else value_cell(omission.result),
                "" if omission.shift is None else with_sign(finer.alone(omission.shift)),
                "" if omission.width_ratio is None else f"{with_sign(fixed(100 * (omission.width_ratio - 1), 1))}%",
                omission_note(omission, intervals=True),
            ]
            for omission in self.omissions
        ]
        header = ["without", column_heading(self.variable, self), "shift", "width", ""]
        if is_average := sum(omission.weight is not None for omission in self.omissions) > 1:
            header.insert(4, "weight")
            for row, omission in zip(rows, self.omissions, strict=True):
                row.insert(4, "" if omission.weight is None else fixed(omission.weight, 3))
        omissions = Table(header, rows, "lrrrr" if is_average else "lrrr", f"Leaving out one {self.by}")
        method = f"{_LEAVING_OUT}\n{_WEIGHT}" if is_average else _LEAVING_OUT
        split: list[TextBlock] = [_sources_table(_to_show(self), finer), _SPLITTING] if self.sources else []
        return [heading(self, headline), omissions, method, *split]


@analysis(blind=only_parameters)
def impact(
    context: Context, name: str, *, by: str | None = None, groups: Groups | None = None, cl: float | None = None
) -> Impact:
    """Refit globally without each measurement or group in turn, and split the errors by source."""
    is_withheld = bool(known_beside_new(context.model.quantity(name).name, context.model))
    profiler = Profiler(levels(ONE_SIGMA if cl is None else cl), is_silent=is_withheld)
    if len(profiler.chosen) > 1:
        raise input_error("impacts can be ranked at only one confidence level", "Give one")
    parts = _parts(context.model, name, by, groups, profiler)
    minima = context.minima
    model, profile = minima.model, profiler.profile(minima, name)
    quantity, full = profile.variable.quantity, profiler.read(profile, "with all measurements")
    if full.headline is None or full.value is None:
        raise FitError(f"The data do not determine {quantity.name}, so it has no impacts. Scan it to see why.")
    connected, omissions = _connected(model, quantity), []
    weights = _input_weights(minima, quantity)
    for done, (label, (rows, typeset)) in enumerate(parts.items()):
        minima.settings.report("Leaving out measurements", done, len(parts))
        members = measurements_in(model, rows)
        if connected.intersection(members):
            omission = _omit(profile, label, rows, full, profiler)
        else:
            omission = Omission(label, full, 0.0, full.half_width and 1.0)
        if is_withheld:
            omission = replace(omission, shift=None, other_solution=False)
        direct = [o.key for o in (model.observables[row] for row in rows) if o.theory.node == quantity.node]
        weight = sum(weights[key] for key in direct) if weights and direct else None
        omissions.append(replace(omission, weight=weight, members=members, label=typeset))
    omissions.sort(key=lambda omission: _rank(omission, full))
    profiler.warnings += _impact_warnings(quantity.name, full, omissions)
    if any(o.percentages and o.key in model.withheld for o in model.observables):
        sources = {}
        text = "The errors by source are withheld, since one that is a percentage would reveal the blind value."
        profiler.warnings.append(Remark("values-withheld", text))
    else:
        sources = split_by_source(profile, full.headline)
        profiler.warnings += split_remarks(model, quantity.name, full.headline, sources)
    if is_withheld:
        omissions = [replace(omission, result=errors_only(omission.result)) for omission in omissions]
        full, weights = errors_only(full), {}  # Unless the theory is linear, the weights tell where it was evaluated.
        profiler.warnings.append(withheld_remark(quantity.name))
    return Impact(
        **profiler.fields(minima, quantity),
        is_withheld=is_withheld,
        full=full,
        omissions=tuple(omissions),
        sources=sources,
        weights=weights,
        by="group" if groups else by or "measurement",
    )


def _parts(
    model: Model, name: str, by: str | None, groups: Groups | None, profiler: Profiler
) -> dict[str, tuple[list[int], str | None]]:
    """The rows to leave out in each fit, and their label, by name. The rest keeps the auxiliary inputs it needs."""
    variables, omitted = parameters_in(model, [name]), {}
    for value, part in divide(model, by, groups, variables).items():
        label = value if groups or by in (None, MEASUREMENT) else f"{by}={value}"
        if rows := rows_to_omit(model, part, variables) if groups or part.tags else part.rows:
            omitted[label] = rows, part.label
        if kept := names_of(model, set(part.rows).difference(rows)):
            text = names_text(f"Auxiliary inputs that stay without {label}", kept)
            profiler.warnings.append(Remark("auxiliary-kept", text))
    return omitted


def _connected(model: Model, quantity: Quantity) -> set[str]:
    """The measurements that reach a quantity through free parameters and correlations. No other can change it."""
    links: list[list[object]] = [[None, *(model.columns[name] for name in model.fitted_in(quantity.node))]]
    for term in model.terms:
        owners = (model.observables[row].measurement for row in term.rows)
        links.append([*owners, *(column for row in term.rows for column in model.dependencies[row])])
    linked = leaders(links)
    return {measurement for measurement in model.measurements if linked[measurement] == linked[None]}


def _omit(whole: Profile, measurement: str, rows: list[int], full: Determination, profiler: Profiler) -> Omission:
    """The fit without some rows. `whole` is the profile with all of them, and `full` its result."""
    minima, model, quantity = whole.minima, whole.minima.model, whole.variable.quantity
    rest = with_rows(model, set(range(len(model.observables))).difference(rows))
    if rest.fitted_in(quantity.node) != model.fitted_in(quantity.node):
        return Omission(measurement, Determination())
    try:
        hints = map_points(np.vstack([minima.best.point, minima.points]), model, rest)
        solver = subset_solver(minima.solver, model, minima.best.point, rest)
        variant = Minima(rest, quick_settings(minima), hints, solver)
        profile = profiler.profile(variant, quantity.name)
    except FitError as error:
        return Omission(measurement, Determination(), failure=profiler.reason(error))
    result = profiler.read(profile, f"without {measurement}", full.value)
    if result.value is None or full.value is None:
        return Omission(measurement, result)
    slid = variant.minimise(map_points(minima.best.point[None], model, rest), FINE)
    apart = abs(distance(float(profile.value_at(slid.points[0])), result.value, quantity.is_angle))
    jumped = slid.chi2[0] > variant.best.chi2 + IMPROVEMENT and apart > _OTHER_SOLUTION * profile.variable.width
    ratio = result.half_width / full.half_width if result.half_width is not None and full.half_width else None
    return Omission(measurement, result, result.value - full.value, ratio, bool(jumped))


def _rank(omission: Omission, full: Determination) -> tuple[float, float]:
    """By the width of the whole set, so that a measurement that rules out a second solution ranks high."""
    if omission.result.value is None:
        return -math.inf, -math.inf
    growth = _extent(omission.result) / (_extent(full) or 1.0) if math.isfinite(_extent(full)) else 1.0
    return -float(np.round(growth, 4)), -abs(omission.shift or 0.0)


def _extent(result: Determination) -> float:
    return sum(math.inf if p.lower is None or p.upper is None else p.upper - p.lower for p in result.pieces)


def _impact_warnings(name: str, full: Determination, omissions: list[Omission]) -> Iterator[Notice]:
    if len(full.pieces) > 1:
        yield Remark(
            "several-pieces",
            f"The interval of {name} consists of {len(full.pieces)} disjoint sub-intervals. "
            "Shifts, widths and error sources refer to the one around the best fit.",
        )
    if jumped := [omission.measurement for omission in omissions if omission.other_solution]:
        which = f"any one of {listed(jumped)}" if len(jumped) > 1 else jumped[0]
        text = (
            f"Without {which}, the best fit moves to a different minimum, so the shift in {name} is not a small change."
        )
        yield Remark("omission-changes-solution", text)
    for omission in omissions:
        if omission.failure:
            yield Failure("omission-failed", f"The fit without {omission.measurement} failed: {omission.failure}")


def _input_weights(minima: Minima, quantity: Quantity) -> dict[str, float]:
    """The derivative of a quantity's best value by each observed value; none where it has no parabolic error.

    In an average these are the weights of the best linear unbiased estimate, and add up to one.
    """
    model, best = minima.model, minima.best
    gradient = model.jacobian([quantity.node], best.point)[0]
    if best.covariance_root is None or best.error(gradient) is None:
        return {}
    steps = np.maximum(_WEIGHT_STEP * model.sides[0], 1e-10 * np.abs(model.values))  # far above rounding
    data = np.vstack([model.values, model.values + np.diag(steps)])
    slopes = minima.solver.evaluate(np.tile(best.point, (len(data), 1)), data, np.arange(len(data)))[1]
    changes = slopes[0] - slopes[1:]
    # The data that a fit takes for these are pulls, and not values.
    if rows := [row for row, o in enumerate(model.observables) if o.is_asymmetric or isinstance(o.shape, TableShape)]:
        changes[rows] = _slope_changes(model, best.point, rows, steps[rows])
    shifts = changes @ best.covariance_root @ (gradient @ best.covariance_root) / 2
    return {o.key: float(weight) for o, weight in zip(model.observables, shifts / steps, strict=True)}


def _slope_changes(model: Model, point: Floats, rows: list[int], steps: Floats) -> Floats:
    """By how much the gradient of chi2 falls if a value rises by its step, which is as if its theory fell by that."""
    nodes, observables, offsets = model.nodes, list(model.observables), {}
    for row in rows:
        name, theory = f"offset of {row}", observables[row].theory  # no file can use such names
        offsets[name] = Parameter(name)
        node = nodes.subtract(theory.node, nodes.input(name))
        observables[row] = replace(observables[row], theory=replace(theory, node=node))
    variant = replace(model, observables=tuple(observables), parameters={**model.parameters, **offsets})
    moves = np.vstack([np.zeros(len(rows)), np.diag(steps)])
    points = np.hstack([np.tile(point, (len(moves), 1)), moves])
    slopes = Solver(compile_model(variant)).evaluate(points, model.values)[1][:, : len(point)]
    return np.asarray(slopes[0] - slopes[1:])


def source_text(source: str) -> str:
    """Files call an error `total` where the paper does not split it, which must not read as the sum of the others."""
    return "total (unsplit inputs)" if source == "total" else source


def omission_note(omission: Omission, intervals: bool = False) -> str:
    """What the numbers of a row do not say."""
    result = omission.result
    notes = ["the fit failed"] if omission.failure else []
    if omission.other_solution:
        notes.append("another solution")
    if result.headline and any(result.headline.at_limit):
        notes.append("reaches a limit")
    if result.headline and len(result.pieces) > 1:
        others = set_text(result.pieces[1:], result.headline.cl, result.headline)
        notes.append(f"also {others}" if intervals else f"{len(result.pieces)} sub-intervals")
    return "; ".join(notes)


def _to_show(impact: Impact) -> Impact:
    """Withheld values stand at 0."""
    omissions = tuple(replace(own, result=around_zero(own.result, impact.cls[0])) for own in impact.omissions)
    return replace(impact, full=around_zero(impact.full, impact.cls[0]), omissions=omissions)


def _sources_table(impact: Impact, shown: Rounding) -> Table:
    def size(error: float | None) -> str:
        return "-" if error is None else shown.alone(error)

    def share(part: float | None) -> str:
        return "-" if part is None else f"{fixed(100 * part, 1)}%"

    rows = [
        [source_text(source), size(part.up), size(part.down), share(part.share_up), share(part.share_down)]
        for source, part in impact.sources.items()
    ]
    assert impact.full.headline is not None
    rows.append(["all sources", *map(size, interval_errors(impact.full.headline)), "", ""])
    header = ["source", column_heading("up", impact), column_heading("down", impact), "variance up", "variance down"]
    return Table(header, rows, "lrrrr", "Uncertainty by error source")


def plot_impact(
    impact: Impact, *, top: int | None = None, style: str | None = None, corner: str | None = None
) -> Figure:
    """The `top` measurements whose removal moves the interval most, in their ranked order; below, the error sources."""
    count = MOST_ROWS if top is None else whole_number("top", top, 1)
    chosen = sorted(impact.omissions, key=lambda omission: -_movement(impact, omission))[:count]
    rows = [omission for omission in impact.omissions if omission in chosen]
    heights = [_ROW_HEIGHT * (count + 0.6) for count in (max(len(rows), 2), len(impact.sources) + 1)]
    longest = max(len(row_name(name)) for name in (*(row.measurement for row in rows), *_source_names(impact)))
    with new_figure((6.6 + 0.075 * longest, sum(heights) + 2.1), style, corner) as figure:
        values, widths, sources, key = figure.subplots(2, 2, width_ratios=[2.3, 1], height_ratios=heights).flat
        _draw_values(values, impact, rows)
        _draw_widths(widths, rows)
        _draw_sources(sources, impact)
        _draw_key(key, impact, rows)
        part = f"{len(rows)} of {len(impact.omissions)} shown"
        caption(widths, impact, part if len(rows) < len(impact.omissions) else "")
    return figure


def _source_names(impact: Impact) -> list[str]:
    return [*map(source_text, impact.sources), "all sources"]


def _movement(impact: Impact, omission: Omission) -> float:
    """How far the ends of the interval move."""
    if omission.width_ratio is None or len(omission.result.pieces) > len(impact.full.pieces):
        return np.inf
    return abs(omission.shift or 0.0) + abs(omission.width_ratio - 1) * (impact.full.half_width or 0.0)


def _draw_values(ax: Axes, impact: Impact, rows: Sequence[Omission]) -> None:
    results = [impact.full, *(row.result for row in rows)]
    ax.set_xlim(span_of([piece for result in results if result.headline for piece in result.pieces], 0.06))
    draw_band(ax, impact.full)
    for place, row in enumerate(rows):
        if row.result.value is None:
            note = omission_note(row) or UNDETERMINED
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.text(0.5, place, note, transform=ax.get_yaxis_transform(), ha="center", va="center", size=9, bbox=box)
            continue
        pen = LINE_STYLES[row.other_solution]
        for piece in row.result.pieces:
            draw_piece(ax, place, piece, pen.colour, 1.8)
        ax.plot(row.result.value, place, marker=pen.marker, color=pen.colour, markersize=5)
    name_rows(ax, [labelled(row.measurement, row.label) for row in rows], fontsize=9.5)
    label_values(ax, impact, "{} without the " + ("measurement" if impact.by == "measurement" else "group"), size=11)


def _draw_key(ax: Axes, impact: Impact, rows: Sequence[Omission]) -> None:
    lines = [
        f"Intervals at {percent(impact.cls[0])} CL",
        "Band: all measurements,",
        f"  ${value_text(impact.full, latex=True)}$",
    ]
    if any(row.other_solution for row in rows):
        lines.append("Square: another solution")
    if any((size or 0) < 0 for part in impact.sources.values() for size in (part.up, part.down)):
        lines.append("Hatched: negative variance")
    ax.text(0, 1, "\n".join(lines), va="top", size=9, linespacing=1.4, in_layout=False)
    ax.set_axis_off()


def _draw_widths(ax: Axes, rows: Sequence[Omission]) -> None:
    growth = [100 * (row.width_ratio - 1) if row.width_ratio is not None else 0.0 for row in rows]
    ax.barh(range(len(rows)), growth, 0.6, color=LINE_STYLES[0].colour)
    for place, (row, change) in enumerate(zip(rows, growth, strict=True)):
        if row.width_ratio is not None:
            text = fixed(change, 1 if abs(change) < 100 else 0).replace("-", "−")
            ax.annotate(text, (max(change, 0), place), (3, 0), textcoords="offset points", va="center", size=8.5)
    low, high = min(0.0, *growth), max(0.0, *growth)
    room = high - low or 1.0
    ax.set_xlim(low - 0.05 * room * (low < -0.01 * room), high + 0.35 * room)
    ax.axvline(0, color=GREY, linewidth=0.8)
    name_rows(ax, [""] * len(rows))
    ax.set_xlabel("change in width [%]", size=11)
    ax.locator_params(axis="x", nbins=4)


def _draw_sources(ax: Axes, impact: Impact) -> None:
    """A negative variance is hatched."""
    piece = impact.full.headline
    assert piece is not None and piece.best is not None
    total = [None if end is None else abs(end - piece.best) for end in (piece.upper, piece.lower)]
    parts = [*((part.up, part.down) for part in impact.sources.values()), total]
    for place, sides in enumerate(parts):
        colour = GREY if sides is total else LINE_STYLES[2].colour
        for sign, size in zip((1, -1), sides, strict=True):
            look = {"fill": False, "hatch": "////", "edgecolor": colour} if size and size < 0 else {"color": colour}
            ax.barh(place, sign * abs(size or 0.0), 0.6, **look)  # type: ignore[arg-type]
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    name_rows(ax, _source_names(impact), fontsize=9.5)
    label_values(ax, impact, "error on {} by source", size=11)
