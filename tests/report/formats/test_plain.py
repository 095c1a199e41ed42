import pytest

from pbverify.report.document import Math
from pbverify.report.formats.plain import plain


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{a + b}{2m} \le x^{-1}", "(a + b)/(2m) ≤ x⁻¹"),
        (r"\frac{2K}{\sqrt m} x \sim {\frac12}^n", "(2K/√m)x ∼ (1/2)^n"),
        (r"\sqrt{2 \ln \frac{1}{\delta}}", "√(2 ln (1/δ))"),
        (r"\|\Sigma_s - \Sigma_d\| < e^{-m t^2}", "‖Σ_s − Σ_d‖ < e^(−mt²)"),
        (r"\mathbb{E} w'x = \sum_{i=1}^m a_i", "Ew′x = ∑_(i = 1)^m a_i"),
        (r"\begin{aligned} a &= b \\ c &= d \end{aligned}", "a = b; c = d"),
    ],
)
def test_plain_text_keeps_the_grouping(latex, text):
    assert plain(Math(latex)) == text
