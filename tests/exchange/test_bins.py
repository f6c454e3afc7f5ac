"""Matching matrices to bins, empty bins, and densities."""

import numpy as np
import pytest
from hepdata_tables import matrix, row, table

import combiner

TWO, THREE = [(0, 10), (10, 30)], [(0, 10), (10, 30), (30, 40)]
ROWS = [row(10, e=1), row(12, e=1)]
HALF = [[1, 0.5], [0.5, 1]]
EXPONENTIAL = "(exp(-k*low) - exp(-k*high))/(1 - exp(-6*k))/(high - low)"


def average(combination):
    estimate = combination.fit().parameters["m"]
    return estimate.value, estimate.error


@pytest.mark.parametrize(
    "labels", [[(0.5, 1.5), (1.5, 2.5)], [(-0.5, 0.5), (0.5, 1.5)], [(1, 2), (2, 3)], ["Bin 1", "Bin 2"], TWO, [4, 18]]
)
def test_the_labels_of_a_matrix_beside_a_column_of_centres(load_record, labels):
    combination, _ = load_record(table(ROWS, TWO, [4, 18]), matrix(HALF, labels), covariance="M", theory="m")
    assert average(combination) == pytest.approx((11, 0.75**0.5))


def test_a_matrix_over_bins_in_two_variables(load_record):
    axes = [(0, 1), (0, 1)], TWO
    cells = matrix([[4, 1], [1, 1]], *(axis[::-1] for axis in axes))
    combination, _ = load_record(table([row(10), row(12)], *axes), cells, covariance="M")
    assert combination.model.covariance().tolist() == [[1, 1], [1, 4]]


@pytest.mark.parametrize("kind", ["covariance", "correlation"])
@pytest.mark.parametrize("labels", [THREE[1:], [2, 3], [20, 35]])
def test_a_matrix_of_only_some_bins_covers_those(load_record, labels, kind):
    combination, written = load_record(table([row(9, e=2), *ROWS], THREE), matrix(HALF, labels), **{kind: "M"})
    assert combination.model.covariance().tolist() == [[4, 0, 0], [0, 1, 0.5], [0, 0.5, 1]]
    assert [warning.code for warning in written.warnings if "t_bin_1" in warning] == ["hepdata-partial-matrix"]


def test_labels_that_could_be_places_or_numbers(load_record):
    values = table([row(9, e=1), *ROWS], [2, 3, 4])
    with pytest.raises(combiner.InputError, match="could be bin numbers, or values that lie inside"):
        load_record(values, matrix(HALF, [2, 3]), covariance="M")
    assert load_record(values, matrix(HALF, [2, 3], variable="bin"), covariance="M")[0].model.covariance()[1, 2] == 0.5


def test_a_larger_matrix_is_cut_by_edges_but_never_by_numbers(load_record):
    cells = [[4, 0, 0], [0, 1, 0.5], [0, 0.5, 1]]
    combination, _ = load_record(table(ROWS, THREE[1:]), matrix(cells, THREE), covariance="M")
    assert combination.model.covariance().tolist() == HALF
    with pytest.raises(combiner.InputError, match="do not match"):
        load_record(table(ROWS, THREE[1:]), matrix(cells, [1, 2, 3]), covariance="M")


@pytest.mark.parametrize(
    "empty", [row("N/A"), row("-"), row(None), row(float("nan")), row(0), row(0, e=0), row(5, e="inf")]
)
def test_an_empty_bin_is_left_out(load_record, empty):
    values = table([ROWS[0], empty, ROWS[1]], THREE)
    combination, written = load_record(values, theory="m")
    assert average(combination) == pytest.approx((11, 0.5**0.5))
    assert "t_bin_2" in written.remarks[0]
    with_zeros = matrix([[1, 0, 0.5], [0, 0, 0], [0.5, 0, 1]], [1, 2, 3])
    for cells, kind in ((with_zeros, "correlation"), (with_zeros, "covariance"), (matrix(HALF, [1, 2]), "covariance")):
        assert load_record(values, cells, **{kind: "M"})[0].model.covariance().tolist() == HALF


def test_a_zero_with_an_error_is_a_measurement(load_record):
    combination, _ = load_record(table([row(0), row(12)]), matrix(HALF, [1, 2]), covariance="M")
    assert combination.model.values.tolist() == [0, 12]


