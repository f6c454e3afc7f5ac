"""Tables of a model's inputs: rounded for readers, and with every digit for programs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from combiner.likelihood.covariance import coefficients
from combiner.likelihood.observable import Errors, Observable
from combiner.model.model import Model
from combiner.render.blocks import Cell, Record, Table, TableContent, TextBlock
from combiner.render.numbers import Rounding, as_mathematics, fixed, number_cell, on_scale, rounding
from combiner.render.provenance import references_sheet
from combiner.render.theory import theory_sheet


def inputs_sheet(model: Model) -> TableContent:
    rows, records = [], list[Record]()
    quoted = [replace(entry, errors=entry.quoted_errors(entry.key in model.withheld)) for entry in model.observables]
    for own, entry, error in zip(model.observables, quoted, model.sides[0], strict=True):
        name, paper = Cell(entry.name, entry.latex), model.declarations[entry.measurement]
        shown = entry.key not in model.withheld and not entry.is_planned
        shares = model.bare_percentages(own)
        sources = entry.description or ", ".join([*entry.errors, *shares])
        measured = _measured(entry, error) if shown else _planned(entry, shares) if entry.is_planned else "withheld"
        rows.append([entry.measurement, name, measured, entry.unit or "", sources])
        sizes = [size for source in model.sources for size in entry.errors.get(source, (None, None))]
        value = entry.value if shown else None
        records.append([entry.measurement, name, value, entry.unit, *sizes, paper.title, paper.reference])
    sides = [f"{source}_{side}" for source in model.sources for side in ("up", "down")]
    table = Table(["measurement", "observable", "value", "unit", "error sources"], rows, title="Inputs", grouped=True)
    return TableContent(
        [table], [["measurement", "observable", "value", "unit", *sides, "title", "reference"], *records]
    )


def _planned(observable: Observable, percentages: Errors) -> str:
    sizes = [sides_text(*sides) for sides in observable.errors.values()]
    return " ".join(["planned", *sizes, *(sides_text(*sides, "%") for sides in percentages.values())])


def sides_text(up: float, down: float, unit: str = "") -> str:
    return f"± {up:g}{unit}" if up == down else f"+{up:g}{unit} -{down:g}{unit}"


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
    return Cell(f"({text}){power}", as_mathematics(f"({latex}){power}")) if shown.exponent else Cell(text, latex)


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


def input_correlations_sheet(model: Model) -> TableContent:
    """Every pair of observables that a source correlates."""
    pairs, header = coefficients(model.observables, model.correlations), ["source", "first", "second", "correlation"]
    # Two whole keys are too wide for a page, so the measurements head their rows.
    observables, rows = {observable.key: observable for observable in model.observables}, []
    for (source, first, second), rho in pairs.items():
        one, two = observables[first], observables[second]
        heading = " and ".join(dict.fromkeys([one.measurement, two.measurement]))
        rows.append([heading, source, Cell(one.name, one.latex), Cell(two.name, two.latex), number_cell(rho, 3)])
    rows.sort(key=lambda row: row[:2])
    table = Table(["measurement", *header], rows, "llllr", "Input correlations", True)
    return TableContent([table], [header, *((*key, rho) for key, rho in pairs.items())])


MODEL_SHEETS: dict[str, Callable[[Model], TableContent]] = {
    "inputs": inputs_sheet,
    "input-correlations": input_correlations_sheet,
    "theory": theory_sheet,
    "references": references_sheet,
}


def combination_summary(model: Model) -> list[TextBlock]:
    owners = [observable.measurement for observable in model.observables]
    rows = [[name, str(owners.count(name)), model.declarations[name].title or ""] for name in model.measurements]
    counts = f"{len(model.observables)} observables, {len(model.columns)} parameters"
    return [f"{model.title}\n{counts}", Table(["measurement", "observables", "title"], rows, "lr")]
