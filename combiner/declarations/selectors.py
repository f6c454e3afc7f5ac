"""Tags, and the selectors that name measurements and observables: `ID`, `ID:OBSERVABLE` and `TAG=VALUE`."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import TypeAlias

from combiner.declarations import disk
from combiner.declarations.fields import is_path
from combiner.declarations.references import ObservableKey, refers_to
from combiner.declarations.schema import CombinationDeclaration, Declaration, MeasurementDeclaration
from combiner.errors import Location, input_error, listed, suggestion

# The names of the chosen observables of each measurement, in the order of its file.
Selected: TypeAlias = dict[MeasurementDeclaration, list[str]]

_HERE = "this combination"


class Picked(CombinationDeclaration):
    """What a selector stands for where measurements are listed. `names` has the observables of each, by its id."""

    names: dict[str, list[str]]


def is_selector(text: str) -> bool:
    """Whether a text has the form of more than an id or a path."""
    return "*" in text or (not is_path(text) and (":" in text or bool(tag_in(text))))


def tags_of(measurement: MeasurementDeclaration, observable: str | None = None) -> dict[str, str]:
    """The tags of a measurement, or of one of its observables.

    `experiment` and `year` come first, then the measurement's `tags`, then the observable's. An empty tag is removed.
    """
    own = measurement.observables[observable].tags if observable is not None else {}
    tags = {"experiment": measurement.experiment, "year": measurement.year, **measurement.tags, **own}
    return {tag: str(value).strip() for tag, value in tags.items() if value is not None and str(value).strip()}


def tag_values(
    tag: str, observables: Selected, where: Location | None = None, place: str = _HERE
) -> dict[str, Selected]:
    """Each value of a tag, with the observables that have it. Raises if none has the tag."""
    values: dict[str, Selected] = {}
    known: set[str] = set()
    for measurement, names in observables.items():
        for name in names:
            tags = tags_of(measurement, name)
            known.update(tags)
            if tag in tags:
                values.setdefault(tags[tag], {}).setdefault(measurement, []).append(name)
    if not values:
        remedy = f"Choose from {listed(sorted(known))}" if known else "Give the measurements 'tags'"
        raise input_error(f"no observable of {place} has the tag '{tag}'", suggestion(tag, known, remedy), where)
    return values


def select(
    selector: str,
    among: Collection[MeasurementDeclaration],
    referrer: Declaration | None = None,
    where: Location | None = None,
    place: str = _HERE,
) -> Selected:
    """The observables that a selector means. Raises if there are none. A path starts at `referrer`.

    `*` stands for any text, in an id, an observable's name or a tag's value. Names may hold `*`, `=` and `:`
    themselves, so one that matches as it is written comes first.
    """
    if found := named_exactly(selector, among, referrer):
        measurement, name = found
        return {measurement: list(measurement.observables) if name is None else [name]}
    if tag := tag_in(selector):
        return with_tag(tag, selector.partition("=")[2].strip(), {m: list(m.observables) for m in among}, where, place)
    reference, pattern = ObservableKey.parse(selector, (measurement.id for measurement in among))
    if not reference:
        reference, pattern = selector, "*"
    owners = [m for m in among if refers_to(reference, m, referrer)]
    if not owners and is_path(reference):
        start = os.path.join(referrer.origin.folder if referrer else "", disk.with_home(reference))
        owners = [m for m in among if fits(str(m.origin.path), disk.real_path(start))]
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


def tag_in(selector: str) -> str | None:
    """The tag of a selector that has the form `TAG=VALUE`."""
    tag, equals, _ = selector.partition("=")
    return tag.strip() if equals and tag.strip().isidentifier() else None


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


def with_tag(
    tag: str, value: str, observables: Selected, where: Location | None = None, place: str = _HERE
) -> Selected:
    """Those of some observables whose tag has a value. Raises if there are none.

    An experiment also matches the joint work that it is part of.
    """
    values = tag_values(tag, observables, where, place)
    wanted = set(_matching(value, values))
    if tag == "experiment":
        wanted.update(joint for joint in values if value in partners(joint))
    if not wanted:
        remedy = suggestion(value, values, f"Choose from {listed(sorted(values))}")
        raise input_error(f"no observable of {place} has {tag}={value}", remedy, where)
    chosen = {m: [name for name in names if tags_of(m, name).get(tag) in wanted] for m, names in observables.items()}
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
