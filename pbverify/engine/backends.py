"""The conditions that every task runs under, and the back end of threads."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Event
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from pbverify.engine.evaluation import ABANDONED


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
def blas_libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # It brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Tasks are the parallelism. More BLAS threads would compete with them, and change the last bits of sums."""
    with blas_libraries().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Users' claims warn at the extreme points that the search seeks out.
        yield


def run_task(task: Callable[[], Any], abandoned: Event) -> Any:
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
        yield Backend(lambda task: pool.submit(run_task, task, abandoned), workers)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
