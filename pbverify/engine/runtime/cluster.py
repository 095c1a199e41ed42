"""The back end of a Dask cluster."""

import io
import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from threading import Event, Lock
from typing import Any

import cloudpickle

from pbverify.engine.runtime import user_code
from pbverify.engine.runtime.backends import Backend, import_jax, run_task
from pbverify.engine.runtime.versions import versions
from pbverify.errors import InputError, missing_extra
from pbverify.numerics.blas import one_blas_thread

#: Seconds to wait for a scheduler to answer, and then for its first worker.
CONNECT_TIMEOUT, WORKER_TIMEOUT = 10, 60

#: Seconds to wait for a worker, once the last has gone.
RETURN_TIMEOUT = 15

_preparing = Lock()


def _run_shipped(payload: bytes, wanted: dict[str, str]) -> Any:
    with _preparing:
        import_jax()
        warnings.simplefilter("ignore", RuntimeWarning)
    for name, found in versions().items():
        if name != "python" and found != wanted[name]:
            raise InputError(
                f"A Dask worker has {name} {found}, where this machine has {wanted[name]}. "
                "The numbers would differ. Install the same versions on both."
            )
    with one_blas_thread():
        return run_task(cloudpickle.loads(payload), Event())


def _shipped(task: Callable[[], Any]) -> bytes:
    try:
        user_code.Pickler(file := io.BytesIO()).dump(task)
    except Exception as error:
        raise InputError(
            f"A claim cannot be sent to the cluster ({error}). Run it without --dask."
        ) from error
    return file.getvalue()


@contextmanager
def dask(address: str) -> Iterator[Backend]:
    try:
        import distributed
    except ImportError as error:
        raise missing_extra("--dask", "dask") from error

    @contextmanager
    def failures_named() -> Iterator[None]:
        closed = (distributed.client.ClosedClientError, distributed.comm.CommClosedError)
        try:
            yield
        except (CancelledError, distributed.KilledWorker, *closed) as error:
            raise InputError(
                f"The Dask cluster lost a task ({type(error).__name__}). Run the command again to resume."
            ) from error
        except ImportError as error:
            raise InputError(f"A Dask worker lacks a package: {error}. Install it there.") from error

    with ExitStack() as stack:
        # The client logs a traceback for each attempt to reach a scheduler that has gone.
        stack.enter_context(distributed.utils.silence_logging_cmgr(logging.CRITICAL))
        try:
            client = stack.enter_context(
                distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
            )
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
        except (OSError, ValueError) as error:
            raise InputError(f"There is no Dask scheduler with a worker at {address}: {error}") from error
        # Twice the threads, so that no worker idles while a result travels.
        slots = 2 * max(sum(client.nthreads().values()), 1)
        executor = client.get_executor(pure=False)

        @failures_named()
        def submit(task: Callable[[], Any]) -> Future[Any]:
            return executor.submit(_run_shipped, _shipped(task), versions())

        last_seen = time.monotonic()

        @failures_named()
        def check() -> None:
            nonlocal last_seen
            if time.monotonic() - last_seen > 1 and client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > RETURN_TIMEOUT:
                raise InputError(
                    f"The Dask cluster has had no worker for {RETURN_TIMEOUT} s. "
                    "Start one, and run the command again to resume."
                )

        yield Backend(submit, slots, failures_named()(Future.result), check)
