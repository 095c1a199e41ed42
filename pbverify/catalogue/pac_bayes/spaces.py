"""The spaces that several claims of this section share."""

from typing import Any

import numpy as np

import pbverify as pv

#: A finite class of n hypotheses.
FINITE_CLASSES: dict[str, Any] = {
    "n": pv.integers(1, 8),
    "source": pv.loss_sources("n"),
    "prior": pv.simplex("n"),
    "m": pv.integers(1, 1000),
    "delta": pv.reals(0.001, 1, log=True),
}
#: About as many hypotheses as rows, under the uniform prior.
CROWDED_CLASSES: dict[str, Any] = {
    "n": pv.integers(1, 20),
    "source": pv.loss_sources("n"),
    "m": pv.integers(1, 30),
    "delta": FINITE_CLASSES["delta"],
}
#: Every posterior on either.
POSTERIORS = pv.every(pv.simplex("n"))
#: Linear classifiers. Each trial is an optimisation, so δ stays where a few hundred trials can decide.
LINEAR_CLASSES: dict[str, Any] = {
    "n": pv.integers(1, 4),
    "source": pv.sources("n"),
    "m": pv.integers(1, 10_000),
    "delta": pv.reals(0.05, 0.5),
}
#: v uniform on a sphere: the labels are pure noise, and the covariance is invertible.
SPHERES: dict[str, Any] = {
    "source": pv.choices(*(pv.named_source(f"sphere:n={n}") for n in (1, 2, 3, 5, 10, 15, 20, 30, 40, 50))),
    "m": pv.integers(1, 100),
    "delta": pv.choices(0.05, 0.01, 0.2, 0.5),
}

DIMENSIONS = pv.integers(1, 6)
VECTORS, MATRICES = pv.vectors("n"), pv.covariances("n")
#: The three centres and the three matrices of section 3.2.
CENTRES: dict[str, Any] = {"n": DIMENSIONS, "v_d": VECTORS, "v_s": VECTORS, "v_q": VECTORS}
COVARIANCE: dict[str, Any] = {"n": DIMENSIONS, "covariance_d": MATRICES}
ESTIMATE: dict[str, Any] = {**COVARIANCE, "covariance_s": MATRICES}
PRECISIONS: dict[str, Any] = {**COVARIANCE, "precision_q": MATRICES}
ALL_MATRICES: dict[str, Any] = ESTIMATE | PRECISIONS
REACHES = pv.reals(0, 0.99)
#: The arguments of `terms.nearby`.
NEARBY: dict[str, Any] = {"n": DIMENSIONS, "covariance_s": MATRICES, "towards": MATRICES, "reach": REACHES}
#: The factor η on an expectation prior's centre, and the ridge λ on its precision.
SCALES, RIDGES = pv.reals(0, 30), pv.reals(1e-4, 10, log=True)
#: A Gaussian posterior, and the scale of its prior.
GAUSSIANS: dict[str, Any] = {"loc": VECTORS, "covariance": MATRICES, "scale": SCALES}
#: The weight γ of the second moment in the precision of Theorem B's prior.
GAMMAS = pv.reals(0, 300)


def is_usable(n: int, m: int, delta: float, gamma: float) -> bool:
    """Whether m is large enough for Theorem B at this γ, which does not depend on the rows."""
    return pv.theorem_b(np.eye(1, n), np.ones(1), m, np.log(delta), gamma=gamma, variant="v") is not None


#: Theorem B wherever it gives a bound, and its two choices of the prior's centre.
USABLE: dict[str, Any] = {"gamma": GAMMAS, "given": is_usable}
VARIANTS = pv.choices("w", "v")
