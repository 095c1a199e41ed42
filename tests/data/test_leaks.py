"""Columns that give the label away are found, and true features are not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine

from pbverify.data import as_dataset
from pbverify.data.arrays import as_column, as_table
from pbverify.data.dataset import build_dataset
from pbverify.data.leaks import find_leaks
from pbverify.data.selection import Selection

RNG, ROW = np.random.default_rng(0), np.arange(300)
SORTED, SHUFFLE, NOISE = (ROW >= 140).astype(int), RNG.permutation(300), RNG.standard_normal(300)
DAY = pd.Timestamp("2020-01-01")


def leaks(columns, y, order=slice(None)):
    table = pd.DataFrame({"noise": NOISE, **columns}).iloc[order]
    return dict(find_leaks(as_dataset(table, np.asarray(y)[order]), label_is_named=False))


@pytest.mark.parametrize(
    "order", [slice(None), SHUFFLE, np.repeat(SHUFFLE, 3)], ids=["sorted", "shuffled", "copied"]
)
@pytest.mark.parametrize(
    "counter",
    [
        {"n": ROW + 1},
        {"n": 9000 - 10 * ROW},
        {"n": np.sort(RNG.choice(1500, 300, replace=False))},
        {"n": ROW + 5000 * SORTED},
        {"n": ROW - 140 * SORTED},
        {"n": np.where(ROW % 9, ROW, np.nan)},
        {"n": DAY + pd.to_timedelta(ROW, "h")},
        {"patient_id": np.sort(RNG.choice(10**9, 300, replace=False))},
    ],
)
def test_a_counter_is_found_in_any_order(counter, order):
    assert leaks(counter, SORTED, order) == dict.fromkeys(counter, "numbers the rows")


@pytest.mark.parametrize("y", [SORTED, ROW // 100, ROW // 50 % 2, SORTED ^ (ROW % 50 == 7)])
@pytest.mark.parametrize(
    "column",
    [
        np.cumsum(RNG.exponential(size=300)),
        -ROW + 15 * RNG.standard_normal(300),
        (DAY + pd.to_timedelta(np.sort(RNG.integers(90, size=300)), "D")).strftime("%d/%m/%Y"),
        np.array(["q", "c", "x", "a", "m", "e", "u", "f", "b", "t", "h", "k"])[ROW // 25],
    ],
    ids=["clock", "drift", "date", "batch"],
)
def test_a_column_that_follows_the_order_of_grouped_rows_is_found(column, y):
    assert list(leaks({"x": column}, y)) == ["x"]


@pytest.mark.parametrize(
    ("columns", "y"),
    [
        ({"x": SORTED}, SORTED),
        ({"x": np.where(SORTED, "ill", "well")}, SORTED),
        ({"x": np.where(ROW % 5, 4 - 2 * SORTED, np.nan)}, SORTED),
        ({"x": ROW % 3 == 0, "z": ROW % 3 == 1}, ROW % 3),
    ],
)
def test_the_label_is_found_by_content(columns, y):
    assert leaks(columns, y, SHUFFLE) == dict.fromkeys(columns, "repeats the label")


def test_a_quantity_is_found_in_other_units_and_its_good_features_are_not():
    y = np.sort(NOISE)
    table = as_table(
        pd.DataFrame({"good": y + 0.2 * NOISE, "units": np.exp(-y), "clock": np.sqrt(ROW + NOISE**2)})
    )
    dataset = build_dataset(table, Selection(target="quantity"), label=as_column(y, "y", table))
    assert list(dict(find_leaks(dataset, label_is_named=False))) == ["units", "clock"]


def test_true_features_of_a_sorted_file_are_kept():
    second_key = np.concatenate([np.sort(NOISE[:140]), np.sort(NOISE[140:]) + 1.5])
    columns = {
        "separating": NOISE + 20 * SORTED,
        "second key": second_key,
        "age": RNG.integers(18, 90, 300),
        "income": RNG.integers(10**5, size=300),
        "rare": (ROW > 297) * 1,
        "dose": SORTED * RNG.random(300),
    }
    assert leaks(columns, SORTED) == {}
    assert leaks({}, NOISE + RNG.standard_normal(300) > 0, np.argsort(NOISE)) == {}


@pytest.mark.parametrize("loader", [load_breast_cancer, load_digits, load_iris, load_wine, load_diabetes])
def test_public_data_has_no_leak_even_if_sorted(loader):
    X, y = loader(return_X_y=True)
    order = np.argsort(y := y // 100 if loader is load_diabetes else y, kind="stable")
    assert dict(find_leaks(as_dataset(X[order], y[order]), label_is_named=False)) == {}
