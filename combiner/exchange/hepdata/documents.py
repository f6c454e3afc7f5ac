"""A record's YAML, with line numbers, read as leniently as HEPData reads it.

The reader of our own files refuses what is probably a typo, such as a repeated key. Users cannot correct another's
record, so here the last of repeated keys counts, and entries that the import does not need are never judged.
"""

from dataclasses import dataclass
from typing import Any

import yaml

from combiner.errors import InputError, Location, input_error

MOST_NESTING = 50
MOST_VALUES = 3_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset({"~", "null", "Null", "NULL"})


@dataclass(frozen=True, slots=True)
class Entry:
    """A text, or a list or mapping of entries. An absent entry is an empty text, which serves as an empty list too."""

    content: Any
    file: str
    line: int

    @property
    def where(self) -> Location:
        return Location(self.file, self.line)

    def has(self, key: str) -> bool:
        return isinstance(self.content, dict) and key in self.content

    def get(self, key: str) -> "Entry":
        if self.content and not isinstance(self.content, dict):
            raise self._malformed(f"the entry that should hold '{key}'")
        return self.content[key] if self.has(key) else Entry("", self.file, self.line)

    def items(self, key: str) -> list["Entry"]:
        entry = self.get(key)
        if entry.content and not isinstance(entry.content, list):
            raise entry._malformed(f"'{key}'")
        return entry.content or []

    def text(self, key: str) -> str:
        entry = self.get(key)
        if not isinstance(entry.content, str):
            raise entry._malformed(f"'{key}'")
        return entry.content.strip()

    def remark(self, key: str) -> str:
        """Text that only describes, on one line. Anything else in its place is passed over."""
        content = self.content[key].content if self.has(key) else ""
        return " ".join(content.split()) if isinstance(content, str) else ""

    def _malformed(self, what: str) -> InputError:
        return input_error(f"{what} is not in HEPData's format", "Check the record", self.where)


def read_documents(data: bytes, file: str) -> list[Entry]:
    """Every document of a YAML file."""
    try:
        return _build(data.decode("utf-8-sig", errors="replace"), file)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"this is not valid YAML: {getattr(error, 'problem', 'it holds a control character')}"
        raise input_error(cause, "Download the record as YAML", Location(file, mark and mark.line + 1)) from None


def _build(text: str, file: str) -> list[Entry]:
    """Uses no recursion, and counts an alias as all that it stands for, so that no file exhausts stack or memory."""
    documents: list[Entry] = []
    unfinished: list[tuple[Any, list[Entry], int]] = [(None, documents, 0)]
    anchors: dict[str, tuple[Entry, int]] = {}
    count = 0
    event: Any
    for event in yaml.parse(text, Loader=_LOADER):
        line, before = event.start_mark.line + 1, count
        if count > MOST_VALUES or len(unfinished) > MOST_NESTING:
            cause = f"the file holds more than {MOST_VALUES:,} values, or more than {MOST_NESTING} levels"
            raise input_error(cause, "Give a record with only the tables that you need", Location(file, line))
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event, [], count))
            continue
        if isinstance(event, yaml.ScalarEvent):
            entry = Entry("" if event.value in _NULLS and not event.style else event.value, file, line)
            count += 1 + len(event.value) // 100
        elif isinstance(event, yaml.CollectionEndEvent):
            event, members, before = unfinished.pop()
            content = _mapping(members) if isinstance(event, yaml.MappingStartEvent) else members
            entry = Entry(content, file, event.start_mark.line + 1)
            count += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise input_error(f"the alias *{event.anchor} has no anchor", "Check the record", Location(file, line))
            entry, size = anchors[event.anchor]
            count += size
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = entry, count - before
        unfinished[-1][1].append(entry)
    return documents


def _mapping(members: list[Entry]) -> dict[str, Entry]:
    """From keys and values in turn, with the mappings that YAML's `<<` merges in."""
    pairs = zip(members[::2], members[1::2], strict=True)
    mapping = {key.content: value for key, value in pairs if isinstance(key.content, str)}
    if merged := mapping.pop("<<", None):
        for other in merged.content if isinstance(merged.content, list) else [merged]:
            if isinstance(other.content, dict):
                mapping = other.content | mapping
    return mapping
