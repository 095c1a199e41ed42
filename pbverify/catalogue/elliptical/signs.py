"""Theorem 2 and Corollary 1: the moments of sgn(w′x)."""

import math
from typing import Any

import numpy as np
from scipy.integrate import quad
from scipy.special import erf

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.elliptical import corollary_proofs, laws, sign_proofs
from pbverify.catalogue.elliptical.laws import FAMILIES, FIXED_GENERATORS, drawn, each_of, sgn
from pbverify.catalogue.elliptical.scores import Score


@pv.expectation(
    **drawn(*FIXED_GENERATORS),
    range=(-1, 1),
    expect="refuted",
    steps=steps_of(sign_proofs, "theorem_2_step"),
    cite="Alain, Theorem 2",
)
def theorem_2_printed(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, then $\operatorname{sgn}(w'x)$ has the mean $1 - 2\Phi(r)$
    and the variance $1 - (1 - 2\Phi(r))^2$, where $r = -\mu'x/\sqrt{x'\Sigma x}$ and $\Phi$ is the
    distribution function of $\mathcal{E}_1(0, 1, g)$, with the same $g$.

    The draws test the mean. The last step of the proof tests the variance.

    Erratum (false statement): Both formulas are right, and only the definition of $\Phi$ needs to change. It
    takes the marginal generator $g_1$ of the corrected Lemma 1. With $g(u) = e^{-\sqrt{u}}$, $n = 2$ and $r =
    -1$, the mean is 0.52297 and not 0.63212. Here and in Theorem 3, $x \in \mathbb{R}$ should also read $x
    \in \mathbb{R}^n$, $x \ne 0$.
    """
    t = Score(**point)
    return sgn(w @ t.x), 1 - 2 * t.printed_cdf  # As printed, not to be repaired.


@pv.expectation(
    **each_of(*FAMILIES, *laws.EXTREME_SHAPES, "mixture"),
    range=(-1, 4),  # A sign lies in [−1, 1], and its squared distance from the mean in [0, 4].
    corrects=theorem_2_printed,
    steps=steps_of(sign_proofs, "theorem_2_mended"),
    cite="Alain, Theorem 2, corrected",
    featured=True,
)
def theorem_2(w: np.ndarray, family: str, loc: np.ndarray, scatter: np.ndarray, x: np.ndarray) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$ and $x \ne 0$, then $\operatorname{sgn}(w'x)$ has the mean
    $1 - 2\Phi(r)$ and the variance $1 - (1 - 2\Phi(r))^2$, where $r = -\mu'x/\sqrt{x'\Sigma x}$ and $\Phi$ is
    the distribution function of one coordinate of $\mathcal{E}_n(0, I, g)$.

    For a mixture, $\Phi(r)$ is the weighted mean of its components' values. The one among the cases has a
    Laplace, a Student and a Gaussian component, with different locations and scatters.
    """
    return laws.moment_sides(sgn(w @ x), *pv.sign_moments(laws.law(family, loc, scatter), x))


@pv.costly(4)
@pv.identity(a=pv.reals(-10, 10), cite="Alain, Definition 3", tolerance=1e-8)
def definition_3(a: float) -> pv.Sides:
    r"""The error function of the corollaries is the usual one:
    $\operatorname{erf}(a) = \frac{2}{\sqrt{\pi}} \int_0^a e^{-t^2}\,dt$ for every real $a$.

    The printed definition introduces its argument as $z$, and then calls it $a$.
    """
    return erf(a), 2 / math.sqrt(math.pi) * quad(lambda t: math.exp(-t * t), 0, a)[0]


@pv.expectation(
    **drawn("gaussian"),
    range=(-1, 1),
    steps=steps_of(corollary_proofs, "corollary_1"),
    cite="Alain, Corollary 1",
)
def corollary_1(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{N}(\mu, \Sigma)$ and $x \ne 0$, then
    $\mathbb{E} \operatorname{sgn}(w'x) = \operatorname{erf}(\mu'x/\sqrt{2x'\Sigma x})$."""
    t = Score(**point)
    return sgn(w @ t.x), corollary_proofs.stated_sign(t)
