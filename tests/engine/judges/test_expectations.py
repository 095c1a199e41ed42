import numpy as np
import pytest
from scipy import special

import pbverify as pv

NORMAL = pv.posterior("gaussian", [0.5], [[1.0]])
SIGN_MEAN = special.erf(0.5 / np.sqrt(2))


def sign_claim(error, **options):
    return pv.expectation(posterior=NORMAL, **options)(lambda w: (np.sign(w[:, 0]), SIGN_MEAN + error))


@pytest.mark.parametrize(
    ("options", "guarantee"), [({"range": (-1, 1)}, "finite-sample"), ({}, "asymptotic")]
)
def test_an_error_beyond_the_stated_resolution_is_caught(options, guarantee, judged):
    result = judged(sign_claim(0, **options), cost=1)
    (case,) = result.cases
    assert (result.verdict, result.guarantee) == ("holds", guarantee)
    assert 0.015 < result.resolution < 0.035
    assert case.ess == pytest.approx(case.draws, rel=0.15)
    assert case.mcse == pytest.approx(np.sqrt((1 - SIGN_MEAN**2) / case.draws), rel=0.1)
    for sign in (1, -1):
        assert judged(sign_claim(sign * 1.01 * result.resolution, **options), cost=1).verdict == "refuted"


def test_one_wrong_entry_refutes(judged):
    claim = pv.expectation(posterior=NORMAL)(lambda w: (w ** np.arange(1, 3), [0.5, 1.0]))
    assert judged(claim).witness.case.estimate == pytest.approx(1.25, abs=0.1)


def test_w_follows_the_posteriors_whole_scatter(judged):
    @pv.expectation(posterior=pv.posteriors("gaussian", 2))
    def cross_moment(w, posterior):
        return (w - posterior.loc).prod(axis=1), posterior.scatter[0, 1]

    result = judged(cross_moment)
    assert (result.verdict, result.nans) == ("holds", 0)


def test_a_mean_that_few_draws_carry_is_inconclusive(judged):
    result = judged(pv.expectation(posterior=NORMAL)(lambda w: (np.maximum(w[:, 0] - 9, 0), 0.5)))
    assert (result.verdict, "`range`" in result.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda w: (w[:, 0], 0.5), "outside its `range`"),
        (lambda w: (np.sign(w).mean(), 0.5), "shapes"),
        (lambda w: (np.sign(w[:, 0]), np.zeros(3)), "shapes"),
        (lambda w: (np.sign(w[:, 0]), np.nan), "NaN"),
    ],
)
def test_a_fault_is_an_error(function, cause, judged):
    result = judged(pv.expectation(posterior=NORMAL, range=(-1, 1))(function))
    assert (result.verdict, cause in result.reason) == ("error", True)


@pytest.mark.parametrize(("expected", "verdict"), [(2, "holds"), (2.2, "refuted")])
def test_a_sampler_may_supply_the_draws(expected, verdict, judged):
    claim = pv.expectation(scale=2.0, sampler=lambda rng, draws, scale: rng.exponential(scale, draws))
    assert judged(claim(lambda w: (w, expected)), cost=1).verdict == verdict


def chains(offsets=0.0, divergences=0, repeats=1):
    def sampler(rng):
        draws = rng.standard_normal((4, 4000 // repeats, 1)).repeat(repeats, axis=1)
        return pv.Chains(draws + np.reshape(offsets, (-1, 1, 1)), divergences)

    return sampler


@pytest.mark.parametrize(
    ("sampler", "expected", "verdict"),
    [
        (chains(), 0, "holds"),
        (chains(), 1, "refuted"),
        (chains(offsets=[0, 0, 0, 1]), 5, "inconclusive"),
        (chains(divergences=1), 5, "inconclusive"),
        (chains(repeats=100), 5, "inconclusive"),
    ],
)
def test_chains_are_judged_only_once_they_have_converged(sampler, expected, verdict, judged):
    result = judged(pv.expectation(sampler=sampler)(lambda w: (w[:, 0], expected)))
    assert (result.verdict, result.guarantee) == (verdict, "asymptotic")
    assert np.sum(result.cases[0].ranks) == 16_000
    assert ("not converged" in result.reason) == (verdict == "inconclusive")


def test_autocorrelation_widens_the_interval(judged):
    quick, slow = (judged(pv.expectation(sampler=chains(repeats=k))(lambda w: (w[:, 0], 0))) for k in (1, 8))
    assert slow.cases[0].resolution > 2 * quick.cases[0].resolution
