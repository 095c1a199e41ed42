import numpy as np
import pandas as pd
import pytest

from pbverify.data import as_features
from pbverify.data.repeats import are_natural


def graded(rows, columns, levels):
    """Columns of a few grades each, all driven by one hidden cause."""
    rng = np.random.default_rng(0)
    hidden = rng.standard_normal((rows, 1)) + rng.standard_normal((rows, columns))
    return pd.DataFrame(np.clip(np.rint(0.7 * hidden + (levels - 1) / 2), 0, levels - 1))


@pytest.mark.parametrize("shape", [(500, 1, 4), (500, 5, 2), (2000, 8, 2), (3000, 6, 3), (1000, 4, 4)])
def test_the_repeats_of_a_discrete_table_are_natural(shape):
    table = graded(*shape)
    assert are_natural(as_features(table))
    assert are_natural(as_features(pd.get_dummies(table.astype(str))))


@pytest.mark.parametrize("shape", [(300, 1, 10**6), (300, 6, 2), (300, 10, 2), (300, 4, 5), (1000, 6, 3)])
def test_oversampled_rows_are_not(shape):
    rows, columns, levels = shape
    rng = np.random.default_rng(0)
    table = rng.integers(levels, size=(rows, columns))
    assert not are_natural(as_features(np.vstack([table, table[rng.integers(rows // 3, size=rows)]])))
