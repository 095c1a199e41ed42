"""True claims that a careless test refutes: failing with probability exactly δ, extreme margins, heavy tails."""

import numpy as np
from scipy import special

import pbverify as pv

COIN = pv.named_source("bernoulli:p=0.5")


@pv.bound(
    source=COIN,
    m=pv.choices(1, 7, 20),
    delta=pv.choices(2.0**-1, 2.0**-7, 2.0**-20),
    given=lambda m, delta: delta == 2.0**-m,
)
def exact_delta_summed(sample):
    return sample.centre[:, 0], 0.999


@pv.costly(4)
@pv.bound(source=pv.named_source("uniform"), m=3, delta=pv.choices(0.3, 0.01))
def exact_delta_sampled(sample, m, delta):
    return sample.atoms[:, :, 0].max(axis=1), (1 - delta) ** (1 / m)


@pv.costly(4)
@pv.bound(source=COIN, m=1, delta=0.05)
def exact_delta_randomised(sample, rng, delta):
    return rng.random(len(sample)), 1 - delta


@pv.bound(source=pv.named_source("uniform"), m=5, delta=1e-5)
def exact_delta_rare(sample, m, delta):
    return sample.atoms[:, :, 0].sum(axis=1), m - (delta * special.factorial(m)) ** (1 / m)


def scalar(family, shape=None):
    return pv.posterior(family, [0.0], [[1.0]], shape)


@pv.costly(2)
@pv.expectation(posterior=scalar("gaussian"), margin=pv.choices(3.0, 4.2, 9.0), range=(-1, 1))
def sign_at_extreme_margins(w, margin):
    return np.sign(w[:, 0] + margin), special.erf(margin / np.sqrt(2))


@pv.costly(2)
@pv.expectation(
    posterior=pv.choices(scalar("student_t", 2.5), scalar("student_t", 1.2)),
    margin=pv.choices(-100.0, -10.0, 0.0),
)
def heavy_tailed_relu(w, posterior, margin):
    return np.maximum(w[:, 0] + margin, 0), pv.relu_moments(
        pv.posterior("student_t", [margin], [[1.0]], posterior.shape_parameter), [1.0]
    )[0]


@pv.costly(2)
@pv.expectation(posterior=scalar("gaussian"), scale=pv.choices(1.5, 2.5, 5.0))
def lognormal_mean(w, scale):
    return np.exp(scale * w[:, 0]), np.exp(scale**2 / 2)


@pv.costly(2)
@pv.expectation(posterior=scalar("gaussian"), margin=pv.choices(3.85, 4.5))
def rare_loss_behind_small_noise(w, margin):
    hinge = np.exp(-(margin**2) / 2) / np.sqrt(2 * np.pi) - margin * special.ndtr(-margin)
    return 1e-6 * w[:, 0] + np.maximum(w[:, 0] - margin, 0), hinge


@pv.bound(source=pv.named_source("gambler"), m=60, delta=special.bdtrc(50, 60, 0.5))
def exact_delta_tilted(sample):
    return sample.rows.sum(axis=(1, 2)), 41
