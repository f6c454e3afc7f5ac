"""The subsets of a model that `scan`, `impact` and `compatibility` study. Rows are places in `Model.observables`."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from combiner.arguments import option_text, several
from combiner.errors import input_error
from combiner.groups import grouped
from combiner.inputs import selectors
from combiner.inputs.references import ObservableKey
from combiner.model.auxiliary import Choice, Dependence, Names, short_names
from combiner.model.model import Model

Selector: TypeAlias = str | os.PathLike[str]
Groups: TypeAlias = Mapping[str, Selector | Sequence[Selector]]

MEASUREMENT = "measurement"


@dataclass(frozen=True)
class Part:
    """The `rows` that some `selectors` mean. `tags` are those that the selectors go by, if all go by one."""

    title: str
    rows: list[int]
    selectors: tuple[str, ...]
    tags: tuple[str, ...] = ()
    label: str | None = None


def divide(model: Model, by: str | None, groups: Groups | None, variables: Sequence[Names]) -> dict[str, Part]:
    """A part for each named group, each value of the tag `by`, or each measurement. Parts may overlap.

    An experiment's title is that of its results for the `variables`.
    """
    if groups and by is not None:
        cause = f"{option_text('by')} and {option_text('groups', flag='group')} are two ways to group"
        raise input_error(cause, "Give one or the other")
    if not isinstance(by, str | None) or not isinstance(groups, Mapping | None):
        raise input_error(f"{groups or by!r} is not a way to group", "Give a tag, measurement, or selectors by name")
    if groups:
        return {str(name): _group(model, str(name), several(own)) for name, own in groups.items()}
    if by is None or by == MEASUREMENT:
        return {paper.id: Part(paper.id, rows, (paper.id,)) for paper, rows in model.papers.items()}
    tagged, labels = _tagged(model), model.selection.labels.get(by, {})
    values = sorted(selectors.tag_values(by, tagged), key=str.casefold)
    titles, within_another = {}, dict[str, str]()
    if by == "experiment":
        within_another = _with_partners(values)
        measuring = {value for row in rows_depending(model, variables) for value in tags_in_row(model, row).get(by, ())}
        titles = {own: joint for own, joint in within_another.items() if joint in measuring}
    parts = {}
    for value in (value for value in values if value not in within_another.values()):
        rows, title = _rows(model, selectors.with_values(by, {value}, tagged)), titles.get(value, value)
        parts[value] = Part(title, rows, (f"{by}={value}",), (by,), labels.get(title) or labels.get(value))
    return parts


def _group(model: Model, name: str, chosen: Sequence[str]) -> Part:
    if not chosen:
        raise input_error(f"the group '{name}' has no members", "Give it one or more selectors")
    tags = [selectors.tag_selected(selector, model.selection.reached) for selector in chosen]
    by = tuple(dict.fromkeys(filter(None, tags))) if all(tags) else ()
    return Part(name, rows_matching(model, chosen), tuple(chosen), by)


def _with_partners(experiments: Iterable[str]) -> dict[str, str]:
    """The joint work that an experiment is counted with, as 'A' is with 'A and B', unless B is there too."""
    names, joined = set(experiments), {}
    for name in sorted(names):
        parts = names.intersection(selectors.partners(name)) - {name}
        if len(parts) == 1:
            joined[parts.pop()] = name
    return joined


def alone(model: Model, part: Part, variables: Sequence[Names]) -> Model:
    """The model of a part with its auxiliary inputs. Raises if it cannot be known which those are."""
    keys = _keys(model, part.rows)
    subset = _choice(model, keys, part.tags).subset(variables)
    subset.refuse_doubts()
    own = _with_constraints(model, _rows_of(model, keys | subset.auxiliary))
    return replace(own, title=part.title, subset=model.subset | subset)


def rows_to_omit(model: Model, part: Part, variables: Sequence[Names]) -> list[int]:
    """A part without the auxiliary inputs that the rest needs. One that does not measure the variables goes whole."""
    if set(part.rows).isdisjoint(rows_depending(model, variables)):
        return part.rows
    rest = _keys(model, set(range(len(model.observables))).difference(part.rows))
    auxiliary = _choice(model, rest, part.tags).subset(variables).auxiliary
    return sorted(set(part.rows).difference(_rows_of(model, auxiliary)))


def _choice(model: Model, selected: frozenset[ObservableKey], by: Sequence[str]) -> Choice:
    tagged = _tagged(model)
    lacking = {
        m: [name for name, tags in own.items() if by and tags.keys().isdisjoint(by)] for m, own in tagged.items()
    }
    of_interest = frozenset(name for name, parameter in model.parameters.items() if parameter.of_interest)
    untagged = frozenset(selectors.keys_in(lacking)) - selected
    return Choice(_dependences(model), tagged, of_interest, model.selection.external, selected, by, untagged)


def _dependences(model: Model) -> dict[ObservableKey, Dependence]:
    """A normalisation links no inputs here, just as a correlated error does not."""
    idle = {name for name in model.fixed if not model.parameters[name].of_interest}
    idle.update(name for constraint in model.constraints for name in constraint.observables)
    observables = (model.observables[row] for rows in model.papers.values() for row in rows)
    nodes = grouped((ObservableKey(o.measurement, o.name), o.theory.node) for o in observables)
    return {
        key: Dependence(tuple(own), frozenset().union(*map(model.nodes.inputs_of, own)) - idle)
        for key, own in nodes.items()
    }


def _with_constraints(model: Model, rows: list[int]) -> Model:
    used = {name for row in rows for name in model.nodes.inputs_of(model.observables[row].theory.node)}
    made = {constraint.id for constraint in model.constraints if used & constraint.observables.keys()}
    return with_rows(model, [*rows, *(row for row, o in enumerate(model.observables) if o.measurement in made)])


def rows_matching(model: Model, chosen: Selector | Iterable[Selector]) -> list[int]:
    """The rows that any of some selectors means. Raises if one means none."""
    among = model.selection.tagged() | selectors.own_tags(model.constraints)
    found: set[int] = set()
    for selector in several(chosen):
        if not (rows := _rows(model, selectors.select(selector.strip(), among))):
            cause = f"everything that '{selector}' matches is left out of this combination"
            raise input_error(cause, "Drop it, or exclude less")
        found.update(rows)
    return sorted(found)


def parameters_in(model: Model, variables: Sequence[str]) -> list[Names]:
    """The fitted parameters that each variable is made of. Raises if one is no quantity of the model."""
    model = model.spanning(variables) if len(variables) == 2 else model
    return [frozenset(model.fitted_in(model.quantity(text).node)) for text in variables]


def rows_depending(model: Model, variables: Iterable[Names]) -> list[int]:
    """The rows of the measurements' observables that depend on a parameter of any of some variables."""
    columns = {model.columns[name] for names in variables for name in names if name in model.columns}
    return [row for rows in model.papers.values() for row in rows if columns.intersection(model.dependencies[row])]


