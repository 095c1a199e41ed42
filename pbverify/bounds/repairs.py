"""Two correct forms of the thesis's Theorem 5: expectation priors with a full covariance.

Both assume ‖v‖ ≤ 1 for v = yx, and both return a `KLBound`. The proofs are in docs/repairs.md.
"""

import math
from typing import Literal

import numpy as np
from scipy.optimize import brentq

from pbverify.bounds.pac_bayes import KLBound
from pbverify.bounds.radii import centre_radius, covariance_radius
from pbverify.numerics.arrays import Array
from pbverify.numerics.definitions import accurate_to
from pbverify.numerics.special import poisson_kl

#: How each theorem divides δ.
THEOREM_A_SHARES = {"PAC-Bayes": 1 / 3, "centre": 1 / 3, "covariance": 1 / 3}
THEOREM_B_SHARES = {"PAC-Bayes": 1 / 2, "moments": 1 / 2}

#: Each refinement of Bw's radius is a valid bound, so this number affects tightness alone.
_REFINEMENTS = 30
#: Above the relative error of either side of the equation that Chernoff's limits solve.
_EXPONENT_MARGIN = 1e-13
_TINY, _MOST_ITERATIONS = 1e-300, 1000


def theorem_a(
    centre: Array, covariance: Array, m: int, log_delta: float, *, ridge: float, priors: int = 1
) -> KLBound:
    """The minimal repair, for the prior N(ηv_d, (Σ_d + λI)⁻¹).

    With α and β the radii of Lemmas 8 and 3 at δ/3, sᵢ the eigenvalues of Σ_s, and a = ‖Σ_s‖ + α + λ,

        2K = a[(‖μ − ηv_s‖ + ηβ)² + tr C] − Σᵢ ln((sᵢ − α)₊ + λ) − ln det C − n.

    Parameters
    ----------
    centre : (..., n)
    covariance : (..., n, n)
        The sample's v_s and Σ_s.
    ridge
        λ > 0.
    priors
        How many pairs (η, λ) were fixed in advance.
    """
    shares = THEOREM_A_SHARES
    alpha = covariance_radius(m, log_delta=log_delta + math.log(shares["covariance"]))
    beta = centre_radius(m, log_delta=log_delta + math.log(shares["centre"]))
    spectrum = np.linalg.eigvalsh(covariance)
    ceiling = spectrum[..., -1:] + alpha + ridge
    return KLBound(
        centre,
        np.sqrt(ceiling)[..., None] * np.eye(centre.shape[-1]),
        m,
        log_delta + math.log(shares["PAC-Bayes"] / priors),
        centre_error=np.sqrt(ceiling[..., 0]) * beta,
        offset=np.log(ceiling / (np.maximum(spectrum - alpha, 0) + ridge)).sum(axis=-1),
    )


