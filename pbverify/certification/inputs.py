"""The forms in which data may be handed over: a path, a DataFrame that holds its label, or X and y."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pbverify.data import Dataset, as_dataset, read_dataset
from pbverify.errors import InputError
from pbverify.results.certificate import DataReference

#: A column's name, or its position from 1.
ColumnName = str | int


def load(
    X: Any,
    y: Any = None,
    *,
    label: ColumnName | None = None,
    positive: Any = None,
    drop: Iterable[ColumnName] | ColumnName = (),
) -> tuple[Dataset, DataReference]:
    """The data, and what a certificate records in order to read it again."""
    dropped = (drop,) if isinstance(drop, str | int) else tuple(drop)
    if y is not None and (is_path(X) or label is not None):
        raise InputError("The labels are given twice, as y and as a column of the data. Leave one out.")
    if is_path(X):
        dataset = read_dataset(X, label=label, positive=positive, drop=dropped)
    elif isinstance(X, pd.DataFrame):
        features, labels = _select_columns(X, label, dropped, labelled=y is None)
        dataset = as_dataset(features, labels if y is None else y, positive=positive)
    elif y is None or dropped:
        raise InputError(
            "An array needs its labels as y. Only a file or a DataFrame takes `label` and `drop`."
        )
    else:
        dataset = as_dataset(X, y, positive=positive)
    return dataset, DataReference(
        path=str(Path(X).expanduser().absolute()) if is_path(X) else None,
        label=label,
        positive=positive.item() if isinstance(positive, np.generic) else positive,
        drop=dropped,
        digest=dataset.digest,
    )


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _select_columns(
    frame: pd.DataFrame, label: ColumnName | None, drop: Iterable[ColumnName], *, labelled: bool
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The features and, if the frame is `labelled`, the label: by default the last column that is kept."""
    kept = sorted(set(range(frame.shape[1])) - {_position(frame, name) for name in drop})
    if not labelled or not kept:
        return frame.iloc[:, kept], None
    target = kept[-1] if label is None else _position(frame, label)
    if target not in kept:
        raise InputError(f"Column {label!r} is both the label and dropped. Take it out of `drop`.")
    return frame.iloc[:, [place for place in kept if place != target]], frame.iloc[:, target]


def _position(frame: pd.DataFrame, name: ColumnName) -> int:
    names = list(frame.columns)
    if isinstance(name, str) and name in names:
        return names.index(name)
    if isinstance(name, int) and 1 <= name <= len(names):
        return name - 1
    raise InputError(
        f"There is no column {name!r}. Give a column's name, or its position from 1 to {len(names)}."
    )
