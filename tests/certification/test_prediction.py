"""`predict` applies the model that was certified, to any batch, and answers in the labels' own type."""

import numpy as np
import pandas as pd
import pytest

import pbverify as pv
from pbverify.results.certificate import Certificate

ROWS = 160


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    """A file whose columns each look like another type in some rows, its cells as text, and its certificate."""
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(360, size=ROWS), "D")
    pain, grade = (
        rng.choice(["none", "mild", "severe", "?"], ROWS),
        rng.choice(["1", "2", "3", "more", "less"], ROWS),
    )
    dose = rng.choice(["0,5", "1,250", "2", "-"], ROWS)
    ill = 1 * (pain == "none") + (days.month > 6) + (grade == "2") + (dose == "1,250") > 1
    table = pd.DataFrame({"n": range(ROWS), "pain": pain, "seen": days.strftime("%d/%m/%Y"), "grade": grade})
    table = table.assign(dose=dose, ill=ill * 1)
    table.to_csv(path := tmp_path_factory.mktemp("ward") / "ward.csv", sep=";", index=False)
    return path, table, Certificate.model_validate_json(pv.certify(path).model_dump_json())


def test_one_row_at_a_time_gets_the_answers_of_the_whole_file(ward, tmp_path):
    path, table, certificate = ward
    answers = pv.predict(certificate, path)
    assert np.mean(answers != table.ill) < certificate.classifier_bound < 0.3
    for row in range(24):
        (one := table.iloc[[row]]).to_csv(tmp_path / "one.csv", sep=";", index=False, header=bool(row % 2))
        for batch in (one, one.iloc[:, ::-1], one.iloc[:, 1:-1].to_numpy(), tmp_path / "one.csv"):
            assert pv.predict(certificate, batch) == answers[row]


def test_dates_may_come_in_iso_but_in_no_other_new_format(ward):
    path, table, certificate = ward
    dates = pd.to_datetime(table.seen, dayfirst=True)
    assert np.array_equal(pv.predict(certificate, table.assign(seen=dates)), pv.predict(certificate, path))
    with pytest.raises(pv.InputError, match=r"column 'seen': '12/31/2021'.*format %d/%m/%Y"):
        pv.predict(certificate, table.assign(seen="12/31/2021"))


def test_a_column_under_another_name_is_refused_and_letter_case_is_not(ward):
    path, table, certificate = ward
    assert np.array_equal(
        pv.predict(certificate, table.rename(columns=str.upper)), pv.predict(certificate, path)
    )
    with pytest.raises(pv.InputError, match=r"needs: 'pain'\. It has 'ache'"):
        pv.predict(certificate, table.iloc[:, 1:-1].rename(columns={"pain": "ache"}))


@pytest.mark.parametrize("method", ["auto", "pbgd"])
@pytest.mark.parametrize("labels", [(0, 1), (False, True), (-1.0, 2.5), ("0", "1"), (" no", "Yes")], ids=str)
def test_answers_have_the_labels_own_type(noisy, labels, method):
    X, signs = noisy(rows=40)
    y = np.array(labels)[(signs > 0) * 1]
    answers = pv.predict(
        Certificate.model_validate_json(pv.certify(X, y, method=method).model_dump_json()), X
    )
    assert answers.dtype.kind == y.dtype.kind
    assert np.mean(answers == y) > 0.7


def test_short_files_of_one_column_and_of_libsvm_are_read_as_the_model_expects(noisy, tmp_path):
    X, y = noisy(rows=40)
    (path := tmp_path / "rows").write_text(
        "".join(f"{b} 1:{a[0]} 2:{a[1]}\n" for a, b in zip(X, y, strict=True))
    )
    sparse, narrow = (
        pv.certify(path, method="pbgd"),
        pv.certify(pd.DataFrame({"x": X[:, 0]}), y, method="pbgd"),
    )
    path.write_text("0 1:3\n0 1:-3\n")
    assert pv.predict(sparse, path).tolist() == [1, -1]
    path.write_text("x\n3\n-3\n")
    assert pv.predict(narrow, path).tolist() == [1, -1]
