"""A saved ensemble's answers, in NumPy alone. The bound, `predict` and a replay all use these."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from pbverify.errors import InputError
from pbverify.results.certificate import Ensemble, Member, Tree, Vector

#: Rows at a time, so that a kernel matrix does not grow with the data.
_BLOCK_ROWS = 4096


def ensemble_scores(ensemble: Ensemble, encoded: np.ndarray, width: int) -> np.ndarray:
    """(rows, width): the probability of each class, or the quantity on its unit scale."""
    landmarks = np.array(ensemble.landmarks)
    scores = np.zeros((len(encoded), width))
    try:
        for member in ensemble.members:
            scores[:, member.outputs] += member.weight * member_scores(member, encoded, landmarks)
    except (IndexError, ValueError) as error:
        raise InputError(
            f"The certificate is damaged: its model does not fit its columns ({error})."
        ) from error
    return scores


def decide(ensemble: Ensemble, scores: np.ndarray) -> np.ndarray:
    """The index of the class of least expected loss, or the quantity."""
    if ensemble.span:
        low, high = ensemble.span
        return low + (high - low) * np.clip(scores[:, 0], 0, 1)
    return (scores @ np.array(ensemble.costs)).argmin(axis=1) if ensemble.costs else scores.argmax(axis=1)


def member_scores(member: Member, encoded: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    scores = np.tile(member.intercept, (len(encoded), 1))
    if member.coefficients:
        coefficients = np.array(member.coefficients).T
        for start in range(0, len(encoded), _BLOCK_ROWS):
            basis = encoded[start : start + _BLOCK_ROWS]
            if member.basis != "linear":
                basis = np.exp(distances(member.basis, basis, landmarks, member.stretch) / -member.width)
            scores[start : start + _BLOCK_ROWS] += basis @ coefficients
    columns = np.ascontiguousarray(encoded.T) if member.trees else encoded.T
    for tree in member.trees:
        _add_leaves(tree, columns, scores.T)
    if member.link == "softmax":
        return softmax(scores, axis=1)
    return np.clip(scores, 0, 1) if member.link == "clip" else scores


def distances(basis: str, rows: np.ndarray, landmarks: np.ndarray, stretch: Vector) -> np.ndarray:
    """The exponent of a kernel of width 1: squared Euclidean distances, or those along the axes."""
    if stretch:
        rows, landmarks = rows * stretch, landmarks * stretch
    if basis == "laplacian":
        return cdist(np.ascontiguousarray(rows), landmarks, "cityblock")
    # A matrix product is several times as fast as `cdist`, and standard scores are too small to cancel.
    squares = np.vecdot(rows, rows)[:, None] + np.vecdot(landmarks, landmarks)
    return np.maximum(squares - 2 * rows @ landmarks.T, 0)


def _add_leaves(tree: Tree, columns: np.ndarray, scores: np.ndarray) -> None:
    pending = [(0, np.arange(columns.shape[1]))]
    while pending:
        node, rows = pending.pop()
        column = tree.column[node]
        if column < 0:
            scores[-1 - column][rows] += tree.value[node]
        elif len(rows):
            goes_left = columns[column].take(rows) <= tree.value[node]
            pending.append((tree.left[node], rows.compress(goes_left)))
            pending.append((tree.right[node], rows.compress(~goes_left)))
