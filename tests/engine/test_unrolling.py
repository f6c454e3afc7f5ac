"""An unrolled tape gives what the kernel's interpreter gives, to the last bit."""

import numpy as np
import pytest
from helpers import ROOT, planned
from random_theory import random_model

import combiner
from combiner.engine import machine, unrolling
from combiner.engine.program import compile_model
from combiner.engine.records import Operation
from combiner.engine.solver import Domain, Solver, StoppingRule
from combiner.minima.subset_solver import subset_solver


def is_unrolled(solver):
    return Operation.call in solver._machine._tape.code.instructions.reshape(-1, 5)[:, 0]


def check_same_fits(monkeypatch, solver, centre, data, unrolls=True):
    starts = centre * np.random.default_rng(0).normal(1, 0.3, (100, len(centre)))
    starts[-1] = np.nan
    ones = np.ones(len(centre))
    arguments = starts, data, Domain(-np.inf * ones, np.inf * ones, ones, 0 * ones, centre), StoppingRule(1e-4, 10)
    before = solver.minimise(*arguments)
    assert not is_unrolled(solver)
    monkeypatch.setattr(machine, "STEPS_BEFORE_UNROLLING", 1)
    after = solver.minimise(*arguments)
    assert is_unrolled(solver) == unrolls
    assert np.isfinite(before.chi2[:-1]).mean() > 0.5
    for name, values in vars(before).items():
        np.testing.assert_array_equal(getattr(after, name), values, name)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_random_theory_in_vectors_of_each_width(write, monkeypatch, precision, seed):
    monkeypatch.setattr(unrolling, "vector_bytes", lambda: (16, 32, 64)[seed % 3])
    monkeypatch.setattr(unrolling, "_STRETCH", (7, 150)[seed % 2])
    model = random_model(write, seed)
    solver = Solver(compile_model(model), threads=2, precision=precision)
    check_same_fits(monkeypatch, solver, np.array([0.3, 1.0, -1.0, 40.0]), model.values)


@pytest.mark.parametrize(("limit", "value"), [("_LARGEST_TERM", 20), ("_MOST_OPERATIONS", 400)])
def test_what_is_too_large_stays_with_the_interpreter(loaded, monkeypatch, limit, value):
    monkeypatch.setattr(unrolling, limit, value)
    minima = loaded("lhcb_hhpi0_2022")._context({}).minima
    solver = Solver(minima.solver.program)
    check_same_fits(monkeypatch, solver, minima.best.point, minima.model.values)
    assert Operation.term in solver._machine._tape.code.instructions[:, 0]


def test_counts_tables_and_a_derived_variable(monkeypatch):
    model = combiner.load(*(ROOT / "tests/data/release_2" / name for name in ("counts.yaml", "curve.yaml"))).model
    solver = Solver(compile_model(model, [model.quantity("s**2")]))
    check_same_fits(monkeypatch, solver, np.full(len(model.free), 3.0), np.append(model.values, [4.0, 10.0]))


def test_an_ill_conditioned_model(write, monkeypatch):
    model = random_model(write, 0)
    solver = Solver(compile_model(model, softening=np.geomspace(0.01, 1, 6)))
    check_same_fits(monkeypatch, solver, np.array([0.3, 1.0, -1.0, 40.0]), model.values)


def test_a_model_with_a_measurement_left_out(loaded, monkeypatch):
    monkeypatch.setattr("combiner.minima.subset_solver._MOST_LEFT_OUT", 1)
    minima = loaded("belle_multibody_2019")._context({}).minima
    subset = combiner.load("belle_multibody_2019", without="belle/b_dk_kspipi_2012").model
    solver = subset_solver(minima.solver, minima.model, minima.best.point, subset)
    check_same_fits(monkeypatch, solver, minima.best.point[solver.columns], subset.values)


def test_a_tape_that_gives_something_else_is_not_used(write, monkeypatch):
    right = unrolling.unrolled
    monkeypatch.setattr(unrolling, "unrolled", lambda code: right(code._replace(weights=code.weights * 1.000001)))
    model = random_model(write, 0)
    check_same_fits(monkeypatch, Solver(compile_model(model)), np.array([0.3, 1, -1, 40]), model.values, unrolls=False)


@pytest.mark.slow
def test_toys_do_not_change_when_the_tape_is_unrolled(loaded, monkeypatch):
    monkeypatch.setattr(machine, "STEPS_BEFORE_UNROLLING", np.inf)
    fitter, ensemble = planned(loaded("lhcb_hhpi0_2022"), "gamma", 60)
    before = fitter.statistics(ensemble, 0, 500)
    monkeypatch.setattr(machine, "STEPS_BEFORE_UNROLLING", 1)
    assert np.array_equal(fitter.statistics(ensemble, 0, 500), before)
    assert is_unrolled(fitter._minimisers["float32"].solver)
