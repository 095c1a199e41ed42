import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pbverify.certification.encoding import MAX_LEVELS, encode, learn_columns, signed_rows
from pbverify.certification.features import FEATURES
from pbverify.data import as_dataset, as_features
from pbverify.errors import InputError


def encoded(learnt_on, applied_to):
    first, second = (as_features(pd.DataFrame({"a": values})) for values in (learnt_on, applied_to))
    return encode(learn_columns(first), second)


@pytest.mark.parametrize("unit", [1e-300, 3.0, 1e300])
def test_units_do_not_matter(unit):
    values = np.random.default_rng(0).standard_normal(500)
    scores = (values - values.mean()) / values.std()
    assert encoded(unit * values, unit * values)[:, 0] == pytest.approx(scores, rel=1e-3)


def test_a_gap_is_imputed_by_the_centre_and_marked_if_gaps_were_seen():
    assert encoded([1, 3, np.nan], [np.nan, 2]).tolist() == [[0, 1], [0, 0]]
    assert encoded([1, 3], [np.nan, 2]).tolist() == [[0], [0]]


@pytest.mark.parametrize("learnt_on", [[0.0] * 5, [0.1] * 7, [np.nan] * 5, [1e-300, 2e-300]])
def test_degenerate_columns_and_wild_values_stay_small(learnt_on):
    assert np.abs(encoded(learnt_on, [1e308, -1e308, np.nan, 0])).max() < 3


def test_levels_go_by_frequency_and_appearance_and_ignore_case():
    seen = ["b", "A", "a", "B", "c", "c", "C", "once", None, None]
    assert encoded(seen, ["C", "b", "a", None, "once", "new"]).tolist() == [
        *np.eye(4).tolist(),
        [0] * 4,
        [0] * 4,
    ]


def test_a_text_column_that_looks_numeric_in_new_rows_keeps_its_levels():
    assert encoded(["1", "1", "2", "2", "x", "x", "y", "y", "z"], ["2"]).tolist() == [[0, 1, 0, 0]]


def test_a_column_of_names_adds_few_features():
    names = [f"name {i}" for i in range(500)]
    assert encoded(names, names).shape == (500, 0)
    assert encoded(2 * names, names).shape == (500, MAX_LEVELS)


def test_text_in_a_numeric_column_is_refused():
    with pytest.raises(InputError, match="'a' held numbers"):
        encoded([1, 2], ["tall"])


def test_signed_rows_lie_on_the_unit_sphere_from_inside(clinic):
    dataset = as_dataset(clinic.drop(columns="outcome"), clinic["outcome"])
    rows = signed_rows(dataset)
    norms = np.linalg.norm(rows, axis=1)
    assert np.all((norms > 1 - 1e-12) & (norms <= 1))
    assert np.array_equal(np.sign(rows[:, -1]), dataset.y)


def test_signed_rows_need_no_jax():
    code = "import sys; from pbverify.certification import signed_rows; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_rbf_features_reproduce_the_kernel_at_the_landmarks():
    points = np.random.default_rng(0).standard_normal((30, 4))
    feature_map = FEATURES["rbf"].propose(points, 100)[1]
    mapped = FEATURES["rbf"].apply(feature_map, points)
    kernel = np.exp(-np.sum((points[:, None] - points) ** 2, axis=-1) / feature_map.width**2)
    assert mapped @ mapped.T / 9 == pytest.approx(kernel, abs=1e-5)


def test_ranks_undo_a_monotone_distortion():
    uniform = np.linspace(-2, 2, 321)[:, None]
    (feature_map,) = FEATURES["ranks"].propose(np.exp(3 * uniform), 100)
    assert FEATURES["ranks"].apply(feature_map, np.exp(3 * uniform)) == pytest.approx(uniform, abs=0.01)


@pytest.mark.parametrize("kind", FEATURES)
@pytest.mark.parametrize("limit", [4, 5, 14, 15, 40])
def test_no_map_passes_the_limit_with_its_intercept(kind, limit):
    points = np.random.default_rng(0).standard_normal((30, 4))
    widths = [
        FEATURES[kind].apply(proposal, points).shape[1] for proposal in FEATURES[kind].propose(points, limit)
    ]
    assert all(width < limit for width in widths)
    assert widths or limit < 15
