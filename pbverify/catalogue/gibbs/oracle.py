"""The oracle inequality on finite classes, where every risk and the infimum over ρ are exact.

Risks are counted from that of the best hypothesis, as the note counts them from R*. The same number leaves
both sides, so no verdict depends on it, but the slack then measures the excess risk.
"""

import math
from typing import Any

import numpy as np
from scipy.special import betaln, log_softmax

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.gibbs import oracle_steps
from pbverify.catalogue.gibbs.finite_classes import best_tradeoff, gibbs_law, integral, oracle_bound
from pbverify.catalogue.gibbs.spaces import CLASSES, LEARNING, SAMPLES


def excess_risks(source: pv.Source) -> np.ndarray:
    return source.centre - source.centre.min()


def _learnt(observed: Any, risks: Any, prior: Any, inverse_temperature: float, **point: Any) -> Any:
    """Each sample's Gibbs posterior for the `observed` risks, and the right side for the true `risks`."""
    log_prior = log_softmax(prior)
    limit = oracle_bound(log_prior, risks, inverse_temperature, point["m"], point["delta"])
    return gibbs_law(log_prior, -inverse_temperature * observed), limit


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
def oracle_inequality_printed(sample: pv.Sample, rng: Any, n: int, m: int, delta: float) -> pv.Sides:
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
    log_prior, excess = np.full(n, -math.log(n)), excess_risks(sample.source)
    drawn = drawn_hypotheses(rng, gibbs_law(log_prior, -m * sample.centre))
    # As printed, with no constant and no term in λ/n. Do not repair.
    return excess[drawn], best_tradeoff(log_prior, excess, 1 / m) + math.log(1 / delta) / m


@pv.bound(
    **LEARNING,
    cite="Guedj, the oracle inequality, for bounded losses",
    corrects=oracle_inequality_printed,
    steps=steps_of(oracle_steps),
)
def oracle_inequality(sample: pv.Sample, source: pv.Source, **point: Any) -> pv.Sides:
    r"""For losses in $[0, 1]$ and any fixed $\lambda > 0$, with probability $1 - \varepsilon$ the Gibbs
    posterior has $\int R \, d\hat\pi_\lambda \le \inf_\rho \{ \int R \, d\rho + \lambda / (4n)
    + 2 (\mathrm{KL}(\rho \| \pi) + \ln(2 / \varepsilon)) / \lambda \}$.

    The same right side serves both of the note's estimators: see `oracle_inequality_draw` and
    `oracle_inequality_mean`. In the cases, $n$ is `m`, $\varepsilon$ is `delta`, and `n` counts hypotheses.
    """
    posteriors, limit = _learnt(sample.centre, excess_risks(source), **point)
    return integral(posteriors, excess_risks(source)), limit


@pv.bound(
    **LEARNING,
    cite="Guedj, the oracle inequality, for bounded losses and one draw",
    corrects=oracle_inequality_printed,
)
def oracle_inequality_draw(sample: pv.Sample, rng: np.random.Generator, **point: Any) -> pv.Sides:
    r"""The right side of the oracle inequality also bounds the risk of one draw
    $\hat\phi \sim \hat\pi_\lambda$, with probability $1 - \varepsilon$ over the sample and the draw together.
    """
    excess = excess_risks(sample.source)
    posteriors, limit = _learnt(sample.centre, excess, **point)
    return excess[drawn_hypotheses(rng, posteriors)], limit


@pv.bound(**LEARNING, cite="Guedj, the oracle inequality, corrected and for the mean", printed=False)
def oracle_inequality_mean(sample: pv.Sample, source: pv.Source, **point: Any) -> pv.Sides:
    r"""If the loss is convex, the right side of the oracle inequality also bounds the risk of the mean
    $\hat\phi = \int \phi \, d\hat\pi_\lambda$, by Jensen's inequality.

    The loss here is the squared error. A row of the source holds each hypothesis's residual, in $[0, 1]$,
    and the residual of the mean is the mean of theirs.
    """
    products = source.covariance + np.outer(source.centre, source.centre)
    least = products.diagonal().min()
    posteriors, limit = _learnt(sample.mean(np.square), products.diagonal() - least, **point)
    weights = np.exp(posteriors)
    return np.vecdot(weights @ products, weights) - least, limit


def support_surprise(size: int, dimension: int) -> float:
    """−ln of the chance that the sparsity prior picks a given set of `size` coordinates.

    The prior picks a size k from 0 to `dimension` with weight 2⁻ᵏ, and then any set of that size.
    """
    log_sets = -betaln(dimension - size + 1, size + 1) - math.log(dimension + 1)
    return log_sets + size * math.log(2) + math.log(2 - 0.5**dimension)


@pv.inequality(
    s=pv.integers(1, 12),
    dimension=pv.integers(1, 10**9),
    loc=pv.vectors("s"),
    variance=pv.reals(1e-3, 1e3, log=True),
    given=lambda s, dimension: s <= dimension,
    cite="Guedj, the remark on high dimension",
)
def oracle_dimension(s: int, dimension: int, loc: np.ndarray, variance: float) -> pv.Sides:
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
