"""The unitarity triangle. The expected values are an independent program's, which averages asymmetric errors."""

from functools import cache

import numpy as np
import pytest
from helpers import contour_lines

import combiner
from combiner.analyses.variants import Profiler
from combiner.distributions import levels

# The best value and the ends of delta chi2 = 1, and the last digit that they were given to.
EXPECTED = {
    "ckm_indirect_2026": {
        "rhobar": (0.1662, 0.1555, 0.1768, 1e-4),
        "etabar": (0.3497, 0.3423, 0.3572, 1e-4),
        "A_CKM": (0.8354, 0.8242, 0.8469, 1e-4),
        "lambda_CKM": (0.22535, 0.22462, 0.22607, 1e-5),
        "J_CKM": (3.192e-5, 3.119e-5, 3.267e-5, 1e-8),
        "gamma": (64.58, 62.94, 66.24, 0.01),
        "sin2beta": (0.7133, 0.7031, 0.7235, 1e-4),
    },
    "ckm_2026": {
        "rhobar": (0.1616, 0.1525, 0.1707, 1e-4),
        "etabar": (0.3517, 0.3447, 0.3588, 1e-4),
        "A_CKM": (0.8346, 0.8234, 0.8460, 1e-4),
        "lambda_CKM": (0.22527, 0.22455, 0.22598, 1e-5),
        "J_CKM": (3.197e-5, 3.124e-5, 3.272e-5, 1e-8),
        "gamma": (65.32, 63.92, 66.71, 0.01),
        "sin2beta": (0.7134, 0.7032, 0.7236, 1e-4),
    },
    "utfit_sides_2008": {
        "rhobar": (0.1673, 0.1255, 0.2076, 1e-4),
        "etabar": (0.3710, 0.3370, 0.4036, 1e-4),
        "sin2beta": (0.7435, 0.6978, 0.7862, 1e-4),
    },
    "alpha_2026": {"alpha": (91.61, 85.49, 99.04, 0.01)},
}
CHI2 = {"ckm_indirect_2026": 9.880, "ckm_2026": 305.999, "utfit_sides_2008": 6.423, "alpha_2026": 1.779}


@cache
def averaged(*targets):
    return combiner.load(*targets, asymmetric="mean")


@pytest.mark.slow
@pytest.mark.parametrize("target", EXPECTED)
def test_intervals(target):
    minima = averaged(target)._context({}).minima
    assert minima.best.chi2 == pytest.approx(CHI2[target], abs=1e-3)
    for name, (*expected, digit) in EXPECTED[target].items():
        pieces = Profiler(levels(0.6827)).intervals(minima, name)
        piece = min(pieces, key=lambda piece: abs(piece.best - expected[0]))
        assert [piece.best, piece.lower, piece.upper] == pytest.approx(expected, abs=digit), name


def test_the_fit_of_averages_agrees_with_the_pdg():
    fit = averaged("ckm_averages_2026").fit(derive="J_CKM")
    found = fit.parameters | fit.derived
    expected = {"rhobar": (0.1573, 0.0089, 1e-4), "etabar": (0.3550, 0.0069, 1e-4), "A_CKM": (0.833, 0.011, 1e-3)}
    expected |= {"lambda_CKM": (0.22518, 0.00072, 1e-5), "J_CKM": (3.208e-5, 0.074e-5, 1e-8)}
    assert fit.chi2 == pytest.approx(12.529, abs=1e-3)
    for name, (value, error, digit) in expected.items():
        assert (found[name].value, found[name].error) == pytest.approx((value, error), abs=digit), name
    assert (found["rhobar"].value, found["etabar"].value) == pytest.approx((0.1576, 0.3556), abs=1e-3)


def test_pi_pi_alone_has_eight_solutions():
    fit = averaged("averages/pdg_b_pipi_2026", "averages/hflav_b_lifetime_ratio_2026").fit()
    found = np.unique([round(own.values["alpha"] % 180, 2) for own in fit.solutions if own.chi2 < 1e-5])
    assert found == pytest.approx([6.48, 83.52, 104.27, 120.61, 128.63, 141.37, 149.39, 165.73], abs=0.011)


