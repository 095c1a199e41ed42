"""A file and a DataFrame select their columns alike."""

import pandas as pd
import pytest

from pbverify.data.arrays import as_table
from pbverify.data.dataset import build_dataset
from pbverify.data.selection import Selection, column_keys
from pbverify.errors import InputError

FRAME = pd.DataFrame({"id": [1, 2], "sick": ["n", "y"], "age": [3, 4]})


@pytest.fixture(params=["file", "DataFrame"])
def select(request, read):
    def from_file(label=None, drop=()):
        return read(FRAME.to_csv(index=False), label=label, drop=drop)

    def from_frame(label=None, drop=()):
        return build_dataset(as_table(FRAME), Selection(label, drop=column_keys(drop)))

    return from_file if request.param == "file" else from_frame


@pytest.mark.parametrize(("label", "drop"), [("sick", ["id"]), (" SICK", "ID"), (2, [1]), ("2", ["1"])])
def test_columns_by_name_or_position(select, label, drop):
    data = select(label=label, drop=drop)
    assert (data.label, list(data.features)) == ("sick", ["age"])


def test_default_label_is_the_last_column_kept(select):
    assert select(drop=["age"]).label == "sick"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "sik"}, "Did you mean 'sick'"),
        ({"label": 0}, "position from 1 to 3"),
        ({"drop": [4]}, "no column 4"),
        ({"label": 2, "drop": ["sick"]}, "'sick' is both the label and dropped"),
        ({"drop": [1, 2]}, "at least one feature"),
    ],
)
def test_bad_choice_of_columns(select, options, message):
    with pytest.raises(InputError, match=message):
        select(**options)


def test_an_integer_is_a_position_even_where_the_columns_are_numbered():
    frame = FRAME.set_axis([0, 1, 2], axis=1)
    assert list(build_dataset(as_table(frame), Selection(drop=(1,))).features) == ["1"]
