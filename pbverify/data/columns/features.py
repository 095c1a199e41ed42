"""Turn raw columns into features: each is numbers or text throughout."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pbverify.data.cells import PLACEHOLDERS, canonical_text, normal_text
from pbverify.data.columns.dates import read_dates
from pbverify.data.messages import counted, listed
from pbverify.data.table import RawColumn
from pbverify.errors import InputError

_BOOLEANS = {"false": 0.0, "true": 1.0}
# Up to this many distinct numbers may be categories like the words beside them, as in 2, 3, 4, "5 or more".
_MAX_CODES = 12
# Past this share, words among numbers are too many to be typing errors.
_MAX_STRAY_SHARE = 0.1


class Features(NamedTuple):
    frame: pd.DataFrame
    date_formats: dict[str, str]
    notes: list[str]


def build_features(columns: Sequence[RawColumn], *, lenient: bool = False) -> Features:
    """Find each column's type, and convert it. If `lenient`, a column that would be refused is text."""
    if not columns:
        raise InputError("There is no feature column. At least one is needed beside the label.")
    features, date_formats, text = {}, {}, []
    for column in columns:
        try:
            features[column.name], date_format = _convert(column)
        except InputError:
            if not lenient:
                raise
            column = replace(column, cells=column.cells.map(repr))
            features[column.name], date_format = as_text(column), None
        if date_format:
            date_formats[column.name] = date_format
        if isinstance(features[column.name], pd.Categorical):
            text.append(column)
    missing = {name: int(pd.isna(values).sum()) for name, values in features.items()}

    notes = [f"{counted(len(columns) - len(text), 'numeric feature')}, {len(text):,} of text"]
    if text:
        notes[0] += f": {listed(column.name for column in text)}"
    if total := sum(missing.values()):
        notes.append(f"{counted(total, 'missing value')}, in {listed(filter(missing.get, missing))}")
    if merged := [column.name for column in text if differs_by_case(column)]:
        notes.append(f"Values that differ only in letter case are one value, in {listed(merged)}")
    return Features(pd.DataFrame(features, copy=False), date_formats, notes)


def as_text(column: RawColumn) -> pd.Categorical:
    codes, _, values = column.distinct
    names = [None if value is None else canonical_text(value) for value in values]
    return pd.Categorical(names, categories=sorted(set(filter(None, names))))[codes]


def as_numbers(column: RawColumn, date_format: str | None = None) -> np.ndarray:
    """A column that is known to hold numbers, truth values or dates. No row's value depends on the others."""
    if column.cells.dtype.kind in "biuf":
        return _finite_copy(column, column.cells.to_numpy(dtype=float, na_value=np.nan))
    codes, _, values = column.distinct
    words = {value for value in values if isinstance(value, str)} - PLACEHOLDERS - _BOOLEANS.keys()
    dates = read_dates(words, column.name, date_format)[0] if words else {}
    if words and not dates:
        unread = next((word for word in words if not read_dates([word], column.name, date_format)[0]), None)
        rows = column.rows_where(lambda value: value == unread if unread else value in words)
        kind = f"dates in the format {date_format}" if date_format else "numbers"
        raise InputError(
            f"{column.locate(rows)}: {column.quote(rows)} cannot be read. "
            f"The column held {kind} when the model was fitted."
        )
    meanings = _BOOLEANS | dates
    numbers = [value if isinstance(value, float) else meanings.get(str(value), np.nan) for value in values]
    return _finite_copy(column, np.array(numbers)[codes])


def _convert(column: RawColumn) -> tuple[np.ndarray | pd.Categorical, str | None]:
    """The column's values, and its format if it holds dates."""
    if column.cells.dtype.kind == "c":
        raise InputError(f"Column {column.name!r} holds complex numbers. Give each part a column.")
    if column.cells.dtype.kind in "biuf":
        return as_numbers(column), None
    if not isinstance(column.cells.dtype, pd.CategoricalDtype):
        codes, _, values = column.distinct
        words = {value for value in values if isinstance(value, str)} - PLACEHOLDERS
        numbers = np.array([value if isinstance(value, float) else np.nan for value in values])[codes]
        numbers = numbers[~np.isnan(numbers)]
        if not words or (words <= _BOOLEANS.keys() and not len(numbers)):
            return as_numbers(column), None
        if not len(numbers) and (date_format := read_dates(words, column.name)[1]):
            return as_numbers(column, date_format), date_format
        _refuse_stray_words(column, words, numbers)
    return as_text(column), None


def _finite_copy(column: RawColumn, numbers: np.ndarray) -> np.ndarray:
    """A copy with one bit pattern for zero and one for NaN, so that equal values hash alike."""
    infinite = np.isinf(numbers)
    if infinite.any():
        raise InputError(
            f"{column.locate(infinite)}: the value is infinite. "
            "Replace it with a number, or leave the cell empty to mark it missing."
        )
    numbers = numbers + 0.0
    numbers[np.isnan(numbers)] = np.nan
    return numbers


def _refuse_stray_words(column: RawColumn, words: set[str], numbers: np.ndarray) -> None:
    """One typing error must not turn a column of measurements into thousands of categories."""
    stray = column.rows_where(lambda value: value in words)
    count = np.count_nonzero(stray)
    rare = len(words) == 1 or count <= _MAX_STRAY_SHARE * len(stray)
    if count < len(numbers) and (count == 1 or (rare and len(pd.unique(numbers)) > _MAX_CODES)):
        raise InputError(
            f"{column.locate(stray)}: {column.quote(stray)} is not a number "
            f"with the decimal mark {column.decimal!r}, as the rest of the column is. "
            "Correct it, leave the cell empty to mark it missing, or leave the column out with `drop=`."
        )


def differs_by_case(column: RawColumn) -> bool:
    """Whether two words of the column are one value, although they are spelt differently."""
    _, cells, values = column.distinct
    pairs = zip(cells, values, strict=True)
    words = {normal_text(cell): value for cell, value in pairs if isinstance(value, str)}
    return len(set(words.values())) < len(words)
