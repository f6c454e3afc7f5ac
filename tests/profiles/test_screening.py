"""The quick search of large models, forced on small ones whose answers are known."""

import numpy as np
import pytest
from helpers import ends, model

import combiner
from combiner.analyses.variants import Profiler
from combiner.distributions import levels
from combiner.minima import screening
from combiner.minima.search import Minima
from combiner.settings import Settings


@pytest.fixture
def screened(monkeypatch):
    monkeypatch.setattr(screening, "LARGE_MODEL", 0)


def test_float32_is_used_only_where_it_resolves_the_data(write, screened):
    parameters = "{x: {range: [0, 2]}, y: {range: [0, 2]}}"
    coarse = model(write, parameters, ("x", 1.1, 0.1), ("x*y", 0.7, 0.1))
    precise = model(write, parameters, ("x", 1.1, 1e-9), ("x*y", 0.7, 1e-9), name="precise.yaml")
    assert Minima(coarse.model, Settings()).screen.single is not None
    assert Minima(precise.model, Settings()).screen.single is None
    assert ends(precise.scan("x").intervals) == pytest.approx([1.1 - 1e-9, 1.1 + 1e-9], abs=1e-12)


def results():
    combination = combiner.load("lhcb_hhpi0_2022", jobs=1)
    line, plane = combination.scan("gamma", points=40), combination.scan("gamma", "r_B_DK", points=8)
    fitted = ends(Profiler(levels(None)).intervals(Minima(combination.model, Settings(jobs=1)), "r_B_DK"))
    return ends(line.intervals), fitted, line.delta_chi2, np.minimum(plane.delta_chi2, 25)


@pytest.fixture(scope="module")
def expected():
    return results()


@pytest.mark.slow
@pytest.mark.parametrize("broken", [False, True])
def test_a_screen_changes_no_result_even_if_it_loses_minima(expected, screened, monkeypatch, broken):
    if broken:

        def only_first_fits(fits, ceilings):
            fits.chi2[np.isfinite(ceilings)] = np.inf
            return fits

        monkeypatch.setattr(screening, "_below", only_first_fits)
    for found, wanted in zip(results(), expected, strict=True):
        assert found == pytest.approx(wanted, abs=2e-3)
