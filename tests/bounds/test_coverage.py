"""The bounds against what they promise: how often they fail is summed exactly, on sources that press them."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import pbverify as pv

DELTA = 0.2
VALUES = np.array([0.0, 0.5, 1.0])
LAWS = np.array([law for law in itertools.product(range(21), repeat=3) if sum(law) == 20]) / 20


def statistics(m):
    """Every sample of m losses from `VALUES`, as counts, with its mean, second moment and variance."""
    counts = np.array([(a, b, m - a - b) for a in range(m + 1) for b in range(m + 1 - a)])
    risk, square = counts @ VALUES / m, counts @ VALUES**2 / m
    return counts, risk, square, np.maximum(square - risk**2, 0) * m / (m - 1)


@pytest.mark.parametrize("m", [2, 9, 60])
def test_no_bound_fails_more_often_than_delta_on_three_valued_losses(m):
    (counts, risk, square, variance), b = statistics(m), pv.bounds
    common = risk, 0.0, m, DELTA
    limits = {
        "maurer": b.maurer(*common),
        "catoni": b.catoni(*common, 1.0),
        "time_uniform": b.time_uniform(*common),
        "pac_bayes_bernstein": b.pac_bayes_bernstein(*common, variance),
        "unexpected_bernstein": b.unexpected_bernstein(*common, square),
        "split_kl": b.split_kl(*common, counts[:, 2] / (2 * m)),
        "chernoff": b.chernoff(risk, m, DELTA),
        "hoeffding_bentkus": b.hoeffding_bentkus(risk, m, DELTA),
        "maurer_pontil": b.maurer_pontil(risk, m, DELTA, variance),
        "betting": b.betting(VALUES, DELTA, counts=counts),
    }
    for law in LAWS:
        chances, mean = stats.multinomial.pmf(counts, m, law), law @ VALUES
        limits["bernstein"] = b.bernstein(risk, m, DELTA, law @ (VALUES - mean) ** 2)
        for name, limit in limits.items():
            assert chances @ (limit < mean) <= DELTA, (name, law)


def test_the_binomial_bound_uses_all_of_delta():
    limits = pv.bounds.binomial(np.arange(50), 50, DELTA)
    np.testing.assert_allclose(stats.binom.cdf(np.arange(50), 50, limits), DELTA, rtol=1e-6)
    assert pv.bounds.binomial(38, 1250, 1e-280) == pytest.approx(0.476, abs=5e-4)


@pytest.mark.parametrize("risk", [0.0, 0.004, 0.07, 0.333, 0.9])
def test_hoeffding_bentkus_is_where_the_lesser_tail_bound_is_delta(risk):
    limit, errors = pv.bounds.hoeffding_bentkus(risk, 100, 0.01), np.ceil(round(100 * risk, 9))
    chernoff = np.exp(-100 * stats.entropy([risk, 1 - risk], [limit, 1 - limit]))
    assert 0.01 * (1 - 1e-6) < min(chernoff, np.e * stats.binom.cdf(errors, 100, limit)) <= 0.01


def ever_fails(bound, p, steps=600):
    """The chance that a bound on coin tosses falls below p at some time."""
    alive = np.ones(1)
    for m in range(1, steps + 1):
        alive = np.convolve(alive, [1 - p, p]) * (bound(np.arange(m + 1) / m, m) >= p)
    return 1 - alive.sum()


def test_only_a_time_uniform_bound_survives_optional_stopping():
    assert ever_fails(lambda risk, m: pv.bounds.time_uniform(risk, 0, m, DELTA), 0.6) <= DELTA
    assert ever_fails(lambda risk, m: pv.bounds.chernoff(risk, m, DELTA), 0.6) > DELTA


@pytest.mark.parametrize("m", [1, 2, 3, 10, 1000, 10**7])
def test_the_time_uniform_price_covers_the_regret_of_the_mixture_of_bets(m):
    price = -m * np.log1p(-pv.bounds.time_uniform(0, 0, m, 0.5)) - np.log(2)
    with mp.workdps(40):
        sums = [mp.mpf(m) * share for share in (0, 1e-9, 0.01, 0.3, 0.5)]
        best = [s * mp.log(s / m or 1) + (m - s) * mp.log(1 - s / m) for s in sums]
        regret = max(
            b - mp.log(mp.beta(s + 0.5, m - s + 0.5) / mp.pi) for s, b in zip(sums, best, strict=True)
        )
    assert regret <= price < regret + 0.003


def test_a_single_draw_from_the_most_overfitted_posterior():
    # The posterior is a point mass on the best of k equally bad predictors.
    k, m, p = 50, 200, 0.4
    below = np.arange(m + 1) / m

    def failure(log_ratio):
        one = stats.binom.pmf(np.arange(m + 1), m, p) @ (
            pv.bounds.single_draw(below, log_ratio, m, DELTA) < p
        )
        return 1 - (1 - one) ** k

    assert failure(np.log(k)) <= DELTA < failure(-2.0)


def test_votes_bound_the_vote_once_the_rows_are_many():
    rng, common = np.random.default_rng(0), (0.0, 10**15, DELTA)
    # Cantelli's inequality is an equality when the share that errs is ½ or one lower value.
    chance, low = rng.uniform(0, 1, 200), rng.uniform(0, 0.49, 200)
    risk, square = chance / 2 + (1 - chance) * low, chance / 4 + (1 - chance) * low**2
    np.testing.assert_allclose(pv.bounds.c_bound(risk, *common, 2 * (risk - square)), chance, atol=5e-3)
    assert (pv.bounds.c_bound(risk, *common, 2 * (risk - square)) >= chance).all()
    np.testing.assert_allclose(pv.bounds.first_order(chance / 2, *common), chance, atol=1e-6)
    np.testing.assert_allclose(pv.bounds.tandem(chance / 4, *common), chance, atol=1e-6)


@pytest.mark.parametrize("m", [3, 40, 300])
def test_the_betting_limit_is_where_the_capital_reaches_one_over_delta(m):
    losses = np.random.default_rng(m).beta(0.3, 2, m)
    limit = pv.bounds.betting(losses, 0.05)
    stakes = [0.999 / 2**j for j in range(int(np.ceil(np.log(m) / np.log(4))))]

    def capital(mean):
        return sum(mp.fprod(1 + s * (mean - x) / (1 - mean) for x in losses) for s in stakes) / len(stakes)

    with mp.workdps(40):
        assert capital(mp.mpf(limit) * (1 - 1e-9)) < 20 <= capital(mp.mpf(limit))
    assert pv.bounds.betting(np.sort(losses), 0.05) == pytest.approx(limit, rel=1e-11)


def test_betting_adapts_to_a_small_variance_and_broadcasts():
    losses = np.random.default_rng(0).uniform(0.25, 0.35, (2, 1000))
    limits = pv.bounds.betting(losses, [[0.05], [0.01], [1e-9]])
    assert limits[1, 0] == pytest.approx(pv.bounds.betting(losses[0], 0.01))
    assert (limits[0] < pv.bounds.maurer_pontil(losses.mean(1), 1000, 0.05, losses.var(1, ddof=1))).all()
    assert pv.bounds.betting([1, 1, 1], 0.05) == 1


@pytest.mark.parametrize(
    ("losses", "counts", "message"),
    [
        (0.1, None, "each row"),
        ([], None, "at least one"),
        ([0.1, 1.2], None, "losses must"),
        ([0.1, 0.2], [0.5, 0.5], "counts must be a whole"),
        ([0.1, 0.2], [1, 2, 3], "one entry for each"),
        ([0.1, 0.2], [[1, 2], [1, 3]], "same number"),
    ],
)
def test_bad_losses_are_named(losses, counts, message):
    with pytest.raises(pv.InputError, match=message):
        pv.bounds.betting(losses, 0.05, counts=counts)
