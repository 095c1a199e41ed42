"""How numbers and a claim's arguments are written."""

import math
import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import partial
from typing import NamedTuple

from pydantic import JsonValue


class Detail(NamedTuple):
    """How much of an argument is written. A larger array is described by its shape."""

    digits: int
    max_length: int
    max_entries: int


#: Enough to check a witness by hand, and enough only to recognise a point.
FULL, BRIEF = Detail(12, 12, 64), Detail(3, 3, 3)
#: For the table of a witness: its arguments, and what is computed from them.
WHOLE, DERIVED = Detail(12, 400, 400), Detail(7, 400, 400)

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
#: Captures the mantissa, unless it is 1, and the exponent.
SCIENTIFIC = re.compile(r"(?:(?<![\d.])1|(\d[\d.]*))e(-?\d+)")


class Numeral(str):
    """Numbers in ASCII, such as ``-1.5e-9``, which a format may typeset as ``−1.5×10⁻⁹``."""


def number(x: float | None, digits: int = 3, *, rounding: str = ROUND_HALF_EVEN) -> Numeral:
    """`x` to so many significant digits, or nothing for None."""
    if x is None:
        return Numeral()
    if not math.isfinite(x):
        return Numeral(x)
    # From the shortest decimal that names x: the binary value of 0.05 would round up to 0.0501.
    rounded = Context(digits, rounding).normalize(Decimal(repr(float(x) + 0.0)))
    positional = -4 <= rounded.adjusted() < max(6, digits)
    return Numeral(format(rounded, "f" if positional else "e").replace("+", ""))


def upper(x: float | None, digits: int = 3) -> Numeral:
    """An upper bound, rounded up so that the printed figure is a bound too."""
    return number(x, digits, rounding=ROUND_CEILING)


def lower(x: float | None, digits: int = 3) -> Numeral:
    return number(x, digits, rounding=ROUND_FLOOR)


def interval(ends: tuple[float, float], digits: int = 2) -> Numeral:
    return Numeral(f"[{lower(ends[0], digits)}, {upper(ends[1], digits)}]")


def apart(x: float, y: float, digits: int = 3, *, rounding: str = ROUND_HALF_EVEN) -> tuple[Numeral, Numeral]:
    """Two numbers, with as many more digits as it takes to tell them apart."""
    written = partial(number, rounding=rounding)
    enough = next((d for d in range(digits, 18) if written(x, d) != written(y, d)), digits)
    return written(x, enough), written(y, enough)


def factor(slack: float | None) -> Numeral:
    """A slack, which reads as 1 only if it is 1 to six decimals."""
    return Numeral() if slack is None or math.isnan(slack) else apart(round(slack, 6) or slack, 1)[0]


def logarithm(x: float | None) -> Numeral:
    """Two decimals of a logarithm give the probability to 1%, whatever its size."""
    return Numeral(f"{x:.2f}") if x is not None and 1 <= abs(x) < 1e6 else number(x)


def probability(log: float) -> Numeral:
    """A probability given by its logarithm, even one too small for a double."""
    if not -math.inf < log < -700:
        return number(math.exp(min(log, 0.0)))
    exponent, fraction = divmod(log / math.log(10), 1)
    return Numeral(f"{number(10**fraction, 2)}e{exponent:.0f}")


def count(n: int, noun: str = "", plural: str = "") -> str:
    """Such as ``1 case`` and ``20,000 cases``."""
    return f"{n:,} {noun if n == 1 else plural or (noun and noun + 's')}".strip()


def rounded_count(n: float | None) -> str:
    return "" if n is None else f"{n:,.0f}"


def typeset(numeral: str) -> str:
    """``-1.5e-9`` as ``−1.5×10⁻⁹``."""
    return SCIENTIFIC.sub(_power_of_ten, numeral).replace("-", "−").replace("inf", "∞")


def _power_of_ten(match: re.Match[str]) -> str:
    mantissa, exponent = match.groups()
    power = f"10{exponent.translate(SUPERSCRIPTS)}"
    return f"{mantissa}×{power}" if mantissa else power


def argument(value: JsonValue, detail: Detail = FULL) -> str:
    """A scalar, an array, a source or a posterior."""
    match value:
        case float():
            return number(value, detail.digits)
        case [list() as row, *_] if (
            max(len(value), len(row)) > detail.max_length or len(value) * len(row) > detail.max_entries
        ):
            return f"({len(value)} × {len(row)} matrix)"
        case list() if len(value) > detail.max_length:
            return f"({len(value)} entries)"
        case list():
            return f"[{', '.join(argument(entry, detail) for entry in value)}]"
        case {"name": str(name), **rest} if name.startswith("P(") or rest.keys() & {"transition", "event"}:
            # The name already says it all: the atoms and their weights, the chain's moves, or the bets.
            return f"{{{name}}}"
        case dict() if title := value.get("name") or value.get("family"):
            parts = {key: part for key, part in value.items() if part is not title and part is not None}
            return f"{title} ({arguments(parts, detail)})" if parts else str(title)
        case dict():
            return f"({arguments(value, detail)})"
    return str(value)


def arguments(point: Mapping[str, JsonValue], detail: Detail = FULL) -> str:
    return ", ".join(f"{name} = {argument(value, detail)}" for name, value in point.items())
