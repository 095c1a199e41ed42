"""What a Gibbs posterior is made of: a loss, a sample, a prior and λ."""

from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pbverify.gibbs.evaluation import for_each
from pbverify.gibbs.losses import Loss, ModelLoss
from pbverify.gibbs.priors import UnconstrainedPrior
from pbverify.numerics.arrays import namespace
from pbverify.theory.distributions import Posterior

UNTRACEABLE = "JAX cannot trace the prior's density or the loss. Write it with jax.numpy, not with NumPy."

# NumPy takes this many margins at a time, so that memory does not grow with draws × rows.
_MARGINS_PER_CHUNK = 2**18


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Target:
    """The unnormalised density exp(−λR(w))·π(w), where R is the mean loss on weighted rows.

    The rows are v = yx for a `Loss`, and X, beside its `labels`, for a `ModelLoss`. All but the loss is data
    to JAX, so one compiled program serves every sample and every λ.
    """

    prior: Posterior | UnconstrainedPrior
    rows: Any
    weights: Any
    inverse_temperature: Any
    loss: Loss | ModelLoss = field(metadata={"static": True})
    labels: Any = None

    @property
    def shape(self) -> tuple[int, ...]:
        """That of one w."""
        return self.prior.shape()

    def values(self, positions: Any) -> Any:
        """Return the w at each of a sampler's positions, which are flat and unconstrained."""
        return self.prior.values(positions) if isinstance(self.prior, UnconstrainedPrior) else positions

    def risk(self, w: Any) -> Any:
        """Return R for each w on the last axes."""
        loss = self.loss
        if isinstance(loss, ModelLoss):
            return for_each(Target._model_risk, self, w, len(self.shape))
        xp = namespace(w, self.rows)

        def mean_loss(vectors: Any) -> Any:
            return loss.function(xp, vectors @ self.rows.T) @ self.weights

        if xp is not np:
            return mean_loss(w)
        vectors = np.reshape(w, (-1, np.shape(w)[-1]))
        chunks = np.array_split(vectors, 1 + len(vectors) * len(self.rows) // _MARGINS_PER_CHUNK)
        return np.concatenate([mean_loss(chunk) for chunk in chunks]).reshape(np.shape(w)[:-1])[()]

    def log_density(self, positions: Any) -> Any:
        """Return ln π − λR for each position on the last axis."""
        return self.prior.log_prob(positions) - self.inverse_temperature * self.risk(self.values(positions))

    def _model_risk(self, w: Any) -> Any:
        assert isinstance(self.loss, ModelLoss)
        losses = jnp.asarray(self.loss.function(w, self.rows, self.labels), dtype=float)
        return losses @ self.weights if losses.ndim else losses
