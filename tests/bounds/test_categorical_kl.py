import numpy as np
import pytest
from scipy import stats

import pbverify as pv


def test_it_agrees_with_scipy_along_the_last_axis():
    rng = np.random.default_rng(0)
    q, p = rng.dirichlet(np.ones(4), (3, 5)), rng.dirichlet(np.ones(4), 5)
    np.testing.assert_allclose(pv.kl(q, p), stats.entropy(q, p[None], axis=-1))


def test_only_mass_outside_the_priors_support_is_infinite():
    assert pv.kl([1, 0, 0], [0.25, 0.75, 0]) == pytest.approx(np.log(4))
    assert pv.kl([0.5, 0.5], [1, 0]) == np.inf


@pytest.mark.parametrize(("q", "p"), [(0.2, 0.3), ([0.5, 0.5], [1.0])])
def test_numbers_and_unequal_lengths_are_refused(q, p):
    with pytest.raises(pv.InputError, match="one length"):
        pv.kl(q, p)
