"""Projections: Asimov data, and errors scaled to those of a future experiment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, Unpack

import numpy as np

from combiner.analyses.blind import only_parameters
from combiner.analyses.context import Context, analysis
from combiner.analyses.frames import DataFrame, data_frame, interval_columns
from combiner.analyses.planned import Outlook, Planning
from combiner.analyses.quantity import QuantityResult, caption, heading, quantity_forest, values_table
from combiner.analyses.results import figure_method
from combiner.analyses.scenario import Numbers, Scenario, scaled_model, scenario
from combiner.analyses.truth import number, point_text, true_values
from combiner.analyses.variants import Profiler, search_variant
from combiner.arrays import Floats
from combiner.distributions import levels
from combiner.errors import input_error, listed
from combiner.inputs.parameter import distance
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import Determination
from combiner.render.blocks import TextBlock, from_columns
from combiner.render.forest import Row
from combiner.render.labels import label_axis, symbol
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import in_full, percent, unit_name
from combiner.render.options import ForestKeywords, RangeKeywords, ScanPlotOptions
from combiner.render.style import LINE_STYLES, drawing, figure_of

# What a user gives as `luminosity` or `at`: one name may have a list of values.
Lists: TypeAlias = Mapping[str, float | Sequence[float]] | None

_MOST_VALUES = 200


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Projection(QuantityResult):
    """A result today, and the expected result with scaled errors.

    today: the result from the data.
    expected: the result from Asimov data with today's errors.
    projected: the result from Asimov data with the scaled errors.
    factors: the factors on the errors, by measurement (or by observable, if only some are scaled) and by source.
    at: the true values that were chosen.
    truth: the point at which the Asimov data were made. It is the best fit, with the values in `at`.
    planned: the observables that have no value yet. They are part of `expected` and `projected`.
    """

    kind: str = "projection"
    is_projection: bool = True
    today: Determination
    expected: Determination
    projected: Determination
    factors: dict[str, dict[str, float]]
    at: dict[str, float]
    truth: dict[str, float]
    planned: tuple[str, ...] = ()

    def _cases(self) -> list[tuple[str, Determination]]:
        second = "with what is planned" if self.planned else "Asimov, today's errors"
        cases = [("today (data)", self.today), (second, self.expected), ("projection", self.projected)]
        is_new = bool(self.planned) and not self.today.intervals
        return cases[is_new : 3 if self.factors else 2]

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[ForestKeywords]) -> Figure:
        """Return a forest plot. Takes `xlim`, `style` and `corner`, and raises `InputError` for an unknown style.

        >>> figure = combination.project("gamma", luminosity={"*": 50}).plot()
        """
        pens = (LINE_STYLES[0], LINE_STYLES[2], LINE_STYLES[1])
        rows = [Row(*case, pen) for case, pen in zip(self._cases(), pens, strict=False)]
        return quantity_forest(self, rows, Determination(), "", ax, **options)

    def _text(self) -> list[TextBlock]:
        chosen = listed(f"{name} = {in_full(value)}" for name, value in self.at.items())
        where = chosen or ("the true point" if self.planned else "the best fit")
        blocks: list[TextBlock] = [
            heading(self, f"PROJECTION, not a measurement: Asimov data at {where}"),
            values_table(self, "", self._cases()),
        ]
        if self.factors:
            sources = list(dict.fromkeys(source for own in self.factors.values() for source in own))
            columns = [("measurement", list(self.factors))]
            for source in sources:
                columns.append(
                    (source, [f"{own[source]:.3g}" if source in own else "" for own in self.factors.values()])
                )
            blocks.append(from_columns(columns, "l" + "r" * len(sources), "Factors on the errors"))
        return blocks


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProjectionCurve(QuantityResult):
    """The expected result against a true value, or against the luminosity.

    along: what is varied.
    along_unit, along_latex: its unit and its LaTeX label.
    values: its values.
    points: the result from Asimov data at each value.
    at, scaled: the other true values that were chosen, and the other luminosities and factors on errors.
    """

    kind: str = "projection_curve"
    is_projection: bool = True
    along: str
    along_unit: str | None = None
    along_latex: str | None = None
    values: tuple[float, ...]
    points: tuple[Determination, ...]
    at: dict[str, float] = field(default_factory=dict)
    scaled: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.points or len(self.points) != len(self.values):
            raise ValueError("there must be one point for each value")
        super().__post_init__()

    @property
    def errors(self) -> Floats:
        """The expected error at each value: half the width of the main interval, or NaN if that is open."""
        return np.array([point.half_width for point in self.points], dtype=float)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each value.

        >>> list(combination.project("gamma", luminosity={"*": [10, 50]}).to_frame())[:2]
        ['along', 'error']
        """
        rows = zip(self.values, self.errors, map(interval_columns, self.points), strict=True)
        return data_frame(self, [{"along": value, "error": error, **ends} for value, error, ends in rows])

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[RangeKeywords]) -> Figure:
        """Return a figure of the expected error. Takes `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.project("gamma", luminosity={"*": [10, 50]}).plot()
        """
        look, pen = ScanPlotOptions(**options), LINE_STYLES[0]
        with drawing(ax, style=look.style, corner=look.corner) as ax:
            ax.plot(self.values, self.errors, color=pen.colour, marker=pen.marker, markersize=4)
            ax.set(xlim=look.xlim, ylim=look.ylim or (0, 1.15 * np.nanmax([*self.errors, 0.0]) or 1))
            true = "true " if self.along == self.variable else ""
            label_axis(ax.xaxis, true + symbol(self.along, self.along_latex), self.along_unit)
            label_axis(ax.yaxis, f"expected error on {symbol(self.variable, self.latex)}", self.unit)
            caption(ax, self, f"half the {percent(self.cls[0])} CL interval")
        return figure_of(ax)

    def _text(self) -> list[TextBlock]:
        first = f"{self.along} [{unit_name(self.along_unit)}]" if self.along_unit else self.along
        cases = [(in_full(value), point) for value, point in zip(self.values, self.points, strict=True)]
        where = f" at {point_text(self.at)}" if self.at else ""
        factors = "".join(f", with {name} = {in_full(value)}" for name, value in self.scaled.items())
        title = heading(self, f"PROJECTION, not a measurement: Asimov data{where}{factors}")
        return [title, values_table(self, f"true {first}" if self.along == self.variable else first, cases)]


