"""Counting toys against the data, in memory that does not depend on their number."""

from collections.abc import Iterable

import numpy as np

from combiner.arrays import Floats, Ints

EDGES = np.linspace(0, 16, 65)

# A toy whose statistic is zero is at or above data whose statistic is zero, whatever the rounding in either.
ROUNDING = 1e-6


class ToyCounter:
    """For each plan: the toys that were fitted, those at or above the data's statistic, and those that failed."""

    def __init__(self, observed: Floats, batches: Iterable[tuple[int, Floats]]) -> None:
        """`observed` is read as batches arrive, so a lazy planner may fill it on the way."""
        self.toys, self.above, self.failed = np.zeros((3, len(observed)), dtype=np.int64)
        self.histogram = np.zeros((len(observed), len(EDGES)), dtype=np.int64)
        for index, statistics in batches:
            fitted = statistics[~np.isnan(statistics)]
            self.toys[index] += len(fitted)
            self.failed[index] += len(statistics) - len(fitted)
            self.above[index] += np.count_nonzero(fitted >= observed[index] - ROUNDING)
            bins = np.searchsorted(EDGES[1:], fitted, side="right")
            self.histogram[index] += np.bincount(bins, minlength=len(EDGES))


def binomial_fraction(count: Ints, total: Ints) -> tuple[Floats, Floats]:
    """A share and its binomial error; NaN of nothing.

    The error is the half-width of Wilson's 1 sigma interval, which is the usual one except that it stays above zero.
    """
    n = np.where(total > 0, total, np.nan)
    p = count / n
    return p, np.sqrt(p * (1 - p) * n + 0.25) / (n + 1)
