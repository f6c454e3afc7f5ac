"""Private parameters. Each measurement counts h*mu and h, so that mu = 2 and only h differs."""

import json
import re

import numpy as np
import pytest
import sympy
import yaml

import combiner

MODE = """
    id: {id}
    parameters:
      mu: {{start: 1}}
      h: {{private: true, start: 5, latex: 'h^+', aliases: [norm], {keys}}}
    define: {{twice: 2*norm, 'turned(x)': h*exp(1j*x)}}
    observables:
      signal: {{value: {signal} ± 1, theory: h*mu}}
      control: {{value: {signal} ± 2, theory: twice}}
    {more}
"""


@pytest.fixture
def mode(write):
    def mode(id, h, keys="limits: [0, null]", more=""):
        return write(MODE.format(id=id, signal=2 * h, keys=keys, more=more), f"{id.rpartition('/')[2]}.yaml")

    return mode


@pytest.fixture
def both(mode):
    return mode("a", 10), mode("belle-2/b", 50)


def values(fit):
    return {name: pytest.approx(entry.value, rel=1e-4) for name, entry in (fit.parameters | fit.derived).items()}


def test_each_measurement_has_its_own(both):
    fit = combiner.load(*both).fit(derive=["belle-2/b:h/a:norm", "belle-2/b:twice-a:twice"])
    assert fit.chi2 < 1e-6
    assert not fit.warnings
    assert values(fit) == {
        "mu": 2,
        "a:h": 10,
        "belle-2/b:h": 50,
        "belle-2/b:h/a:norm": 5,
        "belle-2/b:twice-a:twice": 80,
    }
    assert fit.parameters["a:h"].latex == r"h^+\;(\mathrm{a})"


def test_a_user_may_call_a_measurements_own_function(both):
    name = "im(a:turned(pi/2)*belle-2/b:turned(0))"
    assert values(combiner.load(*both).fit(derive=[name]))[name] == 500


def test_a_user_may_leave_out_the_measurement_if_there_is_no_doubt(both):
    alone = combiner.load(both[0], fix={"norm": 8})
    assert alone.model.fixed == {"a:h": 8}
    assert values(alone.fit(derive=["h*mu"])) == {"mu": 2.5, "h*mu": 20}
    assert combiner.load(both[0]).fit().parameters["a:h"].latex == "h^+"
    for name, choice in (("h", "a:h"), ("twice", "a:twice"), ("norm + 1", "a:h")):
        with pytest.raises(
            combiner.InputError, match=f"different things in a and belle-2/b. Choose one, as in {choice}"
        ):
            combiner.load(*both).scan(name)
    with pytest.raises(combiner.InputError, match=r"'h' is private to a and belle-2/b.*as in a:h"):
        combiner.load(*both, fix={"h": 1})


def test_a_shared_parameter_of_the_same_name_is_another(mode, write):
    other = write("parameters: {h: }\nobservables: {x: {value: 3 ± 1, theory: h}}")
    assert values(combiner.load(mode("a", 10), other).fit()) == {"mu": 2, "a:h": 10, "h": 3}


def test_a_combination_names_it_with_its_measurement(both, write):
    text = """
        measurements: [a.yaml, b.yaml]
        parameters: {'a:h': {limits: [0, 9]}}
        fix: {'belle-2/b:norm': 50}
    """
    path = write(text, "c.yaml")
    assert combiner.load(path).fit().parameters["a:h"].value == pytest.approx(9)
    assert combiner.load(path, without=["a"]).parameters == ("mu",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("observables: {x: {value: 1 ± 1, theory: 2*h}}", "'h' is private to a. To share it"),
        ("observables: {x: {value: 1 ± 1, theory: '2*a:h'}}", "'h' is private to a. To share it"),
        ("observables: {x: {value: 1 ± 1, theory: 'a:twice'}}", "'twice' belongs to a"),
        ("measurements: [a.yaml]\nfix: {h: 1}", "'h' is private to a. Write it .* a:h"),
        ("measurements: [a.yaml]\nblind: {h: words}", "'h' is private to a"),
        ("measurements: [a.yaml]\nparameters: {h: {start: 1}}", "'h' is private to a"),
        ("measurements: [a.yaml]\ndefine: {h: 1}", "'h' is private to a"),
        ("measurements: [a.yaml]\nparameters: {'a:mu': {start: 1}}", "there is no parameter 'a:mu'"),
        ("measurements: [a.yaml]\nparameters: {k: {private: true}}", "only a measurement can have"),
        ("observables: {x: {value: 1 ± 1, theory: k}}\nparameters: {k: {private: maybe}}", "true or false"),
        ("observables: {x: {value: 1 ± 1, theory: k}}\nparameters: {k: {private: yes}}\ndefine: {k: 1}", "already"),
        (
            "uses: [b_to_dh]\nobservables: {x: {value: 1 ± 1, theory: 'x_B(1, DK)'}}\n"
            "parameters: {gamma: {private: on}}",
            "gamma is private here, but this file also takes the shared gamma through x_B",
        ),
    ],
)
def test_refusals_name_the_line_and_the_cause(mode, write, text, cause):
    first, other = mode("a", 10), write(text, "other.yaml")
    with pytest.raises(combiner.InputError, match=rf"other\.yaml:{len(text.splitlines())}.*{cause}"):
        combiner.load(*([] if "measurements" in text else [first]), other)


