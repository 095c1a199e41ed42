"""The KL divergence between laws on finitely many points."""

from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.arrays import Array, namespace, special


def kl(q: ArrayLike, p: ArrayLike) -> Array:
    """KL(q‖p) = Σ q ln(q/p) in nats, for probability vectors along the last axis. The other axes broadcast.

    It is infinite where q has mass and p has none.
    """
    xp = namespace(q, p)
    q, p = xp.asarray(q, dtype=float), xp.asarray(p, dtype=float)
    if not (q.ndim and p.ndim) or q.shape[-1] != p.shape[-1]:
        raise InputError(
            f"`kl` takes probability vectors of one length, not shapes {q.shape} and {p.shape}. "
            "For two numbers, use `binary_kl`."
        )
    return xp.maximum(special(xp).rel_entr(q, p) @ xp.ones(q.shape[-1]), 0.0)
