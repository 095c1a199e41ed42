"""Elliptical posteriors and their finite mixtures, as NumPyro distributions.

Whatever can be computed from concrete values comes back as float64 NumPy, without touching JAX. Under a
JAX transformation, and in `sample`, the precision is the caller's.
"""

from collections.abc import Iterable
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from numpyro import distributions
from numpyro.distributions import Distribution, constraints

from pbverify import theory
from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, fresh, namespace, real_array, special
from pbverify.numerics.definitions import defined_as
from pbverify.theory import samplers
from pbverify.theory.families import FAMILIES, Family, find_family
from pbverify.theory.generators import generator_family
from pbverify.theory.numpyro_laws import elliptical_parameters

__all__ = ["FAMILIES", "Elliptical", "Mixture", "Posterior", "generator_family", "mixture", "posterior"]

# A matrix computed in single precision, or by inverting one of condition 1e10, is this asymmetric
# relative to its diagonal. The same slack serves weights that should sum to 1.
_ROUNDING_SLACK = 1e-6
_EPS = np.finfo(float).eps


class Elliptical(Distribution):
    """The law of loc + A e, where AA′ = scatter and e is spherical. Made by `posterior`.

    Attributes
    ----------
    loc, scatter : array
        Of shapes (n,) and (n, n), after the axes of a batch if there is one.
    scale_tril : array
        The Cholesky factor A.
    shape_parameter : float or None
        ν or β, for the families that have one.
    family_record : Family
        The family's formulas; `family` is its name.
    """

    arg_constraints: ClassVar = {"loc": constraints.real_vector, "scatter": constraints.positive_definite}
    reparametrized_params: ClassVar = ["loc", "scatter"]
    support = constraints.real_vector
    pytree_data_fields = ("loc", "scatter", "scale_tril", "shape_parameter")
    pytree_aux_fields = ("family_record",)

    def __init__(self, family: Family, loc: Any, scatter: Any, scale_tril: Any, shape: Any) -> None:
        self.family_record, self.shape_parameter = family, shape
        self.loc, self.scatter, self.scale_tril = loc, scatter, scale_tril
        super().__init__(self.batch, loc.shape[-1:], validate_args=False)

    @property
    def batch(self) -> tuple[int, ...]:
        """The parameters' batch shape. `scan` and `vmap` change it, and leave NumPyro's `batch_shape` behind."""
        shapes = self.loc.shape[:-1], self.scale_tril.shape[:-2], getattr(self.shape_parameter, "shape", ())
        return np.broadcast_shapes(*shapes) if any(shapes) else ()

    def undo_rounding(self) -> None:
        """Run in ball arithmetic, on a copy: the factor is that of the scatter as written."""
        self.scale_tril = np.linalg.cholesky(self.scatter)

    @property
    def family(self) -> str:
        """The name of the family."""
        return self.family_record.name

    @property
    def law(self) -> tuple[Family, int, Any]:
        """The family, dimension and shape of e."""
        return self.family_record, self.event_shape[0], self.shape_parameter

    @property
    def mean(self) -> Any:
        """The location, or NaN if the tails are too heavy for a mean."""
        family, n, shape = self.law
        xp = namespace(self.loc, shape)
        exists = xp.broadcast_to(family.has_mean(n, shape), self.batch)
        return xp.where(exists[..., None], self.loc, np.nan)

    @property
    def covariance(self) -> Any:
        """Var Z times the scatter; infinite if Var Z is."""
        family, n, shape = self.law
        xp = namespace(self.scatter, shape)
        variance = xp.broadcast_to(family.variance(xp, n, shape), self.batch)[..., None, None]
        return xp.where(xp.isinf(variance) & (self.scatter == 0), 0.0, variance) * self.scatter

    @property
    def variance(self) -> Any:
        """The diagonal of the covariance."""
        return self.covariance.diagonal(axis1=-2, axis2=-1)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> jax.Array:
        """Draw vectors, differentiably in the location and the scatter."""
        (family, n, shape), size = self.law, (*sample_shape, *self.batch)
        normal_key, scalar_key = jax.random.split(key)
        e = jax.random.normal(normal_key, (*size, n))
        if family.proposal is not None:
            e = family.stretch(jnp, e, samplers.accepted(scalar_key, family.proposal(n, shape), size))
        return fresh(jnp, self.loc) + jnp.einsum("...ij,...j->...i", fresh(jnp, self.scale_tril), e)

    def log_prob(self, value: Any, intermediates: Any = None) -> Any:
        """Return the normalised log-density at each vector on the last axis."""
        family, n, shape = self.law
        xp = namespace(value, self.loc, self.scale_tril, shape)
        value, factor = fresh(xp, value), fresh(xp, self.scale_tril)
        if value.shape[-1:] != (n,):
            raise InputError(f"The posterior has dimension {n}, but the value has shape {value.shape}.")
        gap = value - fresh(xp, self.loc)
        if factor.size == n * n:
            solve = (scipy.linalg if xp is np else jax.scipy.linalg).solve_triangular
            e = solve(factor.reshape(n, n), gap.reshape(-1, n).T, lower=True, check_finite=False)
            e = e.T.reshape(gap.shape)
        else:
            e = xp.einsum("...ij,...j->...i", xp.linalg.inv(factor), gap)
        shape = shape if shape is None else real_array(shape, "shape")
        standard = family.log_generator(xp, n, xp.einsum("...i,...i->...", e, e), shape)
        return standard - xp.log(factor.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)

    def __repr__(self) -> str:
        shape = "" if self.shape_parameter is None else f", shape={self.shape_parameter}"
        return f"posterior({self.family!r}, {self.loc!r}, {self.scatter!r}{shape})"


