"""From an entry under `tables` to a table: text, a file, a list of rows, or nested lists and mappings."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from combiner.errors import InputError, KeyPath, Location, input_error, listed
from combiner.inputs.families.table import WHOLE_NUMBER, FamilyTable, Labels, named, to_label
from combiner.inputs.fields import NAME_PATTERN
from combiner.inputs.header import is_numbering, is_value
from combiner.inputs.origin import Origin
from combiner.inputs.sheet import Sheet, Wanted, read_sheet

# In all the tables of one file.
MOST_CELLS = 100_000
MOST_CHARACTERS = 1_000_000
_TOO_LARGE = (
    f"the file's tables have more than {MOST_CELLS:,} cells or {MOST_CHARACTERS:,} characters",
    "Split the file",
)

_HEADING = re.compile(rf"({NAME_PATTERN}) *(?:\[([^][]+)\])?")

Row = tuple[list[str], Location]


class TableReader:
    """Reads the entries under `tables`, and holds them to the limits of one file."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._cells = self._characters = 0

    def read(self, heading: str, content: Any) -> FamilyTable:
        """`heading` is the table's name, with its key columns in brackets if it has any."""
        path, where = ("tables", heading), self._origin.at("tables", heading)
        if not (parts := _HEADING.fullmatch(heading)):
            raise input_error(f"'{heading[:60]}' cannot name a table", "Write 'yields' or 'yields[bin]'", where)
        name, keys = parts[1], [to_label(key) for key in parts[2].split(",")] if parts[2] else []
        if isinstance(content, str) or (isinstance(content, list) and all(map(_is_row, content))):
            sheet = read_sheet(
                content, self._origin, path, Wanted(MOST_CELLS, MOST_CELLS, _TOO_LARGE, keys.__contains__, False)
            )
            rows = []
            for row in sheet.rows:
                self._count(len(row.cells), sum(map(len, row.cells)), where)
                rows.append(([cell or "-" for cell in row.cells], sheet.at(row)))
            if len(rows) == 1 and not keys and not sheet.header and isinstance(content, str):
                rows = [([cell], rows[0][1]) for cell in rows[0][0]]
            return _from_rows(name, keys, sheet, rows, where)
        if keys:
            raise input_error(f"the table {name} has no header to find {listed(keys)} in", f"Write '{name}:'", where)
        return self._from_nested(name, content, path)

    def _from_nested(self, name: str, content: Any, path: KeyPath) -> FamilyTable:
        where = self._origin.at(*path)
        cells: dict[Labels, dict[Labels, str]] = {}
        for label, key, item in self._entries(content, path):
            row = cells[label,] = dict(self._flattened(item, (*path, key)))
            first = next(iter(cells))
            if row.keys() != cells[first].keys():
                cause = f"its rows {first[0]} and {label} do not have the same entries"
                raise _wrong_shape(name, cause, self._origin.at(*path, key))
        if len({len(column) for column in row}) > 1:
            raise _wrong_shape(name, "it mixes single cells with lists", where)
        items = content.values() if isinstance(content, dict) else content
        return FamilyTable(
            name, cells, where, isinstance(content, list), not any(isinstance(item, dict) for item in items)
        )

    def _flattened(self, content: Any, path: KeyPath) -> Iterator[tuple[Labels, str]]:
        if isinstance(content, str):
            self._count(1, len(content), self._origin.at(*path[:2]))
            yield (), content
            return
        for label, key, item in self._entries(content, path):
            yield from (((label, *rest), cell) for rest, cell in self._flattened(item, (*path, key)))

    def _entries(self, content: Any, path: KeyPath) -> list[tuple[str, str | int, Any]]:
        """The label, the key and the content of each entry of a list or a mapping."""
        if not content:
            raise input_error(f"the table {path[1]} has an empty entry", "Fill it in", self._origin.at(*path))
        if not isinstance(content, Mapping):
            return [(str(index + 1), index, item) for index, item in enumerate(content)]
        if len(set(map(to_label, content))) < len(content):
            raise input_error(f"the table {path[1]} has a label twice", "Remove one", self._origin.at(*path))
        return [(to_label(key), key, item) for key, item in content.items()]

    def _count(self, cells: int, characters: int, where: Location) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > MOST_CELLS or self._characters > MOST_CHARACTERS:
            raise input_error(*_TOO_LARGE, where)


