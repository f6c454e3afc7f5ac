"""The PDG's scale factor, and a total correlation beside split errors."""

import json

import numpy as np
import pytest
from helpers import ROOT, of_theories

import combiner

DATA = ROOT / "tests" / "data" / "averages"
PAIR = (DATA / "rdpair.yaml").read_text()
ERRORS = np.hypot([0.058, 0.024], [0.042, 0.018])
COVARIANCE = np.outer(ERRORS, ERRORS) * [[1, -0.27], [-0.27, 1]]


def average(*values, theory="m"):
    return of_theories({"m": {}}, *((theory, value) for value in values))


def test_the_neutron_lifetime(run):
    fit = json.loads(run("fit", str(DATA / "avg.yaml"), "--scale-errors", "--intervals", "--json", "-").stdout)
    tau = fit["parameters"]["tau"]
    assert (tau["value"], tau["error"], fit["scale_factor"]) == pytest.approx((878.39, 0.48, 1.84), abs=0.005)
    widths = [(piece["upper"] - piece["lower"]) / tau["error"] for piece in tau["intervals"]]
    assert widths == pytest.approx([2, 4], abs=1e-3) and not fit["warnings"]


@pytest.mark.parametrize(("last", "counts"), [(3.5, True), (3.7, False)])
@pytest.mark.parametrize("slope", [1, 10])
def test_an_imprecise_input_is_averaged_but_stays_out_of_the_factor(last, counts, slope):
    values, errors = np.array([0, 5, 4]), np.array([1, 1, last])
    error = (errors**-2).sum() ** -0.5
    mean, kept = values @ errors**-2 * error**2, errors < 3 * 3**0.5 * error
    factor = np.sqrt((((values - mean) / errors)[kept] ** 2).sum() / (kept.sum() - 1))
    inputs = (f"{value} ± {size}" for value, size in zip(values, errors, strict=True))
    fit = average(*inputs, theory=f"{slope}*m").fit(scale_errors=True, derive="2*m")
    assert kept[2] == counts and ("m:o2" in str(fit)) != counts
    assert (fit.scale_factor, fit.parameters["m"].value * slope) == pytest.approx((factor, mean))
    assert fit.derived["2*m"].error * slope == pytest.approx(2 * error * factor, rel=1e-4)
    assert not fit.warnings and f"scale factor of {factor:.2f}" in str(fit)


@pytest.mark.parametrize("values", [("1 ± 1", "1.5 ± 1"), ("1 ± 1",), ("0 ± 1", "90 ± 30")])
def test_errors_never_shrink_and_one_input_has_no_factor(values):
    combination = average(*values)
    fit, plain = combination.fit(scale_errors=True), combination.fit()
    assert (fit.scale_factor, plain.scale_factor, fit.parameters) == (1, None, plain.parameters)


def test_only_an_average_is_scaled(write):
    with pytest.raises(combiner.InputError, match="average of one parameter, and this fit has RD and RDst"):
        combiner.load(DATA / "rd.yaml").fit(scale_errors=True)
    counts = write("parameters: {m: {limits: [0, null]}}\nobservables: {n: {count: 5, theory: m}}")
    with pytest.raises(combiner.InputError, match="not for counts"):
        combiner.load(counts).fit(scale_errors=True)


@pytest.mark.parametrize(
    "text",
    [
        PAIR,
        PAIR.replace("0.024 ± 0.018", "0.030"),
        PAIR[: PAIR.index("correlations")] + f"covariances: {{total: {COVARIANCE.tolist()}}}",
    ],
)
def test_a_total_matrix_correlates_the_total_errors(write, text):
    assert combiner.load(write(text)).fit().covariance == pytest.approx(COVARIANCE, rel=1e-4)


def test_a_total_matrix_in_a_split_by_source_and_an_export(tmp_path):
    pair = combiner.load(DATA / "rdpair.yaml")
    assert pair.model.covariance("stat") + pair.model.covariance("syst") == pytest.approx(COVARIANCE)
    stat = combiner.load(DATA / "rdpair.yaml", sources=["stat"]).fit()
    assert stat.covariance[0] == pytest.approx([0.058**2, -0.27 * 0.058 * 0.024], rel=1e-4)
    assert any("total correlations" in remark for remark in stat.remarks)
    pair.export_hepdata(tmp_path / "record")
    assert "-0.27" in next((tmp_path / "record").glob("correlation_total*")).read_text()


def test_a_total_matrix_beside_that_of_a_source_is_refused(write):
    with pytest.raises(combiner.InputError, match="already includes the correlations of stat"):
        combiner.load(write(PAIR + "  stat: [[1, -0.4], [-0.4, 1]]\n"))


def test_diff_sees_a_changed_total_correlation(write):
    old, new = (combiner.load(write(text, "pair.yaml")) for text in (PAIR, PAIR.replace("-0.27", "-0.4")))
    assert "correlations of total" in str(combiner.diff(old, new, "RD + RDst"))


@pytest.mark.parametrize("name", ["tot", "Total", "stat+syst"])
def test_a_total_covariance_under_another_name_is_not_counted_twice(write, name):
    text = PAIR[: PAIR.index("correlations")] + f"covariances: {{{name}: {COVARIANCE.tolist()}}}"
    with pytest.raises(combiner.InputError, match="Name it 'total'"):
        combiner.load(write(text))
