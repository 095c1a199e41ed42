"""How far a sample's centre and covariance stray from the source's: the thesis's radii, and a sharper one.

The rows are m independent vectors of one source, none longer than `radius`. The sample's covariance has the
divisor m, and matrices are measured in operator norm. JAX cannot trace these functions.
"""

import numpy as np
from numpy.typing import ArrayLike

from pbverify.bounds.arguments import checked, require_concrete
from pbverify.bounds.rounding import rounded_up
from pbverify.errors import InputError
from pbverify.numerics.arrays import Array

Level = ArrayLike | None


def centre_radius(
    m: ArrayLike, delta: Level = None, radius: ArrayLike = 1.0, *, log_delta: Level = None
) -> Array:
    """How far the sample's mean may lie from the source's: radius·(2 + √(2 ln(1/δ)))/√m.

    Lemma 3 of Alain's thesis, after Shawe-Taylor and Cristianini (2004).

    Parameters
    ----------
    m : array_like
        The number of independent rows.
    delta, log_delta : array_like
        The probability of a larger distance, or else its logarithm, for a level too small for a double.
    radius : array_like
        A bound on the length of a row, known beforehand.
    """
    rows, level, length = _arguments("centre_radius", m, delta, log_delta, radius)
    return rounded_up(length * (2 + np.sqrt(2 * level)) / np.sqrt(rows))


def covariance_radius(
    m: ArrayLike, delta: Level = None, radius: ArrayLike = 1.0, *, log_delta: Level = None
) -> Array:
    """The same for the covariance, in operator norm: 2·radius²·(2 + √(2 ln(2/δ)))/√m.

    Lemma 8, after Shawe-Taylor and Cristianini (2003). The arguments are those of `centre_radius`.
    """
    rows, level, length = _arguments("covariance_radius", m, delta, log_delta, radius)
    return rounded_up(2 * length**2 * (2 + np.sqrt(2 * (level + np.log(2)))) / np.sqrt(rows))


def thesis_covariance_radius(
    m: ArrayLike, delta: Level = None, radius: ArrayLike = 1.0, *, log_delta: Level = None
) -> Array:
    """The thesis's own radius for the covariance: 2·radius²·((m − 1)√(2 ln(1/δ)) + 2(m + √m))/m^1.5.

    Lemma 7, which `sharp_covariance_radius` implies. The arguments are those of `centre_radius`.
    """
    rows, level, length = _arguments("thesis_covariance_radius", m, delta, log_delta, radius)
    numerator = (rows - 1) * np.sqrt(2 * level) + 2 * (rows + np.sqrt(rows))
    return rounded_up(2 * length**2 * numerator / rows**1.5)


def sharp_covariance_radius(
    m: ArrayLike, delta: Level = None, radius: ArrayLike = 1.0, *, log_delta: Level = None
) -> Array:
    """A radius below both of those: radius²·(√(4/3m) + 1/m + 2(m − 1)√(2 ln(1/δ))/m^1.5).

    ``pbverify proof lemma_7_sharp`` shows its proof. The arguments are those of `centre_radius`.
    """
    rows, level, length = _arguments("sharp_covariance_radius", m, delta, log_delta, radius)
    deviation = 2 * (rows - 1) * np.sqrt(2 * level) / rows**1.5
    return rounded_up(length**2 * (np.sqrt(4 / (3 * rows)) + 1 / rows + deviation))


def _arguments(
    name: str, m: Array, delta: Array, log_delta: Array, radius: Array
) -> tuple[Array, Array, Array]:
    """m, ln(1/δ) and the radius, checked."""
    require_concrete(name, m, delta, log_delta, radius)
    if (delta is None) == (log_delta is None):
        raise InputError("Give either delta or log_delta, and not both.")
    if log_delta is None:
        log_delta = np.log(*checked(delta=delta))
    m, log_delta, radius = checked(m=m, log_delta=log_delta, radius=radius)
    return m, -log_delta, radius
