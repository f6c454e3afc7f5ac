"""Tables of a fit: rounded for readers, and with every digit for programs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.fit.data import Estimate, FitData
from combiner.analyses.fit.text import plugin_name
from combiner.inputs.references import ObservableKey
from combiner.profiles.intervals import Interval
from combiner.render.blocks import Cell, Record, Table, TableContent
from combiner.render.intervals import quote_piece, set_text
from combiner.render.numbers import (
    as_mathematics,
    fixed,
    interval_errors,
    number_cell,
    percent,
    plain,
    probability,
    quote,
)
from combiner.render.units import Unit, Units, chosen_units

_MATRIX_COLUMNS = 7
_INTERVAL_COLUMNS = ["cl", "lower", "upper", "lower_at_limit", "upper_at_limit", "headline"]
_PLUGIN_COLUMNS = ["method", "lower_error", "upper_error"]
_CHI2 = Cell("chi2", r"\chi^2")


def results_sheet(fit: FitData) -> TableContent:
    """Plugin intervals take the place of the profile's. Their Monte Carlo errors are in the caption and the CSV."""
    entries = fit.estimates
    if fit.plugin:
        entries = {name: replace(entry, intervals=entry.plugin_intervals) for name, entry in entries.items()}
    cls = list(dict.fromkeys(piece.cl for entry in entries.values() for piece in entry.intervals))
    first = f"value, {percent(cls[0])} CL" if cls else Cell("value ± parabolic error", r"value $\pm$ parabolic error")
    columns = [*_INTERVAL_COLUMNS, *(_PLUGIN_COLUMNS if fit.plugin else [])] if cls else []
    rows, records = [], list[Record]()
    for name, entry in entries.items():
        best = entry.headline
        sets = [set_cell([replace(piece, errors=None) for piece in entry.intervals], cl, best) for cl in cls]
        rows.append([Cell(name, entry.latex), _value_cell(entry, best), entry.unit or "", *sets])
        own: Record = [name, entry.value, entry.error, entry.unit, _flag(entry.at_limit)]
        pieces = [interval_record(piece, plugin_name(fit))[: len(columns)] for piece in entry.intervals]
        records += [[*own, *piece] for piece in pieces] or [[*own, *[None] * len(columns)]]
    title = f"Results: chi2 = {fixed(fit.chi2, 2)}, ndof = {fit.ndof}, p = {probability(fit.p_value)}"
    if fit.plugin:
        title += f", with Plugin intervals{' (local search)' * (fit.plugin.search == 'local')}"
        title += _monte_carlo_text([piece for entry in entries.values() for piece in entry.intervals])
    elif cls:
        title += ", with profile intervals"
    typeset = Cell(title, re.sub(r"chi2 = [\d.]+|p = [\d.]+(?![\de.])", r"$\g<0>$", title).replace("$chi2", r"$\chi^2"))
    table = Table(["parameter", first, "unit", *(f"{percent(cl)} CL" for cl in cls)], rows, title=typeset)
    return TableContent([table], [["parameter", "value", "parabolic_error", "unit", "at_limit", *columns], *records])


def interval_record(piece: Interval, method: str) -> Record:
    """An open end is empty, and one that toys did not find is '?'."""
    ends = ("?" if lost else end for end, lost in zip((piece.lower, piece.upper), piece.unresolved, strict=True))
    return [piece.cl, *ends, *map(_flag, (*piece.at_limit, piece.headline)), method, *(piece.errors or (None, None))]


def _monte_carlo_text(pieces: Sequence[Interval]) -> str:
    """The errors of the main pieces' ends, as shares of their half widths."""
    shares = [
        200 * error / (piece.upper - piece.lower)
        for piece in pieces
        if piece.headline and piece.lower is not None and piece.upper is not None and piece.upper > piece.lower
        for error in piece.errors or ()
        if error
    ]
    if not shares:
        return ""
    typical, most = (f"{share:.1f}%" if share >= 0.1 else f"{share:.1g}%" for share in (np.median(shares), max(shares)))
    return f". The Monte Carlo error of an end is typically {typical} of the half width, and at most {most}"


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _value_cell(entry: Estimate, best: Interval | None) -> str:
    if best and any(best.unresolved):
        return Cell(f"{plain(entry.value)} (end not found)", f"${as_mathematics(plain(entry.value))}$ (end not found)")
    if best and not best.whole_turn and any(error != 0 for error in interval_errors(best)):
        text, latex = quote_piece(best), quote_piece(best, latex=True)
        one_sided = re.sub(r" [+-]0(?![\d.])", "", text)
        if one_sided != text and any(best.at_limit):
            return Cell(f"{one_sided} (at its limit)", f"${latex}$ (at its limit)")
        return Cell(text, latex)
    if entry.error and not best:
        return Cell(*(quote(entry.value, entry.error, entry.error, latex=latex) for latex in (False, True)))
    remark = (
        "at its limit" if entry.at_limit else "fixed" if entry.error == 0 else "undetermined" if best else "no error"
    )
    return Cell(f"{plain(entry.value)} ({remark})", f"${as_mathematics(plain(entry.value))}$ ({remark})")


