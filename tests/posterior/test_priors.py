"""Priors that are refused, and posteriors that cannot be normalised."""

import pytest
from helpers import model

import combiner
from combiner import FitError, InputError
from combiner.posterior.density import Density
from combiner.posterior.priors import read_priors
from combiner.posterior.tails import check_tails

POSITIVE = "{limits: [0, null]}"


def tails(combination, **priors):
    minima = combination._context({}).minima
    return [notice.code for notice in check_tails(Density(minima, read_priors(combination.model, priors)))]


IMPROPER = {
    "a flat direction": ("{a: {}, b: {}}", [("a + b", 1, 0.1)], {}, "a goes to infinity and b"),
    "a prior on one of three": ("{a: {}, b: {}, c: {}}", [("a + b + c", 1, 0.1)], {"a": "exp(-a**2)"}, "as b goes"),
    "a ridge": (f"{{r: {POSITIVE}, k: {{limits: [0, 1]}}}}", [("r*k", 0.1, 0.02)], {}, "as r goes to infinity\\."),
    "a plateau": (f"{{r: {POSITIVE}}}", [("2*r/(1 + r**2)", 0.3, 0.1)], {}, "as r goes to infinity"),
    "a plateau on one side": ("{a: {}}", [("exp(a)", 3, 1)], {}, "as a goes to minus infinity"),
    "a pole at a limit": (f"{{r: {POSITIVE}}}", [("r", 4, 1)], {"r": "1/r"}, "as r goes to 0"),
    "a pole inside": ("{a: {}}", [("a", 4, 1)], {"a": "1/abs(a - 3)"}, "as a goes to 3"),
    "a pole of an angle": ("{t: {unit: deg}}", [("cos(t)", 0, 1)], {"t": "1/abs(t - 50*deg)"}, "as t goes to 50"),
    "a prior that falls slowly": ("{a: {limits: [1, null]}, b: {}}", [("a + b", 1, 1)], {"a": "1/a"}, "as a goes"),
}
PROPER = {
    "a flat direction with limits": ("{a: {limits: [0, 5]}, b: {}}", [("a + b", 1, 0.1)], {}),
    "a flat direction with a prior": ("{a: {}, b: {}}", [("a + b", 1, 0.1)], {"a": "exp(-a**2)"}),
    "a flat direction with a wide prior": ("{a: {}, b: {}}", [("a + b", 1, 0.1)], {"a": "exp(-(a/1e8)**2)"}),
    "a flat direction with a long prior": ("{a: {}, b: {}}", [("a + b", 1, 0.1)], {"a": "1/(1 + a**2)"}),
    "a flat direction of angles": ("{s: {unit: deg}, t: {unit: deg}}", [("cos(s + t)", 0, 0.1)], {}),
    "a ridge that thins fast": (
        f"{{r: {POSITIVE}, k: {{limits: [0, 1]}}, l: {{limits: [0, 1]}}}}",
        [("r*k", 0.1, 0.02), ("r*l", 0.1, 0.02)],
        {},
    ),
    "a pole with a finite integral": (f"{{r: {POSITIVE}}}", [("r", 0, 1)], {"r": "1/sqrt(r)"}),
    "a pole beyond the limit": ("{r: {limits: [0.001, null]}}", [("r", 0, 1)], {"r": "1/r"}),
    "a prior that rises": (f"{{r: {POSITIVE}}}", [("r", 0, 1)], {"r": "r**2"}),
}


@pytest.mark.parametrize("case", IMPROPER)
def test_a_posterior_without_an_integral_names_its_parameter(write, case):
    parameters, observables, priors, named = IMPROPER[case]
    with pytest.raises(FitError, match=f"cannot be normalised.*{named}"):
        model(write, parameters, *observables).sample(parameters[1], prior=priors, draws=1000)


@pytest.mark.parametrize("case", PROPER)
def test_a_posterior_with_an_integral_passes(write, case):
    parameters, observables, priors = PROPER[case]
    assert tails(model(write, parameters, *observables), **priors) == []


def test_a_count_tames_a_pole(write):
    text = f"parameters: {{s: {POSITIVE}}}\nobservables: {{n: {{count: COUNT, theory: s}}}}"
    assert tails(combiner.load(write(text.replace("COUNT", "1"))), s="1/s") == []
    with pytest.raises(FitError, match="s goes to 0"):
        tails(combiner.load(write(text.replace("COUNT", "0"))), s="1/s")


def test_an_endless_tail_of_no_weight_is_a_remark(write):
    assert tails(model(write, f"{{r: {POSITIVE}}}", ("r", 15, 1)), r="1/r") == ["formally-improper"]
    assert tails(model(write, f"{{r: {POSITIVE}}}", ("r/(1 + r)", 0.2, 0.05))) == ["formally-improper"]


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"a": "-1"}, "is negative"),
        ({"a": "a"}, "is negative"),
        ({"a": "100 - a**2"}, "is negative"),
        ({"a": 0}, "is zero everywhere"),
        ({"b": "1 - sign(b + 1)"}, "is zero everywhere"),
        ({"a": "sqrt(a)"}, "is undefined"),
        ({"a": "b"}, "depends on b"),
        ({"a": "1 +"}, "1 \\+"),
        ({"c": "1"}, "not a fitted parameter"),
    ],
)
def test_what_is_no_density_is_refused(write, prior, message):
    with pytest.raises(InputError, match=message):
        model(write, f"{{a: {{}}, b: {POSITIVE}}}", ("a", 1, 1), ("b", 1, 1)).sample("a", prior=prior)


def test_a_prior_changes_no_digest_and_no_fit(gaussian):
    plain, with_prior = (combiner.load(gaussian(1, 2, declaration=text)).fit() for text in ("{}", "{prior: exp(-mu)}"))
    assert with_prior.to_dict() == plain.to_dict()


def test_a_combination_and_then_the_caller_override_a_prior(write, gaussian):
    gaussian(1, 2, "a.yaml", "{prior: exp(-mu)}")
    gaussian(2, 2, "b.yaml", "{prior: exp(mu)}")
    both = "measurements: [a.yaml, b.yaml]\n"
    with pytest.raises(InputError, match=r"b\.yaml:1.*has the prior"):
        combiner.load(write(both, "c.yaml")).sample("mu")
    joined = combiner.load(write(both + "parameters: {mu: {prior: mu**2}}", "c.yaml")).model
    assert [prior.text for given in ({}, {"mu": 1}) for prior in read_priors(joined, given)] == ["mu**2", "1"]


def test_check_finds_a_bad_prior_at_its_line(gaussian):
    checked = combiner.check(gaussian(1, 2, declaration="{prior: mu}"))
    assert [(problem.line, "negative" in problem.cause) for problem in checked.problems] == [(1, True)]
