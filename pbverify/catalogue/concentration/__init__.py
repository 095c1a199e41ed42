"""Concentration."""

MODULES: tuple[str, ...] = ("lemmas",)