def test_a_copy_of_a_file_is_still_refused(mode):
    with pytest.raises(combiner.InputError, match="has the same observables as"):
        combiner.load(mode("a", 10), mode("b", 10))


def test_equal_constraints_on_private_parameters_are_no_copies(mode):
    first, second = mode("a", 10), mode("b", 10)
    second.write_text(second.read_text().replace("20 ± 1", "21 ± 1"))
    assert combiner.load(first, second).parameters == ("mu", "a:h", "b:h")


def test_options_take_such_names(both, run):
    def result(*words):
        return json.loads(run(words[0], *both, *words[1:], "--json", "-").stdout)

    assert list(result("fit", "--fix", "belle-2/b:h=50", "--within", "a:h", 5, 20)["parameters"]) == ["mu", "a:h"]
    error = result("fit")["parameters"]["belle-2/b:h"]["error"]
    piece = result("scan", "--var", "belle-2/b:norm")["intervals"][0]
    assert piece["upper"] - piece["lower"] == pytest.approx(2 * error, rel=0.01)
    assert "30.0" in run("project", *both, "--var", "a:h", "--at", "a:h=30").stdout


@pytest.mark.slow
def test_priors(mode):
    """A prior exp(-k h) moves a Gaussian of unit width by k."""
    fixed = combiner.load(mode("a", 10, "prior: exp(-h)"), mode("b", 50), fix={"mu": 0})
    draws = fixed.sample("a:h", prior={"b:h": "exp(2*b:h)"}).draws
    assert [draws["a:h"].mean(), draws["b:h"].mean()] == pytest.approx([9, 52], abs=0.1)


def test_blinding_shifts_only_that_measurements_parameter(mode):
    fit = combiner.load(mode("a", 10, "", "blind: {h: some words}"), mode("b", 50)).fit()
    assert list(fit.blind) == ["a:h"]
    assert abs(fit.parameters["a:h"].value - 10) > 50
    assert fit.parameters["b:h"].value == pytest.approx(50, rel=1e-4)


@pytest.mark.slow
def test_toys_are_stored_and_read_again(both, tmp_path):
    def scan():
        return combiner.load(*both).scan("belle-2/b:h", method="plugin", toys=50, points=5, store=tmp_path / "toys")

    first, files = scan(), sorted((tmp_path / "toys").rglob("*"))
    assert scan().intervals == first.intervals
    assert sorted((tmp_path / "toys").rglob("*")) == files


def test_exports(both, tmp_path):
    combination = combiner.load(*both)
    document = json.loads(combination.export_hs3(tmp_path / "m.json").path.read_text())
    names = {entry["name"] for entry in document["parameter_points"][0]["parameters"]}
    assert {"a_h", "belle_2_b_h"} <= names
    path = combination.export_measurement(tmp_path / "out.yaml", "mu", "a:h", "belle-2/b:h").path
    assert yaml.safe_load(path.read_text())["parameters"]["h_a"]["private"]
    again, fit = combiner.load(path).fit(), combination.fit()
    assert values(again) == {"mu": 2, "out:h_a": 10, "out:h_belle_2_b": 50}
    assert np.allclose(again.covariance, fit.covariance, rtol=1e-3)
    assert combination.theory("a:signal") == sympy.Symbol("a:h") * sympy.Symbol("mu")
    assert re.search(r"h\^\+\\,\\mu", combination.table("theory").latex)


def test_diff_follows_a_renamed_measurement(mode, run):
    old, new = mode("a", 10), mode("b", 12, more="aliases: [a]")
    found = combiner.diff(combiner.load(old), combiner.load(new), "a:h")
    assert [step.shift for step in found.steps] == pytest.approx([2], abs=1e-3)
