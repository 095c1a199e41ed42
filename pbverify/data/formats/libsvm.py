"""LIBSVM's sparse text: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from pbverify.data.formats.layout import Expected
from pbverify.data.formats.text import TextFile
from pbverify.data.limits import check_size
from pbverify.data.messages import listed
from pbverify.data.table import RawTable, split_columns
from pbverify.errors import InputError

_ROW_START = re.compile(r"[-+.\de]+\s+(qid|\d+):[^\s,;:]+(\s+\d+:|$)")
_SAMPLE_LINES = 40


def recognises(text: TextFile) -> bool:
    # A row of zeros is written as a label alone, which shows nothing about the format.
    lines = [line for _, line in islice(_lines(text), _SAMPLE_LINES) if len(line.split(maxsplit=1)) > 1]
    return 2 * sum(bool(_ROW_START.match(line)) for line in lines) > len(lines)


def read(text: TextFile, expected: Expected | None = None) -> RawTable:
    from sklearn.datasets import load_svmlight_file  # It takes a second to import.

    rows = [number for number, _ in _lines(text)]
    check_size(rows=len(rows))
    stream = _LineStream(text)
    try:
        X, y = load_svmlight_file(stream)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"Row {stream.number} is not LIBSVM ({error}): {listed([stream.line])}. "
            "Write a numeric label, then index:value pairs with increasing indices."
        ) from error
    # A few rows may all be 0 in the last columns.
    known = [int(name[1:]) for name in (expected.names if expected else ()) if re.fullmatch(r"x\d+", name)]
    X.resize(X.shape[0], max([X.shape[1], *known]))
    check_size(rows=X.shape[0], columns=X.shape[1])
    frame = pd.DataFrame(X.toarray(order="F"), index=rows, copy=False)
    features = split_columns(frame, [f"x{index + 1}" for index in range(X.shape[1])])
    label = split_columns(pd.DataFrame(y, index=rows), ["label"])
    return RawTable(label + features, ["LIBSVM text; absent entries are 0"], default_label=0)


def _lines(text: TextFile) -> Iterator[tuple[int, str]]:
    with text.open() as file:
        for number, line in enumerate(file, start=1):
            if content := line.partition("#")[0].strip():
                yield number, content


class _LineStream(io.RawIOBase):
    """Lines for scikit-learn's loader. It records the current line, which the loader's errors omit."""

    def __init__(self, text: TextFile) -> None:
        self.lines, self.number, self.line = _lines(text), 0, ""

    def __next__(self) -> bytes:
        self.number, self.line = next(self.lines)
        return self.line.encode()
