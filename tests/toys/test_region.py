"""The Feldman-Cousins construction in the whole parameter space."""

import json

import numpy as np
import pytest
from helpers import ONE_SIGMA, TWO_SIGMA, ends, model
from scipy.stats import chi2, norm, poisson

import combiner
from combiner.toys import region

LHCB = "lhcb/b_dk_kshh_2012"
METHOD = {"method": "feldman-cousins"}


@pytest.fixture
def linear(write):
    return model(write, "{a: {}, b: {}, c: {}}", ("a + b", 1, 1), ("b - c", 2, 0.5), ("c", 0, 2), ("a + c", -1, 1))


def codes(result):
    return {warning.code for warning in result.warnings}


def pulls(pieces, expected):
    found = np.array([(piece.lower, piece.upper) for piece in pieces]).ravel()
    return (found - expected) / np.array([piece.errors for piece in pieces]).ravel()


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["a", "a + 2*b"])
def test_a_linear_gaussian_model_gives_prob(linear, variable):
    scan = linear.scan(variable, toys=2000, points=2, **METHOD)
    assert scan.plugin.region.cl == pytest.approx([0.1987, 0.7385], abs=1e-4)
    assert np.abs(pulls(scan.plugin.intervals, ends(scan.intervals) + ends(scan.intervals, TWO_SIGMA))).max() < 3.5
    assert (np.abs(scan.plugin.p_value - scan.p_value) < 4 * scan.plugin.error).all()
    assert "19.87% and 73.85%" in " ".join(str(scan).split())
    assert not scan.warnings


@pytest.mark.slow
def test_the_full_level_projects_the_whole_ellipsoid(linear):
    scan = linear.scan("a", toys=2000, points=2, cl=ONE_SIGMA, full_level=True, **METHOD)
    reach = scan.headline.upper - scan.best[0]
    expected = scan.best[0] + np.array([-reach, reach]) * np.sqrt(chi2.ppf(ONE_SIGMA, 3))
    assert np.abs(pulls(scan.plugin.intervals, expected)).max() < 3.5
    assert "Feldman-Cousins, full level" in str(scan)


@pytest.mark.slow
@pytest.mark.parametrize("full_level", [False, True])
def test_contours_of_a_linear_gaussian_model(linear, full_level, tmp_path):
    scan = linear.scan("a", "b", toys=500, points=3, cl=ONE_SIGMA, full_level=full_level, **METHOD)
    expected = chi2.sf(scan.delta_chi2, 3 if full_level else 2)
    assert (np.abs(scan.plugin.p_value - expected) < 4 * scan.plugin.error).all()
    scan.save(tmp_path / "scan.json")
    assert str(combiner.load_result(tmp_path / "scan.json")) == str(scan)


@pytest.mark.slow
def test_one_bounded_parameter_gives_plugin(write):
    bounded = model(write, "{mu: {limits: [0, null]}}", ("mu", -0.5, 1))
    ours, plugin = (bounded.scan("mu", toys=2000, **method).plugin for method in (METHOD, {}))
    assert np.array_equal(ours.p_value, plugin.p_value)
    assert ours.intervals == plugin.intervals
    assert ends(ours.intervals) == pytest.approx([0, 0.564], abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected", "error"),
    [("gamma", [6.1, 83.7], 1.5), ("delta_B_DK", [94.6, 172.9], 1.5), ("r_B_DK", [0.027, 0.108], 0.002)],
)
def test_lhcb_2012_agrees_with_an_independent_grid(loaded, name, expected, error):
    scan = loaded(LHCB).scan(name, toys=20_000, range=expected, points=2, cl=ONE_SIGMA, **METHOD)
    assert ends(scan.plugin.intervals) == pytest.approx(expected, abs=error)


@pytest.mark.slow
def test_pooled_points_give_smaller_errors_that_still_hold(write):
    plane = model(write, "{a: {}, b: {}}", ("a", 0, 1), ("b", 0, 1))
    few, many = (plane.scan("a", toys=1000, cl=ONE_SIGMA, range=(-1, 1), points=n, **METHOD) for n in (2, None))
    assert sum(many.plugin.intervals[0].errors) < 0.7 * sum(few.plugin.intervals[0].errors)
    assert np.abs(pulls(many.plugin.intervals, [-1, 1])).max() < 3


def test_the_largest_p_is_found_away_from_the_profiled_point(write):
    """The profiled b is at its limit, where the critical value is lowest. Here p is an integral over one observable."""
    bounded = model(write, "{a: {}, b: {limits: [0, null]}}", ("a", 0, 1), ("b", 0, 1))
    scan = bounded.scan("a", at=[1], toys=20_000, full_level=True, **METHOD)
    y = norm.ppf((np.arange(20_000) + 0.5) / 20_000)

    def p(b):
        return 2 * norm.sf(np.sqrt(np.maximum(1 + b**2 - y**2 + np.minimum(b + y, 0) ** 2, 0))).mean()

    largest, found = max(map(p, np.linspace(0, 1, 21))), p(scan.plugin.region.points["b"][0])
    assert largest - found < 0.1 * (largest - p(0))
    assert scan.plugin.p_value[0] == pytest.approx(found, abs=3 * scan.plugin.error[0])


