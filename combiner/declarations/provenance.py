"""The kinds of value that say where numbers were published."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from combiner.declarations.fields import BadValue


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


Year = Annotated[int, BeforeValidator(_to_year), WithJsonSchema({"type": ["integer", "string"]})]
Doi = Annotated[str, _matching(r"10\.[0-9.]+/\S+", "a DOI", "Write it from '10.' on, as in 10.1007/JHEP12(2021)141")]
InspireId = Annotated[str, _matching("[0-9]+", "an INSPIRE id", "Write the record's number, such as 1939295")]
PdgId = Annotated[str, _matching(r"[A-Z][0-9]{3}\S+", "a PDG identifier", "Write one such as S041AY3")]
