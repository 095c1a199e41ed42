"""Weka's ARFF: a list of attributes, then a row on each line.

SciPy's reader refuses string attributes, sparse rows and accents, and guesses the quotation mark from the first row.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.messages import counted, listed
from pbverify.data.table import RawTable, split_columns
from pbverify.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*" """.strip()
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")
_SPARSE_CELL = re.compile(r"(\d+)\s+(.*)")

Lines = Iterator[tuple[int, str]]


def recognises(text: TextFile) -> bool:
    return next(_lines(text), (0, ""))[1].lower().split()[:1] in (["@relation"], ["@attribute"])


def read(text: TextFile) -> RawTable:
    lines = _lines(text)
    names, zeros = _attributes(lines)
    check_size(rows=text.lines - len(names), columns=len(names) - 1)
    rows = {number: _row(number, line, zeros) for number, line in lines}
    if not rows:
        raise InputError("Too few rows: there is no data under @data.")
    frame = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)
    for name, cells in frame.items():
        with suppress(ValueError):  # Any other column is parsed cell by cell, which is slower.
            frame[name] = cells.mask(cells == "?").astype(float)
    return RawTable(split_columns(frame, names), [f"ARFF in {text.encoding_name}"])


def _lines(text: TextFile) -> Lines:
    with text.open() as file:
        for number, line in enumerate(map(str.strip, file), start=1):
            if line and not line.startswith("%"):
                yield number, line


def _attributes(lines: Lines) -> tuple[list[str], list[str]]:
    """Each attribute's name, and its value where a sparse row omits it: 0, or the first that it lists."""
    names: list[str] = []
    zeros: list[str] = []
    for number, line in lines:
        if names and line.lower().startswith("@data"):
            return names, zeros
        if not line.lower().startswith("@attribute"):
            continue
        parts = _ATTRIBUTE.fullmatch(line)
        if not parts or parts[2].lower().startswith("relational"):
            raise InputError(
                f"Row {number} is not a name and a numeric, nominal, string or date type: {listed([line])}."
            )
        names.append(_unquoted(parts[1]))
        zeros.append(_unquoted(_cells(parts[2].strip("{}"))[0]) if parts[2].startswith("{") else "0")
    raise InputError("The ARFF file needs @attribute lines, and then a line @data above its rows.")


def _row(number: int, line: str, zeros: list[str]) -> list[str]:
    if not line.startswith("{"):
        row = [_unquoted(cell) for cell in _cells(line)]
        if len(row) == len(zeros):
            return row
        raise InputError(
            f"Row {number} has {counted(len(row), 'cell')} for {counted(len(zeros), 'attribute')}. "
            "Give it one for each, and quote cells that hold a comma."
        )
    row = zeros.copy()
    for cell in filter(None, _cells(line.strip("{}"))):
        parts = _SPARSE_CELL.fullmatch(cell)
        if not parts or int(parts[1]) >= len(row):
            raise InputError(f"Row {number}: {listed([cell])} is not an index below {len(row)} and a value.")
        row[int(parts[1])] = _unquoted(parts[2])
    return row


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in _CELL.findall(line)]


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\""
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if is_quoted else cell
