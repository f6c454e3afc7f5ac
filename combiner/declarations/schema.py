"""What a declaration may hold (format 1). Checks that need more than one entry belong to the model.

A new key of the format is a new field here. The model keeps the declarations, so every analysis can then read it.
"""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from combiner.declarations.field_types import (
    Doi,
    Id,
    InspireId,
    Label,
    Limits,
    Name,
    Number,
    PdgId,
    Range,
    SignedSize,
    Size,
    Unit,
    Year,
)
from combiner.declarations.fields import DEGREES, BadValue, Rule, in_units, is_number, plain_signs
from combiner.declarations.origin import Origin
from combiner.declarations.values import read_printed
from combiner.errors import Location

FORMAT = 1
# An observable has exactly one of these keys, which says what kind it is.
KINDS = ("value", "count", "table")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

Verdict: TypeAlias = Literal["confirmed", "refitted", "same-source", "doubted", "unconfirmed"]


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


class ParameterEntry(Entry):
    start: Number | None = None
    range: Range | None = None
    limits: Limits | None = None
    unit: Unit | None = None
    latex: Label | None = None
    aliases: list[Name] = Field(default_factory=list)
    prior: str | None = None


class DefinitionEntry(Entry):
    expression: str
    unit: Unit | None = None
    latex: Label | None = None
    range: Range | None = None


def _short_for(key: str, written: Any) -> BeforeValidator:
    """Lets an entry be written as the value of its one main key."""
    return BeforeValidator(
        lambda data: {key: data} if isinstance(data, str | list) else data, json_schema_input_type=written
    )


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


Cells: TypeAlias = str | list[str | list[str | None]]


def _to_cells(data: Any) -> Any:
    rows = data if isinstance(data, list) else [data]
    cells = (cell for row in rows for cell in (row if isinstance(row, list) else [row]))
    if None in rows or not all(cell is None or isinstance(cell, str) for cell in cells):
        raise BadValue("this is not a matrix", "Give a list of rows, a block of text after '|', or a CSV file's name")
    return data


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


class PdgEntry(Entry):
    """Where the Particle Data Group lists an observable, times `factor`. `sources` are the errors that it lists."""

    id: PdgId
    factor: Number = 1.0
    place: Literal["listing", "footnote", "average"] = "listing"
    sources: list[str] = Field(default_factory=list)


class ObservableEntry(ValueEntry):
    """A `value` with errors, a `count` or a `table`. An error with a minus sign is two negative sizes."""

    value: Annotated[Number, WithJsonSchema({"type": ["number", "string"]})] | None = None  # type: ignore[assignment]
    errors: Annotated[dict[str, SignedSize], AfterValidator(_signs_make_sense)] = Field(default_factory=dict)
    count: Annotated[Number, AfterValidator(_not_negative)] | None = None
    table: Annotated[Cells, BeforeValidator(_to_cells)] | None = None
    holds: Literal["chi2", "nll", "likelihood", "p_value"] | None = None
    period: Annotated[Number, Field(gt=0, le=360)] | None = None
    theory: Annotated[str | list[str], BeforeValidator(_to_theories)]
    latex: Label | None = None
    tags: dict[Name, str | None] = Field(default_factory=dict)
    pdg: Annotated[PdgEntry, _short_for("id", str | PdgEntry)] | None = None

    @property
    def theories(self) -> list[str]:
        return [self.theory] if isinstance(self.theory, str) else self.theory

    @property
    def measured(self) -> tuple[str, Any]:
        """The key that says what kind it is, and what that key holds."""
        return next((key, getattr(self, key)) for key in KINDS if getattr(self, key) is not None)

    @model_validator(mode="before")
    @classmethod
    def _resolve_percentages(cls, data: Any) -> Any:
        """An error of `10%` becomes that share of the value. With a count it stays a fraction."""
        if not isinstance(data, dict) or not isinstance(data.get("errors"), dict):
            return data
        if data.get("value") is None and data.get("count") is None:
            return data
        try:
            return data | {"errors": {s: in_units(size, data.get("value")) for s, size in data["errors"].items()}}
        except BadValue as error:
            raise BadValue(error.cause, error.remedy, "errors") from None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key in KINDS if getattr(self, key) is not None]
        if not given:
            raise BadValue("the key 'value' is missing or empty", "Add it, or a 'count' or a 'table'")
        if len(given) > 1:
            raise BadValue(f"it has both a '{given[0]}' and a '{given[1]}'", "Keep one", given[1])
        if self.table is None:
            if idle := [key for key in ("holds", "period") if getattr(self, key) is not None]:
                raise BadValue(f"'{idle[0]}' belongs to a 'table'", "Remove it", idle[0])
            if len(self.theories) > 1:
                raise BadValue("only a table can have two theories", "Give one, in quotes if it has a comma", "theory")
        elif self.holds is None:
            raise BadValue(
                "a table must say what it 'holds'", "Add holds: chi2, nll (-ln L), likelihood or p_value (1-CL)"
            )
        elif self.errors:
            raise BadValue(
                "a table already includes all its errors", "Remove 'errors', or add a parameter to the theory", "errors"
            )
        elif self.unit and len(self.theories) > 1:
            raise BadValue(
                "a table in two variables cannot have a 'unit'", "Remove it: angles are in degrees anyway", "unit"
            )
        if self.count is not None and self.unit == DEGREES:
            raise BadValue("a count is not an angle", "Remove the unit", "unit")
        return self


