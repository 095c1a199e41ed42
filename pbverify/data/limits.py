"""How much data is accepted. Readers check before they allocate."""

from pbverify.errors import InputError

MIN_ROWS = 2  # One of each class.
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000  # 2 GB as float64.
MAX_BYTES = 4_000_000_000


def check_size(*, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table of this shape, or a file of `size` bytes, if it is past a limit."""
    for count, limit, unit, remedy in (
        (rows, MAX_ROWS, "rows", "a random sample of the rows"),
        (columns, MAX_COLUMNS, "columns", "fewer columns"),
        (rows * columns, MAX_CELLS, "cells", "fewer columns, or a random sample of the rows"),
        (size, MAX_BYTES, "bytes", "a random sample of the rows"),
    ):
        if count > limit:
            raise InputError(f"{count:,} {unit} are more than the limit of {limit:,}. Use {remedy}.")
