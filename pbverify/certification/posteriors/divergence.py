"""KL(q‖prior): exact where a formula is known, and otherwise bounded. Call these under `jax.enable_x64`."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro.distributions import transforms

from pbverify.certification.posteriors.laws import Laws, chunks
from pbverify.errors import InputError
from pbverify.theory.distributions import Elliptical
from pbverify.theory.divergences import kl_divergence
from pbverify.theory.posteriors import posterior

#: The pairs for which NumPyro's own formula is exact. For some others it gives a truncated series.
_EXACT_IN_NUMPYRO = (dist.Beta, dist.Dirichlet, dist.Gamma, dist.Normal)
#: Fixed bijections, which change no KL when both laws pass through them.
_BIJECTIONS = (transforms.ExpTransform, transforms.SigmoidTransform, transforms.SoftplusTransform)
#: The most weights for which a covariance matrix is formed.
_MAX_DENSE = 4096


def exact_terms(laws: Laws) -> dict[Any, float]:
    """The KL of each site that has a formula."""
    terms = {name: _exact(q, prior) for name, (q, prior) in laws.pairs.items()}
    return {name: _finite(nats) for name, nats in terms.items() if nats is not None}


def largest_log_ratio(rng: np.random.Generator, laws: Laws, draws: int) -> float:
    """The largest ln(q/prior) at this many draws from q.

    With probability 1 − δ, q puts less than ε = 1 − δ^(1/draws) where the ratio is larger still. Without that
    part, and renormalised, its KL is at most this value plus ln 1/(1 − ε). No mean of draws could give an
    upper limit, since they may all miss the part of q that costs most.
    """

    def log_ratio(key: jax.Array) -> jax.Array:
        total = jnp.zeros(())
        for each, (q, prior) in zip(jax.random.split(key, len(laws.pairs)), laws.pairs.values(), strict=True):
            weights, intermediates = q.sample_with_intermediates(each)
            # A flow's density needs the draw's intermediate values, if the flow has no inverse.
            own = q.log_prob(weights, intermediates) if intermediates else q.log_prob(weights)
            ratio = jnp.sum(own) - jnp.sum(prior.log_prob(weights))
            total += jnp.where(jnp.all(prior.support(weights)), ratio, jnp.inf)
        return total

    ratios = jax.jit(jax.vmap(log_ratio))
    largest = [np.max(ratios(jax.random.split(*chunk))) for chunk in chunks(rng, draws, laws.size)]
    return _finite(float(np.max(largest)))


def _finite(nats: float) -> float:
    if not nats < math.inf:
        raise InputError(
            "The KL is infinite or undefined: q has weights that the prior rules out, or a scale that is not positive."
        )
    return max(nats, 0.0)


def _exact(q: dist.Distribution, prior: dist.Distribution) -> float | None:
    shape = q.shape()
    q, prior = _elementary(q), _elementary(prior)
    if type(q) is type(prior) and type(q) in _EXACT_IN_NUMPYRO:
        return float(jnp.broadcast_to(dist.kl_divergence(q, prior), shape[: len(shape) - q.event_dim]).sum())
    bases = _bases_under_one_bijection(q, prior)
    if bases and bases[0].shape() == shape:
        return _exact(*bases)
    if len(shape) == 1 and shape[0] <= _MAX_DENSE:
        first, second = _elliptical(q, shape), _elliptical(prior, shape)
        if first and second and (nats := kl_divergence(first, second)).route != "monte_carlo":
            return float(nats)
    return None


def _elementary(law: dist.Distribution) -> dist.Distribution:
    """Without the wrappers that only say how many independent copies there are."""
    is_identity = isinstance(law, dist.TransformedDistribution) and not _effective(law.transforms)
    is_wrapper = is_identity or isinstance(law, dist.Independent | dist.ExpandedDistribution)
    return _elementary(law.base_dist) if is_wrapper else law


def _effective(steps: Any) -> list[transforms.Transform]:
    found: list[transforms.Transform] = []
    for step in steps:
        if isinstance(step, transforms.IndependentTransform):
            found += _effective([step.base_transform])
        elif not isinstance(step, transforms.IdentityTransform):
            found.append(step)
    return found


def _bases_under_one_bijection(q: Any, prior: Any) -> tuple[dist.Distribution, dist.Distribution] | None:
    if not (isinstance(q, dist.TransformedDistribution) and isinstance(prior, dist.TransformedDistribution)):
        return None
    first, second = ([type(step) for step in _effective(law.transforms)] for law in (q, prior))
    return (q.base_dist, prior.base_dist) if first == second and set(first) <= set(_BIJECTIONS) else None


def _elliptical(law: dist.Distribution, shape: tuple[int, ...]) -> Elliptical | None:
    if isinstance(law, Elliptical):
        return law
    if type(law) is dist.Normal:
        variances = np.broadcast_to(law.variance, shape)
        return posterior("gaussian", np.broadcast_to(law.loc, shape), np.diag(variances))
    if isinstance(law, dist.MultivariateNormal | dist.LowRankMultivariateNormal):
        return posterior("gaussian", np.broadcast_to(law.loc, shape), _covariance(law))
    if isinstance(law, dist.MultivariateStudentT):
        root = np.asarray(law.scale_tril)
        return posterior("student_t", np.broadcast_to(law.loc, shape), root @ root.T, shape=float(law.df))
    return None


def _covariance(law: Any) -> np.ndarray:
    """From the parameters that draws use: a covariance that NumPyro has cached may be in single precision."""
    if isinstance(law, dist.MultivariateNormal):
        return np.asarray(law.scale_tril @ law.scale_tril.T)
    return np.asarray(law.cov_factor @ law.cov_factor.T) + np.diag(law.cov_diag)
