"""What a table's entry says of it, and what a model does with its tables as a whole."""

import re

import numpy as np
import pytest
from scipy import stats
from table_inputs import MU, P, all_ends, grid, histogram, load, measurement, said

import combiner
from combiner.likelihood import shapes

ANGLE = {"x": {"unit": "deg"}}
RADIANS = np.linspace(-np.pi, np.pi, 37).round(6)
WAVE = 8 * (1 - np.cos(RADIANS - np.radians(70)))


def test_an_axis_in_radians_must_say_so():
    with pytest.raises(combiner.InputError, match="Add 'unit: rad', or 'unit: deg'"):
        load([RADIANS, WAVE], parameters=ANGLE)
    scan = load([RADIANS, WAVE], parameters=ANGLE, unit="rad").scan("x")
    assert (all_ends(scan.intervals), said(scan)) == (pytest.approx([41.045, 98.955, 10, 130], abs=0.01), "")
    small = load([MU, P], parameters=ANGLE, unit="deg").scan("x")
    assert all_ends(small.intervals)[:2] == pytest.approx([0.93, 1.53], abs=1e-4)


def test_the_unit_in_a_heading_is_obeyed_or_refused(tmp_path):
    def headed(unit, x):
        np.savetxt(tmp_path / "t.csv", np.c_[x, WAVE], delimiter=",", header=f"x [{unit}],chi2", comments="")
        return str(tmp_path / "t.csv")

    assert load(headed("rad", RADIANS), parameters=ANGLE).fit().parameters["x"].value == pytest.approx(70, abs=1e-3)
    with pytest.raises(combiner.InputError, match="is headed 'rad', but its 'unit' is 'deg'"):
        load(headed("rad", RADIANS), parameters=ANGLE, unit="deg")
    with pytest.raises(combiner.InputError, match="is headed as degrees, but that theory is not an angle"):
        load(headed("deg", np.degrees(RADIANS)))


def test_each_axis_has_its_unit():
    k, phase = grid(np.linspace(0, 1, 11), RADIANS)
    arguments = [k, phase, ((k - 0.5) / 0.1) ** 2 + WAVE], ["k", "x"], {"k": {}} | ANGLE
    with pytest.raises(combiner.InputError, match=re.escape("'unit: [null, rad]'")):
        load(*arguments)
    fit = load(*arguments, unit=[None, "rad"]).fit()
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx([0.5, 70], abs=1e-3)


@pytest.mark.parametrize(
    ("theory", "best"), [("asin(S)/2", np.sin(np.radians(44))), ("pi/2 - acos(S)", np.sin(np.radians(22)))]
)
def test_an_inverse_wave_with_a_factor_is_an_angle(theory, best):
    x = np.arange(46.0)
    scan = load([x, ((x - 22) / 2) ** 2], theory, {"S": {"limits": [0, 1]}}).scan("S")
    assert scan.best[0] == pytest.approx(best, abs=1e-5)


def test_an_angle_that_the_theory_converts_is_a_plain_number():
    x = np.arange(46.0)
    scan = load([x, ((x - 22) / 2) ** 2], "asin(S)/2/deg", {"S": {"limits": [0, 1]}}).scan("S", cl=0.6827)
    assert all_ends(scan.intervals) == pytest.approx([0.6428, 0.7431], abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"unit": "GeV", "parameters": ANGLE}, "is an angle, but its 'unit' is 'GeV'"),
        ({"unit": ["deg", "deg"]}, "an entry for each axis"),
        ({"unit": "rad", "period": 180, "parameters": ANGLE}, "covers more than its period of 180"),
        ({"dof": 1}, "'dof' belongs to a p_value"),
        ({"dof": 0, "holds": "p_value"}, "dof"),
    ],
)
def test_keys_that_contradict_the_table_are_refused(keys, words):
    with pytest.raises(combiner.InputError, match=words):
        load([RADIANS, WAVE], **keys)


@pytest.mark.parametrize("count", [15, 40, 150])
@pytest.mark.parametrize("dof", [1, 2])
def test_a_map_of_p_values_with_one_degree_of_freedom_must_say_so(tmp_path, count, dof):
    x, y = np.linspace(0, 2, count), np.linspace(0, 4, count)
    a, b = grid(x, y)
    name = histogram(tmp_path, stats.chi2.sf(((a - 1.02) / 0.25) ** 2 + (b - 2.1 - (a - 1) ** 2) ** 2 * 4, dof), x, y)
    if dof == 1:
        with pytest.raises(combiner.InputError, match="Add 'dof: 1'"):
            load(name, ["a", "b"], holds="p_value")
    scan = load(name, ["a", "b"], holds="p_value", **{"dof": 1} if dof == 1 else {}).scan("a", cl=0.6827)
    assert all_ends(scan.intervals) == pytest.approx([0.77, 1.27], abs=3e-3)


