"""Toys of tables, against Feldman and Cousins' intervals for a Gaussian at a physical edge."""

import numpy as np
import pytest
from scipy import stats
from table_inputs import MU, P, all_ends, grid, load, said

import combiner

POSITIVE = {"x": {"limits": [0, None]}}
R, DELTA = grid(np.linspace(0, 1, 11), np.arange(0, 360, 15.0))
COHERENCE = {"R": {"limits": [0, 1]}, "delta": {"unit": "deg"}}
# R cos(delta) = 0.25 ± 0.15 and R sin(delta) = 0 ± 0.15, which allow every phase at 2 sigma.
WEAK = [R, DELTA, np.abs(R * np.exp(1j * np.radians(DELTA)) - 0.25) ** 2 / 0.15**2]


def exact_p(measured, true):
    """For a Gaussian of unit width whose mean is not negative."""

    def statistic(x):
        return (x - true) ** 2 - np.minimum(x, 0) ** 2

    return np.mean(statistic(true + stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)) >= statistic(measured))


def assert_p(scan, expected):
    assert (np.abs(scan.plugin.p_value - expected) < 3.5 * scan.plugin.error).all(), scan.plugin.p_value


@pytest.mark.parametrize("rho", [0, 0.7])
def test_a_map_that_ends_at_a_limit(rho):
    k, b = grid(np.linspace(0, 1, 21), np.linspace(-4, 4, 17))
    u = (k - 0.05) / 0.1
    combination = load(
        [k, b, (u * u + b * b - 2 * rho * u * b) / (1 - rho**2)], ["k", "b"], {"k": {"limits": [0, 1]}, "b": {}}
    )
    assert_p(combination.scan("k", at=[0, 0.25], toys=4000), [0.3085, exact_p(0.5, 2.5)])


@pytest.mark.parametrize("edge", ["limit", "inf", "wall"])
def test_a_curve_whose_minimum_is_unphysical(edge):
    x = np.linspace(0 if edge == "limit" else -1, 6, 25 if edge == "limit" else 29)
    table, at = [x, np.where(x < 0, np.inf, (x + 2) ** 2)], [0.069, 0.647]
    combination = load(table, "x + 1e-9" if edge == "wall" else "x", POSITIVE if edge == "limit" else {"x": {}})
    expected = [exact_p(-2, true) for true in at]
    assert expected == pytest.approx([0.3173, 0.0455], abs=2e-3)
    assert_p(combination.scan("x", at=at, toys=4000), expected)


def test_a_skewed_curve_is_gaussian_in_its_signed_root():
    x = np.linspace(0, 3, 61)
    combination = load([x, (x + x * x - 0.5) ** 2], parameters=POSITIVE)
    assert_p(combination.scan("x", at=[0, 0.2, 1], toys=4000), [exact_p(0.5, true) for true in (0, 0.24, 2)])


def test_the_goodness_of_fit_counts_how_unphysical_a_table_is():
    x = np.linspace(0, 6, 25)
    table = load([x, (x + 2) ** 2], parameters=POSITIVE, others={"y": {"value": "0 ± 1", "theory": "x"}})
    entries = {"t": {"value": "-2 ± 1", "theory": "x"}, "y": {"value": "0 ± 1", "theory": "x"}}
    plain = combiner.load(combiner.Measurement("m", parameters=POSITIVE, observables=entries))
    ours, theirs = (own.fit(toys=1000).goodness.p_value for own in (table, plain))
    assert ours == pytest.approx(theirs, abs=2e-3)


def test_a_projection_does_not_move_a_physical_edge():
    x = np.linspace(0, 6, 25)
    projected = load([x, (x + 2) ** 2], parameters=POSITIVE).projected(at={"x": 1.5})
    assert all_ends(projected.scan("x").intervals) == pytest.approx([0.5, 2.5, 0, 3.5], abs=1e-3)


@pytest.mark.parametrize("variable", ["R", "delta", "R*cos(delta)"])
def test_toys_are_refused_where_a_table_unlike_a_gaussian_decides(variable):
    with pytest.raises(combiner.InputError, match="no sound toys, since it allows every phase at 3 sigma"):
        load(WEAK, ["R", "delta"], COHERENCE).scan(variable, at=[0.2], toys=50)


def test_toys_are_refused_for_a_straight_line():
    with pytest.raises(combiner.InputError, match="its chi2 is not curved like a Gaussian's, and it decides x"):
        load([MU, 2 * MU], parameters=POSITIVE).scan("x", at=[1], toys=50)


def test_such_a_table_does_not_stop_the_toys_of_other_variables():
    others = {
        "g": {"value": "66 ± 5", "unit": "deg", "theory": "gamma"},
        "rate": {"value": "0.1 ± 0.2", "theory": "R*cos(delta + gamma)"},
        "R": {"value": "0.25 ± 0.02", "theory": "R"},
    }
    combination = load(WEAK, ["R", "delta"], COHERENCE | {"gamma": {"unit": "deg"}}, others)
    for variable, value in (("gamma", 73), ("R", 0.28)):
        scan = combination.scan(variable, at=[value], toys=1000)
        assert_p(scan, scan.p_value)
        assert (scan.warnings, "That is only rough" in said(scan)) == ((), True)


def test_a_variable_that_such_a_table_decides_through_others_gets_a_warning():
    others = {"sum": {"value": "1 ± 0.01", "theory": "y + R"}}
    scan = load(WEAK, ["R", "delta"], COHERENCE | {"y": {}}, others).scan("y", at=[0.6], toys=500)
    assert "table-toys-rough" in scan.warning_codes


def test_only_a_parabola_keeps_the_digest_that_its_toys_were_stored_under():
    def recipe(*table):
        return load(table).model.terms[0].fingerprint()[0]

    assert (recipe(MU, P), recipe(MU, P + 0.1 * MU**3), recipe(MU, (MU + 1) ** 2)) == ("table", *["local table"] * 2)
