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


def test_an_angle_is_compared_with_its_nearest_copy(write, run, tmp_path):
    observables = "{c: {errors: {e: 0.05}, theory: cos(2*a)}, s: {errors: {e: 0.05}, theory: sin(2*a)}}"
    path = write(f"parameters: {{a: {{unit: deg}}}}\nobservables: {observables}")
    outputs = ["--csv", "e.csv", "--json", "e.json", "--pull-plot", "e.png"]
    run("coverage", path, "--var", "a", "--truth", "a=179.5", "--experiments", 2000, "--toys", 0, *outputs)
    result, rows = combiner.load_result(tmp_path / "e.json"), np.loadtxt(tmp_path / "e.csv", delimiter=",", skiprows=1)
    assert (result.bias, result.pull_mean, result.pull_width) == approx((0, 0, 1), abs=0.1)
    assert (rows[:, 0].mean() - 179.5, rows[:, 0].std()) == approx((result.bias, np.degrees(0.025)), abs=0.07)


@pytest.mark.parametrize("name", ["projection_curve", "ensemble"])
def test_the_results_of_release_3_open_whole(name):
    path = ROOT / "tests" / "data" / "release_3" / f"{name}.json"
    result = combiner.load_result(path)
    assert holds(result.to_dict(), json.loads(path.read_text("utf-8"))) and result.plot().axes
