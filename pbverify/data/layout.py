"""Where the table is in a grid of cells: titles, then perhaps a header, then the data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import TypeAlias

import pandas as pd

from pbverify.data.cells import PLACEHOLDERS, Value, parse, spell, tidy
from pbverify.data.table import Table, counted, listed, split_columns
from pbverify.errors import InputError

Row: TypeAlias = Sequence[object]

# The layout is judged on the top of the file: this many cells, but no fewer rows than this.
_SAMPLE_CELLS = 10_000
_SAMPLE_ROWS = 40


@dataclass(frozen=True)
class Layout:
    """The column names ("" where there is none), and the number of the first row of data."""

    names: list[str]
    start: int
    notes: list[str]

    def table(self, body: pd.DataFrame, decimal: str, source: str) -> Table:
        """Name the columns of the data, less any empty margins."""
        used = [
            index
            for index, (_, cells) in enumerate(body.items())
            if self.names[index] or any(map(filled, cells.dropna()))
        ]
        inside = slice(used[0], used[-1] + 1)
        notes = [source + ("; decimal commas" if decimal == "," else ""), *self.notes]
        if empty := body.index[-1] - body.index[0] + 1 - len(body):
            notes.append(f"Skipped {counted(empty, 'empty row')}")
        return Table(split_columns(body.iloc[:, inside], self.names[inside], decimal), notes)


def filled(cell: object) -> bool:
    return bool(str(cell).strip())


def sample_rows(width: int) -> int:
    """How many rows of this width `find_layout` should be shown."""
    return max(_SAMPLE_ROWS, _SAMPLE_CELLS // max(width, 1))


def find_layout(rows: dict[int, Row], width: int) -> Layout:
    """Judge the first rows that are not empty, given by their numbers."""
    numbers = list(rows)
    grid = [[_value(cell) for cell in [*row, *[""] * width][:width]] for row in rows.values()]
    usual = Counter(sum(map(filled, row)) for row in rows.values()).most_common(1)[0][0]

    def is_narrow(row: Row) -> bool:
        count = sum(map(filled, row))
        return count <= max(1, usual // 2) or (len(row) != width and count != usual)

    top = len(list(takewhile(is_narrow, rows.values()))) % len(rows)
    above = list(rows[numbers[top - 1]]) if top else []
    if _is_header(grid[top], grid[top + 1 :], numbers[top]):
        start = top + 1
        while start < len(grid) - 1 and _continues_header(grid[start], grid[start + 1 :]):
            start += 1
        header = max(numbers[top:start], key=lambda number: len(set(filter(filled, rows[number]))))
        cells = list(rows[header])
    elif len(above) == width - 1 > 1 and _is_header(
        [None, *grid[top - 1][:-1]], grid[top:], numbers[top - 1]
    ):
        # R's write.table gives the row names no heading at all.
        start, header, cells = top, numbers[top - 1], ["", *above]
    else:
        # With no header to say where the data begins, only what cannot be data is a title.
        start, header, cells = len(list(takewhile(_is_title, list(rows.values())[:top]))), None, []

    if start == len(rows):
        raise InputError("Too few rows: there is a header but no data under it.")
    notes = ["No header: columns are named by position" if header is None else f"Header in row {header}"]
    notes += [
        f"Skipped row {number}, above the data: {listed([' '.join(map(tidy, filter(filled, rows[number])))])}"
        for number in numbers[:start]
        if number != header
    ]
    names = [
        spell(cell) if isinstance(cell, float) else tidy(cell) for cell in [*cells, *[""] * width][:width]
    ]
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    return Layout(names, numbers[start], notes)


def _value(cell: object) -> Value:
    """Only numbers against words matters here, so either decimal mark will do."""
    value = parse(cell)
    if value in PLACEHOLDERS:
        return None
    return parse(cell, ",") if isinstance(value, str) else value


def _is_title(row: Row) -> bool:
    first, *rest = filter(filled, row)
    return isinstance(_value(first), str) and (not rest or str(first).startswith("#"))


def _columns(body: list[list[Value]]) -> list[Counter[Value]]:
    return [Counter(value for value in column if value is not None) for column in zip(*body, strict=True)]


def _is_numeric(column: Counter[Value]) -> bool:
    return 2 * sum(count for value, count in column.items() if isinstance(value, float)) > column.total()


def _is_header(row: list[Value], body: list[list[Value]], number: int) -> bool:
    """Each cell votes: does it look like the column under it?"""
    if not body:
        return not any(isinstance(value, float) for value in row)
    over_numbers = unseen = alike = 0
    third_class = False
    for value, column in zip(row, _columns(body), strict=True):
        if value is None:
            continue
        repeats = 2 * len(column) <= column.total()
        third_class |= repeats and len(column) <= 2 and value not in column
        if value in column or (isinstance(value, float) and _is_numeric(column)):
            alike += 1
        elif _is_numeric(column):
            over_numbers += 1
        elif repeats:
            unseen += 1

    # Columns may be headed 0, 1, 2 or by years. The label's heading gives such a row away.
    headings = [value for value in row if isinstance(value, float)]
    steps = {round(after - before, 9) for before, after in pairwise(headings)}
    if third_class and len(steps) == 1 and min(steps) > 0 and headings[0].is_integer():
        return True
    if over_numbers + unseen == alike and not over_numbers:
        raise InputError(
            f"Row {number} could be a header or data: {listed(spell(v) for v in row if v is not None)}. "
            "If it is data, add a header above it; if not, give the columns names that are not among their values."
        )
    return over_numbers + unseen >= alike


def _continues_header(row: list[Value], body: list[list[Value]]) -> bool:
    """A second line of names, or of units: no number where numbers belong, and no value of any column."""
    columns = _columns(body)
    return any(map(_is_numeric, columns)) and not any(
        isinstance(value, float) or value in column for value, column in zip(row, columns, strict=True)
    )
