"""Planted errors: radii shrunk just past their slack, so that only sources near the worst can expose them."""

from typing import Any

import pbverify as pv

#: A slack belongs to one m and one δ. At others, a much smaller cut may already be too much.
SETTING: dict[str, Any] = {"source": pv.sources(1), "m": 100, "delta": 0.05}


@pv.bound(**SETTING, expect="refuted", cite="Planted in Alain, Lemma 3")
def control_centre_radius(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""At $m = 100$ and $\delta = 0.05$, Lemma 3 still holds with its radius divided by 2.25.

    This is false by design: on a fair coin the radius is only 2.22 times too large.
    """
    return sample.centre_gap, pv.bounds.centre_radius(m, delta, source.radius) / 2.25


@pv.bound(**SETTING, expect="refuted", cite="Planted in Alain, Lemma 7")
def control_covariance_radius(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""At $m = 100$ and $\delta = 0.05$, Lemma 7 still holds with its radius divided by 4.55.

    This is false by design: on a coin that gives $+1$ with probability 0.147 and otherwise $-1$, the radius
    is only 4.47 times too large. A fair coin would not show it.
    """
    return sample.covariance_gap, pv.bounds.thesis_covariance_radius(m, delta, source.radius) / 4.55
