"""Projections: Asimov data, and errors scaled to those of a future experiment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from combiner.analyses.blind import only_parameters
from combiner.analyses.context import Context, analysis
from combiner.analyses.quantity import QuantityResult, heading, quantity_forest, values_table
from combiner.analyses.results import figure_method
from combiner.analyses.scenario import Numbers, Scenario, scaled_model, scenario
from combiner.analyses.truth import point_text, true_point, true_values, truth_notices
from combiner.analyses.variants import Profiler, search_variant
from combiner.arrays import Floats
from combiner.distributions import levels
from combiner.errors import listed
from combiner.inputs.parameter import distance
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.profiles.intervals import Determination
from combiner.render.blocks import TextBlock, from_columns
from combiner.render.forest import Row
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import in_full
from combiner.render.options import ForestKeywords
from combiner.render.style import LINE_STYLES

PROJECTION_ROWS = ("today (data)", "Asimov, today's errors", "projection")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Projection(QuantityResult):
    """A result today, and the expected result with scaled errors.

    today: the result from the data.
    expected: the result from Asimov data with today's errors.
    projected: the result from Asimov data with the scaled errors.
    factors: the factors on the errors, by measurement (or by observable, if only some are scaled) and by source.
    at: the true values that were chosen.
    truth: the point at which the Asimov data were made. It is the best fit, with the values in `at`.
    """

    kind: str = "projection"
    is_projection: bool = True
    today: Determination
    expected: Determination
    projected: Determination
    factors: dict[str, dict[str, float]]
    at: dict[str, float]
    truth: dict[str, float]

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[ForestKeywords]) -> Figure:
        """Return a forest plot. Takes `xlim`, `style` and `corner`, and raises `InputError` for an unknown style.

        >>> figure = combination.project("gamma", luminosity={"*": 50}).plot()
        """

        return plot_projection(self, ax, **options)

    def _text(self) -> list[TextBlock]:
        cases = list(zip(PROJECTION_ROWS, (self.today, self.expected, self.projected), strict=True))
        chosen = listed(f"{name} = {in_full(value)}" for name, value in self.at.items())
        blocks: list[TextBlock] = [
            heading(self, f"PROJECTION, not a measurement: Asimov data at {chosen or 'the best fit'}"),
            values_table(self, "", cases if self.factors else cases[:2]),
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


def _projected_model(minima: Minima, plan: Scenario, at: Mapping[str, float], point: Floats) -> Model:
    """Every value is its theory at the point, where fits start too. The title and a remark mark the projection."""
    model = scaled_model(minima.model, plan, minima.model.predict(minima.best.point))
    pairs = zip(model.observables, model.predict(point).tolist(), strict=True)
    values = [o.value + distance(theory, o.value, True) if o.is_angle else theory for o, theory in pairs]
    started = {p.name: replace(p, start=value - p.offset) for p, value in zip(model.free, point.tolist(), strict=True)}
    scaled = f", and the errors of {listed(plan.factors, 4)} are scaled" if plan.factors else ""
    text = f"This is a projection, not a measurement: all values are Asimov data at {point_text(at)}{scaled}."
    own = (*truth_notices(minima, at, point, "at"), *_percentage_remarks(model, at), *plan.notices)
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
    plan, minima = replace(plan, notices=plan.notices + context.idle_toy_settings), context.minima
    return _projected_model(minima, plan, chosen, true_point(minima, chosen))


@analysis(blind=only_parameters)
def project(
    context: Context,
    name: str,
    *,
    luminosity: Numbers = None,
    scale: Numbers = None,
    at: Numbers = None,
    cl: float | Sequence[float] | None = None,
) -> Projection:
    """A quantity's interval today, and from Asimov data with today's errors and with the scaled ones."""
    context.model.quantity(name)
    plan, chosen = scenario(context.model, luminosity, scale), true_values(context.model, at or {})
    profiler, minima = Profiler(levels(cl)), context.minima
    profile = profiler.profile(minima, name)
    quantity, point = profile.variable.quantity, true_point(minima, chosen)
    true_value, future = float(profile.value_at(point)), _projected_model(minima, plan, chosen, point)
    today = profiler.read(profile, "today", true_value, minima.best.point)

    def asimov(variant: Model, case: str) -> Determination:
        return profiler.read(profiler.profile(search_variant(minima, variant), name), case, true_value)

    expected = asimov(_projected_model(minima, Scenario(), chosen, point), "expected")
    projected = asimov(future, "projected") if plan.factors else expected
    return Projection(
        title=future.title,
        **profiler.fields(minima, quantity, *(notice for notice in future.warnings if notice.code != "projection")),
        today=today,
        expected=expected,
        projected=projected,
        factors=plan.factors,
        at=chosen,
        truth=dict(zip(minima.model.columns, point.tolist(), strict=True)),
    )


def plot_projection(result: Projection, ax: Axes | None = None, **looks: Any) -> Figure:
    cases = (result.today, result.expected, result.projected)
    rows = list(map(Row, PROJECTION_ROWS, cases, (LINE_STYLES[0], LINE_STYLES[2], LINE_STYLES[1])))
    return quantity_forest(result, rows if result.factors else rows[:2], Determination(), "", ax, **looks)
