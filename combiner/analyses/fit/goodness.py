"""The goodness of fit from toys."""

from dataclasses import dataclass

from combiner.errors import FitError
from combiner.minima.search import Minima
from combiner.notices import Notice
from combiner.toys.counting import (
    FAILED_FITS_REMEDY,
    ToyCounter,
    binomial_fraction,
    failed_toy_notices,
    fraction_bounds,
)
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import ToyRunner


@dataclass(frozen=True)
class ToyGoodness:
    """The goodness of fit from toys that are generated at the best fit.

    p_value: the fraction of toys whose minimum chi2 is at least that of the data.
    error: the binomial error on that fraction.
    toys: the number of toys that were fitted.
    failed: the number of further toys whose fit failed.
    search: whether the toys were fitted with a `global` or a `local` search.
    """

    p_value: float
    error: float
    toys: int
    failed: int
    search: str


def toy_goodness(minima: Minima, runner: ToyRunner) -> tuple[ToyGoodness, tuple[Notice, ...]]:
    """The goodness of fit, and the warnings about its toys."""
    planner = ToyPlanner(minima, [])
    counter = ToyCounter(1, runner.run(planner.fitter(), [planner.untested()], 1, "Toys"))
    toys, failed = int(counter.toys[0]), int(counter.failed[0])
    if not toys:
        raise FitError(f"No toy was fitted, so there is no goodness of fit. {FAILED_FITS_REMEDY}")
    p, error = binomial_fraction(counter.above, counter.toys)
    goodness = ToyGoodness(float(p[0]), float(error[0]), toys, failed, minima.settings.search)
    bounds = fraction_bounds(counter.above, counter.toys, counter.failed)
    failures = failed_toy_notices(failed, toys + failed, "p", bounds, error, toys + failed)
    return goodness, (*failures, *runner.warnings())
