import os

import pandas as pd
import pytest
from scipy import sparse

from pbverify.data import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, as_features, read_dataset
from pbverify.errors import InputError


@pytest.fixture(autouse=True)
def _forbid_parsing(monkeypatch):
    monkeypatch.setattr(pd, "read_csv", lambda *_, **__: pytest.fail("Parsed before refusing"))


def test_too_many_rows(read):
    with pytest.raises(InputError, match=f"rows are more than the limit of {MAX_ROWS:,}"):
        read("x,y\n" + "1,0\n" * (MAX_ROWS + 1))


def test_too_many_columns(read):
    with pytest.raises(InputError, match=f"columns are more than the limit of {MAX_COLUMNS:,}"):
        read(("0.12345678," * (MAX_COLUMNS + 1) + "a\n") * 3)


def test_sparse_matrix_is_refused_before_it_is_made_dense():
    with pytest.raises(InputError, match=f"cells are more than the limit of {MAX_CELLS:,}"):
        as_features(sparse.coo_array((MAX_ROWS, MAX_COLUMNS)))


def test_too_many_bytes(tmp_path):
    path = tmp_path / "hollow.csv"
    path.touch()
    os.truncate(path, MAX_BYTES + 1)
    with pytest.raises(InputError, match="bytes are more than the limit"):
        read_dataset(path)