def theorem_b(
    atoms: Array,
    weights: Array,
    m: int,
    log_delta: float,
    *,
    gamma: float,
    gammas: int = 1,
    scales: int = 1,
    variant: Literal["v", "w"] = "w",
) -> KLBound | None:
    """The repair by relative concentration, for the prior N(ηp, A⁻¹) with A = I + γ·E vv′.

    Variant "v" keeps the thesis's centre p = v_d, and "w" takes the ridge regression p = A⁻¹v_d. The
    control B0 is ``gamma=0, gammas=1``.

    Parameters
    ----------
    atoms : (..., k, n)
    weights : (..., k)
        The sample of m rows, as values of v and their frequencies, which sum to 1.
    gammas, scales
        The sizes |Γ| and |H| of the grids for γ and η.

    Returns
    -------
    KLBound or None
        None if m is too small for this γ. It still counts in |Γ|.
    """
    n = atoms.shape[-1]
    log_level = log_delta + math.log(THEOREM_B_SHARES["moments"] / gammas)
    log_left = log_delta + math.log(THEOREM_B_SHARES["PAC-Bayes"] / (gammas * scales))
    centre = np.vecmat(weights, atoms)
    if gamma == 0:
        radius = _bernstein_radius(1.0, 1.0, m, math.log(2) - log_level)
        return KLBound(centre, np.eye(n), m, log_left, centre_error=radius)

    exponent = (1 + gamma) * (math.log(6 * n) - log_level) / m
    if exponent * (1 + _EXPONENT_MARGIN) >= 1:
        return None

    def deviation(spread: Array, limit: Array) -> Array:
        return _empirical_radius(spread, limit, m, math.log(9) - log_level)

    def root_mean(values: Array) -> Array:
        return np.sqrt(np.vecdot(weights, values))

    precision = np.eye(n) + gamma * _second_moment(atoms, weights)
    root = np.linalg.cholesky(precision)
    whitened = atoms @ np.linalg.inv(root).mT
    leverage = np.vecdot(whitened, whitened)

    floor, ceiling = _chernoff_limits(exponent)
    error = deviation(ceiling * gamma * root_mean(leverage**2), gamma)
    error = np.minimum(error, math.sqrt(n) * (ceiling - 1))
    floor, ceiling = np.maximum(floor, 1 - error), np.minimum(ceiling, 1 + error)

    if variant == "v":
        spread = root_mean(np.vecdot(atoms @ precision, atoms))
        radius = deviation(spread / np.sqrt(floor), np.sqrt(np.linalg.eigvalsh(precision)[..., -1] / floor))
    else:
        mean = centre
        centre = np.linalg.solve(precision, mean[..., None])[..., 0]
        residual = root_mean(leverage * (1 - gamma * np.matvec(atoms, centre)) ** 2)
        coupling = np.sqrt(np.linalg.eigvalsh(_second_moment(whitened, weights * leverage))[..., -1])
        length = np.linalg.norm(centre, axis=-1)
        radius = np.sqrt(np.vecdot(centre, mean) / floor) + 1 / math.sqrt(gamma)
        for _ in range(_REFINEMENTS):
            spread = np.sqrt(ceiling) * residual + ceiling * gamma * coupling * radius
            radius = np.minimum(radius, deviation(spread, 1 + gamma * (length + radius)) / floor)

    gap = 1 - floor
    offset = error**2 * (gap / floor + np.log(floor)) / gap**2
    return KLBound(centre, root, m, log_left, radius, floor, error, offset)


def _second_moment(atoms: Array, weights: Array) -> Array:
    return (weights[..., None] * atoms).mT @ atoms


@accurate_to(1e-9)
def _chernoff_limits(exponent: float) -> tuple[float, float]:
    """The roots ℓ < 1 < u of t ln t − t + 1 = exponent, which lies in (0, 1), rounded away from 1."""

    def excess(t: float) -> float:
        return float(poisson_kl(np, t, 1.0, 1 - t)) - exponent * (1 + _EXPONENT_MARGIN)

    def root(end: float) -> float:
        t = brentq(excess, 1, end, xtol=_TINY, maxiter=_MOST_ITERATIONS)
        step = math.copysign(math.ulp(t), end - 1)
        while excess(t) < 0:
            t, step = max(t + step, _TINY), 2 * step
        return t

    return root(_TINY), root(3.0)


def _bernstein_radius(spread: Array, limit: Array, m: int, level: float) -> Array:
    """Pinelis's bound on ‖mean ζ − Eζ‖ for E‖ζ‖² ≤ spread², ‖ζ‖ ≤ limit. It fails with chance 2e^−level."""
    linear = 2 * limit * level / (3 * m)
    return linear + np.sqrt(linear**2 + 2 * spread**2 * level / m)


def _empirical_radius(spread: Array, limit: Array, m: int, level: float) -> Array:
    """The same from the sample's mean ‖ζ‖² ≤ spread². It fails with chance 3e^−level."""
    margin = limit * math.sqrt(level / (2 * m))
    return _bernstein_radius(np.minimum(limit, margin + np.hypot(spread, margin)), limit, m, level)
