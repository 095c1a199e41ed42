import numpy as np
import pandas as pd
import pytest

import pbverify as pv
from pbverify.certification import METHODS
from pbverify.results.certificate import Certificate, Charge, DataReference


def with_model(certificate, **changes):
    return certificate.model_copy(update={"model": certificate.model.model_copy(update=changes)})


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_certificate_is_recomputed_without_trusting_its_figures(noisy, method):
    certificate = pv.certify(*noisy(), method=method)
    saved = Certificate.model_validate_json(certificate.model_dump_json())
    flattering = {
        "gibbs_bound": 0.0,
        "classifier_bound": 0.0,
        "empirical_gibbs_risk": 0.0,
        "kl_terms": {},
        "prior_rows": 0,
        "ledger": (Charge(purpose="PAC-Bayes", delta=1),),
    }
    assert pv.recheck(saved.model_copy(update=flattering), noisy()) == certificate


def test_a_file_is_read_again_with_its_options_even_if_moved_and_renamed(clinic, tmp_path):
    clinic.to_csv(tmp_path / "a.csv", index=False)
    clinic.rename(columns={"age": "years"}).to_csv(tmp_path / "b.tsv", index=False, sep="\t")
    certificate = pv.certify(tmp_path / "a.csv", drop=["id"], positive="ill", seed=3)
    assert pv.recheck(certificate) == certificate
    assert pv.recheck(certificate, tmp_path / "b.tsv").classifier_bound == certificate.classifier_bound

    clinic.iloc[:-1].to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(pv.InputError, match=r"a\.csv differs"):
        pv.recheck(certificate)


def test_data_from_memory_must_be_given_again(noisy):
    with pytest.raises(pv.InputError, match="Give that data again"):
        pv.recheck(pv.certify(*noisy()))


def test_another_posterior_gets_its_own_bound(noisy):
    certificate = pv.certify(*noisy(), method="tuned_prior")
    reversed_ = with_model(certificate, loc=tuple(-np.array(certificate.model.loc)))
    assert pv.recheck(reversed_, noisy()).gibbs_bound > 0.9


def test_a_classifier_or_an_encoding_that_the_data_does_not_give_is_refused(noisy):
    certificate = pv.certify(*noisy(), method="tuned_prior")
    first, *others = certificate.model.columns
    for changes in (
        {"classifier": certificate.model.loc},
        {"columns": (first.model_copy(update={"centre": first.centre + 0.01}), *others)},
    ):
        with pytest.raises(pv.InputError, match="not those that the data gives"):
            pv.recheck(with_model(certificate, **changes), noisy())


@pytest.mark.parametrize("choices", [{"eta": 3.21}, {"gamma": 0.5}, {"ridge": 1.0}])
def test_a_choice_off_its_grid_is_refused(noisy, choices):
    certificate = pv.certify(*noisy(), method="theorem_5_relative")
    with pytest.raises(pv.InputError, match="not on the grids"):
        pv.recheck(certificate.model_copy(update={"choices": certificate.choices | choices}), noisy())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"covariance_root": 0.0}, "singular"),
        ({"covariance_root": ((1.0,),)}, "triangle"),
        ({"loc": (np.nan,) * 4}, "not finite"),
        ({"loc": (1.0,), "covariance_root": 1.0}, "1 weights"),
    ],
)
def test_a_damaged_posterior_is_refused(noisy, changes, message):
    with pytest.raises(pv.InputError, match=message):
        pv.recheck(with_model(pv.certify(*noisy(), method="zero_prior"), **changes), noisy())


def test_a_certificate_of_the_first_release_keeps_its_quotes_and_its_counter(noisy):
    X, y = noisy()
    table = pd.DataFrame(
        {"Unnamed: 0": range(84), "side": np.where(X[:, 0] > 0, "'left'", "'right'"), "y": y}
    )
    # Quoted twice over and kept, these are read today as that release read the table.
    today = pv.certify(table.assign(side="''" + table.side + "''"), keep=1, method="tuned_prior")
    then = today.model_copy(
        update={"method": "auto", "labels": (), "data": DataReference(digest=today.data.digest)}
    )
    assert then.model.columns[1].levels[0] in ("'left'", "'right'")
    assert pv.recheck(then, table).classifier_bound == today.classifier_bound
    assert np.mean(pv.predict(then, table) == y) > 0.8
