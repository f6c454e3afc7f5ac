"""Where the theory ends: at a root, an arcsine, or a bin that expects no event."""

import json
import math

import numpy as np
import pytest
from helpers import ONE_SIGMA, TWO_SIGMA, ends, model
from scipy import optimize, stats

import combiner
from combiner.model.edges import defined_bounds
from combiner.toys.fitter import ToyFitter

INF, HALF = math.inf, math.sqrt(0.5)


def with_background(write, theory):
    """The theory is measured as 0.5 ± 1, once the background is profiled."""
    return model(write, "{s: {}, b: {}}", (f"{theory} + b", 0.5, HALF), ("b", 0, HALF))


def counts(parameters, *entries, **keys):
    observables = {
        f"n{i}": entry if isinstance(entry, dict) else {"count": entry[0], "theory": entry[1]}
        for i, entry in enumerate(entries)
    }
    names = {name: {} for name in parameters.split()}
    return combiner.load(combiner.Measurement("m", parameters=names, observables=observables, **keys))


@pytest.mark.parametrize(
    ("theory", "declared", "bounds"),
    [
        ("sqrt(s)", "{}", (0, INF)),
        ("(2 - 4*s)**0.3", "{}", (-INF, 0.5)),
        ("sqrt(s - edge)", "{}", (0.3, INF)),
        ("sqrt(s*(1 - s)*exp(b))", "{}", (0, 1)),
        ("asin(s/2) + sqrt(s + 1)", "{}", (-1, 2)),
        ("sqrt(s)", "{limits: [1, 5]}", (1, 5)),
        ("sqrt(s**2 - 4)", "{limits: [0, null]}", (2, INF)),
        ("sqrt(s**2 - 4)", "{}", (-INF, INF)),
        ("sqrt(s*b)", "{}", (-INF, INF)),
        ("s**3", "{}", (-INF, INF)),
    ],
)
def test_an_edge_in_one_parameter_is_its_limit(write, theory, declared, bounds):
    text = f"""
        parameters: {{s: {declared}, b: {{}}, edge: {{}}}}
        observables: {{o: {{value: 1 ± 1, theory: '{theory} + b + edge'}}}}
    """
    own = combiner.load(write(text), fix={"edge": 0.3}).model
    assert defined_bounds(own).T.tolist() == [list(bounds), [-INF, INF]]


@pytest.mark.slow
@pytest.mark.parametrize("search", ["global", "local"])
@pytest.mark.parametrize(
    ("theory", "at"),
    [
        ("sqrt(s)", [0, 1]),
        ("sqrt(s - 0.3)", [0.3, 1.3]),
        ("sqrt(3*s - 1)", [1 / 3, 2 / 3]),
        ("9*acos(s)", [1, 0.99383]),
    ],
)
def test_toys_at_the_end_of_a_root_are_those_of_a_bounded_gaussian(write, theory, at, search):
    scan = with_background(write, theory).scan("s", at=at, toys=2000, search=search, starts=32)
    assert scan.plugin.p_value == pytest.approx(stats.norm.sf(0.5) * np.array([1, 2]), abs=0.035)
    assert not scan.warnings and not scan.plugin.failed.any()


def test_a_profile_leaves_the_end_of_a_root(write):
    scan = with_background(write, "sqrt(s - 0.3)").scan("b")
    assert ends(scan.intervals) == pytest.approx([-HALF, (1 + math.sqrt(3)) / 4], abs=1e-4)
    assert not scan.warnings


def test_toys_that_stall_at_an_edge_in_two_parameters_fail_the_command(write, run):
    model(write, "{s: {}, c: {}, b: {}}", ("sqrt(s - c) + b", 1, HALF), ("b", 0, HALF), ("c", 0, 1))
    done = run("scan", "m.yaml", "--var", "b", "--at", 0, "--toys", 1000, "--json", "-", status=1)
    # In a fifth of the toys, the root would be negative in one of the fits. Some of those seem to have converged.
    assert json.loads(done.stdout)["plugin"]["failed"][0] == pytest.approx(200, abs=40)
    assert "toys failed" in done.stderr and "make that combination a parameter" in done.stderr