class CorrelateEntry(Entry):
    """Correlates a source between the observables of different measurements that `between` and `same` allow."""

    source: str
    rho: Annotated[Number, Field(ge=-1, le=1)]
    between: tuple[str, str] | None = None
    same: Annotated[
        list[str],
        BeforeValidator(lambda one: [one] if isinstance(one, str) else one, json_schema_input_type=str | list[str]),
    ] = Field(default_factory=list)


class AuditEntry(Entry):
    """A comparison with another source. If it names nothing, it is about all observables that no other entry names."""

    verdict: Verdict
    source: str | None = None
    observables: list[str] = Field(default_factory=list)
    correlations: list[str] = Field(default_factory=list)
    by: str | None = None
    notes: str | None = None


class PublishedEntry(ValueEntry):
    method: Literal["prob", "plugin", "feldman-cousins"] | None = None
    notes: str | None = None


def _to_phrase(text: str) -> str:
    if not text.strip():
        raise BadValue("the phrase is empty", "Give a few words of your own")
    return text


class BlindEntry(Entry):
    """The hidden offset follows from the `phrase`, and is one to two times `scale` in size."""

    phrase: Annotated[str, AfterValidator(_to_phrase)]
    scale: Annotated[Number, Field(gt=0, lt=1e300)] | None = None


def _names_a_parameter(blind: dict[str, BlindEntry]) -> dict[str, BlindEntry]:
    if not blind:
        raise BadValue("'blind' names no parameter", "Write 'blind: {NAME: a phrase}', or remove it")
    return blind


def _to_table_file(name: str) -> str:
    if not name.lower().endswith(TABLE_SUFFIXES):
        raise BadValue(f"'{name}' does not end in {' or '.join(TABLE_SUFFIXES)}", "Save the matrix as CSV")
    return name


class MatrixEntry(Entry):
    """A matrix as rows or as pasted text, or in a file beside this one. Its cells stay text until it is used."""

    matrix: Annotated[Cells, BeforeValidator(_to_cells)] | None = None
    file: Annotated[str, AfterValidator(_to_table_file)] | None = None
    percent: bool = False

    @model_validator(mode="after")
    def _one_place(self) -> "MatrixEntry":
        if (self.matrix is None) == (self.file is None):
            raise BadValue("a matrix needs either 'matrix' or 'file'", "Give one of the two")
        return self


class SquareMatrixEntry(MatrixEntry):
    """`labels` names the observables of its rows and columns, in order."""

    labels: list[str] = Field(default_factory=list)


class CrossCorrelationEntry(MatrixEntry):
    source: str
    rows: list[str] = Field(min_length=1)
    columns: list[str] = Field(min_length=1)


def _distinct(sources: list[str]) -> list[str]:
    if len(set(sources)) < len(sources):
        raise BadValue("a source is named twice", "Give each error its own name")
    return sources