@pytest.mark.slow
@pytest.mark.parametrize("target", [*EXPECTED, "ckm_averages_2026"])
def test_check_has_no_warning(target, loaded):
    assert not loaded(target).check().warnings


@pytest.mark.slow
def test_recalled_numbers_are_named(tmp_path, loaded):
    combination = loaded("ckm_averages_2026")
    combination.report().write(tmp_path / "report.html")
    texts = [combiner.describe("ckm_averages_2026"), combination.fit(), (tmp_path / "report.html").read_text("utf-8")]
    for text in (" ".join(str(own).split()) for own in texts):
        for key in ("lattice/flag_mixing_2024:xi_B", "theory/box_corrections_2020:eta_B"):
            assert f"{key} holds a number that was recalled from memory" in text
    assert "xi_B: recalled from memory" in str(combiner.describe("lattice/flag_mixing_2024"))


@pytest.mark.slow
def test_direct_against_indirect_gamma():
    result = averaged("ckm_2026").compatibility("gamma", "route", cl=0.6827)
    found = {name: group.result.value for name, group in result.groups.items()}
    assert found == pytest.approx({"direct": 67.04, "indirect": 64.58}, abs=0.01)
    assert (result.delta_chi2, result.ndof) == (pytest.approx(0.667, abs=2e-3), 1) and not result.warnings


@pytest.mark.slow
def test_a_new_measurement_of_gamma_moves_the_apex():
    """These are the Cartesian observables of gamma = 75 degrees."""
    rows = {"x_B(+1, DK)": -0.0927, "y_B(+1, DK)": -0.0375, "x_B(-1, DK)": 0.0616, "y_B(-1, DK)": 0.0788}
    observables = {f"o{i}": {"theory": theory, "value": f"{rows[theory]} ± 0.003"} for i, theory in enumerate(rows)}
    new = combiner.Measurement("new", uses=["b_to_dh"], observables=observables)
    fit = combiner.load("ckm_2026", new, asymmetric="mean").fit(derive="gamma")
    assert fit.derived["gamma"].value > 69 and fit.parameters["rhobar"].value < 0.145


@pytest.mark.slow
def test_the_bands_have_their_closed_forms(loaded):
    scan = loaded("ckm_averages_2026").scan("rhobar", "etabar", by="constraint", points=25)
    assert {name: own.dof for name, own in scan.subsets.items()} == dict.fromkeys(scan.subsets, 1)
    assert scan.dof == 2 and not scan.warnings

    def beta(x, y):
        angle = 2 * np.arctan2(y, 1 - x)
        return ((np.sin(angle) - 0.710) / 0.011) ** 2 + ((np.cos(angle) - 0.91) / 0.25) ** 2

    def alpha(x, y):
        shift = 180 - np.degrees(np.arctan2(y, x) + np.arctan2(y, 1 - x)) - 84.1
        return (shift / np.where(shift > 0, 3.7, 3.0)) ** 2

    def gamma(x, y):
        shift = np.degrees(np.arctan2(y, x)) - 66.4
        return shift**2 / (2.7 * 2.8 - 0.1 * shift)

    for name, form in {"alpha": alpha, "beta": beta, "gamma": gamma}.items():
        lowest = beta(np.linspace(0, 0.3, 9999), 0.35).min() if name == "beta" else 0
        for pieces, height in zip(contour_lines(scan.subsets[name].plot()), (1, 2), strict=True):
            x, y = np.vstack(pieces).T
            assert np.sqrt(form(x[y > 0.03], y[y > 0.03]) - lowest) == pytest.approx(height, abs=0.02), name
    # To first order, V_ub = lambda V_cb R / (1 - lambda^2 / 2) for the radius R.
    inner, outer = np.percentile(np.hypot(*np.vstack(contour_lines(scan.subsets["V_ub"].plot())[0]).T), [10, 90])
    assert (outer - inner) / (outer + inner) == pytest.approx(np.hypot(0.16 / 3.89, 1.3 / 40.7), rel=0.02)
    ax = scan.plot().axes[0]
    assert ax.get_aspect() == 1 and len(ax.texts) == len(scan.subsets) == 6
    assert any(line.get_xydata().tolist() == [[0, 0], [1, 0], list(scan.best), [0, 0]] for line in ax.lines)
