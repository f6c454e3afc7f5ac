"""What a scan with toys works out itself, since scipy is slow to import, agrees with scipy."""

import numpy as np
import pytest
from scipy.special import ndtri

from combiner.toys.brackets import significance


def test_the_significance_of_a_p_value():
    p = np.array([[0, 1e-300, 1e-9, 0.05], [0.3173, 0.999, 1, np.nan]])
    np.testing.assert_allclose(significance(p), -ndtri(p / 2), rtol=1e-13)
    assert significance(np.array(0.3173)) == pytest.approx(1, abs=1e-4)
