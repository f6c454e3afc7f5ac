"""Giving sources of error the matrices of a record."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.errors import input_error, listed, suggestion
from combiner.exchange.hepdata.draft import Draft
from combiner.exchange.hepdata.sources import in_quadrature
from combiner.exchange.hepdata.tables import Bin, RecordTable, Shift

_AGREEMENT = 0.05


@dataclass(frozen=True)
class Matrix:
    """A table of correlations or covariances, and its cells by their bins."""

    table: RecordTable
    is_covariance: bool
    cells: dict[tuple[Bin, Bin], float]


def sources_of(draft: Draft, matrices: Sequence[Matrix], stated: Sequence[str], correlated: Sequence[str]) -> list[str]:
    """The source of each matrix. A record never says which it is, so only a lone error needs none stated."""
    known, names = draft.sources, list(stated)
    if not names and len(matrices) == 1 and len(known) <= 1:
        names = known or ["total"]
    if len(set(names)) != len(matrices) or len(names) != len(matrices):
        cause = f"the bins have the errors {listed(known)}, and each matrix needs its own source among them"
        each, together = option_text("source"), option_text("source", "total")
        raise input_error(cause, f"Give one {each} for each matrix, or {together} for all errors together")
    if both := [source for source in correlated if source in names]:
        raise input_error(
            f"{listed(both)} cannot both have a matrix and be {option_text('correlated')}", "Leave out one of the two"
        )
    unsummed = [shifts for shifts in draft.errors.values() if shifts and "total" not in shifts]
    if "total" in names and unsummed:
        if len(names) > 1 or correlated:
            raise input_error("a matrix of the total error cannot be combined with other correlations", "Give it alone")
        for shifts in unsummed:
            total = in_quadrature(shifts.values())
            shifts.clear()
            shifts["total"] = total
    for matrix, name in zip(matrices, names, strict=True):
        if name not in draft.sources and (known or not matrix.is_covariance):
            choices = (
                f"Choose from {listed(dict.fromkeys([*known, 'total']))}"
                if known
                else f"Use {option_text('covariance')}"
            )
            raise input_error(f"the bins have no error '{name}'", suggestion(name, known, choices))
    return names


def add_correlation(draft: Draft, source: str, table: RecordTable, matrix: Floats) -> None:
    """`matrix` is NaN for the bins that it does not cover. Those that lack the error may have anything."""
    diagonal = np.diag(matrix)
    used = ~np.isnan(diagonal) & (draft.sizes(source) > 0)
    if not np.allclose(diagonal[used], 1, atol=1e-3):
        worst = diagonal[used][np.abs(diagonal[used] - 1).argmax()]
        remedy = f"Check that it is not a {option_text('covariance')}, and whether it is in percent"
        if np.allclose(diagonal[used], 100, atol=0.1):
            remedy = f"Add {option_text('percent', True)}"
        raise input_error(f"{table.name} has {worst:g} on its diagonal, where a correlation has 1", remedy, table.where)
    _warn_of_uncovered(draft, source, table, diagonal)
    if (used == (draft.sizes(source) > 0)).all() and np.allclose(matrix[np.ix_(used, used)], 1, atol=1e-3):
        draft.common.append(source)
        return
    draft.correlations[source] = np.where(np.outer(used, used), matrix, 0.0)
    np.fill_diagonal(draft.correlations[source], 1)


def add_covariance(draft: Draft, source: str, table: RecordTable, matrix: Floats) -> None:
    """`matrix` is NaN for the bins that it does not cover, which keep their listed errors."""
    _warn_of_uncovered(draft, source, table, np.diag(matrix))
    errors, replaced = draft.sizes(source), []
    draft.covariances[source] = np.where(np.isnan(matrix), np.diag(errors**2), matrix)
    sizes = np.sqrt(np.diag(draft.covariances[source]).clip(0))
    for (entry, shifts), error, size in zip(draft.errors.items(), errors, sizes, strict=True):
        is_rounded = source in shifts and abs(error - size) <= shifts[source].rounding
        if error and not is_rounded and not size / 1.5 < error < size * 1.5:
            cause = f"{entry.name} has the '{source}' error {error:g}, but {table.name} gives {size:g}"
            remedy = (
                f"Check the {option_text('source')} and the units, and that it is not a {option_text('correlation')}"
            )
            raise input_error(cause, remedy, table.where)
        if source in shifts and abs(error - size) > _AGREEMENT * size:
            replaced += [] if is_rounded else [entry.name]
            stretch, shift = size / error if error else 0.0, shifts.pop(source)
            if stretch and shift.sizes[0] != shift.sizes[1]:
                shifts[source] = Shift(float(shift.plus * stretch), float(shift.minus * stretch))
    if replaced:
        draft.warn(
            "hepdata-errors-replaced",
            f"{table.name} replaces the '{source}' errors of {listed(replaced)}, which differ from it by more than "
            f"rounding. Check that its {option_text('source')} is the right one.",
        )


def _warn_of_uncovered(draft: Draft, source: str, table: RecordTable, diagonal: Floats) -> None:
    lacking = zip(draft.errors, np.isnan(diagonal) & (draft.sizes(source) > 0), strict=True)
    if left := [entry.name for entry, is_left in lacking if is_left]:
        draft.warn(
            "hepdata-partial-matrix",
            f"{table.name} covers only some bins, so the '{source}' error is taken as uncorrelated in {listed(left)}. "
            "Check the order of the tables, and import a table that has its own matrix separately.",
        )
