"""Elliptical posteriors."""

MODULES: tuple[str, ...] = ("projections", "signs", "relus", "risks", "divergences", "controls")
