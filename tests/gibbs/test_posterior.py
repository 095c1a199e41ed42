"""The samplers against laws known in closed form. Compiling costs seconds, so tests share programs."""

from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.gibbs import chains
from pbverify.gibbs.losses import LOSSES, Loss
from pbverify.gibbs.target import Target
from pbverify.sampling.diagnostics import diagnose

#: Estimates may miss by this many of their own standard errors.
ERRORS = 4.5
N = 4
PRIOR = pv.posterior("gaussian", np.linspace(-1, 1, N), 0.5 + np.diag([1.0, 2.0, 0.5, 3.0]))
#: Uniform on [0.1 − 0.3, 0.1 + 0.3]: most Gaussian steps from its centre leave its support.
BOX = pv.posterior(
    pv.generator_family(
        lambda u: (jax.numpy if isinstance(u, jax.Array) else np).where(u < 0.09, 0, -np.inf)
    ),
    [0.1],
    [[1.0]],
)

traces = []


def counted(loss):
    def function(xp, margins):
        if xp is not np:
            traces.append(margins.dtype)
        return loss.function(xp, margins)

    return Loss(function, loss.smooth)


SQUARED, ZERO_ONE = counted(LOSSES["squared"]), counted(LOSSES["zero_one"])


def data(m=12, n=N, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((m, n))
    return X, np.sign(X[:, 0] + rng.standard_normal(m))


def conjugate(prior, X, y, inverse_temperature):
    """The posterior and ln Z under the squared loss, which is a Gaussian likelihood up to a constant."""
    noise = len(y) / (2 * inverse_temperature)
    covariance = np.linalg.inv(np.linalg.inv(prior.scatter) + X.T @ X / noise)
    loc = covariance @ (np.linalg.solve(prior.scatter, prior.loc) + X.T @ y / noise)
    evidence = stats.multivariate_normal(X @ prior.loc, X @ prior.scatter @ X.T + noise * np.eye(len(y)))
    return pv.posterior("gaussian", loc, covariance), evidence.logpdf(y) + len(y) / 2 * np.log(
        2 * np.pi * noise
    )


def on_the_line(inverse_temperature=4.0, **options):
    """Three rows want w > 0 and one wants w < 0."""
    return pv.gibbs_posterior(
        BOX, np.ones((4, 1)), [1, 1, 1, -1], inverse_temperature, loss=ZERO_ONE, **options
    )


def assert_mean(values, exact):
    assert values.mean() == pytest.approx(exact, abs=ERRORS * diagnose(values).mcse)


@pytest.mark.parametrize(("inverse_temperature", "scale"), [(10, 1), (2000, 1), (10, 1e-6), (10, 1e6)])
def test_nuts_finds_the_conjugate_posterior(inverse_temperature, scale):
    X, y = data()
    X, prior = X / scale, pv.posterior("gaussian", scale * PRIOR.loc, scale**2 * PRIOR.scatter)
    exact, log_partition = conjugate(prior, X, y, inverse_temperature)
    found = pv.gibbs_posterior(prior, X, y, inverse_temperature, loss=SQUARED)

    assert found.converged
    for values, mean, variance in zip(found.chains.draws.T, exact.loc, exact.variance, strict=True):
        assert_mean(values.T, mean)
        assert_mean((values.T - mean) ** 2, variance)
    assert found.log_partition.value == pytest.approx(log_partition, abs=ERRORS * found.log_partition.error)
    assert found.kl == pytest.approx(pv.kl_divergence(exact, prior), abs=ERRORS * found.kl.error)
    assert found.log_partition.error < 0.02
    assert found.kl.error < 0.1


def test_the_ensemble_finds_a_step_posterior_on_a_bounded_prior():
    found = on_the_line()
    masses = np.array([2 / 3 * np.exp(-1), 1 / 3 * np.exp(-3)])
    shares = masses / masses.sum()

    assert found.converged
    assert ((found.chains.draws > -0.2) & (found.chains.draws < 0.4)).all()
    assert_mean(found.chains.draws[..., 0], shares @ [0.2, -0.1])
    assert_mean(found.risks, shares @ [0.25, 0.75])
    assert found.kl == pytest.approx(stats.entropy(shares, [2, 1]), abs=ERRORS * found.kl.error)


def test_the_stated_errors_are_the_real_ones():
    X, y = data()
    exact, log_partition = conjugate(PRIOR, X, y, 10)
    runs = [pv.gibbs_posterior(PRIOR, X, y, 10, loss=SQUARED, chains=2, draws=300, seed=s) for s in range(30)]
    kl_scores = [(run.kl - pv.kl_divergence(exact, PRIOR)) / run.kl.error for run in runs]
    partition_scores = [(run.log_partition.value - log_partition) / run.log_partition.error for run in runs]
    for scores in kl_scores, partition_scores:
        assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_at_infinite_temperature_the_posterior_is_the_prior():
    found = pv.gibbs_posterior(PRIOR, *data(), 0, loss=SQUARED)
    assert 0 <= found.kl < ERRORS * found.kl.error
    assert found.kl.route == "log_partition"


def test_both_estimators_come_from_the_chains_in_double_precision():
    before = jax.config.jax_enable_x64
    found = pv.gibbs_posterior(PRIOR, *data(), 10, loss=SQUARED, chains=3, draws=50, thinning=1)
    draws = found.chains.draws

    assert jax.config.jax_enable_x64 == before
    assert type(draws) is np.ndarray
    assert draws.shape == (3, 50, N)
    assert set(traces) == {np.dtype(float)}
    np.testing.assert_allclose(found.mean, draws.mean(axis=(0, 1)))
    assert (draws == found.draw(seed=1)).all(axis=-1).any()
    assert len({tuple(found.draw(seed)) for seed in range(10)}) > 5
    assert pv.to_arviz(found.chains).posterior["w"].shape == draws.shape


def test_new_data_temperatures_priors_and_lengths_compile_nothing():
    pv.gibbs_posterior(PRIOR, *data(), 10, loss=SQUARED, draws=10)
    on_the_line(draws=10)
    count = len(traces)
    other = pv.posterior("gaussian", np.ones(N), np.eye(N))
    pv.gibbs_posterior(other, *data(m=15, seed=1), 3.5, loss=SQUARED, chains=1, draws=1500, seed=7)
    pv.gibbs_posterior(BOX, *data(m=9, n=1), 7, loss=ZERO_ONE, draws=20, warmup=3, thinning=2)
    assert len(traces) == count

    pv.gibbs_posterior(BOX, *data(m=17, n=1), 7, loss=ZERO_ONE, draws=4)
    assert len(traces) > count


def test_a_seed_fixes_the_draws_on_any_thread_and_however_the_calls_are_cut(monkeypatch):
    def draws(seed):
        return on_the_line(draws=40, warmup=10, seed=seed).chains.draws

    alone = [draws(seed) for seed in range(3)]
    advance = chains._advance
    monkeypatch.setattr(chains, "_advance", lambda *given: advance(*given[:3], min(given[3], 7), *given[4:]))
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(draws, range(3))), alone)
    assert not np.array_equal(alone[0], alone[1])


