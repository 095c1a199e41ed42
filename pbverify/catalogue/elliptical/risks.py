"""Equations (2.2) and (2.5): the empirical risk of a posterior, from the moments."""

from typing import Any

import numpy as np
from scipy.special import erf

import pbverify as pv
from pbverify.catalogue.elliptical.laws import DIMENSIONS, relu, scale, sgn

#: In standard deviations: about one draw in forty gets this far.
HINGE_REACH = 2.0
LABELS = pv.choices(1, -1)
#: A sample of m examples: (x1, y1) once, and (x2, y2) for the rest. Risks are means, so two rows suffice.
SAMPLES: dict[str, Any] = {
    "n": DIMENSIONS,
    "m": pv.integers(2, 6),
    "x1": pv.vectors("n"),
    "y1": LABELS,
    "x2": pv.vectors("n"),
    "y2": LABELS,
    "given": lambda x1, x2: x1.any() and x2.any(),
}
GAUSSIAN: dict[str, Any] = {**SAMPLES, "posterior": pv.posteriors("gaussian", "n"), "range": (0, 1)}


def _examples(point: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    rows = np.minimum(np.arange(point["m"]), 1)
    return np.array([point["x1"], point["x2"]])[rows], np.array([point["y1"], point["y2"]])[rows]


def _error_rates(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (sgn(X @ w.T) != y[:, None]).mean(axis=0)


def _erf_sum(posterior: Any, X: np.ndarray, y: np.ndarray) -> float:
    return y @ erf([posterior.loc @ x / scale(2 * posterior.scatter, x) for x in X])


def _hinges_are_reached(posterior: Any, **point: Any) -> bool:
    """Whether draws often pay a loss on each row. Their mean cannot show one that none has paid."""
    return all(
        x.any() and y * posterior.loc @ x - 1 <= HINGE_REACH * scale(posterior.covariance, x)
        for x, y in zip(*_examples(point), strict=True)
    )


@pv.identity(
    n=pv.integers(1, 4),
    weights=pv.vectors("n"),
    x=pv.vectors("n"),
    y=LABELS,
    cite="Alain, the 0-1 loss after (2.2)",
)
def zero_one_loss(weights: np.ndarray, x: np.ndarray, y: int) -> pv.Sides:
    r"""For every $w$, $x$ and $y = \pm 1$, $I(\operatorname{sgn}(w'x) \ne y)
    = \frac{1}{2} - \frac{y}{2} \operatorname{sgn}(w'x)$.

    This includes $w'x = 0$, because Definition 1 sets $\operatorname{sgn} 0 = -1$. It would fail there with
    the common convention $\operatorname{sgn} 0 = 0$.
    """
    prediction = sgn(weights @ x)
    return prediction != y, 1 / 2 - y / 2 * prediction


@pv.costly(2)
@pv.expectation(**SAMPLES, posterior=pv.posteriors(None, "n"), range=(0, 1), cite="Alain, equation (2.2)")
def equation_2_2(w: np.ndarray, posterior: Any, **point: Any) -> pv.Sides:
    r"""The empirical Gibbs risk is
    $R_s(Q) = \frac{1}{2} - \frac{1}{2m} \sum_{(x, y) \in S} y\,\mathbb{E}_w \operatorname{sgn}(w'x)$.

    The error rates of drawn classifiers are compared with this formula, and with the Gibbs risk that the
    bounds use. The sample has $(x_1, y_1)$ once, and $(x_2, y_2)$ for the rest of its $m$ examples.
    """
    X, y = _examples(point)
    formula = 1 / 2 - y @ pv.sign_moments(posterior, X)[0] / (2 * len(y))
    return np.column_stack(2 * [_error_rates(w, X, y)]), [formula, pv.gibbs_risk(posterior, X, y)]


@pv.expectation(**GAUSSIAN, expect="refuted", cite="Alain, equation (2.5)")
def equation_2_5_printed(w: np.ndarray, posterior: Any, **point: Any) -> pv.Sides:
    r"""For $Q = \mathcal{N}(\mu, \Sigma)$, $R_s(Q)
    = \frac{1}{2} - \frac{1}{2} \sum_{(x, y) \in S} y \operatorname{erf}(\mu'x/\sqrt{2x'\Sigma x})$.

    The sample has $(x_1, y_1)$ once, and $(x_2, y_2)$ for the rest of its $m$ examples.

    Erratum (slip of the pen): The sum has lost the factor $1/m$ that it has in (2.2). Two examples with
    $y\mu'x = \sqrt{x'\Sigma x}$ get a risk of $-0.183$ for $0.159$.
    """
    X, y = _examples(point)
    return _error_rates(w, X, y), 1 / 2 - _erf_sum(posterior, X, y) / 2  # As printed, not to be repaired.


@pv.expectation(**GAUSSIAN, corrects=equation_2_5_printed, cite="Alain, equation (2.5), corrected")
def equation_2_5(w: np.ndarray, posterior: Any, **point: Any) -> pv.Sides:
    r"""For $Q = \mathcal{N}(\mu, \Sigma)$, $R_s(Q)
    = \frac{1}{2} - \frac{1}{2m} \sum_{(x, y) \in S} y \operatorname{erf}(\mu'x/\sqrt{2x'\Sigma x})$."""
    X, y = _examples(point)
    return _error_rates(w, X, y), 1 / 2 - _erf_sum(posterior, X, y) / (2 * len(y))


@pv.costly(2)
@pv.expectation(
    **SAMPLES | {"given": _hinges_are_reached},
    posterior=pv.posteriors(None, "n"),
    cite="Alain, section 2.3, the hinge risk",
    printed=False,
)
def hinge_risk(w: np.ndarray, posterior: Any, **point: Any) -> pv.Sides:
    r"""The empirical hinge risk $\frac{1}{m} \sum_{(x, y) \in S} \mathbb{E}_w \max(0, 1 - y\,w'x)$ has a
    closed form: each term is the mean in Theorem 3, at the location $1 - y\,\mu'x$ and the scatter
    $x'\Sigma x$.

    This is the analogue of (2.2) for the maximum that the thesis asks for. The loss is unbounded, so the
    draws test only samples whose every example often incurs it.
    """
    X, y = _examples(point)
    return relu(1 - y[:, None] * (X @ w.T)).mean(axis=0), pv.hinge_risk(posterior, X, y)
