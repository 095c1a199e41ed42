"""What the evidence at a case amounts to, and how cases add up to a verdict."""

import math

import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.engine.budget import OWN
from pbverify.engine.judges.arbiter import Arbiter
from pbverify.engine.judges.bounds import splitting
from pbverify.engine.judges.bounds.trials import Setting
from pbverify.engine.judges.points import InequalityJudge
from pbverify.engine.statistics.tally import Tally
from pbverify.sampling import enumeration

COIN, UNIFORM = pv.named_source("bernoulli:p=0.3"), pv.named_source("uniform")


def setting_of(sides, **point):
    return Setting(pv.bound(**point)(sides), point)


def test_the_failing_mass_of_a_sum_adds_up_over_its_batches():
    first, second = (
        Tally.of(np.array([0.5, 2.0]), *[np.array([False, True])] * 2, np.log(masses))
        for masses in ([0.4, 0.1], [0.3, 0.2])
    )
    assert math.exp((first + second).log_failure_mass) == pytest.approx(0.3)


def test_terms_left_out_of_a_sum_count_against_holding_but_never_refute():
    setting = setting_of(lambda: (0, 1), source=COIN, m=1, delta=0.1)
    tally = Tally.of(np.array([0.5, 2.0]), *[np.array([False, True])] * 2, np.log([0.87, 0.08]))
    case = setting.exact_case(tally, math.log(0.05))
    assert case.verdict == "inconclusive"
    assert case.failure_interval == pytest.approx((0.08, 0.13))


def test_strided_terms_carry_the_mass_of_those_that_they_skip():
    sample, log_weights = enumeration.strided_terms(COIN, 10**6, range(295_000, 305_000), 500)
    assert len(sample) <= 500
    assert np.exp(log_weights).sum() == pytest.approx(1)


@pytest.mark.parametrize(("delta", "verdict"), [(0.1, "holds"), (1e-6, "error")])
def test_a_sum_ignores_a_nan_only_if_it_is_far_rarer_than_delta(delta, verdict, judged):
    @pv.bound(source=COIN, m=10, delta=delta)
    def undefined_on_all_heads(sample):  # Their probability is 0.3¹⁰ = 6e-6.
        return np.where(sample.centre[:, 0] == 1, np.nan, 0), 1

    assert judged(undefined_on_all_heads).verdict == verdict


def test_a_claim_with_randomness_of_its_own_is_sampled_even_on_a_coin(judged):
    claim = pv.bound(source=COIN, m=1, delta=0.5)(lambda sample, rng: (rng.random(len(sample)), 0.8))
    (case,) = judged(claim).cases
    assert (case.method, case.verdict) == ("sampled", "holds")
    assert case.failure_interval[0] < 0.2 < case.failure_interval[1]


@pytest.mark.parametrize("seed", range(3))
def test_the_upper_limit_of_a_pilot_run_lies_above_the_true_probability(seed):
    setting = setting_of(lambda sample: (sample.centre[:, 0], 17 / 20), source=UNIFORM, m=20, delta=1e-7)
    rng = np.random.default_rng(seed)
    with np.errstate(divide="ignore"):
        plain = setting.sampled_case(setting.outcomes(rng, UNIFORM.draw(rng, 100, 20)).tally(), 1e-6)
        case = splitting.split(
            rng, Arbiter(setting.claim), setting, plain, alpha=1e-6, values=1e7, estimate=False
        )
    assert (case.method, case.verdict) == ("splitting", "holds")
    assert case.failure_interval[1] > stats.irwinhall(20).sf(17)


def test_one_undecided_named_case_keeps_a_claim_from_holding(judged):
    claim = pv.bound(source=UNIFORM, m=1, delta=pv.choices(0.5, 0.1))
    result = judged(claim(lambda sample: (sample.centre[:, 0], 0.9)))
    assert [case.verdict for case in result.cases] == ["holds", "inconclusive"]
    assert result.verdict == "inconclusive"


def test_a_gap_that_moves_with_the_last_bits_does_not_refute_even_a_costly_claim():
    @pv.costly(100)
    @pv.identity(x=pv.reals(1e8, 1e9))
    def binomial_square(x):
        return (x + 1) ** 2 - x**2 - 2 * x, 1

    judge = InequalityJudge(binomial_square, OWN["quick"], np.random.default_rng(0), 1e-6)
    case = judge.decide({"x": 314_159_265.3589793})
    assert abs(binomial_square(314_159_265.3589793)[0] - 1) > 0.1
    assert (case.verdict, case.lhs) == ("holds", 1)
