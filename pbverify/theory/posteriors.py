"""Making elliptical posteriors and their mixtures from checked arguments, and taking them apart."""

from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from numpyro.distributions import Distribution

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, namespace, real_array
from pbverify.numerics.definitions import defined_as
from pbverify.theory.distributions import Elliptical, Mixture, Posterior, broadcast, broadcast_array
from pbverify.theory.families import FAMILIES, Family, find_family
from pbverify.theory.numpyro_laws import elliptical_parameters

# A matrix computed in single precision, or by inverting one of condition 1e10, is this asymmetric
# relative to its diagonal. The same slack serves weights that should sum to 1.
_ROUNDING_SLACK = 1e-6
_EPS = np.finfo(float).eps


def posterior(family: str | Family, loc: Any, scatter: Any, shape: Any = None) -> Elliptical:
    """Return an elliptical law on Rⁿ, as a NumPyro distribution.

    Parameters
    ----------
    family : str or Family
        A name in `FAMILIES`, or the result of `generator_family`.
    loc : array_like, shape (..., n)
    scatter : array_like, shape (..., n, n) or (n,)
        Symmetric and positive definite, or a vector that holds its diagonal. The covariance is a multiple
        of it that depends on the family.
    shape : float or array_like, optional
        ν for ``student_t`` (5 by default) and β for ``power_exponential`` (0.75 by default).

    Leading axes broadcast into a batch. Arguments that JAX is tracing are checked for their shapes only.
    """
    record = find_family(family)
    loc, scatter = real_array(loc, "loc").copy(), real_array(scatter, "scatter")
    if loc.ndim == 0 or loc.size == 0:
        raise InputError(f"loc must be a vector, not an array of shape {loc.shape}.")
    xp, n = namespace(scatter), loc.shape[-1]
    if scatter.shape == (n,):
        if xp is np and scatter.min() <= 0:
            raise InputError(f"A diagonal scatter must be positive, but holds {scatter.min():g}.")
        return _elliptical(record, loc, xp.diag(scatter), xp.diag(xp.sqrt(scatter)), shape)
    if scatter.shape[-2:] != (n, n):
        raise InputError(f"scatter must have shape {n, n}, or {(n,)} if diagonal, not {scatter.shape}.")
    if xp is not np:
        return _elliptical(record, loc, scatter, jnp.linalg.cholesky(scatter), shape)
    scatter = _symmetric(scatter)
    factors = np.reshape([_cholesky(matrix) for matrix in scatter.reshape(-1, n, n)], scatter.shape)
    return _elliptical(record, loc, scatter, factors, shape)


def mixture(weights: ArrayLike, components: Iterable[Distribution]) -> Mixture:
    """Return the mixture of posteriors of one dimension, of any families.

    Parameters
    ----------
    weights : array_like, shape (..., k)
        Non-negative, with sum 1.
    components : k posteriors
        A mixture among them is replaced by its own components.
    """
    laws = [as_posterior(component, "Each component") for component in components]
    shares = real_array(weights, "weights")
    if shares.shape[-1:] != (len(laws),):
        raise InputError(f"{len(laws)} components need as many weights, not shape {shares.shape}.")
    totals = shares.sum(axis=-1, keepdims=True)
    if namespace(shares) is np and ((shares < 0).any() or (abs(totals - 1) > _ROUNDING_SLACK).any()):
        raise InputError(f"The weights must be non-negative and sum to 1, unlike {shares.tolist()}.")
    if len(dimensions := {law.event_shape[0] for law in laws}) > 1:
        raise InputError(f"The components must share one dimension, not {sorted(dimensions)}.")
    batch = _common_batch(weights=shares.shape[:-1], **{f"law {i}": c.batch for i, c in enumerate(laws)})
    flat: list[Any] = []
    leaves: list[Elliptical] = []
    for index, law in enumerate(laws):
        nested = law if isinstance(law, Mixture) else Mixture(np.ones(1), (law,))
        flat.append(broadcast_array((shares / totals)[..., index, None] * nested.weights, batch, 1))
        leaves += nested.components
    return broadcast(Mixture(namespace(flat).concatenate(flat, axis=-1), tuple(leaves)), (1,) * len(batch))


