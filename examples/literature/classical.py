"""Classical inequalities, each with a subtly false twin."""

import numpy as np
from scipy import special

import pbverify as pv

UNIT = pv.reals(0, 1)


@pv.inequality(q=UNIT, p=UNIT)
def pinsker(q, p):
    r"""$2(q - p)^2 \le \mathrm{kl}(q \| p)$."""
    return 2 * (q - p) ** 2, pv.binary_kl(q, p)


@pv.inequality(q=UNIT, p=UNIT, expect="refuted")
def pinsker_twin(q, p):
    """With 2.01 for 2. It fails when both are near ½."""
    return 2.01 * (q - p) ** 2, pv.binary_kl(q, p)


@pv.inequality(q=UNIT, p=UNIT)
def bretagnolle_huber(q, p):
    r"""$|q - p| \le 1 - e^{-\mathrm{kl}(q \| p)} / 2$."""
    return abs(q - p), 1 - np.exp(-pv.binary_kl(q, p)) / 2


@pv.inequality(q=UNIT, p=UNIT, expect="refuted")
def bretagnolle_huber_twin(q, p):
    """The square-root form, with the exponent shrunk by a factor 0.49. It fails when both are near ½."""
    return abs(q - p), np.sqrt(-np.expm1(-0.49 * pv.binary_kl(q, p)))


@pv.inequality(q=UNIT, budget=pv.reals(0, 5))
def refined_pinsker(q, budget):
    r"""If $\mathrm{kl}(q \| p) \le b$, then $p \le q + \sqrt{2qb} + 2b$."""
    return pv.kl_inverse_upper(q, budget), q + np.sqrt(2 * q * budget) + 2 * budget


@pv.inequality(q=UNIT, budget=pv.reals(0, 5), expect="refuted")
def refined_pinsker_twin(q, budget):
    """With the root 2% smaller. It fails for a small q and a far smaller budget."""
    return pv.kl_inverse_upper(q, budget), q + 0.98 * np.sqrt(2 * q * budget) + 2 * budget


def log_mgf(p, t):
    return np.log1p(p * np.expm1(t)) - p * t


@pv.inequality(p=UNIT, t=pv.reals(-20, 20))
def hoeffding_lemma(p, t):
    r"""For a coin $X$, $\ln E e^{t(X - EX)} \le t^2 / 8$."""
    return log_mgf(p, t), t**2 / 8


@pv.inequality(p=UNIT, t=pv.reals(-20, 20), expect="refuted")
def hoeffding_lemma_twin(p, t):
    """With 8.05 for 8. It fails for a fair coin and a small t."""
    return log_mgf(p, t), t**2 / 8.05


@pv.inequality(x=pv.reals(-50, 1), given=lambda x: x != 0)
def exponential_remainder(x):
    r"""$(e^x - 1 - x) / x^2 \le e - 2$ for $x \le 1$. Near 0, this way of writing it is all rounding error."""
    return (np.exp(x) - 1 - x) / x**2, np.e - 2


@pv.inequality(x=pv.reals(-50, 1), given=lambda x: x != 0, expect="refuted")
def exponential_remainder_twin(x):
    """With e − 2 rounded down."""
    return (np.exp(x) - 1 - x) / x**2, 0.718


@pv.inequality(x=pv.reals(0, 0.68))
def logarithm_quadratic(x):
    r"""$-x - x^2 \le \ln(1 - x)$ for $0 \le x \le 0.68$."""
    return -x - x**2, np.log(1 - x)


@pv.inequality(x=pv.reals(0, 0.685), expect="refuted")
def logarithm_quadratic_twin(x):
    """On a range that runs just past 0.6838."""
    return -x - x**2, np.log(1 - x)


@pv.inequality(u=pv.reals(0, 1000))
def bennett_bernstein(u):
    r"""$u^2 / (2 + 2u/3) \le (1 + u)\ln(1 + u) - u$."""
    return u**2 / (2 + 2 * u / 3), (1 + u) * np.log1p(u) - u


@pv.inequality(u=pv.reals(0, 1000), expect="refuted")
def bennett_bernstein_twin(u):
    """With 0.66 for ⅔. It fails below u = 0.07."""
    return u**2 / (2 + 0.66 * u), (1 + u) * np.log1p(u) - u


