import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pbverify as pv
from pbverify.certification import study
from pbverify.certification.study import design
from pbverify.certification.study.contrasts import contrast
from pbverify.certification.study.write_up import write_up


def made_up_fits(gain):
    """Every arm is equal but for noise, except Bw with 5,000 rows."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [["s"], [100, 5000], range(6), design.ARMS], names=["source", "rows", "seed", "arm"]
    )
    fits = index.to_frame(index=False).assign(bound=0.2 + 1e-5 * rng.random(len(index)))
    fits.loc[fits["arm"] != "B0", "bound"] += 1e-4
    fits.loc[(fits["arm"] == "Bw") & (fits["rows"] == 5000), "bound"] *= 1 - gain
    return fits


def test_a_contrast_is_a_paired_t_interval_on_log_ratios():
    fits = made_up_fits(0.1)
    bw, b0 = (np.log(fits.query(f"arm == '{arm}' and rows == 5000")["bound"]) for arm in ("Bw", "B0"))
    expected = 100 * np.expm1(stats.ttest_rel(bw, b0).confidence_interval())
    assert contrast(fits, "Bw", "B0").loc[("s", 5000), ["low", "high"]].tolist() == pytest.approx(expected)


def test_the_answer_follows_the_numbers():
    assert "By 10.0% of the bound at best, and in no setting with fewer than 5,000" in write_up(
        made_up_fits(0.1), "quick"
    )
    assert "Not with up to 5,000 rows" in write_up(made_up_fits(0), "quick")


@pytest.mark.parametrize("wide_signal", [False, True])
def test_the_synthetic_sources_have_their_condition_number_and_one_bayes_risk(wide_signal):
    X, y = design.gaussian_classes(np.random.default_rng(0), 50_000, condition=100, wide_signal=wide_signal)
    centre, covariance = np.mean(X * y[:, None], axis=0), np.cov(X * y[:, None], rowvar=False)
    assert np.linalg.cond(covariance) == pytest.approx(100, rel=0.05)
    assert centre @ np.linalg.solve(covariance, centre) == pytest.approx(design.SEPARATION**2, rel=0.03)


def test_a_small_study_writes_its_numbers_text_and_figures(tmp_path, monkeypatch):
    monkeypatch.setitem(design.MAX_ROWS, "quick", 84)
    monkeypatch.setitem(design.SOURCES, "isotropic", design.SOURCES["isotropic"]._replace(sizes=(60, 84)))
    monkeypatch.setattr(design, "DIMENSION", 3)
    text = study.run_study(tmp_path, seeds=2, effort="quick").read_text(encoding="utf-8")
    fits = json.loads((tmp_path / "study.json").read_text())["fits"]

    assert len(fits) == 2 * 2 * len(design.ARMS)
    mean = np.mean([fit["bound"] for fit in fits if (fit["arm"], fit["rows"]) == ("(3.6)", 84)])
    assert f"| isotropic | 84 | {100 * mean:.2f} |" in text
    assert [f"({figure.name})" in text for figure in tmp_path.glob("*.png")] == [True] * 3


@pytest.mark.parametrize(
    ("options", "message"), [({"seeds": 1}, "at least 2"), ({"effort": "huge"}, "Unknown effort")]
)
def test_bad_options_are_named(tmp_path, options, message):
    with pytest.raises(pv.InputError, match=message):
        study.run_study(tmp_path, **options)
