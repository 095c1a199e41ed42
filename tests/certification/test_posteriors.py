import math

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import SVI, Trace_ELBO, autoguide
from scipy import stats

import pbverify as pv

LOC, PRIOR = np.array([5.0, 0, 0]), dist.Normal(0.0, 3.0)
#: KL(N(LOC, I/4) ‖ N(0, 9I)).
GAUSSIAN_KL = (25 / 9 + 3 * (1 / 36 - 1 + math.log(36))) / 2


def error(w, X, y):
    return y * (X @ w) <= 0


def error_in_numpy(w, X, y):
    return np.where(np.sign(X @ np.array(w)) == y, 0, 1)


@pytest.fixture
def certify(noisy):
    def run(q, prior=PRIOR, loss=error, **options):
        return pv.certify_posterior(q, prior, *noisy(), loss=loss, **{"draws": 2000, **options})

    return run


@pytest.mark.parametrize("loss", [error, error_in_numpy])
def test_the_bound_is_maurers_at_an_upper_limit_on_the_empirical_risk(certify, noisy, loss):
    certificate = certify(dist.Normal(LOC, 0.5), loss=loss)
    exact = pv.gibbs_risk(pv.posterior("gaussian", LOC, np.eye(3) / 4), *noisy())
    upper = pv.kl_inverse_upper(certificate.empirical_gibbs_risk, math.log(1 / 0.005) / 2000)

    assert certificate.empirical_gibbs_risk == pytest.approx(exact, abs=0.004)
    assert [charge.delta for charge in certificate.ledger] == pytest.approx([0.045, 0.005])
    assert certificate.gibbs_bound == pytest.approx(
        pv.kl_inverse_upper(upper, (GAUSSIAN_KL + math.log(2 * math.sqrt(84) / 0.045)) / 84)
    )
    assert certificate.classifier_bound is None
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize(
    "laws",
    [
        lambda: (dist.Normal(LOC, 0.5).to_event(1), PRIOR.expand([3])),
        lambda: (dist.MultivariateNormal(LOC, np.eye(3) / 4), PRIOR),
        lambda: (dist.LowRankMultivariateNormal(LOC, np.zeros((3, 1)), np.full(3, 0.25)), PRIOR),
        lambda: (dist.LogNormal(LOC, 0.5), dist.LogNormal(0.0, 3.0)),
        lambda: (pv.posterior("gaussian", LOC, np.eye(3) / 4), dist.MultivariateNormal(0.0, 9 * np.eye(3))),
    ],
)
def test_the_kl_is_exact_however_a_gaussian_is_written(certify, laws):
    assert certify(*laws()).kl_terms == {"exact": pytest.approx(GAUSSIAN_KL, rel=1e-12)}


def test_without_a_formula_the_kl_is_bounded_and_the_ledger_pays(certify):
    certificate = certify(dist.Laplace(LOC, 0.5), dist.StudentT(3.0, 0.0, 3.0))
    truth = sum(
        -stats.laplace(at, 0.5).expect(stats.t(3, 0, 3).logpdf) - stats.laplace(at, 0.5).entropy()
        for at in LOC
    )
    assert truth < certificate.kl < truth + 4
    assert [charge.delta for charge in certificate.ledger] == pytest.approx([0.04, 0.005, 0.005])

    trimmed = 1 - 0.005 ** (1 / 2000)
    upper = pv.kl_inverse_upper(certificate.empirical_gibbs_risk, math.log(200) / 2000) / (1 - trimmed)
    nats = certificate.kl - math.log(1 - trimmed) + math.log(2 * math.sqrt(84) / 0.04)
    assert certificate.gibbs_bound == pytest.approx(pv.kl_inverse_upper(upper, nats / 84) + trimmed)


@pytest.mark.parametrize("kind", [autoguide.AutoNormal, autoguide.AutoDiagonalNormal])
def test_an_svi_guide_is_a_posterior(certify, kind):
    def model():
        numpyro.sample("w", PRIOR.expand([3]).to_event(1))

    guide = kind(model, init_loc_fn=numpyro.infer.init_to_value(values={"w": LOC}), init_scale=0.5)
    svi = SVI(model, guide, numpyro.optim.Adam(0.1), Trace_ELBO())
    params = svi.get_params(svi.init(jax.random.key(0)))
    loss = (lambda w, X, y: error(w["w"], X, y)) if kind is autoguide.AutoNormal else error
    assert certify(guide, loss=loss, params=params).kl == pytest.approx(GAUSSIAN_KL, rel=1e-6)


def test_a_loss_has_its_own_range_and_copies_count_once(certify, noisy):
    q, (X, y) = dist.Normal(LOC, 0.5), noisy()
    unit, wide = certify(q), certify(q, loss=lambda *given: 4 * error(*given) - 1, loss_range=(-1, 3))
    assert wide.gibbs_bound == pytest.approx(4 * unit.gibbs_bound - 1)
    assert (
        pv.certify_posterior(q, PRIOR, np.tile(X, (3, 1)), np.tile(y, 3), loss=error, draws=2000).bound_rows
        == 84
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda: {"q": dist.Delta(LOC).to_event(1)}, "Delta.*certify_fitted"),
        (lambda: {"prior": dist.ImproperUniform(dist.constraints.real, (), (3,))}, "no normalised density"),
        (lambda: {"prior": dist.Uniform(0.0, 9.0)}, "prior rules out"),
        (lambda: {"prior": dist.Poisson(2.0)}, "cannot be compared"),
        (lambda: {"prior": PRIOR.expand([4])}, r"shape \(3,\), but the prior of shape \(4,\)"),
        (lambda: {"prior": {"w": PRIOR}}, "the same sites"),
        (lambda: {"q": LOC}, "NumPyro distribution"),
        (lambda: {"loss": lambda *given: error(*given).mean()}, "Do not take its mean"),
        (lambda: {"loss": lambda w, X, y: abs(X @ w)}, "outside the range"),
        (lambda: {"loss": lambda w, X, y: y * np.nan}, "A loss of nan"),
        (lambda: {"draws": 0}, "positive integer"),
    ],
)
def test_what_has_no_valid_bound_is_refused(certify, options, message):
    with pytest.raises(pv.InputError, match=message):
        certify(**{"q": dist.Normal(LOC, 0.5), **options()})
