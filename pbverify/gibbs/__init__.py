"""Gibbs posteriors: their target density, Markov chains and partition function."""
