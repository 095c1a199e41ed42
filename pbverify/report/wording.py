"""What is said about one result, in the same words in every format."""

import math

from pbverify.report.document import Badge, Code, Facts, Text, joined, link_to
from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.results.notation import apart, argument, count, factor, interval, logarithm, number, probability
from pbverify.results.verdicts import Result

SLACK = "Slack is how many times too large the right side is: at 1 the statement is tight."
RESOLUTION = "Resolution is the smallest error in a closed form that the draws would have caught."
AS_PRINTED = "as printed in the text we hold"


def badge(result: Result) -> Badge:
    return Badge(result.verdict, unexpected=not result.as_expected)


def log_failure(case: BoundCase) -> float:
    """The logarithm of the failure probability, as summed or as observed."""
    if case.log_failure is not None:
        return case.log_failure
    return math.log(case.failures / case.trials) if case.failures else -math.inf


def level(case: BoundCase) -> Text:
    return number(case.delta) if case.delta else probability(case.log_delta)


def setting(case: BoundCase) -> Text:
    return (Code(case.source), f" at m = {case.m:,}, δ = ", level(case))


def outcome(case: Case) -> Text:
    """What was seen at one point, in a few words."""
    match case:
        case PointCase():
            lhs, rhs = apart(case.lhs, case.rhs)
            return ("left side ", lhs, ", right side ", rhs)
        case ExpectationCase():
            expected, estimate = apart(case.expected, case.estimate)
            return ("closed form ", expected, ", draws ", estimate)
        case BoundCase(delta=0):
            return ("ln P = ", logarithm(log_failure(case)), ", ln δ = ", number(case.log_delta, 6))
        case BoundCase(method="sampled"):
            return (f"fails {case.failures:,} of {case.trials:,}, δ = ", level(case))
    failure, delta = apart(math.exp(log_failure(case)), case.delta)
    return ("P(fail) = ", failure, ", δ = ", delta)


def _amount_tried(result: Result) -> str:
    if result.kind in ("inequality", "identity") and result.evaluations:
        return count(result.evaluations, "point")
    return count(len(result.cases), "case") if result.cases else ""


def evidence(result: Result) -> Text:
    """One line behind the verdict. A claim that holds always comes with its slack or its resolution."""
    if result.witness:
        return outcome(result.witness.case)
    if result.verdict != "holds":
        return result.reason.strip().partition("\n")[0]
    slack = () if result.slack is None else ("slack ", factor(result.slack))
    resolution = () if result.resolution is None else ("resolution ", number(result.resolution, 2))
    asymptotic = "asymptotic" if result.guarantee == "asymptotic" else ""
    return joined([slack, resolution, asymptotic or _amount_tried(result)]) or result.reason


def _support(case: Case) -> Text:
    """Why the outcome at this point is more than chance or rounding."""
    match case:
        case PointCase():
            return ("rounding could explain a gap of ", number(case.tolerance, 2))
        case ExpectationCase():
            return (f"{count(case.draws, 'draw')} put the mean in ", interval(case.interval, 4))
        case BoundCase(method="exact"):
            return f"summed exactly over {count(case.terms, 'term')}"
    return ("the failure probability lies in ", interval(case.failure_interval, 3))


def case_facts(case: Case) -> Facts:
    """A case in full, to be checked by hand."""
    point = [(name, argument(value)) for name, value in case.point.items()]
    return Facts([*point, ("Outcome", (outcome(case), "; ", _support(case)))])


def possible_tightening(result: Result) -> Text:
    """How far a claim that holds could be tightened, as far as its cases can say."""
    if result.verdict != "holds" or result.slack is None:
        return ""
    if float(factor(result.slack)) <= 1:
        return "The right side cannot shrink: the worst case found leaves no slack."
    return (
        "The right side could shrink by a factor of ",
        factor(result.slack),
        " before the worst case found breaks it. A worse case may exist.",
    )


def set_aside(result: Result) -> Text:
    """What was counted but did not change the verdict."""
    tallies = (
        (len(result.undecided), "case", "too close to decide"),
        (result.nans, "point", "that gave NaN or raised"),
        (result.rounding_gaps, "gap", "put down to rounding"),
    )
    return joined((f"{count(n, noun)} {why}" for n, noun, why in tallies if n), "; ")


def proof_summary(result: Result) -> Text:
    """The verdict on the printed proof, and the step to look at."""
    if result.proof is None:
        return "No proof is recorded for this claim."
    steps = {step.id: (f"step {i}, ", link_to(result.id, step.id)) for i, step in enumerate(result.steps, 1)}
    if broken := steps.get(result.proof.first_break or ""):
        opening = "The statement holds, but its proof" if result.verdict == "holds" else "The proof"
        return (f"{opening} first breaks at ", broken, ".")
    if result.proof.verdict != "holds":
        return "No step is refuted, but not every step could be decided."
    loosest = steps.get(result.proof.loosest_step or "")
    return ("Every step holds.", (" The most is lost at ", loosest, ".") if loosest else "")
