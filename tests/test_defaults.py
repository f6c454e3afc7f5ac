"""With no option, an ordinary input gives the right answer or a refusal, and loses nothing."""

import json
import os
import shutil
import stat
import warnings

import pytest
from helpers import FAULTS

import combiner


def test_the_mirror_solution_of_charm_mixing_is_excluded():
    fit = combiner.load("lhcb_2021", only="parent=Bs", asymmetric="mean").fit()
    assert (fit.parameters["y_D"].value, fit.chi2) == (
        pytest.approx(0.00603, abs=1e-5),
        pytest.approx(22.464, abs=1e-3),
    )


def test_charm_has_no_false_piece(loaded):
    (piece,) = loaded("charm_2024").scan("y_D", range=(-0.01, 0.01), points=3, cl=0.9973).intervals
    assert piece.lower > 0


@pytest.mark.parametrize(("name", "value", "error"), [("peak", 1, 0.4 / 36), ("many_sources", 1, 1.003)])
def test_a_narrow_peak_and_many_normalisations(name, value, error):
    fit = combiner.load(FAULTS / f"{name}.yaml").fit()
    entry = next(iter(fit.parameters.values()))
    assert (entry.value, entry.error, fit.warnings) == (
        pytest.approx(value, abs=1e-4),
        pytest.approx(error, rel=2e-3),
        (),
    )


def test_an_integral_that_has_not_converged_writes_its_outputs_and_exits_1(write, run, tmp_path):
    write("""
        parameters: {w: {range: [0.5, 1]}, mu: {}}
        observables:
          width: {value: 0.01 ± 0.0001, theory: w}
          n: {value: 1 ± 0.01, theory: 'mu*integral(1 + exp(-((q - 0.31)/w)**2)/w, q, 0, 1)'}
    """)
    for command in (["fit"], ["scan", "--var", "mu"]):
        assert "has not converged" in run(*command, "m.yaml", "--json", "out.json", status=1).stderr
        assert json.loads((tmp_path / "out.json").read_text())["is_valid"] is False


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["degrees"], "degrees.yaml:3: the value of g looks like degrees"),
        (["units"], "units.yaml:4: b is in MeV"),
        (["copy_a", "copy_b"], "copy_b.yaml:3: double counting"),
        (["idle_correlation"], "idle_correlation.yaml:5: idle_correlation:b has no 'syst' error"),
    ],
)
def test_what_is_known_to_be_wrong_is_refused(run, names, message):
    assert message in run("fit", *(FAULTS / f"{name}.yaml" for name in names), status=2).stderr


def test_two_units_for_a_parameter_without_one_are_refused(write):
    observables = "{x: {value: 1 ± 1, unit: GeV, theory: m}, y: {value: 2 ± 1, unit: TeV, theory: m}}"
    with pytest.raises(combiner.InputError, match="y is in TeV, but m:x is in GeV"):
        combiner.load(write(f"parameters: {{m: {{}}}}\nobservables: {observables}"))


def test_a_poor_fit_names_the_worst_inputs_in_every_result(gaussian, run):
    paths = gaussian(0, 0.1, "good.yaml"), gaussian(0.1, 0.1, "fine.yaml"), gaussian(9, 1, "bad.yaml")
    for command in (["fit"], ["scan", "--var", "mu"], ["impact", "--var", "mu"]):
        assert "The largest pulls are +8.9 for bad:x" in run(*command, *paths).stderr


