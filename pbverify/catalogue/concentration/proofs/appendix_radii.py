"""The radii that the appendix arrives at, as printed. Both are too small: do not repair them."""

from typing import Any

import numpy as np


def printed_deviation(m: int, log_delta: Any, radius: float) -> Any:
    """The bound on ‖Σ_s − Σ_d‖ less its mean, from a bounded difference that is half the true one."""
    return radius**2 * (m - 1) / np.sqrt(m**3) * np.sqrt(-2 * log_delta)


def printed_radius(m: int, log_delta: float, radius: float) -> float:
    """The appendix's last line, which lacks the factor 2 of Lemma 7."""
    return radius**2 / np.sqrt(m**3) * ((m - 1) * np.sqrt(-2 * log_delta) + 2 * (m + np.sqrt(m)))
