"""A result, exported as a Gaussian input."""

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from helpers import ends, model

import combiner
from combiner.cli.main import cli


def codes(written):
    return [warning.code for warning in written.warnings]


def test_a_linear_result_stands_in_for_its_inputs_and_is_refused_beside_them(write, tmp_path):
    original = model(write, "{a: {}, b: {}, c: {}}", ("a + c", 1, 0.2), ("a + b", 3, 0.3), ("c", 0, 0.1))
    path = tmp_path / "result.yaml"
    arguments = ["export", str(tmp_path / "m.yaml"), "--measurement", str(path), "--var", "a", "--var", "a - b"]
    done = CliRunner().invoke(cli, arguments)
    assert (done.exit_code, done.stderr) == (0, "")
    assert combiner.load(path).fit().covariance == pytest.approx(np.array([[0.05, -0.05], [-0.05, 0.14]]), rel=1e-5)
    other = write("parameters: {b: {}}\nobservables: {x: {value: 1, errors: {stat: 0.4}, theory: b}}", "other.yaml")
    whole, through = (combiner.load(first, other).fit().parameters["a"] for first in (original, path))
    assert (through.value, through.error) == pytest.approx((whole.value, whole.error), rel=1e-5)
    with pytest.raises(combiner.InputError, match="double counting: result shares data with m"):
        combiner.load(path, original)
    text = path.read_text()
    assert CliRunner().invoke(cli, arguments).exit_code == 2 and path.read_text() == text


def test_it_is_refused_beside_all_that_shares_data_with_an_input(loaded, tmp_path):
    written = loaded("belle_multibody_2019").export_measurement(tmp_path / "belle.yaml", "gamma", "r_B_DK")
    assert "only one solution" in written.remarks[0]
    for other in ("belle/b_dk_kspipi_2012", "belle/b_dk_kspipi_2010", "belle/b_dh_kshh_2021"):
        with pytest.raises(combiner.InputError, match="double counting"):
            combiner.load(written, other)
    assert combiner.load(written, "lhcb/b_dk_kshh_2012").parameters[:2] == ("gamma", "r_B_DK")
    before, after = (c.scan("gamma") for c in (loaded("belle_multibody_2019"), combiner.load(written)))
    assert ends([after.headline]) == pytest.approx(ends([before.headline]), abs=0.4)
    assert after.labels["gamma"].unit == "deg"
    again = combiner.load(written).export_measurement(tmp_path / "again.yaml", "gamma")
    with pytest.raises(combiner.InputError, match="double counting"):
        combiner.load(again, "belle/b_dk_kspipi_2012")


@pytest.mark.parametrize(
    ("observables", "words"),
    [([("exp(a)", 1, 0.4)], "at 2 sigma its interval is +0.59 -1.61"), ([("a*a", 4, 0.1)], "2 disjoint sub-intervals")],
)
def test_a_likelihood_that_is_far_from_gaussian_is_warned_of(write, tmp_path, observables, words):
    written = model(write, "{a: {}}", *observables).export_measurement(tmp_path / "result.yaml", "a")
    assert words in next(warning for warning in written.warnings if warning.code == "not-gaussian")
    assert words in yaml.safe_load(written.path.read_text())["notes"]


@pytest.mark.parametrize(
    ("errors", "keys", "expected"),
    [
        ("{stat: [+7, -5]}", "", [5, 17]),
        ("{stat: 0.001, norm: 10%}", "multiplicative: [norm]", [10 / 1.1, 10 / 0.9]),
        ("{stat: 0.001, norm: [+15%, -10%]}", "multiplicative: [norm]", [10 / 1.15, 10 / 0.9]),
        ("{stat: 8}", "", [5, 18]),
    ],
)
def test_the_file_gives_the_interval_again(write, tmp_path, errors, keys, expected):
    """The last interval ends at a limit, which the file has too."""
    limits = "limits: [5, null]" * (expected[1] == 18)
    text = f"{keys}\nparameters: {{x: {{{limits}}}}}\nobservables: {{x: {{value: 10, errors: {errors}, theory: x}}}}"
    written = combiner.load(write(text)).export_measurement(tmp_path / "result.yaml", "x")
    assert codes(written) == [] and len(written.remarks) == bool(keys)
    assert ends([combiner.load(written).scan("x").headline]) == pytest.approx(expected, abs=2e-3)


def test_a_curved_valley_is_warned_of_although_each_variable_alone_is_gaussian(write, tmp_path):
    original = model(write, "{a: {}, b: {}}", ("a", 0, 1), ("b - a - 0.02*a*a", 0, 0.01))
    assert codes(original.export_measurement(tmp_path / "b.yaml", "b")) == []
    assert codes(original.export_measurement(tmp_path / "both.yaml", "a", "b")) == ["not-gaussian"]


def test_a_definition_becomes_a_parameter(write, tmp_path):
    text = "parameters: {a: {}}\ndefine: {twice: 2*a}\nobservables: {x: {count: 400, theory: a}}"
    written = combiner.load(write(text)).export_measurement(tmp_path / "result.yaml", "twice")
    assert "declares twice as a parameter" in written.remarks[0] and not written.warnings
    entry = combiner.load(written).fit().parameters["twice"]
    assert (entry.value, entry.error) == pytest.approx((800, 40), rel=1e-4)


@pytest.mark.parametrize(
    ("variables", "error", "words"),
    [
        ((), combiner.InputError, "at least one"),
        (("a", "a"), combiner.InputError, "twice"),
        (("a", "2*a"), combiner.InputError, "singular"),
        (("b",), combiner.FitError, "limit"),
    ],
)
def test_what_no_gaussian_describes_is_refused(write, tmp_path, variables, error, words):
    original = model(write, "{a: {}, b: {limits: [0, null]}}", ("a", 1, 1), ("b", -1, 1))
    with pytest.raises(error, match=words):
        original.export_measurement(tmp_path / "result.yaml", *variables)
    assert not (tmp_path / "result.yaml").exists()


def test_two_results_are_refused_together_only_if_they_share_data(write, tmp_path):
    def measured(name, value, overlaps):
        observables = f"observables: {{x: {{value: {value} ± 1, theory: mu}}}}"
        return write(f"overlaps: [{overlaps}]\nparameters: {{mu: {{}}}}\n{observables}", f"{name}.yaml")

    def exported(name, *inputs):
        return combiner.load(*inputs).export_measurement(tmp_path / f"{name}.yaml", "mu")

    a, b, c = measured("a", 1, "third"), measured("b", 2, "third"), measured("c", 3, "")
    ac, bc, only_b = exported("ac", a, c), exported("bc", b, c), exported("only_b", b)
    for other in (bc, exported("again", bc), measured("later", 4, "c.yaml")):
        with pytest.raises(combiner.InputError, match=r"double counting: ac shares data with \w+, through c"):
            combiner.load(ac, other)
    assert "Double counting is allowed" in str(combiner.load(ac, bc, allow_overlap=[("ac", "bc")]).fit())
    assert codes(combiner.load(ac, only_b).fit()) == []
