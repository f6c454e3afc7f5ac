"""Stratified toys, of which a few give p as precisely as many plain ones.

A toy's noise is a vector of unit normal numbers. In a linear model, its statistic is the square of the component along
one direction. The range of that component is cut into strata, which are narrowest where that square equals the data's
statistic, and the toys take the strata in turn. p is the sum over the strata of their probability times their fraction
of toys at or above the data. That holds for any direction and any model: linearity only makes the error small.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from combiner.arrays import Floats, Ints

# Stores rely on these: never change them. The toys are spread as the sum of three parts: their own Gaussian, one that
# is twice as wide, and a zone of this width in sigma on each side. Nowhere is that under half of their own density.
STRATA = 50
_SHARES = np.array([0.44, 0.12, 0.44])
_ZONE = 0.3
# In sigma: the zones lie no further out.
_FARTHEST = 5.0


@dataclass(frozen=True, eq=False)
class Strata:
    """`direction` is a unit vector, and `edges` cut the cumulative probability of the noise along it."""

    direction: Floats
    edges: Floats

    @classmethod
    def around(cls, direction: Floats, observed: float) -> Self:
        """The strata for comparing toys with a statistic of the data."""
        from scipy.special import ndtr

        z, root = np.linspace(-7, 7, 1401), min(math.sqrt(observed), _FARTHEST)
        share = _SHARES @ np.array([ndtr(z), ndtr(z / 2), (ndtr((z + root) / _ZONE) + ndtr((z - root) / _ZONE)) / 2])
        return cls(direction, np.r_[0, ndtr(np.interp(np.arange(1, STRATA) / STRATA, share, z)), 1])

    def placed(self, normal: Floats, numbers: Ints) -> Floats:
        """The noise of the toys with some numbers, each moved along the direction into its stratum."""
        from scipy.special import ndtr, ndtri

        along, own = (normal * self.direction).sum(axis=-1), numbers % STRATA
        below = self.edges[own] + np.diff(self.edges)[own] * ndtr(along)
        return normal + (ndtri(np.clip(below, 1e-16, 1 - 1e-16)) - along)[..., None] * self.direction


class StrataCounter:
    """For each stratum of one ensemble: the toys that were `thrown`, those `above` the data, and those `failed`."""

    def __init__(self, strata: Strata) -> None:
        self._weights = np.diff(strata.edges)
        self.thrown, self.above, self.failed = np.zeros((3, STRATA), dtype=np.int64)

    def add(self, numbers: Ints, statistics: Floats, least: float) -> None:
        """Count some toys. Those with a statistic of at `least` so much are above the data."""
        own = numbers % STRATA
        self.thrown += np.bincount(own, minlength=STRATA)
        self.above += np.bincount(own[statistics >= least], minlength=STRATA)
        self.failed += np.bincount(own[np.isnan(statistics)], minlength=STRATA)

    @property
    def bounds(self) -> tuple[float, float]:
        """p if no failed toy is above the data, and if all are."""
        low, high = (self._weights @ (count / self.thrown) for count in (self.above, self.above + self.failed))
        return min(float(low), 1.0), min(float(high), 1.0)

    @property
    def p(self) -> float:
        """Of the toys that were fitted."""
        low, high = self.bounds
        return min(low / (1 - high + low), 1.0) if low else 0.0

    @property
    def worth(self) -> float:
        """The number of plain toys that would give p as precisely.

        The toys of a stratum may all lie on one side of the data by chance. So for its variance, it gets one more toy,
        which is like those of its neighbours; far enough out, all are above. No stratum has under half of its plain
        share of the toys, so they are worth half their number at least.
        """
        shares, fitted = np.r_[1, self.above / self.thrown, 1], int((self.thrown - self.failed).sum())
        if not fitted:
            return 0.0
        shares = (self.above + (shares[:-2] + shares[2:]) / 2) / (self.thrown + 1)
        variance = max(float(self._weights**2 @ (shares * (1 - shares) / self.thrown)), 0.01 / fitted**2)
        return max(self.p * (1 - self.p) / variance, fitted / 2)

    def is_clear_of(self, levels: Iterable[float], errors: float) -> bool:
        """Whether p is further from each of some values than so many errors."""
        return all((self.p - level) ** 2 * self.worth > errors**2 * level * (1 - level) for level in levels)
