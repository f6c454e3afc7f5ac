"""Tables as people publish them, against the functions that they tabulate."""

import re

import numpy as np
import pytest
from random_tables import KINDS, make_case, scanned, verdict
from table_inputs import MU, P_ENDS, P, all_ends, grid, histogram, load, measurement, said

import combiner

A, B = grid(np.linspace(0, 2, 21), np.linspace(0, 4, 21))


def tilted(a, b):
    """a = 1.02 ± 0.25 and b = 2.1 ± 0.5, with a correlation of 0.6."""
    u, v = (a - 1.02) / 0.25, (b - 2.1) / 0.5
    return (u * u + v * v - 1.2 * u * v) / 0.64


TILTED_ENDS = [0.77, 1.27, 0.52, 1.52]


def changed(values, places, new):
    values = values.copy()
    values[places] = new
    return values


@pytest.mark.parametrize(
    ("x", "chi2", "words"),
    [
        (MU, changed(P, 30, 400), "as failed fits do, at x = 3"),
        (MU, changed(P, [13, 14, 16], [40, 7, 90]), "Left out 3 nodes standing out"),
        (MU, changed(P, 22, 0), "empty bin, at x = 2.2"),
        (MU, changed(P + 57, [0, 1, 13, 14], 0), "Left out 4 nodes holding the 0"),
        (MU, changed(P, [0, 1, 2], 999), "Left out 3 nodes holding a marker"),
        (MU, changed(P, 12, np.nan), "Filled in 1 node from the neighbours, at x = 1.2"),
        (np.append(1.23, MU[::-1]), np.append(0, P[::-1]), ""),
        (np.append(MU, [1.2, 1.5]), np.append(P, [0.01, 30]), "1 node repeated with a higher chi2, at x = 1.5"),
        (np.append(MU, 1.6002), np.append(P, 1.55), "very close to another, at x = 1.6002"),
    ],
    ids=["spike", "spikes", "empty bin", "empty bins", "caps", "nan", "best first", "repeats", "close points"],
)
def test_a_damaged_parabola_is_mended_and_says_how(x, chi2, words):
    scan = load([x, chi2]).scan("x")
    assert [*scan.best, *all_ends(scan.intervals)] == pytest.approx([1.23, *P_ENDS], abs=1e-4)
    assert (scan.warnings, words in said(scan)) == ((), True)


def test_a_clean_table_gets_no_remark():
    assert said(load([MU, P]).scan("x")) == said(load([A, B, tilted(A, B)], ["a", "b"]).scan("a")) == ""


def test_a_logarithmic_axis_has_no_spikes():
    x = np.geomspace(1e-12, 1e-6, 25)
    scan = load([x, 4 * (np.log10(x) + 9) ** 2], parameters={"x": {"limits": [1e-12, None]}}).scan("x")
    assert (np.log10(all_ends(scan.intervals)), said(scan)) == (pytest.approx([-9.5, -8.5, -10, -8], abs=5e-3), "")


def test_a_spike_below_the_minimum_is_left_out_with_a_warning():
    scan = load([MU, changed(P, 18, -3)]).scan("x")
    assert (all_ends(scan.intervals), scan.warning_codes) == (pytest.approx(P_ENDS, abs=1e-4), ("table-low-spike",))


@pytest.mark.parametrize("step", [30, 100, 1e6, 1e300])
def test_a_step_does_not_ring(step):
    x = np.linspace(-5, 5, 41)
    combination = load([x, np.where(x < -2.6, step, x**2)])
    assert all_ends(combination.scan("x").intervals) == pytest.approx([-1, 1, -2, 2], abs=0.01)
    assert combination.likelihood()(np.linspace(-6, 6, 999)[:, None]).min() > -1e-9


def test_gammacombos_bins_that_were_not_scanned_cut_an_interval_off(tmp_path):
    x = np.linspace(0.51, 1.49, 50)
    combination = load(histogram(tmp_path, np.where(x < 0.82, 1e6, ((x - 1) / 0.1) ** 2 + 3), x))
    scan = combination.scan("x")
    assert all_ends(scan.intervals) == pytest.approx([0.9, 1.1, 0.83, 1.2], abs=1e-3)
    assert (scan.warning_codes, scan.is_valid) == (("table-gap",), True)
    assert not combination.scan("x", cl=0.9545).is_valid


