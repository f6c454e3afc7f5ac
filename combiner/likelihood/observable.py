"""Observables and their correlations, of which terms are made."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from combiner.arrays import Floats
from combiner.declarations.fields import DEGREES
from combiner.declarations.references import ObservableKey
from combiner.errors import Location
from combiner.expressions.theory import Formula

Errors = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Observable:
    """One measured number. `errors` gives each source's upward and downward size, both positive, in `unit`."""

    measurement: str
    name: str
    value: float
    errors: Errors
    theory: Formula
    unit: str | None = None
    latex: str | None = None
    where: Location | None = None

    @cached_property
    def key(self) -> str:
        return str(ObservableKey(self.measurement, self.name))

    @property
    def is_angle(self) -> bool:
        return self.unit == DEGREES

    @property
    def is_asymmetric(self) -> bool:
        return any(up != down for up, down in self.errors.values())

    def size(self, source: str) -> float:
        """The mean of a source's two sizes."""
        return sum(self.errors.get(source, ())) / 2

    @property
    def sizes(self) -> dict[str, float]:
        return {source: self.size(source) for source in self.errors}

    @cached_property
    def error(self) -> float:
        """The total error under the rule `mean`."""
        return math.hypot(*map(self.size, self.errors))

    @property
    def sides(self) -> tuple[float, float]:
        """The total upward and downward errors."""
        sizes = self.errors.values()
        return math.hypot(*(up for up, _ in sizes)), math.hypot(*(down for _, down in sizes))


@dataclass(frozen=True, eq=False)
class Correlation:
    """One source's correlation matrix over some observables. Off the diagonal, the matrices of a source add up."""

    source: str
    keys: tuple[str, ...]
    matrix: Floats
    where: Location
