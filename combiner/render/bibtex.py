"""The papers of a combination as BibTeX. A user's text stays text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from combiner.errors import listed
from combiner.groups import grouped, leaders
from combiner.inputs.schema import MeasurementDeclaration
from combiner.model.model import Model
from combiner.notices import Notice
from combiner.render.blocks import one_line
from combiner.render.latex import latex_text

_ARXIV = re.compile(r"(?i)(?:arxiv:\s*|arxiv\.org/abs/)(\d{4}\.\d{4,5}|[a-z-]+/\d{7})", re.ASCII)
# Styles put a DOI into a link as it stands, so it may hold nothing that TeX acts on.
_PLAIN_DOI = re.compile(r"[A-Za-z0-9./():;_-]+")
# As in `PR D85 112014`, `JHEP 1910 178` and `Phys. Rev. Lett. 98 (2007) 211802`.
_CITATION = re.compile(
    r"(?P<journal>\D+?) ?(?P<volume>\d+),? (?:\((?P<year>\d{4})\),? )?(?P<pages>[A-Z]?\d+(?:-\d+)?)"
    r"(?: \((?P<late>\d{4})\))?"
)
_JOURNALS = {"PR": "Phys. Rev.", "PRL": "Phys. Rev. Lett.", "PL": "Phys. Lett.", "EPJ": "Eur. Phys. J."}
# The accents that every LaTeX installation has.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_LETTERS = {"ß": r"{\ss}", "ø": r"{\o}", "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}", "æ": r"{\ae}", "–": "--", "—": "---"}
_LETTERS |= {"‘": "{`}", "’": "'", "“": "``", "”": "''"}


def bibliography(model: Model) -> tuple[str, list[Notice]]:
    """An entry for each paper, whose key is the id of its first measurement, and warnings."""
    declared = list(model.papers)
    papers = leaders([measurement, *_identifiers(measurement)] for measurement in declared)
    by_paper = grouped((papers[measurement], measurement) for measurement in declared if any(_identifiers(measurement)))
    entries: dict[str, str] = {}
    for measurements in by_paper.values():
        key = re.sub(r"[^A-Za-z0-9_/.:-]", "-", measurements[0].id)
        while key.lower() in entries:
            key += "-2"
        fields = dict(_fields(measurements, key))
        lines = "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items())
        entries[key.lower()] = f"@{'article' if 'journal' in fields else 'misc'}{{{key},\n{lines}}}\n"
    warnings = []
    if unknown := [measurement.id for measurement in declared if not any(_identifiers(measurement))]:
        text = f"The BibTeX has no entry for {listed(unknown)}, because no 'reference', 'doi' or 'inspire' is given."
        warnings.append(Notice("no-reference", text))
    return "\n".join(entries.values()), warnings


def _identifiers(measurement: MeasurementDeclaration) -> Iterator[tuple[str, str]]:
    """Files that share any of these come from one paper."""
    if measurement.reference:
        number = _ARXIV.search(measurement.reference)
        yield "reference", number[1] if number else measurement.reference
    if measurement.doi:
        yield "doi", measurement.doi.lower()
    if measurement.journal and _CITATION.fullmatch(measurement.journal):
        yield "journal", measurement.journal
    if measurement.inspire:
        yield "inspire", measurement.inspire


def _fields(measurements: Sequence[MeasurementDeclaration], key: str) -> Iterator[tuple[str, str]]:
    def stated(name: str) -> str:
        return next((str(getattr(own, name)) for own in measurements if getattr(own, name)), "")

    # Inner braces keep the case of a title, and keep a collaboration from being read as a person's name.
    if stated("experiment"):
        yield "author", f"{{{{}}{_text(stated('experiment'))}}}"
    else:
        yield "key", _text(key)
    yield "title", f"{{{{}}{_text(stated('title') or measurements[0].id)}}}"
    year, places = stated("year"), [stated("reference")]
    if journal := one_line(stated("journal")):
        cited = _CITATION.fullmatch(journal)
        first, *rest = (cited["journal"] if cited else journal).split(" ")
        yield "journal", _text(" ".join([_JOURNALS.get(first, first), *rest]))
        if cited:
            yield "volume", cited["volume"]
            yield "pages", cited["pages"].replace("-", "--")
            year = cited["year"] or cited["late"] or year
    if stated("doi") and not ((journal or any(places)) and _PLAIN_DOI.fullmatch(stated("doi"))):
        places.append(f"doi:{stated('doi')}")
    if not (journal or any(places)):
        places.append(f"INSPIRE record {stated('inspire')}")
    if text := ", ".join(filter(None, places)):
        yield "note" if journal else "howpublished", _text(text)
    if year:
        yield "year", year
    if number := _ARXIV.search(stated("reference")):
        yield "eprint", number[1]
        yield "archivePrefix", "arXiv"
    if _PLAIN_DOI.fullmatch(stated("doi")):
        yield "doi", stated("doi")
    if stated("inspire"):
        yield "url", f"https://inspirehep.net/literature/{stated('inspire')}"


def _text(text: str) -> str:
    """BibTeX counts braces even after a backslash, and some of its versions read only ASCII."""
    braces = {r"\{": r"\textbraceleft{}", r"\}": r"\textbraceright{}"}
    latex = re.sub(r"\\[{}]", lambda found: braces[found[0]], latex_text(one_line(text).replace("->", "→")))
    return re.sub(r"[^\x00-\x7f]", lambda found: _in_ascii(found[0]), latex)


def _in_ascii(character: str) -> str:
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"{{\\{_ACCENTS[marks[0]]}{{{letter}}}}}"
    return _LETTERS.get(character, f"(U+{ord(character):04X})")
