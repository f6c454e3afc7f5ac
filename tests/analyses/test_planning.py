"""Planned observables, curves of the expected error, and the bias and pulls of an ensemble."""

import json

import numpy as np
import pytest
from helpers import FAULTS, ROOT, holds
from pytest import approx

import combiner

PLAN = """
    parameters: {mu: , k: {start: 2}}
    observables:
      x: {errors: {stat: 0.4}, theory: k*mu}
      y: {errors: {stat: 0.01}, theory: k}
"""


def test_a_fit_refuses_what_is_planned_and_a_description_lists_it(write, run):
    path = write(PLAN)
    for command in (["fit"], ["scan", "--var", "mu"], ["sample", "--var", "mu"], ["export", "--hs3", "m.json"]):
        assert "m.yaml:3: x has no value" in run(*command, path, status=2).stderr
    with pytest.raises(combiner.InputError, match="only planned"):
        combiner.load(path).likelihood()
    assert "No problems." in run("check", path).stdout
    assert all("planned" in run(*command, path).stdout for command in (["show"], ["table", "--show", "inputs"]))


def test_alone_its_true_point_must_be_given(write):
    plan = combiner.load(write(PLAN))
    with pytest.raises(combiner.InputError, match="nothing measures mu"):
        plan.project("mu")
    result = plan.project("mu", at={"mu": 3})
    assert (result.today.value, result.truth) == (None, approx({"mu": 3, "k": 2}))
    assert (result.expected.value, result.expected.half_width) == approx((3, np.hypot(0.2, 0.015)), rel=1e-3)


def test_beside_a_measurement_it_lies_at_the_best_fit(write, gaussian):
    result = combiner.load(write(PLAN, "plan.yaml"), gaussian(5, 0.3)).project("mu", luminosity={"plan": 4})
    errors = [0.3, *((0.3**-2 + size / (0.2**2 + 0.025**2)) ** -0.5 for size in (1, 4))]
    assert [own.half_width for own in (result.today, result.expected, result.projected)] == approx(errors, rel=1e-3)
    assert (result.projected.value, result.warnings) == (approx(5), ())


@pytest.mark.parametrize(("entry", "errors"), [("count: null", [10, 20]), ("errors: {stat: 10%}", [10, 40])])
def test_counts_and_percentages_follow_the_true_value(write, entry, errors):
    plan = combiner.load(write(f"parameters: {{mu: }}\nobservables: {{n: {{{entry}, theory: mu}}}}"))
    curve = plan.project("mu", at={"mu": [400, 100]})
    assert (curve.values, curve.errors) == ((100, 400), approx(errors, rel=2e-3))


def plan_of(write, parameters, observables, more=""):
    return combiner.load(write(f"parameters: {{{parameters}}}\nobservables: {{{observables}}}\n{more}", "plan.yaml"))


def test_a_percentage_follows_the_true_value_of_a_measured_parameter(write):
    plan = plan_of(write, "mu: ", "x: {value: 5 ± 3, theory: mu}, y: {errors: {stat: 1%}, theory: mu}")
    errors = [(3**-2 + (0.01 * mu) ** -2) ** -0.5 for mu in (20, 50)]
    assert plan.project("mu", at={"mu": [20, 50]}).errors == approx(errors, rel=1e-4)
    assert plan.coverage("mu", truth={"mu": 50}, toys=0).estimates.std() == approx(errors[1], rel=0.07)


@pytest.mark.parametrize("declaration", ["", "{start: 1}"])
def test_a_derived_true_value_settles_a_planned_parameter(write, declaration):
    plan = plan_of(write, f"mu: {declaration}", "y: {errors: {stat: 1%}, theory: mu}", "define: {k: 2*mu}")
    result = plan.project("mu", at={"k": 100}).expected
    assert (result.value, result.half_width) == approx((50, 0.5), rel=1e-4)


def test_a_shared_percentage_of_a_tiny_value(write):
    observables = "x: {errors: {syst: 10%}, theory: a}, y: {errors: {syst: 10%, stat: 50%}, theory: a}"
    plan = plan_of(write, "a: {start: 1e-6}", observables, "correlations: {syst: [[1, 1], [1, 1]]}")
    assert plan.project("a").expected.half_width == approx(1e-7, rel=0.02)


def test_a_correlation_with_the_data_does_not_move_the_true_point(write):
    measured = "x: {value: 0, errors: {e: 1}, theory: mu}, y: {value: 4, errors: {e: 1}, theory: mu}"
    matrix = [[1, 0, 0.8], [0, 1, 0], [0.8, 0, 1]]
    plan = plan_of(write, "mu: ", measured + ", z: {errors: {e: 1}, theory: mu}", f"correlations: {{e: {matrix}}}")
    result = plan.project("mu")
    assert (result.expected.value, result.expected.half_width) == approx((2, np.linalg.inv(matrix).sum() ** -0.5))
    assert result.warnings == ()


