"""Contours that refine themselves, read back from their figures and compared with closed forms."""

import numpy as np
import pytest
from helpers import ROOT, contour_lines, of_theories

import combiner

ONE, TWO = 2.2957**0.5, 6.1801**0.5


def assert_contours(scan, sigma, heights, pieces, **options):
    """Every corner of the drawn lines, and the middle of every segment, lies within 0.02 sigma of the exact contour."""
    for own, height in zip(contour_lines(scan.plot(**options)), heights, strict=True):
        points = np.vstack([*own, *((piece[1:] + piece[:-1]) / 2 for piece in own)])
        assert sigma(*points.T) == pytest.approx(height, abs=0.02)
        assert sum(len(piece) > len(points) / 100 for piece in own) == pieces


@pytest.mark.slow
@pytest.mark.parametrize(("error", "points"), [(0.05, None), (0.008, None), (0.02, 7)])
def test_a_ring_is_whole_for_fewer_fits_than_an_even_grid_needs(error, points):
    ring = of_theories({"x": {}, "y": {}}, ("sqrt(x**2 + y**2)", f"1 ± {error}"), ("x", "0.5 ± 1000"))
    scan = ring.scan("x", "y", range=[(-1.5, 1.5), (-1.4, 1.6)], points=points)
    assert_contours(scan, lambda x, y: abs(np.hypot(x, y) - 1) / error, (ONE, TWO), 2)
    assert scan.delta_chi2.shape == (points or 60,) * 2 and not scan.warnings
    # Straight lines between the points of an even grid reach 0.02 sigma only if those are under two errors apart.
    assert scan.delta_chi2.size + scan.refined.delta_chi2.size < max(5000, (3 / (2 * error)) ** 2 / 2)


@pytest.mark.slow
@pytest.mark.parametrize("error", [0.1, 0.01])
def test_a_narrow_ellipse_needs_hardly_any_more_fits(error):
    scan = of_theories({"x": {}, "y": {}}, ("x + y", "0 ± 1"), ("x - y", f"0 ± {error}")).scan("x", "y")
    assert_contours(scan, lambda x, y: np.hypot(x + y, (x - y) / error), (ONE, TWO), 1)
    assert_contours(scan, lambda x, y: np.hypot(x + y, (x - y) / error), (1, 2), 1, contours="1d")
    assert scan.refined.delta_chi2.size < 100 and not scan.warnings


@pytest.mark.slow
def test_a_bent_valley_with_a_nuisance_parameter():
    rows = ("y - sin(3*x) + k", "0 ± 0.006"), ("k", "0 ± 0.008"), ("x", "0 ± 0.5")
    scan = of_theories({"x": {}, "y": {}, "k": {}}, *rows).scan("x", "y")
    assert_contours(scan, lambda x, y: np.hypot((y - np.sin(3 * x)) / 0.01, x / 0.5), (ONE, TWO), 1)


def test_regions_between_the_points_of_the_grid_are_found():
    """Away from its two wells, chi2 gives no sign of them."""
    well = "10*tanh(({})/10)".format
    rows = (well("(x**2 - 1.1)/0.004"), "0 ± 1"), (well("(y - 0.3)/0.002"), "0 ± 1")
    declared = {"x": {"range": [-1.06, 1.06], "start": 1.049}, "y": {"range": [0.29, 0.31]}}
    scan = of_theories(declared, *rows).scan("x", "y", range=[(-4, 5), (-4, 5)], points=10)
    assert scan.delta_chi2.min() > 100

    def sigma(x, y):
        return 10 * np.hypot(np.tanh((x**2 - 1.1) / 0.04), np.tanh((y - 0.3) / 0.02))

    assert_contours(scan, sigma, (ONE, TWO), 2)


def test_a_kink_where_two_solutions_meet():
    rows = ("x - k", "0 ± 0.3"), ("k**2", "0.16 ± 0.0001"), ("y", "0 ± 1")
    scan = of_theories({"x": {}, "y": {}, "k": {"range": [-1, 1]}}, *rows).scan("x", "y", points=8)
    assert_contours(scan, lambda x, y: np.hypot((abs(x) - 0.4) / 0.3, y), (ONE, TWO), 1)


@pytest.mark.slow
def test_a_region_reaches_a_limit_between_two_points_of_the_grid():
    rows = ("x", "0.5 ± 1"), ("y", "0 ± 1")
    scan = of_theories({"x": {"limits": [0.1, None]}, "y": {}}, *rows).scan(
        "x", "y", range=[(-3, 4), (-3, 3)], points=8
    )
    assert np.vstack(contour_lines(scan.plot())[0])[:, 0].min() == pytest.approx(0.1, abs=0.015)


def test_chosen_values_keep_their_order_and_a_saved_scan_its_contours(tmp_path):
    ring = of_theories({"x": {}, "y": {}}, ("sqrt(x**2 + y**2)", "1 ± 0.05"), ("x", "0.5 ± 1000"))
    scan = ring.scan("x", "y", at=[[2, -2, 0.3, 1, 1], [-1.5, 0, 1.7]])
    assert scan.grid[0].tolist() == [2, -2, 0.3, 1, 1] and scan.delta_chi2[3, 1] == pytest.approx(0, abs=1e-4)
    scan.save(tmp_path / "ring.json")
    saved = combiner.load_result(tmp_path / "ring.json")
    assert_contours(saved, lambda x, y: abs(np.hypot(x, y) - 1) / 0.05, (ONE, TWO), 2)


def test_a_scan_of_release_1_still_plots():
    scan = combiner.load_result(ROOT / "tests/data/release_1/plane.json")
    assert scan.dof == 2 and scan.refined is None and contour_lines(scan.plot())
