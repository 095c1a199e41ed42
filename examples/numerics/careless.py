"""True claims, written as on paper, with no care for overflow, underflow or cancellation."""

import math
from fractions import Fraction

import numpy as np
from scipy import linalg, special, stats

import pbverify as pv

R, N = pv.reals, pv.integers
COINS = pv.choices(*(pv.finite_source([1.0, 0.0], [p, 1 - p]) for p in (0.5, 0.25, 0.1)))


@pv.inequality(x=R(1e-12, 1, log=True))
def cosine_quotient(x):
    return (1 - np.cos(x)) / x**2, 0.5


@pv.inequality(x=R(1e-15, 1, log=True))
def logarithm_below_its_tangent(x):
    return np.log(1 + x), x - x**2 / 2 + x**3 / 3


@pv.inequality(n=N(1, 10**15))
def compound_interest(n):
    return (1 + 1 / n) ** n, math.e


@pv.identity(n=N(1, 4), x=pv.vectors("n", 1e8, 1e8 + 1))
def variance_by_raw_moments(x):
    return np.mean(x**2) - np.mean(x) ** 2, np.var(x)


@pv.identity(b=R(1, 1e12, log=True), c=R(1e-6, 0.25, log=True))
def small_root_of_a_quadratic(b, c):
    root = (-b + math.sqrt(b * b - 4 * c)) / 2
    return root * (root + b), -c


@pv.identity(x=R(-800, 800))
def hyperbolic_pythagoras(x):
    return np.cosh(x) ** 2 - np.sinh(x) ** 2, 1


@pv.inequality(n=N(1, 6), x=pv.vectors("n", -1000, 1000))
def soft_maximum(n, x):
    return np.log(np.sum(np.exp(x))), x.max() + np.log(n)


@pv.inequality(n=N(1, 400))
def factorial_below_stirling(n):
    return math.factorial(n), math.e * n ** (n + 0.5) * math.exp(-n)


@pv.identity(n=N(1, 90))
def fibonacci_by_matrix_power(n):
    golden = (1 + np.sqrt(5)) / 2
    power = np.linalg.matrix_power(np.array([[1, 1], [1, 0]]), 2 * n)
    return power[0, 1], (golden ** (2 * n) - golden ** (-2 * n)) / np.sqrt(5)


@pv.identity(n=N(1, 200_000))
def sum_of_cubes(n):
    return np.array([n, n + 1]).prod() ** 2 // 4, n**2 * (n + 1) ** 2 // 4


@pv.identity(x=R(0, 40))
def exponential_series_at_a_negative_point(x):
    remainder = special.hyp1f1(1, 61, -x) * x**60 / math.factorial(60)
    return sum((-x) ** k / math.factorial(k) for k in range(60)) + remainder, np.exp(-x)


@pv.inequality(x=R(0.1, 37))
def mills_upper(x):
    return np.log(1 - stats.norm.cdf(x) + stats.norm.pdf(x) / x**3), np.log(
        stats.norm.pdf(x) / x * (1 + 1 / x**2)
    )


@pv.inequality(m=N(1, 3000), k=N(0, 3000), given=lambda m, k: k <= m)
def binomial_below_entropy(m, k):
    q = k / m
    return special.comb(m, k) * q**k * (1 - q) ** (m - k), 1


@pv.inequality(p=R(1e-18, 0.5, log=True), n=N(1, 10**6))
def bonferroni(p, n):
    return n * p - (n * p) ** 2 / 2, 1 - (1 - p) ** n


@pv.inequality(p=R(0.01, 0.99), gap=R(1e-14, 1e-3, log=True))
def pinsker_up_close(p, gap):
    q = p + gap
    return 2 * gap**2, q * np.log(q / p) + (1 - q) * np.log((1 - q) / (1 - p))


@pv.inequality(x=R(1, 1e12, log=True))
def wendel(x):
    return special.gamma(x + 0.5) / special.gamma(x), np.sqrt(x)


@pv.inequality(x=R(1, 1e10, log=True))
def digamma_below_its_series(x):
    return special.digamma(x) - np.log(x) + 1 / (2 * x), 0


@pv.identity(n=N(1, 14))
def hilbert_determinant(n):
    def superfactorial(k):
        return math.prod(math.factorial(i) for i in range(1, k))

    return np.linalg.det(linalg.hilbert(n)), Fraction(superfactorial(n) ** 4, superfactorial(2 * n))


@pv.inequality(n=N(2, 4), x=pv.vectors("n"))
def outer_product_is_semidefinite(x):
    return 0, np.linalg.eigvalsh(np.outer(x, x)).min()


@pv.identity(n=N(1, 4), a=pv.covariances("n"))
def inverse_of_a_cube(a):
    inverse = np.linalg.inv(a)
    return np.linalg.inv(a @ a @ a), inverse @ inverse @ inverse


@pv.identity(k=N(0, 1000))
def tenths_add_up(k):
    return int(sum(0.1 for _ in range(k % 50)) * 10), k % 50


@pv.identity(n=N(1, 10**6))
def cube_root_of_a_cube(n):
    return int((n**3) ** (1 / 3)), n


@pv.inequality(k=N(1, 60), x=R(1, 2000))
def chi_square_chernoff(k, x):
    ratio = 1 + x / k
    return np.log(stats.chi2.sf(k + x, k)), k / 2 * (np.log(ratio) + 1 - ratio)


@pv.identity(p=R(1e-25, 0.5, log=True))
def normal_quantile_round_trip(p):
    return stats.norm.sf(stats.norm.ppf(1 - p)), p


@pv.identity(z=R(-60, 60))
def logit_round_trip(z):
    p = 1 / (1 + np.exp(-z))
    return np.log(p / (1 - p)), z


@pv.bound(source=COINS, m=N(1, 3000), delta=R(1e-6, 0.5, log=True))
def likelihood_ratio_markov(sample, source, m, delta):
    k, p = m * sample.centre[:, 0], source.centre[0]
    return 0.6**k * 0.4 ** (m - k) / (p**k * (1 - p) ** (m - k)), 1 / delta


@pv.bound(source=pv.loss_sources(1), m=N(1, 1000), delta=R(1e-6, 0.5, log=True))
def chebyshev_by_raw_moments(sample, source, m, delta):
    variance = (
        source.weights @ source.atoms[:, 0] ** 2 - source.centre[0] ** 2 if hasattr(source, "atoms") else 1
    )
    return (sample.centre[:, 0] - source.centre[0]) ** 2, variance / (m * delta)


@pv.bound(source=COINS, m=N(1, 5000), delta=R(1e-6, 0.5, log=True))
def exponential_markov(sample, source, m, delta):
    p = source.centre[0]
    return np.exp(m * sample.centre[:, 0]), (1 - p + p * np.e) ** m / delta


@pv.expectation(t=R(1e-12, 3, log=True), sampler=lambda rng, draws: rng.random(draws), range=(0, 1))
def triangular_transform(w, t):
    return (1 - w) * np.cos(t * w) ** 2, 0.25 + (1 - np.cos(2 * t)) / (8 * t**2)


@pv.expectation(
    a=R(1, 500), b=R(1, 500), sampler=lambda rng, draws, a, b: rng.beta(a, b, draws), range=(0, 1)
)
def beta_mean_by_gammas(w, a, b):
    return w, special.gamma(a + 1) * special.gamma(a + b) / (special.gamma(a) * special.gamma(a + b + 1))
