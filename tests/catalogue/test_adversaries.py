"""The adversaries against general-purpose optimisers, which know nothing of their structure."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import pbverify as pv
from pbverify.bounds import pac_bayes
from pbverify.bounds.comparators import KL, LINEAR, SQUARE, catoni, log_moment
from pbverify.catalogue.pac_bayes.adversaries.divergence import worst_divergence
from pbverify.catalogue.pac_bayes.adversaries.finite import worst_finite_posterior
from pbverify.catalogue.pac_bayes.adversaries.linear import gaussian_risks, worst_linear_posterior
from pbverify.sampling.samples import RowSample
from pbverify.theory import repairs

COMPARATORS = pytest.mark.parametrize("comparator", [KL, SQUARE, LINEAR, catoni(2)], ids=lambda c: c.name)
LOG_DELTA = math.log(0.05)


def maximum(function, starts):
    return max(-optimize.minimize(lambda x: -function(x), start, tol=1e-4).fun for start in starts)


def small_kl(q, p):
    return special.rel_entr([q, 1 - q], np.clip([p, 1 - p], 1e-16, 1)).sum()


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


@COMPARATORS
def test_slopes_are_derivatives(comparator):
    point = np.array([0.2, 0.7])
    expected = optimize.approx_fprime(point, lambda x: comparator(*x))
    assert comparator.slopes(*point) == pytest.approx(expected, rel=1e-5)


def test_a_true_risk_that_rounds_to_one_is_not_impossible():
    assert KL(1 - 2**-53, 1.0) < 1e-15


@COMPARATORS
@pytest.mark.parametrize("m", [3, 40])
def test_finite_adversary_is_as_strong_as_bfgs(comparator, m):
    rng, n = np.random.default_rng(m), 5
    source = pv.finite_source(rng.integers(2, size=(9, n)) * 0.9 + 0.05, rng.dirichlet(np.ones(9)))
    prior, sample = rng.dirichlet(np.ones(n)), source.draw(rng, 4, m)
    worst = worst_finite_posterior(sample, 7 * prior, comparator)
    found = m * comparator(worst.empirical_risk, worst.true_risk) - worst.divergence

    for trial, risks in enumerate(sample.centre):

        def gain(q, risks=risks):
            return m * comparator(q @ risks, q @ source.centre) - stats.entropy(q, prior)

        assert gain(worst.masses[:, trial]) == pytest.approx(found[trial], abs=1e-9)
        assert found[trial] > maximum(lambda x: gain(special.softmax(x)), 3 * np.eye(n)) - 0.005


def test_finite_adversary_attains_the_donsker_varadhan_value():
    source, prior = pv.named_source("bernoulli:n=8,p=0.3"), np.arange(1, 9) / 36
    sample = source.draw(np.random.default_rng(0), 200, 50)
    worst = worst_finite_posterior(sample, prior, LINEAR)
    expected = special.logsumexp(50 * (source.centre - sample.centre), b=prior, axis=1)
    assert 50 * (worst.true_risk - worst.empirical_risk) - worst.divergence == pytest.approx(expected)


BOUNDS = {
    "known prior": lambda s: pac_bayes.known_prior(s.source.centre, np.diag([0.5, 3.0]), s.m, LOG_DELTA),
    "(3.6)": lambda s: pac_bayes.equation_3_6(s.centre, s.m, LOG_DELTA),
    "theorem A": lambda s: repairs.theorem_a(s.centre, s.covariance, s.m, LOG_DELTA, ridge=0.1),
    "theorem B": lambda s: repairs.theorem_b(s.atoms, s.weights, s.m, LOG_DELTA, gamma=3.0),
}


@pytest.mark.parametrize("name", BOUNDS)
def test_linear_adversary_is_as_strong_as_bfgs(name):
    rng, n, m, scale = np.random.default_rng(1), 2, 200, 1.5
    source = linear_source(rng, n)
    sample = source.draw(rng, 300, m)
    bound = BOUNDS[name](sample)
    worst = worst_linear_posterior(sample, bound, scale=scale)
    found = m * (worst.kl - worst.budget)

    # The unluckiest samples are the ones that decide a verdict.
    for trial in [*np.argsort(-worst.kl)[:2], 0]:

        def gain(loc, covariance, trial=trial):
            def risk(atoms, weights):
                return weights @ special.ndtr(-atoms @ loc / np.sqrt(np.vecdot(atoms @ covariance, atoms)))

            risks = risk(sample.atoms[trial], sample.weights[trial]), risk(source.atoms, source.weights)
            return m * (small_kl(*risks) - of_trial(bound, trial).budget(loc, covariance, scale))

        assert gain(worst.loc[trial], worst.covariance[trial]) == pytest.approx(found[trial], abs=1e-8)
        assert found[trial] > maximum(lambda x: gain(*unpack(x, n)), rng.standard_normal((4, 5))) - 0.02


def test_linear_adversary_reads_rows_as_it_reads_counts():
    rng = np.random.default_rng(2)
    source = pv.finite_source([[1, 0], [0, 0], [-0.6, 0.8]], [0.5, 0.2, 0.3])
    counts = source.draw(rng, 20, 12)
    rows = RowSample(source, 12, np.array([rng.permutation(source.atoms.repeat(k, 0)) for k in counts.data]))
    bound = pac_bayes.known_prior(source.centre, np.eye(2), 12, LOG_DELTA)
    first, second = (worst_linear_posterior(sample, bound, reshape=False) for sample in (counts, rows))
    assert first.kl - first.budget == pytest.approx(second.kl - second.budget)
    assert np.array_equal(first.covariance[0], np.eye(2))


@pytest.mark.parametrize("name", ["two-class:n=3", "sphere:n=3"])
def test_gaussian_risks_are_the_gibbs_risks(name):
    source, q = pv.named_source(name), pv.posterior("gaussian", [1, -2, 0.5], np.diag([1, 4, 0.2]))
    sample = source.draw(np.random.default_rng(0), 5, 9)
    empirical, true = gaussian_risks(sample, q.loc, q.scatter)
    assert empirical == pytest.approx(sample.gibbs_risk(q))
    assert true == pytest.approx(source.gibbs_risk(q))


def test_a_source_without_exact_risks_is_refused():
    sample = pv.named_source("uniform:n=2").draw(np.random.default_rng(0), 2, 5)
    with pytest.raises(pv.InputError, match="not known exactly"):
        gaussian_risks(sample, np.ones(2), np.eye(2))


@pytest.mark.parametrize(
    ("shrunk", "scale"), [("centre_error", 30.0), ("precision_error", 1.0), ("floor", 3.0)]
)
def test_worst_divergence_breaks_a_weakened_bound_whenever_bfgs_does(shrunk, scale):
    rng, n, gamma = np.random.default_rng(3), 2, 5.0
    source = linear_source(rng, n)
    sample = source.draw(rng, 6, 500)
    precision = np.eye(n) + gamma * (source.covariance + np.outer(source.centre, source.centre))
    centre = np.linalg.solve(precision, source.centre)
    sound = repairs.theorem_b(sample.atoms, sample.weights, 500, LOG_DELTA, gamma=gamma)
    weakened = sound._replace(**{shrunk: 1.0 if shrunk == "floor" else 0.0})
    prior = pac_bayes.known_prior(centre, precision, 500, LOG_DELTA)

    assert np.less(*worst_divergence(sound, centre, precision, scale=scale)).all()
    broken = np.greater(*worst_divergence(weakened, centre, precision, scale=scale))
    assert broken.any()
    for trial in np.flatnonzero(~broken):

        def excess(x, trial=trial):
            return prior.kl(*unpack(x, n), scale) - of_trial(weakened, trial).kl(*unpack(x, n), scale)

        assert maximum(excess, rng.standard_normal((2, 5))) < 0
