"""Parts of a model, chosen by selectors or by the values of a tag. A part is a list of rows of `Model.observables`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

import numpy as np

from combiner.arguments import several
from combiner.declarations import selectors
from combiner.errors import InputError, input_error
from combiner.groups import grouped
from combiner.model.model import Model

Selector: TypeAlias = str | os.PathLike[str]
Groups: TypeAlias = Mapping[str, Selector | Sequence[Selector]]


def rows_matching(model: Model, chosen: Selector | Iterable[Selector]) -> list[int]:
    """The rows that any of some selectors means. Raises if one means none."""
    return sorted({row for selector in several(chosen) for row in _rows_of_selector(model, selector.strip())})


def _rows_of_selector(model: Model, selector: str) -> list[int]:
    try:
        rows = _rows(model, selectors.select(selector, _observables(model)))
    except InputError:
        # Patterns of ids in options may also hold `?` and `[...]`.
        rows = [row for row, o in enumerate(model.observables) if fnmatchcase(o.measurement, selector)]
        if not rows:
            raise
    if not rows:
        raise input_error(
            f"everything that '{selector}' matches is left out of this combination", "Drop it, or exclude less"
        )
    return rows


def tag_in_rows(model: Model, tag: str) -> list[str | None]:
    """Each observable's value of a tag. Raises if none has it."""
    selectors.tag_values(tag, _observables(model))
    return [selectors.tags_of(model.declarations[o.measurement], o.name).get(tag) for o in model.observables]


def rows_by_tag(model: Model, tag: str) -> dict[str, list[int]]:
    """For each value of a tag, in alphabetical order, the rows that `TAG=VALUE` selects.

    Joint work of experiments has no entry of its own if it lies within that of its only partner here.
    """
    observables = _observables(model)
    values = sorted(selectors.tag_values(tag, observables), key=str.casefold)
    within_another = with_partners(values).values() if tag == "experiment" else ()
    return {
        value: _rows(model, selectors.with_tag(tag, value, observables))
        for value in values
        if value not in within_another
    }


def with_partners(experiments: Iterable[str]) -> dict[str, str]:
    """The joint work that an experiment is counted with, as 'A' is with 'A and B', unless B is there too."""
    names, joined = set(experiments), {}
    for name in sorted(names):
        parts = names.intersection(selectors.partners(name)) - {name}
        if len(parts) == 1:
            joined[parts.pop()] = name
    return joined


def measurements_in(model: Model, rows: Iterable[int]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(model.observables[row].measurement for row in rows))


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


def _observables(model: Model) -> selectors.Selected:
    return grouped((model.declarations[o.measurement], o.name) for o in model.observables)


def _rows(model: Model, chosen: selectors.Selected) -> list[int]:
    wanted = {(measurement.id, name) for measurement, names in chosen.items() for name in names}
    return [row for row, o in enumerate(model.observables) if (o.measurement, o.name) in wanted]
