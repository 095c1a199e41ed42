"""What a reader needs, beside a witness's arguments, to check it by hand: the claims' `shows` functions."""

import re
from typing import Any

import numpy as np

import pbverify as pv

Values = dict[str, Any]

GENERATORS = {"gaussian": "$e^{-u/2}$", "laplace_generator": r"$e^{-\sqrt{u}}$"}


def usual(statement: str, /, **point: Any) -> Values:
    """The thesis's K, g and r, where the statement uses them."""
    values: Values = {}
    if re.search("K(?!L)", statement) and "source" in point:
        values["K"] = point["source"].radius
    if "g)" in statement and point.get("family") in GENERATORS:
        values["g(u)"] = GENERATORS[point["family"]]
    if "$r = " in statement and {"loc", "scatter", "x"} <= point.keys():
        x = point["x"]
        values["r"] = -point["loc"] @ x / np.sqrt(x @ point["scatter"] @ x)
    return values


def mended_theorem_5(sample: pv.Sample, m: int, delta: float) -> Values:
    """All that the right side depends on, at v_q = v_s."""
    alpha = 2 * (2 + np.sqrt(2 * np.log(6 / delta))) / np.sqrt(m)
    beta = (2 + np.sqrt(2 * np.log(3 / delta))) / np.sqrt(m)
    norm = np.linalg.eigvalsh(sample.covariance[0])[-1]
    return {
        "source": "uniform on the unit sphere",
        "n": sample.source.n,
        r"\alpha": alpha,
        r"\beta": beta,
        r"\|\Sigma_s\|": norm,
        "a": alpha + norm,
        "v_q": "$v_s$",
        r"\Sigma_q": "$I/a$",
    }


def theorem_5(sample: pv.Sample, m: int, delta: float) -> Values:
    return mended_theorem_5(sample, m, delta) | {r"\Sigma_q": "$(n/a)I$"}