def test_a_steep_first_cell_spoils_only_itself():
    x = np.append(1e-6, np.arange(0.5, 12.1, 0.5))
    combination = load([x, 2 * (x - 2 + 2 * np.log(2 / x))])
    scan = combination.scan("x", cl=0.6827)
    assert ([*scan.best, *all_ends(scan.intervals)], said(scan)) == (pytest.approx([2, 0.897, 3.765], abs=0.01), "")
    scan = combination.scan("x", cl=0.9545)
    assert (scan.warning_codes, scan.is_valid, bool(re.search(r"near x = 0\.[45]", said(scan)))) == (
        ("table-unresolved",),
        False,
        True,
    )


@pytest.mark.parametrize("holds", ["chi2", "likelihood"])
def test_rounding_makes_no_second_solution(holds):
    x = np.linspace(-3, 3, 121)
    combination = load([x, (x**2).round(1) if holds == "chi2" else np.exp(-(x**2) / 2).round(2)], holds=holds)
    fit = combination.fit()
    assert (fit.parameters["x"].value, fit.parameters["x"].error) == pytest.approx((0, 1), abs=0.04)
    assert (sum(own.chi2 < 4 for own in fit.solutions), "Smoothed the rounding" in said(fit)) == (1, True)
    assert all_ends(combination.scan("x").intervals) == pytest.approx([-1, 1, -2, 2], abs=0.02)


def test_the_noise_of_toys_makes_no_second_interval():
    x = np.linspace(-4, 4, 161)
    scan = load([x, x**2 + np.random.default_rng(1).normal(0, 0.05, 161)]).scan("x")
    assert [*scan.best, *all_ends(scan.intervals)] == pytest.approx([0, -1, 1, -2, 2], abs=0.05)


def test_a_shallow_second_minimum_is_kept():
    def shoulder(x):
        return x**2 - 6.5 * np.exp(-(((x - 3.2) / 0.5) ** 2))

    x, fine = np.linspace(-5, 8, 131), np.linspace(-5, 8, 130_001)
    true = [fine[np.flatnonzero(np.diff(shoulder(fine) < height))] for height in (1, 4)]
    assert len(true[1]) == 4
    assert all_ends(load([x, shoulder(x)]).scan("x").intervals) == pytest.approx(np.concatenate(true), abs=2e-3)


def test_excluded_cells_are_excluded():
    x = np.linspace(-2, 5, 29)
    table, other = [x, np.where(x < 0, np.inf, (x - 0.2) ** 2)], {"other": {"value": "-1 ± 0.2", "theory": "x"}}
    alone, both = load(table).scan("x", cl=0.6827), load(table, others=other).scan("x", cl=0.6827)
    assert [*alone.best, *all_ends(alone.intervals)] == pytest.approx([0.2, 0, 1.2], abs=1e-4)
    assert [*both.best, *all_ends(both.intervals)] == pytest.approx([0, 0, 0.02], abs=1e-4)
    assert (both.intervals[0].at_limit, both.is_valid) == ((True, False), True)
    assert "table-excluded" in both.warning_codes
    assert load(table, parameters={"x": {"limits": [0, None]}}).scan("x").warnings == ()
    doubled = load(table, "2*x", {"x": {}}, {"other": {"value": "-0.5 ± 0.1", "theory": "x"}}).scan("x", cl=0.6827)
    assert [*doubled.best, *all_ends(doubled.intervals)] == pytest.approx([0, 0, 0.01], abs=1e-3)


def test_an_excluded_band_splits_an_interval():
    x = np.linspace(-4, 4, 41)
    scan = load([x, np.where((x > 0.3) & (x < 0.7), np.inf, x**2)]).scan("x", cl=0.6827)
    assert all_ends(scan.intervals) == pytest.approx([-1, 0.2, 0.8, 1], abs=2e-3)


