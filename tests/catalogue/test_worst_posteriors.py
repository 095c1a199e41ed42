"""The risks, the moments and the worst Gaussian, against routes that know nothing of their structure."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import pbverify as pv
from pbverify.bounds import pac_bayes
from pbverify.catalogue.pac_bayes.comparators import KL, LINEAR, catoni, log_moment
from pbverify.catalogue.pac_bayes.linear import against, losses
from pbverify.catalogue.pac_bayes.worst_gaussian import worst_divergence

LOG_DELTA = math.log(0.05)


def maximum(function, starts):
    return max(-optimize.minimize(lambda x: -function(x), start, tol=1e-4).fun for start in starts)


def linear_source(rng, n, atoms=6):
    rows = rng.standard_normal((atoms, n)) + 0.5
    return pv.finite_source(rows / np.linalg.norm(rows, axis=1).max(), rng.dirichlet(np.full(atoms, 2)))


def unpack(x, n):
    root = np.diag(np.exp(np.clip(x[n : 2 * n], -8, 8)))
    root[np.tril_indices(n, -1)] = x[2 * n :]
    return x[:n], root @ root.T


def of_trial(bound, trial):
    batched = {
        "centre": 2,
        "precision_root": 3,
        "centre_error": 1,
        "floor": 1,
        "precision_error": 1,
        "offset": 1,
    }
    fields = bound._asdict()
    return bound._replace(
        **{k: fields[k][trial] for k, ndim in batched.items() if np.ndim(fields[k]) == ndim}
    )


@pytest.mark.parametrize("m", [1, 7, 300])
def test_moments_match_their_closed_forms(m):
    drop = 1 - 1 / math.e
    r = 1 / drop - 1
    assert log_moment(LINEAR, m) == pytest.approx(m * (r + math.log(1 - drop * r)), rel=1e-8)
    assert log_moment(catoni(3), m) == pytest.approx(0, abs=1e-10)
    assert log_moment(KL, m) == pytest.approx(math.log(pv.kl_moment(m)))


def test_moment_of_a_plain_function_matches_a_fine_grid():
    def skewed(q, p):
        return np.maximum(p - 2 * q, 0) ** 2

    k, r = np.arange(21), np.linspace(0, 1, 20_001)[:, None]
    expected = (stats.binom.pmf(k, 20, r) * np.exp(20 * skewed(k / 20, r))).sum(axis=1).max()
    assert log_moment(skewed, 20) == pytest.approx(math.log(expected), abs=1e-7)


def test_a_true_risk_that_rounds_to_one_is_not_impossible():
    assert KL(1 - 2**-53, 1.0) < 1e-15


def test_losses_give_the_gibbs_risks():
    source, q = pv.named_source("two-class:n=3"), pv.posterior("gaussian", [1, -2, 0.5], np.diag([1, 4, 0.2]))
    sample, loss = source.draw(np.random.default_rng(0), 5, 9), losses(q.loc, q.scatter)
    assert sample.mean(loss) == pytest.approx(sample.gibbs_risk(q))
    assert source.mean(loss) == pytest.approx(source.gibbs_risk(q))


def test_a_posterior_is_given_where_the_prior_is_standard():
    sample, shift = pv.named_source("two-class:n=2").draw(np.random.default_rng(0), 1, 9), np.array([1.0, -2])
    bound = pac_bayes.known_prior(np.ones(2), np.array([[2, 1], [1, 3.0]]), 9, LOG_DELTA)
    assert 9 * against(sample, bound, shift, np.eye(2), 4.0)[1] == pytest.approx(2.5 + math.log(6 / 0.05))


@pytest.mark.parametrize(
    ("shrunk", "scale"), [("centre_error", 30.0), ("precision_error", 1.0), ("floor", 3.0)]
)
def test_worst_divergence_breaks_a_weakened_bound_whenever_bfgs_does(shrunk, scale):
    rng, n, gamma = np.random.default_rng(3), 2, 5.0
    source = linear_source(rng, n)
    sample = source.draw(rng, 6, 500)
    precision = np.eye(n) + gamma * (source.covariance + np.outer(source.centre, source.centre))
    centre = np.linalg.solve(precision, source.centre)
    sound = pv.theorem_b(sample.atoms, sample.weights, 500, LOG_DELTA, gamma=gamma)
    weakened = sound._replace(**{shrunk: 1.0 if shrunk == "floor" else 0.0})
    prior = pac_bayes.known_prior(centre, precision, 500, LOG_DELTA)

    assert np.less(*worst_divergence(sound, centre, precision, scale=scale)).all()
    broken = np.greater(*worst_divergence(weakened, centre, precision, scale=scale))
    assert broken.any()
    for trial in np.flatnonzero(~broken):

        def excess(x, trial=trial):
            return prior.kl(*unpack(x, n), scale) - of_trial(weakened, trial).kl(*unpack(x, n), scale)

        assert maximum(excess, rng.standard_normal((2, 5))) < 0
