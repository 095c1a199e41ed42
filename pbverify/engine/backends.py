"""Where tasks run: on threads, or on a Dask cluster."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from threading import Event
from typing import Any

import cloudpickle
import numpy as np
from threadpoolctl import ThreadpoolController

from pbverify.engine.evaluation import ABANDONED
from pbverify.errors import InputError, missing_extra

#: Seconds to wait for a scheduler to answer, and then for its first worker.
CONNECT_TIMEOUT, WORKER_TIMEOUT = 10, 60


@dataclass(frozen=True)
class Backend:
    submit: Callable[[Callable[[], Any]], Future[Any]]
    #: How many tasks run at once.
    slots: int
    result: Callable[[Future[Any]], Any] = Future.result


@contextmanager
def numerics() -> Iterator[None]:
    """Double precision and no floating-point warnings: threads inherit neither, and a search provokes many."""
    with ExitStack() as stack:
        stack.enter_context(np.errstate(all="ignore"))
        jax: Any = sys.modules.get("jax")
        if hasattr(jax, "enable_x64"):
            stack.enter_context(jax.enable_x64(True))
        yield


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # It brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Tasks are the parallelism. More BLAS threads would compete with them, and change the last bits of sums."""
    with _libraries().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Users' claims warn at the extreme points that the search seeks out.
        yield


def _run(task: Callable[[], Any], abandoned: Event) -> Any:
    ABANDONED.set(abandoned)
    with numerics():
        return task()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(workers: int | None) -> Iterator[Backend]:
    workers, abandoned = workers or available_cores(), Event()
    pool = ThreadPoolExecutor(workers, thread_name_prefix="pbverify")
    try:
        yield Backend(lambda task: pool.submit(_run, task, abandoned), workers)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _run_shipped(payload: bytes) -> Any:
    task = cloudpickle.loads(payload)
    _libraries().limit(limits=1)
    return _run(task, Event())


def _submit_shipped(executor: Executor, task: Callable[[], Any]) -> Future[Any]:
    try:
        payload = cloudpickle.dumps(task)
    except Exception as error:
        raise InputError(
            f"A claim cannot be sent to the cluster ({error}). Run it without --dask."
        ) from error
    return executor.submit(_run_shipped, payload)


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
