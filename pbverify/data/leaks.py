"""Columns that tell the label in this table, and would not in new rows: counters, the file's order, the label."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr

from pbverify.data.cells import folded_text
from pbverify.data.dataset import Dataset
from pbverify.data.repeats import are_whole, row_keys

#: A column of independent draws passes for a counter, or for following the order, about this rarely.
_FALSE_ALARM, _FALSE_ALARM_SCORE = 1e-5, 4.4
#: An unbroken run of this many different numbers is a counter: ten draws give one once in 2,756 times.
_SHORTEST_RUN = 10
#: The share of an identifier's values that are different.
_NEARLY_ALL = 0.9
_IDENTIFIER = re.compile(r"(?i:(.*[ _.-])?(id|serial)|id[ _.-].*|index|idx|row(.?n\w*)?)|.*[a-z](Id|ID)")
#: Values come in blocks if they change this rarely, relative to a shuffle, and a shuffle has this many changes.
_BLOCK_CHANGES, _LEAST_CHANGES = 0.25, 5
#: A column follows the order from this rank correlation with it, within the classes.
_TREND = 0.7
#: Rank correlations that differ by less than this are taken as equal: it allows for a few rows out of place.
_SLACK = 0.01
#: A quantity is cut into this many classes, to see whether the rows are sorted by it.
_QUANTITY_CLASSES = 4


def find_leaks(dataset: Dataset, *, label_is_named: bool) -> Iterator[tuple[str, str]]:
    """Each column that would flatter a certificate, and why."""
    features, classes = dataset.features, dataset.codes
    # A copy of a row repeats its counter too.
    originals = np.sort(np.unique(row_keys(features), return_index=True)[1])
    if not dataset.classes:
        ranks = pd.Series(dataset.y).rank(method="min")
        classes = (ranks * _QUANTITY_CLASSES // (len(ranks) + 1)).to_numpy(int)
    is_grouped = _comes_in_blocks(classes[originals], np.zeros(len(originals), dtype=int))
    indicators = _class_indicators(dataset)
    for name, column in features.items():
        is_text, is_date = isinstance(column.dtype, pd.CategoricalDtype), name in dataset.date_formats
        values = (column.cat.codes.where(column.notna()) if is_text else column).to_numpy(dtype=float)
        rows = originals[~np.isnan(values[originals])]
        if label_is_named and folded_text(name) == folded_text(dataset.label):
            yield name, "has the label's name"
        elif name in indicators or _repeats_label(values, dataset, is_text=is_text):
            yield name, "repeats the label"
        elif not is_text and _is_counter(values[rows], classes[rows], name, is_date=is_date):
            yield name, "numbers the rows"
        elif is_grouped and len(rows) > 1:
            trends = not is_text and _follows_order(values[rows], classes[rows], dataset, is_date=is_date)
            if trends or _marks_batches(values[rows], classes[rows]):
                yield name, "follows the order of the rows, which are grouped by label"


def _repeats_label(values: np.ndarray, dataset: Dataset, *, is_text: bool) -> bool:
    """Whether the column, where it is filled, is the label in other words or in other units."""
    known = ~np.isnan(values)
    if 2 * known.sum() < len(values):
        return False
    values = values[known]
    if not dataset.classes:
        steps = np.diff(values[np.argsort(dataset.y[known])])
        if is_text or steps.min(initial=0) < 0 < steps.max(initial=0):
            return False
    codes, levels = pd.factorize(values)
    # Values that never repeat match any labels that do not.
    if dataset.classes and 2 * len(levels) > len(values):
        return False
    return any(
        1 < len(levels) == len(pd.unique(labels)) == len(pd.unique(labels * len(levels) + codes))
        for labels in (dataset.outcomes[known], dataset.codes[known])
    )


def _class_indicators(dataset: Dataset) -> set[str]:
    """The label as dummy columns. A true feature may mark one class of several, but not all do."""
    if not dataset.classes:
        return set()
    classes = dataset.outcomes
    counts = np.bincount(classes)
    marked = {}
    for name, column in dataset.features.select_dtypes(float).items():
        ones = classes[column.to_numpy() == 1]
        if len(ones) and np.all(ones == ones[0]) and np.count_nonzero(column) == len(ones) == counts[ones[0]]:
            marked[name] = ones[0]
    return set(marked) if len(set(marked.values())) >= len(counts) - 1 else set()


def _is_counter(values: np.ndarray, classes: np.ndarray, name: str, *, is_date: bool) -> bool:
    """Whether whole numbers were handed out one each, through the table or through each class.

    Independent draws from any law are equal at least half as often as they lie one given step apart.
    """
    values = np.rint(values * 86_400) if is_date else values
    if len(values) < _SHORTEST_RUN or not are_whole(values):
        return False
    overall = np.diff(np.sort(values))
    if _IDENTIFIER.fullmatch(name) and np.mean(overall > 0) >= _NEARLY_ALL:
        return True
    order = np.lexsort((values, classes))
    for gaps in (overall, np.diff(values[order])[np.diff(classes[order]) == 0]):
        ties = np.count_nonzero(gaps == 0)
        steps = np.unique(gaps[gaps > 0], return_counts=True)[1].max(initial=0)
        is_run = steps == len(gaps) >= _SHORTEST_RUN - 1
        if is_run or (steps > 2 * ties and bdtr(ties, ties + steps, 1 / 3) < _FALSE_ALARM):
            return True
    return False


def _comes_in_blocks(codes: np.ndarray, strata: np.ndarray) -> bool:
    """Whether neighbouring rows of a stratum differ far less often than they would if it were shuffled."""
    changes = np.count_nonzero((np.diff(codes) != 0) & (np.diff(strata) == 0))
    _, first, counts = np.unique(codes * (strata.max() + 1) + strata, return_index=True, return_counts=True)
    sizes, squares = np.bincount(strata), np.bincount(strata[first], counts**2)
    expected = np.sum(sizes - squares / np.maximum(sizes, 1))
    return bool(changes <= _BLOCK_CHANGES * expected and expected >= _LEAST_CHANGES)


def _marks_batches(values: np.ndarray, classes: np.ndarray) -> bool:
    """Whether each value fills one stretch of the file, as a batch's name does."""
    codes, levels = pd.factorize(values)
    stretches = np.count_nonzero(np.diff(codes)) + 1
    return bool(_NEARLY_ALL * stretches <= len(levels)) and _comes_in_blocks(codes, classes)


def _follows_order(values: np.ndarray, classes: np.ndarray, dataset: Dataset, *, is_date: bool) -> bool:
    """Whether the column rises or falls with the row number, and not merely from one class to the next."""
    ranks = pd.DataFrame({"value": values, "row": np.arange(len(values))}).rank()
    within = _correlation(ranks - ranks.groupby(classes).transform("mean"))
    overall = _correlation(ranks - ranks.mean()) * np.sign(within)
    if abs(within) < max(_TREND, min(_FALSE_ALARM_SCORE / np.sqrt(len(values)), 1 - _SLACK)):
        return False
    # A file sorted by class and then by a true feature starts that feature afresh in each class. In one sorted
    # by a quantity, every good feature has a trend.
    return is_date or overall >= (abs(within) if dataset.classes else 1) - _SLACK


def _correlation(centred: pd.DataFrame) -> float:
    first, second = centred.to_numpy().T
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
