"""The validated form of a labelled table."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pbverify.data.columns.features import build_features
from pbverify.data.columns.labels import build_labels
from pbverify.data.limits import MIN_ROWS
from pbverify.data.messages import counted
from pbverify.data.table import RawColumn
from pbverify.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with binary labels, in the order given.

    Attributes
    ----------
    features
        Numeric columns are float64. Text columns are categorical, with case-folded and sorted categories.
        Missing values are NaN, and column names are unique strings.
    y
        (rows,) float64 of ±1.
    classes
        The names of the negative and the positive class.
    label
        The name of the label column.
    notes
        How the data was read, a line each.
    digest
        SHA-256 of the values and labels. Names and format play no part, so re-savings of a file agree.
    """

    features: pd.DataFrame
    y: np.ndarray
    classes: tuple[str, str]
    label: str
    notes: tuple[str, ...]
    digest: str


def build_dataset(
    columns: Sequence[RawColumn],
    label: RawColumn,
    positive: object,
    *,
    notes: Sequence[str] = (),
    alternatives: Sequence[RawColumn] = (),
) -> Dataset:
    """Validate the feature columns and the label, and add their notes to the reader's `notes`."""
    rows = len(label.cells)
    if rows < MIN_ROWS:
        raise InputError(f"Too few rows: {rows} of data, where at least {MIN_ROWS} are needed.")
    y, classes = build_labels(label, positive, alternatives)
    features, feature_notes = build_features(columns)
    positives = np.count_nonzero(y > 0)
    summary = (
        f"{counted(rows, 'row')}; label {label.name!r}: "
        f"{positives:,} of {classes[1]!r} (+1), {rows - positives:,} of {classes[0]!r} (−1)"
    )
    return Dataset(features, y, classes, label.name, (*notes, summary, *feature_notes), _digest(features, y))


def _digest(features: pd.DataFrame, y: np.ndarray) -> str:
    digest = hashlib.sha256(json.dumps(features.shape).encode())
    for _, column in features.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            digest.update(json.dumps(column.cat.categories.tolist()).encode())
            column = column.cat.codes
        digest.update(np.ascontiguousarray(column, dtype="<f8").data)
    digest.update(y.astype("<f8").data)
    return digest.hexdigest()
