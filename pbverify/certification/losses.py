"""The loss whose mean is certified, and the range that it must keep to."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pbverify.errors import InputError

#: A loss computed in single precision may pass the ends of its range by this share of it.
_ROUNDING = 1e-6


class BoundedLoss(NamedTuple):
    name: str
    function: Callable[..., Any]
    low: float = 0.0
    high: float = 1.0

    def on_unit_scale(self, values: Any, shape: tuple[int, ...]) -> np.ndarray:
        """The losses that `function` gave, checked, and with their range mapped to [0, 1]."""
        try:
            losses = np.asarray(values, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The loss must give numbers: {error}.") from error
        if losses.shape not in (shape, (*shape, 1)):
            raise InputError(
                f"The loss must give one number for each of {shape[-1]:,} rows, not the shape "
                f"{losses.shape[len(shape) - 1 :]}. Do not take its mean."
            )
        shares = (losses.reshape(shape) - self.low) / (self.high - self.low)
        outside = ~(np.abs(shares - 0.5) <= 0.5 + _ROUNDING)  # NaN is outside too.
        if outside.any():
            cap = f"use the loss 'capped_{self.name}'" if f"capped_{self.name}" in LOSSES else "clip the loss"
            raise InputError(
                f"A loss of {losses.flat[outside.argmax()]:g} is outside the range [{self.low:g}, {self.high:g}]. "
                f"Give `loss_range=` limits that no row can pass, or {cap}."
            )
        return np.clip(shares, 0, 1)

    def in_own_units(self, share: float) -> float:
        return min(self.low + float(share) * (self.high - self.low), self.high)


def _zero_one(y: np.ndarray, answers: np.ndarray) -> np.ndarray:
    return (y != answers).reshape(len(y), -1).any(axis=1)


ZERO_ONE = BoundedLoss("zero_one", _zero_one)
#: The losses of a quantity, from the error and the top of the range.
LOSSES: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "absolute": lambda error, _: np.abs(error),
    "squared": lambda error, _: error**2,
    "capped_absolute": lambda error, cap: np.minimum(np.abs(error), cap),
    "capped_squared": lambda error, cap: np.minimum(error**2, cap),
}


def find_loss(loss: Any, loss_range: Any) -> BoundedLoss:
    """From the arguments `loss` and `loss_range`. A function's range is [0, 1] unless another is given."""
    low, high = _checked_range(loss_range)
    if loss is None or (isinstance(loss, str) and loss == ZERO_ONE.name):
        if (low, high) != (0, 1):
            raise InputError("`loss_range=` needs a `loss=`: an error rate always lies in [0, 1].")
        return ZERO_ONE
    if callable(loss):
        return BoundedLoss("custom", loss, low, high)
    if not (isinstance(loss, str) and loss in LOSSES):
        raise InputError(
            f"Unknown loss {loss!r}. Choose from zero_one, {', '.join(LOSSES)}, or give a function."
        )
    if loss_range is None:
        raise InputError(f"The {loss} loss has no upper limit of its own. Give one in `loss_range=`.")
    return BoundedLoss(loss, lambda y, answers: LOSSES[loss](answers.astype(float) - y, high), low, high)


def _checked_range(loss_range: Any) -> tuple[float, float]:
    try:
        low, high = (0.0, 1.0) if loss_range is None else map(float, loss_range)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise InputError(f"`loss_range=` must be two finite numbers, the lower first, not {loss_range!r}.")
    return low, high
