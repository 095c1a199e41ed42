"""The terms of an exact sum over all samples from a finite source: counts or paths, and their log probabilities."""

import math
from functools import cache, lru_cache

import numpy as np
from scipy.special import gammaln, xlogy

from pbverify.errors import InputError
from pbverify.numerics.definitions import accurate_to, defined_as
from pbverify.sampling.finite import CountSample, FiniteSource
from pbverify.sampling.paths import InOrder, PathLaw
from pbverify.sampling.samples import Sample
from pbverify.sampling.sources import Source

#: Sums with this few counts recur throughout a search, and are kept.
KEPT_COUNTS = 20_000
#: From here on, three terms of Stirling's series give ln k! to the last bit. Up to the second, it is looked up.
STIRLING, TABULATED = 100, 2**15
#: Minus the log probability that stands for 0. A true infinity would turn sums into NaN.
IMPOSSIBLE = 1e200
#: `all_samples` refuses to hold more numbers than this (400 MB).
MAX_VALUES = 50_000_000

Terms = tuple[Sample, np.ndarray]


def multiset_count(m: int, kinds: int) -> float:
    """How many ways there are to draw m rows of this many kinds, in no order; ∞ where that is astronomical."""
    return math.comb(m + kinds - 1, kinds - 1) if min(m, kinds - 1) <= 20 else math.inf


def term_count(source: Source, m: int) -> float:
    """How many distinct samples of m rows there are."""
    if isinstance(source, PathLaw):
        return source.states**m if m < 63 else math.inf
    return multiset_count(m, len(source.atoms)) if isinstance(source, FiniteSource) else math.inf


def _compositions(m: int, k: int, start: int, stop: int) -> np.ndarray:
    """The ways to split m rows among k atoms that have these ranks in the combinatorial number system."""
    rank = np.arange(start, stop)
    totals = np.zeros((len(rank), k + 1), dtype=np.int64)
    totals[:, k] = m
    # tables[j][t]: how many splits give fewer than t rows to the first j + 2 atoms together.
    tables = [np.arange(m + 1).cumsum()] if k > 2 else []
    while len(tables) < k - 2:
        tables.append(tables[-1].cumsum())
    for atoms, table in reversed(list(enumerate(tables, start=2))):
        totals[:, atoms] = np.searchsorted(table, rank, side="right") - 1
        rank = rank - table[totals[:, atoms]]
    if k > 1:
        totals[:, 1] = rank
    return np.diff(totals, axis=1)


def _stirling_series(k: np.ndarray) -> np.ndarray:
    return np.log(2 * np.pi * k) / 2 + (1 / 12 - (1 / 360 - 1 / (1260 * k**2)) / k**2) / k


@cache
def _stirling_table() -> np.ndarray:
    small = np.arange(STIRLING)
    series = _stirling_series(np.arange(STIRLING, TABULATED, dtype=float))
    return np.concatenate([gammaln(small + 1) - xlogy(small, small) + small, series])


def _stirling_excess(k: np.ndarray) -> np.ndarray:
    """ln k! − k ln k + k, which stays small where its terms would cancel."""
    looked_up = _stirling_table().take(k, mode="clip")
    if k.max() < TABULATED:
        return looked_up
    return np.where(k < TABULATED, looked_up, _stirling_series(np.maximum(k, 1.0)))


