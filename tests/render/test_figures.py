"""What the figures show, read back from the drawn objects."""

import io
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import combiner
from combiner.api.plotting import plot
from combiner.render.smoothing import smoothed
from combiner.render.style import drawing, figure_bytes, save_figure

AWKWARD = "<b>50% & $x_1</b> $5"


@pytest.fixture
def pair(write):
    """pair(rho, a, b) loads direct measurements of a and b, each given as (value, error, declaration)."""

    def pair(rho=0.0, a=(0, 1, "{}"), b=(0, 1, "{}")):
        units = ["unit: deg, " * ("deg" in entry[2]) for entry in (a, b)]
        text = f"""
            parameters: {{a: {a[2]}, b: {b[2]}}}
            observables:
              x: {{value: {a[0]}, errors: {{stat: {a[1]}}}, {units[0]}theory: a}}
              y: {{value: {b[0]}, errors: {{stat: {b[1]}}}, {units[1]}theory: b}}
            correlations: {{stat: [[1, {rho}], [{rho}, 1]]}}
        """
        return combiner.load(write(text))

    return pair


def contours(figure):
    """The points of each contour line, innermost first."""
    found = {}
    for drawn in figure.axes[0].collections:
        if isinstance(drawn, ContourSet) and not drawn.filled:
            found.setdefault(drawn.levels[0], []).append(drawn.get_paths()[0].vertices)
    return [np.concatenate(found[level]) for level in sorted(found)]


def legend(figure):
    key = figure.axes[0].get_legend()
    return [key.get_title().get_text(), *(text.get_text() for text in key.get_texts())]


def svg_text(figure):
    figure.rc = figure.rc | {"svg.fonttype": "none"}
    return figure_bytes(figure, "svg").decode()


def curves(figure):
    return [line.get_xydata() for line in figure.axes[0].lines if len(line.get_xdata()) and not line.get_gid()]


def test_contours_hold_the_stated_probability_and_say_so(pair):
    scan = pair().scan("a", "b", points=15)
    figure = scan.plot()
    for points, radius in zip(contours(figure), (1.515, 2.486), strict=True):
        assert np.hypot(*points.T) == pytest.approx(radius, abs=1e-3)
    assert "68.27%, 95.45%" in legend(figure)[0] and "2.30, 6.18" in legend(figure)[0]
    figure = scan.plot(contours="1d")
    for points, radius in zip(contours(figure), (1, 2), strict=True):
        assert np.hypot(*points.T) == pytest.approx(radius, abs=1e-3)
    assert "39.3%, 86.5%" in legend(figure)[0] and "= 1, 4" in legend(figure)[0]


def test_a_thin_tilted_ellipse_on_a_coarse_grid_equals_its_closed_form(pair):
    figure = pair(0.95, (3, 2, "{}"), (-1, 0.5, "{}")).scan("a", "b", points=12, cl=0.9).plot()
    x, y = ((contours(figure)[0] - [3, -1]) / [2, 0.5]).T
    assert (x * x + y * y - 1.9 * x * y) / (1 - 0.95**2) == pytest.approx(-2 * np.log(0.1), abs=0.01)
    assert np.concatenate(curves(figure)) == pytest.approx(np.array([[3, -1]]), abs=1e-4)


def test_minimising_a_plane_over_one_axis_gives_the_curve(loaded):
    combination, gammas = loaded("belle_multibody_2019"), [45, 60, 75, 90, 105]
    plane = combination.scan("gamma", "r_B_DK", at=[gammas, np.linspace(0.08, 0.22, 141)])
    assert plane.delta_chi2.min(axis=1) == pytest.approx(combination.scan("gamma", at=gammas).delta_chi2, abs=2e-3)


@pytest.mark.parametrize("last, points", [(360, 37), (350, 36)])
def test_a_contour_closes_across_the_seam(pair, last, points):
    combination = pair(a=(355, 20, "{unit: deg}"))
    scan = combination.scan("a", "b", range=[(0, last), (-3, 3)], points=[points, 13])
    x, y = contours(scan.plot(xlim=(-90, 90)))[0].T
    assert np.hypot((x + 5) / 20, y) == pytest.approx(1.515, abs=2e-3)
    assert (x.min(), x.max()) == pytest.approx((-35.3, 25.3), abs=0.1)


def test_a_peak_on_the_seam_is_drawn_whole(pair):
    figure = pair(a=(358, 10, "{unit: deg}")).scan("a").plot()
    (low, high), (x, p) = figure.axes[0].get_xlim(), curves(figure)[0].T
    inside = x[(p > 0.3173) & (x >= low) & (x <= high)]
    assert (inside.min(), inside.max()) == pytest.approx((348, 368), abs=0.5)
    assert figure.axes[0].get_xlabel() == "a [°]"


