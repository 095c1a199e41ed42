"""The exceptions that reach users."""

from pathlib import Path


class InputError(ValueError):
    """Bad usage or bad input. The message names the cause; the command prints it and exits with 2."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, once a partial report has been written to `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"A partial report is in {folder}.")
        self.folder = folder


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(f'{feature} needs an extra. In a clone of pbverify, run: pip install ".[{extra}]"')
