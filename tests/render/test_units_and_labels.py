"""Tables in percent and powers of ten, values at a limit, and `latex` labels in pulls and pages."""

import pytest

import combiner
from combiner.render.html_blocks import as_html
from combiner.render.inputs import input_correlation_matrices

MIXING = r"""
    parameters: {x: {latex: 'x_D'}, y: {}, kappa: {limits: [0, 1]}}
    observables:
      A_x: {value: 0.0039, errors: {stat: 0.0005}, theory: x, latex: '\alpha'}
      A_y: {value: 0.0063, errors: {stat: 0.0002}, theory: y, latex: '$y$ <b>'}
      k: {value: 1.2, errors: {stat: 0.5}, theory: kappa, latex: '\Bz'}
    correlations: {stat: [[1, -0.25, 0], [-0.25, 1, 0], [0, 0, 1]]}
"""


@pytest.fixture
def mixing(write):
    return combiner.load(write(MIXING))


def test_results_in_percent_and_in_a_power_of_ten(mixing):
    table = mixing.fit(intervals=True, cl=0.6827).table(units={"x": "%", "y": 1e-3})
    x, y, kappa = (list(row) for row in table.tables[0].rows)
    assert x[1:] == ["0.390 ± 0.050", "%", "[0.340, 0.440]"] and y[1:] == ["6.30 ± 0.20", "1e-3", "[6.10, 6.50]"]
    assert r"\%" in table.latex and "$10^{-3}$" in table.latex
    assert kappa[1] == "1.00 -0.34 (at its limit)" and "$1.00_{-0.34}$" in table.latex


@pytest.mark.parametrize(
    "show, units, words",
    [("results", {"z": "%"}, "matches no row"), ("results", {"x": 2}, "not a unit"), ("pulls", {"x": "%"}, "no units")],
)
def test_units_without_a_meaning_are_refused(mixing, show, units, words):
    with pytest.raises(combiner.InputError, match=words):
        mixing.fit().table(show, units)


def test_pulls_show_labels_and_text_stays_text(mixing):
    fit = mixing.fit()
    with pytest.warns(UserWarning, match="Bz"):
        assert [name.get_text() for name in fit.plot().axes[0].get_yticklabels()] == [r"$\alpha$", "$y$ <b>", "k"]
    page = as_html(fit.table("pulls").tables)
    assert "<mi>α</mi>" in page and "</math> &lt;b&gt;" in page and ">k</td>" in page


def test_input_correlations_as_a_matrix(mixing):
    (table,) = input_correlation_matrices(mixing.model)
    assert table.rows == [["A_x", "1.000", ""], ["A_y", "-0.250", "1.000"]]


def test_inputs_in_percent_keep_their_digits(mixing):
    table = mixing.table("inputs", units={"A_*": "percent"})
    assert [list(row[2:4]) for row in table.tables[0].rows[:2]] == [["0.39 ± 0.05", "%"], ["0.63 ± 0.02", "%"]]
    assert ",A_x,0.39,%,0.05," in table.csv
