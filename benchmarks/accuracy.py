"""How many toys get the right statistic, judged by the lowest chi2 that any search has found for each fit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import combiner
from benchmarks.toys import planned
from combiner.arrays import Floats
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.fitter import ToyFitter
from combiner.toys.minima import THOROUGH, Effort
from combiner.toys.search import ToyFits

# The tested values of gamma, and the number of toys at each.
CASES = {"lhcb_hhpi0_2022": ((60, 108), 20_000), "belle_lhcb": ((62, 71), 5000), "world": ((64, 72), 5000)}
BATCH = 1000
EFFORT = Effort(anywhere=20, kicks=10, hops=20)
BORROWED_STARTS = 10


def best_known(fitter: ToyFitter, ensemble: ToyEnsemble, first: int) -> Floats:
    """The statistics of a batch. The search goes on from where our own ends, so it is never the worse of the two.

    It adds many random starts, and the minima of other toys. Each fit is finished in float64.
    """
    plan, numbers, rng = fitter.plan(ensemble), first + np.arange(BATCH), np.random.default_rng(first)
    fits = ToyFits(fitter.minimiser.in_float32(), ensemble, fitter.throw(ensemble, first, BATCH), numbers, False)
    fits.follow(plan)
    fits.leave_level_ground()
    fits.search_at_random(THOROUGH)
    for side in fits.sides:
        fits.exchange(side, side.start_at_random(side.everyone, EFFORT))
        toys = np.repeat(side.everyone, BORROWED_STARTS)
        fits.exchange(side, side.offer(toys, side.points[rng.permutation(toys)]))
    fits.retry()
    fixed, free = (side.refitted(fitter.minimiser) for side in fits.sides)
    return np.maximum(fixed - free, 0)


def run() -> Iterator[str]:
    yield "| target | gamma | toys | wrong | global, within 0.05 | local, within 0.05 | learned hops | random search |"
    yield "|---|---|---|---|---|---|---|---|"
    for target, (values, count) in CASES.items():
        combination = combiner.load(target)
        for gamma in values:
            fitter, ensemble = planned(combination, gamma)
            reference = np.concatenate([best_known(fitter, ensemble, first) for first in range(0, count, BATCH)])
            right, local = (
                np.abs(each.statistics(ensemble, 0, count) - reference) < 0.05
                for each in (fitter, replace(fitter, search="local"))
            )
            plan = fitter.plan(ensemble)
            shares = f"{count - right.sum()} | {right.mean():.2%} | {local.mean():.1%}"
            search = f"{len(plan.hops)} | {'dropped' if plan.is_enough else 'kept'}"
            yield f"| `{target}` | {gamma} | {count:,} | {shares} | {search} |"
