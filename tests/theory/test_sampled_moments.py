import numpy as np
import pytest

import pbverify as pv
from pbverify.sampling.diagnostics import diagnose

Q = pv.posterior("laplace_generator", [1.0, -0.5, 0.0], np.diag([1.0, 2.0, 0.5]) + 0.2)


@pytest.mark.parametrize("shape", [(3,), (300, 3)])
def test_they_equal_plain_means_over_the_same_draws(shape):
    x = np.random.default_rng(1).standard_normal(shape)
    margins = pv.draw(np.random.default_rng(0).spawn(1)[0], Q, 1001) @ x.T
    signs, relu = np.sign(margins), np.maximum(margins, 0)
    found = pv.sampled_moments(np.random.default_rng(0), Q, x, 1001)
    np.testing.assert_allclose(found, [signs.mean(0), signs.var(0), relu.mean(0), relu.var(0)], atol=1e-12)


def test_they_approach_the_closed_forms():
    x = np.eye(3)
    found = pv.sampled_moments(np.random.default_rng(0), Q, x, 200_000)
    np.testing.assert_allclose(found, [*pv.sign_moments(Q, x), *pv.relu_moments(Q, x)], rtol=0.03, atol=0.01)


def test_a_posterior_far_from_the_boundary_keeps_its_variance():
    q = pv.posterior("gaussian", [1e9, 0.0], np.eye(2))
    found = pv.sampled_moments(np.random.default_rng(0), q, [[1.0, 0.0], [-1.0, 0.0]], 10_000)
    assert found.relu_variance == pytest.approx([1, 0], rel=0.05)
    assert found.relu_mean == pytest.approx([1e9, 0])


def test_a_number_of_draws_that_is_a_float_is_refused():
    with pytest.raises(pv.InputError, match="integer"):
        pv.sampled_moments(np.random.default_rng(0), Q, np.ones(3), 1e4)


def test_arviz_measures_draws_of_any_scale():
    values = 1e-20 * np.random.default_rng(0).standard_normal((4, 2000))
    found = diagnose(values)
    assert found.converged
    assert found.mcse == pytest.approx(1e-20 / 8000**0.5, rel=0.1)
    assert not diagnose(values + 1e-20 * np.arange(4)[:, None]).converged


def test_draws_are_exported_for_arviz():
    draws = pv.draw(np.random.default_rng(0), Q, 50)
    np.testing.assert_array_equal(pv.to_arviz(draws).posterior["w"].values, draws[None])
