import pytest

from pbverify.report import prose
from pbverify.report.document import Code, Math, spans


def test_a_statement_is_split_into_text_mathematics_and_code():
    first, second = prose.paragraphs("If $a <\n b$ then\n$$c.$$\n\nSee `f($x$)`.")
    assert list(filter(None, spans(first.text))) == ["If ", Math("a < b"), " then ", Math("c.", display=True)]
    assert [span for span in spans(second.text) if isinstance(span, Code)] == ["f($x$)"]


def test_the_main_formula_is_displayed_and_its_conditions_are_not():
    main = r"\|v_d - v_s\| \le \frac{K}{\sqrt{m}}"
    first, second, third = prose.displayed(rf"If $m \ge 1$ then ${main}$." "\n\n" rf"So ${main}$." "\n\n$a$.")
    assert [span.display for span in first.text if isinstance(span, Math)] == [False, True]
    assert Math(main) in second.text
    assert Math("a", display=True) in third.text


def test_a_first_sentence_does_not_end_inside_a_number():
    assert prose.first_sentence("By (2.1), $p$ is 0.5. Hence $q$.") == ("By (2.1), ", Math("p"), " is 0.5.")


@pytest.mark.parametrize(
    "text", ["It costs $5 or $10.", "A lone $ sign.", "From 5$ to 10$.", "a_b * c_d", r"# *a* [b](c) \{d\}"]
)
def test_ordinary_text_is_left_alone(text):
    assert list(spans(prose.inline(text))) == [text]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("$$\n  a\n$$", [Math("a", display=True)]),
        (r"2$\sigma$", ["2", Math(r"\sigma")]),
        (r"\$5 and 6\$", ["$5 and 6$"]),
    ],
)
def test_where_dollar_signs_make_mathematics(source, expected):
    assert list(spans(prose.inline(source))) == expected