Defined = Annotated[DefinitionEntry, _short_for("expression", str | DefinitionEntry)]
Published = Annotated[PublishedEntry, _short_for("value", str | PublishedEntry)]
Blinded = Annotated[BlindEntry, _short_for("phrase", str | BlindEntry)]
Matrix = Annotated[SquareMatrixEntry, _short_for("matrix", Cells | SquareMatrixEntry)]


class Declaration(Entry):
    """A parameterisation, with the keys that measurements and combinations have too."""

    kind: ClassVar[str] = "parameterisation"
    _origin: Origin = PrivateAttr()

    format: Literal["1"] | None = None
    id: Id = ""
    title: str | None = None
    label: Label | None = None
    reference: str | None = None
    journal: str | None = None
    doi: Doi | None = None
    inspire: InspireId | None = None
    year: Year | None = None
    experiment: str | None = None
    notes: str | None = None
    uses: list[str] = Field(default_factory=list)
    parameters: dict[Name, ParameterEntry] = Field(default_factory=dict)
    define: dict[str, Defined] = Field(default_factory=dict)
    groups: dict[Name, dict[Name, str]] = Field(default_factory=dict)
    blind: Annotated[dict[Name, Blinded], AfterValidator(_names_a_parameter)] = Field(default_factory=dict)

    @property
    def origin(self) -> Origin:
        return self.__pydantic_private__["_origin"]  # type: ignore[index]  # `self._origin` is ten times slower

    def at(self, *entry: str | int) -> Location:
        return self.origin.at(*entry)

    def placed(self, origin: Origin, name: str) -> Self:
        """A copy with this origin, and `name` as its id."""
        copy = self.model_copy(update={"id": name})
        copy._origin = origin
        return copy

    # Two declarations with the same content are still two, and would count double.
    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


class MeasurementDeclaration(Declaration):
    kind: ClassVar[str] = "measurement"

    sources: Annotated[list[str], AfterValidator(_distinct)] = Field(default_factory=list)
    observables: dict[str, ObservableEntry] = Field(min_length=1)
    correlations: dict[str, Matrix] = Field(default_factory=dict)
    covariances: dict[str, Matrix] = Field(default_factory=dict)
    normalised: list[list[str]] = Field(default_factory=list)
    asymmetric: Rule | None = None
    multiplicative: Annotated[list[str], AfterValidator(_distinct)] = Field(default_factory=list)
    supersedes: list[str] = Field(default_factory=list)
    overlaps: list[str] = Field(default_factory=list)
    made_from: list[str] = Field(default_factory=list)
    needs: list[Name] = Field(default_factory=list)
    aliases: list[str] = Field(default_factory=list)
    tags: dict[Name, str | None] = Field(default_factory=dict)
    checked: Literal["yes", "partly", "no"] | None = None
    audit: list[AuditEntry] = Field(default_factory=list)
    status: Literal["stand-in"] | None = None
    corrected_by: str | None = None
    published: dict[Name, Published] = Field(default_factory=dict)

    @property
    def error_sources(self) -> set[str]:
        """The error sources that the file names, in its errors or by a covariance."""
        return set(self.covariances).union(*(entry.errors for entry in self.observables.values()))


class CombinationDeclaration(Declaration):
    kind: ClassVar[str] = "combination"

    measurements: list[str] = Field(default_factory=list)
    include: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    fix: dict[Name, Number | None] = Field(default_factory=dict)
    within: dict[Name, Range | None] = Field(default_factory=dict)
    correlate: list[CorrelateEntry] = Field(default_factory=list)
    cross_correlations: list[CrossCorrelationEntry] = Field(default_factory=list)
    asymmetric: Rule | None = None
    allow_overlap: list[tuple[str, str]] = Field(default_factory=list)
    only: list[str] = Field(default_factory=list)
    external: list[str] = Field(default_factory=list)
    aliases: list[str] = Field(default_factory=list)
    status: Literal["reconstruction", "approximation", "unofficial"] | None = None
    published: dict[Name, Published] = Field(default_factory=dict)


SCHEMAS = {schema.kind: schema for schema in (MeasurementDeclaration, CombinationDeclaration, Declaration)}
# The folder of each kind in a catalogue.
FOLDERS = {kind: f"{kind}s" for kind in SCHEMAS}
