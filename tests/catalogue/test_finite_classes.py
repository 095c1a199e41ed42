import math

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import softmax

from pbverify.catalogue.gibbs.finite_classes import gibbs_law, kl, log_partition, oracle_bound
from pbverify.catalogue.gibbs.oracle import support_surprise

PRIOR, RISKS = np.array([0.5, 0.3, 0.2]), np.array([0.30, 0.22, 0.25])


def test_the_gibbs_law_and_its_divergence():
    weights = PRIOR * np.exp(-20 * RISKS)
    law = gibbs_law(np.log(PRIOR), -20 * RISKS)
    np.testing.assert_allclose(np.exp(law), weights / weights.sum())
    assert log_partition(np.log(PRIOR), -20 * RISKS) == pytest.approx(math.log(weights.sum()))
    assert kl(law, np.log(PRIOR)) == pytest.approx(stats.entropy(weights, PRIOR))


def test_no_temperature_underflows():
    assert kl(gibbs_law(np.log(PRIOR), -1e9 * RISKS), np.log(PRIOR)) == pytest.approx(-math.log(0.3))


def test_the_oracle_bound_is_the_infimum_that_an_optimiser_finds():
    def right_side(logits):
        rho = softmax(logits)
        return rho @ RISKS + 40 / (4 * 500) + 2 * (stats.entropy(rho, PRIOR) + math.log(2 / 0.05)) / 40

    lowest = optimize.minimize(right_side, np.zeros(3), tol=1e-10).fun
    assert oracle_bound(np.log(PRIOR), RISKS, 40, 500, 0.05) == pytest.approx(lowest, rel=1e-9)


@pytest.mark.parametrize("dimension", [1, 2, 9, 60])
def test_the_sparsity_prior_halves_with_each_size_and_sums_to_one(dimension):
    sizes = np.arange(dimension + 1)
    masses = [math.comb(dimension, size) * math.exp(-support_surprise(size, dimension)) for size in sizes]
    np.testing.assert_allclose(masses, 0.5**sizes / (0.5**sizes).sum())


def test_the_sparsity_prior_keeps_its_digits_in_high_dimension():
    assert support_surprise(5, 10**9) == pytest.approx(math.log(math.comb(10**9, 5) * 2**6), rel=1e-12)
