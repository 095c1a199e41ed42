"""The binomial limits against sums of binomial terms, and against mpmath's incomplete beta function."""

import mpmath as mp
import numpy as np
import pytest
from scipy import special

from pbverify.engine.statistics.intervals import clopper_pearson
from pbverify.numerics.binomial import lower_limit, upper_limit

TIGHT = 1e-9


def at_most(k, n, p):
    """P(Binomial(n, p) ≤ k), summed downwards from k, or its continuation to a fractional k."""
    if p <= 0 or p >= 1:
        return int(p <= 0)
    if k % 1:
        return mp.betainc(n - mp.mpf(k), k + 1, 0, 1 - p, regularized=True)
    total = term = mp.binomial(n, k) * p**k * (1 - p) ** (n - k)
    while k > 0 and term > total * 1e-20:
        term *= k * (1 - p) / ((n - k + 1) * p)
        total, k = total + term, k - 1
    return total


def assert_safe_and_tight(k, n, alpha):
    upper, lower = mp.mpf(upper_limit(k, n, alpha)), mp.mpf(lower_limit(k, n, alpha))
    with mp.workdps(40 if lower > 1e-15 or k == 0 else 360):
        if k < n:
            assert at_most(k, n, upper) <= alpha <= at_most(k, n, upper * (1 - TIGHT))
        if k > 0:
            assert (
                at_most(n - k, n, 1 - lower) <= alpha <= at_most(n - k, n, 1 - lower * (1 + TIGHT) - 3e-308)
            )


def test_the_limits_that_scipys_inverses_miss():
    assert clopper_pearson(1000, 2 * 10**8, 1e-6)[0] == pytest.approx(4.26e-6, rel=2e-3)
    assert upper_limit(38, 1250, 1e-280) == pytest.approx(0.476, abs=5e-4)


@pytest.mark.parametrize("k", [999, 1000, 1001])
@pytest.mark.parametrize("n", [2000, 10**6, 2 * 10**8, 653_939_164_619])
@pytest.mark.parametrize("alpha", [0.3, 5e-7, 1e-150])
def test_counts_near_a_thousand(k, n, alpha):
    assert_safe_and_tight(k, n, alpha)
    assert_safe_and_tight(n - k, n, alpha)


@pytest.mark.parametrize("k", [1, 3, 20])
@pytest.mark.parametrize("n", [242_112_698, 1_937_795_491])
@pytest.mark.parametrize("alpha", [0.86, 0.5, 0.01])
def test_few_successes_in_many_trials(k, n, alpha):
    assert_safe_and_tight(k, n, alpha)


def test_all_scales():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n = int(10 ** rng.uniform(0, rng.choice([4, 12])))
        k = min(n, int(10 ** rng.uniform(0, 3.5)) - 1)
        alpha = 0.5 * 10 ** -rng.uniform(0, rng.choice([3, 30, 320]))
        assert_safe_and_tight(k if rng.random() < 0.5 else n - k, n, alpha)


@pytest.mark.parametrize(("k", "n"), [(0.25, 10), (9.75, 10), (37.5, 1250), (0.5, 1), (2**-10, 300)])
@pytest.mark.parametrize("alpha", [0.9, 0.05, 1e-20, 1e-200])
def test_fractional_counts(k, n, alpha):
    assert_safe_and_tight(k, n, alpha)


@pytest.mark.parametrize("guess", [np.nan, 0.0, 1.0, 1e-3, 0.9])
def test_the_first_guess_does_not_matter(guess, monkeypatch):
    for inverse in "betaincinv", "betainccinv":
        monkeypatch.setattr(special, inverse, lambda *_: guess)
    assert_safe_and_tight(38, 100, 0.05)


def test_the_ends():
    assert (lower_limit(0, 5, 0.05), upper_limit(5, 5, 0.05)) == (0, 1)
    assert (lower_limit(2, 5, 0.0), upper_limit(2, 5, 0.0)) == (0, 1)
