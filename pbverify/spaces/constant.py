"""A constant whose best value is sought."""

from dataclasses import dataclass

from pbverify.errors import InputError
from pbverify.spaces.interval import checked_interval
from pbverify.spaces.reals import Reals


@dataclass(frozen=True)
class Constant(Reals):
    holds_numbers = False


def constant(low: float, high: float) -> Constant:
    """A constant in this range, whose best value `sharpen` finds. `check` judges the claim at its safe end."""
    if low == high:
        raise InputError(f"A constant needs a range to be sought in, not {low} alone.")
    return Constant(checked_interval(low, high))
