"""The adversary against Donsker and Varadhan: max over q of q·f − KL(q‖π) is ln Σ π exp(f)."""

import numpy as np
import pytest
from scipy.special import logsumexp

import pbverify as pv
from pbverify.engine import adversary
from pbverify.engine.judges.experiment import STAGES, Experiment

NATS, SHARE, TRIALS = 1e-3, 0.99, 400


def largest(gap, n):
    """The gap at the posterior found, after all the stages."""
    moves, found = {"q": pv.simplex(n).moves({})}, None

    def gain(coordinates):
        return np.fmax(gap(moves["q"].decode(coordinates["q"])), -np.inf)

    with np.errstate(all="ignore"):
        for steps in (0, *(steps for steps, _ in STAGES)):
            found = adversary.worst(gain, moves, TRIALS, steps, found)
    return gain(found)


def problems(n):
    """Scores of all sizes, and priors of which some are lopsided and some leave a hypothesis out."""
    rng = np.random.default_rng(n)
    scores = rng.normal(size=(TRIALS, n)) * 10 ** rng.uniform(-1, 1, (TRIALS, 1))
    priors = rng.gamma(rng.choice([0.3, 2], (TRIALS, 1)), size=(TRIALS, n))
    priors[::5, 0] = 0
    return scores, priors / priors.sum(axis=1, keepdims=True)


def assert_near(found, exact):
    assert np.mean(exact - found < NATS) >= SHARE
    assert (found - exact).max() < NATS / 10


@pytest.mark.parametrize("n", [2, 3, 7, 20])
def test_a_linear_gap_reaches_the_closed_form(n):
    scores, priors = problems(n)
    found = largest(lambda q: np.vecdot(q, scores) - pv.kl(q, priors), n)
    assert_near(found, logsumexp(scores, b=priors, axis=1))


@pytest.mark.parametrize("n", [2, 3, 7, 20])
def test_a_squared_gap_reaches_the_best_closed_form_of_its_tangents(n):
    """x²/2 is the largest of tx − t²/2. The gap has a peak for each sign of t."""
    scores, priors = problems(n)
    scores = np.tanh(scores / 3) * 3
    found = largest(lambda q: np.vecdot(q, scores) ** 2 / 2 - pv.kl(q, priors), n)
    tangents = [np.log(np.vecdot(priors, np.exp(t * scores))) - t**2 / 2 for t in np.linspace(-3, 3, 601)]
    assert_near(found, np.max(tangents, axis=0))


@pytest.mark.parametrize("n", [4, 12, 40])
@pytest.mark.parametrize("lopsided", [False, True])
def test_a_sample_that_fails_only_on_a_spread_posterior_is_not_screened_out(n, lopsided):
    """Half of the hypotheses are copies of one, so that a vertex pays far more divergence than it needs to."""

    @pv.bound(
        source=pv.loss_sources(n), q=pv.every(pv.simplex(n)), m=pv.integers(1, 99), delta=pv.reals(0.1, 0.5)
    )
    def claim(sample, source, q, m, delta):
        return 10 * np.vecdot(q, source.centre - sample.centre), pv.kl(q, prior) + np.log(1 / delta)

    copies, rng = np.arange(n) % 2, np.random.default_rng(0)
    prior = np.where(copies, 1, 1e-3 if lopsided else 1)
    prior = prior / prior.sum()
    source = pv.finite_source([copies, 1 - copies])
    experiment = Experiment(claim, {"source": source, "m": 99, "delta": 0.5})
    sample = experiment.draw(rng, 2_000)
    with np.errstate(all="ignore"):
        table = experiment.table(rng, sample)
    fails = logsumexp(10 * (source.centre - sample.centre), b=prior, axis=1) > np.log(2)
    assert fails.any()
    np.testing.assert_array_equal(table.lhs[:, 0] > table.rhs[:, 0], fails)
