"""The tables of a HEPData record: a folder with `submission.yaml`, or one file that holds them all."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.declarations.fields import BadValue, is_number, plain_signs, to_number
from combiner.declarations.origin import read_text
from combiner.errors import InputError, Location, input_error, listed, suggestion
from combiner.files.reader import Tree, parse_documents, read_tree

_BIN_NUMBER = r"bin(_(number|index|no|id))?"
_MISSING = (None, "", "-")


@dataclass(frozen=True)
class Place:
    """A row's interval or point in one independent variable. `text` stands for one that is no number."""

    low: float | None = None
    high: float | None = None
    point: float | None = None
    text: str | None = None

    def __str__(self) -> str:
        if self.low is not None and self.high is not None:
            return f"{self.low:g} to {self.high:g}"
        return self.text or ("?" if self.point is None else f"{self.point:g}")


@dataclass(frozen=True)
class Bin:
    """`value` is None for a missing bin. `shifts` holds each source's signed `plus` and `minus`."""

    places: tuple[Place, ...]
    value: float | None
    shifts: dict[str, tuple[float, float]]
    where: Location


@dataclass(frozen=True)
class Table:
    """One dependent variable of a table, against the independent `variables`."""

    name: str
    description: str
    quantity: str
    variables: tuple[str, ...]
    bins: tuple[Bin, ...]
    where: Location


class Record:
    """Tables are read when asked for, so a record whose other files are absent still serves."""

    def __init__(self, path: Path) -> None:
        self.path = path / "submission.yaml" if os.path.isdir(path) else path
        if not os.path.isfile(self.path) or self.path.suffix.lower() in (".zip", ".gz", ".tgz"):
            remedy = "Download the record as YAML, unpack it, and give its folder or its single YAML file"
            raise input_error(f"{self.path} is not a HEPData record", remedy)
        trees = [tree for tree in parse_documents(read_text(self.path), str(self.path)) if isinstance(tree.data, dict)]
        tables = [tree for tree in trees if tree.data.keys() & {"data_file", "dependent_variables"}]
        self._entries = {str(tree.data.get("name") or self.path.stem): tree for tree in tables}
        if not tables or len(self._entries) < len(tables):
            cause = "two tables of the record have one name" if tables else "the file holds no HEPData table"
            raise input_error(cause, "Give a record's folder or its single YAML file", Location(str(self.path)))

    def table(self, asked: str, percent_errors: bool = False, percent_values: bool = False) -> Table:
        """`asked` is a table's name or file, followed by `:N` to choose its Nth dependent variable."""
        name, _, column = (asked, "", "") if self._name(asked) else asked.rpartition(":")
        if (found := self._name(name)) is None:
            remedy = suggestion(asked, self._entries, f"Choose from {listed(self._entries, 30)}")
            raise input_error(f"the record has no table '{asked}'", remedy, Location(str(self.path)))
        entry = tree = self._entries[found]
        if "dependent_variables" not in entry.data:
            tree = read_tree(self.path.parent / Path(str(entry.data["data_file"])).name)
        reader = _TableReader(tree, percent_errors, percent_values)
        return reader.table(found, str(entry.data.get("description") or ""), column)

    def _name(self, asked: str) -> str | None:
        def key(text: str) -> str:
            return re.sub(r"\.ya?ml$|[\s_]", "", text.casefold())

        for spelling in (lambda name, _: name, lambda _, tree: str(tree.data.get("data_file", "?"))):
            names = [name for name, tree in self._entries.items() if key(spelling(name, tree)) == key(asked)]
            if asked in names or len(names) == 1:
                return asked if asked in names else names[0]
        return None


