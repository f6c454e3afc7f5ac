"""The degrees of freedom of a scan in two variables, and a minimum outside its frame."""

import numpy as np
import pytest
from helpers import contour_lines, of_theories
from scipy.special import erfc

import combiner

FRAME = [(-2, 2), (-2, 2)]
XY = {"x": {}, "y": {}}


@pytest.mark.parametrize(
    ("parameters", "rows", "dof"),
    [
        (XY, [("x + y", "0 ± 0.3")], 1),
        (XY, [("x + y", "0 ± 0.3"), ("(x + y)**3", "0.5 ± 0.3")], 1),
        (XY, [("x", "0 ± 0.3")], 1),
        (XY, [("x + y", "0 ± 0.3"), ("x - y", "0 ± 300")], 2),
        # These have no slope at the best fit, but are constrained.
        (XY, [("x", "0 ± 0.3"), ("y**2", "0 ± 0.3")], 2),
        ({"x": {"limits": [0, None]}, "y": {}}, [("x*cos(y)", "0 ± 0.3"), ("x*sin(y)", "0 ± 0.3")], 2),
        (XY | {"k": {}}, [("x + k", "0 ± 0.3"), ("y + k", "0 ± 0.4")], 1),
        (XY | {"k": {}, "m": {}}, [("x", "0 ± 0.3"), ("y", "0 ± 0.4"), ("k + m", "0 ± 1")], 2),
        (XY | {"k": {"limits": [-0.1, 0.1]}}, [("x + k", "0 ± 0.3"), ("y", "0 ± 0.4")], 2),
        (XY | {"k": {"unit": "deg"}}, [("x*y*cos(k)", "1 ± 0.1")], 1),
        # These have no flat direction where the fit ends: on a ring's axis, at a single point, and at a limit.
        ({name: {"range": [-1, 1]} for name in XY}, [("sqrt((1 - x)**2 + y**2)", "0.915 ± 0.02")], 1),
        (XY, [("x**2 + y**2", "-0.1 ± 0.3")], 1),
        ({name: {"limits": [0, 1]} for name in XY}, [("x*y", "-0.1 ± 0.1")], 1),
        (XY | {"k": {"unit": "deg"}}, [("x + y*cos(k)", "1 ± 0.05")], 1),
    ],
)
def test_degrees_of_freedom(parameters, rows, dof):
    scan = of_theories(parameters, *rows).scan("x", "y", at=[[0, 1], [0, 1]])
    assert scan.dof == scan.to_dict()["dof"] == dof
    assert [level.delta_chi2 for level in scan.levels] == pytest.approx([[1, 4], [2.2957, 6.1801]][dof - 1], abs=1e-4)


@pytest.mark.parametrize(
    ("theory", "function"), [("sqrt(x**2 + y**2)", np.hypot), ("x - y", np.subtract), ("y", lambda x, y: y)]
)
def test_a_band_is_one_sigma_wide_and_has_no_marker(theory, function):
    scan = of_theories(XY, (theory, "1 ± 0.1")).scan("x", "y", range=FRAME, points=20)
    figure = scan.plot()
    for pieces, height in zip(contour_lines(figure), (1, 2), strict=True):
        assert abs(function(*np.vstack(pieces).T) - 1) / 0.1 == pytest.approx(height, abs=0.02)
    assert not any(len(line.get_xdata()) for line in figure.axes[0].lines)
    assert "Bands at 68.27%, 95.45%" in figure.axes[0].get_legend().get_title().get_text()
    assert not scan.warnings and "Best fit" not in str(scan) and "one degree of freedom" in str(scan)
    assert scan.p_value == pytest.approx(erfc(np.sqrt(scan.delta_chi2 / 2)))


def test_two_derived_quantities_of_one_function_form_a_band():
    scan = of_theories(XY, ("x", "1 ± 0.1")).scan("x + y", "x - y", at=[[0.5, 1.2], [1, 1.5]])
    assert scan.dof == 1 and scan.delta_chi2 == pytest.approx(np.array([[6.25, 0], [1, 12.25]]), abs=1e-3)


@pytest.mark.slow
def test_the_toys_of_a_band_agree_with_prob():
    scan = of_theories(XY, ("x + y", "0 ± 1")).scan("x", "y", range=FRAME, points=7, toys=2000, cl=0.6827)
    assert scan.dof == 1 and scan.plugin.p_value == pytest.approx(scan.p_value, abs=0.04)
    assert abs(np.vstack(contour_lines(scan.plot())[0]).sum(axis=1)) == pytest.approx(1, abs=0.15)


def test_two_variables_that_nothing_measures_are_refused():
    with pytest.raises(combiner.InputError, match="no observable of this combination depends on x"):
        of_theories(XY | {"k": {}}, ("k", "0 ± 1")).scan("x", "y")


@pytest.mark.slow
def test_a_minimum_outside_the_frame_is_never_silent():
    valley = of_theories(XY, ("y - 0.31*x", "0 ± 0.01"), ("x", "24 ± 10"))
    scan = valley.scan("x", "y", range=FRAME, points=10)
    assert scan.warning_codes == ("minimum-outside-range",) and "x = 24" in scan.warnings[0]
    assert scan.lowest == pytest.approx(2.2**2, rel=0.1)
    assert "outside the frame" in scan.plot().axes[0].get_legend().get_texts()[0].get_text()
    assert not valley.scan("x", "y", range=[(0, 23), (0, 10)], points=10).warnings
