"""Figures that go into a paper as they are."""

import re

import numpy as np
import pytest
from matplotlib.text import Text

import combiner
from combiner.render.style import figure_bytes

ANGLE = """
    parameters: {gamma: {unit: deg, latex: '\\gamma', aliases: [phi3, ckm_angle]}}
    observables:
      c: {value: %.6f, errors: {stat: 0.07}, theory: cos(2*gamma)}
      s: {value: %.6f, errors: {stat: 0.07}, theory: sin(2*gamma)}
"""


def angle(write, value):
    """Two needles of ± 2 degrees, 180 degrees apart."""
    return combiner.load(write(ANGLE % (np.cos(np.radians(2 * value)), np.sin(np.radians(2 * value)))))


def paper(name, value, error=1, **keys):
    observables = {"x": {"value": value, "errors": {"stat": error}, "theory": "mu"}}
    return combiner.Measurement(name, parameters={"mu": {"range": [-100, 100]}}, observables=observables, **keys)


def texts(figure):
    return [text.get_text().strip() for text in figure.findobj(Text)]


@pytest.mark.parametrize("value", [65, 1])
def test_the_frame_shows_one_peak_whole(write, value):
    scan = angle(write, value).scan("gamma")
    low, high = np.array(scan.plot().axes[0].get_xlim()) - scan.best[0]
    assert -15 < low < -6 and 6 < high < 15


@pytest.mark.slow
def test_the_frame_holds_what_was_asked_for(write):
    combination = angle(write, 65)
    assert combination.scan("gamma", range=(0, 180)).plot().axes[0].get_xlim() == (0, 180)
    assert np.ptp(combination.scan("gamma", unfold=True).plot().axes[0].get_xlim()) > 180
    assert combiner.load(paper("a", 0)).scan("mu", mark={"SM": 30}).plot().axes[0].get_xlim()[1] > 30


def test_the_frame_holds_every_result_but_not_the_tails_of_a_wide_one():
    scans = [combiner.load(paper("a", *own)).scan("mu") for own in ((0, 1), (10, 1), (0, 40))]
    low, high = combiner.plot(*scans).axes[0].get_xlim()
    assert -10 < low < -3 and 13 < high < 20


def test_an_alias_that_is_a_symbol_has_its_own_label(write):
    combination = angle(write, 65)
    assert combination.scan("phi3").plot().axes[0].get_xlabel() == r"$\phi_{3}$ [°]"
    assert combination.fit(var="phi3").parameters["gamma"].latex == combination.impact("phi3").latex == r"\phi_{3}"
    assert {combination.scan(name).labels["gamma"].latex for name in ("gamma", "ckm_angle")} == {r"\gamma"}


@pytest.mark.slow
def test_the_legend_goes_where_it_is_told(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan("mu")
    places = {}
    for place in ("lower-left", "above", "right"):
        ax = (figure := scan.plot(legend=place)).axes[0]
        figure.draw_without_rendering()
        places[place] = ax.transAxes.inverted().transform(ax.get_legend().get_window_extent())
        assert figure.bbox.x1 >= ax.get_legend().get_window_extent().x1
    assert places["lower-left"].min(axis=0).max() < 0.1 and places["above"][0, 1] >= 1 <= places["right"][0, 0]
    assert scan.plot(legend="none").axes[0].get_legend() is None
    with pytest.raises(combiner.InputError, match="upper left"):
        scan.plot(legend="there")


def test_a_label_of_ones_own_loses_no_power_of_ten(gaussian):
    figure = combiner.load(gaussian(3e-9, 1e-9)).scan("mu").plot(xlabel="$B$", ylabel="p")
    figure.draw_without_rendering()
    ax = figure.axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$B\$", "p")
    assert ax.xaxis.get_offset_text().get_visible() and "9" in ax.xaxis.get_offset_text().get_text()


def test_the_plugin_curve_alone_runs_through_the_toys(gaussian, run):
    scan = combiner.load(path := gaussian(0, 1)).scan("mu", at=np.linspace(-2.1, 2.1, 14), toys=200)
    ax = scan.plot(curve="plugin").axes[0]
    x, p = ax.lines[0].get_xydata().T
    assert np.interp([*scan.grid[0], 0], x, p) == pytest.approx([*scan.plugin.p_value, 1], abs=1e-4)
    assert not ax.containers and ["Plugin" in text.get_text() for text in ax.get_legend().texts] == [True]
    assert not scan.plot(curve="prob").axes[0].containers
    done = run("scan", path, "--var", "mu", "--curve", "plugin", "--plot", "a.png", status=2)
    assert "needs toys" in done.stderr and not done.stdout


@pytest.mark.slow
def test_the_rows_of_diagnostics_have_the_labels_of_their_tags(write):
    for name, value in (("a", 0), ("b", 1)):
        body = f"observables: {{x: {{value: {value} +- 1, theory: mu}}}}\ntags: {{decay: {name}}}"
        write(f"parameters: {{mu: {{}}}}\n{body}", f"{name}.yaml")
    both = combiner.load(write("measurements: [a.yaml, b.yaml]\nlabels: {decay: {a: 'D \\to K', b: Rest}}"))
    for result in (both.impact("mu", by="decay"), both.compatibility("mu", by="decay")):
        assert {r"$D \to K$", "Rest"} <= set(texts(result.plot()))


@pytest.mark.slow
def test_results_against_the_year(run, tmp_path):
    both = combiner.load(old := paper("old", 0, 2, year=2010), paper("new", 5, 2, year=2020))
    results = [combiner.load(old).fit(), both.fit()]

    def bars(figure):
        return np.array([line.get_xydata() for line in figure.axes[0].lines if line.get_linewidth() > 3]).round(2)

    expected = [[[2010, -2], [2010, 2]], [[2020, 1.09], [2020, 3.91]]]
    assert bars(combiner.plot(*results, by_year=True)).tolist() == expected
    assert bars(combiner.plot(*results, years=[2011, 2022]))[:, 0, 0].tolist() == [2011, 2022]
    assert bars(combiner.plot(both.scan("mu", groups={"a": "year<=2015"}), by_year=True)).tolist() == expected
    combiner.load(old, paper("undated", 1)).fit().save(tmp_path / "a.json")
    assert "--year" in run("plot", "a.json", "--by-year", "-o", "a.png", status=2).stderr
    run("plot", "a.json", "--year", 2026, "--legend", "none", "-o", "a.png")


@pytest.mark.slow
def test_every_pull_is_on_one_page():
    observables = {f"x{i}": {"value": i / 100, "errors": {"stat": 1}, "theory": "mu"} for i in range(90)}
    fit = combiner.load(combiner.Measurement("many", parameters={"mu": {}}, observables=observables)).fit()
    pages = [fit.plot(page=page) for page in (1, 2)]
    assert [name.get_text() for page in pages for ax in page.axes for name in ax.get_yticklabels()] == [*observables]
    assert all(page.get_figwidth() <= 7 and page.get_figheight() < 10 for page in pages)
    assert len(re.findall(rb"/Type /Page\b", figure_bytes(fit.plot(), "pdf"))) == 2
    with pytest.raises(combiner.InputError, match="the last is 2"):
        fit.plot(page=3)
