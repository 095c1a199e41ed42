"""Closed-form expectations, each with a subtly false twin."""

import numpy as np
from scipy import special

import pbverify as pv


def projections(family, shape=None):
    return {
        "n": pv.integers(1, 5),
        "posterior": pv.posteriors(family, "n", shape),
        "x": pv.vectors("n"),
        "given": lambda x: x.any(),
    }


def margin(posterior, x):
    return posterior.loc @ x, np.sqrt(x @ posterior.scatter @ x)


def folded_normal_mean(loc, scale):
    return scale * np.sqrt(2 / np.pi) * np.exp(-((loc / scale) ** 2) / 2) + loc * special.erf(
        loc / scale / 2**0.5
    )


@pv.expectation(**projections("gaussian"))
def folded_normal(w, posterior, x):
    """The mean of $|w'x|$ under a Gaussian."""
    return np.abs(w @ x), folded_normal_mean(*margin(posterior, x))


@pv.expectation(**projections("gaussian"), expect="refuted")
def folded_normal_twin(w, posterior, x):
    """With a scale 1% too large."""
    loc, scale = margin(posterior, x)
    return np.abs(w @ x), folded_normal_mean(loc, 1.01 * scale)


@pv.expectation(**projections("student_t", 5), range=(0, 1))
def student_tail(w, posterior, x):
    """A projection of a Student law is a Student law."""
    return w @ x > 0, special.stdtr(5, np.divide(*margin(posterior, x)))


@pv.expectation(**projections("student_t", 5), range=(0, 1), expect="refuted")
def student_tail_twin(w, posterior, x):
    """With half a degree of freedom too many."""
    return w @ x > 0, special.stdtr(5.5, np.divide(*margin(posterior, x)))


@pv.expectation(**projections("student_t", 10))
def student_energy(w, posterior):
    r"""$E\|w\|^2 = \|\mu\|^2 + \mathrm{tr}\,\Sigma \cdot \nu / (\nu - 2)$."""
    return (w**2).sum(axis=1), posterior.loc @ posterior.loc + np.trace(posterior.scatter) * 10 / 8


@pv.expectation(**projections("student_t", 10), expect="refuted")
def student_energy_twin(w, posterior):
    """With (ν + 2)/ν, which is 4% less."""
    return (w**2).sum(axis=1), posterior.loc @ posterior.loc + np.trace(posterior.scatter) * 12 / 10


@pv.expectation(**projections("laplace_mixture"), range=(-1, 1))
def laplace_transform(w, posterior, x):
    r"""$E\cos(w'x) = \cos(\mu'x) / (1 + x'\Sigma x / 2)$."""
    loc, scale = margin(posterior, x)
    return np.cos(w @ x), np.cos(loc) / (1 + scale**2 / 2)


@pv.expectation(**projections("laplace_mixture"), range=(-1, 1), expect="refuted")
def laplace_transform_twin(w, posterior, x):
    """With 0.52 for ½."""
    loc, scale = margin(posterior, x)
    return np.cos(w @ x), np.cos(loc) / (1 + 0.52 * scale**2)


@pv.expectation(**projections("gaussian"), range=(0, 1))
def probit_integral(w, posterior, x):
    r"""$E\,\Phi(w'x) = \Phi(\mu'x / \sqrt{1 + x'\Sigma x})$."""
    loc, scale = margin(posterior, x)
    return special.ndtr(w @ x), special.ndtr(loc / np.sqrt(1 + scale**2))


@pv.expectation(**projections("gaussian"), range=(0, 1), expect="refuted")
def probit_integral_twin(w, posterior, x):
    """MacKay's approximation for the logistic function, taken as exact."""
    loc, scale = margin(posterior, x)
    return special.expit(w @ x), special.expit(loc / np.sqrt(1 + np.pi * scale**2 / 8))
