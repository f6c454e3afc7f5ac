"""What the published inputs must give, from two other minimisers."""

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

import combiner
from combiner.errors import Problems
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.reader import read_tree

KSPIPIPI0 = "belle/b_dk_kspipipi0_2019"
SECOND = {"within": {"gamma": (0, 90), "r_B_Dpi": (0, 0.02)}}
V_CB_CLN = ("V_cb", 40.19e-3, [(39.32e-3, 41.08e-3)])

# A row: target, options, observables, parameters, chi2, quantity, best value, and the pieces at 1 sigma.
ROWS = [
    (KSPIPIPI0, {}, 4, 3, 0.1413, "gamma", 7.14, [(-3.79, 17.54)]),
    (KSPIPIPI0, {"asymmetric": "split"}, 4, 3, 0.2995, "gamma", 6.0, [(-5.24, 20.89), (76.99, 104.28)]),
    (KSPIPIPI0, {"sources": "stat"}, 4, 3, 0.1493, "gamma", 6.95, [(-3.10, 16.09)]),
    ("belle_kspipipi0_yields", {}, 30, 16, 17.0144, "gamma", 8.34, [(-1.85, 26.27), (80.96, 104.16)]),
    ("belle_multibody_2019", {}, 12, 5, 3.9666, "gamma", 75.45, [(60.99, 89.16)]),
    ("lhcb_hhpi0_2022", {}, 18, 12, 3.0869, "gamma", 144.68, [(109.21, 154.37)]),
    ("lhcb_hhpi0_2022", SECOND, 18, 12, 4.5826, "gamma", 52.51, [(36.05, 71.91)]),
    ("lhcb_hhpi0_2022", SECOND, 18, 12, 4.5826, "delta_B_DK", 125.9, [(108.35, 142.45)]),
    ("lhcb_hhpi0_2022", SECOND, 18, 12, 4.5826, "r_B_DK", 0.0917, [(0.0832, 0.1000)]),
    ("lhcb/b_dk_kshh_2012", {}, 4, 3, 0.9862, "gamma", 43.54, [(10.69, 77.98)]),
    ("belle_2024", {}, 59, 18, 37.4928, "gamma", 75.44, [(68.11, 82.33)]),
    ("lhcb_2021", {}, 151, 52, 83.0577, "gamma", 64.66, [(60.75, 68.26)]),
    ("lhcb_2024", {}, 198, 53, 135.5655, "gamma", 64.55, [(61.83, 67.19)]),
    ("belle_lhcb", {}, 247, 53, 191.3175, "gamma", 65.59, [(62.98, 68.10)]),
    ("charm_2024", {}, 49, 11, 35.4487, "x_D", 3.897e-3, [(3.452e-3, 4.341e-3)]),
    ("charm_2024_dispersive", {}, 49, 11, 35.4487, "x12", 3.898e-3, [(3.452e-3, 4.342e-3)]),
    ("vcb_cln", {}, 41, 7, 47.6326, *V_CB_CLN),
    ("vcb_bgl", {}, 41, 7, 46.1531, "V_cb", 40.66e-3, [(39.73e-3, 41.62e-3)]),
    ("vcb_cln_by_channel", {}, 149, 7, 143.9671, *V_CB_CLN),
    ("vcb_bgl_nonzero_recoil", {}, 49, 11, 46.8848, "V_cb", 40.65e-3, [(39.70e-3, 41.62e-3)]),
    ("charm_branching_fractions_belle", {}, 6, 5, 2.2756, "BF_Dp_Kppipipi0", 1.050e-3, [(0.973e-3, 1.128e-3)]),
    ("charm_branching_fractions", {}, 10, 5, 5.9740, "BF_Dp_Kppipipi0", 1.112e-3, [(1.059e-3, 1.164e-3)]),
]


@pytest.fixture(scope="module")
def load(averaged):
    return lambda name, **options: (
        combiner.load(name, **{"asymmetric": "mean"} | options) if options else averaged(name)
    )


def assert_pieces(found, expected, turn=None):
    """Each end within 1% of its piece's half-width. Copies that lie `turn` apart are the same piece."""
    assert len(found) == len(expected)
    for piece, (lower, upper) in zip(found, expected, strict=True):
        shift = turn * round((piece.lower - lower) / turn) if turn else 0
        assert (piece.lower - shift, piece.upper - shift) == pytest.approx((lower, upper), abs=0.005 * (upper - lower))


