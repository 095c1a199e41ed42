"""From findings to a verdict. Only the evidence decides: the claim's id and `expect` are merely copied."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile
from pbverify.engine.budget import FALSE_ALARM
from pbverify.engine.explanation import explained
from pbverify.engine.judges.judge import Guarantee
from pbverify.results.base import Verdict
from pbverify.results.cases import BoundCase, Case, ExpectationCase
from pbverify.results.verdicts import Proof, Result, Witness
from pbverify.results.wording import describe_doubt, describe_failure, describe_region, describe_support
from pbverify.sampling.diagnostics import MAX_RHAT, MIN_ESS

GUARANTEES = ("deterministic", "finite-sample", "asymptotic")
#: The search picks the hardest cases that it can find, so some are always left open. More than this share may not be.
UNDECIDED_SHARE = 0.75
NO_POINT = (
    "No point met the precondition. Narrow the spaces to where `given` is true, or name a point in `cases`."
)


@dataclass
class Finding:
    """What one hunt, or one grid, has to say about a claim."""

    cases: list[Case] = field(default_factory=list)
    error: str | None = None
    guarantee: Guarantee = "deterministic"
    typical_slack: float | None = None
    evaluations: int = 0
    nans: int = 0
    rounding_gaps: int = 0
    admitted: float | None = None

    @property
    def refutes(self) -> bool:
        return any(case.verdict == "refuted" for case in self.cases)


def _slack(case: Case) -> float:
    return getattr(case, "slack", None) or math.inf


def _witness_rank(case: Case) -> tuple[bool, bool, float]:
    """Best first: the claim's own case, then a shrunk one, and of those on a grid the plainest failure."""
    excess = case.failure_interval[0] - case.delta if isinstance(case, BoundCase) else 0
    return case.origin != "named", case.origin != "search", -excess


def _blocking(held: list[Case], undecided: list[Case]) -> list[Case]:
    """The cases, all of one kind, that keep a claim from holding."""
    below_one = [
        case.model_copy(update={"doubt": "its slack is below 1"}) for case in held if _slack(case) < 1
    ]
    if doubted := [case for case in undecided if case.doubt] + below_one:
        return [case for case in doubted if case.doubt == doubted[0].doubt]
    if named := [case for case in undecided if case.origin == "named"]:
        return named
    return undecided if len(undecided) > UNDECIDED_SHARE * (len(held) + len(undecided)) else []


def _verdict_fields(claim: Claim, findings: Sequence[Finding], cases: list[Case]) -> dict[str, Any]:
    held = [case for case in cases if case.verdict == "holds"]
    open_cases = [case for case in cases if case.verdict == "inconclusive"]
    if refuting := [case for case in cases if case.verdict == "refuted"]:
        case = min(refuting, key=_witness_rank)
        witness = explained(claim, Witness(point=case.point, summary=describe_failure(case), case=case))
        return {"verdict": "refuted", "reason": witness.summary, "witness": witness}
    if errors := [finding.error for finding in findings if finding.error]:
        return {"verdict": "error", "reason": f"{errors[0]}."}
    if blocking := _blocking(held, open_cases):
        reason = describe_doubt(blocking[0], false_alarm=FALSE_ALARM, max_rhat=MAX_RHAT, min_ess=MIN_ESS)
        return {"verdict": "inconclusive", "reason": reason + describe_region(blocking, len(cases))}
    if not held:
        return {"verdict": "inconclusive", "reason": NO_POINT}
    worst = min(held, key=_slack)
    slack = getattr(worst, "slack", None)
    # An exact sum needs no resolution, and nor does a mean that the draws place below its bound.
    resolutions = [
        case.resolution
        for case in held
        if isinstance(case, ExpectationCase) and (case.resolution or not case.at_most)
    ]
    resolution = median(resolutions) if resolutions else None
    slacks = [_slack(case) for case in held if _slack(case) < math.inf]
    return {
        "verdict": "holds",
        "reason": describe_support(held, sum(finding.evaluations for finding in findings), slack, resolution),
        "worst": worst if slack else None,
        "slack": slack,
        "typical_slack": next(
            (f.typical_slack for f in findings if f.typical_slack), median(slacks) if slacks else None
        ),
        "resolution": resolution,
    }


def _proof(steps: Sequence[Result]) -> Proof:
    verdicts = {step.verdict for step in steps}
    order: tuple[Verdict, ...] = ("refuted", "error", "inconclusive", "holds")
    verdict = next(verdict for verdict in order if verdict in verdicts)
    lossy = [step for step in steps if (step.typical_slack or 0) > 1 + 1e-6 and verdict == "holds"]
    return Proof(
        verdict=verdict,
        first_break=next((step.id for step in steps if step.verdict == "refuted"), None),
        loosest_step=max(lossy, key=lambda step: step.typical_slack or 0).id if lossy else None,
    )


def conclude(claim: Claim, findings: Sequence[Finding], steps: Sequence[Result] = ()) -> Result:
    cases = [case for finding in findings for case in finding.cases]
    undecided = [case for case in cases if case.verdict == "inconclusive" and case.origin != "named"]
    # The lower limit from splitting is exact, but its upper limit, on which a named case would hold, is not.
    approximate = any(
        getattr(case, "method", "") == "splitting" and (case.origin, case.verdict) == ("named", "holds")
        for case in cases
    )
    guarantees = ["asymptotic"] if approximate else [finding.guarantee for finding in findings]
    return Result(
        id=claim.id,
        kind=claim.kind,
        expect=claim.expect,
        statement=claim.statement,
        cite=claim.cite,
        paper=claim.paper,
        printed=claim.printed,
        featured=claim.featured,
        symbols=claim.symbols,
        section=claim.section,
        file=claim.file,
        corrects=claim.corrects,
        erratum=claim.erratum,
        guarantee=max(guarantees, key=GUARANTEES.index),
        cases=tuple(case for case in cases if case.verdict != "inconclusive" or case.origin == "named"),
        undecided=tuple(undecided),
        evaluations=sum(finding.evaluations for finding in findings),
        nans=sum(finding.nans for finding in findings),
        rounding_gaps=sum(finding.rounding_gaps for finding in findings),
        admitted=next((finding.admitted for finding in findings if finding.admitted is not None), None),
        steps=tuple(steps),
        proof=_proof(steps) if steps else None,
        **_verdict_fields(claim, findings, cases),
    )


def broken_result(broken: BrokenFile) -> Result:
    name = Path(broken.file).name
    return Result(
        id=broken.id or name, kind=None, verdict="error", reason=broken.reason, section=name, file=broken.file
    )
