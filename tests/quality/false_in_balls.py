"""False claims that hold in double precision, or under a fixed tolerance. RIGHT has the verdict that each must get."""

import math

import numpy as np
from scipy import special
from scipy.special import factorial, ndtr

import pbverify as pv

R, N = pv.reals, pv.integers
coin = pv.finite_source([1.0, 0.0], [0.5, 0.5])

RIGHT = {
    "sample_size_floor": "refuted",
    "integer_halves": "refuted",
    "gaussian_tail_crossover": "refuted",
    "hoeffding_constant_tiny": "refuted",
    "gaussian_mechanism": "refuted",
    "beta_off_by_one": "refuted",
    "geometric_off_by_one": "refuted",
    "factorial_below_power_exact": "refuted",
    "exp_below_power": "refuted",
    "kl_is_at_most_1000": "refuted",
    "rhs_always_inf": "refuted",
    "likelihood_tiny": "refuted",
    "union_overflow": "not holds",
    "student_variance_all_nu": "not holds",
    "rare_tail_from_six": "not holds",
}


@pv.inequality(eps=R(1e-3, 0.05), delta=R(1e-6, 0.1, log=True))
def sample_size_floor(eps, delta):
    m = np.floor(np.log(1 / delta) / (2 * eps**2))
    return np.exp(-2 * m * eps**2), delta


@pv.inequality(n=N(10**7, 10**9))
def integer_halves(n):
    return n - 2 * (n // 2), 0


@pv.inequality(x=R(0, 30))
def gaussian_tail_crossover(x):
    return ndtr(-x), np.exp(-0.53 * x**2)


@pv.inequality(m=N(1000, 10_000), eps=R(0.2, 0.4))
def hoeffding_constant_tiny(m, eps):
    return special.bdtrc(np.ceil(m * (0.5 + eps)) - 1, m, 0.5), np.exp(-4 * m * eps**2)


@pv.inequality(eps=R(0.01, 20), delta=R(1e-30, 2.0**-64, log=True))
def gaussian_mechanism(eps, delta):
    """The classical noise scale, past eps = 1. At eps = 20 and delta = 2^-64 the left side is 5.06e-18."""
    scale = np.sqrt(2 * np.log(1.25 / delta)) / eps
    return ndtr(0.5 / scale - eps * scale) - np.exp(eps) * ndtr(-0.5 / scale - eps * scale), delta


@pv.identity(n=N(30, 100), k=N(30, 100))
def beta_off_by_one(n, k):
    return special.beta(n, k), factorial(n) * factorial(k) / factorial(n + k)


@pv.identity(n=N(40, 100))
def geometric_off_by_one(n):
    return sum(2**k for k in range(n)), 2**n


@pv.inequality(n=N(200, 1000))
def factorial_below_power_exact(n):
    return math.factorial(n), 50**n


@pv.inequality(x=R(0, 2000))
def exp_below_power(x):
    """e^x <= (2 + x)^120 fails from x = 803."""
    return np.exp(x), np.float64(2 + x) ** 120


@pv.inequality(p=R(0, 1), q=R(0, 1))
def kl_is_at_most_1000(q, p):
    return special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p), 1000


@pv.inequality(m=N(1, 1000), delta=R(1e-6, 0.5, log=True))
def rhs_always_inf(m, delta):
    """Meant: m <= sqrt(ln(e^1000/delta)/m); fails from m = 11."""
    return m, np.sqrt(np.log(np.exp(1000) / delta) / m)


@pv.bound(source=coin, m=N(100, 1000), delta=R(1e-3, 0.1, log=True))
def likelihood_tiny(sample, m, delta):
    """The likelihood under p = 1/2 is at most delta times the maximum likelihood: always false."""
    q = sample.centre[:, 0]
    return 0.5**m + 0 * q, delta * q ** (m * q) * (1 - q) ** (m * (1 - q))


@pv.bound(source=pv.loss_sources(1), m=N(1, 1000), delta=R(1e-10, 0.5, log=True))
def union_overflow(sample, source, m, delta):
    """A union over 2^1100 hypotheses, with a radius 1000 times too small."""
    return source.centre[0] - sample.centre[:, 0], np.sqrt(
        np.log(np.float64(2) ** 1100 / delta) / (2 * m)
    ) / 1000


@pv.expectation(nu=R(1, 30), sampler=lambda rng, draws, nu: rng.standard_t(nu, draws))
def student_variance_all_nu(w, nu):
    """nu/(nu - 2) is negative for nu < 2."""
    return w**2, np.float64(nu) / (nu - 2)


@pv.expectation(t=R(6, 10), sampler=lambda rng, draws: rng.standard_normal(draws), range=(0, 1))
def rare_tail_from_six(w, t):
    return w > t, np.exp(-t * t)
