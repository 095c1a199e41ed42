"""McDiarmid's inequality, on functions of a sample whose bounded differences are known."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import every_sample
from pbverify.catalogue.concentration.spaces import summable

#: A function's value on each sample, and the most that replacing one row can move it.
Measured = tuple[np.ndarray, float]


def mean(sample: pv.Sample) -> Measured:
    return sample.centre[:, 0], 2 * sample.source.radius / sample.m


def centre_gap(sample: pv.Sample) -> Measured:
    return sample.centre_gap, 2 * sample.source.radius / sample.m


def covariance_gap(sample: pv.Sample) -> Measured:
    return sample.covariance_gap, 4 * sample.source.radius**2 * (sample.m - 1) / sample.m**2


def longest_row(sample: pv.Sample) -> Measured:
    return np.linalg.norm(sample.atoms, axis=-1).max(axis=1), sample.source.radius


def atoms_seen(sample: pv.Sample) -> Measured:
    return np.count_nonzero(sample.weights, axis=1), 1


def deviation(m: int, log_delta: Any, difference: float) -> Any:
    """The ε at which McDiarmid's bound equals δ, when every bounded difference is the same."""
    return difference * np.sqrt(-m * log_delta / 2)


@pv.inequality(
    **summable(200),
    function=pv.choices(mean, centre_gap, covariance_gap, longest_row, atoms_seen),
    cite="Alain, Theorem 4",
    # A constant f differs from its mean by rounding, and at δ = 1 the theorem allows exactly 0.
    tolerance=1e-12,
)
def theorem_4(function: Callable[[pv.Sample], Measured], source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""If replacing row $k$ moves $f$ by at most $c_k$, then for every $\epsilon > 0$,
    $P(f - \mathbb{E} f \ge \epsilon) \le \exp(-2 \epsilon^2 / \sum_k c_k^2)$.

    The functions are a coordinate of $v_s$, $\|v_s - v_d\|$, $\|\Sigma_s - \Sigma_d\|$, the length of the
    longest row, and the number of distinct atoms drawn. The whole law of $f$ is summed exactly, and each
    $\epsilon$ that it reaches is compared with the largest that the theorem allows at that probability.
    """
    sample, law = every_sample(source, m)
    values, difference = function(sample)
    return law.worst(law.centred(values), deviation, m, difference)
