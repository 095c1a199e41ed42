"""Concentration."""

MODULES: tuple[str, ...] = ("mcdiarmid", "lemmas", "comparisons", "constants", "controls")
