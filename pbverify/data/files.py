"""From a path to a data set: pick the reader, then the columns."""

import os
from collections.abc import Iterable
from pathlib import Path

from pbverify.data.dataset import Dataset, build_dataset
from pbverify.data.formats import delimited, libsvm, parquet, workbook
from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.messages import listed
from pbverify.data.table import RawTable
from pbverify.errors import InputError

_COMPRESSED = (b"\x1f\x8b", b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd")


def read_dataset(
    path: str | os.PathLike[str],
    *,
    label: str | int | None = None,
    positive: object = None,
    drop: Iterable[str | int] | str | int = (),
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
        return _select(table, label, positive, [drop] if isinstance(drop, str | int) else drop)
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


def _select(table: RawTable, label: str | int | None, positive: object, drop: Iterable[str | int]) -> Dataset:
    notes = list(table.notes)
    dropped = [table.find(wanted).name for wanted in drop]
    if dropped:
        notes.append(f"Dropped {listed(dropped)}")
    kept = [column for column in table.columns if column.name not in dropped]
    if len(kept) < 2:
        raise InputError("A label and at least one feature are needed, but fewer than two columns are left.")
    target = kept[table.label] if label is None else table.find(label)
    if target.name in dropped:
        raise InputError(f"Column {target.name!r} is both the label and dropped. Take it out of --drop.")

    features = [column for column in kept if column is not target]
    if table.row_names and features[0] is table.columns[0]:
        notes.append("Left out the first column, which has no heading and only names the rows")
        del features[0]
    alternatives = features if label is None else ()
    return build_dataset(features, target, positive, notes=notes, alternatives=alternatives)
