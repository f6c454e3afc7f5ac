"""Minima, limits, flat directions and ambiguities, against closed forms and published numbers."""

import math

import numpy as np
import pytest
import yaml
from helpers import ROOT, model

import combiner


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_model_equals_generalised_least_squares(write, seed):
    rng = np.random.default_rng(seed)
    design, values, root = rng.normal(size=(7, 3)), rng.normal(size=7), rng.normal(size=(7, 12))
    covariance = root @ root.T
    observables = {
        f"o{i}": {"value": float(value), "theory": " + ".join(f"{x}*p{j}" for j, x in enumerate(row))}
        for i, (value, row) in enumerate(zip(values, design, strict=True))
    }
    content = {"parameters": {f"p{j}": {} for j in range(3)}, "observables": observables}
    fit = combiner.load(write(yaml.dump(content | {"covariances": {"all": covariance.tolist()}}))).fit(
        derive="p0 - 2*p2"
    )
    weight = np.linalg.inv(covariance)
    expected_covariance = np.linalg.inv(design.T @ weight @ design)
    expected = expected_covariance @ design.T @ weight @ values
    errors, residuals = np.sqrt(np.diag(expected_covariance)), values - design @ expected
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx(expected, abs=1e-6)
    assert [entry.error for entry in fit.parameters.values()] == pytest.approx(errors, rel=1e-6)
    assert fit.correlation == pytest.approx(expected_covariance / np.outer(errors, errors), abs=1e-6)
    assert (fit.chi2, fit.ndof) == (pytest.approx(residuals @ weight @ residuals), 4)
    assert fit.p_value == pytest.approx(math.exp(-fit.chi2 / 2) * (1 + fit.chi2 / 2))
    assert list(fit.pulls.values()) == pytest.approx(residuals / np.sqrt(np.diag(covariance)), abs=1e-6)
    assert fit.derived["p0 - 2*p2"].error == pytest.approx(math.sqrt([1, 0, -2] @ expected_covariance @ [1, 0, -2]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_the_global_minimum_and_all_others_for_any_seed(seed):
    fit = combiner.load("lhcb_hhpi0_2022").fit(seed=seed)
    assert [s.chi2 for s in fit.solutions] == pytest.approx([3.0869, 3.272, 3.838, 4.552, 4.572, 4.583], abs=0.001)
    assert [s.values["gamma"] for s in fit.solutions] == pytest.approx(
        [144.7, 120.3, 132.7, 38.6, 57.4, 52.5], abs=0.06
    )
    assert fit.ambiguities == (("gamma", "delta_B_DK", "delta_B_Dpi"),)
    assert any("Another solution" in warning for warning in fit.warnings)


def test_unfolding_lists_the_copies(loaded):
    best, copy = loaded("lhcb_hhpi0_2022").fit(unfold=True).solutions[:2]
    assert (best.copy, copy.copy, copy.chi2) == (False, True, best.chi2)
    assert copy.values["gamma"] == pytest.approx(best.values["gamma"] - 180)
    assert copy.values["delta_D_Kpipi0"] == pytest.approx(best.values["delta_D_Kpipi0"])


def test_minuit_is_handed_over_at_the_minimum(loaded):
    minuit, fit = loaded("lhcb_hhpi0_2022").minuit(), loaded("lhcb_hhpi0_2022").fit()
    assert minuit.valid
    assert minuit.fval == pytest.approx(3.0869, abs=1e-3)
    assert minuit.errors["gamma"] == pytest.approx(fit.parameters["gamma"].error, rel=0.02)


def test_a_limit_is_flagged(gaussian):
    fit = combiner.load(gaussian(1.2, 1, declaration="{limits: [-1, 1]}")).fit()
    mu = fit.parameters["mu"]
    assert (mu.value, mu.error, mu.at_limit, fit.chi2) == (1, None, True, pytest.approx(0.04))
    assert "at its limit" in str(fit)


@pytest.mark.parametrize("theory", ["a + b", "a*b", "a/b", "a**2 + b**2"])
@pytest.mark.parametrize("declared", ["{}", "{range: [0.5, 3]}", "{limits: [0, 5]}"])
def test_a_flat_direction_is_named_and_has_no_error(write, theory, declared):
    parameters = f"{{a: {declared}, b: {declared}, c: {{}}}}"
    fit = model(write, parameters, (theory, 3, 0.1), ("c", 1, 0.3), ("c", 2, 0.4)).fit(derive=theory)
    assert any("flat" in warning and "a and b" in warning for warning in fit.warnings)
    assert (fit.parameters["a"].error, fit.parameters["b"].error) == (None, None)
    assert fit.parameters["c"].error == pytest.approx(0.24)
    assert (fit.ndof, len(fit.solutions)) == (1, 1)
    assert fit.derived[theory].value == pytest.approx(3)
    assert fit.derived[theory].error == pytest.approx(0.1, rel=1e-3)


def test_a_strong_correlation_is_not_a_flat_direction(write):
    fit = model(write, "{a: {}, b: {}}", ("a + b", 1, 1e-4), ("a - b", 0, 2)).fit()
    assert fit.parameters["a"].error == pytest.approx(1, rel=1e-4)
    assert not fit.warnings


def test_a_minimum_where_the_theory_has_no_slope(write):
    fit = model(write, "{x: {range: [-2, 2]}}", ("x**2", -1, 0.5)).fit()
    assert (fit.chi2, fit.parameters["x"].value) == (pytest.approx(4), pytest.approx(0, abs=1e-5))
    assert fit.parameters["x"].error == pytest.approx(math.sqrt(0.125), rel=1e-3)
    assert len(fit.solutions) == 1


def test_the_range_chooses_among_equal_solutions_and_binds_nothing(write):
    for declared, expected in (("[0, 5]", 2), ("[-5, 0]", -2), ("[100, 200]", 2)):
        fit = model(write, f"{{x: {{range: {declared}}}}}", ("x**2", 4, 0.1)).fit()
        assert fit.parameters["x"].value == pytest.approx(expected)
    both = model(write, "{x: {range: [-1000, 900]}}", ("x**2", 4, 0.01)).fit()
    assert sorted(s.values["x"] for s in both.solutions) == pytest.approx([-2, 2])
    angle = model(write, "{x: {unit: deg, range: [0, 90]}}", ("cos(x)", -1, 0.1), ("sin(x)", -0.2, 0.1)).fit()
    assert angle.parameters["x"].value == pytest.approx(180 + math.degrees(math.atan(0.2)))


def test_an_angle_that_the_theory_does_not_repeat_in_is_not_wrapped(write):
    fit = model(write, "{x: {unit: deg}}", ("2*x", -0.1, 0.01)).fit()
    assert fit.parameters["x"].value == pytest.approx(math.degrees(-0.05))
    assert any("does not have a period" in text for text in fit.remarks)


def test_independent_ambiguities_are_found_one_by_one(write):
    angles = "{a: {unit: deg, range: [0, 180]}, b: {unit: deg}, c: {unit: deg, range: [180, 360]}, d: {unit: deg}}"
    theories = {"cos(a + b)": -0.5, "sin(a + b)": 0.866, "cos(a - b)": 1, "sin(a - b)": 0, "cos(2*c)": 0, "sin(2*c)": 1}
    fit = model(write, angles, *((t, v, 0.1) for t, v in (theories | {"cos(d)": 0, "sin(d)": 1}).items())).fit()
    assert fit.ambiguities == (("a", "b"), ("c",))
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx([60, 60, 225, 90], abs=0.01)
    assert len(fit.solutions) == 1


def test_a_limit_at_the_edge_of_the_theorys_domain(write):
    fit = model(write, "{x: {limits: [0, null]}, y: {}}", ("sqrt(x)", -0.3, 0.5), ("y", 1, 1)).fit()
    assert (fit.parameters["x"].value, fit.parameters["x"].at_limit) == (0, True)
    assert (fit.chi2, fit.parameters["y"].error) == (pytest.approx(0.36), pytest.approx(1))


def test_a_runaway_is_not_reported_in_silence(write):
    fit = model(write, "{x: {limits: [0.1, null], range: [1, 2]}}", ("1/x", -1, 0.5)).fit()
    assert fit.chi2 == pytest.approx(4, abs=1e-3)
    assert any("far out of range" in warning or "flat" in warning for warning in fit.warnings)


def test_with_everything_fixed_a_fit_is_just_chi2(gaussian):
    fit = combiner.load(gaussian(1, 0.5), fix={"mu": 2}).fit(derive="3*mu")
    assert (fit.chi2, fit.ndof, fit.parameters, fit.derived["3*mu"].value) == (4, 1, {}, 6)


def test_a_large_pull_draws_a_warning(write):
    fit = model(write, "{x: {}}", ("x", 0, 0.01), ("x", 3.5, 1)).fit()
    assert [warning for warning in fit.warnings if "+3.5 for m:o1" in warning]


@pytest.mark.slow
def test_the_order_of_measurements_and_observables_changes_nothing(write, loaded):
    rng, paths = np.random.default_rng(3), []
    for name in loaded("lhcb_hhpi0_2022").measurements:
        model = combiner.load(name).model
        content = yaml.load((ROOT / "measurements" / f"{name}.yaml").read_text("utf-8"), yaml.BaseLoader)
        order = rng.permutation(len(model.observables))
        observables = {model.observables[i].name: content["observables"][model.observables[i].name] for i in order}
        correlations = {c.source: c.matrix[np.ix_(order, order)].tolist() for c in model.correlations}
        content = {"uses": content["uses"], "observables": observables, "correlations": correlations}
        paths.insert(0, write(yaml.dump(content, sort_keys=False), f"{len(paths)}.yaml"))
    shuffled, original = combiner.load(*paths).fit(), loaded("lhcb_hhpi0_2022").fit()
    assert shuffled.chi2 == pytest.approx(original.chi2, abs=1e-8)
    for name, entry in original.parameters.items():
        assert shuffled.parameters[name].value == pytest.approx(entry.value, abs=1e-4 * entry.error)
        assert shuffled.parameters[name].error == pytest.approx(entry.error, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("hints", ["", "start: {0}", "range: [0, {1}]", "limits: [0, null]"])
def test_rescaling_a_parameter_changes_nothing(write, scale, hints):
    def results(scale):
        parameters = (
            f"{{r: {{{hints.format(0.1 * scale, 0.4 * scale)}}}, g: {{unit: deg, range: [0, 180]}}, d: {{unit: deg}}}}"
        )
        values = {"cos(d + g)": -0.09, "sin(d + g)": -0.02, "cos(d - g)": 0.05, "sin(d - g)": 0.08, "1": 0.11}
        combination = model(write, parameters, *((f"r/{scale}*{wave}", value, 0.02) for wave, value in values.items()))
        fit, r, g = combination.fit(), combination.scan("r").headline, combination.scan("g").headline
        sizes = np.array([fit.parameters["r"].value, fit.parameters["r"].error, r.lower, r.upper]) / scale
        return [fit.chi2, *sizes, g.lower, g.upper]

    assert results(scale) == pytest.approx(results(1.0), rel=1e-4)


def test_split_errors_find_a_minimum_that_lies_on_a_kink(write):
    combination = combiner.load(
        write("""
        parameters: {a: {}, b: {}}
        observables:
          x: {value: 0, errors: {e: [0.5, -2]}, theory: a + b}
          y: {value: 0, errors: {e: 1}, theory: a - b}
          u: {value: -2, errors: {e: 0.5}, theory: a - b}
          v: {value: 1.5, errors: {e: 1}, theory: a + b}
        correlations: {e: [[1, 0.7, 0, 0], [1, 0, 0], [1, 0], [1]]}
        """),
        asymmetric="split",
    )
    s, d = np.meshgrid(np.linspace(-1, 1, 1001), np.linspace(-3, 0, 3001))
    x = s / np.where(s > 0, 0.5, 2)
    chi2 = (x**2 - 1.4 * x * d + d**2) / 0.51 + 4 * (d + 2) ** 2 + (s - 1.5) ** 2
    assert s.flat[chi2.argmin()] == 0
    fit = combination.fit()
    assert fit.chi2 == pytest.approx(chi2.min(), abs=1e-4)
    assert fit.parameters["a"].error is None
    assert fit.parameters["a"].headline.lower < fit.parameters["a"].value < fit.parameters["a"].headline.upper
    scan = combination.scan("a", at=[-1.2, -0.8, -0.4, 0.0])
    for a, delta in zip(scan.grid[0], scan.delta_chi2, strict=True):
        s = np.linspace(-4, 4, 80_001)
        x, d = s / np.where(s > 0, 0.5, 2), 2 * a - s
        along = (x**2 - 1.4 * x * d + d**2) / 0.51 + 4 * (d + 2) ** 2 + (s - 1.5) ** 2
        assert delta == pytest.approx(along.min() - chi2.min(), abs=1e-3)


def test_a_lower_minimum_of_the_other_sign_is_found_outside_the_range(write):
    fit = model(write, "{a: {range: [2.5, 3.5]}}", ("a**2", 9, 0.1), ("a", -3, 3)).fit()
    assert (fit.parameters["a"].value, fit.chi2) == pytest.approx((-3, 0), abs=1e-6)


def test_a_range_that_is_wrong_by_orders_of_magnitude_changes_nothing(write):
    a = model(write, "{a: {range: [0, 1]}}", ("a", 1e9, 1e7)).fit().parameters["a"]
    assert (a.value, a.error) == pytest.approx((1e9, 1e7))


def test_a_constant_chi2_has_no_error(write):
    fit = model(write, "{a: {unit: deg}}", ("cos(a)", 0, 1), ("sin(a)", 0, 1)).fit()
    assert (fit.chi2, fit.parameters["a"].error) == (pytest.approx(1), None)


def test_a_sum_of_angles_is_reported_as_an_angle(write):
    combination = model(write, "{a: {unit: deg}, b: {unit: deg}}", ("a/deg", 80, 3), ("b/deg", 20, 2))
    derived = combination.fit(derive=["a + 2*b", "a/deg", "sin(a)"]).derived
    assert [entry.unit for entry in derived.values()] == ["deg", None, None]
    assert (derived["a + 2*b"].value, derived["a + 2*b"].error, derived["a/deg"].value) == pytest.approx((120, 5, 80))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 3])
def test_a_corner_of_two_limits_is_not_listed_as_a_solution(averaged, seed):
    assert [solution.chi2 for solution in averaged("belle_lhcb").fit(seed=seed).solutions] == pytest.approx(
        [191.3175], abs=1e-3
    )


def test_a_definition_that_breaks_the_limits_of_the_parameter_it_replaces(write, gaussian):
    gaussian(10, 1, declaration="{limits: [0, 5]}")
    fit = combiner.load(write("measurements: [m.yaml]\nparameters: {u: {}}\ndefine: {mu: 2*u}", "c.yaml")).fit()
    assert any("mu is 10 at the best fit, outside its limits" in text for text in fit.remarks)


def test_a_zero_amplitude_is_not_listed_as_a_solution(loaded):
    assert {len(loaded("belle_multibody_2019").fit(seed=seed).solutions) for seed in range(110, 116)} == {1}


def test_unfold_lists_the_copies_of_the_intervals_too(write):
    combination = model(write, "{a: {unit: deg}}", ("cos(2*a)", 0.5, 0.05), ("sin(2*a)", 0.866, 0.05))
    pieces = combination.fit(intervals=True, cl=0.9, unfold=True).parameters["a"].intervals
    assert sorted((piece.copy, round(piece.best) % 180) for piece in pieces) == [(False, 30), (True, 30)]


def test_a_derived_quantity_gets_its_interval_where_linear_propagation_fails(write):
    combination = model(write, "{a: {}, b: {}, c: {}}", ("a", 0.01, 1), ("b", 0.01, 1), ("c", 3, 1))
    fit = combination.fit(derive=["a*b", "cos(a)", "1/a", "a*c", "log(c)", "c**2"])
    assert {name for name, entry in fit.derived.items() if entry.intervals} >= {"a*b", "cos(a)", "1/a"}
    assert fit.derived["cos(a)"].headline.lower == pytest.approx(math.cos(1.01), abs=1e-4)


def test_a_parabola_is_no_plateau_at_a_very_low_level(gaussian):
    assert combiner.load(gaussian(0, 1)).scan("mu", cl=0.01).warnings == ()
