"""A function of `pv.bounds` and a mutant of it, put through one claim, with the same spaces and budget."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import pbverify as pv

Bound = Callable[..., Any]

#: Sizes and levels for claims whose samples can be summed exactly.
SUMMED: dict[str, Any] = {"m": pv.integers(2, 1000), "delta": pv.reals(1e-6, 0.5, log=True)}


def _misfed(bound: Bound, name: str, factor: float) -> Bound:
    """The mutant that multiplies one argument, which claims pass by name: δ, or one that counts rows."""

    def mutant(*values: Any, **named: Any) -> Any:
        return bound(*values, **named | {name: factor * named[name]})

    flaw = f"it is given {factor} times its δ" if name == "delta" else f"each row is counted {factor} times"
    mutant.__name__, mutant.__doc__ = f"{bound.__name__}_mutant", flaw
    return mutant


def _copy(sides: Any, name: str, statement: str) -> FunctionType:
    copy = FunctionType(sides.__code__, sides.__globals__, name)
    copy.__doc__ = statement
    return copy


def attacked(bound: Bound, mutant: Any, cite: str, cost: float = 1, **spaces: Any) -> Callable[[Any], Any]:
    """Two claims from a function that takes `bound`, and whose docstring calls it so.

    They are named after the bound, so one function can serve several. `mutant` is a function whose docstring says
    what is wrong with it, or an argument of the bound and a factor for it.
    """
    mutant = mutant if callable(mutant) else _misfed(bound, *mutant)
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
