"""A proof's steps are the claims that its module defines, in the order of the text."""

from types import ModuleType

import pbverify as pv


def steps_of(*modules: ModuleType, prefix: str = "", cost: float = 1) -> list[pv.Claim]:
    """The claims of these modules whose ids start with `prefix`, each marked `cost` times as costly."""
    claims = (value for module in modules for value in vars(module).values() if isinstance(value, pv.Claim))
    return [pv.costly(cost * claim.cost)(claim) for claim in claims if claim.id.startswith(prefix)]
