"""`var` chooses and orders the rows of a fit."""

import numpy as np
import pytest
from helpers import of_theories

import combiner


@pytest.fixture(scope="module")
def three():
    rows = ("r_a", "1 ± 1"), ("r_a + r_b", "3 ± 1"), ("g", "5 ± 2")
    return of_theories({"r_a": {}, "r_b": {}, "g": {"aliases": ["phi"]}}, *rows)


def test_rows_come_in_the_chosen_order_each_once(three, tmp_path):
    three.fit(var=["r_b", " phi", "r_a + r_b", "r_*"], derive="2*g").save(tmp_path / "fit.json")
    fit, names = combiner.load_result(tmp_path / "fit.json"), ["r_b", "g", "r_a + r_b", "r_a", "2*g"]
    assert [row[0] for row in fit.table().tables[0].rows] == names == list(fit.to_frame().index)
    assert fit.table("correlation").tables[0].header[1:] == pytest.approx(names)
    covariance = [[2, 0, 1, -1, 0], [0, 4, 0, 0, 8], [1, 0, 1, 0, 0], [-1, 0, 0, 1, 0], [0, 8, 0, 0, 16]]
    assert fit.covariance == pytest.approx(np.array(covariance), abs=1e-5)
    assert len(fit.plot("correlation").axes[0].get_xticklabels()) == 5


def test_only_the_chosen_rows_are_profiled(three):
    totals = []
    fit = three.fit(var="r_b", intervals=True, progress=lambda task, done, total: totals.append((task, total)))
    assert {total for task, total in totals if task.startswith("Profiling")} == {1}
    assert (list(fit.parameters), fit.parameters["r_b"].headline.upper) == (["r_b"], pytest.approx(2 + 2**0.5))
    assert "3 parameters" in str(fit)


def test_a_product_is_no_pattern(three):
    assert three.fit(var="r_a*g").derived["r_a*g"].value == pytest.approx(5)


@pytest.mark.parametrize(("text", "message"), [("x_*", "matches no fitted parameter"), ("r_c", "r_c"), ("", ".")])
def test_a_row_that_does_not_exist_is_refused(three, text, message):
    with pytest.raises(combiner.InputError, match=message):
        three.fit(var=text)


def test_a_parameter_that_was_not_profiled_has_no_interval():
    fit = of_theories({"s": {}, "b": {}}, ("sqrt(s) + b", "0.5 ± 0.7"), ("b", "0 ± 0.7")).fit()
    assert (bool(fit.parameters["s"].intervals), fit.parameters["b"].intervals) == (True, ())
    assert "none found" not in f"{fit}{fit.table()}"
