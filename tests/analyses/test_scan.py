"""Profiles and intervals, against closed forms and exhaustively searched curves."""

import json
import math

import numpy as np
import pytest
from helpers import ONE_SIGMA, ROOT, TWO_SIGMA, ends, model

import combiner
from combiner.minima.search import FINE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "seed"),
    [
        ("belle_lhcb", 0),
        ("belle_lhcb", 11),
        *((t, s) for t in ("belle_multibody_2019", "lhcb_hhpi0_2022") for s in range(4)),
    ],
)
def test_the_exhaustively_searched_curves_for_any_seed(averaged, target, seed):
    gamma, expected = np.loadtxt(ROOT / "tests/data/profiles" / f"{target}.csv", delimiter=",", skiprows=1).T
    assert averaged(target).scan("gamma", at=gamma, seed=seed).delta_chi2 == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("grid", [{}, {"points": 2}, {"at": [0, 180]}, {"range": (30, 150), "points": 3}])
def test_every_piece_is_found_whatever_the_grid(loaded, grid):
    scan = loaded("lhcb_hhpi0_2022").scan("phi3", **grid)
    assert scan.variables == ("gamma",)
    assert ends(scan.intervals) == pytest.approx([109.21, 154.37], abs=0.01)
    assert ends(scan.intervals, TWO_SIGMA) == pytest.approx([21.78, 79.61, 97.84, 162.57], abs=0.01)


def test_a_ranges_edge_is_never_a_result(gaussian):
    scan = combiner.load(gaussian(65, 5)).scan("mu", range=(62, 90), points=15)
    assert scan.grid[0] == pytest.approx(np.linspace(62, 90, 15))
    assert ends(scan.intervals) == pytest.approx([60, 70])
    assert scan.delta_chi2 == pytest.approx(((scan.grid[0] - 65) / 5) ** 2, abs=1e-8)


def test_a_range_that_misses_the_best_fit_says_so(gaussian):
    scan = combiner.load(gaussian(65, 5)).scan("mu", range=(100, 120))
    assert scan.intervals == ()
    assert (scan.headline.lower, scan.headline.upper) == pytest.approx((60, 70))
    assert any("Outside the scanned range" in text for text in scan.remarks)


@pytest.mark.parametrize("variable", ["mu", "mu + 0"])
@pytest.mark.parametrize(("cl", "half_width"), [(0.9, 1.6449), (0.95, 1.9600), (0.68, 0.9945)])
def test_the_level_holds_on_every_path(gaussian, variable, cl, half_width):
    combination, expected = combiner.load(gaussian(0, 1)), pytest.approx([-half_width, half_width], abs=1e-4)
    assert ends(combination.scan(variable, cl=cl).intervals, cl) == expected
    assert ends(combination.fit(intervals=True, cl=cl).parameters["mu"].intervals, cl) == expected


def test_one_piece_across_the_seam(write):
    path = write("""
        parameters: {phi: {unit: deg}}
        observables:
          a: {value: 355, unit: deg, errors: {e: 10}, theory: phi}
          b: {value: 5, unit: deg, errors: {e: 10}, theory: phi}
        """)
    scan = combiner.load(path).scan("phi")
    assert (scan.best[0], scan.chi2_min) == pytest.approx((0, 0.5), abs=1e-5)
    assert ends(scan.intervals) == pytest.approx([-7.0711, 7.0711], abs=1e-4)
    assert (scan.grid[0][0], scan.grid[0][-1], scan.p_value[0], scan.p_value[-1]) == pytest.approx(
        (0, 360, 1, 1), abs=1e-5
    )
    assert "phi = (0.0 ± 7.1) degrees" in str(scan)


def test_an_interval_that_ends_on_a_limit(gaussian):
    scan = combiner.load(gaussian(1.2, 1, declaration="{limits: [-1, 1]}")).scan("mu", range=(-2, 2), points=5)
    one, two = scan.intervals
    assert (one.lower, one.upper, one.at_limit) == (pytest.approx(1.2 - math.sqrt(1.04)), 1, (False, True))
    assert two.lower == pytest.approx(1.2 - math.sqrt(4.04))
    assert json.loads(scan.to_json())["delta_chi2"] == [None, pytest.approx(4.8), pytest.approx(1.4), 0, None]


