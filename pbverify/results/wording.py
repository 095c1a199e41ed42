"""What a case shows, in words: for a result's `reason`, and for every report."""

import math
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any, TypeAlias

from pydantic import JsonValue

from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.results.notation import (
    Numeral,
    apart,
    arguments,
    count,
    interval,
    logarithm,
    lower,
    number,
    probability,
    upper,
)
from pbverify.results.verdicts import Constant

#: Words and `Numeral`s, which a report typesets and a `reason` joins.
Phrase: TypeAlias = tuple[str, ...]

#: The least digits of two numbers that a sentence compares. A table's cell has one fewer.
SENTENCE_DIGITS = 4
#: A smaller δ is about to underflow, so it is compared by its logarithm.
SMALLEST_DELTA = 1e-300
#: Such a logarithm is in the thousands, and needs two decimals to give a probability to 1%.
LOG_DIGITS = 6
#: A claim's false-alarm level is shared among its cases, of which there are seldom more than this.
USUAL_MAX_CASES = 100
#: More trials than this are not worth suggesting.
MAX_SUGGESTED_TRIALS = 10**9
METHODS = {"exact": "exact sum", "splitting": "by splitting", "tilting": "by tilting"}
#: For the legend of a table that has such cases.
METHOD_MEANINGS = {
    "exact": "An exact case sums the probability of failure over every possible sample.",
    "sampled": "A sampled case counts the failures among random samples, and gives a confidence interval.",
    "splitting": "Splitting reaches a failure too rare to sample through a ladder of likelier events.",
    "tilting": "Tilting draws rows from laws under which a rare failure is likely, and reweights them.",
}
TAIL_ASSUMPTION = "With no `range`, this assumes that no value too rare to have been drawn carries the mean."
ONE_WAY = "The mean erred on one side only. If the claim is an inequality, state it with `pv.on_average`."


def describe_point(point: Mapping[str, JsonValue]) -> str:
    return arguments(point) or "its only point"


def describe_delta(case: BoundCase) -> Numeral:
    return number(case.delta) if case.delta else probability(case.log_delta)


def summarise_outcome(case: Case) -> Phrase:
    """The two numbers that a case compares, short enough for a table's cell."""
    match case:
        case PointCase(decimals=(lhs, rhs, _)):
            return ("left side ", Numeral(lhs), ", right side ", Numeral(rhs))
        case PointCase():
            lhs, rhs = apart(case.lhs, case.rhs)
            return ("left side ", lhs, ", right side ", rhs)
        case ExpectationCase():
            expected, estimate = apart(case.expected, case.estimate)
            if case.at_most:
                return ("E lhs = ", estimate, ", E rhs = ", expected)
            return ("closed form ", expected, ", draws ", estimate)
        case BoundCase() if case.delta < SMALLEST_DELTA:
            log_delta = number(case.log_delta, LOG_DIGITS)
            return ("ln P = ", logarithm(case.log_failure_estimate), ", ln δ = ", log_delta)
        case BoundCase(method="sampled"):
            return (f"fails {case.failures:,} of {case.trials:,}, δ = ", describe_delta(case))
    failure, delta = apart(math.exp(case.log_failure_estimate), case.delta)
    return ("P(fail) = ", failure, ", δ = ", delta)


def describe_outcome(case: Case) -> Phrase:
    """What was seen at one point, and on what evidence."""
    match case:
        case PointCase(decimals=(lhs, rhs, gap)):
            sides = ("the left side is ", Numeral(lhs), " and the right side is ", Numeral(rhs))
            return (*sides, ", which differ by ", Numeral(gap.lstrip("-"))) if lhs == rhs else sides
        case PointCase():
            lhs, rhs = apart(case.lhs, case.rhs, SENTENCE_DIGITS)
            return ("the left side is ", lhs, " and the right side is ", rhs)
        case ExpectationCase(terms=terms) if terms:
            lhs, rhs = apart(case.estimate, case.expected, SENTENCE_DIGITS)
            return ("on average the left side is ", lhs, " and the right side is ", rhs, " (exact sum)")
        case ExpectationCase():
            return _describe_draws(case)
    return _describe_failure_rate(case)


def _fresh(case: Case) -> str:
    """Draws that refute played no part in finding the point."""
    return "fresh " if case.verdict == "refuted" else ""


def _describe_draws(case: ExpectationCase) -> Phrase:
    estimate, expected = apart(case.estimate, case.expected, SENTENCE_DIGITS)
    low, high = case.interval
    mean: Phrase
    if math.isfinite(low) == math.isfinite(high):
        mean = (estimate, " ± ", number((high - low) / 2, 2))
    elif math.isfinite(low):
        mean = ("a mean of at least ", lower(low))
    else:
        mean = ("a mean of at most ", upper(high))
    conjunction = "but" if case.verdict == "refuted" else "and"
    right = "the right side is on average" if case.at_most else "the closed form gives"
    return (f"{case.draws:,} {_fresh(case)}draws give ", *mean, f", {conjunction} {right} ", expected)


