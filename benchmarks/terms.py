"""What counts and tables cost beside their Gaussian counterparts, and how fast `likelihood()` is."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import combiner

_TOYS = 4000


def _seconds(work: Callable[[], object]) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _toy_cost(measurement: combiner.Measurement, variable: str, value: float, search: str) -> float:
    combination = combiner.load(measurement, jobs=1)
    toys = _TOYS * (5 if search == "local" else 1)

    def scan(count: int) -> float:
        return _seconds(lambda: combination.scan(variable, at=[value], toys=count, search=search))

    return (scan(toys + 250) - scan(250)) / toys


def _spectrum(counts: bool) -> combiner.Measurement:
    """A peak on a falling background, in 100 bins."""
    x = np.linspace(0, 1, 100)
    peak, slope = np.exp(-(((x - 0.5) / 0.1) ** 2)), np.exp(-x)
    observables = {}
    for i, mean in enumerate(10 * peak + 20 * slope):
        numbers = {"count": round(mean)} if counts else {"value": round(mean), "errors": {"stat": mean**0.5}}
        observables[f"n{i}"] = numbers | {"theory": f"s*{peak[i]:.6g} + b*{slope[i]:.6g} + c*{x[i]:.6g}"}
    parameters = {"s": {"range": [0, 30]}, "b": {"range": [5, 40]}, "c": {"range": [-3, 3]}}
    return combiner.Measurement("spectrum", parameters=parameters, observables=observables)


def write_map(path: Path, rows: int, columns: int) -> None:
    """A correlated Gaussian in kappa and delta, as a matrix."""
    kappa, delta = np.linspace(0, 1, rows), np.linspace(0, 360, columns, endpoint=False)
    u, v = np.meshgrid((kappa - 0.5) / 0.08, (delta - 180) / 20, indexing="ij")
    table = np.block([[0, delta], [kappa[:, None], (u * u + v * v - u * v) / 0.75]])
    np.savetxt(path, table, fmt="%.6g", delimiter=",")


def _coherence(table: Path | None) -> combiner.Measurement:
    """The map, or its Gaussian, with two observables of a decay that uses it."""
    observables = {
        "x": {"value": "-0.45 ± 0.1", "theory": "kappa*cos(delta)"},
        "y": {"value": "0.05 ± 0.1", "theory": "kappa*sin(delta)"},
    }
    more = {}
    if table:
        observables["map"] = {"table": str(table), "holds": "chi2", "theory": ["kappa", "delta"]}
    else:
        observables["k"] = {"value": 0.5, "errors": {"map": 0.08}, "theory": "kappa"}
        observables["d"] = {"value": 180, "errors": {"map": 20}, "unit": "deg", "theory": "delta"}
        more = {"correlations": {"map": np.eye(4) + np.diag([0, 0, 0.5], 1) + np.diag([0, 0, 0.5], -1)}}
    parameters = {"kappa": {"limits": [0, 1], "range": [0, 1]}, "delta": {"unit": "deg"}}
    return combiner.Measurement("coherence", parameters=parameters, observables=observables, **more)


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        write_map(path := Path(folder) / "map.csv", 100, 200)
        pairs = {
            "100 counts": (_spectrum(True), _spectrum(False), "s", 11.5),
            "100 x 200 map": (_coherence(path), _coherence(None), "delta", 190.0),
        }
        for name, (own, gaussian, variable, value) in pairs.items():
            for search in ("global", "local"):
                ours, theirs = (_toy_cost(entry, variable, value, search) for entry in (own, gaussian))
                yield f"{name}, {search} toy: {1e6 * ours:.1f} us, {ours / theirs:.1f} times the Gaussian's"
        write_map(path, 500, 500)
        tracemalloc.start()
        combiner.load(_coherence(path)).scan("delta")
        yield f"scan with a 500 x 500 map: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated at most"
        tracemalloc.stop()
        yield f"scan with a 500 x 500 map: {_seconds(lambda: combiner.load(_coherence(path)).scan('delta')):.1f} s"
    combination = combiner.load("belle_lhcb", jobs=1)
    likelihood = combination.likelihood()
    points = np.tile([entry.value for entry in combination.fit().parameters.values()], (100_000, 1))
    for name, function in (("chi2", likelihood), ("gradient", likelihood.gradient)):
        yield f"belle_lhcb, {name}: {len(points) / _seconds(lambda f=function: f(points)):,.0f} points a second"
