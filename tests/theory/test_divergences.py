import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

from pbverify.errors import InputError
from pbverify.theory.divergences import (
    entropy,
    gaussian_kl,
    gaussian_prior_kl,
    kl_divergence,
    monte_carlo_kl,
    proportional_kl,
    student_kl,
)
from pbverify.theory.families import FAMILIES
from pbverify.theory.moments import marginal
from pbverify.theory.posteriors import mixture, posterior


def random_law(seed, family, n=3, shape=None, *, scale=None):
    """Return a law with a random scatter, or with `scale` times a scatter that all such laws share."""
    root = np.eye(n) + np.random.default_rng(seed if scale is None else 99).normal(size=(n, n)) / (2 * n**0.5)
    return posterior(family, np.random.default_rng(seed).normal(size=n), (scale or 1) * root @ root.T, shape)


def test_gaussians_agree_with_the_textbook_formula():
    q, p = random_law(0, "gaussian"), random_law(1, "gaussian")
    precision, gap = np.linalg.inv(p.scatter), q.loc - p.loc
    ratio = precision @ q.scatter
    expected = (gap @ precision @ gap + np.trace(ratio) - np.linalg.slogdet(ratio)[1] - 3) / 2
    assert_allclose([kl_divergence(q, p), gaussian_prior_kl(q, p)], expected, rtol=1e-12)
    assert_allclose(
        kl_divergence(posterior("gaussian", [1e-9], [[1]]), posterior("gaussian", [0], [[1]])), 5e-19
    )


def test_cauchy_laws_agree_with_their_closed_form():
    q, p = posterior("student_t", [3], [[0.25]], 1), posterior("student_t", [-1], [[4]], 1)
    assert_allclose([student_kl(q, p), proportional_kl(q, p)], np.log((2.5**2 + 4**2) / 4), rtol=1e-11)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.sampled_from([1, 2, 3, 8, 100]), st.floats(-1, 8), st.floats(-1, 8), st.floats(-9, 9))
def test_the_student_route_agrees_with_the_proportional_one(n, log_nu_q, log_nu_p, log_scale):
    q = random_law(0, "student_t", n, np.exp(log_nu_q), scale=np.exp(log_scale))
    p = random_law(1, "student_t", n, np.exp(log_nu_p), scale=1)
    assert_allclose(student_kl(q, p), proportional_kl(q, p), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("nu", [0.2, 5, 1e12])
def test_the_student_route_takes_a_gaussian_posterior(nu):
    q, p = random_law(0, "gaussian", scale=0.3), random_law(1, "student_t", shape=nu, scale=1)
    assert_allclose(student_kl(q, p), proportional_kl(q, p), rtol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("n", [1, 2, 200])
def test_the_gaussian_prior_route_agrees_with_the_proportional_one(family, n):
    q, p = random_law(0, family, n, scale=0.5), random_law(1, "gaussian", n, scale=2)
    assert_allclose(gaussian_prior_kl(q, p), proportional_kl(q, p), rtol=1e-9)
    assert kl_divergence(q, q) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_on_the_line_against_plain_quadrature(family):
    q, p = posterior(family, [1], [[0.25]]), posterior("laplace_mixture", [0], [[2]])

    def integrand(w):
        density = 2 * marginal(family, 1).density(2 * (w - 1))
        return density and density * (np.log(density) + abs(w) + np.log(2))

    expected = sum(integrate.quad(integrand, *ends)[0] for ends in [(-np.inf, 0), (0, 1), (1, np.inf)])
    assert_allclose(kl_divergence(q, p), expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("q", "p", "route"),
    [
        (random_law(0, "gaussian"), random_law(1, "gaussian"), "gaussian"),
        (random_law(0, "student_t", shape=2.5), random_law(1, "student_t", shape=9), "student"),
        (random_law(0, "gaussian"), random_law(1, "student_t"), "student"),
        (random_law(0, "logistic_mixture"), random_law(1, "gaussian"), "gaussian_prior"),
        *[
            (random_law(0, a, 2, scale=0.7), random_law(1, b, 2, scale=1), "proportional")
            for a, b in zip(list(FAMILIES)[:-1], list(FAMILIES)[1:], strict=True)
        ],
    ],
)
def test_each_route_agrees_with_draws(q, p, route):
    exact, estimate = kl_divergence(q, p), monte_carlo_kl(q, p)
    assert (exact.route, exact.error) == (route, 0)
    assert abs(exact - estimate) < 4.5 * estimate.error < 0.1 * exact


def test_monte_carlo_is_seeded_and_states_an_honest_error():
    q, p = (
        mixture([0.4, 0.6], [random_law(0, "gaussian"), random_law(1, "student_t")]),
        random_law(2, "student_t"),
    )
    estimates = [kl_divergence(q, p, draws=500, seed=seed) for seed in range(100)]
    assert estimates[0] == kl_divergence(q, p, draws=500)
    assert np.std(estimates) == pytest.approx(np.mean([e.error for e in estimates]), rel=0.25)
    copy = pickle.loads(pickle.dumps(estimates[0]))
    assert (copy, copy.route, copy.error) == (estimates[0], "monte_carlo", estimates[0].error)


@pytest.mark.parametrize("scale", [1, None], ids=["proportional", "general"])
@pytest.mark.parametrize(
    ("family", "shape", "critical"),
    [
        ("gaussian", None, 2),
        ("logistic_generator", None, 2),
        ("laplace_generator", None, 1),
        ("laplace_mixture", None, 1),
        ("logistic_mixture", None, 1),
        ("power_exponential", 3, 6),
    ],
)
def test_divergence_is_infinite_exactly_when_the_moment_is(family, shape, critical, scale):
    p = random_law(1, family, shape=shape, scale=scale)
    at, above = (random_law(0, "student_t", shape=nu, scale=scale) for nu in (critical, critical + 0.05))
    assert kl_divergence(at, p, draws=100) == np.inf
    assert 0 < kl_divergence(above, p, draws=100) < np.inf


def test_a_barely_convergent_tail_is_summed_to_its_end():
    q, p = random_law(0, "student_t", shape=2.01, scale=1), random_law(1, "gaussian", scale=1)
    assert_allclose(proportional_kl(q, p), gaussian_prior_kl(q, p), rtol=1e-9)


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        (("gaussian", 4), stats.multivariate_normal(np.zeros(4)).entropy()),
        (("power_exponential", 1000, 1), 1000 * stats.norm.entropy()),
        (("student_t", 4, 3), stats.multivariate_t(np.zeros(4), df=3).entropy()),
        (("laplace_mixture", 1), stats.laplace(scale=0.5**0.5).entropy()),
        (("logistic_mixture", 1), stats.logistic.entropy()),
        (("laplace_generator", 3), 3 + np.log(8 * np.pi)),
    ],
)
def test_entropy(law, expected):
    assert_allclose(entropy(*law), expected, rtol=1e-11)


@pytest.mark.parametrize(
    ("route", "p", "message"),
    [
        (kl_divergence, random_law(1, "gaussian", 2), "dimension 3.*dimension 2"),
        (kl_divergence, None, "p must come from"),
        (gaussian_kl, random_law(1, "student_t"), "p to be one gaussian"),
        (student_kl, random_law(1, "gaussian"), "p to be one student_t"),
        (proportional_kl, random_law(1, "gaussian"), "proportional"),
    ],
)
def test_a_pair_that_a_route_cannot_take_is_named(route, p, message):
    with pytest.raises(InputError, match=message):
        route(random_law(0, "gaussian"), p)
