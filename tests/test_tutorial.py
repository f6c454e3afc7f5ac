"""The tutorial notebook runs, and its stored output and its text agree with what it computes."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner
from helpers import ROOT

from combiner.cli.main import cli

CELLS = json.loads((ROOT / "examples" / "tutorial.ipynb").read_text("utf-8"))["cells"]
CODE = [cell for cell in CELLS if cell["cell_type"] == "code"]


def exact_results(text):
    """The printed lines that hold a chi2 or a Prob result. Those from toys may differ between machines."""
    return re.findall(r"^chi2 = [\d.]+|^gamma = .* Prob$|^[\d.]+% CL: .*", text, re.MULTILINE)


@pytest.mark.slow
def test_the_tutorial_runs_and_gives_what_it_says(tmp_path, monkeypatch, capsys, loaded, few_pixels):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in CODE:
        exec(compile("".join(cell["source"]), cell["id"], "exec"), names)
        stored = "".join(line for output in cell["outputs"] for line in output.get("text", ()))
        assert exact_results(capsys.readouterr().out) == exact_results(stored), cell["id"]

    alone = names["lhcb"].fit()
    assert alone.chi2 == pytest.approx(loaded("lhcb/b_dk_kshh_2012").fit().chi2)
    assert alone.parameters["gamma"].value == pytest.approx(44, abs=1)
    assert "other-solution" in [warning.code for warning in alone.warnings]
    for prob, plugin in zip(names["prob"].intervals, names["saved"].plugin.intervals, strict=True):
        assert (plugin.lower, plugin.upper) == pytest.approx((prob.lower, prob.upper), abs=4)
    assert (tmp_path / "tutorial_files" / "gamma.pdf").read_bytes().startswith(b"%PDF")

    store = sorted((tmp_path / "tutorial_files" / "toys").rglob("*"))
    command = re.search(r"^combiner (.*)", "".join(CELLS[-1]["source"]), re.MULTILINE)[1]
    done = CliRunner().invoke(cli, shlex.split(command))
    assert done.exit_code == 0, done.output
    assert sorted((tmp_path / "tutorial_files" / "toys").rglob("*")) == store != []


def test_the_tutorial_is_stored_with_its_figure_and_no_error():
    outputs = [output for cell in CODE for output in cell["outputs"]]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1
    assert [output for output in outputs if output["output_type"] == "error" or output.get("name") == "stderr"] == []
