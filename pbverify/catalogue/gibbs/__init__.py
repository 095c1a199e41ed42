"""Guedj's note."""

MODULES: tuple[str, ...] = ()
