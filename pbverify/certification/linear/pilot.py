"""The pilot: a ridge logistic regression on the prior's rows. It picks the feature map and centres priors.

The problem is strictly convex, so a recheck can derive the same pilot again and need not trust a saved one.
Newton's method is written out because its last Hessian also gives the leave-one-out margins.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.special import expit, log_expit

#: Strongest first, each fit starting from the last. The rows have length 1, so one grid suits all data.
RIDGES = (1.0, 0.1, 0.01, 0.001)
#: Newton stops when it expects to gain fewer nats than this, which takes about five steps.
_TOLERANCE = 1e-8
_MAX_STEPS = 50


class LogisticFit(NamedTuple):
    weights: np.ndarray
    #: The Hessian of the penalised log loss at `weights`.
    information: np.ndarray
    #: Each row's margin had it been left out, to one Newton step (Rad and Maleki 2020).
    held_out_margins: np.ndarray

    @property
    def loss(self) -> float:
        """The leave-one-out log loss."""
        return float(-log_expit(self.held_out_margins).mean())

    @property
    def error_rate(self) -> float:
        """The leave-one-out error rate, smoothed so that it is never 0 or 1."""
        return (np.count_nonzero(self.held_out_margins <= 0) + 0.5) / (len(self.held_out_margins) + 1)


def fit_pilot(rows: np.ndarray) -> LogisticFit:
    """Fit signed unit rows, lowering the ridge for as long as the leave-one-out loss falls."""
    best = fit_logistic(rows, RIDGES[0], np.zeros(rows.shape[1]))
    for ridge in RIDGES[1:]:
        pilot = fit_logistic(rows, ridge, best.weights)
        if pilot.loss >= best.loss:
            break
        best = pilot
    return best


def fit_logistic(rows: np.ndarray, ridge: float, weights: np.ndarray) -> LogisticFit:
    """Minimise Σ ln(1 + exp(−w′v)) + ridge·‖w‖²/2, starting from `weights`."""

    def objective(w: np.ndarray) -> float:
        return ridge * (w @ w) / 2 - log_expit(rows @ w).sum()

    for _ in range(_MAX_STEPS):
        margins = rows @ weights
        residuals = expit(-margins)
        curvature = residuals * (1 - residuals)
        scaled = rows * np.sqrt(curvature)[:, None]
        information = scaled.T @ scaled + ridge * np.eye(len(weights))
        root = np.linalg.cholesky(information)
        descent = residuals @ rows - ridge * weights
        step = cho_solve((root, True), descent, check_finite=False)
        if step @ descent < _TOLERANCE:
            break
        current = objective(weights)
        while objective(weights + step) > current:
            step /= 2
        weights = weights + step

    whitened = solve_triangular(root, rows.T, lower=True, check_finite=False)
    leverage = np.vecdot(whitened.T, whitened.T)
    return LogisticFit(weights, information, margins - leverage * residuals / (1 - leverage * curvature))
