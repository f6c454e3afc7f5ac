"""`fit` and `table` with Plugin intervals: the ends are exact ones or those of scans, within their errors."""

import csv
import io
import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, holds, model, of_theories, planned
from scipy import stats

import combiner
from combiner.toys.strata import Strata, StrataCounter

PLUGIN = {"intervals": True, "method": "plugin", "toys": 1000}
FLAGS = "--intervals", "--method", "plugin", "--toys"
RELEASE = ROOT / "tests" / "data" / "release_3"


def pulls(pieces, others):
    """Of the ends that have errors. The two sets must have the same pieces, limits and open ends."""
    found = []
    for one, other in zip(pieces, others, strict=True):
        assert (one.cl, one.at_limit, one.whole_turn, one.copy) == (
            other.cl,
            other.at_limit,
            other.whole_turn,
            other.copy,
        )
        for side, ends in enumerate([(one.lower, other.lower), (one.upper, other.upper)]):
            if error := math.hypot(*((piece.errors or (0, 0))[side] or 0 for piece in (one, other))):
                found.append((ends[0] - ends[1]) / error)
            else:
                assert ends[0] == pytest.approx(ends[1])
    return np.array(found)


@pytest.fixture(scope="module")
def linear():
    return of_theories(
        {"a": {}, "b": {}, "c": {}}, ("a + b", "3 ± 1"), ("a - c", "1 ± 2"), ("b", "0 ± 1"), ("c", "0 ± 1")
    )


@pytest.mark.slow
def test_a_linear_model_has_probs_ends_from_few_toys(linear):
    fit = linear.fit(**PLUGIN | {"toys": 2500}, derive="a - 2*b")
    found = np.concatenate([pulls(entry.plugin_intervals, entry.intervals) for entry in fit.estimates.values()])
    assert len(found) == 16
    assert 0.4 < found.std() < 1.5
    assert (fit.plugin.points, fit.plugin.failed, fit.goodness, fit.warnings) == (16, 0, None, ())
    assert fit.plugin.thrown < 16 * 2500 / 5
    for entry in fit.estimates.values():
        assert all(max(piece.errors) < 0.01 * (piece.upper - piece.lower) for piece in entry.plugin_intervals)