def test_a_curve_of_p_values_may_have_more_degrees_of_freedom():
    scan = load([MU, stats.chi2.sf(P, 3)], holds="p_value", dof=3).scan("x", cl=0.6827)
    assert all_ends(scan.intervals) == pytest.approx([0.93, 1.53], abs=1e-4)


def test_tiny_axes_have_digests_of_their_own():
    x, parameters = np.arange(17.0), {"x": {"limits": [0, None]}}
    old, new = (measurement([x * step, (x / 4) ** 2], parameters=parameters) for step in (2.5e-12, 5e-12))
    assert combiner.load(old).model.digest != combiner.load(new).model.digest
    assert "table" in str(combiner.diff(old, new, "x"))


@pytest.mark.slow
def test_a_posterior_that_leaves_its_table_is_refused():
    x = np.linspace(0, 5, 21)
    table = [x, np.exp(-((x - 0.7) ** 2) / 2)]
    with pytest.raises(combiner.InputError, match=r"2\d% of the posterior lies beyond the edge of the table m:t"):
        load(table, holds="likelihood").sample("x", ess=500)
    posterior = load(table, parameters={"x": {"limits": [0, None]}}, holds="likelihood").sample("x", cl=0.6827)
    assert all_ends(posterior.intervals) == pytest.approx([0, 1.40], abs=0.04)


def uses(paths):
    entries = {f"t{n}": {"table": str(path), "holds": "chi2", "theory": ["a", "b"]} for n, path in enumerate(paths)}
    return combiner.load(combiner.Measurement("m", parameters={"a": {}, "b": {}}, observables=entries))


@pytest.mark.slow
def test_a_table_that_is_used_again_is_stored_and_counted_once(tmp_path, monkeypatch):
    a, b = grid(*[np.linspace(-5, 5, 20)] * 2)
    paths = [tmp_path / f"{n}.txt" for n in range(3)]
    for n, path in enumerate(paths):
        np.savetxt(path, np.c_[a.ravel(), b.ravel(), (a * a + b * b).ravel() + n])
    monkeypatch.setattr(shapes, "MOST_NODES_IN_ALL", 1000)
    once, often = uses(paths[:1]), uses(paths[:1] * 4)
    assert [own.fit().parameters["a"].error for own in (once, often)] == pytest.approx([1, 0.5])
    assert len(once.model.nodes.table) == len(often.model.nodes.table)
    with pytest.raises(combiner.InputError, match="the tables have more than 1,000 nodes in all") as refusal:
        uses([*paths, tmp_path / "never read.txt"])
    assert len(refusal.value.problems) == 1
    with pytest.raises(combiner.InputError, match="more than 50 observables are tables in two variables"):
        uses(paths[:1] * 51)


@pytest.mark.parametrize("blind", [{"x": "tea at four"}, None])
def test_nothing_about_a_blind_table_says_where_anything_is(blind):
    x = np.arange(62.0, 81)
    chi2 = np.where(x == 73, 40, np.where(x > 78, 1e6, ((x - 70.3) / 5) ** 2))
    own = measurement([x, chi2], parameters={"x": {"unit": "deg", "range": [0, 180]}}, blind=blind)
    scan, check = combiner.load(own).scan("x"), combiner.check(own)
    assert {"table-edge", "table-gap"} <= set(scan.warning_codes)
    assert "Left out 1 node" in said(check)
    numbers = set(re.findall(r"\d+(?:\.\d+)?", said(scan) + said(check))) - {"1", "2"}
    assert (numbers & {"62", "73", "80"}, list(check.tables)) == (
        (set(), []) if blind else ({"62", "73", "80"}, ["m:t"])
    )
    assert not blind or not numbers


def test_a_boundary_in_a_blind_variable_is_refused_as_its_limits_are():
    k, x = grid(np.linspace(-0.5, 1, 16), np.linspace(50, 90, 9))
    arguments, chi2 = (["k", "x"], {"k": {}} | ANGLE, None, {"x": "tea at four"}), k**2 / 0.01 + (x - 70) ** 2 / 25
    assert load([k, x, np.where(k < -0.01, np.inf, chi2)], *arguments).scan("k").intervals[0].at_limit[0]
    with pytest.raises(combiner.InputError, match="would reveal the offset"):
        load([k, x, np.where(x < 60, np.inf, chi2)], *arguments)
