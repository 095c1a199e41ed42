"""Bounds for dependent or heavy-tailed rows. Each has a false twin."""

import numpy as np

import pbverify as pv

LEVELS = {"m": pv.integers(1, 500), "delta": pv.reals(1e-9, 0.5, log=True)}
STEPS = {"source": pv.martingales(-1, 1), **LEVELS}


@pv.bound(**STEPS, cite="Azuma (1967)")
def azuma(sample, m, delta):
    r"""$S_m \le \sqrt{2m \ln(1/\delta)}$."""
    return m * sample.centre[:, 0], np.sqrt(2 * m * np.log(1 / delta))


@pv.bound(**STEPS, expect="refuted")
def azuma_twin(sample, m, delta):
    """Counting only the rounds that were played."""
    played = (sample.conditional_variances[..., 0] > 0).sum(axis=1)
    return m * sample.centre[:, 0], np.sqrt(2 * played * np.log(1 / delta))


def bernstein_radius(variance, delta):
    return np.sqrt(2 * variance * np.log(1 / delta)) + np.log(1 / delta) / 3


@pv.bound(**STEPS, v=pv.reals(0.01, 500, log=True), cite="Freedman (1975)")
def freedman(sample, delta, v):
    r"""While the summed conditional variances are at most $v$, $S_t \le \sqrt{2v \ln(1/\delta)} + \ln(1/\delta)/3$."""
    sums, variances = sample.rows.cumsum(axis=1), sample.conditional_variances.cumsum(axis=1)
    return sums * (variances <= v), bernstein_radius(v, delta)


@pv.bound(**STEPS, expect="refuted")
def freedman_twin(sample, delta):
    """With the summed variances themselves in place of a limit fixed in advance."""
    return sample.rows.cumsum(axis=1), bernstein_radius(sample.conditional_variances.cumsum(axis=1), delta)


CHAINS = {"states": pv.integers(2, 5), "source": pv.markov_sources("states"), **LEVELS}


@pv.bound(**CHAINS, cite="León and Perron (2004)")
def markov_hoeffding(sample, source, m, delta):
    r"""Hoeffding's radius grows by $\sqrt{(1 + \lambda)/(1 - \lambda)}$, for a second eigenvalue $\lambda \ge 0$."""
    lam = max(source.second_eigenvalue, 0)
    return sample.centre[:, 0] - source.centre[0], np.sqrt(
        (1 + lam) / (1 - lam) * np.log(1 / delta) / (2 * m)
    )


@pv.bound(**CHAINS, expect="refuted")
def markov_hoeffding_twin(sample, source, m, delta):
    r"""Without $1 + \lambda$."""
    lam = max(source.second_eigenvalue, 0)
    return sample.centre[:, 0] - source.centre[0], np.sqrt(1 / (1 - lam) * np.log(1 / delta) / (2 * m))


HEAVY = {
    "source": pv.real_sources(variance=1),
    **LEVELS,
    "given": lambda m, delta: m >= 8 * np.log(1 / delta) + 1,
}


@pv.bound(**HEAVY, cite="Lugosi and Mendelson (2019), Theorem 2")
def median_of_means(sample, source, m, delta):
    r"""The median of $\lceil 8 \ln(1/\delta) \rceil$ means, of $b$ rows each, is within $2/\sqrt b$ of the mean."""
    blocks = int(np.ceil(8 * np.log(1 / delta)))
    size = m // blocks
    means = sample.rows[:, : blocks * size, 0].reshape(-1, blocks, size).mean(axis=2)
    return abs(np.median(means, axis=1) - source.centre[0]), 2 / np.sqrt(size)


@pv.bound(**HEAVY, expect="refuted")
def median_of_means_twin(sample, source, m, delta):
    """With the plain mean."""
    size = m // int(np.ceil(8 * np.log(1 / delta)))
    return abs(sample.centre[:, 0] - source.centre[0]), 2 / np.sqrt(size)
