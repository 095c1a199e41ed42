"""The output folder. Files appear whole or not at all, and only ours are ever replaced."""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import filelock

from pbverify.errors import InputError
from pbverify.results.run import SCHEMA, Run, read_run

RESULTS, PAGE = "results.json", "index.html"
PAGE_MARK = b'<meta name="generator" content="pbverify">'
#: How our results begin, so that even a damaged file is recognised as ours.
RESULTS_MARK = re.compile(rb'\{"schema":%d,"command":"\w+","partial":\w+,"pending":' % SCHEMA)
#: The digests of the exported files, which have no mark of their own.
MANIFEST = ".pbverify-files"
WORK, LOCK = ".pbverify-work", "lock"
#: Where an interrupted run reports, if a finished one already has the folder.
PARTIAL = "partial"


def require_writable(folder: Path) -> None:
    """Raise the OSError that writing in this folder, or making it, would. Nothing is left behind."""
    nearest = next(path for path in (folder, *folder.parents) if path.is_symlink() or path.exists())
    with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
        file.write(b"\0")


class OutputFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def reserve(self, names: Iterable[str] = (RESULTS, PAGE)) -> None:
        """Fail now, rather than after the work, if these files could not be written."""
        try:
            require_writable(self.path)
            present = (name for name in names if os.path.lexists(self.path / name))
            foreign = [name for name in present if not self._is_ours(name)]
        except OSError as error:
            message = f"Cannot write to {self.path}: {error.strerror}. Choose another --out."
            raise InputError(message) from error
        if foreign:
            raise InputError(
                f"{self.path / foreign[0]} is not a file that this pbverify wrote, so it will not be overwritten. "
                "Move it, or choose another --out."
            )

    def _saved_run(self) -> Run | None:
        with contextlib.suppress(InputError):
            run = read_run(self.path / RESULTS)
            return run if "pbverify" in run.versions else None
        return None

    def _manifest(self) -> set[str]:
        path = self.path / MANIFEST
        return set(path.read_text(encoding="utf-8").split()) if path.is_file() else set()

    def _is_ours(self, name: str) -> bool:
        content = (self.path / name).read_bytes()
        if name == RESULTS:
            return RESULTS_MARK.match(content) is not None or self._saved_run() is not None
        return PAGE_MARK in content if name == PAGE else _digest(content) in self._manifest()

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write every file in full before any takes its place, so that a full disk damages nothing."""
        self.reserve(files)
        self.path.mkdir(parents=True, exist_ok=True)
        if digests := {_digest(content) for name, content in files.items() if name not in (RESULTS, PAGE)}:
            files = {MANIFEST: "\n".join(sorted(digests | self._manifest())).encode(), **files}
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".pbverify-") as scratch:
            staged = {name: Path(scratch, str(index)) for index, name in enumerate(files)}
            for name, path in staged.items():
                with path.open("wb") as file:
                    file.write(files[name])
                    file.flush()
                    os.fsync(file.fileno())
            for name, path in staged.items():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(self.path / name)

    def for_partial(self) -> "OutputFolder":
        earlier = self._saved_run()
        return OutputFolder(self.path / PARTIAL) if earlier is not None and not earlier.partial else self

    def work(self, fingerprint: str) -> Path:
        return self.path / WORK / fingerprint

    @contextlib.contextmanager
    def working(self, fingerprint: str) -> Iterator[Path]:
        """The place for a run's saved work. No other run may use the folder meanwhile."""
        work = self.work(fingerprint)
        made = [folder for folder in (work, *work.parents) if not folder.exists()]
        work.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / WORK / LOCK, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            message = f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            raise InputError(message) from None
        try:
            yield work
        finally:
            with contextlib.suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()
            with contextlib.suppress(OSError):  # A run that saved nothing leaves nothing.
                for folder in made:
                    folder.rmdir()

    def tidy(self, fingerprint: str) -> None:
        """Remove a finished run's saved work, and the partial report that it supersedes."""
        shutil.rmtree(self.work(fingerprint), ignore_errors=True)
        partial = OutputFolder(self.path / PARTIAL)
        run = partial._saved_run()
        if run is not None and run.partial:
            for name in (PAGE, RESULTS):
                if (partial.path / name).is_file() and partial._is_ours(name):
                    (partial.path / name).unlink()
        for folder in (self.path / WORK, partial.path):
            with contextlib.suppress(OSError):
                folder.rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
