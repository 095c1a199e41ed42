"""A fitted classifier, and the bounds on its risk."""

from pbverify.results.base import Record


class Certificate(Record):
    method: str
    delta: float
    rows: int
    gibbs_bound: float
    classifier_bound: float
