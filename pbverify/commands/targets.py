"""From the names that users type to claims, sources and levels."""

import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

from pbverify import theory
from pbverify.catalogue import catalogue
from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile, Target, describe_error, load, with_steps
from pbverify.claims.user_files import import_file
from pbverify.errors import InputError
from pbverify.sampling.named_sources import named_source
from pbverify.sampling.own_sources import finite_source
from pbverify.sampling.sources import Source
from pbverify.spaces.posteriors import Posteriors

Targets = Target | Iterable[Target]


def listed(values: Any) -> list[Any]:
    """One value or several, as a list without repeats."""
    if values is None:
        return []
    several = isinstance(values, Iterable) and not isinstance(values, str)
    items = values if several else [values]
    return list(dict.fromkeys(item.item() if hasattr(item, "item") else item for item in items))


def find_claims(targets: Iterable[Targets]) -> list[Claim | BrokenFile]:
    found: dict[tuple[str | None, str | None], Claim | BrokenFile] = {}
    for each in load((target for group in targets for target in listed(group)), catalogue):
        first = found.setdefault((each.file, getattr(each, "id", None)), each)
        if isinstance(each, Claim) and isinstance(first, Claim) and first.sides is not each.sides:
            raise InputError(f"Two claims are called {each.id}. Give each function a name of its own.")
    for claim in with_steps(only_claims(found.values())):
        if claim.file:
            _check_families(claim)
    return list(found.values())


def _check_families(claim: Claim) -> None:
    """A space cannot check its families itself, because they need JAX and loading a claim must not."""
    spaces = claim.domain.spaces
    try:
        for space in spaces.values():
            if isinstance(space, Posteriors):
                argument = space.family_argument(spaces)
                listing = spaces[argument].members() if argument else space.families
                for family in listing or ():
                    record = theory.families.find_family(family)
                    if record.default_shape and not isinstance(space.shape, str):
                        record.checked_shape(space.shape)
    except InputError as error:
        code = claim.sides.function.__code__
        raise InputError(f"{Path(code.co_filename).name}, line {code.co_firstlineno}: {error}") from error


def only_claims(loaded: Iterable[Claim | BrokenFile]) -> list[Claim]:
    return [claim for claim in loaded if isinstance(claim, Claim)]


def find_source(source: Source | str | Path, **reading: Any) -> Source:
    """A source from its name, from ``file.py::name``, or from a data file, which `reading` says how to read."""
    if isinstance(source, Source):
        return source
    path, _, name = str(source).partition("::")
    if path.endswith(".py"):
        return _defined_source(Path(path), name)
    if not Path(source).is_file():
        return named_source(str(source))
    from pbverify.certification import signed_rows
    from pbverify.data import read_dataset

    return finite_source(signed_rows(read_dataset(source, **reading)), radius=1.0, name=str(source))


def _defined_source(path: Path, name: str) -> Source:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    path = path.resolve()
    try:
        module = import_file(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path.name} does not import. {describe_error(error, str(path))}") from error
    source = getattr(module, name, None)
    if not isinstance(source, Source):
        raise InputError(f"{path.name} defines no source called {name!r}. Write --source {path.name}::NAME.")
    return source


def checked_levels(delta: Any, log_delta: Any) -> list[tuple[float, float | None]]:
    """Each level's logarithm, and δ itself where it was given."""
    for value in listed(delta):
        if not (isinstance(value, Real) and 0 < float(value) < 1):
            raise InputError(f"delta must lie strictly between 0 and 1, not {value!r}.")
    for value in listed(log_delta):
        if not (isinstance(value, Real) and -math.inf < float(value) < 0):
            raise InputError(f"log_delta must be a finite negative number, not {value!r}.")
    return [
        *((math.log(value), value) for value in listed(delta)),
        *((float(value), None) for value in listed(log_delta)),
    ]
