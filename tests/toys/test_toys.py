"""Plugin, Berger-Boos, CLs, coverage and the goodness of fit, against closed forms and another program's p-values."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import ONE_SIGMA, TWO_SIGMA, ends, model, planned
from scipy import stats

import combiner
from combiner.engine.solver import StoppingRule
from combiner.minima.search import Minima
from combiner.profiles.constraint import make_variable
from combiner.settings import Settings
from combiner.toys.counting import ToyCounter, binomial_fraction
from combiner.toys.p_values import _nuisance_point
from combiner.toys.planner import ToyPlanner
from combiner.toys.runner import open_runner

POSITIVE = "{limits: [0, null]}"


def test_toys_are_thrown_at_the_tested_point(gaussian):
    toys = combiner.load(gaussian(0, 1)).scan("mu", at=[0, 2, 9], toys=40_000).plugin
    assert toys.p_value == pytest.approx([1, 0.0455, 0], abs=0.003)
    assert toys.error[1] == pytest.approx(math.sqrt(0.0455 * 0.9545 / 40_000), rel=0.05)
    assert (toys.error > 0).all()
    assert (toys.toys.tolist(), toys.failed.tolist()) == ([40_000] * 3, [0] * 3)
    assert toys.histogram[1, :4].sum() / 40_000 == pytest.approx(ONE_SIGMA, abs=0.008)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["plugin", "berger-boos"])
def test_the_level_holds_with_toys(gaussian, method):
    beta = {"beta": 1e-5} if method == "berger-boos" else {}
    scan = combiner.load(gaussian(0, 1)).scan(
        "mu", toys=20_000, cl=[0.9, 0.95, 0.68], method=method, search="local", **beta
    )
    for cl, half_width in ((0.9, 1.645), (0.95, 1.960), (0.68, 0.994)):
        assert ends(scan.plugin.intervals, cl) == pytest.approx([-half_width, half_width], abs=0.035)


@pytest.mark.slow
def test_toys_at_a_boundary_count(gaussian):
    scan = combiner.load(gaussian(-0.5, 1, declaration=POSITIVE)).scan(
        "mu", toys=40_000, cl=[ONE_SIGMA, 0.9], search="local"
    )
    one, ninety = scan.plugin.intervals
    assert (one.lower, one.at_limit, ninety.lower) == (0, (True, False), 0)
    assert (one.upper, ninety.upper) == pytest.approx((0.564, 1.184), abs=0.02)
    assert [piece.upper for piece in scan.intervals] == pytest.approx([0.618, 1.219], abs=1e-3)
    assert scan.plugin.p_value[0] == 1


@pytest.mark.slow
def test_ends_lie_between_their_points_and_their_errors_are_honest(gaussian):
    combination, pulls = combiner.load(gaussian(0, 1)), []
    for seed in range(8):
        scan = combination.scan(
            "mu", range=(-1.5, 1.5), points=11, toys=10_000, cl=ONE_SIGMA, seed=seed, search="local"
        )
        (piece,) = scan.plugin.intervals
        assert (piece.lower, piece.upper) == pytest.approx((-1, 1), abs=0.03)
        pulls += [(piece.lower + 1) / piece.errors[0], (piece.upper - 1) / piece.errors[1]]
    assert 0.5 < np.std(pulls) < 1.6


@pytest.mark.slow
def test_noise_on_a_dense_grid_makes_no_extra_pieces(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan(
        "mu", range=(-1.3, 1.3), points=131, toys=500, cl=ONE_SIGMA, search="local"
    )
    assert ends(scan.plugin.intervals) == pytest.approx([-1, 1], abs=0.06)


def test_a_piece_is_followed_beyond_the_range_but_not_beyond_listed_values(gaussian):
    combination = combiner.load(gaussian(65, 5))
    scan = combination.scan("mu", range=(62, 90), points=15, toys=5000, search="local")
    assert ends(scan.plugin.intervals) == pytest.approx([60, 70], abs=0.3)
    assert ends(scan.plugin.intervals, TWO_SIGMA) == pytest.approx([55, 75], abs=0.5)
    assert len(scan.plugin.p_value) == 15
    assert scan.plugin.beyond.values.min() < 55
    listed = combination.scan("mu", at=[62, 69, 71], toys=5000, cl=ONE_SIGMA)
    assert ends(listed.plugin.intervals) == [None, pytest.approx(70, abs=0.3)]
    assert listed.plugin.intervals[0].unresolved == (True, False)
    assert any("shown as '?'" in remark for remark in listed.remarks)


@pytest.mark.slow
@pytest.mark.parametrize("grid", [{}, {"range": (0, 360), "points": 73}])
def test_toys_across_the_seam(write, grid):
    text = "parameters: {phi: {unit: deg}}\nobservables: {a: {value: 358, unit: deg, errors: {e: 10}, theory: phi}}"
    scan = combiner.load(write(text)).scan("phi", toys=4000, search="local", cl=ONE_SIGMA, **grid)
    assert ends(scan.plugin.intervals) == pytest.approx([348, 368], abs=0.6)


def test_toys_follow_correlations_and_split_errors(write):
    path = write("""
        parameters: {a: {}, b: {}}
        observables:
          x: {value: 1, errors: {e: [3, -1]}, theory: a}
          y: {value: 2, errors: {e: 2}, theory: b}
        correlations: {e: [[1, 0.6], [1]]}
        """)
    for rule, sides in (("mean", [-2, 2]), ("split", [-3, 1])):
        fitter, ensemble = planned(combiner.load(path, asymmetric=rule), "a", 1)
        thrown = fitter.throw(ensemble, 0, 40_000) - [1, 2]
        # Under split, theory that lies one upward error above the observed value is one sigma away.
        assert np.percentile(thrown[:, 0], [15.87, 84.13]) == pytest.approx(sides, abs=0.06)
        assert stats.spearmanr(thrown).statistic == pytest.approx(6 / math.pi * math.asin(0.3), abs=0.01)


@pytest.mark.slow
def test_toys_in_two_variables_and_in_a_derived_one(write):
    combination = model(write, "{a: {}, b: {}, c: {}}", ("a", 0, 1), ("b", 0, 1), ("a + c", 1, 1))
    plane = combination.scan("a", "b", range=[(-2, 2), (0, 1)], points=[3, 2], toys=4000)
    assert plane.plugin.p_value.shape == (3, 2)
    assert plane.plugin.p_value == pytest.approx(plane.p_value, abs=0.025)
    derived = combination.scan("a + b", at=[1, 2.5], toys=2000, search="local")
    assert derived.plugin.p_value == pytest.approx(2 * stats.norm.sf(np.array([1, 2.5]) / math.sqrt(2)), abs=0.035)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "gamma", "prob", "plugin", "theirs"),
    [
        (
            "belle/b_dk_kspipipi0_2019",
            [-5, 20, 45, 86],
            [0.281, 0.244, 0.098, 0.210],
            [0.399, 0.353, 0.164, 0.299],
            10_000,
        ),
        ("belle_multibody_2019", [50, 61, 89], [0.095, 0.318, 0.323], [0.135, 0.376, 0.377], 10_000),
        ("lhcb_hhpi0_2022", [20, 60, 90, 120], [0.030, 0.220, 0.009, 0.667], [0.045, 0.305, 0.023, 0.799], 4000),
    ],
)
def test_plugin_p_values_agree_with_an_independent_program(averaged, target, gamma, prob, plugin, theirs):
    scan, plugin = averaged(target).scan("gamma", at=gamma, toys=4000), np.array(plugin)
    assert scan.p_value == pytest.approx(prob, abs=0.001)
    assert (np.abs(scan.plugin.p_value - plugin) < 3 * np.sqrt(plugin * (1 - plugin) * (1 / 4000 + 1 / theirs))).all()
    assert not scan.plugin.failed.any()


def test_local_fits_miss_minima_as_documented(loaded):
    assert loaded("lhcb_hhpi0_2022").scan("gamma", at=[60], toys=4000, search="local").plugin.p_value[
        0
    ] == pytest.approx(0.18, abs=0.025)


@pytest.mark.slow
def test_a_toy_depends_only_on_the_seed_the_value_and_its_number(loaded):
    fitter, ensemble = planned(loaded("lhcb_hhpi0_2022"), "gamma", 60)
    pieces = [fitter.statistics(ensemble, first, count) for first, count in ((0, 1), (1, 262), (263, 137))]
    assert np.array_equal(np.concatenate(pieces), fitter.statistics(ensemble, 0, 400))
    one = combiner.load("lhcb_hhpi0_2022").scan("gamma", at=[60], toys=700, jobs=1, seed=4).plugin
    two = (
        combiner.load("lhcb_hhpi0_2022")
        .scan("gamma", range=(0, 180), points=4, toys=700, jobs=2, seed=4, cl=0.999)
        .plugin
    )
    other = combiner.load("lhcb_hhpi0_2022").scan("gamma", at=[60], toys=700, seed=5).plugin
    assert np.array_equal(one.histogram[0], two.histogram[1])
    assert one.p_value[0] == two.p_value[1]
    assert not np.array_equal(one.histogram, other.histogram)


def test_failed_fits_are_counted_and_p_comes_from_the_rest(gaussian):
    ensemble = planned(combiner.load(gaussian(0, 1)), "mu", 2)[1]
    statistics = np.r_[np.full(50, np.nan), np.full(95, 5.0), np.zeros(855)]
    counter = ToyCounter(1, [(0, ensemble, statistics[:500], None), (0, ensemble, statistics[500:], None)])
    assert (counter.failed[0], counter.toys[0], binomial_fraction(counter.above, counter.toys)[0][0]) == (50, 950, 0.1)


def test_fits_that_do_not_converge_are_retried_and_then_counted(loaded):
    fitter, ensemble = planned(loaded("lhcb_hhpi0_2022"), "gamma", 60)
    failures = {}
    for tolerance, iterations in ((1e-4, 5), (1e-300, 1)):
        minimiser = replace(fitter.minimiser, stopping=StoppingRule(tolerance, iterations))
        starved = replace(fitter, search="local", minimiser=minimiser)
        with open_runner(1000, Settings(), "", {}, {}) as runner:
            counter = ToyCounter(1, runner.run(starved, [ensemble], 1, "Toys"))
        assert counter.failed[0] + counter.toys[0] == 1000
        failures[iterations] = int(counter.failed[0])
    assert failures[5] == 0 < failures[1]


def test_too_few_toys_draw_a_warning_and_no_interval(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan("mu", toys=100, cl=[ONE_SIGMA, 0.9973])
    assert {piece.cl for piece in scan.plugin.intervals} == {ONE_SIGMA}
    assert any("too few for 99.73% CL" in warning for warning in scan.warnings)


def test_the_goodness_of_fit_from_toys(write):
    fit = model(write, "{a: {}}", ("a", 0, 1), ("a", 1, 1), ("a", 2.5, 1)).fit(toys=20_000)
    assert fit.goodness.p_value == pytest.approx(fit.p_value, abs=3 * fit.goodness.error)
    assert "From 20,000 toys" in str(fit)


@pytest.mark.slow
def test_plugin_covers_at_a_boundary_where_prob_overcovers(gaussian):
    combination = combiner.load(gaussian(0, 1, declaration=POSITIVE))
    result = combination.coverage(
        "mu", truth={"mu": 0.3}, experiments=2000, toys=400, cl=[ONE_SIGMA, 0.9], search="local"
    )
    rates = {(rate.method, rate.cl): rate for rate in result.rates}
    for cl in (ONE_SIGMA, 0.9):
        assert rates["plugin", cl].coverage == pytest.approx(cl, abs=3 * rates["plugin", cl].error)
    # Prob holds mu = 0.3 for measured values from (mu^2 - 1)/(2 mu) to mu + 1.
    exact = stats.norm.cdf(1) - stats.norm.cdf((0.09 - 1) / 0.6 - 0.3)
    assert rates["prob", ONE_SIGMA].coverage == pytest.approx(exact, abs=3 * rates["prob", ONE_SIGMA].error)


def test_berger_boos_takes_the_worst_nuisance_value(write):
    # Tested at d = 0, the statistic is y^2, plus x^2 where x < 0. That is most often at r = 0, in half of the toys.
    combination = model(write, "{r: {limits: [0, null]}, d: {unit: deg}}", ("r*cos(d)", 2.2, 1), ("r*sin(d)", 1.5, 1))
    plugin = combination.scan("d", at=[0], toys=4000).plugin
    worst = combination.scan("d", at=[0], toys=4000, method="berger-boos", beta=0.01, nuisance_points=10).plugin
    assert plugin.p_value[0] == pytest.approx(stats.chi2.sf(2.25, 1), abs=0.02)
    assert worst.p_value[0] == pytest.approx(stats.chi2.sf(2.25, [1, 2]).mean() + 0.01, abs=0.02)


@pytest.mark.slow
def test_cls_gives_the_textbook_limit_and_bands(gaussian):
    limit = combiner.load(gaussian(0, 1, declaration=POSITIVE)).limit("mu", toys=40_000, search="local")
    assert limit.observed.value == pytest.approx(1.96, abs=0.03)
    for sigma, bound in zip(limit.sigmas, limit.expected, strict=True):
        assert bound.value == pytest.approx(
            stats.norm.isf(0.05 * stats.norm.cdf(sigma)) + sigma, abs=0.03 + 3 * bound.error
        )


@pytest.mark.slow
@pytest.mark.parametrize("value", [-1, 1.5])
def test_cls_after_a_deficit_or_an_excess(gaussian, value):
    limit = combiner.load(gaussian(value, 1, declaration=POSITIVE)).limit("mu", toys=20_000, cl=0.9, search="local")
    assert limit.observed.value == pytest.approx(value + stats.norm.isf(0.1 * stats.norm.cdf(value)), abs=0.05)


def test_cls_needs_a_limit(gaussian):
    with pytest.raises(combiner.InputError, match="lower limit"):
        combiner.load(gaussian(0, 1)).limit("mu", toys=10)


@pytest.mark.slow
def test_no_end_is_quoted_from_toys_that_were_thrown_far_from_it(loaded, gaussian):
    turned = loaded("belle_multibody_2019").scan("gamma", at=[70, 80, 430], toys=300, cl=ONE_SIGMA)
    far = combiner.load(gaussian(0, 1)).scan("mu", at=[-50, 50], toys=300, cl=ONE_SIGMA)
    assert ends(turned.plugin.intervals) == ends(far.plugin.intervals) == [None, None]
    followed = combiner.load(gaussian(0, 1)).scan("mu", range=(-50, 50), points=2, toys=4000, cl=ONE_SIGMA).plugin
    assert ends(followed.intervals) == pytest.approx([-1, 1], abs=0.06)
    assert np.abs(followed.beyond.values).max() <= 2


def test_berger_boos_leaves_the_profiled_point_where_a_derived_variable_cannot_be_held_far_out():
    observables = {
        "x": {"value": "1 ± 0.6", "theory": "a*b"},
        "y": {"value": "1.2 ± 0.4", "theory": "b"},
        "z": {"value": "0.5 ± 0.7", "theory": "a"},
    }
    mode = combiner.Measurement("m", parameters={"a": {"limits": [0, None]}, "b": {}}, observables=observables)
    minima = Minima(combiner.load(mode).model, Settings())
    planner = ToyPlanner(minima, [make_variable(minima, "a*b")])
    profiled = planner.profile([0.2])
    edges = np.array([_nuisance_point(planner, profiled, 0.001, number) for number in range(3, 20, 2)])
    assert edges.prod(axis=1) == pytest.approx(0.2, abs=1e-5)
    assert (minima.chi2_at(edges) > profiled.chi2[0] + 2).all()


@pytest.mark.parametrize(("value", "error"), [(10973731.568157, 1.2e-5), (1.00115965218059, 1.3e-13)])
def test_a_value_that_is_measured_to_more_than_twelve_digits(gaussian, value, error):
    scan = combiner.load(gaussian(value, error)).scan("mu", toys=1000, cl=ONE_SIGMA, search="local")
    assert (np.array(ends(scan.intervals)) - value) / error == pytest.approx([-1, 1], abs=0.02)
    assert (np.array(ends(scan.plugin.intervals)) - value) / error == pytest.approx([-1, 1], abs=0.1)
