"""Finding out, on toys of its own, which shortcuts hold for a model and for each of its ensembles.

Random starts find a lower minimum in few toys, and mostly the same few minima. So pilot toys, which fluctuate more
than real ones, are searched at random, and the hops that lead to their minima are kept. That is done once at the best
fit. Each ensemble then tests these hops on fresh toys, adds to them, and keeps the random search unless they do.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.toys.ensemble import SearchPlan
from combiner.toys.minima import Effort, Minimiser, ToyMinima
from combiner.toys.search import ToyFits

# Gives the first fits of some toys, from a name for their random numbers, their count and the size of their noise.
Pilot: TypeAlias = Callable[[str, int, float], ToyFits]

# Pilot toys fluctuate by so many times their errors, so that rare minima turn up more often.
_INFLATION = 1.4
_MODEL_EFFORT = Effort(anywhere=1, kicks=2, hops=0)
_ENSEMBLE_EFFORT = Effort(anywhere=1, kicks=1, hops=1)
_MODEL_TOYS = 6000
_ENSEMBLE_TOYS = 256
_PRECISION_TOYS = 64
# The random search is kept if the first fits are wrong in more than this share of an ensemble's pilot toys, or if the
# hops leave more than this share wrong.
_MOST_AT_FIRST = 0.2
_MOST_LEFT = 0.012
# So many toys each propose a hop, and each hop is tried on so many.
_MOST_CANDIDATES = 32
_MOST_TRIED = 256
_MOST_HOPS = 8
# In chi2: a search has missed a minimum that is lower by this, and float32 must be closer than this to float64.
_MISSED = 0.03
_FLOAT32_ERROR = 0.003


def float32_holds(pilot: Pilot, double: Minimiser) -> bool:
    """Whether float64 gives the same chi2 where the toys were thrown, and finds no lower one where their fits ended.

    A few toys may differ: in either precision, a fit may stop where chi2 is nearly level.
    """
    sides = pilot("precision", _PRECISION_TOYS, 1.0).sides
    errors = [side.refitted(double) - side.converged_chi2 for side in sides] + [sides[0].rounding_at_start(double)]
    return bool(np.mean(np.abs(errors).max(axis=0) < _FLOAT32_ERROR) > 0.9)


def common_hops(pilot: Pilot) -> tuple[Floats, ...]:
    """The hops that each help several toys of a large pilot, which tests nothing."""
    quick = pilot("model", _MODEL_TOYS, _INFLATION)
    quick.follow(SearchPlan())
    quick.leave_level_ground()
    thorough = quick.copy()
    thorough.search_at_random((_MODEL_EFFORT, _MODEL_EFFORT))
    return _covering_hops(quick.free, thorough.free, np.flatnonzero(_differ(quick.statistics(), thorough)), 2)


def tested_plan(plan: SearchPlan, pilot: Pilot) -> SearchPlan:
    """The plan with hops for the toys that it got wrong, and with the verdict on whether those were few enough."""
    quick = pilot("ensemble", _ENSEMBLE_TOYS, _INFLATION)
    first = quick.statistics()
    quick.follow(replace(plan, is_enough=True))
    quick.leave_level_ground()
    thorough = quick.copy()
    thorough.search_at_random((_ENSEMBLE_EFFORT, _ENSEMBLE_EFFORT))
    wrong = _differ(quick.statistics(), thorough)
    # A fit that has not converged says nothing about the hops, so it counts as wrong at first.
    wrong_at_first = _differ(first, thorough) | np.isnan(first + quick.statistics() + thorough.statistics())
    is_enough = bool(wrong_at_first.mean() <= _MOST_AT_FIRST and wrong.mean() <= _MOST_LEFT)
    for side, lowest in zip(quick.sides, thorough.sides, strict=True):
        toys = np.flatnonzero(_differ(quick.statistics(), thorough) & (lowest.chi2 < side.chi2 - _MISSED / 2))
        if hops := _covering_hops(side, lowest, toys, 1):
            quick.exchange(side, side.hop(toys, hops))
            plan = replace(plan, hops=plan.hops + hops)
    return replace(plan, is_enough=is_enough)


def _differ(statistics: Floats, fits: ToyFits) -> Flags:
    return np.abs(statistics - fits.statistics()) > _MISSED


def _covering_hops(side: ToyMinima, lowest: ToyMinima, toys: Ints, least: int) -> tuple[Floats, ...]:
    """Few hops that take some toys to their `lowest` minima. Each helps most of those left, and at least `least`."""

    def helps(toys: Ints, hops: list[Floats]) -> Flags:
        fits = side.fits(np.tile(toys, len(hops)), side.hopped(toys, hops))
        return fits.chi2.reshape(len(hops), len(toys)) < lowest.chi2[toys] + _MISSED / 2

    chosen: list[Floats] = []
    while len(toys) >= least and len(chosen) < _MOST_HOPS:
        candidates = [side.hop_to(toy, lowest.points[toy]) for toy in toys[:_MOST_CANDIDATES]]
        best = candidates[helps(toys[:_MOST_TRIED], candidates).sum(axis=1).argmax()]
        helped = helps(toys, [best])[0]
        if helped.sum() < least:
            break
        chosen.append(best)
        toys = toys[~helped]
    return tuple(chosen)
