"""Tags, and the selectors that name observables: `ID`, `ID:OBSERVABLE`, `TAG=VALUE` and `TAG<=NUMBER`."""

import operator
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TypeAlias

from combiner.errors import Location, input_error, listed, suggestion
from combiner.inputs.fields import BadValue, is_path, to_number
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import CombinationDeclaration, Declaration, MeasurementDeclaration

# The names of the chosen observables of each measurement, in the order of its file.
Selected: TypeAlias = dict[MeasurementDeclaration, list[str]]
# The values of each tag that an observable has, and those of all observables of some measurements.
Tags: TypeAlias = dict[str, tuple[str, ...]]
Tagged: TypeAlias = dict[MeasurementDeclaration, dict[str, Tags]]
_HERE = "this combination"
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_BY_TAG = re.compile(r"\s*([^\W\d]\w*)\s*(<=|>=|<|>|=)(.*)", re.DOTALL)


class Picked(CombinationDeclaration):
    """What a selector stands for where measurements are listed. `names` has the observables of each, by its id."""

    names: dict[str, list[str]]


def is_selector(text: str) -> bool:
    """Whether a text has the form of more than an id or a path."""
    return "*" in text or (not is_path(text) and (":" in text or bool(tag_in(text))))


def own_tags(measurements: Iterable[MeasurementDeclaration]) -> Tagged:
    """The tags that the files give: `experiment` and `year`, then the measurement's `tags`, then the observable's."""
    tagged: Tagged = {}
    for file in measurements:
        common = retagged({}, {"experiment": file.experiment, "year": file.year and str(file.year), **file.tags})
        tagged[file] = {name: retagged(common, entry.tags) for name, entry in file.observables.items()}
    return tagged


def retagged(tags: Tags, written: Mapping[str, object]) -> Tags:
    """Some tags with others in their place. An empty one is removed."""
    changed = dict(tags)
    for tag, entry in written.items():
        values = (str(value).strip() for value in (entry if isinstance(entry, list) else [entry or ""]))
        changed[tag] = tuple(sorted(set(filter(None, values))))
    return {tag: values for tag, values in changed.items() if values}


def tag_values(tag: str, among: Tagged, where: Location | None = None, place: str = _HERE) -> set[str]:
    """The values of a tag. Raises if no observable has it."""
    every = [tags for observables in among.values() for tags in observables.values()]
    if not (values := {value for tags in every for value in tags.get(tag, ())}):
        known = set[str]().union(*every)
        remedy = f"Choose from {listed(sorted(known))}" if known else "Give the measurements 'tags'"
        raise input_error(f"no observable of {place} has the tag '{tag}'", suggestion(tag, known, remedy), where)
    return values


def select(
    selector: str, among: Tagged, referrer: Declaration | None = None, where: Location | None = None, place: str = _HERE
) -> Selected:
    """The observables that a selector means. Raises if there are none. A path starts at `referrer`.

    `*` stands for any text, in an id, an observable's name or a tag's value. Names may hold `*`, `=` and `:`
    themselves, so one that matches as it is written comes first.
    """
    if found := named_exactly(selector, among, referrer):
        measurement, name = found
        return {measurement: list(measurement.observables) if name is None else [name]}
    if match := _BY_TAG.fullmatch(selector):
        return _with_tag(match[1], match[2], match[3].strip(), among, where, place)
    reference, pattern = ObservableKey.parse(selector, (measurement.id for measurement in among))
    if not reference:
        reference, pattern = selector, "*"
    owners = [m for m in among if refers_to(reference, m, referrer)]
    if not owners and is_path(reference):
        start = os.path.join(referrer.origin.folder if referrer else "", os.path.expanduser(reference))
        owners = [m for m in among if fits(str(m.origin.path), os.path.realpath(start))]
    owners = owners or [m for m in among if fits(m.id, reference)]
    if not owners:
        cause = f"'{reference}' {'matches no' if '*' in reference else 'is not a'} measurement of {place}"
        raise input_error(cause, suggestion(reference, (m.id for m in among), "Add it, or drop this entry"), where)
    chosen = {m: names for m in owners if (names := _matching(pattern, m.observables))}
    if not chosen:
        known = {name for measurement in owners for name in measurement.observables}
        owner = owners[0].id if len(owners) == 1 else reference
        remedy = suggestion(pattern, known, f"See 'combiner show {owners[0].id}'")
        raise input_error(f"{owner} has no observable '{pattern}'", remedy, where)
    return chosen