def pieces_of(scan, cl):
    return sorted((p for p in scan.intervals if p.cl == cl), key=lambda p: (not p.headline, p.lower))


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=lambda row: "-".join([row[0], *row[1], row[5]]))
def test_a_row_of_the_table(row, load):
    target, options, observables, parameters, chi2, name, best, pieces = row
    combination = load(target, **options)
    span = {"range": (-40, 140) if best < 20 else (0, 180), "points": 2} if name == "gamma" else {}
    scan = combination.scan(name, cl=0.6827, **({} if "within" in options else span))
    assert (scan.observables, len(combination.parameters)) == (observables, parameters)
    assert scan.ndof == observables - parameters
    assert scan.chi2_min == pytest.approx(chi2, abs=0.03 if combination.model.normalised else 0.005)
    assert scan.best[0] == pytest.approx(best, abs=0.005 * (pieces[0][1] - pieces[0][0]))
    assert_pieces(pieces_of(scan, 0.6827), pieces, 180 if name == "gamma" else None)
    assert not [warning for warning in scan.warnings if "integral" in warning]


@pytest.mark.parametrize(
    ("target", "pieces"), [("lhcb_hhpi0_2022", [(97.84, 162.57), (21.78, 79.61)]), ("belle_lhcb", [(60.31, 70.52)])]
)
def test_two_sigma(target, pieces, load):
    assert_pieces(pieces_of(load(target).scan("gamma", range=(0, 180), points=2, cl=0.9545), 0.9545), pieces)


def test_the_other_minima(load):
    second = load(KSPIPIPI0).fit().solutions[1]
    assert (second.chi2, second.values["gamma"]) == (pytest.approx(1.715, abs=0.005), pytest.approx(86.7, abs=0.05))
    others = load("lhcb_hhpi0_2022").fit().solutions[1:6]
    assert [s.chi2 for s in others] == pytest.approx([3.272, 3.838, 4.552, 4.572, 4.583], abs=0.005)
    assert [s.values["gamma"] for s in others] == pytest.approx([120.3, 132.7, 38.6, 57.4, 52.5], abs=0.1)
    assert others[3].values["r_B_DK"] == pytest.approx(0.093, abs=0.0005)
    assert others[3].values["delta_B_DK"] == pytest.approx(126.8, abs=0.1)


def test_statistical_errors_alone(load):
    found = load(KSPIPIPI0, sources="stat").fit().parameters
    assert found["r_B_DK"].value == pytest.approx(0.344, abs=0.0005)
    assert found["delta_B_DK"].value == pytest.approx(83.8, abs=0.05)


@pytest.mark.parametrize(
    ("target", "value", "error"),
    [("charm_branching_fractions_belle", 5.83, 0.40), ("charm_branching_fractions", 6.21, 0.29)],
)
def test_a_definition_is_derived_and_scanned(target, value, error, load):
    name = "R_Dp_DCS_in_tan4"
    derived = load(target).fit(derive=name).derived[name]
    assert (derived.value, derived.error) == pytest.approx((value, error), abs=0.005)
    piece = load(target).scan(name).headline
    assert (piece.best, (piece.upper - piece.lower) / 2) == pytest.approx((value, error), abs=0.005)


def test_the_second_solution_has_a_combination_of_its_own(loaded):
    scan = loaded("lhcb_hhpi0_2022_second_solution").scan("gamma")
    assert_pieces([scan.headline], [(36.05, 71.91)])
    assert scan.local.height == pytest.approx(4.5826 - 3.0869, abs=0.005)
    assert "LOCAL" in repr(scan)


def test_a_replaced_parameter_is_derived_as_it_was_fitted(loaded):
    names = ["x_D", "y_D", "q_over_p_D", "phi_D"]
    fitted, derived = loaded("charm_2024").fit().parameters, loaded("charm_2024_dispersive").fit(derive=names).derived
    assert not set(names) & set(loaded("charm_2024_dispersive").parameters)
    for name in names:
        assert derived[name].unit == fitted[name].unit
        assert derived[name].value == pytest.approx(fitted[name].value, abs=0.01 * fitted[name].error)
        assert derived[name].error == pytest.approx(fitted[name].error, rel=0.02)


