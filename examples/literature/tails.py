"""Concentration inequalities, each with a subtly false twin."""

import numpy as np

import pbverify as pv

LEVELS = {"m": pv.integers(1, 1000), "delta": pv.reals(1e-10, 0.5, log=True)}
LOSS = {"source": pv.loss_sources(1), **LEVELS}
DEEP = {"source": pv.loss_sources(1), "m": pv.integers(1, 100_000), "log_delta": pv.reals(-200, -1)}


def excess(sample, source):
    return sample.centre[:, 0] - source.centre[0]


@pv.bound(**DEEP)
def hoeffding(sample, source, m, log_delta):
    r"""The mean of losses in $[0, 1]$ exceeds the risk by at most $\sqrt{\ln(1/\delta) / 2m}$."""
    return excess(sample, source), np.sqrt(-log_delta / (2 * m))


@pv.bound(**DEEP, expect="refuted")
def hoeffding_twin(sample, source, m, log_delta):
    """With 2.1 for 2. It fails only below δ = 10⁻²⁰ or so."""
    return excess(sample, source), np.sqrt(-log_delta / (2.1 * m))


@pv.bound(**LOSS)
def chernoff_kl(sample, source, m, delta):
    r"""The risk is at most the upper kl inverse of the mean, at $\ln(1/\delta)/m$."""
    return source.centre[0], pv.kl_inverse_upper(sample.centre[:, 0], np.log(1 / delta) / m)


@pv.bound(**LOSS, expect="refuted")
def chernoff_kl_twin(sample, source, m, delta):
    """With a budget 1% smaller. It fails on the sample without any loss."""
    return source.centre[0], pv.kl_inverse_upper(sample.centre[:, 0], 0.99 * np.log(1 / delta) / m)


@pv.bound(**LOSS)
def two_sided_kl(sample, source, m, delta):
    r"""$m\,\mathrm{kl}(\text{mean} \| \text{risk}) \le \ln(2/\delta)$."""
    return m * pv.binary_kl(sample.centre[:, 0], source.centre[0]), np.log(2 / delta)


@pv.bound(**LOSS, expect="refuted")
def two_sided_kl_twin(sample, source, m, delta):
    """With 1.9 for 2. It fails for a fair coin, in narrow windows of δ."""
    return m * pv.binary_kl(sample.centre[:, 0], source.centre[0]), np.log(1.9 / delta)


@pv.bound(**LOSS)
def bernstein(sample, source, m, delta):
    r"""The excess is at most $\sqrt{2\sigma^2 L/m} + L/3m$, with $L = \ln(1/\delta)$."""
    rate = np.log(1 / delta) / m
    return excess(sample, source), np.sqrt(2 * source.covariance[0, 0] * rate) + rate / 3


@pv.bound(**LOSS, expect="refuted")
def bernstein_twin(sample, source, m, delta):
    """With L/10m for L/3m. It fails for a rare loss."""
    rate = np.log(1 / delta) / m
    return excess(sample, source), np.sqrt(2 * source.covariance[0, 0] * rate) + rate / 10


def maurer_pontil(sample, m, delta, constant):
    rate = np.log(2 / delta) / (m - 1)
    return np.sqrt(2 * sample.covariance[:, 0, 0] * rate) + constant * rate


@pv.bound(**LOSS, given=lambda m: m > 1)
def empirical_bernstein(sample, source, m, delta):
    """Maurer and Pontil's bound, from the sample's variance."""
    return -excess(sample, source), maurer_pontil(sample, m, delta, 7 / 3)


@pv.bound(**LOSS, given=lambda m: m > 1, expect="refuted")
def empirical_bernstein_twin(sample, source, m, delta):
    """With 0.95 for 7/3. It fails for a small δ, on samples with no variance."""
    return -excess(sample, source), maurer_pontil(sample, m, delta, 0.95)


@pv.bound(**LOSS)
def cantelli(sample, source, m, delta):
    r"""The excess is at most $\sigma \sqrt{(1 - \delta) / m\delta}$. It is attained at $m = 1$."""
    return excess(sample, source), np.sqrt(source.covariance[0, 0] * (1 - delta) / (m * delta))


@pv.bound(**LOSS, expect="refuted")
def cantelli_twin(sample, source, m, delta):
    """1% smaller. It fails when one atom has a weight just above δ."""
    return excess(sample, source), 0.99 * np.sqrt(source.covariance[0, 0] * (1 - delta) / (m * delta))


@pv.bound(**LOSS)
def markov(sample, source, delta):
    r"""The mean loss is at most the risk over $\delta$."""
    return sample.centre[:, 0], source.centre[0] / delta


@pv.bound(**LOSS, expect="refuted")
def markov_twin(sample, source, delta):
    """2% smaller."""
    return sample.centre[:, 0], 0.98 * source.centre[0] / delta


