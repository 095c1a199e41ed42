import pytest

import pbverify as pv

SAMPLER = """
    def cube(rng, count):
        return rng.uniform(-0.5, 0.5, (count, 2))

    source = pv.sampled_source(cube, centre=[0, 0], covariance=np.eye(2) / 12)
"""
MODEL = """
    import numpyro

    def cube():
        numpyro.sample("v", numpyro.distributions.Uniform(-0.5, 0.5).expand([2]))

    source = pv.model_source(cube, centre=[0, 0], covariance=np.eye(2) / 12)
"""
FIRST_COORDINATE = """
    @pv.bound(source=pv.sources(2), m=pv.integers(1, 9), delta=pv.reals(0.01, 0.5))
    def first(sample):
        return sample.centre[:, 0], 0.25
"""


@pytest.mark.parametrize("definition", [SAMPLER, MODEL], ids=["sampler", "model"])
def test_an_own_source_fails_as_often_as_its_law_says_and_its_witness_replays(write, definition):
    source = f"{write(definition, 'laws.py')}::source"
    run = pv.coverage(write(FIRST_COORDINATE), source=source, m=1, delta=[0.1, 0.4], trials=20_000)
    low, high = run["first"].cases[0].failure_interval
    assert 0.22 < low < 1 / 4 < high < 0.28
    assert [(case.source, case.verdict) for case in run["first"].cases] == [
        ("cube", "refuted"),
        ("cube", "holds"),
    ]
    assert pv.replay(run)["first"].verdict == "refuted"


def test_an_own_source_can_be_a_claims_space(write):
    claims = write(SAMPLER + FIRST_COORDINATE.replace("pv.sources(2)", "source"))
    run = pv.check(claims, effort="quick")
    assert run["first"].witness.case.source == "cube"
    assert pv.replay(run)["first"].verdict == "refuted"


def test_two_sources_of_one_name_are_refused():
    twins = [pv.finite_source([[x], [0]], name="coin") for x in (1, 0.5)]
    with pytest.raises(pv.InputError, match="Two sources are called coin"):
        pv.coverage("lemma_3", source=twins)
