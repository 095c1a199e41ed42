import subprocess
import sys

import numpy as np
import pytest

from pbverify.certification.linear.features import FEATURES, signed_rows
from pbverify.data import as_dataset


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