@pytest.mark.slow
def test_contours_stop_at_a_limit(pair):
    scan = pair(a=(0.5, 1, "{limits: [0, null]}")).scan("a", "b", range=[(-2, 4), (-3, 3)], points=25)
    x, y = contours(scan.plot())[0].T
    assert np.isinf(scan.delta_chi2).any() and x.min() > -0.02
    assert np.hypot(x - 0.5, y)[x > 0.25] == pytest.approx(1.515, abs=2e-3)


def test_smoothing_invents_no_region_at_a_kink():
    x = np.linspace(0, 10, 11)
    z = np.minimum(7 + 200 * np.maximum(x - 5, 0), 400)[:, None] * np.ones(4)
    assert smoothed(x, np.arange(4.0), z, 99)[2].min() > 6.9


@pytest.mark.slow
def test_contours_from_toys(pair):
    figure = pair().scan("a", "b", range=[(-3, 3)] * 2, points=9, toys=3000, cl=0.6827).plot()
    assert np.hypot(*contours(figure)[0].T) == pytest.approx(1.515, abs=0.1)
    assert "Plugin" in legend(figure)[1]


def test_the_curve_its_levels_and_its_result(gaussian):
    figure = combiner.load(gaussian(65.44, 3.8, declaration="{latex: '\\mu', unit: GeV}")).scan("mu").plot()
    ax = figure.axes[0]
    marks = [line.get_ydata()[0] for line in ax.lines if line.get_gid()]
    assert sorted(marks) == pytest.approx([0.0455, 0.3173], abs=1e-4)
    assert {text.get_text() for text in ax.texts} == {"68.27%", "95.45%"}
    assert r"(65.4 \pm 3.8)$ GeV" in legend(figure)[1] and ax.get_xlabel() == r"$\mu$ [GeV]"
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("at", [[2, -1, 0, 1], [1]])
def test_any_grid_is_drawn_in_order(gaussian, at):
    figure = combiner.load(gaussian(0, 1)).scan("mu", at=at).plot(log=True)
    assert curves(figure)[0][:, 0].tolist() == sorted(at)
    assert dict(curves(figure)[0])[1] == pytest.approx(0.3173, abs=1e-4)


