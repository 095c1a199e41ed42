"""What is particular to LIBSVM, workbooks and Parquet."""

import duckdb
import openpyxl
import pytest

from pbverify.data import read_dataset
from pbverify.errors import InputError

LIBSVM = "# two features\n-1\n+1 1:0.5 3:2 \n\n-1 2:-1e-3 # a remark\n1 3:4\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_libsvm_agrees_with_its_dense_form(read, encoding):
    dense = read("0,0,0,-1\n0.5,0,2,1\n0,-0.001,0,-1\n0,0,4,1\n")
    assert read(LIBSVM.replace("\n", "\r\n").encode(encoding)).digest == dense.digest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:1 1:1", "Row 7 is not LIBSVM"),
        ("1 1:one", "Row 7 is not LIBSVM"),
        ("1 2:inf", "Row 7, column 'x2': the value is infinite"),
        ("1 1000000000:1", "1,000,000,000 columns"),
    ],
)
def test_faulty_libsvm(read, line, message):
    with pytest.raises(InputError, match=message):
        read(LIBSVM + line)


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_largest_sheet_is_read_and_said(tmp_path):
    rows = [["Trial"], [], ["x", "y"], [1, "a"], ["2,5", "b"], ["#DIV/0!", "a"]]
    data = read_dataset(save_workbook(tmp_path / "a.xlsx", Cover=[["Read me"]], Data=rows))
    assert data.features["x"].fillna(-1).tolist() == [1, 2.5, -1]
    assert data.notes[0] == "Sheet 'Data' of a workbook, its largest; not read: 'Cover'"


@pytest.mark.parametrize(
    ("rows", "message"), [([], "empty"), ([[" "]], "empty"), ([[], ["x", "y"], [1, 0], [2], [3, 1]], "Row 4")]
)
def test_faulty_workbook(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_dataset(save_workbook(tmp_path / "a.xlsx", Data=rows))


def save_parquet(path, columns, rows=4):
    duckdb.sql(f"SELECT {columns} FROM range({rows}) AS t(i)").write_parquet(str(path))
    return path


def test_parquet_types(tmp_path):
    columns = (
        "nullif(i, 1) AS a, (i / 4)::DECIMAL(5, 2) AS b, TIMESTAMPTZ '1900-01-01 12:00:00+00' AS c, "
        "i > 1 AS y, 9 - i AS __index_level_0__"
    )
    data = read_dataset(save_parquet(tmp_path / "a.parquet", columns))
    assert data.features.fillna(-1).to_numpy()[:2].tolist() == [[0, 0, 2.5], [-1, 0.25, 2.5]]
    assert data.y.tolist() == [-1, -1, 1, 1]


def test_nested_parquet_column_is_named(tmp_path):
    with pytest.raises(InputError, match="'a' holds lists"):
        read_dataset(save_parquet(tmp_path / "a.parquet", "[i, i] AS a, i % 2 AS y"))


@pytest.mark.parametrize("name", ["a*.parquet", "a[b].parquet", "a?.parquet"])
def test_path_is_neither_pattern_nor_partition(tmp_path, name):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    save_parquet(folder / "ab.parquet", "i, i % 2 AS y", rows=6)
    path = save_parquet(folder / "new", "i, i % 2 AS y").rename(folder / name)
    assert read_dataset(path).features.shape == (4, 1)


@pytest.mark.parametrize(("name", "message"), [("absent.csv", "No such file"), (".", "directory")])
def test_path_that_is_no_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / name)
