"""Losses: of a linear classifier, as functions of its margin, or of any model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from pbverify.errors import InputError
from pbverify.numerics.arrays import special


@dataclass(frozen=True)
class Loss:
    """A loss as a function of the margin y·w′x.

    Attributes
    ----------
    function : callable
        ``(xp, margins)``: the loss of each margin; `xp` is NumPy or ``jax.numpy``.
    smooth : bool
        Whether its gradient can guide a sampler.
    """

    function: Callable[[ModuleType, Any], Any]
    smooth: bool


@dataclass(frozen=True)
class ModelLoss:
    """A function ``(w, X, y)`` that gives the loss of each row, or their mean, and whether it is smooth."""

    function: Callable[[Any, Any, Any], Any]
    smooth: bool


LOSSES: Mapping[str, Loss] = {
    "logistic": Loss(lambda xp, margins: xp.logaddexp(0.0, -margins), smooth=True),
    "sigmoid": Loss(lambda xp, margins: special(xp).expit(-margins), smooth=True),
    "squared": Loss(lambda xp, margins: (1 - margins) ** 2, smooth=True),
    # A margin of 0 counts ½, as it does in the Gibbs risk.
    "zero_one": Loss(lambda xp, margins: (1 - xp.sign(margins)) / 2, smooth=False),
}


def find_loss(loss: str | Loss) -> Loss:
    """Return the record of a loss, given by its name or as a record."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str) and loss in LOSSES:
        return LOSSES[loss]
    raise InputError(
        f"Unknown loss {loss!r}. Choose from {', '.join(LOSSES)}, or pass a Loss or a function of (w, X, y)."
    )
