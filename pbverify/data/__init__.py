"""Read a user's file or arrays into one validated form.

A reader in `formats` returns a `RawTable` of cells. `selection` picks the label and the features among its
columns, and `columns` converts them to the values of a `Dataset`.
"""

from pbverify.data.arrays import as_dataset, as_features, frame_dataset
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
    "frame_dataset",
    "read_dataset",
]