def test_an_angle_that_is_allowed_everywhere(averaged):
    scan = averaged("belle/b_dk_kspipipi0_2019").scan("gamma")
    assert ends(scan.intervals) == pytest.approx([-3.79, 17.54], abs=0.01)
    assert ends(scan.intervals, TWO_SIGMA) == [None, None]
    assert "every value" in str(scan)


@pytest.mark.parametrize("theory", ["a + b", "a/b", "a*b"])
def test_a_flat_direction_never_closes(write, theory):
    scan = model(write, "{a: {range: [1, 5]}, b: {range: [1, 5]}}", (theory, 3, 0.1)).scan("a")
    assert (scan.intervals[0].lower, scan.intervals[-1].upper) == (None, None)
    assert "flat-direction" in scan.warning_codes


def test_an_interval_that_closes_on_one_side_or_far_away(write):
    scan = model(write, "{x: {limits: [0.01, null], range: [0.5, 2]}}", ("1/x", 1, 0.99)).scan("x")
    assert ends(scan.intervals) == pytest.approx([1 / 1.99, 100], rel=1e-3)
    assert ends(scan.intervals, TWO_SIGMA) == [pytest.approx(1 / 2.98), None]


def test_narrow_pieces_and_narrow_gaps(write):
    pieces = model(write, "{x: {range: [-100, 100]}}", ("x**2", 4, 0.01)).scan("x", points=3).intervals
    assert ends(pieces) == pytest.approx([-math.sqrt(4.01), -math.sqrt(3.99), math.sqrt(3.99), math.sqrt(4.01)])
    gap = model(write, "{x: {range: [-7, 9]}}", ("x**2", 1, 0.999)).scan("x", points=3).intervals
    assert ends(gap) == pytest.approx(
        [-math.sqrt(1.999), -math.sqrt(0.001), math.sqrt(0.001), math.sqrt(1.999)], abs=1e-4
    )


@pytest.mark.slow
def test_the_curve_stays_finite_far_from_the_minimum(loaded):
    scan = loaded("belle_lhcb").scan("gamma")
    assert (scan.grid[0][0], scan.grid[0][-1]) == (0, 180)
    assert np.isfinite(scan.delta_chi2).all()
    assert scan.delta_chi2.max() > 1500
    assert np.abs(np.diff(scan.p_value)).max() <= 0.02
    assert "gamma = (65.6 +2.5 -2.6) degrees" in str(scan)


def test_copies_are_listed_once_unless_unfolded_and_the_curve_keeps_them(averaged):
    combination = averaged("belle_multibody_2019")
    folded, unfolded = combination.scan("delta_B_DK", points=37), combination.scan("delta_B_DK", unfold=True)
    lower, upper = ends(folded.intervals)
    assert lower < combination.fit().parameters["delta_B_DK"].value < upper
    assert ends(unfolded.intervals) == pytest.approx([lower, upper, lower + 180, upper + 180], abs=1e-3)
    assert [piece.copy for piece in unfolded.intervals if piece.cl == ONE_SIGMA] == [False, True]
    assert folded.delta_chi2[:18] == pytest.approx(folded.delta_chi2[18:36], abs=1e-6)
    assert ends(combination.scan("gamma", range=(180, 360)).intervals) == pytest.approx([240.99, 269.16], abs=0.01)


def test_a_scan_that_finds_a_lower_minimum_redoes_the_fit(write):
    well = ("3 - 3*exp(-((x - 7e5)/2e4)**2)", 0, 1)
    combination = model(write, "{x: {range: [-1, 1]}}", well, ("x", 0, 1e6))
    assert combination.fit().chi2 == pytest.approx(9)
    scan = combination.scan("x", range=(6e5, 8e5), points=11)
    assert scan.chi2_min == pytest.approx(0.49, abs=0.01)
    assert combination.fit().chi2 == scan.chi2_min


def test_a_derived_quantity_has_the_profile_of_the_parameter_that_it_could_be(write):
    observables = [("{x}", 0.3, 0.1), ("{y}", 0.1, 0.15)]
    cartesian = model(write, "{x: {}, y: {}}", *((t.format(x="x", y="y"), v, e) for t, v, e in observables))
    polar = [(t.format(x="r*cos(d)", y="r*sin(d)"), v, e) for t, v, e in observables]
    direct = model(write, "{r: {limits: [0, null]}, d: {unit: deg}}", *polar, name="polar.yaml")
    values = [0.05, 0.2, 0.4, 0.8]
    derived, expected = cartesian.scan("sqrt(x**2 + y**2)", at=values), direct.scan("r", at=values)
    assert derived.delta_chi2 == pytest.approx(expected.delta_chi2, abs=1e-5)
    assert ends(derived.intervals, TWO_SIGMA) == pytest.approx(ends(expected.intervals, TWO_SIGMA), abs=1e-5)


