"""A table: cells of text, each found by its labels or its position."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from combiner.errors import Location, input_error, listed, suggestion
from combiner.inputs.fields import BadValue, plain_signs
from combiner.notices import Remark

WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,15})(?:\.0*)?")
_SAVED_BY_NUMPY = re.compile(r"-?[0-9]\.[0-9]+e\+[0-9]{2}")

Labels = tuple[str, ...]


def to_label(text: str) -> str:
    """One spelling for each label, so that `+1`, `1` and `1.0` find the same row."""
    text = unicodedata.normalize("NFC", plain_signs(text)).strip()
    number = WHOLE_NUMBER.fullmatch(str(float(text)) if _SAVED_BY_NUMPY.fullmatch(text) else text)
    return str(int(number[1])) if number else text


@dataclass
class FamilyTable:
    """A cell is at `cells[row][column]`. `row` has a label for each key column, and `column` one for each further axis.

    Rows and columns that have no labels are numbered from 1. The table records which of them were read.
    """

    name: str
    cells: dict[Labels, dict[Labels, str]]
    where: Location
    numbered_rows: bool
    numbered_columns: bool
    _read_rows: set[Labels] = field(default_factory=set)
    _read_columns: set[Labels] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.rows = list(self.cells)
        self.columns = self.cells[self.rows[0]].keys()
        self._first_column = next(iter(self.columns))
        self.labels = {label for labels in (*self.rows, *self.columns) for label in labels}

    def cell(self, subscripts: Labels, name: str | None = None) -> str:
        """The cell `table[subscripts]`, or `table.name[subscripts]`. A single column needs no subscript."""
        depth = len(self.rows[0])
        if name:
            is_row = (name,) in self.cells and (name,) not in self.columns
            subscripts = (name, *subscripts) if is_row else (*subscripts, name)
        row, column = subscripts[:depth], subscripts[depth:]
        if not column and len(self.columns) == 1:
            column = self._first_column
        if (len(row), len(column)) != (depth, len(self._first_column)):
            cause = f"the table {self.name} has {self._shape()}, which does not fit [{', '.join(subscripts)[:60]}]"
            example = ", ".join((*self.rows[0], *self._first_column))
            raise BadValue(cause, f"Its first cell is {self.name}[{example}]. {self._hint_on_keys()}")
        if row not in self.cells:
            raise self._out_of_range("row", row, self.rows)
        if column not in self.columns:
            raise self._out_of_range("column", column, list(self.columns))
        self._read_rows.add(row)
        self._read_columns.add(column)
        return self.cells[row][column]

    def run(self) -> list[Labels]:
        """What `for ... in table` runs over: the entries of a plain list, and otherwise the labels of the rows."""
        if self.numbered_rows and self.numbered_columns and len(self.columns) == 1:
            return [(to_label(self.cell(row)),) for row in self.rows]
        self._read_rows.update(self.rows)
        return self.rows

    def check_shape(self) -> None:
        """Without labels, a row or column left over means that the others may be taken for the wrong ones."""
        if not self._read_columns:
            return
        rows, columns = self._unread()
        for kind, unread, numbered in (("row", rows, self.numbered_rows), ("column", columns, self.numbered_columns)):
            if unread and numbered:
                cause = f"the table {self.name} has the wrong shape: it has {self._shape()}, "
                cause += f"but no entry uses {named(kind, unread)}"
                raise input_error(cause, f"Correct the table or the indices. {self._hint_on_keys()}", self.where)
        if self._has_unread_row_numbers() and self._first_cells() != self.rows:
            (name,) = self._first_column
            cause = f"the rows of the table {self.name} are counted from 1, but its column '{name}' has other numbers"
            raise input_error(cause, f"To find rows by that column, write '{self.name}[{name}]:'", self.where)

    def unread_remarks(self) -> Iterator[Remark]:
        rows, columns = self._unread()
        if self._has_unread_row_numbers():
            columns = columns[1:]
        if not self._read_rows:
            yield Remark("table-not-read", f"the table {self.name} is never used.").about(self.where)
        elif rows or columns:
            parts = [named(kind, unread) for kind, unread in (("row", rows), ("column", columns)) if unread]
            text = f"no entry uses {' or '.join(parts)} of the table {self.name}."
            yield Remark("table-not-read", text).about(self.where)

    def _unread(self) -> tuple[list[Labels], list[Labels]]:
        rows = [row for row in self.rows if row not in self._read_rows]
        return rows, [column for column in self.columns if column and column not in self._read_columns]

    def _first_cells(self) -> list[Labels]:
        return [(to_label(cells[self._first_column]),) for cells in self.cells.values()]

    def _has_unread_row_numbers(self) -> bool:
        if not self.numbered_rows or self.numbered_columns or self._first_column in self._read_columns:
            return False
        return len(self._first_column) == 1 and all(WHOLE_NUMBER.fullmatch(cell) for (cell,) in self._first_cells())

    def _shape(self) -> str:
        counts = {"row": len(self.rows), "column": len(self.columns)}
        return " and ".join(f"{count} {kind}{'' if count == 1 else 's'}" for kind, count in counts.items())

    def _hint_on_keys(self) -> str:
        return f"If a column labels the rows, name it as its header does: '{self.name}[bin]:'"

    def _out_of_range(self, kind: str, wanted: Labels, known: Sequence[Labels]) -> BadValue:
        cause = f"the index is out of range: the table {self.name} has no {named(kind, [wanted])[:80]}"
        remedy = f"Correct the index or the table, which has {named(kind, known)}"
        if not WHOLE_NUMBER.fullmatch(wanted[-1]):
            remedy = suggestion(", ".join(wanted), map(", ".join, known[:100]), remedy)
        return BadValue(cause, remedy)


def named(kind: str, labels: Sequence[Labels]) -> str:
    names = [parts[0] if len(parts) == 1 else f"({', '.join(parts)})" for parts in labels]
    return f"{kind}{'s' if len(names) > 1 else ''} {listed(names)}"
