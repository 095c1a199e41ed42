"""The Gaussian posterior whose true KL comes nearest to exceeding a `KLBound`, for each sample of a batch.

The excess is a function of the centre plus a function of the covariance, so each is chosen by itself. Where
the estimated prior is standard, the true precision is I + F. The excess grows fastest along the error of the
prior's centre or the top eigenvector of F, and for the covariance along F or that eigenvector again.
"""

from collections.abc import Callable

import numpy as np

from pbverify.theory.bounds import Array, KLBound

#: Far enough for the leading terms to decide, and near enough to keep the covariance well conditioned.
_FAR = 100.0
_TINY = 1e-300


def gaussian_terms(shift: Array, precision: Array, covariance: Array) -> tuple[Array, Array, Array]:
    """Terms (i), (ii) and (iii) of the thesis's (3.8), whose sum is twice the KL between two Gaussians.

    `shift` is the difference of the centres, `precision` the prior's, and `covariance` the posterior's.
    """
    return (
        np.vecdot(shift, np.matvec(precision, shift)),
        -np.linalg.slogdet(precision).logabsdet - np.linalg.slogdet(covariance).logabsdet,
        (precision * covariance).sum(axis=(-2, -1)) - shift.shape[-1],
    )


def worst_divergence(
    bound: KLBound, centre: np.ndarray, precision: np.ndarray, *, scale: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The exact KL to N(`scale`·`centre`, `precision`⁻¹), and `bound` on it, at the worst posterior."""
    trials, n = bound.centre.shape
    root = np.broadcast_to(bound.precision_root, (trials, n, n))
    unwhiten, identity = np.linalg.inv(root).mT, np.eye(n)
    error = unwhiten.mT @ precision @ unwhiten - identity
    away, top = np.vecmat(bound.centre - centre, root), np.linalg.eigh(error).eigenvectors[..., -1]
    away /= np.linalg.norm(away, axis=-1, keepdims=True) + _TINY
    top *= np.where(np.vecdot(top, away) < 0, -1, 1)[:, None]

    def sides(loc: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        exact = sum(gaussian_terms(loc - scale * centre, precision, covariance)) / 2
        return exact, bound.kl(loc, covariance, scale)

    def worst(candidates: np.ndarray, judge: Callable[[np.ndarray], tuple[Array, Array]]) -> np.ndarray:
        return candidates[np.subtract(*judge(candidates)).argmax(axis=0), np.arange(trials)]

    shifts = np.array([0 * away, away, _FAR * away, top, _FAR * top])
    locs = scale * bound.centre + np.matvec(unwhiten, shifts)
    loc = worst(locs, lambda locs: sides(locs, unwhiten @ unwhiten.mT))

    along = (1 - 1 / _FAR) * error / (np.linalg.norm(error, ord=2, axis=(-2, -1), keepdims=True) + _TINY)
    changes = np.array([0 * along, along, _FAR * top[:, :, None] * top[:, None, :]])
    covariances = unwhiten @ (identity + changes) @ unwhiten.mT
    return sides(loc, worst(covariances, lambda covariances: sides(loc, covariances)))
