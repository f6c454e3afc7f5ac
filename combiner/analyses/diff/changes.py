"""What differs between two versions of a combination."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from combiner.analyses.diff.versions import Version, same_theory
from combiner.errors import InputError, listed
from combiner.groups import grouped, leaders
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import MeasurementDeclaration
from combiner.inputs.selectors import refers_to
from combiner.likelihood.covariance import Pair
from combiner.likelihood.observable import Observable

WITHHELD_VALUE = "value (withheld)"


@dataclass(frozen=True)
class Change:
    """One difference between two combinations.

    kind: the kind of change, such as `added` or `theory`.
    name: what differs.
    old, new: what it concerns in each combination: measurements, a parameter, or the observables whose theory differs.
    details: how it differs, in words.
    """

    kind: Literal["theory", "replaced", "changed", "removed", "added", "correlations", "rule", "fixed", "limits"]
    name: str
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    details: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}" if self.kind in ("added", "removed", "replaced") else f"changed {self.name}"


def find_changes(old: Version, new: Version, catalogue: Catalogue) -> list[Change]:
    """All that can change a number, in the order in which to apply it. Titles, notes and starting values cannot."""
    common = [key for key in new.observables if key in old.observables]
    pairs = {key: (old.observables[key].theory.node, new.observables[key].theory.node) for key in common}
    same = same_theory(old, new, pairs | {"": (old.quantity.node, new.quantity.node)})
    # A new number with a new formula, as after a change of unit, makes sense only as a whole.
    rewritten = {
        key
        for key in common
        if not same[key]
        and (_is_retyped(old, new, key) or old.observables[key].scalings != new.observables[key].scalings)
        and any(_number_changes(old, new, key))
    }
    cells = _changed_coefficients(old, new)
    changes = [
        *_replacements(old, new, catalogue),
        *(change for name in new.measurements if (change := _measurement_change(old, new, name, rewritten, cells))),
    ]
    changes.sort(key=lambda change: ["replaced", "changed", "removed", "added"].index(change.kind))
    keys = tuple(key for key in common if not same[key] and key not in rewritten)
    details = [f"the theory of {listed(keys, 4)}"] if keys else []
    if not same[""]:
        details.append(f"the definition of {new.quantity.name}")
    if redefined := sorted(new.definitions.keys() & old.parameters.keys()):
        details.append(f"now defined, and no longer fitted: {listed(redefined)}")
    if freed := sorted(old.definitions.keys() & new.parameters.keys()):
        details.append(f"now fitted, and no longer defined: {listed(freed)}")
    if details:
        # All fits in between need one set of parameters, in which the theory of both versions can be written.
        changes.insert(
            len(changes) if freed and not redefined else 0, Change("theory", "theory", keys, keys, tuple(details))
        )
    return [*changes, *_shared_changes(old, new, cells), *_parameter_changes(old, new)]


def _is_retyped(old: Version, new: Version, key: str) -> bool:
    return old.observables[key].theory.text.split() != new.observables[key].theory.text.split()


def _replacements(old: Version, new: Version, catalogue: Catalogue) -> Iterator[Change]:
    """The measurements that only one version has. Those that share data are exchanged at once."""
    gone = [name for name in old.measurements if name not in new.measurements]
    come = [name for name in new.measurements if name not in old.measurements]
    links = [[name] for name in (*gone, *come)]
    older = {name: _sharing(old.declarations[name], catalogue) for name in gone}
    newer = {name: _sharing(new.declarations[name], catalogue) for name in come}
    are_single_files = len(old.model.selection.reached) == len(new.model.selection.reached) == 1
    for former in gone:
        for present in come:
            if (
                are_single_files
                or any(refers_to(text, old.declarations[former], home) for text, home in newer[present])
                or any(refers_to(text, new.declarations[present], home) for text, home in older[former])
                or _values_with_errors(old.measurements[former]) & _values_with_errors(new.measurements[present])
            ):
                links.append([former, present])
    for group in grouped((first, name) for name, first in leaders(links).items()).values():
        before, after = (tuple(name for name in names if name in group) for names in (gone, come))
        if before and after:
            yield Change("replaced", f"{', '.join(before)} by {', '.join(after)}", before, after)
        else:
            yield Change("removed" if before else "added", (before or after)[0], before, after)


def _sharing(measurement: MeasurementDeclaration, catalogue: Catalogue) -> list[tuple[str, MeasurementDeclaration]]:
    """What a measurement overlaps or supersedes, also through others that it supersedes, with the files that say so."""
    found = [(text, measurement) for text in measurement.overlaps]
    chain = [measurement]
    for later in chain:
        for text in later.supersedes:
            found.append((text, later))
            with suppress(InputError):
                earlier = catalogue.find(text, ("measurement",), later)
                if isinstance(earlier, MeasurementDeclaration) and all(earlier.id != seen.id for seen in chain):
                    chain.append(earlier)
    return found


def _values_with_errors(observables: list[Observable]) -> set[object]:
    """A file that was copied under another id still has some of these."""
    return {(o.name, o.value, o.error, o.theory.node) for o in observables if o.errors}


def _measurement_change(old: Version, new: Version, name: str, rewritten: set[str], cells: list[Pair]) -> Change | None:
    if name not in old.measurements:
        return None
    before, after = ({o.key: o.name for o in version.measurements[name]} for version in (old, new))
    details = []
    if gone := [before[key] for key in before if key not in after]:
        details.append(f"without {listed(gone)}")
    if come := [after[key] for key in after if key not in before]:
        details.append(f"with {listed(come)}")
    common = [key for key in after if key in before]
    for key in common:
        own = [
            *_number_changes(old, new, key),
            *(["theory"] if key in rewritten and _is_retyped(old, new, key) else []),
        ]
        if own:
            details.append(f"{after[key]}: {', '.join(own)}")
    if sources := {source for source, *keys in cells if keys[0] in after and keys[1] in after}:
        details.append(f"correlations of {listed(sorted(sources))}")
    lists = [{frozenset(keys) for keys in version.normalised if keys[0] in {*before, *after}} for version in (old, new)]
    if lists[0] != lists[1]:
        details.append("normalised lists")
    return Change("changed", name, (name,), (name,), tuple(details)) if details else None


def _number_changes(old: Version, new: Version, key: str) -> Iterator[str]:
    before, after = old.observables[key], new.observables[key]
    inputs = new.nodes.inputs_of(before.theory.node) | new.nodes.inputs_of(after.theory.node)
    is_withheld = bool(inputs & new.blind)
    if before.value != after.value and is_withheld:
        yield WITHHELD_VALUE
    elif before.value != after.value:
        yield f"value {before.value:.15g} -> {after.value:.15g}"
    errors = before.quoted_errors(is_withheld), after.quoted_errors(is_withheld)
    for source in {**errors[0], **errors[1]}:
        first, second = (own.get(source, (0.0, 0.0)) for own in errors)
        if not all(map(math.isclose, first, second)):
            yield f"{source} error {_size(*first)} -> {_size(*second)}"
    if before.unit != after.unit:
        yield f"unit {before.unit or 'none'} -> {after.unit or 'none'}"
    if before.rule != after.rule:
        yield f"rule for asymmetric errors {before.rule or 'none'} -> {after.rule or 'none'}"
    if old.fingerprints.get(key) != new.fingerprints.get(key):
        kinds = [o.description or "Gaussian" for o in (before, after)]
        yield f"different numbers in its {kinds[0]}" if kinds[0] == kinds[1] else " -> ".join(kinds)


def _size(up: float, down: float) -> str:
    return f"{up:.10g}" if up == down else f"+{up:.10g} -{down:.10g}"


def _changed_coefficients(old: Version, new: Version) -> list[Pair]:
    """Those that differ between errors that both versions have."""
    return [
        cell
        for cell in old.coefficients | new.coefficients
        if abs(old.coefficients.get(cell, 0.0) - new.coefficients.get(cell, 0.0)) > 1e-12
        and all(version.has_error(key, cell[0]) for version in (old, new) for key in cell[1:])
    ]


def _shared_changes(old: Version, new: Version, cells: list[Pair]) -> Iterator[Change]:
    owners: dict[str, set[str]] = {}
    for source, *keys in cells:
        if len(pair := {new.observables[key].measurement for key in keys}) > 1:
            owners.setdefault(source, set()).update(pair)
    if owners:
        details = tuple(f"{source}, between {listed(sorted(names), 4)}" for source, names in owners.items())
        names = tuple(sorted(set().union(*owners.values())))
        yield Change("correlations", "correlations between measurements", names, names, details)
    if old.model.asymmetric != new.model.asymmetric and old.follows_rule and new.follows_rule:
        details = (f"{old.model.asymmetric} -> {new.model.asymmetric}",)
        yield Change("rule", "rule for asymmetric errors", details=details)


def _parameter_changes(old: Version, new: Version) -> Iterator[Change]:
    for name in new.parameters:
        if name not in old.parameters:
            continue
        held = [version.fixed.get(name) for version in (old, new)]
        if held[0] != held[1]:
            detail = " -> ".join("free" if value is None else f"{value:.15g}" for value in held)
            yield Change("fixed", f"fixed value of {name}", (name,), (name,), (detail,))
        bounds = [_bounds(version, name) for version in (old, new)]
        if bounds[0] != bounds[1] and held == [None, None]:
            detail = " -> ".join(f"[{low:.15g}, {high:.15g}]" for low, high in bounds)
            yield Change("limits", f"limits of {name}", (name,), (name,), (detail,))


def _bounds(version: Version, name: str) -> tuple[float, float]:
    limits = version.parameters[name].limits
    region = version.within.get(name, limits)
    return max(limits[0], region[0]), min(limits[1], region[1])
