"""Tables and the report."""

import csv
import io
import json
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import combiner
from combiner.analyses.report.default import main_variable

TITLE = "<b>50% & $x_1</b>"
MEASUREMENT = f"""
    title: '{TITLE}'
    reference: '=1+1'
    experiment: One
    parameters: {{a: {{latex: '\\alpha', unit: '1/ps^2'}}, r_B: {{latex: '\\input{{x}}'}}}}
    observables:
      '=1+1': {{value: -0.0179, errors: {{stat: 0.0024, syst: 0.0003}}, theory: a}}
      '[γ]|y~*': {{value: 0.220, errors: {{stat: [+0.182, -0.141]}}, theory: r_B}}
    correlations: {{stat: [[1, -0.5], [-0.5, 1]]}}
"""
EVERY_TABLE = ["results", "correlation", "pulls", "chi2", "inputs", "input-correlations", "theory", "references"]


@pytest.fixture
def awkward(write):
    return combiner.load(write(MEASUREMENT))


def records(table):
    return list(csv.DictReader(io.StringIO(table.csv)))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_inputs_appear_as_typed(awkward):
    table = awkward.table("inputs")
    assert [row[2] for row in table.tables[0].rows] == ["-0.0179 ± 0.0024 ± 0.0003", "0.22 +0.18 -0.14"]
    assert r"$0.22\,{}^{+0.18}_{-0.14}$" in table.latex
    first, second = records(table)
    assert (first["value"], first["syst_up"], second["stat_down"], second["syst_up"]) == (
        "-0.0179",
        "0.0003",
        "0.141",
        "",
    )
    assert float(records(awkward.table("input-correlations"))[0]["correlation"]) == -0.5


def test_text_stays_text(awkward):
    table = awkward.table("references")
    assert records(table) == [{"measurement": "m", "reference": "'=1+1", "title": TITLE}]
    assert r"50\% \& \$x\_1" in table.latex and "<b>" not in table.latex
    assert r"&lt;b&gt;50% &amp; \$x_1&lt;/b&gt;" in table.markdown
    assert r"| \[γ\]\|y\~\* |" in awkward.table("pulls").markdown
    assert TITLE in repr(table) and TITLE in Page(table._repr_html_()).text


def test_only_plain_mathematics_reaches_latex(awkward):
    table = awkward.table()
    assert r"$\alpha$ & $-0.0179 \pm 0.0024$" in table.latex
    assert r"\input" not in table.latex and r"r\_B &" in table.latex
    assert any(r"\input" in warning for warning in table.warnings)


def test_tables_of_an_average_equal_their_closed_forms(gaussian):
    fit = combiner.load(gaussian(10, 1, "a.yaml"), gaussian(15, 2, "b.yaml")).fit(intervals=True, cl=0.9)
    (row,) = records(fit.table())
    half = 1.644854 * 0.8**0.5
    assert [float(row[key]) for key in ("value", "lower", "upper")] == pytest.approx(
        [11, 11 - half, 11 + half], abs=1e-3
    )
    assert [float(row["pull"]) for row in records(fit.table("pulls"))] == pytest.approx([-1, 2], abs=1e-5)
    assert [float(row["chi2"]) for row in records(fit.table("chi2"))] == pytest.approx([1, 4], abs=1e-5)
    assert r"$11.0 \pm 1.5$" in fit.table().latex and "$[9.5, 12.5]$" in fit.table().latex


def test_a_wide_matrix_is_cut_into_parts_that_hold_each_pair_once(loaded):
    fit = loaded("belle_2024").fit()
    names, seen = list(fit.parameters), {}
    for part in fit.table("correlation").tables:
        seen |= {(row[0], name): c for row in part.rows for name, c in zip(part.header[1:], row[1:], strict=True) if c}
    assert len(seen) == len(names) * (len(names) + 1) // 2
    for (first, second), cell in seen.items():
        expected = fit.correlation[names.index(first), names.index(second)]
        assert float(cell.replace("n/a", "nan")) == pytest.approx(expected, abs=0.005, nan_ok=True)


def test_a_local_result_says_so_in_its_caption(gaussian):
    table = combiner.load(gaussian(0, 1), within={"mu": (2, 5)}).table()
    assert "LOCAL" in table.latex and "LOCAL" in table.markdown and "LOCAL" in table.remarks[-1]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles(awkward, loaded, tmp_path):
    tables = [combination.table(show) for combination in (awkward, loaded("belle_2024")) for show in EVERY_TABLE]
    body = "\\clearpage\n".join(table.latex for table in [*tables, awkward.table(intervals=True)])
    source = rf"\documentclass{{article}}\usepackage{{longtable}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "t.tex").write_text(source, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-2000:]
    assert b"Overfull" not in done.stdout


def test_the_table_command(write, run, tmp_path):
    write(MEASUREMENT)
    run("table", "m.yaml", "--show", "inputs", "-o", "inputs.csv", "--json", "inputs.json")
    saved = combiner.load_result(tmp_path / "inputs.json")
    assert saved.csv == (tmp_path / "inputs.csv").read_text(encoding="utf-8") and len(records(saved)) == 2
    assert "--format" in run("table", "m.yaml", "-o", "inputs.xlsx", status=2).stderr


def test_fit_prints_and_draws_what_is_asked(write, run, tmp_path):
    write(MEASUREMENT)
    done = run("fit", "m.yaml", "--show", "correlation", "--plot", "c.svg")
    assert TITLE in done.stdout and "-0.50" in done.stdout and "−0.50" in (tmp_path / "c.svg").read_text("utf-8")


def test_the_default_variable_is_the_published_or_the_most_shared_one(write, loaded):
    other = "parameters: {r_B: {}}\nobservables: {z: {value: 1, errors: {stat: 1}, theory: r_B}}"
    assert main_variable(combiner.load(write(MEASUREMENT), write(other, "n.yaml")).model) == "r_B"
    assert main_variable(loaded("belle_lhcb").model) == "gamma"
    assert main_variable(loaded("vcb_cln").model) == "V_cb"


@pytest.mark.slow
def test_the_report_is_whole_and_self_contained(write, run, tmp_path):
    write(MEASUREMENT)
    write(
        "experiment: Two\nparameters: {a: {}}\nobservables: {z: {value: 0, errors: {stat: 0.02}, theory: a}}", "n.yaml"
    )
    done = run("report", "m.yaml", "n.yaml", "-o", "r.html", "--json", "-")
    page, results = Page((tmp_path / "r.html").read_text(encoding="utf-8")), json.loads(done.stdout)["results"]
    assert all(link.startswith(("data:", "#")) for link in page.links) and not {"b", "script", "link"} & page.tags
    assert "math" in page.tags and "#theory" in page.links
    assert sum(link.startswith("data:") for link in page.links) == 11 and "Left out" not in page.text
    for words in (
        TITLE,
        "=1+1",
        "combiner report m.yaml n.yaml -o r.html",
        "a = (-0.0176 ± 0.0024)",
        "cannot be drawn",
    ):
        assert words in page.text
    assert results["compatibility"]["sigma"] == pytest.approx(0.0179 / (0.0024**2 + 0.0003**2 + 0.02**2) ** 0.5, 1e-3)


@pytest.mark.slow
def test_a_report_says_why_a_part_is_left_out(gaussian):
    report = combiner.load(gaussian(1, 1), seed=3).report("2*mu")
    text = Page(report.html).text
    assert "2*mu = 2.0 ± 2.0" in text and "Left out: only m depends on 2*mu" in text
    assert report.command.endswith("m.yaml', seed=3).report('2*mu')")
