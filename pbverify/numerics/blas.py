"""One BLAS thread while pbverify computes.

Its own tasks are the parallelism, and NumPy, SciPy and XLA each keep a pool of threads that spin while they
wait. More BLAS threads would compete with those, and would change the last bits of sums.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # It brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
