"""From a data set to a `Split`: learn the encoding and the feature map, then apply them to every row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pbverify.certification.encoding import encode, learn_columns
from pbverify.certification.linear.features import FEATURES, embed, map_rows
from pbverify.certification.linear.pilot import fit_pilot
from pbverify.certification.linear.split import Split
from pbverify.data import MAX_CELLS, Dataset
from pbverify.errors import InputError
from pbverify.results.certificate import ColumnEncoding, FeatureMap

#: Feature maps are compared on at most this many of the prior's rows.
_SELECTION_ROWS = 4096


def prepare_splits(
    dataset: Dataset,
    prior: np.ndarray,
    samples: Sequence[np.ndarray],
    kinds: Sequence[str],
    max_features: int,
) -> list[Split]:
    """Learn the encoding and the best map of the given `kinds` on the `prior` rows, and apply them to each sample."""
    table, y = dataset.features.iloc[prior], dataset.y[prior, None]
    columns = learn_columns(table, dataset.date_formats)
    limit = min(max_features, MAX_CELLS // len(dataset.y))
    feature_map = _choose_map(columns, table.iloc[:_SELECTION_ROWS], y[:_SELECTION_ROWS], kinds, limit)

    def signed(positions: np.ndarray) -> np.ndarray:
        rows = embed(columns, feature_map, dataset.features.iloc[positions])
        rows *= dataset.y[positions, None]
        return rows

    prior_rows = signed(prior)
    return [Split(columns, feature_map, prior_rows, signed(sample)) for sample in samples]


def _choose_map(
    columns: Sequence[ColumnEncoding], table: pd.DataFrame, y: np.ndarray, kinds: Sequence[str], limit: int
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
