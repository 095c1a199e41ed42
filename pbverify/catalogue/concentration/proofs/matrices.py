"""Norms and products of batches of vectors and matrices."""

from typing import Any

import numpy as np


def length(vectors: np.ndarray) -> Any:
    return np.linalg.norm(vectors, axis=-1)


def norm(matrices: np.ndarray) -> Any:
    """The operator norm."""
    return np.linalg.svdvals(matrices)[..., 0]


def largest_eigenvalue(symmetric: np.ndarray) -> Any:
    return np.linalg.eigvalsh(symmetric)[..., -1]


def outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left[..., :, None] * right[..., None, :]


def square(vectors: np.ndarray) -> np.ndarray:
    """The matrix vv′ of each vector."""
    return outer(vectors, vectors)
