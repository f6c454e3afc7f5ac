"""Where the inputs come from, and how well they were checked, in `show`, the table of references and the report."""

import csv
import html
import re

import pytest

import combiner

PAPER = """
    title: A paper
    reference: arXiv:1234.5678
    journal: JHEP 2112 141
    doi: 10.1007/JHEP12(2021)141
    inspire: 1939295
    year: 2021
    checked: no
    tags: {method: one}
    audit:
      - {verdict: doubted, source: a thesis, by: A. Reader, observables: [y], notes: It has 3.}
      - {verdict: confirmed, source: PDG 2026, by: model}
    parameters: {mu: }
    observables:
      x: {value: 1 +- 1, theory: mu}
      y: {value: 2 +- 1, theory: mu, tags: {method: two}}
      z: {value: 3 +- 1, theory: mu}
"""
AUDIT = "Observables (the audit is model-labelled): 1 confirmed by an independent source, 1 in doubt, 1 not audited"


@pytest.fixture
def path(write, gaussian):
    write(PAPER, "paper.yaml")
    write("status: reconstruction\nmeasurements: [paper.yaml]\nexclude: ['paper:z']", "theirs.yaml")
    gaussian(0, 1, "mine.yaml")
    return write("include: [theirs.yaml]\nmeasurements: [mine.yaml]", "both.yaml")


def words(result):
    return " ".join(repr(result).split())


def test_show_gives_the_publication_the_tags_and_each_verdict(path):
    text = words(combiner.describe(path.with_name("paper.yaml")))
    assert "journal JHEP 2112 141 year 2021 doi 10.1007/JHEP12(2021)141 inspire 1939295 tags method=one" in text
    assert "y: in doubt (a thesis; by A. Reader). It has 3." in text
    assert "the rest: confirmed by an independent source (PDG 2026; model-labelled)." in text
    assert "method=two: y" in text


def test_show_counts_the_observables_that_a_combination_uses(path):
    described = combiner.describe(path)
    assert [file.audit for file in described.measurements] == [{"confirmed": 1, "doubted": 1}, {}]
    assert AUDIT in words(described)
    assert "status theirs is a reconstruction" in words(described)


def test_the_table_of_references(path):
    table = combiner.load(path).table("references")
    for text in (words(table), table.markdown, table.latex):
        assert "theirs is a reconstruction" in text
        assert "1 confirmed, 1 doubted" in text
    assert "arXiv:1234.5678, JHEP 2112 141 (2021), doi:10.1007/JHEP12(2021)141" in words(table)
    row = next(csv.DictReader(table.csv.splitlines()))
    assert [row[key] for key in ("reference", "inspire", "checked", "doubted")] == [
        "arXiv:1234.5678",
        "1939295",
        "no",
        "1",
    ]


def test_the_report_says_it_before_its_first_section(path, monkeypatch):
    monkeypatch.setattr("combiner.api.recipe.run._drawing", lambda *_: {"file": "", "svg": "", "warnings": []})
    page = html.unescape(combiner.load(path).report("mu").html)
    top = page[: re.search("<h2", page).start()]
    assert "theirs is a reconstruction" in top
    assert AUDIT in top


@pytest.mark.slow
def test_the_mixing_average_is_credited_to_hflav():
    text = words(combiner.load("lhcb_hhpi0_2022").table("references"))
    assert "averages/hflav_d_mixing_2021 HFLAV averages" in text
    assert "world_2026 is unofficial" in words(combiner.load("world").table("references"))
