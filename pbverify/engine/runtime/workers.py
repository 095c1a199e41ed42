"""The back end of worker processes. A claim that hangs, exits or crashes there costs only its own result."""

import contextlib
import io
import mmap
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import cloudpickle
import loky.backend

from pbverify.claims.claim import Callback, Claim
from pbverify.engine import evaluation
from pbverify.engine.runtime import user_code
from pbverify.engine.runtime.backends import Backend, process_settings, run_task
from pbverify.errors import InputError
from pbverify.sampling.sources import Source
from pbverify.spaces.choices import Choices
from pbverify.spaces.domain import Domain

#: One call of a claim may take this many seconds, and ten times less than its `costly` factor times as many.
PATIENCE = 60
#: Seconds between looks at a worker that has not answered.
POLL = 0.25


def can_fork() -> bool:
    """A fork takes milliseconds, where a new interpreter takes seconds, but it is unsafe once threads have started."""
    jax_has_started = getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None)
    return sys.platform == "linux" and threading.active_count() == 1 and not jax_has_started


class _Packer(user_code.Pickler):
    """Claims and sources are sent once, and stay in the worker with all that they have cached."""

    def __init__(
        self, file: io.BytesIO, worker: "_Worker", parcels: list[tuple[int, bytes]], root: object
    ) -> None:
        super().__init__(file)
        self.worker, self.parcels, self.root = worker, parcels, root

    def persistent_id(self, value: object) -> int | None:
        if (
            not isinstance(value, Claim | Callback | Domain | Source)
            or value is self.root
            or id(value) in self.worker.packing
        ):
            return None
        if id(value) not in self.worker.held:
            self.worker.packing.add(id(value))
            self.parcels.append((id(value), self.worker.pack(value, self.parcels)))
            self.worker.packing.remove(id(value))
            self.worker.held[id(value)] = value
        return id(value)


def _parts(claim: Claim) -> Iterator[object]:
    """What a forked worker need not be sent. Choices are known by their identity, so listed sources are among it."""
    lists = [space.values for space in claim.domain.spaces.values() if isinstance(space, Choices)]
    yield from filter(None, (claim, claim.sides, claim.given, claim.domain, getattr(claim, "sampler", None)))
    yield from (each for values in lists for each in values if isinstance(each, Source))


def _pulse(path: str) -> memoryview:
    """Two integers that every process which opens the file shares: see `evaluation.Watch`."""
    with Path(path).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


def _serve(connection: Any, pulse: str, parent: int, held: dict[int, Any]) -> None:
    """A worker's life. `held` starts with whatever it has inherited."""

    def unpack(packed: bytes) -> Any:
        unpickler = type("Unpacker", (pickle.Unpickler,), {"persistent_load": staticmethod(held.__getitem__)})
        return unpickler(io.BytesIO(packed)).load()

    def leave_with_the_parent() -> None:
        while os.getppid() == parent:
            time.sleep(POLL)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Each worker has a core, so JAX's own threads would only contend.
    os.environ.setdefault("PJRT_NPROC", "1")
    threading.Thread(target=leave_with_the_parent, daemon=True).start()
    watch = evaluation.WATCH = evaluation.Watch(_pulse(pulse))
    with process_settings(), contextlib.suppress(EOFError):
        while True:
            parcels, task, lost = connection.recv()
            try:
                for key, packed in parcels:
                    held[key] = unpack(packed)
                watch.keys = {id(value.sides): key for key, value in held.items() if isinstance(value, Claim)}
                watch.lost = {watch.keys[id(held[key].sides)]: why for key, why in lost.items()}
                answer = (True, run_task(unpack(task), threading.Event()))
            except BaseException as error:
                answer = (False, error)
            sys.stdout.flush()
            connection.send_bytes(cloudpickle.dumps(answer))


