import json

import pytest

import pbverify as pv

EXAMPLE = "bound --risk 0.03 --kl 40 --m 7000 --delta 0.05"


def found(outcome):
    assert outcome.status == 0
    return [{row["name"]: row["bound"] for row in group["bounds"]} for group in json.loads(outcome.out)]


def test_the_table_is_sorted_rounded_up_and_prices_the_choice(pbverify):
    gibbs, vote = found(pbverify(f"{EXAMPLE} --json"))
    assert set(gibbs) == {"maurer", "mcallester", "catoni", "pac_bayes_lambda", "time_uniform"}
    assert list(gibbs.values()) == sorted(gibbs.values())
    assert gibbs["maurer"] == pv.bounds.maurer(0.03, 40, 7000, 0.05)
    assert vote == {"first_order": pv.bounds.first_order(0.03, 40, 7000, 0.05)}

    text = pbverify(EXAMPLE).out
    printed = {line.split()[0]: float(line.split()[1]) for line in text.splitlines() if line[:1] == " "}
    assert list(printed) == [*gibbs, *vote]
    assert all(bound <= printed[name] < bound * 1.001 for name, bound in (gibbs | vote).items())
    assert "Choosing afterwards costs δ: at δ/5" in text
    paid = json.loads(pbverify(f"{EXAMPLE} --json").out)[0]["chosen_afterwards"]["bound"]
    assert paid == min(found(pbverify("bound --risk 0.03 --kl 40 --m 7000 --delta 0.01 --json"))[0].values())


def test_lambda_is_free_and_catonis_c_is_paid_for(pbverify):
    gibbs = found(pbverify(f"{EXAMPLE} --json"))[0]
    best = pv.bounds.pac_bayes_lambda(0.03, 40, 7000, 0.05, [k / 1000 for k in range(1, 2000)]).min()
    assert best - 1e-6 < gibbs["pac_bayes_lambda"] <= best
    assert gibbs["catoni"] == pv.bounds.catoni(0.03, 40, 7000, 0.05 / 11, 0.5)
    assert found(pbverify(f"{EXAMPLE} --c 0.5 --json"))[0]["catoni"] < gibbs["catoni"]


def test_more_statistics_bring_more_bounds(pbverify):
    extra = "--variance 0.01 --second-moment 0.011 --excess 0.001 --split 0.2 --tandem-risk 0.01"
    gibbs, vote = found(pbverify(f"{EXAMPLE} {extra} --disagreement 0.04 --json"))
    common = 0.03, 40, 7000, 0.05
    assert gibbs["pac_bayes_bernstein"] == pv.bounds.pac_bayes_bernstein(*common, 0.01)
    assert gibbs["unexpected_bernstein"] == pv.bounds.unexpected_bernstein(*common, 0.011)
    assert gibbs["split_kl"] == pv.bounds.split_kl(*common, 0.001, 0.2)
    assert vote["tandem"] == pv.bounds.tandem(0.01, *common[1:])
    assert vote["c_bound"] == pv.bounds.c_bound(*common, 0.04)


def test_without_a_divergence_the_bounds_are_for_a_mean(pbverify):
    (rate,) = found(pbverify("bound --risk 0.38 --m 100 --variance 0.2 --json"))
    (count,) = found(pbverify("bound --errors 38 --m 100 --json"))
    assert set(rate) == {"chernoff", "hoeffding", "hoeffding_bentkus", "maurer_pontil"}
    assert next(iter(count.items())) == ("binomial", pv.bounds.binomial(38, 100, 0.05))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--risk 3 --kl 40 --m 7000", "risk must lie in [0, 1]"),
        ("--risk 0.1 --kl -1 --m 7000", "kl must be zero or more"),
        ("--risk 0.1 --kl 1 --m 0", "m must be"),
        ("--errors 1 --m 0", "m must be"),
        ("--risk 0.1 --kl 1 --m 10 --delta 0", "delta must"),
        ("--errors 11 --m 10", "at most m"),
        ("--errors 1 --kl 1 --m 10", "not --errors"),
        ("--risk 0.1 --m 10 --tandem-risk 0.1", "--tandem-risk belongs"),
        ("--risk 0.1 --kl 1 --m 10 --split 0.3", "needs --excess"),
        ("--kl 1 --m 10", "--risk"),
    ],
)
def test_bad_numbers_are_named(pbverify, options, message):
    outcome = pbverify(f"bound {options}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
