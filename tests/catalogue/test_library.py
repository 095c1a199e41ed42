import pbverify as pv
from pbverify.catalogue import catalogue

CLAIMS = {claim.id: claim for claim in catalogue() if ".library." in claim.sides.function.__module__}


def test_each_public_bound_and_its_mutant_go_through_one_claim():
    assert len(CLAIMS) == 2 * len(pv.bounds.__all__)
    for name in pv.bounds.__all__:
        claim, mutant = CLAIMS[f"bounds_{name}"], CLAIMS[f"control_bounds_{name}"]
        spaces = claim.domain.spaces
        assert spaces["bound"].members() == (getattr(pv.bounds, name),)
        assert [key for key in spaces if spaces[key] is not mutant.domain.spaces[key]] == ["bound"]
        assert claim.sides.function.__code__ is mutant.sides.function.__code__
        assert (claim.cost, claim.cases) == (mutant.cost, mutant.cases)


def test_a_bound_of_each_kind_holds_with_a_slack_and_its_mutant_is_refuted():
    for name in ("maurer", "tandem", "betting", "centre_radius"):
        true, false = pv.check(f"bounds_{name}", f"control_bounds_{name}", effort="quick", workers=1)
        assert (true.verdict, false.verdict) == ("holds", "refuted")
        assert 1 <= min(case.slack for case in true.cases if case.slack) < 2
