"""The oracle inequality on finite classes, where every risk and the infimum over ρ are exact.

Risks are counted from that of the best hypothesis, as the note counts them from R*. The same number leaves
both sides, so no verdict depends on it, but the slack then measures the excess risk.
"""

import math

import numpy as np
from scipy.special import log_softmax

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.gibbs import oracle_steps
from pbverify.catalogue.gibbs.finite_classes import (
    best_tradeoff,
    gibbs_law,
    integral,
    oracle_bound,
    support_surprise,
)
from pbverify.catalogue.gibbs.spaces import CLASSES, LEARNING, SAMPLES


def excess_risks(source: pv.Source) -> np.ndarray:
    return source.centre - source.centre.min()


def drawn_hypotheses(rng: np.random.Generator, log_laws: np.ndarray) -> np.ndarray:
    """One index from each law, by Gumbel's maximum."""
    return (log_laws + rng.gumbel(size=log_laws.shape)).argmax(axis=-1)


@pv.bound(
    n=CLASSES["n"],
    **SAMPLES,
    expect="refuted",
    cite="Guedj, the oracle inequality",
    symbols={"m": "n", "delta": r"\varepsilon", "n": r"|\mathcal{F}|"},
)
def oracle_inequality_printed(
    sample: pv.Sample, source: pv.Source, rng: np.random.Generator, n: int, m: int, delta: float
) -> tuple[np.ndarray, float]:
    r"""For $\lambda = n$, with probability $1 - \varepsilon$ a draw $\hat\phi$ from the Gibbs posterior has
    $R(\hat\phi) - R^* \le \inf_\rho \{ \int R \, d\rho - R^* + (\mathrm{KL}(\rho \| \pi) + \ln(1 /
    \varepsilon)) / n \}$.

    The prior is uniform on a finite class $\mathcal{F}$, and the losses lie in $[0, 1]$. A row of the source
    holds each hypothesis's loss on one example, and $R^*$ is the least risk in the class.

    Erratum (schema): The note offers this display as a general shape, not as a theorem, and only its literal
    reading is refuted. It leaves the assumptions to the talk. Two hypotheses whose risks differ by about $1 /
    \sqrt{n}$ cannot be told apart from $n$ examples, so the draw is often the worse one, while the right side
    is of order $1 / n$. That rate needs a Bernstein condition, which ties the variance of the excess loss to
    its mean, and constants that depend on it. For bounded losses alone, a valid remainder is $\lambda / (4n)
    + 2 (\mathrm{KL}(\rho \| \pi) + \ln(2 / \varepsilon)) / \lambda$, which is least at $\lambda$ of order
    $\sqrt{n}$.
    """
    log_prior, excess = np.full(n, -math.log(n)), excess_risks(source)
    drawn = drawn_hypotheses(rng, gibbs_law(log_prior, -m * sample.centre))
    # As printed, with no constant and no term in λ/n. Do not repair.
    return excess[drawn], best_tradeoff(log_prior, excess, 1 / m) + math.log(1 / delta) / m


@pv.bound(
    **LEARNING,
    cite="Guedj, the oracle inequality, for bounded losses",
    corrects=oracle_inequality_printed,
    steps=steps_of(oracle_steps),
)
def oracle_inequality(
    sample: pv.Sample, source: pv.Source, prior: np.ndarray, inverse_temperature: float, m: int, delta: float
) -> tuple[np.ndarray, float]:
    r"""For losses in $[0, 1]$ and any fixed $\lambda > 0$, with probability $1 - \varepsilon$ the Gibbs
    posterior has $\int R \, d\hat\pi_\lambda \le \inf_\rho \{ \int R \, d\rho + \lambda / (4n)
    + 2 (\mathrm{KL}(\rho \| \pi) + \ln(2 / \varepsilon)) / \lambda \}$.

    The same right side serves both of the note's estimators: see `oracle_inequality_draw` and
    `oracle_inequality_mean`. In the cases, $n$ is `m`, $\varepsilon$ is `delta`, and `n` counts hypotheses.
    """
    log_prior, excess = log_softmax(prior), excess_risks(source)
    posteriors = gibbs_law(log_prior, -inverse_temperature * sample.centre)
    return integral(posteriors, excess), oracle_bound(log_prior, excess, inverse_temperature, m, delta)


