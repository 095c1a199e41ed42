"""Lemmas 1 and 2: the law of w′x."""

import math
from typing import Any

import numpy as np
from scipy.special import logsumexp

import pbverify as pv
from pbverify.catalogue.elliptical.laws import FAMILIES, FIXED_GENERATORS, drawn, each_of, scale
from pbverify.catalogue.elliptical.scores import same_generator_cdf

#: Lemma 2 compares the two distribution functions at all of these at once.
LEVELS = np.array([-3.0, -1.0, 0.5, 2.0])
#: Against ln t the integrand of g₁ is smooth and dies out within this grid, so a plain sum is good to 10⁻¹².
LOG_STEP = 0.2
LOG_GRID = LOG_STEP * np.arange(-300, 301)
#: Each lemma compares a share of the draws with a probability.
PRINTED: dict[str, Any] = drawn(*FIXED_GENERATORS) | {"range": (0, 1)}
THRESHOLDS = pv.reals(-10, 10)


def _standardised(t: Any, loc: np.ndarray, scatter: np.ndarray, x: np.ndarray, **_: Any) -> Any:
    return (t - loc @ x) / scale(scatter, x)


@pv.expectation(**PRINTED, t=THRESHOLDS, expect="refuted", cite="Alain, Lemma 1")
def lemma_1_printed(w: np.ndarray, t: float, family: str, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, the law with density proportional to
    $g((w - \mu)'\Sigma^{-1}(w - \mu))$, then $w'x \sim \mathcal{E}_1(\mu'x, x'\Sigma x, g)$, with the same
    $g$.

    The two sides are the values of $P(w'x \le t)$ under the draws and under that law.

    Erratum (false statement): The projection is elliptical, with this location and this scatter, but its
    density generator changes with the dimension. The lemma is right for Gaussians, and for any law if $g$
    stands for the generator of the characteristic function, as it does in many books. For densities, replace
    $g$ by $g_1(u) \propto \int_0^\infty t^{(n-3)/2} g(u + t)\,dt$.
    """
    return w @ point["x"] <= t, same_generator_cdf(family, _standardised(t, **point))


@pv.costly(2)
@pv.expectation(
    **drawn(*FAMILIES), t=THRESHOLDS, range=(0, 1), corrects=lemma_1_printed, cite="Alain, Lemma 1, corrected"
)
def lemma_1(w: np.ndarray, t: float, family: str, n: int, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$ and $x \ne 0$, then
    $w'x \sim \mathcal{E}_1(\mu'x, x'\Sigma x, g_1)$, where
    $g_1(u) \propto \int_0^\infty t^{(n-3)/2} g(u + t)\,dt$ is the marginal generator, and $g_1 = g$ if
    $n = 1$.

    The two sides are the values of $P(w'x \le t)$ under the draws and under that law.
    """
    return w @ point["x"] <= t, pv.marginal(family, n).survival(-_standardised(t, **point))


@pv.costly(16)
@pv.identity(
    family=pv.choices(*FAMILIES),
    n=pv.choices(2, 3, 10),
    z=pv.reals(0.01, 10),
    tolerance=1e-8,
    cite="Alain, Lemma 1, the marginal generator",
    printed=False,
)
def marginal_generator(family: str, n: int, z: float) -> pv.Sides:
    r"""If $g(\|e\|^2)$ is a density on $\mathbb{R}^n$ with $n \ge 2$, one coordinate of $e$ has the density
    $g_1(z^2) = \frac{\pi^{(n-1)/2}}{\Gamma((n-1)/2)} \int_0^\infty t^{(n-3)/2} g(z^2 + t)\,dt$.

    This ties the generator in the corrected Lemma 1 to the marginal laws that the other claims use. The sides
    are logarithms.
    """
    half, standard = (n - 1) / 2, pv.posterior(family, np.zeros(n), np.eye(n))
    log_generator = standard.log_prob(np.outer(np.sqrt(z**2 + np.exp(LOG_GRID)), np.eye(n)[0]))
    log_integral = logsumexp(half * LOG_GRID + log_generator) + math.log(LOG_STEP)
    log_sphere = half * math.log(math.pi) - math.lgamma(half)
    return log_sphere + log_integral, np.log(pv.marginal(family, n).density(z))


@pv.expectation(**PRINTED, z=pv.reals(-5, 5), expect="refuted", cite="Alain, Lemma 2")
def lemma_2_printed(w: np.ndarray, z: float, family: str, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, then $Z = (w'x - \mu'x)/\sqrt{x'\Sigma x}$ has the law
    $\mathcal{E}_1(0, 1, g)$, with the same $g$.

    The two sides are the values of $P(Z \le z)$ under the draws and under that law.

    Erratum (false statement): The lemma inherits the wrong generator from Lemma 1. What the theorems need
    survives: the law of $Z$ depends on none of $\mu$, $\Sigma$ and $x$. It is $\mathcal{E}_1(0, 1, g_1)$,
    with the marginal generator $g_1$. For $g(u) = e^{-\sqrt{u}}$, the variance of $Z$ is $n + 1$ and not 2.
    """
    return _standardised(w @ point["x"], **point) <= z, same_generator_cdf(family, z)


@pv.expectation(
    **each_of(*FAMILIES), range=(0, 1), corrects=lemma_2_printed, cite="Alain, Lemma 2, corrected"
)
def lemma_2(w: np.ndarray, family: str, n: int, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$ and $x \ne 0$, then $Z = (w'x - \mu'x)/\sqrt{x'\Sigma x}$
    has the law $\mathcal{E}_1(0, 1, g_1)$, where $g_1$ is the marginal generator.

    The distribution function of $Z$ is compared with the draws at four points at once.
    """
    z = _standardised(w @ point["x"], **point)
    return z[:, None] <= LEVELS, pv.marginal(family, n).survival(-LEVELS)
