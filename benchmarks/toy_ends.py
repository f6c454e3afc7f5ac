"""Whether the errors quoted on Plugin ends are true: pulls against exact Feldman-Cousins intervals, over many seeds."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy.optimize import brentq

import combiner

MEASURED = (-2, -1, 0.5, 3)
GRIDS: dict[str, dict[str, Any]] = {"default": {}, "coarse": {"range": (0, 6), "points": 5}}
SEEDS = 50
TOYS = 4000


def exact_p(mu: float, measured: float) -> float:
    """Feldman and Cousins's p for a Gaussian of unit width whose mean `mu` cannot be negative."""
    statistic, cdf = (measured - mu) ** 2 - min(measured, 0) ** 2, NormalDist().cdf
    root = math.sqrt(statistic)
    if mu == 0:
        return cdf(-root) if statistic else 1.0
    return cdf(-root) + cdf(-root if root <= mu else -(statistic + mu**2) / (2 * mu))


def exact_ends(measured: float, alpha: float) -> tuple[float, float]:
    def excess(mu: float) -> float:
        return exact_p(mu, measured) - alpha

    best = max(measured, 0)
    return 0.0 if excess(0) >= 0 else brentq(excess, 0, best), brentq(excess, best, best + 10)


def pulls(measured: float, seeds: Iterable[int], toys: int, **grid: Any) -> tuple[list[float], float]:
    """The pulls of the 1 and 2 sigma ends that are not truly at the limit, and the mean number of added points.

    An end that is missing or has no error, and a second piece, count as an infinite pull.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rate.yaml"
        observable = f"{{value: {measured}, errors: {{stat: 1}}, theory: mu}}"
        path.write_text(f"parameters: {{mu: {{limits: [0, null]}}}}\nobservables: {{rate: {observable}}}\n")
        combination = combiner.load(path)
    found, added = [], []
    for seed in seeds:
        # There is one minimum, so a local search and a few starts find it.
        scan = combination.scan("mu", toys=toys, seed=seed, search="local", starts=16, jobs=1, **grid)
        added.append(len(scan.plugin.beyond.values) if scan.plugin.beyond else 0)
        for level in scan.levels:
            piece, *others = (piece for piece in scan.plugin.intervals if piece.cl == level.cl)
            found += [math.inf for _ in others]
            exact = exact_ends(measured, level.alpha)
            for end, error, right in zip((piece.lower, piece.upper), piece.errors, exact, strict=True):
                if right > 0:
                    found.append((end - right) / error if error else math.inf)
    return found, float(np.mean(added))


def run() -> Iterator[str]:
    yield "| measured | grid | ends | mean pull | rms | largest | added points |"
    yield "|---|---|---|---|---|---|---|"
    for measured in MEASURED:
        for name, grid in GRIDS.items():
            found, added = pulls(measured, range(SEEDS), TOYS, **grid)
            mean, rms, largest = np.mean(found), np.sqrt(np.mean(np.square(found))), np.abs(found).max()
            yield f"| {measured} | {name} | {len(found)} | {mean:+.2f} | {rms:.2f} | {largest:.1f} | {added:.1f} |"
