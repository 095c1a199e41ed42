"""A claim: a function that returns two sides, and the spaces that its arguments range over."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.choices import choices
from pbverify.spaces.constant import Constant
from pbverify.spaces.domain import Domain
from pbverify.spaces.every import Every
from pbverify.spaces.space import Point, Space

VERDICTS = ("holds", "refuted", "inconclusive", "error")
#: What a claim returns: lhs and rhs, each a number or an array.
Sides = tuple[Any, Any]
ERRATUM = re.compile(r"^Erratum \((?P<kind>[^)]+)\):\s*(?P<note>.+)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, eq=False)
class Callback:
    """A user's function, which receives just the arguments that it names."""

    function: Callable[..., Any]

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @cached_property
    def takes_all(self) -> bool:
        return any(parameter.kind is parameter.VAR_KEYWORD for parameter in self.parameters.values())

    def unmet(self, available: Collection[str]) -> Iterator[str]:
        """A complaint for each argument that it needs, and would not be given."""
        for name, parameter in self.parameters.items():
            needed = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
            if needed and name not in available:
                yield f"the argument `{name}` has no space. Give it one in the decorator."

    def __call__(self, available: Mapping[str, Any]) -> Any:
        return self.call(self.function, available)

    def call(self, function: Callable[..., Any], available: Mapping[str, Any]) -> Any:
        """Call another form of the function with the same arguments."""
        if self.takes_all:
            return function(**available)
        return function(**{name: available[name] for name in self.parameters if name in available})


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """What the decorators return. Calling it calls the function.

    Each kind of claim is a subclass, which has a decorator beside it and a judge in the engine.
    """

    #: The name of the decorator, and the arguments that the judge supplies.
    kind: ClassVar[str]
    supplied: ClassVar[tuple[str, ...]] = ()
    takes_every: ClassVar[bool] = False

    id: str
    sides: Callback
    domain: Domain
    #: The spaces of the `every` arguments. They are chosen after the sample, and so are no part of a point.
    chosen: Mapping[str, Space] = field(default_factory=dict)
    expect: str = "holds"
    cite: str | None = None
    #: These five are for the report alone; `inequality` describes them.
    paper: str | None = None
    printed: bool | None = None
    featured: bool = False
    symbols: Mapping[str, str] = field(default_factory=dict)
    shows: Callback | None = None
    corrects: tuple[str, ...] = ()
    steps: tuple["Claim | str", ...] = ()
    given: Callback | None = None
    cases: tuple[Mapping[str, Any], ...] = ()
    #: The accuracy of the solvers that it calls, as its author vouches for it.
    tolerance: float | None = None
    #: How many times slower than a typical claim this one is; see `costly`.
    cost: float = 1.0
    #: The loader fills in these two. A claim of the catalogue has no file.
    section: str = ""
    file: str | None = None

    @classmethod
    def decorator(cls, keywords: dict[str, Any], **fields: Any) -> "Decorator":
        """The decorator for these keywords, which are options and spaces. `fields` are the subclass's own."""
        keywords = dict(keywords)
        given, shows = keywords.pop("given", None), keywords.pop("shows", None)
        corrects = keywords.pop("corrects", None) or ()
        corrected: Iterable[Claim | str] = [corrects] if isinstance(corrects, Claim | str) else corrects
        options: dict[str, Any] = {
            "expect": keywords.pop("expect", "holds"),
            "cite": keywords.pop("cite", None),
            "paper": keywords.pop("paper", None),
            "printed": keywords.pop("printed", None),
            "featured": keywords.pop("featured", False),
            "symbols": keywords.pop("symbols", {}),
            "shows": Callback(shows) if callable(shows) else shows,
            "corrects": tuple(other if isinstance(other, str) else other.id for other in corrected),
            "steps": tuple(keywords.pop("steps", ())),
            "given": Callback(given) if given else None,
            "cases": tuple(keywords.pop("cases", ())),
        }
        spaces = {name: each if isinstance(each, Space) else choices(each) for name, each in keywords.items()}

        def decorate(function: Callable[..., Any]) -> Claim:
            sides = Callback(function)
            chosen = {name: each.space for name, each in spaces.items() if isinstance(each, Every)}
            free = {name: each for name, each in spaces.items() if name not in chosen}
            tolerance = None
            # A function may have an argument of this name, whose space the keyword then is.
            if "tolerance" in free and "tolerance" not in sides.parameters:
                tolerance = keywords["tolerance"]
                del free["tolerance"]
            claim = cls(
                function.__name__, sides, Domain(free), chosen, tolerance=tolerance, **options, **fields
            )
            for mistake in claim.mistakes():
                raise InputError(f"{claim.id}: {mistake}")
            return claim

        return decorate

    def mistakes(self) -> Iterator[str]:
        """What is wrong with the way that the claim is written."""
        spaces = self.domain.spaces
        chosen_parents = [name for space in self.chosen.values() for name in space.parents(spaces)]
        if self.expect not in VERDICTS:
            yield f"`expect` must be one of {', '.join(VERDICTS)}, not {self.expect!r}."
        if self.tolerance is not None and not (isinstance(self.tolerance, Real) and 0 < self.tolerance < 1):
            yield f"`tolerance` must be a number between 0 and 1, such as 1e-8, not {self.tolerance!r}."
        for name in sorted({*spaces, *self.chosen} & {*self.supplied}):
            yield f"the name `{name}` is reserved, since `{self.kind}` supplies it. Rename the argument."
        if sum(isinstance(space, Constant) for space in spaces.values()) > 1:
            yield "only one argument can be a `constant`. Give the others their values."
        if self.chosen and not self.takes_every:
            name = next(iter(self.chosen))
            yield f"`every` is for claims about samples. This one is about every `{name}` already: drop it."
        for name in self.chosen.keys() & (self.given.parameters if self.given else ()):
            yield f"`given` cannot name `{name}`, which is chosen after the sample. Use `np.where` on the sides."
        if spaces.keys() & {"range", "sampler"}:
            yield "`range` and `sampler` are options of `expectation` and `on_average` only."
        for name in sorted({*self.domain.structural, *chosen_parents} - spaces.keys()):
            yield f"a space refers to the argument `{name}`, which has no space. Add {name}=pv.integers(...)."
        for name in (*self.domain.dimensions, *chosen_parents):
            if not self.ranges_within(name, 1, math.inf, whole=True):
                yield f"`{name}` is a dimension, so its space must hold positive integers."
        yield from self.sides.unmet([*spaces, *self.chosen, *self.supplied])
        if self.given:
            yield from self.given.unmet(spaces)
        if not all(isinstance(case, dict) for case in self.cases):
            yield "`cases` must be a list of dicts, from argument names to values."
        yield from self._mistakes_in_wording()

    def _mistakes_in_wording(self) -> Iterator[str]:
        spaces = [*self.domain.spaces, *self.chosen]
        if not (isinstance(self.cite, str | None) and isinstance(self.paper, str | None)):
            yield "`cite` and `paper` must be text."
        if not (isinstance(self.printed, bool | None) and isinstance(self.featured, bool)):
            yield "`printed` and `featured` must be True or False."
        if not isinstance(self.symbols, Mapping) or not all(
            name in spaces and isinstance(symbol, str) for name, symbol in self.symbols.items()
        ):
            yield f"`symbols` must be a dict from its arguments ({', '.join(spaces)}) to LaTeX."
        if isinstance(self.shows, Callback):
            yield from self.shows.unmet([*spaces, "sample"] if "sample" in self.supplied else spaces)
        elif self.shows is not None:
            yield "`shows` must be a function of the arguments, which returns a dict."

    def ranges_within(self, name: str, low: float, high: float, *, whole: bool = False) -> bool:
        """Whether there is such an argument, and all its values are numbers between these limits."""
        if name not in self.domain.spaces or name in self.domain.sized:
            return False
        space = self.domain.spaces[name]
        values = space.members()
        if values is None or isinstance(values, range):
            values = (space.nearest(-math.inf), space.nearest(math.inf))
        kind = int if whole else int | float
        return all(isinstance(value, kind) and low <= value <= high for value in values)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.sides.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}>"

    @property
    def statement(self) -> str:
        return ERRATUM.sub("", self._docstring).strip()

    @property
    def erratum(self) -> dict[str, str] | None:
        found = ERRATUM.search(self._docstring)
        return found.groupdict() if found else None

    @property
    def _docstring(self) -> str:
        return inspect.cleandoc(self.sides.function.__doc__ or "")

    @property
    def proof(self) -> tuple["Claim", ...]:
        """The steps, once the loader has replaced their ids by claims."""
        return tuple(step for step in self.steps if isinstance(step, Claim))

    @property
    def constant(self) -> str | None:
        """The argument whose best value is sought."""
        return next((name for name, space in self.domain.spaces.items() if isinstance(space, Constant)), None)

    @property
    def uses_rng(self) -> bool:
        return "rng" in self.sides.parameters and "rng" in self.supplied

    def arguments(self, point: Point) -> dict[str, Any]:
        """The point's values, as copies where the function could alter them."""
        values = ((name, point[name]) for name in self.domain.spaces)
        return {name: value.copy() if isinstance(value, np.ndarray) else value for name, value in values}

    def admits(self, point: Point) -> bool:
        return self.given is None or bool(self.given(self.arguments(point)))


Decorator = Callable[[Callable[..., Any]], Claim]


def costly(factor: float) -> Callable[[Claim], Claim]:
    """Mark a claim as `factor` times slower than a few lines of NumPy, so that it gets fewer evaluations.

    Budgets are counted in evaluations, never in seconds, so that a run gives the same numbers anywhere.
    """
    if not 0 < factor < math.inf:
        raise InputError(f"`costly` needs a positive factor, not {factor}.")
    return lambda claim: replace(claim, cost=factor)
