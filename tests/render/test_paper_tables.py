"""Tables that go into a paper as they are."""

import csv
import shutil
import subprocess

import numpy as np
import pytest

import combiner

MODEL = """
    parameters: {a: {latex: '\\mathbb{R}'}, b: {}, mu: {latex: '\\mu', of_interest: true}}
    observables:
      x: {value: 1 +- 1, theory: a}
      y: {value: 3 +- 1, theory: a + mu}
      z: {value: 5 +- 1, theory: b}
"""
CAPTION = r"Results for $\mu$ & co, 50% at $5 or $6, $\input{secret}$."


@pytest.fixture
def model(write):
    return combiner.load(write(MODEL))


def names(table):
    return [row[0] for row in table.tables[0].rows]


def test_the_main_parameter_is_first_unless_rows_are_chosen(model):
    assert names(model.table()) == names(model.table("correlation")) == ["mu", "a", "b"]
    assert names(model.table(var=["b", "mu"])) == names(model.fit().table(var=["b", "m*"])) == ["b", "mu"]


def test_a_matrix_of_chosen_parameters_has_their_numbers(model):
    fit = model.fit(derive="a + b")
    _, *rows = csv.reader(fit.table("correlation", var=["mu", "a"]).csv.splitlines())
    assert np.array(rows)[:, 1:].astype(float) == pytest.approx(np.array([[1, -(0.5**0.5)], [-(0.5**0.5), 1]]))
    ax = fit.plot("correlation", var=["mu", "b", "a"]).axes[0]
    assert [text.get_text() for text in ax.texts[:3]] == ["1.00", "0.00", "−0.71"]
    for show, var in (("correlation", "a + b"), ("results", "c"), ("pulls", "a")):
        with pytest.raises(combiner.InputError, match="var"):
            fit.table(show, var=var)


def test_a_caption_is_text_with_mathematics(model):
    table = model.table(caption=CAPTION, label="tab:mu_1")
    assert r"\caption{Results for $\mu$ \& co, 50\% at \$5 or \$6, \$\textbackslash{}input" in table.latex
    assert r"}\label{tab:mu_1}" in table.latex and table.tables[0].title == CAPTION
    assert not any(text in table.latex for text in (r"\small", r"\mathbb", r"\input"))
    with pytest.raises(combiner.InputError, match="LaTeX label"):
        model.table(label=r"a}\input{b")


def test_a_caption_hides_no_mark(write, model):
    blind = combiner.load(write(MODEL + "    blind: {mu: words}\n"))
    assert blind.table(caption="Mine").tables[0].title == "Mine [BLIND]"
    assert model.projected().table("inputs", caption="Mine").tables[0].title == "Mine [Projection]"


def test_saved_results_give_tables(model, run, tmp_path):
    model.fit(intervals=True).save(tmp_path / "fit.json")
    model.scan("mu", cl=0.9).save(tmp_path / "scan.json")
    model.impact("mu").save(tmp_path / "impact.json")
    assert run("table", "fit.json", "--format", "latex").stdout == model.table(intervals=True).latex
    rows = list(csv.DictReader(run("table", "fit.json", "scan.json", "--format", "csv").stdout.splitlines()))
    assert [float(row["upper"]) for row in rows] == pytest.approx(2 + 2**0.5 * np.array([1, 2, 1.645]), abs=1e-3)
    assert "2.0 ± 2.3 (90% CL)" in run("table", "scan.json").stdout
    assert "error source" in run("table", "impact.json", "--format", "markdown").stdout
    for more in (["--intervals"], ["--fix", "a=1"], ["--show", "inputs"], ["--json", "fit.json"]):
        run("table", "fit.json", *more, status=2)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_they_compile_and_fit_the_page(model, tmp_path):
    fit = model.fit(intervals=True)
    tables = [
        fit.table(caption=CAPTION, label="tab:a"),
        fit.table("correlation"),
        combiner.table(fit, model.scan("mu")),
    ]
    body = "".join(table.latex for table in tables)
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
    assert r"\newlabel{tab:a}{{1}" in (tmp_path / "paper.aux").read_text()
