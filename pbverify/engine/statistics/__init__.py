"""Confidence intervals, and the running summaries of draws that they are computed from."""
