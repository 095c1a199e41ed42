"""What a report says about a whole result. The words for a single case are in `results.wording`."""

from pbverify.report.document import Badge, Code, Facts, Text, joined, link_to
from pbverify.results.cases import BoundCase, Case, PointCase
from pbverify.results.notation import argument, count, factor, number
from pbverify.results.verdicts import Result
from pbverify.results.wording import describe_delta, describe_outcome, summarise_outcome

SLACK = "Slack is how many times too large the right side is: at 1 the statement is tight."
RESOLUTION = "Resolution is the smallest error in a closed form that the draws would have caught."
AS_PRINTED = "as printed in the text we hold"


def badge(result: Result) -> Badge:
    return Badge(result.verdict, unexpected=not result.as_expected)


def setting(case: BoundCase) -> Text:
    return (Code(case.source), f" at m = {case.m:,}, δ = ", describe_delta(case))


def _amount_tried(result: Result) -> str:
    if result.kind in ("inequality", "identity") and result.evaluations:
        return count(result.evaluations, "point")
    return count(len(result.cases), "case") if result.cases else ""


def evidence(result: Result) -> Text:
    """One line behind the verdict. A claim that holds always comes with its slack or its resolution."""
    if result.witness:
        return summarise_outcome(result.witness.case)
    if result.verdict != "holds":
        return result.reason.strip().partition("\n")[0]
    slack = () if result.slack is None else ("slack ", factor(result.slack))
    resolution = () if result.resolution is None else ("resolution ", number(result.resolution, 2))
    asymptotic = "asymptotic" if result.guarantee == "asymptotic" else ""
    return joined([slack, resolution, asymptotic or _amount_tried(result)]) or result.reason


def arithmetic(case: Case) -> str:
    """What rules out rounding."""
    if case.confirmed:
        return "Confirmed in ball arithmetic."
    if case.verdict != "refuted":
        return ""
    if isinstance(case, BoundCase) and case.reviewed:
        return f"Ball arithmetic agrees on the {count(case.reviewed, 'sample')} that it had time for."
    return "Not confirmed in ball arithmetic: it rests in part on double precision."


def case_facts(case: Case) -> Facts:
    """A case in full, to be checked by hand."""
    point = [(name, argument(value)) for name, value in case.point.items()]
    tolerance = number(case.tolerance, 2) if isinstance(case, PointCase) and case.tolerance else ""
    return Facts(
        [
            *point,
            ("Outcome", describe_outcome(case)),
            ("Tolerance", tolerance),
            ("Arithmetic", arithmetic(case)),
        ]
    )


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
        (result.nans, "point", "where it is undefined (NaN, or an exception)"),
        (result.rounding_gaps, "gap", "that ball arithmetic put down to rounding"),
    )
    admitted = (
        []
        if result.admitted is None
        else [f"`given` admits {number(100 * result.admitted, 2)}% of ordinary points"]
    )
    return joined([*(f"{count(n, noun)} {why}" for n, noun, why in tallies if n), *admitted], "; ")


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
