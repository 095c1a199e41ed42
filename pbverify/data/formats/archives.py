"""A file inside gzip, bzip2, xz, zip or tar."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pbverify.data.limits import check_size
from pbverify.data.messages import listed
from pbverify.errors import InputError

_STREAMS: dict[bytes, tuple[str, Any]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh[1-9]1AY&SY": ("bzip2", bz2.open),
    rb"\xfd7zXZ": ("xz", lzma.open),
}
_ZIP = rb"PK(\x03\x04|\x05\x06)"
_TAR = rb"(?s).{257}ustar(\x00|  \x00)"
_ZSTD = b"\x28\xb5\x2f\xfd"
#: Workbooks are zips too. Each kind has one of these members.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
#: Members that come along with data: a file manager's hidden files, and documentation.
_NOT_DATA = re.compile(
    r"(^|/)(\.[^/.][^/]*$|__MACOSX/|(readme|licen[cs]e)[^/]*$|index$)|\.(names|md|pdf|html|docx?)$",
    re.IGNORECASE,
)
#: Enough for a gzipped tar of zips. An archive can contain itself.
_MAX_LAYERS = 3
_CHUNK_BYTES = 2**22
_FAULTS = (EOFError, OSError, RuntimeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


def recognises(path: Path) -> bool:
    head = _head(path)
    if head.startswith(_ZSTD):
        raise InputError("The file is compressed with zstd. Unpack it first, or use gzip.")
    if re.match(_ZIP, head):
        with _faults_explained(), zipfile.ZipFile(path) as archive:
            return not _WORKBOOK_PARTS & set(archive.namelist())
    return any(re.match(signature, head) for signature in (*_STREAMS, _TAR))


def unpack(path: Path, folder: Path) -> tuple[Path, list[str]]:
    """The data as a plain file in `folder`, and a note on each layer. A member's own name is never a path."""
    notes = []
    for layer in range(_MAX_LAYERS):
        packed, path = path, folder / str(layer)
        with _faults_explained(), _opened(packed) as (stream, note):
            _copy(stream, path)
        notes.append(note)
        if not recognises(path):
            return path, notes
    raise InputError(f"The data is packed more than {_MAX_LAYERS} times over. Unpack it first.")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


@contextmanager
def _faults_explained() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise InputError(
            f"The archive or workbook is damaged, cut short or encrypted ({error}). Save it again."
        ) from error


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, str]]:
    head = _head(path)
    if re.match(_ZIP, head):
        with zipfile.ZipFile(path) as archive:
            name = _data_member(member.filename for member in archive.infolist() if not member.is_dir())
            check_size(size=archive.getinfo(name).file_size)
            with archive.open(name) as member:
                yield member, f"Unpacked {listed([name])} from a zip"
    elif re.match(_TAR, head):
        with tarfile.open(path) as tape:
            name = _data_member(member.name for member in tape if member.isfile())
            yield tape.extractfile(name), f"Unpacked {listed([name])} from a tar"
    else:
        kind, open_stream = next(entry for signature, entry in _STREAMS.items() if re.match(signature, head))
        with open_stream(path) as stream:
            yield stream, f"Unpacked from {kind}"


def _data_member(members: Iterable[str]) -> str:
    names = [name for name in members if not _NOT_DATA.search(name)]
    if not names:
        raise InputError("The archive holds no data file.")
    if len(names) > 1:
        raise InputError(f"The archive holds {len(names):,} files: {listed(names)}. Unpack the one to read.")
    return names[0]


def _copy(stream: IO[bytes], target: Path) -> None:
    """Stop at the limits, which a small archive can pass a thousand times over."""
    lines = 0
    with target.open("wb") as file:
        while chunk := stream.read(_CHUNK_BYTES):
            lines += 0 if b"\0" in chunk else chunk.count(b"\n")
            check_size(rows=lines - 1, size=file.tell() + len(chunk))
            file.write(chunk)
