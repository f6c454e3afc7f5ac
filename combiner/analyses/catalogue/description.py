"""What `show` says about a file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np

from combiner.analyses.catalogue.listing import FileSummary, measurements_table
from combiner.analyses.catalogue.reproduce import Published, published_text
from combiner.analyses.pictures import Tabulated, plot_tables
from combiner.analyses.results import Array, Result, figure_method
from combiner.arguments import several
from combiner.errors import listed
from combiner.inputs.references import ObservableKey
from combiner.render.blocks import Table, TextBlock, paragraph
from combiner.render.lazy import Figure
from combiner.render.numbers import in_full, on_scale, plain
from combiner.render.options import FigureKeywords
from combiner.render.provenance import STATUS

_MOST_COLUMNS = 30
_STRONGEST = 10
_CHECKED = {
    "yes": "yes, the numbers were read in the original",
    "partly": "partly, the notes say which numbers were read in the original",
    "no": "no, the numbers were not checked against the original",
    None: "not stated",
}
_SKETCH_WIDTH, _SKETCH_HEIGHT = 61, 13
# From the minimum outwards, a mark for each sigma.
_MARKS = "#+. "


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
    is_planned: whether it has no value yet.
    percentages: where there is no `value`, the upper and lower errors that were given in percent.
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
    is_planned: bool = False
    percentages: dict[str, tuple[float, float]] = field(default_factory=dict)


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
class Description(Result):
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

    @figure_method
    def plot(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure of each tabulated likelihood with its interpolation. Raises `InputError` if there is none.

        >>> curve = {"table": [[x, x**2] for x in range(-3, 4)], "holds": "chi2", "theory": "a"}
        >>> combiner.Measurement("m", parameters={"a": {}}, observables={"x": curve}).save("m.yaml")
        >>> figure = combiner.describe("m.yaml").plot()
        """

        return plot_tables(self.tables, self.blind, **options)

    def _text(self) -> list[TextBlock]:
        blocks: list[TextBlock] = [_heading(self)]
        blocks += [paragraph(line) for line in (self.notes or "").splitlines() if line.strip()]
        if self.audit:
            blocks.append("\n".join(["Audit", *(paragraph(line, "  ", "    ") for line in self.audit)]))
        if self.file.kind == "combination":
            counts = Counter(entry.measurement for entry in self.observables.values())
            blocks.append(measurements_table(self.measurements, counts))
        if self.observables:
            blocks += _observable_blocks(self)
        if self.parameters:
            blocks.append(_parameters_table(self))
        if self.suppliers:
            lines = [f"  {name} adds {', '.join(added) or 'no parameter'}" for name, added in self.suppliers.items()]
            blocks.append("\n".join(["To be fitted, it needs a combination that uses one of these:", *lines]))
        if self.groups:
            rows = [[name, ", ".join(map(" = ".join, group.items()))] for name, group in self.groups.items()]
            blocks.append(Table(["group", "arguments"], rows))
        if self.definitions:
            lines = [paragraph(f"{name} = {text}", "  ", "      ") for name, text in self.definitions.items()]
            blocks.append("\n".join(["Definitions", *lines]))
        if self.published:
            blocks.append(
                Table(["published", "value"], [[name, published_text(e)] for name, e in self.published.items()])
            )
            blocks += [paragraph(entry.notes) for entry in self.published.values() if entry.notes]
        return blocks


def _heading(described: Description) -> str:
    file = described.file
    facts = {file.kind: file.id, "aliases": ", ".join(file.aliases), "experiment": file.experiment}
    facts |= {"reference": file.reference, "journal": file.journal, "year": str(file.year or ""), "doi": file.doi}
    facts |= {"inspire": file.inspire, "tags": _tags(file.tags)}
    facts["status"] = STATUS[file.status] if file.status else " ".join(described.standing)
    facts["corrected by"] = file.corrected_by
    facts["checked"] = _CHECKED[file.checked] if file.kind == "measurement" else None
    if file.kind == "combination":
        counts = Counter(measurement.checked for measurement in described.measurements)
        facts["checked"] = ", ".join(f"{key or 'not stated'}: {counts[key]}" for key in _CHECKED if counts[key])
    facts |= {key: ", ".join(names) for key, names in described.references.items()} | {"file": file.path}
    facts = {key: text for key, text in facts.items() if text}
    width = max(len(file.kind), *map(len, facts)) + 2
    lines = [paragraph(text, f"  {key:<{width}}", " " * (width + 2)) for key, text in facts.items() if text]
    return "\n".join([described.title, *lines])


