"""What all results share: they are frozen, keep their warnings' codes, and give covariances and data frames."""

import copy
import dataclasses
import inspect
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from helpers import ROOT

import combiner
from combiner.analyses.context import FitKeywords
from combiner.analyses.saved import result_classes
from combiner.api.load import LoadKeywords
from combiner.cli.main import cli
from combiner.render.options import ScanKeywords, ScanPlotOptions
from combiner.settings import Overrides


def measurement(id, **observables):
    """Each observable is (theory, value, error)."""
    entries = {name: {"theory": t, "value": v, "errors": {"stat": e}} for name, (t, v, e) in observables.items()}
    return combiner.Measurement(id, parameters={"a": {"limits": [0, None]}, "b": {}}, observables=entries)


@pytest.fixture(scope="module")
def line():
    """a = 5 +- 0.3 from two measurements that disagree, and a + b = 7 +- 0.4."""
    error = 0.3 * np.sqrt(2)
    return combiner.load(
        measurement("one", x=("a", 3, error), total=("a + b", 7, 0.4)), measurement("two", y=("a", 7, error)), jobs=1
    )


@pytest.mark.parametrize("passed", [lambda fit: fit, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_nothing_in_a_result_can_be_changed(line, passed):
    fit = passed(line.fit())
    for change in (
        lambda: fit.parameters.__setitem__("a", None),
        lambda: fit.pulls.pop("one:x"),
        lambda: fit.solutions[0].values.update(a=1),
        lambda: fit.options["targets"].append("more"),
        lambda: fit.table().tables[0].rows[0].clear(),
    ):
        with pytest.raises(TypeError, match="cannot be changed"):
            change()


def test_the_parts_of_a_result_still_serve_as_dicts_and_lists(line):
    fit = line.fit()
    assert json.loads(json.dumps([fit.pulls, fit.options, fit.warnings])) == [fit.pulls, fit.options, [*fit.warnings]]
    assert yaml.safe_load(yaml.safe_dump(fit.to_dict()))["warnings"] == [*fit.warnings]
    assert fit.options["targets"] == ["one", "two"]
    assert dataclasses.asdict(fit)["parameters"]["a"]["value"] == pytest.approx(5)
    for own in (fit.pulls.copy(), copy.copy(fit.pulls), copy.deepcopy(fit).pulls, fit.pulls | {}):
        own["mine"] = 0
    assert "mine" not in fit.pulls


def test_warnings_keep_their_codes_in_a_file_and_those_of_release_1_are_unknown(line, tmp_path):
    fit, path = line.fit(), tmp_path / "fit.json"
    fit.save(path)
    assert [warning.code for warning in combiner.load_result(path).warnings] == ["poor-fit"]
    data = fit.to_dict()
    assert (data["warnings"], data.pop("warning_codes")) == ([*fit.warnings], ["poor-fit"])
    path.write_text(json.dumps(data))
    assert combiner.load_result(path).warning_codes == ("unknown",)
    with pytest.raises(combiner.InputError, match="is a Fit, not a Scan"):
        combiner.load_result(path, combiner.Scan)


def test_a_projection_is_marked_by_a_field_also_in_a_file_of_release_1(line, tmp_path):
    fit, path = line.projected(luminosity={"*": 4}).fit(), tmp_path / "fit.json"
    assert fit.is_projection and fit.table().is_projection and line.project("a").is_projection
    assert not line.fit().is_projection
    old = {k: v for k, v in fit.to_dict().items() if k not in ("is_projection", "warning_codes", "remarks")}
    path.write_text(json.dumps(old | {"warnings": fit.remarks}))
    assert combiner.load_result(path).is_projection


def test_every_result_records_where_it_comes_from(line):
    results = [
        *(line.fit(), line.scan("a"), line.check(), line.graph(), line.table(), line.table("inputs")),
        *(line.impact("a"), line.compatibility("a"), line.project("a"), line.predict("x")),
        *(line.limit("a", at=[5], toys=20), line.coverage("a", experiments=2, toys=20)),
    ]
    assert {result.title.removeprefix("Projection: ") for result in results} == {line.title}
    assert all(result.digest == line.model.digest for result in results)


def test_each_kind_of_result_is_public_and_prints_its_summary():
    for kind in result_classes().values():
        assert getattr(combiner, kind.__name__) is kind
        assert kind.__repr__ is combiner.Result.__repr__


@pytest.mark.parametrize(("keywords", "kind"), [(Overrides, combiner.Settings), (ScanKeywords, ScanPlotOptions)])
def test_the_keywords_that_editors_see_are_those_that_are_taken(keywords, kind):
    assert keywords.__optional_keys__ == {field.name for field in dataclasses.fields(kind)}


def test_the_settings_have_the_same_types_as_keywords():
    assert Overrides.__annotations__ == combiner.Settings.__annotations__


@pytest.mark.parametrize(
    ("keywords", "function"), [(LoadKeywords, combiner.load), (FitKeywords, combiner.Combination.fit)]
)
def test_the_keywords_that_are_passed_on_are_those_of_the_function(keywords, function):
    own = {name for name, entry in inspect.signature(function).parameters.items() if entry.kind is entry.KEYWORD_ONLY}
    assert keywords.__optional_keys__ == own | Overrides.__optional_keys__


def test_the_covariance_and_the_frame_of_a_linear_fit(line):
    fit = line.fit(derive="a + b", intervals=True)
    assert fit.covariance == pytest.approx(np.array([[0.09, -0.09], [-0.09, 0.25]]), rel=1e-4)
    frame = fit.to_frame()
    assert list(frame.index) == ["a", "b", "a + b"]
    assert list(frame["derived"]) == [False, False, True]
    assert list(frame["error"]) == pytest.approx([0.3, 0.5, 0.4], rel=1e-4)
    assert list(frame["lower"]) == pytest.approx([4.7, 1.5, 6.6], abs=1e-3)
    assert frame.attrs["warnings"] == fit.warnings


def test_the_frames_of_scans_have_a_row_for_each_point(line):
    scan = line.scan("a", at=[5, 5.3, 5.6], toys=100)
    frame = scan.to_frame()
    assert list(frame) == ["a", "delta_chi2", "p_value", "plugin_p_value", "plugin_error", "toys", "failed", "b"]
    assert frame[["delta_chi2", "b"]].to_numpy() == pytest.approx(np.array([[0, 2], [1, 1.7], [4, 1.4]]), abs=1e-4)
    assert list(frame["plugin_p_value"]) == list(scan.plugin.p_value)
    plane = line.scan("a", "b", at=[[5, 5.3], [1, 2, 3]], toys=20).to_frame()
    expected = ((plane["a"] - 5) / 0.3) ** 2 + ((plane["a"] + plane["b"] - 7) / 0.4) ** 2
    assert list(plane["delta_chi2"]) == pytest.approx(list(expected), abs=1e-4)
    assert list(plane["toys"]) == [20] * 6


def test_the_frames_of_other_results(line):
    assert line.impact("a").to_frame().loc["two", "shift"] == pytest.approx(-2, abs=1e-3)
    assert list(line.compatibility("a").to_frame()["value"]) == pytest.approx([3, 7], abs=1e-3)
    limit = line.limit("a", at=[5, 6], toys=20)
    assert limit.to_frame()[["a", "cls"]].to_numpy().T.tolist() == [[5, 6], limit.cls.tolist()]
    assert list(line.coverage("a", experiments=2, toys=20, cl=0.9).to_frame()["method"]) == ["prob", "plugin"]
    assert "belle_lhcb" in set(combiner.list_catalogue("belle").to_frame()["id"])


def test_a_frame_says_how_to_get_pandas(line, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pip install '\.\[pandas\]'"):
        line.fit().to_frame()


def test_a_message_names_a_keyword_in_python_and_an_option_on_the_command_line(gaussian):
    path = gaussian(1, 1)
    outcome = CliRunner().invoke(cli, ["scan", str(path), "--var", "mu", "--fix", "mu=1"])
    assert "Free it with --free mu." in outcome.output
    with pytest.raises(combiner.InputError, match="Free it with free='mu'"):
        combiner.load(path, fix={"mu": 1}).scan("mu")


@pytest.mark.slow
def test_a_scan_without_a_figure_does_not_import_matplotlib(gaussian):
    script = "import sys; from combiner.cli.main import cli; cli(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "scan", gaussian(1, 1), "--var", "mu"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stdout.split()
    assert "combiner.analyses.scan.scan" in modules
    assert "matplotlib" not in modules