def test_split_errors_against_a_likelihood_written_out_here():
    """The table's row is from a grid, whose best point is gamma = 6. Between its points chi2 is lower."""
    data = read_tree(Catalogue().find(KSPIPIPI0).origin.path, Problems())[0]
    entries = data["observables"].values()
    values = np.array([entry["value"] for entry in entries], dtype=float)
    sizes = np.abs(
        [[np.broadcast_to(np.array(size, dtype=float), 2) for size in e["errors"].values()] for e in entries]
    )
    (up, down), mean = np.linalg.norm(sizes, axis=1).T, sizes.mean(axis=2)
    stat = np.zeros((4, 4))
    stat[np.triu_indices(4)] = [float(cell) for row in data["correlations"]["stat"] for cell in row]
    covariance = (stat + stat.T - np.eye(4)) * np.outer(mean[:, 0], mean[:, 0]) + np.diag(
        (mean[:, 1:] ** 2).sum(axis=1)
    )
    weight = np.linalg.inv(covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance))))

    def chi2(gamma, r, delta):
        plus, minus = np.radians([delta + gamma, delta - gamma])
        d = values - r * np.array([np.cos(plus), np.sin(plus), np.cos(minus), np.sin(minus)])
        z = d / np.where(d < 0, up, down)
        return z @ weight @ z

    def profile(gamma):
        return minimize(lambda p: chi2(gamma, *p), [0.3, 80], method="Nelder-Mead", tol=1e-8).fun

    best = minimize(lambda p: chi2(*p), [10, 0.3, 80], method="Nelder-Mead", tol=1e-9)
    assert profile(6.0) == pytest.approx(0.2995, abs=5e-5)
    scan = combiner.load(KSPIPIPI0, asymmetric="split").scan("gamma")
    assert scan.chi2_min == pytest.approx(best.fun, abs=1e-6)
    assert scan.best[0] == pytest.approx(best.x[0], abs=0.01)
    assert scan.best[0] == pytest.approx(6.12, abs=0.01)
    ends = [brentq(lambda gamma: profile(gamma) - best.fun - 1, *bracket) for bracket in ((-15, 6), (6, 25))]
    assert [scan.headline.lower, scan.headline.upper] == pytest.approx(ends, abs=0.01)


def test_spectra_that_are_not_declared_normalised_are_refused(write):
    text = Catalogue().find("belle/b_dstar_l_nu_spectra_2023").origin.path.read_text()
    text = text[: text.index("\nnormalised:")] + text[text.index("\ncorrelations:") :]
    with pytest.raises(combiner.InputError, match="'normalised'"):
        combiner.load(write(text.replace("uses: [b_to_dstar_l_nu]", "uses: [dstar_cln]")))


@pytest.mark.parametrize("target", ["belle/b_dstar_l_nu_spectra_2023", "lattice/fnal_milc_dstar_zero_recoil_2014"])
def test_missing_form_factors_are_refused_with_their_suppliers(target):
    with pytest.raises(combiner.InputError, match="dstar_bgl and dstar_cln"):
        combiner.load(target)


@pytest.mark.slow
def test_the_integrals_match_adaptive_quadrature(loaded):
    from scipy.integrate import quad

    for target in ("vcb_cln", "vcb_bgl"):
        model = loaded(target).model
        point = np.array([entry.value for entry in loaded(target).fit().parameters.values()])

        def value(text, model=model, point=point):
            return model.evaluate([model.quantity(text).node], point)[0]

        def rate(lo, hi):
            # In t, with w = 1 + t^2, the square root at w = 1 is smooth, and few calls are needed.
            ends = np.sqrt([lo - 1, hi - 1])
            return quad(lambda t: 2 * t * value(f"dGamma_dw({1 + t * t!r})/rate_unit"), *ends, epsrel=1e-9)[0]

        total = rate(1, value("w_max"))
        assert value("I_total") == pytest.approx(total, rel=1e-6)
        assert value("fraction_w(1, 1.05)") == pytest.approx(rate(1, 1.05) / total, rel=1e-6)
