"""Importing tables of a HEPData record: the steps from the record to a measurement's file, in order."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from combiner.analyses.results import Written
from combiner.arguments import option_text, several
from combiner.atomic import write_output
from combiner.errors import input_error, listed
from combiner.exchange.hepdata.common_errors import correlate_fully, settle_correlations, stated_correlations
from combiner.exchange.hepdata.correlations import Matrix, add_correlation, add_covariance, sources_of
from combiner.exchange.hepdata.draft import Draft, bin_notes, heading, numbers
from combiner.exchange.hepdata.matrices import as_array, read_matrix
from combiner.exchange.hepdata.normalisation import normalise
from combiner.exchange.hepdata.record import Record
from combiner.exchange.hepdata.scans import not_a_measurement, scan_entry
from combiner.exchange.hepdata.sources import check_not_percentages, read_signs, remove_totals
from combiner.exchange.hepdata.tables import RecordTable, as_identifier, as_name
from combiner.exchange.hepdata.theory import Declarations, bin_theories
from combiner.exchange.hepdata.units import ANGLES
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.parser import free_names
from combiner.inputs.writer import check_new, plain_yaml
from combiner.notices import Notice, Remark, issuing
from combiner.render.numbers import counted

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
    uncorrelated: Names = (),
    total: Names = (),
    percent: bool = False,
    percent_errors: bool | None = None,
    unsigned_minus: bool | None = None,
    normalised: bool = False,
    holds: str | None = None,
    unit: Names = (),
    dof: int | None = None,
    period: float | None = None,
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
    uncorrelated: the errors that are independent between bins.
    total: errors that include others, as `NAME` or `NAME=PART,PART`. With `none`, no others are looked for.
    percent: the correlations are in percent.
    percent_errors: the errors are percentages of the value, even without a % sign. False: those without are absolute.
    unsigned_minus: a positive `minus` is the size of the downward error, and no upward shift. False: it is a shift.
    normalised: the bins of each table sum to a constant, as they stand or times their widths.
    holds: the table is a likelihood scan, of `chi2`, `nll`, `likelihood` or `p_value`.
    unit: `deg`, `rad` or `none` for each variable of a scan, where the record gives no unit.
    dof: the degrees of freedom of a scan's `p_value`.
    period: that of a scan's angle, in degrees, if it is not 360.
    theory: one expression for all bins, or one for each table, in `low`, `high` and `x`. Without one, each bin
        measures a parameter of its own. A scan has one for each of its variables.
    uses: parameterisations for the theory. Its other names become new parameters.
    force: replace the output if it exists.

    Returns what was `Written`. Raises `InputError` if the tables cannot be read or do not fit together, or if the
    record leaves open what its errors mean and no option settles it.

    >>> rate = "{header: {name: rate}, values: [{value: 4.2, errors: [{symerror: 0.3, label: stat}]}]}"
    >>> table = f"name: Table 1\\nindependent_variables: []\\ndependent_variables: [{rate}]"
    >>> _ = Path("record.yaml").write_text(table)
    >>> import_hepdata("record.yaml", "Table 1", "rate.yaml").summary
    'Wrote 1 observable to rate.yaml.'
    """
    declarations = Declarations(several(uses), check_new(output, force), Catalogue(catalogues))
    found, correlation, covariance = Record(Path(record)), several(correlation), several(covariance)
    draft = _draft([found.table(name, bool(percent_errors)) for name in several(tables)])
    keys = {key: value for key, value in (("dof", dof), ("period", period)) if value is not None}
    if holds is not None:
        lists = {"correlation": correlation, "covariance": covariance, "source": source, "total": total}
        flags = {"percent": percent, "percent_errors": percent_errors, "unsigned_minus": unsigned_minus}
        others = lists | flags | {"correlated": correlated, "uncorrelated": uncorrelated, "normalised": normalised}
        _refuse_idle(others, "a scan has no errors")
        return _import_scan(found, draft.tables, declarations, holds, several(theory), several(unit), keys)
    _refuse_idle(dict.fromkeys(keys, True) | {"unit": unit}, f"only a scan, with {option_text('holds')}, has one")
    matrices = _matrices(found, draft, correlation, covariance, percent)
    _leave_out_empty_bins(draft, matrices)
    if percent_errors is None and not covariance:
        check_not_percentages(draft)
    read_signs(draft, unsigned_minus)
    stated = _add_matrices(draft, matrices, *map(several, (source, correlated, uncorrelated, total)))
    settle_correlations(draft, stated, bool(theory), [] if matrices else found.matrices)
    correlate_fully(draft, may_convert=percent_errors is not False)
    _warn_of_unstated_errors(draft)
    normalise(draft, normalised)
    observables = numbers(draft, bin_theories(draft, several(theory), declarations), normalised)
    content = heading(draft.tables, found.name, [*correlation, *covariance], [*bin_notes(draft), *draft.notices])
    what = counted({"observables": len(draft.errors)})
    return _write(content | declarations.keys | observables, what, found, declarations, draft.notices)


def _refuse_idle(options: dict[str, Any], reason: str) -> None:
    if given := [option_text(key) for key, value in options.items() if value]:
        raise input_error(f"{listed(given)} cannot apply: {reason}", "Leave it out")


