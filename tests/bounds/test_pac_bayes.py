import math

import jax
import mpmath
import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.bounds import pac_bayes
from pbverify.numerics import binomial


def random_covariance(rng, n):
    factor = rng.standard_normal((n, n + 1))
    return factor @ factor.T


@pytest.mark.parametrize(
    ("risk", "kl_per_row", "certificate"),
    [(0.0951, 0.1383, 0.3155), (0.0742, 0.1856, 0.3275), (0.1531, 0.0810, 0.3304), (0.0235, 0.6857, 0.5516)],
)
def test_langford_seeger_gives_the_certificates_of_perez_ortiz_et_al(risk, kl_per_row, certificate):
    budget = pac_bayes.langford_seeger_budget(60_000 * kl_per_row, 60_000, math.log(0.025))
    assert pv.kl_inverse_upper(risk, budget) == pytest.approx(certificate, abs=1e-4)


def test_langford_seeger_pays_for_two_root_m_over_delta():
    assert pac_bayes.langford_seeger_budget(3.0, 100, math.log(0.05)) == pytest.approx(
        (3 + math.log(400)) / 100
    )


def test_a_known_prior_gives_the_divergence_itself():
    rng = np.random.default_rng(0)
    loc, centre = rng.standard_normal((2, 4))
    covariance, precision = random_covariance(rng, 4), random_covariance(rng, 4)
    exact = pv.kl_divergence(
        pv.posterior("gaussian", loc, covariance),
        pv.posterior("gaussian", 2 * centre, np.linalg.inv(precision)),
    )
    bound = pac_bayes.known_prior(centre, precision, 100, -3.0)
    terms = bound.terms(loc, covariance, 2.0)
    assert bound.kl(loc, covariance, 2.0) == pytest.approx(exact, rel=1e-10)
    assert terms["unknown centre"] == terms["unknown covariance"] == 0


def test_a_union_over_priors_costs_exactly_their_logarithm():
    one, seven = (
        pac_bayes.known_prior(np.zeros(2), np.eye(2), 50, -3.0, priors=count).budget(np.ones(2), np.eye(2))
        for count in (1, 7)
    )
    assert 50 * (seven - one) == pytest.approx(math.log(7))


def test_equation_3_6_is_the_printed_formula_on_a_batch():
    centres, locs = np.random.default_rng(1).uniform(-0.5, 0.5, (2, 6, 3))
    m, delta = 400, 0.05
    reach = np.linalg.norm(locs - centres, axis=1) + (2 + math.sqrt(2 * math.log(2 / delta))) / math.sqrt(m)
    printed = (reach**2 / 2 + math.log(4 * math.sqrt(m) / delta)) / m
    assert pac_bayes.equation_3_6(centres, m, math.log(delta)).budget(locs, np.eye(3)) == pytest.approx(
        printed
    )


def test_jax_differentiates_the_same_lines_even_at_the_prior():
    bound = pac_bayes.KLBound(np.ones(2), np.eye(2), 100, -3.0, 0.3, 0.8, 0.2, 0.1)
    loc, step = np.array([2.0, -1.0]), 1e-6 * np.eye(2)
    with jax.enable_x64(True):
        gradient = jax.jit(jax.grad(bound.kl, argnums=(0, 1)))
        away, at_prior = np.asarray(gradient(loc, np.eye(2))[0]), gradient(np.ones(2), np.eye(2))
    differences = (bound.kl(loc + step, np.eye(2)) - bound.kl(loc - step, np.eye(2))) / 2e-6
    assert away == pytest.approx(differences, rel=1e-6)
    assert not any(np.any(part) for part in at_prior)


@pytest.mark.parametrize(
    ("risk", "divergence", "m"), [(0.1, 5.0, 1000), (0.001, 0.0, 50), (0.45, 30.0, 10**6)]
)
def test_catoni_touches_the_kl_bound_at_its_slope_and_lies_above_it_elsewhere(risk, divergence, m):
    kl_bound = pv.kl_inverse_upper(risk, (divergence + 3) / m)
    best = pac_bayes.catoni_slope(risk, kl_bound)
    below, at, above = (pv.bounds.catoni(risk, divergence, m, np.exp(-3), k * best) for k in (0.8, 1, 1.2))
    assert at < min(below, above)
    assert at == pytest.approx(kl_bound, rel=1e-13, abs=0)


def test_catoni_never_passes_one():
    assert pv.bounds.catoni(0.9, 1e4, 10, 0.05, 0.5) == 1


def test_the_binomial_bound_gives_langfords_example():
    assert binomial.upper_limit(38, 100, 0.05) == pytest.approx(0.47, abs=0.005)


@pytest.mark.parametrize(("errors", "m"), [(0, 1), (0, 500), (7, 40), (39, 40), (300, 5000)])
@pytest.mark.parametrize("delta", [0.5, 0.025, 1e-12])
def test_the_binomial_bound_is_the_exact_limit_rounded_up(errors, m, delta):
    bound = binomial.upper_limit(errors, m, delta)
    with mpmath.workdps(50):
        p = mpmath.mpf(bound)
        tail = sum(mpmath.binomial(m, k) * p**k * (1 - p) ** (m - k) for k in range(errors + 1))
    assert tail <= delta < stats.binom.cdf(errors, m, bound * (1 - 1e-8))


def test_a_classifier_that_always_errs_has_the_bound_one():
    assert binomial.upper_limit(5, 5, 0.05) == 1
