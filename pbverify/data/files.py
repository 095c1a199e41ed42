"""From a path to a data set: pick the reader, then select and convert the columns."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pbverify.data.dataset import Dataset, build_dataset
from pbverify.data.formats import delimited, libsvm, parquet, workbook
from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.messages import listed
from pbverify.data.selection import ColumnKey, column_keys, find_column, select_columns
from pbverify.data.table import RawTable
from pbverify.errors import InputError

#: The first bytes of gzip, bzip2, xz and zstd files.
_COMPRESSED = (b"\x1f\x8b", b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd")


def read_dataset(
    path: str | os.PathLike[str],
    *,
    label: ColumnKey | None = None,
    positive: object = None,
    drop: Iterable[ColumnKey] | ColumnKey = (),
) -> Dataset:
    """Read delimited text, a workbook, Parquet or LIBSVM. The content decides which, not the extension.

    Parameters
    ----------
    path
        A local file.
    label
        The label column, by name or by position from 1. By default the last (in LIBSVM, the first).
    positive
        The class that is +1; all others are −1. By default the larger number, or the later word, of two.
    drop
        Columns to leave out, by name or by position.

    Raises
    ------
    InputError
        If the file is faulty, ambiguous or too large. The message names the row or column, and the remedy.
    """
    try:
        table = _read_table(Path(path).expanduser())
        return _to_dataset(table, label, positive, column_keys(drop))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Give the path of a readable file.") from error


def _read_table(path: Path) -> RawTable:
    check_size(size=path.stat().st_size)
    if not path.is_file():
        raise InputError("This is a directory or a stream. Give the path of a file.")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in workbook.SIGNATURES:
        return workbook.read(path)
    if signature == parquet.SIGNATURE:
        return parquet.read(path)
    if signature.startswith(_COMPRESSED):
        raise InputError("The file is compressed. Unpack it first.")
    text = TextFile.inspect(path)
    return libsvm.read(text) if libsvm.recognises(text) else delimited.read(text)


def _to_dataset(
    table: RawTable, label: ColumnKey | None, positive: object, drop: Sequence[ColumnKey]
) -> Dataset:
    names, notes = [column.name for column in table.columns], list(table.notes)
    indices, target = select_columns(names, label, drop, default_label=table.default_label)
    if drop:
        notes.append(f"Dropped {listed(names[find_column(names, key)] for key in drop)}")
    if table.has_row_names and indices[0] == 0:
        notes.append("Left out the first column, which has no heading and only names the rows")
        del indices[0]
    features = [table.columns[index] for index in indices]
    alternatives = features if label is None else ()
    return build_dataset(features, table.columns[target], positive, notes=notes, alternatives=alternatives)
