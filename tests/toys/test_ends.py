"""The ends of intervals and limits from toys are where their errors say, on any grid."""

import math

import numpy as np
import pytest
from helpers import ONE_SIGMA, ROOT, TWO_SIGMA, ends, model
from scipy import stats

import combiner
from combiner.analyses.scan import plugin
from combiner.toys.brackets import roundest
from combiner.toys.counting import EDGES
from combiner.toys.p_values import ToyCounts

POSITIVE = "{limits: [0, null]}"


def codes(result):
    return {getattr(warning, "code", None) for warning in result.warnings}


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import toy_ends

    return toy_ends


@pytest.fixture
def with_p(monkeypatch):
    """with_p(function, seed) draws each point's count from a known p, instead of fitting toys."""

    def with_p(function, seed=0):
        def toy_points(planner, runner, method, values, known):
            rng = np.random.default_rng([planner.minima.settings.seed + seed, *values[:, 0].view(np.uint64).tolist()])
            toys = np.full(len(values), runner.toys)
            above = rng.binomial(toys, [function(value) for value in values[:, 0]])
            bounds = np.column_stack([above / toys] * 2)
            return ToyCounts(values, above, toys, 0 * toys, toys, np.zeros((len(values), len(EDGES)), int), bounds)

        monkeypatch.setattr(plugin, "toy_points", toy_points)

    return with_p


def test_the_exact_ends_are_the_known_ones(study):
    alpha = 2 * stats.norm.sf(1)
    assert study.exact_ends(-2, alpha) == pytest.approx((0, 0.0691), abs=1e-4)
    assert study.exact_ends(-2, 0.1) == pytest.approx((0, 0.4016), abs=1e-4)
    assert study.exact_ends(0.5, alpha) == pytest.approx((0.0247, 1.5), abs=1e-4)


@pytest.mark.slow
def test_ends_differ_from_feldman_and_cousins_by_their_errors(study):
    pulls = []
    for seed, measured in enumerate(study.MEASURED):
        pulls += study.pulls(measured, [seed], study.TOYS, **study.GRIDS["default"])[0]
        pulls += study.pulls(measured, [seed + 4], study.TOYS, **study.GRIDS["coarse"])[0]
    assert np.abs(pulls).max() < 4
    assert 0.6 < np.sqrt(np.mean(np.square(pulls))) < 1.5


@pytest.mark.slow
def test_an_end_beside_a_limit_has_no_bias_and_a_true_error(study, gaussian, with_p):
    combination, pulls = combiner.load(gaussian(-2, 1, declaration=POSITIVE), starts=16), []
    for seed in range(40):
        with_p(lambda mu: study.exact_p(mu, -2), seed)
        (piece,) = combination.scan("mu", range=(0, 0.5), points=11, toys=4000, cl=ONE_SIGMA).plugin.intervals
        pulls.append((piece.upper - 0.0691) / piece.errors[1])
    assert abs(np.mean(pulls)) < 3 / math.sqrt(40)
    assert 0.7 < np.std(pulls) < 1.3


def count_p(signal, background, seen):
    """Feldman and Cousins's p for a count."""
    n = np.arange(100)
    chance = stats.poisson.logpmf(n, max(signal + background, 1e-12))
    statistic = stats.poisson.logpmf(n, np.maximum(n, background)) - chance
    return min(1.0, np.exp(chance)[statistic >= statistic[seen] - 1e-9].sum())


def count(write, background, seen):
    return combiner.load(
        write(f"parameters: {{s: {POSITIVE}}}\nobservables: {{n: {{count: {seen}, theory: s + {background}}}}}")
    )