@defined_as(lambda m, counts: (counts, None))
def _with_coefficients(m: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts, and the log probability of each under the law that has just those shares."""
    return counts, _stirling_excess(np.array(m)) - _stirling_excess(counts).sum(axis=1)


@lru_cache(maxsize=512)
def _kept(m: int, k: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    return _with_coefficients(m, _compositions(m, k, 0, stop))


@defined_as(lambda source, m, counts, _: _plain_terms(source, m, counts))
def _terms(source: FiniteSource, m: int, counts: np.ndarray, log_coefficients: np.ndarray) -> Terms:
    """By Loader's (2000) saddle-point form, whose error grows like √m, where that of ln m! grows like m ln m."""
    expected, drawn = m * source.weights, np.maximum(counts, 1)
    gap, ratio = expected - counts, expected / drawn
    deviance = gap - counts * np.where(ratio > 0.5, np.log1p(np.maximum(gap / drawn, -0.5)), np.log(ratio))
    return CountSample(source, m, counts), log_coefficients - deviance @ np.ones(len(expected))


def _plain_terms(source: FiniteSource, m: int, counts: np.ndarray) -> Terms:
    log_coefficients = gammaln(m + 1) - gammaln(counts + 1).sum(axis=1)
    return CountSample(source, m, counts), log_coefficients + counts @ np.log(source.weights)


def terms(source: FiniteSource | PathLaw, m: int, start: int, stop: int) -> Terms:
    """The terms with ranks from `start` up to `stop`."""
    if isinstance(source, PathLaw):
        paths = np.arange(start, stop)[:, None] // source.states ** np.arange(m) % source.states
        chances = source.stretches(paths)[1]
        # A path that cannot happen keeps its rank, as a copy of one that can, with no weight to speak of.
        possible = chances.min(axis=1) > 0
        paths = paths if possible.all() else np.where(possible[:, None], paths, _any_path(source, m))
        log_chances = np.log(np.where(possible[:, None], chances, 1)).sum(axis=1)
        return source.sample_of(paths), log_chances - IMPOSSIBLE * ~possible
    k = len(source.atoms)
    if start == 0 and stop * k <= KEPT_COUNTS:
        return _terms(source, m, *_kept(m, k, stop))
    return _terms(source, m, *_with_coefficients(m, _compositions(m, k, start, stop)))


@accurate_to(0)
def _any_path(source: PathLaw, m: int) -> np.ndarray:
    return source.paths(np.full((1, m), 0.5))


def likely_counts(source: FiniteSource, m: int, log_mass: float) -> range:
    """For two atoms: counts of the first, outside which lies at most 2·exp(`log_mass`), by Bernstein."""
    p, q = source.weights
    reach = math.sqrt(-2 * m * p * q * log_mass) - 2 * log_mass / 3
    return range(max(0, math.floor(m * p - reach)), min(m, math.ceil(m * p + reach)) + 1)


def all_terms(source: FiniteSource | PathLaw, m: int) -> Terms:
    count = term_count(source, m) if isinstance(source, PathLaw) else math.comb(m + len(source.atoms) - 1, m)
    return terms(source, m, 0, int(count))


def strided_terms(source: FiniteSource, m: int, counts: range, most: int) -> Terms:
    """For two atoms: at most `most` of these terms, each standing for those around it."""
    stride = -(-len(counts) // most)
    first = np.arange(counts.start, counts.stop, stride)
    sample, log_weights = _terms(source, m, *_with_coefficients(m, np.stack([first, m - first], axis=1)))
    return sample, log_weights + math.log(stride)


def all_samples(source: Source, m: int, *, ordered: bool = False, log: bool = False) -> Terms:
    """Every distinct sample of m rows from a finite source, as one `Sample`, and their probabilities.

    Samples that differ only in their order are one, unless they are `ordered` or the rows are dependent.
    With `log` the probabilities are logarithms, which do not underflow.
    """
    if not isinstance(source, FiniteSource | PathLaw) or not (isinstance(m, int | np.integer) and m >= 1):
        raise InputError(f"`all_samples` needs a finite source and a positive whole m, not {source} and {m}.")
    law = InOrder(source) if ordered and isinstance(source, FiniteSource) else source
    if term_count(law, m) * (m if isinstance(law, PathLaw) else len(law.atoms)) > MAX_VALUES:
        raise InputError(
            f"{source} has too many samples of {m} rows: they would take over {MAX_VALUES:,} numbers."
        )
    sample, log_chances = all_terms(law, m)
    if isinstance(law, PathLaw):
        possible = np.flatnonzero(log_chances > -IMPOSSIBLE / 2)
        sample, log_chances = sample.selected(possible), log_chances[possible]
    return sample, log_chances if log else np.exp(log_chances)
