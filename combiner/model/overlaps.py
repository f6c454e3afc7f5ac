"""The guard against counting the same data twice."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeAlias

from combiner.arguments import Placeholder, option_text
from combiner.errors import InputError, Location, Problems, listed
from combiner.expressions.scope import Scope
from combiner.expressions.theory import Theory
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import is_path
from combiner.inputs.observable_entry import ObservableEntry
from combiner.inputs.schema import FOLDERS, Declaration, MeasurementDeclaration
from combiner.inputs.selectors import Selected, is_selector, refers_to
from combiner.model.parameters import merge_parameters
from combiner.model.selection import Selection
from combiner.notices import Notice, Remark, without_effect

_Pair: TypeAlias = frozenset[MeasurementDeclaration]


class _Identity(NamedTuple):
    """What `is_private` constrains only its file's own parameters, as 1 ± 0.05 for an efficiency does in many files.

    What `is_constraint` measures one parameter directly, which the other observables of its file need.
    """

    numbers: Hashable
    meaning: Hashable
    is_private: bool
    is_constraint: bool


_Identities: TypeAlias = dict[MeasurementDeclaration, dict[str, _Identity]]


_RELATIONS = {"supersedes": "supersedes", "overlaps": "shares data with"}


@dataclass(frozen=True)
class _Conflict:
    one: MeasurementDeclaration
    relation: str
    other: MeasurementDeclaration
    where: Location
    through: str = ""
    copied: tuple[str, ...] = ()

    @property
    def pair(self) -> _Pair:
        return frozenset((self.one, self.other))

    def __str__(self) -> str:
        return f"{self.one.id} {self.relation} {self.other.id}" + (f", through {self.through}" if self.through else "")


def check_overlaps(selection: Selection, catalogue: Catalogue, problems: Problems) -> tuple[Selection, list[Notice]]:
    """Gather a problem for each pair of measurements that share data. A constraint that two quote is counted once."""
    entries, identities = list(_allowed_pairs(selection, problems)), _identities(selection, catalogue)
    allowed = set[_Pair]().union(*(pairs for _, _, pairs in entries))
    conflicts: dict[_Pair, _Conflict] = {}
    copies = *_copies(identities), *_partial_copies(selection, identities)
    for conflict in (*_declared(selection, catalogue), *_through_inputs(selection), *copies):
        conflicts.setdefault(conflict.pair, conflict)
    refused, observables, remarks = [], dict(selection.observables), list[Notice]()
    for conflict in (conflict for pair, conflict in conflicts.items() if pair not in allowed):
        one, copied = conflict.one, conflict.copied
        if copied and all(identities[one][name].is_constraint for name in copied) and not _has_matrices(one):
            observables[one] = [name for name in observables[one] if name not in copied]
            text = f"Counted once, since both {conflict.other.id} and {one.id} quote them: {listed(copied, 6)}."
            remarks.append(Remark("counted-once", text))
        else:
            refused.append(conflict)
    left_out = [measurement.id for measurement in _to_leave_out(refused)]
    for conflict in refused:
        name = conflict.other.id if conflict.other.id in left_out else conflict.one.id
        names = [f"{conflict.one.id}:{own}" for own in conflict.copied] or name
        remedy = f"Leave one out, as with {option_text('without', names)}"
        if conflict is refused[-1]:
            if len(refused) > 1:
                remedy += f". To resolve all conflicts, use {option_text('without', left_out)}"
            pair = option_text("allow_overlap", [(Placeholder("ID"), Placeholder("ID"))])
            remedy += f". To keep a pair anyway, name it under 'allow_overlap' or with {pair}"
        problems.add(f"double counting: {conflict}", remedy, conflict.where)
    kept = [conflict for pair, conflict in conflicts.items() if pair in allowed]
    idle = [names for file, names, pairs in entries if file is selection.top and pairs.isdisjoint(conflicts)]
    return replace(selection, observables=observables), [
        *remarks,
        *(without_effect(["allow_overlap"], f"{listed(names)} are not known to share data here")[0] for names in idle),
        *(Remark("overlap-allowed", f"Double counting is allowed: {conflict}.") for conflict in kept),
    ]


def _has_matrices(measurement: MeasurementDeclaration) -> bool:
    return bool(measurement.correlations or measurement.covariances)


def _allowed_pairs(selection: Selection, problems: Problems) -> Iterator[tuple[Declaration, Sequence[str], set[_Pair]]]:
    """Each entry of `allow_overlap`: its file, its two selectors, and the pairs that they match."""
    for combination in selection.combinations:
        for index, pair in enumerate(combination.allow_overlap):
            where = combination.at("allow_overlap", index)
            with problems.gathering():
                sides = [selection.matching(entry, combination, where) for entry in pair]
                yield combination, pair, set(map(frozenset, product(*sides)))


def _to_leave_out(conflicts: Collection[_Conflict]) -> list[MeasurementDeclaration]:
    """All that is superseded or a copy; then those in most conflicts, and of equals the one that holds less."""
    out = dict.fromkeys(conflict.other for conflict in conflicts if conflict.relation != _RELATIONS["overlaps"])
    while left := [conflict for conflict in conflicts if conflict.one not in out and conflict.other not in out]:
        counts = Counter(measurement for conflict in left for measurement in (conflict.other, conflict.one))
        out[max(counts, key=lambda measurement: (counts[measurement], -len(measurement.observables)))] = None
    return list(out)


def _references(selection: Selection) -> Iterator[tuple[MeasurementDeclaration, str, str, Location]]:
    for key, relation in _RELATIONS.items():
        for measurement in selection.observables:
            for index, reference in enumerate(getattr(measurement, key)):
                yield measurement, relation, reference, measurement.at(key, index)


def _declared(selection: Selection, catalogue: Catalogue) -> Iterator[_Conflict]:
    # Another catalogue may hold the file that a reference means under a former id, which only that file knows.
    mixed = len({_catalogue_of(measurement) for measurement in selection.observables}) > 1
    for measurement, relation, reference, where in _references(selection):
        names = [reference]
        if mixed and not is_selector(reference):
            with suppress(InputError):
                meant = catalogue.find(reference, ("measurement",), measurement)
                if isinstance(meant, MeasurementDeclaration) and _catalogue_of(meant):
                    names += [meant.id, *meant.aliases]
        if not any(refers_to(reference, other, measurement) for other in selection.reached):  # it may lack its folder
            names += [other.id for other in selection.observables if other.id.endswith(f"/{reference}")]
        selected: Selected = {}
        if is_selector(reference):
            with suppress(InputError):  # like an id, it may mean nothing in this combination
                selected = selection.matching(reference, measurement)
        for other, kept in selection.observables.items():
            named = any(refers_to(name, other, measurement) for name in names)
            if other is not measurement and (named or set(kept).intersection(selected.get(other, ()))):
                yield _Conflict(measurement, relation, other, where)


def _through_inputs(selection: Selection) -> Iterator[_Conflict]:
    """A result shares data with each of its inputs, with what shares data with one, and with what was made from one."""
    results = [measurement for measurement in selection.observables if measurement.made_from]
    for result, other in product(results, selection.observables):
        references = (Path(text).stem if is_path(text) else text for text in (*other.supersedes, *other.overlaps))
        names = [other.id, *other.aliases, *other.made_from, *references]
        shared = [own for own in result.made_from if any(own == name or fnmatchcase(own, name) for name in names)]
        if shared and other is not result:
            yield _Conflict(result, _RELATIONS["overlaps"], other, result.at("made_from"), listed(shared, 4))


def _catalogue_of(measurement: MeasurementDeclaration) -> Path | None:
    folders = measurement.origin.path.parents if measurement.origin.path else ()
    return next((folder for folder in folders if folder.name == FOLDERS["measurement"]), None)


def _numbers(entry: ObservableEntry) -> Hashable:
    return id(entry) if entry.is_planned else str(entry.measured), tuple(sorted(entry.errors.values()))


def _identities(selection: Selection, catalogue: Catalogue) -> _Identities:
    """For each observable whose numbers another file has too: those, and its theory however it is spelt."""
    entries = {measurement: measurement.observables for measurement in selection.observables}
    holders = Counter(numbers for own in entries.values() for numbers in set(map(_numbers, own.values())))
    if max(holders.values()) == 1:
        return {}
    unreported = Problems()  # building the model meets the same ones
    scope = Scope(selection.files, merge_parameters(selection.files, unreported), unreported)
    theory = Theory(scope, selection.top, catalogue, unreported)
    # A copy of a file is one although it has private parameters of its own.
    private = (name for name, parameter in scope.parameters.items() if parameter.is_private)
    as_shared = {theory.nodes.input(name): theory.nodes.input(name.rpartition(":")[2]) for name in private}
    identities: _Identities = {measurement: {} for measurement in entries}

    @cache
    def needed_by(measurement: MeasurementDeclaration) -> set[str]:
        others = (entry for entry in entries[measurement].values() if holders[_numbers(entry)] == 1)
        roots = (
            theory.formula(text, entry.unit, measurement, None).node for entry in others for text in entry.theories
        )
        return {name for root in roots if root not in theory.nodes.inputs for name in theory.nodes.inputs_of(root)}

    for measurement, own in entries.items():
        for name, entry in own.items():
            if holders[_numbers(entry)] > 1:
                meaning, is_private, is_constraint = tuple[Hashable, ...](entry.theories), False, False
                with suppress(InputError):
                    roots = [theory.formula(text, entry.unit, measurement, None).node for text in entry.theories]
                    meaning = tuple(theory.nodes.substitute(roots, as_shared) if as_shared else roots)
                    names = [name for root in roots for name in theory.nodes.inputs_of(root)]
                    is_private = bool(names) and all(scope.parameters[name].is_private for name in names)
                    is_constraint = len(names) == 1 and entry.count is None and names[0] in needed_by(measurement)
                identities[measurement][name] = _Identity(_numbers(entry), meaning, is_private, is_constraint)
    return identities


def _copies(identities: _Identities) -> Iterator[_Conflict]:
    """Files with the same numbers about the same theory, whatever the observables are called."""
    first_with: dict[Hashable, MeasurementDeclaration] = {}
    for measurement, own in identities.items():
        few_counts = len(own) <= 2 and all(entry.count is not None for entry in measurement.observables.values())
        if len(own) == len(measurement.observables) and not few_counts:
            first = first_with.setdefault(frozenset(Counter(own.values()).items()), measurement)
            if first is not measurement:
                yield _Conflict(first, "has the same observables as", measurement, measurement.at("observables"))


def _partial_copies(selection: Selection, identities: _Identities) -> Iterator[_Conflict]:
    """Observables with the same value, errors and theory in two files. A few counts may well be equal by chance."""
    first_with: dict[Hashable, MeasurementDeclaration] = {}
    repeated: dict[tuple[MeasurementDeclaration, MeasurementDeclaration], list[str]] = {}
    for measurement, own in identities.items():
        for name in (name for name in selection.observables[measurement] if name in own and not own[name].is_private):
            first = first_with.setdefault((own[name].numbers, own[name].meaning), measurement)
            if first is not measurement:
                repeated.setdefault((first, measurement), []).append(name)
    for (first, measurement), names in repeated.items():
        counts = [measurement.observables[name].count for name in names]
        if None in counts or sum(map(bool, counts)) > max(2, len(measurement.observables) // 2):
            where = measurement.at("observables", names[0])
            through = f"the same numbers for {listed(names)}"
            yield _Conflict(measurement, _RELATIONS["overlaps"], first, where, through, tuple(names))
