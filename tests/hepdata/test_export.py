"""A combination as a HEPData submission."""

import shlex

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from helpers import ROOT

import combiner
from combiner.cli.main import cli

ODD = """
title: "<b>Odd</b>: {a} 1-2"
parameters: {a: {}, b: {limits: [0, null]}, phi: {unit: deg}, f: {}}
multiplicative: [lumi]
observables:
  "1-2": {value: 1.5e-7, errors: {stat: [2e-8, -1e-8], JES: -3e-8, jes: 1e-8}, theory: 1e-7*a}
  whole: {value: 1.2, errors: {total: 0.3, JES: 0.1, lumi: 2%}, theory: a}
  angle: {value: 70, errors: {total: 5}, unit: deg, theory: phi}
  low: {value: -1, errors: {stat: 1}, theory: b}
  pass: {value: 0.3, errors: {stat: 0.1}, theory: f}
  fail: {value: 0.7, errors: {stat: 0.1}, theory: 1 - f}
  events: {count: 4, theory: 3*a}
correlations:
  JES: [[1], [0.5, 1], [0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 1]]
  total: [[1], [0, 1], [0, 0.2, 1], [0, 0, 0, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 1]]
  stat: [[1], [0, 1], [0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, -1, 1], [0, 0, 0, 0, 0, 0, 1]]
normalised: [[pass, fail]]
"""


@pytest.fixture(scope="module", params=["odd", "top", "belle"])
def exported(request, tmp_path_factory, loaded):
    folder = tmp_path_factory.mktemp("export")
    (folder / "odd.yaml").write_text(ODD)
    targets = {"odd": folder / "odd.yaml", "top": ROOT / "examples/top_mass/world_2014.yaml"}
    combination = loaded(targets.get(request.param, "belle_multibody_2019"))
    return combination, combination.export_hepdata(
        folder / "record", *(["b", "a**2"] if request.param == "odd" else [])
    )


def table(written, name):
    return yaml.safe_load((written.path / f"{name}.yaml").read_text())


def values(column):
    return [entry["value"] for entry in column["values"]]


def test_the_validator_accepts_it(exported):
    module = pytest.importorskip("hepdata_validator.full_submission_validator")
    validator = module.FullSubmissionValidator(autoload_remote_schemas=False)
    is_valid = validator.validate(directory=str(exported[1].path))
    assert [message.message for messages in validator.get_messages().values() for message in messages] == []
    assert is_valid


def test_the_commands_in_the_descriptions_read_the_inputs_back(exported, tmp_path):
    combination, written = exported
    index = list(yaml.safe_load_all((written.path / "submission.yaml").read_text()))[1:]
    commands = {entry["description"].partition("RECORD ")[2] for entry in index} - {""}
    model, seen = combination.model, []
    for number, options in enumerate(map(shlex.split, commands)):
        path = tmp_path / f"back_{number}.yaml"
        done = CliRunner().invoke(cli, ["import-hepdata", str(written.path), *options, "-o", str(path)])
        assert done.exit_code == 0, done.stderr
        names = [name for name in options if name.startswith("input_")]
        rows = [model.row_of(key) for name in names for key in values(table(written, name)["independent_variables"][0])]
        back = combiner.load(path).model
        assert back.values.tolist() == model.values[rows].tolist()
        assert [o.sides for o in back.observables] == [model.observables[row].sides for row in rows]
        assert back.covariance() == pytest.approx(model.covariance()[np.ix_(rows, rows)], rel=1e-12, abs=0)
        assert not np.delete(model.covariance()[rows], rows, axis=1).any()
        seen += rows
    left_out = {o.key for row, o in enumerate(model.observables) if row not in seen}
    assert left_out <= {"odd:events", "multiplicative/lumi:theta_lumi"}
    if left_out:
        texts = {warning.code: warning for warning in written.warnings}
        assert "odd:events" in texts["hepdata-inputs-left-out"] and "lumi" in texts["hepdata-errors-left-out"]
        assert ": b." in texts["hepdata-no-error"]


def test_results_and_curves_are_those_of_the_fit_and_the_scan(exported):
    combination, written = exported
    fit, results = combination.fit(), table(written, "results")
    rows = dict(
        zip(values(results["independent_variables"][0]), results["dependent_variables"][0]["values"], strict=True)
    )
    for name, entry in fit.parameters.items():
        assert rows[name]["value"] == entry.value
        assert rows[name].get("errors", [{}])[0].get("symerror") == entry.error
    file = sorted(written.path.glob("scan_*"))[-1].stem
    curve = table(written, file)
    scan = combination.scan(curve["independent_variables"][0]["header"]["name"])
    assert values(curve["dependent_variables"][0]) == pytest.approx(scan.delta_chi2.tolist(), abs=1e-6)
    uppers = values(table(written, file.replace("scan", "intervals"))["dependent_variables"][2])
    assert uppers == pytest.approx([piece.upper for piece in scan.intervals])


def test_the_command_replaces_nothing_and_refuses_idle_options(gaussian, tmp_path):
    def export(*options):
        return CliRunner().invoke(cli, ["export", str(gaussian(1, 1)), *map(str, options)])

    (tmp_path / "record").mkdir()
    assert export("--hepdata", tmp_path / "record").exit_code == 0
    assert (tmp_path / "record" / "scan_mu.yaml").exists()
    assert "exists already" in export("--hs3", tmp_path / "m.json", "--hepdata", tmp_path / "record").stderr
    assert not (tmp_path / "m.json").exists()
    assert "--var" in export("--hs3", tmp_path / "m.json", "--var", "mu").stderr
    assert export().exit_code == 2
