"""Options that contradict each other, or ask for too much, are refused before any work. Idle ones get a warning."""

import re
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
PAIRS.remove(("report", "--output", "--store"))  # two folders, which may be one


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
        one, two = [*getattr(option.type, "choices", ("1", "2")), None][:2]
        if two is None:
            continue
        arguments = [option.opts[0], *[one] * option.nargs, option.opts[-1], *[two] * option.nargs]
        assert f"{name} takes one {max(option.opts, key=len)}" in invoke(name, "m.yaml", *arguments, "--no-such-option")


def test_two_values_of_a_setting_are_refused(invoke):
    assert "takes one --seed" in invoke("fit", "m.yaml", "--seed", 1, "--seed", 2)
    assert '"seed":2' in invoke("fit", "m.yaml", "--seed", 2, "--seed", 2, "--json", "-", status=0)
    assert "takes one --show" in invoke("table", "m.yaml", "--show", "inputs", "--show", "theory")


def test_the_same_value_twice_is_accepted(invoke):
    assert "1.00 ± 0.20" in invoke("fit", "m.yaml", "--seed", "1", "--seed=01", status=0)


def test_a_value_that_looks_like_an_option_is_not_counted(invoke):
    arguments = ["--label", "--seed", "--seed", 2, "--plot", "a.png", "--at", "-1,2"]
    assert "mu" in invoke("scan", "m.yaml", "--var", "mu", *arguments, status=0)


@pytest.mark.parametrize("spelling", ["out", "./out", "folder/../out", "{here}/out", "link"])
def test_no_two_outputs_share_a_path(invoke, tmp_path, spelling):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("out")
    assert len(PAIRS) > 15
    for name, first, second in PAIRS:
        said = invoke(name, "m.yaml", first, "out", second, spelling.format(here=tmp_path))
        assert f"{first} and {second} both write to" in said
    assert not (tmp_path / "out").exists()


def test_standard_output_takes_one_output_and_the_null_device_any(invoke):
    assert "both write to standard output" in invoke("table", "m.yaml", "-o", "-", "--json", "-")
    assert "mu" in invoke("graph", "m.yaml", "--dot", "/dev/null", "--json", "/dev/null", status=0)


@pytest.mark.parametrize(("name", "most"), [("starts", "1,000,000"), ("jobs", "1,024")])
def test_huge_settings_are_refused(invoke, name, most):
    assert f"from 1 to {most}" in invoke("fit", "m.yaml", f"--{name}", 10**9)
    with pytest.raises(combiner.InputError, match=most):
        combiner.load("m.yaml").fit(**{name: 10**30})


@pytest.mark.parametrize(
    ("line", "idle"),
    [
        ("fit --free mu --asymmetric split --show pulls --json -", "free asymmetric show"),
        ("fit n.yaml --fix unused=1 --allow-overlap m n", "allow-overlap fix"),
        ("fit n.yaml --without n --within b 0 1", "within"),
        ("scan n.yaml --var mu --var b --points 3 --unfold --method plugin", "unfold method"),
        ("scan --var mu --at 1 --compare m.yaml --json -", "compare"),
        ("scan --var mu --at 1 --toys 5 --method feldman-cousins --full-level", "full-level"),
        ("table --show pulls --intervals --derive 2*mu --format csv --json -", "format derive intervals"),
        ("table --show inputs --seed 0", "seed"),
        ("graph --starts 5", "starts"),
        ("table n.yaml --intervals --derive 2*mu --seed 1 --fix b=1", ""),
    ],
)
def test_an_option_without_effect_is_named(invoke, write, line, idle):
    write("parameters: {b: {}, unused: {}}\nobservables: {y: {value: 2 ± 1, theory: b}}", "n.yaml")
    said = invoke(*line.split(), "m.yaml", status=0)
    assert re.findall(r"^--(\S+) .*has no effect", said, re.MULTILINE) == idle.split()


def test_a_keyword_without_effect_is_named(gaussian, write, tmp_path):
    combination = combiner.load(gaussian(1, 0.2))
    for result in (
        combination.project("mu", store=tmp_path),
        combination.projected(search="local").fit(),
        combination.export_hs3(tmp_path / "m.json", search="local"),
        combination.table(toys=5),
        combiner.check(write("parameters: {a: {}}", "parameterisations/p.yaml"), fix={"a": 1}),
    ):
        assert "has no effect" in str(result) + " ".join(getattr(result, "remarks", ()))
    with pytest.warns(UserWarning, match="'search' has no effect"):
        combination.minuit(search="local")
