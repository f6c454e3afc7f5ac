"""Posteriors that are known exactly. The tolerances are about four Monte Carlo errors."""

import numpy as np
import pytest
from helpers import ONE_SIGMA, ends, model
from scipy import stats

import combiner

QUICK = {"draws": 9600, "ess": 1000, "jobs": 1}


def sample(combination, *variables, **options):
    posterior = combination.sample(*variables, **QUICK | options)
    assert posterior.converged
    return posterior


@pytest.mark.slow
def test_correlated_gaussians_and_their_sum(write):
    both = model(write, "{a: {}, b: {}}", ("a + b", 3, 0.1), ("a - b", 1, 2))
    posterior = sample(both, "a", "a + b")
    assert ends(posterior.intervals) == pytest.approx([1, 3], abs=0.1)
    assert posterior.marginals["a + b"].quartiles == pytest.approx(stats.norm(3, 0.1).ppf([0.25, 0.5, 0.75]), abs=0.006)
    assert posterior.best == pytest.approx((2, 3), rel=0.15)
    joint = posterior.joint
    cell = np.diff(joint.grid[0])[0] * np.diff(joint.grid[1])[0]
    assert (joint.density > joint.heights[0]).sum() * cell == pytest.approx(np.pi * 2.296 * 0.1, rel=0.06)


@pytest.mark.slow
def test_a_limit_cuts_the_posterior(write):
    posterior = sample(model(write, "{a: {limits: [0, null]}}", ("a", -1, 1)), "a", cl=0.9)
    (piece,) = posterior.intervals
    assert (piece.lower, piece.best, piece.at_limit) == (0, 0, (True, False))
    assert piece.upper == pytest.approx(stats.truncnorm(1, np.inf, -1).ppf(0.9), abs=0.05)
    assert posterior.draws["a"].min() >= 0


@pytest.mark.slow
def test_distant_modes_are_weighed_by_their_volume(write):
    """The two minima are equally deep. That at -10 is three times narrower, in a and in b."""
    slope = "(2 - sign(a))"
    theories = ((f"(abs(a) - 10)*{slope}", 0, 0.003), (f"b*{slope}", 0, 1))
    posterior = sample(model(write, "{a: {range: [-20, 20]}, b: {}}", *theories), "a", cl=0.99)
    assert (posterior.draws["a"] < 0).mean() == pytest.approx(0.1, abs=0.015)
    assert [piece.best for piece in posterior.intervals] == pytest.approx([-10, 10], abs=0.001)


@pytest.mark.slow
def test_an_angle_wraps(write):
    angle = model(write, "{t: {unit: deg}}", ("cos(t - 2*deg)", 1, 0.1), ("sin(t - 2*deg)", 0, 0.1))
    posterior = sample(angle, "t")
    assert ends(posterior.intervals) == pytest.approx([2 - 5.74, 2 + 5.74], abs=0.6)
    assert posterior.quartiles == pytest.approx([2 - 3.87, 2, 2 + 3.87], abs=0.4)


@pytest.fixture
def ambiguous(write):
    theories = ("cos(2*t - 80*deg)", 1, 0.1), ("sin(2*t - 80*deg)", 0, 0.1)
    return model(write, "{t: {unit: deg, range: [0, 180]}}", *theories)


@pytest.mark.slow
def test_copies_are_folded(ambiguous):
    posterior = sample(ambiguous, "t")
    assert ends(posterior.intervals) == pytest.approx([40 - 2.87, 40 + 2.87], abs=0.3)
    assert (posterior.ambiguities, posterior.marginals["t"].period) == ((("t",),), 180)


@pytest.mark.slow
def test_a_prior_that_tells_copies_apart_keeps_them_apart(ambiguous):
    posterior = sample(ambiguous, "t", prior={"t": "2 - cos(t - 40*deg)"})
    assert posterior.ambiguities == ()
    assert posterior.best[0] == pytest.approx(220, abs=0.6)
    assert (np.cos(np.radians(posterior.draws["t"] - 40)) > 0).mean() == pytest.approx(0.25, abs=0.025)


