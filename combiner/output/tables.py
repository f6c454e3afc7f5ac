"""Tables of a fit and of its inputs: rounded for readers, and with every digit for programs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from combiner.errors import listed
from combiner.inputs.references import ObservableKey
from combiner.likelihood.covariance import coefficients
from combiner.likelihood.observable import Observable
from combiner.model.model import Model
from combiner.output.blocks import Cell, Record, Sheet, Table
from combiner.output.numbers import (
    Rounding,
    fixed,
    in_full,
    interval_errors,
    on_scale,
    percent,
    plain,
    probability,
    quote,
    rounding,
)
from combiner.output.provenance import references_sheet
from combiner.output.summaries import plugin_name, quote_piece, set_text
from combiner.profiles.intervals import Interval

if TYPE_CHECKING:
    from combiner.analyses.fit import Estimate, Fit
    from combiner.analyses.results import Result


_MATRIX_COLUMNS = 7
_INTERVAL_COLUMNS = ["cl", "lower", "upper", "lower_at_limit", "upper_at_limit", "headline"]
_PLUGIN_COLUMNS = ["method", "lower_error", "upper_error"]
_CHI2 = Cell("chi2", r"\chi^2")


def changes(result: Result) -> Iterator[str]:
    """The options that make a result differ from what its title stands for."""
    if only := result.options.get("only"):
        yield f"only {listed(only, 4)}"
    if without := result.options.get("without"):
        yield f"without {listed(without, 4)}"
    if sources := result.options.get("sources"):
        yield f"{listed(sources)} errors only"
    if held := result.options.get("fix"):
        yield f"with {listed((f'{name} = {in_full(value)}' for name, value in held.items()), 4)}"
    if free := result.options.get("free"):
        yield f"with {listed(free, 4)} free"
    if factor := getattr(result, "scale_factor", None):
        yield f"errors scaled by {factor:.2f}"


def results_sheet(fit: Fit) -> Sheet:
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
        sets = [_set_cell([replace(piece, errors=None) for piece in entry.intervals], cl, best) for cl in cls]
        rows.append([Cell(name, entry.latex), _value_cell(entry, best), entry.unit or "", *sets])
        own: Record = [name, entry.value, entry.error, entry.unit, _flag(entry.at_limit)]
        pieces = [_piece_record(piece, plugin_name(fit))[: len(columns)] for piece in entry.intervals]
        records += [[*own, *piece] for piece in pieces] or [[*own, *[None] * len(columns)]]
    title = f"Results: chi2 = {fixed(fit.chi2, 2)}, ndof = {fit.ndof}, p = {probability(fit.p_value)}"
    if fit.plugin:
        title += f", with Plugin intervals{' (local search)' * (fit.plugin.search == 'local')}"
        title += _monte_carlo_text([piece for entry in entries.values() for piece in entry.intervals])
    elif cls:
        title += ", with profile intervals"
    table = Table(["parameter", first, "unit", *(f"{percent(cl)} CL" for cl in cls)], rows, title=title)
    return Sheet([table], [["parameter", "value", "parabolic_error", "unit", "at_limit", *columns], *records])


def _piece_record(piece: Interval, method: str) -> Record:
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
        return Cell(f"{plain(entry.value)} (end not found)", f"${_mathematics(plain(entry.value))}$ (end not found)")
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
    return Cell(f"{plain(entry.value)} ({remark})", f"${_mathematics(plain(entry.value))}$ ({remark})")


def _set_cell(pieces: Sequence[Interval], cl: float, best: Interval | None) -> str:
    if not pieces:
        return ""
    text = set_text(pieces, cl, best)
    if "[" not in text:
        return text
    return Cell(text, _mathematics(text).replace(" and ", r" \cup ").replace("inf", r"\infty"))


def _mathematics(text: str) -> str:
    """Printed numbers as LaTeX."""
    text = re.sub(r"(?<=[\d)])e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)
    return re.sub(r" \((limit|copy)\)", r"\\;\\mathrm{(\1)}", text)


def _number(value: float, decimals: int) -> str:
    return Cell(fixed(value, decimals), fixed(value, decimals)) if np.isfinite(value) else "n/a"


def correlation_sheet(fit: Fit) -> Sheet:
    """The lower triangle, a few columns at a time."""
    names, tables = [Cell(name, entry.latex) for name, entry in fit.correlated.items()], []
    for start in range(0, len(names), _MATRIX_COLUMNS):
        columns = range(start, min(start + _MATRIX_COLUMNS, len(names)))
        rows = [
            [names[row], *(_number(fit.correlation[row, column], 2) if column <= row else "" for column in columns)]
            for row in range(start, len(names))
        ]
        title = "Correlations of the parameters, continued" if start else "Correlations of the parameters"
        tables.append(Table(["", *(names[column] for column in columns)], rows, "l" + "r" * len(columns), title))
    matrix = [[name, *row] for name, row in zip(names, fit.correlation.tolist(), strict=True)]
    return Sheet(tables, [["parameter", *names], *matrix])


def pulls_by_measurement(fit: Fit) -> dict[str, dict[str, float]]:
    """An id and a name may both hold a colon, so the keys are cut at the measurements' known ids."""
    groups: dict[str, dict[str, float]] = {name: {} for name in fit.measurements}
    for key, pull in fit.pulls.items():
        owner, name = ObservableKey.parse(key, groups)
        groups[owner][name] = pull
    return groups


