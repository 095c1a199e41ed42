import dataclasses
import functools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from flint import arb, fmpq
from scipy import integrate, optimize

import pbverify as pv
from pbverify.balls import arithmetic, trace

TENTH, TABLE = 0.1, {"weights": [0.1, 0.2]}


@functools.cache
def harmonic(n):
    return harmonic(n - 1) + 1 / n if n else 0


class Pair(NamedTuple):
    first: float
    second: float = 0.2

    def total(self):
        return self.first + self.second


@dataclasses.dataclass(frozen=True)
class Base:
    x: float

    @functools.cached_property
    def tripled(self):
        return 3 * self.x

    def value(self):
        return self.tripled / 10


class Derived(Base):
    def value(self):
        return super().value() * math.sqrt(100)


def with_default(x=0.1, *, y=0.2):
    return x + y


def imports_inside():
    from math import fsum

    import numpy

    return fsum(numpy.array([0.1, 0.2]))


INSTANCE, BOUND = Derived(0.1), functools.partial(with_default, y=0.2)


@pytest.mark.parametrize(
    "function",
    [
        lambda: TENTH + 0.2,
        lambda: sum(TABLE["weights"]),
        lambda: harmonic(5) - harmonic(3) - 0.15,
        lambda: Pair(0.1).total(),
        lambda: Derived(TENTH).value(),
        lambda: INSTANCE.value() if isinstance(INSTANCE, Base) else 0,
        lambda: BOUND(),
        lambda: float(Fraction(1, 10)) + np.float64(0.2),
        lambda: len([1, 2, 3]) / np.arange(5).sum(),
        with_default,
        imports_inside,
    ],
)
def test_whatever_a_function_refers_to_is_exact(function, in_balls):
    assert INSTANCE.tripled != 0.3  # What doubles have cached is not reused.
    values, record = in_balls(function)
    assert (values, record.opaque) == ([fmpq(3, 10)], [])


def test_a_float_is_its_decimal_or_else_a_few_ulps():
    assert arithmetic.meaning(0.123456789012) == fmpq(123456789012, 10**12)
    assert arithmetic.meaning(2 / 3).contains(arb(fmpq(2, 3)).mid())
    assert arithmetic.meaning(2 / 3).rad() < 1e-14


def test_integers_do_not_wrap_and_still_index(in_balls):
    values, _ = in_balls(lambda n: (np.prod(np.arange(1, n + 1)), np.arange(9.0)[2 ** np.arange(3)]), 30)
    assert values == [math.factorial(30), 1, 2, 4]


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda x: integrate.quad(lambda t: t * x, 0, 1)[0] * 2, "quad"),
        (lambda x: optimize.minimize_scalar(lambda t: (t - x) ** 2).x, "minimize_scalar"),
        (lambda x: np.roots([1, -x])[0], "roots"),
    ],
)
def test_a_solver_runs_in_doubles_and_is_named(function, name, in_balls):
    (value,), record = in_balls(function, 0.25)
    assert (arithmetic.double(value), record.opaque[0]) == (pytest.approx(0.25), name)


def test_a_function_that_is_handed_to_a_solver_keeps_its_keyword_defaults(in_balls):
    def area(x):
        def height(t, *, slope=2):
            return slope * t * x

        return integrate.quad(height, 0, 1)[0]

    (value,), _ = in_balls(area, 0.25)
    assert arithmetic.double(value) == pytest.approx(0.25)


def test_a_vector_norm_over_two_axes_is_not_a_matrix_norm(in_balls):
    (value,), _ = in_balls(lambda: np.linalg.vector_norm(np.diag([3.0, 4.0]), axis=(0, 1)))
    assert arithmetic.double(value) == pytest.approx(5)


def test_a_comparison_of_overlapping_balls_is_a_guess_but_their_maximum_is_not(in_balls):
    assert in_balls(lambda x: np.exp(np.log(x)) < x, 0.3)[1].guessed
    assert not in_balls(lambda x: max(np.exp(np.log(x)), x), 0.3)[1].guessed


def test_no_handler_in_a_claim_swallows_the_limit_on_work(in_balls):
    def endless():
        try:
            return np.exp(np.zeros(10**9))
        except Exception:
            return 0

    with pytest.raises(trace.TooCostly):
        in_balls(endless)


def test_a_source_s_weights_sum_to_one_exactly(in_balls):
    thirds, rare = pv.finite_source([0, 1, 2]), pv.finite_source([0, 1], [1e-17, 1 - 1e-17])
    assert in_balls(lambda: (thirds.centre, rare.weights.sum(), rare.weights[0]))[0] == [
        1,
        1,
        fmpq(1, 10**17),
    ]
