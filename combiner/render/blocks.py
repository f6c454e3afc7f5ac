"""A summary is a list of blocks: paragraphs and tables of plain text. Here they are laid out as text."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from combiner.notices import Notice

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A heading and its cells.
Column = tuple[str, Iterable[str]]
Record = Sequence[str | float | None]
_LIST_WIDTH = 72
_WIDTH = 110


class Cell(str):
    """Plain text that has a form of its own in LaTeX: `latex` is mathematics, or text with it between dollar signs."""

    latex: str | None

    def __new__(cls, text: str, latex: str | None = None) -> "Cell":
        cell = super().__new__(cls, text)
        cell.latex = latex
        return cell


class Mathematics(Cell):
    """A formula as typed, with its typeset forms. `runs` is its LaTeX, cut wherever a line may break."""

    runs: Sequence[str]
    mathml: str


@dataclass(frozen=True)
class Table:
    """A table of text.

    header: the names of the columns.
    rows: the cells.
    align: an `l` or an `r` for each column. Missing ones are `l`.
    title: its caption.
    grouped: whether LaTeX turns the first column into headings between the rows.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = ""
    title: str | None = None
    grouped: bool = False


def from_columns(columns: Sequence[Column], align: str | None = None, title: str | None = None) -> Table:
    """A table from its columns. By default they are all numbers, and so are aligned to the right."""
    rows = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    return Table([heading for heading, _ in columns], rows, align or "r" * len(columns), title)


TextBlock: TypeAlias = str | Table


@dataclass(frozen=True)
class TableContent:
    """One subject: `tables` to read, and `records`, of which the first is the header, for CSV."""

    tables: list[Table]
    records: list[Record]
    warnings: tuple[Notice, ...] = ()


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def names_text(heading: str, names: Iterable[str]) -> str:
    """A list of any length as a paragraph, in which no name is broken at a hyphen."""
    text = f"{heading}: {', '.join(names)}"
    return textwrap.fill(text, 110, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)


def as_text(blocks: Iterable[TextBlock]) -> str:
    return printable("\n\n".join(block if isinstance(block, str) else _text_table(block) for block in blocks))


def _text_table(table: Table) -> str:
    rows = [[" ".join(cell.splitlines()) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    pads = [str.rjust if side == "r" else str.ljust for side in table.align.ljust(len(widths))]
    lines = [
        "  ".join(pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=False)).rstrip()
        for row in rows
    ]
    return "\n".join([table.title, *lines] if table.title else lines)


def wrapped_rows(first: list[str], names: Iterable[str]) -> list[list[str]]:
    """Rows for some cells and a list, which continues below them where it is long."""
    lines = textwrap.wrap(", ".join(names), _LIST_WIDTH, break_long_words=False, break_on_hyphens=False) or [""]
    return [[*(cell if index == 0 else "" for cell in first), line] for index, line in enumerate(lines)]


def paragraph(text: str, first: str = "", later: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False, break_long_words=False
    )
