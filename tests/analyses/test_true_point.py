"""Projections and coverage tests replace the values that are given, and leave the others at the best fit."""

import math
import shutil

import numpy as np
import pytest
from helpers import FAULTS, ROOT, model
from pytest import approx

import combiner

FEW = {"experiments": 4, "toys": 4, "jobs": 1}


@pytest.fixture
def polar(write):
    """r = 2 and phi = 30 degrees."""
    observables = ("r*cos(phi)", 3**0.5, 0.1), ("r*sin(phi)", 1, 0.1), ("z", 5, 1)
    return model(write, "{r: {limits: [0, null]}, phi: {unit: deg}, z: {}}", *observables)


def test_the_error_on_a_phase_does_not_depend_on_its_true_value(polar):
    """Fitted again, the radius would halve."""
    result = polar.project("phi", at={"phi": 90})
    assert result.truth == approx({"r": 2, "phi": 90, "z": 5})
    assert (result.projected.value, result.projected.half_width) == approx((90, math.degrees(math.asin(0.05))), 1e-4)
    assert polar.coverage("phi", truth={"phi": 90}, **FEW).truth == approx(result.truth)
    assert not result.warnings and "other parameters are those of the best fit" in str(result)


def test_a_coverage_test_can_fit_the_others_again(polar):
    assert polar.coverage("phi", truth={"phi": 90}, refit=True, **FEW).truth == approx({"r": 1, "phi": 90, "z": 5})


@pytest.mark.slow
def test_a_binned_dalitz_analysis_far_from_its_data():
    result = combiner.load(FAULTS / "bp.yaml").project("gamma", at={"gamma": 110, "delta_B_DK": 30, "r_B_DK": 0.1})
    assert (result.projected.value, result.projected.half_width) == approx((110, 5.11), abs=0.01)


@pytest.mark.parametrize(
    ("at", "r", "phi"),
    [
        ({"r**2": 9}, 3, 30),
        ({"sin(2*phi)": 0.5}, 2, 15),
        ({"r*cos(phi)": 0, "r*sin(phi)": 0.5}, 0.5, 90),
        ({"r*cos(phi)": 2, "r": 4}, 4, 60),
        ({"r**2": 0}, 0, 30),
    ],
)
def test_derived_quantities_settle_their_parameters(polar, at, r, phi):
    assert polar.project("z", at=at).truth == approx({"r": r, "phi": phi, "z": 5}, abs=1e-4)


def test_a_coverage_curve_along_a_derived_quantity(polar):
    curve = polar.coverage("r**2", truth={"r**2": [1, 9]}, **FEW)
    assert [(point.value, point.truth["r"]) for point in curve.points] == [approx((1, 1)), approx((9, 3))]


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ({"r*cos(phi)": 1}, "leaves open those of phi and r"),
        ({"cos(phi)": 2}, "no point within the limits"),
        ({"r": 1, "2*r": 3}, "no point within the limits"),
        ({"r": -1}, "outside its limits"),
        ({"r": math.nan}, "r: "),
        ({"3": 3}, "no fitted parameter"),
    ],
)
def test_a_true_point_that_is_open_or_impossible_is_refused(polar, at, message):
    with pytest.raises(combiner.InputError, match=message):
        polar.project("z", at=at)
    with pytest.raises(combiner.InputError, match=message):
        polar.coverage("z", truth=at, **FEW)


@pytest.mark.parametrize(("theory", "message"), [("sqrt(s)", "undefined at s = -4"), ("s + 3", "negative")])
def test_the_theory_must_hold_at_the_true_point(write, theory, message):
    combination = combiner.load(write(f"parameters: {{s: {{}}}}\nobservables: {{n: {{count: 5, theory: {theory}}}}}"))
    with pytest.raises(combiner.InputError, match=message):
        combination.project("s", at={"s": -4})


def test_an_angle_may_be_given_in_another_turn_than_its_limits(write):
    angle = model(write, "{phi: {unit: deg, limits: [-90, 90]}}", ("sin(phi)", 0, 0.1))
    assert angle.project("phi", at={"phi": 350}).projected.value == approx(-10)


def test_a_true_value_that_the_data_leave_open_is_asked_for(write):
    amplitude = model(write, "{a: {}, b: {}, c: {}}", ("a*b", 1, 0.1), ("c", 1, 1))
    assert "arbitrary-truth" in amplitude.project("c", at={"a": 2}).warning_codes
    assert not amplitude.project("c", at={"a": 2, "b": 1}).warnings and not amplitude.project("c", at={"c": 2}).warnings


def test_a_store_of_refitted_true_values_names_the_option_that_reads_it(tmp_path):
    release = ROOT / "tests" / "data" / "release_2"
    store = shutil.copytree(release / "stores" / "coverage_curve", tmp_path / "store")
    search = combiner.load(release / "counts.yaml", release / "curve.yaml")
    with pytest.raises(combiner.InputError, match="add refit=True"):
        search.coverage("s", truth={"s": [1, 3]}, seed=1, search="local", store=store, **FEW)


def test_a_normalisation_does_not_absorb_the_true_value(write):
    observables = "{a: {value: 10, errors: {stat: 1, lumi: 10%}, theory: x}}"
    text = f"multiplicative: [lumi]\nparameters: {{x: {{}}}}\nobservables: {observables}"
    future = combiner.load(write(text)).projected(at={"x": 20}).fit().parameters
    assert np.array([future["x"].value, future["theta_lumi"].value]) == approx([20, 0], abs=1e-4)
    assert future["x"].error == approx(5**0.5, rel=0.01)
