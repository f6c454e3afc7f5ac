"""The types of the schema's fields, each with the checks of what was typed."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from combiner.inputs.fields import DEGREES, NUMBER_PATTERN, BadValue, is_path, to_name, to_number

# An editor's YAML loader takes `1e-3` for text.
_JSON_NUMBER = {"type": ["number", "string"], "pattern": f"^{NUMBER_PATTERN.replace('[+-]', '[+−-]')}$"}
_REFUSED_UNITS = {
    **dict.fromkeys(["degrees", "degree", "degs", "°", "º", "deg", "deg.", "^\\circ"], "Write 'unit: deg'"),
    **dict.fromkeys(["rad", "radian", "radians"], "Convert to degrees with 'unit: deg', or leave the unit out"),
    **dict.fromkeys(["%", "percent"], "Write the numbers as fractions, and leave the unit out"),
}


def _to_size(typed: Any) -> tuple[float, float]:
    if not isinstance(typed, list | tuple):
        size = to_number(typed)
        if size < 0:
            raise BadValue(f"the error {typed} is negative", "Give its size, or [+up, -down]")
        return size, size
    sides = [to_number(side) for side in typed]
    if len(sides) != 2 or sides[0] < 0 or sides[1] > 0:
        raise BadValue("an asymmetric error is [+up, -down]", "Give the upward size first, and the minus sign second")
    return sides[0], abs(sides[1])


def to_signed_size(typed: Any) -> tuple[float, float]:
    return _to_size(typed) if isinstance(typed, list | tuple) else (to_number(typed), to_number(typed))


def _to_pair(typed: Any) -> Any:
    if not isinstance(typed, list | tuple) or len(typed) != 2:
        raise BadValue("two numbers are expected here", "Write [low, high], with decimal points")
    return typed


def _in_order(pair: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = pair
    if low is not None and high is not None and low >= high:
        raise BadValue(f"the lower end {low:.15g} is not below the upper end {high:.15g}", "Write [low, high]")
    return pair


def _to_id(typed: str) -> str:
    if not typed or typed != typed.strip() or is_path(typed):
        raise BadValue(f"'{typed[:60]}' cannot be an id", "Give a name such as my_mode, which does not end in .yaml")
    return typed


def _to_parameter_name(typed: str) -> str:
    measurement, colon, name = typed.rpartition(":")
    return measurement + colon + to_name(name if measurement else typed)


def to_unit(unit: str) -> str:
    hint = _REFUSED_UNITS.get(unit.strip().lower())
    if hint and unit != DEGREES:
        raise BadValue(f"the unit '{unit}' would only be a label, and convert nothing", hint)
    return unit


def _to_label(latex: str) -> str:
    if re.search(r"[\x00-\x1f\x85\xa0\u2028\u2029]", latex.removesuffix("\n")):
        raise BadValue("in double quotes, the label's backslash became an escape", "Use single quotes: '\\beta'")
    return latex.strip()


def _to_year(typed: Any) -> int:
    if not re.fullmatch("[12][0-9]{3}", str(typed)):
        raise BadValue(f"'{str(typed)[:60]}' is not a year", "Write its four digits, such as 2024")
    return int(typed)


def _matching(pattern: str, what: str, remedy: str) -> AfterValidator:
    def checked(typed: str) -> str:
        if not re.fullmatch(pattern, typed):
            raise BadValue(f"'{typed[:60]}' is not {what}", remedy)
        return typed

    return AfterValidator(checked)


Number = Annotated[float, BeforeValidator(to_number), WithJsonSchema(_JSON_NUMBER)]
Size = Annotated[tuple[float, float], BeforeValidator(_to_size, json_schema_input_type=Number | tuple[Number, Number])]
_Sized = Number | Annotated[str, WithJsonSchema({"type": "string", "pattern": "^[+−-]?[0-9.eE+-]+ ?%$"})]
SignedSize = Annotated[
    tuple[float, float], BeforeValidator(to_signed_size, json_schema_input_type=_Sized | tuple[_Sized, _Sized])
]
Range = Annotated[tuple[Number, Number], BeforeValidator(_to_pair), AfterValidator(_in_order)]
Limits = Annotated[tuple[Number | None, Number | None], BeforeValidator(_to_pair), AfterValidator(_in_order)]
Name = Annotated[str, AfterValidator(to_name)]
# A name, or MEASUREMENT:name for a private parameter.
ParameterName = Annotated[str, AfterValidator(_to_parameter_name)]
Id = Annotated[str, AfterValidator(_to_id)]
Unit = Annotated[str, AfterValidator(to_unit)]
Label = Annotated[str, AfterValidator(_to_label)]
Year = Annotated[int, BeforeValidator(_to_year), WithJsonSchema({"type": ["integer", "string"]})]
Doi = Annotated[str, _matching(r"10\.[0-9.]+/\S+", "a DOI", "Write it from '10.' on, as in 10.1007/JHEP12(2021)141")]
InspireId = Annotated[str, _matching("[0-9]+", "an INSPIRE id", "Write the record's number, such as 1939295")]
PdgId = Annotated[str, _matching(r"[A-Z][0-9]{3}\S+", "a PDG identifier", "Write one such as S041AY3")]
