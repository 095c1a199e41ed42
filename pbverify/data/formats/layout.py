"""Where the table is in a grid of cells: titles, then perhaps a header, then the data."""

from dataclasses import dataclass

import pandas as pd

from pbverify.data.cells import Row, canonical_text, is_filled, normal_text
from pbverify.data.formats.decimal_mark import find_decimal_mark
from pbverify.data.formats.header import find_header, has_row_names
from pbverify.data.messages import counted, listed
from pbverify.data.table import RawTable, is_unnamed, split_columns
from pbverify.errors import InputError

# The layout is found from the top of the file: this many cells, but no fewer rows than this.
_SAMPLE_CELLS = 10_000
_SAMPLE_ROWS = 30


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


def find_layout(rows: dict[int, Row], width: int, separator: str = "") -> Layout:
    """Find the layout from the first rows that are not empty, given by their numbers."""
    header, start = find_header(rows, width)
    data = {number: row for number, row in rows.items() if number >= start}
    if not data:
        raise InputError("Too few rows: there is a header but no data under it.")

    names = [
        canonical_text(cell) if isinstance(cell, float) else normal_text(cell)
        for cell in rows.get(header, [])
    ]
    # R's write.table gives the row names no heading at all, and pandas an empty one.
    first_could_name_rows = has_row_names(data.values())
    if first_could_name_rows and len(names) == width - 1:
        names.insert(0, "")
    row_names = first_could_name_rows and len(names) > 2 and is_unnamed(names[0]) and not is_unnamed(names[1])
    names = (names + [""] * width)[:width]
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.

    notes = [f"Header in row {header}" if header else "No header: columns are named by position"]
    for number in sorted(rows.keys() - data.keys() - {header}):
        text = " ".join(normal_text(cell) for cell in rows[number] if is_filled(cell))
        notes.append(f"Skipped row {number}, above the data: {listed([text])}")
    decimal, decimal_notes = find_decimal_mark(data, separator)
    return Layout(names, start, decimal, row_names, notes + decimal_notes)
