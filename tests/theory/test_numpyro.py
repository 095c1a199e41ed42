"""Posteriors among NumPyro's own machinery: batches, `scan`, its KL, its ELBOs and its distributions."""

import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pytest
from numpy.testing import assert_allclose
from numpyro import distributions as dist
from numpyro.contrib.control_flow import scan
from numpyro.infer import TraceGraph_ELBO, TraceMeanField_ELBO
from numpyro.infer.util import log_density
from scipy import integrate, stats

import pbverify as pv

#: Compiling is nearly all that these tests cost, so they skip the optimiser.
jit = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
LOC, SCATTER = np.array([1.0, -2.0]), np.array([[2.0, 0.5], [0.5, 1.0]])
LOCS, SCATTERS, NUS = np.array([LOC, -LOC, 0 * LOC]), np.array([SCATTER, np.eye(2), 3 * SCATTER]), [3, 5, 9]
STANDARD = pv.posterior("gaussian", np.zeros(2), np.ones(2))


def test_the_score_function_gives_a_mixture_its_whole_gradient():
    def model():
        numpyro.sample("w", dist.Normal(jnp.array([3.0]), 1.0).to_event(1))

    def guide():
        weight, scale = numpyro.param("weight", 0.5), numpyro.param("scale", 1.0)
        laws = [
            pv.posterior("gaussian", [3.0], scale**2 * jnp.ones(1)),
            pv.posterior("gaussian", [-3.0], [1]),
        ]
        numpyro.sample("w", pv.mixture(jnp.stack([weight, 1 - weight]), laws))

    def exact(weight, scale):
        w = np.linspace(-14, 14, 2001)
        density = weight * stats.norm.pdf(w, 3, scale) + (1 - weight) * stats.norm.pdf(w, -3)
        return integrate.trapezoid(density * (np.log(density) - stats.norm.logpdf(w, 3)), w)

    elbo = TraceGraph_ELBO(num_particles=100_000)
    slopes = jit(jax.grad(lambda values: elbo.loss(jax.random.key(0), values, model, guide)))
    found = slopes({"weight": 0.5, "scale": 0.5})
    assert not pv.mixture([1], [STANDARD]).has_rsample
    assert found["weight"] == pytest.approx((exact(0.501, 0.5) - exact(0.499, 0.5)) / 0.002, rel=0.02)
    assert found["scale"] == pytest.approx((exact(0.5, 0.501) - exact(0.5, 0.499)) / 0.002, rel=0.1)


@pytest.mark.parametrize(
    ("loc", "scatter", "nu"),
    [(LOCS, SCATTER, 4), (LOC, SCATTERS, 4), (LOC, SCATTER, NUS), (LOCS, SCATTERS, NUS)],
)
def test_a_batch_is_its_members(loc, scatter, nu):
    weights = np.array([[0.2, 0.8], [1, 0], [0.5, 0.5]])
    batch, w = pv.posterior("student_t", loc, scatter, nu), np.random.default_rng(0).normal(size=(4, 1, 2))
    each = np.broadcast_to(loc, (3, 2)), np.broadcast_to(scatter, (3, 2, 2)), np.broadcast_to(nu, 3)
    members = [pv.posterior("student_t", *parameters) for parameters in zip(*each, strict=True)]
    mixtures = [pv.mixture(row, [member, STANDARD]) for row, member in zip(weights, members, strict=True)]
    for whole, parts in (batch, members), (pv.mixture(weights, [batch, STANDARD]), mixtures):
        assert (whole.batch_shape, whole.event_shape) == ((3,), (2,))
        expected = np.hstack([part.log_prob(w) for part in parts])
        assert_allclose(whole.log_prob(w), expected, rtol=1e-13)
        assert_allclose(jit(lambda law: law.log_prob(w))(whole), expected, rtol=1e-5)
        for moment in "mean", "covariance", "variance":
            assert_allclose(getattr(whole, moment), [getattr(part, moment) for part in parts])
    stacked = jax.vmap(lambda *parameters: pv.posterior("student_t", *parameters))(*each)
    assert_allclose(stacked.log_prob(w), batch.log_prob(w), rtol=1e-5)
    with pytest.raises(pv.InputError, match=r"not a batch of shape \(3,\)"):
        pv.gibbs_risk(batch, [[1, 0]], [1])


def test_the_members_of_a_batch_draw_independently():
    law = pv.mixture([0.3, 0.7], [pv.posterior("student_t", LOCS, SCATTERS, [20, 9, 30]), STANDARD])
    w = np.asarray(jit(lambda key: law.sample(key, (40_000,)))(jax.random.key(0)))
    assert_allclose(w.mean(axis=0), law.mean, atol=0.04)
    assert_allclose(w.var(axis=0), law.variance, rtol=0.06)
    assert abs(np.corrcoef(w[:, 0, 0], w[:, 1, 0])[0, 1]) < 0.02


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize(("start", "copies"), [(LOC, ()), (LOCS, ()), (LOC, (3,))])
def test_inside_scan(mixed, start, copies):
    def step_law(previous):
        law = pv.posterior("student_t", previous, SCATTER)
        return pv.mixture([0.4, 0.6], [law, STANDARD]) if mixed else law

    def model(path):
        def step(previous, observed):
            with numpyro.plate_stack("copies", copies):
                w = numpyro.sample("w", step_law(previous), obs=observed)
            return w[0] if copies else w, None

        scan(step, jnp.asarray(start), path)

    path = np.random.default_rng(0).normal(size=(4, *copies, *start.shape))
    centres = [start, *(path[:, 0] if copies else path)]
    expected = sum(step_law(a).log_prob(b).sum() for a, b in zip(centres, path, strict=False))
    assert_allclose(jit(lambda path: log_density(model, (path,), {}, {})[0])(path), expected, rtol=1e-5)


