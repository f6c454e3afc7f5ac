"""Confidence levels and the chi2 distribution, without the import time of scipy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from combiner.arrays import Floats
from combiner.errors import input_error

# The usual four digits stand for the exact levels.
ONE_SIGMA, TWO_SIGMA = 0.6827, 0.9545
SIGMAS_OF = {ONE_SIGMA: 1, TWO_SIGMA: 2, 0.9973: 3}


@dataclass(frozen=True)
class Level:
    """A confidence level.

    cl: the level as it is quoted, such as 0.6827.
    alpha: 1 - CL, without rounding.
    delta_chi2: the delta chi2 that encloses this level.
    """

    cl: float
    alpha: float
    delta_chi2: float


def levels(cls: float | Iterable[float] | None, dimensions: int = 1) -> tuple[Level, ...]:
    """The levels for a number of scanned variables; by default 1 and 2 sigma."""
    chosen = [] if cls is None else np.atleast_1d(cls).tolist()  # type: ignore[arg-type]
    result = []
    for cl in dict.fromkeys(chosen or [ONE_SIGMA, TWO_SIGMA]):
        if not 0 < cl < 1:
            raise input_error(f"the confidence level {cl:g} is not between 0 and 1", "Write 90% as 0.9")
        sigma = SIGMAS_OF.get(cl) or -NormalDist().inv_cdf((1 - cl) / 2)
        alpha = math.erfc(sigma / math.sqrt(2))
        result.append(Level(cl, alpha, float(sigma**2) if dimensions == 1 else critical_chi2(alpha, dimensions)))
    return tuple(result)


def prob(delta_chi2: Floats, dimensions: int = 1) -> Floats:
    """The chi2 tail for a number of degrees of freedom."""
    if dimensions == 1:
        return np.vectorize(math.erfc, otypes=[float])(np.sqrt(delta_chi2 / 2))
    if dimensions == 2:
        return np.exp(-delta_chi2 / 2)
    from scipy.special import chdtrc

    return chdtrc(dimensions, delta_chi2)


def critical_chi2(alpha: float, dimensions: int) -> float:
    """The chi2 whose tail is `alpha`."""
    if dimensions == 2:
        return -2 * math.log(alpha)
    from scipy.special import chdtri

    return float(chdtri(dimensions, alpha))


def chi2_tail(chi2: float, ndof: int) -> float | None:
    """The chi2 tail for any number of degrees of freedom; None for none."""
    if ndof <= 0:
        return None
    half = chi2 / 2
    if half <= 0 or math.isinf(half):
        return float(half <= 0)
    # The upper incomplete gamma function of a whole or half-whole order is a finite sum.
    powers = (ndof / 2 - step for step in range(1, ndof // 2 + 1))
    terms = [math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers]
    if ndof % 2:
        terms.append(math.erfc(math.sqrt(half)))
    return min(math.fsum(terms), 1.0)
