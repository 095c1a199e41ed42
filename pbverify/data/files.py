"""From a path to a table: unpack the file, and pick its reader."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pbverify.data.dataset import Dataset, build_dataset
from pbverify.data.formats import archives, arff, delimited, libsvm, parquet, workbook
from pbverify.data.formats.layout import Expected
from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.selection import ColumnKey, Selection, column_keys
from pbverify.data.table import RawTable
from pbverify.errors import InputError


def read_dataset(
    path: str | os.PathLike[str],
    *,
    label: ColumnKey | None = None,
    positive: object = None,
    drop: Iterable[ColumnKey] | ColumnKey = (),
) -> Dataset:
    """Read delimited text, a workbook, Parquet, ARFF or LIBSVM, compressed or not. The content decides which.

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
    with errors_naming(path):
        return build_dataset(read_table(path), Selection(label, positive, column_keys(drop)))


@contextmanager
def errors_naming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Give the path of a readable file.") from error


def read_table(path: str | os.PathLike[str], expected: Expected | None = None) -> RawTable:
    file = Path(path).expanduser()
    check_size(size=file.stat().st_size)
    if not file.is_file():
        raise InputError("This is a directory or a stream. Give the path of a file.")
    if not archives.recognises(file):
        return _read_plain(file, expected)
    with TemporaryDirectory(prefix="pbverify-") as scratch:
        content, notes = archives.unpack(file, Path(scratch))
        table = _read_plain(content, expected)
    table.notes[:0] = notes
    return table


def _read_plain(path: Path, expected: Expected | None) -> RawTable:
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in workbook.SIGNATURES:
        return workbook.read(path, expected)
    if signature == parquet.SIGNATURE:
        return parquet.read(path)
    text = TextFile.inspect(path)
    if arff.recognises(text):
        return arff.read(text)
    return libsvm.read(text, expected) if libsvm.recognises(text) else delimited.read(text, expected)
