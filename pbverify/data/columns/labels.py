"""Turn a column into labels of ±1."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from pbverify.data.cells import parse, spell, tidy
from pbverify.data.messages import listed
from pbverify.data.table import RawColumn
from pbverify.errors import InputError

_PEEK_ROWS = 100
_MAX_SUGGESTIONS = 8


def build_labels(
    column: RawColumn, positive: object, alternatives: Sequence[RawColumn] = ()
) -> tuple[np.ndarray, tuple[str, str]]:
    """The labels, and the names of the negative and positive classes.

    If the column is no label, the message suggests those `alternatives` that could be.
    """
    codes, _, values = column.distinct
    for fault, unusable in (("missing", (None,)), ("infinite", (math.inf, -math.inf))):
        if (rows := np.array([value in unusable for value in values])[codes]).any():
            raise InputError(
                f"{column.locate(rows)}: the label is {fault}. Fill it in or delete the row."
                + (_suggest(alternatives) if len(set(values) - {None}) != 2 else "")
            )

    names = _class_names(column)
    if len(names) == 1:
        raise InputError(
            f"The label column {column.name!r} has only one class, {listed(names.values())}. "
            f"Rows of two classes are needed.{_suggest(alternatives)}"
        )
    if positive is None and len(names) > 2:
        raise InputError(
            f"The label column {column.name!r} has {len(names):,} values, not two: "
            f"{listed(names.values())}.{_locate_third(column)} "
            f"To set one class against the rest, name it with --positive.{_suggest(alternatives)}"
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
            name = tidy(cell) if isinstance(value, str) else spell(value)
            names[value] = max(name, names.get(value, name))
    # "-" follows "+" in Unicode, but is the negative class.
    return dict(sorted(names.items(), key=lambda item: (item[0] != "-", isinstance(item[0], str), item[0])))


def _locate_third(column: RawColumn) -> str:
    """Where the odd values are, if two classes cover most rows: these are usually typing errors."""
    codes, cells, values = column.distinct
    _, classes = np.unique([str(value) for value in values], return_inverse=True)
    counts = np.bincount(classes[codes])
    odd = ~np.isin(classes[codes], np.argsort(-counts, kind="stable")[:2])
    if odd.sum() > max(1, len(odd) // 10):
        return ""
    return f" {column.locate(odd)}, has the rare value {tidy(cells[codes[odd.argmax()]])!r}."


def _suggest(columns: Sequence[RawColumn]) -> str:
    if not columns:
        return ""
    # The top of a column rules most out, and spares parsing them whole.
    hopeful = (column for column in columns if _has_few_values(column.cells.head(_PEEK_ROWS)))
    candidates = (column.name for column in hopeful if len(_class_names(column)) == 2)
    names = listed(islice(candidates, _MAX_SUGGESTIONS))
    advice = " If the label is another column, name it with --label."
    return f"{advice} Columns with two values include {names}." if names else advice


def _has_few_values(cells: pd.Series) -> bool:
    return len({parse(cell) for cell in cells.astype(str).unique()} - {None}) <= 2