def test_stored_toys_that_no_longer_fail_are_generated_again(write, tmp_path, monkeypatch):
    combination, options = with_background(write, "sqrt(s)"), {"at": [0], "toys": 250, "store": tmp_path / "toys"}
    with monkeypatch.context() as patch:
        patch.setattr(
            ToyFitter, "statistics", lambda *call: np.where(np.arange(250) % 2, ToyFitter.fit(*call)[0], np.nan)
        )
        assert not combination.scan("s", **options).is_valid
    assert combination.scan("s", **options).plugin.failed == [0]


def test_the_end_of_the_theory_is_no_null_hypothesis():
    with pytest.raises(combiner.InputError, match="needs a parameter with a lower limit"):
        counts("mu", (0, "2*mu + 3")).limit("mu", toys=100)


def test_a_bin_that_expects_no_event_is_a_limit():
    combination = counts("mu", (0, "2*mu + 3"), (1, "0.5*mu + 4"))
    upper = optimize.brentq(lambda mu: 5 * (mu + 1.5) - 2 * math.log((0.5 * mu + 4) / 3.25) - 1, -1.5, 0)
    scan, fit = combination.scan("mu"), combination.fit()
    assert (scan.headline.lower, scan.headline.at_limit) == (-1.5, (True, False))
    assert scan.headline.upper == pytest.approx(upper, abs=1e-4)
    assert (fit.parameters["mu"].value, fit.parameters["mu"].error, fit.ndof) == (-1.5, None, 0)
    assert not scan.warnings and not fit.warnings


@pytest.mark.parametrize("variable", ["mu", "2*mu"])
def test_so_it_is_if_another_parameter_scales_the_bin(variable):
    bins = (0, "(2*mu + 3)*k"), (1, "(0.5*mu + 4)*k"), {"value": "1 ± 0.05", "theory": "k"}
    edge = -1.5 if variable == "mu" else -3
    piece = counts("mu k", *bins).scan(variable, cl=ONE_SIGMA).headline
    assert (piece.lower, piece.lower, piece.at_limit[0]) == (piece.best, pytest.approx(edge, abs=1e-5), True)
    inside = counts("mu k", *bins, {"value": "-1.2 ± 0.2", "theory": "mu"}).scan(variable)
    assert [piece.at_limit[0] for piece in inside.intervals] == [False, True]
    assert ends(inside.intervals, TWO_SIGMA)[0] == pytest.approx(edge, abs=1e-5)


def test_the_parameter_that_such_a_bin_holds_has_no_parabolic_error():
    fit = counts("mu k", (0, "(2*mu + 3)*k"), {"value": "1 ± 0.05", "theory": "k"}).fit()
    assert (fit.parameters["mu"].error, fit.parameters["mu"].at_limit) == (None, True)


def test_it_is_no_limit_if_a_background_can_keep_the_bin_at_zero():
    piece = counts("mu b", (0, "2*mu + b"), {"value": "3 ± 0.1", "theory": "b"}).scan("mu").headline
    assert (piece.lower, piece.at_limit[0]) == (pytest.approx(-1.55, abs=1e-3), False)


@pytest.mark.parametrize(("parameters", "theory"), [("mu", "0*mu"), ("mu own", "own"), ("mu own", "own*mu")])
def test_a_bin_that_expects_no_event_adds_nothing_to_ndof(parameters, theory):
    fit = counts(parameters, (3, "mu"), (7, "2*mu"), (9, "3*mu"), (0, theory)).fit()
    assert (fit.ndof, fit.p_value) == (2, pytest.approx(stats.chi2.sf(fit.chi2, 2)))