@pytest.mark.slow
def test_a_bounded_gaussian_has_feldman_and_cousins_ends(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import plugin_table

    found = np.concatenate([plugin_table.pulls(measured, range(5)) for measured in (-2, -1, 0.5, 3)])
    assert np.abs(found).max() < 3.5
    assert 0.5 < found.std() < 1.4


@pytest.mark.parametrize("axis", [0, 2])
def test_strata_give_the_right_p_along_any_direction(axis):
    """The statistic is the square of the first number, so the strata help in one case and hinder in the other."""
    rng, strata, numbers, found = np.random.default_rng(0), Strata.around(np.eye(3)[axis], 2.0), np.arange(500), []
    for _ in range(300):
        counter = StrataCounter(strata)
        counter.add(numbers, strata.placed(rng.standard_normal((500, 3)), numbers)[:, 0] ** 2, 2.0)
        found.append((counter.p, counter.p * (1 - counter.p) / counter.worth))
    p, variance = np.transpose(found)
    assert p.mean() == pytest.approx(stats.chi2.sf(2, 1), abs=3 * p.std() / math.sqrt(300))
    assert p.std() == pytest.approx(math.sqrt(variance.mean()), rel=0.25)


def test_a_stratified_toy_does_not_depend_on_its_batch(linear):
    fitter, plain = planned(linear, "a", 2.0)
    ensemble = replace(plain, strata=Strata.around(fitter.steepest_noise(plain, np.eye(3)[0]), plain.observed))
    assert np.array_equal(fitter.throw(ensemble, 0, 600)[230:290], fitter.throw(ensemble, 230, 60))


ANGLE = {"t": {"unit": "deg"}, "r": {"limits": [0, None]}}
CASES = {
    "two pieces": ({"t": {"range": [-3, 3]}}, [("t**2", "2 ± 0.5"), ("t", "0.3 ± 1")]),
    "across the turn": (ANGLE, [("r*cos(t)", "3 ± 1"), ("r*sin(t)", "-0.2 ± 1")]),
    "a whole turn": (ANGLE, [("r*cos(t)", "1.5 ± 1"), ("r*sin(t)", "0 ± 1")]),
    "an ambiguity": ({"t": {"unit": "deg"}}, [("sin(2*t)", "0.5 ± 0.3"), ("cos(2*t)", "0.8 ± 0.3")]),
    "two limits": ({"t": {"limits": [0, 1]}}, [("t", "0.4 ± 1.5")]),
    "an open end": ({"t": {"range": [0, 3]}}, [("1 - exp(-t)", "0.7 ± 0.2")]),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_intervals_are_those_of_a_scan(case):
    combination = of_theories(CASES[case][0], *CASES[case][1])
    fit, scan = combination.fit(**PLUGIN, var="t", unfold=True), combination.scan("t", toys=2000, unfold=True)
    assert fit.is_valid
    assert np.abs(pulls(fit.parameters["t"].plugin_intervals, scan.plugin.intervals)).max(initial=0) < 3.5


@pytest.mark.slow
def test_a_tooth_of_the_saw_is_a_second_piece(write):
    """The exact ends come from summing Poisson probabilities, as in `test_ends`."""
    counted = combiner.load(write("parameters: {s: {limits: [0, null]}}\nobservables: {n: {count: 1, theory: s + 6}}"))
    first, second = counted.fit(**PLUGIN | {"toys": 20_000}, cl=0.9, search="local").parameters["s"].plugin_intervals
    assert [first.upper, second.lower, second.upper] == pytest.approx([0.788, 0.908, 1.088], abs=0.03)


def batches(store):
    return {path: path.read_bytes() for path in store.rglob("*.toys")}


@pytest.mark.slow
def test_a_store_is_resumed_extended_and_merged(linear, tmp_path):
    def fit(**more):
        return linear.fit(**PLUGIN | {"toys": 10_000, "var": "a"} | more)

    whole, store = fit().parameters["a"], tmp_path / "toys"
    for part in (1, 2):
        assert fit(store=tmp_path / str(part), part=(part, 2)).parameters["a"].plugin_intervals == ()
    combiner.merge_stores([tmp_path / "1", tmp_path / "2"], store)
    merged = batches(store)
    assert fit(store=store, jobs=2).parameters["a"] == whole
    assert batches(store) == merged
    next(iter(merged)).unlink()
    assert fit(store=store).parameters["a"] == whole
    more = {"var": ["b", "a", "a + c"], "toys": 20_000}
    assert fit(store=store, **more).estimates == fit(**more).estimates
    assert not list(store.rglob("*.outdated"))
    with pytest.raises(combiner.InputError, match="its method is plugin intervals"):
        linear.fit(toys=100, store=store)


def test_failed_toys_that_matter_exit_with_1(write, run):
    observables = (
        "g: {value: 0.5 ± 0.7, theory: sqrt(a - b)}, h: {value: 0 ± 1, theory: b}, k: {value: 0 ± 2, theory: c + a}"
    )
    path = write(f"parameters: {{a: {{start: 2}}, b: {{}}, c: {{}}}}\nobservables: {{{observables}}}")
    done = run("fit", path, "--var", "c", "--cl", 0.6827, *FLAGS, 100, "--search", "local", "--json", "-", status=1)
    assert "toys-failed" in json.loads(done.stdout)["warning_codes"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"intervals": False}, "Add intervals=True"),
        ({"toys": None}, "needs toys"),
        ({"toys": 10}, "10 toys cannot give an interval at 95.45% CL"),
        ({"toys": 2.5}, "whole number"),
        ({"method": "berger-boos"}, "no method 'berger-boos'"),
        ({"scale_errors": True}, "cannot take 'scale_errors'"),
    ],
)
def test_what_does_not_go_with_plugin_is_refused(change, message):
    with pytest.raises(combiner.InputError, match=message):
        of_theories({"a": {}}, ("a", "1 ± 1"), ("a", "2 ± 1")).fit(**PLUGIN | change)


