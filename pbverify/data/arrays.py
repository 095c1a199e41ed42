"""Data that is already in memory."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pbverify.data.columns.features import build_features
from pbverify.data.dataset import Dataset, build_dataset
from pbverify.data.limits import check_size
from pbverify.data.selection import ColumnKey, kept_columns, select_columns
from pbverify.data.table import RawColumn, split_columns
from pbverify.errors import InputError


def as_dataset(X: Any, y: Any, *, positive: object = None) -> Dataset:
    """Validate features and labels as `read_dataset` does a file. Messages count rows from 1.

    Parameters
    ----------
    X
        (rows, columns): an array, nested lists, a DataFrame or a SciPy sparse matrix.
    y
        (rows,), matched to X by position.
    positive
        The class that is +1. By default the larger number, or the later word.
    """
    columns = _columns(X)
    labels = _array(y)
    rows = columns[0].cells.index
    if labels.shape not in ((len(rows),), (len(rows), 1)):
        raise InputError(f"y has shape {labels.shape}. Give one label for each of X's {len(rows):,} rows.")
    name = y.name if isinstance(y, pd.Series) and y.name is not None else "y"
    return build_dataset(columns, RawColumn(str(name), pd.Series(labels.ravel(), index=rows)), positive)


def frame_dataset(
    frame: pd.DataFrame, y: Any, *, label: ColumnKey | None, positive: object, drop: Iterable[ColumnKey]
) -> Dataset:
    """`as_dataset` on the columns that are not dropped. If y is None, `label` picks it as in a file."""
    names = [str(name) for name in frame.columns]
    if y is not None:
        return as_dataset(frame.iloc[:, kept_columns(names, drop)], y, positive=positive)
    features, target = select_columns(names, label, drop)
    return as_dataset(frame.iloc[:, features], frame.iloc[:, target], positive=positive)


def as_features(X: Any) -> pd.DataFrame:
    """X as `as_dataset` would hold it, for prediction. One row is enough."""
    return build_features(_columns(X))[0]


def _columns(X: Any) -> list[RawColumn]:
    if not (isinstance(X, pd.DataFrame) or sparse.issparse(X)):
        X = _array(X)
    if X.ndim != 2 or X.shape[1] == 0:
        raise InputError(f"X has shape {X.shape}. Give it as (rows, columns), with rows of equal length.")
    rows, width = X.shape
    check_size(rows=rows, columns=width)
    if isinstance(X, pd.DataFrame):
        frame, names = X, list(X.columns)
    else:
        frame, names = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, copy=False), [""] * width
    return split_columns(frame.infer_objects().set_axis(pd.RangeIndex(1, rows + 1)), names)


def _array(values: Any) -> np.ndarray:
    # Without dtype=object, NumPy turns a list of numbers and words into words, and refuses ragged lists.
    return np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
