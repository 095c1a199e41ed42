"""True claims, written in the ways that lose the most digits."""

import math

import numpy as np
from scipy import special

import pbverify as pv

MATRICES = {"n": pv.integers(1, 8), "a": pv.covariances("n"), "b": pv.covariances("n")}


@pv.inequality(x=pv.reals(1e-12, 1))
def difference_quotient(x):
    return 1, (np.exp(x) - 1) / x


@pv.inequality(x=pv.reals(1e-12, 1, log=True))
def absorbed_cosine(x):
    return 0.4, (1 - np.cos(x)) / x**2


@pv.inequality(x=pv.reals(1e-9, 1))
def cosine_limit(x):
    return (1 - math.cos(x)) / x**2, 0.5


@pv.inequality(x=pv.reals(0, 30))
def absorbed_tail(x):
    return x / (1 + x**2), (1 - special.ndtr(x)) * np.exp(x**2 / 2) * np.sqrt(2 * np.pi)


@pv.inequality(n=pv.integers(1, 10**15))
def compound_interest(n):
    return (1 + 1 / n) ** n, math.e


@pv.inequality(q=pv.reals(0, 1), p=pv.reals(0, 1))
def root_of_cancellation(q, p):
    return abs(q - p), np.sqrt(max(special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p), 0) / 2)


@pv.inequality(a=pv.reals(0.1, 10), b=pv.reals(0.1, 10), given=lambda a, b: a != b)
def logarithmic_mean(a, b):
    return (a - b) / (np.log(a) - np.log(b)), (a + b) / 2


@pv.identity(x=pv.vectors(4, 1e6, 1e6 + 1))
def textbook_variance(x):
    return (x**2).mean() - x.mean() ** 2, x.var()


@pv.identity(x=pv.reals(1, 1e18, log=True))
def root_difference(x):
    return (np.sqrt(x + 1) - np.sqrt(x)) * (np.sqrt(x + 1) + np.sqrt(x)), 1


@pv.identity(x=pv.reals(-800, 800))
def overflowing_softplus(x):
    return np.log(1 + np.exp(x)) - np.log(1 + np.exp(-x)), x


@pv.identity(x=pv.reals(-30, 30))
def saturated_round_trip(x):
    return np.arctanh(np.tanh(x)), x


@pv.identity(m=pv.integers(1, 10**9))
def large_factorials(m):
    return special.gammaln(m + 1) - special.gammaln(m), np.log(m)


@pv.identity(**MATRICES)
def inverse_of_product(a, b):
    return np.linalg.inv(a @ b) @ a @ b, np.eye(len(a))


@pv.identity(**MATRICES)
def determinant_of_product(a, b):
    return np.linalg.slogdet(a @ b @ a)[1], 2 * np.linalg.slogdet(a)[1] + np.linalg.slogdet(b)[1]


@pv.inequality(**MATRICES)
def positive_product(a, b):
    return 0, np.linalg.eigvalsh(a @ b @ b @ a)[0]


@pv.inequality(n=pv.integers(1, 6), x=pv.vectors("n", -1e4, 1e4), y=pv.vectors("n", -1e4, 1e4))
def cauchy_schwarz_gap(x, y):
    return 0, (x @ x) * (y @ y) - (x @ y) ** 2


@pv.inequality(x=pv.reals(0, 1), y=pv.reals(0, 1))
def single_precision(x, y):
    x, y = np.float32(x), np.float32(y)
    return 2 * x * y, x * x + y * y


@pv.bound(source=pv.loss_sources(1), m=pv.integers(1, 200), delta=pv.reals(1e-14, 0.5, log=True))
def naive_two_sided_kl(sample, source, m, delta):
    q, p = sample.centre[:, 0], source.centre[0]
    return m * (special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)), np.log(2 / delta)


@pv.bound(source=pv.sources(1), m=pv.integers(1, 50), delta=pv.reals(1e-12, 0.9, log=True))
def chebyshev(sample, source, m, delta):
    return np.abs(sample.centre - source.centre)[:, 0], np.sqrt(source.covariance[0, 0] / (m * delta))


@pv.bound(source=pv.loss_sources(1), m=pv.integers(1, 50), delta=pv.reals(1e-12, 0.9, log=True))
def squared_chebyshev(sample, source, m, delta):
    return (sample.centre - source.centre)[:, 0] ** 2 * m * delta / source.covariance[0, 0].clip(1e-300), 1


@pv.bound(
    source=pv.loss_sources(1),
    m=pv.integers(1, 200),
    delta=pv.reals(1e-13, 0.5, log=True),
    given=lambda source: np.isin(source.atoms, (0, 1)).all(),
)
def clopper_pearson(sample, source, m, delta):
    k = np.round(sample.centre[:, 0] * m)
    return source.centre[0], np.where(k < m, special.betaincinv(k + 1, np.maximum(m - k, 1), 1 - delta), 1)
