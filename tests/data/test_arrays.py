import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pbverify.data import as_dataset, as_features
from pbverify.errors import InputError

X = [[1, 0], [0, 2], [3, 0]]
Y = [0, 1, 1]


def shuffled_index(rows):
    return pd.DataFrame(rows, index=[7, 7, 2], dtype="Int64")


@pytest.mark.parametrize("container", [list, np.float32, shuffled_index, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("y", [Y, np.array(Y, bool), np.c_[Y], pd.Series(["a", "B", "b"], index=[3, 2, 1])])
def test_containers_agree(container, y):
    data = as_dataset(container(X), y)
    assert data.features.to_numpy().tolist() == X
    assert (data.features.dtypes == np.float64).all()
    assert data.y.tolist() == [-1, 1, 1]


def test_each_column_of_a_list_has_its_own_type():
    features = as_features([[1, "b", None], [None, "A", pd.NA], [2.5, None, pd.NaT]])
    np.testing.assert_array_equal(features["column 1"], [1, np.nan, 2.5])
    assert features["column 2"].cat.categories.tolist() == ["a", "b"]
    assert features.isna().sum().tolist() == [1, 1, 3]


def test_declared_categories_stay_categories():
    features = as_features(pd.DataFrame({"code": pd.Categorical([2, 10, 2])}))
    assert features["code"].tolist() == ["2", "10", "2"]
    pd.testing.assert_frame_equal(as_features(features), features)


def test_result_does_not_share_memory_with_the_input():
    source = np.array(X, float)
    data = as_dataset(source, Y)
    source[:] = 9
    assert data.features.to_numpy().tolist() == X


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2, 3], Y, r"X has shape \(3,\)"),
        ([[1, 2], [3], [4, 5]], Y, "rows of equal length"),
        (np.empty((3, 0)), Y, r"X has shape \(3, 0\)"),
        (np.empty((0, 2)), [], "Too few rows"),
        (X, [0, 1], "one label for each of X's 3 rows"),
        (X, None, "one label for each"),
        (X, [0, np.nan, 1], "Row 2, column 'y': the label is missing"),
        ([[1], [2], [np.inf]], Y, "Row 3, column 'column 1': the value is infinite"),
        ([[1], [2], [1j]], Y, "complex"),
    ],
)
def test_unusable_arrays(X, y, message):
    with pytest.raises(InputError, match=message):
        as_dataset(X, y)
