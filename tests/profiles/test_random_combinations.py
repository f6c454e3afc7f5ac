"""Small random nonlinear combinations against a brute-force search that shares no code with the package.

`python tests/profiles/test_random_combinations.py FIRST LAST` runs more of them, and counts the outcomes.
"""

import sys
import tempfile
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import yaml

import combiner
from combiner.minima import screening

# Each letter is a parameter of its kind: any number, a positive one, or an angle.
THEORIES = [
    "{x}",
    "{x}*{y}",
    "(1 + {x})**2",
    "{x}**2 + 0.7*{y}**2",
    "{x}**3 - 0.5*{x}",
    "{x}/(0.5 + {y}**2)",
    "{x} + 1.5*{y}",
]
THEORIES += [
    "{x}/(0.2 + {r})",
    "sqrt({r})",
    "sqrt({x}**2 + {r}**2)",
    "{x}*cos({a})",
    "{x}*sin({a} + {b})",
    "sin(2*{a})",
]
THEORIES += ["{r}*cos({a} - 2*{b} + 1)", "{r}**2 + 0.8 + 2*{r}*{x}*cos({a})", "2*{x}*sin({a})/(1 + {x}**2)", "cos({a})"]
DERIVED = [
    "{x}*{y}",
    "{x}**2",
    "{x} - 2*{y} + 0.1",
    "{x}/(2 + {y}**2)",
    "{x}*cos({a})",
    "sin({a})",
    "sqrt({r})",
    "{x}/(0.1 + {r})",
]
FUNCTIONS = {"sin": np.sin, "cos": np.cos, "sqrt": np.sqrt}
LIMITS = {"number": (-np.inf, np.inf), "positive": (0, np.inf), "fraction": (0, 1), "angle": (-np.inf, np.inf)}
# The warnings that tell a user not to trust a number.
DOUBTS = {"runaway", "vanishing-divisor", "edge-of-theory"}
SLACK = 0.02
# From this seed on, some observables have asymmetric errors, or are counts or tables.
MIXED = 10_000


@cache
def compiled(*texts):
    return compile(f"[{', '.join(texts)}]", "theory", "eval")


def skewed(z):
    return z + 0.1 * (np.hypot(z, 2) - 2)


