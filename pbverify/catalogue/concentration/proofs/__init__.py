"""The section's proofs. A module defines its steps in the order of the text."""
