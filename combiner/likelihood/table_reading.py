"""The points of a table, from text or from a ROOT file, as they are written."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.errors import Location, input_error
from combiner.inputs.cells import HEAD, Row, is_numeric, to_numbers
from combiner.inputs.fields import BadValue, is_number
from combiner.inputs.header import is_missing, is_numbering
from combiner.inputs.root_files import ROOT_NAME, is_histogram, root_key
from combiner.inputs.schema import MeasurementDeclaration
from combiner.inputs.sheet import Sheet, Wanted, read_sheet
from combiner.likelihood.table_columns import Chooser, angle_unit, quantity

MOST_NODES = 400_000
_MOST_CELLS = 5_000_000
_TOO_LARGE = f"the table has more than {MOST_NODES:,} nodes, or {_MOST_CELLS:,} cells", "Use a coarser grid"
_ROWS_AT_ONCE = 500

# GammaCombo gives its histograms no axis titles.
_GAMMACOMBO = {"hCL": "1-CL", "hCL2d": "1-CL", "hChi2min": "chi2", "hChi2min2d": "chi2"}
# Branches of Combine's tree that differ between two fits at one point of one scan.
_INCIDENTAL = ("limit", "limitErr", "iSeed", "t_cpu", "t_real", "quantileExpected")


@dataclass(frozen=True, eq=False)
class Points:
    """A table as its file has it: in any order, with repeats and gaps, and with `values` that may be NaN or infinite.

    coordinates: a row for each point, and a column for each theory. All are finite.
    lines: the line of each point in `file`, or 0.
    units: for each axis, `deg` or `rad` if its heading says so.
    edges: for a histogram, those of its bins on each axis. The points are then the centres of all its bins.
    """

    coordinates: Floats
    values: Floats
    lines: Ints
    file: Location
    units: tuple[str | None, ...]
    edges: tuple[Floats, ...] | None = None

    def at(self, point: int) -> Location:
        return Location(self.file.file, int(self.lines[point]) or self.file.line)


@dataclass(frozen=True)
class _Columns:
    """`get` gives a column by its place. Those that were not asked for as numbers only tell equal cells from others."""

    get: Callable[[int], Any]
    lines: Ints | None = None
    edges: Sequence[Floats] = ()


@dataclass(frozen=True)
class _Source:
    """A table of which only the headings have been read. `places` are those of its axes and of its value."""

    identity: Hashable
    where: Location
    headings: Sequence[str]
    places: Sequence[int]
    read: Callable[[], _Columns]


def source_key(declaration: MeasurementDeclaration, name: str) -> Hashable:
    """Observables with equal keys have the same points. Only the head of a text is read. Raises `InputError`."""
    with _opened(declaration, name) as source:
        return source.identity, tuple(source.places)


def read_points(declaration: MeasurementDeclaration, name: str) -> Points:
    """The table of an observable. Raises `InputError`."""
    with _opened(declaration, name) as source:
        columns, (*axes, value) = source.read(), source.places
        with np.errstate(invalid="ignore"):
            *coordinates, values = (np.array(columns.get(place), dtype=float) for place in (*axes, value))
        _check_size(len(values), source.where)
        if not len(values):
            raise input_error(f"the table of {name} is empty", "Check the job that wrote it", source.where)
        points = Points(
            np.column_stack(coordinates),
            values,
            np.zeros(len(values), dtype=np.int64) if columns.lines is None else columns.lines,
            source.where,
            tuple(angle_unit(source.headings[place]) for place in axes),
            tuple(columns.edges[place] for place in axes) if columns.edges and value == len(axes) else None,
        )
        if not (finite := np.isfinite(points.coordinates).all(axis=1)).all():
            cause = "a point of the table has no finite place on an axis"
            raise input_error(cause, "Fill it in, or remove the point", points.at(int(finite.argmin())))
        _check_one_scan(points, source, columns)
        return points


def _check_one_scan(points: Points, source: _Source, columns: _Columns) -> None:
    """Points that repeat for each value of another column are several scans, or a map with one more axis."""
    others = [p for p, own in enumerate(source.headings) if p not in source.places and own not in _INCIDENTAL]
    if not others:
        return
    _, nodes = np.unique(points.coordinates @ np.array([1, 1j])[: len(points.units)], return_inverse=True)
    count = int(nodes.max()) + 1
    if len(nodes) < 1.5 * count:
        return
    for place in others[:100]:
        levels, level = np.unique(columns.get(place), return_inverse=True)
        if 3 * len(levels) <= len(nodes) and len(np.unique(nodes * len(levels) + level)) >= 1.5 * count:
            column = f"'{source.headings[place][:60]}'" if source.headings[place] else f"column {place + 1}"
            cause = f"the table repeats its points for {len(levels)} values of {column}"
            remedy = "Keep the rows of one scan" + ", or read it as a map with 'theory: [x, y]'" * (
                len(source.places) < 3
            )
            raise input_error(cause, remedy, source.where)


def _check_size(count: int, where: Location) -> None:
    if count > MOST_NODES:
        raise input_error(*_TOO_LARGE, where)


@contextmanager
def _opened(declaration: MeasurementDeclaration, name: str) -> Iterator[_Source]:
    table, path = declaration.observables[name].table, ("observables", name, "table")
    origin, chooser, where = declaration.origin, Chooser(declaration, name), declaration.at(*path)
    assert table is not None
    if isinstance(table, str) and (parts := ROOT_NAME.fullmatch(table.strip())):
        with root_key(origin, table.strip(), where) as key:
            yield _in_root(
                key, table.strip(), (os.path.realpath(origin.beside(parts[1])), key.fSeekKey), chooser, where
            )
        return
    sheet = read_sheet(table, origin, path, Wanted(MOST_NODES, _MOST_CELLS, _TOO_LARGE, chooser.is_known))
    if not (rows := list(islice(sheet.rows, HEAD))) or not any(is_numeric(cell) for row in rows for cell in row.cells):
        raise input_error(f"the table of {name} has no rows of numbers", "Check it, or the name of its file", where)
    if len(rows) > 2 and rows[1].filled == rows[1].cells[:1] and not any(is_numeric(row.cells[0]) for row in rows[:2]):
        # pandas prints the name of a map's first axis below that of its second.
        rows[:2] = [rows[0]._replace(cells=[f"{rows[1].cells[0]} \\ {rows[0].cells[0]}", *rows[0].cells[1:]])]
    layout = _in_matrix if _is_matrix(sheet, rows, chooser) else _in_columns
    yield layout(sheet, rows, chooser)


def _is_matrix(sheet: Sheet, rows: Sequence[Row], chooser: Chooser) -> bool:
    """Whether the first row holds the nodes of a second axis."""
    if len(chooser.theories) == 1 or sheet.width <= 3:
        return False
    if len(rows[0].cells) == sheet.width - 1 or not is_numeric(rows[0].cells[0]):
        return is_numeric(rows[:2][-1].cells[0]) and not _numbers_columns(rows, sheet.width)
    return not chooser.stated and not (sheet.header and _headings(sheet, sheet.header, chooser))


def _numbers_columns(rows: Sequence[Row], width: int) -> bool:
    """Whether the first row is that of a data frame with no names but an index, and few columns."""
    return width in (3, 4) and len(rows[0].filled) == width - 1 and is_numbering(rows[0].filled)


def _chosen(sheet: Sheet, headings: Sequence[str], where: Location, chooser: Chooser) -> list[int]:
    """The places of the axes and the value. What their headings leave unsaid, a title or a comment may say."""
    places = chooser.choose(headings, where)
    for row in sheet.prose():
        chooser.check_prose(row.text, [headings[place] for place in places], sheet.at(row))
    return places


def _in_columns(sheet: Sheet, first: list[Row], chooser: Chooser) -> _Source:
    headings, where = [""] * sheet.width, sheet.at(first[0])
    if sheet.header and (names := _headings(sheet, sheet.header, chooser)):
        headings, where = names, sheet.at(sheet.header)
    elif _numbers_columns(first, sheet.width) and len(first) > 1:
        headings, first = ["", *first[0].filled], first[1:]
    elif is_numbering(first[0].cells) and all("." in cell or not cell for row in first[1:] for cell in row.cells):
        cause = "it is not clear whether this row is a point, or numbers the columns as pandas does"
        raise input_error(cause, "Name the columns in a header", where)
    places = _chosen(sheet, headings, where, chooser)

    def read() -> _Columns:
        if plain := sheet.numbers_from(first[0], _MOST_CELLS):
            return _Columns(plain[0].T.__getitem__, plain[1])
        parts, rows = [], chain(first, sheet.rows)
        while chunk := list(islice(rows, _ROWS_AT_ONCE)):
            _check_widths(chunk, sheet)
            cells = enumerate(zip(*(row.cells for row in chunk), strict=True))
            own = [_numbers(c, chunk, sheet) if p in places else np.fromiter(map(hash, c), np.int64) for p, c in cells]
            parts.append([*own, sheet.lines([row.line for row in chunk])])
        *columns, lines = map(np.concatenate, zip(*parts, strict=True))
        return _Columns(columns.__getitem__, lines)

    return _Source(sheet.identity, where, headings, places, read)


def _headings(sheet: Sheet, header: Row, chooser: Chooser) -> list[str]:
    """Spaces may part the words of the last one, as in `mu -2 ln L`. A line that does not fit is a title, or wrong."""
    width, names = sheet.width, header.filled
    if len(header.cells) == width:
        return header.cells
    if len(names) > width and quantity(last := " ".join(names[width - 1 :])):
        return [*names[: width - 1], last]
    if len(names) > 1 and 2 * sum(map(chooser.is_known, names)) > len(names):
        cause = f"the header has {len(names)} names, but the rows have {width} cells"
        raise input_error(cause, "Name each column, and check the separators and decimal points", sheet.at(header))
    return []


def _in_matrix(sheet: Sheet, first: list[Row], chooser: Chooser) -> _Source:
    """One axis runs down the first column, and the other along the first row. The corner may name them."""
    top, where = first[0], sheet.at(first[0])
    corner, across = ("", top.cells) if len(top.cells) < sheet.width else (top.cells[0], top.cells[1:])
    _check_widths([top._replace(cells=["", *across])], sheet)
    parts = re.split(
        r"\\backslash| +\\ +|\\(?=[^\\]*$)(?<!^\\)|/(?=[^/\\]*$)", "" if is_numeric(corner) else corner, maxsplit=1
    )
    headings = [*(part.strip() for part in parts), "", "", ""][:3]
    if quantity(corner):
        headings = ["", "", corner]
    places = _chosen(sheet, headings, where, chooser)

    def read() -> _Columns:
        body, rows = list[Floats](), list[Row]()
        for row in chain(first[1:], sheet.rows):
            _check_widths([row], sheet)
            _check_size((len(body) + 1) * len(across), where)
            body.append(_numbers(row.cells, [row] * sheet.width, sheet))
            rows.append(row._replace(cells=row.cells[:1], text=""))
        numbers = np.array(body).reshape(-1, sheet.width)
        nodes = numbers[:, 0], _numbers(across, [top] * len(across), sheet)
        if not _are_axes(corner, across, [row.cells[0] for row in rows], nodes):
            cause = f"the table has {sheet.width} columns, and its first row and column do not look like two axes"
            remedy = (
                "Choose three with 'columns: [1, 2, 3]', or give a matrix its axes and name them in its corner: x\\y"
            )
            raise input_error(cause, remedy, where)
        return _Columns(
            _flattened(nodes, numbers[:, 1:]).__getitem__,
            np.repeat(sheet.lines([row.line for row in rows]), len(across)),
        )

    return _Source(sheet.identity, where, headings, places, read)


def _are_axes(corner: str, across: Sequence[str], down: Sequence[str], nodes: Sequence[Floats]) -> bool:
    """Unless the corner shows it, a first row and a first column may be values, or may only count the others."""
    if not is_numeric(corner):
        return bool(corner) or not (is_numbering(across) and is_numbering(down))
    is_filler = not is_number(corner) or float(corner) in (0, len(across))  # gnuplot has that count there
    if not is_filler and _is_ordered(np.append(float(corner), nodes[0])):
        return False
    return all(map(_is_ordered, nodes)) and not (len(across) == 3 and is_numbering([corner, *down]))


def _is_ordered(nodes: Floats) -> bool:
    return bool((np.diff(nodes) > 0).all() or (np.diff(nodes) < 0).all())


def _flattened(nodes: Sequence[Floats], values: Floats) -> list[Floats]:
    return [own.ravel() for own in (*np.meshgrid(*nodes, indexing="ij"), values)]


def _check_widths(rows: Sequence[Row], sheet: Sheet) -> None:
    for row in rows:
        if len(row.cells) != sheet.width:
            cause = (
                f"this row of the table has {len(row.cells)} cell{'s' * (len(row.cells) > 1)}, and not {sheet.width}"
            )
            remedy = "Check its separators, write nan for a missing value, and start a line of text with #"
            raise input_error(cause, remedy, sheet.at(row))


def _numbers(cells: Sequence[str], rows: Sequence[Row], sheet: Sheet) -> Floats:
    """`rows` has the row of each cell. A cell that says that it has no number is NaN."""
    with suppress(ValueError):
        if "_" not in "".join(cells):
            return np.fromiter(map(float, cells), float, len(cells))
    return np.array(list(map(partial(_number, sheet), cells, rows)))


def _number(sheet: Sheet, cell: str, row: Row) -> float:
    if is_missing(cell) and ".." not in cell and "…" not in cell:  # dots stand for rows that were left out
        return np.nan
    with suppress(ValueError):
        if "_" not in cell:
            return float(cell.replace(".inf", "inf").replace(".nan", "nan"))
    try:
        return to_numbers([cell])[0]
    except BadValue as error:
        remedy = error.remedy if any(map(is_numeric, row.cells)) else "Keep one table in a file, and start text with #"
        raise input_error(f"in the table, {error.cause}", remedy, sheet.at(row)) from None


def _in_root(key: Any, reference: str, identity: Hashable, chooser: Chooser, where: Location) -> _Source:
    """A histogram's points are the centres of its bins."""
    kind, axes = key.fClassName, len(chooser.theories)
    if kind in ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"):
        return _in_tree(key.get(), identity, chooser, where)
    if is_histogram(kind):
        found = key.get()
        _check_size(found.values().size, where)
        columns = _flattened([axis.centers() for axis in found.axes], found.values())
        edges, titles = [np.array(axis.edges(), dtype=float) for axis in found.axes], _titles(found)
        titles[len(edges)] = titles[len(edges)] or _GAMMACOMBO.get(key.fName, "")
    elif re.fullmatch("TGraph(2D)?(Asymm|Bent|Multi)?(Errors)?", kind):
        found, edges = key.get(), []
        columns = [found.member(member) for member in ("fX", "fY", "fZ")[: 3 if "2D" in kind else 2]]
        _check_size(len(columns[0]), where)
        titles = _titles(found.member("fHistogram", none_if_missing=True) or found)
    else:
        remedy = "Name a TH1, a TH2, a TGraph, a TGraph2D or a tree"
        if kind in ("TCanvas", "TH2Poly", "TMultiGraph", "RooPlot"):
            remedy = "Save the points in it as a TGraph, a TGraph2D or a text file"
        raise input_error(f"{reference} is a {kind}", remedy, where)
    if len(columns) != axes + 1:
        cause = f"{reference} has {'one axis' if len(columns) == 2 else 'two axes'}, but {chooser.name} has "
        cause += "one theory" if axes == 1 else "two theories"
        raise input_error(cause, "Give one theory for each axis, as in 'theory: [x, y]'", where)
    headings = titles[: axes + 1]
    return _Source(
        identity, where, headings, chooser.choose(headings, where), lambda: _Columns(columns.__getitem__, None, edges)
    )


def _titles(drawn: Any) -> list[str]:
    """Those of the three axes. They may follow the object's own title, after semicolons."""
    axes = (drawn.member(axis, none_if_missing=True) for axis in ("fXaxis", "fYaxis", "fZaxis"))
    in_title = [*str(drawn.member("fTitle")).split(";")[1:], "", "", ""]
    return [
        (str(axis.member("fTitle")) if axis is not None else "").strip() or own.strip()
        for axis, own in zip(axes, in_title, strict=False)
    ]


def _in_tree(tree: Any, identity: Hashable, chooser: Chooser, where: Location) -> _Source:
    _check_size(tree.num_entries, where)
    headings = list(tree.keys())

    def get(place: int) -> Any:
        column = tree[headings[place]].array(library="np")
        if column.ndim == 1 and column.dtype.kind in "iufb":
            return column
        if place in places:
            cause = f"the branch '{headings[place]}' does not hold one number for each entry"
            raise input_error(cause, "Choose another under 'columns'", where)
        return np.zeros(tree.num_entries)

    places = chooser.choose(headings, where, in_order=False)
    return _Source(identity, where, headings, places, lambda: _Columns(get))
