"""The entry of an observable."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic.functional_validators import ModelWrapValidatorHandler

from combiner.inputs.entry import Entry, short_for
from combiner.inputs.field_types import Label, Name, Number, PdgId, SignedSize, Size, Unit, to_signed_size, to_unit
from combiner.inputs.fields import DEGREES, RADIANS, BadValue, in_units, is_number, plain_signs
from combiner.inputs.matrix_entry import Cells, to_cells
from combiner.inputs.values import read_printed

# An observable has exactly one of these keys, which says what kind it is.
KINDS = ("value", "count", "table")
_UNITS_SCHEMA = {"type": ["string", "array", "null"], "items": {"type": ["string", "null"]}, "maxItems": 2}


class ValueEntry(Entry):
    """A number with its errors. `value` may hold both, as a paper prints them."""

    value: Annotated[Number, WithJsonSchema({"type": ["number", "string"]})]
    errors: dict[str, Size] = Field(default_factory=dict)
    unit: Unit | None = None

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, data: Any, info: ValidationInfo) -> Any:
        typed = data.get("value") if isinstance(data, dict) else None
        if not isinstance(typed, str) or is_number(plain_signs(typed).strip()):
            return data
        try:
            printed = read_printed(typed, (info.context or {}).get("sources", ()))
        except BadValue as error:
            raise BadValue(error.cause, error.remedy, "value") from None
        if data.get("errors"):
            raise BadValue("errors are given both here and in 'value'", "Keep one of the two", "errors")
        if printed.is_angle and data.get("unit") not in (None, DEGREES):
            raise BadValue(f"the value is in degrees, but the unit is '{data['unit']}'", "Remove the unit", "unit")
        errors = {source: (up, -down) for source, (up, down) in printed.errors.items()}
        return data | {"value": printed.value, "errors": errors} | ({"unit": DEGREES} if printed.is_angle else {})


def _not_negative(count: float) -> float:
    if count < 0:
        raise BadValue(f"the count {count:g} is negative", "Give the events seen, and put the background in the theory")
    return count


def _signs_make_sense(errors: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    for source in ("stat", "total"):
        if min(errors.get(source, [0])) < 0:
            raise BadValue(f"the error {errors[source][0]:g} is negative", "Give its size, or [+up, -down]", source)
    return errors


def _to_theories(typed: Any) -> Any:
    texts = typed if isinstance(typed, list) else [typed]
    if not 1 <= len(texts) <= 2 or not all(isinstance(text, str) for text in texts):
        raise BadValue("the theory must be text", "Write an expression, or [x, y] for a table in two variables")
    return typed


def _to_axis_unit(typed: Any) -> str | None:
    if typed is not None and not isinstance(typed, str):
        raise BadValue("the unit of an axis must be text", "Write deg, rad or null", "unit")
    try:
        return typed and (RADIANS if typed.strip().lower() in (RADIANS, "radian", "radians") else to_unit(typed))
    except BadValue as error:
        raise BadValue(error.cause, error.remedy, "unit") from None


class PdgEntry(Entry):
    """Where the Particle Data Group lists an observable, times `factor`. `sources` are the errors that it lists."""

    id: PdgId
    factor: Number = 1.0
    place: Literal["listing", "footnote", "average"] = "listing"
    sources: list[str] = Field(default_factory=list)


class ObservableEntry(ValueEntry):
    """A `value` with errors, a `count` or a `table`. An error with a minus sign is two negative sizes.

    One that is planned has errors alone, its own or a covariance's, or `count: null`. A 1 then stands in.
    """

    value: Annotated[Number, WithJsonSchema({"type": ["number", "string"]})] | None = None  # type: ignore[assignment]
    errors: Annotated[dict[str, SignedSize], AfterValidator(_signs_make_sense)] = Field(default_factory=dict)
    count: Annotated[Number, AfterValidator(_not_negative)] | None = None
    table: Annotated[Cells, BeforeValidator(to_cells)] | None = None
    columns: list[Annotated[str, WithJsonSchema({"type": ["string", "integer"]})]] | None = None
    holds: Literal["chi2", "nll", "likelihood", "p_value"] | None = None
    dof: Annotated[int, Field(ge=1, le=100), WithJsonSchema({"type": ["integer", "string"]})] | None = None
    unit: Annotated[Unit | None, WithJsonSchema(_UNITS_SCHEMA)] = None
    period: Annotated[Number, Field(gt=0, le=360)] | None = None
    theory: Annotated[str | list[str], BeforeValidator(_to_theories)]
    latex: Label | None = None
    tags: dict[Name, str | list[str] | None] = Field(default_factory=dict)
    pdg: Annotated[PdgEntry, short_for("id", str | PdgEntry)] | None = None
    _percentages: dict[str, tuple[float, float]] = PrivateAttr(default_factory=dict)
    _is_planned: bool = PrivateAttr(default=False)
    _axis_units: tuple[str | None, ...] = PrivateAttr(default=())

    @property
    def axis_units(self) -> tuple[str | None, ...]:
        """The `unit` of each axis of a table. Only there may it be radians."""
        return self._axis_units or (None,) * len(self.theories)

    @model_validator(mode="wrap")
    @classmethod
    def _take_axis_units(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, dict) or data.get("table") is None or (typed := data.get("unit")) is None:
            return validate(data)
        units = tuple(map(_to_axis_unit, typed if isinstance(typed, list | tuple) else [typed]))
        entry = validate(data | {"unit": units[0] if len(units) == 1 and units[0] != RADIANS else None})
        if len(units) != len(entry.theories):
            remedy = "Write one such as 'unit: [null, rad]'" if len(entry.theories) > 1 else "Give one"
            raise BadValue("'unit' must have an entry for each axis of the table", remedy, "unit")
        entry._axis_units = units
        return entry

    @property
    def theories(self) -> list[str]:
        return [self.theory] if isinstance(self.theory, str) else self.theory

    @property
    def measured(self) -> tuple[str, Any]:
        """The key that says what kind it is, and what that key holds."""
        return next((key, getattr(self, key)) for key in KINDS if getattr(self, key) is not None)

    @property
    def percentages(self) -> dict[str, tuple[float, float]]:
        """The errors that were given as percentages, as fractions."""
        return self.__pydantic_private__["_percentages"]  # type: ignore[index]

    @model_validator(mode="wrap")
    @classmethod
    def _resolve_percentages(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """An error of `10%` becomes that share of the value. With a count it stays a fraction."""
        if not isinstance(data, dict) or not isinstance(typed := data.get("errors"), dict):
            return validate(data)
        if data.get("value") is None and data.get("count") is None:
            return validate(data)
        try:
            errors = {source: in_units(size, data.get("value")) for source, size in typed.items()}
        except BadValue as error:
            raise BadValue(error.cause, error.remedy, "errors") from None
        entry = validate(data | {"errors": errors})
        for source, size in typed.items():
            if "%" in str(size):
                entry.percentages[source] = to_signed_size(in_units(size, 1))
        return entry

    @property
    def is_planned(self) -> bool:
        return self.__pydantic_private__["_is_planned"]  # type: ignore[index]

    @model_validator(mode="wrap")
    @classmethod
    def _stand_in_if_planned(cls, data: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        is_empty = isinstance(data, dict) and all(data.get(key) is None for key in KINDS)
        has_matrix = (info.context or {}).get("has_covariances")
        if not is_empty or "table" in data or not ("count" in data or data.get("errors") or has_matrix):
            return validate(data)
        entry = validate(data | {"count" if "count" in data else "value": 1.0})
        entry._is_planned = True
        return entry

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key in KINDS if getattr(self, key) is not None]
        if not given:
            raise BadValue(
                "the key 'value' is missing or empty", "Add it, or a 'count' or a 'table'; or only 'errors', to plan it"
            )
        if len(given) > 1:
            raise BadValue(f"it has both a '{given[0]}' and a '{given[1]}'", "Keep one", given[1])
        if self.table is None:
            if idle := [key for key in ("columns", "holds", "dof", "period") if getattr(self, key) is not None]:
                raise BadValue(f"'{idle[0]}' belongs to a 'table'", "Remove it", idle[0])
            if len(self.theories) > 1:
                raise BadValue("only a table can have two theories", "Give one, in quotes if it has a comma", "theory")
        elif self.holds is None:
            raise BadValue(
                "a table must say what it 'holds'", "Add holds: chi2, nll (-ln L), likelihood or p_value (1-CL)"
            )
        elif self.columns is not None and len(self.columns) != len(self.theories) + 1:
            cause = f"'columns' has {len(self.columns)} entries, where {len(self.theories) + 1} are expected"
            raise BadValue(cause, "Give the column of each theory, and then that of the value", "columns")
        elif self.errors:
            raise BadValue(
                "a table already includes all its errors", "Remove 'errors', or add a parameter to the theory", "errors"
            )
        elif self.dof and self.holds != "p_value":
            raise BadValue(f"'dof' belongs to a p_value, and this table holds {self.holds}", "Remove it", "dof")
        if self.count is not None and self.unit == DEGREES:
            raise BadValue("a count is not an angle", "Remove the unit", "unit")
        return self
