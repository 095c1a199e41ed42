import pytest

from pbverify.errors import InputError

ROWS = [f"{row}.5,{row % 7},{'ab'[row % 2]}\n" for row in range(40_000)]


def with_row(number, line, rows=10):
    lines = ["x,z,y\n", *ROWS[:rows]]
    lines[number - 1] = line + "\n"
    return "".join(lines)


@pytest.mark.parametrize(("line", "cells"), [("1,a", 2), ("1,2,3,a", 4), ("1", 1)])
@pytest.mark.parametrize(("number", "rows"), [(2, 10), (11, 10), (5000, 6000)])
def test_ragged_row_is_named(read, line, cells, number, rows):
    with pytest.raises(InputError, match=f"Row {number} has {cells} cells? where the others have 3"):
        read(with_row(number, line, rows))


@pytest.mark.parametrize("first", ["1,a", "1,2,3,a", "7", "x,z"])
def test_ragged_first_row_is_not_taken_for_a_title(read, first):
    with pytest.raises(InputError, match="Row 1 has"):
        read(with_row(1, first))


@pytest.mark.parametrize("later", ["", '1,"2,a\n'])
def test_stray_quote_swallows_no_rows(read, later):
    with pytest.raises(InputError, match="Row 4 has a quotation that is not closed"):
        read(with_row(4, '1,"2,a') + later)


def test_rows_joined_by_two_quotes_are_reported(read):
    assert "A quoted cell spans lines in 1 row, from row 3" in read('x,z,y\n1,p,a\n2,",b\n3,",b\n').notes


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    with pytest.raises(InputError, match="Row 6, column 'x'"):
        read('Title\nx,z,y\n1,"two\nlines",a\n\n2,c,b\ninf,c,a\n')


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accent_far_down_a_file(read, encoding):
    data = read(("x,z,y\n" + "".join(ROWS) + "1,2,é\n").encode(encoding), positive="É")
    assert (data.classes, len(data.y)) == (("not é", "é"), 40_001)


@pytest.mark.parametrize("word", ["−", "µm", "°C", "€", "да", "陽性", "✅"])
def test_valid_utf8_is_read_as_such(read, word):
    assert "utf-8" in read(f'"x";"y"\n"1";"{word}8"\n"2";"no"\n').notes[0]


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp932"])
def test_other_code_pages_keep_their_classes_apart(read, encoding):
    yes, no = {"cp1250": ("ťuk", "žena"), "cp1251": ("да", "нет"), "cp932": ("はい", "いいえ")}[encoding]
    y = read(f"x,y\n1,{yes}\n2,{no}\n3,{yes}\n".encode(encoding)).y
    assert y[0] == y[2] == -y[1]


@pytest.mark.parametrize(
    ("content", "separator"),
    [
        ("full name\tclass\n" + "Lee, Ann\tno\nDíaz, José\tyes\n" * 4, "tabs"),
        ("dose;site;class\n" + "13,53;New York;no\n7,04;São Paulo;yes\n" * 4, "semicolons"),
        ("Trial of May, final\n" + "0,38;0\n8,01;1\n" * 4, "semicolons"),
        ("Lee, Ann|no\nDíaz, José|yes\n" * 4, "pipes"),
        ("  15,09    0\n   5,28    1\n" * 4, "spaces"),
        ("7.64, 2023-01-27 10:32, no\n4.51, 2023-01-13 10:36, yes\n" * 4, "commas"),
        ("x,y\n" + "a,no\nb,yes\n" * 20 + "c\0,no\n", "commas"),
    ],
)
def test_separators_inside_cells_do_not_mislead(read, content, separator):
    assert read(content).notes[0] == f"Text in utf-8, separated by {separator}"


@pytest.mark.parametrize("word", ["µm", "£5", "œuf", "l’eau"])
def test_a_lone_word_in_windows_1252_is_read_as_such(read, word):
    data = read(f"x,y\n1,{word}\n2,no\n".encode("cp1252"), positive=word)
    assert (data.y.tolist(), data.notes[0]) == ([1, -1], "Text in cp1252, separated by commas")


def test_header_of_numpy_savetxt(read):
    assert list(read("# a,b,y\n1,2,0\n3,4,1\n").features) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (",,\n,,\n", "empty"),
        ("x,y\n", "Too few rows"),
        ("x,y\n1,a\n", "Too few rows"),
        ("y\n0\n1\n", "Only one column"),
        (bytes(range(256)), "binary"),
        ("x,y\n1,a\n2,b\n".encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        (b"PK\x03\x04 cut short", "archive or workbook is damaged"),
        (b"PAR1 cut short", "Parquet file is damaged"),
    ],
)
def test_unusable_file(read, content, message):
    with pytest.raises(InputError, match=f"data.csv: .*{message}"):
        read(content)
