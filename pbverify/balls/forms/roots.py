"""Inverses of increasing functions, enclosed by the forward function."""

import math
from collections.abc import Callable
from typing import Any

from flint import arb

from pbverify.balls import trace
from pbverify.balls.arithmetic import UNKNOWN, certain_order, double
from pbverify.balls.forms.table import replaces
from pbverify.balls.numbers import Ball, ball, number, value_of
from pbverify.numerics.definitions import solve_increasing

#: A root is sought no nearer to an end of its interval than exp(−2⁴⁰).
DOUBLINGS = 40
#: Bisection narrows the bracket to this width, and the secant method goes on from there.
NARROW = 2.0**-12
SECANT_STEPS = 14


@replaces(solve_increasing)
def inverse(function: Callable[[Any], Any], target: Any, low: Any, high: Any) -> Ball:
    """The x between `low` and `high` at which the function reaches the target, or the end that is nearest."""
    low, high = ball(low), ball(high)
    if (ends := certain_order(low.value, high.value)) != -1:
        return low if ends == 0 else Ball(arb(low.value).union(arb(high.value)))
    for end, beyond in ((low, 1), (high, -1)):
        if certain_order(value_of(number(function(end))), value_of(target)) in (0, beyond):
            return end

    def at(t: arb) -> Ball:
        """The line, mapped onto the interval, so that a root near an end keeps its digits."""
        if type(high.value) is float:
            return Ball(t.sinh()) if type(low.value) is float else low + Ball(t.exp())
        share = Ball(1 / (1 + abs(t).exp()))
        return low + (high - low) * share if t < 0 else high - (high - low) * share

    def excess(t: arb) -> arb:
        value = value_of(number(function(at(t))) - target)
        return arb(math.copysign(1, value)) if type(value) is float and math.isinf(value) else arb(value)

    guessed = trace.now.guessed
    t = _approximate_root(excess)
    trace.now.guessed = guessed  # The search needs no rigour, but the enclosure does.
    for bits in (*(trace.now.precision * share // 16 for share in (14, 8, 4)), 24, 8):
        step = (1 + abs(t)) * arb(2) ** -bits
        before, after = (t - step).mid(), (t + step).mid()
        # Next to an end, the function may be unable to tell x from it.
        below = at(before) if excess(before) < 0 else low if t < -bits else None
        above = at(after) if excess(after) > 0 else high if t > bits else None
        if below is not None and above is not None and float not in (type(above.value), type(below.value)):
            return Ball(arb(below.value).union(arb(above.value)))
    return Ball(UNKNOWN)


def _approximate_root(excess: Callable[[arb], arb]) -> arb:
    rising = excess(arb(0)) < 0
    near, far = 0.0, 1.0 if rising else -1.0
    while abs(far) < 2**DOUBLINGS and (excess(arb(far)) < 0 if rising else excess(arb(far)) > 0):
        near, far = far, 2 * far
    while abs(far - near) > NARROW:
        middle = (near + far) / 2
        short = excess(arb(middle)) < 0 if rising else excess(arb(middle)) > 0
        near, far = (middle, far) if short else (near, middle)
    old, new = arb(near), arb(far)
    old_excess = excess(old).mid()
    for _ in range(SECANT_STEPS):
        new_excess = excess(new)
        step = (new_excess.mid() * (new - old) / (new_excess.mid() - old_excess)).mid()
        if 0 in new_excess or not abs(double(step)) <= 2 * NARROW:
            break
        old, old_excess, new = new, new_excess.mid(), (new - step).mid()
    return new
