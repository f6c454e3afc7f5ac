"""The labels and numbers of a matrix, as a paper prints it and as numpy, pandas, R, ROOT and iminuit do."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

from combiner.errors import InputError, KeyPath, Location, input_error
from combiner.inputs.cells import Row, is_numeric, to_numbers
from combiner.inputs.fields import BadValue
from combiner.inputs.header import is_numbering
from combiner.inputs.matrix_entry import MatrixEntry
from combiner.inputs.origin import Origin
from combiner.inputs.sheet import Sheet, Wanted, names_file, read_sheet

# pandas ends a line that it continues with a backslash.
_BLANKS = frozenset({"", "-", "--", "---", "—", ".", "·", "...", "…", "\\", "NA"})
_TITLE = re.compile(r"(?i)matrix|correlation|covariance|^sep=")
_SCALE = re.compile(
    r"(?i)10 *(?:\^|\*\*|⁻)|(?<![\w./-])10-[0-9]{1,2}(?![\w./-])|(?<![0-9.])1(?:\.0*)?e[-+]?[0-9]"
    r"|(?<![0-9])(?<![0-9] )(?:×|\*|times|\bx|\bby) *10+(?![0-9])"
)
# What a file may hold in place of a covariance. The second kind may also be named as where the covariance came from.
_INVERSE = re.compile(r"(?i)inv(?:erse|erted)?[ _](?:of )?(?:the )?cov\w*|(?:precision|weight) matrix")
_RELATED = re.compile(r"(?i)hessian|fisher matrix|correlation (?:matrix|coefficients)")
_UNITS = re.compile(r"(?i)%|per ?cent|\bunits?\b")


@dataclass(frozen=True)
class WrittenRow:
    label: str | None
    numbers: list[float]
    where: Location


@dataclass(frozen=True)
class Written:
    """`header` holds the column labels, if there are any. Blank cells, and numbers that only count, are left out."""

    header: list[str]
    rows: list[WrittenRow]
    where: Location


def read_written(
    entry: MatrixEntry, find: Callable[[str], int | None], shape: tuple[int, int], origin: Origin, path: KeyPath
) -> Written:
    """The matrix at `path` of a file. `find` gives the column that a label means, and `shape` is what is expected."""

    def is_known(label: str) -> bool:
        return find(label) is not None

    size, content = max(shape), entry.matrix if entry.file is None else entry.file
    too_large = f"the matrix has the wrong size: it is far too long for {size} observables", "Check it"
    inner = (*path, "matrix") if origin.at(*path, "matrix", 0).line != origin.at(*path, 0).line else path
    if entry.file is not None and not names_file(entry.file, origin):
        origin.file_named(entry.file, origin.at(*path))
    assert content is not None
    sheet = read_sheet(
        content, origin, inner, Wanted((size + 20) ** 2, 2 * (size + 20) ** 2, too_large, is_known, width=shape[1])
    )
    header, rows = _header_and_rows(sheet, shape, is_known, path[0] == "covariances")
    if path[0] == "covariances":
        _check_meaning(sheet, is_known)
    written = []
    for row in rows:
        label, cells = (None, row.cells) if is_numeric(row.cells[0]) else (row.cells[0], row.cells[1:])
        try:
            numbers = to_numbers(cells, entry.percent)
        except BadValue as error:
            raise input_error(f"in the matrix, {error.cause}", error.remedy, sheet.at(row)) from None
        written.append(WrittenRow(label or (row.remark if is_known(row.remark) else None), numbers, sheet.at(row)))
    if not (header or any(row.label for row in written) or getattr(entry, "labels", None)):
        _check_prose(sheet, find, shape[1])
    return Written(header, written, origin.at(*path))


def _header_and_rows(
    sheet: Sheet, shape: tuple[int, int], is_known: Callable[[str], bool], has_units: bool
) -> tuple[list[str], list[Row]]:
    rows = [_without_blanks(row) for row in _with_signs([row for row in sheet.rows if _without_blanks(row).cells])]
    header, titles = sheet.header and _without_blanks(sheet.header), list(sheet.titles)
    if header and not any(map(is_known, header.cells)) and _TITLE.search(header.text or " ".join(header.cells)):
        titles.append(header)
        header = None
    for title in titles:
        if _SCALE.search(title.text) or (has_units and _UNITS.search(title.text)):
            raise _scale_error(title, sheet)
    if header and len(header.cells) == 1 < shape[1] and not is_known(header.cells[0]):
        header = next((_without_blanks(title) for title in titles[::-1] if any(map(is_known, title.cells))), None)
    names = header.cells if header else []
    if len(rows) > shape[0]:
        names, rows = _joined_blocks(names, rows, shape, is_known)
    firsts = [row.cells[0] for row in rows]
    has_extra = max((len(row.cells) for row in rows), default=0) == shape[1] + 1 and (len(rows) > 1 or bool(names))
    if has_extra and is_numbering(firsts) and not all(map(is_known, firsts)):
        rows = [row._replace(cells=row.cells[1:] or ["-"]) for row in rows]
    return [] if is_numbering(names) and not all(map(is_known, names)) else names, rows


def _scale_error(row: Row, sheet: Sheet) -> InputError:
    cause = f"the line '{row.text.strip()[:60]}' seems to give the numbers of the matrix a scale"
    return input_error(cause, "Write the numbers in full, and remove the line", sheet.at(row))


def _check_meaning(sheet: Sheet, is_known: Callable[[str], bool]) -> None:
    """Any positive matrix passes for a covariance, so only the words in its file show that it is something else."""
    prose, labels = sheet.prose(), [cell for cell in sheet.header.cells if is_known(cell)] if sheet.header else []
    is_named = bool(prose and re.search("(?i)cov|error matrix|invers", prose[-1].text))
    for row in prose:
        text = reduce(lambda rest, label: rest.replace(label, " ") if _SCALE.search(label) else rest, labels, row.text)
        if _SCALE.search(text):
            raise _scale_error(row, sheet)
        if other := _INVERSE.search(text) or (not is_named and _RELATED.search(text)):
            cause = f"the line '{row.text[:60]}' speaks of '{other[0]}', but the matrix is under 'covariances'"
            remedy = "Give the covariance itself and remove the line, or put correlations under 'correlations'"
            raise input_error(cause, remedy, sheet.at(row))


def _with_signs(rows: list[Row]) -> Iterator[Row]:
    """A dash before a number is its sign, as in text from a PDF, unless it lies before an upper triangle's diagonal."""
    counts = [sum(map(is_numeric, row.cells)) for row in rows[-2:]]
    is_upper = len(counts) == 2 and counts[1] < counts[0]
    for below, row in zip(reversed(range(len(rows))), rows, strict=True):
        cells = list(row.cells)
        places = [place for place, cell in enumerate(cells) if is_numeric(cell)] if "-" in cells else []
        for place in places[::-1][: below if is_upper else None]:
            if place and cells[place - 1] == "-":
                cells[place - 1 : place + 1] = [f"-{cells[place]}"]
        yield row._replace(cells=cells)


