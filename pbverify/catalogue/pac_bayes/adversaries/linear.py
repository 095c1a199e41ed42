"""The posterior on linear classifiers that does a `KLBound` most harm, for each sample of a batch.

It maximises kl(R_s(Q) ‖ R_d(Q)) less the bound's budget, over the centre and the full covariance of Q. Each
step moves towards the posterior that would be best if the left side were linear. The gradients only steer:
every posterior is judged by its exact risks and by the bound's own `budget`. The search is local, so
it can miss a failure, but never invent one.
"""

import math
from typing import NamedTuple

import numpy as np

from pbverify.bounds.comparators import KL
from pbverify.bounds.pac_bayes import KLBound
from pbverify.errors import InputError
from pbverify.numerics.arrays import Array
from pbverify.numerics.definitions import accurate_to
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.samples import Sample
from pbverify.sampling.sources import Source
from pbverify.theory.marginals import GaussianMarginal, Marginal

NORMAL = GaussianMarginal()

#: Enough to come within 0.01 nats of the optimum on 99 samples in 100.
_STEPS = 20
#: The two starts lie this many of the prior's standard deviations from its centre, and no step is longer.
_STRIDE = 1.5
#: A step changes the posterior's spread by at most this share, before momentum.
_STRETCH = 0.5
#: What a step's length is multiplied by when it gains, and when it loses.
_GROWTH, _RETREAT = 1.25, 0.3
#: On the unluckiest samples the optimum lies along a narrow ridge, which plain steps climb slowly.
_MOMENTUM = 0.6
_TINY = 1e-300


class LinearPosterior(NamedTuple):
    """One posterior for each trial, with both sides of the bound that it was chosen against."""

    loc: np.ndarray
    covariance: np.ndarray
    kl: np.ndarray
    budget: np.ndarray

    @property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        return self.kl, self.budget


def gaussian_risks(sample: Sample, loc: Array, covariance: Array) -> tuple[np.ndarray, np.ndarray]:
    """R_s and R_d of N(`loc`, `covariance`), which may differ from trial to trial."""
    rows, weights = _rows(sample)
    spread = np.sqrt(np.vecdot(rows @ covariance, rows))
    losses = NORMAL.survival(np.matvec(rows, loc) / (spread + _TINY))
    return np.vecdot(weights[0], losses), np.vecdot(weights[1], losses)


@accurate_to(1e-10, absolute=1e-12)
def worst_linear_posterior(
    sample: Sample, bound: KLBound, *, scale: float = 1.0, marginal: Marginal = NORMAL, reshape: bool = True
) -> LinearPosterior:
    """Maximise kl(R_s(Q) ‖ R_d(Q)) − ``bound.budget(loc, covariance, scale)`` over Q.

    Parameters
    ----------
    marginal
        The law of one coordinate of Q's family. Its variance must be finite.
    reshape
        Whether the covariance is free, or stays that of the estimated prior.
    """
    ascent = _Ascent(sample, bound, scale, marginal, reshape)
    best = ascent.start()
    rate, move, stretch = np.ones_like(best.kl), np.zeros_like(best.shift), np.zeros_like(best.factor)
    for _ in range(_STEPS):
        move = _MOMENTUM * move + rate[..., None] * best.shift_step
        stretch = _MOMENTUM * stretch + rate[..., None, None] * best.factor_step
        tried = ascent.position(best.shift + move, best.factor + stretch)
        gained = tried.kl - tried.budget > best.kl - best.budget
        for kept, new in zip(best, tried, strict=True):
            kept[gained] = new[gained]
        move[~gained], stretch[~gained] = 0, 0
        rate = np.where(gained, np.minimum(_GROWTH * rate, 1.5), _RETREAT * rate)
    chosen = (best.kl - best.budget).argmax(axis=0), np.arange(len(sample))
    return LinearPosterior(best.loc[chosen], best.covariance[chosen], best.kl[chosen], best.budget[chosen])


class _Position(NamedTuple):
    """Posteriors by start and trial. Where the estimated prior is standard, Q is shift + factor·e."""

    shift: np.ndarray
    factor: np.ndarray
    shift_step: np.ndarray
    factor_step: np.ndarray
    loc: np.ndarray
    covariance: np.ndarray
    kl: np.ndarray
    budget: np.ndarray


