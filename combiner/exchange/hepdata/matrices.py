"""A table of cells as a matrix over the bins of other tables."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from combiner.arrays import Floats
from combiner.errors import input_error, listed
from combiner.exchange.hepdata.tables import Bin, Place, RecordTable

Label: TypeAlias = tuple[Place, ...]
Reading: TypeAlias = dict[Label, Bin]


def read_matrix(table: RecordTable, bins: Sequence[Bin]) -> dict[tuple[Bin, Bin], float]:
    """The cells that have a value, in both triangles. They need not cover all bins."""
    half, odd = divmod(len(table.variables), 2)
    if odd or not half:
        cause = f"{table.name} is not a matrix: it has {len(table.variables)} independent variables, not 2"
        raise input_error(cause, "Name a table with one row per cell", table.where)
    pairs = [(cell.places[:half], cell.places[half:]) for cell in table.bins]
    reading = _reading(table, list(dict.fromkeys(label for pair in pairs for label in pair)), bins)
    cells: dict[tuple[Bin, Bin], float] = {}
    for cell, (row, column) in zip(table.bins, pairs, strict=True):
        if cell.value is None or row not in reading or column not in reading:
            continue
        if cells.setdefault((reading[row], reading[column]), cell.value) != cell.value:
            cause = f"{table.name} gives the cell of {reading[row].name} and {reading[column].name} twice"
            raise input_error(cause, "Check the record", cell.where)
    return {(column, row): value for (row, column), value in cells.items()} | cells


def as_array(table: RecordTable, cells: dict[tuple[Bin, Bin], float], bins: Sequence[Bin]) -> Floats:
    """The matrix over `bins`, with NaN in the rows and columns of those that it does not cover."""
    matrix = np.array([[cells.get((row, column), np.nan) for column in bins] for row in bins])
    covered = ~np.isnan(matrix).all(axis=1)
    if not covered.any():
        raise input_error(f"{table.name} has no cell for these bins", "Check that it belongs to them", table.where)
    if len(holes := np.argwhere(np.isnan(matrix) & np.outer(covered, covered))):
        cause = f"{table.name} has no cell for {listed(bins[index].name for index in holes[0])}"
        raise input_error(cause, "Check that it belongs to these tables", table.where)
    return matrix


def _reading(table: RecordTable, labels: Sequence[Label], bins: Sequence[Bin]) -> Reading:
    """The bin that each label means. Labels may be the bins' edges, their numbers, or points inside them."""
    filled = {entry for entry in bins if not _is_empty(entry)}

    def sound(readings: Iterator[Reading]) -> list[Reading]:
        return [reading for reading in readings if len(set(reading.values())) == len(labels)]

    for reading in _by_place(labels, bins, _same_edges):
        if len(reading) == len(set(reading.values())) and (
            len(reading) == len(labels) or {*reading.values()} >= filled
        ):
            return reading
    by_point, by_number = sound(_by_place(labels, bins, _same_point)), sound(_by_number(labels, bins))
    inside = sound(_by_place(labels, bins, _inside))
    for reading in by_point + by_number + inside:
        if set(reading.values()) >= filled:
            return reading
    # Only some bins are covered, so small whole numbers could be either places or bin numbers.
    by_place = by_point or inside
    if by_number and (not by_place or re.search(r"(?i)\bbin|index|number|^[ij]$", table.variables[0].name)):
        return by_number[0]
    rows = f"the {len(labels)} rows of {table.name} ({listed((', '.join(map(str, label)) for label in labels), 4)})"
    if not by_place:
        remedy = "Name every table that the matrix covers, in its order"
        raise input_error(f"{rows} do not match the {len(bins)} bins", remedy, table.where)
    if by_number and by_number[0] != by_place[0]:
        remedy = (
            "If they are bin numbers, call the variable 'bin' in a copy of the record; if not, give the bins' edges"
        )
        raise input_error(
            f"{rows} are ambiguous: they could be bin numbers, or values that lie inside other bins",
            remedy,
            table.where,
        )
    return by_place[0]


def _is_empty(entry: Bin) -> bool:
    return entry.value in (None, math.inf) or not (
        entry.value or any(any(shift.sizes) for shift in entry.shifts.values())
    )


def _same_edges(label: Place, place: Place) -> bool:
    return label.edges == place.edges if label.edges else label.text is not None and label.text == place.text


def _same_point(label: Place, place: Place) -> bool:
    return label.point is not None and place.centre is not None and math.isclose(label.point, place.centre)


def _inside(label: Place, place: Place) -> bool:
    return label.point is not None and place.edges is not None and place.edges[0] < label.point < place.edges[1]


def _by_place(
    labels: Sequence[Label], bins: Sequence[Bin], matches: Callable[[Place, Place], bool]
) -> Iterator[Reading]:
    """One reading for each independent variable of the bins. A label that fits several bins means none."""
    size = len(labels[0])
    for first in range(max(len(entry.places) for entry in bins) - size + 1):
        places = {entry: entry.places[first : first + size] for entry in bins if len(entry.places) >= first + size}
        found = {label: [entry for entry, own in places.items() if all(map(matches, label, own))] for label in labels}
        if reading := {label: entries[0] for label, entries in found.items() if len(entries) == 1}:
            yield reading


def _by_number(labels: Sequence[Label], bins: Sequence[Bin]) -> Iterator[Reading]:
    """Numbers start at 1 or at 0, and may skip the empty bins."""
    numbers = {label: _bin_number(label[0]) for label in labels if len(label) == 1}
    with_value = [entry for entry in bins if entry.value is not None]
    for counted in (bins, with_value, [entry for entry in bins if not _is_empty(entry)]):
        for first in (1, 0):
            by_number: dict[float | None, Bin] = dict(enumerate(counted, first))
            yield {label: by_number[number] for label, number in numbers.items() if number in by_number}


def _bin_number(label: Place) -> float | None:
    """The number 2 is written as 2, as 'Bin 2', or as a histogram's bin: 1.5 to 2.5, or 2 to 3."""
    if label.edges and label.edges[1] - label.edges[0] in (0, 1) and 2 * label.edges[0] % 1 == 0:
        return math.ceil(label.edges[0])
    if named := re.fullmatch(r"(?i)bin[ _#]*([0-9]{1,9})", label.text or ""):
        return int(named[1])
    return label.point
