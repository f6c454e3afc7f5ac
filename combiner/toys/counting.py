"""Counting toys against the data, in memory that does not depend on their number."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.notices import Failure, Notice, Remark
from combiner.toys.ensemble import ToyEnsemble

EDGES = np.linspace(0, 16, 65)

# A toy whose statistic is zero is at or above data whose statistic is zero, whatever the rounding in either.
ROUNDING = 1e-6

FAILED_FITS_REMEDY = (
    "Declare 'limits' that keep the parameters where the theory is defined. "
    "If it ends at a combination of them, as sqrt(a - b) does, make that combination a parameter."
)


class ToyBatch(NamedTuple):
    """The statistics of some toys of an ensemble, which has the number `place` in its run. NaN is a failed fit."""

    place: int
    ensemble: ToyEnsemble
    statistics: Floats
    numbers: Ints


class ToyCounter:
    """For each of `count` ensembles: the toys that were fitted, those at or above the data, and those that failed."""

    def __init__(self, count: int, batches: Iterable[ToyBatch]) -> None:
        self.toys, self.above, self.failed = np.zeros((3, count), dtype=np.int64)
        self.histogram = np.zeros((count, len(EDGES)), dtype=np.int64)
        for index, ensemble, statistics, _ in batches:
            fitted = statistics[~np.isnan(statistics)]
            self.toys[index] += len(fitted)
            self.failed[index] += len(statistics) - len(fitted)
            self.above[index] += np.count_nonzero(fitted >= ensemble.observed - ROUNDING)
            bins = np.searchsorted(EDGES[1:], fitted, side="right")
            self.histogram[index] += np.bincount(bins, minlength=len(EDGES))


def fraction_bounds(count: Ints, fitted: Ints, failed: Ints) -> Floats:
    """A fraction if none of the failed toys counts towards it, and if all of them do, along a new last axis."""
    thrown = np.where(fitted + failed > 0, fitted + failed, np.nan)
    return np.stack([count / thrown, (count + failed) / thrown], axis=-1)


def failed_toy_notices(
    failed: int, thrown: int, name: str, bounds: Floats, errors: Floats, each: int, places: Sequence[str] = ()
) -> Iterator[Notice]:
    """A failure if the failed toys leave a result more open than its Monte Carlo error does, and otherwise a remark.

    The results called `name` are fractions of `each` toys. Each has a row of the `bounds` that the failed toys allow,
    an error and a place. Where a fraction is near zero, its error is below one toy, and three are still harmless.
    """
    if not failed:
        return
    text = f"The fits of {failed:,} of {thrown:,} toys failed, and the results use the others."
    openness = np.nan_to_num((bounds[:, 1] - bounds[:, 0]) / np.fmax(2 * errors, 3.5 / each))
    row = int(openness.argmax())
    if openness[row] <= 1:
        yield Remark("toys-failed", f"{text} That hardly changes {name}.")
        return
    where = f" at {places[row]}" if places else ""
    yield Failure(
        "toys-failed",
        f"{text} Allowing for them, {name} lies between {bounds[row, 0]:.4g} and {bounds[row, 1]:.4g}{where}. "
        f"{FAILED_FITS_REMEDY}",
    )


def binomial_fraction(count: Ints, total: Ints) -> tuple[Floats, Floats]:
    """A fraction and its binomial error; NaN if the total is zero.

    The error is the half-width of Wilson's 1 sigma interval, which is the usual one except that it stays above zero.
    """
    n = np.where(total > 0, total, np.nan)
    p = count / n
    return p, np.sqrt(p * (1 - p) * n + 0.25) / (n + 1)
