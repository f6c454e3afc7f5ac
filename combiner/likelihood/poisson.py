"""Counts, which add their deviance 2 (mu - n + n ln(n/mu)) to chi2."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.errors import Location, input_error
from combiner.expressions.graph import Nodes
from combiner.likelihood.observable import Observable, Shape
from combiner.likelihood.term import Contribution, Distribution, Term
from combiner.notices import Notice

# Above this mean, counts are drawn from a normal distribution with the right skew.
_NEARLY_NORMAL = 1e6
# A fit holds the expectation of an empty bin at zero to about this.
_ZERO = 1e-3


@dataclass(frozen=True)
class Count(Shape):
    """A projection with more data has an `exposure`: it counts so many times the value and the theory."""

    exposure: float = 1.0

    description = "Poisson count"

    def term(self, rows: Sequence[int], observables: Sequence[Observable]) -> Term:
        return Poisson(rows, observables[0], self.exposure)

    def scaled(self, factor: float) -> Count:
        return replace(self, exposure=self.exposure / factor**2)


class Poisson(Term):
    """The residual is the signed root of the deviance. See `expressions.poisson`."""

    kind = "counts"
    is_discrete = True

    def __init__(self, rows: Sequence[int], observable: Observable, exposure: float) -> None:
        super().__init__(rows, [observable.key], _sides(observable.value * exposure)[:, None] / exposure)
        self._exposure = exposure
        self._where: Location | None = observable.where

    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        mean, count = (nodes.scale(self._exposure, node) for node in (theory[0], data[0]))
        root, slope, rest = (nodes.apply(f"poisson_{part}", mean, count) for part in ("root", "slope", "rest"))
        deviance = nodes.apply("abs", nodes.add(nodes.multiply(root, root), rest))
        pull = nodes.multiply(nodes.apply("sign", nodes.subtract(count, mean)), nodes.apply("sqrt", deviance))
        return Contribution([root], np.eye(1), [pull], rest, slopes=[[(slope, mean)]])

    def throw(self, expected: Floats, normal: Floats) -> Floats:
        mean = max(float(expected[0]) * self._exposure, 0.0)
        if mean > _NEARLY_NORMAL:
            return np.rint(mean + math.sqrt(mean) * normal + (normal**2 - 1) / 6) / self._exposure
        least, thresholds = _thresholds(mean)
        return (least + np.searchsorted(thresholds, normal)) / self._exposure

    def fingerprint(self) -> object:
        return ["count", self._exposure]

    def distribution(self, nodes: Nodes, theory: Sequence[int], observed: Floats) -> Distribution:
        if self._exposure != 1 or observed[0] % 1:
            cause = f"{self.keys[0]} is not a whole number of events, which HS3's Poisson distribution needs"
            raise input_error(cause, "Leave it out of the export", self._where)
        return Distribution(self.rows.tolist(), list(theory), _hs3_entry, least=0.0)

    def result_warnings(self, expected: Floats, observed: Floats) -> Iterator[Notice]:
        if expected[0, 0] * self._exposure < -_ZERO:
            cause = f"{self.keys[0]} is a count, but its expectation is {expected[0, 0]:.3g} at the best fit"
            raise input_error(cause, "Correct its theory, which must not be negative", self._where)
        return iter(())


def _hs3_entry(observed: list[str], expected: list[str], units: Floats) -> dict[str, Any]:
    return {"type": "poisson_dist", "x": observed[0], "mean": expected[0], "integer": True}


def _sides(count: float) -> Floats:
    """How far above and below a count the deviance reaches 1, by Newton's method in the logarithm of the mean."""
    if count < 1e-3:
        return np.array([0.5, count])
    logs = np.array([math.log1p((math.sqrt(count) + 1) / count), -1 - 1 / count])
    for _ in range(60):
        logs -= (np.expm1(logs) - logs - 0.5 / count) / np.expm1(logs)
    return count * np.abs(np.expm1(logs))


@lru_cache(maxsize=4096)
def _thresholds(mean: float) -> tuple[int, Floats]:
    """The least count that toys reach, and the normal numbers above which the count is one higher, and so on."""
    from scipy.special import ndtri, pdtr

    reach = 8 * math.sqrt(mean) + 20
    least = max(0, int(mean - reach))
    return least, np.maximum.accumulate(ndtri(pdtr(np.arange(least, mean + reach), mean)))
