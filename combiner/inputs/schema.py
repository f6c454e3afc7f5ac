"""What a declaration may hold (format 1). Checks that need more than one entry belong to the model.

A new key of the format is a new field here. The model keeps the declarations, so every analysis can then read it.
"""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
)

from combiner.errors import Location
from combiner.inputs.entry import Entry, short_for
from combiner.inputs.field_types import (
    Doi,
    Id,
    InspireId,
    Label,
    Limits,
    Name,
    Number,
    ParameterName,
    Range,
    Unit,
    Year,
)
from combiner.inputs.fields import BadValue, Rule
from combiner.inputs.matrix_entry import Cells, CrossCorrelationEntry, SquareMatrixEntry
from combiner.inputs.observable_entry import ObservableEntry, ValueEntry
from combiner.inputs.origin import Origin

FORMAT = 1

Verdict: TypeAlias = Literal["confirmed", "refitted", "same-source", "doubted", "unconfirmed", "recalled"]


class ParameterEntry(Entry):
    start: Number | None = None
    range: Range | None = None
    limits: Limits | None = None
    unit: Unit | None = None
    latex: Label | None = None
    aliases: list[Name] = Field(default_factory=list)
    prior: str | None = None
    private: bool = False
    of_interest: bool | None = None


class DefinitionEntry(Entry):
    expression: str
    unit: Unit | None = None
    latex: Label | None = None
    range: Range | None = None
    replaces: bool = False


def _two_names(names: tuple[str, str]) -> tuple[str, str]:
    if names[0] == names[1]:
        raise BadValue("a plane names one variable twice", "Name two different ones")
    return names


class PlaneEntry(Entry):
    """How a scan in two `variables` is drawn. `range` is its subsets' frame, and `outline` a polygon's corners."""

    variables: Annotated[tuple[str, str], AfterValidator(_two_names)]
    range: tuple[Range, Range] | None = None
    equal: bool = False
    outline: list[tuple[Number, Number] | Literal["best"]] = Field(default_factory=list)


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


def _distinct(sources: list[str]) -> list[str]:
    if len(set(sources)) < len(sources):
        raise BadValue("a source is named twice", "Give each error its own name")
    return sources


Defined = Annotated[DefinitionEntry, short_for("expression", str | DefinitionEntry)]
Published = Annotated[PublishedEntry, short_for("value", str | PublishedEntry)]
Blinded = Annotated[BlindEntry, short_for("phrase", str | BlindEntry)]
Matrix = Annotated[SquareMatrixEntry, short_for("matrix", Cells | SquareMatrixEntry)]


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
    labels: dict[Name, dict[str, Label]] = Field(default_factory=dict)
    planes: list[PlaneEntry] = Field(default_factory=list)
    blind: Annotated[dict[ParameterName, Blinded], AfterValidator(_names_a_parameter)] = Field(default_factory=dict)

    @property
    def origin(self) -> Origin:
        return self.__pydantic_private__["_origin"]  # type: ignore[index]  # `self._origin` is ten times slower

    @property
    def private_names(self) -> dict[str, str]:
        """For each name and alias of a private parameter, what the model calls that: `MEASUREMENT:name`."""
        private = (name for name, entry in self.parameters.items() if entry.private and self.kind == "measurement")
        return {own: f"{self.id}:{name}" for name in private for own in (*self.parameters[name].aliases, name)}

    @property
    def declared(self) -> dict[str, str]:
        """The keys of `parameters`, by what the model calls them."""
        private = self.private_names
        return {private.get(name, name): name for name in self.parameters}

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
    tags: dict[Name, str | list[str] | None] = Field(default_factory=dict)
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
    parameters: dict[ParameterName, ParameterEntry] = Field(default_factory=dict)
    fix: dict[ParameterName, Number | None] = Field(default_factory=dict)
    within: dict[ParameterName, Range | None] = Field(default_factory=dict)
    correlate: list[CorrelateEntry] = Field(default_factory=list)
    cross_correlations: list[CrossCorrelationEntry] = Field(default_factory=list)
    asymmetric: Rule | None = None
    allow_overlap: list[tuple[str, str]] = Field(default_factory=list)
    only: list[str] = Field(default_factory=list)
    external: list[str] = Field(default_factory=list)
    tags: dict[str, dict[Name, str | list[str] | None]] = Field(default_factory=dict)
    aliases: list[str] = Field(default_factory=list)
    status: Literal["reconstruction", "approximation", "unofficial"] | None = None
    published: dict[ParameterName, Published] = Field(default_factory=dict)
    # Its entries take the keywords of the analyses, so `api/recipe` reads them.
    report: dict[str, Any] = Field(default_factory=dict)


SCHEMAS = {schema.kind: schema for schema in (MeasurementDeclaration, CombinationDeclaration, Declaration)}
# The folder of each kind in a catalogue.
FOLDERS = {kind: f"{kind}s" for kind in SCHEMAS}


# Each file, and for each that it refers to, where that is written and what `Catalogue.shadowing` says about it.
Files: TypeAlias = dict[Declaration, dict[Declaration, tuple[Location | None, Sequence[str]]]]