def set_cell(pieces: Sequence[Interval], cl: float, best: Interval | None) -> str:
    if not pieces:
        return ""
    text = set_text(pieces, cl, best)
    if "[" not in text:
        return text
    return Cell(text, as_mathematics(text).replace(" and ", r" \cup ").replace("inf", r"\infty"))


def correlation_sheet(fit: FitData) -> TableContent:
    """The lower triangle, a few columns at a time."""
    names, tables = [Cell(name, entry.latex) for name, entry in fit.correlated.items()], []
    for start in range(0, len(names), _MATRIX_COLUMNS):
        columns = range(start, min(start + _MATRIX_COLUMNS, len(names)))
        rows = [
            [names[row], *(number_cell(fit.correlation[row, column], 2) if column <= row else "" for column in columns)]
            for row in range(start, len(names))
        ]
        title = "Correlations of the parameters, continued" if start else "Correlations of the parameters"
        tables.append(Table(["", *(names[column] for column in columns)], rows, "l" + "r" * len(columns), title))
    matrix = [[name, *row] for name, row in zip(names, fit.correlation.tolist(), strict=True)]
    return TableContent(tables, [["parameter", *names], *matrix])


def pulls_by_measurement(fit: FitData) -> dict[str, dict[str, float]]:
    """An id and a name may both hold a colon, so the keys are cut at the measurements' known ids."""
    groups: dict[str, dict[str, float]] = {name: {} for name in fit.measurements}
    for key, pull in fit.pulls.items():
        owner, name = ObservableKey.parse(key, groups)
        groups[owner][name] = pull
    return groups


def pulls_sheet(fit: FitData) -> TableContent:
    header = ["measurement", "observable", "pull"]
    pulls = [(owner, *entry) for owner, group in pulls_by_measurement(fit).items() for entry in group.items()]
    labels = fit.observable_labels
    rows = [[owner, Cell(name, labels.get(f"{owner}:{name}")), number_cell(pull, 2)] for owner, name, pull in pulls]
    return TableContent([Table(header, rows, "llr", "Pulls: (measured - fitted) / error", True)], [header, *pulls])


def chi2_sheet(fit: FitData) -> TableContent:
    shares = [(name, share.observables, share.chi2) for name, share in fit.measurements.items()]
    total = ("total", len(fit.pulls), fit.chi2)
    rows = [[name, str(count), number_cell(chi2, 2)] for name, count, chi2 in (*shares, total)]
    table = Table(["measurement", "observables", _CHI2], rows, "lrr", "chi2 by measurement")
    return TableContent([table], [["measurement", "observables", "chi2"], *shares])


FIT_SHEETS: dict[str, Callable[[FitData], TableContent]] = {
    "results": results_sheet,
    "correlation": correlation_sheet,
    "pulls": pulls_sheet,
    "chi2": chi2_sheet,
}


def fit_in_units(fit: FitData, units: Units) -> FitData:
    """A copy for the table of results only: its other parts stay in the old units."""
    chosen = chosen_units(units, {name: [name] for name in fit.parameters | fit.derived})
    parameters, derived = (
        {name: _estimate(name, entry, chosen[name]) if name in chosen else entry for name, entry in entries.items()}
        for entries in (fit.parameters, fit.derived)
    )
    return replace(fit, parameters=parameters, derived=derived)


def _estimate(name: str, entry: Estimate, unit: Unit) -> Estimate:
    def piece(old: Interval) -> Interval:
        errors = old.errors and (unit(old.errors[0]), unit(old.errors[1]))
        return replace(old, lower=unit(old.lower), upper=unit(old.upper), best=unit(old.best), errors=errors)

    value, error, pieces = unit(entry.value), unit(entry.error), tuple(map(piece, entry.intervals))
    entry = replace(entry, plugin_intervals=tuple(map(piece, entry.plugin_intervals)))
    return replace(entry, value=value, error=error, intervals=pieces, unit=unit.text(name, entry.unit))
