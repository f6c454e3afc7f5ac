"""The goodness of fit from toys."""

from dataclasses import replace

import numpy as np

from combiner.errors import FitError
from combiner.inference.fit import FitResult, ToyGoodness
from combiner.inference.landscape import Landscape
from combiner.inference.toys.farm import Farm
from combiner.inference.toys.planning import Planner
from combiner.inference.toys.tally import Tally, share


def with_goodness(result: FitResult, landscape: Landscape, farm: Farm) -> FitResult:
    """The fit, with the share of toys thrown at it whose lowest chi2 is at least its own."""
    planner = Planner(landscape, [])
    tally = Tally(np.array([result.chi2]), farm.run(planner.fitter(), [planner.untested()], 1, "Toys"))
    toys, failed = int(tally.toys[0]), int(tally.failed[0])
    if not toys:
        raise FitError("No toy was fitted, so there is no goodness of fit.")
    p, error = share(tally.above, tally.toys)
    goodness = ToyGoodness(float(p[0]), float(error[0]), toys, failed, landscape.settings.search)
    return replace(result, goodness=goodness, warnings=(*result.warnings, *farm.warnings(failed, toys + failed)))