class _Worker:
    def __init__(self, context: Any, inherited: dict[int, Any]) -> None:
        self.held, self.packing = dict(inherited), set[int]()
        with tempfile.NamedTemporaryFile(prefix="pbverify-", delete=False) as file:
            file.write(bytes(16))
        self.pulse_path, self.pulse = file.name, _pulse(file.name)
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, file.name, os.getpid(), inherited))
        self.process.start()
        theirs.close()

    def pack(self, value: object, parcels: list[tuple[int, bytes]]) -> bytes:
        _Packer(file := io.BytesIO(), self, parcels, value).dump(value)
        return file.getvalue()

    def answer(self) -> tuple[bool, Any] | str:
        """Whether the task returned, and its value or exception; or else what became of the worker."""
        calls, since = -1, 0.0
        with contextlib.suppress(EOFError, OSError):
            while not self.connection.poll(POLL) and self.process.is_alive():
                limit = PATIENCE * max(getattr(self.culprit, "cost", 1) / 10, 1)
                if self.pulse[0] != calls or not self.pulse[1]:
                    calls, since = self.pulse[0], time.monotonic()
                elif time.monotonic() - since > limit:
                    return f"One call did not return within {limit:,.0f} s. If it is only slow, mark it with pv.costly"
            if self.connection.poll():
                return pickle.loads(self.connection.recv_bytes())
        self.process.join()
        if (status := self.process.exitcode) >= 0:
            return f"It ended its process, with status {status}"
        cause = "was killed, most likely for want of memory" if -status == signal.SIGKILL else "crashed"
        return f"Its process {cause} ({signal.Signals(-status).name})"

    @property
    def culprit(self) -> Any:
        return self.held.get(self.pulse[1])

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            if self.process.is_alive():
                os.kill(self.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self.process.join()
        with contextlib.suppress(OSError):
            Path(self.pulse_path).unlink()


class _Pool:
    def __init__(self, size: int, known: Iterable[object]) -> None:
        self.lost: dict[Callback, str] = {}
        self.idle, self.workers, self.is_closed = queue.SimpleQueue[_Worker](), list[_Worker](), False
        self.starting = threading.Lock()
        inherited = {id(part): part for part in known} if can_fork() else None
        sys.stdout.flush()
        sys.stderr.flush()
        for _ in range(size):
            self.idle.put(self._start(inherited))

    def _start(self, inherited: dict[int, Any] | None = None) -> _Worker:
        # Unlike multiprocessing's, loky's new interpreters do not run the user's main script again.
        context = (
            loky.backend.get_context("loky") if inherited is None else multiprocessing.get_context("fork")
        )
        with self.starting:
            if self.is_closed:
                raise evaluation.Abandoned
            self.workers.append(_Worker(context, inherited or {}))
            return self.workers[-1]

    def run(self, task: Callable[[], Any], *, again: bool = True) -> Any:
        worker = self.idle.get()
        try:
            before, parcels = dict(worker.held), list[tuple[int, bytes]]()
            try:
                packed = worker.pack(task, parcels)
            except Exception:  # What cannot be sent runs here, without that protection.
                worker.held, worker.packing = before, set()
                return run_task(task, threading.Event())
            claims = {key: each for key, each in worker.held.items() if isinstance(each, Claim)}
            lost = {key: self.lost[each.sides] for key, each in claims.items() if each.sides in self.lost}
            with contextlib.suppress(OSError):
                worker.connection.send((parcels, packed, lost))
            if isinstance(answer := worker.answer(), str):
                worker.kill()
                culprit, worker = worker.culprit, self._start()
        finally:
            self.idle.put(worker)
        if not isinstance(answer, str):
            if answer[0]:
                return answer[1]
            raise answer[1]
        if culprit:
            self.lost.setdefault(culprit.sides, answer)
        elif not again:
            raise InputError(f"A worker was lost twice. {answer}. Run the command again to resume.")
        # The task runs again, and now every call of the culprit is an error.
        return self.run(task, again=bool(culprit))

    def close(self) -> None:
        with self.starting:
            self.is_closed = True
        for worker in self.workers:
            worker.kill()


@contextlib.contextmanager
def processes(size: int, claims: Iterable[Claim], sources: Iterable[Source] = ()) -> Iterator[Backend]:
    pool = _Pool(size, chain(sources, *map(_parts, claims)))
    lanes = ThreadPoolExecutor(size, thread_name_prefix="pbverify")
    try:
        yield Backend(lambda task: lanes.submit(pool.run, task), size, is_isolated=True, lost=pool.lost)
    finally:
        pool.close()
        lanes.shutdown(cancel_futures=True, wait=sys.exception() is None)
