"""From an entry of a measurement, which holds a value with errors, a count or a table, to its observables."""

from collections.abc import Sequence
from dataclasses import replace

from combiner.declarations.fields import DEGREES
from combiner.declarations.parameter import TURN
from combiner.declarations.schema import MeasurementDeclaration
from combiner.errors import input_error
from combiner.expressions.theory import Theory
from combiner.likelihood.observable import Errors, Observable
from combiner.likelihood.poisson import Count
from combiner.likelihood.table_reading import read_grid
from combiner.likelihood.table_values import make_table


def read_entry(
    declaration: MeasurementDeclaration, name: str, errors: Errors, texts: Sequence[str], theory: Theory
) -> list[Observable]:
    """The observables of an entry, whose theories are `texts`. Raises `InputError`."""
    entry, where = declaration.observables[name], declaration.at("observables", name)
    kind, value = entry.measured
    if kind == "table":
        return _read_table(declaration, name, texts, theory)
    formula = theory.formula(texts[0], entry.unit, declaration, declaration.at("observables", name, "theory"))
    observable = Observable(declaration.id, name, value, errors, formula, entry.unit, entry.latex, where)
    if kind == "count":
        return [replace(observable, errors={}, shape=Count())]
    if declaration.asymmetric and observable.is_asymmetric:
        observable = replace(observable, rule=declaration.asymmetric)
    return [observable] if observable.error else []


def _read_table(
    declaration: MeasurementDeclaration, name: str, texts: Sequence[str], theory: Theory
) -> list[Observable]:
    """One observable for each axis. Its value is where the table has its minimum."""
    entry, where = declaration.observables[name], declaration.at("observables", name)
    at_theory = declaration.at("observables", name, "theory")
    own_unit, latex = (entry.unit, entry.latex) if len(texts) == 1 else (None, None)
    units = [DEGREES if theory.is_angle(text, declaration, at_theory) else own_unit for text in texts]
    if entry.period and DEGREES not in units:
        cause = f"{name} has a 'period', but its theory is not an angle"
        raise input_error(cause, "Remove it, or give the parameter 'unit: deg'", where)
    assert entry.holds is not None
    periods = [entry.period or TURN if unit == DEGREES else None for unit in units]
    table = make_table(read_grid(declaration, name), entry.holds, periods, declaration.at("observables", name, "holds"))
    observables = []
    for number, (text, unit, axis) in enumerate(zip(texts, units, table.axes, strict=True), 1):
        formula = theory.formula(text, unit, declaration, at_theory)
        observable = Observable(declaration.id, name, axis.best, {}, formula, unit, latex, where, shape=table)
        observables.append(replace(observable, axis=number) if len(texts) > 1 else observable)
    return observables
