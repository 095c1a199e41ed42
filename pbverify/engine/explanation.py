"""What a reader needs, beside a witness's arguments, to check it by hand. No verdict depends on it."""

from typing import Any

import numpy as np

from pbverify.claims.claim import Callback, Claim
from pbverify.engine.evaluation import ClaimError, guarded
from pbverify.errors import InputError
from pbverify.results.verdicts import Witness
from pbverify.spaces.space import Point


def explained(claim: Claim, witness: Witness) -> Witness:
    """The witness with what the claim `shows`. A bound has worked that out on its failing sample."""
    if example := getattr(witness.case, "example", None):
        return witness.model_copy(update={key: example[key] for key in example.keys() & {"values", "remark"}})
    try:
        return witness.model_copy(update=shown(claim, claim.domain.load(witness.point)))
    except InputError:  # It names a data file, which only the run's settings can find.
        return witness


def shown(claim: Claim, point: Point, **supplied: Any) -> dict[str, Any]:
    """A witness's `values`, or a `remark` on why there are none."""
    arguments = claim.arguments(point) | supplied
    if claim.shows is None or any(claim.shows.unmet(arguments)):
        return {}
    try:
        return {"values": guarded(claim, _values, claim.shows, arguments)}
    except ClaimError as error:
        return {"remark": f"Its other values could not be computed: {error}."}


def _values(shows: Callback, arguments: dict[str, Any]) -> dict[str, Any]:
    return {str(name): _as_json(np.asarray(value).tolist()) for name, value in shows(arguments).items()}


def _as_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_json(entry) for entry in value]
    is_plain = isinstance(value, int) or (isinstance(value, float) and np.isfinite(value))
    return value if is_plain else str(value)
