import pytest

import pbverify as pv

FAULTY = """
    @pv.inequality(x=pv.reals(0, 1))
    def raises(x):
        y = x.missing
        return y, 1

    @pv.inequality(x=pv.reals(0, 1))
    def nan(x):
        return np.log(-1 - x), 1

    @pv.bound(source=pv.sources(2), m=pv.integers(1, 9), delta=0.1)
    def shape(sample):
        return sample.centre, np.ones(3)

    @pv.inequality(x=pv.choices(0.5))
    def sound(x):
        return x * x, x
"""


def test_faults_are_reported_with_their_lines_and_the_rest_still_runs(write):
    run = pv.check(write("import no_such_module", "broken.py"), write(FAULTY), effort="quick", workers=1)
    assert [result.verdict for result in run] == ["error"] * 4 + ["holds"]
    assert "broken.py, line 3: ModuleNotFoundError" in run["broken.py"].reason
    assert "claims.py, line 5: AttributeError" in run["raises"].reason
    assert "claims.py, line 10: it returned NaN" in run["nan"].reason
    assert "claims.py, line 14: its sides have the shapes" in run["shape"].reason


def test_editing_a_helper_between_two_calls_changes_the_verdict(write):
    claims = write("""
        from helper import FACTOR

        @pv.inequality(x=pv.choices(1))
        def scaled(x):
            return x, FACTOR * x
    """)
    for factor, verdict in ((2, "holds"), (0, "refuted")):
        write(f"FACTOR = {factor}", "helper.py")
        assert pv.check(claims, out="out")["scaled"].verdict == verdict


def test_two_claims_of_one_name_are_refused():
    twins = [pv.inequality(x=pv.choices(1))(lambda x, k=k: (x, k)) for k in (0, 2)]
    with pytest.raises(pv.InputError, match="Two claims are called"):
        pv.check(twins)


def test_workers_change_no_number(write, gap_claim):
    claims = write(gap_claim)
    for command in (
        lambda **options: pv.search(claims, effort="quick", **options),
        lambda **options: pv.coverage(claims, source="sphere:n=2", m=[3, 9], trials=70_000, **options),
    ):
        alone = command(workers=1)
        assert alone.to_json() == command(workers=5).to_json()
        assert alone.results[0].cases != command(seed=1).results[0].cases
