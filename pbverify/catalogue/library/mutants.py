"""A function of `pv.bounds` and a mutant of it, put through one claim, with the same spaces and budget."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import pbverify as pv

Bound = Callable[..., Any]

#: Sizes and levels for claims whose samples can be summed exactly.
SUMMED: dict[str, Any] = {"m": pv.integers(2, 1000), "delta": pv.reals(1e-6, 0.5, log=True)}
#: The arguments that count rows. Claims pass them by name.
COUNTS = ("m", "draws", "errors", "counts")


def overcounting(bound: Bound, copies: int) -> Bound:
    """The mutant that takes copies of a row for independent rows. Its margin is about √`copies` times too small."""

    def mutant(*values: Any, **named: Any) -> Any:
        return bound(*values, **{name: copies * x if name in COUNTS else x for name, x in named.items()})

    mutant.__name__, mutant.__doc__ = f"{bound.__name__}_mutant", f"each row is counted {copies} times"
    return mutant


def _copy(sides: Any, name: str, statement: str) -> FunctionType:
    copy = FunctionType(sides.__code__, sides.__globals__, name)
    copy.__doc__ = statement
    return copy


def attacked(
    bound: Bound, mutant: Bound | int, cite: str, cost: float = 1, **spaces: Any
) -> Callable[[Any], Any]:
    """Two claims from a function that takes `bound`, and whose docstring calls it so.

    They are named after the bound, so one function can serve several. The mutant's docstring says what is wrong;
    a number stands for the mutant that counts each row so many times.
    """
    mutant = overcounting(bound, mutant) if isinstance(mutant, int) else mutant
    name, public = f"bounds_{bound.__name__}", f"`pv.bounds.{bound.__name__}`"

    def decorate(sides: Any) -> list[pv.Claim]:
        true = _copy(sides, name, sides.__doc__.replace("`bound`", public))
        false = _copy(sides, f"control_{name}", f"{public} still passes `{name}` if {mutant.__doc__}.")
        claims = (
            pv.bound(**spaces, bound=bound, cite=cite)(true),
            pv.bound(**spaces, bound=mutant, cite=f"Planted in {cite}", expect="refuted")(false),
        )
        return list(map(pv.costly(cost), claims))

    return decorate
