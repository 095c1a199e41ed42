"""Data that is already in memory."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pbverify.data.columns.features import build_features
from pbverify.data.dataset import Dataset, build_dataset
from pbverify.data.formats.layout import names_the_rows, sample_rows
from pbverify.data.limits import check_size
from pbverify.data.selection import Selection
from pbverify.data.table import RawColumn, RawTable, split_columns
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
        The class to set against all others.
    """
    table = as_table(X)
    return build_dataset(table, Selection(positive=positive), label=as_column(y, "y", table))


def as_features(X: Any) -> pd.DataFrame:
    """X as `as_dataset` would hold it. One row is enough."""
    return build_features(as_table(X).columns).frame


def as_table(X: Any) -> RawTable:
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
    columns = split_columns(frame.infer_objects().set_axis(pd.RangeIndex(1, rows + 1)), names)
    return RawTable(columns, [], has_row_names=names_the_rows(names, frame.iloc[: sample_rows(width), 0]))


def as_column(values: Any, argument: str, table: RawTable) -> RawColumn:
    """An argument that has a value for each row of the table. Its name is its own, or else empty."""
    cells, rows = _array(values), table.columns[0].cells.index
    if cells.shape not in ((len(rows),), (len(rows), 1)):
        raise InputError(
            f"{argument} has shape {cells.shape}. Give one label for each of X's {len(rows):,} rows."
        )
    name = values.columns[0] if isinstance(values, pd.DataFrame) else getattr(values, "name", None)
    cells = pd.Series(cells.ravel(), index=rows, name=name).infer_objects()
    return RawColumn(argument if name is None else str(name), cells)


def fingerprints(rows: Any) -> np.ndarray:
    """A word for each row of anything that has rows, such as images or documents. Equal rows get equal words."""
    contents: Iterable[bytes]
    if sparse.issparse(rows):
        matrix = sparse.csr_array(rows).sorted_indices()
        spans = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
        contents = (matrix.indices[span].tobytes() + matrix.data[span].tobytes() for span in spans)
    else:
        array = _array(rows)
        if array.ndim == 0:
            raise InputError(f"X must hold the rows, not be {rows!r}.")
        contents = map(_as_bytes, array)
    return np.array([f"#{hashlib.blake2b(content, digest_size=10).hexdigest()}" for content in contents])


def _as_bytes(row: Any) -> bytes:
    array = np.asarray(row)
    return repr(array.tolist()).encode() if array.dtype == object else array.tobytes()


def _array(values: Any) -> np.ndarray:
    # Without dtype=object, NumPy turns a list of numbers and words into words, and refuses ragged lists.
    return np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