def test_a_slanting_boundary_is_no_staircase():
    a, b = grid(*[np.linspace(-4, 4, 17)] * 2)
    fit = load([a, b, np.where(a + b > 0.01, np.inf, (a - 1.3) ** 2 + (b - 0.8) ** 2)], ["a", "b"]).fit()
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx([0.25, -0.25], abs=0.01)


def test_a_histogram_reaches_to_the_edge_of_its_first_bin(tmp_path):
    x = np.arange(0.25, 6, 0.5)
    scan = load(histogram(tmp_path, (x + 2) ** 2, x), parameters={"x": {"limits": [0, None]}}).scan("x")
    assert (all_ends(scan.intervals), said(scan)) == (pytest.approx([0, 5**0.5 - 2, 0, 8**0.5 - 2], abs=1e-4), "")


@pytest.mark.parametrize("damage", ["ragged", "holes", "failed row", "best first", "refined", "scattered", "contours"])
def test_a_map_as_it_comes(damage):
    rng, a, b = np.random.default_rng(2), A.ravel(), B.ravel()
    if damage in ("ragged", "holes"):
        kept = tilted(a, b) < 20 if damage == "ragged" else rng.random(len(a)) > 0.15
        a, b = a[kept], b[kept]
    elif damage == "best first":
        a, b = np.append([1.02] * 5, a), np.append([2.1] * 5, b)
    elif damage == "refined":
        a, b = np.append(a, 0.5 + A / 5 * 2.5), np.append(b, 1.5 + B / 4)
    elif damage == "scattered":
        a, b = rng.uniform(0, 2, 400), rng.uniform(0, 4, 400)
    elif damage == "contours":
        radius, angle = grid([0.5, 1.5, 2.5, 3.5], rng.uniform(0, 2 * np.pi, 60))
        a, b = 1.02 + 0.25 * radius * np.cos(angle), 2.1 + 0.5 * radius * np.cos(angle - np.arccos(0.6))
    scan = load([a, b, tilted(a, b) + 50 * (damage == "failed row") * np.isclose(a, 1.2)], ["a", "b"]).scan("a")
    assert ([*scan.best, *all_ends(scan.intervals)], scan.warnings) == (
        pytest.approx([1.02, *TILTED_ENDS], abs=1e-3),
        (),
    )


def test_a_spike_on_the_seam_of_an_angle():
    x = np.arange(0, 360, 10.0)
    scan = load([x, changed(50 * (1 - np.cos(np.radians(x - 2))), 0, 70)], parameters={"x": {"unit": "deg"}}).scan("x")
    assert all_ends(scan.intervals)[:2] == pytest.approx(2 + np.degrees(np.arccos(0.98)) * np.array([-1, 1]), abs=0.1)


def test_many_failed_fits_beside_the_minimum_fail_the_result(run, write):
    chi2 = changed(P, slice(13, 19), [30, 55, 12, 80, 44, 19])
    write("\n".join(f"{x} {y}" for x, y in zip(MU, chi2, strict=True)), "t.txt")
    write("parameters: {x: {}}\nobservables: {t: {table: t.txt, holds: chi2, theory: x}}")
    assert "too coarse or too rough to settle it near x = 1." in run("scan", "m.yaml", "--var", "x", status=1).stderr


def test_a_result_beyond_the_edge_fails_unless_a_limit_holds_it():
    x = np.linspace(0, 6, 25)
    for result in (load([x, (x + 2) ** 2]).fit(), load([x, (x - 0.3) ** 2]).scan("x")):
        assert (result.is_valid, "which covers x from 0 to 6" in said(result)) == (False, True)
    assert load([x, (x + 2) ** 2], parameters={"x": {"limits": [0, None]}}).scan("x").warnings == ()


def test_check_shows_every_node_that_was_left_out_or_filled_in(few_pixels):
    z = np.where(tilted(A, B) > 40, 1e6, changed(tilted(A, B), (9, 12), 33))
    curve = {"c": measurement([MU, changed(P, [0, 20], [np.inf, 300])], "a")._data["observables"]["t"]}
    check = combiner.check(measurement([A, B, z], ["a", "b"], others=curve))
    assert check.tables["m:c"].marked["left out"] == pytest.approx(np.array([[2, 300]]))
    assert check.tables["m:c"].marked["filled in"] == pytest.approx(np.array([[2, P[20]]]))
    assert len(check.tables["m:t"].marked["left out"]) == 1 + (z == 1e6).sum()
    legends = [{text.get_text() for text in ax.get_legend().texts} for ax in check.plot().axes if ax.get_legend()]
    assert [{"excluded", "left out", "filled in"} <= own for own in legends] == [True, True]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(KINDS)), ids=map(" ".join, KINDS))
