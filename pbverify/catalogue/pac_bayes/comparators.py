"""Convex functions Δ(q, p) that compare an empirical risk q with a true risk p, and their moments I_Δ(m)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammaln

import pbverify as pv

#: Δ may be infinite at 0 and 1, so both ends are approached to within a few ulps.
_EDGE = 1e-15
#: Each zoom divides the spacing by 8, and the error at a smooth peak by 64: ln I_Δ ends within 10⁻⁹·m.
_GRID, _ZOOMS = 17, 5


@dataclass(frozen=True)
class Comparator:
    """A jointly convex Δ on [0, 1]², which broadcasts."""

    name: str
    value: Callable[[Any, Any], Any]

    def __call__(self, q: Any, p: Any) -> Any:
        # An average of true risks can round to 0 or 1, which would make a possible sample look impossible.
        return self.value(q, np.clip(p, np.finfo(float).tiny, np.nextafter(1, 0)))


KL = Comparator("kl(q‖p)", pv.binary_kl)
SQUARE = Comparator("2(q − p)²", lambda q, p: 2 * (q - p) ** 2)
LINEAR = Comparator("p − q", lambda q, p: p - q)


def catoni(slope: float) -> Comparator:
    """Catoni's (2007) Δ(q, p) = −ln(1 − p(1 − e^−C)) − Cq for the `slope` C. Its moment is 1."""
    drop = -math.expm1(-slope)
    return Comparator(f"Catoni's, C = {slope:g}", lambda q, p: -np.log1p(-drop * p) - slope * q)


@lru_cache(maxsize=4096)
def log_moment(comparator: Callable[[Any, Any], Any], m: int) -> float:
    """ln I_Δ(m), where I_Δ(m) is the supremum over r of E exp(mΔ(k/m, r)) for k ~ Binomial(m, r).

    The supremum is found on a grid that zooms in on its best point, at a cost linear in m.
    """
    k = np.arange(m + 1)
    log_coefficients = gammaln(m + 1) - gammaln(k + 1) - gammaln(m - k + 1)
    low, high = _EDGE, 1 - _EDGE
    for _ in range(_ZOOMS):
        r = np.linspace(low, high, _GRID)[:, None]
        terms = log_coefficients + k * np.log(r) + (m - k) * np.log1p(-r) + m * comparator(k / m, r)
        sums = np.logaddexp.reduce(terms, axis=1)
        best = int(sums.argmax())
        low, high = r[max(best - 1, 0), 0], r[min(best + 1, _GRID - 1), 0]
    return float(sums[best])
