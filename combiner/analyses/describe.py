"""What the catalogue holds and what one file says, as results. Nothing here is fitted, so their seed is always 0."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from combiner.analyses.pictures import Tabulated, tables_of
from combiner.analyses.reproduce import Published, published_of
from combiner.analyses.results import Array, Result
from combiner.inputs.parameter import Parameter
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import Declaration, MeasurementDeclaration
from combiner.inputs.selectors import Tags, retagged
from combiner.model.model import Model
from combiner.model.subsets import tags_in_row
from combiner.output.blocks import one_line
from combiner.output.catalogue import description_summary, listing_summary
from combiner.output.figures.options import Figure, FigureKeywords
from combiner.output.frames import DataFrame, data_frame
from combiner.output.provenance import audit_lines, checking_lines, status_lines, verdict_counts

_HEADING_KEYS = ("title", "experiment", "reference", "journal", "year", "doi", "inspire", "status")


@dataclass(frozen=True)
class FileSummary:
    """A summary of one input file.

    id: the file's id.
    kind: `measurement`, `combination` or `parameterisation`.
    path: where the file is.
    title, experiment, reference: as the file states them.
    checked: whether the numbers were read in the original paper: `yes`, `partly` or `no`.
    aliases: the file's other ids.
    observables: a measurement's number of observables.
    journal, year, doi, inspire: the details of the publication.
    status: how the file relates to published work, such as `reconstruction` or `stand-in`.
    corrected_by: the id of a file that corrects this one.
    tags: the tags that apply to the whole measurement.
    audit: the number of observables with each verdict of the audit.
    """

    id: str
    kind: str
    path: str
    title: str | None = None
    experiment: str | None = None
    reference: str | None = None
    checked: str | None = None
    aliases: tuple[str, ...] = ()
    observables: int | None = None
    journal: str | None = None
    year: int | None = None
    doi: str | None = None
    inspire: str | None = None
    status: str | None = None
    corrected_by: str | None = None
    tags: dict[str, str | tuple[str, ...]] = field(default_factory=dict)
    audit: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Listing(Result, summary=listing_summary):
    """A list of files of the catalogue.

    entries: a summary of each file.
    """

    kind: str = "listing"
    entries: tuple[FileSummary, ...]

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each file.

        >>> list(combiner.list_catalogue("belle_lhcb").to_frame())[:2]
        ['id', 'kind']
        """
        return data_frame(self, [asdict(entry) for entry in self.entries])


