"""A counterexample to each twin of `examples/theorems`, summed exactly in plain NumPy and SciPy.

Nothing here imports pbverify. Each function is named for a theorem, and returns its twin's failure probability
and δ, or the twin's two means. Each point lies in the twin's spaces. A claim about every posterior fails where
one posterior does, so one is enough: a prior on a single hypothesis, with q on it too, makes KL(q‖π) = 0.
"""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

FOLDER = Path(__file__).parents[2] / "examples" / "theorems"
#: The first number must pass the second by this factor, which is far beyond rounding.
MARGIN = 1.02
COUNTEREXAMPLES = {}


def counterexample(function):
    COUNTEREXAMPLES[function.__name__] = function
    return function


def coin(m, p):
    """Every empirical risk of one hypothesis with the true risk p, and its probability."""
    errors = np.arange(m + 1)
    return errors / m, stats.binom.pmf(errors, m, p)


def one_is_right(n, m):
    """All samples (nᵐ, m, n), equally likely, when on each row exactly one hypothesis is right."""
    return 1 - np.eye(n)[list(itertools.product(range(n), repeat=m))]


def binary_kl(q, p):
    return special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)


def catoni_gap(empirical, true, c):
    return -np.log(1 - (1 - np.exp(-c)) * true) - c * empirical


def chance_of_ever(fails, m, p=0.5):
    """That `fails(heads, t)` at some time t ≤ m, for a coin that shows heads with probability p."""
    surviving = np.ones(1)
    for t in range(1, m + 1):
        surviving = np.convolve(surviving, [1 - p, p]) * ~fails(np.arange(t + 1), t)
    return 1 - surviving.sum()


@counterexample
def kl(m=2, p=0.5, delta=0.3):
    risks, chances = coin(m, p)
    return chances @ (binary_kl(risks, p) > np.log(1 / delta) / m), delta


@counterexample
def catoni(n=6, m=2, c=10, delta=0.15):
    """A uniform prior, and q on the hypothesis that did best."""
    best = one_is_right(n, m).mean(axis=1).min(axis=1)
    return np.mean(catoni_gap(best, 1 - 1 / n, c) > (0.9 * np.log(n) + np.log(1 / delta)) / m), delta


@counterexample
def pac_bayes_lambda(m=500, p=0.2, lam=0.9, delta=1e-3):
    risks, chances = coin(m, p)
    return chances @ ((1 - lam / 8) * p > risks + np.log(2 * np.sqrt(m) / delta) / (lam * m)), delta


@counterexample
def empirical_bernstein(m=500, p=0.06, eta=1, delta=1e-6):
    risks, chances = coin(m, p)
    variance = risks * (1 - risks) * m / (m - 1)
    return chances @ (p - risks > (np.e - 2) * eta * variance + np.log(2 / delta) / (m * eta)), delta


@counterexample
def unexpected_bernstein(m=500, p=0.2, eta=0.5, delta=1e-6):
    """A loss of 0 or 1 is its own square."""
    risks, chances = coin(m, p)
    return chances @ (eta * (p - risks) > eta**2 / 3 * risks + np.log(1 / delta) / m), delta


@counterexample
def split_kl(m=2, p=0.5, delta=0.1):
    """For a loss of 0 or 1 the part above is the risk. The limit that it would need is compared through kl."""
    above, chances = coin(m, p)
    needed, budget = np.minimum(2 * p - 1 + (1 - above), 1), np.log(4 * np.sqrt(m) / delta) / m
    return chances @ ((needed > above) & (binary_kl(above, needed) > budget)), delta


@counterexample
def tandem(m=500, delta=0.3):
    """One voter always errs and one never does. With equal weights the vote errs, and both err 1/4 of the time."""
    return float(binary_kl(1 / 4, 1 / 3) > np.log(2 * np.sqrt(m) / delta) / m), delta


