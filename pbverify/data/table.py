"""Raw columns as a reader found them, and how a user points at one."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from pbverify.data.cells import Value, fold, parse, tidy
from pbverify.data.messages import counted, listed
from pbverify.errors import InputError


@dataclass(frozen=True)
class RawColumn:
    """Cells indexed by their row numbers, as the user counts them."""

    name: str
    cells: pd.Series
    decimal: str = "."

    @cached_property
    def distinct(self) -> tuple[np.ndarray, list[object], list[Value]]:
        """Each row's index into the distinct cells, those cells, and their values."""
        try:
            codes, uniques = pd.factorize(self.cells)
        except TypeError as error:
            raise InputError(
                f"Column {self.name!r} holds lists or records. Give each part a column, or drop it."
            ) from error
        cells = [*uniques.tolist(), ""]  # The code of a missing cell is -1.
        return codes, cells, [parse(cell, self.decimal) for cell in cells]

    def locate(self, mask: np.ndarray) -> str:
        """Name the first cell of `mask`, for a message."""
        others = int(mask.sum()) - 1
        more = f" (and {counted(others, 'more row')})" if others else ""
        return f"Row {self.cells.index[mask.argmax()]}{more}, column {self.name!r}"


@dataclass(frozen=True)
class RawTable:
    """What every reader returns."""

    columns: list[RawColumn]
    notes: list[str]
    label: int = -1  # Where the format usually keeps it.
    row_names: bool = False  # Whether the first column only names the rows.

    def find(self, wanted: str | int) -> RawColumn:
        """The column with this name or, failing that, at this position from 1."""
        names = [column.name for column in self.columns]
        if not isinstance(wanted, Integral):
            for form in (tidy, fold):
                matches = [column for column in self.columns if form(column.name) == form(wanted)]
                if len(matches) == 1:
                    return matches[0]
        text = tidy(wanted)
        if text.isdecimal() and 1 <= int(text) <= len(names):
            return self.columns[int(text) - 1]
        close = difflib.get_close_matches(text, names, n=1)
        raise InputError(
            f"There is no column {wanted!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + f"Give a position from 1 to {len(names)}, or a name: {listed(names)}."
        )


def split_columns(frame: pd.DataFrame, names: Sequence[object], decimal: str = ".") -> list[RawColumn]:
    """The frame's columns under unique names. Those that `names` leaves blank are named by position."""
    columns: dict[str, RawColumn] = {}
    for position, (given, (_, cells)) in enumerate(zip(names, frame.items(), strict=True), start=1):
        name = f"column {position}" if is_unnamed(given) else tidy(given)
        while name in columns:
            name = f"{name} ({position})"
        columns[name] = RawColumn(name, cells, decimal)
    return list(columns.values())


def is_unnamed(heading: object) -> bool:
    """Whether a heading is blank, or what pandas makes of a blank one."""
    return bool(re.fullmatch(r"(Unnamed: \d+)?", tidy(heading)))
