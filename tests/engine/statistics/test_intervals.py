from itertools import product

import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.engine.statistics.intervals import clopper_pearson, positive_mean_floor, unit_mean_interval
from pbverify.engine.statistics.means import RunningMean
from pbverify.engine.statistics.tally import Tally
from pbverify.sampling import enumeration


@pytest.mark.parametrize(("successes", "trials"), [(0, 50), (38, 100), (50, 50), (3, 10**7)])
def test_clopper_pearson_agrees_with_scipy(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(0.9)
    assert clopper_pearson(successes, trials, 0.1) == pytest.approx(expected, rel=1e-4)


def test_langfords_example():
    assert clopper_pearson(38, 100, 0.1) == pytest.approx((0.30, 0.47), abs=0.005)


@pytest.mark.parametrize("p", [0.002, 0.1, 0.5])
def test_a_bounded_mean_is_covered_at_its_level(p):
    count, alpha = 400, 0.05
    means = np.arange(count + 1) / count
    intervals = np.array([unit_mean_interval(mean, mean * (1 - mean), count, alpha) for mean in means])
    missed = (intervals[:, 0] > p) | (intervals[:, 1] < p)
    assert alpha / 100 < stats.binom.pmf(np.arange(count + 1), count, p)[missed].sum() <= alpha


def test_a_small_variance_narrows_the_interval_to_maurer_and_pontils():
    logarithm = np.log(8 / 0.01)
    reach = np.sqrt(2 * 1e-4 * logarithm / 9999) + 7 * logarithm / (3 * 9999)
    assert unit_mean_interval(0.5, 1e-4, 10_000, 0.01) == pytest.approx((0.5 - reach, 0.5 + reach))


def test_the_floor_of_a_positive_mean_is_valid_for_skewed_laws_and_sharp_for_steady_ones():
    rng = np.random.default_rng(0)
    floors = [positive_mean_floor(rng.lognormal(-2, 2, 32), 0.1) for _ in range(300)]
    assert np.mean(np.array(floors) > 1) <= 0.05
    assert 0.55 < positive_mean_floor(np.ones(32), 1e-6) < (2 / 1e-6) ** (-1 / 32)


def test_a_running_mean_does_not_depend_on_the_batches():
    values = np.random.default_rng(0).standard_t(5, (9000, 2))
    whole, pieces = RunningMean(values, None), RunningMean(values[:2000], None)
    for batch in np.split(values[2000:], [50, 3001]):
        pieces.add(batch)
    np.testing.assert_allclose(pieces.mean, values.mean(axis=0))
    np.testing.assert_allclose(pieces.variance, values.var(axis=0))
    np.testing.assert_allclose(pieces.interval(1e-6), whole.interval(1e-6))


def test_an_unbounded_interval_is_wider_than_the_normal_one_but_not_by_much():
    values = np.random.default_rng(0).standard_normal((200_000, 1))
    assert 1.05 < np.ptp(RunningMean(values, None).interval(1e-6)) / (2 * 4.892 / 200_000**0.5) < 1.2


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.standard_cauchy(50_000), lambda rng: rng.random(50_000) < 1e-3]
)
def test_nothing_is_said_of_a_mean_that_few_draws_carry(draw):
    with np.errstate(all="ignore"):
        assert np.isinf(RunningMean(1.0 * draw(np.random.default_rng(0))[:, None], None).interval(1e-6)).all()


@pytest.mark.parametrize(("k", "m"), [(1, 5), (2, 7), (3, 6), (5, 4), (6, 1)])
def test_an_exact_sum_has_every_sample_once_with_its_probability(k, m):
    weights = np.random.default_rng(k).dirichlet(np.ones(k))
    source = pv.finite_source(np.arange(k) / k, weights)
    total = enumeration.term_count(source, m)
    parts = [enumeration.terms(source, m, start, min(start + 4, total)) for start in range(0, total, 4)]
    counts = np.vstack([sample.data for sample, _ in parts])
    assert sorted(map(tuple, counts)) == [each for each in product(range(m + 1), repeat=k) if sum(each) == m]
    np.testing.assert_allclose(
        np.concatenate([w for _, w in parts]), stats.multinomial.logpmf(counts, m, weights), atol=1e-12
    )


@pytest.mark.parametrize(("m", "p"), [(10**6, 0.3), (5000, 1e-3), (10**4, 1 - 1e-9)])
def test_the_counts_left_out_of_a_sum_are_as_unlikely_as_promised(m, p):
    counts = enumeration.likely_counts(pv.finite_source([1, 0], [p, 1 - p]), m, -30)
    assert stats.binom.cdf(counts.start - 1, m, p) + stats.binom.sf(counts.stop - 1, m, p) <= 2 * np.exp(-30)


def test_a_tally_keeps_quantiles_in_bounded_memory():
    ratios = np.random.default_rng(0).lognormal(-1, 0.3, 400_000)
    first, *rest = (Tally.of(part, part > 1, part > 1, None) for part in np.array_split(ratios, 7))
    tally = sum(rest, first)
    assert (tally.trials, tally.failures) == (400_000, np.count_nonzero(ratios > 1))
    assert len(tally.tops) < 6000
    assert tally.upper_quantiles([np.log(0.05)], exact=False) == pytest.approx(
        [np.quantile(ratios, 0.95)], rel=6e-4
    )


def test_a_tail_of_exactly_delta_is_allowed():
    tally = Tally.of(np.array([1.0, 2.0, 3.0, 4.0]), *np.zeros((2, 4), bool), np.log(np.full(4, 0.25)))
    assert tally.upper_quantiles([np.log(0.25), np.log(0.2499)], exact=True) == [3.0, 4.0]