def test_a_covariance_may_hold_all_the_errors(write):
    more = "covariances: {stat: [[4, 1], [1, 1]]}"
    plan = plan_of(write, "a: {start: 1}, b: {start: 2}", "x: {theory: a + b}, y: {theory: b}", more)
    assert plan.project("a").expected.half_width == approx(3**0.5)


def test_of_equally_good_fits_the_true_point_is_the_chosen_one(write):
    observables = "x: {value: 6 ± 1, theory: a*b}, y: {errors: {stat: 0.1}, theory: a}"
    plan = plan_of(write, "a: , b: ", observables)
    with pytest.raises(combiner.InputError, match=r"plan\.yaml:1: the data do not determine a"):
        plan.project("b")
    assert plan.project("b", at={"a": 2}).truth == approx({"a": 2, "b": 3}, rel=1e-4)
    assert plan_of(write, "a: {start: 4}, b: ", observables).project("b").truth == approx({"a": 4, "b": 1.5}, rel=1e-4)


def test_a_refit_is_one_of_what_is_measured(write):
    plan = plan_of(
        write,
        "a: , b: ",
        "x: {value: 6 ± 1, theory: a + b}, w: {value: 1 ± 1, theory: a}, y: {errors: {stat: 0.01}, theory: b}",
    )
    assert plan.coverage("a", truth={"a": 3}, refit=True, toys=0, experiments=2).truth["b"] == approx(3, abs=1e-3)


@pytest.mark.parametrize(
    ("parameters", "observables", "more", "cause"),
    [
        ("mu: {start: 0}", "y: {errors: {stat: 1%}, theory: mu}", "", "y is zero at the true point"),
        ("mu: {unit: deg, start: 9}", "y: {errors: {stat: 5}, theory: mu}", "", "the error of y looks like degrees"),
        (
            "mu: ",
            "x: {value: 9 ± 1, theory: mu}, y: {errors: {stat: 1%}, theory: mu}",
            "blind: {mu: {phrase: tea, scale: 100}}",
            "y depends on a blind parameter",
        ),
    ],
)
def test_errors_that_cannot_be_planned(write, parameters, observables, more, cause):
    with pytest.raises(combiner.InputError, match=f"plan.yaml:2: {cause}"):
        plan_of(write, parameters, observables, more).project("mu")


def test_planned_errors_are_listed_as_they_were_given(write, run):
    entry = {"errors": {"stat": "3%", "syst": 0.25}, "theory": "mu"}
    measurement = combiner.Measurement("m", parameters={"mu": {"range": [-1, 1]}}, observables={"y": entry})
    measurement.save(path := write(""))
    for text in (str(measurement), run("show", path).stdout, run("table", path, "--show", "inputs").stdout):
        assert "3%" in text and "0.25" in text and "0.03" not in text
    assert "No problems." in run("check", path).stdout


def test_a_curve_says_what_else_was_chosen(write):
    text = str(combiner.load(write(PLAN)).project("mu", at={"mu": [1, 2], "k": 3}, luminosity={"m": 4}))
    assert "Asimov data at k = 3, with luminosity of m = 4" in text


def test_the_error_falls_with_the_root_of_the_luminosity(gaussian, run, tmp_path):
    run("project", gaussian(1, 0.6), "--var", "mu", "--luminosity", "m=1,4,9", "--json", "c.json", "--plot", "c.png")
    assert combiner.load_result(tmp_path / "c.json").to_frame()["error"].tolist() == approx([0.6, 0.3, 0.2])


@pytest.mark.slow
def test_a_binned_analysis_follows_its_fisher_matrix():
    combination = combiner.load(FAULTS / "bp.yaml")
    model, truth = combination.model, {name: own.value for name, own in combination.fit().parameters.items()}
    gammas, expected = [40, 75, 110], []
    for gamma in gammas:
        point = np.array(list((truth | {"gamma": gamma}).values()))
        steps = 1e-6 * np.diag(np.maximum(np.abs(point), 1))
        slopes = (model.predict(point + steps) - model.predict(point - steps)) / (2 * np.diag(steps)[:, None])
        variances = np.where([bool(o.shape) for o in model.observables], model.predict(point), model.sides[0] ** 2)
        expected.append(np.linalg.inv(slopes / variances @ slopes.T)[(model.columns["gamma"],) * 2] ** 0.5)
    assert combination.project("gamma", at={"gamma": gammas}).errors == approx(expected, rel=0.02)


def test_the_bias_of_a_mean_that_cannot_be_negative(gaussian):
    bounded = combiner.load(gaussian(0, 1, declaration="{limits: [0, null]}"))
    result = bounded.coverage("mu", experiments=20_000, toys=0)
    assert result.bias == approx(0.399, abs=3 * result.bias_error) and result.bias_error < 0.005
    assert (result.pull_mean, result.pull_width) == approx((0.399, 0.584), abs=0.015)
    assert {rate.method for rate in result.rates} == {"prob"}


