"""A file of text, in whatever encoding it was saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

import chardet

from pbverify.data.limits import check_size
from pbverify.errors import InputError

# A table has too few letters to tell code pages apart: offered all of them, chardet misreads a lone é or µ.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "latin-1")
# The notes name these by the familiar encodings that extend them.
_SHOWN_AS = {"ascii": "utf-8", "utf-8-sig": "utf-8", "iso8859-1": "cp1252"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    lines: int

    @classmethod
    def inspect(cls, path: Path) -> Self:
        """Count the lines, and detect the encoding on the whole file, whose only accent may come last."""
        content = path.read_bytes()
        lines = content.count(b"\n")
        check_size(rows=lines - 1)
        encoding = chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        if encoding is None:
            raise InputError(
                "This is binary data, or UTF-16 with no byte-order mark. Save it as CSV in UTF-8."
            )
        return cls(path, encoding, lines)

    @property
    def encoding_name(self) -> str:
        return _SHOWN_AS.get(self.encoding, self.encoding)

    def open(self) -> TextIO:
        """Lines that end in a line feed, with no byte-order mark."""
        return self.path.open(encoding=self.encoding, errors="backslashreplace")
