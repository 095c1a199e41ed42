"""Delimited text, such as CSV and TSV.

pandas parses the cells, but it pads short rows and cuts long ones, so the cells of each row are counted first.
"""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import clevercsv
import pandas as pd
from clevercsv.detect_pattern import pattern_score
from clevercsv.detect_type import type_score
from clevercsv.dialect import SimpleDialect

from pbverify.data.cells import MISSING, Row, is_filled
from pbverify.data.formats.layout import Expected, find_layout, sample_rows
from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.messages import counted
from pbverify.data.table import RawTable
from pbverify.errors import InputError

# In order of preference, for ties: the later ones also occur inside cells, and commas even inside numbers.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "pipes", " ": "spaces", ",": "commas"}
_SEP_LINE = re.compile(r'"?sep=([^"\n])"?[,;\s]*', re.IGNORECASE)
_EMPTY_MESSAGE = "The file is empty: it has no rows."
_SAMPLE_LINES = 60
# CleverCSV takes each space of a run for a separator, and refuses a NUL.
_PADDING = re.compile(r"[ \0]+")
# Given these, pandas parses a numeric column with missing values itself, which is faster than `parse`.
_MISSING_MARKERS = sorted({form for word in MISSING for form in (word, word.upper())} | {"NaN", "Null"})
# Before 3.1, pandas' default parser misrounds a third of all doubles. From 3.1 the option is deprecated.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}


class _Dialect(NamedTuple):
    separator: str
    quote: str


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
    dialect, width = _find_dialect(lines, least_width=1 if expected and len(expected.names) == 1 else 2)
    separator = dialect.separator
    check_size(rows=text.lines - 1, columns=width - 1)
    head = _first_rows(text, dialect, sample_rows(width))
    width = _usual_width(head.values())
    layout = find_layout(head, width, separator, expected)

    # Empty cells at the end of a row may be absent from other rows.
    needed = max((_filled_width(row) for row in head.values() if len(row) == width), default=width)
    numbers = _classify_rows(text, dialect, layout.start, needed, width)
    body = _parse(text, dialect, layout.decimal, width, numbers)
    name = _SEPARATORS.get(separator, repr(separator))
    table = layout.table(body, f"Text in {text.encoding_name}, separated by {name}")
    # Two stray quotes can make one valid row of several, so such rows always get a note.
    if multiline := numbers.multiline:
        table.notes.append(
            f"A quoted cell spans lines in {counted(len(multiline), 'row')}, from row {multiline[0]}"
        )
    return table


def _parse(text: TextFile, dialect: _Dialect, decimal: str, width: int, numbers: _RowNumbers) -> pd.DataFrame:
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


def _split(lines: Iterable[str], dialect: _Dialect, *, strict: bool = False) -> Iterator[list[str]]:
    separator, quote = dialect
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def _next_row(line: str, rest: Iterable[str], dialect: _Dialect, number: int) -> list[str]:
    """The row that starts at `line`. A quoted cell may span lines, but an unclosed quote is an error."""
    try:
        return next(_split(chain([line], rest), dialect, strict=line.count(dialect.quote) % 2 == 1))
    except csv.Error as error:
        raise InputError(
            f"Row {number} has a quotation that is not closed, or a cell that is too long ({error}). "
            "Check its quotation marks."
        ) from error


def _first_rows(text: TextFile, dialect: _Dialect, count: int) -> dict[int, Row]:
    """The first rows that are not empty, by number."""
    with text.open() as file:
        rows = (
            (number, _next_row(line, file, dialect, number))
            for number, line in enumerate(file, start=1)
            if not _SEP_LINE.fullmatch(line)
        )
        head: dict[int, Row] = dict(
            islice(((number, row) for number, row in rows if any(map(is_filled, row))), count)
        )
    if not head:
        raise InputError(_EMPTY_MESSAGE)
    return head


def _usual_width(rows: Iterable[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _filled_width(row: Row) -> int:
    """The position of the last cell that is not empty."""
    return next((position for position in range(len(row), 0, -1) if is_filled(row[position - 1])), 0)


def _find_dialect(lines: list[str], least_width: int) -> tuple[_Dialect, int]:
    """The separator in Excel's "sep=" line, or else the one that CleverCSV scores best; and the rows' width."""
    declared = _SEP_LINE.fullmatch(lines[0])
    widths = {}
    for separator in [declared[1]] if declared else _SEPARATORS:
        dialect = _Dialect(separator, _find_quote(lines, separator))
        with suppress(csv.Error):  # Split in the wrong places, a long line is one oversized cell.
            widths[dialect] = _usual_width(next(_split([line], dialect)) for line in lines)
    if not any(width >= least_width for width in widths.values()):
        raise InputError(
            "Only one column was found, where a label and a feature are needed. "
            f"Separate the columns by one of: {', '.join(_SEPARATORS.values())}."
        )
    candidates = [dialect for dialect, width in widths.items() if width > 1] or list(widths)
    # A title would count as an uneven row against the true separator, so the first lines are not scored.
    best = max(candidates, key=partial(_consistency, lines[len(lines) // 4 :]))
    return best, widths[best]


def _find_quote(lines: list[str], separator: str) -> str:
    """A single quote only where one guards a separator: elsewhere it may be an apostrophe, and `parse` strips it."""
    mark = re.escape(separator)
    guarded = re.compile(rf"(^|{mark}) *'[^']*{mark}[^']*'({mark}|$)")
    balanced = all('"' not in line and line.count("'") % 2 == 0 for line in lines)
    return "'" if balanced and any(guarded.search(line.strip()) for line in lines) else '"'


def _consistency(lines: list[str], candidate: _Dialect) -> float:
    """How even the rows are, times the share of cells that have a known type (CleverCSV's measure)."""
    sample = "\n".join(_PADDING.sub(" ", line).strip(" \n") for line in lines)
    dialect = SimpleDialect(*candidate, "")
    try:
        return pattern_score(sample, dialect) * type_score(sample, dialect)
    except clevercsv.Error:
        return 0.0


def _classify_rows(text: TextFile, dialect: _Dialect, start: int, needed: int, width: int) -> _RowNumbers:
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
                empty = not (extent := _filled_width(row))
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
