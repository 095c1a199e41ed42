"""The Gibbs posterior over linear classifiers: the law proportional to exp(−λR_n)·π."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.gibbs.chains import run_chains
from pbverify.gibbs.losses import Loss, find_loss
from pbverify.gibbs.partition import log_partition_terms
from pbverify.gibbs.target import Target
from pbverify.numerics.arrays import Floats, finite_array
from pbverify.sampling.diagnostics import Chains, diagnose
from pbverify.theory.divergences import Divergence
from pbverify.theory.posteriors import Posterior, as_posterior
from pbverify.theory.risks import signed_rows

_NUTS_CHAINS = 4
# Each half of an ensemble moves along the differences within the other, which must span the space.
_FEWEST_WALKERS, _WALKERS_PER_DIMENSION = 8, 4
# A random walk forgets its past in a number of steps that grows like the dimension.
_THINNING_PER_DIMENSION = 8
# ArviZ splits each chain in two, and needs two draws in each half.
_FEWEST_DRAWS = 4


class Estimate(NamedTuple):
    """A Monte Carlo estimate and its standard error."""

    value: float
    error: float


@dataclass(frozen=True, eq=False)
class GibbsPosterior:
    """Draws from a Gibbs posterior, and what follows from them. Made by `gibbs_posterior`.

    Attributes
    ----------
    chains : Chains
        The draws, (chains, draws, n), and the number of divergent transitions.
    target : Target
        What was sampled; ``target.risk(w)`` is the empirical risk R_n.
    """

    chains: Chains = field(repr=False)
    target: Target = field(repr=False)
    bridge_seed: int = field(repr=False)

    def draw(self, seed: int | np.random.Generator = 0) -> Floats:
        """Return the randomised estimator: one of the draws, of shape (n,)."""
        return _generator(seed).choice(self.chains.pooled)

    @property
    def mean(self) -> Floats:
        """The aggregated estimator: the mean of the draws, of shape (n,)."""
        return self.chains.pooled.mean(axis=0)

    @cached_property
    def risks(self) -> Floats:
        """The empirical risk of each draw, (chains, draws)."""
        return self.target.risk(self.chains.draws)

    @cached_property
    def converged(self) -> bool:
        """Whether nothing diverged, and every coordinate and the risk have R-hat ≤ 1.01 and ESS ≥ 400."""
        coordinates = [diagnose(values) for values in np.moveaxis(self.chains.draws, -1, 0)]
        # One chain, or chains that never moved, have no R-hat. The risk may well be constant.
        mixed = all(found.converged and not math.isnan(found.rhat) for found in coordinates)
        return mixed and self.chains.divergences == 0 and diagnose(self.risks).converged

    @cached_property
    def log_partition(self) -> Estimate:
        """ln Z = ln ∫ exp(−λR_n) dπ. Its error means something only if the chains have `converged`."""
        return _estimate(self._log_partition_terms)

    @cached_property
    def kl(self) -> Divergence:
        """The divergence from the prior, −λ·E R_n − ln Z: a float with its standard ``.error``."""
        value, error = _estimate(self.kl_terms)
        return Divergence(value, "log_partition", error)

    @property
    def kl_terms(self) -> Floats:
        """One term for each draw, (chains, draws), whose mean is `kl` and has the same Monte Carlo error."""
        return -self.target.inverse_temperature * self.risks - self._log_partition_terms

    @cached_property
    def _log_partition_terms(self) -> Floats:
        return log_partition_terms(np.random.default_rng(self.bridge_seed), self.target, self.chains.draws)


def gibbs_posterior(
    prior: Posterior,
    X: ArrayLike,
    y: ArrayLike,
    inverse_temperature: float,
    *,
    loss: str | Loss = "logistic",
    weights: ArrayLike | None = None,
    chains: int | None = None,
    draws: int = 1000,
    warmup: int = 500,
    thinning: int | None = None,
    seed: int | np.random.Generator = 0,
) -> GibbsPosterior:
    """Sample the law proportional to exp(−λR_n(w))·π(w), where R_n is the mean loss of the margins y·w′x.

    A smooth loss is sampled by NUTS. Any other is sampled by differential evolution, which needs no
    gradient: an ensemble of walkers, each of which is one chain.

    Parameters
    ----------
    prior : posterior or mixture
    X : array_like, shape (m, n)
    y : array_like, shape (m,)
        Labels, −1 or +1.
    inverse_temperature : float
        λ ≥ 0. With the logistic loss, λ = m gives the Bayesian posterior.
    loss : str or Loss
        ``logistic``, ``sigmoid``, ``squared`` or ``zero_one``.
    weights : array_like, shape (m,), optional
        How much each row counts in R_n, up to a common factor.
    chains : int, optional
        By default 4 for NUTS, and max(8, 4n) for the ensemble, which needs an even number above 2n.
    draws, warmup : int
        How many draws each chain keeps, and how many it discards first.
    thinning : int, optional
        The transitions from one draw to the next, in the warm-up too: 1 for NUTS and 8n for the ensemble.
    seed : int or numpy.random.Generator
    """
    target, rng = _target(prior, X, y, inverse_temperature, find_loss(loss), weights), _generator(seed)
    n, smooth = target.rows.shape[1], target.loss.smooth
    if chains is None:
        chains = _NUTS_CHAINS if smooth else max(_FEWEST_WALKERS, _WALKERS_PER_DIMENSION * n)
    if thinning is None:
        thinning = 1 if smooth else _THINNING_PER_DIMENSION * n
    _check_count("chains", chains, 1 if smooth else 2 * n + 2)
    _check_count("draws", draws, _FEWEST_DRAWS)
    _check_count("warmup", warmup, 0)
    _check_count("thinning", thinning, 1)
    if chains % 2 and not smooth:
        raise InputError(f"An ensemble moves in two halves, so chains must be even, not {chains}.")
    sampled = run_chains(rng, target, chains=chains, draws=draws, warmup=warmup * thinning, thinning=thinning)
    return GibbsPosterior(sampled, target, int(rng.integers(2**63)))


def _target(
    prior: Posterior,
    X: ArrayLike,
    y: ArrayLike,
    inverse_temperature: Any,
    loss: Loss,
    weights: ArrayLike | None,
) -> Target:
    prior, rows = as_posterior(prior, "prior"), signed_rows(X, y)
    m, n = rows.shape
    if prior.event_shape != (n,):
        raise InputError(f"The prior has dimension {prior.event_shape[0]}, but X has {n} columns.")
    if not (isinstance(inverse_temperature, Real) and 0 <= float(inverse_temperature) < math.inf):
        raise InputError(f"inverse_temperature must be a finite number ≥ 0, not {inverse_temperature!r}.")
    shares = np.ones(m) if weights is None else finite_array(weights, "weights")
    if shares.shape != (m,) or shares.min() < 0 or not shares.any():
        raise InputError(f"weights must be {m} numbers ≥ 0, one for each row of X, and not all 0.")
    return Target(prior, rows, shares / shares.sum(), float(inverse_temperature), loss)


def _check_count(name: str, count: Any, fewest: int) -> None:
    if not (isinstance(count, int | np.integer) and count >= fewest):
        raise InputError(f"{name} must be an integer of at least {fewest}, not {count!r}.")


def _generator(seed: int | np.random.Generator) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator):
        _check_count("seed", seed, 0)
    return np.random.default_rng(seed)


def _estimate(terms: Floats) -> Estimate:
    return Estimate(float(terms.mean()), diagnose(terms).mcse)