def test_a_derived_quantity_ends_where_it_cannot_go_further(gaussian):
    piece = combiner.load(gaussian(0.5, 1)).scan("mu**2").headline
    assert (piece.lower, piece.upper, piece.at_limit) == (
        pytest.approx(0, abs=1e-4),
        pytest.approx(2.25),
        (True, False),
    )


def test_the_nuisance_parameters_are_kept(write):
    scan = model(write, "{a: {}, b: {}}", ("a", 0, 1), ("a + b", 2, 1)).scan("a", at=[1, -1, 0.5])
    assert scan.nuisances["b"] == pytest.approx([1, 3, 1.5], abs=1e-4)


@pytest.mark.slow
def test_two_variables_are_global_at_every_cell(loaded):
    combination = loaded("lhcb_hhpi0_2022")
    scan = combination.scan("gamma", "delta_B_DK", range=[(0, 180), (0, 360)], points=[25, 30])
    minima, rng = combination._context({}).minima, np.random.default_rng(0)
    held = [minima.model.columns[name] for name in scan.variables]
    for i, j in rng.permutation(np.argwhere(scan.delta_chi2 < 25))[:60]:
        starts = minima.space.draw(rng, 200)
        starts[:, held] = scan.grid[0][i], scan.grid[1][j]

        exhaustive = minima.solver.minimise(starts, minima.model.values, minima.space.domain, FINE, held)
        assert scan.delta_chi2[i, j] <= exhaustive.chi2.min() - scan.chi2_min + 0.01


@pytest.mark.parametrize(
    ("variables", "options", "words"),
    [
        (["nu"], {}, "not declared"),
        (["mu", "mu"], {}, "two different"),
        ([], {}, "one or two"),
        (["mu"], {"range": (2, 1)}, "lower end"),
        (["mu"], {"range": (0, math.inf)}, "not finite"),
        (["mu"], {"at": [1], "points": 3}, "one or the other"),
        (["mu"], {"points": 0}, "whole number"),
        (["mu"], {"cl": 90}, "0.9"),
        (["2*pi"], {}, "no fitted parameter"),
        (["mu"], {"store": "toys"}, "for toys"),
    ],
)
def test_a_bad_request_is_refused(gaussian, variables, options, words):
    with pytest.raises(combiner.InputError, match=words):
        combiner.load(gaussian(0, 1)).scan(*variables, **options)


@pytest.mark.parametrize(
    ("declared", "observable", "variable", "expected"),
    [
        ("{limits: [0, null]}", ("sqrt(a)", -0.5, 1), "a", [0, (math.sqrt(1.25) - 0.5) ** 2]),
        ("{limits: [0, null]}", ("sqrt(a)", -0.5, 1), "2*a", [0, 2 * (math.sqrt(1.25) - 0.5) ** 2]),
        ("{}", ("asin(a)", 2, 0.3), "a", [math.sin(2 - math.hypot(2 - math.pi / 2, 0.3)), 1]),
        ("{}", ("log(a)", 0, 15), "a", [0, math.exp(15)]),
        ("{range: [0, 1]}", ("a", 0, 1e7), "a", [-1e7, 1e7]),
        ("{range: [0, 1.5]}", ("sin(a)", 0.5, 0.1), "a", [math.asin(0.4), math.asin(0.6)]),
        ("{unit: deg}", ("sin(a/2)", 0.5, 0.6), "a", [-11.4783, 371.4783]),
        ("{}", ("a", 0, 1), "a**2", [0, 1]),
    ],
)
def test_awkward_profiles_have_the_right_ends(write, declared, observable, variable, expected):
    scan = model(write, f"{{a: {declared}}}", observable).scan(variable, cl=ONE_SIGMA)
    assert ends(scan.intervals) == pytest.approx(expected, rel=1e-4, abs=3e-5)
    assert not [warning for warning in scan.warnings if "converge" in warning or "is unbounded" in warning]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_expressions_of_an_angle_have_the_angles_interval(averaged, seed):
    combination = averaged("belle_multibody_2019")
    gamma = np.array(ends(combination.scan("gamma").intervals))
    for text, expected in (
        ("gamma/deg", gamma),
        ("gamma/2", np.radians(gamma) / 2),
        ("tan(gamma)", np.tan(np.radians(gamma))),
    ):
        scan = combination.scan(text, seed=seed)
        assert ends(scan.intervals) == pytest.approx(expected, rel=1e-3)
        assert len(ends(scan.intervals, TWO_SIGMA)) == (4 if "tan" in text else 2)


