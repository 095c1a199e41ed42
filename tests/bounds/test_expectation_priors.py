import jax
import numpy as np
import pytest

import pbverify as pv
from pbverify.bounds.repairs import theorem_b

ATOMS, COUNTS = np.array([[1.0, 0.0], [0.6, 0.8], [-0.8, 0.6]]), np.array([5000, 4000, 1000])
ROWS, M, DELTA = np.repeat(ATOMS, COUNTS, axis=0), 10_000, 0.05
LOC, COVARIANCE = np.array([3.0, 1.0]), np.array([[0.3, 0.1], [0.1, 0.4]])
BOTH = [pv.bounds.theorem_5, pv.bounds.theorem_5_relative]


def test_theorem_5_is_theorem_a_as_the_manual_states_it():
    scales, ridge = np.array([1.0, 4.0, 16.0]), 0.5
    alpha, beta = 2 * (2 + np.sqrt(2 * np.log(6 / DELTA))) / 100, (2 + np.sqrt(2 * np.log(3 / DELTA))) / 100
    spectrum = np.linalg.eigvalsh(np.cov(ROWS.T, bias=True))
    reach = min(np.linalg.norm(LOC - eta * ROWS.mean(axis=0)) + eta * beta for eta in scales)
    twice = (spectrum[-1] + alpha + ridge) * (reach**2 + np.trace(COVARIANCE)) - 2
    twice -= np.log(np.maximum(spectrum - alpha, 0) + ridge).sum() + np.log(np.linalg.det(COVARIANCE))
    expected = pv.kl_inverse_upper(0.1, (twice / 2 + np.log(6 * 3 * 100 / DELTA)) / M)
    found = pv.bounds.theorem_5(0.1, LOC, COVARIANCE, ROWS, DELTA, scales=scales, ridge=ridge)
    assert expected < found < expected * (1 + 1e-8)


@pytest.mark.parametrize("variant", ["v", "w"])
def test_the_relative_form_takes_the_best_prior_and_pays_for_all(variant):
    gammas, scales = [0.0, 4.0, 1e6], [2.0, 10.0]
    options = {"gammas": 3, "scales": 2, "variant": variant}
    priors = [theorem_b(ATOMS, COUNTS / M, M, np.log(DELTA), gamma=gamma, **options) for gamma in gammas[:2]]
    least = min(prior.kl(LOC, COVARIANCE, scale) for prior in priors for scale in scales)
    expected = pv.kl_inverse_upper(0.1, (least + np.log(4 * 3 * 2 * 100 / DELTA)) / M)
    given = 0.1, LOC, COVARIANCE, ROWS, DELTA
    found = pv.bounds.theorem_5_relative(*given, gammas=gammas, scales=scales, variant=variant)
    assert expected < found < expected * (1 + 1e-8)
    assert pv.bounds.theorem_5_relative(*given, gammas=1e6) == 1


@pytest.mark.parametrize("bound", BOTH)
def test_counts_batches_and_gradients(bound):
    def objective(loc, covariance):
        return bound(0.1, loc, covariance, ATOMS, DELTA, scales=[1, 8], counts=COUNTS)

    value = objective(LOC, COVARIANCE)
    assert value == pytest.approx(bound(0.1, LOC, COVARIANCE, ROWS, DELTA, scales=[1, 8]))
    batch = bound([[0.1], [0.2]], LOC, COVARIANCE, ATOMS, DELTA, scales=[1, 8], counts=[COUNTS[::-1], COUNTS])
    assert batch.shape == (2, 2)
    assert batch[0, 1] == pytest.approx(value)

    traced, step = jax.jit(jax.value_and_grad(objective)), 1e-5 * np.eye(2)
    single, slopes = traced(LOC.copy(), COVARIANCE.copy())
    assert value <= single < value * 1.001
    differences = (objective(LOC + step, COVARIANCE) - objective(LOC - step, COVARIANCE)) / 2e-5
    np.testing.assert_allclose(slopes, differences, rtol=2e-3)
    assert np.isnan(traced(LOC.copy(), -COVARIANCE)[0])


@pytest.mark.parametrize("bound", BOTH)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": 1.1 * ATOMS}, "longer than 1"),
        ({"rows": ATOMS[0]}, "rows must have shape"),
        ({"loc": np.ones(3)}, "dimension 2"),
        ({"covariance": -COVARIANCE}, "positive definite"),
        ({"covariance": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"delta": [0.1, 0.2]}, "one number"),
        ({"scales": []}, "at least one"),
        ({"scales": -1}, "scales must"),
        ({"risk": [0.1, 0.2], "loc": np.ones((3, 2))}, "broadcast"),
    ],
)
def test_bad_arguments_are_named(bound, change, message):
    with pytest.raises(pv.InputError, match=message):
        bound(**{"risk": 0.1, "loc": LOC, "covariance": COVARIANCE, "rows": ATOMS, "delta": DELTA} | change)
