"""float32 and learned hops give the statistics of an exhaustive search, and are not taken where they would not."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import model, planned
from profiles.test_random_combinations import Case

import combiner
from combiner.engine.solver import StoppingRule
from combiner.toys import fitter as fitter_module
from combiner.toys.ensemble import SearchPlan


@pytest.fixture
def even_small_models(monkeypatch):
    monkeypatch.setattr(fitter_module, "_LEAST_INSTRUCTIONS", 0)


def exhaustive(fitter, ensemble, numbers, starts):
    """The statistics by plain fits in float64: from random points, and from where the other toys have ended."""
    data, minimiser = fitter.throw(ensemble, 0, max(numbers) + 1)[numbers], fitter.minimiser
    rng, rows, rule = np.random.default_rng(1), np.repeat(np.arange(len(data)), starts), StoppingRule(1e-5, 200)
    lowest = []
    for fit in (
        lambda points: minimiser.constraint.minimise(points, ensemble.values, data, rule, rows),
        lambda points: minimiser.solver.minimise(points, data, minimiser.space.domain, rule, data_rows=rows),
    ):
        first = fit(minimiser.space.draw(rng, len(rows)))
        best = starts * np.arange(len(data)) + first.chi2.reshape(-1, starts).argmin(axis=1)
        second = fit(first.points[rng.choice(best, len(rows))])
        lowest.append(np.minimum(first.chi2, second.chi2).reshape(-1, starts).min(axis=1))
    return np.maximum(lowest[0] - lowest[1], 0)


@pytest.mark.slow
def test_hops_replace_the_random_search_of_a_large_model(loaded):
    fitter, ensemble = planned(loaded("belle_lhcb"), "gamma", 71)
    plan = fitter.plan(ensemble)
    assert plan.precision == "float32"
    assert plan.is_enough
    statistics = fitter.statistics(ensemble, 0, 1500, plan)
    without_hops = fitter.statistics(ensemble, 0, 1500, SearchPlan("float32", is_enough=True))
    helped = np.flatnonzero(np.abs(statistics - without_hops) > 0.05)
    assert len(helped) > 10
    numbers = np.union1d(helped[:20], np.arange(20))
    assert statistics[numbers] == pytest.approx(exhaustive(fitter, ensemble, numbers, 20), abs=0.05)
    pieces = [fitter.statistics(ensemble, first, count, plan) for first, count in ((0, 1), (1, 262), (263, 37))]
    assert np.array_equal(np.concatenate(pieces), statistics[:300])


@pytest.mark.slow
def test_the_random_search_stays_where_minima_compete(loaded):
    fitter, ensemble = planned(loaded("lhcb_hhpi0_2022"), "gamma", 60)
    assert not fitter.plan(ensemble).is_enough
    differences = fitter.statistics(ensemble, 0, 600) - exhaustive(fitter, ensemble, np.arange(600), 40)
    assert np.count_nonzero(~(np.abs(differences) < 0.05)) <= 2


def test_an_ensemble_learns_a_minimum_that_it_was_not_told_of(write, even_small_models):
    """At a = 3, b has a minimum on each side of zero."""
    observables = ("a", 0, 1), ("b**2 - a**2", 0, 0.5), ("b", 3, 2.5)
    fitter, ensemble = planned(model(write, "{a: {range: [-4, 4]}, b: {range: [-4, 4]}}", *observables), "a", 3)
    ensemble = replace(ensemble, fixed_starts=ensemble.fixed_starts[:1])
    reference = exhaustive(fitter, ensemble, np.arange(400), 12)
    assert np.mean(np.abs(fitter.statistics(ensemble, 0, 400, SearchPlan(is_enough=True)) - reference) > 0.05) > 0.02
    assert fitter.statistics(ensemble, 0, 400) == pytest.approx(reference, abs=0.05)


@pytest.mark.parametrize(("error", "precision"), [(1.0, "float32"), (1e-4, "float64")])
def test_float32_is_not_used_for_a_precise_input(write, even_small_models, error, precision):
    fitter, ensemble = planned(model(write, "{m: {range: [90, 92]}}", ("m", 91.1876, error)), "m", 91.1877)
    assert fitter.plan(ensemble).precision == precision
    closed_form = np.square((fitter.throw(ensemble, 0, 300)[:, 0] - 91.1877) / error)
    assert fitter.statistics(ensemble, 0, 300) == pytest.approx(closed_form, abs=1e-3)
    # Each toy is also checked by itself, so the wrong plan does no harm.
    assert fitter.statistics(ensemble, 0, 300, SearchPlan("float32")) == pytest.approx(closed_form, abs=0.02)


@pytest.mark.parametrize("search", ["global", "local"])
def test_float32_is_not_used_for_a_huge_parameter(write, even_small_models, search):
    """Its curvature would round to zero, and only the fixed fit has to move it."""
    parameters = "{N: {range: [0, 2.0e+20], limits: [0, 2.0e+20]}, b: {range: [-5, 5]}}"
    fitter, ensemble = planned(model(write, parameters, ("N*1.0e-20 + b", 3, 1)), "b", 2)
    fitter = replace(fitter, search=search)
    x = fitter.throw(ensemble, 0, 200)[:, 0] - 2
    assert fitter.statistics(ensemble, 0, 200) == pytest.approx(np.square(x - np.clip(x, 0, 2)), abs=0.01)


def test_a_minimum_at_the_edge_of_a_square_root(write):
    observables = ("sqrt(a) + b", 1, 0.5), ("log(b)", -0.3, 0.5), ("a", 0.3, 0.4)
    combination = model(write, "{a: {range: [0, 2], limits: [0, 50]}, b: {range: [0, 2]}}", *observables)
    fitter, ensemble = planned(combination, "b", 1.2)
    root, b, on_a_grid = np.linspace(0, 1.6, 321)[:, None], np.r_[1.2, np.geomspace(0.1, 5, 200)], []
    for x, y, z in fitter.throw(ensemble, 0, 200):
        chi2 = ((root + b - x) ** 2 + (np.log(b) - y) ** 2) / 0.25 + (root**2 - z) ** 2 / 0.16
        on_a_grid.append(chi2[:, 0].min() - chi2.min())
    assert np.count_nonzero(~(np.abs(fitter.statistics(ensemble, 0, 200) - on_a_grid) < 0.05)) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_toys_of_random_combinations(tmp_path, even_small_models, seed):
    combination = combiner.load(Case(seed).write(tmp_path / "m.yaml"))
    minima = combination._context({}).minima
    name, column = next(iter(minima.model.columns.items()))
    fitter, ensemble = planned(combination, name, minima.best.point[column] + minima.best.unit[column])
    differences = fitter.statistics(ensemble, 0, 200) - exhaustive(fitter, ensemble, np.arange(200), 30)
    assert np.count_nonzero(~(np.abs(differences) < 0.05)) <= 2
