"""Densities of the Gaussian scale mixtures √W·G whose coordinates are Laplace or logistic.

Each is an integral over t = ln W of a smooth bump. The trapezoid rule converges geometrically on such a
function, so a fixed number of nodes, placed around the bump of each point, is enough and runs under jit.
"""

import math
from types import ModuleType
from typing import Any

import jax

from pbverify.numerics.definitions import QUADRATURE, accurate_to

# The bump is widest, some 80 units of t, for the Laplace mixture near the origin with n ≤ 8.
_NODES, _NODES_FOR_WIDE_BUMPS = 64, 192
_DEPTH = 36.0  # the nodes end where the bump is exp(-36) of its height
_SMALLEST_SQUARE = 1e-30  # keeps the rule finite at the origin, in single precision too


@accurate_to(QUADRATURE, absolute=QUADRATURE)
def laplace_log_density(xp: ModuleType, n: int, u: Any, shape: None) -> Any:
    """Return the log-density at ‖e‖² = u when W is exponential of mean 1."""
    clamped = xp.maximum(u, _SMALLEST_SQUARE)[..., None]
    t = _nodes(xp, 1 - n / 2, clamped / 2, 1.0, _NODES if n > 8 else _NODES_FOR_WIDE_BUMPS)
    w = xp.exp(t)
    return xp.where((u == 0) & (n > 1), xp.inf, _mix(xp, n, clamped, t, w, -w))


@accurate_to(QUADRATURE, absolute=QUADRATURE)
def logistic_log_density(xp: ModuleType, n: int, u: Any, shape: None) -> Any:
    """Return the log-density at ‖e‖² = u when √W is twice a Kolmogorov variable."""
    u = xp.asarray(u)[..., None]
    t = _nodes(xp, -n / 2, (u + math.pi**2) / 2, 0.5, _NODES)
    w = xp.exp(t)
    # The density of W has two theta series. Each needs few terms on its side of w = π.
    small, large = math.pi**2 / xp.minimum(w, math.pi), xp.maximum(w, math.pi)
    x, y = xp.exp(-4 * small), xp.exp(-large / 2)
    cube = y * y * y
    left = (small - 1 + x * (9 * small - 1)) * small * xp.sqrt(2 * small) / math.pi**2.5
    right = 1 - cube * (4 - cube * y * y * (9 - cube * cube * y * (16 - 25 * cube * cube * cube)))
    log_mixing = xp.log(xp.where(w < math.pi, left, right)) - xp.where(w < math.pi, small, large) / 2
    return _mix(xp, n, u, t, w, log_mixing)


def _nodes(xp: ModuleType, power: float, inner: Any, outer: float, count: int) -> Any:
    """Return evenly spaced t, on the last axis, that cover the bump exp(power·t − inner·e⁻ᵗ − outer·eᵗ)."""
    inner = inner if xp is not jax.numpy else jax.lax.stop_gradient(inner)  # moving nodes changes nothing
    larger = (abs(power) + xp.sqrt(power**2 + 4 * inner * outer)) / 2
    smaller = inner * outer / larger
    left, right = (smaller, larger) if power > 0 else (larger, smaller)  # both exponentials, at the mode

    def reach(steep: Any, gentle: Any) -> Any:
        # At distance d the bump has fallen by at least steep·(cosh d − 1), and by gentle·d²/(2 + d).
        k = _DEPTH / gentle
        by_steep = 2 * xp.arcsinh(xp.sqrt(_DEPTH / (2 * steep)))
        return xp.minimum(by_steep, (k + xp.sqrt(k) * xp.sqrt(k + 8)) / 2)

    before, after = reach(left, right), reach(right, left)
    return xp.log(right / outer) - before + (before + after) * xp.linspace(0, 1, count)


def _mix(xp: ModuleType, n: int, u: Any, t: Any, w: Any, log_mixing: Any) -> Any:
    """Return ln ∫ N(e; 0, wI) exp(log_mixing) dw from the nodes t = ln w."""
    terms = log_mixing + (1 - n / 2) * t - u / (2 * w)
    peak = terms.max(axis=-1, keepdims=True)
    step = xp.maximum((t[..., -1] - t[..., 0]) / (t.shape[-1] - 1), _SMALLEST_SQUARE)
    return peak[..., 0] + xp.log(step * xp.exp(terms - peak).sum(axis=-1)) - n / 2 * math.log(2 * math.pi)
