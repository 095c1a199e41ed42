"""Priors in the coordinates that samplers need: one flat vector that ranges over all of Rⁿ."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from numpyro.distributions import Distribution, biject_to

from pbverify.errors import InputError
from pbverify.gibbs.evaluation import for_each, in_double
from pbverify.numerics.arrays import Floats
from pbverify.theory.distributions import Posterior
from pbverify.theory.numpyro_laws import elliptical_parameters
from pbverify.theory.posteriors import as_posterior

#: Enough for quartiles that set the scale of a sampler's first steps.
_PILOT_DRAWS = 256


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class UnconstrainedPrior:
    """Any continuous NumPyro distribution, as the law of the flat vector z that maps onto its support."""

    law: Distribution

    @property
    def event_shape(self) -> tuple[int]:
        """That of z."""
        return (math.prod(self._unflattened_shape),)

    def shape(self) -> tuple[int, ...]:
        """Return that of w."""
        return self.law.shape()

    def values(self, z: Any) -> Any:
        """Return the w, of the distribution's own shape, for each z on the last axis."""
        return for_each(UnconstrainedPrior._value, self, z, 1)

    def log_prob(self, z: Any) -> Any:
        """Return the log-density of each z on the last axis."""
        return for_each(UnconstrainedPrior._log_density, self, z, 1)

    def pilot_draws(self, rng: np.random.Generator, fewest: int) -> Floats:
        """Return `fewest` or more draws of z, without those that rounding has put on the support's edge."""
        kept = np.empty((0, *self.event_shape))
        while len(kept) < fewest:
            with jax.enable_x64(True):
                z = np.asarray(_draws(in_double(self), rng.integers(2**32, size=2, dtype=np.uint32)))
            inside = np.isfinite(z).all(axis=1)
            if not inside.any():
                raise InputError("The prior's draws are NaN, infinite or on the edge of its support.")
            kept = np.concatenate([kept, z[inside]])
        return kept

    @property
    def _unflattened_shape(self) -> tuple[int, ...]:
        return biject_to(self.law.support).inverse_shape(self.law.shape())

    def _value(self, z: Any) -> Any:
        return biject_to(self.law.support)(z.reshape(self._unflattened_shape))

    def _log_density(self, z: Any) -> Any:
        w = self._value(z)
        stretch = biject_to(self.law.support).log_abs_det_jacobian(z.reshape(self._unflattened_shape), w)
        return self.law.log_prob(w).sum() + stretch.sum()


def sampler_prior(prior: Any) -> Posterior | UnconstrainedPrior:
    """Return an elliptical law on vectors, or a mixture of them, as such, and wrap any other prior."""
    if not isinstance(prior, Distribution):
        raise InputError(f"prior must come from posterior() or NumPyro, not be a {type(prior).__name__}.")
    if len(prior.shape()) == 1 and (isinstance(prior, Posterior) or elliptical_parameters(prior)):
        return as_posterior(prior, "prior")
    wrapped, name = UnconstrainedPrior(prior), type(prior).__name__
    seed = np.zeros(2, np.uint32)
    try:
        jax.eval_shape(lambda prior, seed: prior.log_prob(_draws(prior, seed)), wrapped, seed)
    except NotImplementedError:
        raise InputError(
            f"The prior must have a density and a sampler, and be continuous, unlike {name}."
        ) from None
    except AttributeError as error:
        raise InputError(
            f"{name} must list its parameters in `pytree_data_fields` to be a prior: {error}"
        ) from error
    return wrapped


@jax.jit
def _draws(prior: UnconstrainedPrior, seed: jax.Array) -> jax.Array:
    w = prior.law.sample(jax.random.wrap_key_data(seed, impl="threefry2x32"), (_PILOT_DRAWS,))
    return biject_to(prior.law.support).inv(w).reshape(_PILOT_DRAWS, -1)
