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
from numpyro.distributions import Distribution, constraints

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, finite_array, fresh, namespace, special
from pbverify.theory import samplers
from pbverify.theory.families import FAMILIES, Family, find_family, log_generator
from pbverify.theory.generators import generator_family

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
        Of shapes (n,) and (n, n).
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
        super().__init__(event_shape=loc.shape, validate_args=False)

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
        return namespace(self.loc, shape).where(family.has_mean(n, shape), self.loc, np.nan)

    @property
    def covariance(self) -> Any:
        """Var Z times the scatter; infinite if Var Z is."""
        family, n, shape = self.law
        xp = namespace(self.scatter, shape)
        return xp.where(self.scatter == 0, 0.0, family.variance(xp, n, shape)) * self.scatter

    @property
    def variance(self) -> Any:
        """The diagonal of the covariance."""
        return self.covariance.diagonal()

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> jax.Array:
        """Draw vectors, differentiably in the location and the scatter."""
        family, n, shape = self.law
        normal_key, scalar_key = jax.random.split(key)
        e = jax.random.normal(normal_key, (*sample_shape, n))
        if family.proposal is not None:
            scalars = samplers.accepted(scalar_key, family.proposal(n, shape), tuple(sample_shape))
            e = family.stretch(jnp, e, scalars)
        return fresh(jnp, self.loc) + e @ fresh(jnp, self.scale_tril).T

    def log_prob(self, value: Any, intermediates: Any = None) -> Any:
        """Return the normalised log-density at each vector on the last axis."""
        family, n, shape = self.law
        xp = namespace(value, self.loc, self.scale_tril, shape)
        value, factor = fresh(xp, value), fresh(xp, self.scale_tril)
        if value.shape[-1:] != (n,):
            raise InputError(f"The posterior has dimension {n}, but the value has shape {value.shape}.")
        solve = (scipy.linalg if xp is np else jax.scipy.linalg).solve_triangular
        e = solve(factor, (value - fresh(xp, self.loc)).reshape(-1, n).T, lower=True, check_finite=False)
        u = xp.einsum("ik,ik->k", e, e).reshape(value.shape[:-1])
        standard = log_generator(family, n, u, shape) if xp is np else family.log_density(xp, n, u, shape)
        return standard - xp.log(factor.diagonal()).sum()

    def __repr__(self) -> str:
        shape = "" if self.shape_parameter is None else f", shape={self.shape_parameter}"
        return f"posterior({self.family!r}, {self.loc!r}, {self.scatter!r}{shape})"


class Mixture(Distribution):
    """A finite mixture of elliptical laws, with `weights` and `components`. Made by `mixture`."""

    support = constraints.real_vector
    pytree_data_fields = ("weights", "components")

    def __init__(self, weights: Any, components: tuple[Elliptical, ...]) -> None:
        self.weights, self.components = weights, components
        super().__init__(event_shape=components[0].event_shape, validate_args=False)

    @property
    def mean(self) -> Any:
        """The weighted mean of the components' means."""
        return self._average([component.mean for component in self.components])

    @property
    def covariance(self) -> Any:
        """The mean covariance within the components, plus the covariance between them."""
        centre = self._average([component.loc for component in self.components])
        gaps = [component.loc - centre for component in self.components]
        within = self._average([component.covariance for component in self.components])
        return within + self._average([gap[:, None] * gap for gap in gaps])

    @property
    def variance(self) -> Any:
        """The diagonal of the covariance."""
        return self.covariance.diagonal()

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> jax.Array:
        """Draw a component, then a vector from it."""
        choice_key, *keys = jax.random.split(key, len(self.components) + 1)
        choices = jax.random.categorical(choice_key, jnp.log(fresh(jnp, self.weights)), shape=sample_shape)
        draws = jnp.stack([c.sample(k, sample_shape) for c, k in zip(self.components, keys, strict=True)])
        return jnp.take_along_axis(draws, choices[None, ..., None], axis=0)[0]

    def log_prob(self, value: Any, intermediates: Any = None) -> Any:
        """Return the log-density at each vector on the last axis."""
        terms = [component.log_prob(value) for component in self.components]
        xp = namespace(self.weights, terms)
        return special(xp).logsumexp(xp.stack(terms, axis=-1), axis=-1, b=fresh(xp, self.weights))

    def _average(self, values: list[Any]) -> Any:
        """Weigh the values, of which one with weight 0 may well be infinite."""
        xp = namespace(self.weights, values)
        return sum(w * xp.where(w > 0, value, 0.0) for w, value in zip(self.weights, values, strict=True))

    def __repr__(self) -> str:
        return f"mixture({self.weights!r}, {list(self.components)!r})"


