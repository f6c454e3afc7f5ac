"""Tables as LaTeX that fits the page and needs no package but `longtable`. A user's text stays text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from combiner.notices import Notice, issue
from combiner.render.blocks import Mathematics, Table, one_line, printable
from combiner.render.mathml import as_mathml
from combiner.render.widths import math_width, shared_out, text_width

# In points: the text width of the class `article`, and the space between columns.
_PAGE, _GAP = 345.0, 8.0
_SIZES = {"": 1.08, r"\small": 1.0, r"\footnotesize": 0.93, r"\scriptsize": 0.87, r"\tiny": 0.74}
_BOLD = 1.15
_MOST_FLOATING_LINES = 36
_MOST_RUNS_IN_A_ROW = 20
_LONGEST_CAPTION_WORD = 24
_SETUP = r"\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.25}"
# Where a line may break: in text at a space or within a long word, and in printed numbers before each error.
_TEXT_PIECE = re.compile(r"(?<!\S)\S{1,14}(?!\S)\s*|[^\s_/:,]{1,12}[_/:,]?\s*|.")
_MATH_BREAK = re.compile(r"(?<=[\d}\]])(?= \\pm [\d]| \\cup | \\times 10|\\,\{\}\^)|(?<=[\d}],)(?= -?\d)")
# As in pandoc, so that prices stay text.
_IN_DOLLARS = re.compile(r"(\$[^\s$](?:[^$]*[^\s$])?\$(?!\d))")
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


@dataclass(frozen=True)
class _Piece:
    """LaTeX within which no line breaks."""

    latex: str
    width: float


def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", unicodedata.normalize("NFC", printable(text)).translate(_IN_TEXT))


def portable(mathematics: str) -> str:
    """Replace Unicode signs, and the commands of amsmath that labels often hold, by plain LaTeX."""
    mathematics = re.sub(r"\\text(?=\{)", r"\\textrm", mathematics).replace(r"\operatorname", r"\mathrm")
    return re.sub(r"\\[dt]frac", r"\\frac", mathematics).translate(_IN_MATH)


def as_latex(tables: Iterable[Table], label: str | None = None) -> str:
    """Floats, or for long tables `longtable`. The first gets the `label`, which must be safe to write."""
    return "\n".join("\n".join(_lines(table, None if i else label)) + "\n" for i, table in enumerate(tables))


def _is_typeset(label: str, otherwise: str) -> bool:
    """Whether all between dollar signs is mathematics that compiles anywhere, and can run nothing. Warns if not."""
    if label.count("$") % 2 == 0 and all(part.strip() and as_mathml(_math(part)) for part in label.split("$")[1::2]):
        return True
    shown = "it is shown as typed" if otherwise == label else f"'{otherwise}' is shown instead"
    issue(Notice("label-not-typeset", f"The label {label} cannot be typeset, so {shown}."))
    return False


def _math(mathematics: str) -> str:
    return portable(re.sub(r"(?<!\\)%", r"\\%", " ".join(mathematics.split())))


def _text_pieces(text: str) -> list[_Piece]:
    pieces = _TEXT_PIECE.findall(unicodedata.normalize("NFC", text))
    return [_Piece(re.sub("-$", "-{}", latex_text(piece)), text_width(piece)) for piece in pieces]


def _pieces(cell: str) -> list[_Piece]:
    if isinstance(cell, Mathematics):
        return [_Piece(f"${run}$ ", math_width(run) + 3) for run in cell.runs]
    label = getattr(cell, "latex", None)
    if not label:
        return _text_pieces(one_line(cell))
    label = label if "$" in label else f"${label}$"
    if not _is_typeset(label, cell):
        return _text_pieces(one_line(cell))
    pieces = []
    for index, part in enumerate(label.split("$")):
        pieces += _math_pieces(part) if index % 2 else _text_pieces(part)
    return pieces


def _math_pieces(mathematics: str) -> list[_Piece]:
    parts = _MATH_BREAK.split(_math(mathematics))
    # The two errors of an asymmetric pair stand above each other.
    widths = [math_width(re.sub(r"(\^\{\+[\d.]+\})_\{-[\d.]+\}", r"\1", part)) for part in parts]
    parts[0] = f"${parts[0]}"
    parts[-1] += "$"
    return list(map(_Piece, parts, widths))


def _width(cell: Sequence[_Piece]) -> float:
    return sum(piece.width for piece in cell)


def _cell(cell: Sequence[_Piece], side: str | None = None) -> str:
    """With a `side`, it is for a column of fixed width, in which it may take several lines."""
    if side is None:
        return "".join(piece.latex for piece in cell).strip()
    text = "".join(piece.latex if piece.latex.endswith(" ") else piece.latex + r"\allowbreak " for piece in cell[:-1])
    return (r"\raggedleft " if side == "r" else r"\raggedright ") + (text + _cell(cell[-1:])).strip()


def _row(cells: Sequence[Sequence[_Piece]], sides: Sequence[str | None]) -> str:
    end = r" \tabularnewline" if any(sides) else r" \\"
    return " & ".join(_cell(cell, side) for cell, side in zip(cells, sides, strict=True)) + end


def _rows(row: Sequence[str]) -> Iterator[list[list[_Piece]]]:
    """A page cannot break within a row, so a very long formula goes on in further rows."""
    cells = [_pieces(cell) for cell in row]
    if not isinstance(row[-1], Mathematics):
        yield cells
        return
    *others, formula = cells
    for start in range(0, len(formula), _MOST_RUNS_IN_A_ROW):
        yield [*(cell if start == 0 else [] for cell in others), formula[start : start + _MOST_RUNS_IN_A_ROW]]


def _layout(rows: Sequence[Sequence[Sequence[_Piece]]], heading: float) -> tuple[str, list[float] | None]:
    """The font size, and each column's share of the line. There are no shares if every cell fits on one line."""
    columns = list(zip(*rows, strict=True))
    most = [max(1.0, *map(_width, column)) for column in columns]
    least = [max((piece.width for cell in column for piece in cell), default=1.0) for column in columns]
    room = _PAGE - _GAP * len(columns)
    if _SIZES[""] * sum(most) <= room and _SIZES[""] * heading <= _PAGE - _GAP:
        return "", None
    size = next((size for size, scale in _SIZES.items() if scale * sum(least) <= room), r"\tiny")
    # Words are broken over lines in preference to numbers and formulas.
    weights = [3 if any(cell and cell[0].latex.startswith("$") for cell in column[1:]) else 1 for column in columns]
    widths = shared_out(least, most, weights, room / _SIZES[size])
    return size, [(width * _SIZES[size] + _GAP) / _PAGE for width in widths]


