import pytest

from pbverify.report.document import Math
from pbverify.report.formats.mathml import to_mathml
from pbverify.report.formats.plain import plain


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
