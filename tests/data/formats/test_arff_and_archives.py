import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import duckdb
import openpyxl
import pytest

from pbverify.data import MAX_ROWS, read_dataset
from pbverify.errors import InputError

CSV = 'dose (mg),site,seen,ill\n0.5,"Lyon, Rhône",2024-01-31,no\n,Nice,2024-02-01,yes\n0,l\'Isle,2024-02-02,no\n'
HEADER = """% A trial
@RELATION 'a trial'

@attribute 'dose (mg)' NUMERIC
@Attribute\tsite string
@attribute seen date "yyyy-MM-dd"
@attribute ill{no, yes}
@DATA
"""
ARFF = (
    HEADER
    + "0.5, 'Lyon, Rhône',\"2024-01-31\",no\n% A remark\n?,Nice,2024-02-01,yes\n0,'l\\'Isle',2024-02-02,no\n"
)
SPARSE = (
    HEADER
    + "{0 0.5, 1 'Lyon, Rhône', 2 2024-01-31}\n{0 ?,1 Nice,2 2024-02-01,3 yes}\n{1 \"l'Isle\",2 2024-02-02}"
)


def zipped(content, **others):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in {
            "folder/data": content,
            "__MACOSX/._data": "x",
            "README.txt": "x",
            **others,
        }.items():
            archive.writestr(name, member)
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tape:
        (member := tarfile.TarInfo("../data.csv")).size = len(content)
        tape.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        ARFF,
        SPARSE,
        ARFF.replace("\n", "\r\n"),
        CSV.replace("dose (mg),site,seen,ill", "'dose (mg)','site','seen','ill'"),
        "'dose (mg)','site','seen','ill'\n'0.5','Lyon, Rhône',2024-01-31,'no'\n"
        "'?','Nice',2024-02-01,'yes'\n0,'l''Isle',2024-02-02,'no'\n",
    ],
)
def test_arff_and_single_quotes_give_what_the_plain_file_does(read, text):
    data, plain = read(text, label="ill"), read(CSV)
    assert (data.digest, data.classes, list(data.features)) == (
        plain.digest,
        plain.classes,
        list(plain.features),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,2\n", "Row 9 has 2 cells for 4 attributes"),
        (HEADER + "{9 1}\n", "Row 9: '9 1' is not an index below 4"),
        (HEADER, "no data under @data"),
        (HEADER.replace("@DATA", ""), "a line @data"),
        (HEADER.replace("string", "relational"), "Row 5 is not a name and a"),
    ],
)
def test_faulty_arff(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped, tarred])
def test_every_format_may_be_compressed(read, tmp_path, pack):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 0], [2, 1]):
        book.active.append(row)
    book.save(tmp_path / "xlsx")
    duckdb.sql("SELECT i, i % 2 AS y FROM range(4) AS t(i)").write_parquet(str(tmp_path / "parquet"))
    for name, text in {"csv": CSV, "arff": ARFF, "libsvm": "1 1:2\n-1 2:3\n"}.items():
        (tmp_path / name).write_text(text, encoding="utf-16")
    for path in (tmp_path / name for name in ("xlsx", "parquet", "csv", "arff", "libsvm")):
        data = read(pack(path.read_bytes()))
        assert data.digest == read_dataset(path).digest
        assert data.notes[0].startswith("Unpacked")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (zipped(CSV, test=CSV), "2 files: 'folder/data', 'test'"),
        (zipped(zipped(zipped(zipped(CSV)))), "more than 3 times"),
        (gzip.compress(b"1\n" * 2 * MAX_ROWS, 1), "rows are more than the limit"),
        (b"\x28\xb5\x2f\xfd...", "zstd"),
    ],
    ids=["cut short", "two files", "nested", "too long", "zstd"],
)
def test_unusable_archive(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
