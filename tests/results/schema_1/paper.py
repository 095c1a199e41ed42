"""A false claim of each kind, and some true ones."""

import numpy as np

import pbverify as pv


@pv.inequality(q=pv.reals(0, 1), p=pv.reals(0, 1), cite="Lemma 1")
def pinsker_misprinted(q, p):
    r"""$3(q - p)^2 \le \mathrm{kl}(q \| p)$.

    Erratum (slip of the pen): The constant is $2$.
    """
    return 3 * (q - p) ** 2, pv.binary_kl(q, p)


@pv.inequality(q=pv.reals(0, 1), p=pv.reals(0, 1), corrects=pinsker_misprinted)
def pinsker(q, p):
    r"""$2(q - p)^2 \le \mathrm{kl}(q \| p)$."""
    return 2 * (q - p) ** 2, pv.binary_kl(q, p)


@pv.identity(n=pv.integers(1, 3), a=pv.covariances("n"), x=pv.vectors("n"))
def quadratic_form(a, x):
    r"""$x'Ax = \|x\|^2 \operatorname{tr} A$."""
    return x @ a @ x, x @ x * np.trace(a)


@pv.bound(source=pv.loss_sources(1), m=pv.integers(1, 30), delta=pv.reals(1e-3, 0.2, log=True))
def hoeffding_halved(sample, source, m, delta):
    """Hoeffding's bound with half its radius. Its witness is an exact sum."""
    return source.centre[0] - sample.centre[:, 0], np.sqrt(np.log(1 / delta) / (8 * m))


@pv.bound(source=pv.named_source("sphere:n=3"), m=pv.choices(20, 50), delta=0.05)
def centre_within_its_mean(sample, m):
    r"""$\|v_s\| \le 1/\sqrt{m}$. Its witness is sampled."""
    return np.linalg.norm(sample.centre, axis=1), 1 / np.sqrt(m)


@pv.bound(source=pv.named_source("sphere:n=3"), m=pv.choices(20, 50), delta=0.05)
def centre_by_markov(sample, m, delta):
    r"""$\|v_s\| \le 1/\sqrt{m \delta}$."""
    return np.linalg.norm(sample.centre, axis=1), 1 / np.sqrt(m * delta)


@pv.expectation(posterior=pv.posteriors("gaussian", 2), x=pv.vectors(2), range=(-1, 1))
def characteristic_function(w, posterior, x):
    """The Gaussian's characteristic function, without the half in its exponent."""
    return np.cos(w @ x), np.cos(posterior.loc @ x) * np.exp(-x @ posterior.scatter @ x)


@pv.expectation(
    rate=pv.choices(0.5, 2), sampler=lambda rng, draws, rate: rng.poisson(rate, draws), range=(0, 1)
)
def no_arrival(w, rate):
    r"""$P(N = 0) = e^{-\lambda}$."""
    return w == 0, np.exp(-rate)
