"""A model without a measurement, fitted by the whole model's program and by its own."""

from dataclasses import replace

import numpy as np
import pytest

import combiner
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver
from combiner.minima.search import FINE, Minima
from combiner.minima.subset_solver import subset_solver
from combiner.model.subsets import with_rows
from combiner.settings import Settings

# The theory of `lone` is undefined for x < 0, and only it depends on z. `first` and `second` are correlated.
MODEL = """
parameters: {x: {range: [-3, 3]}, z: {range: [0, 3], limits: [0, null]}, y: {range: [-3, 3]}}
observables:
  first: {theory: x, value: 1.0, errors: {e: 0.5}}
  second: {theory: x*y, value: 2.0, errors: {e: 0.3}}
  lone: {theory: z*sqrt(x), value: 1.5, errors: {e: 0.1}}
  third: {theory: y**2, value: 3.5, errors: {e: 0.4}}
  last: {theory: x + y, value: 3.1, errors: {e: 0.6}}
correlations:
  e: |
    1  0.4  0  0  0
       1    0  0  0
            1  0  0
               1  0
                  1
"""


@pytest.fixture
def minima(write):
    return Minima(combiner.load(write(MODEL)).model, Settings(jobs=1))


def without(minima, row):
    subset = with_rows(minima.model, set(range(5)) - {row})
    return subset, subset_solver(minima.solver, minima.model, minima.best.point, subset)


@pytest.mark.parametrize("row", [2, 3, 4])
def test_it_gives_what_the_subset_s_own_program_gives(minima, row):
    subset, solver = without(minima, row)
    own, data = Solver(compile_model(replace(subset))), subset.values
    space = Minima(subset, Settings(jobs=1)).space
    points = space.draw(np.random.default_rng(0), 20, 0)
    points[:, 0] = points[:, 0] if row == 2 else np.abs(points[:, 0])
    for found, expected in zip(solver.evaluate(points, data), own.evaluate(points, data), strict=True):
        assert found == pytest.approx(expected)
    assert solver.gauss_newton(points[0], data) == pytest.approx(own.gauss_newton(points[0], data))
    found, expected = (s.minimise(points, data, space.domain, FINE, held=[0]) for s in (solver, own))
    assert found.chi2 == pytest.approx(expected.chi2)
    assert (found.points[:, 0] == points[:, 0]).all()


def test_a_part_of_a_correlated_block_needs_its_own_program(minima):
    assert without(minima, 0)[1] is None