@counterexample
def learnt_prior(n=6, m=2, c=10, beta=100, delta=0.05):
    """The posterior is the learnt prior itself."""
    rows = one_is_right(n, m)
    q = special.softmax(-beta * rows[:, : m // 2].mean(axis=1), axis=1)
    empirical = (q * rows.mean(axis=1)).sum(axis=1)
    return np.mean(catoni_gap(empirical, 1 - 1 / n, c) > np.log(1 / delta) / m), delta


@counterexample
def single_draw(n=6, m=2, c=10, beta=100, delta=0.1):
    risks = one_is_right(n, m).mean(axis=1)
    q = special.softmax(-beta * risks, axis=1)
    fails = catoni_gap(risks, 1 - 1 / n, c) > (np.log(q * n) / 2 + np.log(1 / delta)) / m
    return (q * fails).sum(axis=1).mean(), delta


@counterexample
def ville(m=100, p=0.99, lam=1, delta=0.34):
    def fails(ones, t):
        return (1 + lam * (1 - p)) ** ones * (1 - lam * p) ** (t - ones) > 0.9 / delta

    return chance_of_ever(fails, m, p), delta


@counterexample
def stitched(m=300, delta=0.2):
    """Fair steps of ±1."""
    return chance_of_ever(lambda ups, t: 2 * ups - t > np.sqrt(2 * t * np.log(1 / delta)), m), delta


@counterexample
def betting(m=12, delta=0.3):
    """Every sequence of tosses of a fair coin."""
    excess = np.array(list(itertools.product((-0.5, 0.5), repeat=m)))
    bets = np.clip(4 * excess.cumsum(axis=1) / np.arange(1, m + 1), -0.5, 0.5)
    return np.mean((1 + bets * excess).cumprod(axis=1).max(axis=1) > 1 / delta), delta


@counterexample
def anytime_pac_bayes(m=100, p=0.6, delta=0.5):
    return chance_of_ever(
        lambda errors, t: p - errors / t > np.sqrt(np.log(1 / delta) / (2 * t)), m, p
    ), delta


@counterexample
def azuma(m=500, delta=0.2):
    """Fair steps of ±1, until the sum is 1.8 times the root of the rounds played. Stopping is failing."""
    level = 1.8
    assert level > np.sqrt(2 * np.log(1 / delta))
    return chance_of_ever(lambda ups, t: 2 * ups - t >= level * np.sqrt(t), m), delta


@counterexample
def freedman(m=500, delta=0.4):
    """Fair steps of ±1, whose summed variances are t."""
    level = np.log(1 / delta)
    return chance_of_ever(lambda ups, t: 2 * ups - t > np.sqrt(2 * t * level) + level / 3, m), delta


@counterexample
def markov_hoeffding(m=500, lam=0.8, delta=1e-6):
    """Two equally likely states, with losses 0 and 1. The recursion is over the state and the total loss."""
    transition = lam * np.eye(2) + (1 - lam) / 2
    law = np.zeros((2, m + 1))
    law[:, 0] = 1 / 2
    for _ in range(m):
        law = transition @ law
        law[1] = np.roll(law[1], 1)
    fails = np.arange(m + 1) / m - 1 / 2 > np.sqrt(np.log(1 / delta) / ((1 - lam) * 2 * m))
    return law.sum(axis=0) @ fails, delta


@counterexample
def median_of_means(m=120, p=1e-5, delta=1e-6):
    """A row is 0, or with probability p so large that the variance is 1."""
    shares, chances = coin(m, p)
    size = m // np.ceil(8 * np.log(1 / delta))
    return chances @ (abs(shares - p) / np.sqrt(p * (1 - p)) > 2 / np.sqrt(size)), delta


@counterexample
def xu_raginsky(n=2, m=1, beta=0.1):
    risks = one_is_right(n, m).mean(axis=1)
    q = special.softmax(-beta * risks, axis=1)
    information = special.rel_entr(q, q.mean(axis=0)).sum(axis=1).mean()
    return (q * (1 - 1 / n - risks)).sum(axis=1).mean(), np.sqrt(information / (2.1 * m))


@counterexample
def maximal(n=4, m=1):
    return (1 - 1 / n - one_is_right(n, m).mean(axis=1)).max(axis=1).mean(), np.sqrt(np.log(n) / (3 * m))


@counterexample
def conformal_coverage(m=4, delta=0.1):
    """Scores are uniform on five values."""
    scores = np.array(list(itertools.product(np.linspace(0, 1, 5), repeat=m)))
    quantile = np.sort(scores[:, :-1])[:, int(np.ceil((1 - delta) * (m - 1))) - 1]
    return np.mean(scores[:, -1] > quantile), delta


@counterexample
def conformal_risk_control(m=2, p=0.95, alpha=0.8):
    """One threshold, with a loss of 0 or 1. If the others' total is not allowed, the loss is 0."""
    return p * stats.binom.cdf(alpha * m - 1 / 2, m - 1, p), alpha


@pytest.mark.parametrize("name", COUNTEREXAMPLES)
def test_the_twin_is_false(name):
    found, claimed = COUNTEREXAMPLES[name]()
    assert found > MARGIN * claimed


def test_every_twin_has_a_counterexample():
    texts = (path.read_text(encoding="utf-8") for path in FOLDER.glob("*.py"))
    assert {name for text in texts for name in re.findall(r"def (\w+)_twin\(", text)} == set(COUNTEREXAMPLES)
