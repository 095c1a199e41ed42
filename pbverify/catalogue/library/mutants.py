"""A function of `pv.bounds` and a mutant of it, put through one claim, with the same spaces and budget."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import pbverify as pv

Bound = Callable[..., Any]

#: The arguments that count rows. Claims pass them by name.
COUNTS = ("m", "draws", "errors", "counts")


def overcounting(bound: Bound, copies: int) -> Bound:
    """The mutant that takes copies of a row for independent rows. Its margin is about √`copies` times too small."""

    def mutant(*values: Any, **named: Any) -> Any:
        return bound(*values, **{name: copies * x if name in COUNTS else x for name, x in named.items()})

    mutant.__name__, mutant.__doc__ = f"{bound.__name__}_mutant", f"each row is counted {copies} times"
    return mutant


def attacked(
    bound: Bound, mutant: Bound | int, *, cite: str, cost: float = 1, **spaces: Any
) -> Callable[[Any], list[pv.Claim]]:
    """Two claims from a function that takes `bound`. A mutant's docstring says what is wrong with it.

    A number stands for the mutant that counts each row so many times.
    """
    wrong = overcounting(bound, mutant) if isinstance(mutant, int) else mutant

    def decorate(sides: FunctionType) -> list[pv.Claim]:
        twin = FunctionType(sides.__code__, sides.__globals__, f"control_{sides.__name__}")
        twin.__doc__ = f"`pv.bounds.{bound.__name__}` still passes `{sides.__name__}` if {wrong.__doc__}."
        claims = (
            pv.bound(**spaces, bound=bound, cite=cite)(sides),
            pv.bound(**spaces, bound=wrong, cite=f"Planted in {cite}", expect="refuted")(twin),
        )
        return list(map(pv.costly(cost), claims))

    return decorate
