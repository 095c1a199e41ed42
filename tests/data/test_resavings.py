"""One table, saved in many ways, always gives the same values."""

import re
import unicodedata

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbverify.data import as_dataset, read_dataset

CSV = """\
größe,income,city,seen,smoker,class
1.5,1200,Orléans,2021-01-13,True,sick
-0.25,950,New York,2021-02-01,False,well
,31000,Paris,2021-03-04,False,well
2,0,Paris,2021-12-25,True,sick
0.125,-40,,2022-01-01,False,well
3.75,7,Orléans,2022-06-07,True,well
0.001,1500,New York,2022-08-09,False,sick
10,88,Paris,2022-10-31,False,well
"""
HEADER, *ROWS = CSV.splitlines(keepends=True)
BODY = "".join(ROWS)
SEMICOLONS = CSV.replace(",", ";")
DATE = r"(\d{4})-(\d\d)-(\d\d)"

EXPECTED = pd.DataFrame(
    {
        "größe": [1.5, -0.25, np.nan, 2, 0.125, 3.75, 0.001, 10],
        "income": [1200.0, 950, 31000, 0, -40, 7, 1500, 88],
        "city": pd.Categorical(
            ["orléans", "new york", "paris", "paris", None, "orléans", "new york", "paris"]
        ),
        "seen": [44209.0, 44228, 44259, 44555, 44562, 44719, 44782, 44865],
        "smoker": [1.0, 0, 0, 1, 0, 1, 0, 0],
    }
)
Y = [-1, 1, 1, -1, 1, 1, -1, 1]

RESAVINGS = {
    "original": CSV,
    "semicolons": SEMICOLONS,
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "runs of spaces": re.sub("(?m)^,", "?,", CSV)
    .replace(",,", ",?,")
    .replace("New York", '"New York"')
    .replace(",", "   "),
    "padded cells": CSV.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CSV),
    "thousands commas": CSV.replace("31000", '"31,000"').replace("1200", '"$1,200.00"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("31000", "31.000"),
    "typeset minus": CSV.replace("-40", "−40"),
    "accounting minus": CSV.replace("-40", "(40)"),
    "percentages": CSV.replace("0.125", "12.5%").replace("0.001", "0.1 %"),
    "negative zero": CSV.replace("2,0,", "2,-0.0,"),
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "Windows-1252": CSV.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CSV),
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "doubled CR": CSV.replace("\n", "\r\r\n"),
    "no final line feed": CSV.rstrip(),
    "empty rows": "\n" + HEADER + "\n" + ROWS[0] + ",,,,,\n  \n,,\n" + "".join(ROWS[1:]) + "\n\n",
    "title": "Survey of 2022, final\n\n" + CSV,
    "padded title": "Survey,,,,,\n,,,,,\n" + CSV,
    "title, no header": "Survey\n" + BODY,
    "comments": "# Exported: today\n# by: me, you\n" + CSV,
    "units": HEADER + "cm,EUR,,,,\n" + BODY,
    "no header": BODY,
    "numbered header": "0,1,2,3,4,5\n" + BODY,
    "sep line": "sep=;\n" + SEMICOLONS,
    "trailing columns": CSV.replace("\n", ",,\n"),
    "trailing separator on data only": HEADER + BODY.replace("\n", ",\n"),
    "leading column": "".join("," + line for line in [HEADER, *ROWS]),
    "pandas index": "," + HEADER + "".join(f"{i},{row}" for i, row in enumerate(ROWS)),
    "R row names": HEADER + "".join(f'"r{i}",{row}' for i, row in enumerate(ROWS)),
    "line break in a cell": CSV.replace("New York", '"New\nYork"'),
    "letter case": CSV.replace("sick", "SICK ", 1).replace("Paris", "PARIS", 1).replace("True", "TRUE"),
    "day first": re.sub(DATE, r"\3/\2/\1", CSV),
    "month first": re.sub(DATE, r"\2/\3/\1", CSV),
    "two-digit years": re.sub(r"20(\d\d)-(\d\d)-(\d\d)", r"\2/\3/\1", CSV),
    "twelve-hour clock": re.sub(DATE, r"\2/\3/\1 12:00 AM", CSV),
    "midnight": re.sub(DATE, r"\g<0>T00:00:00", CSV),
    **{f"missing as {word}": CSV.replace("\n,", f"\n{word},") for word in ("?", "NA", "nUll", "#N/A", "-")},
}


def assert_expected(data):
    pd.testing.assert_frame_equal(
        data.features.set_axis(EXPECTED.columns, axis=1), EXPECTED, check_exact=True
    )
    assert data.y.tolist() == Y
    assert data.digest == as_dataset(EXPECTED, Y).digest


@pytest.fixture
def frame(tmp_path):
    (tmp_path / "source.csv").write_text(CSV, encoding="utf-8")
    return pd.read_csv(tmp_path / "source.csv", parse_dates=["seen"])


@pytest.mark.parametrize("content", RESAVINGS.values(), ids=RESAVINGS)
def test_text(read, content):
    assert_expected(read(content))


@pytest.mark.parametrize("options", [{}, {"index": True}, {"header": False}, {"startrow": 3, "startcol": 2}])
def test_workbook(tmp_path, frame, options):
    frame.to_excel(tmp_path / "data.xlsx", **{"index": False, **options})
    assert_expected(read_dataset(tmp_path / "data.xlsx"))


def test_parquet(tmp_path, frame):
    duckdb.from_df(frame).write_parquet(str(tmp_path / "data.bin"))
    assert_expected(read_dataset(tmp_path / "data.bin"))


def test_data_frame(frame):
    assert_expected(as_dataset(frame.iloc[:, :-1], frame["class"]))


@pytest.mark.parametrize(("old", "new"), [("1.5", "1.5000001"), ("Paris", "Lyon"), ("sick", "well")])
def test_digest_sees_one_changed_cell(read, old, new):
    assert read(CSV.replace(old, new, 1)).digest != read(CSV).digest


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=10),
    st.sampled_from([(",", "."), ("\t", "."), (" ", "."), (";", ",")]),
)
def test_every_double_survives_exactly(tmp_path_factory, numbers, dialect):
    separator, decimal = dialect
    lines = [f"{number!r}{separator}{row % 2}\n" for row, number in enumerate(numbers)]
    path = tmp_path_factory.mktemp("doubles") / "data"
    path.write_text(f"x{separator}y\n" + "".join(lines).replace(".", decimal))
    assert read_dataset(path).features["x"].tolist() == numbers
