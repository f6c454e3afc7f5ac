"""Systematic errors that measurements share by the rules of `correlate`."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from combiner.arrays import Flags
from combiner.errors import Location, Problems, input_error, listed, suggestion
from combiner.inputs import selectors
from combiner.inputs.schema import CombinationDeclaration, CorrelateEntry
from combiner.likelihood.covariance import check_correlated
from combiner.likelihood.observable import Correlation, Observable
from combiner.model.model import Model
from combiner.model.selection import Selection
from combiner.notices import Notice, Remark

# The names that most measurements give to errors of their own.
_USUAL = ("stat", "syst", "total")
_SAME_KIND = "To correlate them, list it under 'multiplicative' in all of these measurements, or in none"


def read_rules(
    selection: Selection, observables: Sequence[Observable], stated: Sequence[Correlation], problems: Problems
) -> list[Correlation]:
    """A matrix for each source that `correlate` names. The `stated` cross correlations override it.

    A rule reaches the measurements of its own combination. It overrides earlier rules, and those of included files.
    """
    depth = {c: place for route in selection.routes for place, c in enumerate(route.chain)}
    found: dict[str, Correlation] = {}
    for combination in sorted(selection.combinations, key=lambda combination: -depth.get(combination, 0)):
        for index, rule in enumerate(combination.correlate):
            where, having = combination.at("correlate", index), [o for o in observables if o.size(rule.source)]
            with problems.gathering():
                check_correlated(len(having), where)
                pairs = _pairs(rule, having, selection, combination, where)
                if not pairs.any():
                    _check_unmatched(rule, selection, where)
                    continue
                if scaled := _scaled_by(rule.source, observables, selection):
                    partners = _pairs(rule, [*scaled, *having], selection, combination, where)
                    reached = [o for row, o in enumerate(scaled) if partners[row].any()]
                    _check_additive(rule.source, reached, where)
                known = found.get(rule.source)
                matrix = np.where(pairs, rule.rho, known.matrix if known else np.eye(len(having)))
                where = known.where if known and not rule.rho else where
                found[rule.source] = Correlation(rule.source, tuple(o.key for o in having), matrix, where, matrix != 0)
    for other in stated:
        scaled = [o for o in _scaled_by(other.source, observables, selection) if o.key in other.keys]
        with problems.gathering():
            _check_additive(other.source, scaled, other.where)
        if other.source in found and other.stated is not None:
            own = found[other.source]
            shared = [place for place, key in enumerate(other.keys) if key in own.keys]
            cells = np.ix_(*[[own.keys.index(other.keys[place]) for place in shared]] * 2)
            own.matrix[cells] *= ~other.stated[np.ix_(shared, shared)]
    return list(found.values())


def _scaled_by(source: str, observables: Sequence[Observable], selection: Selection) -> list[Observable]:
    """The observables that have a source as a multiplicative error."""
    entries = {file.id: file.observables for file in selection.observables if source in file.multiplicative}
    return [o for o in observables if o.measurement in entries and source in entries[o.measurement][o.name].errors]


def _check_additive(source: str, scaled: Sequence[Observable], where: Location) -> None:
    if scaled:
        cause = f"'{source}' is multiplicative in {listed(o.key for o in scaled)}, so these correlations cannot apply"
        raise input_error(cause, _SAME_KIND, where)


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
        names = selection.matching(selector, combination, where)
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
            selectors.tag_values(same, tagged := selection.tagged(combination), where)
            pairs &= equal([tagged[by_id[o.measurement]][o.name].get(same) for o in having])
    return pairs


def _check_unmatched(rule: CorrelateEntry, selection: Selection, where: Location) -> None:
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


def with_signs(correlations: Sequence[Correlation], selection: Selection) -> list[Correlation]:
    """The correlations, turned round for each error that has a minus sign."""
    negative = {
        (f"{measurement.id}:{name}", source)
        for measurement, names in selection.observables.items()
        for name in names
        for source, (size, _) in measurement.observables[name].errors.items()
        if size < 0 and source not in measurement.multiplicative
    }
    if not negative:
        return list(correlations)
    signed = []
    for correlation in correlations:
        signs = np.array([-1.0 if (key, correlation.source) in negative else 1.0 for key in correlation.keys])
        signed.append(replace(correlation, matrix=correlation.matrix * np.outer(signs, signs) + 0.0))
    return signed


def unshared_source_remarks(model: Model) -> Iterator[Notice]:
    """The names that several measurements give to an error, and that nothing correlates between them."""
    users: dict[str, dict[str, str]] = {}
    owner = {observable.key: observable.measurement for observable in model.observables}
    covered = {c.source for c in model.correlations if len({owner[key] for key in c.keys if key in owner}) > 1}
    for observable in (model.observables[row] for rows in model.papers.values() for row in rows):
        for source in (*filter(observable.size, observable.errors), *observable.scalings):
            scaling = observable.scalings.get(source)
            users.setdefault(source, {})[observable.measurement] = (
                scaling.parameter if scaling else observable.measurement
            )
    for source, measurements in users.items():
        if len(set(measurements.values())) > 1 and source not in (*_USUAL, *covered):
            remedy = "add a rule under 'correlate'"
            if any(source in model.declarations[name].multiplicative for name in measurements):
                remedy = "list it under 'multiplicative' in each"
            yield Remark(
                "unshared-source",
                f"The error source '{source}' is in {listed(measurements, 4)}, and is taken as uncorrelated between "
                f"them. If they share it, {remedy}.",
            )
