"""What the section's claims range over."""

import math
from typing import Any

import pbverify as pv

#: A sum of this many terms takes about as long as a few lines of NumPy.
MAX_OUTCOMES = 250


def summable(most: int, *, ghost: bool = False, signs: bool = False) -> dict[str, Any]:
    """Sources, and sizes up to `most`, whose samples can be summed; with a ghost sample and signs, if asked."""

    def is_short(source: pv.FiniteSource, m: int) -> bool:
        kinds = len(source.atoms) ** (2 if ghost else 1) * (2 if signs else 1)
        return math.comb(m + kinds - 1, m) <= MAX_OUTCOMES

    return {"n": pv.integers(1, 3), "source": pv.sources("n"), "m": pv.integers(1, most), "given": is_short}


SOURCES: dict[str, Any] = {"n": pv.integers(1, 64), "source": pv.sources("n")}
#: A covariance's norm costs n³, and the worst sources known lie on a line. The grid's sphere has n = 10.
SMALL_SOURCES: dict[str, Any] = {**SOURCES, "n": pv.integers(1, 10)}
SIZES = pv.integers(1, 10_000)
LEVELS = pv.reals(1e-10, 0.5, log=True)
SAMPLES: dict[str, Any] = {**SOURCES, "m": SIZES, "delta": LEVELS}

#: Lines of pure algebra, in m and K, and for some also in δ.
ALGEBRA: dict[str, Any] = {"m": pv.integers(1, 10**6), "radius": pv.reals(0.1, 10, log=True)}
RADII: dict[str, Any] = {**ALGEBRA, "delta": pv.reals(1e-300, 0.999, log=True)}

#: Exact expectations: over a sample, with a ghost sample, with signs, and with both.
SUMMED = summable(8)
GHOSTED = summable(6, ghost=True)
SIGNED = summable(6, signs=True)
SYMMETRISED = summable(3, ghost=True, signs=True)
#: Exact tails, which need more rows before a wrong constant shows.
TAILS = summable(60)
