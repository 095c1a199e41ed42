"""Slips in how a claim is coded must not pass for facts about its mathematics."""

import numpy as np
import pytest
from scipy import stats

import pbverify as pv

UNIFORM, NORMAL = pv.named_source("uniform"), pv.posterior("gaussian", [0.5], [[1.0]])
LEVELS = {"m": pv.integers(1, 20), "delta": 0.1}


@pytest.mark.parametrize("source", [UNIFORM, pv.loss_sources(1)])
def test_one_draw_shared_by_a_batch_is_an_error(source, judged):
    claim = pv.bound(source=source, **LEVELS)(lambda sample, rng: (sample.centre[:, 0] + rng.normal(), 1))
    result = judged(claim, cost=1)
    assert (result.verdict, "shares one random draw" in result.reason) == ("error", True)


def test_a_sampler_with_a_fixed_seed_is_an_error(judged):
    claim = pv.expectation(sampler=lambda draws: np.random.default_rng(0).random(draws), range=(0, 1))
    result = judged(claim(lambda w: (w, 0.4)))
    assert (result.verdict, "same draws" in result.reason) == ("error", True)


def test_a_source_with_a_fixed_seed_is_refused():
    with pytest.raises(pv.InputError, match="same rows"):
        pv.sampled_source(
            lambda rng, count: np.random.default_rng(0).random(count), centre=0.5, covariance=1 / 12
        )


def test_a_random_inequality_is_an_error(judged):
    rng = np.random.default_rng(0)
    result = judged(pv.inequality(x=pv.reals(0, 1))(lambda x: (1 + rng.random(), x)))
    assert (result.verdict, "different values" in result.reason) == ("error", True)


def test_a_count_that_rounds_down_does_not_refute_the_test_set_bound(judged):
    @pv.bound(source=pv.named_source("bernoulli:p=0.3"), m=pv.integers(1, 120), delta=pv.choices(0.4, 0.05))
    def binomial_tail(sample, source, m, delta):
        return delta, stats.binom.cdf(m * sample.centre[:, 0], m, source.centre[0])

    assert judged(binomial_tail, cost=1).verdict == "holds"


def test_overflow_does_not_refute_a_bound(judged):
    @pv.bound(source=pv.named_source("bernoulli:p=0.9"), m=pv.integers(1, 1000), delta=0.1)
    def overflowing(sample, m):
        return np.log(np.exp(m * sample.centre[:, 0])) / m, 1.5

    assert judged(overflowing).verdict == "holds"


def test_a_costly_claim_is_still_probed_for_rounding(judged):
    claim = pv.identity(x=pv.reals(1e-12, 1, log=True))(lambda x: ((np.exp(x) - 1) / x, np.expm1(x) / x))
    assert judged(claim, cost=200).verdict == "holds"


def test_a_large_entry_does_not_hide_a_small_one(judged):
    assert judged(pv.inequality(x=pv.reals(0, 1))(lambda: ([0, 2], [1e12, 1]))).verdict == "refuted"


def test_a_side_that_is_infinite_on_half_the_space_refutes(judged):
    claim = pv.inequality(x=pv.reals(0, 1))(lambda x: (pv.binary_kl(0.5, max(x - 0.5, 0)), 1000))
    assert judged(claim).verdict == "refuted"


@pytest.mark.parametrize(("limits", "verdict"), [((-1, 1), "refuted"), ((-1, np.inf), "inconclusive")])
def test_an_infinite_closed_form_never_holds(limits, verdict, judged):
    assert (
        judged(pv.expectation(posterior=NORMAL, range=limits)(lambda w: (np.sign(w[:, 0]), np.inf))).verdict
        == verdict
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"m": 5, "cases": [{"delta": 0}]}, "δ in (0, 1]"), ({"m": pv.integers(10**8, 10**9)}, "memory limit")],
)
def test_a_point_that_cannot_be_judged_is_an_error(options, cause, judged):
    result = judged(pv.bound(source=UNIFORM, delta=0.1, **options)(lambda sample: (sample.centre[:, 0], 2)))
    assert (result.verdict, cause in result.reason) == ("error", True)


def test_a_small_space_of_costly_points_is_searched_and_not_exhausted(judged):
    claim = pv.bound(source=UNIFORM, m=pv.integers(1, 2000), delta=0.1)(
        lambda sample: (sample.centre[:, 0], 2)
    )
    assert judged(claim).evaluations < 500


def test_a_named_case_outside_the_spaces_refutes(judged):
    assert judged(pv.inequality(x=pv.reals(0, 1), cases=[{"x": 2}])(lambda x: (x * x, x))).witness.point == {
        "x": 2
    }


def test_a_claim_that_is_in_no_file_can_be_replayed(judged):
    claim = pv.inequality(x=pv.reals(0, 1))(lambda x: (x, x * x))
    run = pv.replay(pv.check(claim, effort="quick"), claims=[claim])
    assert (run.exit_status, claim.id in run, run[claim.id].verdict) == (0, True, "refuted")
