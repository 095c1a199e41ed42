"""A fitted classifier, and the bounds on its risk."""

import math
from html import escape

from pydantic import Field, JsonValue

from pbverify.results.base import Number, Record

Vector = tuple[float, ...]


class Charge(Record):
    """One line of the δ ledger: `delta` is shared equally among `statements` that must all hold."""

    purpose: str
    delta: float
    statements: int = 1


class DataReference(Record):
    """Which rows were certified, and the options that read them. The rows themselves are not saved."""

    #: None for data that came as an array or a DataFrame.
    path: str | None = None
    label: str | int | None = None
    positive: JsonValue = None
    drop: tuple[str | int, ...] = ()
    digest: str = ""


class ColumnEncoding(Record):
    """How one column of the data becomes numbers."""

    name: str
    #: The values of a text column that have an indicator each; None for a numeric column.
    levels: tuple[str, ...] | None = None
    centre: float = 0.0
    scale: float = 1.0
    #: Standard scores are clipped to ±limit.
    limit: float = 1.0
    #: Whether an indicator marks the missing numbers, which are imputed by `centre`.
    marks_missing: bool = False


class FeatureMap(Record):
    """The map from encoded rows to the space in which the classifier is linear."""

    kind: str = "linear"
    #: The RBF kernel's length scale.
    width: float = 1.0
    #: Encoded rows: the kernel's centres for "rbf", and the columns' quantiles for "ranks".
    landmarks: tuple[Vector, ...] = ()


class Model(Record):
    """All that is needed to predict, with the deterministic classifier or with the randomised one."""

    columns: tuple[ColumnEncoding, ...]
    feature_map: FeatureMap
    #: The weights that `Certificate.classifier_bound` is about.
    classifier: Vector
    #: The posterior that `Certificate.gibbs_bound` is about: its mean, and the rows of the Cholesky
    #: factor of its covariance, each up to the diagonal. One number s stands for the covariance s²I.
    loc: Vector
    covariance_root: tuple[Vector, ...] | float = 1.0


class Certificate(Record):
    """With probability at least 1 − δ over i.i.d. rows, both bounds hold together."""

    method: str
    delta: float
    rows: int
    #: On the error rate of the classifier that draws new weights from the posterior for each prediction.
    gibbs_bound: float
    #: On the error rate of the deterministic classifier.
    classifier_bound: float

    #: Plain text: the method in one line, and the inequality behind each of the two bounds.
    description: str = ""
    gibbs_inequality: str = ""
    classifier_inequality: str = ""
    #: `rows` is the sum of those that shaped the encoding, features and prior, and the m of the bounds.
    prior_rows: int = 0
    bound_rows: int = 0
    #: Error rates on the `bound_rows`.
    empirical_gibbs_risk: Number = math.nan
    empirical_classifier_risk: Number = math.nan
    #: The parts of the KL divergence, or of its upper bound, in nats. They sum to `kl`.
    kl_terms: dict[str, float] = Field(default_factory=dict)
    #: Its charges sum to δ.
    ledger: tuple[Charge, ...] = ()
    #: The value that was chosen from each grid in the ledger's union bounds.
    choices: dict[str, float] = Field(default_factory=dict)

    #: The feature map in use, and the one asked for (None left the choice to the method).
    features: str = "linear"
    requested_features: str | None = None
    family: str = "gaussian"
    shape: float | None = None
    seed: int = 0
    #: The labels that stand for −1 and +1.
    classes: tuple[str, ...] = ()
    data: DataReference = DataReference()
    #: Plain text: how the file was read, and anything else that the user should know.
    notes: tuple[str, ...] = ()
    model: Model | None = Field(default=None, repr=False)

    @property
    def kl(self) -> float:
        return math.fsum(self.kl_terms.values())

    def _repr_html_(self) -> str:
        lines = {
            "Deterministic classifier": f"risk ≤ {percent_up(self.classifier_bound)}",
            "Randomised classifier": f"risk ≤ {percent_up(self.gibbs_bound)}",
            "Rows": f"{self.prior_rows:,} for the prior, {self.bound_rows:,} for the bounds",
            "Features": self.features,
            **{f"KL: {name}": f"{nats:.2f} nats" for name, nats in self.kl_terms.items()},
            **{f"δ: {charge.purpose}": f"{charge.delta:.3g}" for charge in self.ledger},
        }
        body = "".join(
            f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in lines.items()
        )
        return f"<table><caption>{escape(self.method)}, δ = {self.delta:g}</caption>{body}</table>"


def percent_up(bound: float) -> str:
    """An upper bound as a percentage, rounded up so that the printed figure is a bound too."""
    return f"{math.ceil(bound * 10_000) / 100:.2f}%"
