"""Guedj's note."""

MODULES = ("variational", "sampling", "oracle", "controls")
