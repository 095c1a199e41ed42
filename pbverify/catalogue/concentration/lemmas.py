"""Concentration."""

import numpy as np

import pbverify as pv
from pbverify.theory import concentration

SAMPLES = {
    "n": pv.integers(1, 64),
    "source": pv.sources("n"),
    "m": pv.integers(1, 10_000),
    "delta": pv.reals(1e-10, 0.5, log=True),
}


@pv.bound(**SAMPLES)
def lemma_3(sample, source, m, delta):
    return sample.centre_gap, concentration.centre_radius(m, np.log(delta), source.radius)


@pv.bound(**SAMPLES)
def lemma_7(sample, source, m, delta):
    return sample.covariance_gap, concentration.thesis_covariance_radius(m, np.log(delta), source.radius)


@pv.bound(**SAMPLES)
def lemma_8(sample, source, m, delta):
    return sample.covariance_gap, concentration.covariance_radius(m, np.log(delta), source.radius)
