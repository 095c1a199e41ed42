"""A claim's own draws as part of a trial's state, so that splitting can keep them and move them."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri


class Innovations:
    """Stands in for `rng`. A draw that has a row for each trial is made from that trial's uniform numbers.

    Any other draw is fresh, which is a valid move too, only a slower one.
    """

    def __init__(self, rng: np.random.Generator, uniforms: np.ndarray) -> None:
        self._rng, self.uniforms, self._used = rng, uniforms, 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._rng, name)

    def random(self, size: Any = None, *other: Any, **options: Any) -> Any:
        shape, trials = np.atleast_1d(() if size is None else size).tolist(), len(self.uniforms)
        if other or options or shape[:1] != [trials] or trials in shape[1:]:
            return self._rng.random(size, *other, **options)
        start, self._used = self._used, self._used + math.prod(shape[1:])
        if (missing := self._used - self.uniforms.shape[1]) > 0:
            self.uniforms = np.hstack([self.uniforms, self._rng.random((trials, missing))])
        return self.uniforms[:, start : self._used].reshape(shape).copy()

    def _like(self, size: Any, *parameters: Any) -> Any:
        return self.random(np.broadcast(*parameters).shape or None if size is None else size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return low + np.subtract(high, low) * self._like(size, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return loc + np.asarray(scale) * ndtri(self._like(size, loc, scale) + 2.0**-55)

    def standard_normal(self, size: Any = None) -> Any:
        return self.normal(size=size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return -np.asarray(scale) * np.log1p(-self._like(size, scale))

    def standard_exponential(self, size: Any = None) -> Any:
        return self.exponential(size=size)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        if np.max(np.subtract(high, low)) > 2**20:  # A double has too few bits to share among more.
            return self._rng.integers(low, high, size, dtype, endpoint)
        return np.floor(self.uniform(low, np.add(high, endpoint), size)).astype(dtype)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return (self._like(size, n, p) < p) * 1 if np.all(np.equal(n, 1)) else self._rng.binomial(n, p, size)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None, **options: Any) -> Any:
        values = np.arange(a) if np.ndim(a) == 0 else np.asarray(a)
        if options or not replace:
            return self._rng.choice(a, size, replace, p, **options)
        ends = np.cumsum(np.ones(len(values)) if p is None else p)
        return values[np.searchsorted(ends / ends[-1], self.random(size), side="right")]
