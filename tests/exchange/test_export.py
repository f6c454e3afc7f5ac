"""A combination as a HEPData submission."""

import shlex

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from helpers import ROOT, ends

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


@pytest.mark.slow
def test_the_validator_accepts_it(exported):
    module = pytest.importorskip("hepdata_validator.full_submission_validator")
    validator = module.FullSubmissionValidator(autoload_remote_schemas=False)
    is_valid = validator.validate(directory=str(exported[1].path))
    assert [message.message for messages in validator.get_messages().values() for message in messages] == []
    assert is_valid


def read_back(written, tmp_path):
    """For each command in the descriptions, the keys of the observables that it reads, and their measurement."""
    index = list(yaml.safe_load_all((written.path / "submission.yaml").read_text()))[1:]
    commands = {entry["description"].partition("RECORD ")[2] for entry in index} - {""}
    for number, options in enumerate(map(shlex.split, commands)):
        path = tmp_path / f"back_{number}.yaml"
        done = CliRunner().invoke(cli, ["import-hepdata", str(written.path), *options, "-o", str(path)])
        assert (done.exit_code, done.stderr) == (0, "")
        names = [name for name in options if name.startswith("input_")]
        yield [key for name in names for key in values(table(written, name)["independent_variables"][0])], path


def test_the_commands_in_the_descriptions_read_the_inputs_back(exported, tmp_path):
    combination, written = exported
    model, seen = combination.model, []
    for keys, path in read_back(written, tmp_path):
        rows, back = list(map(model.row_of, keys)), combiner.load(path).model
        own = [model.observables[row] for row in rows]
        assert [(o.value, o.unit) for o in back.observables] == [(o.value, o.unit) for o in own]
        for after, before in zip(back.observables, own, strict=True):
            assert after.sides == pytest.approx(np.hypot.reduce([*before.quoted_errors(False).values()]), rel=1e-12)
        scaled = np.diag([sum(scaling.sizes(o.value)[0] ** 2 for scaling in o.scalings.values()) for o in own])
        assert back.covariance() == pytest.approx(model.covariance()[np.ix_(rows, rows)] + scaled, rel=1e-12, abs=0)
        assert not np.delete(model.covariance()[rows], rows, axis=1).any()
        seen += rows
    left_out = {o.key for row, o in enumerate(model.observables) if row not in seen}
    assert left_out <= {"odd:events", "multiplicative/lumi:theta_lumi"}
    if left_out:
        assert ": b." in written.remarks[-2] and "odd:events" in written.remarks[-1]
    assert not [warning for warning in written.warnings if warning.code.startswith("hepdata")]


ONES = "correlations: {norm: [[1, 1], [1, 1]]}"


@pytest.mark.parametrize(
    ("sizes", "second", "inside", "between"),
    [
        (["10%"] * 4, 1, "multiplicative: [norm]", ""),
        (["10%", "-5%", "20%", "10%"], -1, "multiplicative: [norm]", ""),
        (["[+30%, -10%]", "[+20%, -15%]", "5%", "[+30%, -10%]"], -1, "multiplicative: [norm]", ""),
        (["10%", -0.2, "10%", "8%"], -1, ONES, "correlate: [{source: norm, rho: 1}]"),
        (["10%", "10%", "20%", "20%"], 1, ONES, "correlate: [{source: norm, rho: 0.4}]"),
        ([0.1, 0.13, 0.12, 0.09], 1, ONES, "correlate: [{source: norm, rho: 1}]"),
    ],
)
def test_normalisations_are_read_back_as_the_same_likelihood(write, tmp_path, sizes, second, inside, between):
    """The last case has absolute errors, which stay so although they are 10% of each value."""
    signs, numbers = [1, second, 1, second], [1.0, 1.3, 1.2, 0.9]
    lines = [
        f"  o{n}: {{value: {sign * number}, errors: {{stat: 0.05, norm: {size}}}, theory: {sign}*x}}"
        for n, (sign, number, size) in enumerate(zip(signs, numbers, sizes, strict=True))
    ]
    for name, own in (("a", lines[:2]), ("b", lines[2:])):
        write("\n".join([inside, "parameters: {x: {}}", "observables:", *own]), f"{name}.yaml")
    combination = combiner.load(write(f"measurements: [a.yaml, b.yaml]\n{between}", "top.yaml"))
    ((_, path),) = read_back(combination.export_hepdata(tmp_path / "record"), tmp_path)
    back = yaml.safe_load(path.read_text()) | {"parameters": {"x": {}}}
    for entry, sign in zip(back["observables"].values(), signs, strict=True):
        entry["theory"] = f"{sign}*x"
    before, after = combination.fit(), combiner.load(write(yaml.safe_dump(back, sort_keys=False))).fit()
    assert after.chi2 == pytest.approx(before.chi2, rel=1e-6)
    assert after.parameters["x"].value == pytest.approx(before.parameters["x"].value, rel=1e-5)
    assert after.parameters["x"].error == pytest.approx(before.parameters["x"].error, rel=1e-4)


def test_an_exported_curve_and_asymmetric_input_give_the_interval_again(gaussian, tmp_path):
    written = combiner.load(gaussian(1.9, "[+0.7, -0.5]")).export_hepdata(tmp_path / "record")
    assert not written.warnings and not written.remarks
    curve = combiner.import_hepdata(written, "scan_mu:1", tmp_path / "curve.yaml", holds="chi2", theory="mu")
    values = combiner.import_hepdata(written, "input_m", tmp_path / "values.yaml", theory="mu")
    for path in (curve, values):
        assert ends([combiner.load(path).scan("mu").headline]) == pytest.approx([1.4, 2.6], abs=2e-3)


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
