"""Systematic errors that measurements share: by the rules of `correlate`, or through a common scale factor."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from combiner.arrays import Flags
from combiner.declarations import selectors
from combiner.declarations.parameter import Parameter
from combiner.declarations.schema import CombinationDeclaration, CorrelateEntry, Declaration, MeasurementDeclaration
from combiner.errors import Location, Problems, input_error, listed, suggestion
from combiner.likelihood.covariance import check_correlated
from combiner.likelihood.observable import Correlation, Observable
from combiner.model.model import Model
from combiner.model.selection import Selection
from combiner.notices import Notice

# The names that most measurements give to errors of their own.
_USUAL = ("stat", "syst", "total")
_SAME_KIND = "To correlate them, list it under 'multiplicative' in all of these measurements, or in none"


def read_rules(
    selection: Selection, observables: Sequence[Observable], stated: Sequence[Correlation], problems: Problems
) -> tuple[list[Correlation], list[Notice]]:
    """A matrix for each source that `correlate` names, and warnings. The `stated` cross correlations override it.

    A rule reaches the measurements of its own combination. It overrides earlier rules, and those of included files.
    """
    depth = {c: place for route in selection.routes for place, c in enumerate(route.chain)}
    found: dict[str, Correlation] = {}
    warnings = []
    for combination in sorted(selection.combinations, key=lambda combination: -depth.get(combination, 0)):
        for index, rule in enumerate(combination.correlate):
            where, having = combination.at("correlate", index), [o for o in observables if o.size(rule.source)]
            with problems.gathering():
                check_correlated(len(having), where)
                pairs = _pairs(rule, having, selection, combination, where)
                if not pairs.any():
                    warnings.append(_unmatched(rule, selection, combination, where))
                    continue
                if scaled := _scaled_by(rule.source, observables, selection):
                    partners = _pairs(rule, [*scaled, *having], selection, combination, where)
                    reached = [o for row, o in enumerate(scaled) if partners[row].any()]
                    warnings += _multiplicative_warnings(rule.source, reached, where)
                known = found.get(rule.source)
                matrix = np.where(pairs, rule.rho, known.matrix if known else np.eye(len(having)))
                where = known.where if known and not rule.rho else where
                found[rule.source] = Correlation(rule.source, tuple(o.key for o in having), matrix, where, matrix != 0)
    for other in stated:
        scaled = [o for o in _scaled_by(other.source, observables, selection) if o.key in other.keys]
        warnings += _multiplicative_warnings(other.source, scaled, other.where)
        if other.source in found and other.stated is not None:
            own = found[other.source]
            shared = [place for place, key in enumerate(other.keys) if key in own.keys]
            cells = np.ix_(*[[own.keys.index(other.keys[place]) for place in shared]] * 2)
            own.matrix[cells] *= ~other.stated[np.ix_(shared, shared)]
    return list(found.values()), warnings


def _scaled_by(source: str, observables: Sequence[Observable], selection: Selection) -> list[Observable]:
    """The observables that have a source as a multiplicative error."""
    entries = {file.id: file.observables for file in selection.observables if source in file.multiplicative}
    return [o for o in observables if o.measurement in entries and source in entries[o.measurement][o.name].errors]


def _multiplicative_warnings(source: str, scaled: Sequence[Observable], where: Location) -> Iterator[Notice]:
    if scaled:
        text = (
            f"'{source}' is multiplicative in {listed(o.key for o in scaled)}, so these correlations are not applied "
            "there. Multiplicative errors of one name are fully correlated with each other, and with no other error."
        )
        yield Notice("idle-correlation", text).about(where)


def _pairs(
    rule: CorrelateEntry,
    having: Sequence[Observable],
    selection: Selection,
    combination: CombinationDeclaration,
    where: Location,
) -> Flags:
    """Which pairs of the observables that have the rule's source it correlates."""
    by_id = {measurement.id: measurement for measurement in selection.reached}
    inside = {route.measurement.id for route in selection.routes if combination in route.chain}

    def equal(labels: Sequence[Hashable]) -> Flags:
        numbers = {label: number for number, label in enumerate(labels)}
        own = np.array([numbers[label] for label in labels])
        return np.equal.outer(own, own) & np.array([label is not None for label in labels], dtype=bool)

    def chosen(selector: str) -> Flags:
        names = selectors.select(selector, selection.reached, combination, where)
        return np.array([o.name in names.get(by_id[o.measurement], ()) for o in having], dtype=bool)

    reached = np.array([o.measurement in inside for o in having], dtype=bool)
    pairs = np.outer(reached, reached) & ~equal([o.measurement for o in having])
    if rule.between:
        both = np.outer(*map(chosen, rule.between))
        pairs &= both | both.T
    for same in rule.same:
        if same == "theory":
            pairs &= equal([o.theory.node for o in having])
        else:
            selectors.tag_values(same, {m: list(m.observables) for m in selection.reached}, where)
            pairs &= equal([selectors.tags_of(by_id[o.measurement], o.name).get(same) for o in having])
    return pairs


