"""What the study measures: its sources, sizes and arms."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ortho_group
from sklearn.datasets import load_breast_cancer, load_digits

from pbverify.certification import methods
from pbverify.certification.inputs import load
from pbverify.certification.linear.priors import Priors, gamma_grid, one_prior, pilot_prior, relative_priors
from pbverify.certification.linear.split import Split
from pbverify.certification.methods import Method
from pbverify.certification.options import CertificateOptions
from pbverify.certification.pipeline import Pipeline

DELTA = 0.05
MAX_ROWS = {"quick": 1000, "standard": 100_000, "deep": 1_000_000}
#: The synthetic sources' dimension, and the distance from each class to the boundary in standard deviations.
DIMENSION, SEPARATION = 20, 1.5

Rows = tuple[np.ndarray, np.ndarray]


def gaussian_classes(
    rng: np.random.Generator, rows: int, *, condition: float, wide_signal: bool = False
) -> Rows:
    """Two Gaussian classes whose common covariance has this condition number. All have one Bayes risk.

    The signal is shared equally among the principal axes, or else lies along the widest. The axes are
    rotated, or standardising the columns would undo the anisotropy.
    """
    y = rng.choice([-1.0, 1.0], rows)
    direction = np.eye(DIMENSION)[0] if wide_signal else np.full(DIMENSION, DIMENSION**-0.5)
    white = rng.standard_normal((rows, DIMENSION)) + SEPARATION * y[:, None] * direction
    spreads = np.geomspace(1, condition**-0.5, DIMENSION)
    return white * spreads @ ortho_group.rvs(DIMENSION, random_state=0), y


def random_subset(rng: np.random.Generator, rows: int, *, loader: Callable[..., Rows]) -> Rows:
    """Distinct rows of a data set that comes with scikit-learn, with odd labels against even ones."""
    X, y = loader(return_X_y=True)
    drawn = rng.choice(len(y), rows, replace=False)
    return X[drawn], y[drawn] % 2


class StudySource(NamedTuple):
    draw: Callable[[np.random.Generator, int], Rows]
    sizes: tuple[int, ...] = (300, 1000, 10_000, 30_000, 100_000, 1_000_000)


SOURCES = {
    "isotropic": StudySource(partial(gaussian_classes, condition=1)),
    "κ = 10²": StudySource(partial(gaussian_classes, condition=1e2)),
    "κ = 10⁴": StudySource(partial(gaussian_classes, condition=1e4)),
    "κ = 10⁴, wide signal": StudySource(partial(gaussian_classes, condition=1e4, wide_signal=True)),
    "breast cancer": StudySource(partial(random_subset, loader=load_breast_cancer), (300, 569)),
    "digits": StudySource(partial(random_subset, loader=load_digits), (300, 1000, 1797)),
}


def _centred_on_mean(split: Split, delta: float) -> Priors:
    return relative_priors(split, delta, gamma_grid(split.m), variant="v")


def _unit_information(split: Split, delta: float) -> Priors:
    return one_prior(split.pilot.weights, _information_per_row(split), split, delta)


def _scaled_unit_information(split: Split, delta: float) -> Priors:
    return pilot_prior(_information_per_row(split), split, delta)


def _information_per_row(split: Split) -> np.ndarray:
    return split.pilot.information / len(split.prior_rows)


class Arm(NamedTuple):
    method: Method
    family: str = "gaussian"
    shape: float | None = None


def _variant(priors: Callable[[Split, float], Priors], like: Method) -> Arm:
    return Arm(replace(like, priors=priors))


ARMS = {
    "(3.6)": Arm(methods.equation_3_6),
    "zero prior": Arm(methods.zero_prior),
    "A": Arm(methods.theorem_5),
    "B0": Arm(methods.theorem_5_control),
    "Bv": _variant(_centred_on_mean, like=methods.theorem_5_relative),
    "Bw": Arm(methods.theorem_5_relative),
    "learnt prior": Arm(methods.learnt_prior),
    "unit information": _variant(_unit_information, like=methods.learnt_prior),
    "scaled unit information": _variant(_scaled_unit_information, like=methods.learnt_prior),
    "Student-t(5)": Arm(methods.zero_prior, "student_t", 5.0),
    "Laplace mixture": Arm(methods.zero_prior, "laplace_mixture"),
}


def measure(source: str, rows: int, seed: int) -> Iterator[dict[str, Any]]:
    """Every arm's certificate on one sample."""
    data = load(*SOURCES[source].draw(np.random.default_rng([seed, rows]), rows), independent=True)
    for name, arm in ARMS.items():
        options = CertificateOptions(DELTA, family=arm.family, shape=arm.shape, seed=seed)
        certificate = Pipeline(data, arm.method, options).fit()
        figures = {
            "bound": certificate.gibbs_bound,
            "risk": certificate.empirical_gibbs_risk,
            "kl": certificate.kl,
            **certificate.choices,
        }
        rounded = {key: float(f"{value:.6g}") for key, value in figures.items()}
        yield {"source": source, "rows": rows, "seed": seed, "arm": name, **rounded}
