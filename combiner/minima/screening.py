"""A quick way through many starts, of which few lead below the chi2 that is already known.

Each start is fitted in float32, and given up once it is not going to get below that chi2. The few fits that do get
there are finished in float64, so every chi2 that leaves here is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.solver import Domain, Fits, Solver, StoppingRule

# With fewer instructions, a model's fits take less time than the Python around them.
LARGE_MODEL = 3000
# So many fits run at once in float64, which is then as fast as float32.
_FEW_FITS = 16
# Of the fits in float32, this share must end where chi2 is right, and is at its minimum, within this distance.
_AGREEING = 0.8
_ROUNDING = 0.02
# In chi2, for the fits in float32.
_TOLERANCE = 1e-3
_TRIAL_STEPS = 25
_LAST_STEPS = 4


@dataclass(frozen=True, eq=False)
class StartFilter:
    """`single` is the solver in float32, or None if that is too coarse for the model.

    Above `highest`, chi2 need be known only roughly: a fit is given up as soon as it is not going to get below that.
    """

    solver: Solver
    single: Solver | None
    highest: float = np.inf

    def minimise(
        self,
        starts: Floats,
        data: Floats,
        domain: Domain,
        stopping: StoppingRule,
        held: Sequence[int],
        rows: Ints | None,
        ceilings: Floats,
    ) -> Fits:
        """As `Solver.minimise`, but chi2 is infinite for each fit that ends above its ceiling."""
        goals = np.minimum(ceilings, self.highest)
        if self.single is None or len(starts) <= _FEW_FITS:
            return _below(self.solver.minimise(starts, data, domain, stopping, held, rows, goals), ceilings)
        self.single.threads = self.solver.threads
        fits = self.single.minimise(starts, data, domain, replace(stopping, tolerance=_TOLERANCE), held, rows, goals)
        overflowed = ~np.isfinite(fits.chi2)
        fits.points[overflowed] = starts[overflowed]
        again = np.flatnonzero((fits.chi2 < ceilings) | overflowed)
        last = stopping if overflowed.any() else replace(stopping, most_iterations=_LAST_STEPS)
        own_rows = None if rows is None else rows[again]
        exact = self.solver.minimise(fits.points[again], data, domain, last, held, own_rows, goals[again])
        fits.points[again], fits.chi2[again], fits.converged[again] = exact.points, exact.chi2, exact.converged
        return _below(fits, ceilings)


def is_large(solver: Solver) -> bool:
    """Whether a screen is worth having. An ill-conditioned model gets none."""
    return solver.program.code.instruction_count >= LARGE_MODEL and not solver.is_ill_conditioned


def make_start_filter(solver: Solver, data: Floats, domain: Domain, trials: Floats) -> StartFilter:
    """Fits from the `trials` decide whether float32 is used."""
    if not domain.suits_float32:
        return StartFilter(solver, None)
    single = replace(solver, precision="float32")
    fits = single.minimise(trials, data, domain, StoppingRule(_TOLERANCE, _TRIAL_STEPS))
    ended = np.flatnonzero(fits.converged)[:_FEW_FITS]
    exact = solver.minimise(fits.points[ended], data, domain, StoppingRule(_TOLERANCE / 10, _TRIAL_STEPS // 2))
    agreeing = np.ptp([fits.chi2[ended], solver.chi2(fits.points[ended], data), exact.chi2], axis=0) < _ROUNDING
    return StartFilter(solver, single if len(ended) >= len(trials) // 4 and agreeing.mean() >= _AGREEING else None)


def _below(fits: Fits, ceilings: Floats) -> Fits:
    fits.chi2[fits.chi2 >= ceilings] = np.inf
    return fits
