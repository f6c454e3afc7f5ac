"""What all entries of a declaration share."""

from typing import Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    model_validator,
)


class Entry(BaseModel):
    """A mapping with known keys only. A key left empty counts as absent, except `blind`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        if "blind" in data and data["blind"] is None:  # its author takes the file for blind, so it is refused later
            data = data | {"blind": {}}
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


def short_for(key: str, written: Any) -> BeforeValidator:
    """Lets an entry be written as the value of its one main key."""
    return BeforeValidator(
        lambda data: {key: data} if isinstance(data, str | list) else data, json_schema_input_type=written
    )
