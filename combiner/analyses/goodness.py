"""The goodness of fit from toys."""

from dataclasses import replace

from combiner.analyses.fit import FitResult, ToyGoodness
from combiner.errors import FitError
from combiner.minima.search import Minima
from combiner.toys.counting import ToyCounter, binomial_fraction, fraction_bounds, widest_bounds
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import ToyRunner


def with_goodness(result: FitResult, minima: Minima, runner: ToyRunner) -> FitResult:
    """The fit, with the fraction of toys thrown at it whose lowest chi2 is at least its own."""
    planner = ToyPlanner(minima, [])
    counter = ToyCounter(1, runner.run(planner.fitter(), [planner.untested()], 1, "Toys"))
    toys, failed = int(counter.toys[0]), int(counter.failed[0])
    if not toys:
        raise FitError("No toy was fitted, so there is no goodness of fit.")
    p, error = binomial_fraction(counter.above, counter.toys)
    goodness = ToyGoodness(float(p[0]), float(error[0]), toys, failed, minima.settings.search)
    bounds = widest_bounds("p", fraction_bounds(counter.above, counter.toys, counter.failed))
    warnings = (*result.warnings, *runner.warnings(failed, toys + failed, bounds))
    return replace(result, goodness=goodness, warnings=warnings)
