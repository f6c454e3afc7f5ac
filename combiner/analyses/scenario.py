"""The errors of a future experiment: which of today's are scaled, and how."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from combiner.analyses.truth import number
from combiner.arguments import Placeholder, option_text
from combiner.arrays import Floats
from combiner.errors import InputError, input_error, listed, require
from combiner.expressions.scaling import Scaling
from combiner.inputs.parameter import distance
from combiner.likelihood.observable import STATISTICAL, Observable
from combiner.likelihood.poisson import Count
from combiner.model.blinding import true_node
from combiner.model.model import Model
from combiner.model.subsets import measurements_in, rows_matching
from combiner.notices import Notice, Remark

# What a user gives as `luminosity`, `scale` or `at`.
Numbers: TypeAlias = Mapping[str, float] | None
# By measurement, or by observable if only some are scaled, and then by source.
Factors: TypeAlias = dict[str, dict[str, float]]

_BARLOW = ("linear_variance", "linear_sigma")
# Toward the pole of Barlow's forms, a variance falls no further than to this share of that at the measured value.
_LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class Scenario:
    """`factors` multiply the errors. `from_data` are the parts of them that come from more data."""

    factors: Factors = field(default_factory=dict)
    from_data: Factors = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()


def scenario(model: Model, luminosity: Numbers, scale: Numbers) -> Scenario:
    """Check what is asked for, before any fit. Where entries overlap, their factors multiply."""
    entries: list[tuple[str, float, str | None]] = []
    entries += [(str(key), _factor(key, size, 1e-100) ** -0.5, STATISTICAL) for key, size in (luminosity or {}).items()]
    entries += [(str(key), _factor(key, size, 0.0), None) for key, size in (scale or {}).items()]
    chosen = [_chosen(model, entry, default) for entry, _, default in entries]
    # A normalisation that an entry names by its constraint is left to that entry.
    claimed = {source for rows, _ in chosen for source in _constrained(model, rows)}
    factors: Factors = {}
    from_data: Factors = {}
    notices: list[Notice] = []
    for (entry, factor, default), (rows, named) in zip(entries, chosen, strict=True):
        if sources := _constrained(model, rows):
            parameters = {model.observables[row].name for row in rows}
            rows = [row for row, o in enumerate(model.observables) if parameters & _parameters(o)]
        for owner, source in _reached(model, entry, rows, named, notices):
            if source in sources if sources else named or source not in claimed:
                for table in (factors, from_data) if default else (factors,):
                    own = table.setdefault(owner, {})
                    own[source] = own.get(source, 1.0) * factor
    for (entry, _, _), (rows, named) in zip(entries, chosen, strict=True):
        if named == STATISTICAL:
            notices += _unscaled_warnings(model, entry, rows, factors)
    plan = Scenario(factors, from_data, tuple(notices))
    scaled_model(model, plan, model.values)
    return plan


def _factor(entry: str, value: float, least: float) -> float:
    if (size := number(entry, value)) < least:
        raise input_error(f"the factor for {entry} is {size:g}", "Give a positive one")
    return size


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


def _is_constraint(model: Model, observable: Observable) -> bool:
    return model.declarations[observable.measurement] in model.constraints


def _constrained(model: Model, rows: Sequence[int]) -> set[str]:
    """The sources of some rows, if these are nothing but the constraints of normalisations."""
    observables = [model.observables[row] for row in rows]
    are_constraints = all(_is_constraint(model, o) for o in observables)
    return {source for o in observables for source in o.errors} if are_constraints else set()


def _parameters(observable: Observable) -> set[str]:
    return {scaling.parameter for scaling in observable.scalings.values()}


def _reached(
    model: Model, entry: str, rows: Sequence[int], source: str | None, notices: list[Notice]
) -> list[tuple[str, str]]:
    """The measurements and sources that an entry scales. Of a measurement that it scales in part, the observables."""
    observables = [o for o in (model.observables[row] for row in rows) if not _is_constraint(model, o)]
    in_part = measurements_in(model, set(range(len(model.observables))).difference(rows))
    owner = {o.key: o.key if o.measurement in in_part else o.measurement for o in observables}
    pairs = list(dict.fromkeys((owner[o.key], own) for o in observables for own in _sources(o)))
    tables = [o.key for o in observables if o.shape and not isinstance(o.shape, Count)]
    if tables and source in (None, STATISTICAL):
        text = f"The whole error of {listed(tables, 6)} is scaled, as if it were statistical."
        notices.append(Remark("scaled-as-statistical", text))
    if source is None:
        return pairs
    known = list(dict.fromkeys(own for _, own in pairs))
    remedy = f"Name one of {listed(known)} after a colon, as in PATTERN:SOURCE"
    require(source, known, f"no measurement that '{entry}' matches has the error source '{source}'", remedy)
    return [pair for pair in pairs if pair[1] == source]


def _unscaled_warnings(model: Model, entry: str, rows: Sequence[int], factors: Factors) -> Iterator[Notice]:
    """A measurement whose statistical error is hidden in another gains nothing from more data."""
    observables = [o for o in (model.observables[row] for row in rows) if not _is_constraint(model, o)]
    if left := [o for o in observables if o.measurement not in factors and o.key not in factors]:
        example = {f"{left[0].measurement}:{_sources(left[0])[0]}": Placeholder("N")}
        yield (Remark if "*" in entry else Notice)(
            "source-missing",
            f"'{entry}' does not scale {listed(dict.fromkeys(o.measurement for o in left))}, where no error is called "
            f"'{STATISTICAL}'. Name the source to scale, as in {option_text('luminosity', example)}.",
        )
    if kept := [o.key for o in observables if o not in left and _sources(o) == ["total"]]:
        yield Remark("source-missing", f"'{entry}' does not scale {listed(kept)}, whose only error is 'total'.")


def _sources(observable: Observable) -> list[str]:
    """The whole error of a count or a table is statistical."""
    own = [STATISTICAL] if observable.shape else filter(observable.size, observable.errors)
    return [*own, *observable.scalings]


def scaled_model(model: Model, plan: Scenario, expected: Floats) -> Model:
    """The model with its errors multiplied, for values near the `expected`. Correlations stay as they are."""

    def of(observable: Observable, factors: Factors) -> dict[str, float]:
        whole, single = factors.get(observable.measurement, {}), factors.get(observable.key, {})
        return {source: whole.get(source, 1.0) * single.get(source, 1.0) for source in (*whole, *single)}

    observables = []
    for o, value in zip(model.observables, expected.tolist(), strict=True):
        factors, own = of(o, plan.factors), o
        if o.is_asymmetric and (o.rule or model.asymmetric) in _BARLOW:
            own = _reshaped(o, float(distance(value, o.value, o.is_angle)), of(o, plan.from_data))
        if factors.keys() & o.scalings.keys():
            scalings = {source: _rescaled(o, source, factors.get(source, 1.0)) for source in o.scalings}
            own = with_scalings(model, own, scalings)
        observables.append(own.scaled(factors))
    result = replace(model, observables=tuple(observables))
    try:
        _ = result.terms
    except InputError as error:
        remedy = "Scale the other error sources too, or use factors closer to 1"
        problems = (replace(p, cause=f"with the scaled errors, {p.cause}", remedy=remedy) for p in error.problems)
        raise InputError(*problems) from None
    return result


def _reshaped(observable: Observable, shift: float, from_data: Mapping[str, float]) -> Observable:
    """Asymmetric errors for a value that lies `shift` higher, and with the shape that more data give them.

    The variance is up * down + (up - down) * shift, so a value that fluctuated to its short side has too small an
    error. N times the data divide the whole of that line by N: once the errors are divided by the root of N, their
    difference must be divided by it again.
    """
    errors = dict(observable.errors)
    for source, (up, down) in observable.errors.items():
        if up != down:
            # These shares of the shift change the total variance as the total errors say.
            moved = up * down + (up - down) * shift * (up + down) / sum(observable.sides)
            half = (up - down) / 2 * from_data.get(source, 1.0)
            middle = math.sqrt(half**2 + max(moved, _LEAST_VARIANCE * up * down))
            errors[source] = max(middle + half, 0.0), max(middle - half, 0.0)
    return replace(observable, errors=errors)


def _rescaled(observable: Observable, source: str, factor: float) -> Scaling:
    old = observable.scalings[source]
    new = replace(old, up=1 + factor * (old.up - 1), down=1 + factor * (old.down - 1), shift=factor * old.shift)
    if min(new.up, new.down) < 1e-12:
        cause = f"the scaled error '{source}' of {observable.key} would take its theory down to zero or below"
        raise input_error(cause, "Use a smaller factor for that source")
    return new


def with_scalings(model: Model, observable: Observable, scalings: Mapping[str, Scaling]) -> Observable:
    """An observable with other normalisations than its own."""
    theory = model.theory.with_scalings(observable.theory, scalings.values(), observable.unit, observable.where)
    offsets = {model.nodes.input(name): true_node(model, name) for name in model.blind}
    (node,) = model.nodes.substitute([theory.node], offsets)
    return replace(observable, scalings=scalings, theory=replace(theory, node=node))
