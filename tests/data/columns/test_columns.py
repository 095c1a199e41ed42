"""How columns become labels and features."""

import numpy as np
import pytest

from pbverify.errors import InputError


def table(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def labelled(values):
    return table(x=values, y=[row % 2 for row in range(len(values))])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["Yes", "no", " YES ", "NO"], ("no", "Yes")),
        (["+1", "-1", "1.0", "-1.00"], ("-1", "1")),
        ([10, 9, 10, 9], ("9", "10")),
        (["TRUE", "false", "true", "False"], ("False", "True")),
        (["+", "-", "+", "-"], ("-", "+")),
        (["some", "none", "some", "none"], ("none", "some")),
    ],
)
def test_classes_ignore_spelling_and_order(read, labels, classes):
    forward, backward = (read(table(x=range(4), y=labels[::step])) for step in (1, -1))
    assert forward.y.tolist() == backward.y.tolist()[::-1] == [1, -1, 1, -1]
    assert forward.classes == backward.classes == classes


def test_more_classes_are_numbered_in_order_and_the_rarest_is_named(read):
    data = read(table(x=range(5), y=["eel", "cat", "dog", "Dog", "eel"]))
    assert (data.y.tolist(), data.classes) == ([2, 0, 1, 1, 2], ("cat", "dog", "eel"))
    assert "1 of the rarest, 'cat'" in data.notes[2]


@pytest.mark.parametrize(("labels", "is_merged"), [("aAbb", True), ("aaBB", False)])
def test_a_note_says_when_labels_of_different_case_become_one_class(read, labels, is_merged):
    notes = read(table(x=range(4), y=labels)).notes
    assert any("letter case are one class" in note for note in notes) == is_merged


def test_positive_picks_one_class(read):
    data = read(table(x=range(4), y=["cat", "dog", "eel", "Dog"]), positive="DOG")
    assert (data.y.tolist(), data.classes) == ([-1, 1, -1, 1], ("not dog", "dog"))
    assert read(labelled([5, 6]), positive="0.0").classes == ("1", "0")


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aaAa", {}, "'y' has only one class, 'a'"),
        ("aaAa", {"positive": "a"}, "only one class"),
        ("abab", {"positive": "c"}, "no class 'c'.*'a', 'b'"),
        ("abcd", {}, "4 values in 4 rows, too many for classes"),
        ([n % 21 / 2 for n in range(99)], {}, "21 values in 99 rows.*give `loss=` and `loss_range=`"),
        (["a", "", "b", "?"], {}, r"Row 3 \(and 1 more row\), column 'y': the label is missing"),
        ([0, 1, "inf"], {"positive": 1}, "Row 4, column 'y': the label is infinite"),
    ],
)
def test_unusable_label(read, labels, options, message):
    with pytest.raises(InputError, match=message):
        read(table(x=range(len(labels)), y=labels), **options)


def test_likely_label_is_suggested(read):
    with pytest.raises(InputError, match=r"`label=`\. Columns with two values include 'sick'\."):
        read(table(sick="ynyn", age=[3, 4, 5, 6], size=[7, 8, 9, 1]))


@pytest.mark.parametrize(
    ("cell", "message"),
    [("inf", "infinite"), ("-Infinity", "infinite"), ("1e999", "infinite"), ("1O", "'1O' is not a number")],
)
def test_unusable_number_is_named(read, cell, message):
    with pytest.raises(InputError, match=f"Row 4, column 'x': .*{message}"):
        read(labelled([1, 2, cell, 4]))


@pytest.mark.parametrize("values", [["9" * 400, 1, 2], [1, "", "9" * 400]])
def test_whole_number_beyond_a_double_is_refused(read, values):
    with pytest.raises(InputError, match="infinite"):
        read(labelled(values))


def test_unknown_missing_marker_is_not_a_category(read):
    with pytest.raises(InputError, match=r"Row 22 \(and 4 more rows\).*'unk' is not a number"):
        read(labelled([*range(20), *["unk"] * 5]))


def test_codes_may_mix_numbers_and_words(read):
    column = read(labelled([2, "4.0", "more", 4, "more", 2])).features["x"]
    assert column.tolist() == ["2", "4", "more", "4", "more", "2"]


def test_merged_letter_case_is_reported(read):
    assert "letter case are one value, in 'x'" in read(labelled(["Aa", "aa", "b", "b"])).notes[-1]


def test_times_are_fractions_of_a_day(read):
    data = read(labelled(["1900-01-01 06:00", "1900-01-02T13:00:00+01:00", ""]))
    np.testing.assert_array_equal(data.features["x"], [2.25, 3.5, np.nan])


def test_date_that_could_be_either_is_refused(read):
    with pytest.raises(InputError, match="'01/02/2024' either the day or the month"):
        read(labelled(["01/01/2024", "01/02/2024", "03/04/2024"]))
