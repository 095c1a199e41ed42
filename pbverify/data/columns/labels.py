"""Turn a column into classes, or into a quantity to predict."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pbverify.data.cells import canonical_text, normal_text, parse
from pbverify.data.messages import listed
from pbverify.data.selection import Selection
from pbverify.data.table import RawColumn
from pbverify.errors import InputError

#: A class, as a classifier answers it.
Answer: TypeAlias = bool | int | float | str

_SCREENING_ROWS = 100
_MAX_SUGGESTIONS = 8
#: With more values than this, a label may be a measurement. It is one if they are fractions, or rarely repeat.
_FEW_CLASSES = 20
_MIN_ROWS_PER_CLASS = 4


class Target(NamedTuple):
    """The fields of a `Dataset` that come from its label, and a phrase about them."""

    y: np.ndarray
    classes: tuple[str, ...]
    answers: tuple[Answer, ...]
    outcomes: np.ndarray
    summary: str


def build_target(column: RawColumn, selection: Selection, alternatives: Sequence[RawColumn] = ()) -> Target:
    """If the column cannot be the label, the message suggests those `alternatives` that could be."""
    try:
        outcomes = value_codes(column, "label")
    except InputError as error:
        advice = _suggest_label(alternatives) if len(_class_names(column)) != 2 else ""
        raise InputError(f"{error}{advice}") from None
    names, positive = _class_names(column), selection.positive
    is_numeric = all(isinstance(value, float) for value in names)
    has_fractions = is_numeric and any(float(value) % 1 for value in names)
    never_repeats = 2 < len(names) == len(outcomes)
    rarely_repeats = len(outcomes) < _MIN_ROWS_PER_CLASS * len(names)
    is_measurement = never_repeats or (len(names) > _FEW_CLASSES and (has_fractions or rarely_repeats))
    could_be_quantity = is_measurement and is_numeric and positive is None
    if selection.target == "quantity" or (selection.target == "either" and could_be_quantity):
        return _quantity(column, outcomes)
    if len(names) == 1 and not selection.lenient:
        raise InputError(
            f"The label column {column.name!r} has only one class, {listed(names.values())}. "
            f"Rows of two classes are needed.{_suggest_label(alternatives)}"
        )
    if is_measurement and positive is None and not selection.lenient:
        hint = " To predict a quantity, give `loss=` and `loss_range=`." if is_numeric else ""
        raise InputError(
            f"The label column {column.name!r} has {len(names):,} values in {len(outcomes):,} rows, too many "
            f"for classes: {listed(names.values())}.{hint}{_suggest_label(alternatives)}"
        )
    return _classes(column, names, positive, outcomes)


def value_codes(column: RawColumn, role: str) -> np.ndarray:
    """For each row, the number of its value in order of appearance. Every row must have one."""
    missing = column.rows_where(lambda value: value is None)
    infinite = column.rows_where(lambda value: value in (math.inf, -math.inf))
    for fault, rows in ("missing", missing), ("infinite", infinite):
        if rows.any():
            raise InputError(f"{column.locate(rows)}: the {role} is {fault}. Fill it in or delete the row.")
    codes, _, values = column.distinct
    return pd.factorize(np.array(values, dtype=object))[0][codes]


def answer_named(name: str) -> Answer:
    """What a class's name stands for in a file: a number, a truth value or itself."""
    value = parse(name)
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return {"true": True, "false": False}.get(str(value), name)


def _quantity(column: RawColumn, outcomes: np.ndarray) -> Target:
    codes, _, values = column.distinct
    words = column.rows_where(lambda value: isinstance(value, str))
    if words.any():
        raise InputError(f"{column.locate(words)}: the label is not a number, as this loss needs it to be.")
    y = np.array(values, dtype=float)[codes] + 0.0
    return Target(y, (), (), outcomes, f"a quantity from {y.min():g} to {y.max():g}")


def _classes(
    column: RawColumn, names: dict[float | str, str], positive: object, outcomes: np.ndarray
) -> Target:
    codes, _, values = column.distinct
    order, answers = list(names), _answers(column, names)
    if positive is not None:
        chosen = parse(positive, column.decimal)
        if chosen not in names:
            raise InputError(
                f"The label column {column.name!r} has no class {positive!r}. "
                f"Give `positive=` one of {listed(names.values())}."
            )
        others = [value for value in order if value != chosen]
        order = [others[0] if len(others) == 1 else f"not {names[chosen]}", chosen]
    places: dict[object, int] = {value: place for place, value in enumerate(order)}
    indices = np.array([places.get(value, 0) for value in values])[codes]
    classes = tuple(names.get(value, str(value)) for value in order)
    counts = np.bincount(indices, minlength=2)
    if len(order) == 2:
        y = 2.0 * indices - 1
        summary = f"{counts[1]:,} of {classes[1]!r} (+1), {counts[0]:,} of {classes[0]!r} (−1)"
    else:
        y = indices.astype(float)
        rarest = counts[: len(order)].argmin()
        summary = f"classes {listed(classes)}, {len(order):,} in all"
        summary += f"; {counts[rarest]:,} of the rarest, {classes[rarest]!r}"
    return Target(y, classes, tuple(answers.get(value, value) for value in order), outcomes, summary)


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


def _answers(column: RawColumn, names: dict[float | str, str]) -> dict[float | str, Answer]:
    """Each class's commonest cell, so that answers compare equal to the user's own labels."""
    codes, cells, values = column.distinct
    answers: dict[float | str, Answer] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        cell, value = cells[code], values[code]
        if value is not None and value not in answers:
            cell = cell.item() if isinstance(cell, np.generic) else cell
            answers[value] = cell if isinstance(cell, Answer) else names[value]
    return answers


def _suggest_label(columns: Sequence[RawColumn]) -> str:
    if not columns:
        return ""
    # The first rows rule out most columns, which then need not be parsed in full.
    screened = (column for column in columns if _has_two_values_at_most(column.cells.head(_SCREENING_ROWS)))
    candidates = (column.name for column in screened if len(_class_names(column)) == 2)
    names = listed(islice(candidates, _MAX_SUGGESTIONS))
    advice = " If the label is another column, name it with `label=`."
    return f"{advice} Columns with two values include {names}." if names else advice


def _has_two_values_at_most(cells: pd.Series) -> bool:
    return len({parse(cell) for cell in cells.astype(str).unique()} - {None}) <= 2
