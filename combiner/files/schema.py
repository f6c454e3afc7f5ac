"""What a file may hold (format 1). Checks that need more than one entry belong to the model."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from combiner.files.fields import Label, Limits, Name, Number, Range, Size, Unit

FORMAT = 1

Rule: TypeAlias = Literal["mean", "split"]
Matrix: TypeAlias = list[list[Number]]


class Entry(BaseModel):
    """A mapping with known keys only. A key left empty counts as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class ParameterEntry(Entry):
    start: Number | None = None
    range: Range | None = None
    limits: Limits | None = None
    unit: Unit | None = None
    latex: Label | None = None
    aliases: list[Name] = Field(default_factory=list)


class DefinitionEntry(Entry):
    expression: str
    unit: Unit | None = None
    latex: Label | None = None
    range: Range | None = None


def _bare_expression(data: Any) -> Any:
    return {"expression": data} if isinstance(data, str) else data


class ValueEntry(Entry):
    value: Number
    errors: dict[str, Size] = Field(default_factory=dict)


class ObservableEntry(ValueEntry):
    theory: str
    unit: Unit | None = None
    latex: Label | None = None


class PublishedEntry(ValueEntry):
    notes: str | None = None


class CrossCorrelationEntry(Entry):
    source: str
    rows: list[str]
    columns: list[str]
    matrix: Matrix


class ParameterisationFile(Entry):
    """The keys that any file may have."""

    format: Literal["1"] | None = None
    title: str | None = None
    reference: str | None = None
    experiment: str | None = None
    notes: str | None = None
    uses: list[str] = Field(default_factory=list)
    parameters: dict[Name, ParameterEntry] = Field(default_factory=dict)
    define: dict[str, Annotated[DefinitionEntry, BeforeValidator(_bare_expression)]] = Field(default_factory=dict)
    groups: dict[Name, dict[Name, str]] = Field(default_factory=dict)


class MeasurementFile(ParameterisationFile):
    observables: dict[str, ObservableEntry] = Field(min_length=1)
    correlations: dict[str, Matrix] = Field(default_factory=dict)
    covariances: dict[str, Matrix] = Field(default_factory=dict)
    normalised: list[list[str]] = Field(default_factory=list)
    supersedes: list[str] = Field(default_factory=list)
    overlaps: list[str] = Field(default_factory=list)
    needs: list[Name] = Field(default_factory=list)
    aliases: list[str] = Field(default_factory=list)
    checked: Literal["yes", "partly", "no"] | None = None
    published: dict[Name, PublishedEntry] = Field(default_factory=dict)


class CombinationFile(ParameterisationFile):
    measurements: list[str] = Field(default_factory=list)
    include: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    fix: dict[Name, Number | None] = Field(default_factory=dict)
    within: dict[Name, Range | None] = Field(default_factory=dict)
    cross_correlations: list[CrossCorrelationEntry] = Field(default_factory=list)
    asymmetric: Rule | None = None
    allow_overlap: list[tuple[str, str]] = Field(default_factory=list)
    published: dict[Name, PublishedEntry] = Field(default_factory=dict)
