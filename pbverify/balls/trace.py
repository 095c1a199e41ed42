"""One run in balls: its precision, its cost, and whatever in it was not rigorous."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import flint

#: The precision of a float32. Doubles that lie outside a run this rough cannot be explained by rounding.
ROUGH = 24

#: Arb's precision is global to the process, so one run goes on at a time.
_LOCK = threading.RLock()


class TooCostly(BaseException):
    """The run passed its limit of operations. No ``except Exception`` in a claim may swallow it."""


@dataclass
class Trace:
    precision: int
    limit: float
    #: Whether calls that have no ball form get wrong results on purpose, to find what depends on them.
    distorts: bool = False
    #: Whether x/0 is NaN, for the same purpose.
    refuses_poles: bool = False

    operations: float = 0
    is_spent: bool = False
    #: Calls that were made in doubles: those of unknown accuracy, and our own, whose accuracy is stated.
    opaque: list[str] = field(default_factory=list)
    vouched: list[str] = field(default_factory=list)
    #: Two overlapping balls were taken to be equal: in a comparison, or only to put them in order.
    guessed: bool = False
    tied: bool = False
    #: The largest radius, relative to 1 or to the numbers, at which a comparison was guessed.
    widest_guess: float = 0.0
    divided_by_zero: bool = False
    #: A ball was rounded into text, which is harmless unless text is read as a number afterwards.
    formatted: bool = False
    #: In a rough run: a number left the range of a double, or of a 64-bit integer.
    out_of_range: bool = False

    def charge(self, operations: float) -> None:
        self.operations += operations
        if self.operations > self.limit:
            self.stop()

    def foresee(self, operations: float) -> None:
        """Stop now, if this much more work would pass the limit."""
        if self.operations + operations > self.limit:
            self.stop()

    def stop(self) -> None:
        self.is_spent = True
        raise TooCostly


#: The run in progress.
now = Trace(53, float("inf"))


@contextmanager
def running(trace: Trace) -> Iterator[None]:
    global now
    with _LOCK, flint.ctx.workprec(trace.precision):
        outer, now = now, trace
        try:
            yield
        finally:
            now = outer


@contextmanager
def ordering() -> Iterator[None]:
    """Comparisons that only sort. Either order of two equal numbers is right, so a guess is just a tie."""
    guessed, now.guessed = now.guessed, False
    try:
        yield
    finally:
        now.tied |= now.guessed
        now.guessed = guessed
