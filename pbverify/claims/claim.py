"""A claim: a function that returns two sides, and the spaces that its arguments range over."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pbverify.spaces.domain import Domain
from pbverify.spaces.source_spaces import SourceSpace
from pbverify.spaces.space import Point

Kind = Literal["inequality", "identity", "bound", "expectation"]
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

    def __call__(self, available: Mapping[str, Any]) -> Any:
        if self.takes_all:
            return self.function(**available)
        return self.function(**{name: available[name] for name in self.parameters if name in available})


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """What the four decorators return. Calling it calls the function."""

    id: str
    kind: Kind
    sides: Callback
    domain: Domain
    expect: str = "holds"
    cite: str | None = None
    corrects: tuple[str, ...] = ()
    steps: tuple["Claim | str", ...] = ()
    given: Callback | None = None
    cases: tuple[Mapping[str, Any], ...] = ()
    range: tuple[float, float] | None = None
    sampler: Callback | None = None
    #: How many times slower than a typical claim this one is; see `costly`.
    cost: float = 1.0
    #: The loader fills in these two. A claim of the catalogue has no file.
    section: str = ""
    file: str | None = None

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

    @cached_property
    def source_argument(self) -> str:
        """The argument that a bound's samples are drawn from."""
        named = [name for name, space in self.domain.spaces.items() if isinstance(space, SourceSpace)]
        return "source" if "source" in self.domain.spaces or not named else named[0]

    @property
    def level_argument(self) -> str:
        return "log_delta" if "log_delta" in self.domain.spaces else "delta"

    @property
    def uses_rng(self) -> bool:
        return "rng" in self.sides.parameters

    def arguments(self, point: Point) -> dict[str, Any]:
        """The point's values, as copies where the function could alter them."""
        return {name: space.fresh(point[name]) for name, space in self.domain.spaces.items()}

    def admits(self, point: Point) -> bool:
        return self.given is None or bool(self.given(self.arguments(point)))
