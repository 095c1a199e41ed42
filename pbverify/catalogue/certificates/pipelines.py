"""Each method's coverage, through the whole pipeline: from the shuffle to the bounds, and on to `predict`."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr

import pbverify as pv
from pbverify.catalogue.certificates.trials import (
    COLUMNS,
    FAIR_COINS,
    HELD_OUT_SHARE,
    LABELS,
    NOISY_LABELS,
    POINTS,
    TOLERANCE,
    classifier_ratio,
    coverage,
    each_trial,
)

#: Rows for the default, whose trees take longest, and for the other methods.
FEW_ROWS, ROWS = 160, 400


def risk_over_bounds(certificate: Any, source: pv.FiniteSource = NOISY_LABELS) -> float:
    """The larger of a PAC-Bayes method's two true risks, as a multiple of its bound."""
    gibbs = source.weights @ np.abs((LABELS > 0) - pv.positive_votes(certificate, POINTS))
    return max(gibbs / certificate.gibbs_bound, classifier_ratio(certificate, source))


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
    return all(low <= high + TOLERANCE for low, high in floors)


def _coverage_claim(method: Any) -> pv.Claim:
    share = HELD_OUT_SHARE if method.held_out_share else 1

    def sides(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
        def ratio(X: np.ndarray, y: np.ndarray) -> float:
            certificate = pv.certify(
                X, y, delta=share * delta, method=method.name, features="linear", independent=True
            )
            return risk_over_bounds(certificate) if _adds_up(certificate) else math.inf

        return each_trial(ratio, sample, rng)

    sides.__name__ = f"certificate_{method.name}"
    sides.__doc__ = (
        rf"With probability $1 - \delta$, both bounds of the method {method.name}"
        + (r", at the level $\delta/100$," if method.held_out_share else "")
        + f" cover the true risks, and follow from its ledger and its KL.\n\n{method.description}"
    )
    return coverage(NOISY_LABELS, m=ROWS)(sides)


@coverage(NOISY_LABELS, m=FEW_ROWS)
def certificate_auto(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""With probability $1 - \delta$, the default's bound at the level $\delta/100$ covers the true risk."""

    def ratio(X: np.ndarray, y: np.ndarray) -> float:
        return classifier_ratio(pv.certify(X, y, delta=HELD_OUT_SHARE * delta, independent=True))

    return each_trial(ratio, sample, rng)


METHOD_CLAIMS = [_coverage_claim(method) for name, method in pv.METHODS.items() if name != "auto"]


@coverage(FAIR_COINS, m=FEW_ROWS)
def certificate_fair_coins(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""On fair-coin labels, a decision tree's bound at the level $\delta/100$ is $1/2$ or more with probability
    $1 - \delta$, although one class is oversampled, the rows are sorted and numbered, and the label is a column.
    """
    from sklearn.tree import DecisionTreeClassifier

    def ratio(X: np.ndarray, y: np.ndarray) -> float:
        rows = np.concatenate([np.flatnonzero(y < 0), *[np.flatnonzero(y > 0)] * 4])
        X, y, tree = (
            np.column_stack([np.arange(len(rows)), X[rows], y[rows]]),
            y[rows],
            DecisionTreeClassifier(),
        )
        return 0.5 / (pv.certify(X, y, estimator=tree, delta=HELD_OUT_SHARE * delta).classifier_bound or 0)

    return each_trial(ratio, sample, rng)


@coverage(NOISY_LABELS, m=ROWS)
def certificate_estimator(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""With probability $1 - \delta$, a decision tree's bounds at the level $\delta/100$ cover its error rate, both
    overall and within each class.
    """
    from sklearn.tree import DecisionTreeClassifier

    def ratio(X: np.ndarray, y: np.ndarray) -> float:
        tree, level = DecisionTreeClassifier(), HELD_OUT_SHARE * delta
        certificate = pv.certify(X, y, estimator=tree, delta=level, per_class=True, independent=True)
        wrong = pv.predict(certificate, POINTS) != LABELS
        risks = [np.average(wrong, weights=NOISY_LABELS.weights * (label == LABELS)) for label in (-1, 1)]
        return max(classifier_ratio(certificate), *np.divide(risks, list(certificate.class_bounds.values())))

    return each_trial(ratio, sample, rng)


@coverage(NOISY_LABELS, m=ROWS)
def certificate_fitted(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""With probability $1 - \delta$, a fixed regression's bound at the level $\delta/100$ covers its squared error."""

    def model(X: np.ndarray) -> np.ndarray:
        return np.tanh(X[:, 0])

    def ratio(X: np.ndarray, y: np.ndarray) -> float:
        level, risk = HELD_OUT_SHARE * delta, NOISY_LABELS.weights @ (model(POINTS) - LABELS) ** 2
        certificate = pv.certify_fitted(
            model, X, y, loss="squared", loss_range=(0, 4), delta=level, independent=True
        )
        return risk / certificate.classifier_bound

    return each_trial(ratio, sample, rng)


@coverage(NOISY_LABELS, m=ROWS)
def certificate_posterior(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""With probability $1 - \delta$, the bound of a Gaussian posterior fitted to the same rows covers its Gibbs
    risk, although its empirical risk is estimated from draws.
    """
    from numpyro.distributions import Normal

    def ratio(X: np.ndarray, y: np.ndarray) -> float:
        loc, seed = 8 * y @ X / len(y), int(rng.integers(2**31))
        certificate = pv.certify_posterior(
            Normal(loc),
            Normal(np.zeros(COLUMNS)),
            X,
            y,
            loss=_error,
            delta=delta,
            draws=2000,
            seed=seed,
            independent=True,
        )
        risk = NOISY_LABELS.weights @ ndtr(-LABELS * (POINTS @ loc) / np.linalg.norm(POINTS, axis=1))
        return risk / certificate.gibbs_bound if _adds_up(certificate) else math.inf

    return each_trial(ratio, sample, rng)


def _error(w: Any, X: Any, y: Any) -> Any:
    return y * (X @ w) <= 0
