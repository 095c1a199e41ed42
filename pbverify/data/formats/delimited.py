"""Delimited text, such as CSV and TSV.

pandas parses the cells, but it pads short rows and cuts long ones, so the cells of each row are counted first.
"""

import csv
import warnings
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

import pandas as pd

from pbverify.data.cells import MISSING, Row, is_filled
from pbverify.data.formats.dialects import (
    SEP_LINE,
    SEPARATORS,
    Dialect,
    find_dialect,
    split_rows,
    usual_width,
)
from pbverify.data.formats.layout import Expected, find_layout, sample_rows
from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.messages import counted
from pbverify.data.table import RawTable
from pbverify.errors import InputError

_EMPTY_MESSAGE = "The file is empty: it has no rows."
_SAMPLE_LINES = 60
# Given these, pandas parses a numeric column with missing values itself, which is faster than `parse`.
_MISSING_MARKERS = sorted({form for word in MISSING for form in (word, word.upper())} | {"NaN", "Null"})
# Before 3.1, pandas' default parser misrounds a third of all doubles. From 3.1 the option is deprecated.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}


class _RowNumbers(NamedTuple):
    """The rows of data, the rows that are skipped, and the rows that take several lines."""

    data: list[int]
    skipped: list[int]
    multiline: list[int]


def read(text: TextFile, expected: Expected | None = None) -> RawTable:
    with text.open() as file:
        lines = list(islice(filter(str.strip, file), _SAMPLE_LINES))
    if not lines:
        raise InputError(_EMPTY_MESSAGE)
    dialect, width = find_dialect(lines, least_width=1 if expected and len(expected.names) == 1 else 2)
    separator = dialect.separator
    check_size(rows=text.lines - 1, columns=width - 1)
    head = _first_rows(text, dialect, sample_rows(width))
    width = usual_width(head.values())
    layout = find_layout(head, width, separator, expected)

    # Empty cells at the end of a row may be absent from other rows.
    needed = max((_filled_width(row) for row in head.values() if len(row) == width), default=width)
    numbers = _classify_rows(text, dialect, layout.start, needed, width)
    body = _parse(text, dialect, layout.decimal, width, numbers)
    name = SEPARATORS.get(separator, repr(separator))
    table = layout.table(body, f"Text in {text.encoding_name}, separated by {name}")
    # Two stray quotes can make one valid row of several, so such rows always get a note.
    if multiline := numbers.multiline:
        table.notes.append(
            f"A quoted cell spans lines in {counted(len(multiline), 'row')}, from row {multiline[0]}"
        )
    return table


def _parse(text: TextFile, dialect: Dialect, decimal: str, width: int, numbers: _RowNumbers) -> pd.DataFrame:
    # pandas warns of a column that mixes numbers and words, which `build_features` checks later.
    with text.open() as file, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            return pd.read_csv(
                file,
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                quotechar=dialect.quote,
                header=None,
                names=range(width),
                usecols=range(width),
                index_col=False,
                skiprows={number - 1 for number in numbers.skipped},
                skipinitialspace=True,
                decimal=decimal,
                keep_default_na=False,
                na_values=_MISSING_MARKERS,
                **_EXACT_FLOATS,
            ).set_axis(numbers.data)
        except OverflowError as error:  # From pandas 3.0. Other versions leave this to `build_features`.
            raise InputError(
                "A whole number has over 308 digits, and is infinite as a double. Replace it, or leave its cell empty."
            ) from error
        except ValueError as error:
            raise InputError(
                f"The rows cannot be told apart ({error}). Check the quotation marks."
            ) from error


def _next_row(line: str, rest: Iterable[str], dialect: Dialect, number: int) -> list[str]:
    """The row that starts at `line`. A quoted cell may span lines, but an unclosed quote is an error."""
    try:
        return next(split_rows(chain([line], rest), dialect, strict=line.count(dialect.quote) % 2 == 1))
    except csv.Error as error:
        raise InputError(
            f"Row {number} has a quotation that is not closed, or a cell that is too long ({error}). "
            "Check its quotation marks."
        ) from error


def _first_rows(text: TextFile, dialect: Dialect, count: int) -> dict[int, Row]:
    """The first rows that are not empty, by number."""
    with text.open() as file:
        rows = (
            (number, _next_row(line, file, dialect, number))
            for number, line in enumerate(file, start=1)
            if not SEP_LINE.fullmatch(line)
        )
        filled = ((number, row) for number, row in rows if any(map(is_filled, row)))
        head: dict[int, Row] = dict(islice(filled, count))
    if not head:
        raise InputError(_EMPTY_MESSAGE)
    return head


def _filled_width(row: Row) -> int:
    """The position of the last cell that is not empty."""
    return next((position for position in range(len(row), 0, -1) if is_filled(row[position - 1])), 0)


def _classify_rows(text: TextFile, dialect: Dialect, start: int, needed: int, width: int) -> _RowNumbers:
    """Tell data from other rows, and refuse any with fewer than `needed` cells or a value beyond `width`."""
    numbers = _RowNumbers([], [], [])
    separator, quote = dialect
    blank = separator + " \t\n\xa0"
    with text.open() as file:
        for number, line in enumerate(file, start=1):
            if separator != " " and quote not in line and line.count(separator) == width - 1:
                empty = not line.strip(blank)
            else:
                row = _next_row(line, file, dialect, number)
                extent = _filled_width(row)
                empty = not extent
                if number >= start and not empty and (len(row) < needed or extent > width):
                    raise InputError(
                        f"Row {number} has {counted(len(row), 'cell')} where the others have {width}. "
                        "Give it one for each column, quote cells that hold the separator, or delete it."
                    )
                if "\n" in "".join(row):
                    numbers.multiline.append(number)
            (numbers.skipped if empty or number < start else numbers.data).append(number)
    check_size(rows=len(numbers.data), columns=needed - 1)
    return numbers
