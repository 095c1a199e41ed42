"""The two repairs of the thesis's Theorem 5 as bounds on the risk of a Gaussian posterior.

Their priors depend on the source, so they read the sample's rows where other bounds take a KL.
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pbverify.bounds.arguments import checked, frequencies, require_broadcast, require_concrete
from pbverify.bounds.pac_bayes import KLBound, langford_seeger_bound
from pbverify.bounds.repairs import theorem_a, theorem_b
from pbverify.errors import InputError
from pbverify.numerics.arrays import Array, Floats, finite_array, namespace, precision, real_array

#: How much longer than 1 a row may be that was divided by its length in single precision, and how
#: asymmetric a covariance may be, relative to its diagonal.
_ROUNDING_SLACK = 1e-6


def theorem_5(
    risk: ArrayLike,
    loc: ArrayLike,
    covariance: ArrayLike,
    rows: ArrayLike,
    delta: float,
    *,
    scales: ArrayLike = 1.0,
    ridge: float = 1.0,
    counts: ArrayLike | None = None,
) -> Array:
    """Theorem A: a bound for the posterior N(loc, covariance) under the priors N(ηv, (Σ + ridge·I)⁻¹).

    v and Σ are the source's unknown mean and covariance. The bound holds for every posterior at once, and
    JAX may trace `risk`, `loc` and `covariance`. The manual's page on the repairs has the proof.

    Parameters
    ----------
    risk : array_like, shape (...)
        The posterior's mean loss on the rows, in [0, 1], such as ``pv.gibbs_risk``.
    loc, covariance : array_like, shapes (..., n) and (..., n, n)
    rows : array_like, shape (..., k, n)
        The independent rows y·x, none longer than 1.
    delta : float
    scales : array_like
        The values of η, chosen without the rows. The best is taken, and all are paid for.
    ridge : float
        Positive, and chosen without the rows.
    counts : array_like, shape (..., k), optional
        How often each row occurs.
    """
    require_concrete("theorem_5, apart from risk, loc and covariance,", rows, delta, scales, ridge, counts)
    rows, shares, m = _sample(rows, counts)
    scales = _grid(scales=scales)
    log_delta = math.log(_number(delta=delta))
    centre = np.vecmat(shares, rows)
    gaps = rows - centre[..., None, :]
    sample_covariance = (shares[..., None] * gaps).mT @ gaps
    prior = theorem_a(centre, sample_covariance, m, log_delta, ridge=_number(ridge=ridge), priors=len(scales))
    return _least_bound(risk, loc, covariance, [prior], scales, centre.shape)


def theorem_5_relative(
    risk: ArrayLike,
    loc: ArrayLike,
    covariance: ArrayLike,
    rows: ArrayLike,
    delta: float,
    *,
    scales: ArrayLike = 1.0,
    gammas: ArrayLike = (0.0, 1.0, 4.0, 16.0),
    variant: Literal["v", "w"] = "w",
    counts: ArrayLike | None = None,
) -> Array:
    """Theorem B: the same under the priors N(ηp, A⁻¹), where A = I + γM and M is the source's second moment.

    Parameters
    ----------
    gammas : array_like
        The values of γ, chosen without the rows. The best is taken, and all are paid for, those too large
        for this m included. If all are too large, the bound is 1.
    variant : {"v", "w"}
        Whether p is the source's mean v, or its ridge regression A⁻¹v. It is chosen without the rows. The
        other arguments are those of `theorem_5`.
    """
    name = "theorem_5_relative, apart from risk, loc and covariance,"
    require_concrete(name, rows, delta, scales, gammas, counts)
    if variant not in ("v", "w"):
        raise InputError(f"variant must be 'v' or 'w', not {variant!r}.")
    rows, shares, m = _sample(rows, counts)
    scales, gammas = _grid(scales=scales), _grid(gammas=gammas)
    log_delta = math.log(_number(delta=delta))
    sizes = {"gammas": len(gammas), "scales": len(scales)}
    priors = [theorem_b(rows, shares, m, log_delta, gamma=g, variant=variant, **sizes) for g in gammas]
    usable = [prior for prior in priors if prior is not None]
    return _least_bound(risk, loc, covariance, usable, scales, np.vecmat(shares, rows).shape)


def _least_bound(
    risk: Array, loc: Array, covariance: Array, priors: list[KLBound], scales: Floats, shape: tuple[int, ...]
) -> Array:
    """The bound from the best prior and η, for samples whose centres have the given shape."""
    (risk,) = checked(risk=risk)
    loc, covariance = _gaussian(loc, covariance, shape[-1])
    batch = {
        "risk": risk.shape,
        "loc": loc.shape[:-1],
        "covariance": covariance.shape[:-2],
        "rows": shape[:-1],
    }
    require_broadcast(batch)
    xp = namespace(risk, loc, covariance)
    leading = np.broadcast_shapes(*batch.values())
    if not priors:
        return xp.ones(leading)[()]
    scales = scales.reshape(-1, *[1] * len(leading))
    divergence = xp.stack([prior.kl(loc, covariance, scales).min(axis=0) for prior in priors]).min(axis=0)
    # A determinant loses as many digits as its matrix's condition number has, so half of them are given up.
    margin = math.sqrt(precision(xp).eps) * (divergence + shape[-1])
    return langford_seeger_bound(risk, divergence + margin, priors[0].m, priors[0].log_delta)


def _sample(rows: Array, counts: Array) -> tuple[Floats, Floats, int]:
    rows = finite_array(rows, "rows")
    if rows.ndim < 2 or rows.size == 0:
        raise InputError(f"rows must have shape (..., k, n), with at least one row, not {rows.shape}.")
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    if lengths.max() > 1 + _ROUNDING_SLACK:
        raise InputError(
            f"No row may be longer than 1, but one has length {lengths.max():g}: divide each by its own."
        )
    return rows / np.maximum(lengths, 1), *frequencies(counts, rows.shape[:-1])


def _gaussian(loc: Array, covariance: Array, n: int) -> tuple[Array, Array]:
    loc, covariance = real_array(loc, "loc"), real_array(covariance, "covariance")
    if loc.shape[-1:] != (n,) or covariance.shape[-2:] != (n, n):
        raise InputError(
            f"The rows have dimension {n}, but loc has shape {loc.shape} and covariance {covariance.shape}."
        )
    symmetric = (covariance + covariance.mT) / 2
    if (xp := namespace(covariance)) is not np:
        return loc, symmetric * xp.where(xp.isnan(xp.linalg.cholesky(symmetric)), xp.nan, 1.0)
    try:
        spreads = np.linalg.norm(np.linalg.cholesky(symmetric), axis=-1)
    except np.linalg.LinAlgError:
        raise InputError("covariance must be positive definite.") from None
    if (abs(covariance - symmetric) > _ROUNDING_SLACK * spreads[..., None] * spreads[..., None, :]).any():
        raise InputError("covariance must be symmetric.")
    return loc, symmetric


def _grid(**argument: ArrayLike) -> Floats:
    values = np.unique(*checked(**argument))
    if values.size == 0:
        raise InputError(f"{next(iter(argument))} must hold at least one value.")
    return values


def _number(**argument: ArrayLike) -> float:
    (value,) = checked(**argument)
    if value.ndim:
        raise InputError(f"{next(iter(argument))} must be one number, not an array of shape {value.shape}.")
    return float(value)
