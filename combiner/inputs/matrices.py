"""From a matrix as written to a full, checked array in the order of the observables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.errors import KeyPath, Location, input_error, listed, suggestion
from combiner.inputs.matrix_entry import CrossCorrelationEntry
from combiner.inputs.matrix_layout import Written, read_written
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import Declaration, MeasurementDeclaration

SYMMETRY_TOLERANCE = 1e-6
DIAGONAL_TOLERANCE = 1e-4

_MARKUP = re.compile(r"\\(?:mathrm|text|rm)\b|[\s$\\{}]|:$")
_ON_LABELS = "Use the observables' names or their 'latex', or give the matrix's order under 'labels'"


class _Labels:
    """Finds the observable that a label means: by its name or, markup aside, by its name or another spelling."""

    def __init__(self, names: Sequence[str], spellings: Sequence[str | None]) -> None:
        self.names = names
        self._exact = {name: place for place, name in enumerate(names)}
        self._loose: dict[str, set[int]] = {}
        for place, pair in enumerate(zip(names, spellings, strict=True)):
            for spelling in filter(None, pair):
                self._loose.setdefault(_bare(spelling), set()).add(place)

    def find(self, label: str) -> int | None:
        loose = self._loose.get(_bare(label), set())
        return self._exact.get(label, min(loose) if len(loose) == 1 else None)

    def places(self, labels: Sequence[str], where: Location) -> list[int]:
        """The place of each label. Together they must name every observable once."""
        places = []
        for label in labels:
            if (place := self.find(label)) is None:
                remedy = suggestion(label, self.names, _ON_LABELS)
                raise input_error(
                    f"the matrix has the label '{label[:60]}', which does not identify a single observable",
                    remedy,
                    where,
                )
            places.append(place)
        counts = Counter(places)
        if twice := [self.names[place] for place, count in counts.items() if count > 1]:
            raise input_error(f"the labels of the matrix name {listed(twice)} twice", "Correct one", where)
        if missing := [name for place, name in enumerate(self.names) if place not in counts]:
            cause = f"the matrix has the wrong size: its labels leave out {listed(missing)}"
            raise input_error(cause, "Give every observable a row and a column, with zeros if need be", where)
        return places


def square_matrix(declaration: MeasurementDeclaration, key: str, source: str) -> Floats:
    """The symmetric matrix of a source under `correlations` or `covariances`, written in full or as a triangle."""
    entry, observables = getattr(declaration, key)[source], declaration.observables
    names = list(observables)
    if entry.percent and key == "covariances":
        raise input_error("a covariance cannot be in percent", "Is it a correlation?", declaration.at(key, source))
    labels = _Labels(names, [observable.latex for observable in observables.values()])
    written = read_written(entry, labels.find, (len(names), len(names)), declaration.origin, (key, source))
    rows, columns = _orders(written, labels, labels, entry.labels)
    rows, columns = rows or columns or list(range(len(names))), columns or rows or list(range(len(names)))
    matrix = np.empty((len(names), len(names)))
    matrix[np.ix_(rows, columns)] = _filled(written, len(names), rows == columns)
    lines = {place: row.where for place, row in zip(rows, written.rows, strict=True)}
    matrix = _symmetric(matrix, names, lines)
    return _correlation(matrix, names, lines) if key == "correlations" else matrix


def rectangular_matrix(block: CrossCorrelationEntry, declaration: Declaration, path: KeyPath) -> Floats:
    """The correlations between two lists of observables."""
    sides = [_Labels(keys, [ObservableKey.parse(key).name for key in keys]) for keys in (block.rows, block.columns)]
    height, width = len(block.rows), len(block.columns)
    written = read_written(block, sides[1].find, (height, width), declaration.origin, path)
    rows, columns = _orders(written, sides[0], sides[1], [])
    if [len(row.numbers) for row in written.rows] != [width] * height:
        cause = f"the matrix has the wrong size for {height} rows and {width} columns"
        raise input_error(cause, "Give one line per row, with one number per column", declaration.at(*path, "matrix"))
    for row in written.rows:
        if beyond := [number for number in row.numbers if abs(number) > 1]:
            remedy = "Give a number between -1 and 1, or add 'percent: true'"
            raise input_error(f"the correlation {beyond[0]:g} is outside [-1, 1]", remedy, row.where)
    matrix = np.empty((height, width))
    matrix[np.ix_(rows or range(height), columns or range(width))] = [row.numbers for row in written.rows]
    return matrix


def first_cell(flags: Flags) -> list[int]:
    """The indices of the first cell that is set; an empty list if none is."""
    return np.argwhere(flags)[:1].ravel().tolist()


def _bare(label: str) -> str:
    return _MARKUP.sub("", unicodedata.normalize("NFC", label))


def _orders(written: Written, down: _Labels, across: _Labels, stated: Sequence[str]) -> tuple[list[int], list[int]]:
    """The observable of each row and of each column; an empty list where nothing says."""
    header, labels = written.header, [row.label for row in written.rows if row.label is not None]
    if labels and len(labels) < len(written.rows):
        odd = next(row for row in written.rows if (row.label is None) == (2 * len(labels) > len(written.rows)))
        cause = f"this row starts with '{odd.label[:60]}', which is not a number" if odd.label else "a row has no label"
        raise input_error(cause, "Label all rows of the matrix, or none", odd.where)
    if header and across.find(header[0]) is None and len(header) > len(across.names):
        header = header[1:]  # the corner above the row labels
    if not stated:
        rows = down.places(labels, written.where) if labels else []
        return rows, across.places(header, written.where) if header else []
    order = down.places(stated, written.where)
    for own in (header, labels):
        for label, place in zip(own, order, strict=False):
            if down.find(label) not in (None, place):
                cause = f"the matrix has the label '{label}' where 'labels' has {down.names[place]}"
                raise input_error(cause, "Make them agree, or remove 'labels'", written.where)
    return order, order


def _filled(written: Written, size: int, same_order: bool) -> Floats:
    """The full matrix in the order in which it is written."""
    lengths = [len(row.numbers) for row in written.rows]
    if lengths == [size] * size:
        return np.array([row.numbers for row in written.rows])
    if lengths not in (list(range(size, 0, -1)), list(range(1, size + 1))):
        cause = f"the matrix has the wrong size for {size} observables: its rows hold "
        cause += f"{listed(map(str, lengths), 30) or 'no'} numbers"
        remedy = "Give the full matrix, or one triangle with the diagonal, and use decimal points"
        if len(lengths) == 1:
            remedy += ". A block of text keeps its lines only after '|'"
        raise input_error(cause, remedy, written.where)
    if not same_order:
        raise input_error(
            "the rows and columns of a triangle are in different orders", "Check the labels", written.where
        )
    matrix = np.zeros((size, size))
    cells = (np.triu_indices if lengths[0] == size else np.tril_indices)(size)
    matrix[cells] = matrix[cells[::-1]] = [number for row in written.rows for number in row.numbers]
    return matrix


def _symmetric(matrix: Floats, names: Sequence[str], lines: Mapping[int, Location]) -> Floats:
    if np.abs(matrix).max() > 1e200:
        raise input_error("the matrix holds a number too large to compute with", "Use another unit", lines[0])
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    if cell := first_cell(np.abs(matrix - matrix.T) > SYMMETRY_TOLERANCE * np.outer(sizes, sizes)):
        i, j = cell
        cause = (
            f"the matrix is not symmetric: row {names[i]}, column {names[j]} holds {matrix[i, j]:.8g}, "
            f"but row {names[j]}, column {names[i]} holds {matrix[j, i]:.8g}"
        )
        raise input_error(cause, "Correct one of the two, or give one triangle only", lines[j])
    return (matrix + matrix.T) / 2


def _correlation(matrix: Floats, names: Sequence[str], lines: Mapping[int, Location]) -> Floats:
    if cell := first_cell(np.abs(np.diag(matrix) - 1) > DIAGONAL_TOLERANCE):
        (i,) = cell
        remedy = {
            100: "If it is in percent, write 'percent: true' and put the numbers under 'matrix'",
            0.01: "In percent the diagonal is 100",
        }.get(matrix[i, i], "Include the diagonal; a covariance belongs under 'covariances'")
        raise input_error(f"the correlation of {names[i]} with itself is {matrix[i, i]:g}, not 1", remedy, lines[i])
    np.fill_diagonal(matrix, 1)
    if cell := first_cell(np.abs(matrix) > 1 + SYMMETRY_TOLERANCE):
        i, j = cell
        cause = f"the correlation of {names[i]} and {names[j]} is {matrix[i, j]:g}, which is outside [-1, 1]"
        raise input_error(cause, "Give a number between -1 and 1", lines[i])
    return matrix
