"""Turning tables of a HEPData record into a measurement file."""

import math
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import yaml

from combiner.api.writing import Written, check_new
from combiner.arrays import Floats
from combiner.atomic import write_output
from combiner.declarations.fields import NAME_PATTERN, is_path
from combiner.errors import InputError, input_error, listed, suggestion
from combiner.expressions.parser import free_names
from combiner.expressions.scope import BUILT_IN
from combiner.files.catalogue import Catalogue
from combiner.files.hepdata import Bin, Record, Table, as_name, matrix_over
from combiner.model.build import build_model, build_theory
from combiner.model.options import Options

Sizes: TypeAlias = dict[str, tuple[float, float]]
Tables: TypeAlias = str | Sequence[str]

_AGREEMENT = 0.05


@dataclass
class _Draft:
    """The bins that have a value, by the names of their observables, and what is known of their errors."""

    tables: list[Table]
    bins: dict[str, tuple[Table, Bin]]
    errors: dict[str, Sizes]
    matrices: dict[str, dict[str, Floats]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for sizes in self.errors.values() for source in sizes))


def import_hepdata(
    record: str | os.PathLike[str],
    tables: Tables,
    output: str | os.PathLike[str],
    *,
    correlation: Tables = (),
    covariance: Tables = (),
    source: Tables = (),
    percent: bool = False,
    percent_errors: bool = False,
    normalised: bool = False,
    theory: Tables = (),
    uses: Tables = (),
    catalogues: Sequence[str | os.PathLike[str]] = (),
    force: bool = False,
) -> Written:
    """Write tables of a HEPData record as a measurement, which is checked to load.

    tables: their names, in the order in which a matrix counts their bins. `NAME:2` is a second dependent variable.
    correlation, covariance: the tables that hold matrices.
    source: for each matrix, correlations first, the error that it belongs to; `total` is all of them together.
    percent: the correlations are in percent.
    percent_errors: the errors are percentages of the value, even without a % sign.
    normalised: the bins of each table sum to a constant.
    theory: one expression for all bins, or one for each table, in `low`, `high` and `x`. Without one, each bin
        measures a parameter of its own.
    uses: parameterisations for the theory. Its other names become new parameters.
    force: replace the output if it exists.
    """
    target, opened = check_new(output, force), Record(Path(record))
    draft = _draft([opened.table(name, percent_errors) for name in _several(tables)])
    asked = [("correlations", name) for name in _several(correlation)]
    asked += [("covariances", name) for name in _several(covariance)]
    if percent and not correlation:
        raise input_error("--percent applies to correlations, and there are none", "For errors, use --percent-errors")
    for (key, name), own in zip(asked, _sources_of(asked, _several(source), draft), strict=True):
        table = opened.table(name, percent_values=percent and key == "correlations")
        _add_matrix(draft, key, own, table)
    _doubt_errors(draft)
    catalogue = Catalogue(catalogues)
    content = _heading(opened, draft, [name for _, name in asked])
    content |= _theory(draft, _several(theory), _several(uses), target, catalogue)
    text = _as_yaml(content | _numbers(draft, content.pop("observables"), normalised))
    draft.warnings += _loaded_warnings(text, target, catalogue)
    write_output(target, text)
    return Written(target, f"Wrote {len(draft.bins)} observables to {target}.", tuple(draft.warnings))


def _several(items: Tables) -> list[str]:
    return [items] if isinstance(items, str) else list(items)


def _draft(tables: list[Table]) -> _Draft:
    stems = [_identifier(table.name, "table") for table in tables]
    if not tables or len(set(stems)) < len(stems):
        raise input_error("a table is named twice" if tables else "no table is named", "Give each once, with --table")
    draft, missing, one_way = _Draft(tables, {}, {}), [], []
    for table, stem in zip(tables, stems, strict=True):
        for number, entry in enumerate(table.bins, 1):
            name = f"{stem}_bin_{number}"
            if entry.value is None:
                missing.append(name)
                continue
            draft.bins[name] = table, entry
            draft.errors[name] = {key: (max(0.0, *both), abs(min(0.0, *both))) for key, both in entry.shifts.items()}
            one_way += [name] * any(plus * minus > 0 for plus, minus in entry.shifts.values())
    if not draft.bins:
        raise input_error("no bin of these tables has a value", "Choose another table", tables[0].where)
    if missing:
        draft.warnings.append(f"Left out, for lack of a value: {listed(missing)}.")
    if one_way:
        draft.warnings.append(
            f"Where both shifts of an error go one way, the larger is that side's: {listed(one_way)}."
        )
    return draft


