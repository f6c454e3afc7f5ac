"""Coverage at several true values."""

import json

import pytest

import combiner

FEW = {"experiments": 40, "toys": 20, "cl": 0.6827, "jobs": 1}


@pytest.mark.slow
def test_each_point_is_the_test_at_that_value_and_a_store_is_extended(gaussian, tmp_path):
    combination = combiner.load(gaussian(1, 1, declaration="{limits: [0, null]}"))
    combination.coverage("mu", truth={"mu": [0]}, store=tmp_path / "toys", **FEW)
    curve = combination.coverage("mu", truth={"mu": [3, 0]}, store=tmp_path / "toys", **FEW)
    assert curve.values == (0, 3) and "no longer give" not in str(curve) + str(curve.points)
    assert [point.rates for point in curve.points] == [
        combination.coverage("mu", truth={"mu": value}, **FEW).rates for value in (0, 3)
    ]
    curve.save(tmp_path / "curve.json")
    drawn = combiner.load_result(tmp_path / "curve.json").plot().axes[0].containers[0][0]
    assert list(drawn.get_ydata()) == pytest.approx([100 * point.rates[0].coverage for point in curve.points])


@pytest.mark.slow
def test_prob_overcovers_at_a_limit_as_the_closed_form_says(gaussian):
    combination = combiner.load(gaussian(1, 1, declaration="{limits: [0, null]}"))
    curve = combination.coverage("mu", truth={"mu": [0, 5]}, experiments=600, toys=1, cl=0.6827, jobs=1)
    assert [point.rates[0].coverage for point in curve.points] == pytest.approx([0.8413, 0.6827], abs=0.055)


@pytest.mark.parametrize("values, words", [([], "finite"), ([1, -1], "outside its limits")])
def test_bad_true_values_are_refused(gaussian, values, words):
    with pytest.raises(combiner.InputError, match=words):
        combiner.load(gaussian(1, 1, declaration="{limits: [0, null]}")).coverage("mu", truth={"mu": values}, **FEW)


@pytest.mark.slow
def test_the_command_line(gaussian, run, tmp_path):
    few = ["--experiments", "5", "--toys", "5", "--jobs", "1", "--json", "c.json", "--plot", "c.svg"]
    run("coverage", str(gaussian(0, 1)), "--var", "mu", "--truth", "mu=1,2", "--truth", "mu=0", *few)
    assert json.loads((tmp_path / "c.json").read_text())["values"] == [0, 1, 2] and (tmp_path / "c.svg").exists()
