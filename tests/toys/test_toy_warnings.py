"""What toys say when their fits are local, when they fail, and when too many are asked for."""

import numpy as np
import pytest
from helpers import model
from scipy import stats

import combiner
from combiner.toys.fitter import ToyFitter

POSITIVE = "{limits: [0, null]}"


def warning(result, code):
    return next((text for text in result.warnings if getattr(text, "code", None) == code), None)


@pytest.mark.parametrize(
    ("parameters", "observables", "right"),
    [
        (f"{{r: {POSITIVE}}}", [("r**2", 1.5, 1)], stats.norm.sf(1.5)),
        ("{r: {}}", [("r**2", 1.5, 1)], stats.norm.sf(1.5)),
        ("{r: {}, b: {}}", [("(r - b)**2", 1.5, 1), ("b", 0, 0.001)], stats.norm.sf(1.5)),
    ],
)
def test_a_local_free_fit_leaves_a_saddle(write, parameters, observables, right):
    scan = model(write, parameters, *observables).scan("r", at=[0], toys=4000, search="local")
    assert scan.plugin.p_value[0] == pytest.approx(right, abs=0.012)


@pytest.mark.parametrize("background", [-1, 0.3])
def test_local_fits_leave_the_saddle_of_a_nuisance_parameter(write, background):
    combination = model(write, f"{{mu: {{}}, r: {POSITIVE}}}", ("mu + r**2", 0, 1), ("r**2", background, 1))
    local, whole = (combination.scan("mu", at=[1], toys=2000, search=search) for search in ("local", "global"))
    assert np.abs(local.plugin.histogram - whole.plugin.histogram).sum() < 20
    assert not warning(local, "local-search-misses-minima")


@pytest.mark.slow
def test_a_local_search_is_named_and_competing_minima_draw_a_warning(loaded):
    combination = loaded("lhcb_hhpi0_2022")
    scan = combination.scan("gamma", at=[60], toys=300, search="local")
    assert "p (Plugin, local search)" in str(scan)
    for legend in (scan.plot().axes[0].get_legend(), scan.plot_control().legends[0]):
        assert any("local search" in text.get_text() for text in legend.get_texts())
    assert warning(scan, "local-search-misses-minima")
    assert warning(combination.coverage("gamma", experiments=20, toys=20, search="local"), "local-search-misses-minima")
    assert "local" not in str(combination.scan("gamma", at=[60], toys=20))


def test_every_toy_command_names_a_local_search(write):
    combination = model(write, f"{{a: {POSITIVE}, b: {{}}}}", ("a", 0, 1), ("b", 0, 1), ("b", 1, 1))
    options = {"toys": 100, "search": "local"}
    limit, plane = combination.limit("a", at=[1, 2], **options), combination.scan("a", "b", points=3, **options)
    for result in (limit, plane, combination.fit(**options), combination.coverage("a", experiments=5, **options)):
        assert "local search" in str(result)
        assert not warning(result, "local-search-misses-minima")
    assert "local search" in limit.plot().axes[0].get_legend().get_title().get_text()
    assert "local search" in plane.plot().axes[0].get_legend().get_texts()[0].get_text()


