"""Toys of asymmetric errors and of normalisations, against closed forms and simulations in numpy."""

import numpy as np
import pytest
from scipy import stats

import combiner


def measured(*errors, unit=None, **keys):
    """Each measurement of x is a value and its errors."""
    units = {"unit": unit} if unit else {}
    observables = {f"o{i}": {"value": v, "errors": own, "theory": "x", **units} for i, (v, own) in enumerate(errors)}
    return combiner.load(combiner.Measurement("m", parameters={"x": units}, observables=observables, **keys), starts=32)


def assert_p(combination, at, right):
    toys = combination.scan("x", at=at, toys=4000).plugin
    assert not toys.failed.any()
    assert (np.abs(toys.p_value - right) < 4 * toys.error).all()


def simulated(pulls, tested, free):
    """The Plugin p-value if each of the `pulls` is a unit Gaussian. They are minimised over the given points."""
    tested, free = np.array(pulls(*tested)).reshape(-1, len(tested[0])), np.array(pulls(*free))

    def statistic(data):
        fixed, lowest = (((own**2).sum(axis=0) - 2 * data @ own).min(axis=1) for own in (tested, free))
        return fixed - lowest

    truth = tested[:, (tested**2).sum(axis=0).argmin()]
    toys = truth + np.random.default_rng(0).standard_normal((8, 1000, len(truth)))
    return np.mean([statistic(data) >= statistic(np.zeros((1, len(truth)))) for data in toys])


def barlow(x, value, up, down):
    """The pull of the linear variance. A side without an error is a wall."""
    if not down:
        return np.where(x > value, np.sqrt(np.abs(x - value) / up), 1000 * (x - value) / up)
    return (x - value) / np.sqrt(np.maximum(up * down + (up - down) * (x - value), 1e-12))


@pytest.mark.parametrize(
    ("value", "sides", "at", "unit"),
    [(0.82, [0.27, -0.87], [-0.05, 1.09], None), (10, [40, -25], [345, 50], "deg"), (5, [0, -2], [3], None)],
)
def test_one_input_comes_back_as_it_went_in(value, sides, at, unit):
    assert_p(measured((value, {"stat": sides}), unit=unit), at, 2 * stats.norm.sf(1))


@pytest.mark.parametrize(
    ("inputs", "at", "grid"),
    [
        ([(1, 1.4, 0.7), (4, 0.6, 1.5)], [1.5, 3.8], np.linspace(0, 5, 400)),
        ([(5, 1, 0), (7, 1, 1)], [5.02, 7.5], 5 + np.r_[np.linspace(-0.005, 0, 80), np.linspace(0, 3, 400) ** 2]),
    ],
)
def test_an_average_of_asymmetric_errors(inputs, at, grid):
    right = [simulated(lambda x: [barlow(x, *own) for own in inputs], [np.array([x])], [grid]) for x in at]
    assert_p(measured(*((value, {"stat": [up, -down]}) for value, up, down in inputs)), at, right)


def test_an_uneven_normalisation_alone_gives_its_own_interval():
    combination = measured((10, {"stat": 0.01, "norm": ["+30%", "-10%"]}), multiplicative=["norm"])
    assert_p(combination, [10 / 1.3**2, 10 / 1.3, 10 / 0.9, 10 / 0.9**2], 2 * stats.norm.sf([2, 1, 1, 2]))


def test_a_common_normalisation_scales_the_theory_of_each_toy():
    def pulls(rate, theta):
        return [(rate - 1) / 0.4, (rate - 1.5) / 0.6, theta]

    # With these errors the factor is 2**theta. In the free fit, the rate and theta are independent.
    rates, thetas = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 4, 60), np.linspace(-5, 5, 70)))
    theta, at, norm = np.linspace(-6, 5, 400), [0.4, 3], ["+100%", "-50%"]
    right = [simulated(pulls, [x * 2**theta, theta], [rates, thetas]) for x in at]
    inputs = (1, {"stat": 0.4, "norm": norm}), (1.5, {"stat": 0.6, "norm": norm})
    assert_p(measured(*inputs, multiplicative=["norm"]), at, right)
