"""How far a sample's centre and covariance stray from the source's, when ‖v‖ ≤ radius.

Each radius holds with probability 1 − δ. They take ln δ, since some levels are too small for a double.
"""

import numpy as np


def centre_radius(m: int, log_delta: float, radius: float = 1.0) -> float:
    """The bound on ‖v_s − v_d‖ of Lemma 3 (Shawe-Taylor and Cristianini, 2004)."""
    return radius * (2 + np.sqrt(-2 * log_delta)) / np.sqrt(m)


def covariance_radius(m: int, log_delta: float, radius: float = 1.0) -> float:
    """The bound on ‖Σ_s − Σ_d‖ of Lemma 8 (Shawe-Taylor and Cristianini, 2003)."""
    return 2 * radius * centre_radius(m, log_delta - np.log(2), radius)


def thesis_covariance_radius(m: int, log_delta: float, radius: float = 1.0) -> float:
    """The bound on ‖Σ_s − Σ_d‖ of Lemma 7."""
    return 2 * radius**2 * ((m - 1) * np.sqrt(-2 * log_delta) + 2 * (m + np.sqrt(m))) / m**1.5


def sharp_covariance_radius(m: int, log_delta: float, radius: float = 1.0) -> float:
    """A bound on ‖Σ_s − Σ_d‖ that lies below those of Lemmas 7 and 8."""
    return radius**2 * (np.sqrt(4 / (3 * m)) + 1 / m + 2 * (m - 1) * np.sqrt(-2 * log_delta) / m**1.5)
