"""Marginals of draws that are made without a sampler."""

import numpy as np
import pytest
from scipy import stats

from combiner.distributions import levels
from combiner.posterior.marginals import marginal_plane
from combiner.posterior.smoothing import smooth_curve, with_local_tails


def test_a_plane_of_two_ambiguous_angles_shows_each_mode_once():
    """Folded one by one, the modes would lie at (40, 100) and (80, 120). The second is no copy of (80, 300)."""
    noise = np.random.default_rng(0).normal(0, 5, (2, 1, 8, 2000))
    modes = np.array([[40, 80], [100, 300]])[:, None, None, np.arange(2000) % 2]
    values = modes + noise + np.array([0, 180])[:, None, None]
    plane = marginal_plane(values, [180, 180], [(20, 100), (80, 140)], levels(0.6827))
    x, y = np.meshgrid(*plane.grid, indexing="ij")
    inside, cell = plane.density > plane.heights[0], (x[1, 0] - x[0, 0]) * (y[0, 1] - y[0, 0])
    assert plane.density.sum() * cell == pytest.approx(1, abs=0.01)
    assert inside.sum() * cell == pytest.approx(2 * np.pi * 2.296 * 25, rel=0.05)
    assert y[inside & (x > 60)].mean() == pytest.approx(300, abs=1)


@pytest.mark.parametrize(
    ("exact", "values"), [(stats.norm(), [-4, -3.5, 3, 4]), (stats.expon(), [3, 8]), (stats.t(3), [4, -15])]
)
def test_the_tails_of_a_density_are_within_their_monte_carlo_errors(exact, values):
    draws, values = exact.rvs((32, 12_800), random_state=0), np.array(values, dtype=float)
    ratios = with_local_tails(smooth_curve(draws, None), draws.ravel(), values) / exact.pdf(values)
    beyond = draws.size * np.minimum(exact.cdf(values), exact.sf(values))
    assert (np.abs(ratios - 1) < 3 / np.sqrt(beyond)).all(), ratios
