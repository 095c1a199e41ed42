"""The sentences that explain a verdict."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pbverify.engine.budget import FALSE_ALARM
from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.sampling.diagnostics import MAX_RHAT, MIN_ESS

MAX_LISTED = 12


def _value(value: Any) -> str:
    match value:
        case {"name": name}:
            return f"{{{name}}}" if name.startswith("P(") else name
        case {"family": family, "shape": shape, "loc": loc, "scatter": scatter}:
            return f"{family}(loc {_value(loc)}, scatter {_value(scatter)}{f', shape {shape:g}' if shape else ''})"
        case list() if len(value) > MAX_LISTED or (value and isinstance(value[0], list) and len(value) > 4):
            return f"[{len(value)} {'rows' if isinstance(value[0], list) else 'numbers'}]"
        case list():
            return f"[{', '.join(map(_value, value))}]"
        case float():
            return f"{value:.12g}"
    return str(value)


def describe_point(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_value(value)}" for name, value in point.items()) or "its only point"


def _apart(first: float, second: float) -> tuple[str, str]:
    """Both numbers, with enough digits to tell them apart."""
    digits = next((digits for digits in range(3, 17) if f"{first:.{digits}g}" != f"{second:.{digits}g}"), 3)
    return f"{first + 0.0:.{digits + 1}g}", f"{second + 0.0:.{digits + 1}g}"


def describe_failure(case: Case) -> str:
    return f"At {describe_point(case.point)}: {_failure(case)}."


def _failure(case: Case) -> str:
    match case:
        case PointCase():
            return "the left side is {} and the right side is {}".format(*_apart(case.lhs, case.rhs))
        case ExpectationCase():
            estimate, expected = _apart(case.estimate, case.expected)
            reach = (case.interval[1] - case.interval[0]) / 2
            return f"{case.draws:,} fresh draws give {estimate} ± {reach:.2g}, but the closed form gives {expected}"
        case BoundCase(method="exact", log_failure=float(log_failure)):
            if case.delta < 1e-300:
                return "it fails with log probability {}, above ln δ = {} (exact sum)".format(
                    *_apart(log_failure, case.log_delta)
                )
            return "it fails with probability {}, above δ = {} (exact sum)".format(
                *_apart(math.exp(log_failure), case.delta)
            )
    low, delta = _apart(case.failure_interval[0], case.delta)
    evidence = (
        f"{case.failures:,} of {case.trials:,} fresh samples" if case.method == "sampled" else "by splitting"
    )
    return f"it fails with probability at least {low}, above δ = {delta} ({evidence})"


def describe_doubt(case: Case) -> str:
    """Why a case is inconclusive, and what would settle it."""
    return f"At {describe_point(case.point)}: {_doubt(case)}."


def _doubt(case: Case) -> str:
    match case:
        case PointCase():
            return "the formula overflows or loses all its digits. A steadier one would settle it"
        case ExpectationCase(rhat=float(rhat), ess=float(ess)) if (
            case.divergences or not rhat <= MAX_RHAT or ess < MIN_ESS
        ):
            return (
                f"the chains have not converged (R-hat {rhat:.3f}, ESS {ess:.0f}, {case.divergences} divergences). "
                f"Longer chains may settle it. They need R-hat at most {MAX_RHAT}, ESS {MIN_ESS} and no divergence"
            )
        case ExpectationCase() if not math.isfinite(case.resolution):
            return "the mean is infinite, or rests on too few draws. A bounded lhs with a `range` would settle it"
        case ExpectationCase():
            return (
                "the closed form lies near the end of the draws' interval. A higher --effort would settle it"
            )
    low, high = case.failure_interval
    needed = math.ceil(math.log(100 / FALSE_ALARM) / max(case.delta, 1e-300))
    remedy = f"about {needed:,} trials" if case.trials < needed < 1e9 else "more trials, or an exact sum"
    return f"the failure probability lies in [{low:.3g}, {high:.3g}], and δ = {case.delta:.3g}. It needs {remedy}"


def describe_support(
    cases: Sequence[Case], evaluations: int, slack: float | None, resolution: float | None
) -> str:
    searched = f"Nothing refuted it at {evaluations:,} {'point' if evaluations == 1 else 'points'}."
    listed = "the case listed" if len(cases) == 1 else f"each of the {len(cases)} cases listed"
    if resolution is not None:
        return f"{searched} Draws agree on {listed}; an error of {resolution:.2g} would have shown on half."
    loose = "" if slack is None else f" Its least slack is {slack:.3g}."
    if isinstance(cases[0], BoundCase):
        return f"{searched} It fails with probability at most δ on {listed}.{loose}"
    return searched + loose