def _lines(table: Table, label: str | None) -> Iterator[str]:
    skip = int(table.grouped)
    header = [_pieces(cell) for cell in table.header[skip:]]
    rows = [(row[0], cells) for row in table.rows for cells in _rows(row[skip:])]
    headings = {name: _pieces(name) for name, _ in rows} if table.grouped else {}
    size, shares = _layout([header, *(cells for _, cells in rows)], _BOLD * max(map(_width, [[], *headings.values()])))
    align = table.align.ljust(len(table.header), "l")[skip : len(table.header)]
    sides: Sequence[str | None] = align if shares else [None] * len(align)
    columns = "".join(map(_fixed_column, shares)) if shares else align

    body, group, height = [], None, 0
    for name, cells in rows:
        if table.grouped and name != group:
            group, height = name, height + 1
            column, text = (_fixed_column(1), _cell(headings[name], "l")) if shares else ("l", _cell(headings[name]))
            body.append(rf"\multicolumn{{{len(header)}}}{{{column}}}{{\bfseries {text}}} \\*")
        body.append(_row(cells, sides))
        lines = (
            math.ceil(_width(cell) / (share * _PAGE - _GAP)) for cell, share in zip(cells, shares or (), strict=False)
        )
        height += max([1, *lines])

    caption = rf"\caption{{{_caption(table.title or '')}}}" + (rf"\label{{{label}}}" if label else "")
    head, setup = [r"\hline", _row(header, sides), r"\hline"], size + _SETUP
    if height > _MOST_FLOATING_LINES:
        yield from (r"% Needs \usepackage{longtable}.", rf"{{{setup}", rf"\begin{{longtable}}{{{columns}}}")
        yield from (rf"{caption} \\", *head, r"\endfirsthead", *head, r"\endhead", r"\hline", r"\endfoot")
        yield from (*body, r"\end{longtable}}")
    else:
        yield from (r"\begin{table}[htbp]", rf"\centering{setup}", caption, rf"\begin{{tabular}}{{{columns}}}")
        yield from (*head, *body, r"\hline", r"\end{tabular}", r"\end{table}")


def _caption(title: str) -> str:
    """Text. If it is a `Cell`, its LaTeX form may hold mathematics between dollar signs."""
    parts = _IN_DOLLARS.split(one_line(own)) if (own := getattr(title, "latex", None)) else [one_line(title)]
    return "".join(
        f"${_math(part[1:-1])}$" if i % 2 and _is_typeset(part, part) else " ".join(map(_caption_word, part.split(" ")))
        for i, part in enumerate(parts)
    )


def _caption_word(word: str) -> str:
    """A caption is justified, so a line that ends within a long word needs filling."""
    if len(word) <= _LONGEST_CAPTION_WORD:
        return latex_text(word)
    return r"\hfil\penalty0\hfilneg ".join(piece.latex for piece in _text_pieces(word))


def _fixed_column(share: float) -> str:
    return rf"p{{\dimexpr {math.floor(1000 * share) / 1000}\linewidth-2\tabcolsep\relax}}"