Posterior = Elliptical | Mixture


def posterior(family: str | Family, loc: Any, scatter: Any, shape: Any = None) -> Elliptical:
    """Return an elliptical law on Rⁿ, as a NumPyro distribution.

    Parameters
    ----------
    family : str or Family
        A name in `FAMILIES`, or the result of `generator_family`.
    loc : array_like, shape (n,)
    scatter : array_like, shape (n, n)
        Symmetric and positive definite. The covariance is a multiple of it that depends on the family.
    shape : float, optional
        ν for ``student_t`` (5 by default) and β for ``power_exponential`` (0.75 by default).

    Arguments that JAX is tracing are checked for their shapes only.
    """
    record = find_family(family)
    if namespace(shape) is np or record.default_shape is None:
        shape = record.checked_shape(shape)
    loc = finite_array(loc, "loc").copy() if namespace(loc) is np else jnp.asarray(loc, dtype=float)
    traced = namespace(scatter) is jnp
    scatter = jnp.asarray(scatter, dtype=float) if traced else finite_array(scatter, "scatter")
    if loc.ndim != 1 or loc.size == 0:
        raise InputError(f"loc must be a vector, not an array of shape {loc.shape}.")
    if scatter.shape != 2 * loc.shape:
        raise InputError(f"scatter must have shape {2 * loc.shape} to match loc, not {scatter.shape}.")
    if traced:
        return Elliptical(record, loc, scatter, jnp.linalg.cholesky(scatter), shape)
    scatter = _symmetric(scatter)
    return Elliptical(record, loc, scatter, _cholesky(scatter), shape)


def mixture(weights: ArrayLike, components: Iterable[Posterior]) -> Mixture:
    """Return the mixture of posteriors of one dimension, of any families.

    Parameters
    ----------
    weights : array_like, shape (k,)
        Non-negative, with sum 1.
    components : k posteriors
        A mixture among them is replaced by its own components.
    """
    components = [checked(component, "Each component") for component in components]
    xp = namespace(weights)
    shares: Any = finite_array(weights, "weights") if xp is np else jnp.asarray(weights)
    if shares.shape != (len(components),):
        raise InputError(f"{len(components)} components need as many weights, not shape {shares.shape}.")
    if xp is np and ((shares < 0).any() or abs(shares.sum() - 1) > _ROUNDING_SLACK):
        raise InputError(f"The weights must be non-negative and sum to 1, unlike {shares.tolist()}.")
    if len(dimensions := {component.event_shape[0] for component in components}) > 1:
        raise InputError(f"The components must share one dimension, not {sorted(dimensions)}.")
    flat: list[Any] = []
    leaves: list[Elliptical] = []
    for share, component in zip(shares / shares.sum(), components, strict=True):
        nested = component if isinstance(component, Mixture) else Mixture([1.0], (component,))
        flat += [share * weight for weight in nested.weights]
        leaves += nested.components
    return Mixture(namespace(flat).array(flat), tuple(leaves))


def checked(q: Any, name: str = "q") -> Posterior:
    """Return `q` if it is a posterior or a mixture, and raise an `InputError` otherwise."""
    if not isinstance(q, Posterior):
        raise InputError(f"{name} must come from posterior() or mixture(), not be a {type(q).__name__}.")
    return q


def parts(q: Posterior) -> list[tuple[float, Elliptical]]:
    """Return the components that have weight, each after its weight, in float64 NumPy."""
    q = checked(q)
    if isinstance(q, Mixture):
        return [(float(w), parts(c)[0][1]) for w, c in zip(q.weights, q.components, strict=True) if w > 0]
    if not (isinstance(q.loc, np.ndarray) and isinstance(q.scale_tril, np.ndarray)):  # it came out of a jit
        q = posterior(q.family_record, q.loc, q.scatter, q.shape_parameter)
    return [(1.0, q)]


def _symmetric(scatter: Floats) -> Floats:
    scales = np.sqrt(np.abs(scatter.diagonal()))
    gap = scatter.T - scatter
    if (uneven := np.abs(gap) > _ROUNDING_SLACK * scales * scales[:, None]).any():
        i, j = np.argwhere(uneven)[0]
        raise InputError(
            f"scatter must be symmetric, but has {scatter[i, j]} at [{i}, {j}] and {scatter[j, i]} opposite."
        )
    return (scatter + scatter.T) / 2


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