@pytest.mark.slow
@pytest.mark.parametrize(("centre", "width"), [(3, 1), (100, 1), (0.5, 1e-4)])
def test_a_gaussian_prior_acts_as_a_measurement(write, centre, width):
    posterior = sample(model(write, "{a: {}}", ("a", 0, 1)), "a", prior={"a": f"exp(-((a - {centre})/{width})**2/2)"})
    variance = 1 / (1 + width**-2)
    exact = stats.norm(centre * variance / width**2, variance**0.5)
    assert exact.cdf(posterior.quartiles) == pytest.approx([0.25, 0.5, 0.75], abs=0.025)


@pytest.mark.slow
def test_a_count_with_jeffreys_prior_gives_a_gamma_distribution(write):
    text = "parameters: {s: {limits: [0, null], prior: 1/sqrt(s)}}\nobservables: {n: {count: 3, theory: s}}"
    posterior = sample(combiner.load(write(text)), "s")
    assert stats.gamma(3.5).cdf(posterior.quartiles) == pytest.approx([0.25, 0.5, 0.75], abs=0.025)


@pytest.mark.slow
def test_a_flat_posterior_has_quartiles_but_no_firm_interval(write):
    posterior = sample(model(write, "{a: {limits: [0, 1]}, b: {}}", ("a + b", 0, 1)), "a")
    assert posterior.quartiles == pytest.approx([0.25, 0.5, 0.75], abs=0.025)
    assert np.diff(ends(posterior.intervals))[::2].sum() == pytest.approx(ONE_SIGMA, abs=0.03)
    assert {"flat-direction", "uncertain-ends"} <= set(posterior.warning_codes)


@pytest.mark.slow
def test_a_normalisation_of_twenty_percent(write):
    """With y = x f(theta) measured, a flat prior in x gives theta the weight 1/f."""
    errors = "{stat: 10%, norm: 20%}"
    observables = f"{{a: {{value: 1.0, errors: {errors}, theory: x}}, b: {{value: 1.5, errors: {errors}, theory: x}}}}"
    peelle = combiner.load(write(f"multiplicative: [norm]\nparameters: {{x: {{}}}}\nobservables: {observables}"))
    posterior = sample(peelle, "x")
    theta, x = np.linspace(-6, 6, 1201)[:, None], np.linspace(0, 5, 2001)
    y = x * np.where(theta > 0, 1.2**theta, 0.8**-theta)  # between -1 and 1, within 0.3% of the smooth factor
    weights = np.exp(-(theta**2 + ((y - 1) / 0.1) ** 2 + ((y - 1.5) / 0.15) ** 2) / 2).sum(axis=0).cumsum()
    assert np.interp(posterior.quartiles, x, weights / weights[-1]) == pytest.approx([0.25, 0.5, 0.75], abs=0.025)
    assert posterior.priors["theta_norm"] == "the Gaussian constraint of a normalisation"


@pytest.mark.slow
def test_a_one_sided_error_gives_an_exponential(write):
    posterior = sample(model(write, "{a: {}}", ("a", 3, "[+0.5, -0]")), "a")
    assert stats.expon(3, 1).cdf(posterior.quartiles) == pytest.approx([0.25, 0.5, 0.75], abs=0.025)


@pytest.mark.slow
def test_belle_2012_agrees_with_exact_integration(loaded):
    posterior = sample(loaded("belle/b_dk_kspipi_2012"), "gamma", draws=20_000)
    assert posterior.best[0] == pytest.approx(77.1, abs=1.5)
    assert ends(posterior.intervals) == pytest.approx([60.5, 93.8], abs=1.5)
    assert ends(posterior.intervals, 0.9545) == pytest.approx([42.5, 111.8], abs=1.5)


@pytest.mark.slow
def test_six_minima_get_their_weights(loaded):
    posterior = loaded("lhcb_hhpi0_2022").sample("gamma", draws=15_000, jobs=1)
    assert (posterior.draws["gamma"] < 90).mean() == pytest.approx(0.375, abs=0.03)
    assert (posterior.draws["r_B_Dpi"] > 0.02).mean() == pytest.approx(0.105, abs=0.03)
