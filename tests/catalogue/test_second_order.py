"""B -> D h to second order in charm mixing, and definitions that replace others."""

import numpy as np
import pytest
from scipy.integrate import quad

import combiner


def exact_rate(direct, mixed, x, y):
    """The time integral for a state that decays with the amplitude `direct` and, once it has mixed, with `mixed`."""

    def rate(t):
        one, two = (np.exp(-t / 2 - sign * (y + 1j * x) * t / 2) for sign in (1, -1))
        return abs(direct * (one + two) + mixed * (one - two)) ** 2 / 4

    return quad(rate, 0, 60, epsabs=1e-14, epsrel=1e-13)[0]


@pytest.mark.parametrize("q", [1, -1])
def test_the_rates_miss_the_exact_time_integral_only_in_third_order(write, q):
    calls = (
        f"{name}: {{value: 0 ± 1, theory: '{name}({q}, DK, 0.3, 2, 1, 1)'}}" for name in ("suppressed", "favoured")
    )
    measurement = write(f"uses: [b_to_dh]\nobservables: {{{', '.join(calls)}}}")
    second = write("measurements: [m.yaml]\nuses: [b_to_dh_second_order]", "c.yaml")
    x, y = 0.004, 0.006
    fix = {"gamma": 65, "r_B_DK": 0.2, "delta_B_DK": 130, "x_D": x, "y_D": y}
    b, d = 0.2 * np.exp(1j * np.radians(130 + q * 65)), 0.3 * np.exp(-2j)
    exact = [exact_rate(d + b, 1 + d * b, x, y), exact_rate(1 + d * b, d + b, x, y)]
    first, second = (combiner.load(path, fix=fix).model.predict(np.empty(0)) - exact for path in (measurement, second))
    assert np.abs(second).max() < 2e-7
    assert np.abs(first).min() > 1e-5


@pytest.mark.slow
def test_it_lowers_the_worlds_gamma_by_a_fifth_of_a_degree(loaded, write):
    second = combiner.load(write("include: [world]\nuses: [b_to_dh_second_order]"))
    shift = second.fit().parameters["gamma"].value - loaded("world").fit().parameters["gamma"].value
    assert shift == pytest.approx(-0.20, abs=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("uses: [b_to_dh]\ndefine: {'x_B(q)': {expression: q, replaces: true}}", "replaces nothing"),
        ("uses: [charm]\ndefine: {'x_B(q, r_B, d_B)': {expression: q, replaces: true}}", "replaces nothing"),
        ("uses: [b_to_dh]\ndefine: {'x_B(q, r_B, d_B)': q}", "defined twice"),
        ("observables: {x: {value: 1 ± 1, theory: a}}\ndefine: {a: {expression: 1, replaces: true}}", "cannot replace"),
    ],
)
def test_a_definition_replaces_only_what_it_names(write, text, cause):
    write(text, "other.yaml")
    key = "measurements" if "observables" in text else "uses"
    with pytest.raises(combiner.InputError, match=cause):
        combiner.load("belle/b_dk_kspipi_2012", write(f"include: [belle_2024]\n{key}: [other.yaml]"))