class _TableReader:
    def __init__(self, tree: Tree, percent_errors: bool, percent_values: bool) -> None:
        self._tree = tree
        self._percent_errors = percent_errors
        self._percent_values = percent_values

    def table(self, name: str, description: str, column: str) -> Table:
        headers = [self._header(path) for path in self._items("dependent_variables")]
        numbers = [str(number) for number in range(1, len(headers) + 1)]
        measured = [number for index, number in enumerate(numbers) if self._has_errors(index)] or numbers
        if (column not in numbers) if column else (len(measured) != 1):
            choices = listed(f"'{name}:{number}' for {header}" for number, header in zip(numbers, headers, strict=True))
            cause = f"{name} has {len(headers)} dependent variables"
            raise input_error(cause, f"Choose one: {choices}" if headers else "Choose another table", self._tree.at())
        index = int(column or measured[0]) - 1
        rows, axes = self._items("dependent_variables", index, "values"), self._items("independent_variables")
        places = [[self._place(path) for path in self._items(*axis, "values")] for axis in axes]
        if not rows or any(len(own) != len(rows) for own in places):
            raise input_error(
                f"the columns of {name} are empty or differ in length", "Check the record", self._tree.at()
            )
        order = sorted(range(len(rows)), key=self._numbering(headers, len(rows)).__getitem__)
        bins = tuple(self._bin(rows[row], tuple(own[row] for own in places)) for row in order)
        name += f":{column}" if column and len(measured) > 1 else ""
        return Table(name, description, headers[index], tuple(map(self._header, axes)), bins, self._tree.at())

    def _has_errors(self, column: int) -> bool:
        return any(self._get(list, *row, "errors") for row in self._items("dependent_variables", column, "values"))

    def _numbering(self, headers: Sequence[str], count: int) -> list[int]:
        """The bins' numbers from 0, as a matrix counts them: by a column called `bin`, or else by their order."""
        for index in (index for index, header in enumerate(headers) if re.fullmatch(_BIN_NUMBER, as_name(header))):
            texts = [self._get(str, *row, "value") for row in self._items("dependent_variables", index, "values")]
            if sorted(texts) == sorted(map(str, range(1, count + 1))):
                return [int(text) - 1 for text in texts]
        return list(range(count))

    def _get(self, kind: type, *path: str | int) -> Any:
        """The entry at a path whose beginning is known to be sound; an empty one if it is absent."""
        data = self._tree.data
        for part in path:
            data = data.get(part) if isinstance(data, dict) else data[part] if data else None
        if data is not None and not isinstance(data, kind):
            raise input_error(f"'{path[-1]}' is not as HEPData writes it", "Check the record", self._tree.at(*path))
        return kind() if data is None else data

    def _items(self, *path: str | int) -> list[tuple[str | int, ...]]:
        """The paths of a list's entries, which are all mappings."""
        paths = [(*path, index) for index in range(len(self._get(list, *path)))]
        for item in paths:
            self._get(dict, *item)
        return paths

    def _header(self, path: Sequence[str | int]) -> str:
        header = self._get(dict, *path, "header")
        return f"{header.get('name') or ''} [{str(header.get('units') or '').strip()}]".removesuffix(" []").strip()

    def _number(self, *path: str | int, text: str | None = None) -> Decimal:
        text = plain_signs(self._get(str, *path) if text is None else text).strip()
        try:
            return Decimal(text) if to_number(text) else Decimal(0)
        except BadValue as error:
            raise input_error(error.cause, "Only measured numbers can be imported", self._tree.at(*path)) from None

    def _place(self, path: Sequence[str | int]) -> Place:
        low, high, text = (plain_signs(self._get(str, *path, key)).strip() for key in ("low", "high", "value"))
        if not low and (ends := re.fullmatch(r"(-?[0-9.]+) ?- ?(-?[0-9.]+)", text)):
            low, high = ends.groups()
        numbers = [float(number) if is_number(number) else None for number in (low, high, text)]
        is_plain = numbers[2] is not None or None not in numbers[:2]
        return Place(numbers[0], numbers[1], numbers[2], None if is_plain else text or f"{low} to {high}")

    def _bin(self, path: Sequence[str | int], places: tuple[Place, ...]) -> Bin:
        if self._get(str, *path, "value").strip() in _MISSING:
            return Bin(places, None, {}, self._tree.at(*path))
        value, errors, shifts = self._number(*path, "value"), self._items(*path, "errors"), {}
        for number, error in enumerate(errors, 1):
            source = as_name(self._get(str, *error, "label")) or ("total" if len(errors) == 1 else f"error_{number}")
            if self._get(dict, *error, "asymerror"):
                sides = (
                    self._shift(value, *error, "asymerror", "plus"),
                    self._shift(value, *error, "asymerror", "minus"),
                )
            elif "symerror" in self._get(dict, *error):
                sides = abs(self._shift(value, *error, "symerror")), -abs(self._shift(value, *error, "symerror"))
            else:
                raise input_error(
                    "an error has no 'symerror' or 'asymerror'", "Check the record", self._tree.at(*error)
                )
            shifts[f"{source}_{number}" if source in shifts else source] = sides
        return Bin(places, float(value.scaleb(-2 * self._percent_values)), shifts, self._tree.at(*path))

    def _shift(self, value: Decimal, *path: str | int) -> float:
        text = self._get(str, *path).strip()
        if text in _MISSING:
            return 0.0
        size = self._number(*path, text=text.removesuffix("%"))
        return float(size * abs(value) / 100 if self._percent_errors or text.endswith("%") else size)


