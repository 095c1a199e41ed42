"""Concentration."""

MODULES: tuple[str, ...] = ("mcdiarmid", "lemmas", "comparisons", "controls")
