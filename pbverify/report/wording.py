"""What a report says about a whole result. The words for a single case are in `results.wording`."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from pbverify.report import findings
from pbverify.report.document import Badge, Code, Link, Text, joined, slug
from pbverify.results.base import Verdict
from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.results.certificate import Certificate
from pbverify.results.notation import count, factor, number
from pbverify.results.verdicts import Result
from pbverify.results.wording import METHOD_MEANINGS, describe_constant, describe_delta, summarise_outcome

SLACK = (
    "Slack is how many times too large the right side is: at 1 the statement is tight, and below 1 it fails."
)
RESOLUTION = "Resolution is the smallest error in a mean that the draws would have caught."
CHAINS = (
    "Of Markov chains, ESS is the effective number of draws and MCSE the standard error of their mean; "
    "R-hat is 1 if they have mixed."
)
AS_PRINTED = "as printed in the text we hold"
_PROOF_WORDS: dict[Verdict, str] = {"holds": "sound", "refuted": "breaks"}


def guessing(certificate: Certificate) -> tuple[float, str]:
    """The risk that a bound must beat to be of use, and in words how a guess gets it; ∞ if it is not known."""
    if (risk := certificate.guessing_risk) is not None:
        return risk, f"always answering the commonest class errs on {risk:.1%} of the rows"
    if certificate.loss == "zero_one" and len(certificate.classes) > 1:
        risk = 1 - 1 / len(certificate.classes)
        return risk, f"answering at random errs on {risk:.1%} of the rows"
    return math.inf, ""


def is_trivial(certificate: Certificate, bound: float | None) -> bool:
    """Whether one of its bounds does not beat guessing."""
    return bound is not None and bound >= guessing(certificate)[0]


def badge(result: Result) -> Badge:
    return Badge(result.verdict, unexpected=not result.as_expected)


def proof_badge(verdict: Verdict, *opening: str) -> Badge:
    return Badge(verdict, words=" ".join([*opening, _PROOF_WORDS.get(verdict, verdict)]))


def legend(results: Iterable[Result]) -> Text:
    """The meaning of the figures that `evidence` gives for these results."""
    held = findings.having("holds", results)
    slack = SLACK if any(result.slack is not None for result in held) else ""
    resolution = RESOLUTION if any(result.resolution is not None for result in held) else ""
    return joined([slack, resolution], " ")


def case_legend(cases: Iterable[Case]) -> Text:
    """The meaning of the methods and figures in a table of these cases."""
    sentences: list[str] = []
    for case in cases:
        if case.slack is not None:
            sentences.append(SLACK)
        if isinstance(case, BoundCase):
            sentences.append(METHOD_MEANINGS[case.method])
        elif isinstance(case, ExpectationCase):
            sentences += [RESOLUTION] if case.rhat is None else [RESOLUTION, CHAINS]
    return joined(dict.fromkeys(sentences), " ")


def share_holding(cases: Sequence[Case]) -> str:
    """Such as ``11 of 12 cases (1 undecided)``."""
    tally = Counter(case.verdict for case in cases)
    words: dict[Verdict, str] = {"refuted": "refuted", "inconclusive": "undecided"}
    rest = ", ".join(f"{tally[verdict]:,} {word}" for verdict, word in words.items() if tally[verdict])
    share = f"{tally['holds']:,} of {count(len(cases), 'case')}"
    return f"{share} ({rest})" if rest else share


def setting(case: BoundCase) -> Text:
    return (Code(case.source), f" at m = {case.m:,}, δ = ", describe_delta(case))


def _amount_tried(result: Result) -> str:
    if result.evaluations and all(isinstance(case, PointCase) for case in result.cases):
        return count(result.evaluations, "point")
    return count(len(result.cases), "case") if result.cases else ""


def evidence(result: Result) -> Text:
    """One line behind the verdict. A claim that holds always comes with its slack or its resolution."""
    if result.constant:
        return describe_constant(result.constant)
    if result.witness:
        return summarise_outcome(result.witness.case)
    if result.verdict != "holds":
        return result.reason.strip().partition("\n")[0]
    slack = () if result.slack is None else ("slack ", factor(result.slack))
    resolution = () if result.resolution is None else ("resolution ", number(result.resolution, 2))
    asymptotic = "asymptotic" if result.guarantee == "asymptotic" else ""
    return joined([slack, resolution, asymptotic or _amount_tried(result)]) or result.reason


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
    remarks = [f"{count(n, noun)} {why}" for n, noun, why in tallies if n]
    if result.admitted is not None:
        remarks.append(f"its precondition admits {number(100 * result.admitted, 2)}% of ordinary points")
    return joined(remarks, "; ")


def proof_summary(result: Result) -> Text:
    """The verdict on the printed proof, and the step to look at."""
    if result.proof is None:
        return "No proof is recorded for this claim."
    steps = {
        step.id: (Link(f"step {i}", slug(result.id, step.id)), ", ", Code(step.id))
        for i, step in enumerate(result.steps, 1)
    }
    if broken := steps.get(result.proof.first_break or ""):
        opening = "The statement holds, but its proof" if result.verdict == "holds" else "The proof"
        return (f"{opening} first breaks at ", broken, ".")
    if result.proof.verdict != "holds":
        return "No step is refuted, but not every step could be decided."
    loosest = steps.get(result.proof.loosest_step or "")
    return ("Every step holds.", (" The most is lost at ", loosest, ".") if loosest else "")
