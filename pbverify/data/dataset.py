"""The validated form of a labelled table."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pbverify.data.columns.features import build_features, differs_by_case
from pbverify.data.columns.labels import Answer, build_target, value_codes
from pbverify.data.limits import MIN_ROWS
from pbverify.data.messages import counted, listed
from pbverify.data.selection import Selection, find_column, kept_columns, select_columns
from pbverify.data.table import RawColumn, RawTable
from pbverify.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows, in the order given.

    Attributes
    ----------
    features
        Numeric columns are float64. Text columns are categorical, with case-folded and sorted categories.
        Missing values are NaN, and column names are unique strings.
    y
        (rows,) float64: ±1 for two classes, the index into `classes` for more, and the label itself for none.
    classes, answers
        Each class's name, and its value as the data has it. Of two, the negative class is first.
    label
        The name of the label column.
    outcomes
        (rows,) integers that are equal where the label column is, before `positive` merges any classes.
    groups
        (rows,) integers that are equal for the rows of one subject, or None.
    date_formats
        For each column of dates, the format that read it.
    notes
        How the data was read, a line each.
    digest
        SHA-256 of the values and labels. Names and format play no part, so re-savings of a file agree.
    """

    features: pd.DataFrame
    y: np.ndarray
    classes: tuple[str, ...]
    answers: tuple[Answer, ...]
    label: str
    outcomes: np.ndarray
    groups: np.ndarray | None
    date_formats: Mapping[str, str]
    notes: tuple[str, ...]
    digest: str

    @property
    def codes(self) -> np.ndarray:
        """Each row's index into `classes`. It is 0 throughout if the label is a quantity."""
        return np.maximum(self.y, 0).astype(int) if self.classes else np.zeros(len(self.y), dtype=int)

    def require_two_classes(self, purpose: str) -> None:
        if len(self.classes) != 2:
            raise InputError(
                f"{purpose} needs two classes, but the label column {self.label!r} has {len(self.classes):,}: "
                f"{listed(self.classes)}. To set one class against the rest, name it with `positive=`."
            )


def build_dataset(
    table: RawTable, selection: Selection, *, label: RawColumn | None = None, groups: RawColumn | None = None
) -> Dataset:
    """Pick the columns and convert them. The label and the groups may come from outside the table."""
    names = [column.name for column in table.columns]
    notes = list(table.notes)
    unused = list(selection.drop)
    if unused:
        notes.append(f"Dropped {listed(names[find_column(names, key)] for key in unused)}")
    if selection.group is not None:
        groups = table.columns[find_column(names, selection.group)]
        if selection.label is not None and find_column(names, selection.label) == names.index(groups.name):
            raise InputError(f"Column {groups.name!r} is both the label and the group. Name two columns.")
        unused.append(groups.name)
    is_guessed = label is None and selection.label is None
    if label is None:
        indices, position = select_columns(names, selection.label, unused, default_label=table.default_label)
        label = table.columns[position]
    else:
        indices = kept_columns(names, unused)
    kept = {find_column(names, key) for key in selection.keep}
    if table.has_row_names and indices[1:] and indices[0] == 0 and 0 not in kept:
        notes.append("Left out the first column, which has no heading and only names the rows")
        del indices[0]
    columns = [table.columns[index] for index in indices]

    rows = len(label.cells)
    if rows < MIN_ROWS:
        raise InputError(f"Too few rows: {rows} of data, where at least {MIN_ROWS} are needed.")
    target = build_target(label, selection, alternatives=columns if is_guessed else ())
    features = build_features(columns, lenient=selection.lenient)
    notes += [f"{counted(rows, 'row')}; label {label.name!r}: {target.summary}", *features.notes]
    if target.classes and differs_by_case(label):
        notes.append("Labels that differ only in letter case are one class. Rename any that are not")
    subjects = None if groups is None else value_codes(groups, "group")
    return Dataset(
        features=features.frame,
        y=target.y,
        classes=target.classes,
        answers=target.answers,
        label=label.name,
        outcomes=target.outcomes,
        groups=subjects,
        date_formats=features.date_formats,
        notes=tuple(notes),
        digest=_digest(features.frame, target.y, subjects),
    )


def _digest(features: pd.DataFrame, y: np.ndarray, groups: np.ndarray | None) -> str:
    digest = hashlib.sha256(json.dumps(features.shape).encode())
    for _, column in features.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            digest.update(json.dumps(column.cat.categories.tolist()).encode())
            column = column.cat.codes
        digest.update(np.ascontiguousarray(column, dtype="<f8").data)
    digest.update(y.astype("<f8").data)
    if groups is not None:
        digest.update(groups.astype("<f8").data)
    return digest.hexdigest()
