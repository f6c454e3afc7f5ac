"""The tape against numpy, its derivatives against finite differences, and the solver against Minuit."""

import os
import pickle

import numpy as np
import pytest
from iminuit import Minuit
from random_theory import random_model

import combiner
from combiner.cache import cache_folder
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver, StoppingRule
from combiner.minima.search import FINE


def reference_chi2(model, points):
    """From numpy's own functions, and the inverse of the whole covariance."""
    covariance = model.covariance()
    errors = np.sqrt(np.diag(covariance))
    pulls = model.pulls(points)
    return np.einsum("...i,ij,...j", pulls, np.linalg.inv(covariance / np.outer(errors, errors)), pulls)


def check_against_differences(model, points, steps):
    chi2, gradient = Solver(compile_model(model)).evaluate(points, model.values)
    assert chi2 == pytest.approx(reference_chi2(model, points), rel=1e-9)
    shifts = np.diag(steps)[:, None]
    differences = (reference_chi2(model, points + shifts) - reference_chi2(model, points - shifts)).T / 2
    assert gradient * steps == pytest.approx(differences, rel=2e-5, abs=1e-11 * chi2.max())


@pytest.mark.parametrize("seed", range(24))
def test_random_theory_and_its_derivatives(write, seed):
    model = random_model(write, seed, asymmetric="split" if seed % 2 else "mean")
    points = np.random.default_rng(seed).uniform(-1, 1, (19, len(model.free)))
    check_against_differences(model, points, np.full(len(model.free), 1e-6))


@pytest.mark.parametrize("seed", range(8))
def test_float32_gives_the_same_chi2_and_gradient_to_its_own_rounding(write, seed):
    model = random_model(write, seed)
    points, program = np.random.default_rng(seed).uniform(-1, 1, (41, len(model.free))), compile_model(model)
    single, double = (Solver(program, 1, each).evaluate(points, model.values) for each in ("float32", "float64"))
    assert single[0] == pytest.approx(double[0], rel=1e-4)
    assert not np.array_equal(single[0], double[0])
    assert single[1] == pytest.approx(double[1], abs=1e-3 * np.abs(double[1]).max())


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_held_values_and_limits_come_back_exactly(write, precision):
    combination = combiner.load(
        write("""
        parameters: {a: {limits: [0.1, 0.7]}, b: {limits: [0.1, 0.7]}, c: {range: [0, 1]}}
        observables:
          x: {value: -1, errors: {e: 1}, theory: a}
          y: {value: 2, errors: {e: 1}, theory: b + c}
        """)
    )
    minima = combination._context({}).minima
    solver, starts = Solver(minima.solver.program, 1, precision), np.full((1, 3), 0.3)
    fits = solver.minimise(starts, minima.model.values, minima.space.domain, StoppingRule(1e-4, 100), held=[2])
    assert fits.points.tolist() == [[0.1, 0.7, 0.3]]


def test_a_fit_that_cannot_get_below_its_ceiling_is_given_up(loaded):
    minima = loaded("lhcb_hhpi0_2022")._context({}).minima
    arguments = minima.space.draw(np.random.default_rng(3), 200), minima.model.values, minima.space.domain, FINE
    whole = minima.solver.minimise(*arguments)
    cut = minima.solver.minimise(*arguments, ceilings=np.full(200, minima.best.chi2 + 0.01))
    assert cut.chi2.min() == whole.chi2.min()
    assert not cut.converged[cut.chi2 > minima.best.chi2 + 0.01].any()
    assert cut.iterations.sum() < 0.8 * whole.iterations.sum()


@pytest.mark.parametrize("target", ["belle_lhcb", "charm_2024_dispersive"])
def test_published_theory_and_its_derivatives(loaded, target):
    space = loaded(target)._context({}).minima.space
    check_against_differences(
        loaded(target).model, space.draw(np.random.default_rng(1), 3, 0), 1e-6 * space.domain.scale
    )


def test_sine_and_cosine_are_exact_to_rounding(write):
    text = "parameters: {x: {}}\nobservables: {s: {value: 0, errors: {e: 1}, theory: 2 + sin(x) + cos(x)/2}}"
    model = combiner.load(write(text)).model
    x = np.concatenate([np.linspace(-7, 7, 2001), np.random.default_rng(0).uniform(-1e6, 1e6, 2000)])
    chi2, _ = Solver(compile_model(model)).evaluate(x[:, None], model.values)
    assert np.sqrt(chi2) == pytest.approx(2 + np.sin(x) + np.cos(x) / 2, abs=3e-15)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "rule"), [("lhcb_hhpi0_2022", "mean"), ("belle_multibody_2019", "split")])
def test_minuit_cannot_improve_on_the_solver(target, rule):
    combination = combiner.load(target, asymmetric=rule, starts=50)
    model, minima = combination.model, combination._context({}).minima
    domain = minima.space.domain
    fits = minima.minimise(minima.space.draw(np.random.default_rng(5), 6), FINE)
    assert fits.converged.all()
    for point, chi2 in zip(fits.points, fits.chi2, strict=True):
        minuit = Minuit(lambda x: reference_chi2(model, np.array(x)), point)
        minuit.limits, minuit.errors = list(zip(domain.lower, domain.upper, strict=True)), 1e-3 * domain.scale
        assert minuit.migrad(iterate=1).fval == pytest.approx(chi2, abs=2e-3)


def test_a_fit_does_not_depend_on_its_lane_batch_or_thread(loaded):
    minima = loaded("lhcb_hhpi0_2022")._context({}).minima
    starts, rest = minima.space.draw(np.random.default_rng(2), 203), (minima.model.values, minima.space.domain)
    together = Solver(minima.solver.program, 2).minimise(starts, *rest, StoppingRule(1e-6, 100))
    copy = pickle.loads(pickle.dumps(Solver(minima.solver.program)))
    assert np.array_equal(copy.minimise(starts[::-1], *rest, StoppingRule(1e-6, 100)).points[::-1], together.points)
    assert np.array_equal(copy.minimise(starts[77:78], *rest, StoppingRule(1e-6, 100)).points[0], together.points[77])


def test_an_amplitude_stuck_at_zero_turns_its_phase(write):
    combination = combiner.load(
        write("""
        parameters: {r: {limits: [0, null], range: [0, 1]}, d: {unit: deg}}
        observables:
          x: {value: 0.3, errors: {e: 0.1}, theory: r*cos(d)}
          y: {value: 0.4, errors: {e: 0.1}, theory: r*sin(d)}
        """)
    )
    starts = np.column_stack([np.zeros(36), np.arange(0, 360, 10)])
    assert combination._context({}).minima.minimise(starts, FINE).chi2 == pytest.approx(np.zeros(36), abs=1e-6)


@pytest.mark.slow
def test_the_kernel_is_loaded_from_its_cache_without_numba(run_process, gaussian):
    imports = run_process("scan", gaussian(1, 1), "--var", "mu", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "llvmlite" in loaded
    assert not loaded & {"numba", "scipy", "matplotlib", "rich", "distributed"}


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(run_process, gaussian, tmp_path):
    (tmp_path / "cache").mkdir()
    for stored in cache_folder().glob("kernel-*.bin"):
        (tmp_path / "cache" / stored.name).write_bytes(stored.read_bytes()[:-100])
    environment = {"COMBINER_CACHE": os.fspath(tmp_path / "cache")}
    first, second = (run_process("fit", gaussian(1, 0.2), env=environment) for _ in range(2))
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr
    assert "1.00 ± 0.20" in first.stdout
    assert first.stdout == second.stdout
