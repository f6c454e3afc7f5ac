"""Projections: Asimov data, and errors scaled to those of a future experiment."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias, Unpack

from combiner.analyses.context import Context
from combiner.analyses.variants import QuantityResult, Study, search_variant
from combiner.arguments import Placeholder, option_text
from combiner.arrays import Floats
from combiner.declarations.fields import BadValue, to_number
from combiner.declarations.parameter import TURN
from combiner.distributions import levels
from combiner.errors import InputError, input_error, listed, require
from combiner.likelihood.observable import STATISTICAL, Observable
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.model.normalisations import scale_parameter
from combiner.model.subsets import measurements_in, rows_matching
from combiner.notices import Notice
from combiner.output.diagnostics import projection_summary
from combiner.output.figures.options import Axes, Figure, ForestKeywords
from combiner.profiles.intervals import Determination

# What a user gives as `luminosity`, `scale` or `at`.
Numbers: TypeAlias = Mapping[str, float] | None


@dataclass(frozen=True)
class Scenario:
    """`factors` multiply the errors, by measurement and source. `at` holds the true values that were chosen."""

    factors: dict[str, dict[str, float]]
    at: dict[str, float]
    warnings: tuple[Notice, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Projection(QuantityResult, summary=projection_summary):
    """A result today, and the expected result with scaled errors.

    today: the result from the data.
    expected: the result from Asimov data with today's errors.
    projected: the result from Asimov data with the scaled errors.
    factors: the factors on the errors, by measurement (or by observable, if only some are scaled) and by source.
    at: the true values that were chosen.
    truth: the point at which the Asimov data were made. Parameters that are not in `at` were fitted to the data.
    """

    kind: str = "projection"
    is_projection: bool = True
    today: Determination
    expected: Determination
    projected: Determination
    factors: dict[str, dict[str, float]]
    at: dict[str, float]
    truth: dict[str, float]

    def plot(self, ax: Axes | None = None, **options: Unpack[ForestKeywords]) -> Figure:
        """Return a forest plot. Takes `xlim`, `style` and `corner`, and raises `InputError` for an unknown style.

        >>> figure = combination.project("gamma", luminosity={"*": 50}).plot()
        """
        from combiner.output.figures.forest import plot_projection

        return plot_projection(self, ax, **options)


def scenario(model: Model, luminosity: Numbers, scale: Numbers, at: Numbers) -> Scenario:
    """Check what is asked for, before any fit. Where entries overlap, their factors multiply."""
    luminosity, scale, at = luminosity or {}, scale or {}, at or {}
    factors: dict[str, dict[str, float]] = {}
    warnings: list[Notice] = []
    entries: list[tuple[str, float, str | None]] = []
    entries += [(entry, _number(entry, size, least=1e-100) ** -0.5, STATISTICAL) for entry, size in luminosity.items()]
    entries += [(entry, _number(entry, size, least=0.0), None) for entry, size in scale.items()]
    for entry, factor, default in entries:
        for measurement, source in _reached(model, str(entry), default, warnings):
            own = factors.setdefault(measurement, {})
            own[source] = own.get(source, 1.0) * factor
    for entry, _, default in entries:
        rows, named = _chosen(model, str(entry), default)
        for source in dict.fromkeys(own for row in rows for own in _multiplicative(model, model.observables[row])):
            if named in (None, source) and f"multiplicative/{source}" not in factors:
                text = f"'{entry}' leaves the multiplicative error '{source}' as it is. {_how_to_scale(source)}."
                warnings.append(Notice("multiplicative-not-scaled", text))
    chosen = Scenario(factors, _true_values(model, at), tuple(warnings))
    _scaled(model, chosen.factors)
    return chosen


def _number(entry: str, value: float, least: float = -math.inf) -> float:
    try:
        number = to_number(str(value))
    except BadValue as error:
        raise input_error(f"{entry}: {error.cause}", error.remedy) from None
    if number < least:
        raise input_error(f"the factor for {entry} is {number:g}", "Give a positive one")
    return number


def _chosen(model: Model, entry: str, default: str | None) -> tuple[list[int], str | None]:
    """The rows and the source that `selector` or `selector:source` stands for. A source comes before an observable."""
    selector, _, last = (part.strip() for part in entry.rpartition(":"))
    if not selector or model.measurements_named(entry):
        return rows_matching(model, entry), default
    for source in model.sources:
        if ":" in source and entry.endswith(f":{source}"):
            return rows_matching(model, entry.removesuffix(f":{source}")), source
    if last not in model.sources:
        with suppress(InputError):
            return rows_matching(model, entry), default
    return rows_matching(model, selector), last


def _reached(model: Model, entry: str, default: str | None, warnings: list[Notice]) -> list[tuple[str, str]]:
    """The measurements and sources that an entry scales. Of a measurement that it scales in part, the observables."""
    rows, source = _chosen(model, entry, default)
    observables = [model.observables[row] for row in rows]
    in_part = measurements_in(model, set(range(len(model.observables))).difference(rows))
    owner = {o.key: o.key if o.measurement in in_part else o.measurement for o in observables}
    measurements = list(dict.fromkeys(owner.values()))
    pairs = list(dict.fromkeys((owner[o.key], own) for o in observables for own in o.errors if o.size(own)))
    if source in (None, STATISTICAL) and (whole := [o for o in observables if not o.errors]):
        pairs = list(dict.fromkeys([*pairs, *((owner[o.key], STATISTICAL) for o in whole)]))
        text = f"The whole error of {listed((o.key for o in whole), 6)} is scaled, as if it were statistical."
        warnings.append(Notice("scaled-as-statistical", text))
    known = list(dict.fromkeys(own for _, own in pairs)) or [STATISTICAL]
    if source is None:
        return pairs
    if source not in known and any(source in _multiplicative(model, o) for o in observables):
        raise input_error(f"'{source}' is multiplicative, so '{entry}' cannot scale it", _how_to_scale(source))
    remedy = f"Name one of {listed(known)} after a colon, as in PATTERN:SOURCE"
    require(source, known, f"no measurement that '{entry}' matches has the error source '{source}'", remedy)
    if lacking := [measurement for measurement in measurements if (measurement, source) not in pairs]:
        text = f"These measurements have no '{source}' error for '{entry}' to scale: {listed(lacking)}."
        warnings.append(Notice("source-missing", text))
    return [pair for pair in pairs if pair[1] == source]


def _multiplicative(model: Model, observable: Observable) -> list[str]:
    """The sources that scale an observable's theory. Each has a constraint, which is a measurement of its own."""
    used = model.nodes.inputs_of(observable.theory.node)
    return [
        source
        for source in model.declarations[observable.measurement].multiplicative
        if scale_parameter(source) in used
    ]


