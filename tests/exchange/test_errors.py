"""Listed totals, and the signs of shifts."""

import numpy as np
import pytest
from hepdata_tables import matrix, row, table

import combiner
from combiner.exchange.hepdata.tables import Shift
from combiner.exchange.hepdata.totals import find_totals


@pytest.mark.parametrize("label", ["tot.", "Total", "stat+syst", "exp", ""])
def test_a_listed_total_is_not_added_to_its_parts(load_record, label):
    combination, written = load_record(table([row(10, stat=3, syst=4, **{label: 5})]), theory="m")
    assert combination.fit().parameters["m"].error == pytest.approx(5)
    assert "stat and syst" in written.remarks[0] and not written.warnings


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
        ({"stat": 0.3, "syst": 0.4, "bkg": 0.5}, "stat syst bkg"),
        ({"stat": 0.2, "syst": 0.2, "lumi": 0.3}, "stat syst lumi"),
        ({"stat": 0.2, "syst": 0.2, "total": 0.2}, "stat syst"),
        ({"stat": 0.2, "sys": 0.3, "sys,JES": 0.2, "sys,bkg": 0.2}, "stat sys_jes sys_bkg"),
        ({"stat": 0.2, "sys": 0.1, "sys,JES": 0.1, "sys,bkg": 0.1, "sys,lumi": 0.4}, "stat sys_jes sys_bkg sys_lumi"),
        ({"stat": 0.2, "sys": 0.5, "sys,lumi": 0.2}, "stat sys sys_lumi"),
        ({"stat": 0.2, "sys,total": 0.2, "lumi": 0.6}, "stat sys_total lumi"),
        ({"stat (data)": 0.3, "stat (MC)": 0.4, "total stat": 0.5, "syst": 0.1}, "stat_data stat_mc syst"),
    ],
)
def test_which_errors_count(load_record, errors, kept):
    assert list(load_record(table([row(10, **errors)]))[0].model.observables[0].errors) == kept.split()


def variances(combination):
    return [observable.error**2 for observable in combination.model.observables]


@pytest.mark.parametrize(
    ("errors", "total", "as_total", "as_own"),
    [
        ({"stat": 3, "syst": 4, "other": 5}, "other", 25, 50),
        ({"stat": 0.2, "syst": 0.2, "other": 0.3}, "other", 0.08, 0.17),
        ({"stat": 1.1, "syst": 4.1, "total": 2.1}, "total", 1.1**2 + 4.1**2, 1.1**2 + 4.1**2 + 2.1**2),
        ({"stat": 1.0, "total": 5.0, "lumi": 2.0}, "total", 25, 30),
        ({"stat": 1.0, "total": 5.0, "lumi": 2.0}, "total=stat", 29, 30),
        ({"stat": 1.0, "sys,total": 5.0, "JES": 3.0, "lumi": 2.0}, "sys,total", 26, 39),
        ({"stat": 1.0, "sys": 5.0, "sys,a": 2.0, "sys,b": 1.0}, "sys=sys_*", 26, 31),
    ],
)
def test_what_may_be_a_total_is_refused_until_an_option_settles_it(load_record, errors, total, as_total, as_own):
    values = table([row(10, **errors)])
    with pytest.raises(combiner.InputError, match=r"Add total=.* or total='none'"):
        load_record(values)
    assert variances(load_record(values, total=total)[0]) == pytest.approx([as_total])
    assert variances(load_record(values, total="none")[0]) == pytest.approx([as_own])


def test_naming_one_total_does_not_count_another_twice(load_record):
    values = table([row(10, stat=12, a=3, b=4, other=5, total=13)])
    assert variances(load_record(values, total="other")[0]) == pytest.approx([169])
    assert variances(load_record(values, total=["total", "none"])[0]) == pytest.approx([194])


def test_agreement_in_one_bin_of_several_makes_no_total(load_record):
    combination, written = load_record(table([row(10, a=3, b=4, c=5), row(10, a=3, b=4, c=1)]))
    assert [observable.error**2 for observable in combination.model.observables] == pytest.approx([50, 26])
    assert [warning.code for warning in written.warnings] == ["hepdata-uncorrelated"]


@pytest.mark.parametrize(
    ("errors", "variance"),
    [
        ({"stat": 3, "total": 5}, 25),
        ({"stat": 1, "sys,total": 1, "FSR": 0.7}, 2),
        ({"stat": 0.2, "sys,total": 0.5, "JES": 0.3, "bkg": 0.2}, 0.29),
        ({"stat": 1.0, "sys,total": 5.0, "JES": 3.0, "total": 7.0}, 49),
        ({"stat": 1.0, "JES total": 5.0, "JES flavour": 3.0, "bkg": 2.0}, 30),
    ],
)
def test_a_total_with_parts_that_are_not_listed(load_record, errors, variance):
    total = next(label for label in errors if "total" in label)
    combination, written = load_record(table([row(10, **errors), row(10, **{total: 2})]), uncorrelated="*")
    assert variances(combination) == pytest.approx([variance, 4])
    assert "rest_of_" in written.remarks[0] and not written.warnings


