"""Making Ctrl-C dependable.

Python's own KeyboardInterrupt is lost in a garbage collector's callback, which JAX has, and libraries turn it into
other errors. So it is raised again until it arrives, though never while the partial report is being written.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

SECONDS_BETWEEN_TRIES = 0.2


def _is_handling_interrupt() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


class CtrlC:
    """Defers Ctrl-C until it is `allowed`, because an import that it cut short could leave no way to write a report."""

    was_pressed = is_allowed = False

    def defer(self) -> None:
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._on_signal)

    def restore_default(self) -> None:
        if not self.was_pressed and signal.getsignal(signal.SIGINT) == self._on_signal:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_signal(self, *_: object) -> None:
        self.was_pressed = True
        if self.is_allowed:
            threading.Timer(SECONDS_BETWEEN_TRIES, _thread.interrupt_main).start()
            if not _is_handling_interrupt():
                raise KeyboardInterrupt

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """However the block ends, it ends in KeyboardInterrupt if Ctrl-C has been pressed."""
        self.is_allowed = True
        try:
            if self.was_pressed:
                raise KeyboardInterrupt
            yield
        finally:
            self.is_allowed = False
            self.restore_default()
            if self.was_pressed and not isinstance(sys.exception(), KeyboardInterrupt):
                raise KeyboardInterrupt


ctrl_c = CtrlC()


def interruptibly(function: Callable[[], T]) -> T:
    """Call it on another thread. Signals reach the main thread only, and not inside a compiled call."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function)
    pool.shutdown(wait=False)
    while not future.done():
        wait([future], SECONDS_BETWEEN_TRIES)
    return future.result()
