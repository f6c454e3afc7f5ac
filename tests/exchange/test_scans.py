"""Likelihood scans, which become tables."""

import numpy as np
import pytest
import yaml
from helpers import ends
from hepdata_tables import table
from scipy.stats import chi2

import combiner

X = np.linspace(0, 2.5, 26)
CURVE = ((X - 1.23) / 0.3) ** 2


def scan(heights, *axes, **keys):
    return table([{"value": height} for height in heights.tolist()], *(x.tolist() for x in axes), **keys)


def interval(combination, name):
    return ends([combination.scan(name).headline])


@pytest.mark.parametrize(
    ("header", "holds", "heights"),
    [
        (r"$-2\Delta\ln L$", "chi2", CURVE),
        (r"$\Delta\chi^{2}$", "chi2", CURVE),
        ("2*deltaNLL", "chi2", CURVE),
        (r"$-2\,\Delta\log(\mathcal{L})$", "chi2", CURVE),
        (r"$-\Delta \mathrm{ln} L$", "nll", CURVE / 2),
        ("deltaNLL", "nll", CURVE / 2),
        ("1 - CL", "p_value", chi2.sf(CURVE, 1)),
        ("Likelihood", "likelihood", np.exp(-CURVE / 2)),
    ],
)
def test_a_curve_needs_to_be_told_what_its_header_says(load_record, header, holds, heights):
    values = scan(heights, X, header=header)
    combination, written = load_record(values, holds=holds, theory="mu")
    assert interval(combination, "mu") == pytest.approx([0.93, 1.53], abs=2e-3) and not written.warnings
    for options in ({}, {"theory": "mu"}, {"holds": "nll" if holds == "chi2" else "chi2", "theory": "mu"}):
        with pytest.raises(combiner.InputError, match=f"holds='{holds}'"):
            load_record(values, **options)


def test_the_command(run, write, tmp_path):
    write(yaml.safe_dump(scan(CURVE, X)), "record.yaml")
    command = ["import-hepdata", "record.yaml", "--table", "T", "-o", "m.yaml"]
    assert "--holds chi2 and --theory NAME" in run(*command, status=2).stderr
    assert "26 points" in run(*command, "--holds", "chi2", "--theory", "mu").stdout
    assert "mu = 1.23 ± 0.30" in run("scan", "m.yaml", "--var", "mu").stdout


def test_bins_a_constant_variable_and_a_gap(load_record):
    heights = [{"value": "-" if n == 20 else height} for n, height in enumerate(CURVE.tolist())]
    values = table(heights, [125] * 26, [(x - 0.05, x + 0.05) for x in X.tolist()])
    assert interval(load_record(values, holds="chi2", theory="mu")[0], "mu") == pytest.approx([0.93, 1.53], abs=2e-3)


@pytest.mark.parametrize(
    ("units", "stated", "size"), [("degrees", (), 1), ("rad", (), np.pi / 180), ("", "rad", np.pi / 180)]
)
def test_a_curve_in_an_angle(load_record, units, stated, size):
    angles = np.linspace(-90, 90, 37)
    values = scan((np.sin(np.radians(angles - 80)) / np.sin(np.radians(20))) ** 2, size * angles, axis_units=units)
    combination, _ = load_record(values, holds="chi2", theory="alpha", unit=stated, period=180)
    assert np.mod(interval(combination, "alpha"), 180) == pytest.approx([60, 100], abs=0.1)


@pytest.mark.parametrize("theory", ["a,b", ["a", "b"], "b, a", "tan(atan2(a, 1)), b"])
def test_a_map_whose_axes_go_by_their_order_or_their_names(load_record, theory):
    a, b = (grid.ravel() for grid in np.meshgrid(np.linspace(-0.2, 0.8, 11), np.linspace(0.4, 1, 13)))
    values = scan(((a - 0.3) / 0.1) ** 2 + ((b - 0.7) / 0.05) ** 2, a, b)
    for variable, name in zip(values["independent_variables"], ("$a$", "B"), strict=True):
        variable["header"]["name"] = name
    fit = load_record(values, holds="chi2", theory=theory)[0].fit()
    assert (fit.parameters["b"].value, fit.parameters["b"].error) == pytest.approx((0.7, 0.05), rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("dof", [1, 2])
def test_a_map_of_p_values_with_a_small_angle_and_a_missing_point(load_record, dof):
    phi, r = (grid.ravel()[1:] for grid in np.meshgrid(np.linspace(-1, 3, 17), np.linspace(0.5, 0.9, 17)))
    values = scan(chi2.sf(((phi - 1) / 0.5) ** 2 + ((r - 0.7) / 0.05) ** 2, dof), phi, r, header="1-CL")
    values["independent_variables"][0]["header"]["units"] = "DEG"
    with pytest.raises(combiner.InputError, match="dof=2, or dof=1"):
        load_record(values, holds="p_value", theory="phi,r")
    entry = load_record(values, holds="p_value", theory="phi,r", dof=dof)[0].fit().parameters["phi"]
    assert (entry.value, entry.error, entry.unit) == (pytest.approx(1, abs=1e-3), pytest.approx(0.5, rel=1e-2), "deg")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"theory": ()}, "scan in w. Say what that is with theory='NAME'"),
        ({"theory": "a,b"}, "scan in w"),
        ({"unit": "deg,rad"}, "must have an entry for w"),
        ({"holds": "chi"}, "Did you mean 'chi2'"),
        ({"correlated": "lumi"}, "'correlated' cannot apply"),
        ({"name": ["T", "U"]}, "one scan"),
        ({"name": "U"}, "a is not a point of a scan"),
    ],
)
def test_what_is_refused(load_record, options, message):
    words = table([{"value": 1}, {"value": 2}], ["a", "b"], name="U")
    with pytest.raises(combiner.InputError, match=message):
        load_record(scan(CURVE, X), words, **{"holds": "chi2", "theory": "mu"} | options)
