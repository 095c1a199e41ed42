import numpy as np
import pytest

from pbverify.balls import trace
from pbverify.balls.arrays import objects
from pbverify.balls.lifting import Lifter
from pbverify.balls.numbers import value_of


@pytest.fixture
def in_balls():
    """The values that a function returns in balls, flattened, and the trace of the run."""

    def run(function, *arguments, precision=256):
        with np.errstate(all="ignore"), trace.running(record := trace.Trace(precision, 1e7)):
            lifter = Lifter(function)
            returned = lifter.lift(function)(*lifter.lift(arguments))
            parts = returned if isinstance(returned, tuple) else (returned,)
            return [value_of(x) for part in parts for x in objects(part).flat], record

    return run
