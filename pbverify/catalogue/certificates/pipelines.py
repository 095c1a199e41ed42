"""Each method's coverage, through the whole pipeline: from the shuffle to the bounds, and on to `predict`."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr

import pbverify as pv
from pbverify.catalogue.certificates import trials
from pbverify.catalogue.certificates.trials import FAIR_COINS, LABELS, NOISY_LABELS, POINTS, coverage

#: A held-out bound is exact: it fails nearly as often as its δ allows, and no number of trials could confirm
#: it. So it is asked for this share of δ. `certificate_binomial` checks the level itself, by an exact sum.
HELD_OUT_SHARE = 1 / 100
#: Rows for the default, whose trees take longest, and for the other methods.
FEW_ROWS, ROWS = 160, 400


def _adds_up(certificate: Any) -> bool:
    """Whether the ledger sums to δ, and the bounds follow from it and the KL. Coverage cannot see a few nats."""
    charge, m, risk = certificate.ledger[0], certificate.bound_rows, certificate.empirical_gibbs_risk
    nats = certificate.kl + math.log(charge.statements / charge.delta)
    # No slope takes Catoni's bound below the kl bound without its ln(2√m).
    nats += 0 if certificate.gibbs_inequality == "Catoni" else math.log(2 * math.sqrt(m))
    floors = [(pv.kl_inverse_upper(risk, nats / m), certificate.gibbs_bound)]
    floors.append((math.fsum(charge.delta for charge in certificate.ledger), certificate.delta))
    if certificate.classifier_inequality == "twice the Gibbs bound":
        floors.append((min(2 * certificate.gibbs_bound, 1), certificate.classifier_bound))
    return all(low <= high + trials.TOLERANCE for low, high in floors)


def _coverage_claim(method: Any) -> pv.Claim:
    share, at_level = (HELD_OUT_SHARE, r", at the level $\delta/100$,") if method.held_out_share else (1, "")

    def ratio(X: np.ndarray, y: np.ndarray, delta: float, _: Any) -> float:
        found = pv.certify(X, y, delta=share * delta, method=method.name, features="linear", independent=True)
        return trials.larger_ratio(found) if _adds_up(found) else math.inf

    ratio.__name__ = f"certificate_{method.name}"
    ratio.__doc__ = (
        rf"With probability $1 - \delta$, both bounds of the method {method.name}{at_level} cover the true risks, "
        f"and follow from its ledger and its KL.\n\n{method.description}"
    )
    return coverage(NOISY_LABELS, m=ROWS)(ratio)


@coverage(NOISY_LABELS, m=FEW_ROWS)
def certificate_auto(X: np.ndarray, y: np.ndarray, delta: float, _: Any) -> float:
    r"""With probability $1 - \delta$, the default's bound at the level $\delta/100$ covers the true risk."""
    return trials.classifier_ratio(pv.certify(X, y, delta=HELD_OUT_SHARE * delta, independent=True))


METHOD_CLAIMS = [_coverage_claim(method) for name, method in pv.METHODS.items() if name != "auto"]


def _certify_tree(X: np.ndarray, y: np.ndarray, delta: float, **options: Any) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return pv.certify(X, y, estimator=DecisionTreeClassifier(), delta=HELD_OUT_SHARE * delta, **options)


@coverage(FAIR_COINS, m=FEW_ROWS)
def certificate_fair_coins(X: np.ndarray, y: np.ndarray, delta: float, _: Any) -> float:
    r"""On fair-coin labels, a decision tree's bound at the level $\delta/100$ is $1/2$ or more with probability
    $1 - \delta$, although one class is oversampled, the rows are sorted and numbered, and the label is a column.
    """
    rows = np.concatenate([np.flatnonzero(y < 0), *[np.flatnonzero(y > 0)] * 4])
    table = np.column_stack([np.arange(len(rows)), X[rows], y[rows]])
    return 0.5 / _certify_tree(table, y[rows], delta).classifier_bound


@coverage(NOISY_LABELS, m=ROWS)
def certificate_estimator(X: np.ndarray, y: np.ndarray, delta: float, _: Any) -> float:
    r"""With probability $1 - \delta$, a decision tree's bounds at the level $\delta/100$ cover its error rate, both
    overall and within each class.
    """
    certificate = _certify_tree(X, y, delta, per_class=True, independent=True)
    wrong = pv.predict(certificate, POINTS) != LABELS
    risks = [np.average(wrong, weights=NOISY_LABELS.weights * (label == LABELS)) for label in (-1, 1)]
    bounds = [certificate.classifier_bound, *certificate.class_bounds.values()]
    return np.divide([NOISY_LABELS.weights @ wrong, *risks], bounds).max()


def _regression(X: np.ndarray) -> np.ndarray:
    return np.tanh(X[:, 0])


@coverage(NOISY_LABELS, m=ROWS)
def certificate_fitted(X: np.ndarray, y: np.ndarray, delta: float, _: Any) -> float:
    r"""With probability $1 - \delta$, a fixed regression's bound at the level $\delta/100$ covers its squared error."""
    squared: dict[str, Any] = {"loss": "squared", "loss_range": (0, 4), "independent": True}
    certificate = pv.certify_fitted(_regression, X, y, delta=HELD_OUT_SHARE * delta, **squared)
    return NOISY_LABELS.weights @ (_regression(POINTS) - LABELS) ** 2 / certificate.classifier_bound


def _error(w: Any, X: Any, y: Any) -> Any:
    return y * (X @ w) <= 0


@coverage(NOISY_LABELS, m=ROWS)
def certificate_posterior(X: np.ndarray, y: np.ndarray, delta: float, rng: np.random.Generator) -> float:
    r"""With probability $1 - \delta$, the bound of a Gaussian posterior fitted to the same rows covers its Gibbs
    risk, although its empirical risk is estimated from draws.
    """
    from numpyro.distributions import Normal

    loc, prior = 8 * y @ X / len(y), Normal(np.zeros(trials.COLUMNS))
    sampled: dict[str, Any] = {"loss": _error, "draws": 2000, "seed": int(rng.integers(2**31))}
    certificate = pv.certify_posterior(Normal(loc), prior, X, y, delta=delta, independent=True, **sampled)
    risk = NOISY_LABELS.weights @ ndtr(-LABELS * (POINTS @ loc) / np.linalg.norm(POINTS, axis=1))
    return risk / certificate.gibbs_bound if _adds_up(certificate) else math.inf
