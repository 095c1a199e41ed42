"""Draws through ArviZ. Its versions differ and it is slow to import, so only this module touches it."""

import warnings
from dataclasses import dataclass, field
from threading import Lock
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

#: The thresholds of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), for four chains.
MAX_RHAT, MIN_ESS = 1.01, 400
RANK_BINS = 20

_importing = Lock()


def _arviz() -> ModuleType:
    with _importing, warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # Version 0.23 announces its successor.
        import arviz
    return arviz


@dataclass(frozen=True)
class Chains:
    """The draws of Markov chains, (chains, draws, n), and how many transitions diverged."""

    draws: np.ndarray
    divergences: int = 0
    #: What the sampler recorded at each draw: arrays (chains, draws), under ArviZ's names.
    statistics: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def pooled(self) -> np.ndarray:
        return np.reshape(self.draws, (-1, *self.draws.shape[2:]))

    @property
    def columns(self) -> np.ndarray:
        """Each coordinate's draws, (n, chains · draws)."""
        return self.pooled.reshape(len(self.pooled), -1).T

    def diagnose(self, columns: np.ndarray) -> list["Diagnosis"]:
        """For each row of values at the pooled draws."""
        return [diagnose(column.reshape(self.draws.shape[:2])) for column in columns]


@dataclass(frozen=True)
class Diagnosis:
    values: np.ndarray
    ess: float
    mcse: float
    #: NaN for one chain, or for constant draws.
    rhat: float

    @property
    def converged(self) -> bool:
        return self.ess >= MIN_ESS and not self.rhat > MAX_RHAT

    def rank_histograms(self) -> tuple[tuple[int, ...], ...]:
        """Each chain's share of the pooled ranks. They are flat when the chains have mixed."""
        from scipy.stats import rankdata

        ranks = rankdata(self.values).reshape(self.values.shape)
        return tuple(
            tuple(np.histogram(row, RANK_BINS, (0.5, ranks.size + 0.5))[0].tolist()) for row in ranks
        )


def diagnose(values: np.ndarray) -> Diagnosis:
    """The effective sample size and Monte Carlo error of the mean of (chains, draws) values, and R-hat."""
    if np.ptp(values) == 0:
        return Diagnosis(values, values.size, 0.0, np.nan)
    arviz, scale = _arviz(), float(np.abs(values).max())
    scaled = values / scale  # ArviZ takes draws that span less than 1e-15 for a constant.
    rhat = np.asarray(arviz.rhat(scaled)).item() if len(values) > 1 else np.nan
    ess, mcse = (np.asarray(measure(scaled, method="mean")).item() for measure in (arviz.ess, arviz.mcse))
    return Diagnosis(values, ess, scale * mcse, rhat)


def to_arviz(draws: Chains | ArrayLike, name: str = "w") -> Any:
    """ArviZ's container for `Chains`, with their statistics, or for independent draws of shape (draws, n)."""
    arviz, chains = _arviz(), draws if isinstance(draws, Chains) else Chains(np.asarray(draws)[None])
    groups = {"posterior": {name: chains.draws}}
    if chains.statistics:
        groups["sample_stats"] = chains.statistics
    return arviz.from_dict(**groups) if arviz.__version__.startswith("0.") else arviz.from_dict(groups)