def pulls_sheet(fit: Fit) -> Sheet:
    header = ["measurement", "observable", "pull"]
    pulls = [(owner, *entry) for owner, group in pulls_by_measurement(fit).items() for entry in group.items()]
    labels = fit.observable_labels
    rows = [[owner, Cell(name, labels.get(f"{owner}:{name}")), _number(pull, 2)] for owner, name, pull in pulls]
    return Sheet([Table(header, rows, "llr", "Pulls: (measured - fitted) / error", True)], [header, *pulls])


def chi2_sheet(fit: Fit) -> Sheet:
    shares = [(name, share.observables, share.chi2) for name, share in fit.measurements.items()]
    total = ("total", len(fit.pulls), fit.chi2)
    rows = [[name, str(count), _number(chi2, 2)] for name, count, chi2 in (*shares, total)]
    table = Table(["measurement", "observables", _CHI2], rows, "lrr", "chi2 by measurement")
    return Sheet([table], [["measurement", "observables", "chi2"], *shares])


def inputs_sheet(model: Model) -> Sheet:
    rows, records = [], list[Record]()
    quoted = [replace(entry, errors=entry.quoted_errors(entry.key in model.withheld)) for entry in model.observables]
    for entry, error in zip(quoted, model.sides[0], strict=True):
        name, paper = Cell(entry.name, entry.latex), model.declarations[entry.measurement]
        shown = entry.key not in model.withheld
        sources = entry.description or ", ".join(entry.errors)
        measured = _measured(entry, error) if shown else "withheld"
        rows.append([entry.measurement, name, measured, entry.unit or "", sources])
        sizes = [size for source in model.sources for size in entry.errors.get(source, (None, None))]
        value = entry.value if shown else None
        records.append([entry.measurement, name, value, entry.unit, *sizes, paper.title, paper.reference])
    sides = [f"{source}_{side}" for source in model.sources for side in ("up", "down")]
    table = Table(["measurement", "observable", "value", "unit", "error sources"], rows, title="Inputs", grouped=True)
    return Sheet([table], [["measurement", "observable", "value", "unit", *sides, "title", "reference"], *records])


