"""The radii of a sample's centre and covariance. They are loose, so their mutants count each row several times."""

from typing import Any

import pbverify as pv
from pbverify.catalogue.library.mutants import Bound, attacked

ROWS: dict[str, Any] = {
    "n": pv.integers(1, 3),
    "source": pv.sources("n"),
    "m": pv.integers(1, 1000),
    "delta": pv.reals(1e-10, 0.5, log=True),
}


@attacked(pv.bounds.centre_radius, ("m", 2), "Shawe-Taylor and Cristianini (2004)", **ROWS)
def bounds_centre_radius(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, $\|v_s - v_d\|$ is at most `bound`."""
    return sample.centre_gap, bound(m=m, delta=delta, radius=sample.source.radius)


def _spread(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, $\|\Sigma_s - \Sigma_d\|$ is at most `bound`."""
    return sample.covariance_gap, bound(m=m, delta=delta, radius=sample.source.radius)


COVARIANCE_RADII = [
    *attacked(pv.bounds.covariance_radius, ("m", 12), "Shawe-Taylor and Cristianini (2003)", **ROWS)(_spread),
    *attacked(pv.bounds.thesis_covariance_radius, ("m", 12), "The radius of Lemma 7", **ROWS)(_spread),
    *attacked(pv.bounds.sharp_covariance_radius, ("m", 7), "The repaired radius of Lemma 7", **ROWS)(_spread),
]
