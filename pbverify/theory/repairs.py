"""The repairs of Theorem 5, which `pbverify.bounds.repairs` defines."""

from pbverify.bounds.repairs import THEOREM_A_SHARES, THEOREM_B_SHARES, theorem_a, theorem_b

__all__ = ["THEOREM_A_SHARES", "THEOREM_B_SHARES", "theorem_a", "theorem_b"]
