"""A summary is a list of blocks: paragraphs and tables of plain text. Here they are laid out as text or HTML."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from combiner.notices import Notice

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
    """`align` has an `l` or `r` for each column; missing ones are `l`.

    In a `grouped` table, LaTeX turns the first column into headings between the rows.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = ""
    title: str | None = None
    grouped: bool = False


TextBlock: TypeAlias = str | Table
Record = Sequence[str | float | None]


@dataclass(frozen=True)
class Sheet:
    """One subject: `tables` to read, and `records`, of which the first is the header, for CSV."""

    tables: list[Table]
    records: list[Record]
    warnings: tuple[Notice, ...] = ()


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def as_text(blocks: Iterable[TextBlock]) -> str:
    return printable("\n\n".join(block if isinstance(block, str) else _text_table(block) for block in blocks))


def as_html(blocks: Iterable[TextBlock]) -> str:
    return "\n".join(_html_paragraph(block) if isinstance(block, str) else _html_table(block) for block in blocks)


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


def _html_paragraph(text: str) -> str:
    return f"<p>{'<br>'.join(map(html.escape, printable(text).splitlines()))}</p>"


def _html_cell(cell: str) -> str:
    text = html.escape(printable(cell))
    typeset = cell.mathml if isinstance(cell, Mathematics) else _label_html(getattr(cell, "latex", None))
    return f'<span title="{text}">{typeset}</span>' if typeset else text


def _label_html(label: str | None) -> str | None:
    """A cell's LaTeX with its mathematics as MathML. None for a plain number, and for what cannot be converted."""
    if not label or re.fullmatch(r"-?[\d.]+", label) or label.count("$") % 2:
        return None
    from combiner.output.latex import portable
    from combiner.output.mathml import as_mathml

    pieces = []
    for index, part in enumerate(printable(label if "$" in label else f"${label}$").split("$")):
        piece = as_mathml(portable(part)) if index % 2 else html.escape(part)
        if piece is None:
            return None
        pieces.append(piece)
    return "".join(pieces)


def _html_table(table: Table) -> str:
    sides = ["right" if side == "r" else "left" for side in table.align.ljust(len(table.header))]

    def row(cells: Sequence[str], tag: str) -> str:
        pairs = zip(cells, sides, strict=False)
        return "".join(f'<{tag} style="text-align:{side}">{_html_cell(cell)}</{tag}>' for cell, side in pairs)

    caption = f"<caption>{html.escape(printable(table.title))}</caption>" if table.title else ""
    body = "\n".join(f"<tr>{row(cells, 'td')}</tr>" for cells in table.rows)
    return f"<table>{caption}<thead><tr>{row(table.header, 'th')}</tr></thead><tbody>\n{body}</tbody></table>"
