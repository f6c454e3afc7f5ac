"""References as BibTeX."""

import shutil
import subprocess

import pytest
from click.testing import CliRunner

import combiner
from combiner.cli.main import cli

HOSTILE = r"\input{secret} }}, note = {x} @misc{evil, 100% $a_b$ #1 & ^^5c ~ \{ " + '"Müller" γ 中'


def paper(name, value, **keys):
    observables = {"x": {"value": value, "errors": {"stat": 1}, "theory": "m"}}
    return combiner.Measurement(name, parameters={"m": {}}, observables=observables, **keys)


def test_each_paper_has_one_entry_and_a_file_without_one_is_named():
    table = combiner.load(
        paper("a", 1, reference="arXiv:2110.02350", doi="10.1007/JHEP12(2021)141", experiment="LHCb", year=2021),
        paper("b", 2, doi="10.1007/JHEP12(2021)141", inspire=1939295),
        paper("c", 3, inspire=7),
        paper("d", 4),
    ).table("references")
    assert [line for line in table.bibtex.splitlines() if line.startswith("@")] == ["@misc{a,", "@misc{c,"]
    for field in ("eprint = {2110.02350}", "doi = {10.1007/JHEP12(2021)141}", "literature/1939295}", "year = {2021}"):
        assert field in table.bibtex.split("@")[1]
    assert table.warning_codes == ("no-reference",) and " d," in table.warnings[0]


@pytest.mark.parametrize(
    "journal, fields",
    [
        ("PR D85 112014", "journal = {Phys. Rev. D}, volume = {85}, pages = {112014}, year = {2012},"),
        ("Phys. Rev. Lett. 98, 211802 (2007)", "{Phys. Rev. Lett.}, volume = {98}, pages = {211802}, year = {2007},"),
        ("JHEP 12 (2021) 141", "journal = {JHEP}, volume = {12}, pages = {141}, year = {2021},"),
        ("Nature, in press", "journal = {Nature, in press}, year = {2012},"),
    ],
)
def test_a_paper_in_a_journal_is_an_article(journal, fields):
    text = " ".join(
        combiner.load(paper("a", 1, journal=journal, year=2012, inspire=7)).table("references").bibtex.split()
    )
    assert text.startswith("@article{a,") and fields in text


def test_the_command_writes_only_references_as_bibtex(tmp_path):
    arguments = ["table", "belle/b_dk_kspipi_2012", "-o", str(tmp_path / "refs.bib")]
    assert CliRunner().invoke(cli, arguments).exit_code == 2
    assert CliRunner().invoke(cli, [*arguments, "--show", "references"]).exit_code == 0
    assert (tmp_path / "refs.bib").read_text().startswith("@article{belle/b_dk_kspipi_2012,")


@pytest.mark.skipif(not (shutil.which("bibtex") and shutil.which("pdflatex")), reason="LaTeX is not installed")
def test_it_compiles_and_a_hostile_title_stays_text(loaded, tmp_path):
    hostile = paper("mine", 1, title=HOSTILE, reference=HOSTILE, experiment=HOSTILE, doi=r"10.1/\input{secret}%")
    text = loaded("belle_lhcb").table("references").bibtex + combiner.load(hostile).table("references").bibtex
    (tmp_path / "refs.bib").write_text(text, encoding="ascii")
    body = r"\nocite{*}\bibliographystyle{plain}\bibliography{refs}"
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Warning--" not in done.stdout, done.stdout
    typeset = (tmp_path / "paper.bbl").read_text()
    assert typeset.count(r"\bibitem") == text.count("\n@") + 1
    assert r"\input" not in typeset and r"\textbackslash{}input\textbraceleft{}secret" in typeset