@pytest.mark.slow
def test_failed_toys_put_bounds_on_every_result(write, monkeypatch, tmp_path):
    combination = model(write, f"{{mu: {POSITIVE}}}", ("mu", 4, 1), ("mu", 5, 1))
    sound = combination.scan("mu", toys=1000, cl=0.9, search="local").plugin
    assert sound.p_bounds is None

    def every_tenth_fails(self, ensemble, first, count, plan=None):
        return np.where((first + np.arange(count)) % 10, self.fit(ensemble, first, count, plan)[0], np.nan)

    monkeypatch.setattr(ToyFitter, "statistics", every_tenth_fails)
    scan = combination.scan("mu", at=[4], toys=1000)
    low = 0.9 * scan.plugin.p_value[0]
    scan.save(tmp_path / "scan.json")
    assert combiner.load_result(tmp_path / "scan.json").plugin.p_bounds[0] == pytest.approx([low, low + 0.1])
    assert f"p lies between {low:.4g} and {low + 0.1:.4g} at mu = 4" in warning(scan, "toys-failed")
    assert f"{low:.4g} to {low + 0.1:.4g}" in str(scan)
    (piece,) = combination.scan("mu", toys=1000, cl=0.9, search="local").plugin.intervals
    assert piece.errors[1] > 2 * sound.intervals[0].errors[1]

    fit = combination.fit(toys=1000)
    low = 0.9 * fit.goodness.p_value
    assert f"{low:.4g} and {low + 0.1:.4g}" in warning(fit, "toys-failed")
    assert f"{low:.4g} to {low + 0.1:.4g}" in str(fit)
    limit = combination.limit("mu", at=[5.5], toys=1000)
    assert limit.cls_bounds[0] == pytest.approx([0.9 * limit.clsb[0], limit.clsb[0] + 1 / 9])
    assert "CLs lies between" in warning(limit, "toys-failed")
    coverage = combination.coverage("mu", experiments=100, toys=100, cl=0.9, search="local")
    assert coverage.rates[1].bounds[0] <= coverage.rates[1].coverage < coverage.rates[1].bounds[1]
    assert not any(result.is_valid for result in (scan, fit, limit, coverage))


@pytest.mark.parametrize(("every", "status"), [(10, 1), (400, 0)])
@pytest.mark.parametrize("command", [["scan", "--var", "mu"], ["fit"]])
def test_failed_toys_fail_the_command_only_if_they_matter(write, run, monkeypatch, tmp_path, command, every, status):
    def some_fail(self, ensemble, first, count, plan=None):
        return np.where((first + np.arange(count)) % every, self.fit(ensemble, first, count, plan)[0], np.nan)

    monkeypatch.setattr(ToyFitter, "statistics", some_fail)
    model(write, "{mu: {}}", ("mu", 4, 1), ("mu", 5, 1))
    done = run(*command, "m.yaml", "--toys", 1000, "--json", "out.json", status=status)
    assert combiner.load_result(tmp_path / "out.json").is_valid == (not status)
    assert "Declare 'limits'" in done.stderr if status else "hardly changes p" in done.stdout and not done.stderr


@pytest.mark.slow
def test_markers_on_the_frame_are_whole_and_none_is_drawn_outside(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan("mu", at=[-1, 0, 1, 9], toys=200)
    markers = scan.plot().axes[0].containers[0].lines[0]
    assert (markers.get_clip_on(), markers.get_markevery()) == (False, [True] * 4)
    assert scan.plot(xlim=(-0.5, 2)).axes[0].containers[0].lines[0].get_xdata().tolist() == [0, 1]
    assert scan.plot(log=True).axes[0].containers[0].lines[0].get_markevery() == [True, True, True, False]


def test_huge_counts_are_refused(write):
    combination = model(write, "{a: {}, b: {}}", ("a", 0, 1), ("b", 0, 1))
    with pytest.raises(combiner.InputError, match="at most 10,000 nuisance points"):
        combination.scan("a", toys=10, method="berger-boos", nuisance_points=10**12)
    with pytest.raises(combiner.InputError, match="in all"):
        combination.scan("a", points=200, toys=10, method="berger-boos", nuisance_points=10_000)
    with pytest.raises(combiner.InputError, match="at most 1,000,000 experiments"):
        combination.coverage("a", experiments=10**12)


def test_a_cluster_object_or_a_closed_client_is_refused(gaussian, tmp_path):
    from distributed import Client, LocalCluster

    combination = combiner.load(gaussian(0, 1))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as cluster:
        with pytest.raises(combiner.InputError, match=r"Client\(cluster\)"):
            combination.fit(toys=10, scheduler=cluster)
        client = Client(cluster, set_as_default=False)
        client.close()
        with pytest.raises(combiner.InputError, match="client is closed"):
            combination.fit(toys=10, scheduler=client)
