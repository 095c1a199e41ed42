"""The user's options for a certificate, validated before any data is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real

from pbverify.certification.linear.features import FEATURES
from pbverify.certification.losses import ZERO_ONE, BoundedLoss
from pbverify.errors import InputError

#: Below this, δ's shares would underflow.
_SMALLEST_DELTA = 1e-300


@dataclass(frozen=True)
class CertificateOptions:
    """All that the user chooses besides the data and the method."""

    delta: float = 0.05
    features: str | None = None
    family: str = "gaussian"
    shape: float | None = None
    seed: int = 0
    loss: BoundedLoss = ZERO_ONE
    per_class: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.delta, Real) and _SMALLEST_DELTA <= self.delta < 1):
            raise InputError(f"delta must lie strictly between 0 and 1, not {self.delta!r}.")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"The seed must be an integer, 0 or more, not {self.seed!r}.")
        if self.features is not None:
            require_known("feature map", self.features, FEATURES)
        if self.per_class and self.loss != ZERO_ONE:
            raise InputError("`per_class=` bounds error rates, so it cannot be combined with `loss=`.")
        if (self.family, self.shape) != ("gaussian", None):
            from pbverify.certification.linear.standard_law import standard_law  # It imports JAX.

            standard_law(self.family, 1, self.shape)

    @property
    def describe_a_posterior(self) -> bool:
        return (self.features, self.family, self.shape) != (None, "gaussian", None)


def require_known(what: str, name: object, known: Iterable[str]) -> None:
    if name not in list(known):
        raise InputError(f"Unknown {what} {name!r}. Choose from {', '.join(known)}.")
