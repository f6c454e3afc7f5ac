"""Typeset theory, and LaTeX tables that fit the page."""

import csv
import io
import json
import math
import random
import re
import shutil
import subprocess

import pytest

import combiner
from combiner.render.mathml import as_mathml

PARAMETERS = {"a": {}, "b": {}, "c": {}, "r": {"latex": "r_B^{DK}"}, "g": {"latex": r"\gamma - 2\beta"}, "delta_B": {}}


@pytest.fixture
def combination(write):
    def combination(*theories, parameters=PARAMETERS, define=None, name="o", errors=None, file="m.yaml"):
        entry = {"value": 1, "errors": errors or {"stat": 1}}
        observables = {f"{name}{i}": entry | {"theory": text} for i, text in enumerate(theories)}
        content = {"parameters": parameters, "define": define or {}, "observables": observables}
        return combiner.load(write(json.dumps(content, ensure_ascii=False), file))

    return combination


def formulas(table, part=0):
    return [" ".join(row[-1].runs) for row in table.tables[part].rows]


def test_formulas_keep_their_order_and_their_meaning(combination):
    expected = {
        "c + b - a": "c + b - a",
        "a - (b - c)": "a - (b - c)",
        "-a**2 + (-a)**2": "-a^{2} + (-a)^{2}",
        "a*2*3": r"a \cdot 2 \cdot 3",
        "a/b/(c + 1)": r"\frac{a}{b\,(c + 1)}",
        "(a/b)**c": r"\left(\frac{a}{b}\right)^{c}",
        "r**2*cos(delta_B + 90*deg)": r"(r_B^{DK})^{2}\,\cos(\delta_{B} + 90\,\mathrm{deg})",
        "a - g": r"a - (\gamma - 2\beta)",
        "1.5e-7*sqrt(abs(a))": r"1.5 \times 10^{-7}\,\sqrt{|a|}",
        "integral(a + w, w, 0, pi)": r"\int_{0}^{\pi}\,(a + w)\,\mathrm{d}w",
    }
    assert formulas(combination(*expected).table("theory")) == list(expected.values())


def test_amplitudes_are_typeset_as_written(combination):
    expected = {
        "abs(1 + a*exp(1j*(b - c)))**2": r"|1 + a\,\exp(\mathrm{i}\,(b - c))|^{2}",
        "im(conj(a - 2j*b)*conj(r))": r"\mathrm{Im}((a - 2\,\mathrm{i}\,b)^{*}\,(r_B^{DK})^{*})",
        "re(conj(a)**2) - arg(-1j*conj(b))": r"\mathrm{Re}((a^{*})^{2}) - \arg(-\mathrm{i}\,b^{*})",
    }
    table = combination(*expected).table("theory")
    assert formulas(table) == list(expected.values())
    assert all('<mi mathvariant="normal">i</mi>' in row[-1].mathml for row in table.tables[0].rows)


def random_theory(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "c", "a", "2.5", "-b", "1"])
    forms = ["X + Y", "X - (Y)", "(X)*(Y)", "-(X)*Y", "(X)/(7 + (Y)**2)", "sin(X)*Y", "sqrt(1 + (X)**2)", "2**cos(X)/3"]
    return re.sub("[XY]", lambda _: random_theory(rng, depth - 1), rng.choice(forms))


def read_back(latex):
    """Typeset arithmetic as Python."""
    plain = {r"\left": "", r"\right": "", r"\,": " ", r"\;": " ", r"\cdot": "*", r"\mathrm{pow}": "pow", "\\": ""}
    for old, new in (plain | {"}{": ",", "^": "**", "{": "(", "}": ")"}).items():
        latex = latex.replace(old, new)
    return re.sub(r"(?<=[\w)]) +(?=[\w(])", "*", latex)


def test_random_formulas_read_back_to_the_same_number(combination):
    rng = random.Random(1)
    theories = [f"a + {random_theory(rng, rng.randint(1, 5))}" for _ in range(100)]
    names = vars(math) | {"a": 0.7, "b": -1.3, "c": 0.4, "frac": lambda top, bottom: top / bottom}
    for text, latex in zip(theories, formulas(combination(*theories).table("theory")), strict=True):
        assert eval(read_back(latex), names) == pytest.approx(eval(text, names), rel=1e-9), text


