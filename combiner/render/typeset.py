"""Tables as Markdown and CSV. In each, a user's text stays text."""

import csv
import html
import io
import math
import re
from collections.abc import Iterable

from combiner.render.blocks import Mathematics, Record, Table, one_line

# What Markdown would read before the mathematics is drawn.
_IN_MATH = {"|": r"\vert ", "<": r"\lt ", ">": r"\gt ", "*": r"\ast ", "[": r"\lbrack ", "]": r"\rbrack "}
_IN_MATH |= {r"\,": r"\thinspace ", r"\!": "", r"\{": r"\lbrace ", r"\}": r"\rbrace "}
_IN_MATH |= dict.fromkeys((r"\;", r"\:", "\\ "), r"\space ")


def as_markdown(tables: Iterable[Table]) -> str:
    lines = []
    for table in tables:
        rule = ["---:" if side == "r" else "---" for side in table.align.ljust(len(table.header))]
        header, *rows = ([_markdown_cell(cell) for cell in row] for row in (table.header, *table.rows))
        lines += [f"**{_markdown_text(table.title)}**", ""] if table.title else []
        lines += [*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), ""]
    return "\n".join(lines)


def _markdown_cell(cell: str) -> str:
    if not isinstance(cell, Mathematics):
        return _markdown_text(cell)
    runs = (re.sub(r"\\?.", lambda found: _IN_MATH.get(found[0], found[0]), run).strip() for run in cell.runs)
    return " ".join(f"${run}$" for run in runs)


def _markdown_text(text: str) -> str:
    """An underscore inside a word means nothing in Markdown, so names stay readable."""
    marks = r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])"
    return html.escape(re.sub(marks, r"\\\g<0>", one_line(text)), quote=False)


def as_csv(records: Iterable[Record]) -> str:
    """Numbers keep every digit. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_csv_cell, record) for record in records)
    return buffer.getvalue()


def _csv_cell(cell: str | float | None) -> str | float | None:
    if isinstance(cell, str):
        return f"'{one_line(cell)}" if cell.lstrip().startswith(tuple("=+-@")) else one_line(cell)
    return cell if cell is not None and math.isfinite(cell) else None