def keys_in(chosen: Selected) -> set[ObservableKey]:
    return {ObservableKey(measurement.id, name) for measurement, names in chosen.items() for name in names}


def tag_in(selector: str) -> str | None:
    """The tag of a selector that has the form `TAG=VALUE` or `TAG<=NUMBER`."""
    return match[1] if (match := _BY_TAG.fullmatch(selector)) else None


def is_comparison(selector: str) -> bool:
    return bool((match := _BY_TAG.fullmatch(selector)) and match[2] in _COMPARISONS)


def tag_selected(
    selector: str, among: Collection[MeasurementDeclaration], referrer: Declaration | None = None
) -> str | None:
    """The tag that a selector goes by, unless it is a name as it is written."""
    return None if named_exactly(selector, among, referrer) else tag_in(selector)


def named_exactly(
    text: str, among: Collection[MeasurementDeclaration], referrer: Declaration | None = None
) -> tuple[MeasurementDeclaration, str | None] | None:
    """The measurement, and the observable if there is one, that a text names by an id, an alias or a path."""
    reference, name = ObservableKey.parse(text, (measurement.id for measurement in among))
    for measurement in [measurement for measurement in among if measurement.id in (text, reference)] or among:
        if refers_to(text, measurement, referrer):
            return measurement, None
        if reference and name in measurement.observables and refers_to(reference, measurement, referrer):
            return measurement, name
    return None


def _with_tag(tag: str, sign: str, value: str, among: Tagged, where: Location | None, place: str) -> Selected:
    values = tag_values(tag, among, where, place)
    wanted = set(_matching(value, values)) or {value} if sign == "=" else _compared(values, tag, sign, value, where)
    if not (chosen := with_values(tag, wanted, among)):
        remedy = f"Choose from {listed(sorted(values))}"
        cause = f"no observable of {place} has {tag}{sign}{value}"
        raise input_error(cause, suggestion(value, values, remedy) if sign == "=" else remedy, where)
    return chosen


def _compared(values: Iterable[str], tag: str, sign: str, bound: str, where: Location | None) -> set[str]:
    """The values that are numbers and satisfy a comparison."""
    try:
        limit = to_number(bound)
    except BadValue:
        cause = f"{tag}{sign}{bound} compares with '{bound}', which is not a number"
        raise input_error(cause, "Give a number, as in year<=2020", where) from None
    found = set()
    for value in values:
        with suppress(BadValue):
            if _COMPARISONS[sign](to_number(value), limit):
                found.add(value)
    return found


def with_values(tag: str, values: set[str], among: Tagged) -> Selected:
    """The observables that have any of some values of a tag. An experiment also has the joint work that it is in."""

    def has(own: Iterable[str]) -> bool:
        return any(value in values or (tag == "experiment" and values & set(partners(value))) for value in own)

    chosen = {m: [name for name, tags in own.items() if has(tags.get(tag, ()))] for m, own in among.items()}
    return {measurement: names for measurement, names in chosen.items() if names}


def partners(experiment: str) -> list[str]:
    """The experiments in a name such as 'Belle and Belle II'."""
    return re.split(", | and ", experiment)


def _matching(pattern: str, names: Iterable[str]) -> list[str]:
    names = list(names)
    if pattern in names and pattern != "*":
        return [pattern]
    return [name for name in names if fits(name, pattern)]


def fits(name: str, pattern: str) -> bool:
    """Only `*` is special: brackets and question marks stand for themselves."""
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


def refers_to(reference: str, measurement: MeasurementDeclaration, referrer: Declaration | None = None) -> bool:
    """Whether an id, an alias or a path means this measurement. A path starts at `referrer`, or the working folder."""
    if is_path(reference):
        folder = referrer.origin.folder if referrer else ""
        return os.path.realpath(os.path.join(folder, os.path.expanduser(reference))) == str(measurement.origin.path)
    return reference == measurement.id or reference in measurement.aliases
