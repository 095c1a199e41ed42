"""Which separator and quotation mark a delimited file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import clevercsv
from clevercsv.detect_pattern import pattern_score
from clevercsv.detect_type import type_score
from clevercsv.dialect import SimpleDialect

from pbverify.data.cells import Row
from pbverify.errors import InputError

# In order of preference, for ties: the later ones also occur inside cells, and commas even inside numbers.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "pipes", " ": "spaces", ",": "commas"}
SEP_LINE = re.compile(r'"?sep=([^"\n])"?[,;\s]*', re.IGNORECASE)
# CleverCSV takes each space of a run for a separator, and refuses a NUL.
_PADDING = re.compile(r"[ \0]+")


class Dialect(NamedTuple):
    separator: str
    quote: str


def find_dialect(lines: list[str], least_width: int) -> tuple[Dialect, int]:
    """The separator in Excel's "sep=" line, or else the one that CleverCSV scores best; and the rows' width."""
    declared = SEP_LINE.fullmatch(lines[0])
    widths = {}
    for separator in [declared[1]] if declared else SEPARATORS:
        dialect = Dialect(separator, _find_quote(lines, separator))
        with suppress(csv.Error):  # Split in the wrong places, a long line is one oversized cell.
            widths[dialect] = usual_width(next(split_rows([line], dialect)) for line in lines)
    if not any(width >= least_width for width in widths.values()):
        raise InputError(
            "Only one column was found, where a label and a feature are needed. "
            f"Separate the columns by one of: {', '.join(SEPARATORS.values())}."
        )
    candidates = [dialect for dialect, width in widths.items() if width > 1] or list(widths)
    # A title would count as an uneven row against the true separator, so the first lines are not scored.
    best = max(candidates, key=partial(_consistency, lines[len(lines) // 4 :]))
    return best, widths[best]


def split_rows(lines: Iterable[str], dialect: Dialect, *, strict: bool = False) -> Iterator[list[str]]:
    separator, quote = dialect
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def usual_width(rows: Iterable[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _find_quote(lines: list[str], separator: str) -> str:
    """A single quote only where one guards a separator: elsewhere it may be an apostrophe, and `parse` strips it."""
    mark = re.escape(separator)
    guarded = re.compile(rf"(^|{mark}) *'[^']*{mark}[^']*'({mark}|$)")
    balanced = all('"' not in line and line.count("'") % 2 == 0 for line in lines)
    return "'" if balanced and any(guarded.search(line.strip()) for line in lines) else '"'


def _consistency(lines: list[str], candidate: Dialect) -> float:
    """How even the rows are, times the share of cells that have a known type (CleverCSV's measure)."""
    sample = "\n".join(_PADDING.sub(" ", line).strip(" \n") for line in lines)
    dialect = SimpleDialect(*candidate, "")
    try:
        return pattern_score(sample, dialect) * type_score(sample, dialect)
    except clevercsv.Error:
        return 0.0
