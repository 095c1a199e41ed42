"""Student's law on its way to the Gaussian, where differences of gamma functions cancel."""

import jax
import mpmath as mp
import numpy as np
import pytest

import pbverify as pv

NUS = [0.3, 2.5, 15.9, 23.9, 24.1, 100.0, 1e4, 1e7, 1e10, 1e13, 1e16, 1e30, 1e200]


@pytest.fixture(autouse=True)
def _enough_digits():
    with mp.workdps(260):
        yield


def log_density(n, nu, u):
    nu = mp.mpf(nu)
    constant = mp.loggamma((nu + n) / 2) - mp.loggamma(nu / 2) - n * mp.log(nu * mp.pi) / 2
    return constant - (nu + n) / 2 * mp.log1p(u / nu)


def entropy(n, nu):
    nu = mp.mpf(nu)
    return (nu + n) / 2 * (mp.digamma((nu + n) / 2) - mp.digamma(nu / 2)) - log_density(n, nu, 0)


def student(n, nu, scale=1.0):
    return pv.posterior("student_t", np.zeros(n), scale * np.eye(n), nu)


@pytest.mark.parametrize("nu", NUS)
@pytest.mark.parametrize("n", [1, 3, 200])
def test_entropy_and_the_divergence_from_a_gaussian(n, nu):
    assert pv.entropy("student_t", n, nu) == pytest.approx(float(entropy(n, nu)), rel=1e-13)
    if nu > 2:
        exact = n * (mp.log(2 * mp.pi) + nu / (mp.mpf(nu) - 2)) / 2 - entropy(n, nu)
        found = pv.kl_divergence(student(n, nu), pv.posterior("gaussian", np.zeros(n), np.eye(n)))
        assert found == pytest.approx(float(exact), abs=1e-14 * n)


@pytest.mark.parametrize("nu_q", [1e-6, 0.3, 5.0, 1e6, 1e16, 1e30])
@pytest.mark.parametrize("nu_p", [0.3, 5.0, 1e6, 1e16, 1e30])
def test_the_divergence_between_student_laws(nu_q, nu_p):
    # With this scale, u/ν is the same variable under both laws, and its mean logarithm is known.
    n, q, p = 3, mp.mpf(nu_q), mp.mpf(nu_p)
    mean_log = mp.digamma((q + n) / 2) - mp.digamma(q / 2)
    exact = (p + n) / 2 * mean_log - log_density(n, p, 0) - entropy(n, q) - n * mp.log(p / q) / 2
    found = pv.kl_divergence(student(n, nu_q, nu_p / nu_q), student(n, nu_p))
    assert found == pytest.approx(float(exact), rel=1e-11, abs=1e-11)


@pytest.mark.parametrize("n", [1, 3, 40])
@pytest.mark.parametrize(("double", "tolerance"), [(True, 1e-13), (False, 1e-5)])
def test_log_prob_with_a_traced_shape(n, double, tolerance):
    w, nus = np.full(n, 0.5), np.array(NUS[:-1])
    with jax.enable_x64(double):
        traced = np.asarray(jax.jit(jax.vmap(lambda nu: student(n, nu).log_prob(w)))(nus))
    exact = [float(log_density(n, nu, n / 4)) for nu in nus]
    np.testing.assert_allclose(traced, exact, rtol=tolerance)
    np.testing.assert_allclose([student(n, nu).log_prob(w) for nu in nus], exact, rtol=1e-13)
