"""Classical inequalities, each with a subtly false twin. The search was not tuned on this folder."""

import numpy as np
from scipy import special

import pbverify as pv

COIN = {"p": pv.reals(1e-6, 0.49), "t": pv.reals(-30, 30)}


def log_mgf(p, t):
    return np.log1p(p * np.expm1(t)) - p * t


@pv.inequality(**COIN)
def kearns_saul(p, t):
    r"""For a coin $X$ of bias $p$, $\ln E e^{t(X - p)} \le (1 - 2p) t^2 / (4 \ln((1 - p)/p))$."""
    return log_mgf(p, t), (1 - 2 * p) * t**2 / (4 * special.logit(1 - p))


@pv.inequality(**COIN, expect="refuted")
def kearns_saul_twin(p, t):
    """With 4.02 for 4. It fails along the curve t = 2 ln((1 − p)/p)."""
    return log_mgf(p, t), (1 - 2 * p) * t**2 / (4.02 * special.logit(1 - p))


CYCLE = {"n": pv.integers(10, 30), "x": pv.vectors("n")}


def roughness(x):
    return np.mean((x - np.roll(x, 1)) ** 2)


@pv.inequality(**CYCLE)
def wirtinger(n, x):
    r"""On a cycle, the mean squared step is at least $4 \sin^2(\pi/n)$ times the variance (Fan, Taussky and Todd)."""
    return 4 * np.sin(np.pi / n) ** 2 * x.var(), roughness(x)


@pv.inequality(**CYCLE, expect="refuted")
def wirtinger_twin(n, x):
    """With the circle's constant (2π/n)². It fails for one period of a sine."""
    return (2 * np.pi / n) ** 2 * x.var(), roughness(x)


TWO_LAWS = {
    "n": pv.integers(2, 8),
    "a": pv.vectors("n", 0, 1),
    "b": pv.vectors("n", 0, 1),
    "given": lambda a, b: a.any() and b.any(),
}


def entropy_gap_and_distance(a, b):
    p, q = a / a.sum(), b / b.sum()
    return abs(special.entr(p).sum() - special.entr(q).sum()), min(np.abs(p - q).sum() / 2, 1)


@pv.inequality(**TWO_LAWS)
def fannes_audenaert(n, a, b):
    r"""$|H(p) - H(q)| \le T \ln(n - 1) + h(T)$, for laws on $n$ points at total variation distance $T$."""
    gap, distance = entropy_gap_and_distance(a, b)
    return gap, distance * np.log(n - 1) + special.entr(distance) + special.entr(1 - distance)


@pv.inequality(**TWO_LAWS, expect="refuted")
def fannes_audenaert_twin(n, a, b):
    """With n − 1.1 for n − 1. It fails for a point mass, against a law that is flat on the other points."""
    gap, distance = entropy_gap_and_distance(a, b)
    return gap, distance * np.log(n - 1.1) + special.entr(distance) + special.entr(1 - distance)


def log_stirling(k):
    return (k + 0.5) * np.log(k) - k + np.log(2 * np.pi) / 2


@pv.inequality(k=pv.integers(1, 10**6))
def robbins(k):
    r"""$k! \ge \sqrt{2\pi k}\, (k/e)^k e^{1/(12k + 1)}$."""
    return log_stirling(k) + 1 / (12 * k + 1), special.gammaln(k + 1)


@pv.inequality(k=pv.integers(1, 10**6), expect="refuted")
def robbins_twin(k):
    """With 12k + 0.3. It fails at k = 1 alone."""
    return log_stirling(k) + 1 / (12 * k + 0.3), special.gammaln(k + 1)
