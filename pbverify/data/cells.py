"""Parse one cell into a number, a word or a missing value."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import TypeAlias

Row: TypeAlias = Sequence[object]
Value: TypeAlias = float | str | None

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# These stand for a missing number, but in a text column they are values: "-" and "none" can name a class.
PLACEHOLDERS = frozenset({"-", "--", "—", ".", "none", "missing"})

_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*)'")
_ACCOUNTING_MINUS = re.compile(r"\((.+)\)|(.+)-")
_CURRENCY = re.compile(r" ?[$€£¥] ?")
_NUMBER = {
    decimal: re.compile(
        rf"""(?P<sign>[-+]?)(?=[{decimal}]?\d)
        (?P<whole>\d*|[1-9]\d{{0,2}}(?:[{thousands}\ '’]\d{{3}})+)
        (?:[{decimal}](?P<fraction>\d*))?
        (?:e(?P<exponent>[-+]?\d{{1,4}}))?
        (?P<percent>\ ?%)?""",
        re.VERBOSE,
    )
    for decimal, thousands in (".,", ",.")
}


def is_filled(cell: object) -> bool:
    return bool(str(cell).strip())


def normal_text(cell: object) -> str:
    """The cell's text with its spacing and Unicode form normalised, and without single quotes around it."""
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).split())
    quoted = _SINGLE_QUOTED.fullmatch(text)
    return quoted[1].replace("''", "'").strip() if quoted else text


def folded_text(cell: object) -> str:
    """The form in which words are compared: normalised, case-folded, and with ASCII minus signs."""
    return normal_text(cell).casefold().replace("−", "-").replace("–", "-")


def parse(cell: object, decimal: str = ".") -> Value:
    """A float, a folded word, or None for a missing value."""
    if isinstance(cell, float):
        return None if math.isnan(cell) else float(cell)
    word = folded_text(cell)
    if word in MISSING:
        return None
    number = _number(word, decimal)
    return word if number is None else number


def canonical_text(value: float | str) -> str:
    """One text for each value, so that 1, +1 and 1.0 are written alike."""
    return value if isinstance(value, str) else repr(value + 0.0).removesuffix(".0")


def _number(word: str, decimal: str) -> float | None:
    if word.lstrip("+-") in ("inf", "infinity", "∞"):
        return -math.inf if word.startswith("-") else math.inf
    word = _CURRENCY.sub("", word)
    if negative := _ACCOUNTING_MINUS.fullmatch(word):
        word = "-" + (negative[1] or negative[2])
    if not (parts := _NUMBER[decimal].fullmatch(word)):
        return None
    whole = "".join(filter(str.isdigit, parts["whole"]))
    # Dividing by 100 would round twice, and 7% would differ from 0.07.
    exponent = int(parts["exponent"] or 0) - (2 if parts["percent"] else 0)
    return float(f"{parts['sign']}0{whole}.{parts['fraction'] or 0}e{exponent}")