@pytest.mark.slow
def test_every_output_quotes_the_plugin_intervals(write, run, tmp_path):
    """Prob's upper ends are 0.00236 and 0.00828, and the exact ones 0.00069 and 0.00647."""
    combination = model(write, "{mu: {limits: [0, null]}}", ("mu", -0.02, 0.01))
    fit = combination.fit(**PLUGIN, search="local")
    one, two = fit.parameters["mu"].plugin_intervals
    assert [one.upper, two.upper] == pytest.approx([0.00069, 0.00647], abs=5e-4)
    assert "Plugin, local search: each end ± its Monte Carlo error" in str(fit)
    table = fit.table(units={"mu": "%"})
    assert f"{100 * one.upper:.3f}]" in table.latex
    assert "with Plugin intervals (local search). The Monte Carlo error" in table.markdown
    row = next(csv.DictReader(io.StringIO(table.csv)))
    assert [float(row["upper"]), float(row["upper_error"])] == pytest.approx([100 * one.upper, 100 * one.errors[1]])
    assert fit.to_frame().loc["mu", ["plugin_upper", "plugin_upper_error"]].tolist() == [one.upper, one.errors[1]]
    assert any("Plugin" in text.get_text() for text in combiner.plot(fit, forest=True).axes[0].texts)
    done = run("table", tmp_path / "m.yaml", *FLAGS, 1000, "--search", "local", "--unit", "mu=%", "--format", "csv")
    assert (done.stdout.splitlines(), done.stderr) == (table.csv.splitlines(), "")


def test_a_released_result_and_its_store_open(tmp_path):
    """`plugin_intervals.json` and its store were written by version 3, and are never made again."""
    path = RELEASE / "plugin_intervals.json"
    saved, store = combiner.load_result(path), shutil.copytree(RELEASE / "stores" / path.stem, tmp_path / "store")
    assert holds(saved.to_dict(), json.loads(path.read_text("utf-8")))
    assert "with Plugin intervals" in saved.table().latex
    before, options = batches(store), {key: saved.options[key] for key in ("var", "cl", *PLUGIN)}
    again = combiner.load(RELEASE / "plugin_intervals.yaml").fit(**options, store=store)
    assert before
    assert batches(store) == before
    for name, entry in saved.estimates.items():
        assert pulls(entry.plugin_intervals, again.estimates[name].plugin_intervals) == pytest.approx(0, abs=0.01)


def test_a_ratio_keeps_the_values_that_its_pole_does_not_reach():
    """chi2 of a/b = r is (0.8 - 2r)^2 / (1 + r^2). It tends to 4 on both sides, and lies above that below -1.05."""
    ratio = of_theories({"a": {}, "b": {}}, ("a", "0.8 ± 1"), ("b", "2 ± 1"))
    assert ratio.scan("a/b", at=[-1e9, -2, 1e9]).delta_chi2 == pytest.approx([4, 4.608, 4], abs=1e-3)


@pytest.mark.slow
def test_a_piece_that_is_hardly_more_than_a_limit_is_found(write):
    """An empty bin ends the range at -1.5. The toys allow only what lies within 1e-4 of that, and a second piece."""
    text = "parameters: {mu: {}}\nobservables: {a: {count: 0, theory: 2*mu + 3}, b: {count: 1, theory: 0.5*mu + 4}}"
    first, second = combiner.load(write(text)).fit(**PLUGIN, cl=0.6827).parameters["mu"].plugin_intervals
    assert [first.lower, first.upper] == pytest.approx([-1.5, -1.5], abs=1e-3)
    assert [second.lower, second.upper] == pytest.approx([-1.39, -1.33], abs=0.03)
