"""CSV, TSV and their kin.

pandas parses the cells, but it pads short rows and cuts long ones, so the rows are counted first.
"""

import csv
import re
import warnings
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pandas as pd

from pbverify.data.cells import MISSING, parse
from pbverify.data.decimal_mark import find_decimal_mark
from pbverify.data.layout import Row, filled, find_layout, sample_rows
from pbverify.data.limits import check_size
from pbverify.data.table import Table, counted
from pbverify.data.text import TextFile
from pbverify.errors import InputError

# In order of preference: the later ones also occur inside cells.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas", " ": "spaces"}
_DECLARATION = re.compile(r'"?sep=([^"\n])"?[,;\s]*', re.IGNORECASE)
_SNIFF_ROWS = 40
_SNIFF_COLUMNS = 50
# Known to pandas, these spare a column of numbers the slow way through Python.
_MARKERS = sorted({form for word in MISSING for form in (word, word.upper())} | {"NaN", "Null"})


def read(text: TextFile) -> Table:
    separator = _find_separator(text)
    width = _usual_width(_head(text, separator, _SNIFF_ROWS))
    check_size(columns=width - 1)
    head = _head(text, separator, sample_rows(width))
    layout = find_layout(head, width)
    decimal = find_decimal_mark({n: row for n, row in head.items() if n >= layout.start}, separator=separator)

    # A separator at the end of a line is not a column that the other lines lack.
    needed = max((_extent(row) for row in head.values() if len(row) == width), default=width)
    rows, skipped = _count_rows(text, separator, layout.start, needed, width)
    with text.open() as file, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            body = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                header=None,
                names=range(width),
                usecols=range(width),
                index_col=False,
                skiprows=skipped,
                skipinitialspace=True,
                decimal=decimal,
                keep_default_na=False,
                na_values=_MARKERS,
            ).set_axis(rows)
        except ValueError as error:
            raise InputError(
                f"The rows cannot be told apart ({error}). Check the quotation marks."
            ) from error
    name = _SEPARATORS.get(separator, repr(separator))
    return layout.table(body, decimal, f"Text in {text.encoding.replace('_', '-')}, separated by {name}")


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head(text: TextFile, separator: str, count: int) -> dict[int, Row]:
    """The first rows that are not empty, by number."""
    head: dict[int, Row] = {}
    with text.open() as file, suppress(csv.Error):  # `_count_rows` says where a quotation runs on.
        lines = chain([_DECLARATION.sub("\n", file.readline(), count=1)], file)
        rows = enumerate(_split(lines, separator), start=1)
        head.update(islice(((number, row) for number, row in rows if any(map(filled, row))), count))
    return head


def _usual_width(rows: dict[int, Row]) -> int:
    widths = Counter(map(len, rows.values()))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _extent(row: Row) -> int:
    """The position of the last cell that is not empty."""
    return next((position for position in range(len(row), 0, -1) if filled(row[position - 1])), 0)


def _find_separator(text: TextFile) -> str:
    """The one that Excel's "sep=" line declares, or else that gives the most even rows and most numbers."""
    with text.open() as file:
        declared = _DECLARATION.fullmatch(file.readline())
    heads = {mark: _head(text, mark, _SNIFF_ROWS) for mark in ([declared[1]] if declared else _SEPARATORS)}
    scores = {}
    for separator, head in heads.items():
        if (width := _usual_width(head)) > 1:
            even = [row for row in head.values() if len(row) == width]
            cells = [cell for row in even for cell in row[:_SNIFF_COLUMNS]]
            numbers = sum(any(isinstance(parse(cell, mark), float) for mark in ".,") for cell in cells)
            scores[separator] = len(even) / len(head) * (1 + numbers / len(cells))
    if not any(heads.values()):
        raise InputError("The file is empty: it has no rows.")
    if not scores:
        raise InputError(
            "Only one column was found, where a label and a feature are needed. "
            f"Separate the columns by one of: {', '.join(_SEPARATORS.values())}."
        )
    return max(scores, key=scores.__getitem__)


def _count_rows(
    text: TextFile, separator: str, start: int, needed: int, width: int
) -> tuple[np.ndarray, set[int]]:
    """Refuse ragged rows. Give the numbers of the rows of data, and the indices of the others."""
    rows, skipped = array("q"), set()
    with text.open() as file:
        for number, line in enumerate(file, start=1):
            plain = separator != " " and '"' not in line and line.count(separator) == width - 1
            if plain:
                empty = not line.replace(separator, "").strip()
            else:
                row = _next_row(line, file, separator, number)
                empty = not (extent := _extent(row))
                if number >= start and not empty and (len(row) < needed or extent > width):
                    raise InputError(
                        f"Row {number} has {counted(len(row), 'cell')} where the others have {width}. "
                        "Give it one for each column, quote any cell that contains the separator, or delete it."
                    )
            if empty or number < start:
                skipped.add(number - 1)
            else:
                rows.append(number)
    check_size(rows=len(rows), columns=needed - 1)
    return np.asarray(rows), skipped


def _next_row(line: str, rest: Iterable[str], separator: str, number: int) -> list[str]:
    """The row that starts at `line`. Lest a stray quote swallow rows, a cell that runs on must end properly."""
    try:
        return next(_split(chain([line], rest), separator, strict=line.count('"') % 2 == 1))
    except csv.Error as error:
        raise InputError(
            f"Row {number} opens a quotation that does not close ({error}). Close it."
        ) from error