def as_posterior(q: Any, name: str = "q") -> Posterior:
    """Return a posterior or a mixture as it is, and convert NumPyro's elliptical laws. Refuse the rest."""
    if isinstance(q, Posterior):
        return q
    if (found := elliptical_parameters(q)) is None:
        raise InputError(
            f"{name} must come from posterior() or mixture(), or be NumPyro's Normal, MultivariateNormal or "
            f"MultivariateStudentT over vectors, not a {type(q).__name__}."
        )
    factor = found.scale_tril
    return _elliptical(FAMILIES[found.family], found.loc, factor @ factor.mT, factor, found.shape)


def parts(q: Distribution) -> list[tuple[Any, Elliptical]]:
    """Return the components that may have weight, each after it. What is not traced is float64 NumPy."""
    q = as_posterior(q)
    if q.batch:
        raise InputError(f"This takes one posterior, not a batch of shape {q.batch}. Use jax.vmap.")
    if isinstance(q, Mixture):
        traced = namespace(q.weights) is not np
        weighted = zip(q.weights, q.components, strict=True)
        return [(w if traced else float(w), parts(c)[0][1]) for w, c in weighted if traced or w > 0]
    in_numpy = isinstance(q.loc, np.ndarray) and isinstance(q.scale_tril, np.ndarray)
    if not in_numpy and namespace(q) is np:  # it came out of a jit
        q = posterior(q.family_record, q.loc, q.scatter, q.shape_parameter)
    return [(1.0, q)]


def _elliptical(family: Family, loc: Any, scatter: Any, factor: Any, shape: Any) -> Elliptical:
    if isinstance(shape, list | tuple | np.ndarray | jax.Array) and namespace(shape) is np and np.ndim(shape):
        shape = np.vectorize(family.checked_shape, otypes=[float])(np.asarray(shape))
    else:
        shape = family.checked_shape(shape)
    batch = _common_batch(loc=loc.shape[:-1], scatter=scatter.shape[:-2], shape=getattr(shape, "shape", ()))
    # With equally many axes, the parameters stay aligned when `scan` puts one more in front.
    return broadcast(Elliptical(family, loc, scatter, factor, shape), (1,) * len(batch))


def _common_batch(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes.values()) if any(shapes.values()) else ()
    except ValueError:
        raise InputError(f"The batch shapes {shapes} do not broadcast together.") from None


def _symmetric(scatter: Floats) -> Floats:
    scales = np.sqrt(np.abs(scatter.diagonal(axis1=-2, axis2=-1)))
    uneven = np.abs(scatter.mT - scatter) > _ROUNDING_SLACK * scales[..., None] * scales[..., None, :]
    if uneven.any():
        index = np.argwhere(uneven)[0].tolist()
        raise InputError(
            f"scatter must be symmetric, but has {scatter[*index]} at {index} and {scatter.mT[*index]} opposite."
        )
    return (scatter + scatter.mT) / 2


@defined_as(np.linalg.cholesky)
def _cholesky(scatter: Floats) -> Floats:
    factor, failed = scipy.linalg.lapack.dpotrf(scatter, lower=True)
    # A pivot that is made of rounding errors belongs to a singular matrix.
    if failed or (factor.diagonal() ** 2 <= len(scatter) * _EPS * scatter.diagonal()).any():
        low, high = np.linalg.eigvalsh(scatter)[[0, -1]]
        raise InputError(
            f"scatter is not positive definite: its eigenvalues run from {low:.3g} to {high:.3g}. "
            "Add a small multiple of the identity if it is singular."
        )
    return factor
