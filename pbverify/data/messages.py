"""Lists and counts, as they are written in notes and errors."""

from collections.abc import Iterable
from itertools import islice

_MAX_LISTED = 8


def listed(names: Iterable[str]) -> str:
    """The first few names, quoted."""
    quoted = [repr(name if len(name) <= 60 else name[:60] + "…") for name in islice(names, _MAX_LISTED + 1)]
    return ", ".join(quoted[:_MAX_LISTED]) + (", …" if len(quoted) > _MAX_LISTED else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