@pv.bound(
    **LEARNING,
    cite="Guedj, the oracle inequality, for bounded losses and one draw",
    corrects=oracle_inequality_printed,
)
def oracle_inequality_draw(
    sample: pv.Sample,
    source: pv.Source,
    rng: np.random.Generator,
    prior: np.ndarray,
    inverse_temperature: float,
    m: int,
    delta: float,
) -> tuple[np.ndarray, float]:
    r"""The right side of the oracle inequality also bounds the risk of one draw
    $\hat\phi \sim \hat\pi_\lambda$, with probability $1 - \varepsilon$ over the sample and the draw together.
    """
    log_prior, excess = log_softmax(prior), excess_risks(source)
    drawn = drawn_hypotheses(rng, gibbs_law(log_prior, -inverse_temperature * sample.centre))
    return excess[drawn], oracle_bound(log_prior, excess, inverse_temperature, m, delta)


@pv.bound(**LEARNING, cite="Guedj, the oracle inequality, corrected and for the mean", printed=False)
def oracle_inequality_mean(
    sample: pv.Sample, source: pv.Source, prior: np.ndarray, inverse_temperature: float, m: int, delta: float
) -> tuple[np.ndarray, float]:
    r"""If the loss is convex, the right side of the oracle inequality also bounds the risk of the mean
    $\hat\phi = \int \phi \, d\hat\pi_\lambda$, by Jensen's inequality.

    The loss here is the squared error. A row of the source holds each hypothesis's residual, in $[0, 1]$,
    and the residual of the mean is the mean of theirs.
    """
    products = source.covariance + np.outer(source.centre, source.centre)
    empirical = np.einsum("tk,tkn->tn", sample.weights, sample.atoms**2)
    log_prior, risks = log_softmax(prior), products.diagonal()
    weights = np.exp(gibbs_law(log_prior, -inverse_temperature * empirical))
    risk = ((weights @ products) * weights).sum(axis=1)
    return risk - risks.min(), oracle_bound(log_prior, risks - risks.min(), inverse_temperature, m, delta)


@pv.inequality(
    s=pv.integers(1, 12),
    dimension=pv.integers(1, 10**9),
    loc=pv.vectors("s"),
    variance=pv.reals(1e-3, 1e3, log=True),
    given=lambda s, dimension: s <= dimension,
    cite="Guedj, the remark on high dimension",
)
def oracle_dimension(
    s: int, dimension: int, loc: np.ndarray, variance: float
) -> tuple[list[float], list[float]]:
    r"""Under a sparsity prior on $\mathbb{R}^d$, a law $\rho$ that uses $s$ coordinates has
    $s \ln(d / s) \le \mathrm{KL}(\rho \| \pi) - K_s \le s \ln(2ed / s) + \ln 2$, where $K_s$ does not depend
    on $d$. So the oracle inequality pays for the dimension only through its logarithm.

    The prior picks a size $k$ with weight $2^{-k}$, then $k$ coordinates uniformly, and makes them standard
    normal and the others 0. On its own coordinates $\rho$ is Gaussian, at divergence $K_s$ from that normal.
    """
    slab = pv.posterior("gaussian", np.zeros(s), np.eye(s))
    within = pv.kl_divergence(pv.posterior("gaussian", loc, variance * np.eye(s)), slab)
    divergence = within + support_surprise(s, dimension)
    lowest = within + s * math.log(dimension / s)
    highest = within + s * math.log(2 * math.e * dimension / s) + math.log(2)
    return [lowest, divergence], [divergence, highest]
