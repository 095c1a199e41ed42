import pytest

from pbverify.errors import InputError


def test_first_row_of_letters_is_data(read):
    data = read("p,x,s\ne,x,y\ne,b,s\np,x,y\ne,b,s\np,b,y\n", label=1)
    assert data.y.tolist() == [1, -1, -1, 1, -1, 1]
    assert list(data.features) == ["column 2", "column 3"]


def test_header_over_letters_is_found(read):
    data = read("cap,stem,kind\nx,s,p\nx,y,e\nb,s,e\nx,y,p\n")
    assert (list(data.features), data.label, len(data.y)) == (["cap", "stem"], "kind", 4)


@pytest.mark.parametrize("header", ["2019,2020,2021,2022,2023,up", "400.5,402,407,411,430,up", "0,1,2,3,4,5"])
def test_numbers_can_be_headings(read, header):
    data = read(header + "\n" + "1,5,2,0,3,a\n3,4,9,1,1,b\n" * 2)
    assert [*data.features, data.label] == header.split(",")


@pytest.mark.parametrize("first", ["1,2,3,a", ",,,a", "?,NA,7,b"])
def test_odd_first_row_is_kept(read, first):
    assert len(read(f"{first}\n0,5,2,a\n0,4,9,b\n0,2,7,a\n0,1,6,b\n").y) == 5


def test_undecidable_first_row_is_refused(read):
    with pytest.raises(InputError, match="Row 1 could be a header or data"):
        read("abc,yes\n1,no\n2,yes\n3,no\n4,yes\n")


def test_repeated_and_blank_headings_become_unique(read):
    assert list(read("a,a,,y\n1,2,3,0\n4,5,6,1\n").features) == ["a", "a (2)", "column 3"]


def test_unnamed_measurements_are_not_row_names(read):
    assert read(",b,y\n0.5,2,0\n1.5,5,1\n").features.shape == (2, 2)


def test_notes_say_all_that_was_skipped(read):
    assert read("Trial 7\n\nx;y\nkg;\n0,5;a\n\n?;b\n".encode("utf-16")).notes == (
        "Text in utf-16, separated by semicolons",
        "Header in row 3",
        "Skipped row 1, above the data: 'Trial 7'",
        "Skipped row 4, above the data: 'kg'",
        "Decimal commas",
        "Skipped 1 empty row",
        "2 rows; label 'y': 1 of 'b' (+1), 1 of 'a' (−1)",
        "1 numeric feature, 0 of text",
        "1 missing value, in 'x'",
    )


def test_mark_that_could_be_either_is_refused(read):
    with pytest.raises(
        InputError, match=r"Row 3, column 1: '1.234' could have a decimal mark or a thousands"
    ):
        read("x;y\n987;a\n1.234;b\n")


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("x;y\n1,234;a\n5,678;b\n", 1.234),
        ("x\ty\n1.234\ta\n5.678\tb\n", 1.234),
        ('x,y\n"1,234",a\n9,b\n', 1234),
    ],
)
def test_likely_mark_is_taken_and_said(read, content, value):
    data = read(content)
    assert data.features["x"][0] == value
    assert any(f"in row 2 as {value}" in note for note in data.notes)
