"""The four decorators that turn a function into a claim."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from pbverify.claims.claim import Callback, Claim, Kind
from pbverify.errors import InputError
from pbverify.sampling.sources import Source
from pbverify.spaces.domain import Domain
from pbverify.spaces.posteriors import Posteriors
from pbverify.spaces.scalars import Choices, Integers, Reals, choices
from pbverify.spaces.source_spaces import SourceSpace
from pbverify.spaces.space import Space

Decorator = Callable[[Callable[..., Any]], Claim]

VERDICTS = ("holds", "refuted", "inconclusive", "error")
#: The arguments that the engine supplies.
SUPPLIED: dict[Kind, set[str]] = {
    "inequality": set(),
    "identity": set(),
    "bound": {"sample", "rng"},
    "expectation": {"w", "rng"},
}


def inequality(**spaces: Any) -> Decorator:
    """Claim that lhs ≤ rhs at every point, where the function returns ``lhs, rhs``.

    Each keyword gives the space of the argument of that name; a plain value stands for itself.
    The function's name is the claim's id, and its docstring the statement. Arrays compare entry by entry.

    Other Parameters
    ----------------
    expect : str
        The verdict that makes the exit status 0 (default ``"holds"``). No judge reads it.
    cite : str
        Where the statement is printed.
    corrects : claim or id, or a list of them
        The false statements that this one replaces.
    steps : list of claims or ids
        Its proof, line by line.
    given : function
        A precondition, of any of the arguments. Points that do not meet it are skipped.
    cases : list of dict
        Points that are always tried. Arguments that a case leaves out get ordinary values.
    """
    return _decorator("inequality", **spaces)


def identity(**spaces: Any) -> Decorator:
    """Claim that lhs = rhs at every point. The options are those of `inequality`."""
    return _decorator("identity", **spaces)


def bound(**spaces: Any) -> Decorator:
    """Claim that lhs ≤ rhs with probability at least 1 − δ, over a sample of m rows from a source.

    It needs spaces for `source`, `m`, and `delta` or `log_delta`. The function may name `sample`, a batch
    of samples, and `rng`; it returns sides of shape (trials,) or scalars. The options are those of `inequality`.
    """
    return _decorator("bound", **spaces)


def expectation(**spaces: Any) -> Decorator:
    """Claim that E lhs = rhs, where lhs has one entry for each row of `w`, the draws from the posterior.

    Other Parameters
    ----------------
    range : (low, high)
        The limits of lhs. With them the test is valid at any number of draws; without, only asymptotically.
    sampler : function
        Another source of `w`. It may name `rng`, `draws` and any of the claim's arguments, and returns an
        array with `draws` rows, or `Chains`.

    The other options are those of `inequality`.
    """
    return _decorator("expectation", **spaces)


def costly(factor: float) -> Callable[[Claim], Claim]:
    """Mark a claim as `factor` times slower than a few lines of NumPy, so that it gets fewer evaluations.

    Budgets are counted in evaluations, never in seconds, so that a run gives the same numbers anywhere.
    """
    if not 0 < factor < math.inf:
        raise InputError(f"`costly` needs a positive factor, not {factor}.")
    return lambda claim: replace(claim, cost=factor)


def _decorator(
    kind: Kind,
    /,
    *,
    expect: str = "holds",
    cite: str | None = None,
    corrects: Claim | str | Iterable[Claim | str] = (),
    steps: Iterable[Claim | str] = (),
    given: Callable[..., Any] | None = None,
    cases: Iterable[dict[str, Any]] = (),
    range: tuple[float, float] | None = None,
    sampler: Callable[..., Any] | None = None,
    **spaces: Any,
) -> Decorator:
    corrected = [corrects] if isinstance(corrects, Claim | str) else corrects or ()
    wrapped = {name: space if isinstance(space, Space) else choices(space) for name, space in spaces.items()}

    def decorate(function: Callable[..., Any]) -> Claim:
        claim = Claim(
            id=function.__name__,
            kind=kind,
            sides=Callback(function),
            domain=Domain({name: space.bound_to(list(spaces)) for name, space in wrapped.items()}),
            expect=expect,
            cite=cite,
            corrects=tuple(other if isinstance(other, str) else other.id for other in corrected),
            steps=tuple(steps),
            given=Callback(given) if given else None,
            cases=tuple(cases),
            range=range if range is None or all(map(math.isfinite, range)) else None,
            sampler=Callback(sampler) if sampler else None,
        )
        for fault in (*_faults(claim), *_bound_faults(claim), *_expectation_faults(claim)):
            raise InputError(f"{claim.id}: {fault}")
        return claim

    return decorate


def _faults(claim: Claim) -> Iterable[str]:
    spaces = claim.domain.spaces
    if claim.expect not in VERDICTS:
        yield f"`expect` must be one of {', '.join(VERDICTS)}, not {claim.expect!r}."
    for name in sorted(spaces.keys() & {"sample", "w", "rng"}):
        yield f"the name `{name}` is reserved. Rename the argument."
    for name in sorted({*claim.domain.structural} - spaces.keys()):
        yield f"a space refers to the argument `{name}`, which has no space. Add {name}=pv.integers(...)."
    for name in claim.domain.dimensions:
        if not _all_within(spaces[name], 1, math.inf, whole=True):
            yield f"`{name}` is a dimension, so its space must hold positive integers."
    callbacks = (
        (claim.sides, SUPPLIED[claim.kind]),
        (claim.given, set[str]()),
        (claim.sampler, {"rng", "draws"}),
    )
    for callback, supplied in callbacks:
        for name, parameter in callback.parameters.items() if callback else ():
            needed = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
            if needed and name not in {*spaces, *supplied}:
                yield f"the argument `{name}` has no space. Give it one in the decorator."
    if not all(isinstance(case, dict) for case in claim.cases):
        yield "`cases` must be a list of dicts, from argument names to values."
    if claim.kind != "expectation" and (claim.range or claim.sampler):
        yield "`range` and `sampler` are options of `expectation` only."


def _bound_faults(claim: Claim) -> Iterable[str]:
    if claim.kind != "bound":
        return
    spaces = claim.domain.spaces
    source = spaces.get(claim.source_argument)
    listed = isinstance(source, Choices) and all(isinstance(value, Source) for value in source.values)
    if not (listed or isinstance(source, SourceSpace)):
        yield "a bound needs `source`: pv.sources(n), pv.loss_sources(n), or sources of your own."
    if not _all_within(spaces.get("m"), 1, math.inf, whole=True):
        yield "a bound needs `m`, the number of rows, with a space of positive integers."
    if len(spaces.keys() & {"delta", "log_delta"}) != 1:
        yield "a bound needs a space for one of `delta` and `log_delta`."
    elif "delta" in spaces and not _all_within(spaces["delta"], math.ulp(0), 1):
        yield "`delta` must lie in (0, 1]."
    elif "log_delta" in spaces and not _all_within(spaces["log_delta"], -math.inf, 0):
        yield "`log_delta` must be at most 0."


def _expectation_faults(claim: Claim) -> Iterable[str]:
    if claim.kind != "expectation":
        return
    if claim.range is not None and not (len(claim.range) == 2 and claim.range[0] < claim.range[1]):
        yield f"`range` must be (low, high) with low < high, not {claim.range}."
    spaces = claim.domain.spaces
    laws = [name for name, space in spaces.items() if isinstance(space, Posteriors)]
    if "w" in claim.sides.parameters and not (claim.sampler or "posterior" in spaces or len(laws) == 1):
        yield "`w` needs an argument `posterior` to be drawn from, or a `sampler`."


def _all_within(space: Space | None, low: float, high: float, *, whole: bool = False) -> bool:
    ends: tuple[Any, ...]
    match space:
        case Integers():
            ends = (space.low, space.high)
        case Reals():
            ends = (space.interval.low, space.interval.high)
        case Choices():
            ends = space.values
        case _:
            return False
    return all(isinstance(end, int if whole else int | float) and low <= end <= high for end in ends)
