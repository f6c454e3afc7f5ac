"""Counts, tables, Barlow's forms and Gaussians in one file, through the commands. Each is best at s = 2, b = 3."""

import json

import numpy as np
import pytest

import combiner

MIXED = """
parameters: {s: {limits: [0, null]}, b: {limits: [0, null]}}
asymmetric: linear_variance
observables:
  n: {count: 5, theory: s + b}
  curve: {table: curve.csv, holds: chi2, theory: s}
  map: {table: map.csv, holds: chi2, theory: [s, b]}
  plain: {value: 2, errors: {stat: 1, syst: 10%}, theory: s}
  skewed: {value: 3, errors: {stat: [+0.6, -0.4]}, theory: b}
"""
# Half the second derivatives of chi2, term by term.
CURVATURE = np.full((2, 2), 1 / 5) + np.diag([1 + 1 + 1 / 1.04, 4 + 1 / 0.24])


@pytest.fixture
def mixed(write, tmp_path):
    s, b = np.linspace(-4, 8, 25), np.linspace(-1, 7, 17)
    np.savetxt(tmp_path / "curve.csv", np.c_[s, (s - 2) ** 2])
    np.savetxt(tmp_path / "map.csv", [(x, y, (x - 2) ** 2 + 4 * (y - 3) ** 2) for x in s for y in b])
    return write(MIXED)


def test_the_curvatures_of_all_kinds_add(mixed):
    fit = combiner.load(mixed).fit()
    assert (fit.chi2, fit.ndof) == (pytest.approx(0, abs=1e-6), 4)
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx([2, 3], abs=1e-3)
    errors = np.sqrt(np.diag(np.linalg.inv(CURVATURE)))
    assert [entry.error for entry in fit.parameters.values()] == pytest.approx(errors, rel=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "show"])
def test_each_table_is_drawn(mixed, run, tmp_path, command):
    run(command, mixed, "--plot", "tables.svg")
    drawn = (tmp_path / "tables.svg").read_text(encoding="utf-8")
    assert "m:curve" in drawn
    assert "m:map" in drawn


def test_the_split_by_source_names_what_it_cannot_split(mixed, run):
    impact = json.loads(run("impact", mixed, "--var", "s", "--json", "-").stdout)
    assert any("counts and tables cannot be split by source" in remark for remark in impact["remarks"])


@pytest.mark.slow
def test_the_report_lists_every_kind(mixed, run, tmp_path):
    run("report", mixed, "-o", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Poisson", "table", "+0.6 -0.4"))
