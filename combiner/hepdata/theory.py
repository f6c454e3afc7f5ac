"""The theory of each imported bin."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from combiner.declarations.fields import is_path
from combiner.errors import input_error, listed
from combiner.expressions.parser import free_names
from combiner.expressions.scope import BUILT_IN
from combiner.files.catalogue import Catalogue
from combiner.hepdata.draft import Draft
from combiner.hepdata.tables import Bin, as_identifier
from combiner.model.build import build_theory


def bin_theories(
    draft: Draft, texts: Sequence[str], uses: Sequence[str], target: Path, catalogue: Catalogue
) -> tuple[dict[str, Any], dict[Bin, str]]:
    """The file's keys `uses`, `parameters` and `define`, and the theory of each bin's value."""
    if len(texts) not in (0, 1, len(draft.tables)):
        raise input_error(f"{len(draft.tables)} tables have {len(texts)} theories", "Give one for all, or one for each")
    known = set(BUILT_IN)  # the names that a theory can use without declaring them
    for parameterisation in uses:
        scope = build_theory(parameterisation, catalogue)[1].scope
        known.update(scope.parameters, scope.aliases, scope.shared, scope.group_names)
    paths = [os.path.relpath(name, target.parent) if is_path(name) else name for name in uses]
    if not texts:
        theories = {entry: f"{as_identifier(target.stem, 'record')}_{entry.name}" for entry in draft.errors}
        starts = {name: {"start": entry.value} for entry, name in theories.items()}
        return {"uses": paths, "parameters": starts}, theories
    theories, definitions = {}, {}
    new: dict[str, Any] = {}
    for index, table in enumerate(draft.tables):
        text, function = texts[index % len(texts)], f"theory_of_{as_identifier(table.name, 'table')}"
        names = free_names(text)
        for entry in draft.bins_of(table):
            edges = {edge: value for edge, value in _edges(entry).items() if edge in names}
            if lacking := [edge for edge, value in edges.items() if value is None]:
                cause = f"the theory uses {listed(lacking)}, which {entry.name} does not have"
                raise input_error(cause, "Use x for a point", entry.where)
            definitions[f"{function}({', '.join(edges)})" if edges else function] = text
            theories[entry] = f"{function}({', '.join(map(repr, edges.values()))})" if edges else function
            new |= {name: {} for name in names if name not in known and name not in edges}
    if new:
        draft.warn("hepdata-new-parameters", f"The theory brings new parameters: {listed(new, 50)}.")
    return {"uses": paths, "parameters": new, "define": definitions}, theories


def _edges(entry: Bin) -> dict[str, float | None]:
    """The variables of a theory: `low`, `high` and `x` for the first independent variable, `low2`... for others."""
    edges: dict[str, float | None] = {}
    for number, place in enumerate(entry.places, 1):
        own = {"low": place.low, "lo": place.low, "high": place.high, "hi": place.high, "x": place.centre}
        for name, value in own.items():
            edges |= dict.fromkeys([name, f"{name}1"] if number == 1 else [f"{name}{number}"], value)
    return edges
