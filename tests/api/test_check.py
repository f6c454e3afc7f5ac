import json
import os
import re
import subprocess
import sys

import pytest
from helpers import ROOT

import combiner
from combiner.api.checking import check
from combiner.api.writing import json_schema, new
from combiner.inputs.catalogue import BUILT_IN, Catalogue
from combiner.inputs.schema import FOLDERS
from combiner.model.checks import no_effect_warnings

MANY_SLIPS = """\
    Uses: [b_to_dh]
    parameters:
      phase: {unit: degrees}
    observables:
      x:
        value: 5 ± 2%
        theory: x_B(-1, r_B_DK)
      y:
        value: 0.1 ± 0.2 ± 0.1
        theory: cos(gama)
      z: {value: 1, errors: {stat: -1}, theory: phase}
    correlations:
      stat: |
        1     0.3  0
        0.31  1    0
        0     0    1
    title: a
    title: b
"""


def test_every_problem_of_a_file_comes_in_one_pass(write):
    result = check(write(MANY_SLIPS))
    expected = {1: "'Uses'", 3: "degrees", 6: "ambiguous", 7: "takes 3, not 2", 10: "'gama'", 11: "negative"}
    expected |= {15: "not symmetric", 18: "twice"}
    assert not result.ok
    assert [problem.line for problem in result.problems] == list(expected)
    assert all(expected[problem.line] in problem.cause for problem in result.problems)


def test_the_command_reports_problems_as_text_and_json(write, run):
    write(MANY_SLIPS)
    done = run("check", "m.yaml", "--json", "-", status=2)
    assert len(done.stderr.splitlines()) == 8
    assert done.stderr.startswith("error: m.yaml:1: unknown key 'Uses'. Did you mean 'uses'?")
    report = json.loads(done.stdout)
    assert (report["ok"], report["problems"][1]["line"], report["problems"][1]["remedy"]) == (
        False,
        3,
        "Write 'unit: deg'",
    )


def test_the_command_sums_up_sound_input(run):
    done = run("check", "belle/b_dk_kspipipi0_2019", "b_to_dh", "--fix", "r_B_DK=0.3")
    assert "1 measurement, 4 observables, 2 parameters" in done.stdout
    assert "b_to_dh: " in done.stdout
    assert done.stdout.endswith("No problems.\n")


def test_a_theory_that_is_nowhere_finite(write):
    path = write("parameters: {a: {range: [0, 1]}}\nobservables: {x: {value: 1 ± 1, theory: sqrt(-1 - a**2)}}")
    assert "not finite anywhere" in check(path).problems[0].cause


def test_a_fixed_value_outside_its_limits(gaussian):
    assert (
        "outside its limits" in check(gaussian(1, 1, declaration="{limits: [0, 1]}"), fix={"mu": 2}).problems[0].cause
    )


def test_a_parameterisation_is_checked_whole(write):
    path = write("""
        uses: [charm]
        define:
          fine: x_D + ff_g(1)
          misspelt: 2*x_DD
          f(a): sin(a, a)
        groups:
          G: {r: nothing}
    """)
    assert sorted(problem.line for problem in check(path).problems) == [4, 5, 7]
    write("uses: [one.yaml]", "two.yaml")
    assert "cycle: one -> two -> one" in check(write("uses: [two.yaml]", "one.yaml")).problems[0].cause


def test_check_warns_of_what_the_data_leave_open(write):
    path = write("""
        parameters: {a: , b: , idle: }
        observables:
          x: {value: 1 ± 1, theory: a + b}
          y: {value: 9 ± 1, theory: '1'}
    """)
    warnings = " ".join((result := check(path)).warnings + result.remarks)
    for text in ("flat direction in a and b", "depends on idle", "y depends on no parameter", "+8.0 for m:y"):
        assert text in warnings


def warnings_of(write, theory, parameters="", value="0.1 ± 0.1", more=""):
    text = (
        f"uses: [b_to_dh]\nparameters: {{{parameters}}}\nobservables:\n  x:\n    value: {value}\n    theory: {theory}\n"
    )
    return " ".join(combiner.load("belle/b_dk_kspipipi0_2019", write(text + more)).model.warnings)


@pytest.mark.parametrize(
    ("name", "meant"),
    [("rB_DK", "r_B_DK"), ("r_b_dk", "r_B_DK"), ("gama", "gamma"), ("γ", "gamma"), ("detla_B_DK", "delta_B_DK")],
)
def test_a_new_parameter_with_nearly_a_shared_name(write, name, meant):
    assert f"{name} has nearly the name of {meant} " in warnings_of(write, f"{name}*r_B_DK", f"{name}: ")


