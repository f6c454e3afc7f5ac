import numpy as np
import pytest
from scipy.special import chdtrc

from combiner.distributions import chi2_tail, levels, prob


@pytest.mark.parametrize(("dimensions", "expected"), [(1, 1), (2, 2.2957), (3, 3.5267), (4, 4.7195)])
def test_the_one_sigma_level_in_any_number_of_dimensions(dimensions, expected):
    assert levels(0.6827, dimensions)[0].delta_chi2 == pytest.approx(expected, abs=1e-4)
    assert prob(np.array([expected]), dimensions) == pytest.approx([0.3173], abs=1e-4)


@pytest.mark.parametrize("ndof", [1, 2, 3, 6, 7, 50, 2001])
def test_the_tail_of_chi2_agrees_with_scipy(ndof):
    for chi2 in ndof * np.array([0, 1e-9, 0.3, 1, 1.5, 4, np.inf]):
        assert chi2_tail(chi2, ndof) == pytest.approx(chdtrc(ndof, chi2), rel=1e-11, abs=1e-300)
    assert (chi2_tail(-1e-12, ndof), chi2_tail(1.0, 0)) == (1, None)
