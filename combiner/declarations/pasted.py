"""The cells of a matrix as it was pasted: from a paper, LaTeX, a spreadsheet or a CSV file."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from combiner.declarations.fields import BadValue, is_number, plain_signs, to_number
from combiner.declarations.matrix_entry import TABLE_SUFFIXES, MatrixEntry
from combiner.declarations.schema import Declaration
from combiner.errors import InputError, KeyPath, Location, input_error

_MOST_CHARACTERS_PER_CELL = 60
_LATEX_LAYOUT = re.compile(
    r"\\begin\{(?:tabular|array)\}\{(?:[^{}]|\{[^{}]*\})*\}|\\(?:begin|end|h?phantom|cline)\{[^{}]*\}"
    r"|\\(?:hline|toprule|midrule|bottomrule)|(?<!\\)\\[,;!]|[$~]"
)
# A spreadsheet's error, such as #DIV/0!, is a bad cell and no comment.
_COMMENT = re.compile(r"(?m)^[ \t]*(#(?!N/A\b|[A-Z/0]+[!?])|%(?= )).*")
_ROW_END = re.compile(r"\\\\(?:\[[\w. ]*\])?")
_RULE = re.compile(r"[-=+|:\s]*")
_BLANKS = frozenset({"", "-", "--", "---", "—", ".", "·", "...", "…"})
_PLAIN = re.compile(r"[-+.0-9eE ]*")
_BARE_NUMBER = r"[-+]?[0-9][-+.0-9eE]*"
_DECIMAL_COMMA = re.compile(r"[0-9],[0-9]")


@dataclass(frozen=True)
class Row:
    label: str | None
    numbers: list[float]
    where: Location


@dataclass(frozen=True)
class Pasted:
    """`header` holds the column labels, if there are any. Blank cells are left out."""

    header: list[str]
    rows: list[Row]
    where: Location


def read_pasted(
    entry: MatrixEntry, names: Collection[str], size: int, declaration: Declaration, path: KeyPath
) -> Pasted:
    """The labels and numbers at `path` of a file. `names` may be labels; `size` is the longer side expected."""
    header: list[str] = []
    rows: list[Row] = []
    count = 0
    for cells, where in rows_of(entry, names, size, declaration, path):
        cells = [cell for cell in cells if cell not in _BLANKS]
        if not cells:
            continue
        if not rows and not any(map(is_numeric, cells)):
            if header:
                cause = f"the matrix has two lines of text above its numbers, the first '{' '.join(header)[:60]}'"
                raise input_error(cause, "Keep only the column labels, or start the other line with #", where)
            header = cells
            continue
        label = None if is_numeric(cells[0]) else cells.pop(0)
        try:
            rows.append(Row(label, to_numbers(cells, entry.percent), where))
        except BadValue as error:
            raise input_error(f"in the matrix, {error.cause}", error.remedy, where) from None
        count += len(cells)
        if len(rows) > 2 * size + 10 or count > (size + 10) ** 2:
            break
    return Pasted(header, rows, declaration.at(*path))


def rows_of(
    entry: MatrixEntry, names: Collection[str], size: int, declaration: Declaration, path: KeyPath
) -> Iterator[tuple[list[str], Location]]:
    if isinstance(entry.matrix, list):
        for index, row in enumerate(entry.matrix):
            where = max(
                declaration.at(*path, index), declaration.at(*path, "matrix", index), key=lambda at: at.line or 0
            )
            if isinstance(row, str):
                yield from ((cells, where) for cells, _ in _split(row, names, size, where))
            else:
                yield [plain_signs(cell or "").strip() for cell in row], where
    elif entry.matrix is not None and not entry.matrix.strip().lower().endswith(TABLE_SUFFIXES):
        where = declaration.at(*path, "matrix")
        first = where.line and where.line + ("\n" in entry.matrix)
        yield from _split(entry.matrix, names, size, Location(where.file, first))
    else:
        name = (entry.file or entry.matrix or "").strip()
        text = declaration.origin.text_of(name, declaration.at(*path))
        yield from _split(text, names, size, Location(str(declaration.origin.beside(name)), 1))


def text_rows(text: str, start: Location) -> Iterator[tuple[list[str], Location]]:
    """The cells of each row of a table, as text and without the empty ones. The caller limits the size."""
    for cells, where in _split(text, None, len(text), start):
        if any(cells):
            yield [cell for cell in cells if cell], where


def _split(
    text: str, names: Collection[str] | None, size: int, start: Location
) -> Iterator[tuple[list[str], Location]]:
    """The cells of each row. In LaTeX a row ends at its `\\\\`, elsewhere with its line."""
    if len(text) > _MOST_CHARACTERS_PER_CELL * (size + 20) ** 2:
        raise _too_long(size, start)
    text = _LATEX_LAYOUT.sub(" ", plain_signs(_COMMENT.sub("", text)))
    separator = next((mark for mark in "&|;\t," if mark in text), None)
    line = start.line or 1
    is_latex = "\\\\" in text
    gap = f" *{re.escape(separator)} *" if separator else " +"
    only_numbers = re.compile(f" *{_BARE_NUMBER}(?:{gap}{_BARE_NUMBER})* *")
    for row in _ROW_END.split(text) if is_latex else text.split("\n"):
        if not is_latex and only_numbers.fullmatch(row):  # a large table has very many such rows
            yield row.replace(separator or " ", " ").split(), Location(start.file, start.line and line)
            line += 1
            continue
        where = Location(start.file, start.line and line + row[: len(row) - len(row.lstrip())].count("\n"))
        line += row.count("\n") + (not is_latex)
        if not _RULE.fullmatch(row):
            if len(row) > _MOST_CHARACTERS_PER_CELL * (size + 20):
                raise _too_long(size, where)
            yield list(_cells(row.replace("\n", " ").replace(" %", "%").strip(), separator, names, where)), where


def _too_long(size: int, where: Location) -> InputError:
    cause = f"the matrix has the wrong size: it is far too long for {size} observables"
    return input_error(cause, "Check it; a block of text keeps its lines only after '|'", where)


def _cells(row: str, separator: str | None, names: Collection[str] | None, where: Location) -> Iterator[str]:
    """Spaces also part the numbers within a field, unless it is one of `names`, or `names` is None."""
    row = row.strip("[], ") if row.startswith("[") else row
    if separator == "," and _DECIMAL_COMMA.search(row) and re.search(r"(^|,)[-+0-9.]+ +[-+]?[0-9]", row):
        raise input_error("the matrix has a decimal comma", "Write decimal points", where)
    try:
        fields = next(csv.reader([row], delimiter=separator or " ", skipinitialspace=True), [])
    except csv.Error as error:
        raise input_error(f"this row of the matrix cannot be read ({error})", "Check its separators", where) from None
    if _PLAIN.fullmatch(" ".join(fields).replace("%", "")) and "- " not in row:
        yield from " ".join(fields).split()
        return
    for field in (field.strip() for field in fields):
        if separator == "&" and is_number(field.replace(" ", "")) and field[0] in "+-":
            field = field[0] + field[1:].lstrip()
        words = field.split()
        is_whole = names is None or field in names or separator == "&" or not any(map(is_numeric, words))
        yield from [field] if is_whole else words


def is_numeric(cell: str) -> bool:
    """Whether a cell is meant as a number, and not as a label."""
    return is_number(cell.rstrip("\\% ").replace(",", ".")) or cell.lower().lstrip("+-.") in ("nan", "inf")


def to_numbers(cells: Sequence[str], percent: bool) -> list[float]:
    if all(cell.endswith("%") for cell in cells):
        cells, percent = [cell.rstrip("\\% ") for cell in cells], True
    if _PLAIN.fullmatch(" ".join(cells)):
        with suppress(ValueError):
            numbers = [float(f"{cell}e-2") for cell in cells] if percent else list(map(float, cells))
            if max(map(abs, numbers), default=0) < float("inf"):
                return numbers
    return [_number(cell, percent) for cell in cells]


def _number(cell: str, percent: bool) -> float:
    digits = cell.rstrip("\\% ")
    number = to_number(digits)
    return float(Decimal(digits).scaleb(-2)) if number and (percent or "%" in cell) else number
