"""Options that contradict each other, or ask for too much, are refused before any work."""

from itertools import combinations

import click
import pytest
from click.testing import CliRunner

import combiner
from combiner.cli.main import cli

OUTPUTS = {"--json", "--plot", "--control-plot", "--dot", "--output", "--hs3", "--store"}
SINGLE = [
    (name, option)
    for name, command in cli.commands.items()
    for option in command.params
    if isinstance(option, click.Option) and not option.multiple and not option.is_flag
]
WRITING = [(name, flag) for name, option in SINGLE if (flag := max(option.opts, key=len)) in OUTPUTS]
PAIRS = [(name, first, second) for (name, first), (other, second) in combinations(WRITING, 2) if name == other]


@pytest.fixture
def invoke(gaussian, tmp_path, monkeypatch):
    gaussian(1, 0.2)
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=2):
        done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return invoke


def test_no_single_valued_option_drops_a_value_in_silence(invoke):
    assert len(SINGLE) > 100
    for name, option in SINGLE:
        one, two = getattr(option.type, "choices", ("1", "2"))[:2]
        arguments = [option.opts[0], *[one] * option.nargs, option.opts[-1], *[two] * option.nargs]
        assert f"{name} takes one {max(option.opts, key=len)}" in invoke(name, "m.yaml", *arguments, "--no-such-option")


def test_the_last_setting_holds_and_two_tables_are_refused(invoke):
    said = invoke("fit", "m.yaml", "--seed", 1, "--seed", 2, "--json", "-", status=0)
    assert "The last is used" in said
    assert '"seed":2' in said
    assert "takes one --show" in invoke("table", "m.yaml", "--show", "inputs", "--show", "theory")


def test_the_same_value_twice_is_accepted(invoke):
    assert "1.00 ± 0.20" in invoke("fit", "m.yaml", "--seed", "1", "--seed=01", status=0)


def test_a_value_that_looks_like_an_option_is_not_counted(invoke):
    arguments = ["--label", "--seed", "--seed", 2, "--plot", "a.png", "--at", "-1,2"]
    assert "mu" in invoke("scan", "m.yaml", "--var", "mu", *arguments, status=0)


@pytest.mark.parametrize("spelling", ["out.png", "./out.png", "folder/../out.png", "{here}/out.png", "link.png"])
def test_no_two_outputs_share_a_path(invoke, tmp_path, spelling):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link.png").symlink_to("out.png")
    assert len(PAIRS) > 15
    for name, first, second in PAIRS:
        said = invoke(name, "m.yaml", first, "out.png", second, spelling.format(here=tmp_path))
        assert f"{first} and {second} both write to" in said
    assert not (tmp_path / "out.png").exists()


def test_standard_output_takes_one_output_and_the_null_device_any(invoke):
    assert "both write to standard output" in invoke("table", "m.yaml", "-o", "-", "--json", "-")
    assert "mu" in invoke("graph", "m.yaml", "--dot", "/dev/null", "--json", "/dev/null", status=0)


@pytest.mark.parametrize(("name", "most"), [("starts", "1,000,000"), ("jobs", "1,024")])
def test_huge_settings_are_refused(invoke, name, most):
    assert f"from 1 to {most}" in invoke("fit", "m.yaml", f"--{name}", 10**9)
    with pytest.raises(combiner.InputError, match=most):
        combiner.load("m.yaml").fit(**{name: 10**30})
