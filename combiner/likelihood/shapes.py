"""From an entry of a measurement, which holds a value with errors, a count or a table, to its observables."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from combiner.errors import InputError, Location, input_error
from combiner.expressions.theory import Theory
from combiner.inputs.fields import DEGREES, RADIANS
from combiner.inputs.parameter import PERIOD
from combiner.inputs.schema import MeasurementDeclaration
from combiner.likelihood.observable import Errors, Observable
from combiner.likelihood.poisson import Count
from combiner.likelihood.table import TableShape
from combiner.likelihood.table_reading import Points, read_points, source_key
from combiner.likelihood.table_values import Meaning, make_table

MOST_NODES_IN_ALL = 1_000_000
# Each use of a map adds over a thousand instructions to the fit.
MOST_MAPS = 50

_DEGREES_IN = {DEGREES: 1.0, RADIANS: 180 / math.pi}
# A whole period, and a bin more.
_RADIANS_BELOW = 6.6


class Tables:
    """The tables of one model. One that is used again is neither read nor stored again."""

    def __init__(self) -> None:
        self._known: dict[Hashable, TableShape | InputError] = {}
        self._count = self._maps = 0
        self._too_many: InputError | None = None

    def get(self, declaration: MeasurementDeclaration, name: str, are_angles: tuple[bool, ...]) -> TableShape:
        """Raises `InputError`."""
        entry = declaration.observables[name]
        self._maps += len(are_angles) == 2
        if self._maps > MOST_MAPS and not self._too_many:
            cause = f"more than {MOST_MAPS} observables are tables in two variables"
            self._too_many = input_error(
                cause, "Add up those of the same variables", declaration.at("observables", name)
            )
        if self._too_many:
            raise self._too_many
        key = source_key(declaration, name), entry.holds, entry.dof, entry.period, entry.axis_units, are_angles
        if key not in self._known:
            try:
                self._known[key] = self._read(declaration, name, are_angles)
            except InputError as error:
                self._known[key] = error
        if isinstance(found := self._known[key], InputError):
            raise found
        return found

    def _read(self, declaration: MeasurementDeclaration, name: str, are_angles: tuple[bool, ...]) -> TableShape:
        entry, points = declaration.observables[name], read_points(declaration, name)
        self._add(len(points.values), declaration.at("observables", name, "table"))
        factors = [_degrees_per_unit(declaration, name, points, *pair) for pair in enumerate(are_angles)]
        edges = points.edges and tuple(own * factor for own, factor in zip(points.edges, factors, strict=True))
        periods = tuple(entry.period or PERIOD if is_angle else None for is_angle in are_angles)
        assert entry.holds is not None
        meaning = Meaning(entry.holds, entry.dof, periods, declaration.at("observables", name, "holds"))
        table = make_table(replace(points, coordinates=points.coordinates * factors, edges=edges), meaning)
        # Nodes that were filled in take memory too, though a seam or a histogram's rim is not held against a table.
        self._add(max(table.unknown.size - 2 * len(points.values), 0), declaration.at("observables", name, "table"))
        return table

    def _add(self, count: int, where: Location) -> None:
        self._count += count
        if self._count > MOST_NODES_IN_ALL:
            cause = f"the tables have more than {MOST_NODES_IN_ALL:,} nodes in all"
            self._too_many = input_error(cause, "Use coarser grids. A file that is used again counts once", where)
            raise self._too_many


def read_entry(
    declaration: MeasurementDeclaration, name: str, errors: Errors, texts: Sequence[str], theory: Theory, tables: Tables
) -> list[Observable]:
    """The observables of an entry, whose theories are `texts`. Raises `InputError`."""
    entry, where = declaration.observables[name], declaration.at("observables", name)
    kind, value = entry.measured
    if kind == "table":
        return _read_table(declaration, name, texts, theory, tables)
    formula = theory.formula(texts[0], entry.unit, declaration, declaration.at("observables", name, "theory"))
    observable = Observable(declaration.id, name, value, errors, formula, entry.unit, entry.latex, where)
    if kind == "count":
        return [replace(observable, errors={}, shape=Count())]
    if declaration.asymmetric and observable.is_asymmetric:
        observable = replace(observable, rule=declaration.asymmetric)
    return [observable] if observable.error else []


def _read_table(
    declaration: MeasurementDeclaration, name: str, texts: Sequence[str], theory: Theory, tables: Tables
) -> list[Observable]:
    """One observable for each axis. Its value is where the table has its minimum."""
    entry, where = declaration.observables[name], declaration.at("observables", name)
    at_theory = declaration.at("observables", name, "theory")
    are_angles = tuple(
        stated in _DEGREES_IN or theory.is_angle(text, declaration, at_theory)
        for text, stated in zip(texts, entry.axis_units, strict=True)
    )
    if entry.period and not any(are_angles):
        cause = f"{name} has a 'period', but its theory is not an angle"
        raise input_error(cause, "Remove it, or give the parameter 'unit: deg'", where)
    table, observables = tables.get(declaration, name, are_angles), []
    for number, (text, stated, axis) in enumerate(zip(texts, entry.axis_units, table.axes, strict=True), 1):
        unit, latex = DEGREES if axis.period else stated, entry.latex if len(texts) == 1 else None
        formula = theory.formula(text, unit, declaration, at_theory)
        observable = Observable(declaration.id, name, axis.best, {}, formula, unit, latex, where, shape=table)
        observables.append(replace(observable, axis=number) if len(texts) > 1 else observable)
    return observables


def _degrees_per_unit(
    declaration: MeasurementDeclaration, name: str, points: Points, axis: int, is_angle: bool
) -> float:
    """What turns an axis into degrees, or 1 if it is no angle. No message gives its range, which may be blind."""
    entry, where = declaration.observables[name], declaration.at("observables", name, "unit")
    stated, heading, column = entry.axis_units[axis], points.units[axis], points.coordinates[:, axis]
    subject = f"the axis of {' '.join(entry.theories[axis].split())} in the table {name}"

    def key(unit: str) -> str:
        units = [unit if place == axis else own or "null" for place, own in enumerate(entry.axis_units)]
        return f"'unit: {unit}'" if len(units) == 1 else f"'unit: [{', '.join(units)}]'"

    if stated and heading and stated != heading:
        cause = f"{subject} is headed '{heading}', but its 'unit' is '{stated}'"
        raise input_error(cause, f"Write {key(heading)}, or correct the heading", where)
    if not is_angle:
        if heading == DEGREES:
            remedy = f"Give the parameter 'unit: deg', or add {key(DEGREES)} here if the theory is in radians"
            raise input_error(f"{subject} is headed as degrees, but that theory is not an angle", remedy, where)
        return 1.0
    if stated and stated not in _DEGREES_IN:
        raise input_error(
            f"{subject} is an angle, but its 'unit' is '{stated}'", f"Write {key('deg')} or {key('rad')}", where
        )
    if not stated and not heading and np.abs(column).max() < _RADIANS_BELOW:
        cause = f"{subject} is an angle, whose numbers are so small that they may be radians"
        raise input_error(cause, f"Add {key('rad')}, or {key('deg')} if they are degrees", where)
    unit, period = stated or heading or DEGREES, entry.period or PERIOD
    if np.ptp(column) * _DEGREES_IN[unit] > period * 1.002:
        cause = f"read in {unit}, {subject} covers more than its period of {period:g} degrees"
        raise input_error(cause, "Keep one period, or correct 'period' or 'unit'", where)
    return _DEGREES_IN[unit]
