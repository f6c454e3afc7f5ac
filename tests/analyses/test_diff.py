"""`diff` against closed forms: every fit here is a weighted mean."""

import json

import numpy as np
import pytest
import yaml
from click.testing import CliRunner

import combiner
from combiner import diff
from combiner.analyses.diff.changes import find_changes
from combiner.analyses.diff.intermediate import intermediate
from combiner.analyses.diff.versions import versions
from combiner.cli.main import cli
from combiner.inputs.catalogue import Catalogue


def mean(values, covariance):
    """The best linear estimate and its error."""
    weights = np.linalg.inv(np.diag(np.square(covariance)) if np.ndim(covariance) == 1 else covariance).sum(axis=0)
    return weights @ values / weights.sum(), weights.sum() ** -0.5


def one(name, value, error, theory="m", **keys):
    errors = error if isinstance(error, dict) else {"stat": error}
    keys = {"parameters": {"m": {}}} | keys
    return combiner.Measurement(name, observables={"x": {"value": value, "errors": errors, "theory": theory}}, **keys)


def assert_steps(result, *expected):
    """`expected` holds the value and the error of the old fit, and then of that after each step."""
    fits = [result.old, *(step.result for step in result.steps)]
    assert np.array([(fit.value, fit.half_width) for fit in fits]) == pytest.approx(np.array(expected), abs=5e-4)
    moves = np.array([(step.shift, step.error_shift) for step in result.steps])
    assert moves == pytest.approx(np.diff(expected, axis=0), abs=5e-4)
    assert sum(step.shift for step in result.steps) == pytest.approx(result.new.value - result.old.value, abs=1e-12)
    assert result.shift == result.new.value - result.old.value


def test_each_kind_of_input_change_is_a_step_with_its_closed_form(tmp_path):
    old = combiner.load(one("kept", 1, 1), one("first", 2, 2), one("edited", 3, 1), one("gone", 5, 3))
    new = combiner.load(
        one("kept", 1, 1), one("second", 4, 0.5, supersedes=["first"]), one("edited", 2.5, 0.8), one("come", 0, 2)
    )
    result = diff(old, new, "m")
    assert (result.added, result.removed, result.changed) == (("come",), ("gone",), ("edited",))
    assert [(change.old, change.new) for change in result.replaced] == [(("first",), ("second",))]
    assert result.steps[1].changes[0].details == ("x: value 3 -> 2.5, stat error 1 -> 0.8",)
    fits = [
        mean([1, 2, 3, 5], [1, 2, 1, 3]),
        mean([1, 4, 3, 5], [1, 0.5, 1, 3]),
        mean([1, 4, 2.5, 5], [1, 0.5, 0.8, 3]),
        mean([1, 4, 2.5], [1, 0.5, 0.8]),
        mean([1, 4, 2.5, 0], [1, 0.5, 0.8, 2]),
    ]
    assert_steps(result, *fits)
    assert "depends on the order" in repr(result)
    result.save(tmp_path / "diff.json")
    saved = combiner.load_result(tmp_path / "diff.json")
    assert saved.to_json() == result.to_json()
    bars = saved.plot().axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx([step.shift for step in result.steps])
    assert diff(new, old, "m").replaced[0].new == ("first",)


def test_theory_correlations_and_fixed_values_are_steps(write):
    def version(folder, factor, rho, offset):
        for name, value, theory in (("a", 2, "k*m"), ("b", 3, "m + c")):
            observables = {"x": {"value": value, "errors": {"stat": 0.3, "JES": 0.4}, "theory": theory}}
            write(
                yaml.safe_dump({"id": name, "parameters": {"m": {}, "c": {}}, "observables": observables}),
                f"{folder}{name}.yaml",
            )
        keys = {"define": {"k": str(factor)}, "fix": {"c": offset}, "correlate": [{"source": "JES", "rho": rho}]}
        return write(yaml.safe_dump({"measurements": [f"{folder}a.yaml", f"{folder}b.yaml"]} | keys), f"{folder}.yaml")

    def fit(k, rho, c):
        return mean([2 / k, 3 - c], [[0.25 / k**2, 0.16 * rho / k], [0.16 * rho / k, 0.25]])

    result = diff(version("old", 1, 0.2, 0), version("new", 2, 0.9, 0.5), "m")
    assert result.changed == ("theory", "correlations between measurements", "fixed value of c")
    assert_steps(result, fit(1, 0.2, 0), fit(2, 0.2, 0), fit(2, 0.9, 0), fit(2, 0.9, 0.5))


def test_a_rule_and_a_limit_are_steps():
    skewed = one("a", 1, {"stat": [2, -1]})
    result = diff(skewed, combiner.load(skewed, asymmetric="split", within={"m": (0.5, 9)}), "m")
    assert result.changed == ("rule for asymmetric errors", "limits of m")
    assert_steps(result, (1, 1.5), (1, 1.5), (1, 1.25))
    assert result.steps[0].result.headline.upper == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize("backwards", [False, True])
