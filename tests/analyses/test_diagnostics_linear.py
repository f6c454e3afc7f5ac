"""In a linear Gaussian model every diagnostic has a closed form: generalised least squares."""

import json
import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

import combiner

OWNERS = np.array(["one", "one", "one", "two", "two", "three", "three"])
EXPERIMENTS = {"one": "A", "two": "B", "three": "C"}
NAMES = ["a", "b", "c"]
MU = np.array([1.0, 0.0, 0.0])


@dataclass(frozen=True)
class Linear:
    design: np.ndarray
    values: np.ndarray
    sources: dict

    @property
    def covariance(self):
        return sum(self.sources.values())

    @property
    def response(self):
        weighted = np.linalg.solve(self.covariance, self.design).T
        return np.linalg.solve(weighted @ self.design, weighted)

    @property
    def residuals(self):
        return self.values - self.design @ self.response @ self.values

    @property
    def chi2(self):
        return self.residuals @ np.linalg.solve(self.covariance, self.residuals)

    def estimate(self, gradient):
        weights = gradient @ self.response
        return weights @ self.values, math.sqrt(weights @ self.covariance @ weights)

    def cut(self, kept):
        sources = {name: matrix[np.ix_(kept, kept)] for name, matrix in self.sources.items()}
        return Linear(self.design[kept], self.values[kept], sources)


def random_correlation(rng, size):
    return np.corrcoef(rng.normal(size=(size, 3 * size + 3)))


@pytest.fixture(params=[0, 1])
def case(request, write):
    """Three measurements of three parameters. `stat` is correlated within each, and `syst` between them too."""
    rng, count = np.random.default_rng(request.param), len(OWNERS)
    design, values = rng.normal(size=(count, 3)), rng.normal(size=count)
    sizes = {"stat": rng.uniform(0.3, 0.8, count), "syst": rng.uniform(0.2, 0.6, count)}
    same = OWNERS[:, None] == OWNERS
    matrices = {"stat": random_correlation(rng, count) * same, "syst": random_correlation(rng, count)}
    for name, experiment in EXPERIMENTS.items():
        rows = np.flatnonzero(name == OWNERS)
        observables = {
            f"x{row}": {
                "value": values[row],
                "errors": {source: own[row] for source, own in sizes.items()},
                "theory": " + ".join(f"({weight})*{p}" for weight, p in zip(design[row], NAMES, strict=True)),
            }
            for row in rows
        }
        correlations = {source: matrix[np.ix_(rows, rows)].round(14).tolist() for source, matrix in matrices.items()}
        content = {"experiment": experiment, "parameters": {p: {} for p in NAMES}, "observables": observables}
        write(json.dumps(content | {"correlations": correlations}), f"{name}.yaml")
    keys = np.array([f"{owner}:x{row}" for row, owner in enumerate(OWNERS)])
    cross = [
        {
            "source": "syst",
            "rows": keys[one == OWNERS].tolist(),
            "columns": keys[two == OWNERS].tolist(),
            "matrix": matrices["syst"][np.ix_(one == OWNERS, two == OWNERS)].tolist(),
        }
        for one, two in (("one", "two"), ("one", "three"), ("two", "three"))
    ]
    listing = {"measurements": [f"{name}.yaml" for name in EXPERIMENTS], "cross_correlations": cross}
    sources = {source: matrices[source] * np.outer(own, own) for source, own in sizes.items()}
    return combiner.load(write(json.dumps(listing), "all.yaml"), starts=64), Linear(design, values, sources)


def assert_gaussian(result, value, error, sigmas=1.0):
    found = [result.headline.lower, result.value, result.headline.upper]
    assert found == pytest.approx([value - sigmas * error, value, value + sigmas * error], abs=2e-4 * error)


@pytest.mark.parametrize(("name", "gradient"), [("a", MU), ("b - 2*c", np.array([0.0, 1.0, -2.0]))])
def test_impacts_and_the_error_split(case, name, gradient):
    combination, linear = case
    impact = combination.impact(name)
    value, error = linear.estimate(gradient)
    assert_gaussian(impact.full, value, error)
    for omission in impact.omissions:
        own_value, own_error = linear.cut(omission.measurement != OWNERS).estimate(gradient)
        assert_gaussian(omission.result, own_value, own_error)
        assert omission.shift == pytest.approx(own_value - value, abs=1e-4)
        assert omission.width_ratio == pytest.approx(own_error / error, rel=1e-3)
        assert not omission.other_solution
    ratios = [omission.width_ratio for omission in impact.omissions]
    assert len(ratios) == 3 and ratios == sorted(ratios, reverse=True)
    weights = gradient @ linear.response
    for source, matrix in linear.sources.items():
        part, variance = impact.sources[source], weights @ matrix @ weights
        assert [part.up, part.down] == pytest.approx([math.sqrt(variance)] * 2, rel=1e-3)
        assert [part.share_up, part.share_down] == pytest.approx([variance / error**2] * 2, rel=1e-3)


