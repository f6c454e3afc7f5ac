"""A projection equals the fit of the inputs that it stands for."""

import json

import pytest
from pytest import approx

import combiner

FULL = {"correlations": {"norm": [[1, 1], [1, 1]]}}


@pytest.fixture
def inputs(write):
    """inputs(name, (value, errors)...) writes measurements of x."""

    def inputs(name, *entries, **more):
        observables = {f"o{i}": {"value": v, "errors": e, "theory": "x"} for i, (v, e) in enumerate(entries)}
        return write(json.dumps({"parameters": {"x": {}}, "observables": observables, **more}), f"{name}.yaml")

    return inputs


def ends(result):
    return [result.headline.lower, result.headline.best, result.headline.upper]


def scanned(*paths):
    return approx(ends(combiner.load(*paths).scan("x")), rel=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize("how", [FULL, {"multiplicative": ["norm"]}])
@pytest.mark.parametrize(
    ("asked", "stat", "norm"),
    [
        ({"scale": {"m": 0.5}}, 0.5, ["+15%", "-5%"]),
        ({"scale": {"*": 0.5}}, 0.5, ["+15%", "-5%"]),
        ({"scale": {"m:norm": 0.5}}, 1, ["+15%", "-5%"]),
        ({"scale": {"multiplicative/norm": 0.5}}, 1, ["+15%", "-5%"]),
        ({"scale": {"m": 0.5, "multiplicative/norm": 2}}, 0.5, ["+60%", "-20%"]),
        ({"scale": {"*:norm": 0}}, 1, "0%"),
        ({"luminosity": {"*": 4}}, 0.5, ["+30%", "-10%"]),
    ],
)
def test_a_normalisation_is_scaled_like_any_other_error(inputs, how, asked, stat, norm):
    today = combiner.load(inputs("m", *[(10, {"stat": 1, "norm": ["+30%", "-10%"]})] * 2, **how))
    result = today.project("x", **asked)
    assert ends(result.projected) == scanned(inputs("f", *[(10, {"stat": stat, "norm": norm})] * 2, **how))
    assert not result.warnings and not result.remarks


def test_a_shared_normalisation_is_scaled_in_one_measurement_alone(inputs):
    def pair(first):
        sizes = {"a": {"stat": 1, "norm": first}, "b": {"stat": 2, "norm": "20%"}}
        return [inputs(name, (10, own), multiplicative=["norm"]) for name, own in sizes.items()]

    today = combiner.load(*pair("20%"))
    assert ends(today.project("x", scale={"a:norm": 0.25}).projected) == scanned(*pair("5%"))
    with pytest.raises(combiner.InputError, match="down to zero"):
        today.project("x", scale={"a:norm": 5})


def test_a_scaled_normalisation_stays_blind(inputs):
    path = inputs("m", (10, {"stat": 1, "norm": "20%"}), multiplicative=["norm"], blind={"x": "a phrase of ours"})
    blind, plain = (combiner.load(path, unblind=unblind).project("x", scale={"m": 0.5}) for unblind in (False, True))
    assert blind.projected.value == approx(blind.today.value) and abs(blind.today.value - 10) > 100
    assert blind.projected.half_width == approx(plain.projected.half_width, rel=1e-3)


@pytest.mark.parametrize("errors", [["+0.7", "-0.5"], ["+0.27", "-0.87"]])
def test_more_data_are_as_many_copies_of_an_asymmetric_result(inputs, errors):
    one = (1.9, {"stat": errors})
    result = combiner.load(inputs("m", one)).project("x", luminosity={"m": 9})
    assert ends(result.expected) == approx(ends(result.today), rel=1e-4)
    assert ends(result.projected) == scanned(inputs("f", *[one] * 9))


def test_a_factor_and_a_true_value_keep_the_shape_of_asymmetric_errors(inputs):
    result = combiner.load(inputs("m", (1.9, {"stat": ["+0.7", "-0.5"]}))).project("x", scale={"m": 0.5}, at={"x": -3})
    assert ends(result.projected) == approx([-3.25, -3, -2.65], abs=1e-4)


def test_an_average_of_counts_with_asymmetric_errors_projects_as_the_counts_do(inputs):
    """With the errors as they were measured, those that fluctuated low would make the interval over 15% too narrow."""
    sides = {3: (2.08, 1.416), 9: (3.342, 2.676), 15: (4.213, 3.547)}
    path = inputs("m", *((n, {"stat": [f"+{up}", f"-{down}"]}) for n, (up, down) in sides.items()))
    result = combiner.load(path).project("x", luminosity={"m": 100})
    assert result.projected.value == approx(result.today.value)
    assert result.projected.half_width == approx(0.03**0.5, rel=0.02)


def test_weights_of_asymmetric_results_are_derivatives_by_their_values(inputs):
    def average(first):
        return combiner.load(
            inputs("m", (first, {"stat": ["+2", "-1"]}), (2, {"stat": ["+0.5", "-1.5"]}), (1, {"s": 2}))
        )

    weights = average(0).impact("x").weights
    above, below = (average(first).fit().parameters["x"].value for first in (0.01, -0.01))
    assert (weights["m:o0"], sum(weights.values())) == approx(((above - below) / 0.02, 1), rel=2e-3)


def test_a_normalisation_is_an_error_of_the_measurement_and_not_of_its_prediction(inputs):
    own = inputs("a", (10, {"stat": 1.5, "norm": "20%"}), multiplicative=["norm"])
    result = combiner.load(own, inputs("b", (11, {"stat": 1}))).predict("a:o0")
    assert (ends(result.predicted), result.errors) == (approx([10, 11, 12], abs=1e-3), approx((2.5, 2.5)))
