"""Turn a column into labels of ±1."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from pbverify.data.cells import canonical_text, normal_text, parse
from pbverify.data.messages import listed
from pbverify.data.table import RawColumn
from pbverify.errors import InputError

_SCREENING_ROWS = 100
_MAX_SUGGESTIONS = 8


def build_labels(
    column: RawColumn, positive: object, alternatives: Sequence[RawColumn] = ()
) -> tuple[np.ndarray, tuple[str, str]]:
    """The labels, and the names of the negative and positive classes.

    If the column cannot be the label, the message suggests those `alternatives` that could be.
    """
    codes, _, values = column.distinct
    for fault, unusable in (("missing", (None,)), ("infinite", (math.inf, -math.inf))):
        if (rows := np.array([value in unusable for value in values])[codes]).any():
            raise InputError(
                f"{column.locate(rows)}: the label is {fault}. Fill it in or delete the row."
                + (_suggest_label(alternatives) if len(set(values) - {None}) != 2 else "")
            )

    names = _class_names(column)
    if len(names) == 1:
        raise InputError(
            f"The label column {column.name!r} has only one class, {listed(names.values())}. "
            f"Rows of two classes are needed.{_suggest_label(alternatives)}"
        )
    if positive is None and len(names) > 2:
        raise InputError(
            f"The label column {column.name!r} has {len(names):,} values, not two: "
            f"{listed(names.values())}.{_locate_rare_values(column)} "
            f"To set one class against the rest, name it with --positive.{_suggest_label(alternatives)}"
        )
    chosen = list(names)[-1] if positive is None else parse(positive, column.decimal)
    if chosen not in names:
        raise InputError(
            f"The label column {column.name!r} has no class {positive!r}. "
            f"Give --positive one of {listed(names.values())}."
        )
    others = [name for value, name in names.items() if value != chosen]
    y = np.array([1.0 if value == chosen else -1.0 for value in values])[codes]
    return y, (others[0] if len(others) == 1 else f"not {names[chosen]}", names[chosen])


def _class_names(column: RawColumn) -> dict[float | str, str]:
    """A name for each class, in an order that ignores letter case and the order of the rows."""
    _, cells, values = column.distinct
    names: dict[float | str, str] = {}
    for cell, value in zip(cells, values, strict=True):
        if value is not None:
            name = normal_text(cell) if isinstance(value, str) else canonical_text(value)
            names[value] = max(name, names.get(value, name))
    # "-" follows "+" in Unicode, but is the negative class.
    return dict(sorted(names.items(), key=lambda item: (item[0] != "-", isinstance(item[0], str), item[0])))


def _locate_rare_values(column: RawColumn) -> str:
    """Where the other values are, if two classes cover most rows: they are usually typing errors."""
    codes, cells, values = column.distinct
    _, classes = np.unique([str(value) for value in values], return_inverse=True)
    counts = np.bincount(classes[codes])
    rare = ~np.isin(classes[codes], np.argsort(-counts, kind="stable")[:2])
    if rare.sum() > max(1, len(rare) // 10):
        return ""
    return f" {column.locate(rare)}, has the rare value {normal_text(cells[codes[rare.argmax()]])!r}."


def _suggest_label(columns: Sequence[RawColumn]) -> str:
    if not columns:
        return ""
    # The first rows rule out most columns, which then need not be parsed in full.
    screened = (column for column in columns if _has_two_values_at_most(column.cells.head(_SCREENING_ROWS)))
    candidates = (column.name for column in screened if len(_class_names(column)) == 2)
    names = listed(islice(candidates, _MAX_SUGGESTIONS))
    advice = " If the label is another column, name it with --label."
    return f"{advice} Columns with two values include {names}." if names else advice


def _has_two_values_at_most(cells: pd.Series) -> bool:
    return len({parse(cell) for cell in cells.astype(str).unique()} - {None}) <= 2