def test_a_vector_is_a_diagonal_scatter():
    full = pv.posterior("student_t", LOC, np.diag([2.0, 0.5]))
    assert_allclose(pv.posterior("student_t", LOC, [2.0, 0.5]).scale_tril, full.scale_tril)
    traced = jit(lambda diagonal: pv.posterior("student_t", LOC, diagonal).log_prob(-LOC))
    assert_allclose(traced(jnp.array([2.0, 0.5])), full.log_prob(-LOC), rtol=1e-6)
    with pytest.raises(pv.InputError, match="must be positive"):
        pv.posterior("gaussian", LOC, [1, 0])


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (lambda: dist.Normal(LOC, 2), ("gaussian", LOC, [4, 4])),
        (lambda: dist.Normal(0.5, np.array([1, 3])).to_event(1), ("gaussian", [0.5, 0.5], [1, 9])),
        (lambda: dist.Normal(1, 2).expand([2]).to_event(1), ("gaussian", [1, 1], [4, 4])),
        (lambda: dist.MultivariateNormal(1.0, SCATTER), ("gaussian", [1, 1], SCATTER)),
        (
            lambda: dist.MultivariateStudentT(4, LOC, np.linalg.cholesky(SCATTER)),
            ("student_t", LOC, SCATTER, 4),
        ),
    ],
)
def test_numpyros_own_laws_serve_as_posteriors(theirs, ours):
    def results(q):
        values = [
            pv.kl_divergence(q, STANDARD),
            pv.kl_divergence(STANDARD, q),
            pv.gibbs_risk(q, SCATTER, [1, -1]),
            pv.hinge_risk(q, SCATTER, [1, -1]),
            pv.sign_moments(q, LOC),
            pv.relu_moments(q, LOC),
            pv.mixture([0.5, 0.5], [q, STANDARD]).log_prob(LOC),
            pv.draw(np.random.default_rng(0), q, 1)[0],
            pv.sampled_moments(np.random.default_rng(0), q, LOC, 100),
        ]
        return np.hstack(values)

    assert_allclose(results(theirs()), results(pv.posterior(*ours)), rtol=1e-5)


def test_other_distributions_are_refused():
    assert pv.kl_divergence(dist.Normal(1, 1), dist.Normal(0, 1)) == 0.5
    for law in dist.Laplace(LOC, 1).to_event(1), dist.Normal(LOCS, 1).to_event(2):
        with pytest.raises(pv.InputError, match="MultivariateStudentT over vectors"):
            pv.sign_moments(law, LOC)
        with pytest.raises(NotImplementedError):
            dist.kl_divergence(STANDARD, law)


def test_numpyros_kl_divergence_knows_ours():
    normal, batch = dist.MultivariateNormal(LOC, SCATTER), pv.posterior("student_t", LOCS, SCATTERS, NUS)
    expected = dist.kl_divergence(normal, dist.MultivariateNormal(np.zeros(2), np.eye(2)))
    assert_allclose(dist.kl_divergence(normal, STANDARD), expected, rtol=1e-6)
    members = [pv.posterior("student_t", *each) for each in zip(LOCS, SCATTERS, NUS, strict=True)]
    expected = [pv.kl_divergence(member, normal) for member in members]
    assert_allclose(dist.kl_divergence(batch, normal), expected)
    assert_allclose(jit(lambda q, p: dist.kl_divergence(q, p))(batch, normal), expected, rtol=1e-5)
    assert dist.kl_divergence(STANDARD.expand([5]), STANDARD).shape == (5,)


@pytest.mark.slow
def test_making_a_posterior_is_enough_to_register_the_kl():
    script = "import numpyro, pbverify as pv; q = pv.posterior('gaussian', [0], [1]);"
    script += "assert numpyro.distributions.kl_divergence(q, q) == 0"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("family", "particles", "tolerance"), [("student_t", 1, 1e-5), ("laplace_generator", 20_000, 0.03)]
)
def test_the_mean_field_elbo_uses_the_closed_form_or_else_samples(family, particles, tolerance):
    prior = pv.posterior(family, np.zeros(2), np.eye(2))

    def guide():
        numpyro.sample("w", pv.posterior("gaussian", numpyro.param("loc", LOC), SCATTER))

    def loss(loc):
        elbo = TraceMeanField_ELBO(particles)
        return elbo.loss(jax.random.key(0), {"loc": loc}, lambda: numpyro.sample("w", prior), guide)

    expected = pv.kl_divergence(pv.posterior("gaussian", LOC, SCATTER), prior)
    assert jit(loss)(LOC.copy()) == pytest.approx(expected, rel=tolerance)
