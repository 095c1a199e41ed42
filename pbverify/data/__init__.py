"""Read a user's file or arrays into one validated form.

A reader in `formats` returns a `RawTable` of cells. `selection` picks the label and the features among its
columns, and `columns` converts them to the values of a `Dataset`. `leaks` and `repeats` find what would make
that an unfair sample of new rows.
"""

from pbverify.data.arrays import as_dataset, as_features
from pbverify.data.dataset import Dataset
from pbverify.data.files import read_dataset
from pbverify.data.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MIN_ROWS

__all__ = [
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MIN_ROWS",
    "Dataset",
    "as_dataset",
    "as_features",
    "read_dataset",
]
