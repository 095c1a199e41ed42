"""Certificates."""

MODULES = ("pipelines", "inequalities", "controls")
