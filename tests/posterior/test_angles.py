"""The draws and the priors of angles, at the ends of their turn."""

import h5netcdf
import numpy as np
import pytest
from helpers import model
from pytest import approx

import combiner

QUICK = {"draws": 9600, "ess": 1000, "jobs": 1}


def direct(write, value, error, declaration="{unit: deg, range: [0, 360]}"):
    observables = f"{{a: {{value: ({value} ± {error})°, theory: phi}}, b: {{value: 1 ± 1, theory: x}}}}"
    return combiner.load(write(f"parameters: {{phi: {declaration}, x: {{}}}}\nobservables: {observables}"))


@pytest.mark.slow
@pytest.mark.parametrize(("value", "error", "variable"), [(2, 10, "phi"), (355, 10, "x"), (20, 50, "phi")])
def test_saved_draws_have_the_mean_and_the_spread_of_the_angle(write, tmp_path, value, error, variable):
    posterior = direct(write, value, error).sample(variable, **QUICK)
    posterior.save_samples(tmp_path / "draws.nc")
    with h5netcdf.File(tmp_path / "draws.nc") as file:
        draws = file["posterior"]["phi"][:]
    assert (draws.mean(), draws.std()) == approx((value, error), abs=0.05 * error)
    assert np.quantile(posterior.draws[variable], [0.25, 0.5, 0.75]) == approx(posterior.quartiles)


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["g", "d", "2*g"])
def test_angles_of_one_ambiguity_cross_the_end_of_their_range_together(write, variable):
    angles = {"d + g": 102, "d - g": 98}
    waves = [(f"{f.__name__}({t})", f(np.radians(a)), 0.2) for t, a in angles.items() for f in (np.cos, np.sin)]
    draws = model(write, "{d: {unit: deg}, g: {unit: deg, range: [0, 180]}}", *waves).sample(variable, **QUICK).draws
    assert [draws[name].mean() for name in "gd"] == approx([2, 100], abs=0.6)
    assert [draws[name].std() for name in "gd"] == approx([8.2, 8.2], abs=0.5)


@pytest.mark.slow
def test_an_angle_that_is_not_known_stays_in_its_range(write):
    draws = direct(write, 0, 1000).sample("x", **QUICK).draws["phi"]
    assert 0 <= draws.min() < 1 and 359 < draws.max() < 360


@pytest.mark.slow
@pytest.mark.parametrize("centre", [2, -5])
def test_a_gaussian_prior_is_wrapped_around_the_circle(write, centre):
    prior = {"phi": f"exp(-((phi - ({centre})*deg)/(10*deg))**2/2)"}
    posterior = direct(write, centre + 20, 10).sample("phi", prior=prior, **QUICK)
    assert posterior.quartiles == approx(centre + 10 + 4.77 * np.array([-1, 0, 1]), abs=0.4)
    assert "prior-not-periodic" not in posterior.warning_codes


def test_any_other_prior_needs_the_turn_that_it_is_meant_for(write):
    for declaration, is_open in (
        ("{unit: deg, prior: 7 + phi}", True),
        ("{unit: deg, range: [0, 360], prior: 7 + phi}", False),
    ):
        assert ("prior-not-periodic" in direct(write, 0, 10, declaration).check().warning_codes) == is_open