def _measured(observable: Observable, error: float) -> Cell:
    """A value with each of its errors, and no more decimals than the file has."""
    if not observable.errors:
        return Cell(on_scale(observable.value, 100 * error, 5 if observable.value % 1 else 8))
    sizes = [size for pair in observable.errors.values() for size in pair]
    shown = rounding(observable.value, sizes)
    scaled = np.array([observable.value, *sizes]) / 10.0**shown.exponent
    slack = min(1e-12 * np.abs(scaled).max(), 0.1 * 10.0**-shown.decimals)
    enough = (d for d in range(shown.decimals) if np.allclose(scaled.round(d), scaled, rtol=0, atol=slack))
    shown = Rounding(next(enough, shown.decimals), shown.exponent)
    text = latex = shown(observable.value)
    for up, down in (map(shown, pair) for pair in observable.errors.values()):
        text += f" ± {up}" if up == down else f" +{up} -{down}"
        latex += rf" \pm {up}" if up == down else rf"\,{{}}^{{+{up}}}_{{-{down}}}"
    power = f"e{shown.exponent}"
    return Cell(f"({text}){power}", _mathematics(f"({latex}){power}")) if shown.exponent else Cell(text, latex)


def input_correlation_matrices(model: Model) -> list[Table]:
    """The same as matrices: a lower triangle for each measurement and source, and a block for each two measurements."""
    observables = {observable.key: observable for observable in model.observables}
    order = {key: place for place, key in enumerate(observables)}
    blocks: dict[tuple[str, str, str], dict[tuple[str, str], float]] = {}
    for (source, *keys), rho in coefficients(model.observables, model.correlations).items():
        column, row = sorted(keys, key=order.__getitem__)
        cells = blocks.setdefault((observables[row].measurement, observables[column].measurement, source), {})
        cells[row, column] = cells.get((row, column), 0.0) + rho
    tables = []
    for (first, second, source), cells in blocks.items():
        rows, columns = (sorted({pair[side] for pair in cells}, key=order.__getitem__) for side in (0, 1))
        title = f"{first} (rows) with {second} (columns), {source}"
        if first == second:
            rows = columns = sorted({*rows, *columns}, key=order.__getitem__)
            cells, title = cells | {(key, key): 1.0 for key in rows}, f"{first}, {source}"
        names = {key: Cell(observables[key].name, observables[key].latex) for key in (*rows, *columns)}
        body = [
            [names[row], *(fixed(cells.get((row, key), 0), 3) if order[key] <= order[row] else "" for key in columns)]
            for row in rows
        ]
        tables.append(Table(["", *(names[key] for key in columns)], body, "l" + "r" * len(columns), title))
    return tables


def input_correlations_sheet(model: Model) -> Sheet:
    """Every pair of observables that a source correlates."""
    pairs, header = coefficients(model.observables, model.correlations), ["source", "first", "second", "correlation"]
    # Two whole keys are too wide for a page, so the measurements head their rows.
    observables, rows = {observable.key: observable for observable in model.observables}, []
    for (source, first, second), rho in pairs.items():
        one, two = observables[first], observables[second]
        heading = " and ".join(dict.fromkeys([one.measurement, two.measurement]))
        rows.append([heading, source, Cell(one.name, one.latex), Cell(two.name, two.latex), _number(rho, 3)])
    rows.sort(key=lambda row: row[:2])
    table = Table(["measurement", *header], rows, "llllr", "Input correlations", True)
    return Sheet([table], [header, *((*key, rho) for key, rho in pairs.items())])


def _theory_sheet(model: Model) -> Sheet:
    from combiner.output.theory import theory_sheet

    return theory_sheet(model)


FIT_SHEETS: dict[str, Callable[[Fit], Sheet]] = {
    "results": results_sheet,
    "correlation": correlation_sheet,
    "pulls": pulls_sheet,
    "chi2": chi2_sheet,
}
MODEL_SHEETS: dict[str, Callable[[Model], Sheet]] = {
    "inputs": inputs_sheet,
    "input-correlations": input_correlations_sheet,
    "theory": _theory_sheet,
    "references": references_sheet,
}
