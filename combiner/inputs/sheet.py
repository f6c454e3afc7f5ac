"""The one reader of tables: a matrix, a likelihood or a family's numbers, written in place or in a file.

It tells the header from titles and comments, and lines its names up with the columns. What the cells mean is left
to the caller.
"""

import os
import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.errors import InputError, KeyPath, Location, input_error
from combiner.inputs.cells import HEAD, Row, Splitter
from combiner.inputs.fields import is_number, plain_signs
from combiner.inputs.header import count_text_lines, find_header, usual
from combiner.inputs.origin import Origin
from combiner.inputs.root_files import ROOT_NAME, read_matrix, root_key

_MOST_CHARACTERS_PER_CELL = 60
_ENDING = re.compile(r".*[^0-9.]\.[A-Za-z]\w*|.*[0-9]\.[A-Za-z]{2}\w*")
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".npz", ".pkl", ".pickle", ".rds", ".rdata", ".h5", ".parquet", ".gz", ".zip")


@dataclass(frozen=True)
class Wanted:
    """What the caller expects of a table.

    most_rows, most_cells, too_large: the limits, and the cause and the remedy for a table past them.
    is_known: whether a name is one that the header or a label may have.
    of_numbers: whether all cells but labels are numbers, so that text above them cannot be a row.
    width: the number of columns of numbers, if that is known.
    """

    most_rows: int
    most_cells: int
    too_large: tuple[str, str]
    is_known: Callable[[str], bool]
    of_numbers: bool = True
    width: int = 0


