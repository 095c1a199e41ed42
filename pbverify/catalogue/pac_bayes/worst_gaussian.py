"""The Gaussian posterior whose true KL comes nearest to exceeding a `KLBound`, for each sample of a batch.

The excess is a function of the centre plus a function of the covariance, so each is chosen by itself. Where
the estimated prior is standard, the true precision is I + F. The bound sees only the length of the centre's
shift, and for an error e in the prior's centre the worst shift of each length is (κI − I − F)⁻¹(I + F)e, with
κ a Lagrange multiplier. The covariance's part is tr FX less a multiple of ‖X‖_F, for the covariance I + X.
"""

import numpy as np

import pbverify as pv
from pbverify.catalogue.pac_bayes.terms import gaussian_terms

#: Far enough for the leading terms to decide, and near enough to keep the covariance well conditioned.
_FAR = 1e4
#: How far κ lies above its least useful value.
_MULTIPLIERS = np.array([1e-4, 0.01, 0.03, 0.1, 0.3, 1, 3])
_TINY = 1e-300


def worst_divergence(
    bound: pv.KLBound, centre: np.ndarray, precision: np.ndarray, *, scale: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The exact KL to N(`scale`·`centre`, `precision`⁻¹), and `bound` on it, at the worst posterior."""
    trials, n = bound.centre.shape
    root = np.broadcast_to(bound.precision_root, (trials, n, n))
    unwhiten = np.linalg.inv(root).mT
    spectrum, axes = np.linalg.eigh(unwhiten.mT @ precision @ unwhiten)
    # From here on, coordinates are along these axes, on which both precisions are diagonal.
    basis, error = unwhiten @ axes, scale * np.vecmat(bound.centre - centre, root @ axes)

    def sides(loc: np.ndarray, covariance: np.ndarray) -> pv.Sides:
        exact = sum(gaussian_terms(loc - scale * centre, precision, covariance)) / 2
        return exact, bound.kl(loc, covariance, scale)

    def worst(candidates: np.ndarray, exact: np.ndarray, limit: np.ndarray) -> np.ndarray:
        return candidates[(exact - limit).argmax(axis=0), np.arange(trials)]

    covariances = (basis * _variances(spectrum - 1)[..., None, :]) @ basis.mT
    covariance = worst(covariances, *sides(scale * bound.centre, covariances))
    locs = scale * bound.centre + np.matvec(basis, _shifts(spectrum, error, bound.floor))
    return sides(worst(locs, *sides(locs, covariance)), covariance)


def _variances(excess: np.ndarray) -> np.ndarray:
    """The estimated prior's; moved along F; far along its positive part; next to 0 on its negative part."""
    parts = np.array([excess, np.maximum(excess, 0)])
    whole, positive = parts / (np.abs(parts).max(axis=-1, keepdims=True) + _TINY)
    changes = [0 * whole, whole, _FAR * positive, np.where(excess < 0, -1, 0)]
    return 1 + (1 - 1 / _FAR) * np.array(changes)


def _shifts(spectrum: np.ndarray, error: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """No shift; the worst one at each of several distances; and one far along the stiffest axis."""
    multipliers = np.maximum(spectrum[:, -1], 1 / floor) + _MULTIPLIERS[:, None]
    stiffest = np.zeros_like(error)
    stiffest[:, -1] = np.copysign(_FAR, error[:, -1])
    return np.array([0 * error, *(spectrum * error / (multipliers[..., None] - spectrum)), stiffest])
