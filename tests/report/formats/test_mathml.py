import re

import pytest

from pbverify.report.document import Math
from pbverify.report.formats.formulas import to_html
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
    assert to_html(Math(latex)) == ""
    assert plain(Math(latex)) == f"${latex}$"


def test_text_inside_mathematics_is_escaped():
    assert "<mtext>&lt;script&gt;</mtext>" in to_html(Math(r"\text{<script>}"))


def test_a_formula_may_break_after_relations_and_signs_but_not_after_a_unary_minus():
    assert to_html(Math(r"a_1 b_1 c_1 \le -a_2 b_2 + \frac{c + d}{2}")).count("<math") == 3
    assert to_html(Math("4(m - 1)")).count("<math") == 1


def test_a_long_bracket_breaks_inside_and_keeps_its_power():
    formula = Math(r"\left(A + B + C + D + \frac{E}{F} + G\right)^2", display=True)
    html = to_html(formula)
    assert html.count("<math") == 6
    assert re.search(r'<msup><mo [^>]*minsize="2.4em"[^>]*>\)</mo><mn>2</mn></msup>', html)
    assert plain(formula) == "(A + B + C + D + E/F + G)²"


def test_a_function_is_spaced_from_its_argument_but_not_from_a_bracket():
    assert '<mo lspace="0.1667em" rspace="0.1667em">ln</mo>' in to_html(Math(r"2 \ln x"))
    assert '<mo lspace="0" rspace="0">ln</mo>' in to_html(Math(r"\ln(x)"))
