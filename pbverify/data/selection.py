"""Which columns are the label and the features, by one rule for files and DataFrames."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias

from pbverify.data.cells import folded_text, normal_text
from pbverify.data.messages import listed
from pbverify.errors import InputError

#: A column's name, or its position from 1.
ColumnKey: TypeAlias = str | int


@dataclass(frozen=True)
class Selection:
    """What the user says about a table's columns."""

    label: ColumnKey | None = None
    positive: object = None
    drop: tuple[ColumnKey, ...] = ()
    #: Columns to use even if they seem to name the rows or to give the label away.
    keep: tuple[ColumnKey, ...] = ()
    group: ColumnKey | None = None
    #: What the label holds. With "either", its values decide.
    target: Literal["classes", "quantity", "either"] = "classes"
    #: The user's own model will read the cells, so those that make no sense here are not refused.
    lenient: bool = False


def column_keys(keys: Iterable[ColumnKey] | ColumnKey) -> tuple[ColumnKey, ...]:
    """One key or several, as a tuple."""
    several = keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]
    return tuple(int(key) if isinstance(key, Integral) else str(key) for key in several)


def find_column(names: Sequence[str], key: ColumnKey) -> int:
    """The index of the column with this name or, failing that, at this position from 1."""
    if key in names:
        return names.index(key)
    if not isinstance(key, Integral):
        for normalise in (normal_text, folded_text):
            matches = [index for index, name in enumerate(names) if normalise(name) == normalise(key)]
            if len(matches) == 1:
                return matches[0]
    text = normal_text(key)
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    close = difflib.get_close_matches(text, names, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    raise InputError(
        f"There is no column {key!r}. {hint}Give a position from 1 to {len(names)}, or a name: {listed(names)}."
    )


def kept_columns(names: Sequence[str], drop: Iterable[ColumnKey]) -> list[int]:
    """The indices of the columns that are not dropped."""
    dropped = {find_column(names, key) for key in drop}
    return [index for index in range(len(names)) if index not in dropped]


def select_columns(
    names: Sequence[str], label: ColumnKey | None, drop: Iterable[ColumnKey], *, default_label: int = -1
) -> tuple[list[int], int]:
    """The indices of the features and of the label. `default_label` counts among the columns that are kept."""
    kept = kept_columns(names, drop)
    if len(kept) < 2:
        raise InputError("A label and at least one feature are needed, but fewer than two columns are left.")
    target = kept[default_label] if label is None else find_column(names, label)
    if target not in kept:
        raise InputError(
            f"Column {names[target]!r} is both the label and dropped. Keep it, or name another label."
        )
    return [index for index in kept if index != target], target
