"""Concentration inequalities, each with a subtly false twin. The search was not tuned on this folder."""

import numpy as np
from scipy import special

import pbverify as pv

LEVELS = {"m": pv.integers(1, 1000), "delta": pv.reals(1e-10, 0.5, log=True)}
SMALL_LEVELS = {"m": pv.integers(1, 1000), "delta": pv.reals(1e-10, 0.1, log=True)}
VECTORS = {"n": pv.integers(1, 24), "source": pv.sources("n"), **SMALL_LEVELS}


@pv.bound(**VECTORS)
def chebyshev(sample, source, m, delta):
    r"""$\|v_s - v_d\| \le \sqrt{\mathrm{tr}\,\Sigma / m\delta}$."""
    return sample.centre_gap, np.sqrt(np.trace(source.covariance) / (m * delta))


@pv.bound(**VECTORS, expect="refuted")
def chebyshev_twin(sample, source, m, delta):
    """With Cantelli's factor 1 − δ, which is for one side. It fails for two rare atoms that face each other."""
    return sample.centre_gap, np.sqrt((1 - delta) * np.trace(source.covariance) / (m * delta))


def second_moment(law):
    return law.covariance + law.centre[..., None] * law.centre[..., None, :]


def matrix_bernstein_sides(sample, source, rate):
    moment = second_moment(source)
    excess = np.linalg.eigvalsh(second_moment(sample) - moment)[:, -1]
    return excess, np.sqrt(2 * np.linalg.norm(moment, 2) * rate) + rate / 3


@pv.bound(**VECTORS)
def matrix_bernstein(sample, source, n, m, delta):
    r"""$\lambda_{\max}(M_s - M_d) \le \sqrt{2\|M_d\| L/m} + L/3m$ for second moments, with $L = \ln(n/\delta)$."""
    return matrix_bernstein_sides(sample, source, np.log(n / delta) / m)


@pv.bound(**VECTORS, expect="refuted")
def matrix_bernstein_twin(sample, source, m, delta):
    """Without the dimension. It fails when a small sample repeats one of many orthogonal directions."""
    return matrix_bernstein_sides(sample, source, np.log(1 / delta) / m)


VARYING_LOSS = {
    "source": pv.loss_sources(1),
    **LEVELS,
    "given": lambda source: source.covariance[0, 0] > 1e-30,
}


def bennett_exponent(sample, source, m):
    excess, variance = np.maximum(sample.centre[:, 0] - source.centre[0], 0), source.covariance[0, 0]
    return m * ((variance + excess) * np.log1p(excess / variance) - excess)


@pv.bound(**VARYING_LOSS)
def bennett(sample, source, m, delta):
    r"""The excess $t$ of the mean has $m\sigma^2 h(t/\sigma^2) \le \ln(1/\delta)$; $h(u) = (1 + u)\ln(1 + u) - u$."""
    return bennett_exponent(sample, source, m), np.log(1 / delta)


@pv.bound(**VARYING_LOSS, expect="refuted")
def bennett_twin(sample, source, m, delta):
    """With 0.95 ln(1/δ). It fails below δ = 10⁻⁹, for a loss that occurs about as rarely."""
    return bennett_exponent(sample, source, m), 0.95 * np.log(1 / delta)


TILTED = {"source": pv.loss_sources(1), **LEVELS, "lam": pv.reals(0.01, 10, log=True)}


def self_normalised(sample, source, m, lam, observed_share):
    excess, variance = sample.centre[:, 0] - source.centre[0], source.covariance[0, 0]
    observed = sample.covariance[:, 0, 0] + excess**2
    return m * (lam * excess - lam**2 * (observed_share * observed + (1 - observed_share) * variance) / 2)


@pv.bound(**TILTED)
def delyon(sample, source, m, lam, delta):
    r"""A centred sum has $\lambda S - \lambda^2 ([S] + 2\langle S \rangle)/6 \le \ln(1/\delta)$.

    $[S]$ is the sum of its squared terms, and $\langle S \rangle$ its variance.
    """
    return self_normalised(sample, source, m, lam, 1 / 3), np.log(1 / delta)


@pv.bound(**TILTED, expect="refuted")
def delyon_twin(sample, source, m, lam, delta):
    """With the two weights swapped. It fails for a loss that is nearly always 1, and λ near 3."""
    return self_normalised(sample, source, m, lam, 2 / 3), np.log(1 / delta)


COINS = {
    "source": pv.choices(*(pv.named_source(f"bernoulli:p={p}") for p in (0.5, 0.2, 0.05, 0.01))),
    **LEVELS,
}


def binomial_tail(sample, source, m):
    """The probabilities of fewer errors than the sample's, and of at most as many."""
    errors, risk = np.rint(m * sample.centre[:, 0]).astype(int), source.centre[0]
    fewer = np.where(errors > 0, special.bdtr(np.maximum(errors - 1, 0), m, risk), 0)
    return fewer, special.bdtr(errors, m, risk)


@pv.bound(**COINS)
def clopper_pearson(sample, source, m, delta):
    r"""The test set bound: under the true risk, so few errors or fewer have probability at least $\delta$."""
    _, at_most = binomial_tail(sample, source, m)
    return delta, at_most


@pv.bound(**COINS, expect="refuted")
def clopper_pearson_twin(sample, source, m, delta):
    """With a twentieth of the observed count's probability left out. It fails just below each step of the tail."""
    fewer, at_most = binomial_tail(sample, source, m)
    return delta, 0.05 * fewer + 0.95 * at_most


UNIFORM = {"source": pv.named_source("uniform"), "m": pv.integers(1, 300), "delta": pv.reals(0.01, 0.5)}


def largest_spacing(sample):
    return np.diff(np.sort(sample.atoms[:, :, 0], axis=1), prepend=0, append=1).max(axis=1)


@pv.bound(**UNIFORM)
def spacings(sample, m, delta):
    r"""$m$ uniform points leave no gap in $[0, 1]$ longer than $\ln((m + 1)/\delta) / m$."""
    return largest_spacing(sample), np.log((m + 1) / delta) / m


@pv.bound(**UNIFORM, expect="refuted")
def spacings_twin(sample, m, delta):
    """5% smaller. At large m it fails up to two fifths too often."""
    return largest_spacing(sample), 0.95 * np.log((m + 1) / delta) / m
