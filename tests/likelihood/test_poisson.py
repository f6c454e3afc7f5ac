"""Counts, against the deviance in high precision and the Feldman-Cousins belt found by summing."""

import json

import mpmath
import numpy as np
import pytest
from helpers import ends
from scipy import optimize, stats

import combiner

POSITIVE = {"limits": [0, None]}


def counts(parameters, *entries, **keys):
    observables = {f"n{i}": {"count": count, "theory": theory} for i, (count, theory) in enumerate(entries)}
    return combiner.load(combiner.Measurement("m", parameters=parameters, observables=observables, **keys))


def deviance(mean, count):
    with mpmath.workdps(50):
        mean = mpmath.mpf(float(mean))
        return float(2 * (mean - count + (count * mpmath.log(count / mean) if count else 0)))


@pytest.mark.parametrize("count", [0, 0.3, 1, 3, 1000, 2e7])
def test_the_deviance_and_its_slope_everywhere(count):
    combination, size = counts({"mu": {}}, (count, "mu")), max(count, 1)
    means = size * np.concatenate([np.geomspace(1e-9, 1e6, 61), 1 + np.geomspace(1e-12, 0.5, 25), [1, 1 - 1e-9]])
    likelihood, expected = combination.likelihood(), [deviance(mean, count) for mean in means]
    assert likelihood(means[:, None]) == pytest.approx(expected, rel=1e-11, abs=0 if count else 1e-15)
    assert likelihood.gradient(means[:, None])[:, 0] == pytest.approx(2 * (means - count) / means, rel=1e-11)
    assert combination.model.pulls(means[:, None])[:, 0] ** 2 == pytest.approx(expected, rel=1e-9, abs=1e-15)


def test_the_profile_interval_of_three_events():
    assert ends(counts({"mu": {}}, (3, "mu")).scan("mu").intervals) == pytest.approx([1.583974, 5.080237], abs=1e-4)


@pytest.mark.parametrize(("on", "off", "tau", "sigma"), [(4, 5, 5.0, 1.95), (6, 18.78, 14.44, 2.82)])
def test_the_on_off_problem_of_cousins_linnemann_and_tucker(on, off, tau, sigma):
    combination = counts({"s": {}, "b": POSITIVE}, (on, "s + b"), (off, f"{tau}*b"))
    assert combination.scan("s", at=[0]).delta_chi2[0] ** 0.5 == pytest.approx(sigma, abs=0.01)


def test_an_empty_bin_holds_its_expectation_at_zero_without_limits():
    combination = counts({"s": {}, "b": {}}, (0, "s + b"), (6, "2*b"))
    fit = combination.fit()
    assert [fit.chi2, *(entry.value for entry in fit.parameters.values())] == pytest.approx([0, -3, 3], abs=1e-4)
    assert fit.parameters["s"].headline.upper > -2
    assert combination.scan("s", at=[-5, 0]).delta_chi2 == pytest.approx(
        [deviance(10, 6), 4 + deviance(4, 6)], abs=1e-4
    )


def exact_p(signal, background, seen):
    n = np.arange(60)
    best = np.maximum(n, background)
    statistic = 2 * (stats.poisson.logpmf(n, best) - stats.poisson.logpmf(n, signal + background))
    return stats.poisson.pmf(n, signal + background)[statistic >= statistic[seen]].sum()


@pytest.mark.parametrize(("background", "seen"), [(0, 0), (0, 1), (3, 0), (3, 6)])
def test_toys_give_the_feldman_cousins_belt(background, seen):
    signals = [0.1, 0.5, 1, 2.2, 2.6, 4, 8]
    toys = counts({"s": POSITIVE}, (seen, f"s + {background}")).scan("s", at=signals, toys=3000).plugin
    assert not toys.failed.any()
    assert (np.abs(toys.p_value - [exact_p(s, background, seen) for s in signals]) < 4 * toys.error).all()


@pytest.mark.slow
def test_the_upper_limit_of_no_events():
    (piece,) = counts({"s": POSITIVE}, (0, "s")).scan("s", toys=5000, cl=0.9).plugin.intervals
    assert (piece.lower, piece.upper) == (0, pytest.approx(2.44, abs=3 * piece.errors[1]))


@pytest.mark.slow
def test_cls_of_a_count_is_a_ratio_of_poisson_sums():
    limit = counts({"s": POSITIVE}, (2, "s + 3")).limit("s", toys=4000)
    exact = optimize.brentq(lambda s: stats.poisson.cdf(2, s + 3) / stats.poisson.cdf(2, 3) - 0.05, 0, 20)
    assert limit.observed.value == pytest.approx(exact, abs=4 * limit.observed.error)


@pytest.mark.parametrize("mean", [0.2, 40, 3e6])
def test_toys_are_poisson(mean):
    (term,) = counts({"mu": {}}, (1, "mu")).model.terms
    thrown = term.throw(np.array([mean]), stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)[:, None])
    assert (thrown % 1 == 0).all()
    assert (thrown.mean(), thrown.var()) == pytest.approx((mean, mean), rel=1e-3)


def test_more_data_in_a_projection():
    projected = counts({"mu": {}}, (3, "mu")).project("mu", luminosity={"m": 10}).projected
    assert 10 * np.array(ends([projected.headline])) == pytest.approx(
        ends(counts({"mu": {}}, (30, "mu")).scan("mu").intervals), abs=1e-3
    )


def test_a_count_is_exported_as_a_poisson_distribution(tmp_path):
    counts({"mu": {}}, (3, "2*mu")).export_hs3(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["distributions"][0]["type"] == "poisson_dist"
    with pytest.raises(combiner.InputError, match="m:n0 is not a whole number"):
        counts({"mu": {}}, (3.5, "mu")).export_hs3(tmp_path / "n.json")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{count: -1, theory: mu}", "the count -1 is negative"),
        ("{count: 2, theory: -1 - mu**2}", "n is not finite anywhere.*negative"),
        ("{count: 0, theory: -1 - mu**2}", "its expectation is -1"),
        ("{count: 2, value: 2, theory: mu}", "both a 'value' and a 'count'"),
        ("{count: 2, errors: {stat: 1}, theory: mu}", "must be a percentage"),
        ("{count: 2, errors: {lumi: 5%}, theory: mu}", "can only scale its theory"),
    ],
)
def test_a_bad_count_gets_its_line_and_cause(write, entry, words):
    with pytest.raises(combiner.InputError, match=f"m.yaml:3: .*{words}"):
        combiner.load(write(f"parameters: {{mu: {{}}}}\nobservables:\n  n: {entry}\n")).fit()
