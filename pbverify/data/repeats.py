"""Rows that occur more than once, and whether independent draws would repeat as often."""

import warnings

import numpy as np
import pandas as pd

from pbverify.data.dataset import Dataset

#: With this many different rows, their counts share a factor by chance once in a thousand tables.
_MIN_ROWS_FOR_A_FACTOR = 10
#: Repeats are natural if there are this many rows for each combination of values that the columns allow, or
#: so few combinations. A lone column of whole numbers cannot be tested in any other way, and needs fewer rows.
_ROWS_PER_CELL, _FEW_CELLS, _ROWS_PER_NUMBER = 30, 4, 5
#: A column with more values than this is not discrete.
_MAX_LEVELS = 100
#: Otherwise counts must vary at most this many times as much as those of independent draws. That is the effect
#: of copying a fifth of the rows once.
_MAX_DISPERSION = 4 / 3
#: That is judged on a few columns. For each, the pairs of rows that differ in it alone must be at least this
#: share of the pairs that do not differ at all.
_GUIDES, _MIN_NEAR_PAIRS = 5, 0.1
_SAMPLE_ROWS = 20_000


def row_keys(table: pd.DataFrame) -> np.ndarray:
    """A 64-bit hash of each row."""
    keys = np.zeros(len(table), dtype=np.uint64)
    for place, (_, column) in enumerate(table.items()):
        keys += _hashes(column, place)
    return keys


def are_whole(values: np.ndarray) -> bool:
    return bool(np.all(values == np.rint(values)))


def contents(dataset: Dataset) -> pd.DataFrame:
    """The features, less names, times and whole numbers that never repeat: a copy may have been given its own."""

    def is_identifier(name: str, column: pd.Series) -> bool:
        is_measured = column.dtype == float and name not in dataset.date_formats
        return (not is_measured or are_whole(column.to_numpy())) and column.is_unique

    features = dataset.features
    kept = [name for name, column in features.items() if not is_identifier(name, column)]
    return features[kept] if kept else features


def common_factor(counts: np.ndarray) -> int:
    """How many times over the whole table has been copied, given how often each of its rows occurs."""
    return int(np.gcd.reduce(counts)) if len(counts) >= _MIN_ROWS_FOR_A_FACTOR else 1


def are_natural(table: pd.DataFrame) -> bool:
    """Whether the table is so discrete that its rows repeat no more than independent draws would."""
    if len(table) > _SAMPLE_ROWS:
        table = table.sample(_SAMPLE_ROWS, random_state=0)
    columns = [codes for codes in _categories(table) if codes.any()]
    discrete = [place for place, codes in enumerate(columns) if codes.max() < _MAX_LEVELS]
    is_lone = len(columns) == 1 and all(table.dtypes == np.float64) and are_whole(table.fillna(0).to_numpy())
    rows_per_cell = _ROWS_PER_NUMBER if is_lone else _ROWS_PER_CELL
    log_cells = sum(np.log(codes.max() + 1) for codes in columns)
    if len(discrete) == len(columns) and log_cells <= np.log(max(len(table) / rows_per_cell, _FEW_CELLS)):
        return True
    if len(discrete) < 2:
        return False

    hashes = [_hashes(pd.Series(codes), place) for place, codes in enumerate(columns)]
    keys = np.sum(hashes, axis=0)
    equal = _pairs(keys)
    near = {place: _pairs(keys - hashes[place]) - equal for place in discrete}
    guides = sorted(near, key=near.__getitem__, reverse=True)[:_GUIDES]
    dispersions = []
    for place in guides:
        if near[place] > _MIN_NEAR_PAIRS * equal:
            others = [columns[other] for other in discrete if other != place]
            dispersions.append(_dispersion(columns[place], others, keys - hashes[place]))
    return len(dispersions) > 1 and bool(np.mean(dispersions) <= _MAX_DISPERSION)


def _dispersion(column: np.ndarray, others: list[np.ndarray], keys: np.ndarray) -> float:
    """Among rows with equal `keys`, the variance of the counts of the column's values over a multinomial's.

    It is about 1 for independent draws, and c for c copies of each. The multinomial's probabilities come from
    a logistic regression on the other columns, so that dependence between columns is not taken for copying.
    """
    from sklearn.exceptions import ConvergenceWarning  # scikit-learn takes a second to import.
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import OneHotEncoder

    indicators = OneHotEncoder(drop="first").fit_transform(np.transpose(others))
    _, first, cells, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    parameters = indicators.shape[1] + 1
    if 2 * parameters > len(sizes):  # A regression would reproduce any counts.
        parameters = 1
        chances = np.tile(np.bincount(column) / len(column), (len(sizes), 1))
    else:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            chances = LogisticRegression().fit(indicators, column).predict_proba(indicators[first])
    counts = np.zeros_like(chances)
    np.add.at(counts, (cells, column), 1)
    observed = np.sum((counts - sizes[:, None] * chances) ** 2, axis=1) / sizes
    expected = np.sum(chances * (1 - chances), axis=1) * (1 - parameters / len(sizes))
    return float(observed[sizes > 1].sum() / expected[sizes > 1].sum())


def _pairs(keys: np.ndarray) -> float:
    counts = np.bincount(pd.factorize(keys)[0])
    return float(counts @ (counts - 1) / 2)


def _categories(table: pd.DataFrame) -> list[np.ndarray]:
    """Each column as codes from 0. Neighbouring dummy columns of which no row has two are one column."""
    columns: list[np.ndarray] = []
    is_dummy = False
    for _, column in table.items():
        follows_dummy = is_dummy
        is_dummy = column.dtype == float and bool(column.isin((0, 1)).all())
        codes = column.to_numpy(dtype=int) if is_dummy else pd.factorize(column, use_na_sentinel=False)[0]
        if is_dummy and follows_dummy and not (columns[-1] * codes).any():
            columns[-1] = columns[-1] + codes * (columns[-1].max() + 1)
        else:
            columns.append(codes)
    return [pd.factorize(codes)[0] for codes in columns]


def _hashes(column: pd.Series, place: int) -> np.ndarray:
    return pd.util.hash_array(pd.util.hash_pandas_object(column, index=False).to_numpy() + np.uint64(place))
