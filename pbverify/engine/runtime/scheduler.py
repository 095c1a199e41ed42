"""Running tasks in parallel, and handing their results back in order, so that workers change no number."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pbverify.engine.runtime.backends import Backend
from pbverify.engine.runtime.journal import Journal

T = TypeVar("T")
#: Called with the number of tasks finished, and the number known so far.
Progress = Callable[[int, int], None]

#: For each worker, this many results may wait for an earlier one. It bounds the memory.
LOOKAHEAD = 64
#: Waiting in short spells lets Ctrl-C through on every platform.
WAIT_SECONDS = 0.2


@dataclass(eq=False)
class _Sequence:
    index: int
    tasks: Iterator[Callable[[], Any]]
    total: int
    started: int = 0
    running: int = 0
    delivered: int = 0
    ready: dict[int, Any] = field(default_factory=dict)


class Scheduler:
    """Sequences of tasks run side by side."""

    def __init__(
        self, backend: Backend, journal: Journal | None = None, progress: Progress | None = None
    ) -> None:
        self.backend, self.journal, self.progress = backend, journal, progress
        self.sequences: list[_Sequence] = []
        self.running: dict[Future[Any], tuple[_Sequence, int]] = {}
        self.finished = 0

    def map(self, tasks: Iterable[Callable[[], T]], *, total: int) -> Iterator[T]:
        sequence = _Sequence(len(self.sequences), iter(tasks), total)
        self.sequences.append(sequence)
        self._report()
        self._start()  # Workers need not wait while the caller plans more.
        return self._deliver(sequence)

    def _deliver(self, sequence: _Sequence) -> Iterator[Any]:
        while sequence.delivered < sequence.total:
            self._start()
            while sequence.delivered not in sequence.ready:
                self._collect()
                self._start()
            sequence.delivered += 1
            yield sequence.ready.pop(sequence.delivered - 1)

    def _start(self) -> None:
        slots = self.backend.slots
        while sequences := [
            sequence
            for sequence in self.sequences
            if sequence.started < min(sequence.total, sequence.delivered + LOOKAHEAD * slots)
        ]:
            # A queue keeps the workers busy, but between sequences it would let long tasks take them all.
            if len(self.running) >= slots * (2 if len(sequences) == 1 else 1):
                return
            sequence = min(sequences, key=lambda sequence: sequence.running)
            task, position = next(sequence.tasks), sequence.started
            sequence.started += 1
            if self.journal and (saved := self.journal.recall(f"{sequence.index}-{position}")) is not None:
                self._finish(sequence, position, saved)
            else:
                sequence.running += 1
                self.running[self.backend.submit(task)] = (sequence, position)

    def _collect(self) -> None:
        self.backend.check()
        for future in wait(self.running, WAIT_SECONDS, FIRST_COMPLETED).done:
            sequence, position = self.running.pop(future)
            sequence.running -= 1
            value = self.backend.result(future)
            if self.journal and value is not None:
                self.journal.record(f"{sequence.index}-{position}", value)
            self._finish(sequence, position, value)

    def _finish(self, sequence: _Sequence, position: int, value: Any) -> None:
        sequence.ready[position] = value
        self.finished += 1
        self._report()

    def _report(self) -> None:
        if self.progress and any(sequence.total for sequence in self.sequences):
            self.progress(self.finished, sum(sequence.total for sequence in self.sequences))