def test_a_table_gives_what_its_gaussian_does(write):
    write("\n".join(f"{x}, {x**2}" for x in np.linspace(-8, 8, 33)), "b.csv")
    text = """
        parameters: {a: {}, b: {}}
        observables: {sum: {value: 0 ± 1, theory: a + b}, curve: {table: b.csv, holds: chi2, theory: b}}
    """
    scan = combiner.load(write(text)).scan("a", at=[1, 2], toys=2000, **METHOD)
    assert (np.abs(scan.plugin.p_value - chi2.sf([0.5, 2], 1)) < 3.5 * scan.plugin.error).all()
    assert any("In toys, the table" in remark for remark in scan.remarks)


@pytest.mark.slow
def test_counts_tie_with_the_data(write):
    text = """
        parameters: {s: {limits: [0, null]}, b: {limits: [0, null]}}
        observables: {signal: {count: 4, theory: s + b}, sideband: {count: 2, theory: 2*b}}
    """
    scan = combiner.load(write(text)).scan("s", at=[6], toys=10_000, full_level=True, **METHOD)
    n, m = np.mgrid[:50, :50]
    outside = m / 2 > n
    best = np.where(outside, (n + m) / 3, n), np.where(outside, 2 * (n + m) / 3, m)

    def p(b):
        chance = poisson.logpmf(n, 6 + b) + poisson.logpmf(m, 2 * b)
        statistic = poisson.logpmf(n, best[0]) + poisson.logpmf(m, best[1]) - chance
        return np.exp(chance)[statistic >= statistic[4, 2] - 1e-9].sum()

    assert scan.plugin.p_value[0] == pytest.approx(p(scan.plugin.region.points["b"][0]), abs=0.015)
    assert scan.plugin.p_value[0] == pytest.approx(max(map(p, np.linspace(0.05, 3, 300))), abs=0.03)
    assert "thin spikes" in str(scan)


@pytest.mark.slow
def test_parts_and_stores_give_the_toys_of_one_run(loaded, tmp_path):
    def scan(**options):
        return loaded(LHCB).scan("gamma", **{"at": [10, 80], "toys": 500} | METHOD | options)

    whole = scan(jobs=1)
    for part in (1, 2):
        assert f"only part {part} of 2" in str(scan(store=tmp_path / str(part), part=(part, 2)))
    combiner.merge_stores([tmp_path / "1", tmp_path / "2"], tmp_path / "all")
    stored = set((tmp_path / "all").glob("batches/*/*"))
    assert scan(store=tmp_path / "all").to_dict()["plugin"] == whole.to_dict()["plugin"]
    assert scan(store=tmp_path / "all", at=[80], full_level=True).plugin.toys == [500]
    assert set((tmp_path / "all").glob("batches/*/*")) == stored
    assert scan(at=[80]).plugin.p_value[0] == whole.plugin.p_value[1]
    with pytest.raises(combiner.InputError, match="its method is feldman-cousins, not plugin"):
        scan(store=tmp_path / "all", method="plugin")


def test_a_search_that_is_cut_short_says_so(loaded, monkeypatch):
    monkeypatch.setattr(region, "_MOST_TRIALS", 0)
    monkeypatch.setattr(region, "_LARGE_GAIN", region._SMALL_GAIN)
    scan = loaded(LHCB).scan("gamma", at=[120], toys=300, **METHOD)
    assert "region-search-unfinished" in codes(scan) and not scan.is_valid


def test_a_flat_direction_has_a_region_only_at_the_full_level(write):
    combination = model(write, "{mu: {}, a: {}, b: {}}", ("mu", 0, 1), ("a + b", 0, 1))
    with pytest.raises(combiner.InputError, match=r"do not determine a and b.*full_level=True"):
        combination.scan("mu", at=[1], toys=300, **METHOD)
    scan = combination.scan("mu", at=[1], toys=2000, full_level=True, **METHOD)
    assert scan.plugin.p_value[0] == pytest.approx(np.exp(-0.5), abs=0.035)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("lhcb_hhpi0_2022", {"toys": 100, **METHOD}, "at most 4 free parameters.*Use Plugin"),
        (LHCB, METHOD, "needs toys"),
        (LHCB, {"toys": 100, "full_level": True}, "is for Feldman-Cousins"),
        (LHCB, {"toys": 100, "beta": 0.01, **METHOD}, "is for Berger-Boos"),
    ],
)
def test_what_does_not_suit_the_method_is_refused(loaded, target, options, message):
    with pytest.raises(combiner.InputError, match=message):
        loaded(target).scan("gamma", **options)


def test_the_command(run):
    options = ["--at", "80", "--toys", 300, "--method", "feldman-cousins", "--full-level", "--json", "-"]
    toys = json.loads(run("scan", LHCB, "--var", "gamma", *options).stdout)["plugin"]
    assert (toys["method"], toys["region"]["full_level"]) == ("feldman-cousins", True)
    assert toys["region"]["points"]["gamma"] == [80]
