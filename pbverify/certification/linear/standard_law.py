"""What a posterior's family contributes to the bound, once its mean and covariance are given."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from pbverify.errors import InputError
from pbverify.theory.divergences import kl_divergence
from pbverify.theory.marginals import Marginal
from pbverify.theory.moments import marginal
from pbverify.theory.posteriors import posterior

#: The optimiser reads the loss from a table that is uniform in asinh(margin), out to this value. A table
#: gives every family a gradient and lets all share one compilation. Reported bounds never use it.
TABLE_REACH = 8.0
_TABLE_SIZE = 8193


@dataclass(frozen=True, eq=False)
class StandardLaw:
    """The law of w − μ in n dimensions, scaled to have the covariance I."""

    marginal: Marginal
    #: Its divergence from N(0, I). Against any Gaussian prior, a posterior of this family costs that
    #: much more than the Gaussian with the same mean and covariance.
    negentropy: float

    def losses(self, margins: np.ndarray) -> np.ndarray:
        """The chance of a wrong sign at each standardised margin."""
        return self.marginal.survival(margins * math.sqrt(self.marginal.variance))

    @cached_property
    def table(self) -> np.ndarray:
        return self.losses(np.sinh(np.linspace(-TABLE_REACH, TABLE_REACH, _TABLE_SIZE)))


@lru_cache(maxsize=64)
def standard_law(family: str, n: int, shape: float | None) -> StandardLaw:
    law = marginal(family, n, shape)
    if not math.isfinite(law.variance):
        raise InputError(
            f"A {family} posterior of shape {shape} has no variance, "
            "so its KL from a Gaussian prior is infinite. Raise the shape."
        )
    if family == "gaussian":
        return StandardLaw(law, 0.0)
    origin, identity = np.zeros(n), np.eye(n)
    standard = posterior(family, origin, identity / law.variance, shape=shape)
    return StandardLaw(law, float(kl_divergence(standard, posterior("gaussian", origin, identity))))
