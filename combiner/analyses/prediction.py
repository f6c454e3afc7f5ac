"""What all other observables predict for one.

The observable gets a free offset on its theory. That takes away exactly its own information: the minimum over the
offset is the chi2 of the others with their covariance cut, and an offset of zero gives the full fit back. So the two
fits are nested, and the offset's profile is the comparison of measurement and prediction, correlations included.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from combiner.analyses.blind import blind_error
from combiner.analyses.context import Context, analysis
from combiner.analyses.quantity import (
    QuantityResult,
    heading,
    quantity_forest,
    tension_line,
    tension_remark,
    values_table,
)
from combiner.analyses.results import figure_method
from combiner.analyses.scenario import with_scalings
from combiner.analyses.variants import Profiler, map_points, search_variant, significance
from combiner.distributions import levels
from combiner.errors import input_error
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import PERIOD, Parameter
from combiner.likelihood.observable import Observable
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.profiles.intervals import Determination, Interval
from combiner.render.blocks import TextBlock
from combiner.render.forest import Row
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import quote, unit_name
from combiner.render.options import ForestKeywords
from combiner.render.style import LINE_STYLES

# No file can use this name.
_OFFSET = "measured - predicted"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Prediction(QuantityResult):
    """The prediction of one observable from all the others, and its tension with them.

    measured: the measured value.
    errors: its upper and lower total errors.
    predicted: the observable's theory, in the fit to all the others.
    difference: the measured minus the expected value, with the errors of both. The expected value differs from
        `predicted` if the observable is correlated with others.
    correlated: the observables with which it is correlated.
    normalised: whether it is in a normalised list, whose other bins were used for their shape only.
    delta_chi2: the increase in chi2 when the observable is included.
    p_value, sigma: the tension, or None if the other observables say nothing about this one.
    """

    kind: str = "prediction"
    measured: float
    errors: tuple[float, float]
    predicted: Determination
    difference: Determination
    correlated: tuple[str, ...]
    normalised: bool
    delta_chi2: float
    p_value: float | None
    sigma: float | None

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[ForestKeywords]) -> Figure:
        """Return a forest plot. Takes `xlim`, `style` and `corner`, and raises `InputError` for an unknown style.

        >>> figure = combination.predict("belle/b_dk_kspipi_2012:x_plus").plot()
        """

        return plot_prediction(self, ax, **options)

    def _text(self) -> list[TextBlock]:
        measured = f"{self.variable} is measured as {quote(self.measured, *self.errors, unit_name(self.unit))}"
        cases = [("predicted by all others", self.predicted), ("measured - expected", self.difference)]
        tension = "The other observables say nothing about this one, so there is no tension to quote."
        if self.sigma is not None:
            tension = tension_line(self.sigma, self.delta_chi2, 1, self.p_value)
        notes = ["Method: a global fit without this observable, with profile intervals (Prob)."]
        if count := len(self.correlated):
            notes.append(
                f"Its errors are correlated with those of {count} other{'s' if count > 1 else ''}, whose pulls move "
                "the expected measured value away from the prediction.\nThe difference and the tension allow for that."
            )
        if self.normalised:
            notes.append("The other bins are used for their shape only, because their sum fixes this bin.")
        return [heading(self, measured), values_table(self, "", cases, "value"), tension, "\n".join(notes)]


def _companions(model: Model, row: int) -> list[int]:
    """The rows of the other members of an observable's normalised list."""
    places, key = {o.key: place for place, o in enumerate(model.observables)}, model.observables[row].key
    lists = {frozenset(keys) for keys in model.normalised if key in keys and places.keys() >= set(keys)}
    if len(lists) > 1:
        cause = f"{key} is in {len(lists)} normalised lists, whose other members fix its measured value"
        raise input_error(cause, "Predict an observable that is in one list at most")
    return sorted(places[other] for keys in lists for other in keys if other != key)


def _released(model: Model, row: int) -> Model:
    """In a normalised list the other members give up the offset in proportion to their values, so that the sum stays.

    Just dropping one member would not do: the sum of the others would still tell the fit its measured value.
    """
    nodes, observable, observables = model.nodes, model.observables[row], list(model.observables)
    companions = _companions(model, row)
    sizes = np.abs(model.values[companions]) if model.values[companions].any() else np.ones(len(companions))
    for member, weight in zip([row, *companions], [1.0, *(-sizes / sizes.sum()).tolist()], strict=True):
        theory = observables[member].theory
        node = nodes.add(theory.node, nodes.scale(weight, nodes.input(_OFFSET)))
        observables[member] = replace(observables[member], theory=replace(theory, node=node))
    reach = PERIOD / 2 if observable.is_angle else abs(observable.value) + 10 * model.sides[0, row]
    offset = Parameter(_OFFSET, 0.0, (-reach, reach), unit=observable.unit)
    return replace(model, observables=tuple(observables), parameters={**model.parameters, _OFFSET: offset})


