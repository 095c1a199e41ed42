"""A file of text, in whatever encoding it was saved."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

import charset_normalizer

from pbverify.data.limits import check_size
from pbverify.errors import InputError

# The first that fits is taken. A table of numbers has too few letters for the detector's own ranking,
# which reads valid UTF-8 as Windows-1252, and a lone é as Japanese.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "latin_1"]
_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    lines: int

    @classmethod
    def inspect(cls, path: Path) -> Self:
        """Count the lines, and take the encoding from the first block that is not plain ASCII."""
        lines, sample = 0, b""
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES) + file.readline():
                lines += block.count(b"\n")
                sample = block if sample.isascii() else sample
        check_size(rows=lines - 1)
        sample += bytes(-len(sample) % 4)  # A block may end inside a wide line feed.
        matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
        fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
        text = cls(path, min(fitting, key=_ENCODINGS.index), lines)
        with text.open() as file:
            if "\0" in file.readline(_BLOCK_BYTES):
                raise InputError(
                    "This is binary data, or UTF-16 with no byte-order mark. Save it as CSV in UTF-8."
                )
        return text

    def open(self) -> TextIO:
        """Lines that end in a line feed, with no byte-order mark."""
        encoding = "utf_8_sig" if self.encoding == "utf_8" else self.encoding
        return self.path.open(encoding=encoding, errors="backslashreplace")
