"""Which of the lines above a table's rows names its columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from combiner.inputs.cells import Row, is_numeric

_MISSING = re.compile(r"(?i)[-—.·…]*|n/?a|<na>|none|null|#N/A|#[A-Z/0]+[!?]")
# A word with its unit, as in `phi [rad]`, or text in quotes.
_WORD = re.compile(r'"[^"]*"|\S+(?: +[\[(][^])]*[])](?!\S))?')
_INTRODUCTION = re.compile(r"(?i)^(?:[a-z ]{2,}:|columns|order|labels) +")
# Unlike a word of a sentence, such a name has one letter, or a digit, an underscore or markup.
_SYMBOL = re.compile(r"[^\W\d]|[^\W\d].*[0-9_\\\[(].*|\\.*")


def is_missing(cell: str) -> bool:
    """Whether a cell says that it has no number, as `-`, `NA` and a spreadsheet's `#DIV/0!` do."""
    return _MISSING.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or a value as printed, such as `80 ± 13`."""
    return is_numeric(re.split(r"[\s±(]", cell.strip(" ("), maxsplit=1)[0])


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether cells count from 0 or from 1, as programs label rows and columns. R also writes V1 or X1."""
    starts = ("", 0), ("", 1), ("V", 1), ("X", 1)
    return bool(cells) and any(all(c == f"{mark}{n}" for n, c in enumerate(cells, first)) for mark, first in starts)


def usual(counts: Iterable[int]) -> int:
    """The most common count, and of those the largest."""
    return max(Counter(counts).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]


def count_text_lines(rows: Sequence[Row], is_known: Callable[[str], bool], of_numbers: bool) -> int:
    """How many of a table's first rows are titles or a header: they have no numbers, or are mostly words."""
    kinds = []
    for row in rows:
        cells = [cell for cell in row.filled[:20] if not is_missing(cell)]
        kinds.append([is_numeric(cell) or (is_value(cell) and not is_known(cell)) for cell in cells])
    if not (numeric := [(row, own) for row, own in zip(rows, kinds, strict=True) if any(own)]):
        return 0
    labels, width = min(own.count(False) for _, own in numeric), usual(len(row.filled) for row, _ in numeric)
    count = 0
    for place, (row, own) in enumerate(zip(rows, kinds, strict=True), 1):
        is_wordy = own.count(False) - labels > max(sum(own), 1) and len(row.filled) != width
        if is_wordy or (not any(own) and (own or count == place - 1 > 0)):
            count = place
        elif labels or not (own and of_numbers) or own[0] or sum(own) > 2:
            break  # any other may be a title like `Table 3`, if a header follows
    return count


def find_header(
    above: Sequence[Row],
    comments: Sequence[Row],
    rows: Sequence[Row],
    widths: Sequence[int],
    is_known: Callable[[str], bool],
    of_numbers: bool,
) -> Row | None:
    """The line that has a name for each column, of which there are one of `widths`. Labels may lack theirs.

    Of several, it is the one with the most known names. Failing any, it is the last line of text as it stands.
    """
    firsts = [row.cells[0] for row in rows]
    has_labels = not any(map(is_value, firsts)) or (len(set(firsts)) == len(firsts) and all(map(str.isdigit, firsts)))
    fitting = widths if len(widths) > 1 else (widths[0], widths[0] - has_labels)
    found = []
    for row in [*comments, *above]:
        for cells, is_delimited in _splittings(row):
            known = sum(map(is_known, cells)) if len(cells) in fitting and cells else -1
            is_short_enough = len(cells) <= widths[0] or (known > 0 and all(map(is_known, cells[1:])))
            if known >= 0 and (
                row.cells or (is_short_enough and _are_names(cells, is_delimited, is_known, of_numbers))
            ):
                rank = bool(row.cells) and (known > 0 or len(cells) in widths), known, row.line * (of_numbers or -1)
                found.append((rank, row._replace(cells=[""] * (widths[0] - len(cells)) + cells)))
    if found:
        return max(found, key=lambda pair: pair[0])[1]
    return above[-1] if above else None


def _splittings(row: Row) -> Iterator[tuple[list[str], bool]]:
    """A header need not be separated as the rows are. The flag is set where more than a space parts the names."""
    if len(row.filled) > 1 or (row.cells and row.cells[-1]):
        yield row.cells, True
        yield row.filled, True
    text = (row.text or " ".join(row.cells)).strip(" \t,;|&")
    text = text.strip("[]").replace("'", "") if re.fullmatch(r"\[?'.*'\]?", text) else text  # a list in Python
    for own in dict.fromkeys([text, _INTRODUCTION.sub("", text)]):
        for separator in ("[&|;\t]", ",", r"\t|  +"):
            if len(cells := [cell.strip(' "') for cell in re.split(separator, own) if cell.strip()]) > 1:
                yield cells, True
        if not row.cells or not re.search("[&|;\t,]", row.text):
            yield [word.strip('",') for word in _WORD.findall(own)], False
        elif len(row.filled) <= 2:  # iminuit's box has all its names in one field
            yield row.filled[-1].split() if "|" in row.text else [], False


def _are_names(cells: Sequence[str], is_delimited: bool, is_known: Callable[[str], bool], of_numbers: bool) -> bool:
    """Whether a comment lists names, as `numpy.savetxt` writes a header, and is no sentence."""
    known = sum(map(is_known, cells))
    if not of_numbers or known > 1 or any(map(is_numeric, cells)):
        return known > of_numbers
    symbols = sum(is_known(cell) or bool(_SYMBOL.fullmatch(cell)) for cell in cells)
    return 2 * symbols > len(cells) or (is_delimited and all(is_known(c) or " " not in c for c in cells))
