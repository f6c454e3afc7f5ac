"""Models that the normal equations cannot resolve, against least squares in well-chosen variables."""

import numpy as np
import pytest
from helpers import FAULTS, ends, model

import combiner


def test_a_quadratic_in_years():
    fit = combiner.load(FAULTS / "years.yaml").fit()
    coefficients, covariance = np.polyfit(range(-2, 3), [1, 1.7, 1.9, 2.7, 3], 2, w=np.full(5, 10), cov="unscaled")
    assert (fit.ndof, fit.p_value, fit.warnings) == (2, pytest.approx(0.032, abs=5e-4), ())
    assert fit.parameters["c"].value == pytest.approx(coefficients[0], rel=1e-4)
    assert fit.parameters["c"].error == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("values", [[0, 0, 0, 0, 0, 0], [1, 2, 3, 4, 5, 6], [1, 1.7, 1.9, 2.7, 3, 4.4]])
def test_a_cubic_in_years_and_its_prediction(write, values):
    def cubic(t):
        return f"a + b*{t} + c*{t}**2 + d*{t}**3"

    observables = [(cubic(2020 + i), value, 0.1) for i, value in enumerate(values)]
    combination = model(write, "{a: {}, b: {}, c: {}, d: {}}", *observables)
    coefficients, covariance = np.polyfit(range(-7, -1), values, 3, w=np.full(6, 10), cov="unscaled")
    value, error = coefficients[-1], covariance[-1, -1] ** 0.5
    fit = combination.fit(derive=cubic(2027))
    assert (fit.ndof, fit.derived[cubic(2027)].error) == (2, pytest.approx(error, rel=1e-3))
    assert ends(combination.scan(cubic(2027)).intervals) == pytest.approx([value - error, value + error], abs=5e-3)


def test_a_quadratic_in_large_numbers_has_one_piece():
    scan = combiner.load(FAULTS / "spurious_piece.yaml").scan("c")
    assert ends(scan.intervals) == pytest.approx([0.001 - 1e-3 / 14**0.5, 0.001 + 1e-3 / 14**0.5], rel=1e-4)


def test_a_tiny_difference_of_large_masses():
    combination = combiner.load(FAULTS / "mass_difference.yaml")
    assert ends(combination.scan("m2-m1").intervals) == pytest.approx([0.9e-6, 1.1e-6], rel=1e-4)
    assert combination.fit(derive="m2-m1").derived["m2-m1"].error == pytest.approx(1e-7, rel=1e-4)


@pytest.mark.parametrize("tight", [1e-5, 1e-8, 1e-11])
@pytest.mark.parametrize("limits", ["{}", "{limits: [0, null]}"])
def test_a_very_tight_linear_relation(write, tight, limits):
    combination = model(write, f"{{a: {limits}, b: {limits}}}", ("a - b", 0, tight), ("b", 3, 1), ("a", 5, 1))
    fit = combination.fit()
    assert (fit.chi2, fit.ndof, fit.warnings) == (pytest.approx(2, abs=1e-4), 1, ())
    assert fit.parameters["a"].error == pytest.approx(0.5**0.5, rel=1e-3)
    assert ends(combination.scan("a").intervals) == pytest.approx([4 - 0.5**0.5, 4 + 0.5**0.5], abs=1e-3)


@pytest.mark.parametrize("tight", [1e-5, 1e-7, 1e-9])
def test_a_very_tight_circle(write, tight):
    """On the circle chi2 = 100 (2.44 - 2.4 cos(phi - phi0)), whose curvature is not that of Gauss-Newton."""
    combination = model(write, "{x: {}, y: {}}", ("x**2 + y**2", 1, tight), ("x", 0.72, 0.1), ("y", 0.96, 0.1))
    fit, half = combination.fit(), np.arccos(1 - 1 / 240)
    assert (fit.chi2, fit.parameters["x"].error) == pytest.approx((4, 0.8 / 120**0.5), rel=1e-3)
    expected = np.cos(np.arccos(0.6) + np.array([half, -half]))
    assert ends(combination.scan("x").intervals) == pytest.approx(expected, abs=1e-4)


def test_a_flat_direction_beside_a_tight_relation(write):
    combination = model(write, "{a: {}, b: {}, c: {}}", ("a - b", 0, 1e-9), ("a + c", 1, 1))
    assert [entry.error for entry in combination.fit().parameters.values()] == [None, None, None]
    assert combination.scan("c", at=[-5, 7]).delta_chi2 == pytest.approx([0, 0], abs=1e-6)


def test_toys_of_an_ill_conditioned_model():
    scan = combiner.load(FAULTS / "years.yaml").scan("c", at=[0.0125], toys=1000)
    assert scan.plugin.failed.sum() == 0
    assert scan.plugin.p_value == pytest.approx(scan.p_value, abs=0.05)


def test_a_relation_too_tight_for_floating_point_is_no_result(write):
    with pytest.raises(combiner.FitError, match="m:o0 is over 1e12 times more precise than m:o1"):
        model(write, "{a: {}, b: {}}", ("a - b", 0, 1e-17), ("b", 1, 1)).fit()