@pytest.mark.parametrize(
    ("options", "covariance"),
    [
        ({"correlated": "sys,total"}, 25),
        ({"uncorrelated": "sys,total"}, 0),
        ({"correlated": "sys*", "uncorrelated": "JES"}, 16),
    ],
)
def test_options_that_name_a_total_apply_to_what_stands_for_it(load_record, options, covariance):
    combination, written = load_record(table([row(10, stat=1, JES=3, **{"sys,total": 5})] * 2), **options)
    assert combination.model.covariance() == pytest.approx(np.array([[26, covariance], [covariance, 26]]))
    assert not written.warnings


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


@pytest.mark.parametrize(("one", "two"), [(0.4, -0.4), ((0.4, -0.4), (-0.4, 0.4)), (-0.4, (0.5, -0.3))])
@pytest.mark.parametrize("name", ["shift", "Sh*"])
def test_a_fully_correlated_source_keeps_its_signs(load_record, one, two, name):
    values = table([row(10, stat=0.3, shift=one), row(11, stat=0.3, shift=two)])
    combination = combiner.load(load_record(values, correlated=name)[1], asymmetric="mean")
    assert combination.model.covariance() == pytest.approx(np.array([[0.25, -0.16], [-0.16, 0.25]]))
    with pytest.raises(combiner.InputError, match=r"has signs.*correlated='shift' or uncorrelated='shift'"):
        load_record(values, theory="m")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correlated": "shfit"}, "Did you mean 'shift'"),
        ({"correlated": "shift", "uncorrelated": "shift"}, "both correlated and uncorrelated"),
        ({"uncorrelated": "shift", "correlation": "M", "source": "shift"}, "cannot both"),
        ({"period": 180}, "only a scan"),
        ({"total": "sum"}, "no error 'sum' for 'total'"),
        ({"correlated": "shift", "correlation": "M", "source": "shift"}, "cannot both"),
        ({"correlated": "shift", "correlation": "M", "source": "total"}, "cannot be combined"),
    ],
)
def test_options_that_cannot_apply(load_record, options, message):
    with pytest.raises(combiner.InputError, match=message):
        load_record(table([row(10, stat=0.3, shift=0.4)] * 2), matrix(np.eye(2), [1, 2]), **options)


@pytest.mark.parametrize(
    "rows",
    [
        [row(10, stat=(2, 2))],
        [row(-10, stat=("20%", "20%"))],
        [row(10, stat=1.2, syst=(1.6, 1.6))],
        [row(10, stat=(2, 2)), row(10, stat=(2, -2))],
    ],
)
def test_a_positive_minus_is_refused_until_an_option_says_what_it_is(load_record, rows):
    with pytest.raises(combiner.InputError, match=r"unsigned_minus=True.*unsigned_minus=False"):
        load_record(table(rows))
    assert load_record(table(rows), unsigned_minus=True)[0].model.observables[0].sides == pytest.approx((2, 2))
    assert min(load_record(table(rows), unsigned_minus=False)[0].model.observables[0].sides) < 1.3


def test_a_record_that_writes_signs_may_have_shifts_that_go_one_way(load_record):
    combination, written = load_record(table([row(10, stat=3, a=(4, 1), b=(0, -4))]))
    assert combination.model.observables[0].sides == (5, 5)
    assert "same way" in written.remarks[0] and not written.warnings


def test_errors_that_dwarf_their_values_are_refused_unless_that_may_be_chance(load_record):
    values = table([row(0.003, stat=7.0), row(0.002, stat=5.0)])
    with pytest.raises(combiner.InputError, match=r"percent_errors=True.*percent_errors=False"):
        load_record(values)
    assert variances(load_record(values, percent_errors=True)[0]) == pytest.approx([21e-5**2, 1e-4**2])
    assert variances(load_record(values, percent_errors=False)[0]) == [49, 25]
    assert not load_record(table([row(0.01, stat=0.1), row(-0.02, stat=0.1)]))[1].warnings


def test_an_error_that_is_no_number(load_record):
    combination, written = load_record(table([row(10, stat=1, syst="nan")]))
    assert combination.model.observables[0].error == 1
    assert "'syst' of t_bin_1" in written.warnings[0]
