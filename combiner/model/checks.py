"""Warnings of input that is legal, but likely a slip that would change a result in silence."""

import math
from collections.abc import Iterator

import networkx as nx
import numpy as np

from combiner.errors import listed
from combiner.expressions.angles import RADIANS_PER_DEGREE, linear_terms
from combiner.files.document import AnyDocument
from combiner.files.fields import spelt_out
from combiner.model.model import Model

_SHORTEST_MISSPELT = 4
_LONGEST_MISSPELT = 40


def suspicions(model: Model, files: nx.DiGraph) -> Iterator[str]:
    """Those that need no fit, and that every result should carry."""
    yield from _near_duplicates(model, files)
    yield from _isolated(model)
    yield from _angles_without_unit(model)
    yield from _idle_correlations(model)
    yield from _mismatched_units(model)


def _mismatched_units(model: Model) -> Iterator[str]:
    """Units other than degrees are labels, and convert nothing."""
    for observable in model.observables:
        name = model.nodes.inputs.get(observable.theory.node)
        unit = model.parameters[name].unit if name else None
        if unit and observable.unit and unit != observable.unit:
            yield f"{observable.where}: {observable.name} is in {observable.unit}, but {name} in {unit}. Convert one."


def loose_ends(model: Model) -> Iterator[str]:
    """What has no effect on the fit. Only a check mentions these."""
    for observable in model.observables:
        if not model.nodes.inputs_of(observable.theory.node):
            yield f"{observable.where}: the theory of {observable.name} depends on no parameter, and only adds to chi2."
    named = {name for key in model.theory.uses for name in model.theory.uses.successors(key)}
    for target in (target for target in model.targets if target.kind == "measurement"):
        for name in target.content.parameters:
            if ("parameter", name) not in model.graph and name not in named and name not in model.theory.scope.shared:
                yield f"{target.at('parameters', name)}: no observable depends on {name}, so it is not fitted."
    for parameter in model.free:
        if parameter.start is not None and not parameter.limits[0] <= parameter.start <= parameter.limits[1]:
            yield f"{parameter.where}: the start of {parameter.name} lies outside its limits."


def _near_duplicates(model: Model, files: nx.DiGraph) -> Iterator[str]:
    """A parameter that one measurement alone declares, with nearly the name of one that another file declares."""
    homes: dict[str, list[AnyDocument]] = {}
    for document in files:
        for name, entry in document.content.parameters.items():
            for spelling in (name, *entry.aliases):
                homes.setdefault(spelling, []).append(document)
    own = {name for name, documents in homes.items() if len(documents) == 1 and documents[0].kind == "measurement"}
    by_skeleton: dict[str, list[str]] = {}
    for name in homes:
        for skeleton in [_folded(name)] if name in own else _skeletons(name):
            by_skeleton.setdefault(skeleton, []).append(name)
    for name in (name for name in model.columns if name in own):
        candidates = (other for skeleton in _skeletons(name) for other in by_skeleton.get(skeleton, ())[:20])
        for other in sorted(set(candidates), key=lambda other: (_folded(other) != _folded(name), other)):
            is_near = _folded(name) == _folded(other) or (other not in own and _is_misspelling(name, other))
            if is_near and homes[name][0] not in homes[other] and len(_folded(name)) > 1:
                yield (
                    f"{model.parameters[name].where}: the new parameter {name} has nearly the name of {other} in "
                    f"{homes[other][0].id}, and is fitted apart from it. If they are one quantity, write {other}."
                )
                break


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


def _isolated(model: Model) -> Iterator[str]:
    if len(model.measurements) < 2:
        return
    users: dict[str, set[str]] = {}
    for observable in model.observables:
        for name in model.nodes.inputs_of(observable.theory.node):
            users.setdefault(name, set()).add(observable.measurement)
    correlated = ({model.observables[index].measurement for index in block.indices} for block in model.blocks)
    linked = {measurement for group in (*users.values(), *correlated) if len(group) > 1 for measurement in group}
    if alone := [measurement for measurement in model.measurements if measurement not in linked]:
        yield (
            f"{listed(alone)} share{'s' * (len(alone) == 1)} no parameter with any other measurement here. "
            "If that is not meant, check the names in the theory."
        )


def _angles_without_unit(model: Model) -> Iterator[str]:
    for observable in model.observables:
        if observable.is_angle or abs(observable.value) <= 2 * math.pi + 0.01:
            continue
        for name, factor in linear_terms(observable.theory.node, model.nodes).items():
            if name and model.parameters[name].is_angle and math.isclose(abs(factor), RADIANS_PER_DEGREE):
                yield (
                    f"{observable.where}: the value of {observable.name} looks like degrees, but its theory is "
                    "an angle in radians. Give it 'unit: deg'."
                )
                break


def _idle_correlations(model: Model) -> Iterator[str]:
    """A correlation of an observable that lacks its error source, as when `stat` is spelt `total` once."""
    entries = {
        f"{document.id}:{name}": (entry, document)
        for document in model.documents.values()
        for name, entry in document.content.observables.items()
    }
    for correlation in model.correlations:
        source, idle = correlation.source, []
        for place in np.flatnonzero(np.count_nonzero(correlation.matrix, axis=1) > 1):
            entry, document = entries[correlation.keys[place]]
            if source not in entry.errors and source not in document.content.covariances:
                idle.append(correlation.keys[place])
        if idle:
            yield (
                f"{correlation.where}: {listed(idle)} ha{'s' if len(idle) == 1 else 've'} no '{source}' error, so "
                "these correlations are not applied there. Check the names of the error sources."
            )