def test_warnings_go_through_pythons_own_once_and_name_the_callers_line(gaussian):
    combination = combiner.load(gaussian(0, 1, "a.yaml"), gaussian(9, 1, "b.yaml"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        combination.scan("mu")
    assert [(w.category, w.message.code, w.filename) for w in caught] == [
        (combiner.CombinerWarning, "poor-fit", __file__)
    ]


@pytest.fixture
def curve(write):
    write("".join(f"{x},{(x - 5) ** 2}\n" for x in range(11)), "curve.csv")
    return write("parameters: {x: {}}\nobservables: {x: {table: curve.csv, holds: chi2, theory: x}}")


def test_no_output_replaces_an_input(curve, gaussian, run, tmp_path):
    plain = gaussian(1, 1, "plain.yaml")
    os.link(tmp_path / "curve.csv", tmp_path / "linked.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments in (["--csv", "curve.csv"], ["--csv", "linked.csv"], ["--json", "./m.yaml"]):
        assert "is an input file" in run("scan", "m.yaml", "--var", "x", *arguments, status=2).stderr
    run("schema", "-o", "m.yaml", status=2)
    scan = combiner.load(curve).scan("x")
    for save in (scan.save, scan.export_csv, combiner.load(plain).export_hs3):
        for path in (curve, tmp_path / "curve.csv"):
            with pytest.raises(combiner.InputError, match="is an input file"):
                save(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_replaced_output_keeps_its_mode(gaussian, run, write):
    (path := write("{}", "fit.json")).chmod(0o600)
    run("fit", gaussian(1, 1), "--json", path)
    assert (stat.S_IMODE(path.stat().st_mode), combiner.load_result(path).kind) == (0o600, "fit")


@pytest.mark.parametrize("more", ["", "multiplicative: [lumi]"])
def test_a_percentage_does_not_give_a_blind_value_away(run, tmp_path, more):
    path = shutil.copy(FAULTS / "blind_percent.yaml", tmp_path / "m.yaml")
    path.write_text(path.read_text().replace("stat: 1%", "stat: 1%, lumi: 2.5") + more)
    for command in (["show"], ["check"], ["table", "--show", "inputs"], ["table", "--show", "theory"]):
        said = run(*command, path, "--json", "out.json").output + (tmp_path / "out.json").read_text()
        assert not [secret for secret in ("125.3", "1.253", "0.0199", "1.99") if secret in said], command


def test_a_figure_refuses_an_option_that_it_does_not_take(gaussian):
    combination = combiner.load(gaussian(1, 1))
    for result, option in ((combination.fit(), {"xlim": (0, 1)}), (combination.scan("mu"), {"top": 3})):
        for draw in (result.plot, lambda result=result, **given: combiner.plot(result, **given)):
            with pytest.raises(combiner.InputError, match="does not apply to a result of the kind"):
                draw(**option)


@pytest.mark.parametrize(
    ("declared", "theory", "lower"),
    [("{limits: [0, null]}", "1/L**2", [4.9135, 2.8443]), ("{}", "exp(-L)", [3.1840, 2.0906])],
)
def test_a_best_fit_at_infinity_gives_a_lower_limit(write, declared, theory, lower):
    path = write(f"parameters: {{L: {declared}}}\nobservables: {{a: {{value: -0.1 ± 0.1, theory: '{theory}'}}}}")
    scan = combiner.load(path).scan("L")
    assert [(piece.lower, piece.upper) for piece in scan.intervals] == [
        (pytest.approx(end, abs=2e-3), None) for end in lower
    ]
    assert f"L = any value > {str(lower[0])[:3]}" in str(scan)


def test_a_constraint_that_two_files_quote_is_counted_once(write):
    text = "parameters: {x: , f: }\nobservables: {r: {value: %s ± 0.05, theory: x*f}, f: {value: .5 ± .05, theory: f}}"
    fit = combiner.load(write(text % 0.9, "a.yaml"), write(text % 1.1, "b.yaml")).fit()
    assert (fit.parameters["x"].value, fit.parameters["x"].error) == pytest.approx((2, (0.04 + 0.005) ** 0.5))
    assert "Counted once" in str(fit)


def test_two_equal_counts_are_no_copy(write):
    paths = [write("parameters: {x: }\nobservables: {n: {count: 3, theory: x}}", f"{name}.yaml") for name in "ab"]
    assert combiner.load(paths).fit().parameters["x"].error == pytest.approx(6**0.5 / 2, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters: {m: {unit: GeV}, d: }\nobservables: {b: {value: 87 ± 1, unit: MeV, theory: d - m}}", "in MeV"),
        ("parameters: {g: {unit: deg}}\nobservables: {a: {value: 3 ± 2, unit: mrad, theory: g}}", "by 1000"),
        ("blind: {m: tea}\nparameters: {m: }\nobservables: {a: {value: 1 ± 1, theory: sqrt(m)}}", "theory ends"),
    ],
)
def test_other_units_and_the_edge_of_a_blind_theory_are_refused(write, text, message):
    with pytest.raises(combiner.InputError, match=message):
        combiner.load(write(text))


@pytest.mark.parametrize(("declared", "value"), [("{unit: deg}", "5.2 ± 1.1"), ("{}", "(66 ± 3)°")])
def test_degrees_on_one_side_only_draw_a_warning(write, declared, value):
    path = write(f"parameters: {{g: {declared}}}\nobservables: {{a: {{value: {value}, theory: g}}}}")
    assert "radians" in combiner.load(path).check().warning_codes