def _describe_failure_rate(case: BoundCase) -> Phrase:
    is_refuted = case.verdict == "refuted"
    against = ", above" if is_refuted else ", and"
    if case.method == "exact" and case.delta < SMALLEST_DELTA:
        failure, delta = apart(case.log_failure_estimate, case.log_delta, LOG_DIGITS)
        return ("it fails with log probability ", failure, f"{against} ln δ = ", delta, " (exact sum)")
    low, high = case.failure_interval
    is_one_number = high <= 1.001 * low + 1e-9 * case.delta
    if case.method == "exact" and is_one_number:
        failure, delta = apart(math.exp(case.log_failure_estimate), case.delta, SENTENCE_DIGITS)
        return ("it fails with probability ", failure, f"{against} δ = ", delta, " (exact sum)")
    side, end, rounding = ("least", low, ROUND_FLOOR) if is_refuted else ("most", high, ROUND_CEILING)
    limit, delta = apart(end, case.delta, SENTENCE_DIGITS, rounding=rounding)
    tally = f"{case.failures:,} of {case.trials:,} {_fresh(case)}samples"
    return (
        *(f"it fails with probability at {side} ", limit),
        *(f"{against} δ = ", delta if case.delta else describe_delta(case)),
        f" ({tally if case.method == 'sampled' else METHODS[case.method]})",
    )


def describe_failure(case: Case) -> str:
    sentences = [f"At {describe_point(case.point)}: {''.join(describe_outcome(case))}."]
    match case:
        case ExpectationCase():
            sentences += [TAIL_ASSUMPTION] * case.assumes_tails + [ONE_WAY] * case.errs_one_way
        case BoundCase(example={"chosen": dict(chosen)}) if chosen:
            sentences.append(f"On one failing sample, {arguments(chosen)} breaks it.")
    return " ".join(sentences)


def describe_region(cases: Sequence[Case], total: int) -> str:
    """Where several cases of one kind lie."""
    if len(cases) < 2:
        return ""
    values: dict[str, list[Any]] = {name: [case.point.get(name) for case in cases] for name in cases[0].point}
    numeric = {name: row for name, row in values.items() if all(isinstance(x, int | float) for x in row)}
    spans = ", ".join(_span(name, min(row), max(row)) for name, row in numeric.items())
    share = f" So it is in {len(cases)} of {total} cases"
    return f"{share}, with {spans}." if spans else f"{share}."


def _span(name: str, low: float, high: float) -> str:
    return f"{name} = {number(low)}" if low == high else f"{name} from {number(low)} to {number(high)}"


def describe_doubt(case: Case, *, false_alarm: float, max_rhat: float, min_ess: float) -> str:
    """Why a case is inconclusive under the engine's thresholds, and what would settle it."""
    match case:
        case PointCase():
            doubt = f"{''.join(describe_outcome(case))}, but {case.doubt}"
        case _ if case.doubt:
            doubt = f"{''.join(summarise_outcome(case))}, but {case.doubt}"
        case ExpectationCase(rhat=float(rhat), ess=float(ess)) if (
            case.divergences or not rhat <= max_rhat or ess < min_ess
        ):
            doubt = (
                f"the chains have not converged (R-hat {rhat:.3f}, ESS {ess:.0f}, {case.divergences} divergences). "
                f"Longer chains may settle it. They need R-hat at most {max_rhat}, ESS {min_ess} and no divergence"
            )
        case ExpectationCase() if not math.isfinite(case.resolution):
            doubt = "the mean is infinite, or rests on too few draws. A bounded lhs with a `range` would settle it"
        case ExpectationCase(at_most=True):
            doubt = "the two means are too close for the draws to tell. A higher --effort would settle it"
        case ExpectationCase() if case.is_coarse:
            doubt = (
                f"the closed form is {number(case.expected)}, "
                f"and the draws could show only an error above {number(case.resolution, 2)}"
            )
        case ExpectationCase():
            doubt = (
                "the closed form lies near the end of the draws' interval. A higher --effort would settle it"
            )
        case BoundCase():
            # With no failure in so many trials, the upper limit falls to δ.
            needed = math.ceil(math.log(USUAL_MAX_CASES / false_alarm) / max(case.delta, SMALLEST_DELTA))
            would_help = case.trials < needed < MAX_SUGGESTED_TRIALS
            remedy = f"about {needed:,} trials" if would_help else "more trials, or an exact sum"
            limits, delta = interval(case.failure_interval, 3), describe_delta(case)
            doubt = f"the failure probability lies in {limits}, and δ = {delta}. It needs {remedy}"
    return f"At {describe_point(case.point)}: {doubt}."


def describe_support(
    cases: Sequence[Case], evaluations: int, slack: float | None, resolution: float | None
) -> str:
    """Why a claim holds."""
    searched = f"Nothing refuted it at {count(evaluations, 'point')}."
    listed = "the case listed" if len(cases) == 1 else f"each of the {len(cases)} cases listed"
    least_slack = "" if slack is None else f" Its least slack is {number(slack)}."
    if isinstance(cases[0], ExpectationCase) and cases[0].at_most:
        unseen = f" Where it rests on draws, an excess of {number(resolution, 2)} would have shown on half."
        return f"{searched} It holds on average on {listed}.{least_slack}{unseen if resolution else ''}"
    if resolution is not None:
        return f"{searched} Draws agree on {listed}; an error of {number(resolution, 2)} would have shown on half."
    if isinstance(cases[0], BoundCase):
        return f"{searched} It fails with probability at most δ on {listed}.{least_slack}"
    return searched + least_slack


def describe_constant(constant: Constant) -> str:
    holds = f"{constant.name} = {number(constant.holds_at, 10)}"
    refuted = f"{constant.name} = {number(constant.refuted_at, 10)}"
    if constant.holds_at is None:
        return f"No value of {constant.name} was found at which it holds."
    if constant.witness is None:
        return f"It holds at {holds}, the end of the range: a wider one may hold a better constant."
    return f"It holds at {holds}, and is refuted at {refuted}."
