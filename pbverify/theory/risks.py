"""Exact risks of the Gibbs classifier, which predicts sgn(w′x) with a fresh w from the posterior."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, namespace, real_array
from pbverify.theory.distributions import Posterior
from pbverify.theory.moments import average, projections


def gibbs_losses(q: Posterior, v: ArrayLike) -> Any:
    """Return P(w′v < 0) for each v = yx on the last axis: (..., n) gives (...). A zero v counts ½."""
    v = real_array(v, "v")
    if v.ndim == 0 or v.shape[-1] == 0:
        raise InputError(f"v must have shape (..., n), not {v.shape}.")
    laws = projections(q, v.reshape(-1, v.shape[-1]))
    losses = average(laws, (law.marginal.survival(law.margin) for law in laws))
    return namespace(losses).minimum(losses, 1.0).reshape(v.shape[:-1])[()]


def gibbs_risk(q: Posterior, X: ArrayLike, y: ArrayLike) -> float:
    """Return the mean over the examples of P(y·w′x < 0), for w ~ q.

    Parameters
    ----------
    q : posterior or mixture
    X : array_like, shape (m, n)
        A zero row counts ½.
    y : array_like, shape (m,)
        Labels, −1 or +1. If JAX is tracing them, any other gives NaN.
    """
    return gibbs_losses(q, signed_rows(X, y)).mean()


def hinge_risk(q: Posterior, X: ArrayLike, y: ArrayLike) -> float:
    """Return the mean over the examples of E max(0, 1 − y·w′x), which may be infinite.

    The arguments are those of `gibbs_risk`.
    """
    laws = projections(q, signed_rows(X, y))
    return average(laws, (law._replace(loc=1 - law.loc).relu_moments()[0].mean() for law in laws))


def signed_rows(X: Any, y: Any) -> Floats:
    X, y = real_array(X, "X"), real_array(y, "y")
    if X.ndim != 2 or X.size == 0:
        raise InputError(f"X must have shape (m, n), with at least one row, not {X.shape}.")
    if y.shape != X.shape[:1]:
        raise InputError(f"y must have shape {X.shape[:1]}, one label for each row of X, not {y.shape}.")
    if (xp := namespace(y)) is not np:
        y = xp.where(abs(y) == 1, y, np.nan)
    elif (wrong := np.flatnonzero(np.abs(y) != 1)).size:
        raise InputError(f"Labels must be -1 or +1, but y[{wrong[0]}] is {y[wrong[0]]:g}.")
    return y[:, None] * X