def _unmatched(
    rule: CorrelateEntry, selection: Selection, combination: CombinationDeclaration, where: Location
) -> Notice:
    """A rule that correlates nothing is refused, unless that may be because something with its source is left out."""
    known = {source for measurement in selection.reached for source in measurement.error_sources}
    holders = [measurement for measurement in selection.reached if rule.source in measurement.error_sources]
    if not holders:
        remedy = suggestion(rule.source, known, f"Use one of {listed(sorted(known))}")
        raise input_error(f"no measurement has the error source '{rule.source}'", remedy, where)
    scaled = [measurement.id for measurement in holders if rule.source in measurement.multiplicative]
    if 0 < len(scaled) < len(holders):
        cause = f"'{rule.source}' is multiplicative in {listed(scaled, 4)}, so no rule can correlate it with the others"
        raise input_error(cause, _SAME_KIND, where)
    if scaled:
        raise input_error(
            f"'{rule.source}' is multiplicative, so it is already fully correlated", "Remove the rule", where
        )
    if all(len(selection.observables.get(m, ())) == len(m.observables) for m in holders):
        cause = f"this rule matches no two observables of different measurements that have a '{rule.source}' error"
        raise input_error(cause, "Check 'between' and 'same', or remove the rule", where)
    text = f"this rule correlates none of the '{rule.source}' errors that are left here."
    return Notice("idle-rule", text).about(where)


def with_signs(correlations: Sequence[Correlation], selection: Selection) -> tuple[list[Correlation], list[Notice]]:
    """The correlations, turned round for each error that has a minus sign, and a warning of signs without effect."""
    negative = {
        (f"{measurement.id}:{name}", source): measurement
        for measurement, names in selection.observables.items()
        for name in names
        for source, (size, _) in measurement.observables[name].errors.items()
        if size < 0 and source not in measurement.multiplicative
    }
    if not negative:
        return list(correlations), []
    signed, used = [], set()
    for correlation in correlations:
        signs = np.array([-1.0 if (key, correlation.source) in negative else 1.0 for key in correlation.keys])
        linked = np.count_nonzero(correlation.matrix, axis=1) > 1
        used |= {(key, correlation.source) for key, flag in zip(correlation.keys, linked, strict=True) if flag}
        signed.append(replace(correlation, matrix=correlation.matrix * np.outer(signs, signs) + 0.0))
    if idle := [f"'{source}' of {key}" for key, source in negative if (key, source) not in used]:
        text = (
            f"The minus sign of an error matters only where it is correlated, so it has no effect on {listed(idle, 6)}."
        )
        return signed, [Notice("idle-sign", text)]
    return signed, []


def unshared_source_warnings(model: Model) -> Iterator[Notice]:
    """The names that several measurements give to an error, and that nothing correlates between them."""
    observables = [model.observables[row] for rows in model.papers.values() for row in rows]
    owner = {observable.key: observable.measurement for observable in observables}
    covered = {c.source for c in model.correlations if len({owner[key] for key in c.keys if key in owner}) > 1}
    users: dict[str, dict[str, None]] = {}
    for observable in observables:
        for source in observable.errors:
            if observable.size(source) and source not in _USUAL:
                users.setdefault(source, {})[observable.measurement] = None
    for source, measurements in users.items():
        if scaled := dict.fromkeys(o.measurement for o in _scaled_by(source, observables, model.selection)):
            yield Notice(
                "unshared-source",
                f"The error source '{source}' is multiplicative in {listed(scaled, 4)} but additive in "
                f"{listed(measurements, 4)}, and the two are taken as uncorrelated. {_SAME_KIND}.",
            )
        elif len(measurements) > 1 and source not in covered:
            yield Notice(
                "unshared-source",
                f"The error source '{source}' is in {listed(measurements, 4)}, and is taken as uncorrelated between "
                "them. If they share it, add a rule under 'correlate'.",
            )


def scale_parameter(source: str) -> str:
    """The nuisance parameter of a multiplicative source."""
    return "theta_" + re.sub(r"\W+", "_", source).strip("_")


def scale_parameters(
    files: Iterable[Declaration], declared: Mapping[str, Parameter], problems: Problems
) -> dict[str, Parameter]:
    """Each multiplicative source's shift, in sigma."""
    parameters, sources = {}, dict[str, str]()
    for measurement in (file for file in files if isinstance(file, MeasurementDeclaration)):
        for index, source in enumerate(measurement.multiplicative):
            name, where = scale_parameter(source), measurement.at("multiplicative", index)
            if source not in measurement.error_sources:
                remedy = suggestion(source, measurement.error_sources, "Remove it")
                problems.add(f"no observable has the error source '{source}'", remedy, where)
            elif source in measurement.correlations or source in measurement.covariances:
                cause = f"'{source}' is multiplicative, so it is fully correlated, but it has a matrix"
                problems.add(cause, "Remove the matrix, and give the sizes under 'errors'", where)
            elif name in declared or sources.setdefault(name, source) != source:
                problems.add(f"'{source}' needs a parameter {name}, and that name is taken", "Rename one", where)
            parameters[name] = Parameter(name, 0.0, (-2.0, 2.0), where=where)
    return parameters


def scaled_theory(measurement: MeasurementDeclaration, name: str, kept: Sequence[str] | None) -> str:
    """An observable's theory times 1 + size theta, for each of its multiplicative sources among those `kept`."""
    entry = measurement.observables[name]
    text, where = entry.theories[0], measurement.at("observables", name, "errors")
    for source, (up, down) in entry.errors.items():
        if source not in measurement.multiplicative:
            if entry.value is None:
                cause = f"{name} has no value, so its error '{source}' can only scale its theory"
                raise input_error(cause, f"Add 'multiplicative: [{source}]' to the measurement", where)
        elif up != down:
            raise input_error(f"the multiplicative error '{source}' of {name} is asymmetric", "Give one size", where)
        elif up and entry.value == 0:
            raise input_error(
                f"{name} is zero, so its error '{source}' cannot be expressed as a fraction of it",
                "Make that source additive",
                where,
            )
        elif up and (kept is None or source in kept):
            text = f"({text})*(1 + {up / abs(entry.value or 1.0):.15g}*{scale_parameter(source)})"
    return text