def test_calls_stay_calls_and_only_the_definitions_in_use_are_listed(combination):
    define = {"total_rate(x)": "x*scale", "scale": {"expression": "2*b", "latex": r"\kappa"}, "unused": "c"}
    table = combination("total_rate(a)", define=define).table("theory")
    assert formulas(table) == [r"\mathrm{total\_rate}(a)"]
    assert formulas(table, 1) == [r"\mathrm{total\_rate}(x) = x\,\kappa", r"\kappa = 2\,b"]
    assert r"| $\kappa = 2\thinspace b$ |" in table.markdown and "<mi>κ</mi>" in table._repr_html_()
    assert [row["theory"] for row in csv.DictReader(io.StringIO(table.csv))] == ["total_rate(a)", "x*scale", "2*b"]
    assert table.to_dict()["tables"][0]["rows"] == [["m", "o0", "total_rate(a)"]]


def test_different_names_never_look_alike(combination):
    parameters = {"x_D": {"latex": "x"}, "one": {"latex": "y"}, "two": {"latex": "y"}}
    table = combination("f(one) + two", parameters=parameters, define={"f(x)": "x*x_D"}).table("theory")
    assert formulas(table) + formulas(table, 1) == [r"f(\mathrm{one}) + \mathrm{two}", r"f(x) = x\,\mathrm{x\_D}"]


@pytest.mark.parametrize("label", [r"\input{x}", r"\text{<b>}", "a}", "x^2'", "a%", "a$b", r"\left(", "{" * 150])
def test_an_unknown_label_gives_a_warning_and_the_name(combination, label):
    table = combination("a", parameters={"a": {"latex": label}}).table("theory")
    assert formulas(table) == ["a"]
    assert [warning.code for warning in table.warnings if label in warning] == ["label-not-typeset"]


def test_a_label_is_never_markup(combination):
    table = combination("a", parameters={"a": {"latex": "<b>[x](y)|"}}).table("theory")
    assert "<b>" not in table._repr_html_()
    assert r"$\lt b\gt \lbrack x\rbrack (y)\vert$" in table.markdown


def test_labels_as_mathml():
    assert re.sub("</?mrow>", "", as_mathml(r"\bar{r}_B^{\pi}")) == (
        '<math><msubsup><mover accent="true"><mi>r</mi><mo>¯</mo></mover><mi>B</mi><mi>π</mi></msubsup></math>'
    )
    assert "ℬ" in as_mathml(r"\mathcal{B}") and "𝒜" in as_mathml(r"{\cal A}")


def test_all_theory_of_the_largest_combination_is_typeset(loaded):
    table = loaded("belle_lhcb").table("theory")
    assert all(row[-1].mathml for part in table.tables for row in part.rows)
    assert not [warning for warning in table.warnings if "label" in warning]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_tables_fit_the_page(combination, loaded, tmp_path):
    rng, long = random.Random(2), "Wide" * 20
    theories = [" + ".join(["a*sin(b)"] * 400), long, "é*γ", *(f"a + {random_theory(rng, 6)}" for _ in range(5))]
    errors = {f"source_number_{i}": [0.1234, -0.2345] if i % 2 else 0.1234 for i in range(14)}
    parameters = PARAMETERS | {long: {}, "é": {}, "γ": {"latex": r"\text{Re}\,γ'^2"}}
    wide = combination(*theories, parameters=parameters, name=long, errors=errors, file=f"{long}.yaml")
    shown = ("inputs", "theory", "references")
    body = "\\clearpage\n".join(each.table(show).latex for each in (wide, loaded("belle_lhcb")) for show in shown)
    source = rf"\documentclass{{article}}\usepackage{{longtable}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "t.tex").write_text(source, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall(rb"Overfull.*|Float too large.*", done.stdout) == []
