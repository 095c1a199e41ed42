"""A proof's steps are the claims that its module defines, in the order of the text."""

from types import ModuleType

import pbverify as pv


def steps_of(*modules: ModuleType, prefix: str = "") -> list[pv.Claim]:
    """The claims of these modules whose ids start with `prefix`."""
    claims = (value for module in modules for value in vars(module).values() if isinstance(value, pv.Claim))
    return [claim for claim in claims if claim.id.startswith(prefix)]
