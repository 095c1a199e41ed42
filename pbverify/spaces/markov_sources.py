"""The space of stationary reversible Markov chains."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.markov import MarkovSource
from pbverify.sampling.named_sources import named_source
from pbverify.sampling.sources import Source
from pbverify.spaces.interval import FINEST
from pbverify.spaces.simplex import SHARES, shares_of, simplex, weights_of
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.space import (
    Chart,
    Dimension,
    Point,
    checked_dimension,
    hypothesis_strategies,
    loaded_array,
)

#: A chain's states are held in one byte each.
MAX_STATES = 100


def _chain(losses: np.ndarray, flows: np.ndarray) -> MarkovSource:
    """Neighbouring states always communicate, however rarely, so that the chain is irreducible."""
    flows = np.maximum((flows + flows.T) / 2, 0)
    neighbours = np.eye(len(flows), k=1) + np.eye(len(flows), k=-1) + (len(flows) == 1)
    floor = FINEST * max(flows.max(), FINEST) * neighbours
    return MarkovSource(SHARES.clip(losses).reshape(-1, 1), np.maximum(flows, floor))


def _sticky(losses: np.ndarray, weights: np.ndarray, eigenvalue: float) -> MarkovSource:
    """It stays put with this probability, and is otherwise drawn afresh: the worst chain for its spectral gap."""
    return _chain(losses, (1 - eigenvalue) * np.outer(weights, weights) + eigenvalue * np.diag(weights))


class MarkovSources(SourceSpace):
    """Its dimension is the number of states."""

    support = "[0, 1], as the losses of a stationary reversible chain"

    def dimension_of(self, value: Any) -> int:
        return len(value.atoms)

    def admits(self, source: Source) -> bool:
        return isinstance(source, MarkovSource) and bool(0 <= source.hull.min() <= source.hull.max() <= 1)

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        return [f"chain:states={dimension(2)},stay={stay}" for stay in (0, 0.5, 0.9, 0.99)]

    def draw(self, rng: np.random.Generator, point: Point) -> MarkovSource:
        k = self.dimension(point)
        return _chain(rng.random(k), rng.random((k, k)) + np.eye(k) * rng.exponential(2))

    def extreme(self, rng: np.random.Generator, point: Point) -> MarkovSource:
        k, style = self.dimension(point), rng.random()
        losses = rng.permutation(np.arange(k) % 2) * 1.0 if rng.random() < 0.7 else SHARES.extreme(rng, k)
        if style > 0.7:
            return _chain(losses, SHARES.extreme(rng, k * k).reshape(k, k))
        eigenvalue = SHARES.extreme(rng, 1).item() * (1 if style < 0.55 else -1)
        return _sticky(losses, simplex(k).extreme(rng, point), eigenvalue)

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        if coarse:
            start, decode = SHARES.chart(np.append(shares_of(value.weights), max(value.second_eigenvalue, 0)))
            return start, lambda unit: _sticky(
                value.atoms, weights_of((found := decode(unit))[:-1]), found[-1]
            )
        start, decode = SHARES.chart(self.numbers(MarkovSource(value.atoms, value.flows / value.flows.max())))
        return start, lambda unit: self.rebuild(decode(unit), value)

    def numbers(self, value: Any) -> np.ndarray:
        flows = value.flows[np.triu_indices(value.states)]
        return np.empty(0) if value.label else np.append(value.atoms, flows)

    def rebuild(self, numbers: np.ndarray, like: Any) -> MarkovSource:
        if not len(numbers):
            return like
        flows, upper = np.empty_like(like.flows), np.triu_indices(like.states)
        flows[upper] = flows.T[upper] = numbers[like.states :]
        return _chain(numbers[: like.states], flows)

    def simpler(self, value: Any) -> Iterator[MarkovSource]:
        if value.flows.max() != 1:
            yield MarkovSource(value.atoms, value.flows / value.flows.max())

    def restrict(self, value: Any, kept: np.ndarray) -> MarkovSource:
        return _chain(value.atoms[kept], value.flows[np.ix_(kept, kept)])

    def strategy(self, point: Point) -> Any:
        st, k = hypothesis_strategies(), self.dimension(point)
        # Flows drawn one by one seldom make a slow chain.
        sticky = st.builds(_sticky, SHARES.strategy(k), simplex(k).strategy(point), SHARES.strategy())
        return st.builds(_chain, SHARES.strategy(k), SHARES.strategy((k, k))) | sticky

    def dump(self, value: Any) -> Any:
        arrays = {"losses": value.atoms[:, 0], "flows": value.flows, "transition": value.transition}
        return {"name": value.name, **{key: array.tolist() for key, array in arrays.items()}}

    def load(self, written: Any) -> Source:
        source = named_source(written) if isinstance(written, str) else written
        if isinstance(written, dict):
            flows = (
                loaded_array(written["flows"], 2) if "flows" in written else _flows_of(written["transition"])
            )
            is_reversible = flows.min() >= 0 and np.allclose(flows, flows.T, rtol=1e-9, atol=1e-15)
            if not (is_reversible and flows.any(axis=1).all()):
                raise ValueError("its chain must be reversible, and reach every state")
            source = MarkovSource(
                loaded_array(written["losses"], 1).reshape(len(flows), 1), (flows + flows.T) / 2
            )
        if isinstance(source, FiniteSource) and source.n == 1:  # Independent rows are a chain too.
            source = MarkovSource(source.atoms, np.outer(source.weights, source.weights), source.name)
        return self.admitted(source)


def _flows_of(written: Any) -> np.ndarray:
    transition = loaded_array(written, 2)
    if transition.shape != transition.T.shape or not np.allclose(transition.sum(axis=1), 1):
        raise ValueError("its transition matrix must be square, with rows that sum to 1")
    stationary = np.linalg.solve(np.eye(len(transition)) - transition.T + 1, np.ones(len(transition)))
    return stationary[:, None] * transition


def markov_sources(states: Dimension) -> MarkovSources:
    """Stationary reversible chains on so many states, with a loss in [0, 1] on each (n = 1).

    The source has `.transition`, and `.second_eigenvalue`, the second largest with its sign.
    """
    if not isinstance(states := checked_dimension(states), str) and states > MAX_STATES:
        raise InputError(f"A chain may have at most {MAX_STATES} states, not {states}.")
    return MarkovSources(n=states)
