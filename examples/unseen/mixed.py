"""Twelve true claims, each with a false twin. They are model-labelled, and the engine was not tuned on them."""

import numpy as np

import pbverify as pv

ANGLE = {"x": pv.reals(0.001, 1.5)}
LAWS = {"n": pv.integers(2, 6), "p": pv.simplex("n"), "q": pv.simplex("n")}
MATRICES = {"a": pv.vectors(9), "b": pv.vectors(9)}
DATA = {"n": pv.integers(2, 12), "x": pv.vectors("n")}
POSITIVE = {"x": pv.reals(0, 100)}
LEVELS = {"m": pv.integers(1, 1000), "delta": pv.reals(1e-9, 0.5, log=True)}
VECTORS = {"n": pv.integers(1, 4), "source": pv.sources("n"), **LEVELS}
POSTERIORS = {
    "n": pv.integers(1, 4),
    "source": pv.loss_sources("n"),
    "prior": pv.simplex("n"),
    "q": pv.every(pv.simplex("n")),
    **LEVELS,
}
GAME = {"source": pv.martingales(), "m": pv.integers(1, 100), "delta": pv.reals(0.01, 0.95)}
ROWS = {"source": pv.loss_sources(1), "m": pv.integers(2, 10), "range": (-1, 2)}
SCALED = {"scale": pv.reals(0.1, 10), "sampler": lambda rng, draws, scale: rng.normal(0, scale, draws)}
PAIRS = {"rho": pv.reals(-1, 0.9), "sampler": lambda rng, draws: rng.normal(size=(draws, 2))}


@pv.inequality(**ANGLE)
def cusa_huygens(x):
    return np.sin(x) / x, (2 + np.cos(x)) / 3


@pv.inequality(**ANGLE, expect="refuted")
def cusa_huygens_twin(x):
    return np.sin(x) / x, (1.99 + np.cos(x)) / 2.99


def variation_and_affinity(p, q):
    return np.abs(p - q).sum() / 2, np.sqrt(p * q).sum()


@pv.inequality(**LAWS)
def le_cam(p, q):
    variation, affinity = variation_and_affinity(p, q)
    return variation**2 + affinity**2, 1


@pv.inequality(**LAWS, expect="refuted")
def le_cam_twin(p, q):
    variation, affinity = variation_and_affinity(p, q)
    return variation**1.99 + affinity**2, 1


def commutator(a, b):
    a, b = a.reshape(3, 3), b.reshape(3, 3)
    return ((a @ b - b @ a) ** 2).sum()


@pv.inequality(**MATRICES)
def boettcher_wenzel(a, b):
    return commutator(a, b), 2 * (a @ a) * (b @ b)


@pv.inequality(**MATRICES, expect="refuted")
def boettcher_wenzel_twin(a, b):
    return commutator(a, b), 1.98 * (a @ a) * (b @ b)


@pv.inequality(**DATA)
def samuelson(n, x):
    return (x.max() - x.mean()) ** 2, (n - 1) * x.var()


@pv.inequality(**DATA, expect="refuted")
def samuelson_twin(n, x):
    return (x.max() - x.mean()) ** 2, (n - 1 - (n > 8) / 20) * x.var()


@pv.inequality(**POSITIVE)
def topsoe(x):
    return np.log(1 + x), x * (6 + x) / (6 + 4 * x)


@pv.inequality(**POSITIVE, expect="refuted")
def topsoe_twin(x):
    return np.log(1 + x), x * (6 + 0.99 * x) / (6 + 4 * x)


@pv.bound(**VECTORS)
def vector_chebyshev(sample, source, m, delta):
    return sample.centre_gap, np.sqrt(np.trace(source.covariance) / (m * delta))


@pv.bound(**VECTORS, expect="refuted")
def vector_chebyshev_twin(sample, source, m, delta):
    return sample.centre_gap, 0.97 * np.sqrt(np.trace(source.covariance) / (m * delta))


@pv.bound(source=pv.loss_sources(2), **LEVELS)
def paired_difference(sample, source, m, delta):
    return (sample.centre - source.centre) @ [1, -1], np.sqrt(2 * np.log(1 / delta) / m)


@pv.bound(source=pv.loss_sources(2), **LEVELS, expect="refuted")
def paired_difference_twin(sample, source, m, delta):
    return (sample.centre - source.centre) @ [1, -1], np.sqrt(1.6 * np.log(1 / delta) / m)


@pv.bound(**POSTERIORS)
def mcallester(sample, source, prior, q, m, delta):
    complexity = pv.kl(q, prior) + np.log(2 * np.sqrt(m) / delta)
    return np.vecdot(q, source.centre - sample.centre), np.sqrt(complexity / (2 * m))


@pv.bound(**POSTERIORS, expect="refuted")
def mcallester_twin(sample, source, prior, q, m, delta):
    complexity = pv.kl(q, prior) + np.log(2 * np.sqrt(m) / delta)
    return np.vecdot(q, source.centre - sample.centre), np.sqrt(complexity / (3 * m))


@pv.bound(**GAME)
def kolmogorov(sample, m, delta):
    return abs(sample.rows[..., 0].cumsum(axis=1)), np.sqrt(m / delta)


@pv.bound(**GAME, expect="refuted")
def kolmogorov_twin(sample, m, delta):
    return abs(sample.rows[..., 0].cumsum(axis=1)), 0.9 * np.sqrt(m / delta)


def record_and_reach(sample, source, m):
    spread = np.sqrt(source.covariance[0, 0])
    return sample.atoms[..., 0].max(axis=1) - source.centre[0], spread * (m - 1) / np.sqrt(2 * m - 1)


@pv.on_average(**ROWS)
def hartley_david(sample, source, m):
    return record_and_reach(sample, source, m)


@pv.on_average(**ROWS, expect="refuted")
def hartley_david_twin(sample, source, m):
    record, reach = record_and_reach(sample, source, m)
    return record, 0.96 * reach


@pv.expectation(**SCALED)
def third_absolute_moment(w, scale):
    return abs(w) ** 3, 2 * np.sqrt(2 / np.pi) * scale**3


@pv.expectation(**SCALED, expect="refuted")
def third_absolute_moment_twin(w, scale):
    return abs(w) ** 3, 1.63 * scale**3


def larger_of_two(w, rho):
    return np.maximum(w[:, 0], rho * w[:, 0] + np.sqrt(1 - rho**2) * w[:, 1])


@pv.expectation(**PAIRS)
def clark(w, rho):
    return larger_of_two(w, rho), np.sqrt((1 - rho) / np.pi)


@pv.expectation(**PAIRS, expect="refuted")
def clark_twin(w, rho):
    return larger_of_two(w, rho), np.sqrt((1 - rho) / 3.05)
