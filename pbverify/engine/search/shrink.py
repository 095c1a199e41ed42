"""Making a point as small and as round as it can be while it still shows the same thing."""

import math
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import takewhile

import numpy as np

from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

DIGITS = (1, 2, 3, 4, 6, 9, 12)


def _complexity(number: float) -> tuple[int, float]:
    """The number of significant digits, then the distance from 1 in decades."""
    if number == 0:
        return 0, 0.0
    digits = len(Decimal(repr(number)).normalize().as_tuple().digits)
    return digits, abs(math.log10(abs(number))) + (number < 0) / 8


def _total_complexity(numbers: np.ndarray) -> tuple[float, ...]:
    return tuple(np.sum([(0, 0.0), *map(_complexity, numbers.tolist())], axis=0))


def _rounder(number: float) -> list[float]:
    written = Decimal(repr(number))
    ways = (ROUND_FLOOR, ROUND_CEILING)
    rounded = (float(Context(digits, way).plus(written)) for digits in DIGITS for way in ways)
    power = math.copysign(10.0 ** round(math.log10(abs(number) or 1) / 2), number)
    candidates = {0.0, 1.0, -1.0, 0.5, 2.0, power, *rounded}
    return sorted(
        (other for other in candidates if _complexity(other) < _complexity(number)), key=_complexity
    )


def _roundings(numbers: np.ndarray, first: int) -> Iterator[tuple[int, np.ndarray]]:
    """All the numbers at once, then each in turn from the `first`, with the position to go on from."""
    if first == 0:
        for digits in DIGITS:
            yield 0, np.array([float(f"{number:.{digits}g}") for number in numbers])
    for index in range(first, len(numbers)):
        for other in _rounder(float(numbers[index])):
            # Equal numbers may have to stay equal.
            alike = np.abs(numbers) == abs(numbers[index])
            yield index, np.where(alike, other * np.sign(numbers * numbers[index]), numbers)
            yield index, np.where(np.arange(len(numbers)) == index, other, numbers)


def shrink(
    domain: Domain, point: Point, shows: Callable[[Point], bool], may_go_on: Callable[[], bool]
) -> Iterator[Point]:
    """Ever simpler points for which `shows` is true."""
    improved = True
    while improved and may_go_on():
        improved = False
        while simpler := next(filter(shows, takewhile(lambda _: may_go_on(), domain.simpler(point))), None):
            yield (point := simpler)
        position = 0
        while rounder := _first_rounder(domain, point, position, shows, may_go_on):
            position, point = rounder
            improved = True
            yield point


def _first_rounder(
    domain: Domain, point: Point, first: int, shows: Callable[[Point], bool], may_go_on: Callable[[], bool]
) -> tuple[int, Point] | None:
    numbers, rebuild = domain.numbers(point)
    if not len(numbers):
        return None
    complexity, tried = _total_complexity(numbers), set()
    for position, rounded in takewhile(lambda _: may_go_on(), _roundings(numbers, first)):
        candidate = rebuild(rounded)
        landed = domain.numbers(candidate)[0]
        if landed.tobytes() not in tried and _total_complexity(landed) < complexity and shows(candidate):
            return position, candidate
        tried.add(landed.tobytes())
    return None
