"""Planted errors, which show that the checks of the posteriors can fail."""

import math
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.elliptical.laws import FAMILIES, drawn, law, points, sgn


def _independent_laplace(
    rng: np.random.Generator, draws: int, loc: np.ndarray, scatter: np.ndarray
) -> np.ndarray:
    coordinates = rng.laplace(scale=1 / math.sqrt(2), size=(draws, len(loc)))
    return loc + coordinates @ np.linalg.cholesky(scatter).T


@pv.expectation(
    **points("laplace_mixture"),
    sampler=_independent_laplace,
    range=(-1, 1),
    expect="refuted",
    cite="Planted in Alain, Theorem 2",
)
def control_independent_laplace(w: np.ndarray, x: np.ndarray, **point: Any) -> pv.Sides:
    r"""Theorem 2's mean for the elliptical Laplace law also holds for $w = \mu + Ae$, where $AA' = \Sigma$
    and $e$ has independent Laplace coordinates of variance 1.

    This is false on purpose. The two laws share their mean, their covariance and the law of each coordinate
    of $e$, but a sum of independent Laplace variables is nearer to a Gaussian. Only a check that draws the
    whole of $w$ can tell them apart.
    """
    return sgn(w @ x), pv.sign_moments(law(**point), x)[0]


@pv.expectation(**drawn(*FAMILIES), range=(-1, 1), expect="refuted", cite="Planted in Alain, Theorem 2")
def control_one_percent_off(w: np.ndarray, x: np.ndarray, **point: Any) -> pv.Sides:
    r"""$\mathbb{E} \operatorname{sgn}(w'x) = 0.99\,(1 - 2\Phi(r))$.

    This is false on purpose: it is Theorem 2's mean, made 1% too small.
    """
    return sgn(w @ x), 0.99 * pv.sign_moments(law(**point), x)[0]
