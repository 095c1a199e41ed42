"""The thesis's open question: does a prior covariance that depends on the source tighten the bound?"""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from pbverify.certification.options import require_known
from pbverify.certification.study.design import DELTA, MAX_ROWS, SOURCES, measure
from pbverify.certification.study.figures import draw_figures
from pbverify.certification.study.write_up import write_up
from pbverify.errors import InputError


def run_study(
    out: Path, *, seeds: int = 5, effort: str = "standard", progress: Callable[[str], object] = lambda _: None
) -> Path:
    """Write study.json, study.md and its figures into `out`, and return the path of study.md.

    Parameters
    ----------
    seeds
        Samples for each source and size, at least 2.
    effort
        "quick" goes up to 1,000 rows, "standard" to 10⁵ and "deep" to 10⁶.
    progress
        Called with a line of text before each source and size.
    """
    require_known("effort", effort, MAX_ROWS)
    if seeds < 2:
        raise InputError(f"The study's intervals need at least 2 seeds, not {seeds}.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error

    fits = []
    for name, source in SOURCES.items():
        for rows in source.sizes:
            if rows <= MAX_ROWS[effort]:
                progress(f"{name}, {rows:,} rows")
                fits += [fit for seed in range(seeds) for fit in measure(name, rows, seed)]

    settings = {"delta": DELTA, "seeds": seeds, "effort": effort}
    (out / "study.json").write_text(json.dumps({"settings": settings, "fits": fits}), encoding="utf-8")
    table = pd.json_normalize(fits)
    draw_figures(table, out)
    (out / "study.md").write_text(write_up(table, effort), encoding="utf-8")
    return out / "study.md"
