"""Whether a file's decimal mark is the point or the comma."""

from collections import Counter

from pbverify.data.cells import Row, parse
from pbverify.errors import InputError

_ENOUGH_NUMBERS = 1000


def find_decimal_mark(
    rows: dict[int, Row], separator: str, usual: str | None = None
) -> tuple[str, list[str]]:
    """The mark shown by numbers that can be read only one way, such as 0,5 or 1,234.5, and notes on it.

    Where no number shows it, it is the `usual` one if that is known.
    """
    counts: Counter[str] = Counter()
    ambiguous: dict[int, tuple[int, str]] = {}
    has_integers = set()
    for number, row in rows.items():
        for index, cell in enumerate(row):
            if not isinstance(cell, str):
                continue
            marks = [mark for mark in ".," if isinstance(parse(cell, mark), float)]
            if len(marks) == 1:
                counts[marks[0]] += 1
            elif marks and ("." in cell or "," in cell):
                ambiguous.setdefault(index, (number, cell.strip()))
            elif marks:
                has_integers.add(index)
        if counts.total() >= _ENOUGH_NUMBERS:
            break

    if usual and not counts:
        return usual, []
    if counts or not ambiguous:
        decimal = max(".,", key=counts.__getitem__)
        return decimal, ["Decimal commas"] if decimal == "," else []
    # Beside a whole number such as 987, 1.234 may have a thousands mark: fixed decimals would give 987.000.
    mixed = sorted(ambiguous.keys() & has_integers)
    if separator != "," and mixed:
        number, cell = ambiguous[mixed[0]]
        raise InputError(
            f"Row {number}, column {mixed[0] + 1}: {cell!r} could have a decimal mark or a thousands mark, "
            "and no other number tells which. Save the file without thousands marks, or as xlsx."
        )
    number, cell = min(ambiguous.values())
    decimal = "," if separator != "," and "," in cell else "."
    note = f"No number shows which mark is decimal: read {cell} in row {number} as {parse(cell, decimal)}"
    return decimal, [note]
