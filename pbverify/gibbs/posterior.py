"""The Gibbs posterior: the law proportional to exp(−λR_n)·π."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from numpyro.distributions import Distribution

from pbverify.errors import InputError
from pbverify.gibbs.chains import run_chains
from pbverify.gibbs.inputs import checked_target
from pbverify.gibbs.losses import Loss
from pbverify.gibbs.partition import log_partition_terms
from pbverify.gibbs.target import Target
from pbverify.numerics.arrays import Floats
from pbverify.numerics.definitions import accurate_to
from pbverify.sampling.diagnostics import Chains, diagnose
from pbverify.theory.divergences import Divergence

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
        The draws, (chains, draws, ...), the number of divergent transitions, and the sampler's statistics.
    target : Target
        What was sampled; ``target.risk(w)`` is the empirical risk R_n.
    positions : array
        The draws in the sampler's flat, unconstrained coordinates, (chains, draws, n).
    """

    chains: Chains = field(repr=False)
    target: Target = field(repr=False)
    positions: Floats = field(repr=False)
    bridge_seed: int = field(repr=False)

    def draw(self, seed: int | np.random.Generator = 0) -> Floats:
        """Return the randomised estimator: one of the draws."""
        return _generator(seed).choice(self.chains.pooled)

    @property
    def mean(self) -> Floats:
        """The aggregated estimator: the mean of the draws."""
        return self.chains.pooled.mean(axis=0)

    @cached_property
    def risks(self) -> Floats:
        """The empirical risk of each draw, (chains, draws)."""
        return self.target.risk(self.chains.draws)

    @cached_property
    def converged(self) -> bool:
        """Whether nothing diverged, and every coordinate and the risk have R-hat ≤ 1.01 and ESS ≥ 400."""
        coordinates = [diagnose(values) for values in np.moveaxis(self.positions, -1, 0)]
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
        return log_partition_terms(np.random.default_rng(self.bridge_seed), self.target, self.positions)


@accurate_to(None)
def gibbs_posterior(
    prior: Distribution,
    X: ArrayLike,
    y: ArrayLike | None,
    inverse_temperature: float,
    *,
    loss: str | Loss | Callable[[Any, Any, Any], Any] = "logistic",
    smooth: bool | None = None,
    weights: ArrayLike | None = None,
    chains: int | None = None,
    draws: int = 1000,
    warmup: int = 500,
    thinning: int | None = None,
    seed: int | np.random.Generator = 0,
) -> GibbsPosterior:
    """Sample the law proportional to exp(−λR_n(w))·π(w), where R_n is the mean loss on the rows.

    A smooth loss is sampled by NUTS. Any other is sampled by differential evolution, which needs no
    gradient: an ensemble of walkers, each of which is one chain.

    Parameters
    ----------
    prior : NumPyro distribution
        Continuous, on any support. A w has the shape of one of its draws, and n free coordinates.
    X, y : array_like
        For a loss of the margin y·w′x, shapes (m, n) and (m,), with labels −1 or +1. For a function,
        any arrays with m rows, and y may be None.
    inverse_temperature : float
        λ ≥ 0. With the logistic loss, λ = m gives the Bayesian posterior.
    loss : str, Loss or callable
        A loss of the margin: ``logistic``, ``sigmoid``, ``squared``, ``zero_one`` or a `Loss`. Or a
        function ``loss(w, X, y)`` in ``jax.numpy``, which returns the m losses or their mean.
    smooth : bool, optional
        Whether to use NUTS. By default a function counts as smooth if it has a gradient other than 0 at
        some of a few draws from the prior.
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
    target = checked_target(prior, X, y, inverse_temperature, loss, weights, smooth)
    (n,) = target.prior.event_shape
    smooth = target.loss.smooth
    rng = _generator(seed)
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
    placed = replace(sampled, draws=target.values(sampled.draws))
    return GibbsPosterior(placed, target, sampled.draws, int(rng.integers(2**63)))


def _check_count(name: str, count: Any, fewest: int) -> None:
    if not (isinstance(count, int | np.integer) and count >= fewest):
        raise InputError(f"{name} must be an integer of at least {fewest}, not {count!r}.")


def _generator(seed: int | np.random.Generator) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator):
        _check_count("seed", seed, 0)
    return np.random.default_rng(seed)


def _estimate(terms: Floats) -> Estimate:
    return Estimate(float(terms.mean()), diagnose(terms).mcse)
