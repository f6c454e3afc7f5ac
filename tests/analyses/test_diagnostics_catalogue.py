"""The diagnostics of published combinations, against fits that reach the same number another way."""

import math

import numpy as np
import pytest
from pytest import approx

import combiner

BELLE = "belle_multibody_2019"


def ends(piece):
    return [piece.lower, piece.best, piece.upper]


@pytest.mark.slow
def test_each_omission_is_the_scan_without_that_measurement(averaged):
    impact = averaged(BELLE).impact("gamma")
    assert ends(impact.full.headline) == approx([60.99, 75.45, 89.16], abs=0.1)
    for omission in impact.omissions:
        scan = combiner.load(BELLE, without=omission.measurement, asymmetric="mean").scan("gamma")
        assert ends(omission.result.headline) == approx(ends(scan.headline), abs=0.01)
    assert math.hypot(*(part.up for part in impact.sources.values())) == approx(89.16 - 75.45, abs=0.1)
    assert math.hypot(*(part.down for part in impact.sources.values())) == approx(75.45 - 60.99, abs=0.1)


@pytest.mark.slow
def test_the_shares_follow_from_how_an_end_moves_with_the_data(averaged):
    combination = averaged(BELLE)
    model, impact = combination.model, combination.impact("gamma")

    def upper_end(values):
        moved = type(combination)(
            model.with_values(values), combination.targets, combination.options, combination.settings
        )
        return moved.scan("gamma", at=[75], cl=0.6827, starts=64).headline.upper

    steps = 0.05 * np.diag(model.sides[0])
    slopes = np.array([(upper_end(model.values + s) - upper_end(model.values - s)) / (2 * s.sum()) for s in steps])
    for source, part in impact.sources.items():
        share = slopes @ model.covariance(source) @ slopes / (slopes @ model.covariance() @ slopes)
        assert part.share_up == approx(share, abs=1e-3)


def test_groups_that_share_nothing_else_give_their_own_fits():
    first, second = "belle/b_dk_kspipi_2010", "lhcb/b0_dkst_kshh_2024"
    result = combiner.load(first, second).compatibility("gamma")
    scans = [combiner.load(target).scan("gamma") for target in (first, second)]
    assert list(result.groups) == ["Belle", "LHCb"]
    for group, scan in zip(result.groups.values(), scans, strict=True):
        assert ends(group.result.headline) == approx(ends(scan.headline), abs=0.01)
    assert result.chi2_split == approx(sum(scan.chi2_min for scan in scans), abs=1e-5)


@pytest.mark.slow
def test_a_prediction_is_the_fit_without_the_observable(loaded):
    key = "belle/b_dk_kspipipi0_2019:x_plus"
    result, rest = loaded(BELLE).predict(key), combiner.load(BELLE, without=key)
    scan = rest.scan("r_B_DK*cos(delta_B_DK + gamma)")
    assert ends(result.predicted.headline) == approx(ends(scan.headline), abs=1e-4)
    assert result.delta_chi2 == approx(loaded(BELLE).fit().chi2 - scan.chi2_min, abs=1e-5)


@pytest.mark.slow
def test_a_normalised_bin_does_not_see_its_own_value(loaded):
    """Renormalising the spectrum after a change to one bin must leave that bin's prediction where it was."""
    combination = loaded("vcb_cln")
    model = combination.model
    rows = [combination.observables.index(key) for key in model.normalised[0]]
    values = model.values.copy()
    values[rows[3]] += 5 * model.sides[0, rows[3]]
    values[rows] *= model.values[rows].sum() / values[rows].sum()
    moved = type(combination)(model.with_values(values), combination.targets, combination.options, combination.settings)
    before, after = (own.predict(model.normalised[0][3], starts=64) for own in (combination, moved))
    assert after.predicted.value == approx(before.predicted.value, abs=0.05 * before.predicted.half_width)
    assert after.sigma > before.sigma + 2


def test_far_more_data_give_the_parabolic_error(loaded):
    asked = {"scale": {"*": 0.01}, "at": {"gamma": 70}}
    result = loaded(BELLE).project("gamma", **asked)
    error = loaded(BELLE).projected(**asked).fit().parameters["gamma"].error
    assert ends(result.projected.headline) == approx([70 - error, 70, 70 + error], abs=0.01 * error)
    assert result.expected.half_width == approx(100 * error, rel=0.1)


@pytest.mark.parametrize("target", [BELLE, "belle_lhcb"])
def test_the_graph_holds_every_dependency(loaded, target):
    combination = loaded(target)
    graph = combination.graph()
    assert sorted(graph.measurements) == sorted(combination.measurements)
    assert {name: set(node.measurements) for name, node in graph.parameters.items()} == {
        name: set(combination.model.constraining(name)) for name in combination.parameters
    }
    assert graph.to_dot().count("-> p") == sum(len(node.parameters) for node in graph.measurements.values())
