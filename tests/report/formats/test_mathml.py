"""From a docstring to MathML, and to plain text."""

import pytest

from pbverify.report import prose
from pbverify.report.document import Code, Math, spans
from pbverify.report.formats.mathml import to_mathml
from pbverify.report.formats.plain import plain


def test_a_statement_is_split_into_text_mathematics_and_code():
    first, second = prose.paragraphs("If $a <\n b$ then\n$$c.$$\n\nSee `f($x$)`.")
    assert list(filter(None, spans(first.text))) == ["If ", Math("a < b"), " then ", Math("c.", display=True)]
    assert [span for span in spans(second.text) if isinstance(span, Code)] == ["f($x$)"]


@pytest.mark.parametrize("text", ["It costs $5 or $10.", "A lone $ sign.", "From 5$ to 10$.", "a_b * c_d"])
def test_ordinary_text_is_left_alone(text):
    assert list(spans(prose.inline(text))) == [text]


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{a",
        r"\frac{a}",
        "a}",
        "x^",
        r"\left( x",
        r"\undefined x",
        "a & b",
        "5% of x",
        r"\href{page.html}{x}",
        r"\style{color:red}{x}",
        r"\color{red} x",
        r"\text{\input{notes}}",
        r"\newcommand{\a}{\a\a}\a",
    ],
)
def test_what_is_not_plain_mathematics_stays_text(latex):
    assert to_mathml(Math(latex)) == []
    assert plain(Math(latex)) == f"${latex}$"


def test_text_inside_mathematics_is_escaped():
    (piece,) = to_mathml(Math(r"\text{<script>}"))
    assert "<mtext>&lt;script&gt;</mtext>" in piece


def test_a_formula_may_break_after_relations_and_signs_but_not_after_a_unary_minus():
    assert len(to_mathml(Math(r"a \le -b + \frac{c + d}{2}"))) == 3


def test_a_function_is_spaced_from_its_argument_but_not_from_a_bracket():
    assert '<mo lspace="0.1667em" rspace="0.1667em">ln</mo>' in to_mathml(Math(r"2 \ln x"))[0]
    assert '<mo lspace="0" rspace="0">ln</mo>' in to_mathml(Math(r"\ln(x)"))[0]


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
