"""Finished tasks, saved as they come, so that a run that dies can go on where it stopped."""

import pickle
import zlib
from pathlib import Path
from typing import Any


class Journal:
    """One file for each task, in a folder that belongs to one fingerprint of the code and the settings."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def record(self, task: str, value: Any) -> None:
        # Level 0 only adds a checksum, so that a file cut short or damaged is never believed.
        (self.folder / task).write_bytes(zlib.compress(pickle.dumps(value), level=0))

    def recall(self, task: str) -> Any:
        """The saved result, or None."""
        try:
            return pickle.loads(zlib.decompress((self.folder / task).read_bytes()))
        except (OSError, zlib.error):
            return None
