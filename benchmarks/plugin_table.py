"""Plugin intervals for every parameter in one fit: their time beside that of scans, and whether their errors hold."""

import math
import time
from collections.abc import Iterable, Iterator

import numpy as np

import combiner
from benchmarks.toy_ends import MEASURED, SEEDS, exact_ends
from combiner.distributions import levels
from combiner.render.intervals import piece_text

TOYS = 2500
# Two parameters for which Prob holds, one at its limit, and a phase whose amplitude may vanish.
SCANNED = ("gamma", "r_B_Dpi", "kappa_B_DKpipi", "delta_B_DKpipi")


def pulls(measured: float, seeds: Iterable[int]) -> list[float]:
    """For a Gaussian whose mean cannot be negative, as in `toy_ends.pulls`."""
    observables = {"rate": {"value": f"{measured} ± 1", "theory": "mu"}}
    rate = combiner.Measurement("rate", parameters={"mu": {"limits": [0, None]}}, observables=observables)
    combination, found = combiner.load(rate, jobs=1, starts=16), []
    for seed in seeds:
        fit = combination.fit(intervals=True, method="plugin", toys=TOYS, seed=seed, search="local")
        for level in levels(None):
            piece, *others = (piece for piece in fit.parameters["mu"].plugin_intervals if piece.cl == level.cl)
            ends = zip((piece.lower, piece.upper), piece.errors, exact_ends(measured, level.alpha), strict=True)
            found += [(end - right) / error if error else math.inf for end, error, right in ends if right > 0]
            found += [math.inf for _ in others]
    return found


def bounded() -> Iterator[str]:
    yield "| measured | ends | mean pull | rms | largest |"
    yield "|---|---|---|---|---|"
    for measured in MEASURED:
        found = np.array(pulls(measured, range(SEEDS)))
        mean, rms, largest = found.mean(), np.sqrt(np.mean(found**2)), np.abs(found).max()
        yield f"| {measured} | {len(found)} | {mean:+.2f} | {rms:.2f} | {largest:.1f} |"


def world() -> Iterator[str]:
    """Each time includes the search for the minimum and the pilot, as that of a command would."""
    begin = time.process_time()
    fit = combiner.load("world", jobs=1).fit(intervals=True, method="plugin", toys=TOYS)
    yield f"{len(fit.parameters)} parameters take {time.process_time() - begin:.0f} s: {fit.plugin}"
    shares = sorted(
        (200 * error / (piece.upper - piece.lower), name)
        for name, entry in fit.parameters.items()
        for piece in entry.plugin_intervals
        for error in piece.errors or ()
        if error
    )
    largest = ", ".join(f"{share:.1f}% ({name})" for share, name in shares[::-1] if share > 2.5)
    yield f"Errors of the {len(shares)} ends, in half widths: median {shares[len(shares) // 2][0]:.1f}%; {largest}\n"
    yield "| parameter | scan, s | CL | fit | scan | pulls |"
    yield "|---|---|---|---|---|---|"
    for name in SCANNED:
        begin = time.process_time()
        scan = combiner.load("world", jobs=1).scan(name, toys=TOYS)
        seconds = time.process_time() - begin
        for ours, theirs in zip(fit.parameters[name].plugin_intervals, scan.plugin.intervals, strict=True):
            sides = zip(_ends(ours), _ends(theirs), strict=True)
            apart = [f"{(a[0] - b[0]) / math.hypot(a[1], b[1]):+.1f}" for a, b in sides if a[1] and b[1]]
            texts = f"{piece_text(ours)} | {piece_text(theirs)}"
            yield f"| `{name}` | {seconds:.0f} | {ours.cl} | {texts} | {', '.join(apart)} |"


def _ends(piece: combiner.Interval) -> list[tuple[float | None, float | None]]:
    return list(zip((piece.lower, piece.upper), piece.errors or (None, None), strict=True))
