"""The spaces that the claims on finite classes share. The note's n and ε are `m` and `delta` here."""

from typing import Any

import pbverify as pv

#: A class of n hypotheses, and a prior whose weights are proportional to exp(`prior`).
CLASSES: dict[str, Any] = {"n": pv.integers(1, 16), "prior": pv.vectors("n", -5, 5)}
#: Another law on the class, given in the same way. Its weights can be so uneven that it is a point mass.
LAWS = pv.vectors("n", -40, 40)
TEMPERED: dict[str, Any] = {"inverse_temperature": pv.reals(0.1, 1e4, log=True)}
SAMPLES: dict[str, Any] = {
    "source": pv.loss_sources("n"),
    "m": pv.integers(1, 10_000),
    "delta": pv.reals(1e-6, 0.5, log=True),
}
LEARNING = CLASSES | SAMPLES | TEMPERED
