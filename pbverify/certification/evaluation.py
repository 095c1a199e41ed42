"""From a posterior to its bound, in float64 NumPy. Fitting and rechecking both end here."""

from typing import NamedTuple

import numpy as np

from pbverify.certification.methods import Prior
from pbverify.certification.noise import Noise
from pbverify.errors import InputError
from pbverify.results.certificate import Model, Vector
from pbverify.theory.binary_kl import kl_inverse_upper
from pbverify.theory.bounds import Array, catoni_bound, langford_seeger_budget


class Posterior(NamedTuple):
    loc: np.ndarray
    #: The Cholesky factor of the covariance: a matrix, or a scalar that multiplies I.
    root: np.ndarray

    @classmethod
    def saved_in(cls, model: Model) -> "Posterior":
        n, saved = len(model.loc), model.covariance_root
        if isinstance(saved, float):
            root = diagonal = np.array(saved)
        elif n and [len(row) for row in saved] == list(range(1, n + 1)):
            root = np.array([row + (0.0,) * (n - len(row)) for row in saved])
            diagonal = root.diagonal()
        else:
            raise InputError(f"The certificate is damaged: its covariance is not a triangle of {n} rows.")
        if not (np.isfinite(model.loc).all() and np.isfinite(root).all() and np.all(diagonal > 0)):
            raise InputError("The certificate is damaged: its posterior is singular or not finite.")
        return cls(np.array(model.loc), root)

    def saved_root(self) -> tuple[Vector, ...] | float:
        if self.root.ndim == 0:
            return float(self.root)
        return tuple(tuple(row[: place + 1]) for place, row in enumerate(self.root.tolist()))

    @property
    def covariance(self) -> np.ndarray:
        return self.root @ self.root.T if self.root.ndim else self.root**2 * np.eye(len(self.loc))

    def margins(self, rows: Array) -> Array:
        """The mean of w′v over its standard deviation, for each row v of length 1. JAX can trace it."""
        xp = rows.__array_namespace__()
        return (
            rows
            @ self.loc
            / (xp.linalg.vector_norm(rows @ self.root, axis=1) if self.root.ndim else self.root)
        )


class Evaluation(NamedTuple):
    posterior: Posterior
    choices: dict[str, float]
    risk: float
    kl_terms: dict[str, float]
    bound: float


def evaluate(
    rows: np.ndarray, posterior: Posterior, prior: Prior, scale: float, noise: Noise, *, slope: float | None
) -> Evaluation:
    """The bound on the Gibbs risk: Catoni's at `slope`, or else Langford–Seeger's."""
    risk = float(noise.losses(posterior.margins(rows)).mean())
    terms = prior.bound.terms(posterior.loc, posterior.covariance, scale) | {"tails": noise.negentropy}
    # Each term is non-negative but for rounding.
    kl_terms = {name: max(float(nats), 0.0) for name, nats in terms.items()}
    divergence, m, log_delta = sum(kl_terms.values()), len(rows), prior.bound.log_delta
    if slope is None:
        bound = kl_inverse_upper(risk, langford_seeger_budget(divergence, m, log_delta))
    else:
        bound = catoni_bound(risk, divergence, m, log_delta, slope=slope)
    return Evaluation(posterior, prior.choices(scale), risk, kl_terms, float(bound))
