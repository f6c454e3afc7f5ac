"""Random tables of known functions, clean or damaged. `python random_tables.py 1000` scans so many, and counts."""

import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

import combiner

SHAPES = ("gaussian", "map", "poisson", "two minima")
DAMAGES = (
    "clean",
    "shuffled",
    "close",
    "missing",
    "scattered",
    "spike",
    "spikes",
    "dip",
    "empty",
    "caps",
    "rounded",
    "inf",
)
KINDS = list(product(SHAPES, DAMAGES))


@dataclass
class Case:
    """`rows` is the table, and `profile` the true delta chi2 at `fine` values of the first variable."""

    shape: str
    damage: str
    rows: np.ndarray
    fine: np.ndarray
    profile: np.ndarray
    sigma: float
    is_coarse: bool

    def allowance(self, sigmas):
        """A skewed curve with only 11 nodes is known less well."""
        if self.is_coarse:
            return 0.35 if sigmas == 2 else 0.05 if self.damage == "clean" else 0.25
        return 0.05 if self.damage == "clean" else 0.1

    def misses(self, best, one, two):
        """In sigma, for the best value and at each level: how far an end is from the nearest of the other set."""
        found = [abs(best - self.fine[self.profile.argmin()])]
        for height, ours in ((1, one), (4, two)):
            apart = np.abs(np.subtract.outer(ours, crossings(self.fine, self.profile, height)))
            found.append(max(apart.min(axis=0).max(), apart.min(axis=1).max()))
        return np.array(found) / self.sigma


def crossings(x, y, height):
    return x[np.flatnonzero(np.diff(y <= height))]


def _shape(shape, rng):
    """The function, its axes, the range and the true profile of the first, and whether it is coarse and skewed."""
    if shape == "poisson":
        n, count = rng.integers(3, 30), rng.choice([11, 21, 41])
        x = np.linspace(
            max(n - 2.4 * n**0.5, 0.1 * n) * rng.uniform(0.85, 1), n + rng.uniform(3.5, 4.5) * n**0.5, count
        )

        def deviance(mu):
            return 2 * (mu - n + n * np.log(n / mu))

        return deviance, [x], deviance, count == 11
    if shape == "two minima":
        apart, width, height = rng.uniform(5, 8), rng.uniform(0.6, 1.2), rng.choice([0.5, 2, 3])

        def both(x):
            return -2 * np.logaddexp(-(x**2) / 2, -(((x - apart) / width) ** 2 + height) / 2)

        return (
            both,
            [np.linspace(-rng.uniform(3.5, 5), apart + rng.uniform(3.5, 5), rng.choice([41, 61, 101]))],
            both,
            False,
        )
    count = rng.choice([11, 21, 41] if shape == "map" else [11, 21, 41, 101])
    axes = [np.linspace(-rng.uniform(3.2, 5), rng.uniform(3.2, 5), count + more) for more in (0, 2)]
    if shape == "gaussian":
        return np.square, axes[:1], np.square, False
    rho = rng.uniform(-0.9, 0.9)
    return lambda x, y: (x * x + y * y - 2 * rho * x * y) / (1 - rho**2), axes, np.square, False


def make_case(seed):
    rng, (shape, damage) = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    function, axes, profile, is_coarse = _shape(shape, rng)
    points = np.column_stack([own.ravel() for own in np.meshgrid(*axes, indexing="ij")])
    fine, step = np.linspace(axes[0][0], axes[0][-1], 4001), axes[0][1] - axes[0][0]
    true = profile(fine) - profile(fine).min()
    inner = np.flatnonzero(((points > points.min(axis=0)) & (points < points.max(axis=0))).all(axis=1))
    if damage == "scattered":
        points[inner] += step * rng.uniform(-0.45, 0.45, points[inner].shape)
    values = function(*points.T) - profile(fine).min()
    chosen = rng.permutation(inner[values[inner] < 12])
    rows = np.column_stack([points, values])
    if damage == "shuffled":  # with a failed repeat, and the best fit
        best = [fine[true.argmin()], 0][: len(axes)]
        rows = rng.permutation(np.vstack([rows, rows[chosen[:3]], [*points[chosen[0]], 50], [*best, 0]]))
    elif damage == "close":
        rows = np.vstack([rows, rows[chosen[:2]] + np.r_[[2e-3 * step] * len(axes), rng.uniform(-0.03, 0.03)]])
    elif damage == "missing":
        rows = np.delete(rows, rng.choice(inner, len(inner) // 7, replace=False), axis=0)
        rows = rows[rows[:, -1] < (20 if shape == "map" else np.inf)]
    elif damage in ("spike", "spikes"):
        several = chosen[: 1 if damage == "spike" else max(2, len(chosen) // 15)]
        rows[several, -1] += 10 ** rng.uniform(0, 3, len(several))
    elif damage == "dip":
        rows[chosen[0], -1] -= 10 ** rng.uniform(0, 1.3)
    elif damage == "empty":
        rows[chosen[0], -1] = 0
        rows[values > rng.choice([25, np.inf]), -1] = 0
    elif damage in ("caps", "inf"):
        beyond = points[:, 0] > crossings(fine, true, 4)[-1] + step * rng.uniform(1.1, 2)
        rows[beyond | (values > 30), -1] = rng.choice([100, 999, 1e6]) if damage == "caps" else np.inf
    elif damage == "rounded":
        rows[:, -1] = values.round(rng.choice([1, 2]))
    one = crossings(fine, true, 1)
    return Case(shape, damage, rows, fine, true, (one[1] - one[0]) / 2, is_coarse)


def scanned(case, folder):
    """The misses of a scan, and the scan."""
    np.savetxt(folder / "table.txt", case.rows)
    names = ["x", "y"][: case.rows.shape[1] - 1]
    entry = {"table": str(folder / "table.txt"), "holds": "chi2", "theory": names}
    measurement = combiner.Measurement("m", parameters={name: {} for name in names}, observables={"t": entry})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        scan = combiner.load(measurement, jobs=1).scan("x")
    levels = ([end for p in scan.intervals if p.cl == cl for end in (p.lower, p.upper)] for cl in (0.6827, 0.9545))
    return case.misses(scan.best[0], *levels), scan


def verdict(case, misses, has_word):
    if (misses <= [case.allowance(sigmas) for sigmas in range(3)]).all():
        return "right, with a word" if has_word else "right"
    return "off, with a word" if has_word else "off silently" if misses.max() <= 0.3 else "far off silently"


if __name__ == "__main__":
    counts = Counter()
    with tempfile.TemporaryDirectory() as name:
        for seed in range(int(sys.argv[1])):
            case = make_case(seed)
            misses, scan = scanned(case, Path(name))
            counts[case.damage == "clean", found := verdict(case, misses, bool(scan.warnings))] += 1
            if found != "right":
                print(
                    seed,
                    case.shape,
                    case.damage,
                    len(case.rows),
                    found,
                    misses.round(2),
                    scan.warning_codes,
                    scan.is_valid,
                )
    for (is_clean, found), count in sorted(counts.items()):
        print("clean" if is_clean else "damaged", found, count)
