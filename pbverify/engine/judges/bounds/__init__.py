"""Judging a bound: exact sums, repeated samples and splitting, at one point or on a grid."""
