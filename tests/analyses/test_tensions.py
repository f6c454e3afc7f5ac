"""Marked points, and tensions in a derived quantity or in two, against closed forms."""

import json

import numpy as np
import pytest
from helpers import ROOT, contour_lines, of_theories
from scipy.linalg import block_diag
from scipy.stats import chi2, norm

import combiner

RD, SM = (str(ROOT / "tests" / "data" / "averages" / name) for name in ("rd.yaml", "sm.yaml"))
PREDICTION = np.array([0.298, 0.254])


def average():
    """R(D) and R(D*) with their covariance, by linear algebra."""
    pairs = [((0.058, 0.024), (0.042, 0.018), -0.45), ((0.037, 0.018), (0.016, 0.014), -0.53)]
    pairs.append(((0.060, 0.018), (0.066, 0.024), -0.49))
    blocks = [np.outer(stat, stat) * [[1, rho], [rho, 1]] + np.diag(np.square(syst)) for stat, syst, rho in pairs]
    weight, design = np.linalg.inv(block_diag(*blocks, 0.040**2 + 0.0335**2)), np.eye(2)[[0, 1, 0, 1, 0, 1, 1]]
    covariance = np.linalg.inv(design.T @ weight @ design)
    return covariance @ design.T @ weight @ [0.440, 0.332, 0.307, 0.283, 0.441, 0.281, 0.262], covariance


def two(first, second, **parameters):
    """Two measurements, each a value for each of some theories."""
    declared = {"a": {}, "b": {}} | parameters
    return combiner.load(
        *(
            combiner.Measurement(
                name,
                parameters=declared,
                observables={f"o{i}": {"theory": theory, "value": own[theory]} for i, theory in enumerate(own)},
            )
            for name, own in (("first", first), ("second", second))
        )
    )


def test_the_standard_model_against_the_average(run, tmp_path):
    mean, covariance = average()
    expected = (mean - PREDICTION) @ np.linalg.solve(covariance + np.diag([0.004**2, 0.005**2]), mean - PREDICTION)
    options = "--var", "RD", "--var", "RDst", "--by", "measurement", "--asymmetric", "mean"
    run("compatibility", RD, SM, *options, "--json", str(tmp_path / "t.json"))
    result = combiner.load_result(tmp_path / "t.json")
    assert (result.delta_chi2, result.ndof) == (pytest.approx(expected, abs=1e-5), 2)
    assert result.sigma == pytest.approx(norm.isf(chi2.sf(expected, 2) / 2), abs=1e-5) and not result.warnings
    assert [result.groups["rd"].result.value, result.second.groups["rd"].result.value] == pytest.approx(mean, abs=1e-5)
    assert len(result.plot().axes) == 2 and len(result.to_frame()) == 4


def test_a_group_that_measures_one_of_two_adds_one_degree_of_freedom():
    combination = combiner.load(RD)
    result = combination.compatibility(["RD", "RDst"])
    assert (result.ndof, result.delta_chi2) == (5, pytest.approx(combination.fit().chi2, abs=1e-5))
    assert result.groups["BelleII"].result.value is None


@pytest.mark.parametrize(("name", "delta"), [("a + b", 0), ("a - b", 9), ("2*a", 4.5), (["a + b", "a - b"], 9)])
def test_only_the_quantity_is_tested_and_not_all_that_it_is_made_of(name, delta):
    result = two({"a": "3 ± 1", "b": "0 ± 1"}, {"a": "0 ± 1", "b": "3 ± 1"}).compatibility(name, "measurement")
    assert (result.delta_chi2, result.ndof) == (pytest.approx(delta, abs=1e-4), np.size(name))


@pytest.mark.slow
def test_groups_that_measure_only_the_quantity():
    """Each has a flat direction, which is no degree of freedom. Angles that are a turn apart agree."""
    length = "sqrt(a**2 + b**2)"
    result = two({length: "2 ± 0.3"}, {length: "3 ± 0.4"}).compatibility(length, "measurement")
    assert (result.sigma, result.ndof) == (pytest.approx(2, abs=1e-4), 1)
    angles = {"a": {"unit": "deg"}, "b": {"unit": "deg"}}
    first, second = ({"cos(a + b)": f"{np.cos(x)} ± 0.1", "sin(a + b)": f"{np.sin(x)} ± 0.1"} for x in (-0.08, 0.12))
    result = two(first, second, **angles).compatibility("a + b", "measurement")
    assert (result.delta_chi2, result.ndof) == (pytest.approx(2 * (2 * np.sin(0.05) / 0.1) ** 2, abs=1e-4), 1)


@pytest.mark.parametrize("names", [["a", "a"], ["a", "b", "a + b"], [], "2 + 2"])
def test_what_cannot_be_compared(names):
    with pytest.raises(combiner.InputError, match=r"two different|no fitted parameter"):
        two({"a": "3 ± 1", "b": "0 ± 1"}, {"a": "0 ± 1"}).compatibility(names, "measurement")


@pytest.mark.slow
def test_a_mark_and_a_band_among_regions(run, tmp_path):
    mean, covariance = average()
    options = "--var", "RD", "--var", "RDst", "--by", "experiment", "--asymmetric", "mean", "--points", "12"
    run("scan", RD, *options, "--mark", "SM=0.298,0.254", "--json", str(path := tmp_path / "s.json"))
    expected = (mean - PREDICTION) @ np.linalg.solve(covariance, mean - PREDICTION)
    mark = json.loads(path.read_text())["marks"]["SM"]
    assert (mark["delta_chi2"], mark["p_value"]) == pytest.approx((expected, chi2.sf(expected, 2)), rel=1e-5)
    scan = combiner.load_result(path)
    assert {name: own.dof for name, own in scan.subsets.items()} == {"BaBar": 2, "Belle": 2, "BelleII": 1, "LHCb": 2}
    band, ax = np.vstack(contour_lines(scan.subsets["BelleII"].plot())[0]), scan.plot().axes[0]
    assert abs(band[:, 1] - 0.262) == pytest.approx(np.hypot(0.040, 0.0335), rel=2e-3)
    assert (band[:, 0].min(), band[:, 0].max()) == pytest.approx(ax.get_xlim())
    assert {text.get_text() for text in ax.texts} == {"BelleII", f"SM ({mark['sigma']:.1f}$\\sigma$)"}
    assert not ax.texts[0].get_window_extent().overlaps(ax.texts[1].get_window_extent())


def test_marks_on_a_curve_and_on_a_band():
    combination = of_theories({"x": {"limits": [0, None]}, "y": {}}, ("x", "5 ± 1"))
    scan = combination.scan("x", mark={"far": 45, "beyond": -1})
    assert scan.marks["far"].sigma == pytest.approx(40) and scan.marks["beyond"].sigma is None
    assert scan.grid[0].max() > 45 and "unreachable" in str(scan)
    assert combination.scan("x", "y", points=5, mark={"p": (7, 3)}).marks["p"].sigma == pytest.approx(2)


@pytest.mark.parametrize("mark", [{"p": (1, 2)}, {"p": np.nan}, {"p": "one"}, [1]])
def test_a_bad_mark_is_refused(mark):
    with pytest.raises(combiner.InputError, match="needs"):
        of_theories({"x": {}}, ("x", "5 ± 1")).scan("x", mark=mark)
