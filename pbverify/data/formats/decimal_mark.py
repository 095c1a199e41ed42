"""Whether 1,234 is about one or about a thousand."""

from collections import Counter

from pbverify.data.cells import Row, parse
from pbverify.errors import InputError

_ENOUGH_VOTES = 1000


def find_decimal_mark(rows: dict[int, Row], separator: str) -> tuple[str, list[str]]:
    """The mark shown by numbers that can be read only one way, such as 0,5 or 1,234.5, and notes on it."""
    votes: Counter[str] = Counter()
    doubtful: dict[int, tuple[int, str]] = {}
    has_integers = set()
    for number, row in rows.items():
        for index, cell in enumerate(row):
            if not isinstance(cell, str):
                continue
            marks = [mark for mark in ".," if isinstance(parse(cell, mark), float)]
            if len(marks) == 1:
                votes[marks[0]] += 1
            elif marks and ("." in cell or "," in cell):
                doubtful.setdefault(index, (number, cell.strip()))
            elif marks:
                has_integers.add(index)
        if votes.total() >= _ENOUGH_VOTES:
            break

    if votes or not doubtful:
        decimal = max(".,", key=votes.__getitem__)
        return decimal, ["Decimal commas"] if decimal == "," else []
    # Thousands marks go with smaller whole numbers, such as 987 beside 1.234; fixed decimals do not.
    if separator != "," and (mixed := sorted(doubtful.keys() & has_integers)):
        number, cell = doubtful[mixed[0]]
        raise InputError(
            f"Row {number}, column {mixed[0] + 1}: {cell!r} could have a decimal mark or a thousands mark, "
            "and no other number tells which. Save the file without thousands marks, or as xlsx."
        )
    number, cell = min(doubtful.values())
    decimal = "," if separator != "," and "," in cell else "."
    return decimal, [
        f"No number shows which mark is decimal: read {cell} in row {number} as {parse(cell, decimal)}"
    ]
