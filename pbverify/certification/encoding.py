"""From a table to numbers: imputation, scaling and indicators, learnt on some rows and applied to others.

Columns are matched by position and text without regard to case, so that a file's names and spelling
conventions change no number.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pbverify.data.columns.features import as_numbers, as_text
from pbverify.data.table import RawColumn
from pbverify.results.certificate import ColumnEncoding

#: A text column keeps its commonest values; the others share the indicator that is all zeros.
MAX_LEVELS = 32
#: Up to this many rows, a scale is multiplied by the whole kurtosis ratio; at twice as many, by its 8th root.
_FEW_ROWS = 20
#: A spread this small beside the values themselves is rounding error.
_MIN_RELATIVE_SPREAD = 1e-12


def learn_columns(table: pd.DataFrame, date_formats: Mapping[str, str] = {}) -> tuple[ColumnEncoding, ...]:
    """Learn each column's centre and scale, or its levels."""
    columns = []
    for name, values in table.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            columns.append(_learn_levels(name, values))
        else:
            columns.append(_learn_scale(name, values.to_numpy(), date_formats.get(name)))
    return tuple(columns)


def convert(columns: Sequence[ColumnEncoding], cells: Sequence[RawColumn], rows: int) -> pd.DataFrame:
    """New cells as the types that their columns had in fitting, whatever these few would suggest."""
    values = {
        column.name: as_numbers(raw, column.date_format) if column.levels is None else as_text(raw)
        for column, raw in zip(columns, cells, strict=True)
    }
    return pd.DataFrame(values, index=range(rows), copy=False)


def encode(columns: Sequence[ColumnEncoding], table: pd.DataFrame) -> np.ndarray:
    """The table as a finite float64 matrix."""
    pairs = zip(columns, table.items(), strict=True)
    blocks = [_encode_column(column, values) for column, (_, values) in pairs]
    return np.concatenate([np.empty((0, len(table))), *blocks], dtype=float).T


def _learn_scale(name: str, values: np.ndarray, date_format: str | None) -> ColumnEncoding:
    known = values[~np.isnan(values)]
    column = ColumnEncoding(name=name, marks_missing=len(known) < len(values), date_format=date_format)
    size = np.abs(known).max(initial=0)
    if size == 0:
        return column
    known = known / size  # squares of the raw values may overflow
    centre, spread = known.mean(), known.std()
    scale = spread * _kurtosis_factor((known - centre) / spread) if spread > _MIN_RELATIVE_SPREAD else 1.0
    # A little past the largest of so many Gaussian scores. A scale learnt on a few rows can be far too
    # small, and without a limit one such column would dominate every normalised row.
    limit = 0.5 + np.sqrt(2 * np.log(len(known)))
    learnt = {"centre": float(size * centre), "scale": float(size * scale), "limit": float(limit)}
    return column.model_copy(update=learnt)


def _kurtosis_factor(scores: np.ndarray) -> float:
    """The kurtosis over a Gaussian's, which widens a scale set by one outlier. It tends to 1 with more rows."""
    return (np.mean(scores**4) / 3) ** (min(_FEW_ROWS / len(scores), 1.0) ** 3)


def _learn_levels(name: str, values: pd.Series) -> ColumnEncoding:
    # Ties keep their order of appearance: the order of the categories may depend on rows not given here.
    codes, levels = pd.factorize(_texts(values))
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return ColumnEncoding(name=name, levels=tuple(levels[commonest[counts[commonest] > 1]]))


def _encode_column(column: ColumnEncoding, values: pd.Series) -> np.ndarray:
    """One column's block, of shape (width, rows)."""
    if column.levels is not None:
        return np.arange(len(column.levels))[:, None] == pd.Index(column.levels).get_indexer(_texts(values))
    numbers = values.to_numpy(dtype=float)
    missing = np.isnan(numbers)
    with np.errstate(over="ignore"):
        scores = np.clip((numbers - column.centre) / column.scale, -column.limit, column.limit)
    scores[missing] = 0
    return np.array([scores, missing] if column.marks_missing else [scores])


def _texts(values: pd.Series) -> np.ndarray:
    """Each value's text. A missing value is the empty text, and so a level like any other."""
    return np.array([*values.cat.categories, ""], dtype=object)[values.cat.codes]
