"""Assembling claims: a proof from a module's steps, and a claim's function from a plainer one."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import pbverify as pv

Decorator = Callable[[Callable[..., Any]], pv.Claim]


def steps_of(module: ModuleType, prefix: str = "") -> list[pv.Claim]:
    """The claims of the module whose ids start with `prefix`, in the order of the text."""
    claims = (value for value in vars(module).values() if isinstance(value, pv.Claim))
    return [claim for claim in claims if claim.id.startswith(prefix)]


def named_after(model: Callable[..., Any], sides: Callable[..., Any]) -> Callable[..., Any]:
    """`sides` with the id and statement of `model`. `functools.wraps` would also hide its arguments."""
    sides.__module__, sides.__name__, sides.__doc__ = model.__module__, model.__name__, model.__doc__
    return sides
