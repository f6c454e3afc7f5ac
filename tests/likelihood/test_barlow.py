"""Barlow's two forms for asymmetric errors."""

import numpy as np
import pytest
from helpers import ends

import combiner

FORMS = {
    "linear_variance": lambda d, up, down: d / np.sqrt(up * down + (up - down) * d),
    "linear_sigma": lambda d, up, down: d * (up + down) / (2 * up * down + (up - down) * d),
}


def measurement(*values, name="m", **keys):
    observables = {f"o{i}": {"value": value, "theory": "x"} for i, value in enumerate(values)}
    return combiner.Measurement(name, parameters={"x": {}}, observables=observables, **keys)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("linear_variance", [2.7540, 0.2860, 0.2630, 2.430]), ("linear_sigma", [2.7578, 0.2930, 0.2719, 2.422])],
)
def test_three_measurements_against_an_independent_fit(rule, expected):
    scan = combiner.load(measurement("1.9 +0.7 -0.5", "2.4 +0.6 -0.8", "3.1 +0.5 -0.4"), asymmetric=rule).scan("x")
    (lower, upper), best = ends(scan.intervals), scan.best[0]
    assert [best, upper - best, best - lower, scan.chi2_min] == pytest.approx(expected, abs=5e-4)
    assert f"Asymmetric errors: {rule}" in str(scan)


@pytest.mark.parametrize("rule", FORMS)
def test_correlated_pulls_and_their_derivatives(rule):
    own = measurement("1.9 +0.7 -0.5", "2.4 +0.6 -0.8", correlations={"total": [[1, 0.6], [0.6, 1]]}, sources=["total"])
    likelihood, x = combiner.load(own, asymmetric=rule).likelihood(), np.linspace(1, 3.5, 11)[:, None]

    def chi2(x):
        a, b = FORMS[rule](x - 1.9, 0.7, 0.5), FORMS[rule](x - 2.4, 0.6, 0.8)
        return (a * a + b * b - 1.2 * a * b) / 0.64

    assert likelihood(x) == pytest.approx(chi2(x)[:, 0])
    assert likelihood.gradient(x) == pytest.approx((chi2(x + 1e-6) - chi2(x - 1e-6)) / 2e-6, rel=1e-6)


@pytest.mark.parametrize("rule", FORMS)
def test_the_pole_is_guarded(rule):
    combination = combiner.load(measurement("0.9 +3.4 -0.9", asymmetric=rule))
    assert (np.diff(combination.likelihood()(0.9 - np.geomspace(1e-3, 1e6, 200)[:, None])) > 0).all()
    scan = combination.scan("x", range=(-100, 100))
    assert (ends(scan.intervals), len(scan.intervals)) == (pytest.approx([0, 4.3], abs=1e-4), 2)


@pytest.mark.parametrize("rule", FORMS)
def test_toys_are_gaussian_in_the_pull(rule):
    scan = combiner.load(measurement("1.9 +0.7 -0.5", asymmetric=rule)).scan("x", at=[1.4, 3.3], toys=2000)
    assert (np.abs(scan.plugin.p_value - scan.p_value) < 4 * scan.plugin.error).all()


def test_a_measurement_keeps_its_own_rule():
    own, other = measurement("1.9 +0.7 -0.5", asymmetric="linear_sigma"), measurement("2.4 +0.6 -0.8", name="n")
    combination = combiner.load(own, other, asymmetric="split")
    assert combination.likelihood()([2.2]) == pytest.approx(FORMS["linear_sigma"](0.3, 0.7, 0.5) ** 2 + 0.25**2)
    assert combination.fit().asymmetric == "linear_sigma, split"
    assert combiner.load(own).model.digest != combiner.load(measurement("1.9 +0.7 -0.5")).model.digest


@pytest.mark.parametrize(
    ("value", "interval"),
    [
        ("0.82 +0.27 -0.87", [-0.05, 1.09]),
        ("1.9 +0.7 -0.5", [1.4, 2.6]),
        ("1 +0.3 -0", [1, 1.3]),
        ("1 +0 -0.3", [0.7, 1]),
    ],
)
def test_by_default_one_input_comes_back_as_it_went_in(value, interval):
    scan = combiner.load(measurement(value)).scan("x")
    assert ends([scan.headline]) == pytest.approx(interval, abs=5e-4)


def test_by_default_the_average_of_counts_is_that_of_their_sum():
    quoted = ["5 +2.581 -1.916", "5 +2.581 -1.916", "6 +2.794 -2.128", "8 +3.171 -2.505", "9 +3.342 -2.676"]
    scan = combiner.load(measurement(*quoted, "12 +3.805 -3.139", "13 +3.946 -3.280", "14 +4.082 -3.416")).scan("x")
    assert [scan.best[0], *(ends([scan.headline]) - np.array(scan.best))] == pytest.approx([9, -1.02, 1.10], abs=0.03)


def test_a_one_sided_error_is_an_exponential_behind_a_wall():
    assert combiner.load(measurement("1 +0.3 -0", "1.5 ± 0.2")).scan("x").best[0] == pytest.approx(
        1.5 - 0.04 / 0.6, 1e-5
    )
    assert combiner.load(measurement("1 +0.3 -0", "0.6 ± 0.2")).scan("x").best[0] == pytest.approx(1, abs=1e-3)
    scan = combiner.load(measurement("1 +0.3 -0")).scan("x", at=[1.3, 2], toys=4000)
    assert (np.abs(scan.plugin.p_value - scan.p_value) < 4 * scan.plugin.error).all()


def test_an_asymmetric_angle_has_no_step_opposite_its_value():
    observables = {"o": {"value": "(100 +30 -60)°", "theory": "x"}}
    own = combiner.Measurement("m", parameters={"x": {"unit": "deg"}}, observables=observables)
    angles = np.arange(0, 360, 0.01)
    chi2 = combiner.load(own).likelihood()(angles[:, None])
    assert np.abs(np.diff(chi2)).max() < 0.02
    assert np.interp([40, 130, 200], angles, chi2) == pytest.approx([1, 1, FORMS["linear_variance"](-260, 30, 60) ** 2])