class Mixture(Distribution):
    """A finite mixture of elliptical laws, with `weights` and `components`. Made by `mixture`."""

    # NumPyro takes a distribution for reparametrised unless it declares a parameter that is not.
    arg_constraints: ClassVar = {"weights": constraints.simplex}
    support = constraints.real_vector
    pytree_data_fields = ("weights", "components")

    def __init__(self, weights: Any, components: tuple[Elliptical, ...]) -> None:
        self.weights, self.components = weights, components
        super().__init__(self.batch, components[0].event_shape, validate_args=False)

    @property
    def batch(self) -> tuple[int, ...]:
        """The batch shape of the weights and the components together."""
        return np.broadcast_shapes(self.weights.shape[:-1], *(c.batch for c in self.components))

    @property
    def mean(self) -> Any:
        """The weighted mean of the components' means."""
        return self._average([component.mean for component in self.components], axes=1)

    @property
    def covariance(self) -> Any:
        """The mean covariance within the components, plus the covariance between them."""
        centre = self._average([component.loc for component in self.components], axes=1)
        gaps = [component.loc - centre for component in self.components]
        within = self._average([component.covariance for component in self.components], axes=2)
        return within + self._average([gap[..., None] * gap[..., None, :] for gap in gaps], axes=2)

    @property
    def variance(self) -> Any:
        """The diagonal of the covariance."""
        return self.covariance.diagonal(axis1=-2, axis2=-1)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> jax.Array:
        """Draw a component, then a vector from it. The draws have no gradient.

        An estimator that uses the score of `log_prob`, as it must for the weights, would count one twice.
        """
        batch = self.batch
        law = jax.tree.map(lambda leaf: leaf if namespace(leaf) is np else jax.lax.stop_gradient(leaf), self)
        choice_key, *keys = jax.random.split(key, len(self.components) + 1)
        logits = jnp.log(fresh(jnp, law.weights))
        choices = jax.random.categorical(choice_key, logits, shape=(*sample_shape, *batch))
        draws = [
            broadcast(c, batch).sample(k, sample_shape) for c, k in zip(law.components, keys, strict=True)
        ]
        return jnp.take_along_axis(jnp.stack(draws), choices[None, ..., None], axis=0)[0]

    def log_prob(self, value: Any, intermediates: Any = None) -> Any:
        """Return the log-density at each vector on the last axis."""
        terms = [component.log_prob(value) for component in self.components]
        xp = namespace(self.weights, terms)
        stacked = xp.stack(xp.broadcast_arrays(*terms), axis=-1)
        return special(xp).logsumexp(stacked, axis=-1, b=fresh(xp, self.weights))

    def _average(self, values: list[Any], *, axes: int) -> Any:
        """Weigh the vectors or matrices, of which one with weight 0 may well be infinite."""
        xp = namespace(self.weights, values)
        weights = xp.moveaxis(fresh(xp, self.weights), -1, 0)[..., *[None] * axes]
        return sum(w * xp.where(w > 0, value, 0.0) for w, value in zip(weights, values, strict=True))

    def __repr__(self) -> str:
        return f"mixture({self.weights!r}, {list(self.components)!r})"


Posterior = Elliptical | Mixture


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
    record, loc, scatter = find_family(family), real_array(loc, "loc").copy(), real_array(scatter, "scatter")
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
        flat.append(_broadcast((shares / totals)[..., index, None] * nested.weights, batch, 1))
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


def broadcast(q: Any, batch: tuple[int, ...]) -> Any:
    """Return the posterior with each of its parameters broadcast against the shape `batch`."""
    if not batch:
        return q
    if isinstance(q, Mixture):
        return Mixture(_broadcast(q.weights, batch, 1), tuple(broadcast(c, batch) for c in q.components))
    shape = None if q.shape_parameter is None else _broadcast(q.shape_parameter, batch, 0)
    matrices = _broadcast(q.scatter, batch, 2), _broadcast(q.scale_tril, batch, 2)
    return Elliptical(q.family_record, _broadcast(q.loc, batch, 1), *matrices, shape)


def _broadcast(value: Any, batch: tuple[int, ...], axes: int) -> Any:
    return namespace(value).broadcast_to(value, np.broadcast_shapes(np.shape(value), batch + (1,) * axes))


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
    if (
        uneven := np.abs(scatter.mT - scatter) > _ROUNDING_SLACK * scales[..., None] * scales[..., None, :]
    ).any():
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
        low, *_, high = np.repeat(np.linalg.eigvalsh(scatter), 2)
        raise InputError(
            f"scatter is not positive definite: its eigenvalues run from {low:.3g} to {high:.3g}. "
            "Add a small multiple of the identity if it is singular."
        )
    return factor


def _register_divergence() -> None:
    """Tell NumPyro of the KL as soon as a posterior can exist. The module that computes it loads on use."""
    ours = Elliptical, Mixture
    theirs = distributions.MultivariateNormal, distributions.MultivariateStudentT, distributions.Independent
    for pair in (ours, ours + theirs), (theirs, ours):
        distributions.kl_divergence.add(pair, lambda q, p: theory.divergences.numpyro_kl(q, p))


_register_divergence()
