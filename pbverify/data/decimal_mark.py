"""Whether 1,234 is about one or about a thousand."""

from collections import Counter

from pbverify.data.cells import parse
from pbverify.data.layout import Row
from pbverify.errors import InputError


def find_decimal_mark(rows: dict[int, Row], *, separator: str = "") -> str:
    """The mark shown by the numbers that can be read only one way, such as 0,5 or 1,234.5."""
    votes: Counter[str] = Counter()
    doubtful: dict[int, tuple[int, str]] = {}
    has_integers = set()
    for number, row in rows.items():
        for index, cell in enumerate(row):
            if not isinstance(cell, str):
                continue
            if "." not in cell and "," not in cell:
                if cell.strip(" +-").isdecimal():
                    has_integers.add(index)
                continue
            marks = [mark for mark in ".," if isinstance(parse(cell, mark), float)]
            if len(marks) == 1:
                votes[marks[0]] += 1
            elif marks:
                doubtful.setdefault(index, (number, cell.strip()))
    if votes:
        return votes.most_common(1)[0][0]
    if separator == "," or not doubtful:
        return "."

    # Thousands marks go with smaller whole numbers, such as 987 beside 1.234; fixed decimals do not.
    for index, (number, cell) in doubtful.items():
        if index in has_integers:
            raise InputError(
                f"Row {number}, column {index + 1}: {cell!r} could have a decimal mark or a thousands mark, "
                "and no other number tells which. Save the file without thousands marks, or as xlsx."
            )
    return "," if all("," in cell for _, cell in doubtful.values()) else "."
