"""The Loewner order, since a claim's matrix sides compare entry by entry."""

import numpy as np
from numpy.typing import ArrayLike

from pbverify.claims.claim import Sides
from pbverify.errors import InputError

#: A product of symmetric matrices that should be symmetric may miss by this share of its size.
ASYMMETRY = 1e-6


def loewner(a: ArrayLike, b: ArrayLike) -> Sides:
    """The sides of the claim A ⪯ B, that B − A is positive semidefinite: ``return pv.loewner(a, b)``.

    They are x′Ax and x′Bx, for the unit vector x that is worst for the claim. Leading axes are kept.
    """
    a, b = np.broadcast_arrays(np.asarray(a, dtype=float), np.asarray(b, dtype=float))
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise InputError(f"`loewner` compares square matrices, not arrays of shape {a.shape}.")
    gap = a - b
    if (np.abs(gap - gap.mT) > ASYMMETRY * (np.abs(a).max() + np.abs(b).max())).any():
        raise InputError("`loewner` compares symmetric matrices, and these are not.")
    values, vectors = np.linalg.eigh((gap + gap.mT) / 2)
    rhs = np.vecdot(vectors[..., -1], np.matvec(b, vectors[..., -1]))
    return rhs + values[..., -1], rhs