@pytest.mark.slow
def test_a_tooth_of_the_saw_is_a_second_piece(write):
    scan = count(write, 6, 1).scan("s", toys=20_000, cl=0.9, search="local")
    first, second = scan.plugin.intervals
    assert first.upper == pytest.approx(0.788, abs=0.01)
    assert abs(second.lower - 0.908) < 3 * second.errors[0] < 0.15
    assert second.upper == pytest.approx(1.088, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("grid", [{}, {"range": (0, 6), "points": 4}])
@pytest.mark.parametrize(("background", "seen", "cl"), [(6, 1, 0.9), (3, 0, 0.9), (8, 3, 0.95), (2.5, 5, ONE_SIGMA)])
def test_teeth_between_the_points_are_found(write, with_p, grid, background, seen, cl):
    with_p(lambda signal: count_p(signal, background, seen))
    scan = count(write, background, seen).scan("s", toys=10**7, cl=cl, starts=16, **grid)
    signals = np.arange(0, 7, 0.005)
    inside = np.r_[False, [count_p(signal, background, seen) >= 1 - cl for signal in signals]]
    assert ends(scan.plugin.intervals, cl) == pytest.approx(signals[np.diff(inside)], abs=0.01)


def test_a_point_exactly_at_the_level_brackets_its_end(gaussian, monkeypatch):
    def toy_points(planner, runner, method, values, known):
        above, toys = np.rint(2000 * stats.norm.sf(abs(values[:, 0]))).astype(int), np.full(len(values), 1000)
        histogram, bounds = np.zeros((len(values), len(EDGES)), int), np.column_stack([above / toys] * 2)
        return ToyCounts(values, above, toys, 0 * toys, toys, histogram, bounds)

    monkeypatch.setattr(plugin, "toy_points", toy_points)
    at = [-1.8, -1.645, -1.5, 1.5, 1.645, 1.8]
    scan = combiner.load(gaussian(0, 1)).scan("mu", at=at, toys=1000, cl=0.9)
    assert ends(scan.plugin.intervals, 0.9) == pytest.approx([-1.645, 1.645], abs=1e-4)


@pytest.mark.slow
def test_an_end_beside_a_limit_on_a_coarse_grid(gaussian):
    scan = combiner.load(gaussian(-2, 1, declaration=POSITIVE)).scan(
        "mu", range=(0, 5), points=21, toys=40_000, cl=[ONE_SIGMA, 0.9], search="local"
    )
    for piece, right, most in zip(scan.plugin.intervals, (0.0691, 0.4016), (0.002, 0.006), strict=True):
        assert abs(piece.upper - right) < 3 * piece.errors[1] < 3 * most
    assert len(scan.plugin.beyond.values) <= 12


@pytest.mark.slow
@pytest.mark.parametrize("grid", [{}, {"range": (0, 12), "points": 3}])
def test_an_end_at_which_p_jumps(write, with_p, grid):
    # One count with no background, as in Feldman and Cousins's table IV, seen through a Gaussian's smooth profile.
    with_p(lambda mu: count_p(mu, 0, 1))
    combination = model(write, f"{{mu: {POSITIVE}}}", ("2*sqrt(mu + 0.1)", 2 * math.sqrt(1.1), 1))
    for seed in range(3):
        (piece,) = combination.scan("mu", toys=100_000, cl=0.9, seed=seed, starts=16, **grid).plugin.intervals
        assert abs(piece.lower - 0.1054) < 3.5 * piece.errors[0] < 0.01
        assert abs(piece.upper - 4.3574) < 3.5 * piece.errors[1] < 0.05


def test_the_error_covers_a_plateau_at_the_level(gaussian, with_p):
    with_p(lambda mu: 2 * stats.norm.sf(min(abs(mu), 1) + max(abs(mu) - 1.6, 0)))
    (piece,) = combiner.load(gaussian(0, 1)).scan("mu", toys=10_000, cl=ONE_SIGMA).plugin.intervals
    assert min(piece.errors) > 0.08


def test_a_piece_that_only_the_toys_allow_is_found_between_two_points(write, with_p):
    # Prob has a second minimum at 2.2 sigma, where the toys' significance is 0.8 times as large.
    combination = model(write, "{a: {}}", ("a**2", 25, 2), ("a", 5, 10 / 2.2))
    with_p(lambda a: 2 * stats.norm.sf(0.8 * math.hypot((a * a - 25) / 2, (a - 5) * 0.22)))
    scan = combination.scan("a", range=(-9, 9), points=4, toys=10_000, cl=TWO_SIGMA)
    assert len(scan.intervals) == 1
    assert ends(scan.plugin.intervals, TWO_SIGMA) == pytest.approx([-5.21, -4.74, 4.47, 5.48], abs=0.04)


@pytest.mark.slow
def test_a_coarse_grid_makes_no_spurious_piece(loaded):
    scan = loaded("lhcb_hhpi0_2022").scan("gamma", range=(0, 180), points=7, toys=1000)
    one, low, high = scan.plugin.intervals
    assert (one.cl, low.cl) == (ONE_SIGMA, TWO_SIGMA)
    assert abs(one.lower - 104.6) < 3 * one.errors[0] < 3
    assert abs(high.upper - 163.4) < 3 * high.errors[1] < 3
    # At gamma = 60, p is 0.31.
    assert "whether a sub-interval or a gap lies there" in str(scan)
    assert not scan.warnings


@pytest.mark.parametrize(
    ("target", "name", "at"),
    [("lhcb_hhpi0_2022", "gamma", [60, 130]), ("belle/b_dk_kspipipi0_2019", "r_B_DK", [0.34, 0.9])],
)
def test_listed_values_that_are_far_apart_give_no_end(loaded, target, name, at):
    scan = loaded(target).scan(name, at=at, toys=300)
    assert {end for piece in scan.plugin.intervals for end in (piece.lower, piece.upper)} == {None}
    assert "[?, ?]" in str(scan) and "points are added to find it" in str(scan)
    assert scan.is_valid


def test_an_end_that_the_search_does_not_find_is_a_failure(gaussian, monkeypatch):
    monkeypatch.setattr("combiner.toys.rounds.MOST_ROUNDS", 0)
    scan = combiner.load(gaussian(0, 1)).scan("mu", range=(-5, 5), points=3, toys=300)
    assert "toy-end-unresolved" in codes(scan) and not scan.is_valid


def test_the_error_between_listed_values_covers_the_interpolation(gaussian):
    scan = combiner.load(gaussian(-2, 1, declaration=POSITIVE)).scan(
        "mu", at=[0, 0.25], toys=40_000, cl=ONE_SIGMA, search="local"
    )
    (piece,) = scan.plugin.intervals
    assert abs(piece.upper - 0.0691) < piece.errors[1] < 0.25 / math.sqrt(12) + 1e-3


@pytest.mark.slow
def test_toys_reach_the_edge_of_a_derived_quantity(write):
    scan = model(write, "{a: {}}", ("a", 0.5, 1)).scan("a**2", toys=1000, cl=ONE_SIGMA, search="local")
    (piece,) = scan.plugin.intervals
    assert (piece.lower, piece.at_limit[0]) == (0, True)


def test_added_points_are_round_and_come_from_the_store_on_a_rerun(gaussian, tmp_path):
    def scan():
        options = {"range": (0, 6), "points": 3, "toys": 2000, "search": "local", "store": tmp_path / "toys"}
        return combiner.load(gaussian(3, 1, declaration=POSITIVE)).scan("mu", **options).plugin

    first, saved = scan(), sorted((tmp_path / "toys").rglob("*"))
    assert first.beyond.values.tolist() == first.beyond.values.round(3).tolist()
    assert scan().intervals == first.intervals
    assert sorted((tmp_path / "toys").rglob("*")) == saved
    assert [roundest(0.0672, 0.0713), roundest(104.2, 104.9), roundest(-3e-9, 1e-9)] == [0.07, 104.5, 0]


@pytest.mark.slow
def test_cls_on_a_coarse_grid(write):
    # CLs is far from straight in r. The limit on r**4 is the textbook 1.96.
    combination = model(write, f"{{r: {POSITIVE}}}", ("r**4", 0, 1))
    limit = combination.limit("r", range=(0, 3), points=3, toys=4000, search="local")
    assert abs(limit.observed.value - 1.96**0.25) < 3 * limit.observed.error < 0.05
    listed = combination.limit("r", at=[0, 1.5, 3], toys=1000, search="local")
    assert listed.observed.value is None
    assert "not bracketed" in str(listed) and listed.remarks


@pytest.mark.slow
def test_the_error_of_an_expected_limit_includes_that_of_its_quantile(gaussian):
    combination, options = combiner.load(gaussian(0, 1, declaration=POSITIVE)), {"search": "local", "starts": 16}
    bounds = [
        combination.limit("mu", at=[3.55, 3.75], toys=4000, seed=seed, **options).expected[-1] for seed in range(12)
    ]
    # The quantile alone has the error sqrt(q (1 - q) / 4000) / phi(2) = 0.044 at each point.
    assert 0.035 < np.median([bound.error for bound in bounds if bound.error]) < 0.06
