"""Fully correlated percentages scale the theory."""

import numpy as np
import pytest
import sympy
from helpers import ends

import combiner

PEELLE = {"first": (1.0, {"stat": "10%", "norm": "20%"}), "second": (1.5, {"stat": "10%", "norm": "20%"})}
# With the normalisation in the theory, the average is that of the statistical errors alone.
WEIGHTED_MEAN = (1 / 0.1**2 + 1.5 / 0.15**2) / (1 / 0.1**2 + 1 / 0.15**2)
ONES = [[1, 1], [1, 1]]


def measurement(entries, name="m", theory="x", **keys):
    observables = {
        key: {"value": value, "errors": errors, "theory": theory} for key, (value, errors) in entries.items()
    }
    return combiner.Measurement(name, parameters={"x": {}}, observables=observables, **keys)


def estimate(*targets, **options):
    entry = combiner.load(*targets, **options).fit().parameters["x"]
    return entry.value, entry.error


@pytest.mark.parametrize("keys", [{"correlations": {"norm": ONES}}, {"multiplicative": ["norm"]}])
def test_peelles_puzzle(keys):
    assert estimate(measurement(PEELLE, **keys))[0] == pytest.approx(WEIGHTED_MEAN) == pytest.approx(1.154, abs=5e-4)
    assert estimate(measurement(PEELLE, **keys), sources="stat") == pytest.approx((WEIGHTED_MEAN, 0.0832), abs=1e-4)


@pytest.mark.parametrize(
    "link",
    [
        "correlate: [{source: norm, rho: 1}]",
        "cross_correlations: [{source: norm, rows: [first], columns: [second], matrix: [[1]]}]",
    ],
)
def test_a_normalisation_between_measurements(write, link):
    for name, entry in PEELLE.items():
        measurement({name: entry}, name).save(write("", f"{name}.yaml"))
    top = write(f"measurements: [first.yaml, second.yaml]\n{link}", "top.yaml")
    assert estimate(top)[0] == pytest.approx(WEIGHTED_MEAN)


def test_a_partly_correlated_percentage_and_an_absolute_error_stay_errors_of_the_values():
    absolute = {"first": (1.0, {"stat": 0.1, "norm": 0.2}), "second": (1.5, {"stat": 0.15, "norm": 0.3})}
    half = {"norm": [[1, 0.5], [0.5, 1]]}
    assert estimate(measurement(absolute, correlations={"norm": ONES})) == pytest.approx((0.882, 0.218), abs=1e-3)
    assert estimate(measurement(PEELLE, correlations=half)) == pytest.approx(
        estimate(measurement(absolute, correlations=half))
    )


def test_two_files_have_a_normalisation_each_unless_they_are_correlated(write):
    for name, stat in (("a", 1e-3), ("b", 2e-3)):
        entries = dict.fromkeys(("one", "two"), (1, {"stat": stat, "norm": "1%"}))
        measurement(entries, name, correlations={"norm": ONES}).save(write("", f"{name}.yaml"))
    for rho in (0, 0.4, 1):
        rule = f"correlate: [{{source: norm, rho: {rho}}}]" if rho else ""
        covariance = 1e-4 * np.array([[1, rho], [rho, 1]]) + np.diag([1e-6, 4e-6]) / 2
        error = estimate(write(f"measurements: [a.yaml, b.yaml]\n{rule}", "top.yaml"))[1]
        assert error == pytest.approx(np.linalg.inv(covariance).sum() ** -0.5, rel=1e-3)


def test_an_absolute_error_follows_the_normalisation_that_it_is_correlated_with():
    entries = {"first": (1, {"stat": 0.01, "norm": "2%"}), "second": (1, {"stat": 0.01, "norm": -0.03})}
    covariance = 1e-4 * (np.eye(2) + np.outer([2, -3], [2, -3]))
    error = estimate(measurement(entries, correlations={"norm": ONES}))[1]
    assert error == pytest.approx(np.linalg.inv(covariance).sum() ** -0.5, rel=1e-3)


def test_a_percentage_has_the_sign_of_its_value(write):
    path = write("""
        parameters: {x: {}}
        observables:
          lo: {value: -0.5, errors: {stat: 0.01, pol: 10%}, theory: -x}
          hi: {value: 0.5, errors: {stat: 0.01, pol: 10%}, theory: x}
        correlations: {pol: [[1, 1], [1, 1]]}
    """)
    assert estimate(path) == pytest.approx((0.5, np.hypot(0.05, 0.01 / 2**0.5)), rel=2e-3)


