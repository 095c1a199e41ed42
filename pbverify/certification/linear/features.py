"""Explicit feature maps. To add one, write its two functions and name them in `FEATURES`."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from pbverify.certification.encoding import encode, learn_columns
from pbverify.data import Dataset
from pbverify.results.certificate import ColumnEncoding, FeatureMap

#: The RBF map has at most this many landmarks, and fewer if the certificate would have to store more
#: than `_MAX_LANDMARK_CELLS` numbers for them.
MAX_LANDMARKS = 255
_MAX_LANDMARK_CELLS = 100_000
#: The kernel's length scales, as multiples of the root mean square distance between landmarks.
_WIDTHS = (1.0, 0.5, 0.25)
#: Added to the kernel matrix's diagonal, because repeated landmarks make it singular.
_JITTER = 1e-6
#: Kernel features have length at most 1. This keeps the intercept from dominating a unit row.
_KERNEL_SCALE = 3.0
#: The quantiles kept of each column, for its ranks.
_QUANTILES = 33
#: Rows mapped at a time, so that temporaries do not grow with the data.
_BLOCK_ROWS = 16_384
#: Keeps a normalised row inside the unit ball despite rounding, for any number of columns in use.
_ROW_LENGTH = 1 - 1e-14


class FeatureKind(NamedTuple):
    #: From the prior's encoded rows, the maps of this kind that have at most so many features.
    propose: Callable[[np.ndarray, int], list[FeatureMap]]
    apply: Callable[[FeatureMap, np.ndarray], np.ndarray]


def unit_rows(features: np.ndarray) -> np.ndarray:
    """Append the intercept, and scale each row to length 1, which changes no prediction."""
    rows = np.column_stack([features, np.ones(len(features))])
    rows *= _ROW_LENGTH / np.sqrt(np.vecdot(rows, rows))[:, None]
    return rows


def signed_rows(dataset: Dataset) -> np.ndarray:
    """The rows v = yx, with ‖v‖ ≤ 1, of a data set that is used as a finite source.

    The encoding sees every row, which is right only when the rows are the law itself and not a sample.
    """
    dataset.require_two_classes("A source of signed rows")
    return unit_rows(encode(learn_columns(dataset.features), dataset.features)) * dataset.y[:, None]


def map_rows(feature_map: FeatureMap, encoded: np.ndarray) -> np.ndarray:
    """Encoded rows as unit rows in feature space."""
    return unit_rows(FEATURES[feature_map.kind].apply(feature_map, encoded))


def embed(columns: Sequence[ColumnEncoding], feature_map: FeatureMap, table: pd.DataFrame) -> np.ndarray:
    """A table as unit rows in feature space."""
    head = map_rows(feature_map, encode(columns, table.iloc[:_BLOCK_ROWS]))
    rows = np.empty((len(table), head.shape[1]))
    rows[:_BLOCK_ROWS] = head
    for start in range(_BLOCK_ROWS, len(table), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        rows[block] = map_rows(feature_map, encode(columns, table.iloc[block]))
    return rows


def _propose_linear(encoded: np.ndarray, limit: int) -> list[FeatureMap]:
    return [FeatureMap(kind="linear")] if encoded.shape[1] + 1 <= limit else []


def _propose_quadratic(encoded: np.ndarray, limit: int) -> list[FeatureMap]:
    return [FeatureMap(kind="polynomial")] if math.comb(encoded.shape[1] + 2, 2) <= limit else []


def _quadratic(_: FeatureMap, encoded: np.ndarray) -> np.ndarray:
    width = encoded.shape[1]
    first, second = np.triu_indices(width)
    # Dividing by √width gives the products, taken together, about the length of the linear part.
    return np.hstack([encoded, encoded[:, first] * encoded[:, second] / np.sqrt(max(width, 1))])


def _propose_kernels(encoded: np.ndarray, limit: int) -> list[FeatureMap]:
    points = encoded[: min(MAX_LANDMARKS, limit - 1, 1 + _MAX_LANDMARK_CELLS // (encoded.shape[1] + 1))]
    spacing = np.sqrt(2 * points.var(axis=0).sum()) or 1.0
    return [FeatureMap(kind="rbf", width=width * spacing, landmarks=points.tolist()) for width in _WIDTHS]


def _nystroem(feature_map: FeatureMap, encoded: np.ndarray) -> np.ndarray:
    """Coordinates in the span of the landmarks, for the kernel exp(−‖x − x′‖²/width²)."""
    landmarks = np.array(feature_map.landmarks)

    def kernel(points: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(landmarks, points, "sqeuclidean") / feature_map.width**2)

    root = np.linalg.cholesky(kernel(landmarks) + _JITTER * np.eye(len(landmarks)))
    return _KERNEL_SCALE * solve_triangular(root, kernel(encoded), lower=True, check_finite=False).T


def _propose_ranks(encoded: np.ndarray, limit: int) -> list[FeatureMap]:
    if encoded.shape[1] + 1 > limit:
        return []
    quantiles = np.quantile(encoded, np.linspace(0, 1, _QUANTILES), axis=0)
    return [FeatureMap(kind="ranks", landmarks=quantiles.tolist())]


def _ranks(feature_map: FeatureMap, encoded: np.ndarray) -> np.ndarray:
    """Each value's rank among its column's quantiles, scaled to [−2, 2]. Ties share their mean rank."""
    ranks = np.empty_like(encoded)
    for column, quantiles in enumerate(np.transpose(feature_map.landmarks)):
        values, first, ties = np.unique(quantiles, return_index=True, return_counts=True)
        mean_ranks = (first + (ties - 1) / 2) / (len(quantiles) - 1)
        ranks[:, column] = np.interp(encoded[:, column], values, 4 * mean_ranks - 2)
    return ranks


FEATURES = {
    "linear": FeatureKind(_propose_linear, lambda _, encoded: encoded),
    "polynomial": FeatureKind(_propose_quadratic, _quadratic),
    "ranks": FeatureKind(_propose_ranks, _ranks),
    "rbf": FeatureKind(_propose_kernels, _nystroem),
}