def _is_row(content: Any) -> bool:
    return isinstance(content, list) and bool(content) and all(isinstance(cell, str) for cell in content)


def _from_rows(name: str, keys: list[str], sheet: Sheet, rows: list[Row], where: Location) -> FamilyTable:
    """A first column without numbers holds labels, and so does one that has no name in the header."""
    header, rows = _header(name, keys, sheet, rows)
    if not rows:
        raise input_error(f"the table {name} has no rows", "Fill it in", where)
    firsts = [cells[0] for cells, _ in rows]
    if header[:1] == [""] and (is_numbering(firsts) or keys):  # as pandas and R number their rows
        header, rows = header[1:], [(cells[1:], line) for cells, line in rows]
        header = [] if is_numbering(header) and not keys else header
    width = len(rows[0][0])
    places = [header.index(key) for key in keys]
    if not keys and width > 1 and (header[:1] == [""] or not any(is_value(cells[0]) for cells, _ in rows)):
        places = [0]
    columns = header or [str(place + 1 - len(places)) for place in range(width)]
    cells: dict[Labels, dict[Labels, str]] = {}
    for number, (row, line) in enumerate(rows, 1):
        if len(row) != len(columns):
            cause = f"this row has {len(row)} cells, and {'the header' if header else 'the first'} has {len(columns)}"
            raise _wrong_shape(name, cause, line)
        labels = tuple(to_label(row[place]) for place in places) or (str(number),)
        if labels in cells:
            raise input_error(f"the table {name} has {named('row', [labels])} twice", "Remove or relabel one", line)
        cells[labels] = {(columns[place],): cell for place, cell in enumerate(row) if place not in places} or {(): ""}
    for place in places:
        _check_labels(name, [(to_label(row[place]), line) for row, line in rows])
    return FamilyTable(name, cells, where, not places, not header)


def _header(name: str, keys: list[str], sheet: Sheet, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The names of the columns, and the rows below them. Names may be numbers, if there are keys or an empty corner."""
    if sheet.header:
        cells, line = sheet.header.cells, sheet.at(sheet.header)
    elif rows and (keys or (rows[0][0][0] == "-" and is_numbering(rows[0][0][1:]))):
        (cells, line), *rows = rows
        cells = ["" if cell == "-" else cell for cell in cells]
    else:
        return [], rows
    header = [to_label(cell) for cell in cells]
    if missing := [key for key in keys if key not in header]:
        cause = f"the table {name} has no column '{missing[0]}': its header is '{' '.join(header)[:60]}'"
        raise input_error(cause, "Start with the names of the columns, and put # before a title", line)
    if len(set(header)) < len(header):
        raise input_error(f"the table {name} has two columns of one name", "Rename one", line)
    return header, rows


def _check_labels(name: str, labels: list[tuple[str, Location]]) -> None:
    """Among whole numbers, a label such as `(1)` or `1-` is a number written in another way."""
    if any(WHOLE_NUMBER.fullmatch(label) for label, _ in labels):
        for label, line in labels:
            if not WHOLE_NUMBER.fullmatch(label) and not any(map(str.isalpha, label)):
                cause = f"the table {name} has the label '{label[:60]}' among whole numbers"
                raise input_error(cause, "Write it as 3 or -3", line)


def _wrong_shape(name: str, cause: str, where: Location) -> InputError:
    remedy = "Give every row one cell for each column, with - for an empty one, and use decimal points"
    return input_error(f"the table {name} has the wrong shape: {cause}", remedy, where)
