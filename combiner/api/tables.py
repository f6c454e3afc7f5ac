"""Tables of results that exist already."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from combiner.analyses.blind import check_comparable
from combiner.analyses.captions import changes
from combiner.analyses.fit.fit import Fit
from combiner.analyses.fit.tables import interval_record, set_cell
from combiner.analyses.quantity import labelled
from combiner.analyses.results import Result, check_options
from combiner.analyses.side_by_side import label_of, qualifiers, quoted, shared_variable, with_their_subsets
from combiner.analyses.table import Caption, Sheets, sheets
from combiner.arguments import several
from combiner.distributions import ONE_SIGMA
from combiner.errors import input_error
from combiner.notices import issuing
from combiner.render.blocks import Cell, Record, Table, TableContent
from combiner.render.forest import Row
from combiner.render.numbers import percent


@issuing
def table(
    *results: Result,
    show: str = "results",
    var: str | Sequence[str] = (),
    units: Mapping[str, str | float] | None = None,
    caption: str | None = None,
    label: str | None = None,
) -> Sheets:
    """Return a table of results as `Sheets`, with no fit.

    One fit gives its `table`. Several fits, or any scans, posteriors and limits, give a row for each result and
    method. One result of another kind gives the tables that it prints.

    show, units: for one fit, as in `Fit.table`.
    var: for one fit, its rows; else the quantity, if the results share several.
    caption, label: your own caption, with mathematics between dollar signs, and a LaTeX label.

    Raises `InputError` if the results have no table, or none together.

    >>> table(combination.scan("gamma"), combination.fit()).tables[0].header[:3]
    ['result', 'method', 'gamma']
    """
    if not results:
        raise input_error("there is no result to show", "Give one or more")
    first, own = results[0], Caption(caption, label)
    if len(results) == 1 and isinstance(first, Fit):
        return first.table(show, units, var=var, caption=caption, label=label)
    given = {"show": show != "results", "units": units, "var": var, "caption": caption, "label": label}
    chosen, what = list(filter(given.get, given)), f"a result of the kind '{first.kind}'"
    if len(results) == 1 and isinstance(first, Sheets):
        check_options(chosen, (), what)
        return first
    if len(results) > 1 or first.kind in ("scan", "posterior", "limit"):
        check_options(chosen, ("var", "caption", "label"), "a table of results side by side")
        return _side_by_side(results, several(var), own)
    check_options(chosen, ("caption", "label"), what)
    if not (tables := [block for block in first._text() if isinstance(block, Table)]):
        raise input_error(f"{what} has no table", "Give a fit, a scan or a diagnostic")
    tables = [replace(each, title=each.title or first.kind.capitalize()) for each in tables]
    return sheets(first.kind, TableContent(tables, [tables[0].header, *tables[0].rows]), first, own)


def _side_by_side(given: Sequence[Result], named: Sequence[str], caption: Caption) -> Sheets:
    results = with_their_subsets(given)
    variable = shared_variable(results, named)
    check_comparable((result.blind, [variable]) for result in results)
    latex, unit = label_of(results, variable)
    rows = [replace(row, name=_name(result)) for result in results for row in quoted(result, variable)]
    cls = sorted({piece.cl for row in rows for piece in row.result.intervals})
    header = ["result", "method", Cell(variable, latex), "unit", *(f"{percent(cl)} CL" for cl in cls)]
    cells = [[row.name, row.method, _value(row), unit or "", *_sets(row, cls)] for row in rows]
    columns = ["cl", "lower", "upper", "lower_at_limit", "upper_at_limit", "headline", "method"]
    records: list[Record] = [["result", "variable", "value", "unit", *columns, "lower_error", "upper_error"]]
    for row in rows:
        records += [[row.name, variable, row.best, unit, *interval_record(p, row.method)] for p in row.result.intervals]
    source = given[0]
    if len(given) > 1:
        blind = {name: tag for result in given for name, tag in result.blind.items()}
        warnings = tuple(warning.about(result.title) for result in given for warning in result.warnings)
        source = Result(
            kind="", title="Results side by side" + " [BLIND]" * bool(blind), blind=blind, warnings=warnings
        )
    return sheets(
        "results", TableContent([Table(header, cells, title=f"Intervals of {variable}")], records), source, caption
    )


def _name(result: Result) -> str:
    name = labelled(result.title, result.label)
    if not (more := "".join(f", {text}" for text in (*changes(result), *qualifiers(result)))):
        return name
    return Cell(name + more, name.latex + more if name.latex and "$" not in more else None)


def _value(row: Row) -> str:
    """A value with errors that are not those of 1 sigma says so."""
    remarks = replace(row, method="").remarks([ONE_SIGMA, *row.cls[1:]])
    text, typeset = (row.value_text(latex) + f" ({remarks})" * bool(remarks) for latex in (False, True))
    return Cell(text, typeset if "$" in typeset else None)


def _sets(row: Row, cls: Sequence[float]) -> Iterator[str]:
    for cl in cls:
        pieces = [replace(piece, errors=None) for piece in row.result.intervals if piece.cl == cl]
        yield set_cell(pieces, cl, row.headline)
