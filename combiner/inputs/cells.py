"""From text to rows of cells, as people type or paste a table and as programs save or print one."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.errors import Location, input_error
from combiner.inputs.fields import BadValue, is_number, plain_signs, to_number

# So many lines show how a table is laid out.
HEAD = 100
_LONGEST_LINE = 1_000_000

_LATEX_LAYOUT = re.compile(
    r"\\begin\{(?:tabular|array)\}\{(?:[^{}]|\{[^{}]*\})*\}|\\(?:begin|end|h?phantom|cline)\{[^{}]*\}"
    r"|\\(?:hline|toprule|midrule|bottomrule)|(?<!\\)\\[,;!]|[$~]"
)
_LATEX_ROW_END = re.compile(r"\\\\(?:\[[\w. ]*\])?")
# Nested lists, as numpy and Python print them and as C++ and Mathematica write them.
_LIST_START = re.compile(r"\s*(?:[\w. \[\]]+= *)?(?:[\w.]+\()?(?:\[\s*(?:\[|$)|\{\s*(?:\{|$))")
_LIST_END = re.compile(r"[]}]")
_LIST_LAYOUT = re.compile(r"^[\s,]*(?:(?:dtype=[\w.]+)?\)?;?\s*$|(?:[\w.]+\()?[\[{][\s\[{]*)|np\.float\d+\((.*?)\)|'")
# A spreadsheet's error, such as #DIV/0!, is a cell and no comment.
_COMMENT = re.compile(r"[ \t]*(?:#(?!N/A\b|[A-Z/0]+[!?])#*|%(?= )|//)")
_REMARK = re.compile(r"(?<=[0-9.])\s+#(?!N/A\b|[A-Z/0]+[!?])")
_RULE = re.compile(r"[-=+*|:\s─-╿]*|\s*```\w*\s*")
_MARKED = re.compile(r"[^-+.\w \t,;\"]", re.ASCII)
_UPRIGHT = re.compile("[│┃║]")
_STAR = re.compile(r"(?<!\S)\*(?!\S)")
_R_INDEX = re.compile(r"\[(?:,([0-9]+)|([0-9]+),)\]")
_PLAIN = re.compile(r"[-+.0-9eE ]*")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?%?")
_SPACED_COMMAS = re.compile(r"[0-9],[0-9][0-9.]* +[-+]?[0-9]|^[-+0-9.]+ +[-+]?[0-9]+,[0-9]")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_FORTRAN = re.compile(r"(?<=[0-9.])[dD](?=[-+]?[0-9]+$)")


class Row(NamedTuple):
    """`line` counts from 1. `text` is the row as written, unless it is plain numbers, and `remark` follows its `#`."""

    cells: list[str]
    line: int
    text: str = ""
    remark: str = ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Splitter:
    """The `rows` of a text, and the `comments` that have been passed in reading them.

    In a table `of_numbers`, spaces also part the numbers between two separators, except in a name that `is_known`.
    """

    def __init__(self, text: str, at: Callable[[int], Location], of_numbers: bool, is_known: Callable[[str], bool]):
        self._text, self._at, self._of_numbers, self._is_known = text, at, of_numbers, is_known
        self.comments: list[Row] = []
        lines = self._lines(text)
        first = list(islice(lines, HEAD))
        lines = chain(first, lines)
        if any("\\\\" in line for _, line in first):
            lines = _joined(lines, _LATEX_ROW_END)
        elif (start := next((i for i, (_, line) in enumerate(first) if _LIST_START.match(line)), None)) is not None:
            opening = first[start][0], re.sub(r"^[^=]*(?<!dtype)=", "", first[start][1])
            inside = _joined(chain([opening], islice(lines, start + 1, None)), _LIST_END)
            lines = chain(first[:start], ((n, _LIST_LAYOUT.sub(r"\1", row).strip(", \t")) for n, row in inside))
        first = list(islice(lines, HEAD))
        texts = [text for text in (_cleaned(line) for _, line in first) if not _RULE.fullmatch(text)]
        texts = [text for text in texts if re.search(r"[0-9.%][\s&|;,\"]*$", text)] or texts
        self._separator = next((mark for mark in "&|;\t," if 2 * sum(mark in t for t in texts) >= len(texts) > 0), None)
        self.rows = self._rows(chain(first, lines))
        if of_numbers:
            self.rows = self._with_decimal_points(self.rows)

    def numbers_from(self, line: int, most_rows: int) -> tuple[Floats, Ints] | None:
        """The rows from a line on and the line of each, much faster, if they are nothing but equally many numbers."""
        lines = self._text.split("\n")[line - 1 :]
        places = [place for place, own in enumerate(lines) if own.strip() and not own.startswith("# ")]
        if len(places) > most_rows or max(map(len, lines)) > _LONGEST_LINE:
            return None
        try:
            rows = (lines[place] for place in places)
            numbers = np.loadtxt(rows, delimiter=self._separator, comments=None, quotechar='"', ndmin=2)
        except ValueError:
            return None
        return (numbers, np.array(places) + line) if len(numbers) == len(places) else None

    def _lines(self, text: str) -> Iterator[tuple[int, str]]:
        for number, match in enumerate(re.finditer("(?m)^.*", text), 1):
            if len(line := match[0]) > _LONGEST_LINE:
                cause = f"this line has more than {_LONGEST_LINE:,} characters"
                raise input_error(cause, "Give each row a line", self._at(number))
            if comment := _COMMENT.match(line):
                self.comments.append(Row([], number, plain_signs(line[comment.end() :]).replace("$", "").strip()))
            elif line:
                yield number, line

    def _rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        separator = self._separator
        # A large table has very many lines of plain numbers.
        is_plain = re.compile(rf"[-+.0-9eE{re.escape(separator or ' ')}]*[0-9]").fullmatch
        for number, line in lines:
            if is_plain(line):
                yield Row(line.split(separator), number)
                continue
            line, *remark = _REMARK.split(_cleaned(line), maxsplit=1) if "#" in line else [_cleaned(line)]
            if not _RULE.fullmatch(line):
                yield Row(list(self._cells(line, number)), number, line, "".join(remark).strip())

    def _cells(self, line: str, number: int) -> Iterator[str]:
        separator = self._separator or " "
        if separator == "," and _SPACED_COMMAS.search(line):
            raise input_error("this row has a decimal comma", "Write decimal points", self._at(number))
        line = line.replace("\t", " ").strip() if separator == " " else line
        try:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise input_error(f"this row cannot be read ({error})", "Check its separators", self._at(number)) from None
        for field in map(str.strip, fields):
            if " " not in field:
                yield field
                continue
            if separator == "&" and is_number(field.replace(" ", "")) and field[0] in "+-":
                field = field[0] + field[1:].lstrip()
            first, *others = words = field.split()
            is_several = self._of_numbers and others and all(map(is_numeric, others)) and not self._is_known(field)
            yield from words if is_several and (is_numeric(first) or self._is_known(first)) else [field]

    def _with_decimal_points(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Commas are decimal if no number has a point, and if they cannot all part thousands."""
        head = list(islice(rows, HEAD))
        cells = [cell for row in head if row.text for cell in row.cells[:HEAD]]
        if all(_THOUSANDS.fullmatch(cell) for cell in cells if _DECIMAL_COMMA.fullmatch(cell)):
            yield from chain(head, rows)
            return
        for row in chain(head, rows):
            if any("." in cell and is_number(cell) for cell in row.cells):
                cause = "this row has a decimal point, and the table also has a decimal comma"
                raise input_error(cause, "Write decimal points throughout", self._at(row.line))
            yield row._replace(cells=[c.replace(",", ".") if _DECIMAL_COMMA.fullmatch(c) else c for c in row.cells])


