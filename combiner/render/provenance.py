"""Words for how well inputs were checked, and for how a combination stands to published work."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from combiner.errors import listed
from combiner.inputs.schema import AuditEntry, Declaration, MeasurementDeclaration
from combiner.model.model import Model
from combiner.model.provenance import findings, recalled_remarks
from combiner.render.blocks import Record, Table, TableContent

STATUS = {
    "reconstruction": "a reconstruction of a published combination's list of inputs, not the authors' own fit",
    "unofficial": "unofficial: no collaboration or averaging group has published it",
    "approximation": "unofficial and approximate: for some inputs, a summary stands in for the paper's observables",
    "stand-in": "a stand-in: a summary of the paper's result, in place of its observables",
}
_VERDICTS = {
    "confirmed": "confirmed by an independent source",
    "refitted": "checked by reproducing the published parameters",
    "same-source": "compared only with the source that they were copied from",
    "doubted": "in doubt",
    "unconfirmed": "without a second source",
    "recalled": "recalled from memory, and not read in a source",
}
_READ = {"yes": "read in the original", "partly": "partly read in the original", "no": "second-hand", "": "not stated"}
_BY_MODEL = "model"


def verdict_counts(measurement: MeasurementDeclaration, names: Iterable[str]) -> dict[str, int]:
    """How many of some observables have each verdict."""
    found = findings(measurement)
    return dict(Counter(found[name].verdict for name in names if name in found))


def short_counts(counts: Mapping[str, int]) -> str:
    """For a cell of a table, as in '4 confirmed, 2 doubted'."""
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in _VERDICTS if counts.get(verdict))


def audit_lines(entries: Iterable[AuditEntry]) -> Iterator[str]:
    """A sentence for each entry of a file's audit."""
    entries = list(entries)
    for entry in entries:
        subjects = list(entry.observables)
        if entry.correlations:
            subjects.append(f"the correlations of {listed(entry.correlations)}")
        subject = ", ".join(subjects) or ("the rest" if any(other.observables for other in entries) else "all")
        remarks = "; ".join(filter(None, [entry.source, _auditor(entry.by)]))
        text = f"{subject}: {_VERDICTS[entry.verdict]}" + (f" ({remarks})" if remarks else "")
        yield " ".join([f"{text}.", *(entry.notes or "").split()])


def _auditor(by: str | None) -> str | None:
    if by == _BY_MODEL:
        return "model-labelled"
    return by and f"by {by}"


def status_lines(model: Model) -> Iterator[str]:
    """What each combination that a model is made from says of itself, unless one that includes it says more."""
    files = model.selection.files
    waiting = [model.selection.top]
    seen = set(waiting)
    while waiting:
        combination = waiting.pop(0)
        if combination.status:
            yield f"{combination.id} is {STATUS[combination.status]}."
            continue
        included = [file for file in files[combination] if isinstance(file, type(combination)) and file not in seen]
        seen.update(included)
        waiting += included


def checking_lines(model: Model) -> Iterator[str]:
    """How well a model's inputs were checked, in a few sentences. Nothing, if its files do not say."""
    papers = _papers(model)
    read = Counter[str](paper.checked or "" for paper in papers)
    if any(read):
        yield f"Measurements: {', '.join(f'{read[key]} {words}' for key, words in _READ.items() if read[key])}."
    counts = Counter[str]()
    for paper, names in papers.items():
        counts.update(verdict_counts(paper, names))
    if counts:
        parts = [f"{counts[verdict]} {words}" for verdict, words in _VERDICTS.items() if counts[verdict]]
        if unaudited := sum(map(len, papers.values())) - counts.total():
            parts.append(f"{unaudited} not audited")
        by_model = any(entry.by == _BY_MODEL for paper in papers for entry in paper.audit)
        yield f"Observables{' (the audit is model-labelled)' if by_model else ''}: {', '.join(parts)}."
    yield from recalled_remarks(papers)


def references_sheet(model: Model) -> TableContent:
    """The papers and, if their files say so, how well their numbers were checked."""
    header = ["measurement", "reference", "title", "journal", "year", "doi", "inspire", "checked", "status", *_VERDICTS]
    cited, checked, records = [], [], list[Record]()
    for paper, names in _papers(model).items():
        counts = verdict_counts(paper, names)
        cited.append([paper.id, citation(paper), paper.title or ""])
        reading = [paper.checked and _READ[paper.checked], paper.status, paper.corrected_by and "since corrected"]
        checked.append([paper.id, ", ".join(filter(None, reading)), short_counts(counts)])
        facts = [paper.reference, paper.title, paper.journal, paper.year, paper.doi, paper.inspire]
        tally = [counts.get(verdict, 0) for verdict in _VERDICTS]
        records.append([paper.id, *(fact or "" for fact in (*facts, paper.checked, paper.status)), *tally])
    title = ". ".join(["References", *(line.removesuffix(".") for line in status_lines(model))])
    tables = [Table(header[:3], cited, title=title, grouped=True)]
    if lines := list(checking_lines(model)):
        title = " ".join(["How well the inputs were checked.", *lines]).removesuffix(".")
        tables.append(Table(["measurement", "numbers", "audit"], checked, title=title))
    filled = [column for column in range(len(header)) if column < 3 or any(record[column] for record in records)]
    return TableContent(tables, [[record[column] for column in filled] for record in (header, *records)])


def citation(paper: Declaration) -> str:
    """The journal and the DOI, where there are any, and the file's own reference."""
    published = paper.journal and paper.year and f"{paper.journal} ({paper.year})"
    return ", ".join(filter(None, [paper.reference, published or paper.journal, paper.doi and f"doi:{paper.doi}"]))


def _papers(model: Model) -> dict[MeasurementDeclaration, list[str]]:
    return {paper: [model.observables[row].name for row in rows] for paper, rows in model.papers.items()}