@pv.bound(**LOSS)
def multiplicative_chernoff(sample, source, m, delta):
    r"""The mean falls short of the risk $R$ by at most $\sqrt{2R \ln(1/\delta) / m}$."""
    return -excess(sample, source), np.sqrt(2 * source.centre[0] * np.log(1 / delta) / m)


@pv.bound(**LOSS, expect="refuted")
def multiplicative_chernoff_twin(sample, source, m, delta):
    """For the upper tail, with 3 for 2, and without the hypothesis that the excess is below the risk."""
    return excess(sample, source), np.sqrt(3 * source.centre[0] * np.log(1 / delta) / m)


CLASS = {"n": pv.integers(1, 50), "source": pv.loss_sources("n"), **LEVELS}


@pv.bound(**CLASS)
def finite_class(sample, source, n, m, delta):
    r"""All $n$ risks are within $\sqrt{\ln(n/\delta) / 2m}$ above their means."""
    return (source.centre - sample.centre).max(axis=1), np.sqrt(np.log(n / delta) / (2 * m))


@pv.bound(**CLASS, expect="refuted")
def finite_class_twin(sample, source, m, delta):
    """Without the union bound."""
    return (source.centre - sample.centre).max(axis=1), np.sqrt(np.log(1 / delta) / (2 * m))


def worst_optimism(sample, source):
    return pv.binary_kl(np.minimum(sample.centre, source.centre), source.centre).max(axis=1)


@pv.bound(**CLASS)
def occam_kl(sample, source, n, m, delta):
    r"""For all $n$ hypotheses, $m\,\mathrm{kl}_+(\text{mean} \| \text{risk}) \le \ln(n/\delta)$."""
    return m * worst_optimism(sample, source), np.log(n / delta)


@pv.bound(**CLASS, expect="refuted")
def occam_kl_twin(sample, source, n, m, delta):
    """With the union over one hypothesis too few."""
    return m * worst_optimism(sample, source), np.log(max(n - 1, 1) / delta)


VECTORS = {"n": pv.integers(1, 32), "source": pv.sources("n"), **LEVELS}


@pv.bound(**VECTORS)
def vector_mean(sample, m, delta):
    r"""$\|v_s - v_d\| \le (1 + \sqrt{2 \ln(1/\delta)}) / \sqrt m$."""
    return sample.centre_gap, (1 + np.sqrt(2 * np.log(1 / delta))) / np.sqrt(m)


@pv.bound(**VECTORS, expect="refuted")
def vector_mean_twin(sample, m, delta):
    """Without the expectation's term. It fails at small m and large δ."""
    return sample.centre_gap, np.sqrt(2 * np.log(1 / delta)) / np.sqrt(m)


def smallest_second_moment(law):
    return np.linalg.eigvalsh(law.covariance + law.centre[..., None] * law.centre[..., None, :])[..., 0]


@pv.bound(**VECTORS)
def matrix_chernoff(sample, source, n, m, delta):
    r"""$\lambda_{\min}$ of the second moment falls short by at most $\sqrt{2\lambda_{\min} \ln(n/\delta)/m}$."""
    least = max(smallest_second_moment(source), 0)
    return least - smallest_second_moment(sample), np.sqrt(2 * least * np.log(n / delta) / m)


@pv.bound(**VECTORS, expect="refuted")
def matrix_chernoff_twin(sample, source, m, delta):
    """Without the dimension. It fails when the sample misses one of many orthogonal directions."""
    least = max(smallest_second_moment(source), 0)
    return least - smallest_second_moment(sample), np.sqrt(2 * least * np.log(1 / delta) / m)


UNIFORM = {"source": pv.named_source("uniform"), "m": pv.integers(1, 300), "delta": pv.reals(0.01, 0.5)}


def kolmogorov_distance(sample, m):
    gaps = np.sort(sample.atoms[:, :, 0], axis=1) - (np.arange(m) + 0.5) / m
    return np.abs(gaps).max(axis=1) + 0.5 / m


@pv.bound(**UNIFORM)
def dvoretzky_kiefer_wolfowitz(sample, m, delta):
    r"""The empirical distribution function is within $\sqrt{\ln(2/\delta) / 2m}$ of the true one."""
    return kolmogorov_distance(sample, m), np.sqrt(np.log(2 / delta) / (2 * m))


@pv.bound(**UNIFORM, expect="refuted")
def dvoretzky_kiefer_wolfowitz_twin(sample, m, delta):
    """With 1.75 for Massart's 2. At large m it fails about a tenth too often."""
    return kolmogorov_distance(sample, m), np.sqrt(np.log(1.75 / delta) / (2 * m))