def _without_blanks(row: Row) -> Row:
    return row._replace(cells=[cell for cell in row.cells if cell not in _BLANKS])


def _joined_blocks(
    names: list[str], rows: list[Row], shape: tuple[int, int], is_known: Callable[[str], bool]
) -> tuple[list[str], list[Row]]:
    """A line may number the columns, and a wide matrix is printed in blocks that each have such a line, or labels.

    Rows that do not make such blocks are returned as they are.
    """
    (height, width), step = shape, shape[0] + 1
    lines = [row for row in rows if len(row.cells) > 1 or not _is_index_name(row, is_known)]
    above = names
    if len(lines) % step == height and names:
        lines, above = [Row(names, 0), *lines], []
    heads, blocks = lines[::step], [lines[start + 1 : start + step] for start in range(0, len(lines), step)]
    joined = [cell for head in heads for cell in head.cells]
    if len(joined) == width + 1 and not is_numeric(joined[0]) and not is_known(joined[0]):
        del joined[0]  # the corner
    is_header = len(joined) == width and (is_numbering(joined) or not any(map(is_numeric, joined)))
    if len(lines) % step or not is_header or len({tuple(row.cells[0] for row in block) for block in blocks}) > 1:
        return names, rows
    rows = [
        first._replace(cells=[*first.cells, *(cell for other in others for cell in other.cells[1:])])
        for first, *others in zip(*blocks, strict=True)
    ]
    return above or joined, rows


def _is_index_name(row: Row, is_known: Callable[[str], bool]) -> bool:
    """pandas prints the name of its index on a line of its own."""
    return not (is_numeric(row.cells[0]) or is_known(row.cells[0]) or re.fullmatch("[VX][0-9]+", row.cells[0]))


def _check_prose(sheet: Sheet, find: Callable[[str], int | None], width: int) -> None:
    """A title or a comment that names every observable, in another order than theirs, may or may not label them."""
    for row in sheet.prose():
        words = (word.strip("\"'()[].") for word in re.split(r"[\s,;:=|&]+", row.text))
        places = list(dict.fromkeys(place for word in words if (place := find(word)) is not None))
        if len(places) == width and places != sorted(places):
            cause = f"the line '{row.text[:60]}' names the observables in another order than they are listed in"
            raise input_error(cause, "Keep only the labels in it, or give the order under 'labels'", sheet.at(row))