def _projected_model(outlook: Outlook, plan: Scenario) -> Model:
    """Every value is its theory at the point, where fits start too. The title and a remark mark the projection."""
    minima, origin, point, at, notices = outlook
    model = scaled_model(minima.model, plan, minima.model.predict(origin))
    pairs = zip(model.observables, model.predict(point).tolist(), strict=True)
    values = [o.value + distance(theory, o.value, True) if o.is_angle else theory for o, theory in pairs]
    started = {p.name: replace(p, start=value - p.offset) for p, value in zip(model.free, point.tolist(), strict=True)}
    scaled = f", and the errors of {listed(plan.factors, 4)} are scaled" if plan.factors else ""
    text = f"This is a projection, not a measurement: all values are Asimov data at {point_text(at)}{scaled}."
    own = (*notices, *_percentage_remarks(model, at), *plan.notices)
    return replace(
        model.with_values(values),
        title=f"Projection: {model.title}",
        parameters={**model.parameters, **started},
        notices=(Remark("projection", text), *own, *model.notices),
    )


def _percentage_remarks(model: Model, at: Mapping[str, float]) -> Iterator[Notice]:
    moved = set(model.fitted_in(*(model.quantity(name).node for name in at)))
    observables = (o for o in model.observables if o.percentages and moved & model.nodes.inputs_of(o.theory.node))
    if sources := list(dict.fromkeys(own for o in observables for own in o.errors if own in o.percentages)):
        yield Remark(
            "percentage-of-measured",
            f"The percentages of {listed(sources, 6)} are taken of today's values, and not of the true ones. "
            "Only a normalisation follows the true value.",
        )


@analysis(blind=only_parameters)
def asimov_model(context: Context, luminosity: Numbers, scale: Numbers, at: Numbers) -> Model:
    """The model of a projected combination."""
    plan, chosen = scenario(context.model, luminosity, scale), true_values(context.model, at or {})
    plan = replace(plan, notices=plan.notices + context.idle_toy_settings)
    return _projected_model(Planning(context).at(chosen), plan)


