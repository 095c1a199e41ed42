"""The section's proofs. A module defines its steps in the order of the text."""

from types import ModuleType

import pbverify as pv

#: The steps outnumber the statements six to one, and most of them sum over every sample.
STEP_COST = 2


def steps_of(*modules: ModuleType) -> list[pv.Claim]:
    """The claims that these modules define, in order, each on a step's budget."""
    claims = (value for module in modules for value in vars(module).values() if isinstance(value, pv.Claim))
    return [pv.costly(STEP_COST * claim.cost)(claim) for claim in claims]
