"""The two papers, and their notation."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import pbverify as pv

#: By the name that a `cite` starts with.
PAPERS = {
    "Alain": "M. Alain, Priors PAC-Bayes avec covariance pleine qui dépendent de la distribution source, "
    "MSc thesis, Université Laval",
    "Guedj": "B. Guedj, Apprentissage statistique : le point de vue PAC-bayésien",
}

SYMBOLS = {
    "loc": r"\mu",
    "scatter": r"\Sigma",
    "covariance_d": r"\Sigma_d",
    "covariance_s": r"\Sigma_s",
    "precision_q": r"\Sigma_q",
    "radius": "K",
    "comparator": r"\Delta",
    "posterior": "Q",
}
GENERATORS = {"gaussian": "$e^{-u/2}$", "laplace_generator": r"$e^{-\sqrt{u}}$"}


def _usual_values(statement: str, /, **point: Any) -> dict[str, Any]:
    """The thesis's K, g and r, where the statement uses them, so that a witness can be checked by hand."""
    values: dict[str, Any] = {}
    if re.search("K(?!L)", statement) and "source" in point:
        values["K"] = point["source"].radius
    if "g)" in statement and point.get("family") in GENERATORS:
        values["g(u)"] = GENERATORS[point["family"]]
    if "$r = " in statement and {"loc", "scatter", "x"} <= point.keys():
        x = point["x"]
        values["r"] = -point["loc"] @ x / np.sqrt(x @ point["scatter"] @ x)
    return values


def annotated(claim: pv.Claim, section: str) -> pv.Claim:
    """The claim and its steps, with their section, paper and symbols. What cites neither paper is ours."""
    paper = PAPERS.get((claim.cite or "").partition(",")[0])
    names = [*claim.domain.spaces, *claim.chosen, *("loc", "scatter") * ("posterior" in claim.domain.spaces)]
    return replace(
        claim,
        section=section,
        paper=paper,
        printed=claim.printed if paper else False,
        symbols={name: SYMBOLS[name] for name in names if name in SYMBOLS} | dict(claim.symbols),
        shows=claim.shows or replace(claim.sides, function=partial(_usual_values, claim.statement)),
        steps=tuple(annotated(step, section) for step in claim.proof),
    )
