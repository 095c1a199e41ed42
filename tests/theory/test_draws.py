from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from pbverify.errors import InputError
from pbverify.theory import samplers
from pbverify.theory.draws import draw, standard_draws
from pbverify.theory.families import FAMILIES
from pbverify.theory.moments import marginal
from pbverify.theory.posteriors import posterior

LEVEL = 1e-4  # of each seeded goodness-of-fit test
LAWS = [(family, None) for family in FAMILIES] + [("student_t", 0.5), ("power_exponential", 8.0)]


@pytest.mark.parametrize(("family", "shape"), LAWS)
@pytest.mark.parametrize("n", [1, 3])
def test_a_diagonal_projection_has_the_marginal_law(family, shape, n):
    e = standard_draws(np.random.default_rng(n), family, n, 200_000, shape)
    levels = marginal(family, n, shape).survival(e.sum(axis=1) / np.sqrt(n))
    assert stats.kstest(levels, "uniform").pvalue > LEVEL


@pytest.mark.parametrize("concentration", [0.05, 0.5, 1, 1.5, 50])
def test_gamma_proposals_have_the_gamma_law(concentration):
    beta = 1 / (2 * concentration)  # on the line, |e|^(2β)/2 is Gamma(1/2β)
    e = standard_draws(np.random.default_rng(0), "power_exponential", 1, 400_000, beta)
    gammas = np.abs(e[:, 0]) ** (2 * beta) / 2
    assert stats.kstest(gammas, stats.gamma(concentration).cdf).pvalue > LEVEL


def test_kolmogorov_quantiles_are_exact():
    uniforms = np.tile(np.concatenate([np.geomspace(2e-16, 1, 100), np.linspace(0.5, 1, 20)]), 2)
    sides = np.repeat([1.0, -1.0], 120)
    with jax.enable_x64(True):
        v = np.asarray(jax.jit(samplers.twice_kolmogorov)(samplers.Noise(sides, uniforms[None]))[0]) / 2
    beyond = np.where(sides > 0, special.kolmogorov(v), stats.kstwobign.cdf(v))
    assert_allclose(beyond, uniforms / 2, rtol=1e-12)


def test_draws_have_the_mean_and_covariance_of_the_posterior():
    q = posterior("laplace_generator", [1, -2], [[2, 0.9], [0.9, 1]])
    w = draw(np.random.default_rng(0), q, 300_000)
    assert (w.shape, w.dtype) == ((300_000, 2), np.float64)
    assert_allclose(w.mean(axis=0), q.mean, atol=0.02)
    assert_allclose(np.cov(w.T), q.covariance, rtol=0.02)
    assert len(np.unique(w)) == w.size


def test_threads_change_no_number():
    def run(seed):
        return standard_draws(np.random.default_rng(seed), "student_t", 3, 10_000)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(run, range(8))), [run(seed) for seed in range(8)])
    assert not jax.config.jax_enable_x64


def test_new_sizes_and_shapes_compile_nothing(caplog):
    rng = np.random.default_rng(0)
    for family in FAMILIES:
        standard_draws(rng, family, 2, 1)
    with jax.log_compiles():
        for family, shape in LAWS:
            for n, count in (1, 0), (5, 7), (300, 100):
                assert standard_draws(rng, family, n, count, shape).shape == (count, n)
        assert "Compiling" not in caplog.text
        jax.jit(lambda x: x + 1)(0)
        assert "Compiling" in caplog.text


@pytest.mark.parametrize(
    ("n", "count", "message"), [(0, 1, "dimension"), (2, -1, "draws"), (2, 1.5, "draws")]
)
def test_bad_sizes_are_named(n, count, message):
    with pytest.raises(InputError, match=message):
        standard_draws(np.random.default_rng(0), "gaussian", n, count)
