import numpy as np
import pytest

from combiner.distributions import levels, prob


@pytest.mark.parametrize(("dimensions", "expected"), [(1, 1), (2, 2.2957), (3, 3.5267), (4, 4.7195)])
def test_the_one_sigma_level_in_any_number_of_dimensions(dimensions, expected):
    assert levels(0.6827, dimensions)[0].delta_chi2 == pytest.approx(expected, abs=1e-4)
    assert prob(np.array([expected]), dimensions) == pytest.approx([0.3173], abs=1e-4)
