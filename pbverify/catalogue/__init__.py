"""The papers' claims, written with the same public API as a user's file. Loading them imports no JAX.

Each topic is a package, and a section of the report titled by the first line of its docstring. It
lists its modules of claims in `MODULES`. Those called `controls` hold planted errors, which are reported last.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from pbverify.catalogue.papers import annotated
from pbverify.claims.claim import Claim
from pbverify.claims.loader import claims_in
from pbverify.results.verdicts import CONTROLS

TOPICS = ("elliptical", "concentration", "pac_bayes", "gibbs", "certificates")


def _claims_of(name: str) -> Iterator[Claim]:
    topic = import_module(f"{__name__}.{name}")
    title = (topic.__doc__ or name).partition("\n")[0].rstrip(".")
    for module in topic.MODULES:
        section = CONTROLS if module == "controls" else title
        yield from claims_in(import_module(f"{topic.__name__}.{module}"), section=section)


@cache
def catalogue() -> list[Claim]:
    """Every built-in claim, in the order of the report."""
    claims = [annotated(claim) for topic in TOPICS for claim in _claims_of(topic)]
    return sorted(claims, key=lambda claim: claim.section == CONTROLS)