def tags_in_row(model: Model, row: int) -> selectors.Tags:
    observable, selection = model.observables[row], model.selection
    return selection.tags[selection.top].get(model.declarations[observable.measurement], {}).get(observable.name, {})


def measurements_in(model: Model, rows: Iterable[int]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(model.observables[row].measurement for row in rows))


def names_of(model: Model, rows: Iterable[int]) -> list[str]:
    """The id of each measurement that some rows hold whole, and the key of each other observable."""
    return short_names(_keys(model, rows), (ObservableKey(o.measurement, o.name) for o in model.observables))


def with_rows(model: Model, rows: Iterable[int]) -> Model:
    """The model of some observables alone. If they make up whole terms, those are not built again."""
    kept = np.array(sorted(rows), dtype=np.int64)
    subset = replace(model, observables=tuple(model.observables[row] for row in kept))
    places = np.full(len(model.observables), -1)
    places[kept] = np.arange(len(kept))
    terms = [copy(term) for term in model.terms if places[term.rows].min() >= 0]
    if sum(len(term.rows) for term in terms) == len(kept):
        for term in terms:
            term.rows = places[term.rows]
        vars(subset)["terms"] = terms
    return subset


def _tagged(model: Model) -> selectors.Tagged:
    return {
        paper: {model.observables[row].name: tags_in_row(model, row) for row in rows}
        for paper, rows in model.papers.items()
    }


def _keys(model: Model, rows: Iterable[int]) -> frozenset[ObservableKey]:
    made = {constraint.id for constraint in model.constraints}
    observables = (model.observables[row] for row in rows)
    return frozenset(ObservableKey(o.measurement, o.name) for o in observables if o.measurement not in made)


def _rows_of(model: Model, keys: Collection[ObservableKey]) -> list[int]:
    return [row for row, o in enumerate(model.observables) if (o.measurement, o.name) in keys]


def _rows(model: Model, chosen: selectors.Selected) -> list[int]:
    return _rows_of(model, selectors.keys_in(chosen))
