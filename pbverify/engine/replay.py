"""Judging a saved witness again, from its values and on fresh draws."""

from dataclasses import replace

from pbverify.claims.claim import Claim
from pbverify.engine.budget import FALSE_ALARM, OWN
from pbverify.engine.evaluation import ClaimError, admits
from pbverify.engine.judges import judge_for
from pbverify.engine.streams import stream
from pbverify.engine.verdicts import Finding, conclude
from pbverify.errors import InputError
from pbverify.results.verdicts import Result, Witness
from pbverify.results.wording import describe_point
from pbverify.spaces.space import Point

#: A witness that was only just confirmed gets this many times the draws, so that chance does not overturn it.
MARGIN = 4


def _is_own_case(claim: Claim, written: Point) -> bool:
    spaces = claim.domain.spaces
    return any(
        all(spaces[name].dump(value) == written[name] for name, value in claim.domain.load(case).items())
        for case in claim.cases
    )


def replay_witness(claim: Claim, witness: Witness, known: Point, seed: int, *, anywhere: bool) -> Result:
    """`known` holds the arguments that the witness gives only by name, such as a data file.

    Unless it may lie `anywhere`, the witness must be in the claim's spaces, or be one of its `cases`.
    """
    budget = OWN["standard"].scaled(claim.cost)
    used = max(getattr(witness.case, name, 0) for name in ("trials", "terms", "draws"))
    budget = replace(budget, draws=MARGIN * max(budget.draws, used), terms=getattr(witness.case, "terms", 0))
    judge = judge_for(claim, budget, stream(seed, "replay"), FALSE_ALARM)
    finding = Finding(evaluations=1)
    try:
        point = claim.domain.load({**witness.point, **known})
        if missing := claim.domain.spaces.keys() - point.keys():
            raise InputError(f"it has no value for {', '.join(sorted(missing))}")
        claim.domain.ordinary(judge.rng, point)  # It checks that the dimensions agree.
        inside = anywhere or _is_own_case(claim, witness.point) or claim.domain.contains(point)
        if not (inside and admits(claim, point)):
            raise InputError("it lies outside the claim's spaces or its precondition")
        finding.cases.append(judge.decide(point).model_copy(update={"origin": "named"}))
    except InputError as error:
        finding.error = f"The witness no longer fits the claim: {str(error).rstrip('.')}"
    except ClaimError as error:
        finding.error = str(error)
    finding.guarantee = judge.guarantee
    result = conclude(replace(claim, expect="refuted"), [finding])
    if result.verdict == "holds":
        return result.model_copy(
            update={"reason": f"The claim does not fail at {describe_point(witness.point)}."}
        )
    return result
