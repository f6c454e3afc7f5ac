"""Derived quantities at their extremes, at limits and on several branches, and profiles with no single best value."""

import math

import numpy as np
import pytest
from helpers import FAULTS, TWO_SIGMA, ends, model

import combiner


def test_the_end_of_an_interval_gets_a_global_search():
    scan = combiner.load(FAULTS / "wrong_branch.yaml").scan("x0/(2+r2**2)")
    assert ends(scan.intervals, TWO_SIGMA)[2] == pytest.approx(0.2236, abs=1e-4)


def test_no_holes_beside_a_limit():
    scan = combiner.load(FAULTS / "holes.yaml").scan("r0*cos(ph1)")
    beside = (scan.grid[0] < -1e-3) & (scan.grid[0] > -1)
    assert np.isfinite(scan.delta_chi2).all()
    assert beside.any()
    assert scan.delta_chi2[beside] == pytest.approx(0.07, abs=0.005)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sin(g)", [math.cos(math.radians(10)), 1]),
        ("cos(2*g)", [-1, -math.cos(math.radians(20))]),
        ("(g/deg - 90)**2", [0, 100]),
    ],
)
def test_a_quantity_at_its_extreme(text, expected):
    assert ends(combiner.load(FAULTS / "sin90.yaml").scan(text).intervals) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log(a)", [None, math.log(1.6)]),
        ("-log(a)", [-math.log(1.6), None]),
        ("1/a", [1 / 1.6, None]),
        ("sqrt(a)", [0, 1.6**0.5]),
    ],
)
def test_a_quantity_whose_parameter_reaches_its_limit(text, expected):
    assert ends(combiner.load(FAULTS / "log.yaml").scan(text).intervals) == pytest.approx(expected, abs=1e-4)


def test_a_pole_at_another_limit(write):
    combination = model(write, "{k: {limits: [0, 1]}}", ("k", 0.9, 0.2))
    assert ends(combination.scan("log(1 - k)").intervals) == pytest.approx([None, math.log(0.3)], abs=1e-4)


def test_a_plateau_is_reported():
    scan = combiner.load(FAULTS / "plateau.yaml").scan("x")
    assert scan.plateau == pytest.approx((8.2349 - 0.8235, 8.2349 + 0.8235), abs=1e-4)
    assert "from 7.41 to 9.06 fit equally well" in scan.remarks[-1]
    assert scan.remarks[-1] in combiner.load(FAULTS / "plateau.yaml").fit(intervals=True).remarks


def test_a_narrow_piece_far_from_the_best_one_closes(write):
    pieces = model(write, "{g: {unit: deg}}", ("sin(2*g)", 0.01, 0.1), ("cos(2*g)", -1, 0.1)).scan(
        "sin(g)", unfold=True
    )
    lower, inner, other_inner, upper = ends(pieces.intervals)
    assert (lower, inner, upper) == pytest.approx((-1, -other_inner, 1), abs=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1e-14])
@pytest.mark.parametrize(("text", "factor"), [("a", 1), ("2*a", 2)])
def test_an_upper_limit_does_not_depend_on_how_much_wider_the_range_is(text, factor, unit):
    def upper_ends(unit):
        observables = {
            "x": {"value": f"{-unit / 2} ± {unit}", "theory": "a*b"},
            "y": {"value": "1 ± 0.2", "theory": "b"},
        }
        parameters = {"a": {"range": [0, 1], "limits": [0, 1]}, "b": {}}
        scan = combiner.load(combiner.Measurement("m", parameters=parameters, observables=observables)).scan(text)
        return [piece.upper / unit / factor for piece in scan.intervals]

    assert upper_ends(unit) == pytest.approx([0.627, 1.674], abs=1e-3)
