"""What our own formulas mean, for when a claim that calls them is run in ball arithmetic.

Plain code needs no mark: it is run as it stands. Code that is tuned for doubles, with a truncated series or
a fixed number of Newton's steps, would pass its own errors off as exact, so it has one of these marks.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


#: What our quadratures and tables are good to, with a wide margin.
QUADRATURE = 1e-8


def defined_as(definition: Callable[..., Any]) -> Callable[[Function], Function]:
    """The function computes `definition`, which has the same arguments and ignores rounding."""

    def mark(function: Any) -> Any:
        function.definition = definition
        return function

    return mark


def accurate_to(relative: float | None, absolute: float = 0.0) -> Callable[[Function], Function]:
    """The function runs only in doubles, and is off by no more than this; None if that is not known."""

    def mark(function: Any) -> Any:
        function.stated_error = None if relative is None else (relative, absolute)
        return function

    return mark


def solve_increasing(function: Callable[[Any], Any], target: Any, low: Any, high: Any) -> Any:
    """The x between `low` and `high` at which the function reaches the target, or the end that is nearest."""
    from scipy.optimize import brentq

    def excess(x: Any) -> Any:
        return min(max(function(x) - target, -1e300), 1e300)  # Brent's method needs finite values.

    if function(low) >= target:
        return low
    if function(high) <= target:
        return high
    return brentq(excess, low, high, xtol=1e-300, maxiter=2000)
