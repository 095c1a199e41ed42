"""Gibbs posteriors of a user's loss under NumPyro's priors, against conjugate laws."""

import jax.numpy as jnp
import numpy as np
import pytest
from numpyro import distributions as dist
from scipy import special, stats

import pbverify as pv
from pbverify.gibbs.inputs import checked_target
from pbverify.sampling.diagnostics import diagnose

#: Estimates may miss by this many of their own standard errors.
ERRORS = 4.5
CLASSES = np.array([0, 0, 0, 1, 2, 2, 0, 1])


def assert_mean(values, exact):
    assert values.mean() == pytest.approx(exact, abs=ERRORS * diagnose(values).mcse)


@pytest.mark.slow
def test_nuts_on_the_simplex_with_integer_labels():
    prior, counts = np.array([2.0, 1.0, 3.0]), np.bincount(CLASSES)
    found = pv.gibbs_posterior(
        dist.Dirichlet(prior), CLASSES, CLASSES, 8, loss=lambda w, X, y: -jnp.log(w[y])
    )

    def log_beta(a):
        return special.gammaln(a).sum() - special.gammaln(a.sum())

    assert found.converged
    np.testing.assert_allclose(found.chains.draws.sum(axis=-1), 1, rtol=1e-12)
    for values, mean in zip(np.moveaxis(found.chains.draws, -1, 0), (prior + counts) / 14, strict=True):
        assert_mean(values, mean)
    value, error = found.log_partition
    assert value == pytest.approx(log_beta(prior + counts) - log_beta(prior), abs=ERRORS * error)

    recorded = found.chains.statistics
    assert {values.shape for values in recorded.values()} == {(4, 1000)}
    np.testing.assert_allclose(recorded["lp"], found.target.log_density(found.positions), rtol=1e-10)
    assert (pv.to_arviz(found.chains).sample_stats["energy"].values == recorded["energy"]).all()
    # The energy exceeds the potential by a kinetic energy in two dimensions.
    assert_mean(recorded["energy"] + recorded["lp"], 1)
    assert (recorded["n_steps"] < 2 ** recorded["tree_depth"]).all()


def test_the_ensemble_on_a_step_loss_of_a_positive_scalar():
    found = pv.gibbs_posterior(dist.Exponential(1), [0.5, 2.0], None, 3, loss=lambda w, X, y: jnp.mean(w < X))
    shares = np.diff(stats.expon.cdf([0, 0.5, 2, np.inf]))
    masses = shares * np.exp([-3, -1.5, 0])

    assert found.converged
    assert found.chains.draws.shape == found.chains.statistics["accepted"].shape == (8, 1000)
    assert_mean(found.risks, masses @ [1, 0.5, 0] / masses.sum())
    assert found.kl == pytest.approx(stats.entropy(masses, shares), abs=ERRORS * found.kl.error)


def target(prior, loss, X=((1.0, 2.0), (0.5, -1.0)), y=(1, -1), weights=None, smooth=None):
    return checked_target(prior, X, y, 2.0, loss, weights, smooth)


def test_a_matrix_of_weights_keeps_its_shape():
    found = target(
        dist.Laplace(0, 2).expand([2, 3]), lambda w, X, y: ((X @ w) ** 2).sum(axis=1), weights=[3, 1]
    )
    w = np.arange(6.0).reshape(2, 3)
    risk = ((found.rows @ w) ** 2).sum(axis=1) @ [0.75, 0.25]
    assert found.loss.smooth
    assert found.log_density(w.ravel()) == pytest.approx(
        stats.laplace.logpdf(w, 0, 2).sum() - 2 * risk, rel=1e-13
    )


def test_a_margin_loss_takes_numpyros_priors():
    w = np.array([0.3, -0.2])
    normal, laplace = (target(law(0, 1).expand([2]), "zero_one") for law in (dist.Normal, dist.Laplace))
    assert normal.prior.family == "gaussian"
    assert laplace.log_density(w) == pytest.approx(stats.laplace.logpdf(w).sum() - 2)
    assert not target(dist.Normal(w, 1), "logistic", smooth=False).loss.smooth


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prior": dist.Poisson(np.ones(2))}, "continuous, unlike Poisson"),
        ({"prior": dist.ImproperUniform(dist.constraints.real, (), (2,))}, "a sampler"),
        ({"prior": dist.Normal(0, 1), "loss": "logistic"}, r"must have shape \(2,\)"),
        ({"loss": lambda w, X, y: np.exp(X @ w)}, "jax.numpy"),
        ({"loss": lambda w, X, y: X * w}, r"not shape \(2, 2\)"),
        ({"loss": lambda w, X, y: (X @ w).mean(), "weights": [1, 2]}, r"each of the 2 rows, not shape \(\)"),
        ({"loss": lambda w, X, y: X @ w[:1]}, r"w, of shape \(2,\)"),
        ({"loss": lambda w, X, y: jnp.log(-w @ w)}, "NaN"),
        ({"y": None, "loss": "logistic"}, "needs labels"),
        ({"y": [1, 2, 3]}, "y must have one entry"),
    ],
)
def test_bad_models_are_named(change, message):
    with pytest.raises(pv.InputError, match=message):
        target(**{"prior": dist.Normal(np.zeros(2), 1), "loss": lambda w, X, y: X @ w} | change)