def _identifier(text: str, prefix: str) -> str:
    name = as_name(text)
    return name if re.fullmatch(NAME_PATTERN, name) else f"{prefix}_{name}"


def _sources_of(matrices: Sequence[tuple[str, str]], stated: list[str], draft: _Draft) -> list[str]:
    """A record never says which error a matrix belongs to, so only a lone error needs no `source`."""
    known, names = draft.sources, [as_name(source) for source in stated]
    if not names and len(matrices) == 1 and len(known) <= 1:
        return known or ["total"]
    if len(set(names)) != len(matrices) or len(names) != len(matrices):
        cause = f"the bins have the errors {listed(known)}, and each matrix needs its own source among them"
        raise input_error(cause, "Give one --source NAME for each matrix, or --source total for all errors together")
    if "total" in names and "total" not in known:
        if len(names) > 1:
            raise input_error("a matrix of the total error leaves no room for another", "Give it alone")
        for name, sizes in draft.errors.items():
            sides = [math.hypot(*(size[side] for size in sizes.values())) for side in (0, 1)]
            draft.errors[name] = {"total": (sides[0], sides[1])} if sizes else {}
    elif "total" in names and len(known) > 1:
        draft.errors = {
            name: {"total": sizes["total"]} if "total" in sizes else {} for name, sizes in draft.errors.items()
        }
    for (key, _), name in zip(matrices, names, strict=True):
        if name not in draft.sources and (key == "correlations" or known):
            remedy = suggestion(
                name, known, f"Choose from {listed([*known, 'total'])}" if known else "Use --covariance"
            )
            raise input_error(f"the bins have no error '{name}'", remedy)
    return names


def _add_matrix(draft: _Draft, key: str, source: str, table: Table) -> None:
    matrix = matrix_over(table, [entry for own in draft.tables for entry in own.bins])
    diagonal = np.diag(matrix)
    if key == "correlations" and not np.allclose(diagonal, 1, atol=1e-3):
        remedy = "Add --percent" if np.allclose(diagonal, 100, atol=0.1) else "Is it a --covariance, or not in percent?"
        cause = (
            f"{table.name} has {diagonal[np.abs(diagonal - 1).argmax()]:g} on its diagonal, where a correlation has 1"
        )
        raise input_error(cause, remedy.rstrip("?"), table.where)
    draft.matrices.setdefault(key, {})[source] = matrix
    rounded = []
    for (name, sizes), variance in zip(draft.errors.items(), diagonal, strict=True) if key == "covariances" else ():
        listed_size, size = sum(sizes.get(source, ())) / 2, math.sqrt(max(variance, 0))
        if listed_size and not size / 1.5 < listed_size < size * 1.5:
            cause = f"{name} has the '{source}' error {listed_size:g}, but {table.name} gives {size:g}"
            raise input_error(cause, "Check the --source and the units, and that it is no --correlation", table.where)
        if source in sizes and abs(listed_size - size) > _AGREEMENT * size:
            rounded.append(name)
            del sizes[source]
    if rounded:
        draft.warnings.append(f"The covariance replaces '{source}' errors that differ from it: {listed(rounded)}.")


def _doubt_errors(draft: _Draft) -> None:
    if "total" in draft.sources and any("total" in sizes and len(sizes) > 1 for sizes in draft.errors.values()):
        draft.warnings.append(
            "The bins have a 'total' error beside others. If it is their sum, remove one or the other."
        )
    covered = {source for matrices in draft.matrices.values() for source in matrices}
    if len(draft.bins) > 1 and (plain := [source for source in draft.sources if source not in covered]):
        draft.warnings.append(f"With no matrix, these errors are taken as uncorrelated between bins: {listed(plain)}.")
    for table in draft.tables:
        own = [(entry.value, draft.errors[name]) for name, (home, entry) in draft.bins.items() if home is table]
        if own and all(max(map(max, sizes.values()), default=0) > 3 * abs(value or 0) for value, sizes in own):
            draft.warnings.append(f"In {table.name} every error far exceeds its value. Does it need --percent-errors?")


