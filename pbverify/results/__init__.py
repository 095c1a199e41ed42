"""Frozen records of what a run found, and their JSON."""