def density(*axes, digits=17, kind="covariance"):
    """400 events, of which 42%, 28% and 30% are in the three bins."""
    shares, widths = np.array([0.42, 0.28, 0.3]), np.prod([np.diff(axis)[:, 0] for axis in axes], axis=0)
    cells = (np.diag(shares) - np.outer(shares, shares)) / 400 / np.outer(widths, widths)
    errors = np.sqrt(np.diag(cells))
    if kind == "correlation":
        cells /= np.outer(errors, errors)
    rows = [row(float(value), e=float(error)) for value, error in zip(shares / widths, errors, strict=True)]
    return table(rows, *axes), matrix([[float(f"{cell:.{digits}g}") for cell in own] for own in cells], [1, 2, 3])


@pytest.mark.parametrize("kind", ["covariance", "correlation"])
@pytest.mark.parametrize("digits", [17, 3])
def test_a_normalised_density_in_unequal_bins(load_record, kind, digits):
    tables = density([(0, 1), (1, 2), (2, 6)], digits=digits, kind=kind)
    combination, written = load_record(*tables, normalised=True, theory=EXPONENTIAL, **{kind: "M"})
    fit = combination.fit()
    assert (fit.parameters["k"].value, fit.parameters["k"].error) == pytest.approx((0.546, 0.039), abs=5e-4)
    assert (fit.chi2, fit.ndof) == (pytest.approx(1.422, abs=5e-4 if digits == 17 else 5e-3), 1)
    assert "is a density" in written.remarks[0] and not written.warnings


@pytest.mark.parametrize("axes", [[[(0, 1), (1, 2.05), (2.05, 3)]], [THREE, [(0, 2), (0, 2), (0, 5)]]])
def test_nearly_equal_widths_and_areas(load_record, axes):
    combination, _ = load_record(*density(*axes, digits=3), covariance="M", normalised=True)
    assert combination.model.values == pytest.approx([0.42, 0.28, 0.3])


def test_normalised_contents_in_unequal_bins_stay_as_they_are(load_record):
    values, cells = density([(0, 1)] * 3)
    values = table(values["dependent_variables"][0]["values"], THREE)
    combination, written = load_record(values, cells, covariance="M", normalised=True)
    assert combination.model.values.tolist() == [0.42, 0.28, 0.3]
    assert not written.warnings and not written.remarks


def test_the_option_and_the_covariance_must_agree(load_record):
    with pytest.raises(combiner.InputError, match="add normalised=True"):
        load_record(*density(THREE), covariance="M")
    with pytest.raises(combiner.InputError, match="leave out normalised=True"):
        load_record(table(ROWS, TWO), normalised=True)
    nearly = matrix([[1, -0.99], [-0.99, 1]], [1, 2])
    (warning,) = load_record(table(ROWS, TWO), nearly, covariance="M")[1].warnings
    assert warning.code == "hepdata-looks-normalised"
    with pytest.raises(combiner.InputError, match="add normalised=True"):
        load_record(table([row(0.4, e=0.1), row(0.6, e=0.1)], TWO), nearly, correlation="M")


def test_a_covariance_replaces_the_errors_and_is_doubted_only_beyond_their_rounding(load_record):
    cells = matrix([[0.0036, 0], [0, 1]], [1, 2])
    combination, written = load_record(table([row(10, e=0.1), row(12, e=1)]), cells, covariance="M")
    assert [o.error for o in combination.model.observables] == pytest.approx([0.06, 1]) and not written.warnings
    combination, written = load_record(table([row(10, e=0.1), row(12, e=(1.6, -0.8))]), cells, covariance="M")
    assert combination.model.observables[1].sides == pytest.approx((4 / 3, 2 / 3))
    assert [warning.code for warning in written.warnings] == ["hepdata-errors-replaced"]


@pytest.mark.parametrize("end", [1e300, float("inf")])
def test_an_open_last_bin(load_record, end):
    combination, _ = load_record(table(ROWS, [(0, 10), (10, end)]), matrix(HALF, [(0, 10), (10, end)]), covariance="M")
    assert combination.model.covariance().tolist() == HALF