def test_toys_are_points_with_errors_over_a_smooth_curve(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan("mu", range=(-3, 3), points=7, toys=500)
    figure = scan.plot()
    points, _, (bars,) = figure.axes[0].containers[0]
    assert points.get_ydata() == pytest.approx(scan.plugin.p_value)
    assert [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()] == pytest.approx(scan.plugin.error)
    assert len(curves(figure)[0]) > 100 and "Prob" in legend(figure)[1] and "Plugin" in legend(figure)[2]


@pytest.mark.slow
def test_the_legend_tells_local_and_changed_results_apart(loaded):
    local = combiner.load("belle/b_dk_kspipipi0_2019", within={"gamma": (50, 130)}, sources="stat").scan("gamma")
    figure = plot(loaded("belle/b_dk_kspipipi0_2019").scan("gamma"), local)
    assert "local" not in legend(figure)[1]
    assert "local minimum" in legend(figure)[2] and "stat errors only" in legend(figure)[2]


@pytest.mark.parametrize("xlim", [(-1, 1), (-3, 20), (-20, 3)])
def test_the_legend_covers_no_curve(gaussian, xlim):
    figure = combiner.load(gaussian(0, 1)).scan("mu").plot(xlim=xlim, labels="A rather long name for one curve")
    figure.draw_without_rendering()
    ax = figure.axes[0]
    assert not ax.get_legend().get_window_extent().count_contains(ax.transData.transform(curves(figure)[0]))


@pytest.mark.slow
def test_scans_on_the_users_axes_add_up(gaussian, pair):
    ax = Figure().subplots()
    for name, value in (("_first", 0), ("second", 5)):
        assert combiner.load(gaussian(value, 1)).scan("mu").plot(ax=ax, labels=name) is ax.figure
    assert [text.split()[0] for text in legend(ax.figure)[1:]] == ["_first", "second"]
    assert len({handle.get_color() for handle in ax.get_legend().legend_handles}) == 2 and len(ax.texts) == 2
    assert ax.get_xlim()[0] < -2 and ax.get_xlim()[1] > 7
    with pytest.raises(combiner.InputError, match="different axes"):
        pair().scan("a").plot(ax=ax)


def test_nuisance_parameters_follow_the_scan(pair):
    panel = pair(0.6).scan("a").plot(nuisances="all").axes[1]
    x, y = panel.lines[0].get_data()
    assert y == pytest.approx(0.6 * x, abs=1e-4) and panel.get_ylabel() == "b"


def test_labels_that_cannot_be_drawn_give_the_name(pair):
    combination = pair(a=(0, 1, "{latex: '\\Bz'}"), b=(0, 1, "{latex: '$\\beta$'}"))
    with pytest.warns(UserWarning, match="Bz"):
        ax = combination.scan("a", "b", points=8).plot().axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", r"$\beta$")


@pytest.mark.slow
def test_titles_and_names_are_drawn_as_typed(write):
    observables = "observables: {'$x$': {value: 1, errors: {stat: 1}, theory: r_B_DK}}"
    combination = combiner.load(write(f"title: '{AWKWARD}'\nparameters: {{r_B_DK: {{}}}}\n{observables}"))
    drawn = svg_text(combination.scan("r_B_DK").plot(corner=r"$\Bz$"))
    assert ">&lt;b&gt;50% &amp; $x_1&lt;/b&gt; $5<" in drawn and ">r_B_DK<" in drawn and r">$\Bz$<" in drawn
    assert ">$x$<" in svg_text(combination.fit().plot())


@pytest.mark.parametrize(
    "options, words",
    [
        ({"colours": "blurple"}, "not a colour"),
        ({"labels": ["a", "b"]}, "2 labels"),
        ({"xlim": (2, 1)}, "xlim"),
        ({"log": True, "ylim": (0, 1)}, "cannot reach 0"),
        ({"contours": "1d"}, "no contours"),
        ({"nuisances": "nu"}, "not a fitted parameter"),
        ({"style": "LHCbTex"}, "without LaTeX"),
    ],
)
def test_bad_options_are_refused(gaussian, options, words):
    with pytest.raises(combiner.InputError, match=words):
        combiner.load(gaussian(0, 1)).scan("mu", points=3).plot(**options)


@pytest.mark.slow
def test_a_style_stays_with_its_figure(gaussian, tmp_path, caplog):
    import matplotlib

    before, scan = dict(matplotlib.rcParams), combiner.load(gaussian(0, 1)).scan("mu")
    for style in ("lhcb2", "LHCb1"):
        scan.plot(style=style).savefig(io.BytesIO(), dpi=40)
    assert "Termes" in svg_text(scan.plot(style="LHCb2")) and not caplog.records
    assert matplotlib.rcParams["font.family"] == before["font.family"]
    figure = scan.plot()
    for suffix, start in (("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        save_figure(figure, tmp_path / f"a.{suffix}")
        assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_an_axis_keeps_its_minor_ticks_and_typesets_a_power_of_ten():
    with drawing() as ax:
        ax.plot([0, 1], [0, 3e-7])
    ax.figure.savefig(io.BytesIO(), dpi=40, bbox_inches="tight")
    assert len(ax.xaxis.get_minorticklocs()) > 10
    assert "10^" in ax.yaxis.get_offset_text().get_text()


@pytest.mark.slow
def test_the_figures_of_a_large_fit_hold_every_number(loaded):
    fit = loaded("belle_2024").fit()
    bars = [bar.get_width() for ax in fit.plot("pulls").axes for bar in ax.containers[0]]
    assert sorted(bars) == pytest.approx(sorted(fit.pulls.values()))
    assert sum(bar.get_width() for bar in fit.plot("chi2").axes[0].containers[0]) == pytest.approx(fit.chi2)
    cells = fit.plot("correlation").axes[0].collections[0].get_array()
    assert cells.filled(np.nan) == pytest.approx(fit.correlation, nan_ok=True)


@pytest.mark.slow
def test_compare_and_redraw_from_the_command_line(gaussian, run, tmp_path):
    gaussian(0, 1, "a.yaml", "{latex: '\\Bz'}"), gaussian(3, 2, "b.yaml")
    done = run("scan", "a.yaml", "--var", "mu", "--compare", "b.yaml", "--plot", "both.svg", "--json", "a.json")
    assert "mu = 0.0 ± 1.0" in done.stdout and "mu = 3.0 ± 2.0" in done.stdout
    assert done.stderr.count("warning: The label") == 1
    combiner.load(tmp_path / "b.yaml").scan("mu").save(tmp_path / "b.json")
    for name in ("a.yaml", "b.yaml"):
        (tmp_path / name).unlink()
    run("plot", "a.json", "b.json", "-o", "again.svg")
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "both.svg").read_bytes()


@pytest.mark.parametrize(
    "arguments, words",
    [(["--plot", "a.jpg"], ".png"), (["--plot", "no/a.png"], "cannot be written"), (["--log"], "--plot")],
)
def test_bad_plot_requests_are_refused_before_anything_is_read(run, arguments, words):
    assert words in run("scan", "absent.yaml", "--var", "mu", *arguments, status=2).stderr


@pytest.mark.slow
def test_figures_need_no_pyplot(gaussian):
    code = (
        "import combiner, sys; combiner.load(sys.argv[1]).scan('mu').plot(); print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, gaussian(0, 1)], text=True).strip() == "False"


def test_a_saved_posterior_is_drawn_in_a_chosen_range(run, tmp_path):
    saved = ROOT / "tests" / "data" / "release_2" / "posterior.json"
    run("plot", saved, "--xlim", 0, 1, "--ylim", 0, 2, "-o", "a.png")
    assert (tmp_path / "a.png").exists()
