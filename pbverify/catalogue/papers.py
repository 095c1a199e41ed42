"""The two papers, and their notation."""

from dataclasses import replace
from functools import partial

import pbverify as pv
from pbverify.catalogue import shown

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
        shows=claim.shows or replace(claim.sides, function=partial(shown.usual, claim.statement)),
        steps=tuple(annotated(step, section) for step in claim.proof),
    )