def _how_to_scale(source: str) -> str:
    return (
        f"To scale it in all measurements, give {option_text('scale', {f'multiplicative/{source}': Placeholder('F')})}"
    )


def _true_values(model: Model, at: Mapping[str, float]) -> dict[str, float]:
    values: dict[str, float] = {}
    for written, given in at.items():
        name, value = model.canonical(written), _number(written, given)
        if name in model.fixed:
            raise input_error(
                f"{name} is fixed, so its true value is already set",
                f"Change it with {option_text('fix', {name: Placeholder('VALUE')})}",
            )
        require(name, model.columns, f"'{name}' is not a fitted parameter", "Name one that is")
        parameter = model.parameters[name]
        for what, (low, high) in (("limits", parameter.limits), ("region", model.within.get(name, parameter.limits))):
            if not low <= value <= high:
                raise input_error(
                    f"{name} = {value:.15g} is outside its {what} [{low:.15g}, {high:.15g}]", "Choose a value inside"
                )
        if values.setdefault(name, value) != value:
            raise input_error(f"{name} is given two values, one as its alias", "Keep one")
    return values


def _scaled(model: Model, factors: Mapping[str, Mapping[str, float]]) -> Model:
    """The model with its errors multiplied. Correlation coefficients stay as they are."""
    observables = []
    for observable in model.observables:
        whole, single = factors.get(observable.measurement, {}), factors.get(observable.key, {})
        own = {source: whole.get(source, 1.0) * single.get(source, 1.0) for source in (*whole, *single)}
        observables.append(observable.scaled(own))
    result = replace(model, observables=tuple(observables))
    try:
        _ = result.terms
    except InputError as error:
        remedy = "Scale the other error sources too, or use factors closer to 1"
        problems = (replace(p, cause=f"with the scaled errors, {p.cause}", remedy=remedy) for p in error.problems)
        raise InputError(*problems) from None
    return result


