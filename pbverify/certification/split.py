"""The wall between the rows that may shape the features and the prior, and the rows of the bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pbverify.certification.encoding import encode, learn_columns
from pbverify.certification.features import FEATURES, embed, map_rows
from pbverify.certification.pilot import Pilot, fit_pilot
from pbverify.data import MAX_CELLS, Dataset
from pbverify.errors import InputError
from pbverify.results.certificate import Column, FeatureMap

#: Feature maps are compared on at most this many of the prior's rows.
_SELECTION_ROWS = 4096
#: Sets the shuffle's stream apart from ``default_rng(seed)``. Data simulated from that stream would
#: otherwise be sorted by their own first column, and the two sides of the split would differ in law.
_SHUFFLE_KEY = tuple(b"pbverify shuffle")


@dataclass(frozen=True, eq=False)
class Split:
    """Signed unit rows v = yφ(x). The map φ was learnt from the `prior_rows` alone."""

    columns: tuple[Column, ...]
    feature_map: FeatureMap
    prior_rows: np.ndarray
    rows: np.ndarray

    @property
    def m(self) -> int:
        return self.rows.shape[0]

    @property
    def n(self) -> int:
        return self.rows.shape[1]

    @cached_property
    def pilot(self) -> Pilot:
        return fit_pilot(self.prior_rows)


def shuffled(rows: int, seed: int) -> np.ndarray:
    """A permutation that ignores the labels. NumPy keeps the raw stream fixed from version to version."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=_SHUFFLE_KEY))
    return np.argsort(stream.random_raw(rows), kind="stable")


def split_rows(
    dataset: Dataset, prior_size: int, kinds: Sequence[str], *, seed: int, max_features: int
) -> Split:
    """Shuffle, then learn the encoding and the best map of the given `kinds` on `prior_size` rows."""
    prior, rest = np.split(shuffled(len(dataset.y), seed), [prior_size])
    table, y = dataset.features.iloc[prior], dataset.y[prior, None]
    columns = learn_columns(table)
    limit = min(max_features, MAX_CELLS // len(dataset.y))
    feature_map = _choose_map(columns, table.iloc[:_SELECTION_ROWS], y[:_SELECTION_ROWS], kinds, limit)

    rows = embed(columns, feature_map, dataset.features.iloc[rest])
    rows *= dataset.y[rest, None]
    return Split(columns, feature_map, embed(columns, feature_map, table) * y, rows)


def _choose_map(
    columns: Sequence[Column], table: pd.DataFrame, y: np.ndarray, kinds: Sequence[str], limit: int
) -> FeatureMap:
    encoded = encode(columns, table)
    proposals = [proposal for kind in kinds for proposal in FEATURES[kind].propose(encoded, limit)]
    if not proposals:
        raise InputError(
            f"The data has {encoded.shape[1]:,} encoded columns, and its {' or '.join(kinds)} features "
            f"would pass the limit of {limit:,}. Drop some columns, or use the default method and features."
        )
    if len(proposals) == 1:
        return proposals[0]
    return min(proposals, key=lambda proposal: fit_pilot(map_rows(proposal, encoded) * y).loss)
