"""The thesis's setting: linear classifiers on signed rows yφ(x), with Gaussian priors on their weights."""
