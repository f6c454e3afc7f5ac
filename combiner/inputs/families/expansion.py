"""From the data of a file with families and tables to the plain entries that they stand for."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from combiner.errors import MOST_PROBLEMS, KeyPath, Problems, input_error
from combiner.inputs.families.brackets import split
from combiner.inputs.families.reading import TableReader
from combiner.inputs.families.substitution import FOR, Indices, Substitution
from combiner.inputs.families.table import FamilyTable
from combiner.inputs.fields import NAME_PATTERN, BadValue
from combiner.inputs.origin import Origin
from combiner.inputs.schema import FORMAT
from combiner.inputs.validation import MOST_ENTRIES, MOST_LISTED
from combiner.notices import Notice

_FOR = re.compile(FOR)
_CLAUSE = re.compile(rf"{FOR}{NAME_PATTERN}(?:\s*,\s*{NAME_PATTERN}){{0,20}}\s+in\b")
_EXAMPLE = "'N[i] for i in 1..8:'"


def expand_families(data: dict[str, Any], origin: Origin) -> tuple[dict[str, Any], Origin]:
    """The data with its families written out and its tables used up, and an origin that can place each member."""
    if data.get("format") not in (None, str(FORMAT)):
        return data, origin
    tables = _read_tables(data.get("tables"), origin)
    expansion = _Expansion(Substitution(tables), origin)
    expanded = {}
    for key, content in data.items():
        if key != "tables":
            expanded[key] = content if isinstance(content, str) else expansion.value(content, {}, (key,), (key,))
    expansion.problems.raise_any()
    for table in tables.values():
        with expansion.problems.gathering():
            table.check_shape()
    expansion.problems.raise_any()
    warnings = (*expansion.warnings, *(notice for table in tables.values() for notice in table.unread_remarks()))
    return expanded, replace(origin, written=expansion.written, members=frozenset(expansion.members), warnings=warnings)


def without_subscripts(text: str) -> str:
    """An expression from outside any file, with its subscripts and sums written out."""
    if "[" not in text and not _FOR.search(text):
        return text
    try:
        return Substitution({}).expression(unicodedata.normalize("NFC", text), {})
    except BadValue as error:
        raise input_error(error.cause, error.remedy) from None


def _read_tables(entries: Any, origin: Origin) -> dict[str, FamilyTable]:
    if not isinstance(entries, dict | None):
        raise input_error("tables must be 'name: table' entries", "Give each table a name", origin.at("tables"))
    reader, tables = TableReader(origin), {}
    for heading, content in (entries or {}).items():
        table = reader.read(heading, content)
        if table.name in tables:
            raise input_error(f"two tables are called {table.name}", "Rename one", table.where)
        tables[table.name] = table
    return tables


class _Expansion:
    """Walks the data. `path` leads to a value in the result, and `source` to the entry that it is made from."""

    def __init__(self, substitution: Substitution, origin: Origin) -> None:
        self.problems = Problems()
        self.warnings: list[Notice] = []
        self.written: dict[KeyPath, KeyPath] = {}
        self.members: set[KeyPath] = set()
        self._substitution = substitution
        self._origin = origin

    def value(self, content: Any, indices: Indices, path: KeyPath, source: KeyPath) -> Any:
        if isinstance(content, str) and not indices and "[" not in content and "for" not in content:
            return content
        with self._located(path, source):
            if indices:
                self._substitution.count()
            if isinstance(content, dict):
                return self._mapping(content, indices, path, source)
            if isinstance(content, list):
                return self._list(content, indices, path, source)
            return content and self._text(content, indices, path)

    def _text(self, text: str, indices: Indices, path: KeyPath) -> str:
        if not _holds_expression(path):
            if not indices and not self._substitution.tables:
                return text
            return self._substitution.text(text, indices, path[-1] == "latex")
        if indices or "[" in text or _FOR.search(text):
            return self._substitution.expression(unicodedata.normalize("NFC", text), indices)
        return text

    def _mapping(self, content: dict[str, Any], indices: Indices, path: KeyPath, source: KeyPath) -> dict[str, Any]:
        if "for" in content and len(path) == 2 and path[0] in MOST_ENTRIES:
            where = self._origin.at(*source, "for")
            raise input_error(f"unknown key 'for' in {path[0]}.{path[1]}", f"Put it after the name: {_EXAMPLE}", where)
        result: dict[str, Any] = {}
        for key, item in content.items():
            if len(path) > 1:
                self._add(result, key, item, indices, path, (*source, key))
                continue
            # Each entry of the file reports its first problem, so a wrong family does not repeat it for every member.
            with self.problems.gathering():
                self._add(result, key, item, indices, path, (*source, key))
            if len(self.problems.found) >= MOST_PROBLEMS or self._substitution.is_exhausted:
                self.problems.raise_any()
        return result

    def _add(self, to: dict[str, Any], key: str, item: Any, indices: Indices, path: KeyPath, source: KeyPath) -> None:
        """Add one entry, or all the members of a family."""
        if indices:
            self._substitution.count(key)
        if "[" not in key and "for" not in key and key not in to:
            to[key] = self.value(item, indices, (*path, key), source)
            return
        most, before = MOST_ENTRIES.get(str(path[0]), MOST_LISTED), len(to)
        with self._located((*path, key), source):
            family = self._family(key)
            pattern = family[0] if family else key
            if not family and path == ("observables",) and ".." in key and _CLAUSE.search(key):
                text = f"'{key[:80]}' is one observable. A family has its index in square brackets: {_EXAMPLE}."
                self.warnings.append(Notice("not-a-family", text).about(self._origin.at(*source)))
            for turn in self._turns(family[1], indices) if family else [indices]:
                name = self._name(pattern, turn, path)
                if name in to:
                    remedy = f"Give each its own name. A family's name must contain every index, as in {_EXAMPLE}"
                    raise BadValue(f"two entries are called {name}", remedy)
                if family and len(to) >= most:
                    raise BadValue(f"with the member {name}, '{path[-1]}' has more than {most:,} entries", "Use fewer")
                if name != key:
                    self.written[*path, name] = source
                if family and len(path) == 1:
                    self.members.add((*path, name))
                to[name] = self.value(item, turn, (*path, name), source)
        latex = item.get("latex") if isinstance(item, dict) else None
        if isinstance(latex, str) and len(to) > before + 1 and to[name]["latex"] == latex:
            text = f"all members of {pattern} have the label '{latex}'. Put each index in square brackets: 'c_[i]'."
            self.warnings.append(Notice("members-share-label", text).about(self._origin.at(*source, "latex")))

    def _name(self, pattern: str, indices: Indices, path: KeyPath) -> str:
        if "[" not in pattern:
            return pattern
        if len(path) == 1 and (stem := pattern.partition("[")[0]) in self._substitution.tables:
            raise BadValue(f"'{stem}' names both a table and a family", "Give the table another name")
        if path in (("define",), ("parameters",)):
            return self._substitution.expression(pattern, indices)
        return self._substitution.text(pattern, indices) if indices else pattern

    def _list(self, content: list[Any], indices: Indices, path: KeyPath, source: KeyPath) -> list[Any]:
        if not indices and all(isinstance(item, str) and "[" not in item and "for" not in item for item in content):
            return content
        result: list[Any] = []
        for place, item in enumerate(content):
            with self._located(path, (*source, place)):
                item, clause, written = self._repeated(item, (*source, place))
                for turn in self._turns(clause, indices) if clause else [indices]:
                    if clause and len(result) >= MOST_LISTED:
                        raise BadValue(f"the list has more than {MOST_LISTED:,} entries", "Use fewer")
                    if clause or len(result) != place:
                        self.written[*path, len(result)] = written
                    result.append(self.value(item, turn, (*path, len(result)), written))
        return result

    def _repeated(self, item: Any, source: KeyPath) -> tuple[Any, str | None, KeyPath]:
        """What an item of a list repeats, over which indices, and where that is written."""
        if isinstance(item, str) and (family := self._family(item)):
            return *family, source
        if isinstance(item, dict) and len(item) == 1:
            ((key, content),) = item.items()
            if _CLAUSE.match(key):
                return content, self._substitution.count(key).removeprefix("for").strip(), (*source, key)
        return item, None, source

    def _family(self, key: str) -> tuple[str, str] | None:
        """The pattern and the indices in `N[i] for i in 1..8`. An observable's name may hold such words by chance."""
        clause = _CLAUSE.search(key)
        if not clause:
            return None
        self._substitution.count(key)
        in_brackets = re.findall(NAME_PATTERN, key[: clause.start()].partition("[")[2].rpartition("]")[0])
        if not self._substitution.tables and not set(in_brackets) & set(
            re.findall(NAME_PATTERN, key[clause.start() :])
        ):
            return None
        pattern, *rest = split(key, FOR, 1)
        return (pattern, rest[0]) if rest else None

    def _turns(self, clause: str, indices: Indices) -> Iterator[Indices]:
        is_empty = True
        for turn in self._substitution.loop(clause, indices):
            is_empty = False
            yield turn
        if is_empty and not indices:
            raise BadValue(f"'for {clause[:60]}' gives no members", "Give the lower end of a range first")

    @contextmanager
    def _located(self, path: KeyPath, source: KeyPath) -> Iterator[None]:
        try:
            yield
        except BadValue as error:
            member = path[1][:80] if len(path) > 1 and isinstance(path[1], str) else None
            raise input_error(error.cause, error.remedy, replace(self._origin.at(*source), member=member)) from None


def _holds_expression(path: KeyPath) -> bool:
    if path[0] == "define":
        return path[2:] in ((), ("expression",))
    return path[0] == "groups" or path[2:3] in (("theory",), ("prior",))
