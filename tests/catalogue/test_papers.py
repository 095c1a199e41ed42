from pbverify.catalogue import catalogue
from pbverify.report.contents import Contents
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

COPIED = ("id", "kind", "cite", "paper", "printed", "corrects", "section")


def test_only_the_papers_own_words_count_as_printed():
    results = [Result(verdict=c.expect, **{name: getattr(c, name) for name in COPIED}) for c in catalogue()]
    contents = Contents(Run(results=results))
    assert list(contents.papers) == ["Alain", "Guedj"]
    assert all(contents.reference(paper) for paper in contents.papers)
    for statement in contents.statements:
        # A true claim under the name of a false one is ours.
        assert {result.verdict for result in statement.printed} == {statement.verdict}, statement.name
        assert all(result.verdict == "holds" for result in statement.ours)
        assert bool(contents.corrections(*statement.printed)) == (statement.verdict == "refuted")
    verdicts = {statement.name: statement.verdict for statement in contents.statements}
    assert [verdicts[name] for name in ("Theorem 5", "Lemma 3", "Lemma 7")] == ["refuted", "holds", "holds"]
    assert not [c.id for c in catalogue() if c.id.startswith("control_") and c.paper]
