"""What a Gibbs posterior over linear classifiers is made of: a loss, a sample, a prior and λ."""

from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from pbverify.gibbs.losses import Loss
from pbverify.numerics.arrays import namespace
from pbverify.theory.posteriors import Posterior

# NumPy takes this many margins at a time, so that memory does not grow with draws × rows.
_MARGINS_PER_CHUNK = 2**18


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Target:
    """The unnormalised density exp(−λR(w))·π(w), where R is the mean loss on weighted rows v = yx.

    All but the loss is data to JAX, so one compiled program serves every sample and every λ.
    """

    prior: Posterior
    rows: Any
    weights: Any
    inverse_temperature: Any
    loss: Loss = field(metadata={"static": True})

    def risk(self, w: Any) -> Any:
        """Return R for each vector on the last axis."""
        xp = namespace(w, self.rows)

        def mean_loss(vectors: Any) -> Any:
            return self.loss.function(xp, vectors @ self.rows.T) @ self.weights

        if xp is not np:
            return mean_loss(w)
        vectors = np.reshape(w, (-1, np.shape(w)[-1]))
        chunks = np.array_split(vectors, 1 + len(vectors) * len(self.rows) // _MARGINS_PER_CHUNK)
        return np.concatenate([mean_loss(chunk) for chunk in chunks]).reshape(np.shape(w)[:-1])[()]

    def log_density(self, w: Any) -> Any:
        """Return ln π − λR for each vector on the last axis."""
        return self.prior.log_prob(w) - self.inverse_temperature * self.risk(w)
