"""One table of a record: its bins, with their values and signed errors."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from combiner.errors import Location, input_error, listed
from combiner.exchange.hepdata.documents import Entry
from combiner.exchange.hepdata.units import unit_of
from combiner.inputs.fields import NAME_PATTERN, BadValue, is_number, plain_signs, to_number

_BIN_NUMBER = r"bin(_(number|index|no|id))?"


@dataclass(frozen=True)
class Place:
    """A row's interval or point in one independent variable. `text` stands for one that is no number."""

    low: float | None = None
    high: float | None = None
    point: float | None = None
    text: str | None = None

    @property
    def edges(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def centre(self) -> float | None:
        """The stated point, or else the middle of the interval."""
        return sum(self.edges) / 2 if self.point is None and self.edges else self.point

    def __str__(self) -> str:
        if self.edges:
            return f"{self.low:g} to {self.high:g}"
        return self.text or ("?" if self.point is None else f"{self.point:g}")


@dataclass(frozen=True)
class Shift:
    """How far a value moves when a source of error is varied up (`plus`) and down (`minus`), with signs.

    `rounding` is half a unit of the last digit written. A percentage has the value that it is a `percent_of`, and
    `is_pair` says that the record gives both shifts.
    """

    plus: float
    minus: float
    rounding: float = 0.0
    percent_of: float = 0.0
    is_pair: bool = False

    @property
    def is_percent(self) -> bool:
        return bool(self.percent_of)

    @property
    def is_factor(self) -> bool:
        """Whether it is a percentage that leaves the value its sign."""
        return self.is_percent and min(self.as_written) > -1

    @property
    def as_written(self) -> tuple[float, float]:
        """`plus` and `minus` with the signs that they have in the record, and a percentage as a fraction."""
        return self.plus / (self.percent_of or 1), self.minus / (self.percent_of or 1)

    @property
    def lacks_sign(self) -> bool:
        return self.as_written[0] >= 0 and self.as_written[1] > 0

    @property
    def sizes(self) -> tuple[float, float]:
        """The upward and the downward error. Where both shifts go one way, the other side is zero."""
        return max(0.0, self.plus, self.minus), abs(min(0.0, self.plus, self.minus))

    @property
    def sign(self) -> int:
        """Whether the value rises or falls with the source."""
        return -1 if (self.plus - self.minus or self.plus) < 0 else 1


@dataclass(frozen=True, eq=False)
class Bin:
    """`value` is None for an empty bin. `unstated` names the sources whose error is a word, such as `nan`."""

    name: str
    places: tuple[Place, ...]
    value: float | None
    shifts: dict[str, Shift]
    where: Location
    unstated: tuple[str, ...] = ()
    unit: str = ""


@dataclass(frozen=True)
class Header:
    """The name of a column, its `units` as the record writes them, and the qualifiers that describe it."""

    name: str
    units: str
    qualifiers: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        return unit_of(self.units, self.name)

    def __str__(self) -> str:
        text = f"{self.name} [{self.units}]".strip() if self.units else self.name
        return f"{text} ({', '.join(self.qualifiers)})" if self.qualifiers else text


@dataclass(frozen=True, eq=False)
class RecordTable:
    """One dependent variable of a table, against the independent `variables`."""

    name: str
    description: str
    quantity: Header
    variables: tuple[Header, ...]
    bins: tuple[Bin, ...]
    where: Location


def as_name(text: str) -> str:
    """Text as a name in lower case, such as `stat` for `(Stat.)`."""
    return re.sub(r"[\W_]+", "_", text.casefold().replace("+", " plus ")).strip("_")


def as_identifier(text: str, prefix: str) -> str:
    """The same, after `prefix` if it could not stand in an expression."""
    name = as_name(text)
    return name if re.fullmatch(NAME_PATTERN, name) else f"{prefix}_{name}"


def read_table(
    data: Entry, name: str, description: str, column: str, percent_errors: bool, percent_values: bool
) -> RecordTable:
    """`column` is the number of a dependent variable, and may be empty if only one has errors."""
    columns, axes = data.items("dependent_variables"), data.items("independent_variables")
    numbered = {str(number): entry for number, entry in enumerate(columns, 1)}
    measured = [entry for entry in columns if any(row.items("errors") for row in entry.items("values"))] or columns
    if (column not in numbered) if column else (len(measured) != 1):
        choices = [f"'{name}:{number}' for {_quantity(entry, columns)}" for number, entry in numbered.items()]
        remedy = f"Choose one: {listed(choices, 30)}" if choices else "Choose another table"
        raise input_error(f"{name} has {len(columns)} dependent variables", remedy, data.where)
    chosen = numbered[column] if column else measured[0]
    if column and len(measured) > 1:
        name += f":{column}"
    rows = chosen.items("values")
    places = [[_place(row) for row in axis.items("values")] for axis in axes]
    if not rows or any(len(own) != len(rows) for own in places):
        raise input_error(f"the columns of {name} are empty or differ in length", "Check the record", data.where)
    stem, quantity, variables, bins = as_identifier(name, "table"), _quantity(chosen, []), tuple(map(_header, axes)), []
    # A table of different quantities may give each row its unit.
    units = next((own for own, header in zip(places, variables, strict=True) if header.name == "unit"), None)
    common = quantity.unit
    for number, row in enumerate(_order(columns, len(rows)), 1):
        own = tuple(axis[row] for axis in places)
        unit = unit_of(units[row].text or "") if units else common
        bins.append(_bin(f"{stem}_bin_{number}", own, rows[row], unit, percent_errors, percent_values))
    return RecordTable(name, description, quantity, variables, tuple(bins), data.where)


def _header(variable: Entry, qualifiers: Sequence[str] = ()) -> Header:
    return Header(variable.get("header").remark("name"), variable.get("header").remark("units"), tuple(qualifiers))


def _qualifiers(column: Entry) -> list[str]:
    entries = column.get("qualifiers").content
    if not isinstance(entries, list):
        return []
    return [f"{entry.remark('name')} = {entry.remark('value')} {entry.remark('units')}".strip() for entry in entries]


def _quantity(column: Entry, columns: Sequence[Entry]) -> Header:
    """A column's header and qualifiers, without the qualifiers that all of `columns` share."""
    shared = set.intersection(*(set(_qualifiers(other)) for other in columns)) if columns else set()
    return _header(column, [qualifier for qualifier in _qualifiers(column) if qualifier not in shared])


def _order(columns: Sequence[Entry], count: int) -> list[int]:
    """The rows as a matrix counts them: by a column called `bin`, or else as they stand."""
    for column in columns:
        if re.fullmatch(_BIN_NUMBER, as_name(_header(column).name)):
            texts = [row.text("value") for row in column.items("values")]
            numbers = [float(text) for text in texts if is_number(text)]
            if len(texts) == count and sorted(numbers) in (list(range(count)), list(range(1, count + 1))):
                return sorted(range(count), key=numbers.__getitem__)
    return list(range(count))


def _place(row: Entry) -> Place:
    low, high, text = (plain_signs(row.text(key)) for key in ("low", "high", "value"))
    if not low and (ends := re.fullmatch(r"(-?[0-9.]+) ?(?:-|to|TO) ?(-?[0-9.]+)", text)):
        low, high = ends.groups()
    numbers = [float(number) if is_number(number) else None for number in (low, high, text)]
    is_plain = numbers[2] is not None or None not in numbers[:2]
    return Place(numbers[0], numbers[1], numbers[2], None if is_plain else text or f"{low} to {high}")


def _is_blank(text: str) -> bool:
    """Records mark a lack of a number in many ways: '', '-', 'N/A', 'nan'. A limit such as '<3' is not one."""
    return not re.search("[0-9]", text)


def _number(text: str, where: Location) -> Decimal:
    try:
        return Decimal(plain_signs(text).strip()) if to_number(text) else Decimal(0)
    except BadValue as error:
        raise input_error(error.cause, "Only measured numbers can be imported", where) from None


def _is_infinite(text: str) -> bool:
    return text.casefold().lstrip("+.") in ("inf", "infinity")


def _bin(
    name: str, places: tuple[Place, ...], row: Entry, unit: str, percent_errors: bool, percent_values: bool
) -> Bin:
    if _is_blank(row.text("value")):
        return Bin(name, places, math.inf if _is_infinite(row.text("value")) else None, {}, row.where)
    value, errors = _number(row.text("value"), row.get("value").where), row.items("errors")
    shifts, unstated = {}, []
    for number, error in enumerate(errors, 1):
        source = as_name(error.remark("label")) or ("total" if len(errors) == 1 else f"error_{number}")
        while source in shifts:
            source += f"_{number}"
        if error.get("asymerror").content:
            texts = [error.get("asymerror").text(side) for side in ("plus", "minus")]
        elif error.has("symerror"):
            texts = [error.text("symerror")]
        else:
            raise input_error("an error has no 'symerror' or 'asymerror'", "Check the record", error.where)
        if any(_is_infinite(text.lstrip("-")) for text in texts):
            return Bin(name, places, None, {}, row.where)
        if any(_is_blank(text) and plain_signs(text).strip("-%") for text in texts):
            unstated.append(source)
        sides, roundings = zip(*(_side(text, value, percent_errors, error.where) for text in texts), strict=True)
        is_percent = percent_errors or all(text.endswith("%") for text, side in zip(texts, sides, strict=True) if side)
        minus = sides[1] if len(sides) == 2 else -sides[0]
        shifts[source] = Shift(sides[0], minus, max(roundings), float(value) * is_percent, len(sides) == 2)
    return Bin(name, places, float(value.scaleb(-2 * percent_values)), shifts, row.where, tuple(unstated), unit)


def _side(text: str, value: Decimal, percent_errors: bool, where: Location) -> tuple[float, float]:
    """One signed shift, and its rounding. A percentage is of the signed value."""
    size = Decimal(0) if _is_blank(text) else _number(text.removesuffix("%"), where)
    if not size:
        return 0.0, 0.0
    unit = value / 100 if percent_errors or text.endswith("%") else Decimal(1)
    return float(size * unit), float(Decimal("0.5").scaleb(int(size.as_tuple().exponent)) * abs(unit))
