"""Minima that lie far from any start, or where most of the box is undefined."""

import pytest
from helpers import FAULTS, ends, model

import combiner


def codes(result):
    return [warning.code for warning in result.warnings]


def test_the_global_minimum_lies_at_the_other_sign_of_every_parameter():
    fit = combiner.load(FAULTS / "sign_flips.yaml").fit()
    assert fit.chi2 == pytest.approx(0, abs=1e-6)
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx([-2, -2, -2])


@pytest.mark.parametrize("size", [1e-9, 1e6])
def test_many_sign_flips_at_any_size(write, size):
    names = [f"c{i}" for i in range(10)]
    observables = [entry for c in names for entry in ((f"(1 + {c}/{size})**2", 1, 0.003), (f"{c}/{size}", -2, 0.2))]
    assert model(write, {name: {} for name in names}, *observables).fit().chi2 == pytest.approx(0, abs=1e-6)


def test_the_second_solution_is_a_piece_and_serves_other_scans():
    pieces = combiner.load(FAULTS / "sign_flip.yaml").scan("C").intervals
    assert ends(pieces) == pytest.approx([-1 - 1.005**0.5, -1 - 0.995**0.5, 0.995**0.5 - 1, 1.005**0.5 - 1], abs=1e-6)
    scan = combiner.load(FAULTS / "sign_flip_nuisance.yaml").scan("k", at=[1, 3])
    assert scan.delta_chi2 == pytest.approx([0, 0], abs=1e-6)


def test_a_piece_far_from_a_minimum_at_a_limit():
    scan = combiner.load(FAULTS / "far_piece.yaml", asymmetric="split").scan("r1")
    _, near_end, far_start, far_end = ends(scan.intervals, 0.9545)
    assert near_end == pytest.approx(23745, rel=1e-3)
    assert far_start < 421025 < far_end


def test_a_high_minimum_is_listed_at_a_level_that_reaches_it(write):
    combination = model(write, "{x: {range: [0, 2]}}", ("x**2", 1, 0.001), ("x", 1, 2 / 44**0.5))
    pieces = combination.scan("x", cl=1 - 2.56e-12, range=(-2, 2)).intervals
    assert [round(piece.best, 3) for piece in pieces] == [-1, 1]


def test_an_ambiguity_is_found_where_the_theory_is_mostly_undefined():
    fit = combiner.load(FAULTS / "no_ambiguity.yaml").fit()
    assert (len(fit.solutions), fit.ambiguities, fit.warnings) == (1, (("gamma", "delta_B_DK"),), ())


def test_fractions_that_leave_almost_no_room_are_fitted(write):
    names = [f"f{i}" for i in range(15)]
    declared = {name: {"range": [0, 1], "limits": [0, 1]} for name in names} | {"phi": {"unit": "deg"}}
    rest = f"sqrt(1 - {' - '.join(names)})"
    fit = model(write, declared, *((f, 0.0625, 0.01) for f in names), (f"{rest}*sin(2*phi)", 0.25, 0.01)).fit()
    assert (fit.chi2, fit.ambiguities) == (pytest.approx(0, abs=1e-6), (("phi",),))


@pytest.mark.slow
def test_an_underdetermined_profile_looks_far_outside_the_ranges(loaded):
    scan = loaded("lhcb/b_dh_kskpi_2020").scan("gamma", points=31)
    assert scan.delta_chi2[[13, 14, 16, 17]] == pytest.approx([0, 0, 0, 0], abs=1e-3)


@pytest.mark.slow
def test_a_fit_that_runs_away_says_so():
    fit = combiner.load("lhcb/b_dh_hhpi0_2022", "besiii/d_k3pi_kpipi0_coherence_2021", seed=1).fit()
    assert {"runaway", "vanishing-divisor"} & {getattr(warning, "code", None) for warning in fit.warnings}


@pytest.mark.slow
def test_a_ratio_that_runs_to_zero_over_zero_is_named():
    fit = combiner.load(FAULTS / "zero_over_zero.yaml").fit()
    assert "zero_over_zero:o7" in fit.warnings[codes(fit).index("vanishing-divisor")]
