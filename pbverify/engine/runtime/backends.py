"""The conditions that every task runs under, and the back end of threads."""

import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np

from pbverify.engine.evaluation import ABANDONED, WITHOUT_JAX, JaxArrived
from pbverify.numerics.blas import one_blas_thread


@dataclass(frozen=True)
class Backend:
    submit: Callable[[Callable[[], Any]], Future[Any]]
    #: How many tasks run at once.
    slots: int
    result: Callable[[Future[Any]], Any] = Future.result
    #: Called while waiting. It raises if waiting is in vain.
    check: Callable[[], None] = lambda: None
    #: Whether a claim that crashes its worker leaves this process standing.
    is_isolated: bool = False
    #: What happened to the claims that ended a worker, by their `sides`.
    lost: Mapping[Any, str] = field(default_factory=dict)


@contextmanager
def numerics() -> Iterator[None]:
    """Double precision and no floating-point warnings: threads inherit neither, and a search provokes many."""
    with ExitStack() as stack:
        stack.enter_context(np.errstate(all="ignore"))
        jax: Any = sys.modules.get("jax")
        if hasattr(jax, "enable_x64"):
            stack.enter_context(jax.enable_x64(True))
        yield


@contextmanager
def process_settings() -> Iterator[None]:
    """What is set for a whole process while it runs tasks."""
    with one_blas_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Users' claims warn at the extreme points that the search seeks out.
        yield


def import_jax() -> None:
    """Call this before tasks run side by side: threads that import JAX at the same moment see it half loaded."""
    importlib.import_module("numpyro")


def run_task(task: Callable[[], Any], abandoned: Event) -> Any:
    ABANDONED.set(abandoned)
    WITHOUT_JAX.set("jax" not in sys.modules)
    if not WITHOUT_JAX.get():
        importlib.import_module("jax")  # Another thread may be half way through it.
    with suppress(JaxArrived), numerics():
        return task()
    return run_task(task, abandoned)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(workers: int) -> Iterator[Backend]:
    abandoned = Event()
    pool = ThreadPoolExecutor(workers, thread_name_prefix="pbverify")
    try:
        yield Backend(lambda task: pool.submit(run_task, task, abandoned), workers)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
