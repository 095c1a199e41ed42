"""Finished tasks, saved as they come, so that a run that dies can go on where it stopped."""

import pickle
from pathlib import Path
from typing import Any


class Journal:
    """One file for each task, in a folder that belongs to one fingerprint of the code and the settings."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def record(self, task: str, value: Any) -> None:
        (self.folder / task).write_bytes(pickle.dumps(value))

    def recall(self, task: str) -> Any:
        """The saved result, or None. A pickle ends with a stop mark, so one that was cut short never loads."""
        try:
            return pickle.loads((self.folder / task).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
