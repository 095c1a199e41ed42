"""Where the table is in a grid of cells: titles, then perhaps a header, then the data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from pbverify.data.cells import Row, canonical_text, folded_text, is_filled, normal_text
from pbverify.data.formats.decimal_mark import find_decimal_mark
from pbverify.data.formats.header import find_header, has_row_names
from pbverify.data.messages import counted, listed
from pbverify.data.table import RawTable, is_named_by_position, is_unnamed, split_columns
from pbverify.errors import InputError

# The layout is found from the top of the file: this many cells, but no fewer rows than this.
_SAMPLE_CELLS = 10_000
_SAMPLE_ROWS = 30


class Expected(NamedTuple):
    """What a fitted model knows of a file of new rows, which may be too short to show it."""

    names: Sequence[str]
    decimal: str


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where there is none.
    start: int  # The number of the first row of data.
    decimal: str
    row_names: bool
    notes: list[str]

    def table(self, body: pd.DataFrame, source: str) -> RawTable:
        """Name the columns of the data, without any empty columns at either end."""

        def is_used(index: int) -> bool:
            return bool(self.names[index]) or any(map(is_filled, body.iloc[:, index].dropna()))

        indices = range(len(self.names))
        inside = slice(next(filter(is_used, indices), 0), next(filter(is_used, reversed(indices)), 0) + 1)
        notes = [source, *self.notes]
        if empty := body.index[-1] - body.index[0] + 1 - len(body):
            notes.append(f"Skipped {counted(empty, 'empty row')}")
        columns = split_columns(body.iloc[:, inside], self.names[inside], self.decimal)
        return RawTable(columns, notes, has_row_names=self.row_names)


def sample_rows(width: int) -> int:
    """How many rows of this width `find_layout` needs."""
    return max(_SAMPLE_ROWS, _SAMPLE_CELLS // max(width, 1))


def names_the_rows(headings: Sequence[object], first_column: Iterable[object]) -> bool:
    """Whether the first column is an index, saved without a heading beside columns that have one."""
    is_bare = len(headings) > 1 and is_unnamed(headings[0]) and not is_unnamed(headings[1])
    return is_bare and has_row_names([cell] for cell in first_column)


def find_layout(
    rows: dict[int, Row], width: int, separator: str = "", expected: Expected | None = None
) -> Layout:
    """Find the layout from the first rows that are not empty, given by their numbers."""
    header, start = (expected and _expected_header(rows, expected)) or find_header(rows, width)
    data = {number: row for number, row in rows.items() if number >= start}
    if not data:
        raise InputError("Too few rows: there is a header but no data under it.")

    headings = rows.get(header, [])
    names = [canonical_text(cell) if isinstance(cell, float) else normal_text(cell) for cell in headings]
    # R's write.table gives the row names no heading at all, and pandas an empty one.
    if len(names) == width - 1 and has_row_names(data.values()):
        names.insert(0, "")
    row_names = names_the_rows(names, (row[0] for row in data.values()))
    names = (names + [""] * width)[:width]
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.

    notes = [f"Header in row {header}" if header else "No header: columns are named by position"]
    for number in sorted(rows.keys() - data.keys() - {header}):
        text = " ".join(normal_text(cell) for cell in rows[number] if is_filled(cell))
        notes.append(f"Skipped row {number}, above the data: {listed([text])}")
    decimal, decimal_notes = find_decimal_mark(data, separator, expected and expected.decimal)
    return Layout(names, start, decimal, row_names, notes + decimal_notes)


def _expected_header(rows: dict[int, Row], expected: Expected) -> tuple[int, int] | None:
    """`find_header` for a file too short to compare rows: a header is a row with most of the expected names."""
    if len(rows) >= _SAMPLE_ROWS:
        return None
    names = {folded_text(name) for name in expected.names if not is_named_by_position(name)}
    for number, row in rows.items():
        cells = {canonical_text(cell) if isinstance(cell, float) else folded_text(cell) for cell in row}
        if 2 * len(names & cells) > len(names):
            return number, number + 1
    return (0, min(rows)) if len(rows) == 1 else None