@pytest.mark.parametrize(
    ("groups", "members"),
    [
        ("experiment", {"A": ["one"], "B": ["two"], "C": ["three"]}),
        ({"t": "t*", "first": ["one"]}, {"t": ["two", "three"], "first": ["one"]}),
    ],
)
def test_compatibility(case, groups, members):
    combination, linear = case
    result = combination.compatibility("a", groups)
    own = [linear.design[:, 0] * np.isin(OWNERS, names) for names in members.values()]
    split = replace(linear, design=np.column_stack([*own, linear.design[:, 1:]]))
    assert {name: list(group.measurements) for name, group in result.groups.items()} == members
    for group, axis in zip(result.groups.values(), np.eye(split.design.shape[1]), strict=False):
        assert_gaussian(group.result, *split.estimate(axis))
    assert_gaussian(result.common, *linear.estimate(MU))
    assert (result.delta_chi2, result.ndof) == (pytest.approx(linear.chi2 - split.chi2, abs=1e-6), len(members) - 1)
    assert result.p_value == pytest.approx(stats.chi2.sf(result.delta_chi2, result.ndof))
    assert result.sigma == pytest.approx(stats.norm.isf(result.p_value / 2))


def test_projection(case):
    combination, linear = case
    asked = {"luminosity": {"t*": 25}, "scale": {"two:syst": 0.5, "three": 2}}
    factors = {"stat": np.array([1, 1, 1, 0.2, 0.2, 0.4, 0.4]), "syst": np.array([1, 1, 1, 0.5, 0.5, 2, 2])}
    future = replace(linear, sources={s: linear.sources[s] * np.outer(own, own) for s, own in factors.items()})
    (value, error), smaller = linear.estimate(MU), future.estimate(MU)[1]
    result = combination.project("a", **asked)
    assert_gaussian(result.today, value, error)
    assert_gaussian(result.expected, value, error)
    assert_gaussian(result.projected, value, smaller)
    assert result.factors == {"two": {"stat": 0.2, "syst": 0.5}, "three": {"stat": 0.4, "syst": 2.0}}
    fit = combination.projected(**asked).fit()
    assert fit.chi2 == pytest.approx(0, abs=1e-9)
    assert fit.parameters["a"].error == pytest.approx(smaller, rel=1e-3)


def test_projection_at_a_point_keeps_the_other_parameters_at_their_best_fit(case):
    combination, linear = case
    result = combination.project("a", at={"a": 3})
    assert_gaussian(result.projected, 3, linear.estimate(MU)[1])
    best = linear.response @ linear.values
    assert [result.truth[name] for name in NAMES] == pytest.approx([3, *best[1:]], abs=1e-5)


@pytest.mark.parametrize("row", [0, 4])
def test_prediction_allows_for_correlations(case, row):
    combination, linear = case
    result, others = combination.predict(f"x{row}"), np.arange(len(OWNERS)) != row
    rest = linear.cut(others)
    assert_gaussian(result.predicted, *rest.estimate(linear.design[row]))
    regression = np.linalg.solve(rest.covariance, linear.covariance[others, row])
    value, error = rest.estimate(linear.design[row] - regression @ rest.design)
    difference = linear.values[row] - value - regression @ rest.values
    spread = math.sqrt(error**2 + linear.covariance[row, row] - regression @ linear.covariance[others, row])
    assert_gaussian(result.difference, difference, spread)
    assert result.sigma == pytest.approx(abs(difference) / spread, abs=1e-5)
    assert result.delta_chi2 == pytest.approx(linear.chi2 - rest.chi2, abs=1e-6)
    assert len(result.correlated) == 6


def test_every_diagnostic_heeds_the_level(gaussian):
    combination = combiner.load(gaussian(0, 1, "p.yaml"), gaussian(2, 1, "q.yaml"))
    sigmas, mean = stats.norm.isf(0.05), math.sqrt(0.5)
    impact = combination.impact("mu", cl=0.9)
    assert_gaussian(impact.full, 1, mean, sigmas)
    assert impact.sources["stat"].up == pytest.approx(sigmas * mean, rel=1e-4)
    assert_gaussian(next(o.result for o in impact.omissions if o.measurement == "p"), 2, 1, sigmas)
    assert_gaussian(combination.compatibility("mu", "measurement", cl=0.9).groups["q"].result, 2, 1, sigmas)
    assert_gaussian(combination.project("mu", luminosity={"*": 2}, cl=0.9).projected, 1, 0.5, sigmas)
    assert_gaussian(combination.predict("p:x", cl=0.9).predicted, 2, 1, sigmas)