def test_a_derived_quantity_keeps_its_piece_across_a_jump(write):
    combination = model(write, "{x: {}, y: {}}", ("x", -1, 0.1), ("y", 0.05, 0.1))
    half = math.degrees(math.asin(0.1 / math.hypot(1, 0.05)))
    centre = math.degrees(math.atan2(0.05, -1))
    assert ends(combination.scan("atan2(y, x)/deg").intervals) == pytest.approx(
        [-180, centre + half - 360, centre - half, 180], abs=0.01
    )


def test_a_square_ends_at_zero_exactly(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan("mu^2")
    assert "[0.0 (limit), 1.0]" in str(scan)
    assert not scan.warnings


def test_degrees_typed_into_an_expression_are_refused_as_in_a_file(loaded):
    with pytest.raises(combiner.InputError, match=r"180\*deg"):
        loaded("belle_multibody_2019").scan("gamma + 180", points=2)
    with pytest.raises(combiner.InputError, match=r"90\*deg"):
        loaded("belle_multibody_2019").fit(derive="sin(gamma - 90)")


ISOSPIN = """
    parameters:
      alpha: {unit: deg, range: [0, 180]}
      T: {range: [0, 4], limits: [0, null]}
      P: {range: [0, 2], limits: [0, null]}
      T0: {range: [0, 4], limits: [0, null]}
      dP: {unit: deg}
      d0: {unit: deg}
    define:
      pm_re(q): T*cos(q*alpha) + P*cos(dP)
      pm_im(q): -T*sin(q*alpha) + P*sin(dP)
      pm2(q): pm_re(q)**2 + pm_im(q)**2
      zz2(q): ((T0*cos(d0 - q*alpha) - P*cos(dP))**2 + (T0*sin(d0 - q*alpha) - P*sin(dP))**2)/2
    observables:
      B_pm: {value: 5.37 ± 0.20, theory: (pm2(1) + pm2(-1))/2}
      B_00: {value: 1.46 ± 0.19, theory: (zz2(1) + zz2(-1))/2}
      B_p0: {value: 5.31 ± 0.26, theory: 1.076*(T**2 + T0**2 + 2*T*T0*cos(d0))/2}
      C_pm: {value: -0.311 ± 0.030, theory: (pm2(1) - pm2(-1))/(pm2(1) + pm2(-1))}
      S_pm: {value: -0.666 ± 0.029, theory: 2*(pm_im(-1)*pm_re(1) - pm_re(-1)*pm_im(1))/(pm2(1) + pm2(-1))}
      C_00: {value: -0.25 ± 0.20, theory: (zz2(1) - zz2(-1))/(zz2(1) + zz2(-1))}
"""


@pytest.mark.slow
def test_the_headline_and_the_legend_count_equal_solutions(write):
    scan = combiner.load(write(ISOSPIN)).scan("alpha")
    found = np.sort(np.ravel(scan.solutions) % 180)
    assert (len(found), scan.is_valid) == (8, True)
    assert np.sort((90 - found) % 180) == pytest.approx(found, abs=0.01)  # the mirror symmetry of sin(2 alpha)
    assert "Prob; one of 8 equal solutions" in repr(scan)
    assert "one of 8 equal solutions" in scan.plot().axes[0].get_legend().get_texts()[0].get_text()


@pytest.mark.slow
def test_a_scan_names_only_its_own_angle_of_an_ambiguity(loaded):
    scan = loaded("lhcb_2024").scan("gamma", at=[65])
    assert (len(scan.solutions), "solutions" in repr(scan)) == (1, False)
    assert "adding 180 degrees to gamma and 11 other angles together" in repr(scan)
    assert scan.published_intervals["gamma"].upper == pytest.approx(64.6 + 2.8)
