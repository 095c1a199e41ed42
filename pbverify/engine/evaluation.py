"""Calling a user's code, and turning whatever goes wrong in it into a `ClaimError`."""

import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.claims.loader import describe_error
from pbverify.spaces.space import Point

T = TypeVar("T")

#: How many draws may go into finding one point that meets the precondition.
ATTEMPTS = 50
NAN = "it returned NaN"
#: Set when the run that this thread works for has been abandoned.
ABANDONED: ContextVar[Event] = ContextVar("abandoned")
#: Whether this thread's task began before JAX was imported.
WITHOUT_JAX = ContextVar("without_jax", default=False)


@dataclass
class Watch:
    """In a worker process, it shows the parent which claim is running, in case that call never returns."""

    #: Shared with the parent: a count of calls, and the parent's key for the claim, or 0 between calls.
    pulse: Any
    #: The keys, by the id of a claim's `sides`, which stays when an argument is fixed.
    keys: dict[int, int] = field(default_factory=dict)
    #: By key, what happened to the claims that have cost a worker its life.
    lost: dict[int, str] = field(default_factory=dict)

    def enter(self, claim: Claim) -> None:
        key = self.keys.get(id(claim.sides), 0)
        if key in self.lost:
            raise ClaimError(self.lost[key])
        self.pulse[0] += 1
        self.pulse[1] = key

    def leave(self) -> None:
        self.pulse[1] = 0


WATCH: Watch | None = None


class Abandoned(BaseException):
    """Unwinds a worker thread whose result is no longer wanted."""


class JaxArrived(BaseException):
    """A claim has imported JAX, which starts in single precision. Its task must begin again."""


class ClaimError(Exception):
    """The claim raised, or returned NaN or the wrong shape. Never evidence about the mathematics."""

    @property
    def may_be_rounding(self) -> bool:
        """Whether overflow, underflow or cancellation could be all that is wrong."""
        return str(self).endswith(NAN) or isinstance(self.__cause__, ArithmeticError | ValueError)


def claim_error(claim: Claim, message: str) -> ClaimError:
    """An error in what the claim returned, placed at its last line."""
    code = claim.sides.function.__code__
    line = max(line or 0 for _, _, line in code.co_lines())
    return ClaimError(f"{Path(code.co_filename).name}, line {line}: {message}")


def guarded(claim: Claim, function: Callable[..., T], *args: Any) -> T:
    """``function(*args)``, which runs some of the user's code."""
    abandoned = ABANDONED.get(None)
    if abandoned and abandoned.is_set():
        raise Abandoned
    if WATCH:
        WATCH.enter(claim)
    try:
        returned = function(*args)
    except (Exception, SystemExit) as error:
        raise ClaimError(describe_error(error, claim.sides.function.__code__.co_filename)) from error
    finally:
        if WATCH:
            WATCH.leave()
        if WITHOUT_JAX.get() and "jax" in sys.modules:
            raise JaxArrived
    return returned


def admits(claim: Claim, point: Point) -> bool:
    return claim.given is None or guarded(claim, claim.admits, point)


def admitted_point(rng: np.random.Generator, claim: Claim, fixed: Point | None = None) -> Point | None:
    """An ordinary point that agrees with `fixed` and meets the precondition, if one turns up."""
    points = (claim.domain.ordinary(rng, fixed) for _ in range(ATTEMPTS))
    return next((point for point in points if admits(claim, point)), None)


def evaluate(claim: Claim, point: Point, **supplied: Any) -> tuple[np.ndarray, np.ndarray]:
    """Both sides as float64 arrays."""
    return as_doubles(claim, returned_sides(claim, point, **supplied))


def returned_sides(claim: Claim, point: Point, **supplied: Any) -> Sequence[Any]:
    returned = guarded(claim, claim.sides, claim.arguments(point) | supplied)
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise claim_error(
            claim, f"it returned {type(returned).__name__}, where a claim returns two sides: lhs, rhs"
        )
    return returned


def as_doubles(claim: Claim, sides: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    try:
        return _doubles(sides[0]), _doubles(sides[1])
    except (TypeError, ValueError) as error:
        raise claim_error(claim, f"its sides must be real numbers or arrays of them ({error})") from None


def _doubles(side: Any) -> np.ndarray:
    array = np.asarray(side)
    if array.dtype == object:  # Python's integers and fractions can outgrow NumPy's.
        return np.vectorize(_float, otypes=[float])(array)
    return array.astype(float, casting="same_kind", copy=False)


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf
