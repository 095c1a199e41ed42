"""Fit each kind of model with scikit-learn, and write it down as numbers.

Labels are class indices, or a quantity in [0, 1]. A bound is computed from what is written, so that the rounding
here can cost tightness only.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from pbverify.certification.ensemble.evaluation import distances
from pbverify.results.certificate import Member, Tree, Vector

_RIDGES = (10, 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
#: Added to the kernel matrix's diagonal, because repeated landmarks make it singular.
_JITTER = 1e-6
#: These keep a saved certificate to a few megabytes: the leaves of all the folds' trees.
_MAX_FOREST_LEAVES, _MAX_BOOSTED_LEAVES = 60_000, 16_000
#: These keep a fit to seconds: the rows of one tree of a forest, and the cells that all boosted trees read.
_FOREST_ROWS, _BOOSTED_CELLS = 15_000, 400_000_000
#: Decimals saved of a threshold or a leaf.
_DECIMALS = 5


def linear(X: np.ndarray, y: np.ndarray, folds: int, seed: int) -> Member:
    if y.dtype == float:
        return _member("linear", y, "identity", *_weights(Ridge().fit(X, y)))
    return _member("linear", y, "softmax", *_weights(LogisticRegression().fit(X, y)))


def forest(X: np.ndarray, y: np.ndarray, folds: int, seed: int) -> Member:
    """Extremely randomised trees (Geurts et al. 2006), each with one vote."""
    rows = len(y)
    count = _tree_count(rows) if folds > 1 else 40
    grower = ExtraTreeRegressor if y.dtype == float else ExtraTreeClassifier
    options = {"max_features": _columns_tried(X), "max_leaf_nodes": _MAX_FOREST_LEAVES // (count * folds)}
    single = np.asfortranarray(X, dtype=np.float32)
    rng = np.random.RandomState(seed)
    trees = []
    for _ in range(count):
        drawn = (rng.random_sample(rows) * rows < _FOREST_ROWS).astype(float) if rows > _FOREST_ROWS else None
        tree = grower(random_state=rng, **options).fit(single, y, drawn, check_input=False).tree_
        outputs = tree.value[:, 0].argmax(axis=1)
        leaves = tree.value[:, 0, 0] if y.dtype == float else np.ones(len(outputs))
        children = tree.children_left, tree.children_right
        trees.append(_tree(children[0] < 0, tree.feature, tree.threshold, outputs, leaves / count, *children))
    return _member("forest", y, "identity", np.zeros(len(_outputs(y))), trees=trees)


def boosting(X: np.ndarray, y: np.ndarray, folds: int, seed: int) -> Member:
    """Gradient boosting. With more rows, it takes more and smaller steps, and larger trees."""
    rows = len(y)
    classes = len(_outputs(y))
    step_trees = 1 if classes == 2 else classes
    leaves = int(np.clip(math.isqrt(rows) // 3, 4, 40))
    steps = min(2 * math.isqrt(rows), 150, max(_MAX_BOOSTED_LEAVES // (folds * step_trees * leaves), 10))
    # The first rows, and one of each class.
    used = np.arange(rows) < max(_BOOSTED_CELLS // (steps * step_trees * X.shape[1]), 1000)
    used[np.unique(y, return_index=True)[1] if classes > 1 else 0] = True
    booster = HistGradientBoostingRegressor if y.dtype == float else HistGradientBoostingClassifier
    model = booster(
        max_iter=steps,
        learning_rate=float(np.clip(12 / steps, 0.08, 0.2)),
        max_leaf_nodes=leaves,
        min_samples_leaf=int(np.clip(rows // 200, 5, 20)),
        l2_regularization=1.0,
        max_features=0.5,
        early_stopping=False,
        random_state=seed,
    ).fit(X[used], y[used])
    # scikit-learn has no public view of these trees.
    trees = [
        _tree(
            nodes["is_leaf"],
            nodes["feature_idx"],
            nodes["num_threshold"],
            1 if classes == 2 else output,
            nodes["value"],
            nodes["left"],
            nodes["right"],
        )
        for step in model._predictors
        for output, nodes in enumerate(predictor.nodes for predictor in step)
    ]
    link = "identity" if y.dtype == float else "softmax"
    return _member("boosting", y, link, model._baseline_prediction.ravel(), trees=trees)


def constant(y: np.ndarray) -> Member:
    shares = [y.mean()] if y.dtype == float else np.unique(y, return_counts=True)[1] / len(y)
    return _member("constant", y, "identity", np.array(shares))


def kernels(X: np.ndarray, y: np.ndarray, seed: int) -> list[tuple[str, float, Vector]]:
    """A wide kernel, a narrow one and a rough one; and one that favours the columns that trees find useful."""
    grower = ExtraTreesRegressor if y.dtype == float else ExtraTreesClassifier
    trees = grower(_tree_count(len(y)), max_features=_columns_tried(X), min_samples_leaf=3, random_state=seed)
    stretch = tuple(np.sqrt(trees.fit(X, y).feature_importances_).round(_DECIMALS).tolist())
    return [("gaussian", 2.0, ()), ("gaussian", 0.4, ()), ("laplacian", 1.0, ()), ("gaussian", 0.8, stretch)]


def kernel_ridge(
    X: np.ndarray, targets: np.ndarray, landmarks: np.ndarray, basis: Any, multiple: float, stretch: Vector
) -> tuple[Member, np.ndarray]:
    """Least squares in the span of the landmarks, and each row's scores had it been left out.

    The width is a `multiple` of the mean distance between landmarks, which are the first rows. One
    eigendecomposition gives the left-out scores at every ridge.
    """
    exponents = distances(basis, X, landmarks, stretch)
    width = multiple * exponents[: len(landmarks)].mean() or 1.0
    kernel = np.exp(exponents / -width)
    gram = np.exp(distances(basis, landmarks, landmarks, stretch) / -width)
    root = np.linalg.cholesky(gram + _JITTER * np.eye(len(landmarks)))
    features = solve_triangular(root, kernel.T, lower=True, check_finite=False).T
    spectrum, axes = np.linalg.eigh(features.T @ features)
    features = features @ axes
    intercept = targets.mean(axis=0)
    squares = features**2
    projections = features.T @ (targets - intercept)

    def left_out(ridge: float) -> np.ndarray:
        residuals = targets - intercept - features @ (projections / (spectrum + ridge)[:, None])
        return np.clip(targets - residuals / (1 - squares @ (1 / (spectrum + ridge)))[:, None], 0, 1)

    ridge = min(_RIDGES, key=lambda ridge: np.sum((left_out(ridge) - targets) ** 2))
    weights = solve_triangular(root.T, axes @ (projections / (spectrum + ridge)[:, None]), check_finite=False)
    member = Member(
        name="kernel",
        outputs=tuple(range(targets.shape[1])),
        link="clip",
        intercept=intercept.tolist(),
        basis=basis,
        width=width,
        stretch=stretch,
        coefficients=weights.T.round(2 * _DECIMALS).tolist(),
    )
    return member, left_out(ridge)


def _tree_count(rows: int) -> int:
    return int(np.clip(rows // 8, 4, 25))


def _columns_tried(X: np.ndarray) -> int:
    """Trying more than some twenty columns at a node takes long and gains little."""
    return max(min(math.ceil(0.4 * X.shape[1]), 20), math.isqrt(X.shape[1]))


def _outputs(y: np.ndarray) -> list[int]:
    return [0] if y.dtype == float else np.unique(y).tolist()


def _weights(model: Any) -> tuple[np.ndarray, np.ndarray]:
    return np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)


def _member(
    name: str, y: np.ndarray, link: Any, intercept: np.ndarray, coefficients: Any = (), trees: Any = ()
) -> Member:
    outputs = _outputs(y)
    if len(intercept) < len(outputs):  # Of two classes, scikit-learn scores the second against the first.
        intercept = np.append(0, intercept)
        coefficients = [part for row in coefficients for part in (0 * row, row)]
    return Member(
        name=name,
        outputs=outputs,
        link=link,
        intercept=intercept.tolist(),
        coefficients=[row.tolist() for row in coefficients],
        trees=trees,
    )


def _tree(is_leaf: Any, column: Any, threshold: Any, output: Any, leaf: Any, left: Any, right: Any) -> Tree:
    return Tree(
        column=np.where(is_leaf, -1 - output, column).tolist(),
        value=np.where(is_leaf, leaf.round(_DECIMALS + 2), threshold.round(_DECIMALS)).tolist(),
        left=np.where(is_leaf, 0, left).tolist(),
        right=np.where(is_leaf, 0, right).tolist(),
    )
