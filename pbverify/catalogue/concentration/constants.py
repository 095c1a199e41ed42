"""How far each printed radius could shrink.

The factor depends on δ, and that of Lemma 3 tends to 1 as δ falls, so the level is fixed. The worst
sources known are coins with under ten rows, and on a wider domain the search often misses their narrow peaks.
"""

from typing import Any

import pbverify as pv

SETTING: dict[str, Any] = {
    "source": pv.sources(1),
    "m": pv.integers(1, 20),
    "delta": 0.05,
    "c": pv.constant(0.1, 1),
    "printed": False,
}


@pv.bound(**SETTING, cite="Alain, Lemma 3, its best constant")
def lemma_3_constant(sample: pv.Sample, source: pv.Source, m: int, delta: float, c: float) -> pv.Sides:
    r"""At $\delta = 0.05$, for sources on a line and $m \le 20$, Lemma 3 holds with its radius
    multiplied by $c$."""
    return sample.centre_gap, c * pv.bounds.centre_radius(m, delta, source.radius)


@pv.bound(**SETTING, cite="Alain, Lemma 7, its best constant")
def lemma_7_constant(sample: pv.Sample, source: pv.Source, m: int, delta: float, c: float) -> pv.Sides:
    r"""At $\delta = 0.05$, for sources on a line and $m \le 20$, Lemma 7 holds with its radius
    multiplied by $c$."""
    return sample.covariance_gap, c * pv.bounds.thesis_covariance_radius(m, delta, source.radius)


@pv.bound(**SETTING, cite="Alain, Lemma 8, its best constant")
def lemma_8_constant(sample: pv.Sample, source: pv.Source, m: int, delta: float, c: float) -> pv.Sides:
    r"""At $\delta = 0.05$, for sources on a line and $m \le 20$, Lemma 8 holds with its radius
    multiplied by $c$."""
    return sample.covariance_gap, c * pv.bounds.covariance_radius(m, delta, source.radius)
