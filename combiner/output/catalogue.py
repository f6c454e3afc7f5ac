"""What `list`, `show` and `reproduce` print."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from combiner.arguments import several
from combiner.errors import listed
from combiner.inputs.fields import DEFAULT_RULE
from combiner.inputs.references import ObservableKey
from combiner.output.blocks import Table, TextBlock
from combiner.output.numbers import fixed, in_full, on_scale, plain
from combiner.output.provenance import STATUS, short_counts
from combiner.output.summaries import piece_text, quote_piece

if TYPE_CHECKING:
    from combiner.analyses.describe import Correlated, Declared, Description, FileSummary, Listing, Measured
    from combiner.analyses.pictures import Tabulated
    from combiner.analyses.reproduce import Comparison, Published, Reproduction

_WIDTH = 110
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


def listing_summary(listing: Listing) -> list[TextBlock]:
    blocks: list[TextBlock] = []
    for kind in ("combination", "measurement", "parameterisation"):
        files = [file for file in listing.entries if file.kind == kind]
        if files and kind == "measurement":
            blocks.append(_measurements_table(files, {}))
        elif files:
            rows = [[file.id, file.reference or "", file.title or ""] for file in files]
            blocks.append(Table([kind, "reference", "title"], rows))
    return blocks or [f"Nothing in the catalogue matches '{listing.options.get('text', '')}'."]


def description_summary(described: Description) -> list[TextBlock]:
    blocks: list[TextBlock] = [_heading(described)]
    blocks += [_wrapped(line) for line in (described.notes or "").splitlines() if line.strip()]
    if described.audit:
        blocks.append("\n".join(["Audit", *(_wrapped(line, "  ", "    ") for line in described.audit)]))
    if described.file.kind == "combination":
        counts = Counter(entry.measurement for entry in described.observables.values())
        blocks.append(_measurements_table(described.measurements, counts))
    if described.observables:
        blocks += _observable_blocks(described)
    if described.parameters:
        blocks.append(_parameters_table(described))
    if described.suppliers:
        lines = [f"  {name} adds {', '.join(added) or 'no parameter'}" for name, added in described.suppliers.items()]
        blocks.append("\n".join(["To be fitted, it needs a combination that uses one of these:", *lines]))
    if described.groups:
        rows = [[name, ", ".join(map(" = ".join, group.items()))] for name, group in described.groups.items()]
        blocks.append(Table(["group", "arguments"], rows))
    if described.definitions:
        lines = [_wrapped(f"{name} = {text}", "  ", "      ") for name, text in described.definitions.items()]
        blocks.append("\n".join(["Definitions", *lines]))
    if described.published:
        blocks.append(Table(["published", "value"], [[name, _quoted(e)] for name, e in described.published.items()]))
        blocks += [_wrapped(entry.notes) for entry in described.published.values() if entry.notes]
    return blocks


def reproduction_summary(reproduction: Reproduction) -> list[TextBlock]:
    rows, notes = [], []
    for name, target in reproduction.targets.items():
        for place, (quantity, entry) in enumerate(target.quantities.items()):
            heading = ["", ""] if place else [name, f"{fixed(target.chi2, 2)}/{target.ndof}"]
            rows.append([*heading, quantity, *comparison_cells(entry)])
        said = [entry.published.notes for entry in target.quantities.values() if entry.published.notes]
        said += _method_notes(target.quantities)
        if target.local:
            said.append(f"This is a LOCAL result, {fixed(target.local.height, 2)} in chi2 above the global minimum.")
        if target.asymmetric not in (None, DEFAULT_RULE):
            said.append(f"Asymmetric errors: {target.asymmetric}.")
        if said:
            notes.append(_wrapped(f"{name}: {' '.join(said)}", "", "    "))
    header = ["target", "chi2/ndof", "quantity", "ours", "published", "shift", "also allowed"]
    legend = (
        "Unless noted, ours is the profile interval at 1 sigma (Prob). Angles are in degrees. "
        "The shift is our value minus the published one, in units of the published total error."
    )
    return [Table(header, rows, "lrlllr"), _wrapped(legend), *(["\n".join(notes)] if notes else [])]


def _method_notes(quantities: Mapping[str, Comparison]) -> Iterator[str]:
    for method, toys in dict.fromkeys((entry.method, entry.toys) for entry in quantities.values() if entry.toys):
        names = listed(name for name, entry in quantities.items() if entry.method == method)
        yield f"For {names}, ours uses the paper's method, {method.title()}, with {toys:,} toys at each point."
        if method == "feldman-cousins":
            yield (
                "The region's confidence level is chosen so that, for a Gaussian, its projection would be the 1 "
                "sigma interval."
            )


def comparison_cells(entry: Comparison) -> list[str]:
    """Ours, the paper's, the shift, and the other pieces of our interval."""
    first, *others = entry.intervals
    return [
        piece_text(first) if first.whole_turn or any(first.unresolved) else quote_piece(first),
        _quoted(entry.published),
        "" if entry.pull is None else fixed(entry.pull, 2),
        " and ".join(piece_text(piece, first) for piece in others),
    ]


