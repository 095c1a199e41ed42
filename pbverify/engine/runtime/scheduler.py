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
PATIENCE = 0.2


@dataclass(eq=False)
class _Lane:
    index: int
    tasks: Iterator[Callable[[], Any]]
    total: int
    started: int = 0
    running: int = 0
    delivered: int = 0
    ready: dict[int, Any] = field(default_factory=dict)


class Scheduler:
    """Sequences of tasks run side by side. Searches hold Python's lock and sampling does not, so they pair well."""

    def __init__(
        self, backend: Backend, journal: Journal | None = None, progress: Progress | None = None
    ) -> None:
        self.backend, self.journal, self.progress = backend, journal, progress
        self.lanes: list[_Lane] = []
        self.running: dict[Future[Any], tuple[_Lane, int]] = {}
        self.finished = 0

    def map(self, tasks: Iterable[Callable[[], T]], *, total: int) -> Iterator[T]:
        lane = _Lane(len(self.lanes), iter(tasks), total)
        self.lanes.append(lane)
        return self._deliver(lane)

    def _deliver(self, lane: _Lane) -> Iterator[Any]:
        while lane.delivered < lane.total:
            self._start()
            while lane.delivered not in lane.ready:
                self._collect()
                self._start()
            lane.delivered += 1
            yield lane.ready.pop(lane.delivered - 1)

    def _start(self) -> None:
        slots = self.backend.slots
        while lanes := [
            lane for lane in self.lanes if lane.started < min(lane.total, lane.delivered + LOOKAHEAD * slots)
        ]:
            # A queue keeps the workers busy, but between lanes it would let long tasks take them all.
            if len(self.running) >= slots * (2 if len(lanes) == 1 else 1):
                return
            lane = min(lanes, key=lambda lane: lane.running)
            task, position = next(lane.tasks), lane.started
            lane.started += 1
            if self.journal and (saved := self.journal.recall(f"{lane.index}-{position}")) is not None:
                self._finish(lane, position, saved)
            else:
                lane.running += 1
                self.running[self.backend.submit(task)] = (lane, position)

    def _collect(self) -> None:
        for future in wait(self.running, PATIENCE, FIRST_COMPLETED).done:
            lane, position = self.running.pop(future)
            lane.running -= 1
            value = self.backend.result(future)
            if self.journal:
                self.journal.record(f"{lane.index}-{position}", value)
            self._finish(lane, position, value)

    def _finish(self, lane: _Lane, position: int, value: Any) -> None:
        lane.ready[position] = value
        self.finished += 1
        if self.progress:
            self.progress(self.finished, sum(lane.total for lane in self.lanes))
