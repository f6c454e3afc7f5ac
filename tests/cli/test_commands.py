"""`fit` and `scan`: their JSON, their exit status, and the package as users install it."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT

import combiner


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.slow
def test_the_json_of_a_fit(run_process):
    done = run_process("fit", "lhcb_hhpi0_2022", "--json", "-", "--seed", 7)
    fit = strict(done.stdout)
    assert (fit["format"], fit["ndof"], fit["seed"], fit["version"]) == (1, 6, 7, combiner.__version__)
    assert (fit["chi2"], fit["p_value"]) == pytest.approx((3.087, 0.80), abs=0.005)
    gamma = fit["parameters"]["gamma"]
    assert (gamma["value"], gamma["error"]) == pytest.approx((144.7, 11.3), abs=0.05)
    assert (gamma["unit"], gamma["at_limit"]) == ("deg", False)
    assert fit["solutions"][0]["values"]["gamma"] == gamma["value"]
    assert len(fit["pulls"]) == 18 and "lhcb/b_dh_hhpi0_2022:R_K_plus" in fit["pulls"]
    assert fit["options"]["targets"] == ["lhcb_hhpi0_2022"]
    assert fit["digest"] == combiner.load("lhcb_hhpi0_2022").model.digest
    assert f"warning: {fit['warnings'][0]}" in done.stderr


def test_the_json_of_a_scan_with_negative_values(run, gaussian, tmp_path):
    path = gaussian(0, 2)
    run("scan", path, "--var", "mu", "--at", "-5,1", "--cl", 0.9, "--json", "out.json")
    scan = strict((tmp_path / "out.json").read_text())
    assert (scan["variables"], scan["grid"], scan["best"]) == (["mu"], [[-5, 1]], [pytest.approx(0, abs=1e-6)])
    assert scan["delta_chi2"] == pytest.approx([6.25, 0.25])
    (piece,) = scan["intervals"]
    assert (piece["cl"], piece["upper"], piece["at_limit"]) == (0.9, pytest.approx(3.2897, abs=1e-4), [False, False])
    ranged = strict(run("scan", path, "--var", "mu", "--range", -4, -2, "--points", 3, "--json", "-").stdout)
    assert ranged["grid"] == [[-4, -3, -2]]


def test_options_change_the_model(run):
    arguments = ["belle/b_dk_kspipipi0_2019", "--sources", "stat", "--fix", "phi3=10", "--within", "r_B_DK", 0, 1]
    fit = strict(run("fit", *arguments, "--without", "belle/b_dk_kspipipi0_2019:x_plus", "--json", "-").stdout)
    assert (fit["fixed"], fit["observables"], list(fit["parameters"])) == ({"gamma": 10}, 3, ["r_B_DK", "delta_B_DK"])
    assert fit["local"]["within"] == {"r_B_DK": [0, 1]}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "belle_lhbc"], "Did you mean 'belle_lhcb'"),
        (["fit", "bad.yaml"], "bad.yaml:2: "),
        (["fit", "m.yaml", "--fix", "mu"], "NAME=VALUE"),
        (["fit", "m.yaml", "--json", "m.yaml"], "is an input file"),
        (["fit", "m.yaml", "--toys", "20", "--part", "1/50", "--store", "s"], "more parts"),
        (["fit", "m.yaml", "--sources", "sat"], "Did you mean 'stat'"),
        (["scan", "m.yaml", "--var", "mu", "--fix", "mu=1"], "--free mu"),
        (["scan", "m.yaml", "--var", "mu", "--at", "1,nan"], "not a finite number"),
    ],
)
def test_bad_input_is_one_message_and_status_two(run, gaussian, write, arguments, words):
    gaussian(0, 1)
    write("observables:\n  x: {value: 1, errors: {stat: -1}, theory: 1}\n", "bad.yaml")
    done = run(*arguments, status=2)
    assert words in done.stderr
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_help_imports_nothing_heavy(run_process):
    done = run_process("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "scan" in done.stdout
    assert not {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {
        "numpy",
        "sympy",
        "pydantic",
        "yaml",
    }


@pytest.mark.slow
def test_the_wheel_holds_the_catalogue_and_runs_from_any_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    (wheel,) = tmp_path.glob("gamma_combiner-*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    program = "import combiner; c = combiner.load('belle_multibody_2019'); "
    program += "print(c.model.selection.targets[0].origin.path, c.fit().chi2)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    path, chi2 = done.stdout.rsplit(maxsplit=1)
    assert path.startswith(str(tmp_path / "site"))
    assert float(chi2) == pytest.approx(3.3951, abs=1e-3)


def test_results_are_frozen_and_survive_saving(loaded, tmp_path):
    scan = loaded("belle_multibody_2019").scan("gamma", points=5, toys=50, cl=0.6827)
    with pytest.raises(AttributeError):
        scan.chi2_min = 0
    for array in (scan.p_value, scan.grid[0], scan.plugin.p_value, scan.nuisances["gamma"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    scan.save(tmp_path / "scan.json")
    assert combiner.load_result(tmp_path / "scan.json").to_dict() == scan.to_dict()
    assert "<table>" in scan._repr_html_()
