"""The space of martingale differences with bounded steps."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.martingales import EVENTS, Bet, MartingaleSource
from pbverify.sampling.named_sources import named_source
from pbverify.sampling.sources import Source
from pbverify.spaces.interval import Interval
from pbverify.spaces.simplex import SHARES
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.space import Chart, Point

#: The level of an event, in the units of a full step.
LEVELS = Interval(1e-3, 1e3, log=True)
LIKELY_LEVELS = Interval(0.3, 30, log=True)
STOP = Bet(0.0, 0.0)


@dataclass(frozen=True)
class Martingales(SourceSpace):
    low: float
    high: float

    @property
    def support(self) -> str:  # type: ignore[override]
        return f"[{self.low:g}, {self.high:g}], as a martingale's steps"

    def admits(self, source: Source) -> bool:
        is_inside = self.low <= source.hull.min() and source.hull.max() <= self.high
        return isinstance(source, MartingaleSource) and is_inside

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        walk = f"gambler:low={self.low!r},high={self.high!r}"
        return [walk, f"{walk},stop={2 * self.high!r}", f"{walk},z=2"]

    def _unit(self, event: str) -> float:
        return {"ahead": self.high, "behind": -self.low, "variance": -self.low * self.high}.get(event, 1.0)

    def _gambler(self, shares: np.ndarray, event: str, level: float) -> MartingaleSource:
        """`shares` are those of the full range that the two bets go down and up."""
        first, then = (Bet(*bet) for bet in (np.reshape(shares, (2, 2)) * [self.low, self.high]).tolist())
        return MartingaleSource(first, then, event, float(level), max(-self.low, self.high))

    def draw(self, rng: np.random.Generator, point: Point) -> MartingaleSource:
        event = str(rng.choice(list(EVENTS)))
        return self._gambler(
            rng.uniform(0.2, 1, 4), event, LIKELY_LEVELS.ordinary(rng, 1).item() * self._unit(event)
        )

    def extreme(self, rng: np.random.Generator, point: Point) -> MartingaleSource:
        first, then = np.where(rng.random((2, 2)) < 0.6, 1, SHARES.extreme(rng, 4).reshape(2, 2))
        first = np.where(first > 0, first, 1)  # A gambler who never bets shows nothing.
        style, event = rng.random(), str(rng.choice(list(EVENTS), p=(0.4, 0.15, 0.35, 0.1)))
        level = rng.uniform(0.5, 6) if event == "surprise" else LIKELY_LEVELS.spread(rng.random())
        then = first if style < 0.35 else 0 * then if style < 0.85 else then
        return self._gambler(np.append(first, then), event, level * self._unit(event))

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        shares = np.divide([*value.first, *value.then], [self.low, self.high] * 2)
        # A gambler who never changes, or who stops, stays that way.
        is_steady, stops, unit = value.then == value.first, value.then == STOP, self._unit(value.event)
        start, decode = SHARES.chart(shares[:2] if is_steady or stops else shares)
        level, levels = LEVELS.chart(LEVELS.clip(np.array([value.level / unit])))

        def decoded(unit_point: np.ndarray) -> MartingaleSource:
            found = decode(unit_point[: len(start)])
            found = np.append(found, found if is_steady else 0 * found) if len(found) == 2 else found
            return self._gambler(
                found, value.event, value.level if is_steady else levels(unit_point[-1:]).item() * unit
            )

        return start if is_steady else np.append(start, level), decoded

    def numbers(self, value: Any) -> np.ndarray:
        return np.array(
            [*value.first] if value.then == value.first else [*value.first, *value.then, value.level]
        )

    def rebuild(self, numbers: np.ndarray, like: Any) -> MartingaleSource:
        pairs = np.resize(numbers[:4], (2, 2)).clip([self.low, 0], [0, self.high]).tolist()
        lowest = LEVELS.low * self._unit(like.event)
        level = max(float(numbers[4]), lowest) if len(numbers) > 2 else like.level
        return replace(like, first=Bet(*pairs[0]), then=Bet(*pairs[1]), level=level)

    def simpler(self, value: Any) -> Iterator[MartingaleSource]:
        if value.then != value.first:
            yield replace(value, then=value.first)
            yield from [replace(value, then=STOP)] * (value.then != STOP)

    def dump(self, value: Any) -> Any:
        bets = {"first": [*value.first], "then": [*value.then]}
        return {"name": value.name, **bets, "event": value.event, "level": value.level}

    def load(self, written: Any) -> Source:
        source = named_source(written) if isinstance(written, str) else written
        if isinstance(written, dict):
            first = Bet(*map(float, written["first"]))
            then = Bet(*map(float, written.get("then", first)))
            event, level = written.get("event", "ahead"), float(written.get("level", 1))
            if event not in EVENTS or not all(bet.down <= 0 <= bet.up for bet in (first, then)):
                raise ValueError(f"each bet is (down ≤ 0, up ≥ 0), and the event one of {', '.join(EVENTS)}")
            source = MartingaleSource(first, then, event, level)
        if (
            isinstance(source, FiniteSource)
            and source.atoms.shape == (2, 1)
            and abs(source.centre[0]) < 1e-15
        ):
            source = MartingaleSource(bet := Bet(*source.hull[:, 0].tolist()), bet)
        return replace(self.admitted(source), radius=max(-self.low, self.high))


def martingales(low: float = -1, high: float = 1) -> Martingales:
    """Steps in [low, high] (n = 1) with conditional mean 0, whose law may depend on the past, stopping included.

    The sample has `.conditional_variances`, (trials, m, 1).
    """
    if not -math.inf < low < 0 < high < math.inf:
        raise InputError(f"Steps with mean 0 need finite limits with low < 0 < high, not {low} and {high}.")
    return Martingales(float(low), float(high), n=1)
