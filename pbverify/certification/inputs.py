"""From a path, a DataFrame or X and y to a fair sample: without leaking columns, and with its repeats known."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pbverify.certification.options import CertificateOptions
from pbverify.certification.screening import KEPT, LEFT_OUT, find_units, judge_repeats, leak_notes
from pbverify.certification.split import Units
from pbverify.data import Dataset
from pbverify.data.arrays import as_column, as_table, fingerprints
from pbverify.data.columns.labels import answer_named
from pbverify.data.dataset import build_dataset
from pbverify.data.files import errors_naming, read_table
from pbverify.data.formats.layout import Expected
from pbverify.data.leaks import find_leaks
from pbverify.data.selection import ColumnKey, Selection, column_keys, find_column
from pbverify.data.table import RawColumn, RawTable
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, ColumnEncoding, DataReference, Model


@dataclass(frozen=True, eq=False)
class Inputs:
    """The data, and what a certificate records in order to read it again."""

    dataset: Dataset
    reference: DataReference
    #: Why each column that seemed to leak the label was left out.
    leaks: dict[str, str]
    #: X and y as they were given, and X's cells, if it is a table.
    X: Any
    y: Any
    table: RawTable | None
    #: The features before any was left out.
    candidates: tuple[str, ...]

    def units(self, seed: int) -> Units:
        return find_units(self.dataset, seed, independent=self.reference.independent)

    def model(self, columns: tuple[ColumnEncoding, ...], **parts: Any) -> Model:
        names = () if self.table is None else tuple(column.name for column in self.table.columns)
        unlabelled = tuple(name for name in names if self.y is not None or name != self.dataset.label)
        layouts = [each for each in (self.candidates, unlabelled, names) if len(each) > len(columns)]
        decimal = "." if self.table is None else self.table.columns[0].decimal
        return Model(columns=columns, layouts=tuple(dict.fromkeys(layouts)), decimal=decimal, **parts)

    def certificate(
        self, options: CertificateOptions, notes: Sequence[str] = (), **fields: Any
    ) -> Certificate:
        """A certificate with all that is known before its method runs."""
        dataset, bound = self.dataset, fields.get("classifier_bound")
        if options.loss.name == "zero_one" and len(dataset.classes) > 1:
            baseline = fields["guessing_risk"] = 1 - np.bincount(dataset.codes).max() / len(dataset.y)
            if bound is not None and bound >= baseline:
                which = "commoner" if len(dataset.classes) == 2 else "commonest"
                caution = (
                    f"The bound does not beat always answering the {which} class ({baseline:.1%} errors)"
                )
                notes = [*notes, caution]
        return Certificate(
            delta=options.delta,
            rows=len(dataset.y),
            loss=options.loss.name,
            loss_range=(options.loss.low, options.loss.high),
            seed=int(options.seed),
            classes=dataset.classes,
            labels=dataset.answers,
            data=self.reference,
            notes=(*dataset.notes, *leak_notes(self.leaks, LEFT_OUT), *notes),
            **fields,
        )


def load(
    X: Any,
    y: Any = None,
    *,
    label: ColumnKey | None = None,
    positive: Any = None,
    drop: Iterable[ColumnKey] | ColumnKey = (),
    keep: Iterable[ColumnKey] | ColumnKey = (),
    group: Any = None,
    independent: bool | None = None,
    target: Any = "classes",
    lenient: bool = False,
    saved: DataReference | None = None,
) -> Inputs:
    """Read the data. With `saved`, the columns that were left out then are left out again, and no others."""
    if y is not None and (is_path(X) or label is not None):
        raise InputError("The labels are given twice, as y and as a column of the data. Leave one out.")
    if not (is_path(X) or isinstance(X, pd.DataFrame)) and (y is None or column_keys(drop)):
        raise InputError(
            "An array needs its labels as y. Only a file or a DataFrame takes `label=` and `drop=`."
        )
    if independent not in (None, True, False):
        raise InputError(f"`independent=` must be True, False or None, not {independent!r}.")
    is_column = isinstance(group, str | int | np.integer)
    selection = Selection(
        label=None if label is None else column_keys(label)[0],
        positive=positive.item() if isinstance(positive, np.generic) else positive,
        drop=column_keys(drop),
        keep=column_keys(keep),
        group=column_keys(group)[0] if is_column else None,
        target=target,
        lenient=lenient,
    )
    with naming_the_file(X):
        table = _table_if_any(X) if lenient else table_of(X)
        cells = table or as_table(fingerprints(X)[:, None])
        reading = selection
        if saved is not None and saved.left_out is None:
            cells = as_first_released(cells, X)
            reading = replace(selection, positive=_requoted(selection.positive))
        labels = None if y is None else as_column(_one_column(y) if lenient else y, "y", cells)
        groups = None if group is None or is_column else as_column(group, "group", cells)
        dataset = build_dataset(cells, reading, label=labels, groups=groups)
    if is_path(X):
        dataset = replace(dataset, answers=tuple(map(answer_named, dataset.classes)))

    names = [column.name for column in cells.columns]
    candidates = tuple(dataset.features)
    leaks = dict(find_leaks(dataset, label_is_named=_has_own_name(labels))) if table else {}
    if groups and _has_own_name(groups) and groups.name in candidates:
        leaks[groups.name] = "names the subjects"
    kept = {names[find_column(names, key)] for key in selection.keep}
    if saved is not None:
        kept = {name for place, name in enumerate(candidates, 1) if place not in (saved.left_out or ())}
        leaks = {name: "was left out before" for name in candidates if name not in kept} | leaks
    left_out = {name: reason for name, reason in leaks.items() if name not in kept}
    dataset = replace(dataset, features=dataset.features.drop(columns=list(left_out)))
    independent, remarks = judge_repeats(dataset, independent)
    reference = DataReference(
        path=str(Path(X).expanduser().absolute()) if is_path(X) else None,
        label=selection.label,
        positive=selection.positive,
        drop=selection.drop,
        keep=selection.keep,
        group=selection.group,
        left_out=tuple(place for place, name in enumerate(candidates, 1) if name in left_out),
        independent=independent,
        digest=dataset.digest,
    )
    remarks += leak_notes({name: reason for name, reason in leaks.items() if name in kept}, KEPT)
    dataset = replace(dataset, notes=(*dataset.notes, *remarks))
    return Inputs(dataset, reference, left_out, X, y, table, candidates)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def naming_the_file(X: Any) -> AbstractContextManager[None]:
    return errors_naming(X) if is_path(X) else nullcontext()


def table_of(X: Any, expected: Expected | None = None) -> RawTable:
    return read_table(X, expected) if is_path(X) else as_table(X)


def as_first_released(table: RawTable, X: Any) -> RawTable:
    """The table as version 0.1.0 read it for its certificates: with single quotes, and with a DataFrame's index."""
    columns = [
        column if column.cells.dtype.kind != "O" else replace(column, cells=column.cells.map(_requoted))
        for column in table.columns
    ]
    return replace(table, columns=columns, has_row_names=table.has_row_names and is_path(X))


def _requoted(cell: Any) -> Any:
    is_quoted = isinstance(cell, str) and cell.strip()[:1] == "'"
    return "'" + cell.strip().replace("'", "''") + "'" if is_quoted else cell


def _table_if_any(X: Any) -> RawTable | None:
    """A user's model may take images, documents or a matrix past the limits of a table."""
    try:
        return table_of(X)
    except InputError:
        if is_path(X) or isinstance(X, pd.DataFrame):
            raise
        return None


def _has_own_name(column: RawColumn | None) -> bool:
    return column is not None and column.cells.name is not None


def _one_column(y: Any) -> Any:
    return fingerprints(y) if sparse.issparse(y) or np.shape(y)[1:] not in ((), (1,)) else y