def test_a_compiled_call_does_less_on_more_rows(monkeypatch):
    advance, counts = chains._advance, []

    def watched(*arguments):
        returned = advance(*arguments)
        counts.append(int(returned[1]))
        return returned

    monkeypatch.setattr(chains, "_advance", watched)
    pv.gibbs_posterior(BOX, *data(m=2**16, n=1), 5, loss=ZERO_ONE, draws=30, warmup=0, thinning=1)
    assert sum(counts) == 30
    assert max(counts) <= 10


def test_weights_stand_for_repeated_rows():
    weighted = pv.gibbs_posterior(BOX, [[1], [1]], [1, -1], 4, loss=ZERO_ONE, weights=[6, 2], draws=30)
    np.testing.assert_allclose(weighted.chains.draws, on_the_line(draws=30).chains.draws)


def test_short_or_single_chains_have_not_converged():
    assert not on_the_line(draws=20).converged
    assert not pv.gibbs_posterior(PRIOR, *data(), 10, loss=SQUARED, chains=1, draws=2000).converged


def test_divergences_are_counted():
    # Trajectories run into the walls of the prior's support.
    found = pv.gibbs_posterior(BOX, [[1.0]], [1], 1, loss=SQUARED, chains=2, draws=100)
    assert found.chains.divergences > 0
    assert not found.converged


def test_chains_that_never_moved_give_no_kl():
    found = on_the_line(draws=4)
    stuck = pv.GibbsPosterior(pv.Chains(np.zeros((8, 500, 1))), found.target, np.zeros((8, 500, 1)), 0)
    assert not stuck.converged
    with pytest.raises(pv.InputError, match="too few points"):
        _ = stuck.kl


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("logistic", [1000, np.log(2), np.log1p(np.exp(-2))]),
        ("sigmoid", [1, 0.5, 1 / (1 + np.exp(2))]),
        ("squared", [1001**2, 1, 1]),
        ("zero_one", [1, 0.5, 0]),
    ],
)
def test_losses(name, expected):
    margins = np.array([-1000.0, 0.0, 2.0])
    np.testing.assert_allclose(LOSSES[name].function(np, margins), expected)
    np.testing.assert_allclose(LOSSES[name].function(jax.numpy, margins), expected, rtol=1e-6)


def test_the_risk_of_many_draws_is_that_of_each():
    rows, w = data(m=3000)[0], np.random.default_rng(1).standard_normal((2, 150, N))
    target = Target(PRIOR, rows, np.full(3000, 1 / 3000), 1.0, LOSSES["zero_one"])
    np.testing.assert_allclose(target.risk(w), (w @ rows.T < 0).mean(axis=-1))
    assert target.risk(w[0, 0]) == pytest.approx(target.risk(w)[0, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prior": "gaussian"}, "prior must come from"),
        ({"X": np.ones((12, 3))}, "dimension 4, but X has 3 columns"),
        ({"X": np.full((12, N), np.nan)}, "NaN"),
        ({"y": np.zeros(12)}, "Labels must be"),
        ({"inverse_temperature": -1}, "inverse_temperature"),
        ({"inverse_temperature": np.nan}, "inverse_temperature"),
        ({"inverse_temperature": "hot"}, "inverse_temperature"),
        ({"loss": "hinge"}, "Choose from logistic"),
        ({"loss": Loss(lambda xp, margins: np.exp(-margins), smooth=True)}, "jax.numpy"),
        ({"weights": np.zeros(12)}, "not all 0"),
        ({"weights": [1, 2]}, "12 numbers"),
        ({"chains": 0}, "chains must be"),
        ({"chains": 4, "loss": "zero_one"}, "at least 10"),
        ({"chains": 11, "loss": "zero_one"}, "even"),
        ({"draws": 10.5}, "draws must be"),
        ({"warmup": -1}, "warmup must be"),
        ({"thinning": 0}, "thinning must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments_are_named(change, message):
    X, y = data()
    with pytest.raises(pv.InputError, match=message):
        pv.gibbs_posterior(**{"prior": PRIOR, "X": X, "y": y, "inverse_temperature": 1.0} | change)