def test_an_asymmetric_normalisation():
    own = measurement({"rate": (10, {"stat": 0.01, "norm": ["+30%", "-10%"]})}, multiplicative=["norm"])
    scan = combiner.load(own).scan("x")
    assert ends([scan.headline]) == pytest.approx([10 / 1.3, 10 / 0.9], abs=1e-3)
    assert combiner.load(own).table("inputs").tables[0].rows[0][2] == "10.00 ± 0.01 +3.00 -1.00"


@pytest.mark.parametrize(("up", "down"), [(20, 20), (30, 10), (30, 0), (0, 50), (200, 90)])
def test_the_factor_is_positive_and_monotonic_and_has_its_sizes(up, down):
    own = measurement({"rate": (1, {"stat": 1, "norm": [f"+{up}%", f"-{down}%"]})}, multiplicative=["norm"])
    combination = combiner.load(own)
    theta = np.linspace(-10, 10, 201)
    factor = combination.model.predict(np.column_stack([np.ones(201), theta]))[:, 0]
    assert factor[[90, 100, 110]] == pytest.approx([1 - down / 100, 1, 1 + up / 100])
    assert factor.min() > 0 and np.diff(factor).min() > -1e-12
    values = {sympy.Symbol("x"): 1, sympy.Symbol("theta_norm"): theta[95]}
    assert float(combination.theory("rate").subs(values)) == pytest.approx(factor[95])


def test_a_normalisation_that_would_reach_zero_is_refused():
    with pytest.raises(combiner.InputError, match="down to zero"):
        combiner.load(measurement({"rate": (1, {"stat": 1, "norm": "100%"})}, multiplicative=["norm"]))


@pytest.mark.slow
def test_many_normalisations():
    sources = [f"s{i}" for i in range(60)]
    own = measurement({"o": (1, {"stat": 1} | dict.fromkeys(sources, "1%"))}, multiplicative=sources)
    assert estimate(own) == pytest.approx((1, (1 + 60e-4) ** 0.5), rel=1e-4)


@pytest.mark.parametrize("rho", [1, 0.8, 0.5])
def test_a_shared_asymmetric_error_keeps_an_average_among_its_inputs(rho):
    values = [9.6, 9.8, 9.9, 10.1, 10.2, 10.4]
    entries = {f"o{i}": (value, {"stat": 0.3, "syst": (1.3, -1.0)}) for i, value in enumerate(values)}
    piece = combiner.load(measurement(entries, correlations={"syst": rho + (1 - rho) * np.eye(6)})).scan("x").headline
    assert min(values) < piece.best < max(values)
    if rho == 1:
        assert piece.best == pytest.approx(10)
        assert (piece.upper - 10, 10 - piece.lower) == pytest.approx(np.hypot([1.3, 1], 0.3 / 6**0.5), abs=0.01)


@pytest.mark.parametrize("rho", [1, -1])
def test_an_asymmetric_error_beside_a_normalisation_comes_back_as_it_went_in(rho):
    observables = {
        "a": {"value": 1, "errors": {"stat": 0.1, "syst": "2%"}, "theory": "x"},
        "b": {"value": 5, "errors": {"stat": 0.01, "syst": (3, -1)}, "theory": "y"},
    }
    keys = {"parameters": {"x": {}, "y": {}}, "correlations": {"syst": [[1, rho], [rho, 1]]}}
    scan = combiner.load(combiner.Measurement("m", observables=observables, **keys)).scan("y")
    assert ends([scan.headline]) == pytest.approx([4, 8], abs=1e-3)


def test_peelles_puzzle_at_nearly_full_correlation_and_beside_a_value_with_no_other_error():
    nearly = measurement(PEELLE, correlations={"norm": [[1, 0.99], [0.99, 1]]})
    assert WEIGHTED_MEAN <= estimate(nearly)[0] < 1.25
    observables = {key: {"value": value, "errors": errors, "theory": "x"} for key, (value, errors) in PEELLE.items()}
    observables["third"] = {"value": 3, "errors": {"norm": "20%"}, "theory": "y"}
    keys = {"parameters": {"x": {}, "y": {}}, "correlations": {"norm": np.ones((3, 3))}}
    found = combiner.load(combiner.Measurement("m", observables=observables, **keys)).fit().parameters
    assert (found["x"].value, found["y"].value) == pytest.approx((WEIGHTED_MEAN, 3))
