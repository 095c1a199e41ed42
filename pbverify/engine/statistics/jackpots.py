"""Jackpots: rare values that stand far apart from all the others, and so give no warning while they are unseen."""

import numpy as np

#: A jackpot is this many times further from the median than the largest of the other draws.
APART = 20
#: More frequent values than this are part of the bulk.
LARGEST_SHARE = 0.05


def jackpots(values: np.ndarray) -> np.ndarray:
    """Which of the draws (draws, entries) are jackpots: +1 above the rest, −1 below, and 0 for the others."""
    deviations = values - np.median(values, axis=0)
    sizes, count = np.abs(deviations), max(int(LARGEST_SHARE * len(values)), 1)
    largest = -np.sort(np.partition(-sizes, min(count, len(values) - 1), axis=0)[: count + 1], axis=0)
    least = np.where(largest[:-1] > APART * largest[1:], largest[:-1], np.inf).min(axis=0, initial=np.inf)
    return np.sign(deviations) * (sizes >= least)
