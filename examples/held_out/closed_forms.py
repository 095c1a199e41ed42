"""Closed-form expectations, each with a subtly false twin. The search was not tuned on this folder."""

import numpy as np

import pbverify as pv


def laws(family, shape=None):
    return {"n": pv.integers(1, 4), "posterior": pv.posteriors(family, "n", shape), "x": pv.vectors("n")}


TWO_DIRECTIONS = {
    **laws("student_t", 3),
    "z": pv.vectors("n"),
    "given": lambda x, z: x.any() and z.any(),
    "range": (-1, 1),
}


def sign_product_and_arcsine(w, posterior, x, z):
    centred, scatter = w - posterior.loc, posterior.scatter
    correlation = x @ scatter @ z / np.sqrt((x @ scatter @ x) * (z @ scatter @ z))
    return np.sign(centred @ x) * np.sign(centred @ z), np.arcsin(np.clip(correlation, -1, 1))


@pv.expectation(**TWO_DIRECTIONS)
def sheppard(w, posterior, x, z):
    r"""The signs of two centred projections of an elliptical law have correlation $(2/\pi) \arcsin\rho$."""
    product, angle = sign_product_and_arcsine(w, posterior, x, z)
    return product, 2 / np.pi * angle


@pv.expectation(**TWO_DIRECTIONS, expect="refuted")
def sheppard_twin(w, posterior, x, z):
    """With a cubic that agrees at ρ = 0 and ±1, and is off by 0.02 in between."""
    product, angle = sign_product_and_arcsine(w, posterior, x, z)
    share = 2 / np.pi * angle
    return product, share + 0.05 * share * (1 - share**2)


def gaussian_fourth_moment(mean, variance):
    return mean**4 + 6 * mean**2 * variance + 3 * variance**2


@pv.expectation(**laws("gaussian"))
def isserlis(w, posterior, x):
    r"""$E(w'x)^4 = \mu^4 + 6\mu^2 s^2 + 3s^4$ for a Gaussian projection of mean $\mu$ and variance $s^2$."""
    return (w @ x) ** 4, gaussian_fourth_moment(posterior.loc @ x, x @ posterior.scatter @ x)


@pv.expectation(**laws("student_t", 50), expect="refuted")
def isserlis_twin(w, posterior, x):
    """For a Student law of the same variance, with ν = 50. It is up to 4% too small."""
    return (w @ x) ** 4, gaussian_fourth_moment(posterior.loc @ x, x @ posterior.scatter @ x * 50 / 48)


def kernel(w, x):
    return np.exp(-((w - x) ** 2).sum(axis=1) / 2)


def widened_kernel(posterior, x):
    widened, offset = np.eye(len(x)) + posterior.scatter, posterior.loc - x
    return np.exp(-offset @ np.linalg.solve(widened, offset) / 2), widened


@pv.expectation(**laws("gaussian"), range=(0, 1))
def kernel_mean(w, posterior, x):
    r"""$E e^{-\|w - x\|^2/2} = \det(I + \Sigma)^{-1/2} e^{-(\mu - x)'(I + \Sigma)^{-1}(\mu - x)/2}$."""
    height, widened = widened_kernel(posterior, x)
    return kernel(w, x), height / np.sqrt(np.linalg.det(widened))


@pv.expectation(**laws("gaussian"), range=(0, 1), expect="refuted")
def kernel_mean_twin(w, posterior, x):
    """With the product of the diagonal for the determinant. It shows for correlated coordinates, with x near μ."""
    height, widened = widened_kernel(posterior, x)
    return kernel(w, x), height / np.sqrt(widened.diagonal().prod())
