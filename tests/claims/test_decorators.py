import pytest

import pbverify as pv

BOUND = {"source": pv.sources(1), "m": pv.integers(1, 9), "delta": pv.reals(0.1, 0.5)}


def test_a_claim_takes_its_id_statement_and_erratum_from_its_function():
    @pv.inequality(x=pv.reals(0, 1), unused=3)
    def square(x):
        """It shrinks.

        Erratum (slip of the pen): Only below 1.
        """
        return x**2, x

    assert (square.id, square.statement, square(0.5)) == ("square", "It shrinks.", (0.25, 0.5))
    assert square.erratum == {"kind": "slip of the pen", "note": "Only below 1."}


@pytest.mark.parametrize(
    ("decorator", "function", "cause"),
    [
        (pv.inequality(x=pv.reals(0, 1)), lambda x, y: None, "`y` has no space"),
        (pv.inequality(x=pv.reals(0, 1), given=lambda z: z), lambda x: None, "`z` has no space"),
        (pv.inequality(x=pv.vectors("n")), lambda x: None, "refers to the argument `n`"),
        (pv.inequality(n=pv.reals(1, 2), x=pv.vectors("n")), lambda x: None, "positive integers"),
        (pv.expectation(w=pv.reals(0, 1), sampler=lambda: None), lambda w: None, "reserved"),
        (pv.inequality(expect="true"), lambda: None, "`expect` must be"),
        (pv.inequality(range=(0, 1)), lambda: None, "options of `expectation`"),
        (pv.inequality(cases=[(1, 2)]), lambda: None, "list of dicts"),
        (pv.bound(m=5, delta=0.1), lambda: None, "needs `source`"),
        (pv.bound(**BOUND | {"m": pv.integers(0, 5)}), lambda: None, "needs `m`"),
        (pv.bound(**BOUND | {"delta": pv.reals(0, 1)}), lambda: None, "`delta` must lie"),
        (pv.bound(**BOUND, log_delta=-1), lambda: None, "one of `delta` and `log_delta`"),
        (pv.expectation(), lambda w: None, "needs an argument `posterior`"),
        (pv.expectation(range=(1, 0)), lambda: None, "low < high"),
    ],
)
def test_a_malformed_claim_is_refused_at_once(decorator, function, cause):
    with pytest.raises(pv.InputError, match=cause):
        decorator(function)
