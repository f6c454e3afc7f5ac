"""The guard against counting the same data twice."""

from collections.abc import Iterator
from typing import Any

from combiner.errors import Location, Problems
from combiner.files.catalogue import refers_to
from combiner.files.document import MeasurementDocument
from combiner.model.selection import Selection


def check_overlaps(selection: Selection, problems: Problems) -> list[str]:
    """Gather a problem for each pair of measurements that share data; return a warning for each allowed pair."""
    allowed = _allowed_pairs(selection, problems)
    conflicts: dict[frozenset[MeasurementDocument], tuple[str, MeasurementDocument, Location]] = {}
    for keep, relation, drop, where in (*_declared(selection), *_identical(selection)):
        conflicts.setdefault(frozenset((keep, drop)), (f"{keep.id} {relation} {drop.id}", drop, where))
    refused = {pair: conflict for pair, conflict in conflicts.items() if pair not in allowed}
    mend = " ".join(dict.fromkeys(f"--without {drop.id}" for _, drop, _ in refused.values()))
    for number, (text, drop, where) in enumerate(refused.values(), 1):
        remedy = f"Leave one out, as with --without {drop.id}"
        if number == len(refused):
            remedy = f"{remedy}. All conflicts are mended by {mend}" if len(refused) > 1 else remedy
            remedy += ". To keep a pair all the same, name it under 'allow_overlap' or --allow-overlap"
        problems.add(f"double counting: {text}", remedy, where)
    return [f"Double counting is allowed: {text}." for pair, (text, _, _) in conflicts.items() if pair in allowed]


def _allowed_pairs(selection: Selection, problems: Problems) -> set[frozenset[MeasurementDocument]]:
    allowed = set()
    for combination in selection.combinations:
        for index, pair in enumerate(combination.content.allow_overlap):
            where = combination.at("allow_overlap", index)
            with problems.gathering():
                allowed.add(frozenset(selection.resolve(entry, combination, where)[0] for entry in pair))
    return allowed


def _declared(selection: Selection) -> Iterator[tuple[MeasurementDocument, str, MeasurementDocument, Location]]:
    for key, relation in (("supersedes", "supersedes"), ("overlaps", "shares data with")):
        for measurement in selection.observables:
            for index, reference in enumerate(getattr(measurement.content, key)):
                for other in selection.observables:
                    if other is not measurement and refers_to(reference, measurement, other):
                        yield measurement, relation, other, measurement.at(key, index)


def _identical(selection: Selection) -> Iterator[tuple[MeasurementDocument, str, MeasurementDocument, Location]]:
    """Copies of a file: the same numbers about the same theory, whatever the observables are called."""
    first_with: dict[Any, MeasurementDocument] = {}
    for measurement in selection.observables:
        entries = measurement.content.observables.values()
        numbers = tuple(sorted((entry.value, tuple(sorted(entry.errors.values()))) for entry in entries))
        theory = tuple(sorted("".join(entry.theory.split()) for entry in entries))
        local = tuple(sorted((key, entry.expression) for key, entry in measurement.content.define.items()))
        first = first_with.setdefault((numbers, theory, local), measurement)
        if first is not measurement:
            yield first, "has the same observables as", measurement, measurement.at("observables")
