"""chi2 as a plain function."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from iminuit import Minuit
from scipy.optimize import minimize

import combiner


@pytest.fixture(scope="module")
def combination(loaded):
    return loaded("belle/b_dk_kspipi_2012")


@pytest.mark.slow
def test_the_python_interface_from_end_to_end():
    entry = {"value": 0.017, "errors": {"stat": 0.001}, "theory": "R_pm(+1, DK, Kpipi0)"}
    mode = combiner.Measurement("my_mode", uses=["b_to_dh"], observables={"R": entry})
    combination = combiner.load("belle_lhcb", mode)
    likelihood, fit = combination.likelihood(), combination.fit()
    best = [fit.parameters[name].value for name in likelihood.parameters]
    assert likelihood(best) == pytest.approx(fit.chi2, abs=1e-9)
    assert likelihood.gradient(best) * np.nan_to_num(np.diag(fit.covariance)) ** 0.5 == pytest.approx(0, abs=1e-3)
    assert "gamma" in map(str, combination.theory("my_mode:R").free_symbols)
    assert fit.to_frame().shape[0] == len(likelihood.bounds) == 53


def test_it_drives_iminuit_and_scipy(combination):
    likelihood, fit = combination.likelihood(), combination.fit()
    start = {name: 1.1 * entry.value for name, entry in fit.parameters.items()}
    for minuit in (Minuit(likelihood, **start), Minuit(likelihood, list(start.values()), grad=likelihood.gradient)):
        assert minuit.migrad().hesse().fval == pytest.approx(fit.chi2, abs=1e-3)
        assert minuit.errors["gamma"] == pytest.approx(fit.parameters["gamma"].error, rel=0.02)
        assert minuit.limits["r_B_DK"][0] == 0
    found = minimize(likelihood, list(start.values()), jac=likelihood.gradient, bounds=likelihood.bounds, tol=1e-14)
    assert found.fun == pytest.approx(fit.chi2, abs=1e-4)


@pytest.mark.slow
def test_it_takes_any_shape_and_works_in_other_processes(combination):
    likelihood = pickle.loads(pickle.dumps(combination.likelihood()))
    points = np.random.default_rng(0).uniform(0, 1, (4, 5, 3))
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert np.array_equal(list(pool.map(likelihood, points)), likelihood(points))
    assert likelihood(dict(zip(likelihood.parameters, points[0].T, strict=True))) == pytest.approx(
        likelihood(points[0])
    )
    with pytest.raises(combiner.InputError, match="a point has 3 values"):
        likelihood([1, 2])
