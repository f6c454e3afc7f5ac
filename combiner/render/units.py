"""Showing the quantities of a table in percent, or in a power of ten."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from combiner.errors import input_error, listed, suggestion
from combiner.model.model import Model
from combiner.render.blocks import Cell

Units = Mapping[str, str | float]
_LARGEST_POWER = 30


@dataclass(frozen=True)
class Unit:
    power: int
    is_percent: bool = False

    def __call__(self, number: Any) -> Any:
        """A number in this unit, with the same digits. None stays None."""
        return None if number is None else float(Decimal(repr(float(number))).scaleb(-self.power))

    def text(self, name: str, own: str | None) -> str:
        """What the column of units shows for a quantity that has the unit `own`."""
        if self.is_percent and own:
            raise input_error(f"{name} is in {own}, and cannot be shown in percent", "Give a power of ten, as in 1e-2")
        if self.is_percent:
            return "%"
        rest = f" {own}" if own else ""
        return Cell(f"1e{self.power}{rest}", f"$10^{{{self.power}}}${rest}")


def _read(typed: str | float) -> Unit:
    if str(typed).strip() in ("%", "percent"):
        return Unit(-2, is_percent=True)
    try:
        power = math.log10(float(typed))
    except (TypeError, ValueError):
        power = math.nan
    if not abs(power) <= _LARGEST_POWER or abs(power - round(power)) > 1e-12:
        raise input_error(f"'{typed}' is not a unit that a table can show", "Give %, or a power of ten such as 1e-3")
    return Unit(round(power))


def chosen_units(units: Units, names: Mapping[str, Collection[str]]) -> dict[str, Unit]:
    """The unit of each row that a name or a pattern matches; of several, the last. `names` has each row's names."""
    chosen: dict[str, Unit] = {}
    known = list(dict.fromkeys(name for own in names.values() for name in own))
    for pattern, typed in units.items():
        rows = [row for row, own in names.items() if pattern in own]
        rows = rows or [row for row, own in names.items() if any(fnmatchcase(name, pattern) for name in own)]
        if not rows:
            remedy = suggestion(pattern, known, f"Choose from {listed(known)}")
            raise input_error(f"'{pattern}' is given a unit, and matches no row of the table", remedy)
        chosen |= dict.fromkeys(rows, _read(typed))
    return chosen


def check_units(show: str, units: Units | None) -> None:
    """Refuse what is no unit, and units for a table that they would not change."""
    if units and show not in ("results", "inputs"):
        raise input_error(f"the table of {show} has no units to change", "Give them for the results or the inputs")
    for typed in (units or {}).values():
        _read(typed)


def model_in_units(model: Model, units: Units) -> Model:
    """A copy for the table of inputs only. Observables without errors to convert keep their units."""
    chosen = chosen_units(units, {entry.key: [entry.name, entry.key] for entry in model.observables if entry.errors})
    observables = list(model.observables)
    for row, entry in enumerate(observables):
        if unit := chosen.get(entry.key):
            errors = {source: (unit(up), unit(down)) for source, (up, down) in entry.errors.items()}
            text = unit.text(entry.key, entry.unit)
            scalings = {source: replace(own, shift=unit(own.shift)) for source, own in entry.scalings.items()}
            observables[row] = replace(entry, value=unit(entry.value), errors=errors, scalings=scalings, unit=text)
    return replace(model, observables=tuple(observables))
