"""The steps from a record to the text of a measurement, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from combiner.arguments import option_text
from combiner.errors import input_error, listed
from combiner.files.catalogue import Catalogue
from combiner.hepdata.correlations import (
    Matrix,
    add_correlation,
    add_covariance,
    correlate_fully,
    sources_of,
    warn_of_uncorrelated,
)
from combiner.hepdata.draft import Draft
from combiner.hepdata.loading import load_warnings
from combiner.hepdata.matrices import as_array, read_matrix
from combiner.hepdata.normalisation import normalise
from combiner.hepdata.record import Record
from combiner.hepdata.sources import named_sources, read_signs, remove_totals
from combiner.hepdata.tables import Table, as_identifier, as_name
from combiner.hepdata.theory import bin_theories
from combiner.hepdata.writing import as_yaml, heading, numbers
from combiner.notices import Notice


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user says about a record. `combiner.import_hepdata` describes each field."""

    tables: Sequence[str]
    correlation: Sequence[str]
    covariance: Sequence[str]
    source: Sequence[str]
    correlated: Sequence[str]
    total: Sequence[str]
    percent: bool
    percent_errors: bool
    unsigned_minus: bool
    normalised: bool
    theory: Sequence[str]
    uses: Sequence[str]


@dataclass(frozen=True)
class Converted:
    """The text of a measurement file that is known to load."""

    text: str
    observables: int
    warnings: tuple[Notice, ...]


def convert(record: Record, request: Request, target: Path, catalogue: Catalogue) -> Converted:
    """`target` is where the text will be saved, which paths in it are relative to."""
    draft = _draft([record.table(name, request.percent_errors) for name in request.tables])
    matrices = _matrices(record, request, draft)
    _leave_out_empty_bins(draft, matrices)
    read_signs(draft, request.unsigned_minus)
    _add_correlations(draft, matrices, request)
    _warn_of_odd_errors(draft)
    normalise(draft, request.normalised)
    declarations, theories = bin_theories(draft, request.theory, request.uses, target, catalogue)
    content = heading(draft, record.name, [*request.correlation, *request.covariance])
    text = as_yaml(content | declarations | numbers(draft, theories, request.normalised))
    return Converted(text, len(draft.errors), (*draft.warnings, *load_warnings(text, target, catalogue)))


def _draft(tables: list[Table]) -> Draft:
    if not tables or len({as_identifier(table.name, "table") for table in tables}) < len(tables):
        raise input_error(
            "a table is named twice" if tables else "no table is named",
            f"Give each once, with {option_text('tables', flag='table')}",
        )
    return Draft(tables, {entry: dict(entry.shifts) for table in tables for entry in table.bins})


def _matrices(record: Record, request: Request, draft: Draft) -> list[Matrix]:
    if request.percent and not request.correlation:
        raise input_error(
            f"{option_text('percent', True)} applies to correlations, and there are none",
            f"For errors, use {option_text('percent_errors', True)}",
        )
    tables = [(record.table(name, percent_values=request.percent), False) for name in request.correlation]
    tables += [(record.table(name), True) for name in request.covariance]
    return [Matrix(table, is_covariance, read_matrix(table, list(draft.errors))) for table, is_covariance in tables]


def _leave_out_empty_bins(draft: Draft, matrices: Sequence[Matrix]) -> None:
    no_value = [entry for entry in draft.errors if entry.value is None]
    no_error = [
        entry
        for entry, shifts in draft.errors.items()
        if entry.value is not None
        and not any(any(shift.sizes) for shift in shifts.values())
        and not any(matrix.cells.get((entry, entry)) for matrix in matrices if matrix.is_covariance)
    ]
    for entry in no_value + no_error:
        del draft.errors[entry]
    if no_error and not draft.errors:
        cause = f"the total error of {no_error[0].name} is zero, and no other bin has an error"
        raise input_error(cause, f"Name a {option_text('covariance')}, or choose another table", no_error[0].where)
    if not draft.errors:
        raise input_error("no bin of these tables has a value", "Choose another table", draft.tables[0].where)
    for lack, bins in (("a value", no_value), ("an error", no_error)):
        if bins:
            draft.warn(
                "hepdata-empty-bins",
                f"These bins lack {lack}, and are left out: {listed(entry.name for entry in bins)}.",
            )


def _add_correlations(draft: Draft, matrices: Sequence[Matrix], request: Request) -> None:
    stated = [as_name(source) for source in request.source]
    correlated = named_sources(request.correlated, draft.sources, option_text("correlated"))
    # A total that is named in full replaces its parts, but not one that `*` happens to match.
    in_full = [as_name(pattern) for pattern in request.correlated if "*" not in pattern]
    remove_totals(draft, request.total, stated + in_full)
    if lost := [source for source in in_full if source not in draft.sources]:
        raise input_error(f"{listed(lost)} is part of a total that has its own correlations", "Name one or the other")
    correlated = [source for source in correlated if source in draft.sources]
    for matrix, source in zip(matrices, sources_of(draft, matrices, stated, correlated), strict=True):
        add = add_covariance if matrix.is_covariance else add_correlation
        add(draft, source, matrix.table, as_array(matrix.table, matrix.cells, list(draft.errors)))
    for source in correlated:
        correlate_fully(draft, source)
    warn_of_uncorrelated(draft)


def _warn_of_odd_errors(draft: Draft) -> None:
    if unstated := [f"'{source}' of {entry.name}" for entry in draft.errors for source in entry.unstated]:
        draft.warn(
            "hepdata-error-not-a-number", f"These errors are not numbers, and count as zero: {listed(unstated)}."
        )
    for table in draft.tables:
        bins = draft.bins_of(table)
        largest = [max((max(shift.sizes) for shift in draft.errors[entry].values()), default=0) for entry in bins]
        if bins and all(error > 3 * abs(entry.value or 0) for error, entry in zip(largest, bins, strict=True)):
            option = option_text("percent_errors", True)
            text = f"In {table.name} every error far exceeds its value. Does it need {option}?"
            draft.warn("hepdata-large-errors", text)
