"""A scan that is written as CSV, and read again as a table."""

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import TWO_SIGMA, ends, model

import combiner
from combiner.cli.main import cli


def as_table(path, parameters, **keys):
    theory = list(parameters) if len(parameters) > 1 else next(iter(parameters))
    entry = {"table": path, "holds": "chi2", "theory": theory} | keys
    return combiner.load(combiner.Measurement("curve", parameters=parameters, observables={"curve": entry}))


def codes(written):
    return [warning.code for warning in written.warnings]


def test_a_curve_of_gamma_gives_the_same_intervals_with_its_period(loaded, tmp_path):
    scan = loaded("belle_multibody_2019").scan("gamma")
    written = scan.export_csv(tmp_path / "gamma.csv")
    assert codes(written) == []
    again = as_table(written.path, {"gamma": {"unit": "deg", "range": [0, 180]}}, period=180).scan("gamma")
    assert ends(again.intervals) + ends(again.intervals, TWO_SIGMA) == pytest.approx(
        ends(scan.intervals) + ends(scan.intervals, TWO_SIGMA), abs=0.02
    )
    assert again.ambiguities == (("gamma",),)


@pytest.mark.slow
def test_a_map_gives_the_intervals_of_both_variables(write, tmp_path):
    original = model(write, "{a: {}, b: {}, c: {}}", ("a + c", 1, 0.2), ("a + b + 0.2*a*a", 3, 0.3), ("c", 0, 0.1))
    path = tmp_path / "map.csv"
    done = CliRunner().invoke(cli, ["scan", str(tmp_path / "m.yaml"), "--var", "a", "--var", "b", "--csv", str(path)])
    assert (done.exit_code, done.stderr) == (0, "")
    assert path.read_text().splitlines()[0] == "a,b,delta_chi2,p_value"
    again = as_table(path, {"a": {}, "b": {}})
    for name in "ab":
        assert ends(again.scan(name).intervals) == pytest.approx(ends(original.scan(name).intervals), abs=1e-3)


def test_a_value_that_cannot_be_reached_is_inf_also_in_a_saved_scan(write, tmp_path):
    scan = model(write, "{a: {}}", ("a", 2, 0.3)).scan("a**2", range=(-1, 12))
    scan.save(tmp_path / "scan.json")
    path = combiner.load_result(tmp_path / "scan.json").export_csv(tmp_path / "square.csv").path
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    assert np.isposinf(rows[rows[:, 0] < 0, 1]).all() and rows[0, 0] < 0
    assert ends(as_table(path, {"s": {}}).scan("s").intervals) == pytest.approx([1.7**2, 2.3**2], abs=2e-3)


def test_toys_add_columns_and_leave_a_table(write, tmp_path):
    scan = model(write, "{a: {}}", ("a", 2, 1)).scan("a", range=(-1, 5), points=7, toys=50, jobs=1)
    path = scan.export_csv(tmp_path / "toys.csv").path
    assert np.genfromtxt(path, delimiter=",", names=True)["plugin_p_value"].tolist() == scan.plugin.p_value.tolist()
    assert ends(as_table(path, {"a": {}}).scan("a").intervals) == pytest.approx([1, 3], abs=1e-3)


@pytest.mark.parametrize(
    ("grid", "code"),
    [
        ({"range": (3, 5)}, "csv-misses-minimum"),
        ({"range": (-9, 9), "points": 8}, "csv-too-coarse"),
        ({"at": [1, 2]}, "csv-too-coarse"),
    ],
)
def test_a_file_that_would_give_another_result_is_warned_of(write, tmp_path, grid, code):
    scan = model(write, "{a: {}}", ("a**3", 8, 2)).scan("a", **grid)
    assert codes(scan.export_csv(tmp_path / "a.csv")) == [code]