def test_inputs_stay_joined_when_a_parameter_becomes_a_definition(write, backwards):
    plain = combiner.load(one("a", 1, 1), one("b", 3, 1))
    write("parameters: {m: {}}\nobservables: {x: {value: 1, errors: {stat: 1}, theory: m}}", "a.yaml")
    write("parameters: {h: {}}\nobservables: {x: {value: 4, errors: {stat: 0.5}, theory: h}}", "c.yaml")
    defined = write("measurements: [a.yaml, c.yaml]\ndefine: {m: 2*h}", "defined.yaml")
    if backwards:
        assert_steps(diff(defined, plain, "m"), (4.5, 0.5**0.5), (1, 1), (2, 0.5**0.5), (2, 0.5**0.5))
    else:
        assert_steps(diff(plain, defined, "m"), (2, 0.5**0.5), (2, 0.5**0.5), (1, 1), (4.5, 0.5**0.5))


def test_changes_are_joined_where_the_fit_between_them_has_no_value():
    result = diff(combiner.load(one("a", 1, 1), one("n", 0, 1, "n", parameters={"n": {}})), one("b", 3, 2), "m")
    assert [step.label for step in result.steps] == ["removed a; removed n; added b"]
    assert "is merged with the next" in " ".join(result.remarks)
    assert_steps(result, (1, 1), (3, 2))


def test_new_names_and_spellings_are_no_change():
    old = one("a", 1, 1, "2*(m + 1)", title="Draft")
    new = one("b", 1, 1, "2*mass + 2", aliases=["a"], parameters={"mass": {"aliases": ["m"], "start": 3}})
    result = diff(old, new, "m")
    assert (result.steps, result.variable, result.warnings) == ((), "mass", ())
    assert "do not differ" in repr(result)


def test_counts_tables_and_multiplicative_errors_are_compared():
    def version(count, width, share):
        table = [[x, ((x - 10) / width) ** 2] for x in range(21)]
        entries = {"n": {"count": count, "theory": "m"}, "t": {"table": table, "holds": "chi2", "theory": "m"}}
        own = [
            combiner.Measurement(k, parameters={"m": {"limits": [0, 20]}}, observables={k: v})
            for k, v in entries.items()
        ]
        return combiner.load(own, one("s", 11, {"stat": 1, "lumi": share}, multiplicative=["lumi"]))

    result = diff(version(9, 2, "5%"), version(14, 3, "20%"), "m")
    assert result.changed == ("n", "t", "s")
    direct = [version(*arguments).scan("m").headline for arguments in ((14, 2, "5%"), (14, 3, "5%"))]
    assert [step.result.value for step in result.steps[:2]] == pytest.approx([piece.best for piece in direct], abs=1e-3)


def test_the_command_takes_two_versions_of_one_file(write):
    text = "id: mine\nparameters: {m: {}}\nobservables: {x: {value: %s, errors: {stat: 1}, theory: m}}"
    paths = [str(write(text % value, f"v{value}.yaml")) for value in (1, 3)]
    printed = json.loads(CliRunner().invoke(cli, ["diff", *paths, "--var", "m", "--json", "-"]).stdout)
    assert (printed["changed"], printed["steps"][0]["shift"]) == (["mine"], pytest.approx(2, abs=1e-4))
    assert CliRunner().invoke(cli, ["diff", *paths, "--var", "absent"]).exit_code == 2


@pytest.mark.slow
@pytest.mark.parametrize("names", [("lhcb_2021", "lhcb_2024"), ("lhcb_2024", "lhcb_2021")])
def test_no_changes_give_the_old_likelihood_and_all_give_the_new(names):
    models = [combiner.load(name).model for name in names]
    old, new = versions(*models, "gamma")
    changes = find_changes(old, new, Catalogue(()))
    for model, made in zip(models, (0, len(changes)), strict=True):
        mixed = intermediate(old, new, changes, made)
        assert mixed.columns.keys() == model.columns.keys()
        point = {p.name: np.random.default_rng(i).uniform(*p.range or (0, 0.01)) for i, p in enumerate(model.free)}
        chi2 = [m.chi2_parts(np.array([point[name] for name in m.columns])).sum() for m in (model, mixed)]
        assert chi2[1] == pytest.approx(chi2[0], rel=1e-9)


def test_a_blind_version_on_either_side_withholds_the_values_until_it_is_unblinded():
    plain, blind = one("a", 1, 1), one("a", 3, 1, blind={"m": "a phrase"})
    for pair in ((plain, blind), (blind, plain)):
        found = diff(*pair, "m")
        assert (found.old.value, found.new.value, found.shift, list(found.blind)) == (None, None, None, ["m"])
        assert found.steps[0].changes[0].details[0].endswith("value (withheld)")
    assert_steps(diff(plain, combiner.load(blind, unblind=True), "m"), (1, 1), (3, 1))


def test_a_definition_in_terms_of_a_blind_parameter_gives_the_plain_steps(write):
    observables = "observables: {x: {value: 1, errors: {stat: 1}, theory: m}}"
    write(f"parameters: {{m: {{}}}}\nblind: {{m: a phrase}}\n{observables}", "a.yaml")
    write("parameters: {h: {}}\nobservables: {x: {value: 6, errors: {stat: 2}, theory: h}}", "b.yaml")
    old = write("measurements: [a.yaml, b.yaml]", "old.yaml")
    new = write("measurements: [a.yaml]\nparameters: {h: {}}\ndefine: {h: 2*m}", "new.yaml")
    assert [step.shift for step in diff(old, new, "m").steps] == pytest.approx([1, -1], abs=1e-3)
