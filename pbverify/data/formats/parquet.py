"""Parquet, through DuckDB."""

import glob
from pathlib import Path

import pandas as pd

from pbverify.data.limits import check_size
from pbverify.data.table import RawTable, split_columns
from pbverify.errors import InputError

SIGNATURE = b"PAR1"


def read(path: Path) -> RawTable:
    import duckdb

    # An absolute path cannot be taken for a URL, nor an escaped one for a pattern.
    literal = glob.escape(str(path.resolve()))
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config={**offline}) as connection:
            connection.execute("SET enable_progress_bar = false")
            relation = connection.read_parquet(literal, hive_partitioning=False)
            check_size(rows=relation.shape[0], columns=relation.shape[1] - 1)
            frame = relation.df()
    except duckdb.Error as error:
        raise InputError(f"The Parquet file is damaged or cut short ({error}). Write it again.") from error
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    # pandas stores an index after the columns, where it would be taken for the label.
    index = [name for name in frame.columns if name.startswith("__index_level_")]
    frame = frame.drop(columns=index)
    notes = ["Parquet", *(["Left out the index that pandas stored"] if index else [])]
    return RawTable(split_columns(frame, list(frame.columns)), notes)
