"""What a reader needs, beside a witness's arguments, to check it by hand. No verdict depends on it."""

from typing import Any

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.engine.evaluation import ClaimError, guarded
from pbverify.engine.judges.bounds.trials import Setting
from pbverify.engine.streams import stream
from pbverify.errors import InputError
from pbverify.results.verdicts import Trial, Witness
from pbverify.sampling.enumeration import all_terms, term_count
from pbverify.sampling.finite import CountSample
from pbverify.sampling.samples import Sample
from pbverify.spaces.space import Point

#: Up to this many distinct samples, all are tried, and the likeliest failure is shown.
MAX_TERMS = 20_000
#: Otherwise, batches of these sizes are drawn until a sample fails.
BATCHES = (8, 128, 2048)
#: Nobody checks a sample of more numbers than this by hand.
MAX_WRITTEN = 64


def explained(claim: Claim, witness: Witness) -> Witness:
    """The witness with a bound's two sides on one failing sample, and with what the claim `shows`."""
    try:
        point = claim.domain.load(witness.point)
    except InputError:  # It names a data file, which only the run's settings can find.
        return witness
    supplied, added = {}, dict[str, Any]()
    try:
        if isinstance(claim, Bound) and (failure := _failure(claim, point)):
            supplied["sample"], added["trial"] = failure
        if claim.shows and not any(claim.shows.unmet([*point, *supplied])):
            added["values"] = guarded(claim, _shown, claim, claim.arguments(point) | supplied)
    except ClaimError as error:
        added["remark"] = f"Its other values could not be computed: {error}."
    return witness.model_copy(update=added)


def _failure(claim: Bound, point: Point) -> tuple[Sample, Trial] | None:
    setting, rng = Setting(claim, point), stream(0, "explanation")
    law, m = setting.law, setting.m
    is_small = term_count(law, m) <= min(MAX_TERMS, 8 * law.batch(m)) and not claim.uses_rng
    for size in BATCHES[: 1 if is_small else None]:
        if is_small:
            sample, log_chances = all_terms(law, m)
        else:
            sample = guarded(claim, law.draw, rng, min(size, law.batch(m)), m)
            log_chances = np.zeros(len(sample))
        outcomes = setting.outcomes(rng, sample, lenient=True)
        if (failing := np.flatnonzero(outcomes.excess > 0)).size:
            i = failing[log_chances[failing].argmax()]
            chosen = sample.selected(np.array([i]))
            return chosen, Trial(lhs=outcomes.lhs[i], rhs=outcomes.rhs[i], **_written(chosen))
    return None


def _written(sample: Sample) -> dict[str, Any]:
    if isinstance(sample, CountSample):
        drawn = sample.data[0] > 0
        rows, counts = sample.source.atoms[drawn], sample.data[0][drawn].astype(int).tolist()
    else:
        rows, counts = sample.rows[0], []
    return {"rows": rows.tolist(), "counts": counts} if rows.size <= MAX_WRITTEN else {}


def _shown(claim: Claim, arguments: dict[str, Any]) -> dict[str, Any]:
    values = claim.shows(arguments) if claim.shows else {}
    return {str(name): _as_json(np.asarray(value).tolist()) for name, value in values.items()}


def _as_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_json(entry) for entry in value]
    return (
        value if isinstance(value, int) or (isinstance(value, float) and np.isfinite(value)) else str(value)
    )