def as_name(text: str) -> str:
    """Text as a name in lower case, such as `stat` for `(Stat.)`."""
    return re.sub(r"[\W_]+", "_", text.casefold().replace("+", " plus ")).strip("_")


def matrix_over(table: Table, bins: Sequence[Bin]) -> Floats:
    """A table of cells as a matrix over the bins that have a value. One triangle is enough."""
    if len(table.variables) != 2:
        cause = f"{table.name} is no matrix: it has {len(table.variables)} independent variables, not 2"
        raise input_error(cause, "Name a table with one row per cell", table.where)
    index = _indices(table, bins)
    matrix = np.full((len(bins), len(bins)), np.nan)
    for cell in (cell for cell in table.bins if cell.value is not None):
        row, column = (index[place] for place in cell.places)
        if not np.isnan(matrix[row, column]) and matrix[row, column] != cell.value:
            raise input_error(
                f"{table.name} gives the cell {row + 1}, {column + 1} twice", "Check the record", cell.where
            )
        matrix[row, column] = cell.value
    kept = [number for number, entry in enumerate(bins) if entry.value is not None]
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)[np.ix_(kept, kept)]
    for row, column in np.argwhere(np.isnan(matrix)):
        cause = f"{table.name} has no cell for the bins {kept[row] + 1} and {kept[column] + 1}"
        raise input_error(cause, "Check that it belongs to these tables", table.where)
    return matrix


def _indices(table: Table, bins: Sequence[Bin]) -> dict[Place, int]:
    """The bin that each label of a matrix means."""
    labels = list(dict.fromkeys(place for cell in table.bins for place in cell.places))
    present = [number for number, entry in enumerate(bins) if entry.value is not None]
    if len(labels) in (len(bins), len(present)):
        for index in _readings(labels, bins, range(len(bins)) if len(labels) == len(bins) else present):
            if len(set(index.values())) == len(labels) and set(index.values()) >= set(present):
                return index
    raise _mismatch(table, labels, len(bins))


def _readings(labels: Sequence[Place], bins: Sequence[Bin], counted: Sequence[int]) -> Iterator[dict[Place, int]]:
    """Labels may be the bins themselves, their numbers from 1 or 0, or points inside them."""
    own = {entry.places[0]: number for number, entry in enumerate(bins) if len(entry.places) == 1}
    by_edges: dict[tuple[Any, Any], int] = {
        (place.low, place.high): number for place, number in own.items() if place.low is not None
    }
    yield {label: own[label] for label in labels if label in own}
    yield {label: by_edges[label.low, label.high] for label in labels if (label.low, label.high) in by_edges}
    for numbers in (range(len(bins)), counted):
        for first in (1, 0):
            by_number: dict[float | None, int] = dict(enumerate(numbers, first))
            yield {label: by_number[label.point] for label in labels if label.point in by_number}
    yield {
        label: number
        for label in labels
        for (low, high), number in by_edges.items()
        if label.point is not None and high is not None and low < label.point < high
    }


def _mismatch(table: Table, labels: Sequence[Place], count: int) -> InputError:
    cause = f"the {len(labels)} rows of {table.name} ({listed(map(str, labels), 4)}) do not match the {count} bins"
    return input_error(cause, "Name every table that the matrix covers, in its order", table.where)
