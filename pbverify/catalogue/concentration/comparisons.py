"""Which of the three covariance radii is the smallest. All are proportional to K², so K is 1."""

import pbverify as pv
from pbverify.catalogue.concentration.spaces import LEVELS, RADII, SIZES

UNIT_RADII = {name: RADII[name] for name in ("m", "delta")}


def _radii_7_and_8(m: int, delta: float) -> tuple[float, float]:
    return pv.bounds.thesis_covariance_radius(m, delta), pv.bounds.covariance_radius(m, delta)


@pv.inequality(m=SIZES, delta=LEVELS, expect="refuted", cite="Alain, the comparison of Lemmas 7 and 8")
def lemma_8_beats_7_printed(m: int, delta: float) -> pv.Sides:
    r"""The radius of Lemma 8 is at most that of Lemma 7: $\frac{2}{\sqrt{m}} \left(2 + \sqrt{2 \ln
    \frac{2}{\delta}}\right) \le \frac{2}{\sqrt{m^3}} \left((m-1) \sqrt{2 \ln \frac{1}{\delta}} + 2(m +
    \sqrt{m})\right)$.

    Erratum (false statement): The text is too modest about Lemma 7, which is usually the tighter. Lemma 8
    pays $\ln(2/\delta)$ where Lemma 7 pays $\ln(1/\delta)$, so at any $\delta$ Lemma 7 is the tighter once
    $m$ is large. At $\delta = 0.05$ Lemma 8 is ahead only for $3 \le m \le 34$.
    """
    seven, eight = _radii_7_and_8(m, delta)
    return eight, seven


@pv.identity(
    m=pv.integers(1, 500),
    delta=0.05,
    corrects=lemma_8_beats_7_printed,
    cite="Alain, the comparison of Lemmas 7 and 8, corrected",
)
def lemma_8_beats_7(m: int, delta: float) -> pv.Sides:
    r"""At $\delta = 0.05$, the radius of Lemma 8 is below that of Lemma 7 exactly when $3 \le m \le 34$.

    Every $m$ up to 500 is tried. No larger one can differ, since the ratio of Lemma 7's radius to Lemma 8's
    falls with $m$ from $m = 2 \ln(1/\delta)$ on.
    """
    seven, eight = _radii_7_and_8(m, delta)
    return eight < seven, 3 <= m <= 34


@pv.inequality(**UNIT_RADII, cite="Alain, Lemma 7, and Lemma 8 from one sharper radius", printed=False)
def lemma_7_sharp_beats_both(m: int, delta: float) -> pv.Sides:
    r"""The radius of `lemma_7_sharp` is at most those of Lemmas 7 and 8, so its proof proves them both."""
    return pv.bounds.sharp_covariance_radius(m, delta), min(_radii_7_and_8(m, delta))
