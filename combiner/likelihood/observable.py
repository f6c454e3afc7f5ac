"""Observables and their correlations, of which terms are made."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from combiner.arrays import Flags, Floats
from combiner.errors import Location, input_error
from combiner.expressions.quantity import Formula
from combiner.expressions.scaling import Scaling
from combiner.inputs.fields import DEGREES
from combiner.inputs.references import ObservableKey
from combiner.likelihood.term import Term

Errors = Mapping[str, tuple[float, float]]

STATISTICAL = "stat"
TOTAL = "total"


class Shape(ABC):
    """The likelihood of an entry that is not a value with errors."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A few words that stand in place of the errors."""

    @abstractmethod
    def term(self, rows: Sequence[int], observables: Sequence[Observable]) -> Term:
        """The term of the entry's observables, which are in these rows of a model."""

    @abstractmethod
    def scaled(self, factor: float) -> Shape:
        """The shape with its statistical errors multiplied by a factor."""

    def movable(self) -> Shape:
        """The shape to use around another value than the measured one."""
        return self

    def blinded(self, observable: Observable) -> Shape:
        """The shape of an observable whose value is withheld. Raises `InputError` if it would give that away."""
        return self


@dataclass(frozen=True)
class Observable:
    """One measured number. `errors` gives each source's upward and downward size, both positive, in `unit`.

    `rule` is its measurement's own rule for asymmetric errors. One that is not Gaussian has a `shape` and no errors.
    A shape in two variables makes two observables of one name, which differ in their `axis`.
    The sources in `scalings` are normalisations. They are not in `errors`, and `theory.node` includes their factors.
    Those in `percentages` were given as a share of the value. The `value` of one that `is_planned` only stands in.
    """

    measurement: str
    name: str
    value: float
    errors: Errors
    theory: Formula
    unit: str | None = None
    latex: str | None = None
    where: Location | None = None
    rule: str | None = None
    shape: Shape | None = None
    axis: int | None = None
    scalings: Mapping[str, Scaling] = field(default_factory=dict)
    percentages: Collection[str] = ()
    is_planned: bool = False

    @property
    def label(self) -> str:
        """Its name, with its axis if it has one."""
        return self.name if self.axis is None else f"{self.name}[{self.axis}]"

    @cached_property
    def key(self) -> str:
        return str(ObservableKey(self.measurement, self.label))

    @property
    def description(self) -> str:
        """What stands in place of the errors. It is empty if there are errors."""
        return self.shape.description if self.shape else ""

    @property
    def is_angle(self) -> bool:
        return self.unit == DEGREES

    @property
    def is_asymmetric(self) -> bool:
        return any(up != down for up, down in self.errors.values())

    def quoted_errors(self, is_withheld: bool) -> Errors:
        """The errors to print, normalisations included. None of them gives away a value that is withheld."""
        scalings = {} if self.shape else self.scalings
        errors = {**self.errors, **{source: scaling.sizes(self.value) for source, scaling in scalings.items()}}
        hidden = self.percentages if is_withheld or self.is_planned else ()
        return {source: sizes for source, sizes in errors.items() if source not in hidden}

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

    def scaled(self, factors: Mapping[str, float]) -> Observable:
        """With each source multiplied by its factor. Without sources, the whole error counts as statistical."""
        errors = {s: (up * factors.get(s, 1.0), down * factors.get(s, 1.0)) for s, (up, down) in self.errors.items()}
        scaled, factor = replace(self, errors=errors), factors.get(STATISTICAL, 1.0)
        if not 1e-100 < (factor if self.shape else scaled.error) < 1e100:
            raise input_error(f"the scaled error of {self.key} is zero or out of range", "Choose factors closer to 1")
        return replace(self, shape=self.shape.scaled(factor)) if self.shape else scaled


@dataclass(frozen=True, eq=False)
class Correlation:
    """One source's correlation matrix over some observables. Off the diagonal, the matrices of a source add up.

    Between measurements, `stated` marks the cells that a file gives. One that `is_total` correlates the observables'
    total errors, whatever sources these are made of.
    """

    source: str
    keys: tuple[str, ...]
    matrix: Floats
    where: Location
    stated: Flags | None = None
    is_total: bool = False

    def size(self, sizes: Mapping[str, float]) -> float:
        """The error that it correlates, of an observable whose sources have these sizes."""
        return math.hypot(*sizes.values()) if self.is_total else sizes.get(self.source, 0.0)
