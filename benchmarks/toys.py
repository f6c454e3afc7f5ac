"""Toys per CPU second against the baseline, and what a second core brings."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import combiner
from benchmarks.baseline import Baseline
from combiner.profiles.constraint import make_variable
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.fitter import ToyFitter
from combiner.toys.planner import ToyPlanner

# The tested value of gamma, and how many toys take a few seconds: baseline, local and global.
CASES = {"lhcb_hhpi0_2022": (60, 150, 300_000, 20_000), "belle_lhcb": (62, 3, 30_000, 10_000)}
REPEATS = 3


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    begin = clock()
    work()
    return clock() - begin


def planned(combination: combiner.Combination, gamma: float) -> tuple[ToyFitter, ToyEnsemble]:
    minima = combination._context({}).minima
    planner = ToyPlanner(minima, [make_variable(minima, "gamma")])
    return planner.fitter(), planner.ensemble(planner.profile([gamma]))


def toy_seconds(
    combination: combiner.Combination, gamma: float, toys: int, clock: Callable[[], float], **settings
) -> float:
    """The time that a scan at one point takes with so many toys, less the time that it takes with one."""
    scan = partial(combination.scan, "gamma", at=[gamma], **settings)
    return seconds(partial(scan, toys=toys + 1), clock) - seconds(partial(scan, toys=1), clock)


def rates() -> Iterator[str]:
    """The three take turns, and each figure is the median of a few rounds."""
    yield "| target | baseline, ms a toy | local, ms | times faster | global, ms | times faster |"
    yield "|---|---|---|---|---|---|"
    for target, (gamma, *counts) in CASES.items():
        combination = combiner.load(target, jobs=1)
        fitter, ensemble = planned(combination, gamma)
        steps, column = combination._context({}).minima.best.unit, combination.model.columns["gamma"]
        baseline, data = (
            Baseline(combination.model, ensemble.fixed_starts[0], steps, column),
            fitter.throw(ensemble, 0, counts[0]),
        )
        rounds = [
            [
                seconds(lambda: list(map(baseline.statistic, data))),  # noqa: B023
                toy_seconds(combination, gamma, counts[1], time.process_time, search="local"),
                toy_seconds(combination, gamma, counts[2], time.process_time, search="global"),
            ]
            for _ in range(REPEATS)
        ]
        slow, local, whole = 1e3 * np.median(rounds, axis=0) / counts
        yield f"| `{target}` | {slow:.3g} | {local:.2g} | {slow / local:,.0f} | {whole:.2g} | {slow / whole:,.0f} |"


def cores() -> Iterator[str]:
    """Wall-clock time on one core over that on two."""
    yield "| target | local | global |"
    yield "|---|---|---|"
    for target, (gamma, _, *counts) in CASES.items():
        combination, ratios = combiner.load(target), []
        combination.fit()
        for search, count in zip(("local", "global"), counts, strict=True):
            timed = partial(toy_seconds, combination, gamma, 2 * count, time.perf_counter, search=search)
            ratios.append(np.median([timed(jobs=1) / timed(jobs=2) for _ in range(REPEATS)]))
        yield f"| `{target}` | {ratios[0]:.2f} | {ratios[1]:.2f} |"
