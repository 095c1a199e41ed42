"""The library of bounds."""

MODULES = ("gibbs_risks", "gaussians", "votes", "means", "radii")
