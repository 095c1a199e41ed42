"""Weigh the models by their scores on fitting rows that each has not seen (Breiman's stacked regressions, 1996)."""

import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import sklearn
from scipy.optimize import nnls
from threadpoolctl import ThreadpoolController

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
_FITTED_BY_FOLD = (members.linear, members.forest, members.boosting)
#: Finding the libraries takes as long as a small fit, so it is done once. scikit-learn has loaded its OpenMP by now.
_POOLS = ThreadpoolController()


def fit_ensemble(
    X: np.ndarray, y: np.ndarray, classes: int, seed: int, *, only_if_flawless: bool = False
) -> Ensemble | None:
    """Fit encoded rows, in a random order. With no `classes`, y is a quantity.

    With `only_if_flawless`, the result is None unless every row that is left out is classified rightly.
    """
    span = None if classes else (float(y.min()), float(y.max()))
    if span:
        y = (y - span[0]) / (span[1] - span[0] or 1)
    if len(y) < 2 * _FOLDS or np.all(y == y[0]) or not X.any():
        constant = Ensemble(members=[members.constant(y)], span=span, fitted_with=FITTED_WITH)
        return None if only_if_flawless else constant

    targets = np.eye(classes)[y[:_MANY_ROWS]] if classes else y[:_MANY_ROWS, None]
    landmarks = X[: min(_MAX_LANDMARKS, 1 + _MAX_LANDMARK_CELLS // X.shape[1])].round(4)
    with _quiet_single_thread():
        kernels = members.kernels(X[:_MANY_ROWS], y[:_MANY_ROWS], seed % 2**32)
    ridges = [members.kernel_ridge(X[:_MANY_ROWS], targets, landmarks, *kernel) for kernel in kernels]

    # A candidate is a kernel's one model, or the mean of a model for each fold.
    folds = _folds(y)
    judged = sum(map(len, folds))
    candidates: list[list[Member]] = [[] for _ in _FITTED_BY_FOLD]
    candidates += [[member] for member, _ in ridges]
    scores = np.zeros((judged, targets.shape[1], len(candidates)))
    for place, (_, left_out) in enumerate(ridges, start=len(_FITTED_BY_FOLD)):
        scores[..., place] = left_out[:judged]
    for fold, out in enumerate(folds):
        fold_seed = (seed * _FOLDS + fold) % 2**32
        fitted = _fit_fold(np.delete(X, out, axis=0), np.delete(y, out), len(folds), fold_seed)
        for place, member in enumerate(fitted):
            candidates[place].append(member)
            scores[out[:, None], member.outputs, place] = member_scores(member, X[out], np.empty(0))
        if only_if_flawless and _errs_at_any_weights(scores[out], y[out]):
            return None

    weights = _weights(scores, targets[:judged])
    if only_if_flawless and not np.array_equal((scores @ weights).argmax(axis=1), y[:judged]):
        return None
    chosen = [
        member.model_copy(update={"weight": float(weight) / len(candidate)})
        for weight, candidate in zip(weights, candidates, strict=True)
        for member in candidate
        if weight
    ]
    has_kernel = any(member.basis != "linear" for member in chosen)
    saved_landmarks = landmarks.tolist() if has_kernel else ()
    return Ensemble(members=chosen, landmarks=saved_landmarks, span=span, fitted_with=FITTED_WITH)


@contextmanager
def _quiet_single_thread() -> Iterator[None]:
    # OpenMP's threads spin while they wait, which is ruinous on a busy machine.
    # scikit-learn warns of a fit that stops early, or of many classes in few rows. Neither affects the bound.
    with (
        _POOLS.limit(limits=1, user_api="openmp"),
        warnings.catch_warnings(action="ignore", category=UserWarning),
        sklearn.config_context(skip_parameter_validation=True),
    ):
        yield


def _folds(y: np.ndarray) -> list[np.ndarray]:
    """The rows that each fold leaves out. Together they are the first rows, or all."""
    if len(y) > _MANY_ROWS:
        return [np.arange(min(len(y) // _FOLDS, _MANY_ROWS))]
    order = np.argsort(y, kind="stable")
    return [np.sort(order[fold::_FOLDS]) for fold in range(_FOLDS)]


def _fit_fold(X: np.ndarray, y: np.ndarray, folds: int, seed: int) -> list[Member]:
    if np.all(y == y[0]):
        return [members.constant(y)] * len(_FITTED_BY_FOLD)
    with _quiet_single_thread():
        return [fit(X, y, folds, seed) for fit in _FITTED_BY_FOLD]


def _errs_at_any_weights(scores: np.ndarray, y: np.ndarray) -> bool:
    """Whether, on some row of the (rows, classes, models) scores, all models prefer one wrong class."""
    own = scores[np.arange(len(y)), y]
    return bool((scores > own[:, None]).all(axis=-1).any())


def _weights(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Non-negative weights that sum to 1, by ridge regression of the targets on (rows, outputs, models) scores."""
    errors = (scores - targets[..., None]).reshape(-1, scores.shape[-1])
    ridge = _RIDGE * np.sum(errors**2, axis=0).min() / len(targets) + _LEAST_RIDGE
    root = np.linalg.cholesky(errors.T @ errors / ridge + np.eye(errors.shape[1]))
    # The least of w′Aw on the simplex is a multiple of the least of w′Aw − 2Σw over w ≥ 0.
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
