"""The papers' claims, written with the same public API as a user's file. Loading them imports no JAX.

Each topic is a package, and a section of the report titled by the first line of its docstring. It lists its
modules of claims in `MODULES`. A claim whose id starts with ``control_`` is a planted error, and is reported last.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

import pbverify as pv
from pbverify.catalogue.papers import annotated

TOPICS = ("elliptical", "concentration", "pac_bayes", "gibbs", "library", "certificates")
#: The section by which a report knows planted errors.
CONTROLS = "Controls"


def _claims_of(name: str) -> Iterator[pv.Claim]:
    """The claims that a topic's modules define, alone or in lists."""
    topic = import_module(f"{__name__}.{name}")
    title = (topic.__doc__ or name).partition("\n")[0].rstrip(".")
    for module in (import_module(f"{topic.__name__}.{each}") for each in topic.MODULES):
        for value in vars(module).values():
            for claim in value if isinstance(value, list) else [value]:
                if isinstance(claim, pv.Claim) and claim.sides.function.__module__ == module.__name__:
                    yield annotated(claim, CONTROLS if claim.id.startswith("control_") else title)


@cache
def catalogue() -> list[pv.Claim]:
    """Every built-in claim, in the order of the report."""
    found = [claim for topic in TOPICS for claim in _claims_of(topic)]
    steps = {step.id for claim in found for step in claim.proof}
    claims = [claim for claim in found if claim.id not in steps]
    return sorted(claims, key=lambda claim: claim.section == CONTROLS)
