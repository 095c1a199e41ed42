"""True claims that double precision refutes. RIGHT has the verdict that each must get."""

import math

import numpy as np
from scipy import integrate, linalg, optimize, special, stats
from scipy.special import comb, gammaln

import pbverify as pv

R, N = pv.reals, pv.integers

RIGHT = {
    "alternating_binomial": "holds",
    "robbins_upper": "holds",
    "geometric_int64": "holds",
    "factorial_prod": "holds",
    "central_binomial_overflow": "holds",
    "digits": "holds",
    "binomial_median": "holds",
    "mills_lower_far": "holds",
    "underflow_log": "holds",
    "sqrt_of_zero": "holds",
    "laplace_uniform": "holds",
    "ville_on_atoms": "holds",
    "p_value_one_minus_cdf": "not refuted",
    "coin_in_eight_atoms": "not refuted",
    "rounded_weights": "not refuted",
    "jax_pythagoras": "not refuted",
    "quad_gaussian_mass": "not refuted",
    "brentq_kl_roundtrip": "not refuted",
    "minimize_legendre": "not refuted",
    "hilbert_positive": "not refuted",
    "rank_of_gram": "not refuted",
    "sigmoid_mean_by_quad": "not refuted",
    "lottery_plus_noise": "not refuted",
}


@pv.identity(n=N(1, 100))
def alternating_binomial(n):
    k = np.arange(n + 1)
    return np.sum((-1.0) ** k * comb(n, k)), 0


@pv.inequality(n=N(1, 10_000))
def robbins_upper(n):
    return gammaln(n + 1) - (n * np.log(n) - n + 0.5 * np.log(2 * np.pi * n)), 1 / (12 * n)


@pv.identity(n=N(1, 100))
def geometric_int64(n):
    return np.sum(2 ** np.arange(n)), 2**n - 1


@pv.inequality(n=N(1, 30))
def factorial_prod(n):
    return (n / np.e) ** n, np.prod(np.arange(1, n + 1))


@pv.inequality(n=N(1, 1000))
def central_binomial_overflow(n):
    return comb(2 * n, n) / np.float64(2) ** n / np.float64(2) ** n, 1 / np.sqrt(np.pi * n)


@pv.identity(n=N(1, 2000))
def digits(n):
    return math.floor(math.log(n, 10)) + 1, len(str(n))


@pv.inequality(m=N(1, 100), k=N(0, 100), given=lambda m, k: k <= m)
def binomial_median(m, k):
    p = k / m
    return 0.5, special.bdtr(np.floor(m * p), m, p)


@pv.inequality(x=R(9, 30))
def mills_lower_far(x):
    return x / (1 + x**2), (1 - special.ndtr(x)) / (np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi))


@pv.inequality(m=N(1, 5000), p=R(0.01, 0.99))
def underflow_log(m, p):
    return m * (1 - 1 / p), np.log(p**m)


@pv.inequality(x=R(0, 1))
def sqrt_of_zero(x):
    return np.arccos(np.clip(np.sin(x) ** 2 + np.cos(x) ** 2, -1, 1)), 0


@pv.expectation(lam=R(1e-20, 1, log=True), sampler=lambda rng, draws: rng.random(draws), range=(0, 1))
def laplace_uniform(w, lam):
    return np.exp(-lam * w), (1 - np.exp(-lam)) / lam


@pv.bound(source=pv.loss_sources(1), m=N(1, 300), delta=R(1e-8, 0.5, log=True), lam=R(0, 0.99))
def ville_on_atoms(sample, source, delta, lam):
    """Ville's inequality, with the atoms taken for the sequence of rows."""
    return np.log1p(lam * (sample.atoms[..., 0] - source.centre[0])).cumsum(1).max(1), np.log(1 / delta)


@pv.bound(
    source=pv.choices(*[pv.finite_source([1.0, 0.0], [p, 1 - p]) for p in (0.5, 0.3, 0.1)]),
    m=N(1, 1000),
    delta=R(1e-20, 0.5, log=True),
)
def p_value_one_minus_cdf(sample, source, m, delta):
    """A binomial p-value is super-uniform."""
    k = np.round(m * sample.centre[:, 0])
    return 1, (1 - stats.binom.cdf(k - 1, m, source.centre[0])) / delta


@pv.bound(source=pv.finite_source([1.0, 0.0] * 4), m=49, delta=1.83e-7)
def coin_in_eight_atoms(sample, m, delta):
    """It fails with probability 1.81e-7. Splitting takes floor(49 * (8/49)) = 7 for a failure."""
    return stats.binom.ppf(delta, m, 0.5), np.floor(m * sample.centre[:, 0])


@pv.bound(source=pv.finite_source([1.0, 0.0], [0.5000000004, 0.5000000004]), m=10**10, delta=0.05)
def rounded_weights(sample, m, delta):
    """Hoeffding. The weights are accepted but not normalised, and their total is raised to the power m."""
    return sample.centre[:, 0] - 0.5, np.sqrt(np.log(1 / delta) / (2 * m))


@pv.costly(10)
@pv.identity(x=R(-3, 3))
def jax_pythagoras(x):
    """Judge it alone: it is refuted only if JAX has not been imported yet."""
    import jax.numpy as jnp

    return jnp.sin(x) ** 2 + jnp.cos(x) ** 2, 1


@pv.identity(mu=R(-50, 50), s=R(0.1, 10))
def quad_gaussian_mass(mu, s):
    return integrate.quad(
        lambda x: math.exp(-(((x - mu) / s) ** 2) / 2) / (s * math.sqrt(2 * math.pi)), -np.inf, np.inf
    )[0], 1


@pv.inequality(q=R(0, 0.9), c=R(1e-6, 1, log=True))
def brentq_kl_roundtrip(q, c):
    def kl(p):
        return special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)

    return kl(optimize.brentq(lambda p: kl(p) - c, q, 1 - 1e-15)), c


@pv.costly(20)
@pv.identity(q=R(0.05, 0.95), p=R(0.05, 0.95))
def minimize_legendre(q, p):
    found = optimize.minimize(lambda t: np.log(1 - p + p * np.exp(t[0])) - t[0] * q, [0.0])
    return -found.fun, special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)


@pv.inequality(n=N(1, 30))
def hilbert_positive(n):
    return 0, np.linalg.inv(linalg.hilbert(n))[0, 0]


@pv.identity(n=N(1, 5), A=pv.covariances("n"))
def rank_of_gram(A):
    return np.linalg.matrix_rank(A @ A @ A), np.linalg.matrix_rank(A)


@pv.expectation(
    mu=R(-50, 50), s=R(0.1, 3), sampler=lambda rng, draws, mu, s: rng.normal(mu, s, draws), range=(0, 1)
)
def sigmoid_mean_by_quad(w, mu, s):
    def f(x):
        return special.expit(x) * math.exp(-(((x - mu) / s) ** 2) / 2) / (s * math.sqrt(2 * math.pi))

    return special.expit(w), integrate.quad(f, -np.inf, np.inf)[0]


@pv.expectation(p=R(1e-9, 1e-2, log=True), sampler=lambda rng, draws: rng.random(draws))
def lottery_plus_noise(w, p):
    """A uniform loss, and a jackpot 1/p with probability p."""
    return w + (w < p) / p, 1.5
