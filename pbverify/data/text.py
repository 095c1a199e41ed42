"""A file of text, in whatever encoding it was saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

import charset_normalizer

from pbverify.errors import InputError

# Unicode, and what Windows saves in. Offered every code page, the detector reads a lone é as Urdu.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    @classmethod
    def inspect(cls, path: Path) -> Self:
        match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS).best()
        if match is None:
            raise InputError("This is not text, a workbook or Parquet. Save it as CSV in UTF-8.")
        return cls(path, match.encoding)

    def open(self) -> TextIO:
        """Lines that end in a line feed, with no byte-order mark."""
        return self.path.open(encoding="utf_8_sig" if self.encoding == "utf_8" else self.encoding)