@dataclass(frozen=True)
class Sheet:
    """A table, whose `rows` are read as they are asked for. Columns that are empty throughout are left out.

    width: the number of cells that most rows have.
    header: the names of the columns, from a line of text or a comment. It has `width` cells, unless no line fits.
    titles: the other lines of text above the rows.
    comments: those that have been passed so far.
    identity: equal for two tables that are the same text of the same file, or the same rows written in place.
    """

    rows: Iterator[Row]
    width: int
    header: Row | None
    titles: list[Row]
    comments: Sequence[Row]
    identity: Hashable
    _places: "_Places"
    _splitter: Splitter | None

    def at(self, row: Row) -> Location:
        return self._places.at(row.line)

    def prose(self) -> list[Row]:
        """The lines of text that have been passed, and then all as one, since each may describe one column."""
        rows = sorted([*self.titles, *filter(None, [self.header]), *self.comments[: 20 * HEAD]], key=lambda r: r.line)
        rows = [row._replace(text=row.text.strip()[:20_000]) for row in rows]
        return [*rows, *(row._replace(text=" ".join(own.text for own in rows)) for row in rows[:1])]

    def lines(self, own: Sequence[int] | Ints) -> Ints:
        """For the `line` of each of some rows, that in its file, or 0."""
        if not (first := self._places.start.line):
            return np.zeros(len(own), dtype=np.int64)
        return np.array([self._places.at(line).line for line in own]) if self._places.item else np.add(own, first - 1)

    def numbers_from(self, row: Row, most_cells: int) -> tuple[Floats, Ints] | None:
        """The `rows` from one on and their `lines`, if they are plain numbers in a text. This is much faster."""
        found = self._splitter and self._splitter.numbers_from(row.line, most_cells // self.width)
        return (found[0], self.lines(found[1])) if found and found[0].shape[1] == self.width else None


@dataclass(frozen=True)
class _Places:
    """Rows are counted from `start` by their lines, unless `item` gives the place of each."""

    start: Location
    item: Callable[[int], Location] | None = None

    def at(self, line: int) -> Location:
        if self.item:
            return self.item(line)
        return replace(self.start, line=self.start.line and self.start.line + line - 1)


def names_file(content: object, origin: Origin) -> bool:
    """Whether a table's entry is the name of a file: one line that has an ending, or that is a file."""
    if not isinstance(content, str) or not re.fullmatch(r"[^\n\0]{1,1000}", name := content.strip()):
        return False
    is_name = ROOT_NAME.fullmatch(name) or _ENDING.fullmatch(name)
    return bool(is_name) or (not is_number(name) and os.path.isfile(origin.beside(name)))


def read_sheet(content: str | Sequence[Any], origin: Origin, path: KeyPath, wanted: Wanted) -> Sheet:
    """The table at `path` of a file: a list of rows, a block of text, or the name of a file."""
    where = origin.at(*path)
    if not isinstance(content, str):
        places = _Places(where, lambda place: origin.at(*path, place - 1))
        return _laid_out(_listed(content, places, wanted), None, repr(content), places, wanted, where)
    text, file = content, None
    places = _Places(replace(where, line=where.line and where.line + ("\n" in content)))
    if names_file(content, origin):
        name = content.strip()
        file = os.path.realpath(origin.beside(name))
        if name.lower().endswith(_NOT_TEXT):
            raise input_error(f"{name} is not a text file", "Save the table as CSV", where)
        if ROOT_NAME.fullmatch(name) or name.lower().endswith(".npy"):
            rows = _from_array(name, origin, where, wanted)
            return _laid_out(rows, None, file, _Places(where, lambda _: where), wanted, where)
        text, places = origin.text_of(name, where), _Places(Location(str(origin.beside(name)), 1))
    lines = text.count("\n") - text.count("\n\n")
    if len(text) > _MOST_CHARACTERS_PER_CELL * (wanted.most_cells + HEAD) or lines > wanted.most_rows + 10 * HEAD:
        raise input_error(*wanted.too_large, where)
    splitter = Splitter(text, places.at, wanted.of_numbers, wanted.is_known)
    return _laid_out(splitter.rows, splitter, (file, text), places, wanted, where)


def _listed(rows: Sequence[Any], places: _Places, wanted: Wanted) -> Iterator[Row]:
    """The `line` of a row is its place in the list."""
    for place, row in enumerate(rows, 1):
        if isinstance(row, str):
            splitter = Splitter(row, _Places(places.at(place)).at, wanted.of_numbers, wanted.is_known)
            yield from (own._replace(line=place) for own in splitter.rows)
        else:
            yield Row([plain_signs(cell or "").strip() for cell in row], place)


def _from_array(name: str, origin: Origin, where: Location, wanted: Wanted) -> Iterator[Row]:
    """The rows of numpy's `.npy`, or of a matrix in a ROOT file."""
    down: list[str] = []
    if ROOT_NAME.fullmatch(name):
        with root_key(origin, name, where) as key:
            if not (matrix := read_matrix(key)):
                raise input_error(f"{name} is a {key.fClassName}", "Name a TMatrixD, a TMatrixDSym or a TH2", where)
        array, down, across = matrix
        yield Row(across, 0)
    else:
        try:
            array = np.load(origin.file_named(name, where), mmap_mode="r", allow_pickle=False)
        except (OSError, ValueError, EOFError):
            array = np.array(None)
        if not isinstance(array, np.ndarray) or array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
            cause = f"{name} is not an array of real numbers with one or two axes"
            raise input_error(cause, "Write one with numpy.save", where)
    if array.size > wanted.most_cells:
        raise input_error(*wanted.too_large, where)
    for place, row in enumerate(np.asarray(array), 1):
        yield Row([*down[place - 1 : place], *map(str, np.ravel(row).tolist())], place)


def _limited(rows: Iterable[Row], too_large: InputError, most: int) -> Iterator[Row]:
    for row in rows:
        if any(row.cells):
            if (most := most - len(row.cells)) < 0:
                raise too_large
            yield row


def _laid_out(
    rows: Iterator[Row], splitter: Splitter | None, identity: Hashable, places: _Places, wanted: Wanted, where: Location
) -> Sheet:
    rows = _limited(rows, input_error(*wanted.too_large, where), wanted.most_cells)
    head = list(islice(rows, HEAD))
    count = count_text_lines(head, wanted.is_known, wanted.of_numbers)
    body = head[count:]
    if len({len(row.cells) for row in body}) > 1 and len({len(row.filled) for row in body}) == 1:
        head, rows = list(_without(head, ())), _without(rows, ())  # several tabs only line the columns up
    elif any("" in row.cells for row in head):
        wide = (row for place, row in enumerate(head) if place >= count or len(row.filled) > 1)
        used = {place for row in wide for place, cell in enumerate(row.cells) if cell}
        if any(not cell and place not in used for row in head for place, cell in enumerate(row.cells)):
            head, rows = list(_without(head, used)), _without(rows, used)
    above, body = head[:count], head[count:]
    width = usual(len(row.cells) for row in body)
    comments = splitter.comments if splitter else ()
    early = [comment for comment in comments if body and comment.line <= body[0].line][-HEAD:]
    widths = (wanted.width, wanted.width + 1) if wanted.width else (width,)
    header = find_header(above, early, body, widths, wanted.is_known, wanted.of_numbers)
    if header and not wanted.of_numbers:
        body = [row for row in above if row.line > header.line] + body
    titles = [row for row in above if row not in body and not (header and row.line == header.line)]
    return Sheet(chain(body, rows), width, header, titles, comments, identity, places, splitter)


def _without(rows: Iterable[Row], used: Container[int]) -> Iterator[Row]:
    """Rows without their empty cells, but for those in the columns that are `used`."""
    return (row._replace(cells=[c for place, c in enumerate(row.cells) if c or place in used]) for row in rows)
