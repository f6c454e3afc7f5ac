"""Listed totals, and the signs of shifts."""

import math

import numpy as np
import pytest
from hepdata_tables import matrix, row, table

import combiner
from combiner.hepdata.tables import Shift
from combiner.hepdata.totals import find_totals


@pytest.mark.parametrize("label", ["tot.", "Total", "stat+syst", "exp", "", "anything"])
def test_a_listed_total_is_not_added_to_its_parts(load_record, label):
    combination, warnings = load_record(table([row(10, stat=3, syst=4, **{label: 5})]), theory="m")
    assert combination.fit().parameters["m"].error == pytest.approx(5)
    assert "stat and syst" in warnings["hepdata-total"]


@pytest.mark.parametrize(
    ("errors", "kept"),
    [
        ({"err": 5, "stat": 3, "syst": 4}, "stat syst"),
        ({"stat": 0.3, "syst": 0.5, "err": 0.6}, "stat syst"),
        ({"stat": 0.32, "syst": 0.02, "total": 0.3}, "stat syst"),
        ({"stat": "3%", "syst": "4%", "err": 0.5}, "stat syst"),
        ({"stat": 3, "syst": (4, -2), "err": (5, -3.6)}, "stat syst"),
        ({"stat": 3, "syst": (4.0, -2.0), "err": 4.3}, "stat syst"),
        ({"stat": 3, "syst": (-4, 2), "err": (5, -3.6)}, "stat syst"),
        ({"stat": 12, "a": 3, "b": -4, "syst": 5, "err": 13}, "stat a b"),
        ({"stat": 1, "jes_a": 0.31, "jes_b": 0.52, "jes": 0.61, "lumi": 0.2}, "stat jes_a jes_b lumi"),
        ({"stat": 3, "syst": 4, "total": 5, "lumi": 2}, "stat syst lumi"),
        ({"stat": 3, "syst": 0, "total": 3}, "stat syst"),
        ({"stat": 0.3, "total_syst": 0.3}, "stat total_syst"),
        ({"stat": 0.3, "a": 0.2, "theory_total": 0.2}, "stat a theory_total"),
        ({"stat": 0.1, "syst": 0.1, "other": 0.02}, "stat syst other"),
        ({"a": 1, "b": 1, "c": 1}, "a b c"),
    ],
)
def test_which_errors_count(load_record, errors, kept):
    assert list(load_record(table([row(10, **errors)]))[0].model.observables[0].errors) == kept.split()


def test_a_coincidence_is_kept_with_a_warning_and_the_user_has_the_last_word(load_record):
    doubtful = table([row(12.8, stat=0.2, syst=0.2, lumi=0.3)])
    combination, warnings = load_record(doubtful)
    assert combination.model.observables[0].error == pytest.approx(math.sqrt(0.17))
    assert "total='lumi'" in warnings["hepdata-possible-total"]
    assert load_record(doubtful, total="lumi")[0].model.observables[0].error == pytest.approx(math.sqrt(0.08))
    combination, _ = load_record(table([row(10, a=3, b=4, c=5)]), total="none")
    assert combination.model.observables[0].error == pytest.approx(math.sqrt(50))


def test_agreement_in_one_bin_of_several_makes_no_total(load_record):
    combination, warnings = load_record(table([row(10, a=3, b=4, c=5), row(10, a=3, b=4, c=1)]))
    assert [observable.error**2 for observable in combination.model.observables] == pytest.approx([50, 26])
    assert list(warnings) == ["hepdata-uncorrelated"]


def test_a_total_with_parts_that_are_not_listed(load_record):
    combination, warnings = load_record(table([row(10, stat=3, total=5), row(10, total=2)]))
    assert [observable.error for observable in combination.model.observables] == pytest.approx([5, 2])
    assert "rest_of_total" in warnings["hepdata-unmatched-total"]


@pytest.mark.parametrize("source", ["tot", "total"])
def test_a_matrix_of_a_listed_total(load_record, source):
    values = table([row(10, stat=3, syst=4, tot=5), row(12, stat=8, syst=6, tot=10)])
    combination, _ = load_record(values, matrix([[1, 0.5], [0.5, 1]], [1, 2]), correlation="M", source=source)
    assert combination.model.covariance() == pytest.approx(np.array([[25, 25], [25, 100]]))


def rounded(number, digits):
    return Shift(float(text := f"{number:.{digits - 1}e}"), -float(text), 5 * 10.0 ** (int(text[-3:]) - digits))


def random_table(rng, with_total, bins, digits):
    """Errors with labels that say nothing, in any order. The total is `t`."""
    sizes = rng.lognormal(0, 0.5, (bins, rng.integers(2, 9)))
    columns = {f"e{index}": column for index, column in enumerate(sizes.T)}
    columns["t"] = np.linalg.norm(sizes, axis=1) if with_total else rng.lognormal(0.5, 0.5, bins)
    order = rng.permutation(list(columns)).tolist()
    return [{name: rounded(columns[name][index], digits) for name in order} for index in range(bins)]


@pytest.mark.parametrize("with_total", [True, False])
def test_random_tables_have_a_total_only_if_one_was_put_in(with_total):
    rng = np.random.default_rng(0)
    for _ in range(60):
        totals = find_totals(random_table(rng, with_total, rng.integers(4, 20), rng.integers(2, 5)))
        assert [total.source for total in totals if total.certain] == (["t"] if with_total else [])


@pytest.mark.parametrize(("one", "two"), [(0.4, -0.4), ((0.4, -0.4), (-0.4, 0.4)), ("-4%", (0.5, -0.3))])
@pytest.mark.parametrize("name", ["shift", "Sh*"])
def test_a_fully_correlated_source_keeps_its_signs(load_record, one, two, name):
    values = table([row(10, stat=0.3, shift=one), row(11, stat=0.3, shift=two)])
    combination, _ = load_record(values, correlated=name)
    assert combination.model.covariance() == pytest.approx(np.array([[0.25, -0.16], [-0.16, 0.25]]))
    assert "correlated='shift'" in load_record(values)[1]["hepdata-signs-unused"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correlated": "shfit"}, "Did you mean 'shift'"),
        ({"total": "sum"}, "no error 'sum' for 'total'"),
        ({"correlated": "shift", "correlation": "M", "source": "shift"}, "cannot both"),
        ({"correlated": "shift", "correlation": "M", "source": "total"}, "cannot be combined"),
    ],
)
def test_options_that_cannot_apply(load_record, options, message):
    with pytest.raises(combiner.InputError, match=message):
        load_record(table([row(10, stat=0.3, shift=0.4)] * 2), matrix(np.eye(2), [1, 2]), **options)


def test_unsigned_minus_errors(load_record):
    values = table([row(10, stat=(2, 2))])
    combination, warnings = load_record(values, theory="m")
    assert "unsigned_minus=True" in warnings["hepdata-one-way-shifts"]
    combination, warnings = load_record(values, theory="m", unsigned_minus=True)
    assert combination.fit().parameters["m"].error == pytest.approx(2)
    assert "hepdata-one-way-shifts" not in warnings
    combination, warnings = load_record(table([row(10, stat=(-1, 2))]), unsigned_minus=True)
    assert combination.model.observables[0].sides == (2, 1)
    assert "option-without-effect" in warnings


def test_an_error_that_is_no_number(load_record):
    combination, warnings = load_record(table([row(10, stat=1, syst="nan")]))
    assert combination.model.observables[0].error == 1
    assert "'syst' of t_bin_1" in warnings["hepdata-error-not-a-number"]