def _tags(tags: Mapping[str, str | Sequence[str]]) -> str:
    return ", ".join(f"{tag}={value}" for tag, values in tags.items() for value in several(values))


def _observable_blocks(described: Description) -> Iterator[TextBlock]:
    several = described.file.kind == "combination"
    names = {
        key: key if several else ObservableKey.parse(key, [described.file.id]).name for key in described.observables
    }
    yield _observables_table(described.observables, names, several)
    yield from (_table_sketch(name, table) for name, table in described.tables.items())
    yield from _tag_lines(described, names)
    if described.excluded:
        yield paragraph(f"Excluded: {', '.join(described.excluded)}", "", "  ")
    if described.normalised:
        ends = [f"{names[keys[0]]} ... {names[keys[-1]]}" for keys in described.normalised if set(keys) <= set(names)]
        yield paragraph(
            f"Normalised lists, each with a constant sum: {', '.join(ends) or 'none is complete'}", "", "  "
        )
    shown = [entry for entry in described.correlations if entry.between or not several]
    for entry in shown:
        small = len(entry.observables) <= _MOST_COLUMNS and not several
        yield _triangle(entry, names) if small else _strongest(entry, names)
    if several:
        yield "For the correlations within a measurement, show that measurement."
    elif not shown and len(names) > 1 and not described.tables:
        yield "The observables are uncorrelated."


def _tag_lines(described: Description, names: Mapping[str, str]) -> Iterator[str]:
    """The values of a combination's tags, or the observables of a measurement whose tags differ."""
    values: dict[str, dict[str, list[str]]] = {}
    for key, entry in described.observables.items():
        for tag, value in ((tag, value) for tag, own_values in entry.tags.items() for value in several(own_values)):
            values.setdefault(tag, {}).setdefault(value, []).append(names[key])
    lines = []
    for tag, members in values.items():
        if described.file.kind == "combination":
            lines.append(f"{tag}: {'; '.join(f'{value} ({len(own)})' for value, own in sorted(members.items()))}")
        elif tag not in ("experiment", "year") or len(members) > 1:
            common = several(described.file.tags.get(tag, ()))
            lines += [f"{tag}={value}: {listed(own)}" for value, own in members.items() if value not in common]
    if lines:
        yield "\n".join(["Tags of the observables", *(paragraph(line, "  ", "    ") for line in lines)])


def _observables_table(observables: Mapping[str, Measured], names: Mapping[str, str], several: bool) -> Table:
    """A measurement's errors by source; those of a combination, which has many sources, in total."""
    named = (name for entry in observables.values() for name in (*entry.errors, *entry.percentages))
    sources = [] if several else list(dict.fromkeys(named))
    has_units = any(entry.unit for entry in observables.values())
    rows = []
    for key, entry in observables.items():
        row = [
            names[key],
            ("planned" if entry.is_planned else "withheld") if entry.value is None else in_full(entry.value),
        ]
        shares = {source: _size(sides, "%") for source, sides in entry.percentages.items()}
        row += [_size(entry.errors[source]) if source in entry.errors else shares.get(source, "") for source in sources]
        if several:
            row.append(", ".join([*[f"{entry.error:.3g}"] * bool(entry.errors), *shares.values()]))
        if has_units:
            row.append(entry.unit or "")
        rows.append([*row, f"{entry.theory}  ({entry.shape})" if entry.shape else entry.theory])
    errors, last = ["total error"] if several else sources, ["unit", "theory"] if has_units else ["theory"]
    return Table(["observable", "value", *errors, *last], rows, "lr" + "r" * len(errors))


def _size(sides: tuple[float, float], unit: str = "") -> str:
    up, down = (f"{side + 0.0:.10g}{unit}" for side in sides)
    return up if up == down else f"+{up} -{down}"


