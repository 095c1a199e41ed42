"""Two samples that differ in one row, as in the condition of bounded differences."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration.proofs.matrices import length, norm

ROWS = dict.fromkeys(("old", "new", "others"), pv.vectors("n", -1, 1))
#: Three vectors span three dimensions at most.
NEIGHBOURS: dict[str, Any] = {"n": pv.integers(1, 3), "m": pv.integers(2, 1000), **ROWS}


class Neighbours:
    """S holds the row `old` and S′ the row `new`, beside m − 1 copies of `others`. K is 1.

    The shared rows enter v_s − v_s′ and Σ_s − Σ_s′ only through their mean, so making them equal loses no
    case. A row longer than 1 is shortened to that length, which lets the search slide along the sphere.
    """

    def __init__(self, n: int, m: int, old: np.ndarray, new: np.ndarray, others: np.ndarray) -> None:
        rows = np.array([old, new, others])
        rows /= np.maximum(length(rows), 1)[:, None]
        counts = np.array([[1, 0, m - 1], [0, 1, m - 1]])
        self.m = m
        self.old, self.new, self.others = rows
        self.old_sum, self.new_sum = counts @ rows
        #: Those of S and S′, as a batch of two.
        self.centres = counts @ rows / m
        gaps = rows - self.centres[:, None]
        self.covariances = (counts[..., None] * gaps).mT @ gaps / m
        #: Σ_s − Σ_s′.
        self.covariance_change = np.subtract(*self.covariances)

    def centre_shift(self) -> float:
        """‖v_s − v_s′‖."""
        return length(np.subtract(*self.centres))

    def covariance_shift(self) -> float:
        """‖Σ_s − Σ_s′‖."""
        return norm(self.covariance_change)