def true_point(minima: Minima, at: Mapping[str, float]) -> Floats:
    """The best fit to the data, with the chosen parameters held."""
    if not at:
        return minima.best.point
    model, point = minima.model, minima.best.point.copy()
    held = search_variant(minima, replace(model, fixed={**model.fixed, **at}))
    for name, value in held.model.inputs(held.best.point).items():
        if name in model.columns:
            point[model.columns[name]] = value
    return point


def projected_model(model: Model, point: Floats, chosen: Scenario) -> Model:
    """Every value is its theory at the point, where fits start too. The title and a warning mark the projection."""
    theory = model.predict(point)
    values = [
        value - o.is_angle * TURN * round((value - o.value) / TURN)
        for o, value in zip(model.observables, theory.tolist(), strict=True)
    ]
    started = {p.name: replace(p, start=value - p.offset) for p, value in zip(model.free, point.tolist(), strict=True)}
    where = listed(f"{name} = {value:.15g}" for name, value in chosen.at.items()) or "the best fit"
    scaled = f", and the errors of {listed(chosen.factors, 4)} are scaled" if chosen.factors else ""
    text = f"This is a projection, not a measurement: all values are Asimov data at {where}{scaled}."
    return replace(
        _scaled(model, chosen.factors).with_values(values),
        title=f"Projection: {model.title}",
        parameters={**model.parameters, **started},
        notices=(Notice("projection", text), *chosen.warnings, *model.notices),
    )


def asimov_model(context: Context, luminosity: Numbers, scale: Numbers, at: Numbers) -> Model:
    """The model of a projected combination."""
    plan = scenario(context.model, luminosity, scale, at)
    plan = replace(plan, warnings=plan.warnings + context.idle_toy_settings)
    return projected_model(context.model, true_point(context.minima, plan.at), plan)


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
    plan, study = scenario(context.model, luminosity, scale, at), Study(levels(cl))
    minima = context.minima
    model, profile = minima.model, study.profile(minima, name)
    quantity, point = profile.variable.quantity, true_point(minima, plan.at)
    true_value, future = float(profile.value_at(point)), projected_model(model, point, plan)
    today = study.read(profile, "today", true_value, minima.best.point)

    def asimov(variant: Model, case: str) -> Determination:
        return study.read(study.profile(search_variant(minima, variant), name), case, true_value)

    expected = asimov(projected_model(model, point, Scenario({}, plan.at)), "expected")
    projected = asimov(future, "projected") if plan.factors else expected
    study.warnings += _projection_warnings(quantity.name, projected)
    return Projection(
        title=future.title,
        **study.fields(minima, quantity, *future.warnings),
        today=today,
        expected=expected,
        projected=projected,
        factors=plan.factors,
        at=plan.at,
        truth=dict(zip(model.columns, point.tolist(), strict=True)),
    )


def _projection_warnings(name: str, projected: Determination) -> Iterator[Notice]:
    if projected.value is None:
        yield Notice("undetermined", f"The projection does not determine {name}.")
    elif len(projected.pieces) > 1:
        text = f"The projected interval of {name} consists of {len(projected.pieces)} disjoint sub-intervals."
        yield Notice("several-pieces", text)