def _heading(record: Record, draft: _Draft, matrices: Sequence[str]) -> dict[str, Any]:
    names = [table.name for table in draft.tables]
    origin = record.path.resolve().parent.name if record.path.name == "submission.yaml" else record.path.stem
    notes = [f"Imported from the HEPData record {origin}: {listed([*names, *matrices], 100)}."]
    for table in draft.tables:
        against = f" against {listed(table.variables)}" if table.variables else ""
        notes.append(f"{table.name}: {table.quantity}{against}. {' '.join(table.description.split())}".strip())
        notes.append(f"Its bins: {'; '.join(', '.join(map(str, entry.places)) for entry in table.bins)}.")
    return {"title": f"{origin}, {listed(names)}", "notes": " ".join([*notes, *draft.warnings])}


def _theory(draft: _Draft, texts: list[str], uses: list[str], target: Path, catalogue: Catalogue) -> dict[str, Any]:
    """The keys `uses`, `parameters` and `define`, and under `observables` the theory of each."""
    if len(texts) not in (0, 1, len(draft.tables)):
        raise input_error(f"{len(draft.tables)} tables have {len(texts)} theories", "Give one for all, or one for each")
    content: dict[str, Any] = {"parameters": {}, "define": {}, "observables": {}}
    known = set(BUILT_IN)
    new: dict[str, Any] = {}
    for scope in (build_theory(name, catalogue)[1].scope for name in uses):
        known.update(scope.parameters, scope.aliases, scope.shared, scope.group_names)
    names = {text: free_names(text) for text in texts}
    for name, (table, entry) in draft.bins.items():
        if not texts:
            own = f"{_identifier(target.stem, 'record')}_{name}"
            content["parameters"][own], content["observables"][name] = {"start": entry.value}, own
            continue
        text = texts[draft.tables.index(table) % len(texts)]
        edges = {edge: value for edge, value in _edges(entry).items() if edge in names[text]}
        if lacking := [edge for edge, value in edges.items() if value is None]:
            raise input_error(
                f"the theory uses {listed(lacking)}, which {name} does not have", "Use x for a point", entry.where
            )
        function = f"theory_of_{_identifier(table.name, 'table')}"
        content["define"][f"{function}({', '.join(edges)})" if edges else function] = text
        content["observables"][name] = f"{function}({', '.join(map(repr, edges.values()))})" if edges else function
        new |= {other: {} for other in names[text] if other not in known and other not in edges}
    if new:
        draft.warnings.append(f"The theory brings new parameters: {listed(new, 50)}.")
    paths = [os.path.relpath(name, target.parent) if is_path(name) else name for name in uses]
    return {"uses": paths} | content | {"parameters": content["parameters"] | new}


def _edges(entry: Bin) -> dict[str, float | None]:
    """The variables of a theory: `low`, `high` and `x` for the first independent variable, `low2`... for others."""
    edges: dict[str, float | None] = {}
    for number, place in enumerate(entry.places, 1):
        middle = None if place.low is None or place.high is None else (place.low + place.high) / 2
        own = {"low": place.low, "lo": place.low, "high": place.high, "hi": place.high}
        for name, value in (own | {"x": middle if place.point is None else place.point}).items():
            edges |= dict.fromkeys([name, f"{name}1"] if number == 1 else [f"{name}{number}"], value)
    return edges


def _numbers(draft: _Draft, theories: Mapping[str, str], normalised: bool) -> dict[str, Any]:
    observables = {}
    for name, (_, entry) in draft.bins.items():
        errors = {source: up if up == down else [up, 0 - down] for source, (up, down) in draft.errors[name].items()}
        observables[name] = {"value": entry.value, "errors": errors, "theory": theories[name]}
    lists = [[name for name, (home, _) in draft.bins.items() if home is table] for table in draft.tables]
    content: dict[str, Any] = {"observables": observables, "normalised": lists if normalised else []}
    for key, matrices in draft.matrices.items():
        content[key] = {source: matrix.tolist() for source, matrix in matrices.items()}
    return content


def _as_yaml(content: Mapping[str, Any]) -> str:
    kept = {key: value for key, value in content.items() if value}
    return yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)


def _loaded_warnings(text: str, target: Path, catalogue: Catalogue) -> list[str]:
    """Load the text from beside its target, so that a file that would be refused is never written."""
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".", suffix=".yaml") as trial:
        write_output(trial.name, text)
        try:
            model = build_model([trial.name], Options(), catalogue)
        except InputError as error:
            problems = [replace(p, where=None) if p.where and p.where.file == trial.name else p for p in error.problems]
            raise InputError(*problems) from None
    return [warning.replace(trial.name, str(target)) for warning in model.warnings]