def _joined(lines: Iterable[tuple[int, str]], end: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Rows that may take several lines, or share one. Each has the number of the line where its text starts."""
    start, parts = 0, list[str]()
    for number, line in lines:
        for index, part in enumerate(end.split(_LATEX_LAYOUT.sub(" ", line))):
            if index:
                yield start or number, " ".join(parts)
                start, parts = 0, []
            start = start or (number if part.strip(", \t") else 0)
            parts.append(part)
    yield start, " ".join(parts)


def _cleaned(line: str) -> str:
    """A line without markup. ROOT's TTree::Scan draws its box with stars, and R numbers rows as `[1,]`."""
    if not _MARKED.search(line):
        return line
    line = _R_INDEX.sub(r"\1\2", _UPRIGHT.sub("|", _LATEX_LAYOUT.sub(" ", plain_signs(line)))).replace(" %", "%")
    bare = line.strip()
    if bare.startswith("* ") and bare.endswith(" *"):
        return _STAR.sub("|", bare)
    return bare.strip("[], ") if bare.startswith("[") and bare.rstrip(",").endswith("]") else line


def is_numeric(cell: str) -> bool:
    """Whether a cell is meant as a number, and not as a label."""
    digits = _FORTRAN.sub("e", cell.rstrip("\\% ").replace(",", "."))
    return is_number(digits) or cell.lower().lstrip("+-.") in ("nan", "inf", "infinity")


def to_numbers(cells: Sequence[str], percent: bool = False) -> list[float]:
    """Finite numbers. Raises `BadValue`."""
    if all(cell.endswith("%") for cell in cells):
        cells, percent = [cell.rstrip("\\% ") for cell in cells], True
    if _PLAIN.fullmatch(" ".join(cells)):
        with suppress(ValueError):
            numbers = [float(f"{cell}e-2") for cell in cells] if percent else list(map(float, cells))
            if max(map(abs, numbers), default=0) < float("inf"):
                return numbers
    return [_number(cell, percent) for cell in cells]


def _number(cell: str, percent: bool) -> float:
    digits = _FORTRAN.sub("e", cell.rstrip("\\% ")) if is_numeric(cell) else cell
    try:
        number = to_number(digits)
    except BadValue as error:
        raise BadValue(error.cause, error.remedy.partition("; an open limit")[0]) from None
    return float(Decimal(digits).scaleb(-2)) if number and (percent or "%" in cell) else number
