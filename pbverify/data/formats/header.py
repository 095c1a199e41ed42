"""Which row is the header, if any. Rows are compared with the columns under them."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, pairwise
from statistics import mode

from pbverify.data.cells import PLACEHOLDERS, Row, Value, canonical_text, is_filled, parse
from pbverify.data.messages import listed
from pbverify.errors import InputError

# Fewer numbers than this are too often in order by chance.
_MIN_NUMERIC_HEADINGS = 5


def find_header(rows: dict[int, Row], width: int) -> tuple[int, int]:
    """The numbers of the header's row (0 if there is none) and of the first row of data."""
    numbers, cells = list(rows), list(rows.values())
    grid = [[*map(_value, row[:width]), *[None] * (width - len(row))] for row in cells]
    counts = [sum(map(is_filled, row)) for row in cells]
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
        header = max(numbers[top:end], key=lambda number: len(set(filter(is_filled, rows[number]))))
        return header, numbers[end - 1] + 1
    # R writes a header that is one cell short, over rows that begin with their names.
    if top and len(cells[top - 1]) == width - 1 > 1 and has_row_names(cells[top:]):
        headings = grid[top - 1][:-1]
        are_words = all(isinstance(value, str) for value in headings)
        if are_words and _is_header([None, *headings], grid[top:], numbers[top - 1]):
            return numbers[top - 1], numbers[top]
    # Without a header, a row above the first full one is skipped only if it cannot be data.
    columns = _value_counts(grid[top:])
    return 0, next((numbers[i] for i in range(top) if not _is_title(grid[i], columns)), numbers[top])


def has_row_names(rows: Iterable[Row]) -> bool:
    """Whether the first cells could name the rows: words or whole numbers, all different."""
    values = [_value(row[0]) for row in rows]
    whole = all(isinstance(value, str) or (value is not None and value.is_integer()) for value in values)
    return whole and len(set(values)) == len(values)


def _value(cell: object) -> Value:
    """The cell's value under either decimal mark: only whether it is a number or a word matters here."""
    value = parse(cell)
    if value in PLACEHOLDERS:
        return None
    return parse(cell, ",") if isinstance(value, str) else value


def _is_title(row: list[Value], columns: list[Counter[Value]]) -> bool:
    """A comment, or a lone word that is not a value of its column."""
    known = [(value, column) for value, column in zip(row, columns, strict=True) if value is not None]
    if not known:
        return False
    first, column = known[0]
    return isinstance(first, str) and (first.startswith("#") or (len(known) == 1 and first not in column))


def _value_counts(body: list[list[Value]]) -> list[Counter[Value]]:
    return [Counter(value for value in column if value is not None) for column in zip(*body, strict=True)]


def _is_numeric(column: Counter[Value]) -> bool:
    numbers = sum(count for value, count in column.items() if isinstance(value, float))
    return 2 * numbers >= column.total() > 0


def _is_header(row: list[Value], body: list[list[Value]], number: int) -> bool:
    """Whether more of the row's cells are unlike the columns under them than like them."""
    if not body:
        return not any(isinstance(value, float) for value in row)
    columns = _value_counts(body)
    if _is_numeric_header(row, columns):
        return True
    alike = unlike = 0
    for value, column in zip(row, columns, strict=True):
        if value in column or (isinstance(value, float) and _is_numeric(column)):
            alike += 1
        elif value is not None and column and (_is_numeric(column) or _has_few_values(column)):
            unlike += 1
    if alike == unlike:
        raise InputError(
            f"Row {number} could be a header or data: {listed(canonical_text(v) for v in row if v is not None)}. "
            "If it is data, add a header above it; if not, name the columns with words that they do not hold."
        )
    return unlike > alike


def _has_few_values(column: Counter[Value]) -> bool:
    """Whether the column's values occur twice each on average, so that a new value is unlikely to be data."""
    return 2 * len(column) <= column.total()


def _is_numeric_header(row: list[Value], columns: list[Counter[Value]]) -> bool:
    """Whether the row heads the columns with numbers: 0, 1, 2, or years, or wavelengths."""
    headings = [value for value in row if isinstance(value, float)]
    steps = {after - before for before, after in pairwise(headings)}
    many = len(headings) >= _MIN_NUMERIC_HEADINGS
    if many and headings == list(range(len(headings))):
        return True
    # Data can rise by chance too, but would not also add a third class to a label at either end.
    rising = bool(steps) and min(steps) > 0 and (many or (len(steps) == 1 and min(steps).is_integer()))
    ends = (0, -1) if isinstance(row[0], str) else (-1,)
    return rising and any(
        len(columns[end]) == 2 and _has_few_values(columns[end]) and row[end] not in {None, *columns[end]}
        for end in ends
    )


def _continues_header(row: list[Value], body: list[list[Value]]) -> bool:
    """A second line of names, or of units: no number where numbers belong, and no value of any column."""
    columns = _value_counts(body)
    return any(map(_is_numeric, columns)) and not any(
        isinstance(value, float) or value in column for value, column in zip(row, columns, strict=True)
    )
