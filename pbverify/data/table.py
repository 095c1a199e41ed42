"""Raw columns as a reader found them, before their cells are converted."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pbverify.data.cells import Value, normal_text, parse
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

    def rows_where(self, holds: Callable[[Value], bool]) -> np.ndarray:
        """A mask of the rows whose value passes the test."""
        codes, _, values = self.distinct
        return np.array([holds(value) for value in values])[codes]

    def quote(self, mask: np.ndarray) -> str:
        """The first cell of `mask`, for a message."""
        codes, cells, _ = self.distinct
        return listed([normal_text(cells[codes[mask.argmax()]])])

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
    default_label: int = -1  # The index at which the format usually keeps the label.
    has_row_names: bool = False  # Whether the first column only names the rows.


def split_columns(frame: pd.DataFrame, names: Sequence[object], decimal: str = ".") -> list[RawColumn]:
    """The frame's columns under unique names. Those that `names` leaves blank are named by position."""
    columns: dict[str, RawColumn] = {}
    for position, (given, (_, cells)) in enumerate(zip(names, frame.items(), strict=True), start=1):
        name = f"column {position}" if is_unnamed(given) else normal_text(given)
        while name in columns:
            name = f"{name} ({position})"
        columns[name] = RawColumn(name, cells, decimal)
    return list(columns.values())


def is_named_by_position(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def is_unnamed(heading: object) -> bool:
    """Whether a heading is blank, or what pandas makes of a blank one."""
    return bool(re.fullmatch(r"(Unnamed: \d+(\.\d+)?)?", normal_text(heading)))
