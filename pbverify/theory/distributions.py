"""Elliptical laws and their finite mixtures, as NumPyro distributions.

Whatever can be computed from concrete values comes back as float64 NumPy, without touching JAX. Under a
JAX transformation, and in `sample`, the precision is the caller's.
"""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import scipy.linalg
from numpyro import distributions
from numpyro.distributions import Distribution, constraints

from pbverify import theory
from pbverify.errors import InputError
from pbverify.numerics.arrays import fresh, namespace, real_array, special
from pbverify.theory import samplers
from pbverify.theory.families import Family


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
        family, n, shape = self.law
        size = (*sample_shape, *self.batch)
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
        components = [broadcast(component, batch) for component in law.components]
        draws = [c.sample(k, sample_shape) for c, k in zip(components, keys, strict=True)]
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


def broadcast(q: Any, batch: tuple[int, ...]) -> Any:
    """Return the posterior with each of its parameters broadcast against the shape `batch`."""
    if not batch:
        return q
    if isinstance(q, Mixture):
        return Mixture(broadcast_array(q.weights, batch, 1), tuple(broadcast(c, batch) for c in q.components))
    shape = None if q.shape_parameter is None else broadcast_array(q.shape_parameter, batch, 0)
    matrices = broadcast_array(q.scatter, batch, 2), broadcast_array(q.scale_tril, batch, 2)
    return Elliptical(q.family_record, broadcast_array(q.loc, batch, 1), *matrices, shape)


def broadcast_array(value: Any, batch: tuple[int, ...], axes: int) -> Any:
    """Broadcast all but the last `axes` axes against the shape `batch`."""
    return namespace(value).broadcast_to(value, np.broadcast_shapes(np.shape(value), batch + (1,) * axes))


def _register_divergence() -> None:
    """Tell NumPyro of the KL as soon as a posterior can exist. The module that computes it loads on use."""
    ours = Elliptical, Mixture
    theirs = distributions.MultivariateNormal, distributions.MultivariateStudentT, distributions.Independent
    for pair in (ours, ours + theirs), (theirs, ours):
        distributions.kl_divergence.add(pair, lambda q, p: theory.divergences.numpyro_kl(q, p))


_register_divergence()