@analysis(blind=only_parameters)
def project(
    context: Context,
    name: str,
    *,
    luminosity: Lists = None,
    scale: Numbers = None,
    at: Lists = None,
    cl: float | Sequence[float] | None = None,
) -> Projection | ProjectionCurve:
    """A quantity's interval today, and from Asimov data with today's errors and with the scaled ones."""
    context.model.quantity(name)
    asked: dict[str, dict[str, Any]] = {"at": dict(at or {}), "luminosity": dict(luminosity or {})}
    lists = [(keyword, key) for keyword, own in asked.items() for key, value in own.items() if np.ndim(value)]
    if len(lists) > 1:
        raise input_error(f"{listed(key for _, key in lists)} each have several values", "Give several for one only")
    profiler = Profiler(levels(cl))
    if lists:
        return _curve(context, name, asked, scale, *lists[0], profiler)
    plan, chosen = scenario(context.model, asked["luminosity"], scale), true_values(context.model, asked["at"])
    planning = Planning(context)
    outlook, measured = planning.at(chosen), planning.today
    minima, point, quantity = outlook.minima, outlook.point, outlook.minima.model.quantity(name)
    future, today = _projected_model(outlook, plan), Determination()
    if measured and measured.model.columns.keys() >= set(minima.model.fitted_in(quantity.node)):
        true_value = float(make_variable(minima, name).inside(minima.model.evaluate([quantity.node], point))[0])
        today = profiler.read(profiler.profile(measured, name), "today", true_value, measured.best.point)
    expected = _expected(outlook, _projected_model(outlook, Scenario()), name, profiler, "expected")
    projected = _expected(outlook, future, name, profiler, "projected") if plan.factors else expected
    return Projection(
        title=future.title,
        **_fields(planning, outlook, name, profiler, future.warnings),
        today=today,
        expected=expected,
        projected=projected,
        factors=plan.factors,
        at=chosen,
        truth=dict(zip(minima.model.columns, point.tolist(), strict=True)),
        planned=tuple(observable.key for observable in context.model.planned),
    )


def _fields(
    planning: Planning, outlook: Outlook, name: str, profiler: Profiler, notices: Sequence[Notice]
) -> dict[str, Any]:
    own = (notice for notice in notices if notice.code != "projection")
    fields = profiler.fields(outlook.minima, outlook.minima.model.quantity(name), *own)
    return fields | {"warnings": planning.about_data(fields["warnings"])}


def _expected(outlook: Outlook, asimov: Model, name: str, profiler: Profiler, case: str) -> Determination:
    profile = profiler.profile(search_variant(outlook.minima, asimov), name)
    return profiler.read(profile, case, float(profile.value_at(outlook.point)))


def _curve(
    context: Context, name: str, asked: dict[str, Any], scale: Numbers, keyword: str, key: str, profiler: Profiler
) -> ProjectionCurve:
    """`key` has a list of values under the argument `keyword`."""
    model, typed = context.model, asked[keyword][key]
    if np.ndim(typed) != 1 or not 0 < len(typed) <= _MOST_VALUES:
        raise input_error(f"{key} must have a list of 1 to {_MOST_VALUES} numbers", "Give fewer or more")
    values = sorted({number(key, value) for value in typed})
    cases = [asked | {keyword: asked[keyword] | {key: value}} for value in values]
    checked = [(scenario(model, case["luminosity"], scale), true_values(model, case["at"])) for case in cases]
    points, said, planning = [], list[Sequence[Notice]](), Planning(context)
    for done, (value, (plan, chosen)) in enumerate(zip(values, checked, strict=True)):
        context.settings.report("Projecting", done, len(values))
        outlook = planning.at(chosen)
        future = _projected_model(outlook, plan)
        points.append(_expected(outlook, future, name, profiler, f"{key} = {value:g}"))
        said.append([notice for notice in future.warnings if notice.code != "projection"])
    notices = [notice for notice in said[0] if all(notice in own for own in said)]
    for value, own in zip(values, said, strict=True):
        notices += [notice.about(f"{key} = {value:.15g}") for notice in own if notice not in notices]
    along = model.quantity(key) if keyword == "at" else None
    scaled = {f"luminosity of {own}": size for own, size in asked["luminosity"].items() if not np.ndim(size)}
    scaled |= {f"factor on the errors of {own}": size for own, size in (scale or {}).items()}
    return ProjectionCurve(
        title=future.title,
        **_fields(planning, outlook, name, profiler, notices),
        along=along.name if along else f"luminosity of {key}",
        along_unit=along.unit if along else None,
        along_latex=along.latex if along else None,
        values=tuple(values),
        points=tuple(points),
        at={own: value for own, value in chosen.items() if not along or own != along.name},
        scaled={own: number(own, size) for own, size in scaled.items()},
    )