@pytest.mark.slow
def test_an_angle_is_compared_with_its_nearest_copy(write, run, tmp_path):
    observables = "{c: {errors: {e: 0.05}, theory: cos(2*a)}, s: {errors: {e: 0.05}, theory: sin(2*a)}}"
    path = write(f"parameters: {{a: {{unit: deg}}}}\nobservables: {observables}")
    outputs = ["--csv", "e.csv", "--json", "e.json", "--pull-plot", "e.png"]
    run("coverage", path, "--var", "a", "--truth", "a=179.5", "--experiments", 2000, "--toys", 0, *outputs)
    result, rows = combiner.load_result(tmp_path / "e.json"), np.loadtxt(tmp_path / "e.csv", delimiter=",", skiprows=1)
    assert (result.bias, result.pull_mean, result.pull_width) == approx((0, 0, 1), abs=0.1)
    assert (rows[:, 0].mean() - 179.5, rows[:, 0].std()) == approx((result.bias, np.degrees(0.025)), abs=0.07)


@pytest.mark.parametrize("truth", [30, 150])
def test_an_equally_good_solution_is_no_bias(write, truth):
    measured = plan_of(write, "a: {unit: deg}", "s: {value: 0.5 ± 0.01, theory: sin(a)}")
    result = measured.coverage("a", truth={"a": truth}, toys=0)
    assert result.estimates.std() == approx(np.degrees(0.01 / 0.75**0.5), rel=0.07) and abs(result.bias) < 0.07
    assert (result.pull_mean_error, result.pull_width_error) == approx((1000**-0.5, 2000**-0.5), rel=0.15)


def test_the_pulls_along_a_true_value(gaussian):
    bounded = combiner.load(gaussian(0, 1, declaration="{limits: [0, null]}"))
    curve = bounded.coverage("mu", truth={"mu": [0, 5]}, experiments=4000, toys=0, cl=0.9)
    rows, frame = curve.experiments_frame(), curve.to_frame()
    assert frame["bias"].tolist() == approx([0.399, 0], abs=0.04)
    assert (rows["mu"] - rows["truth"]).groupby(rows["truth"]).mean().tolist() == approx(frame["bias"].tolist())
    drawn = [bars[0].get_ydata() for bars in curve.plot_pulls().axes[0].containers]
    assert np.array(drawn, dtype=float) == approx(frame[["pull_mean", "pull_width"]].to_numpy().T)


def test_a_wildcard_that_misses_a_measurement_is_no_warning(write, gaussian):
    other = write("parameters: {mu: }\nobservables: {y: {value: 2, errors: {total: 3}, theory: mu}}", "other.yaml")
    result = combiner.load(gaussian(1, 1), other).project("mu", luminosity={"*": 4})
    assert result.warnings == () and any("does not scale other" in line for line in result.remarks)


@pytest.mark.parametrize("name", ["projection_curve", "ensemble"])
def test_the_results_of_release_3_open_whole(name):
    path = ROOT / "tests" / "data" / "release_3" / f"{name}.json"
    result = combiner.load_result(path)
    assert holds(result.to_dict(), json.loads(path.read_text("utf-8"))) and result.plot().axes


@pytest.mark.parametrize(
    ("parameter", "error", "cause"),
    [("{start: -1, limits: [0, null]}", "1", "outside its 'limits'"), ("{start: 350, unit: deg}", "10%", "an angle")],
)
def test_a_plan_that_means_two_things_is_refused(write, parameter, error, cause):
    unit = "unit: deg, " if "deg" in parameter else ""
    text = f"parameters: {{x: {parameter}}}\nobservables: {{b: {{{unit}errors: {{stat: {error}}}, theory: x}}}}"
    with pytest.raises(combiner.InputError, match=cause):
        combiner.load(write(text)).project("x")


@pytest.mark.parametrize("theory", ["arg(exp(1j*x))/deg", "atan2(sin(x), cos(x))*180/pi + pi"])
def test_an_angle_is_not_converted_twice(write, theory):
    text = f"parameters: {{x: {{unit: deg}}}}\nobservables: {{o: {{value: 45 ± 1, unit: deg, theory: '{theory}'}}}}"
    with pytest.raises(combiner.InputError, match="converted to degrees"):
        combiner.load(write(text))


def test_more_data_names_the_constraint_that_it_leaves(write):
    observables = "{n: {count: null, theory: s + b}, side: {value: 400 ± 20, theory: b}}"
    path = write(f"parameters: {{s: {{start: 100}}, b: {{}}}}\nobservables: {observables}")
    projection = combiner.load(path).project("s", luminosity={"m": 1e4})
    assert projection.projected.half_width == pytest.approx(20, rel=0.01) and "does not scale m:side" in str(projection)


def test_a_blind_plan_does_not_shift_a_known_result(write, gaussian):
    plan = write("blind: {mu: tea}\nparameters: {mu: {}}\nobservables: {y: {errors: {stat: 1}, theory: mu}}", "p.yaml")
    with pytest.raises(combiner.InputError, match="reveal the offset"):
        combiner.load(gaussian(3, 1), plan).project("mu")
