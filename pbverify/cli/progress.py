"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    if console.is_terminal:
        columns = ("Judging", BarColumn(), MofNCompleteColumn(), "tasks", TimeElapsedColumn())
        bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
        task = bar.add_task("", total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            bar.start()  # Not before: its thread would keep the workers from being forked.

        try:
            yield show
        finally:
            bar.stop()
        return
    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > SECONDS_BETWEEN_LINES:
            print(f"{done} of {total} tasks done", file=sys.stderr, flush=True)
            last = time.monotonic()

    yield log
