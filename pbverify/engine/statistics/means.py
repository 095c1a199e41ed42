"""The running mean of draws, and what can be said of the true one."""

import math

import numpy as np
from scipy.special import ndtri

from pbverify.engine.statistics.intervals import unit_mean_interval

#: An unbounded mean is judged only if its effective number of draws, (Σ|x|)²/Σx², is this large. Hill's
#: estimate of its tail uses as many of the largest.
TAIL_DRAWS = 100
#: Draws too rare to have been seen may add this many times the largest one seen, over the count.
UNSEEN = 40
#: Stretching the draws raises a polynomial of low degree by less than this factor. More is a jump that they missed.
HIDDEN_JUMP = 20
ORIGIN_DRAWS = 1025
TRUNCATED_SHARE = 0.01


class RunningMean:
    """Sums over draws of shape (draws, entries), about the median of the first few."""

    def __init__(
        self, values: np.ndarray, limits: tuple[float, float] | None, *, truncates: bool | None = None
    ) -> None:
        """Unless told, it truncates only if the first draws give no interval."""
        self.limits = limits
        self.origin = np.median(values[:ORIGIN_DRAWS], axis=0)
        self.count = 0
        self.sums = np.zeros((3, values.shape[1]))
        self.largest = np.zeros((values.shape[1], TAIL_DRAWS + 1))
        #: Where a tail is too heavy for an interval: the draws cut off above, and below. The mean of the first is
        #: at most the true mean, and that of the second at least, so each still gives one limit.
        self.truncated: list[tuple[np.ndarray, np.ndarray, RunningMean]] = []
        self.add(values)
        if limits is None and (not np.isfinite(self.interval(0.5)).all() if truncates is None else truncates):
            low, high = np.quantile(values, [TRUNCATED_SHARE, 1 - TRUNCATED_SHARE], axis=0)
            for ends in ((low - np.inf, high), (low, high + np.inf)):
                self.truncated.append((*ends, RunningMean(np.clip(values, *ends), None, truncates=False)))

    def add(self, values: np.ndarray) -> None:
        deviations = np.subtract(values.T, self.origin[:, None], order="C")
        sizes = np.abs(deviations)
        self.count += len(values)
        for low, high, running in self.truncated:
            running.add(np.clip(values, low, high))
        self.sums += deviations.sum(axis=1), sizes.sum(axis=1), np.einsum("ed,ed->e", sizes, sizes)
        if self.limits is None:
            sizes.partition(max(len(values) - TAIL_DRAWS - 1, 0), axis=1)
            pooled = np.concatenate([self.largest, sizes[:, -TAIL_DRAWS - 1 :]], axis=1)
            self.largest = np.sort(pooled, axis=1)[:, -TAIL_DRAWS - 1 :]

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.sums[0] / self.count

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(self.sums[2] / self.count - (self.sums[0] / self.count) ** 2, 0)

    def interval(self, alpha: float, far: np.ndarray | None = None) -> np.ndarray:
        """For the true mean of each entry, (2, entries). `far` holds values from beyond the draws' reach."""
        if self.limits:
            return self._bounded_interval(*self.limits, alpha)
        alpha /= 2 if self.truncated else 1
        interval = self._unbounded_interval(alpha, far)
        for end, (low, high, running) in enumerate(self.truncated):
            limit = running.interval(alpha, None if far is None else np.clip(far, low, high))[end]
            interval[end] = (np.fmin if end else np.fmax)(interval[end], limit)
        return interval

    def _bounded_interval(self, low: float, high: float, alpha: float) -> np.ndarray:
        """Valid at any count, for draws in [low, high]."""
        width = high - low
        moments = zip((self.mean - low) / width, self.variance / width**2, strict=True)
        return low + width * np.transpose([unit_mean_interval(*each, self.count, alpha) for each in moments])

    def _unbounded_interval(self, alpha: float, far: np.ndarray | None) -> np.ndarray:
        """A normal interval, widened for the tail; the whole line where few draws carry the mean."""
        effective = self.sums[1] ** 2 / self.sums[2]
        # Hill's estimate of 1/(tail index), three standard errors high. At 1 the mean itself ceases to exist.
        hill = np.log(self.largest[:, 1:] / self.largest[:, :1]).mean(axis=1)
        inverse_tail_index = hill * (1 + 3 / math.sqrt(TAIL_DRAWS))
        largest = self.largest[:, -1]
        if far is not None:
            hidden = np.abs(far - self.origin).max(axis=0)
            largest = np.where(hidden > HIDDEN_JUMP * largest, hidden, largest)
        unseen = UNSEEN * largest / (self.count * (1 - inverse_tail_index))
        reach = -ndtri(alpha / 2) * np.sqrt(self.variance / self.count) + unseen
        reach = np.where((effective >= TAIL_DRAWS) & (inverse_tail_index < 1), reach, np.inf)
        return np.array([self.mean - reach, self.mean + reach])
