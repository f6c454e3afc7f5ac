"""Warnings of input that is legal, but likely a slip that would change a result in silence."""

from collections.abc import Iterator
from functools import lru_cache

import sympy

from combiner.errors import listed
from combiner.expressions.theory import names_in
from combiner.groups import backwards, reached_from
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import spelt_out
from combiner.inputs.parser import tokens
from combiner.inputs.schema import Declaration
from combiner.model.model import Model
from combiner.model.provenance import provenance_warnings, recalled_remarks
from combiner.notices import Notice, Remark, without_effect

_SHORTEST_MISSPELT = 4
_LONGEST_MISSPELT = 40
# Few angles are quoted in radians with a larger error, and few in degrees with a smaller one.
_ROUGHEST_RADIANS = 0.5


def input_warnings(model: Model, catalogue: Catalogue) -> Iterator[Notice]:
    """The warnings about the input that can be found without fitting. Every result carries them."""
    yield from provenance_warnings(model.selection.observables)
    yield from recalled_remarks(model.selection.observables)
    yield from _hidden_name_warnings(model)
    yield from _near_duplicate_warnings(model)
    yield from _radian_warnings(model)
    yield from _isolation_warnings(model, catalogue)
    yield from _idle_option_warnings(model)
    yield from _plane_warnings(model)


def _idle_option_warnings(model: Model) -> Iterator[Notice]:
    """Only the options are looked at: what a file states may matter in another combination."""
    selection, top = model.selection, model.selection.top
    stated = (entry for file in selection.combinations for entry in file.fix.items())
    held = {model.canonical(name) for name, value in stated if value is not None}
    for written, value in top.fix.items():
        name = model.canonical(written)
        if value is None and name not in held:
            yield from without_effect(["free"], f"{name} is not fixed")
        elif value is not None and ("parameter", name) not in model.used:
            yield from without_effect(["fix"], f"no observable depends on {name}")
    if dropped := [name for name, ends in top.within.items() if ends and model.canonical(name) not in model.within]:
        yield from without_effect(["within"], f"no observable depends on {listed(dropped)}")
    if top.asymmetric and not model.rules:
        yield from without_effect(["asymmetric"], "no error here is asymmetric")


def _plane_warnings(model: Model) -> Iterator[Notice]:
    scope = model.theory.scope
    for file in model.selection.files:
        for index, plane in enumerate(file.planes):
            for name in map(model.canonical, plane.variables):
                if name.isidentifier() and name not in scope.parameters and not scope.named(name):
                    text = f"this plane has no effect, as {name} is not declared. Correct the name."
                    yield Notice("unknown-plane", text).about(file.at("planes", index))


def _radian_warnings(model: Model) -> Iterator[Notice]:
    """A parameter that is measured directly, and is in degrees on one side only."""
    for o in model.observables:
        name = o.theory.text.strip()
        if name not in model.columns or o.shape or model.parameters[name].is_angle == o.is_angle:
            continue
        if o.is_angle:
            text = f"{o.name} is in degrees, but {name} has no unit, so it is in radians. Give it 'unit: deg'."
            yield Notice("radians", text).about(o.where)
        elif o.error > _ROUGHEST_RADIANS:
            text = f"{o.name} has no unit, so it is taken to be in radians. If it is in degrees, give it 'unit: deg'."
            yield Notice("radians", text).about(o.where)


def _hidden_name_warnings(model: Model) -> Iterator[Notice]:
    """A measurement's own definition or group holds in its own text, and not in the shared theory that it calls."""
    scope = model.theory.scope
    shared_groups = {name for file in model.selection.files if file.kind != "measurement" for name in file.groups}
    for own in scope.definitions.values():
        if own.declaration.kind != "measurement" or not (own.name in scope.parameters or own.name in scope.shared):
            continue
        if users := shared_users(model, own.declaration, own.name):
            text = (
                f"this definition of {own.name} has no effect inside {listed(users, 4)}, where {own.name} keeps its "
                "shared meaning. To replace it there too, and for every measurement, move the definition to a "
                "combination or a parameterisation. To replace it for this measurement alone, write that theory out "
                "in this file."
            )
            yield Notice("definition-not-shared", text).about(own.where)
        elif own.name in scope.parameters:
            text = f"this definition hides the shared parameter {own.name} from this file."
            yield Remark("parameter-hidden", text).about(own.where)
    for measurement in model.selection.observables:
        for name in sorted(measurement.groups.keys() & shared_groups):
            behind = (scope.definitions[key] for key in model.theory.definitions_behind(_theory_of(model, measurement)))
            users = [d.name for d in behind if d.declaration is not measurement and name in tokens(d.entry.expression)]
            if users:
                text = (
                    f"this group {name} has no effect inside {listed(users, 4)}, where {name} stays the shared group. "
                    "To replace it for this measurement, write that theory out in this file."
                )
                yield Notice("definition-not-shared", text).about(measurement.at("groups", name))


