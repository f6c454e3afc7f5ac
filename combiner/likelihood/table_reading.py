"""The nodes and values of a table, from text or from a ROOT file, as they are written."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile
from statistics import mode

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.declarations import disk
from combiner.declarations.fields import BadValue
from combiner.declarations.matrix_entry import MatrixEntry
from combiner.declarations.pasted import is_numeric, rows_of, to_numbers
from combiner.declarations.schema import MeasurementDeclaration
from combiner.errors import Location, input_error, listed, suggestion

MOST_NODES = 400_000
LEAST_NODES = 4

_ROOT = re.compile(r"(.*\.root):(.+)")
_LONGEST_SIDE = 2_000


@dataclass(frozen=True, eq=False)
class Grid:
    """`values` runs over the rising `nodes` of each axis. `lines` has the line of each value in `file`, or 0."""

    nodes: tuple[Floats, ...]
    values: Floats
    file: Location
    lines: Ints

    def at(self, *cell: int) -> Location:
        return Location(self.file.file, int(self.lines[cell]) or self.file.line)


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


def source_key(declaration: MeasurementDeclaration, name: str) -> Hashable:
    """Observables with equal keys have the same points. Nothing is read."""
    entry = declaration.observables[name]
    return str(declaration.origin.folder), repr(entry.table), entry.holds, len(entry.theories)


def read_grid(declaration: MeasurementDeclaration, name: str) -> Grid:
    """The table of an observable, with an axis for each of its theories."""
    points = read_points(declaration, name)
    places = [points.at(point) for point in range(len(points.values))]
    if np.isnan(points.values).any():
        where = places[int(np.isnan(points.values).argmax())]
        raise input_error("in the table, 'nan' is not a finite number", "Give every node a value", where)
    return _from_columns(np.column_stack([points.coordinates, points.values]), places)


def _points(nodes: Sequence[Floats], values: Floats, lines: Ints, file: Location) -> Points:
    _check_size(values.size, file)
    coordinates = np.column_stack([own.ravel() for own in np.meshgrid(*nodes, indexing="ij")])
    return Points(coordinates, values.ravel(), lines.ravel(), file, (None,) * len(nodes))


def read_points(declaration: MeasurementDeclaration, name: str) -> Points:
    """The table of an observable. Raises `InputError`."""
    entry, path = declaration.observables[name], ("observables", name, "table")
    axes, where = len(entry.theories), declaration.at(*path)
    if isinstance(entry.table, str) and entry.table.strip().endswith(".root"):
        raise input_error(f"{entry.table} does not name a histogram", f"Write {entry.table}:NAME", where)
    if isinstance(entry.table, str) and (root := _ROOT.fullmatch(entry.table.strip())):
        return _from_root(str(declaration.origin.beside(root[1])), root[2], axes, where)
    header: list[str] = []
    rows: list[list[float]] = []
    places: list[Location] = []
    count = 0
    for cells, place in rows_of(MatrixEntry.model_construct(matrix=entry.table), (), _LONGEST_SIDE, declaration, path):
        cells = [cell for cell in cells if cell]  # an empty cell shows as a row that is too short
        if not rows and not (cells and (is_numeric(cells[0]) or is_numeric(cells[-1]))):
            header = cells or header
        elif cells:
            if not rows and axes == 2 and sum(map(is_numeric, cells)) >= LEAST_NODES:
                cells = list(dropwhile(lambda cell: not is_numeric(cell), cells))  # a matrix's corner names its axes
            rows.append(_numbers(cells, place))
            places.append(place)
            if (count := count + len(cells)) > 6 * MOST_NODES:
                _check_size(count, place)
    if not rows:
        raise input_error(f"the table of {name} has no row of numbers", "Check it", where)
    width = mode(map(len, reversed(rows)))
    if axes == 2 and width > 3 and "delta_chi2" not in header:
        return _from_matrix(rows, places)
    _check_widths(rows, places, width)
    if width != axes + 1 and "delta_chi2" not in header:
        shape = "'x, z'" if axes == 1 else "'x, y, z', or a matrix"
        cause = f"the table has {width} columns, but {name} has {'one theory' if axes == 1 else 'two theories'}"
        raise input_error(
            cause, f"Give the columns {shape}; a table in two variables needs 'theory: [x, y]'", places[0]
        )
    column = width - len(header) + header.index("delta_chi2") if width != axes + 1 else axes
    numbers, lines = np.array(rows), np.array([place.line or 0 for place in places])
    _check_size(len(numbers), places[0])
    return Points(numbers[:, :axes], numbers[:, column], lines, places[0], (None,) * axes)


def _numbers(cells: Sequence[str], where: Location) -> list[float]:
    with suppress(ValueError):
        if "_" not in "".join(cells):
            return list(map(float, cells))
    try:
        return to_numbers(cells, percent=False)
    except BadValue as error:
        raise input_error(f"in the table, {error.cause}", error.remedy, where) from None


def _check_size(count: int, where: Location) -> None:
    if count > MOST_NODES:
        raise input_error(f"the table has more than {MOST_NODES:,} nodes", "Use a coarser grid", where)


def _check_widths(rows: Sequence[Sequence[float]], places: Sequence[Location], width: int) -> None:
    for row, place in zip(rows, places, strict=True):
        if len(row) != width:
            cause = f"this row of the table has {len(row)} numbers, where {width} are expected"
            raise input_error(cause, "Give every node a value, and check the separators", place)


def _from_matrix(rows: list[list[float]], places: Sequence[Location]) -> Points:
    """The first theory runs down the first column, and the second along the first row."""
    width = max(map(len, rows[1:]), default=0)
    _check_widths(rows[1:], places[1:], width)
    across = rows[0][1:] if len(rows[0]) == width else rows[0]
    _check_widths([across], places[:1], width - 1)
    body, lines = np.array(rows[1:]), np.array([place.line or 0 for place in places[1:]])
    lines = np.repeat(lines[:, None], width - 1, axis=1)
    return _points([body[:, 0], np.array(across)], body[:, 1:], lines, places[0])


def _from_columns(numbers: Floats, places: Sequence[Location]) -> Grid:
    lines = np.array([place.line or 0 for place in places])
    if numbers.shape[1] == 2:
        return _sorted([numbers[:, 0]], [places], numbers[:, 1], lines)
    firsts = [np.sort(np.unique(column, return_index=True)[1]) for column in numbers.T[:2]]
    nodes = [column[first] for column, first in zip(numbers.T, firsts, strict=False)]
    x, y = (own.argsort()[np.searchsorted(np.sort(own), column)] for own, column in zip(nodes, numbers.T, strict=False))
    cells, seen = np.unique(x * len(nodes[1]) + y, return_index=True)
    if len(cells) < len(numbers):
        row = int(np.setdiff1d(np.arange(len(numbers)), seen)[0])
        cause = f"the node ({numbers[row, 0]:g}, {numbers[row, 1]:g}) of the table is repeated"
        raise input_error(cause, "Give each node once", places[row])
    if len(cells) < len(nodes[0]) * len(nodes[1]):
        gap = int(np.argmax(np.append(cells != np.arange(len(cells)), True)))
        cause = (
            f"the node ({nodes[0][gap // len(nodes[1])]:g}, {nodes[1][gap % len(nodes[1])]:g}) of the table is missing"
        )
        raise input_error(cause, "Give a value for every pair of x and y", places[seen[min(gap, len(seen) - 1)]])
    shape = len(nodes[0]), len(nodes[1])
    where = [[places[row] for row in first] for first in firsts]
    return _sorted(nodes, where, numbers[seen, 2].reshape(shape), lines[seen].reshape(shape))


def _sorted(nodes: list[Floats], places: Sequence[Sequence[Location]], values: Floats, lines: Ints) -> Grid:
    """Each axis may rise or fall."""
    _check_size(values.size, places[0][0])
    for axis, (own, where) in enumerate(zip(nodes, places, strict=True)):
        if len(own) < LEAST_NODES:
            cause = f"an axis of the table has {len(own)} nodes, and a cubic spline needs {LEAST_NODES}"
            raise input_error(cause, "Give more", where[0])
        if not np.isfinite(own).all():
            raise input_error("a node of the table is not finite", "Remove it", where[int(np.isfinite(own).argmin())])
        direction = -1 if np.median(np.diff(own)) < 0 else 1
        if len(wrong := np.flatnonzero(direction * np.diff(own) <= 0) + 1):
            node = own[wrong[0]]
            fault = "is repeated" if node in own[: wrong[0]] else f"is out of order, after {own[wrong[0] - 1]:g}"
            raise input_error(f"the node {node:g} of the table {fault}", "Give each once, in order", where[wrong[0]])
        if direction < 0:
            nodes[axis], values, lines = own[::-1].copy(), np.flip(values, axis), np.flip(lines, axis)
    return Grid(tuple(nodes), values, places[0][0], lines)


def _from_root(file: str, name: str, axes: int, where: Location) -> Points:
    """A histogram's nodes are the centres of its bins."""
    try:
        import uproot
    except ImportError:
        remedy = "Install the extra: pip install '.[root]' in combiner's checkout"
        raise input_error("a ROOT file needs uproot, which is not installed", remedy, where) from None
    disk.leave_unrecorded()  # the file may be vast
    try:
        with open(file, "rb") as stream, uproot.open(stream) as opened:
            known = opened.keys(cycle=False)
            found = opened[name] if name.partition(";")[0] in known else None
    except (OSError, ValueError) as error:
        cause = (
            f"{file} cannot be read as a ROOT file ({getattr(error, 'strerror', None) or str(error).splitlines()[0]})"
        )
        raise input_error(cause, "Check the path", where) from None
    if found is None:
        raise input_error(f"{file} holds no '{name}'", suggestion(name, known, f"Choose from {listed(known)}"), where)
    kind = getattr(found, "classname", "folder")
    if kind.startswith(("TH1", "TH2")):
        nodes, values = [np.array(axis.centers(), dtype=float) for axis in found.axes], found.values()
    elif kind.startswith("TGraph") and not kind.startswith("TGraph2D"):
        nodes, values = [np.array(found.member("fX"), dtype=float)], found.member("fY")
    else:
        raise input_error(f"'{name}' in {file} is a {kind}", "Name a TH1, a TH2 or a TGraph", where)
    if len(nodes) != axes:
        cause = f"'{name}' in {file} has {len(nodes)} axes, but the observable has {axes} theories"
        raise input_error(cause, "Give one theory for each axis, as in 'theory: [x, y]'", where)
    values = np.array(values, dtype=float)
    points = _points(nodes, values, np.zeros(values.shape, dtype=np.int64), where)
    return replace(points, edges=tuple(axis.edges() for axis in found.axes)) if kind.startswith("TH") else points
