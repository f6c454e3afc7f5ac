"""Tables as LaTeX, Markdown and CSV. In each, a user's text stays text."""

import csv
import html
import io
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence

from combiner.output.blocks import Table, printable
from combiner.output.tables import Record

_MOST_FLOATING_ROWS = 36
_WIDEST_CELL = 60
_SETUP = r"\small\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.25}"
_SYMBOLS = {"±": r"\pm", "∓": r"\mp", "−": "-", "→": r"\to", "×": r"\times", "°": r"^\circ", "ℓ": r"\ell", "ϕ": r"\phi"}
_SYMBOLS |= {"≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "′": "'", "∞": r"\infty", "µ": r"\mu", "|": "|"}
_SYMBOLS |= {"<": "<", ">": ">", "ς": r"\varsigma"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho sigma tau upsilon phi chi"
_CAPITALS = r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi \Omega"
_SYMBOLS |= {
    letter: name if name == "o" else f"\\{name}"
    for letter, name in zip("αβγδεζηθικλμνξοπρστυφχψω", f"{_GREEK} psi omega".split(), strict=True)
}
_SYMBOLS |= dict(zip("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _CAPITALS.split(), strict=True))
_SYMBOLS |= {mark: f"^{{{sign}}}" for mark, sign in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)}
_SYMBOLS |= {mark: f"_{{{sign}}}" for mark, sign in zip("₀₁₂₃₄₅₆₇₈₉₊₋", "0123456789+-", strict=True)}
_IN_MATH = str.maketrans({mark: f"{{{command}}}" for mark, command in _SYMBOLS.items() if not mark.isascii()})
_IN_TEXT = str.maketrans(
    {mark: rf"\ensuremath{{{command}}}" for mark, command in _SYMBOLS.items()}
    | {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", unicodedata.normalize("NFC", printable(text)).translate(_IN_TEXT))


def _latex_cell(cell: str) -> str:
    """A label goes in as LaTeX only if it is plain mathematics, which compiles anywhere and can run nothing."""
    from combiner.output.figures.style import can_draw

    label = getattr(cell, "latex", None)
    if not label:
        return latex_text(_one_line(cell))
    label = label if "$" in label else f"${label}$"
    if not re.fullmatch(r"\$-?[\d.]+\$", label) and (label.count("$") % 2 or not can_draw(label)):
        warnings.warn(f"The label {label} is not standard LaTeX, so '{cell}' stands in for it.", stacklevel=2)
        return latex_text(_one_line(cell))
    parts = label.split("$")
    parts[::2] = map(latex_text, parts[::2])
    parts[1::2] = (re.sub(r"(?<!\\)([&#%])", r"\\\1", part).translate(_IN_MATH) for part in parts[1::2])
    return "$".join(parts)


def as_latex(tables: Iterable[Table]) -> str:
    """Floats, or for long tables `longtable`, the only package that is ever needed."""
    return "\n".join("\n".join(_latex_lines(table)) + "\n" for table in tables)


def _latex_lines(table: Table) -> Iterator[str]:
    skip = int(table.grouped)
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    sides = table.align.ljust(len(widths), "l")
    columns = [
        r"p{0.5\linewidth}" if width > _WIDEST_CELL else side for side, width in zip(sides, widths, strict=False)
    ]
    body, heading = [], None
    for row in table.rows:
        if table.grouped and row[0] != heading:
            heading = row[0]
            body.append(rf"\multicolumn{{{len(row) - 1}}}{{l}}{{\textbf{{{_latex_cell(heading)}}}}} \\*")
        body.append(_latex_row(row[skip:]))
    caption, layout = rf"\caption{{{latex_text(_one_line(table.title or ''))}}}", "".join(columns[skip:])
    head, setup = [r"\hline", _latex_row(table.header[skip:]), r"\hline"], _SETUP
    if len(body) > _MOST_FLOATING_ROWS:
        yield from (r"% Needs \usepackage{longtable}.", rf"{{{setup}", rf"\begin{{longtable}}{{{layout}}}")
        yield from (rf"{caption} \\", *head, r"\endfirsthead", *head, r"\endhead", r"\hline", r"\endfoot")
        yield from (*body, r"\end{longtable}}")
    else:
        yield from (r"\begin{table}[htbp]", rf"\centering{setup}", caption, rf"\begin{{tabular}}{{{layout}}}")
        yield from (*head, *body, r"\hline", r"\end{tabular}", r"\end{table}")


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(map(_latex_cell, cells)) + r" \\"


def as_markdown(tables: Iterable[Table]) -> str:
    lines = []
    for table in tables:
        rule = ["---:" if side == "r" else "---" for side in table.align.ljust(len(table.header))]
        header, *rows = ([_markdown_text(cell) for cell in row] for row in (table.header, *table.rows))
        lines += [f"**{_markdown_text(table.title)}**", ""] if table.title else []
        lines += [*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), ""]
    return "\n".join(lines)


def _markdown_text(text: str) -> str:
    """An underscore inside a word means nothing in Markdown, so names stay readable."""
    marks = r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])"
    return html.escape(re.sub(marks, r"\\\g<0>", _one_line(text)), quote=False)


def as_csv(records: Iterable[Record]) -> str:
    """Numbers keep every digit. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_csv_cell, record) for record in records)
    return buffer.getvalue()


def _csv_cell(cell: str | float | None) -> str | float | None:
    if isinstance(cell, str):
        return f"'{_one_line(cell)}" if cell.lstrip().startswith(tuple("=+-@")) else _one_line(cell)
    return cell if cell is not None and math.isfinite(cell) else None
