"""The values of `fields` as types for pydantic."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from combiner.declarations.fields import (
    NUMBER_PATTERN,
    in_order,
    to_id,
    to_label,
    to_name,
    to_number,
    to_pair,
    to_signed_size,
    to_size,
    to_unit,
)

# An editor's YAML loader takes `1e-3` for text.
_JSON_NUMBER = {"type": ["number", "string"], "pattern": f"^{NUMBER_PATTERN.replace('[+-]', '[+−-]')}$"}


Number = Annotated[float, BeforeValidator(to_number), WithJsonSchema(_JSON_NUMBER)]
Size = Annotated[tuple[float, float], BeforeValidator(to_size, json_schema_input_type=Number | tuple[Number, Number])]
_Sized = Number | Annotated[str, WithJsonSchema({"type": "string", "pattern": "^[+−-]?[0-9.eE+-]+ ?%$"})]
SignedSize = Annotated[
    tuple[float, float], BeforeValidator(to_signed_size, json_schema_input_type=_Sized | tuple[_Sized, _Sized])
]
Range = Annotated[tuple[Number, Number], BeforeValidator(to_pair), AfterValidator(in_order)]
Limits = Annotated[tuple[Number | None, Number | None], BeforeValidator(to_pair), AfterValidator(in_order)]
Name = Annotated[str, AfterValidator(to_name)]
Id = Annotated[str, AfterValidator(to_id)]
Unit = Annotated[str, AfterValidator(to_unit)]
Label = Annotated[str, AfterValidator(to_label)]
