"""Tables as people have them, with labels that are fair coins: no bound may be below 1/2."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import pbverify as pv
from pbverify.certification.inputs import load
from pbverify.certification.split import half_the_rows

DELTA = 0.001


def by_label(table):
    return table.sort_values("y", ignore_index=True)


def with_first(table, name, values):
    return pd.concat([pd.Series(values, index=table.index, name=name), table], axis=1)


def copied(table, times):
    return table.loc[table.index.repeat(times)].reset_index(drop=True)


SPOILT = {
    "serial number": lambda table: with_first(by_label(table), "n", range(1, 301)),
    "rising date": lambda table: with_first(
        by_label(table), "seen", pd.date_range("2020", periods=300, freq="31h").date
    ),
    "shuffled id": lambda table: with_first(by_label(table), "n", range(300)).sample(frac=1, random_state=0),
    "four times": lambda table: copied(table, 4),
    "some oversampled": lambda table: copied(table, 1 + 5 * (table.a > 0.5)),
    "a class oversampled": lambda table: copied(table, 1 + 4 * table.y),
    "copies with their own names": lambda table: with_first(
        copied(table, 3), "who", [f"p{n}" for n in range(900)]
    ),
    "the label twice": lambda table: with_first(table, "ill", table.y.map({0: "no", 1: "yes"})),
}


@pytest.mark.parametrize(
    "options", [{}, {"method": "tuned_prior"}, {"estimator": KNeighborsClassifier(1)}], ids=str
)
@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_fair_coins_are_not_certified(coins, spoil, options):
    certificate = pv.certify(spoil(coins), delta=DELTA, **options)
    assert 0.5 <= certificate.classifier_bound < 0.8
    assert (certificate.gibbs_bound or 1) >= 0.5


def test_the_notes_name_what_was_left_out_and_keep_overrides_it(coins):
    table, tree = SPOILT["serial number"](coins), DecisionTreeClassifier()
    safe, kept = pv.certify(table, estimator=tree), pv.certify(table, estimator=tree, keep="n")
    assert "Left out 'n': it numbers the rows" in " ".join(safe.notes)
    assert "Kept 'n'" in " ".join(kept.notes)
    assert kept.classifier_bound < 0.1
    assert pv.recheck(kept, table).classifier_bound == kept.classifier_bound


def test_a_label_left_in_x_is_found_by_name_even_if_it_was_transformed(coins):
    certificate = pv.certify(coins, coins["a"] > 0, method="pbgd")
    assert [column.name for column in certificate.model.columns] == ["b", "c", "d", "y"]


def test_a_frame_with_its_saved_index_gives_what_its_file_does(coins, tmp_path):
    by_label(coins.round(6)).to_csv(path := tmp_path / "coins.csv")
    frame = pd.read_csv(path)
    results = {
        (certificate.data.digest, certificate.classifier_bound)
        for data in ([path], [frame], [frame.drop(columns="y"), frame.y], [frame.iloc[:, 1:]])
        for certificate in [pv.certify(*data, method="pbgd")]
    }
    assert len(results) == 1


def test_with_only_a_counter_the_classifier_is_a_constant():
    certificate = pv.certify(np.arange(60)[:, None], np.arange(60) > 30)
    assert certificate.classifier_bound > 0.5
    assert len(set(pv.predict(certificate, [[0], [59]]))) == 1


def test_a_table_copied_whole_gets_the_bound_of_one_copy(noisy):
    X, y = noisy()
    assert (
        pv.certify(np.repeat(X, 4, 0), np.repeat(y, 4)).classifier_bound == pv.certify(X, y).classifier_bound
    )


def test_natural_repeats_keep_their_full_weight_and_the_user_has_the_last_word(coins):
    X = np.random.default_rng(0).integers(2, size=(1000, 3))
    y, tree = X.sum(axis=1) % 2, DecisionTreeClassifier()
    assert pv.certify(X, y, estimator=tree).classifier_bound == pytest.approx(1 - 0.05 ** (1 / 500))
    assert pv.certify(X, y, estimator=tree, independent=False).classifier_bound > 0.3
    assert pv.certify(copied(coins, 4), estimator=tree, independent=True).bound_rows == 600


def test_the_distinct_rows_of_the_bound_are_unseen_and_have_each_class_in_its_share(coins):
    table, shares = copied(coins, 1 + 2 * coins.y), []
    inputs = load(table)
    for seed in range(40):
        fitting, (_, distinct) = inputs.units(seed).partition(half_the_rows, seed)
        assert not table.iloc[np.append(fitting, distinct)].duplicated().any()
        shares.append(table.y[distinct].mean())
    assert np.mean(shares) == pytest.approx(coins.y.mean(), abs=0.02)


def test_the_rows_to_fit_on_depend_on_no_row_of_the_first_sample(coins):
    table = copied(coins, 1 + 2 * coins.y)
    before = load(table).units(0).partition(half_the_rows, 0)
    table.iloc[before.samples[0]] = table.iloc[before.samples[0][::-1] // 2].to_numpy()
    assert np.array_equal(load(table).units(0).partition(half_the_rows, 0).fitting, before.fitting)


@pytest.mark.parametrize(
    "options", [{}, {"method": "tuned_prior"}, {"estimator": KNeighborsClassifier(1)}], ids=str
)
def test_the_rows_of_a_subject_stay_together_and_count_once(coins, options):
    visits = copied(with_first(coins[:80], "subject", [f"s{n}" for n in range(80)]), 3 + np.arange(80) % 3)
    visits[list("abcd")] += 0.01 * np.random.default_rng(0).standard_normal((len(visits), 4))
    named = pv.certify(visits, group="subject", delta=DELTA, **options)
    arrays = visits[list("abcd")].to_numpy(), visits.y, visits.subject.to_numpy()
    given = pv.certify(*arrays[:2], group=arrays[2], delta=DELTA, **options)

    assert named.classifier_bound == given.classifier_bound >= 0.5
    assert named.bound_rows <= 50 < named.prior_rows
    assert pv.recheck(named, visits).classifier_bound == pv.recheck(given, arrays).classifier_bound


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "y", "label": "y"}, "both the label and the group"),
        ({"group": "ward"}, "no column 'ward'"),
        ({"group": [1, 2]}, "group has shape"),
        ({"group": [7] * 300}, "one group"),
        ({"group": [None, *range(299)]}, "Row 1, column 'group': the group is missing"),
        ({"keep": ["e"]}, "no column 'e'"),
        ({"independent": "yes"}, "True, False or None"),
        ({"positive": 2}, "Give `positive=` one of"),
    ],
)
def test_bad_options_are_named(coins, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.certify(coins, **options)
