import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pbverify.errors import InputError
from pbverify.theory.draws import draw
from pbverify.theory.families import FAMILIES
from pbverify.theory.posteriors import mixture, posterior
from pbverify.theory.risks import gibbs_losses, gibbs_risk, hinge_risk

LOC, SCATTER = np.array([1.0, -0.5]), np.array([[1.0, 0.4], [0.4, 0.5]])
X, Y = np.array([[1, 0], [0.3, 2], [-1, 1], [0, 0]]), np.array([1, 1, -1, -1])
GAUSSIAN = posterior("gaussian", LOC, SCATTER)
POSTERIORS = {family: posterior(family, LOC, SCATTER) for family in FAMILIES}
POSTERIORS["mixture"] = mixture([0.3, 0.7], [GAUSSIAN, posterior("laplace_generator", -LOC, SCATTER)])


@pytest.mark.parametrize("q", POSTERIORS.values(), ids=POSTERIORS)
def test_risks_agree_with_draws(q):
    margins = Y * (draw(np.random.default_rng(0), q, 100_000) @ X.T)
    for risk, losses in (gibbs_risk, (1 - np.sign(margins)) / 2), (hinge_risk, np.maximum(1 - margins, 0)):
        by_draw = losses.mean(axis=1)
        assert abs(risk(q, X, Y) - by_draw.mean()) < 4.5 * stats.sem(by_draw)


def test_losses_keep_leading_axes_and_far_tails():
    v = np.random.default_rng(0).normal(size=(3, 5, 2))
    q = posterior("gaussian", 10 * LOC, SCATTER)
    expected = stats.norm.sf(v @ q.loc / np.sqrt(np.einsum("...i,ij,...j", v, SCATTER, v)))
    assert_allclose(gibbs_losses(q, v), expected, rtol=1e-11)
    assert gibbs_losses(q, [0, 0]) == 0.5


def test_hinge_risk_is_infinite_without_a_mean_except_on_zero_rows():
    cauchy = posterior("student_t", LOC, SCATTER, 1)
    assert hinge_risk(cauchy, X, Y) == np.inf
    assert hinge_risk(cauchy, X[3:], Y[3:]) == 1


@pytest.mark.parametrize("risk", [gibbs_risk, hinge_risk])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((GAUSSIAN, X, [1, 0, 1, 0]), r"y\[1\] is 0"),
        ((GAUSSIAN, X, Y[:2]), "one label for each row"),
        ((GAUSSIAN, X[:0], Y[:0]), "at least one row"),
        ((GAUSSIAN, X[:, :1], Y), "dimension 2"),
        ((GAUSSIAN, X * np.nan, Y), r"X\[0, 0\] is nan"),
        ((LOC, X, Y), "posterior"),
    ],
)
def test_bad_input_is_named(risk, arguments, message):
    with pytest.raises(InputError, match=message):
        risk(*arguments)
