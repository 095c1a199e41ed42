"""The law of the radius ‖e‖ of a spherical vector, worked out numerically from its generator."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats
from pbverify.numerics.quadrature import NEGLIGIBLE_DEPTH, integrate, log_integrate, zoom

# Log-radii are followed this far each way. A generator can still square its argument there, and a tail
# that gets so far is continued as a power of the radius.
FAR = 150.0
# A tail exponent comes from a difference of logarithms, so a moment this close to it counts as infinite.
EXPONENT_TOLERANCE = 1e-8

_HORIZON_DEPTH = 600.0  # exp(-600) is still a double
_SCAN_POINTS = 2049
_SAMPLING_CELLS = 2**16


def log_sphere_area(n: int) -> float:
    """Return the logarithm of the area of the unit sphere of Rⁿ."""
    return math.log(2) + n / 2 * math.log(math.pi) - math.lgamma(n / 2)


class Radius:
    """The law of t = ln‖e‖, where e has the density exp(log_generator(‖e‖²)) in Rⁿ.

    Attributes
    ----------
    low, mode, high : float
        The peak of the density of t, and an interval outside which that density is negligible.
    """

    def __init__(self, log_generator: Callable[[Floats], Floats], n: int) -> None:
        self.log_generator, self.n = log_generator, n
        (grid,), (values,) = zoom(lambda _, t: self.log_density(t), -FAR, FAR, points=_SCAN_POINTS)
        self.low, self.mode, self._peak = grid[0], grid[values.argmax()], values.max()
        if not (np.isfinite(self._peak) and self.mode > -FAR and self.tail_exponent > EXPONENT_TOLERANCE):
            raise InputError(
                f"The generator g gives no density in dimension {n}: r^{n - 1} g(r²) must have a finite, "
                f"positive integral, with its mass between r = {math.exp(-FAR):.0e} and {math.exp(FAR):.0e}."
            )
        self.high = self.reach(NEGLIGIBLE_DEPTH)

    def log_density(self, t: Floats) -> Floats:
        """Return the log-density of t."""
        return log_sphere_area(self.n) + self.n * t + self.log_generator(np.exp(2 * t))

    def reach(self, depth: float) -> float:
        """Return the last t, up to `FAR`, whose density is within exp(−depth) of the peak."""
        low, high = self.mode, FAR
        for _ in range(9):  # 64⁹ cells resolve the edge of a bounded support to the last bits
            grid = np.linspace(low, high, 65)
            last = int(np.flatnonzero(self.log_density(grid) >= self._peak - depth).max(initial=0))
            low, high = grid[last], grid[min(last + 1, 64)]
        return float(low)

    @cached_property
    def tail_exponent(self) -> float:
        """The α of a tail P(‖e‖ > r) ∝ r^(−α), from which on moments are infinite; ∞ for a light tail."""
        before, last = self.log_density(np.array([FAR - 1, FAR]))
        return math.inf if last == -math.inf else float(before - last)

    @cached_property
    def log_mass(self) -> float:
        """The logarithm of the integral of the generator over Rⁿ, which is 0 if it is normalised."""
        body = log_integrate(lambda _, t: self.log_density(t), self.low, self.high)[0]
        beyond = self.log_density(np.array([FAR]))[0] - math.log(self.tail_exponent)
        return float(np.logaddexp(body, beyond))

    @cached_property
    def cdf_table(self) -> tuple[Floats, Floats]:
        """The distribution function of t on a fine grid, and that grid."""
        grid = np.linspace(self.low, self.high, _SAMPLING_CELLS + 1)
        masses = np.exp(self.log_density((grid[1:] + grid[:-1]) / 2) - self._peak)
        cdf = np.cumulative_sum(masses, include_initial=True)
        return cdf / cdf[-1], grid

    def cuts(self, low: float, high: float) -> Floats:
        """Return edges for panels on [low, high], narrow near the mode and doubling away from it."""
        steps = min((self.high - self.low) / 8, 0.5) * 2.0 ** np.arange(24)
        return np.unique(np.clip(self.mode + np.concatenate([-steps, [0], steps]), low, high))

    def expect(
        self, function: Callable[[Floats], Floats], *, tolerance: float, kink: float | None = None
    ) -> float:
        """Return E function(‖e‖), for a function that grows more slowly than the tail falls."""

        def integrand(t: Floats) -> Floats:
            density = np.exp(self.log_density(t))
            values = np.zeros_like(t)
            values[density > 0] = function(np.exp(t[density > 0]))
            return density * values

        edges = self.cuts(self.low, self.horizon)
        if kink:
            edges = np.union1d(edges, np.clip(math.log(kink), self.low, self.horizon))
        total = integrate(lambda _, t: integrand(t), edges[None], tolerance)[0]
        before, last = integrand(np.array([self.horizon - 1, self.horizon]))
        if self.is_heavy and abs(before) > abs(last) > 0:
            total += last / math.log(abs(before / last))
        return float(total)

    @cached_property
    def horizon(self) -> float:
        """The t at which expectations stop: far into the tail, but before the density underflows."""
        return self.reach(_HORIZON_DEPTH)

    @property
    def is_heavy(self) -> bool:
        """Whether the tail falls slowly enough for its exponent to matter."""
        return self.tail_exponent < _HORIZON_DEPTH
