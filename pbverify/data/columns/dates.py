"""Dates as numbers of days, so that a file gives the same values in any date format."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import product

import pandas as pd

from pbverify.errors import InputError

# A spreadsheet's day 0, so that a date agrees with the serial number that is sometimes saved in its place.
_EPOCH = pd.Timestamp("1899-12-30", tz="UTC")
_DATE_PATTERN = re.compile(r"\w{1,4}[-/. ]\w+[-/., ]+\d{1,4}([ t]\d+:\d.*)?")
# pandas' own inference knows no two-digit year or twelve-hour clock. Its format="mixed" takes 1.2.3 for a
# date, and puts the day first in some rows of a column and the month in others.
_NUMERIC_FORMATS = (
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
)
_NAMED_MONTH_FORMATS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y")
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ISO = "ISO8601"


def read_dates(
    words: Collection[str], column: str, known: str | None = None
) -> tuple[dict[str, float], str | None]:
    """Each word as a number of days, and the format of the days, if one reads them all; otherwise nothing.

    If the column's format is `known`, no other is tried but ISO 8601, which cannot be mistaken for it.
    """
    if not all(map(_DATE_PATTERN.fullmatch, words)):
        return {}, None
    ordered = sorted(words)
    texts = pd.Index([word.upper() for word in ordered])
    if re.match(r"\d{4}-", ordered[0]):
        forms = [(_ISO, "")]
    elif known and known != _ISO:
        forms = list(product([known], _TIME_FORMATS))
    else:
        forms = list(product(_NUMERIC_FORMATS + _NAMED_MONTH_FORMATS, _TIME_FORMATS))
    readings = {}
    for day, time in forms:
        with suppress(ValueError):
            readings[day] = pd.to_datetime(texts, format=day + time, utc=True)
    if not readings:
        return {}, None
    first, last = next(iter(readings)), next(reversed(readings))
    differs = readings[first] != readings[last]
    if differs.any():
        raise InputError(
            f"Column {column!r}: in {ordered[differs.argmax()]!r} either the day or the month could come "
            "first, and no other date tells which. Write dates as 2024-12-31, or leave it out with `drop=`."
        )
    days = (readings[first].as_unit("us") - _EPOCH) / pd.Timedelta(days=1)
    return dict(zip(ordered, days, strict=True)), first
