"""Risk bounds, and the KL divergence from a Gaussian prior that may be known only through the sample.

Every such divergence here has one shape. A constructor (`known_prior`, `equation_3_6`, and those
of `pbverify.bounds.repairs`) reads the sample and returns a `KLBound`, whose methods then take any
posterior. Leading axes broadcast, so one call serves a batch of trials. The methods are written against
their arguments' array namespace: claims run them in NumPy, and the certifier differentiates them
in JAX.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.bounds.radii import centre_radius
from pbverify.bounds.rounding import root, rounded_up
from pbverify.numerics.arrays import Array, namespace

#: How (3.6) divides δ.
EQUATION_3_6_SHARES = {"PAC-Bayes": 1 / 2, "centre": 1 / 2}


def langford_seeger_budget(divergence: Array, m: Array, log_delta: Array) -> Array:
    """The right side of kl(R_s(Q) ‖ R_d(Q)) ≤ [KL(Q‖P) + ln(2√m/δ)]/m.

    For a prior P that does not depend on the m rows, this holds for all Q at once with probability
    1 − δ (Langford and Seeger 2001, with the constant of Maurer 2004).
    """
    xp = namespace(m)
    return (divergence + xp.log(2 * xp.sqrt(m)) - log_delta) / m


def langford_seeger_bound(risk: Array, divergence: Array, m: Array, log_delta: Array) -> Array:
    """The largest true risk that `langford_seeger_budget` allows, rounded up."""
    return kl_inverse_upper(risk, rounded_up(langford_seeger_budget(divergence, m, log_delta)))


def catoni_slope(risk: float, bound: float) -> float:
    """The C at which Catoni's bound touches the kl bound that takes `risk` to `bound`, both in (0, 1)."""
    return float(logit(bound) - logit(risk))


class KLBound(NamedTuple):
    """An upper bound K on KL(N(μ, C) ‖ N(ηp, A⁻¹)), given estimates p̂ of p and Â = RR′ of A.

    With C̃ = R′CR and D(X) = tr X − ln det X − n,

        2K = (‖μ − ηp̂‖_Â/√ℓ + ηr)² + D(C̃) + (ε/ℓ)‖C̃ − I‖_F + c.

    With the default r, ℓ, ε and c the prior is known, and K is the divergence itself.
    """

    #: p̂, of shape (..., n).
    centre: Array
    #: R, of shape (..., n, n).
    precision_root: Array
    m: Array
    #: ln of the part of δ that is left for the PAC-Bayes statement of one prior.
    log_delta: Array
    #: r, a bound on ‖p̂ − p‖_A.
    centre_error: Array = 0.0
    #: ℓ, such that ℓA ⪯ Â.
    floor: Array = 1.0
    #: ε, a bound on the relative error of Â in Frobenius norm.
    precision_error: Array = 0.0
    #: c, which no posterior can lower.
    offset: Array = 0.0

    def terms(self, loc: Array, covariance: Array, scale: Array = 1.0) -> dict[str, Array]:
        """K for μ = `loc` (..., n), C = `covariance` (..., n, n) and η = `scale` (...), as four named parts.

        "centre" and "covariance" sum to the divergence from the estimated prior. The other two are the
        price of not knowing the true one.
        """
        xp = namespace(loc, covariance, scale)
        factor, n = self.precision_root, loc.shape[-1]
        shift = loc - xp.asarray(scale)[..., None] * self.centre
        distance = root(xp.sum((shift[..., None, :] @ factor) ** 2, axis=(-2, -1)))
        reach = distance / xp.sqrt(self.floor) + scale * self.centre_error
        whitened = factor.mT @ covariance @ factor
        excess = whitened - xp.eye(n)
        mismatch = root(xp.sum(excess**2, axis=(-2, -1)))
        return {
            "centre": distance**2 / 2,
            "unknown centre": (reach**2 - distance**2) / 2,
            "covariance": (xp.linalg.trace(excess) - xp.linalg.slogdet(whitened).logabsdet) / 2,
            "unknown covariance": (self.precision_error / self.floor * mismatch + self.offset) / 2,
        }

    def kl(self, loc: Array, covariance: Array, scale: Array = 1.0) -> Array:
        """K, the sum of the `terms`."""
        return sum(self.terms(loc, covariance, scale).values())

    def budget(self, loc: Array, covariance: Array, scale: Array = 1.0) -> Array:
        """The bound on kl(R_s ‖ R_d)."""
        return langford_seeger_budget(self.kl(loc, covariance, scale), self.m, self.log_delta)


def known_prior(centre: Array, precision: Array, m: int, log_delta: float, *, priors: int = 1) -> KLBound:
    """Langford–Seeger for N(η·`centre`, `precision`⁻¹), one of `priors` fixed before the m rows were seen."""
    return KLBound(centre, np.linalg.cholesky(precision), m, log_delta - math.log(priors))


def equation_3_6(centre: Array, m: int, log_delta: float, *, priors: int = 1) -> KLBound:
    """The spherical expectation prior N(ηv_d, I) of Parrado-Hernández et al. (2012), for ‖v‖ ≤ 1.

    Parameters
    ----------
    centre : (..., n)
        The sample's centre v_s.
    priors
        How many values of η were fixed in advance. The thesis's (3.6) is the case of η = 1 and C = I.
    """
    shares = EQUATION_3_6_SHARES
    return KLBound(
        centre,
        np.eye(centre.shape[-1]),
        m,
        log_delta + math.log(shares["PAC-Bayes"] / priors),
        centre_error=centre_radius(m, log_delta=log_delta + math.log(shares["centre"])),
    )