@dataclass(frozen=True)
class Measured:
    """One observable, as its file gives it.

    measurement: the id of its measurement.
    value: the measured value, or the position of a table's minimum. It is None if it depends on a blind parameter.
    errors: the upper and lower error from each source. A count or a table has none. Where the value is
        withheld, so are its percentages.
    error: the total error, with the upper and lower errors averaged.
    theory: its theory, as text.
    unit, latex: its unit and its LaTeX label.
    shape: for a count or a table, a description of its likelihood.
    tags: its tags.
    """

    measurement: str
    value: float | None
    errors: dict[str, tuple[float, float]]
    error: float
    theory: str
    unit: str | None = None
    latex: str | None = None
    shape: str | None = None
    tags: dict[str, str | tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Correlated:
    """The correlations of one error source.

    source: the name of the error source.
    observables: the observables of the rows and columns.
    matrix: the correlation coefficients.
    between: whether these are correlations between measurements, and not those within one.
    """

    source: str
    observables: tuple[str, ...]
    matrix: Array
    between: bool = False


@dataclass(frozen=True)
class Declared:
    """A parameter, as the files declare it.

    start: the first guess.
    range: the plausible values.
    limits: the physical limits, with None for an open side.
    unit, latex: its unit and its LaTeX label.
    aliases: its other names.
    """

    start: float | None
    range: tuple[float, float] | None
    limits: tuple[float | None, float | None]
    unit: str | None = None
    latex: str | None = None
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Description(Result, summary=description_summary):
    """The content of a measurement, a combination or a parameterisation.

    file: a summary of the file itself.
    notes: the file's notes.
    references: the file's own lists of ids and names, by their key, such as `uses`.
    measurements: a summary of each measurement.
    observables: the observables, by `measurement:observable`.
    correlations: the correlation matrices.
    normalised: the lists of observables that each have a constant sum.
    excluded: the measurements and observables that a combination leaves out.
    parameters: the declaration of each parameter.
    fixed: the values of the fixed parameters.
    within: the regions to which parameters are restricted.
    definitions: the expression of each definition.
    groups: the members of each group of arguments.
    suppliers: the parameterisations that can complete a measurement's theory, each with the parameters that it adds.
    published: the published results that the file records.
    tables: each tabulated likelihood with its interpolation, unless it depends on a blind parameter.
    audit: sentences on how well the numbers were checked.
    standing: sentences on how a combination relates to published work.
    """

    kind: str = "description"
    file: FileSummary
    notes: str | None = None
    references: dict[str, tuple[str, ...]]
    measurements: tuple[FileSummary, ...] = ()
    observables: dict[str, Measured] = field(default_factory=dict)
    correlations: tuple[Correlated, ...] = ()
    normalised: tuple[tuple[str, ...], ...] = ()
    excluded: tuple[str, ...] = ()
    parameters: dict[str, Declared]
    fixed: dict[str, float] = field(default_factory=dict)
    within: dict[str, tuple[float, float]] = field(default_factory=dict)
    definitions: dict[str, str]
    groups: dict[str, dict[str, str]]
    suppliers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    published: dict[str, Published] = field(default_factory=dict)
    tables: dict[str, Tabulated] = field(default_factory=dict)
    audit: tuple[str, ...] = ()
    standing: tuple[str, ...] = ()

    def plot(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure of each tabulated likelihood with its interpolation. Raises `InputError` if there is none.

        >>> curve = {"table": [[x, x**2] for x in range(-3, 4)], "holds": "chi2", "theory": "a"}
        >>> combiner.Measurement("m", parameters={"a": {}}, observables={"x": curve}).save("m.yaml")
        >>> figure = combiner.describe("m.yaml").plot()
        """
        from combiner.output.figures.tabulated import plot_tables

        return plot_tables(self.tables, self.blind, **options)


def summary_of(declaration: Declaration, used: Iterable[str] | None = None) -> FileSummary:
    """`used` are the observables whose verdicts to count; by default all."""
    stated: dict[str, Any] = {key: getattr(declaration, key, None) for key in _HEADING_KEYS}
    aliases = tuple(getattr(declaration, "aliases", ()))
    summary = FileSummary(
        declaration.id, declaration.kind, str(declaration.origin.path or ""), aliases=aliases, **stated
    )
    if not isinstance(declaration, MeasurementDeclaration):
        return summary
    return replace(
        summary,
        observables=len(declaration.observables),
        checked=declaration.checked,
        corrected_by=declaration.corrected_by,
        tags=_as_written(retagged({}, declaration.tags)),
        audit=verdict_counts(declaration, declaration.observables if used is None else used),
    )


def _as_written(tags: Tags) -> dict[str, str | tuple[str, ...]]:
    return {tag: values[0] if len(values) == 1 else values for tag, values in tags.items()}


def describe_file(declaration: Declaration, parameters: Iterable[Parameter]) -> Description:
    """What a file of any kind says itself, with the merged declarations of some parameters."""
    keys = ("include", "uses", "needs", "supersedes", "overlaps", "made_from", "only", "external")
    return Description(
        title=declaration.title or declaration.id,
        file=summary_of(declaration),
        notes=declaration.notes,
        references={key: tuple(names) for key in keys if (names := getattr(declaration, key, ()))},
        parameters={parameter.name: _declared(parameter) for parameter in parameters},
        definitions={name: one_line(entry.expression) for name, entry in declaration.define.items()},
        groups=declaration.groups,
        published=published_of(declaration),
        audit=tuple(audit_lines(getattr(declaration, "audit", ()))),
    )


def describe_model(target: Declaration, model: Model) -> Description:
    """A measurement or a combination, with all that its model holds."""
    observables = {
        o.key: Measured(
            o.measurement,
            None if o.key in model.withheld else o.value,
            dict(o.quoted_errors(o.key in model.withheld)),
            replace(o, errors=o.quoted_errors(o.key in model.withheld)).error,
            one_line(o.theory.text),
            o.unit,
            o.latex,
            o.description or None,
            _as_written(tags_in_row(model, row)),
        )
        for row, o in enumerate(model.observables)
    }
    used = (p for name, p in model.parameters.items() if name in model.columns or name in model.fixed)
    described = describe_file(target, used)
    if target.kind == "combination":
        described = replace(described, audit=tuple(checking_lines(model)), standing=tuple(status_lines(model)))
    kept = {name: [o.name for o in model.observables if o.measurement == name] for name in model.measurements}
    return replace(
        described,
        digest=model.digest,
        warnings=(*model.notices, *model.subset.remarks),
        auxiliary=model.auxiliary,
        asymmetric=model.rules,
        measurements=tuple(summary_of(model.declarations[name], kept[name]) for name in model.measurements),
        observables=observables,
        correlations=tuple(_correlations(model, observables)),
        normalised=model.normalised,
        tables=tables_of(model),
        excluded=tuple(_excluded(model, observables)),
        fixed=dict(model.fixed),
        within=dict(model.within),
    )


def _declared(parameter: Parameter) -> Declared:
    low, high = (end if math.isfinite(end) else None for end in parameter.limits)
    return Declared(parameter.start, parameter.range, (low, high), parameter.unit, parameter.latex, parameter.aliases)


def _correlations(model: Model, observables: dict[str, Measured]) -> Iterator[Correlated]:
    for correlation in model.correlations:
        kept = [place for place, key in enumerate(correlation.keys) if key in observables]
        keys = tuple(correlation.keys[place] for place in kept)
        matrix = correlation.matrix[np.ix_(kept, kept)]
        if np.triu(matrix, 1).any():
            yield Correlated(correlation.source, keys, matrix, len({observables[key].measurement for key in keys}) > 1)


def _excluded(model: Model, observables: dict[str, Measured]) -> Iterator[str]:
    for name, declaration in model.declarations.items():
        if name not in model.measurements:
            yield name
            continue
        keys = (str(ObservableKey(name, observable)) for observable in declaration.observables)
        yield from (key for key in keys if key not in observables and f"{key}[1]" not in observables)
