"""Importing tables of a HEPData record: the steps from the record to a measurement's file, in order."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from combiner.analyses.results import Written
from combiner.arguments import option_text, several
from combiner.atomic import write_output
from combiner.errors import InputError, input_error, listed
from combiner.files.catalogue import Catalogue
from combiner.files.writer import check_new, plain_yaml
from combiner.hepdata.correlations import (
    Matrix,
    add_correlation,
    add_covariance,
    correlate_fully,
    sources_of,
    warn_of_uncorrelated,
)
from combiner.hepdata.draft import Draft, heading, numbers
from combiner.hepdata.matrices import as_array, read_matrix
from combiner.hepdata.normalisation import normalise
from combiner.hepdata.record import Record
from combiner.hepdata.sources import named_sources, read_signs, remove_totals
from combiner.hepdata.tables import Table, as_identifier, as_name
from combiner.hepdata.theory import bin_theories
from combiner.model.build import build_model
from combiner.model.options import Options
from combiner.notices import Notice, issuing
from combiner.output.numbers import counted

Names: TypeAlias = str | Sequence[str]


@issuing
def import_hepdata(
    record: str | os.PathLike[str],
    tables: Names,
    output: str | os.PathLike[str],
    *,
    correlation: Names = (),
    covariance: Names = (),
    source: Names = (),
    correlated: Names = (),
    total: Names = (),
    percent: bool = False,
    percent_errors: bool = False,
    unsigned_minus: bool = False,
    normalised: bool = False,
    theory: Names = (),
    uses: Names = (),
    catalogues: Sequence[str | os.PathLike[str]] = (),
    force: bool = False,
) -> Written:
    """Write tables of a HEPData record as a measurement, which is checked to load.

    record: a .zip or .tar.gz download, a folder with `submission.yaml`, or a single YAML file.
    tables: their names, in the order in which a matrix counts their bins. `NAME:2` is a second dependent variable.
    correlation, covariance: the tables that hold matrices.
    source: for each matrix, correlations first, the error that it belongs to; `total` is all of them together.
    correlated: the errors that are fully correlated between bins, with their signs. `*` stands for any text.
    total: the errors that are sums of others, or `none`. By default they are known by their numbers.
    percent: the correlations are in percent.
    percent_errors: the errors are percentages of the value, even without a % sign.
    unsigned_minus: a positive `minus` is the size of the downward error, and not an upward shift.
    normalised: the bins of each table sum to a constant, as they stand or times their widths.
    theory: one expression for all bins, or one for each table, in `low`, `high` and `x`. Without one, each bin
        measures a parameter of its own.
    uses: parameterisations for the theory. Its other names become new parameters.
    force: replace the output if it exists.

    Returns what was `Written`, with warnings. Raises `InputError` if the tables cannot be read or do not fit together.

    >>> rate = "{header: {name: rate}, values: [{value: 4.2, errors: [{symerror: 0.3, label: stat}]}]}"
    >>> table = f"name: Table 1\\nindependent_variables: []\\ndependent_variables: [{rate}]"
    >>> _ = Path("record.yaml").write_text(table)
    >>> import_hepdata("record.yaml", "Table 1", "rate.yaml").summary
    'Wrote 1 observable to rate.yaml.'
    """
    target, catalogue = check_new(output, force), Catalogue(catalogues)
    found, correlation, covariance = Record(Path(record)), several(correlation), several(covariance)
    draft = _draft([found.table(name, percent_errors) for name in several(tables)])
    matrices = _matrices(found, draft, correlation, covariance, percent)
    _leave_out_empty_bins(draft, matrices)
    read_signs(draft, unsigned_minus)
    _add_correlations(draft, matrices, several(source), several(correlated), several(total))
    _warn_of_odd_errors(draft)
    normalise(draft, normalised)
    declarations, theories = bin_theories(draft, several(theory), several(uses), target, catalogue)
    content = heading(draft, found.name, [*correlation, *covariance]) | declarations
    text = plain_yaml(content | numbers(draft, theories, normalised))
    warnings = (*draft.warnings, *_load_warnings(text, target, catalogue))
    write_output(target, text, is_input=True)
    return Written(target, f"Wrote {counted({'observables': len(draft.errors)})} to {target}.", warnings)


def _draft(tables: list[Table]) -> Draft:
    if not tables or len({as_identifier(table.name, "table") for table in tables}) < len(tables):
        raise input_error(
            "a table is named twice" if tables else "no table is named",
            f"Give each once, with {option_text('tables', flag='table')}",
        )
    return Draft(tables, {entry: dict(entry.shifts) for table in tables for entry in table.bins})


def _matrices(
    record: Record, draft: Draft, correlation: Sequence[str], covariance: Sequence[str], percent: bool
) -> list[Matrix]:
    if percent and not correlation:
        raise input_error(
            f"{option_text('percent', True)} applies to correlations, and there are none",
            f"For errors, use {option_text('percent_errors', True)}",
        )
    tables = [(record.table(name, percent_values=percent), False) for name in correlation]
    tables += [(record.table(name), True) for name in covariance]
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


def _add_correlations(
    draft: Draft, matrices: Sequence[Matrix], sources: Sequence[str], patterns: Sequence[str], totals: Sequence[str]
) -> None:
    stated = [as_name(source) for source in sources]
    correlated = named_sources(patterns, draft.sources, option_text("correlated"))
    # A total that is named in full replaces its parts, but not one that `*` happens to match.
    in_full = [as_name(pattern) for pattern in patterns if "*" not in pattern]
    remove_totals(draft, totals, stated + in_full)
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


def _load_warnings(text: str, target: Path, catalogue: Catalogue) -> list[Notice]:
    """Load the text from beside its target, so that a file that would be refused is never written."""
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".", suffix=".yaml") as trial:
        write_output(trial.name, text, is_input=True)
        try:
            model = build_model([trial.name], Options(), catalogue)
        except InputError as error:
            problems = [replace(p, where=None) if p.where and p.where.file == trial.name else p for p in error.problems]
            raise InputError(*problems) from None
    return [Notice(warning.code, warning.replace(trial.name, str(target))) for warning in model.warnings]
