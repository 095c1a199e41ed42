"""How results show in Jupyter and at the prompt."""

from xml.etree import ElementTree

import pytest

from pbverify.results.cases import PointCase
from pbverify.results.run import Run
from pbverify.results.verdicts import Proof, Result, Witness

MARKUP = '<script>alert("a & b")</script>'


def refuted(name, *, point, **fields):
    case = PointCase(point=point, verdict="refuted", lhs=2, rhs=1, tolerance=0)
    witness = Witness(point=point, summary="2 > 1", case=case)
    return Result(id=name, kind="inequality", verdict="refuted", witness=witness, cases=(case,), **fields)


def displayed(record):
    return ElementTree.fromstring(f"<div>{record._repr_html_()}</div>")


def tables(page):
    return {
        table.findtext("caption"): [[cell.text for cell in row] for row in table.iter("tr")]
        for table in page.iter("table")
    }


def paragraphs(page):
    return ["".join(paragraph.itertext()) for paragraph in page.iter("p")]


def test_a_refuted_result_shows_its_witness_and_where_its_proof_breaks():
    steps = (
        Result(id="expand", kind="identity", verdict="holds", reason="Nothing refuted it."),
        refuted("drop_term", point={"x": 1}, reason="At x = 1."),
    )
    page = displayed(
        refuted(
            "lemma",
            point={"n": 2, "x": [0.5, 1.0]},
            statement="$x < 1$.\n\nA remark.",
            reason="It fails.",
            steps=steps,
            proof=Proof(verdict="refuted", first_break="drop_term"),
        )
    )
    assert paragraphs(page) == ["lemma: refuted (expected: holds)", "$x < 1$.", "It fails."]
    assert tables(page) == {
        "Witness": [["n", "2"], ["x", "[0.5, 1.0]"]],
        "The proof first breaks at drop_term": [
            ["expand", "holds", "Nothing refuted it."],
            ["drop_term", "refuted", "At x = 1."],
        ],
    }


def test_a_bare_result_is_one_line():
    page = displayed(Result(id="lemma", kind="bound", verdict="holds"))
    assert paragraphs(page) == ["lemma: holds"]
    assert tables(page) == {}


@pytest.mark.parametrize(("in_run", "places"), [(False, 8), (True, 2)])
def test_markup_stays_text(in_run, places):
    step = refuted(MARKUP, point={}, reason=MARKUP)
    proof = Proof(verdict="refuted", first_break=MARKUP)
    result = refuted(
        MARKUP, point={MARKUP: MARKUP}, statement=MARKUP, reason=MARKUP, steps=(step,), proof=proof
    )
    page = displayed(Run(results=(result,)) if in_run else result)
    assert page.find(".//script") is None
    assert "".join(page.itertext()).count(MARKUP) == places


def test_the_repr_leaves_out_the_evidence():
    result = refuted("lemma", point={"x": 1}, reason="It fails.")
    assert repr(result) == "Result(id='lemma', verdict='refuted', reason='It fails.')"
