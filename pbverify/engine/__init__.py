"""Judges, search and scheduling. The engine judges claims, and knows no PAC-Bayes."""
