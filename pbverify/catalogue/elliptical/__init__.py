"""Elliptical posteriors."""

MODULES: tuple[str, ...] = ()
