import pytest

from pbverify.report.citations import citation
from pbverify.report.contents import Contents
from pbverify.results.run import Run


@pytest.mark.parametrize(
    ("cite", "parts"),
    [
        ("Lemma 1", ("", "Lemma 1", "")),
        ("Theorem 2, second part", ("", "Theorem 2", "second part")),
        ("Alain, the sentence after (3.2), corrected", ("Alain", "the sentence after (3.2)", "corrected")),
        ("Bégin, Germain and others, eq. (4, 5)", ("Bégin, Germain and others", "eq. (4, 5)", "")),
        ("Maurer, Pontil (2009), the main bound", ("Maurer, Pontil (2009)", "the main bound", "")),
        ("Catoni (2007)", ("Catoni (2007)", "mine", "")),
        (None, ("", "mine", "")),
    ],
)
def test_a_cite_is_a_paper_a_name_and_a_detail(make, cite, parts):
    assert citation(make.inequality("mine", cite=cite)) == parts


def test_a_users_paper_is_arranged_from_cite_and_corrects(make):
    def claim(id, *sides, **options):
        return make.inequality(id, *sides, file="paper.py", **options)

    results = [
        claim("fix", corrects=["upper"], cite="Maurer (2004), Theorem 5"),
        claim("lower", cite="Draft, Lemma 1, lower half"),
        claim("upper", 2, 1, cite="Draft, lemma 1, upper half"),
        claim("remark", cite="Draft, Lemma 1", printed=False),
        claim("next", cite="Draft, Lemma 2", corrects=["upper"], printed=True),
        claim("scratch", 2, 1),
        claim("planted", 2, 1, cite="Draft, Lemma 2", section="Controls"),
    ]
    contents = Contents(Run(results=results))
    assert [
        (each.name, each.verdict, [r.id for r in each.printed], [r.id for r in each.ours])
        for each in contents.statements
    ] == [("Lemma 1", "refuted", ["lower", "upper"], ["fix", "remark"]), ("Lemma 2", "holds", ["next"], [])]
    assert [result.id for result in contents.others] == ["scratch"]
    assert [entry.result.id for entry in contents.errata] == ["upper"]
    # Neither may pass for the statement that it cites, nor for a correction of it.
    assert [contents.title(contents.run[id]) for id in ("fix", "remark")] == ["fix", "remark"]


def test_a_proof_of_our_own_is_not_the_papers(run):
    steps = [step.model_copy(update={"printed": False}) for step in run["lemma_3"].steps]
    ours = run["lemma_3"].model_copy(update={"steps": steps})
    verdicts = [Contents(Run(results=[each])).statements[0].proof_verdict for each in (run["lemma_3"], ours)]
    assert verdicts == ["holds", None]


def test_a_replay_says_nothing_of_statements(run):
    assert Contents(run.model_copy(update={"command": "replay"})).statements == []
