"""Weigh the models by their scores on fitting rows that each has not seen (Breiman's stacked regressions, 1996)."""

import platform
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sklearn
from scipy.optimize import nnls
from threadpoolctl import threadpool_limits

import pbverify
from pbverify.certification.ensemble import members
from pbverify.certification.ensemble.evaluation import member_scores
from pbverify.results.certificate import Ensemble, Member

FITTED_WITH = (
    f"pbverify {pbverify.__version__}, scikit-learn {sklearn.__version__}, NumPy {np.__version__}, "
    f"{platform.system()} {platform.machine()}"
)

_FOLDS = 4
#: With more rows than this, one fold is enough to weigh the models by, and the kernels are fitted on so many.
_MANY_ROWS = 6000
_MAX_LANDMARKS, _MAX_LANDMARK_CELLS = 600, 150_000
#: Draws the weights together: it is this many times the best model's squared error on a row.
_RIDGE, _LEAST_RIDGE = 8.0, 1e-6
#: A model with less weight than this changes few answers, and is not worth saving.
_LEAST_WEIGHT = 0.02


class Stack(NamedTuple):
    ensemble: Ensemble
    #: Whether it classified every row that was left out rightly.
    is_flawless: bool


class _Candidate(NamedTuple):
    members: list[Member]
    left_out: np.ndarray


def fit_ensemble(X: np.ndarray, y: np.ndarray, classes: int, seed: int) -> Stack:
    """Fit encoded rows, in a random order. With no `classes`, y is a quantity."""
    span = None if classes else (float(y.min()), float(y.max()))
    if span:
        y = (y - span[0]) / (span[1] - span[0] or 1)
    if len(y) < 2 * _FOLDS or np.all(y == y[0]) or not X.any():
        return Stack(Ensemble(members=[members.constant(y)], span=span, fitted_with=FITTED_WITH), False)

    targets = np.eye(classes)[y] if classes else y[:, None]
    folds = np.argsort(np.argsort(y, kind="stable")) % _FOLDS
    if len(y) > _MANY_ROWS:
        folds = np.where(np.arange(len(y)) < min(len(y) // _FOLDS, _MANY_ROWS), 0, -1)
    targets, judged = targets[:_MANY_ROWS], np.count_nonzero(folds >= 0)
    landmarks = X[: min(_MAX_LANDMARKS, 1 + _MAX_LANDMARK_CELLS // X.shape[1])].round(4)
    # OpenMP's threads spin while they wait, which is ruinous on a busy machine.
    # scikit-learn warns of a fit that stops early, or of many classes in few rows. Neither affects the bound.
    with (
        threadpool_limits(1, user_api="openmp"),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        kernels = members.kernels(X[:_MANY_ROWS], y[:_MANY_ROWS], seed % 2**32)
        candidates = [
            _cross_validated(fit, X, y, folds, targets.shape[1], seed)
            for fit in (members.linear, members.forest, members.boosting)
        ]
    for kernel in kernels:
        member, left_out = members.kernel_ridge(X[:_MANY_ROWS], targets, landmarks, *kernel)
        candidates.append(_Candidate([member], left_out[:judged]))

    scores = np.stack([candidate.left_out for candidate in candidates], axis=-1)
    weights = _weights(scores, targets[:judged])
    chosen = [
        member.model_copy(update={"weight": float(weight) / len(candidate.members)})
        for weight, candidate in zip(weights, candidates, strict=True)
        for member in candidate.members
        if weight
    ]
    has_kernel = any(member.basis != "linear" for member in chosen)
    ensemble = Ensemble(
        members=chosen, landmarks=landmarks.tolist() if has_kernel else (), span=span, fitted_with=FITTED_WITH
    )
    return Stack(ensemble, bool(classes) and np.array_equal((scores @ weights).argmax(axis=1), y[:judged]))


def _cross_validated(
    fit: Callable[..., Member], X: np.ndarray, y: np.ndarray, folds: np.ndarray, width: int, seed: int
) -> _Candidate:
    """A model for each fold, fitted on the others. Their mean serves as the model of all the rows."""
    count, fitted, left_out = int(folds.max()) + 1, [], np.zeros((np.count_nonzero(folds >= 0), width))
    for fold in range(count):
        out, labels = np.flatnonzero(folds == fold), y[folds != fold]
        if np.all(labels == labels[0]):
            fitted.append(members.constant(labels))
        else:
            fitted.append(fit(X[folds != fold], labels, count, (seed * _FOLDS + fold) % 2**32))
        left_out[out[:, None], fitted[-1].outputs] = member_scores(fitted[-1], X[out], np.empty(0))
    return _Candidate(fitted, left_out)


def _weights(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Non-negative weights that sum to 1, by ridge regression of the targets on (rows, outputs, models) scores."""
    errors = (scores - targets[..., None]).reshape(-1, scores.shape[-1])
    ridge = _RIDGE * np.sum(errors**2, axis=0).min() / len(targets) + _LEAST_RIDGE
    root = np.linalg.cholesky(errors.T @ errors / ridge + np.eye(errors.shape[1]))
    # The least of w′Aw on the simplex is a multiple of the least of w′Aw − 2Σw over w ≥ 0.
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