def _theory(observable: Observable) -> Quantity:
    return Quantity(observable.key, observable.theory.node, observable.unit, observable.latex)


def _check_blind(model: Model, arguments: Mapping[str, Any]) -> None:
    observable = model.observables[model.row_of(arguments["key"])]
    if observable.key in model.withheld:
        raise blind_error(f"{observable.key} depends on a blind parameter, and its prediction would reveal the offset")


@analysis(blind=_check_blind)
def predict(context: Context, key: str, *, cl: float | Sequence[float] | None = None) -> Prediction:
    """An observable's profile interval from all others, and its tension with them."""
    model, row, profiler = context.model, context.model.row_of(key), Profiler(levels(cl))
    observable, companions = model.observables[row], _companions(model, row)
    if any(observable.measurement == constraint.id for constraint in model.constraints):
        raise input_error(f"{observable.key} only constrains a shared error", "Predict a measured observable")
    errors, normalisations = model.sides[:, row], {own.parameter for own in observable.scalings.values()}
    if observable.scalings and not observable.shape:  # they are errors of the measurement, and not of the prediction
        shares = [own.sizes(observable.value) for own in observable.scalings.values()]
        errors, observable = np.linalg.norm(np.vstack([errors, shares]), axis=0), with_scalings(model, observable, {})
    minima, quantity = context.minima, _theory(observable)
    released, before = search_variant(minima, _released(model, row)), math.inf
    while released.best.chi2 < before - IMPROVEMENT:  # a profile may find a lower minimum, which moves the other
        before, offset = released.best.chi2, profiler.profile(released, _OFFSET)
        predicted = _predicted(released, observable, profiler)
    minima.improve(map_points(released.points, released.model, model))
    difference = profiler.read(offset, f"without {observable.key}", 0.0)
    delta = max(0.0, minima.best.chi2 - released.best.chi2)
    p_value, sigma = significance(delta, 1) if max(offset.delta_chi2.max(), delta) > IMPROVEMENT else (None, None)
    profiler.warnings += _prediction_remarks(predicted)
    linked = set(next(term.rows for term in model.terms if row in term.rows).tolist())
    for other, o in enumerate(model.observables):
        if any(own.parameter in normalisations for own in o.scalings.values()):
            linked.add(other)
    return Prediction(
        **profiler.fields(minima, quantity),
        measured=observable.value,
        errors=(float(errors[0]), float(errors[1])),
        predicted=predicted,
        difference=difference,
        correlated=tuple(model.observables[other].key for other in sorted(linked - {row})),
        normalised=bool(companions),
        delta_chi2=delta,
        p_value=p_value,
        sigma=sigma,
    )


def _predicted(released: Minima, observable: Observable, profiler: Profiler) -> Determination:
    model, node = released.model, observable.theory.node
    if not model.fitted_in(node):
        value = float(model.evaluate([node], released.best.point)[0])
        exact = tuple(Interval(level.cl, value, value, best=value, headline=True) for level in profiler.chosen)
        return Determination(value, exact[0], exact)
    parameter = model.nodes.inputs.get(node)
    is_direct = parameter is not None and model.parameters[parameter].is_angle == observable.is_angle
    variable = parameter if parameter and is_direct else _theory(observable)
    return profiler.read(profiler.profile(released, variable), f"without {observable.key}", observable.value)


def _prediction_remarks(predicted: Determination) -> Iterator[Notice]:
    if predicted.value is not None and len(predicted.pieces) > 1:
        text = f"The prediction consists of {len(predicted.pieces)} disjoint sub-intervals."
        yield Remark("several-pieces", f"{text} The tension takes all of them into account.")


def plot_prediction(result: Prediction, ax: Axes | None = None, **looks: Any) -> Figure:
    (up, down), value = result.errors, result.measured
    reaches = {level.cl: level.delta_chi2**0.5 for level in levels(result.cls)}
    pieces = tuple(
        Interval(cl, value - down * reach, value + up * reach, best=value, headline=True)
        for cl, reach in reaches.items()
    )
    rows = [
        Row("measured", Determination(value, pieces[0], pieces)),
        Row("all others", result.predicted, LINE_STYLES[1]),
    ]
    remark = tension_remark(result.sigma)
    if result.correlated:
        remark += ", with correlations"
    return quantity_forest(result, rows, Determination(), remark, ax, **looks)