def _correlation(value: float) -> str:
    return plain(round(value, 4))


def _triangle(entry: Correlated, names: Mapping[str, str]) -> Table:
    size = len(entry.observables)
    rows = [
        [str(i + 1), names[key], *(_correlation(entry.matrix[i, j]) if j >= i else "" for j in range(size))]
        for i, key in enumerate(entry.observables)
    ]
    header = ["", "", *(str(j + 1) for j in range(size))]
    return Table(header, rows, "rl" + "r" * size, f"Correlations, {entry.source}")


def _strongest(entry: Correlated, names: Mapping[str, str]) -> Table:
    pairs = sorted(np.argwhere(np.triu(entry.matrix, 1)).tolist(), key=lambda pair: -abs(entry.matrix[*pair]))
    keys = [names[key] for key in entry.observables]
    rows = [[keys[i], keys[j], _correlation(entry.matrix[i, j])] for i, j in pairs[:_STRONGEST]]
    title = f"Correlations{' between measurements' if entry.between else ''}, {entry.source}"
    if len(pairs) > _STRONGEST:
        title += f": the strongest {_STRONGEST} of {len(pairs):,}; the JSON has all"
    return Table(["observable", "with", "correlation"], rows, "llr", title)


def _parameters_table(described: Description) -> Table:
    def remarks(name: str, entry: Declared) -> Iterator[str]:
        if name in described.fixed:
            yield f"fixed to {in_full(described.fixed[name])}"
        if name in described.within:
            yield f"within {_ends(described.within[name])}"
        if name in described.references.get("needs", ()):
            yield "needs another measurement"
        if entry.aliases:
            yield f"also called {listed(entry.aliases)}"

    rows = [
        [name, entry.unit or "", _ends(entry.range), _ends(entry.limits), "; ".join(remarks(name, entry))]
        for name, entry in described.parameters.items()
    ]
    return Table(["parameter", "unit", "range", "limits", ""], rows)


def _ends(pair: tuple[float | None, float | None] | None) -> str:
    if pair is None or pair == (None, None):
        return ""
    return f"[{', '.join('open' if end is None else in_full(end) for end in pair)}]"


def _axis_text(table: Tabulated, axis: int, place: int) -> str:
    return on_scale(table.fine[axis][place], np.ptp(table.fine[axis]))


def _table_sketch(name: str, table: Tabulated) -> str:
    """A curve's root of delta chi2 against its variable, or a map shaded by that root."""
    columns = np.linspace(0, len(table.fine[0]) - 1, _SKETCH_WIDTH).round().astype(int)
    sigmas = np.sqrt(np.maximum(np.nan_to_num(table.used[columns], nan=100), 0))
    if sigmas.ndim == 1:
        heights = np.arange(4, -0.5, -0.5)
        rows = ["".join(np.where(np.abs(sigmas - height) <= 0.25, "*", " ")) for height in heights]
        labels = ["" if height % 1 else f"{height:g} sigma" for height in heights]
        title = "the square root of delta chi2"
    else:
        lines = np.linspace(len(table.fine[1]) - 1, 0, _SKETCH_HEIGHT).round().astype(int)
        rows = ["".join(_MARKS[min(int(sigma), 3)] for sigma in sigmas[:, line]) for line in lines]
        labels = ["" if place % 6 else _axis_text(table, 1, line) for place, line in enumerate(lines)]
        title = f"the vertical axis is {table.variables[1]}; '#', '+' and '.' mark delta chi2 below 1, 4 and 9"
    margin, low, high = max(map(len, labels)), _axis_text(table, 0, 0), _axis_text(table, 0, -1)
    body = [f"{label:>{margin}} |{row}".rstrip() for label, row in zip(labels, rows, strict=True)]
    axis = f"{low}{table.variables[0].center(_SKETCH_WIDTH - len(low) - len(high))}{high}"
    return "\n".join(
        [
            f"{name} ({table.description}): {title}",
            *body,
            f"{'':{margin}} +{'-' * _SKETCH_WIDTH}",
            f"{'':{margin}}  {axis}",
        ]
    )
