"""Errors that all bins share, and what is refused because the record does not say."""

import numpy as np
import pytest
from helpers import ends
from hepdata_tables import matrix, row, table

import combiner

RATES = np.random.default_rng(0).normal(100, 3, 40).round(1).tolist()


def estimate(loaded, name="m"):
    entry = loaded[0].fit().parameters[name]
    return entry.value, entry.error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "size", "options"),
    [
        ("lumi", lambda value: "10%", {}),
        ("sys,overall normalization", lambda value: "10%", {}),
        ("(Lumi.)", lambda value: round(value / 10, 1), {}),
        ("lumi", lambda value: 10, {}),
        ("lumi", lambda value: "10%", {"correlated": "lumi"}),
        ("sys", lambda value: "10%", {"correlated": "*", "uncorrelated": "stat"}),
        ("sys", lambda value: round(value / 10, 2), {"correlated": "sys"}),
        ("sys", lambda value: "10%", {"correlation": "M", "source": "sys"}),
    ],
)
def test_a_normalisation_does_not_pull_the_fit_below_the_bins(load_record, label, size, options):
    values = table([row(rate, stat=3.0, **{label: size(rate)}) for rate in RATES])
    loaded = load_record(values, matrix(np.ones((40, 40)), range(40)), theory="m", **options)
    mean = np.mean(RATES)
    value, error = estimate(loaded)
    assert value == pytest.approx(mean)
    # An error that is written as 10 lies between 9.5 and 10.5.
    assert error == pytest.approx(np.hypot(mean / 10, 3 / 40**0.5), abs=0.5 if size(104) == 10 else 0.03)
    assert not loaded[1].warnings


def test_an_offset_and_errors_that_are_said_to_be_absolute_stay_errors_of_the_values(load_record):
    for sizes, options in ((np.full(40, 10), {}), (np.array(RATES) / 10, {"percent_errors": False})):
        values = table([row(rate, stat=3.0, sys=size) for rate, size in zip(RATES, sizes.tolist(), strict=True)])
        weights = np.linalg.inv(9 * np.eye(40) + np.outer(sizes, sizes)).sum(axis=0)
        expected = weights @ RATES / weights.sum(), weights.sum() ** -0.5
        assert estimate(load_record(values, theory="m", correlated="sys", **options)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("label", "sizes", "error"),
    [
        ("pol", ["10%", "10%"], 0.0505),
        ("pol", ["10%", "-10%"], 0.0071),
        ("pol", [-0.05, 0.05], 0.0505),
        ("norm", [0.05, 0.05], 0.0505),
    ],
)
def test_a_percentage_has_the_sign_of_its_value(load_record, label, sizes, error):
    rows = [row(value, stat=0.01, **{label: size}) for value, size in zip([-0.5, 0.5], sizes, strict=True)]
    loaded = load_record(table(rows, [-1, 1]), correlated=label, theory="m*x")
    assert estimate(loaded) == pytest.approx((0.5, error), abs=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("sides", [("30%", "-10%"), ("-10%", "30%")])
def test_an_asymmetric_normalisation_gives_the_errors_that_the_record_has(load_record, sign, sides):
    values = table([row(10 * sign, stat=0.001, lumi=sides), row(20, stat=0.001, lumi=sides)], [sign, 2])
    combination, _ = load_record(values, theory="m*x")
    assert ends([combination.scan("m").headline]) == pytest.approx([9, 13], abs=1e-3)


def test_bins_that_lack_the_error_or_have_no_other(load_record):
    values = table([row(10, stat=0.1, lumi="10%"), row(10, stat=0.1, lumi="10%"), row(10, stat=1)])
    assert estimate(load_record(values, theory="m"))[1] == pytest.approx((1 + 1 / 1.005) ** -0.5, rel=2e-3)
    combination, _ = load_record(table([row(-10, lumi="10%"), row(20, stat=1, lumi="10%")]))
    assert combination.model.covariance() == pytest.approx(np.array([[1, -2], [-2, 5]]))


def test_two_records_do_not_share_a_normalisation_because_of_its_name(load_record, tmp_path):
    other, values = (table([row(10, stat=stat, lumi="1%")] * 2) for stat in (0.001, 0.002))
    first = load_record(other, theory="m")[1].path.rename(tmp_path / "first.yaml")
    fit = combiner.load(first, load_record(values, theory="m")[1]).fit()
    assert fit.parameters["m"].error == pytest.approx(0.1 / 2**0.5, rel=1e-3)


@pytest.mark.parametrize(
    ("label", "sizes"), [("sys", ["5%", "5%"]), ("lumi", [0.31, 0.52]), ("sys_corr", [0.3, 0.5]), ("jes", [0.3, -0.5])]
)
def test_what_looks_correlated_is_refused_until_an_option_settles_it(load_record, label, sizes):
    values = table([row(10, stat=1, **{label: size}) for size in sizes])
    with pytest.raises(combiner.InputError, match=f"correlated='{label}' or uncorrelated='{label}'"):
        load_record(values, theory="m")
    combination, written = load_record(values, theory="m", uncorrelated=label)
    assert combination.model.covariance()[0, 1] == 0 and not written.warnings
    assert [warning.code for warning in load_record(values)[1].warnings] == ["hepdata-uncorrelated"]


@pytest.mark.parametrize("label", ["(Stat.)", "sys,uncor", "lumi uncorrelated"])
def test_a_label_can_say_that_an_error_is_uncorrelated(load_record, label):
    loaded = load_record(table([row(10, **{label: "5%"})] * 4), theory="m")
    assert estimate(loaded) == pytest.approx((10, 0.25)) and not loaded[1].warnings
