import numpy as np
import pandas as pd
import pytest

from pbverify.certification.encoding import MAX_LEVELS, convert, encode, learn_columns
from pbverify.data import as_features
from pbverify.data.arrays import as_table
from pbverify.errors import InputError


def encoded(learnt_on, applied_to):
    columns = learn_columns(as_features(pd.DataFrame({"a": learnt_on})))
    return encode(
        columns, convert(columns, as_table(pd.DataFrame({"a": applied_to})).columns, len(applied_to))
    )


@pytest.mark.parametrize("unit", [1e-300, 3.0, 1e300])
def test_units_do_not_matter(unit):
    values = np.random.default_rng(0).standard_normal(500)
    scores = (values - values.mean()) / values.std()
    assert encoded(unit * values, unit * values)[:, 0] == pytest.approx(scores, rel=1e-3)


def test_a_gap_is_imputed_by_the_centre_and_marked_if_gaps_were_seen():
    assert encoded([1, 3, np.nan], [np.nan, 2]).tolist() == [[0, 1], [0, 0]]
    assert encoded([1, 3], [np.nan, 2]).tolist() == [[0], [0]]


@pytest.mark.parametrize("learnt_on", [[0.0] * 5, [0.1] * 7, [np.nan] * 5, [1e-300, 2e-300]])
def test_degenerate_columns_and_wild_values_stay_small(learnt_on):
    assert np.abs(encoded(learnt_on, [1e308, -1e308, np.nan, 0])).max() < 3


def test_levels_go_by_frequency_and_appearance_and_ignore_case():
    seen = ["b", "A", "a", "B", "c", "c", "C", "once", None, None]
    assert encoded(seen, ["C", "b", "a", None, "once", "new"]).tolist() == [
        *np.eye(4).tolist(),
        [0] * 4,
        [0] * 4,
    ]


def test_a_text_column_that_looks_numeric_in_new_rows_keeps_its_levels():
    assert encoded(["1", "1", "2", "2", "x", "x", "y", "y", "z"], ["2"]).tolist() == [[0, 1, 0, 0]]


def test_a_column_of_names_adds_few_features():
    names = [f"name {i}" for i in range(500)]
    assert encoded(names, names).shape == (500, 0)
    assert encoded(2 * names, names).shape == (500, MAX_LEVELS)


def test_text_in_a_numeric_column_is_refused():
    with pytest.raises(InputError, match=r"Row 1, column 'a': 'tall'.*held numbers"):
        encoded([1, 2], ["tall"])
