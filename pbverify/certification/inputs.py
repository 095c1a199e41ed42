"""The forms in which data may be handed over: a path, a DataFrame that holds its label, or X and y."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pbverify.data import Dataset, as_dataset, frame_dataset, read_dataset
from pbverify.data.selection import ColumnKey, column_keys
from pbverify.errors import InputError
from pbverify.results.certificate import DataReference


def load(
    X: Any,
    y: Any = None,
    *,
    label: ColumnKey | None = None,
    positive: Any = None,
    drop: Iterable[ColumnKey] | ColumnKey = (),
) -> tuple[Dataset, DataReference]:
    """The data, and what a certificate records in order to read it again."""
    dropped = column_keys(drop)
    if y is not None and (is_path(X) or label is not None):
        raise InputError("The labels are given twice, as y and as a column of the data. Leave one out.")
    if is_path(X):
        dataset = read_dataset(X, label=label, positive=positive, drop=dropped)
    elif isinstance(X, pd.DataFrame):
        dataset = frame_dataset(X, y, label=label, positive=positive, drop=dropped)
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
