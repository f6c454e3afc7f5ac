"""Paragraphs and tables as HTML."""

import html
import re
from collections.abc import Iterable, Sequence

from combiner.render.blocks import Mathematics, Table, TextBlock, as_text, printable
from combiner.render.latex import portable
from combiner.render.mathml import as_mathml


class Shown:
    """Shows its `_blocks` as text at the prompt, and as HTML in a notebook."""

    def _blocks(self) -> list[TextBlock]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def as_html(blocks: Iterable[TextBlock]) -> str:
    return "\n".join(_html_paragraph(block) if isinstance(block, str) else _html_table(block) for block in blocks)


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
