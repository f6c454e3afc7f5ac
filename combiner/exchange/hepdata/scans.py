"""A table that holds a likelihood scan, as the entry of an observable."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from combiner.arguments import option_text
from combiner.errors import InputError, input_error, listed, require
from combiner.exchange.hepdata.tables import Header, RecordTable, as_name
from combiner.exchange.hepdata.units import ANGLES, plain, unit_of

# What a header says that its column holds, the first match counting.
_HEADERS = {
    "p_value": r"^(1-cl|p[-_]?value|p)$",
    "chi2": r"(chi|χ)[2²]|chisq|2\W*(delta|δ)?\W*(ln|log|nll)|(delta|δ)\(?-?2(ln|log|nll)",
    "nll": r"nll|^-\(?(delta|δ)?\(?(ln|log)|^(delta|δ)\(-(ln|log)",
    "likelihood": r"^(likelihood|l(/l_?max)?)$",
}


def held_by(table: RecordTable) -> str | None:
    header = plain(table.quantity.name).replace("−", "-").replace("∆", "δ")
    header = re.sub(r"mathcal|cdot|times|left|right", "", header)
    return next((holds for holds, pattern in _HEADERS.items() if re.search(pattern, header)), None)


def not_a_measurement(table: RecordTable) -> InputError:
    """The refusal of a table whose values have no errors."""
    holds, names = held_by(table), "NAME,NAME" if len(table.variables) > 1 else "NAME"
    options = f"{option_text('holds', holds or 'chi2')} and {option_text('theory', names)}"
    if holds:
        return input_error(f"{table.name} is a scan of {table.quantity}, with no errors", f"Add {options}", table.where)
    remedy = f"Name a {option_text('covariance')} or, if it is a likelihood scan, add {options}"
    return input_error(f"no value of {table.name} has an error", remedy, table.where)


def scan_entry(
    table: RecordTable, holds: str, theories: Sequence[str], units: Sequence[str]
) -> tuple[dict[str, Any], list[Header]]:
    """The entry, and for each of its theories the independent variable that it predicts."""
    require(holds, sorted(_HEADERS), f"a table cannot hold '{holds}'")
    if (held := held_by(table)) not in (None, holds):
        cause = f"{table.name} has the header {table.quantity}, which is not '{holds}'"
        raise input_error(cause, f"Give {option_text('holds', held)}", table.where)
    texts = [text for theory in theories for text in _split(theory)]
    axes = _axes(table, texts)
    rows = []
    for entry in table.bins:
        point = [entry.places[axis].centre for axis in axes]
        if None in point:
            cause = f"{listed(str(entry.places[axis]) for axis in axes)} is not a point of a scan"
            raise input_error(cause, "Choose a table whose independent variables are numbers", entry.where)
        if entry.value is not None:
            rows.append(", ".join(f"{number:.15g}" for number in (*point, entry.value)) + "\n")
    variables = _with_units(
        [table.variables[axis] for axis in axes], [own for text in units for own in text.split(",")]
    )
    angles = [variable.unit if variable.unit in ANGLES else None for variable in variables]
    lists: dict[str, Sequence[str | None]] = {"theory": texts, "unit": angles}
    stated = {key: own if len(own) > 1 else own[0] for key, own in lists.items() if any(own)}
    return {"holds": holds, **stated, "table": "".join(rows)}, variables


def _with_units(variables: list[Header], units: Sequence[str]) -> list[Header]:
    """`units` are the user's, for the variables to which the record gives none."""
    if not units:
        return variables
    stated = ["" if unit.strip() == "null" else unit_of(unit.strip()) for unit in units]
    if len(stated) != len(variables) or not set(stated) <= {*ANGLES, ""}:
        cause = f"{option_text('unit')} must have an entry for {listed(map(str, variables))}"
        raise input_error(cause, "Give deg, rad or none for each, between commas")
    pairs = list(zip(variables, stated, strict=True))
    if wrong := [f"{own} is not in {unit}" for own, unit in pairs if unit and own.unit not in ("", unit)]:
        raise input_error(wrong[0], f"Leave out {option_text('unit')}")
    return [variable if variable.unit else replace(variable, units=unit) for variable, unit in pairs]


def _split(theory: str) -> list[str]:
    """At the commas that are not inside brackets."""
    texts = [""]
    for piece in theory.split(","):
        is_inside = texts[-1].count("(") > texts[-1].count(")")
        texts[-1:] = [f"{texts[-1]},{piece}"] if is_inside else [texts[-1], piece]
    return [text.strip() for text in texts[1:] if text.strip()]


def _axes(table: RecordTable, texts: Sequence[str]) -> list[int]:
    """The variables that vary, in their own order unless a theory has the name of the other one."""
    axes = [axis for axis in range(len(table.variables)) if len({entry.places[axis] for entry in table.bins}) > 1]
    if not 1 <= len(axes) <= 2:
        cause = f"{table.name} varies in {len(axes)} independent variables"
        raise input_error(cause, "Choose a scan in one variable or two", table.where)
    if len(texts) != len(axes):
        cause = f"{table.name} is a scan in {listed(str(table.variables[axis]) for axis in axes)}"
        names = option_text("theory", ",".join(["NAME"] * len(axes)))
        raise input_error(cause, f"Say what {'these are' if axes[1:] else 'that is'} with {names}", table.where)

    def agreeing(order: list[int]) -> int:
        headers = (as_name(plain(table.variables[axis].name)).replace("_", "") for axis in order)
        return sum(as_name(text).replace("_", "") == header for text, header in zip(texts, headers, strict=True))

    return max(axes, axes[::-1], key=agreeing)
