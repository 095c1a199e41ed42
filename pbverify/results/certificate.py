"""A fitted model, and the bounds on its risk."""

import math
from decimal import ROUND_CEILING, Context
from html import escape
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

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
    keep: tuple[str | int, ...] = ()
    group: str | int | None = None
    #: The positions, from 1 among the features, of those that were left out as leaks. Version 0.1.0 saved none.
    left_out: tuple[int, ...] | None = None
    #: Whether repeated rows were taken as independent draws. If not, the bounds allow for copies too.
    independent: bool = True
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
    #: How a column of dates wrote its days.
    date_format: str | None = None


class FeatureMap(Record):
    """The map from encoded rows to the space in which the classifier is linear."""

    kind: str = "linear"
    #: The RBF kernel's length scale.
    width: float = 1.0
    #: Encoded rows: the kernel's centres for "rbf", and the columns' quantiles for "ranks".
    landmarks: tuple[Vector, ...] = ()


class Tree(Record):
    """A decision tree, with an entry for each node. The root is first, and children follow their parent."""

    #: The encoded column that a node tests. A leaf has −1 − j, where j is the score to which it adds.
    column: tuple[int, ...]
    #: The largest value that goes left, or what a leaf adds.
    value: Vector
    left: tuple[int, ...]
    right: tuple[int, ...]

    @model_validator(mode="after")
    def _every_path_ends(self) -> Self:
        nodes = enumerate(zip(self.column, self.value, self.left, self.right, strict=True))
        if any(column >= 0 and min(left, right) <= node for node, (column, _, left, right) in nodes):
            raise ValueError("a node of a tree leads back to an earlier one")
        return self


class Member(Record):
    """One model of an ensemble. Its scores are `intercept`, plus a linear map of its basis, plus its trees."""

    name: str
    weight: float = 1.0
    #: The class of each score, as its index. A quantity has the one score 0.
    outputs: tuple[int, ...]
    #: From scores to probabilities, or to the quantity.
    link: Literal["identity", "clip", "softmax"]
    intercept: Vector
    #: The encoded columns, or a kernel of this `width` at each of the ensemble's landmarks.
    basis: Literal["linear", "gaussian", "laplacian"] = "linear"
    width: float = 1.0
    #: What each column is multiplied by, in the kernel's distances. Empty for 1.
    stretch: Vector = ()
    #: A row for each score.
    coefficients: tuple[Vector, ...] = ()
    trees: tuple[Tree, ...] = ()


class Ensemble(Record):
    """A weighted mean of models: of their probabilities for each class, or of their values for a quantity."""

    members: tuple[Member, ...]
    landmarks: tuple[Vector, ...] = ()
    #: For a loss of the user's, its value for each true class (a row) and each answer.
    costs: tuple[Vector, ...] = ()
    #: A quantity is fitted on a scale from 0 to 1, whose ends stand for these.
    span: tuple[float, float] | None = None
    #: The libraries and the kind of processor, on which the same rows give the same trees.
    fitted_with: str = ""


class Model(Record):
    """All that is needed to predict: the encoding, and either an ensemble or a linear classifier."""

    columns: tuple[ColumnEncoding, ...]
    #: The wider tables that the columns came from, by which new rows without names are matched.
    layouts: tuple[tuple[str, ...], ...] = ()
    decimal: Literal[".", ","] = "."
    ensemble: Ensemble | None = None

    feature_map: FeatureMap = FeatureMap()
    #: The weights that `Certificate.classifier_bound` is about.
    classifier: Vector = ()
    #: The posterior that `Certificate.gibbs_bound` is about: its mean, and the rows of the Cholesky
    #: factor of its covariance, each up to the diagonal. One number s stands for the covariance s²I.
    loc: Vector = ()
    covariance_root: tuple[Vector, ...] | float = 1.0


class Certificate(Record):
    """With probability at least 1 − δ over i.i.d. rows, all its bounds hold together."""

    method: str
    delta: float
    rows: int
    #: On the risk of the model that draws new weights from the posterior for each prediction, if there is one.
    gibbs_bound: float | None = None
    #: On the risk of the deterministic model, if there is one.
    classifier_bound: float | None = None
    #: On its error rate within each class, if they were asked for.
    class_bounds: dict[str, float] = Field(default_factory=dict)
    #: A risk is the mean of this loss, in its own units.
    loss: str = "zero_one"
    loss_range: tuple[float, float] = (0.0, 1.0)

    #: Plain text: the method in one line, and the inequality behind each of the two bounds.
    description: str = ""
    gibbs_inequality: str = ""
    classifier_inequality: str = ""
    #: The rows that shaped the model or the prior, and the m of the bounds. Repeats may be in neither.
    prior_rows: int = 0
    bound_rows: int = 0
    #: Mean losses on the `bound_rows`.
    empirical_gibbs_risk: Number | None = None
    empirical_classifier_risk: Number | None = None
    #: The error rate of always answering the commonest class, on all the rows.
    guessing_risk: float | None = None
    #: The parts of the KL divergence, or of its upper bound, in nats. They sum to `kl`.
    kl_terms: dict[str, float] = Field(default_factory=dict)
    #: Its charges sum to δ.
    ledger: tuple[Charge, ...] = ()
    #: The value that was chosen from each grid in the ledger's union bounds.
    choices: dict[str, float] = Field(default_factory=dict)

    #: The feature map in use, and the one asked for (None left the choice to the method).
    features: str = ""
    requested_features: str | None = None
    family: str = ""
    shape: float | None = None
    seed: int = 0
    #: The classes' names, and their values as `predict` gives them. Of two, the negative class is first.
    classes: tuple[str, ...] = ()
    labels: tuple[JsonValue, ...] = ()
    data: DataReference = Field(default=DataReference(), repr=False)
    #: Plain text: how the file was read, and anything else that the user should know.
    notes: tuple[str, ...] = ()
    model: Model | None = Field(default=None, repr=False)
    #: The user's own model, as it was certified. It is never saved.
    estimator: Any = Field(default=None, exclude=True, repr=False)

    @property
    def kl(self) -> float:
        return math.fsum(self.kl_terms.values())

    def written(self, bound: float | None) -> str:
        """One of its bounds, rounded up: an error rate as a percentage, and another risk to four digits."""
        if bound is None:
            return ""
        if self.loss == "zero_one":
            return percent_up(bound)
        return f"{float(Context(4, ROUND_CEILING).create_decimal(repr(bound))):g}"

    def _repr_html_(self) -> str:
        bounds = {
            "Deterministic model": self.classifier_bound,
            "Randomised model": self.gibbs_bound,
            **{f"Class {name}": bound for name, bound in self.class_bounds.items()},
        }
        lines = {
            **{name: f"risk ≤ {self.written(bound)}" for name, bound in bounds.items() if bound is not None},
            "Loss": self.loss,
            "Rows": f"{self.prior_rows:,} for fitting, {self.bound_rows:,} for the bounds",
            "Features": self.features,
            **{f"KL: {name}": f"{nats:.2f} nats" for name, nats in self.kl_terms.items()},
            **{f"δ: {charge.purpose}": f"{charge.delta:.3g}" for charge in self.ledger},
        }
        body = "".join(
            f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in lines.items() if text
        )
        return f"<table><caption>{escape(self.method)}, δ = {self.delta:g}</caption>{body}</table>"


def percent_up(bound: float) -> str:
    """An upper bound as a percentage, rounded up so that the printed figure is a bound too."""
    return f"{math.ceil(bound * 10_000) / 100:.2f}%"