def test_random_tables(seed, tmp_path):
    case = make_case(seed)
    misses, scan = scanned(case, tmp_path)
    assert verdict(case, misses, bool(scan.warnings)).startswith("right"), misses
    assert scan.is_valid


def headed(tmp_path, header, **entry):
    np.savetxt(tmp_path / "scan.csv", np.column_stack([MU, P]), delimiter=",", header=header, comments="")
    entry = {"table": str(tmp_path / "scan.csv"), "holds": "chi2", "theory": "x"} | entry
    parameters = {"x": {"unit": "deg"} if "unit" in entry else {}}
    return combiner.load(combiner.Measurement("m", parameters=parameters, observables={"t": entry}))


@pytest.mark.parametrize(
    ("header", "entry", "words"),
    [
        ("x,significance", {}, "none of the things"),
        ("x,n_sigma", {}, "none of the things"),
        ("x,sqrt(delta chi2)", {}, "none of the things"),
        ("x,chi2/ndf", {}, "none of the things"),
        ("x,-log10(L)", {"holds": "nll"}, "none of the things"),
        ("x,q_mu", {"holds": "nll"}, "Write 'holds: chi2'"),
        ("log10(x),chi2", {}, "Give the logarithm as the theory"),
        ("x/π,chi2", {"unit": "rad"}, "in units of pi"),
    ],
)
def test_a_heading_that_gives_the_numbers_another_meaning_is_refused(tmp_path, header, entry, words):
    with pytest.raises(combiner.InputError, match=words):
        headed(tmp_path, header, **entry)


def test_a_logarithmic_axis_with_its_theory(tmp_path):
    fit = headed(tmp_path, "log10(x),chi2", theory="log(x)/log(10)").fit()
    assert fit.parameters["x"].value == pytest.approx(10**1.23, rel=1e-4)


@pytest.mark.parametrize("other", [None, 0.4])
@pytest.mark.parametrize("first", [0.0, 0.03])
def test_the_parabolic_error_of_a_curve_of_straight_pieces(other, first):
    corners, x = np.arange(first, 2.6, 0.15), np.linspace(0.1, 2.4, 231)
    rows = np.column_stack([x, np.interp(x, corners, np.square((corners - 1.23) / 0.3))])
    observables = {"t": {"table": rows, "holds": "chi2", "theory": "x"}}
    if other:
        observables["g"] = {"value": f"1.0 ± {other}", "theory": "x"}
    fit = combiner.load(combiner.Measurement("m", parameters={"x": {}}, observables=observables)).fit(derive="2*x")
    error = 0.24 if other else 0.3
    assert [fit.parameters["x"].error, fit.derived["2*x"].error] == pytest.approx([error, 2 * error], rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chi2", "errors"),
    [
        (lambda a, b: np.where(a + b / 2 > 2.3, np.inf, tilted(a, b)), [0.25, 0.5]),
        (lambda a, b: np.square((a - 1) / 0.4) + np.square((b - 2 - 2 * (a - 1) ** 2) / 0.25), [0.4, 0.25]),
    ],
    ids=["excluded region", "curved valley"],
)
def test_what_a_step_runs_into_does_not_shrink_the_parabolic_error(chi2, errors):
    a, b = grid(np.linspace(0, 2, 101), np.linspace(0, 4, 101))
    rows = np.column_stack([own.ravel() for own in (a, b, chi2(a, b))])
    observables = {"t": {"table": rows, "holds": "chi2", "theory": ["a", "b"]}}
    fit = combiner.load(combiner.Measurement("m", parameters={"a": {}, "b": {}}, observables=observables)).fit()
    assert [fit.parameters[name].error for name in "ab"] == pytest.approx(errors, rel=0.02)
