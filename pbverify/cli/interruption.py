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


def _is_stopping() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


class CtrlC:
    """Holds Ctrl-C back until it is `heeded`: the modules that write a report do not survive half an import."""

    pressed = listening = False

    def hold(self) -> None:
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._on_signal)

    def release(self) -> None:
        if not self.pressed and signal.getsignal(signal.SIGINT) == self._on_signal:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_signal(self, *_: object) -> None:
        self.pressed = True
        if self.listening:
            threading.Timer(SECONDS_BETWEEN_TRIES, _thread.interrupt_main).start()
            if not _is_stopping():
                raise KeyboardInterrupt

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """However the block ends, it ends in KeyboardInterrupt if Ctrl-C has been pressed."""
        self.listening = True
        try:
            if self.pressed:
                raise KeyboardInterrupt
            yield
        finally:
            self.listening = False
            self.release()
            if self.pressed and not isinstance(sys.exception(), KeyboardInterrupt):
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
