"""Finding claims: in a module, in a user's file, or by id."""

import difflib
import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType

from pbverify.claims.claim import Claim
from pbverify.claims.user_files import FAILURES, PACKAGE, import_file
from pbverify.errors import InputError

Target = Claim | str | Path


@dataclass(frozen=True)
class BrokenFile:
    """A file that did not import, or one definition in it. It is reported, and the other claims still run."""

    file: str
    reason: str
    #: The name of the definition; None for the whole file.
    id: str | None = None


def describe_error(error: BaseException, file: str) -> str:
    """The error, with the innermost line of `file` that led to it."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename == file:
        lines = [error.lineno]
        message = f"{type(error).__name__}: {error.msg}"
    message = message.encode(errors="backslashreplace").decode()  # A lone surrogate cannot be saved.
    return f"{Path(file).name}, line {lines[-1]}: {message}" if lines else message


def _is_imported(claim: Claim, module: ModuleType) -> bool:
    home = getattr(inspect.unwrap(claim.sides.function), "__globals__", {})
    # A claim that has a section was loaded from elsewhere, such as the catalogue.
    return home is not vars(module) and (home.get(claim.id) is claim or bool(claim.section))


def claims_in(module: ModuleType, *, section: str, file: str | None = None) -> list[Claim]:
    """The claims that a module defines, alone or in lists, apart from those that are steps of another."""
    values = (value if isinstance(value, list | tuple) else [value] for value in vars(module).values())
    found = list(dict.fromkeys(item for items in values for item in items if isinstance(item, Claim)))
    by_id = {claim.id: claim for claim in found}
    if len(by_id) < len(found):
        twice = next(claim.id for claim in found if by_id[claim.id] is not claim)
        raise InputError(f"Two claims are called {twice}. Give each function a name of its own.")
    own = [claim for claim in found if not _is_imported(claim, module)]
    placed = [place(claim, by_id, section=section, file=file) for claim in own]
    steps = {step.id for claim in placed for step in claim.proof}
    return [claim for claim in placed if claim.id not in steps]


def place(claim: Claim, known: Mapping[str, Claim], *, section: str, file: str | None) -> Claim:
    """The claim with its home filled in, and its steps as claims."""
    steps = [lookup(step, known) if isinstance(step, str) else step for step in claim.steps]
    placed = tuple(place(step, known, section=section, file=file) for step in steps)
    return replace(claim, steps=placed, section=section, file=file)


def with_steps(claims: Iterable[Claim]) -> Iterator[Claim]:
    for claim in claims:
        yield claim
        yield from with_steps(claim.proof)


def lookup(name: str, known: Mapping[str, Claim]) -> Claim:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=3)
        hint = f"Did you mean {' or '.join(close)}?" if close else "`pbverify list` shows the ids."
        raise InputError(f"There is no claim {name!r}. {hint}")
    return known[name]


def load_file(path: Path) -> list[Claim | BrokenFile]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    path = path.resolve()
    try:
        module = import_file(path)
        claims: list[Claim | BrokenFile] = [*claims_in(module, section=path.name, file=str(path))]
    except (Exception, SystemExit) as error:
        # An extension module makes an ImportError of Ctrl-C.
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from error
        return [BrokenFile(str(path), f"The file does not import. {describe_error(error, str(path))}")]
    for name, failure in vars(module)[FAILURES].items():
        reason = f"It could not be defined. {describe_error(failure, str(path))}"
        claims.append(BrokenFile(str(path), reason, name))
    if not claims:
        raise InputError(f"{path.name} defines no claim. Decorate a function with pv.inequality or its like.")
    return claims


def load(targets: Iterable[Target], catalogue: Callable[[], list[Claim]]) -> list[Claim | BrokenFile]:
    """The claims that the targets name: an id, ``file.py``, ``file.py::id``, or a claim itself."""
    loaded: list[Claim | BrokenFile] = []
    load_once = cache(load_file)
    for target in dict.fromkeys(targets):
        if isinstance(target, Claim):
            home = Path(target.sides.function.__code__.co_filename)
            file = None if home.is_relative_to(PACKAGE) else str(home)
            loaded.append(target if target.section else place(target, {}, section=home.name, file=file))
            continue
        path, _, name = str(target).partition("::")
        if path.endswith(".py"):
            found = load_once(Path(path).resolve())
            loaded += _named(name, found) if name else found
        elif Path(path).name == path:
            loaded += _named(str(target), catalogue())
        else:
            raise InputError(f"{target} is neither a claim's id nor a .py file.")
    return loaded


def _named(name: str, found: Sequence[Claim | BrokenFile]) -> Sequence[Claim | BrokenFile]:
    """The claim or step of this name, or why it did not load."""
    broken = [each for each in found if isinstance(each, BrokenFile) and each.id in (name, None)]
    claims = with_steps(each for each in found if isinstance(each, Claim))
    return broken or [lookup(name, {claim.id: claim for claim in claims})]