def _theory_of(model: Model, measurement: Declaration) -> list[sympy.Expr]:
    return [o.theory.expression for o in model.observables if o.measurement == measurement.id]


def shared_users(model: Model, measurement: Declaration, name: str) -> list[str]:
    """The shared definitions and groups through which a measurement's theory reaches the shared meaning of a name."""
    theory, definitions = model.theory, model.theory.scope.definitions
    expressions = _theory_of(model, measurement)
    own = [key for key in theory.definitions_behind(expressions) if definitions[key].declaration is measurement]
    named = set[str]().union(*map(names_in, expressions), *(theory.uses[key] for key in own)) - set(own)
    meant = {name, *(key for key, d in definitions.items() if d.name == name and d.declaration.kind != "measurement")}
    users = [
        definitions[key].name
        for key in sorted(named & definitions.keys())
        if meant & {*reached_from(theory.uses, key)[1:]}
    ]
    # The measurement's own text cannot name the shared meaning, so only a shared group can have put it there.
    return [*users, "shared groups"] if meant & named else users


def no_effect_warnings(model: Model) -> Iterator[Notice]:
    """What has no effect on the fit. Only a check mentions these."""
    for observable in model.observables:
        if not model.nodes.inputs_of(observable.theory.node):
            text = f"the theory of {observable.name} depends on no parameter, and only adds to chi2."
            yield Remark("constant-theory", text).about(observable.where)
    named = backwards(model.theory.uses)
    for target in (target for target in model.selection.targets if target.kind == "measurement"):
        for name, written in target.declared.items():
            if ("parameter", name) not in model.used and name not in named and name not in model.theory.scope.shared:
                text = f"no observable depends on {name}, so it is not fitted."
                yield Remark("unused-parameter", text).about(target.at("parameters", written))
    for parameter in model.free:
        if parameter.start is not None and not parameter.limits[0] <= parameter.start <= parameter.limits[1]:
            text = f"the start of {parameter.name} lies outside its limits."
            yield Remark("start-outside-limits", text).about(parameter.where)


def _near_duplicate_warnings(model: Model) -> Iterator[Notice]:
    """A parameter that one measurement alone declares, with nearly the name of one that another file declares."""
    homes: dict[str, list[Declaration]] = {}
    for declaration in model.selection.files:
        for name, entry in declaration.parameters.items():
            for spelling in () if entry.private else (name, *entry.aliases):
                homes.setdefault(spelling, []).append(declaration)
    own = {
        name for name, declarations in homes.items() if len(declarations) == 1 and declarations[0].kind == "measurement"
    }
    by_skeleton: dict[str, list[str]] = {}
    for name in homes:
        for skeleton in [_folded(name)] if name in own else _skeletons(name):
            by_skeleton.setdefault(skeleton, []).append(name)
    for name in (name for name in model.columns if name in own):
        candidates = (other for skeleton in _skeletons(name) for other in by_skeleton.get(skeleton, ())[:20])
        for other in sorted(set(candidates), key=lambda other: (_folded(other) != _folded(name), other)):
            is_near = _folded(name) == _folded(other) or (other not in own and _is_misspelling(name, other))
            if is_near and homes[name][0] not in homes[other] and len(_folded(name)) > 1:
                text = (
                    f"the new parameter {name} has nearly the name of {other} in {homes[other][0].id}, but is fitted "
                    f"as a separate parameter. If they are one quantity, write {other}."
                )
                yield Notice("similar-name", text).about(model.parameters[name].where)
                break


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return spelt_out(name).casefold().replace("_", "")


def _skeletons(name: str) -> set[str]:
    """Names that differ by one letter have one of these in common."""
    folded = _folded(name)
    places = range(len(folded)) if _SHORTEST_MISSPELT <= len(folded) <= _LONGEST_MISSPELT else ()
    return {folded, *(folded[:place] + folded[place + 1 :] for place in places)}


def _is_misspelling(name: str, other: str) -> bool:
    """Of names that share a skeleton, those that differ only in a number belong to a series."""
    letters = [[letter for letter in _folded(text) if not letter.isdigit()] for text in (name, other)]
    return letters[0] != letters[1] and min(map(len, letters)) >= _SHORTEST_MISSPELT - 1


def _isolation_warnings(model: Model, catalogue: Catalogue) -> Iterator[Notice]:
    """A user's own measurement that is combined with nothing, and not because its partners were left out."""
    if len(model.papers) < 2 or len(model.papers) < len(model.selection.reached):
        return
    shared = [group for group in model.users.values() if len(group) > 1]
    linked = set[str]().union(*shared, *model.correlated_measurements)
    if alone := [paper.id for paper in model.papers if paper.id not in linked and not catalogue.is_built_in(paper)]:
        yield Notice(
            "isolated-measurement",
            f"{listed(alone)} {'shares' if len(alone) == 1 else 'share'} no parameter with any other measurement "
            "here. If that is not intended, check the names in the theory.",
        )