def mills_ratio(x):
    return np.sqrt(np.pi / 2) * special.erfcx(x / np.sqrt(2))


@pv.inequality(x=pv.reals(0, 100))
def gordon(x):
    r"""The Gaussian tail is at least $\varphi(x) x / (1 + x^2)$."""
    return x / (1 + x**2), mills_ratio(x)


@pv.inequality(x=pv.reals(0, 100), expect="refuted")
def gordon_twin(x):
    """With 0.99 for 1. It fails beyond x = 14."""
    return x / (0.99 + x**2), mills_ratio(x)


COUNTS = {"m": pv.integers(2, 10**6), "k": pv.integers(1, 10**6), "given": lambda k, m: k < m}


def entropy_gap(k, m):
    return (
        m * (special.entr(k / m) + special.entr(1 - k / m)) + np.log(m + 1) + special.betaln(k + 1, m - k + 1)
    )


@pv.inequality(**COUNTS)
def binomial_entropy(k, m):
    r"""$\binom{m}{k} \ge e^{mH(k/m)} / \sqrt{8k(1 - k/m)}$."""
    return entropy_gap(k, m), np.log(8 * k * (1 - k / m)) / 2


@pv.inequality(**COUNTS, expect="refuted")
def binomial_entropy_twin(k, m):
    """With 7.9 for 8. It fails at k = 1, m = 2 alone."""
    return entropy_gap(k, m), np.log(7.9 * k * (1 - k / m)) / 2


@pv.inequality(n=pv.integers(1, 25), x=pv.vectors("n"))
def norm_comparison(x):
    r"""$\|x\|_1 \le 5 \|x\|_2$ in up to 25 dimensions."""
    return np.abs(x).sum(), 5 * np.linalg.norm(x)


@pv.inequality(n=pv.integers(1, 26), x=pv.vectors("n"), expect="refuted")
def norm_comparison_twin(x):
    """In one dimension too many."""
    return np.abs(x).sum(), 5 * np.linalg.norm(x)


@pv.inequality(x=pv.reals(-1, 100), r=pv.reals(1, 20))
def bernoulli(x, r):
    r"""$1 + rx \le (1 + x)^r$ for $r \ge 1$."""
    return 1 + r * x, (1 + x) ** r


@pv.inequality(x=pv.reals(-1, 100), r=pv.reals(0.99, 20), expect="refuted")
def bernoulli_twin(x, r):
    """With exponents just below 1 let in."""
    return 1 + r * x, (1 + x) ** r


@pv.inequality(n=pv.integers(1, 30), x=pv.vectors("n", -50, 50))
def log_sum_exp(n, x):
    r"""$\ln \sum_i e^{x_i} \le \max_i x_i + \ln n$."""
    return special.logsumexp(x), x.max() + np.log(n)


@pv.inequality(n=pv.integers(1, 30), x=pv.vectors("n", -50, 50), expect="refuted")
def log_sum_exp_twin(n, x):
    """With 0.99 ln n. It fails when all entries are nearly equal."""
    return special.logsumexp(x), x.max() + 0.99 * np.log(n)


@pv.inequality(n=pv.integers(20, 40), x=pv.vectors("n", 0, 1))
def popoviciu(x):
    r"""The variance of numbers in $[0, 1]$ is at most ¼."""
    return x.var(), 1 / 4


@pv.inequality(n=pv.integers(20, 40), x=pv.vectors("n", 0, 1), expect="refuted")
def popoviciu_twin(x):
    """For the unbiased variance. It fails at balanced corners of the cube."""
    return x.var(ddof=1), 1 / 4


def cyclic_sum(x):
    return (x / (np.roll(x, -1) + np.roll(x, -2))).sum()


@pv.inequality(x=pv.vectors(12, 0.001, 10))
def shapiro(x):
    r"""$\sum_i x_i / (x_{i+1} + x_{i+2}) \ge n/2$ for $n = 12$."""
    return 6, cyclic_sum(x)


@pv.inequality(x=pv.vectors(24, 0.001, 10), expect="refuted")
def shapiro_twin(x):
    """For n = 24, as Shapiro conjectured. It fails by hundredths of a percent, on an alternating wave."""
    return 12, cyclic_sum(x)