@pytest.mark.parametrize(
    ("theory", "parameters", "value", "warning"),
    [
        ("cos(gamma + 180)", "", "0.1 ± 0.1", "m.yaml:6: the number 180 looks like degrees"),
        ("x_B(+1, r_B_DK, 127.5)", "", "0.1 ± 0.1", "127.5*deg"),
        ("gamma - 180", "", "(10 ± 5)°", "180*deg"),
        ("sin(gamma*pi/180)", "", "0.1 ± 0.1", "gamma is converted to radians twice"),
        ("gamma/deg", "", "(10 ± 5)°", "gamma is converted to degrees"),
        ("cos(gamma + shift)", "shift: {range: [0, 360]}", "0.1 ± 0.1", "shift is used as an angle"),
        ("gamma", "", "65 ± 5", "value of x looks like degrees"),
    ],
)
def test_degrees_mixed_with_radians_are_refused(write, theory, parameters, value, warning):
    with pytest.raises(combiner.InputError, match=re.escape(warning)):
        warnings_of(write, theory, parameters, value)


def test_a_likely_slip_draws_a_warning(write):
    assert "60*deg" in warnings_of(write, "r_B_DK*cos(60)")
    assert "m shares no parameter" in warnings_of(write, "lonely", "lonely: ")


@pytest.mark.parametrize("theory", ["cos(gamma + 180*deg)", "cos(gamma + 3*pi + 1.5)", "180*sin(gamma)*acceptance"])
def test_sound_theory_draws_none(write, theory):
    assert warnings_of(write, theory, "acceptance: ") == ""


def test_lints_reach_a_fit(write):
    path = write("parameters: {a: {unit: deg}}\nobservables: {x: {value: 0.5 ± 0.1, theory: cos(a)*cos(60)}}")
    assert "looks like degrees" in combiner.load(path).fit().warnings[0]


@pytest.mark.parametrize("target", ["belle_lhcb", "lhcb_2021", "charm_2024_dispersive", "belle_kspipipi0_yields"])
def test_the_catalogue_draws_no_lint(loaded, target):
    model = loaded(target).model
    assert (*model.notices, *no_effect_warnings(model)) == ()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ads", "glw", "xy", "bpggsz", "free"])
def test_a_template_works_as_it_is(tmp_path, kind):
    new(kind, tmp_path / "m.yaml")
    others = [] if kind == "free" else ["belle_2024"]
    if kind == "bpggsz":
        new("cisi", tmp_path / "cisi.yaml")
        others.append(tmp_path / "cisi.yaml")
    result = check(*others, tmp_path / "m.yaml")
    assert result.ok and "m" in result.measurements
    assert not [warning for warning in result.warnings if "m.yaml" in warning or warning.startswith("m ")]


def test_new_never_overwrites(run, tmp_path):
    run("new", "xy", "-o", "m.yaml")
    assert "exists already" in run("new", "ads", "m.yaml", status=2).stderr
    assert (tmp_path / "m.yaml").read_text(encoding="utf-8") == new("xy")
    with pytest.raises(combiner.InputError, match="ads, bpggsz, cisi, free, glw and xy"):
        new("other")


@pytest.mark.slow
def test_a_template_that_is_sent_to_a_file_is_utf8_whatever_the_code_page(tmp_path):
    with open(tmp_path / "m.yaml", "wb") as file:
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        subprocess.run([sys.executable, "-m", "combiner", "new", "ads"], stdout=file, env=environment, check=True)
    assert "±" in (tmp_path / "m.yaml").read_text(encoding="utf-8") == new("ads")


def test_the_committed_schema_is_current(run):
    committed = json.loads((BUILT_IN / "docs/combiner.schema.json").read_text())
    assert json.loads(run("schema").stdout) == committed, "run: combiner schema -o docs/combiner.schema.json"


@pytest.mark.slow
def test_the_schema_serves_an_ordinary_yaml_loader():
    import jsonschema
    import yaml

    jsonschema.Draft202012Validator.check_schema(json_schema())
    validator = jsonschema.Draft202012Validator(json_schema())
    texts = [path.read_text(encoding="utf-8") for kind in FOLDERS for path in Catalogue().paths(kind).values()]
    texts += [
        *map(new, ["ads", "glw", "xy", "bpggsz", "cisi", "free"]),
        "format: 1\nreference: 2110.02350\nuses:\nparameters: {a: }",
    ]
    for text in texts:
        validator.validate(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    for wrong in ("observables: {x: {value: 1}}", "measurements: [a]\nasymmetric: both", "parameters: {a: {start: x}}"):
        assert not validator.is_valid(yaml.safe_load(wrong))
    assert not validator.is_valid({"Title": "x"})


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "combiner" / "templates").glob("*.yaml")))
def test_a_template_has_no_warning(run, write, name):
    result = combiner.check(write(run("new", name).stdout))
    assert (result.ok, result.warnings) == (True, ())


def test_a_file_that_is_written_for_a_combination_says_what_it_needs():
    result = combiner.check("lhcb/bs_dsk_2024")
    assert result.warnings == ()
    assert "It needs other measurements of phi_s." in result.remarks[-1]
    assert "unmet-need" in combiner.check("lhcb/bs_dsk_2024", "lhcb/bs_dskpipi_2021").warning_codes