def _quoted(published: Published) -> str:
    """Source by source, and with no more digits than the paper prints."""
    numbers = [published.value, *(size for sides in published.errors.values() for size in sides)]
    decimals = max(
        len(np.format_float_positional(number, 10, fractional=False).partition(".")[2]) for number in numbers
    )
    errors = ([fixed(size, decimals) for size in sides] for sides in published.errors.values())
    texts = (f"± {up}" if up == down else f"+{up} -{down}" for up, down in errors)
    return " ".join([fixed(published.value, decimals), *texts])


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False, break_long_words=False
    )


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
    lines = [_wrapped(text, f"  {key:<{width}}", " " * (width + 2)) for key, text in facts.items() if text]
    return "\n".join([described.title, *lines])


def _measurements_table(files: Sequence[FileSummary], used: Mapping[str, int]) -> Table:
    rows = []
    for file in files:
        count = used.get(file.id, file.observables)
        shown = str(count) if count == file.observables else f"{count} of {file.observables}"
        rows.append([file.id, shown, file.checked or "", file.title or ""])
    header = ["measurement", "observables", "checked", "title"]
    if used and any(file.audit for file in files):
        header.insert(3, "audit")
        for row, file in zip(rows, files, strict=True):
            row.insert(3, short_counts(file.audit))
    return Table(header, rows, "lr")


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
        yield _wrapped(f"Excluded: {', '.join(described.excluded)}", "", "  ")
    if described.normalised:
        ends = [f"{names[keys[0]]} ... {names[keys[-1]]}" for keys in described.normalised if set(keys) <= set(names)]
        yield _wrapped(f"Normalised lists, each with a constant sum: {', '.join(ends) or 'none is complete'}", "", "  ")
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
        yield "\n".join(["Tags of the observables", *(_wrapped(line, "  ", "    ") for line in lines)])


def _observables_table(observables: Mapping[str, Measured], names: Mapping[str, str], several: bool) -> Table:
    """A measurement's errors by source; those of a combination, which has many sources, in total."""
    sources = [] if several else list(dict.fromkeys(name for entry in observables.values() for name in entry.errors))
    has_units = any(entry.unit for entry in observables.values())
    rows = []
    for key, entry in observables.items():
        row = [names[key], "withheld" if entry.value is None else in_full(entry.value)]
        row += [_size(entry.errors[source]) if source in entry.errors else "" for source in sources]
        if several:
            row.append(f"{entry.error:.3g}" if entry.errors else "")
        if has_units:
            row.append(entry.unit or "")
        rows.append([*row, f"{entry.theory}  ({entry.shape})" if entry.shape else entry.theory])
    errors, last = ["total error"] if several else sources, ["unit", "theory"] if has_units else ["theory"]
    return Table(["observable", "value", *errors, *last], rows, "lr" + "r" * len(errors))


def _size(sides: tuple[float, float]) -> str:
    up, down = (f"{side + 0.0:.10g}" for side in sides)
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
