"""A posterior's mean and covariance, and the form in which a certificate saves them."""

from typing import Literal, NamedTuple

import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.arrays import Array, namespace
from pbverify.results.certificate import Model, Vector

#: The forms that a fitted covariance may take: any matrix, a multiple of I, or I itself.
Covariance = Literal["full", "spherical", "identity"]


class WeightPosterior(NamedTuple):
    loc: np.ndarray
    #: The Cholesky factor of the covariance: a matrix, or a scalar that multiplies I.
    root: np.ndarray

    @classmethod
    def saved_in(cls, model: Model) -> "WeightPosterior":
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
        xp = namespace(rows, self)
        spread = xp.linalg.vector_norm(rows @ self.root, axis=1) if self.root.ndim else self.root
        return rows @ self.loc / spread
