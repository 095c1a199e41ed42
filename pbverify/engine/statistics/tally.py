"""What is kept of a bound's trials: the failures, and a histogram of lhs/rhs. Its size does not grow with them."""

import math
from dataclasses import dataclass, replace

import numpy as np

#: Ratios within this relative distance share a bin, which is represented by its largest.
BIN_WIDTH = 2.0**-11
#: Logarithms of sums are this accurate, so a tail that equals δ is not taken to exceed it.
LOG_TIE = 1e-11


def upper_quantile(descending: np.ndarray, log_tails: np.ndarray, log_level: float) -> float:
    """The least value that is exceeded with probability at most exp(`log_level`)."""
    return float(
        descending[min(int(log_tails.searchsorted(log_level + LOG_TIE, side="right")), len(descending) - 1)]
    )


def slack_of(ratio: float) -> float | None:
    return 1 / ratio if 1e-300 < ratio < math.inf else None


def _binned(values: np.ndarray, log_masses: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    if log_masses is None:
        values = np.sort(values)
    else:
        order = np.argsort(values, kind="stable")
        values, log_masses = values[order], log_masses[order]
    bins = np.floor(np.log(values) / BIN_WIDTH)
    starts = np.flatnonzero(np.append(True, bins[1:] != bins[:-1]))
    ends = np.append(starts[1:], len(values))
    masses = np.log(ends - starts) if log_masses is None else np.logaddexp.reduceat(log_masses, starts)
    return values[ends - 1], masses


def _mass(chosen: np.ndarray, log_weights: np.ndarray | None) -> tuple[int, float]:
    count = int(np.count_nonzero(chosen))
    if log_weights is None or not count:
        return count, math.log(count) if count else -math.inf
    terms = log_weights[chosen]
    return count, float((peak := terms.max()) + np.log(np.exp(terms - peak).sum()))


@dataclass(frozen=True)
class Tally:
    trials: int
    failures: int
    #: Masses are probabilities in an exact sum, and counts in a simulation.
    log_failure_mass: float
    #: The failures, together with the outcomes that doubles leave in doubt.
    suspects: int
    log_suspect_mass: float
    tops: np.ndarray
    log_masses: np.ndarray

    @classmethod
    def of(
        cls, ratio: np.ndarray, failed: np.ndarray, suspect: np.ndarray, log_weights: np.ndarray | None
    ) -> "Tally":
        return cls(
            len(ratio),
            *_mass(failed, log_weights),
            *_mass(suspect, log_weights),
            *_binned(ratio, log_weights),
        )

    def with_failures(self, log_mass: float) -> "Tally":
        """The same trials, if this much of them had failed."""
        return replace(
            self, failures=min(round(math.exp(log_mass)), self.trials), log_failure_mass=float(log_mass)
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.trials + other.trials,
            self.failures + other.failures,
            float(np.logaddexp(self.log_failure_mass, other.log_failure_mass)),
            self.suspects + other.suspects,
            float(np.logaddexp(self.log_suspect_mass, other.log_suspect_mass)),
            *_binned(np.append(self.tops, other.tops), np.append(self.log_masses, other.log_masses)),
        )

    def upper_quantiles(self, log_levels: list[float], *, exact: bool) -> list[float]:
        log_tails = np.logaddexp.accumulate(self.log_masses[::-1]) - (0 if exact else math.log(self.trials))
        return [upper_quantile(self.tops[::-1], log_tails, log_level) for log_level in log_levels]