def _import_scan(
    record: Record,
    tables: Sequence[RecordTable],
    declarations: Declarations,
    holds: str,
    theories: Sequence[str],
    units: Sequence[str],
    keys: dict[str, Any],
) -> Written:
    if len(tables) > 1:
        raise input_error("a measurement is imported from one scan", "Import each table separately")
    (table,) = tables
    entry, axes = scan_entry(table, holds, theories, units)
    if holds == "p_value" and len(axes) > 1 and "dof" not in keys:
        remedy = f"Add {option_text('dof', 2)}, or {option_text('dof', 1)} for a map of 1-CL as GammaCombo makes it"
        raise input_error(
            f"{table.name} does not say how many degrees of freedom its p-values have", remedy, table.where
        )
    predicted = list(zip(several(entry["theory"]), axes, strict=True))
    declarations.declare(name for text, _ in predicted for name in free_names(text))
    declarations.declare_angles([text for text, variable in predicted if variable.unit in ANGLES])
    notices = declarations.remarks()
    if len(axes) > 1:
        meanings = listed(f"{text} for {variable}" for text, variable in predicted)
        notices.insert(0, Remark("hepdata-axes", f"The theory is {meanings}."))
    content = heading(tables, record.name, [], notices) | declarations.keys
    content |= {"observables": {as_identifier(table.name, "table"): keys | entry}}
    return _write(content, f"a table of {entry['table'].count(chr(10)):,} points", record, declarations, notices)


def _write(
    content: dict[str, Any], what: str, record: Record, declarations: Declarations, notices: Sequence[Notice]
) -> Written:
    text, target = plain_yaml(content), declarations.target
    model = declarations.trial(text)
    inputs = [*record.paths, *(file.origin.path for file in model.selection.files)]
    if target.exists() and any(path and os.path.exists(path) and target.samefile(path) for path in inputs):
        raise input_error(f"{target} is an input of this import, and would be replaced", "Choose another name")
    write_output(target, text, is_input=True)
    trial = model.selection.targets[0]
    own = [
        type(w)(w.code, w.replace(trial.origin.name, str(target)).replace(trial.id, target.stem))
        for w in model.warnings
    ]
    return Written(target, f"Wrote {what} to {target}.", (*notices, *own))


def _draft(tables: list[RecordTable]) -> Draft:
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
    no_value = [entry for entry in draft.errors if entry.value in (None, math.inf)]
    no_error = [
        entry
        for entry, shifts in draft.errors.items()
        if entry.value not in (None, math.inf)
        and not any(any(shift.sizes) for shift in shifts.values())
        and not any(matrix.cells.get((entry, entry)) for matrix in matrices if matrix.is_covariance)
    ]
    for entry in no_value + no_error:
        del draft.errors[entry]
    for table in (table for table in draft.tables if not draft.bins_of(table)):
        if any(entry.value for entry in table.bins):
            raise not_a_measurement(table)
    if not draft.errors:
        raise input_error("no bin of these tables has a value", "Choose another table", draft.tables[0].where)
    for lack, bins in (("a value", no_value), ("an error", no_error)):
        if bins:
            text = f"These bins lack {lack}, and are left out: {listed(entry.name for entry in bins)}."
            draft.remark("hepdata-empty-bins", text)


def _add_matrices(
    draft: Draft,
    matrices: Sequence[Matrix],
    sources: Sequence[str],
    correlated: Sequence[str],
    uncorrelated: Sequence[str],
    totals: Sequence[str],
) -> dict[str, bool]:
    """Count each error once, and give it its matrix. Returns what the options say of the other errors."""
    named, listed_sources = [as_name(source) for source in sources], draft.sources
    # A total that is named in full replaces its parts, but not one that `*` happens to match.
    in_full = [as_name(pattern) for pattern in (*correlated, *uncorrelated) if "*" not in pattern]
    remove_totals(draft, totals, named + in_full)
    stated = stated_correlations(correlated, uncorrelated, list(dict.fromkeys(listed_sources + draft.sources)))
    stated = {f"rest_of_{source}": is_correlated for source, is_correlated in stated.items()} | stated
    if lost := [source for source in in_full if source not in draft.sources]:
        raise input_error(f"{listed(lost)} is part of a total that has its own correlations", "Name one or the other")
    common = [source for source in draft.sources if stated.get(source)]
    for matrix, source in zip(matrices, sources_of(draft, matrices, named, common), strict=True):
        if source in map(as_name, uncorrelated):
            raise input_error(f"{source} cannot both have a matrix and be uncorrelated", "Leave out one of the two")
        add = add_covariance if matrix.is_covariance else add_correlation
        add(draft, source, matrix.table, as_array(matrix.table, matrix.cells, list(draft.errors)))
    return stated


def _warn_of_unstated_errors(draft: Draft) -> None:
    if unstated := [f"'{source}' of {entry.name}" for entry in draft.errors for source in entry.unstated]:
        text = f"These errors are not numbers, and count as zero: {listed(unstated)}."
        draft.warn("hepdata-error-not-a-number", f"{text} If the paper gives them, add them to the measurement.")
