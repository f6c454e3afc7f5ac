"""The list of a catalogue's files."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeAlias

from combiner.analyses.frames import DataFrame, data_frame
from combiner.analyses.results import Result
from combiner.arguments import several
from combiner.errors import InputError
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import FOLDERS, Declaration, MeasurementDeclaration
from combiner.inputs.selectors import Tags, retagged
from combiner.notices import Notice
from combiner.render.blocks import Table, TextBlock
from combiner.render.provenance import short_counts, verdict_counts

_HEADING_KEYS = ("title", "experiment", "reference", "journal", "year", "doi", "inspire", "status")
Folders: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
KINDS = ("combination", "measurement", "parameterisation")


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
class Listing(Result):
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

    def _text(self) -> list[TextBlock]:
        blocks: list[TextBlock] = []
        for kind in ("combination", "measurement", "parameterisation"):
            files = [file for file in self.entries if file.kind == kind]
            if files and kind == "measurement":
                blocks.append(measurements_table(files, {}))
            elif files:
                rows = [[file.id, file.reference or "", file.title or ""] for file in files]
                blocks.append(Table([kind, "reference", "title"], rows))
        return blocks or [f"Nothing in the catalogue matches '{self.options.get('text', '')}'."]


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
        tags=as_written(retagged({}, declaration.tags)),
        audit=verdict_counts(declaration, declaration.observables if used is None else used),
    )


def as_written(tags: Tags) -> dict[str, str | tuple[str, ...]]:
    return {tag: values[0] if len(values) == 1 else values for tag, values in tags.items()}


def measurements_table(files: Sequence[FileSummary], used: Mapping[str, int]) -> Table:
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


def list_catalogue(text: str = "", *, catalogues: Folders = ()) -> Listing:
    """Return the `Listing` of files whose id, aliases, kind, title, experiment and reference hold all of `text`.

    Case is ignored. Raises `InputError` if one of the `catalogues` is not a folder.

    >>> "belle_lhcb" in [entry.id for entry in list_catalogue("combination Belle").entries]
    True
    """
    folders, warnings, found = several(catalogues), list[Notice](), []
    for entry in map(summary_of, valid_declarations(Catalogue(folders), warnings)):
        searched = [entry.id, *entry.aliases, entry.kind, entry.title, entry.experiment, entry.reference]
        if all(word in " ".join(filter(None, searched)).casefold() for word in text.casefold().split()):
            found.append(entry)
    options = {"text": text, "catalogues": folders}
    return Listing(title="Catalogue", entries=tuple(found), warnings=tuple(warnings), options=options)


def valid_declarations(catalogue: Catalogue, warnings: list[Notice]) -> Iterator[Declaration]:
    """Every file that an id leads to. Each other file in those folders adds a warning."""
    for kind in KINDS:
        for name, path in sorted(catalogue.paths(kind).items()):
            try:
                declaration = catalogue.read(path)
            except InputError as error:
                warnings.append(Notice("invalid-file", f"{name} is left out: {error.problems[0]}"))
                continue
            if declaration.kind == kind:
                yield declaration.placed(declaration.origin, name)
            else:
                text = f"{path} is left out: it is a {declaration.kind}, and lies in {FOLDERS[kind]}/."
                warnings.append(Notice("file-in-wrong-folder", text))
