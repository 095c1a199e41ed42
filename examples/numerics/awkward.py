"""False claims whose failures are too small, too large or too fine for double precision to show plainly."""

import math
from fractions import Fraction

import numpy as np
from scipy import linalg, special, stats

import pbverify as pv

R, N = pv.reals, pv.integers
FALSE = {"expect": "refuted"}
COIN = pv.finite_source([1.0, 0.0], [0.5, 0.5])


@pv.inequality(x=R(1e-9, 1e-6, log=True), **FALSE)
def sine_above_its_tangent(x):
    return x, np.sin(x)


@pv.identity(x=R(50, 300), **FALSE)
def softplus_is_linear(x):
    return np.log1p(np.exp(x)), x


@pv.inequality(x=R(30, 200), **FALSE)
def tanh_reaches_one(x):
    return 1, np.tanh(x)


@pv.inequality(x=R(800, 5000), **FALSE)
def underflowing_exponentials(x):
    return np.exp(-x), np.exp(-1.001 * x)


@pv.inequality(x=R(40, 100), **FALSE)
def mills_ratio_too_small(x):
    return stats.norm.sf(x), stats.norm.pdf(x) / (x + 2 / x)


@pv.inequality(n=N(10**4, 10**6), **FALSE)
def stirling_without_its_remainder(n):
    return special.gammaln(n + 1), (n + 0.5) * np.log(n) - n + np.log(2 * np.pi) / 2 + 1 / (12 * n + 1)


@pv.inequality(n=N(10**9, 10**12), **FALSE)
def compound_interest_overtakes(n):
    return math.e * (1 - 1 / (3 * n)), (1 + 1 / n) ** n


@pv.identity(n=N(64, 200), **FALSE)
def powers_of_two_wrap_to_zero(n):
    return np.prod(np.full(n, 2)), 0


@pv.identity(n=N(60, 120), **FALSE)
def pascal_with_an_extra_one(n):
    return special.comb(2 * n, n), 2 * special.comb(2 * n - 1, n) + 1


@pv.inequality(n=N(600, 2000), **FALSE)
def central_binomial_too_small(n):
    return special.comb(2 * n, n), 4.0**n / np.sqrt(np.pi * (n + 1))


@pv.identity(n=N(20, 60), **FALSE)
def derangements_by_division(n):
    return sum(Fraction((-1) ** k, math.factorial(k)) for k in range(n + 1)), 1 / math.e


@pv.inequality(x=R(200, 1000), **FALSE)
def gamma_below_a_power(x):
    return special.gamma(x), (x / 3) ** x


@pv.inequality(p=R(1e-40, 1e-20, log=True), n=N(2, 100), **FALSE)
def union_of_rare_events(p, n):
    return 1 - (1 - p) ** n, (n - 1) * p


@pv.inequality(p=R(0.1, 0.4), gap=R(1e-13, 1e-10, log=True), **FALSE)
def pinsker_with_three(p, gap):
    return 3 * gap**2, special.rel_entr(p + gap, p) + special.rel_entr(1 - p - gap, 1 - p)


@pv.inequality(m=N(20_000, 50_000), **FALSE)
def binomial_tail_at_half_the_rate(m):
    return stats.binom.sf(0.9 * m, m, 0.5), np.exp(-0.4 * m)


@pv.inequality(mean=R(1e-3, 1e-2), k=N(150, 400), **FALSE)
def poisson_tail_below_its_first_term(mean, k):
    return stats.poisson.sf(k - 1, mean), stats.poisson.pmf(k, mean)


@pv.inequality(nu=R(1e6, 1e9, log=True), t=R(1e-6, 1e-4, log=True), **FALSE)
def student_tail_below_normal(nu, t):
    return stats.t.sf(t, nu), stats.norm.sf(t)


@pv.inequality(n=N(14, 20), **FALSE)
def hilbert_is_singular(n):
    return np.linalg.eigvalsh(linalg.hilbert(n))[0], 1e-40


@pv.inequality(n=N(2, 4), a=pv.covariances("n"), **FALSE)
def hadamard_backwards_when_scaled(a):
    return np.prod(np.diag(1e-200 * a)), np.linalg.det(1e-200 * a)


@pv.inequality(n=N(2, 5), x=pv.vectors("n"), **FALSE)
def two_norm_below_maximum_when_huge(x):
    return np.linalg.norm(1e250 * x) / 1e250, 1.2 * np.abs(x).max()


@pv.identity(x=R(1e17, 1e20, log=True), **FALSE)
def adding_one_changes_nothing(x):
    return x + 1, x


@pv.identity(n=N(2**54, 2**60), **FALSE)
def large_integers_are_even(n):
    return np.floor(n / 2) * 2, n


@pv.inequality(x=R(710, 800), **FALSE)
def python_overflow(x):
    return math.exp(x) / math.exp(x - 1), 2.7


@pv.inequality(p=R(0, 1), **FALSE)
def surprise_is_bounded(p):
    return -np.log(p), 800


@pv.inequality(q=R(0.1, 0.9), budget=R(100, 500), **FALSE)
def kl_inverse_reaches_one(q, budget):
    return 1, pv.kl_inverse_upper(q, budget)


@pv.bound(source=COIN, m=N(1200, 3000), delta=R(1e-3, 0.1, log=True), **FALSE)
def underflowing_likelihoods(sample, m, delta):
    k = m * sample.centre[:, 0]
    return 0.49**k * 0.51 ** (m - k), 0.5**m


@pv.bound(source=pv.loss_sources(1), m=N(10, 1000), delta=R(1e-4, 0.2, log=True), **FALSE)
def hoeffding_too_tight_in_tiny_units(sample, source, m, delta):
    return 1e-30 * (source.centre[0] - sample.centre[:, 0]), 1e-30 * np.sqrt(np.log(1 / delta) / (8 * m))


@pv.bound(source=COIN, m=N(2000, 5000), delta=R(1e-3, 0.1, log=True), **FALSE)
def overflowing_exponentials(sample, m, delta):
    return np.exp(m * sample.centre[:, 0]), np.exp(m / 2) / delta


@pv.expectation(s=R(1e-30, 1e-20, log=True), sampler=lambda rng, draws, s: rng.normal(0, s, draws), **FALSE)
def tiny_variance_off_by_a_tenth(w, s):
    return w**2, 1.1 * s**2


@pv.expectation(
    a=R(200, 500),
    b=R(200, 500),
    sampler=lambda rng, draws, a, b: rng.beta(a, b, draws),
    range=(0, 1),
    **FALSE,
)
def beta_mean_with_the_wrong_gamma(w, a, b):
    return w, special.gamma(b + 1) * special.gamma(a + b) / (special.gamma(b) * special.gamma(a + b + 1))
