"""Where the table is in a grid of cells: titles, then perhaps a header, then the data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from statistics import mode
from typing import TypeVar

import pandas as pd

from pbverify.data.cells import PLACEHOLDERS, Row, Value, filled, parse, spell, tidy
from pbverify.data.decimal_mark import find_decimal_mark
from pbverify.data.table import Table, counted, is_unnamed, listed, split_columns
from pbverify.errors import InputError

Cell = TypeVar("Cell")

# The layout is judged on the top of the file: this many cells, but no fewer rows than this.
_SAMPLE_CELLS = 10_000
_SAMPLE_ROWS = 30
# Fewer numbers than this are too often in order by chance.
_MANY_HEADINGS = 5


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where there is none.
    start: int  # The number of the first row of data.
    decimal: str
    row_names: bool
    notes: list[str]

    def table(self, body: pd.DataFrame, source: str) -> Table:
        """Name the columns of the data, less any empty margins."""
        used = [
            index
            for index, (_, cells) in enumerate(body.items())
            if self.names[index] or any(map(filled, cells.dropna()))
        ]
        inside = slice(min(used, default=0), max(used, default=0) + 1)
        notes = [source, *self.notes]
        if empty := body.index[-1] - body.index[0] + 1 - len(body):
            notes.append(f"Skipped {counted(empty, 'empty row')}")
        columns = split_columns(body.iloc[:, inside], self.names[inside], self.decimal)
        return Table(columns, notes, row_names=self.row_names)


def sample_rows(width: int) -> int:
    """How many rows of this width `find_layout` should be shown."""
    return max(_SAMPLE_ROWS, _SAMPLE_CELLS // max(width, 1))


def find_layout(rows: dict[int, Row], width: int, separator: str = "") -> Layout:
    """Judge the first rows that are not empty, given by their numbers."""
    header, start = _find_header(rows, width)
    data = {number: row for number, row in rows.items() if number >= start}
    if not data:
        raise InputError("Too few rows: there is a header but no data under it.")

    names = [spell(cell) if isinstance(cell, float) else tidy(cell) for cell in rows.get(header, [])]
    # R's write.table gives the row names no heading at all, and pandas an empty one.
    first_is_key = _is_key([_value(row[0]) for row in data.values()])
    if first_is_key and len(names) == width - 1:
        names.insert(0, "")
    row_names = first_is_key and len(names) > 2 and is_unnamed(names[0]) and not is_unnamed(names[1])
    names = _padded(names, width)
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.

    notes = [f"Header in row {header}" if header else "No header: columns are named by position"]
    for number in sorted(rows.keys() - data.keys() - {header}):
        text = " ".join(tidy(cell) for cell in rows[number] if filled(cell))
        notes.append(f"Skipped row {number}, above the data: {listed([text])}")
    decimal, decimal_notes = find_decimal_mark(data, separator)
    return Layout(names, start, decimal, row_names, notes + decimal_notes)


def _find_header(rows: dict[int, Row], width: int) -> tuple[int, int]:
    """The numbers of the header's row (0 if there is none) and of the first row of data."""
    numbers, cells = list(rows), list(rows.values())
    grid = [[_value(cell) for cell in _padded(row, width)] for row in cells]
    counts = [sum(map(filled, row)) for row in cells]
    usual = mode(counts)
    # Titles fill few cells, or happen to split into the wrong number.
    wide = (
        count > max(1, usual // 2) and (len(row) == width or count == usual)
        for row, count in zip(cells, counts, strict=True)
    )
    top = next(compress(range(len(cells)), wide), 0)

    if _is_header(grid[top], grid[top + 1 :], numbers[top]):
        end = top + 1
        while end < len(grid) and _continues_header(grid[end], grid[end + 1 :]):
            end += 1
        header = max(numbers[top:end], key=lambda number: len(set(filter(filled, rows[number]))))
        return header, numbers[end - 1] + 1
    if top and len(cells[top - 1]) == width - 1 > 1 and _is_key([row[0] for row in grid[top:]]):
        headings = grid[top - 1][:-1]
        if all(isinstance(value, str) for value in headings) and _is_header(
            [None, *headings], grid[top:], numbers[top - 1]
        ):
            return numbers[top - 1], numbers[top]
    # With no header to say where the data begins, only what cannot be data is a title.
    columns = _columns(grid[top:])
    return 0, next((numbers[i] for i in range(top) if not _is_title(grid[i], columns)), numbers[top])


def _padded(row: Sequence[Cell], width: int) -> list[Cell | str]:
    return [*row[:width], *[""] * (width - len(row))]


def _value(cell: object) -> Value:
    """Only numbers against words matters here, so either decimal mark will do."""
    value = parse(cell)
    if value in PLACEHOLDERS:
        return None
    return parse(cell, ",") if isinstance(value, str) else value


def _is_title(row: list[Value], columns: list[Counter[Value]]) -> bool:
    """A comment, or a lone word that is not a value of its column."""
    known = [(value, column) for value, column in zip(row, columns, strict=True) if value is not None]
    if not known or not isinstance(first := known[0][0], str):
        return False
    return first.startswith("#") or (len(known) == 1 and first not in known[0][1])


def _is_key(values: list[Value]) -> bool:
    """Whether these could name the rows: words or whole numbers, all different."""
    whole = all(isinstance(value, str) or (value is not None and value.is_integer()) for value in values)
    return whole and len(set(values)) == len(values)


def _columns(body: list[list[Value]]) -> list[Counter[Value]]:
    return [Counter(value for value in column if value is not None) for column in zip(*body, strict=True)]


def _is_numeric(column: Counter[Value]) -> bool:
    numbers = sum(count for value, count in column.items() if isinstance(value, float))
    return 2 * numbers >= column.total() > 0


def _is_header(row: list[Value], body: list[list[Value]], number: int) -> bool:
    """Each cell votes: does it look like the column under it?"""
    if not body:
        return not any(isinstance(value, float) for value in row)
    columns = _columns(body)
    if _is_numbering(row, columns):
        return True
    alike = unlike = 0
    for value, column in zip(row, columns, strict=True):
        if value in column or (isinstance(value, float) and _is_numeric(column)):
            alike += 1
        elif value is not None and column and (_is_numeric(column) or _repeats(column)):
            unlike += 1
    if alike == unlike:
        raise InputError(
            f"Row {number} could be a header or data: {listed(spell(v) for v in row if v is not None)}. "
            "If it is data, add a header above it; if not, name the columns with words that they do not hold."
        )
    return unlike > alike


def _repeats(column: Counter[Value]) -> bool:
    """Whether the column draws on so few values that a new one would stand out."""
    return 2 * len(column) <= column.total()


def _is_numbering(row: list[Value], columns: list[Counter[Value]]) -> bool:
    """Whether the row heads the columns with numbers: 0, 1, 2, or years, or wavelengths."""
    headings = [value for value in row if isinstance(value, float)]
    steps = {after - before for before, after in pairwise(headings)}
    many = len(headings) >= _MANY_HEADINGS
    if many and headings == list(range(len(headings))):
        return True
    # Data can rise by chance too, but would not also add a third class to a label at either end.
    rising = bool(steps) and min(steps) > 0 and (many or (len(steps) == 1 and min(steps).is_integer()))
    ends = (0, -1) if isinstance(row[0], str) else (-1,)
    return rising and any(
        len(columns[end]) == 2 and _repeats(columns[end]) and row[end] not in {None, *columns[end]}
        for end in ends
    )


def _continues_header(row: list[Value], body: list[list[Value]]) -> bool:
    """A second line of names, or of units: no number where numbers belong, and no value of any column."""
    columns = _columns(body)
    return any(map(_is_numeric, columns)) and not any(
        isinstance(value, float) or value in column for value, column in zip(row, columns, strict=True)
    )
