"""The Poisson deviance of a count n with the mean mu, as root^2 + rest, whose derivative by mu is 2 root slope.

For n > 0 the root is the signed root of the deviance, and there is no rest. For n = 0 the deviance is 2 mu, whose
root has an infinite slope at zero, so the root is that of mu + 1. Below zero it rises as a steep wall, along which
a fit can slide. The kernel has the same functions.
"""

from typing import Any

import numpy as np

# The wall's slope in sigma. It lets the mean go as low as -1 / WALL^2.
WALL = 1e3


def _ratio(mean: Any, count: Any) -> Any:
    """The signed root over mu - n. Near mu = n the plain formula cancels, so a series is used there."""
    s = (mean - count) / (mean + count)
    series = (1 - (1 - s) * s * np.polyval([1 / 9, 1 / 7, 1 / 5, 1 / 3], s * s)) / (mean + count)
    plain = (mean - count - count * np.log(mean / count)) / np.square(mean - count)
    return np.where(mean > 0, np.sqrt(2 * np.where(np.abs(s) < 0.02, series, plain)), np.nan)


def root(mean: Any, count: Any) -> Any:
    mean, count = np.asarray(mean, dtype=float), np.asarray(count, dtype=float)
    empty = np.where(mean < 0, 1 / WALL + WALL * mean, np.sqrt(mean + 1))
    return np.where(count > 0, (mean - count) * _ratio(mean, count), empty)


def slope(mean: Any, count: Any) -> Any:
    mean, count = np.asarray(mean, dtype=float), np.asarray(count, dtype=float)
    return np.where(count > 0, 1 / (mean * _ratio(mean, count)), np.where(mean < 0, WALL, 1 / np.sqrt(mean + 1)))


def rest(mean: Any, count: Any) -> Any:
    return np.where(count > 0, 0.0, np.where(mean < 0, -(WALL**-2), mean - 1))
