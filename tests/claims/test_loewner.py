import numpy as np
import pytest

import pbverify as pv


def test_the_sides_differ_by_the_least_eigenvalue_of_the_gap():
    a, b = (x + x.mT for x in np.random.default_rng(0).normal(size=(2, 5, 3, 3)))
    lhs, rhs = pv.loewner(a, b)
    np.testing.assert_allclose(rhs - lhs, np.linalg.eigvalsh(b - a)[:, 0])


def test_the_order_is_not_that_of_the_entries():
    assert np.greater(*pv.loewner(np.zeros((2, 2)), [[1, 2], [2, 1]]))
    assert np.less(*pv.loewner(np.zeros((2, 2)), [[2, -1], [-1, 2]]))


@pytest.mark.parametrize(("a", "message"), [([1, 2], "square"), ([[1, 2], [0, 1]], "symmetric")])
def test_only_symmetric_matrices_are_compared(a, message):
    with pytest.raises(pv.InputError, match=message):
        pv.loewner(a, np.zeros_like(a))