class Case:
    """In the brute force every parameter is of order one. The file has them at sizes from 1e-9 to 1e6."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        kinds = [rng.choice(["number", "positive"]), *rng.choice(list(LIMITS), rng.integers(1, 4))]
        self.kinds = {f"p{i}": str(kind) for i, kind in enumerate(kinds)}
        self.sizes = {
            name: 180 / np.pi if kind == "angle" else 10.0 ** rng.choice([0, rng.integers(-9, 7)])
            for name, kind in self.kinds.items()
        }
        self.lower, self.upper = np.array([LIMITS[kind] for kind in kinds], dtype=float).T
        self.theories = []
        while len(self.theories) <= len(kinds) or not all(name in "".join(self.theories) for name in self.kinds):
            self.theories.append(self.fill(THEORIES))
        truth = self.draw(1, 1.2)
        self.errors = 10 ** rng.uniform(-2.3, -0.4, len(self.theories))
        self.values = self.evaluate(self.theories, truth)[0] + self.errors * rng.normal(size=len(self.errors))
        self.variables = [str(rng.choice(list(self.kinds))), self.fill(DERIVED)]
        terms = ["gauss", "asymmetric", "count", "table"]
        self.terms = rng.choice(terms, len(self.errors)) if seed >= MIXED else np.full(len(self.errors), "gauss")
        self.counts = np.round(self.expected(self.values) * rng.uniform(0.9, 1.1)) if seed >= MIXED else self.errors

    def fill(self, forms):
        def names(*kinds):
            return [name for name, kind in self.kinds.items() if kind in kinds]

        numbers, positive = names("number", "positive", "fraction"), names("positive", "fraction")
        pools = {"x": numbers, "y": numbers, "r": positive, "a": names("angle"), "b": names("angle")}
        pools = {letter: pool for letter, pool in pools.items() if pool}
        usable = [form for form in forms if all(letter in pools for letter in "xyrab" if f"{{{letter}}}" in form)]
        return self.rng.choice(usable).format(**{letter: self.rng.choice(pool) for letter, pool in pools.items()})

    def draw(self, count, reach):
        points = self.rng.uniform(-1, 1, (count, len(self.kinds)))
        points *= [{"angle": np.pi, "fraction": 1}.get(kind, reach) for kind in self.kinds.values()]
        return np.where(self.lower == 0, np.abs(points), points)

    def evaluate(self, texts, points):
        names = FUNCTIONS | dict(zip(self.kinds, points.T, strict=True))
        return np.array(eval(compiled(*texts), {}, names)).T

    def pulls(self, points):
        theory = self.evaluate(self.theories, points)
        z, mu, n = (theory - self.values) / self.errors, self.expected(theory), self.counts
        deviance = np.maximum(2 * (mu - n + n * np.log(n / mu)), 0)
        others = [z / np.sqrt(np.maximum(1.2 * 0.9 + 0.3 * z, 1e-2)), np.sign(mu - n) * np.sqrt(deviance), skewed(z)]
        return np.select([self.terms == term for term in ("asymmetric", "count", "table")], others, z)

    def expected(self, theory):
        return 2 + 3 * theory**2 / self.errors

    def chi2(self, points):
        return np.square(self.pulls(points)).sum(axis=1)

    def in_file(self, text):
        for name, size in self.sizes.items():
            if self.kinds[name] != "angle":
                text = text.replace(name, f"({name}/{size:g})")
        return text

    def write(self, path):
        parameters, observables = {}, {}
        for (name, kind), size in zip(self.kinds.items(), map(float, self.sizes.values()), strict=True):
            parameters[name] = {"angle": {"unit": "deg"}, "positive": {"limits": [0, None]}}.get(kind, {})
            if kind == "fraction":
                parameters[name] = {"limits": [0, size]}
            elif kind != "angle" and self.rng.random() < 0.3:
                parameters[name]["range"] = [0 if kind == "positive" else -2 * size, 2 * size]
        for i, (text, value, error) in enumerate(zip(self.theories, self.values, self.errors, strict=True)):
            size = 10.0 ** self.rng.choice([0, self.rng.integers(-9, 7)])
            numbers = {"value": float(size * value), "errors": {"stat": float(size * error)}}
            theory, z = f"{size:g}*({self.in_file(text)})", np.linspace(-15, 15, 121)
            if self.terms[i] == "asymmetric":
                numbers["errors"] = {"stat": [float(1.2 * size * error), -float(0.9 * size * error)]}
            elif self.terms[i] == "table":
                table = np.column_stack([size * (value + error * z), skewed(z) ** 2])
                numbers = {"table": table.tolist(), "holds": "chi2"}
            elif self.terms[i] == "count":
                numbers, theory = {"count": float(self.counts[i])}, f"2 + {3 / error:.17g}*({self.in_file(text)})**2"
            observables[f"o{i}"] = numbers | {"theory": theory}
        path.write_text(yaml.dump({"parameters": parameters, "observables": observables}))
        return path

    def from_file(self, values):
        """Points of the package's, by name, in the brute force's units."""
        return np.column_stack([np.divide(values[name], size) for name, size in self.sizes.items()])

    def minima(self):
        """Damped Gauss-Newton steps on numerical slopes, from 400 starts."""
        points, damping, axes = self.draw(400, 3), np.ones(400), np.eye(len(self.kinds))
        for _ in range(50):
            pulls = self.pulls(points)
            slopes = np.stack([(self.pulls(points + 1e-7 * axis) - pulls) / 1e-7 for axis in axes], axis=1)
            matrix = slopes @ slopes.transpose(0, 2, 1) + damping[:, None, None] * axes
            trials = np.clip(
                points - np.linalg.solve(matrix, slopes @ pulls[..., None])[..., 0], self.lower, self.upper
            )
            better = self.chi2(trials) < np.square(pulls).sum(axis=1)
            points[better], damping = trials[better], np.maximum(damping * np.where(better, 0.3, 8), 1e-3)
        return points

    def walks(self, points, ceiling, text):
        """Points below a ceiling in chi2, from random walks that push a quantity up and down as far as it goes."""
        points = np.resize(points[self.chi2(points) < ceiling], (400, len(self.kinds)))
        direction, steps, seen = self.rng.choice([-1, 1], len(points)), np.full((len(points), 1), 0.01), []
        for number in range(160):
            trials = np.clip(points + steps * self.rng.normal(size=points.shape), self.lower, self.upper)
            gain = direction * (self.evaluate([text], trials) - self.evaluate([text], points))[:, 0]
            taken = (self.chi2(trials) < ceiling) & ((gain > 0) | (number < 30))
            points[taken], steps = trials[taken], np.minimum(steps * np.where(taken, 1.6, 0.9)[:, None], 0.5)
            if number % 20 == 19:
                seen.append(points.copy())
        return np.vstack(seen)


def inside(values, pieces, is_angle, slack):
    """Whether values lie in one of the pieces, each widened by a share `slack` of its size."""
    held = np.zeros(len(values), dtype=bool)
    for piece in pieces:
        lower, upper = -np.inf if piece.lower is None else piece.lower, np.inf if piece.upper is None else piece.upper
        margin = slack * min(upper - lower, 1 + abs(piece.best))
        own = lower + (values - lower + margin) % 360 - margin if is_angle and not piece.whole_turn else values
        held |= (own >= lower - margin) & (own <= upper + margin)
    return held


def faults(case, path):
    """What the package gets wrong, each with whether it warned."""
    combination, minima = combiner.load(case.write(path), jobs=1), case.minima()
    fit = combination.fit()

    def warned(result):
        return not result.is_valid or not DOUBTS.isdisjoint(result.warning_codes)

    best = case.from_file({name: [entry.value] for name, entry in fit.parameters.items()})
    if abs(case.chi2(best)[0] - fit.chi2) > SLACK or case.chi2(minima).min() < fit.chi2 - SLACK:
        yield f"chi2 is {fit.chi2:.3f}, and not {case.chi2(minima).min():.3f}", warned(fit)
        return
    for text in case.variables:
        name, size = (text, case.sizes[text]) if text in case.kinds else (case.in_file(text), 1.0)
        scan, is_angle = combination.scan(name, unfold=True), case.kinds.get(text) == "angle"
        if any(text.startswith("Outside the scanned range") for text in scan.remarks):
            scan = combination.scan(name, range=(0, 360) if is_angle else (-50 * size, 50 * size), unfold=True)
        for level in scan.levels:
            # No point below the level lies outside the pieces...
            walks = case.walks(np.vstack([best, minima]), fit.chi2 + level.delta_chi2 - SLACK, text)
            values = size * case.evaluate([text], walks)[:, 0]
            pieces = [piece for piece in scan.intervals if piece.cl == level.cl]
            held = inside(values, pieces, is_angle, 1e-4)
            if not held.all():
                yield f"{text} = {values[~held][0]:.6g} is missing at {level.cl}", warned(scan)
            # ...and the curve, whose points are checked below, is inside them just where it is below the level.
            excess = scan.delta_chi2 - level.delta_chi2
            wrong = inside(scan.grid[0], pieces, is_angle, -1e-3) & (excess > SLACK)
            wrong |= ~inside(scan.grid[0], pieces, is_angle, 1e-3) & (excess < -SLACK)
            if wrong.sum() > 1:  # a single value may be a singular point
                yield f"the curve of {text} disagrees with its pieces at {scan.grid[0][wrong][0]:.6g}", warned(scan)
        # At a singular point, such as x cos(a) at 90 degrees, x is so large that rounding decides chi2.
        low = (scan.delta_chi2 < 9) & (np.abs(case.from_file(scan.nuisances)).max(axis=1) < 1e12)
        points = case.from_file(scan.nuisances)[low]
        if np.abs(case.chi2(points) - scan.chi2_min - scan.delta_chi2[low]).max(initial=0) > SLACK:
            yield f"the curve of {text} is not chi2 at its own points", warned(scan)
        missed = np.abs(size * case.evaluate([text], points)[:, 0] - scan.grid[0][low])
        if not is_angle and missed.max(initial=0) > 1e-3 * np.ptp(scan.grid[0]):
            yield f"the curve's points do not hold {text}", warned(scan)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(6), 94, 194, 705, 1157, *range(MIXED, MIXED + 4), 20042])
def test_fits_and_intervals_agree_with_brute_force(seed, tmp_path):
    assert list(faults(Case(seed), tmp_path / "case.yaml")) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 94, 194, 705, 1157])
def test_so_they_do_with_the_quick_search_of_large_models(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(screening, "LARGE_MODEL", 0)
    assert list(faults(Case(seed), tmp_path / "case.yaml")) == []


if __name__ == "__main__":
    outcomes = Counter()
    warnings.simplefilter("ignore", combiner.CombinerWarning)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(sys.argv[1]), int(sys.argv[2])):
            try:
                found = list(faults(Case(seed), Path(folder) / "case.yaml"))
                outcome = "right" if not found else "warned" if all(said for _, said in found) else "WRONG IN SILENCE"
            except combiner.CombinerError as error:
                found, outcome = error, "refused"
            outcomes[outcome] += 1
            if outcome != "right":
                print(seed, outcome, found, flush=True)
    print(dict(outcomes))
