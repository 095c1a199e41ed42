"""The section's proofs. A module defines its steps in the order of the text."""

#: The steps outnumber the statements six to one, and most of them sum over every sample.
STEP_COST = 2
