"""The back end of a Dask cluster."""

import importlib
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event, Lock
from typing import Any

import cloudpickle

from pbverify.engine.backends import Backend, blas_libraries, run_task
from pbverify.engine.versions import versions
from pbverify.errors import InputError, missing_extra

#: Seconds to wait for a scheduler to answer, and then for its first worker.
CONNECT_TIMEOUT, WORKER_TIMEOUT = 10, 60

_preparing = Lock()


def _run_shipped(payload: bytes, wanted: dict[str, str]) -> Any:
    with _preparing:
        # Threads that are the first to import JAX at the same moment can see it half loaded.
        importlib.import_module("pbverify.theory.divergences")
        blas_libraries().limit(limits=1)
        warnings.simplefilter("ignore", RuntimeWarning)
    for name, found in versions().items():
        if name != "python" and found != wanted[name]:
            raise InputError(
                f"A Dask worker has {name} {found}, where this machine has {wanted[name]}. "
                "The numbers would differ. Install the same versions on both."
            )
    try:
        task = cloudpickle.loads(payload)
    except ImportError as error:
        raise InputError(f"A Dask worker cannot load a claim: {error}. Install it on the workers.") from None
    return run_task(task, Event())


def _submit_shipped(executor: Executor, task: Callable[[], Any]) -> Future[Any]:
    try:
        payload = cloudpickle.dumps(task)
    except Exception as error:
        raise InputError(
            f"A claim cannot be sent to the cluster ({error}). Run it without --dask."
        ) from error
    return executor.submit(_run_shipped, payload, versions())


@contextmanager
def dask(address: str) -> Iterator[Backend]:
    try:
        import distributed
    except ImportError as error:
        raise missing_extra("--dask", "dask") from error

    def result(future: Future[Any]) -> Any:
        try:
            return future.result()
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise InputError(
                f"The Dask cluster lost a task ({error!r}). Run the command again to resume."
            ) from error
        except ImportError as error:
            raise InputError(f"A Dask worker lacks a package: {error}. Install pbverify there.") from error

    with ExitStack() as stack:
        try:
            client = stack.enter_context(
                distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
            )
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
        except (OSError, ValueError) as error:
            raise InputError(f"There is no Dask scheduler with a worker at {address}: {error}") from error
        # Twice the threads, so that no worker idles while a result travels.
        slots = 2 * max(sum(client.nthreads().values()), 1)
        yield Backend(partial(_submit_shipped, client.get_executor(pure=False)), slots, result)
