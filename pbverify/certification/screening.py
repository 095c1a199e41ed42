"""What is done about leaking columns, repeated rows and subjects, and the notes that say so."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from pbverify.certification.split import Units, shuffled
from pbverify.data import Dataset, repeats
from pbverify.data.messages import counted, listed
from pbverify.errors import InputError

LEFT_OUT = "Left out {}: {}. The option keep (--keep) overrides this"
KEPT = "Kept {}, although {}. The bounds hold only if it tells as much in new rows"


def leak_notes(leaks: Mapping[str, str], template: str) -> Iterator[str]:
    for reason in dict.fromkeys(leaks.values()):
        names = [name for name in leaks if leaks[name] == reason]
        yield template.format(listed(names), f"{'it' if len(names) == 1 else 'each'} {reason}")


def judge_repeats(dataset: Dataset, declared: bool | None) -> tuple[bool, list[str]]:
    """Whether to take the rows as independent draws, and notes on their repeats and subjects."""
    notes = []
    counts = np.bincount(pd.factorize(_identities(dataset))[0])
    if dataset.groups is not None:
        subjects = int(dataset.groups.max()) + 1
        if subjects < 2:
            raise InputError("All rows belong to one group. At least two are needed.")
        notes.append(f"{subjects:,} subjects: each is on one side of the split, and gives the bounds one row")
    repeated = len(dataset.y) - len(counts)
    if not repeated:
        return True, notes
    opening = counted(repeated, "repeated row")
    if declared:
        return True, [*notes, f"{opening}, taken as independent draws"]
    is_copied_whole = repeats.common_factor(counts) > 1
    if declared is None and not is_copied_whole and repeats.are_natural(repeats.contents(dataset)):
        remedy = "If some are copies, set independent to False (--no-independent)"
        return True, [*notes, f"{opening}, as is natural with so few values. {remedy}"]
    remedy = "If each is a draw of its own, the option independent (--independent) may lower them"
    return False, [*notes, f"{opening}: the bounds allow for copies. {remedy}"]


def find_units(dataset: Dataset, seed: int, *, independent: bool) -> Units:
    """One row of each subject, and one copy of a table that was copied whole."""
    rows, groups = np.arange(len(dataset.y)), dataset.groups
    if groups is not None:
        order = shuffled(len(rows), seed, b"one row of each subject")
        rows = order[np.unique(groups[order], return_index=True)[1]]
    if independent:
        return Units(rows, groups=groups)
    keys = pd.factorize(_identities(dataset)[rows])[0]
    earlier_copies = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    kept = earlier_copies % repeats.common_factor(np.bincount(keys)) == 0
    if not earlier_copies[kept].any():
        return Units(rows[kept], groups=groups)
    return Units(rows[kept], keys[kept], dataset.codes[rows[kept]], groups)


def _identities(dataset: Dataset) -> np.ndarray:
    return repeats.row_keys(pd.concat([repeats.contents(dataset), pd.Series(dataset.outcomes)], axis=1))