class _Ascent:
    def __init__(self, sample: Sample, bound: KLBound, scale: float, marginal: Marginal, reshape: bool):
        self.bound, self.scale, self.marginal, self.reshape = bound, scale, marginal, reshape
        self.deviation, self.identity = math.sqrt(marginal.variance), np.eye(sample.source.n)
        self.centre, self.unwhiten = scale * bound.centre, np.linalg.inv(bound.precision_root).mT
        rows, self.weights = _rows(sample)
        whitened = rows @ self.unwhiten
        # Scaling a row changes no prediction.
        lengths = _norm(whitened)
        self.rows, self.offsets = whitened / lengths[..., None], np.matvec(rows, self.centre) / lengths

    def start(self) -> _Position:
        """One posterior that the sample flatters, and its mirror image."""
        luck = np.vecmat(self.weights[0] - self.weights[1], self.rows)
        shift = _STRIDE * np.array([luck, -luck]) / _norm(luck)[..., None]
        return self.position(shift, np.tile(self.identity, (*shift.shape[:2], 1, 1)))

    def position(self, shift: np.ndarray, factor: np.ndarray) -> _Position:
        spread = _norm(self.rows @ factor) / self.deviation
        margins = (self.offsets + np.matvec(self.rows, shift)) / spread
        risks = np.vecdot(self.weights[:, None], self.marginal.survival(margins))
        a, b = KL.slopes(*risks)
        # The derivative of m·kl in each row's mean score.
        pull = a[..., None] * self.weights[0] + b[..., None] * self.weights[1]
        pull *= -self.bound.m * self.marginal.density(margins) / spread
        bend = -pull * margins / (2 * spread * self.deviation**2)

        loc, root = self.centre + np.matvec(self.unwhiten, shift), self.unwhiten @ factor
        covariance = root @ root.mT.copy()
        return _Position(
            shift,
            factor,
            self._shift_step(shift, np.vecmat(pull, self.rows)),
            self._factor_step(factor, bend) if self.reshape else np.zeros_like(factor),
            loc,
            covariance,
            KL(*risks),
            self.bound.budget(loc, covariance, self.scale),
        )

    def _shift_step(self, shift: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Towards the u that maximises gradient·u − (‖u‖/√ℓ + ηr)²/2."""
        floor, slope = self.bound.floor, _norm(gradient)
        length = np.maximum(floor * slope - np.sqrt(floor) * self.scale * self.bound.centre_error, 0)
        step = gradient * (length / slope)[..., None] - shift
        return step / np.maximum(_norm(step) / _STRIDE, 1)[..., None]

    def _factor_step(self, factor: np.ndarray, bend: np.ndarray) -> np.ndarray:
        """Towards the precision I − 2G, for G the gradient in the covariance, shrunk by the price ε/2ℓ."""
        gradient = (self.rows.mT * bend[..., None, :]) @ self.rows
        price = self.bound.precision_error / (2 * self.bound.floor)
        shrinkage = np.maximum(1 - price / _frobenius(gradient), 0)
        precision = self.identity - 2 * shrinkage[..., None, None] * gradient
        step = (self.identity - factor.mT @ precision @ factor) / 2
        return factor @ step / np.maximum(_frobenius(step) / _STRETCH, 1)[..., None, None]


def _rows(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The sample's rows and then the source's, (trials, k, n), with their weights in R_s and in R_d."""
    atoms, masses = _support(sample.source)
    rows = np.concatenate([sample.atoms, np.broadcast_to(atoms, (len(sample), *atoms.shape))], axis=1)
    weights = np.zeros((2, *rows.shape[:2]))
    weights[0, :, : -len(atoms)], weights[1, :, -len(atoms) :] = sample.weights, masses
    return rows, weights


def _support(source: Source) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(source, FiniteSource):
        return source.atoms, source.weights
    if getattr(source, "symmetric", False):  # Every classifier has risk ½, as it has on the zero row.
        return np.zeros((1, source.n)), np.ones(1)
    raise InputError(f"The Gibbs risk on {source.name} is not known exactly. Use a finite source.")


def _norm(vectors: np.ndarray) -> np.ndarray:
    """Never 0, so that dividing a zero vector by it gives zero."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors) + _TINY)


def _frobenius(matrices: np.ndarray) -> np.ndarray:
    return _norm(matrices.reshape(*matrices.shape[:-2], -1))
