"""What every term of the likelihood can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.errors import input_error, listed
from combiner.expressions.graph import Nodes
from combiner.notices import Notice

# A gradient, as the sum over pairs of a factor's node and a node to differentiate.
Slope: TypeAlias = Sequence[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Contribution:
    """A term as nodes. It adds r' W r + `rest` to chi2, for the `residuals` r and the `weight` W.

    The gradient of chi2 is 2 J' W r, and the solver takes J' W J as half its curvature. J is the derivative of r,
    unless `slopes` gives its rows. Each of `curvature` is a further row of J, which steers a fit and adds no chi2.
    `pulls` says by how many sigma each observed value lies above its theory.
    """

    residuals: Sequence[int]
    weight: Floats
    pulls: Sequence[int]
    rest: int | None = None
    slopes: Sequence[Slope] | None = None
    curvature: Sequence[Slope] = ()


@dataclass(frozen=True)
class Distribution:
    """A term as an HS3 distribution of the observables in `rows`, whose `means` are nodes.

    `entry` gives its type and keys, from the names of the observed values, those of the means, and the factors by
    which both were divided. Only one with a `covariance` is ever rescaled. No observed value lies below `least`.
    """

    rows: list[int]
    means: list[int]
    entry: Callable[[list[str], list[str], Floats], dict[str, Any]]
    covariance: Floats | None = None
    least: float | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    """Delta chi2 as it was given, at some `nodes` on each axis, and as it is used, on a `fine` grid.

    It is NaN where it is excluded. `marked` has points with their delta chi2, as rows, by what was done with them.
    """

    nodes: tuple[Floats, ...]
    given: Floats
    fine: tuple[Floats, ...]
    used: Floats
    marked: dict[str, Floats]


class Term(ABC):
    """One independent factor of the likelihood, over the observables with the `keys`, in the model's `rows`.

    `sides` has their upward and downward errors as two rows; without Gaussian errors, about that. A term holds plain
    numbers only, since it is sent to other machines. In its methods, arrays run over its own observables.
    """

    # What such terms are called in a sentence, and whether toys can equal the data.
    kind: str
    is_discrete = False

    def __init__(self, rows: Sequence[int], keys: Sequence[str], sides: Floats) -> None:
        self.rows: Ints = np.array(rows, dtype=np.int64)
        self.keys = tuple(keys)
        self.sides = sides

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.rows)

    @abstractmethod
    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        """How the term enters chi2, given the nodes of its theory and of its observed values."""

    @abstractmethod
    def throw(self, expected: Floats, normal: Floats) -> Floats:
        """The data of some toys, whose theory is `expected`, from unit normal numbers in the same shape."""

    def in_toys(self) -> "Term":
        """The term with which toys are thrown and fitted."""
        return self

    @property
    def limits(self) -> Floats | None:
        """The lowest and the highest theory that the term allows at all, as two rows."""
        return None

    def asimov(self, expected: Floats) -> Floats:
        """The data of a toy without fluctuations."""
        return expected

    def fingerprint(self) -> object:
        """For the digest: all that defines the term beside its observables' values, errors and correlations."""
        return None

    def variances(self, pulls: Floats, change: Floats) -> dict[str, float]:
        """By error source, the parts of the rise in chi2 when the pulls have moved by `change` to `pulls`."""
        return {self.kind: float(change @ change)}

    def distribution(self, nodes: Nodes, theory: Sequence[int], observed: Floats) -> Distribution:
        """The term as other programs know it. Raises `InputError` if they do not."""
        cause = f"{listed(self.keys, 4)} cannot be exported, since HS3 has no distribution for {self.kind}"
        raise input_error(cause, "Leave that out of the export")

    def picture(self) -> Picture | None:
        """What to draw of the term, so that a user can see how it was read."""
        return None

    def input_warnings(self) -> Iterator[Notice]:
        """What a user should know about the term, whatever is done with it."""
        return iter(())

    @property
    def may_warn_of_results(self) -> bool:
        """False saves computing the theory for `result_warnings`."""
        return True

    def result_warnings(self, expected: Floats, observed: Floats) -> Iterator[Notice]:
        """Warnings about a result that holds some points. `expected` has a row for each, the best fit first."""
        return iter(())

    def doubts(self, expected: Floats, heights: Floats, narrowest: float) -> Iterator[Notice]:
        """Where the term cannot settle a result that holds some points, which lie `heights` above the best chi2.

        Up to the `narrowest` level that was asked for, that fails the result. A message names the first such point.
        """
        return iter(())

    def check_draws(self, expected: Floats) -> None:  # noqa: B027 (most terms hold everywhere)
        """Raises `InputError` if too many draws of a posterior lie where the term says nothing."""

    def toy_warnings(self) -> Iterator[Notice]:
        """In what way toys of this term are approximate."""
        return iter(())
