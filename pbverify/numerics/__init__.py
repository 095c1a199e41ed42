"""Numerical tools that know nothing of claims or of learning theory."""
