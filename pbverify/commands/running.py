"""What the judging commands share: workers, saved work, and a report even when they are interrupted."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile, with_steps
from pbverify.commands.publishing import publish, publish_partial
from pbverify.engine.budget import checked_effort
from pbverify.engine.runtime import backends, cluster, user_code, workers
from pbverify.engine.runtime.fingerprint import fingerprint
from pbverify.engine.runtime.journal import Journal
from pbverify.engine.runtime.scheduler import Progress, Scheduler
from pbverify.engine.runtime.versions import versions
from pbverify.engine.verdicts import broken_result
from pbverify.errors import InputError
from pbverify.results.folder import OutputFolder
from pbverify.results.run import Run
from pbverify.results.verdicts import Result
from pbverify.sampling.sources import Source

MAX_WORKERS = 1024


def checked_count(name: str, value: Any, low: int, high: float) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be an integer from {low} to {high:,}, not {value!r}.")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `check`, `coverage`, `search` and `replay`. Only the first two can change a number."""

    seed: int = 0
    effort: str = "standard"
    workers: int | None = None
    dask: str | None = None
    #: Whether to use worker processes even where this one would be quicker. The command always does.
    isolated: bool = False
    #: A folder for `results.json` and `index.html`. With one, an interrupted call resumes when repeated.
    out: str | Path | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", checked_count("The seed", self.seed, 0, 2**63 - 1))
        checked_effort(self.effort)
        if self.workers is not None:
            checked_count("The number of workers", self.workers, 1, MAX_WORKERS)


def _backend(
    options: Options, claims: Sequence[Claim], sources: Sequence[Source]
) -> AbstractContextManager[backends.Backend]:
    if options.dask:
        return cluster.dask(options.dask)
    size = options.workers or backends.available_cores()
    # In a program that has started JAX a pool takes seconds, which one claim should not wait for.
    is_worth_it = size > 1 and (workers.can_fork() or len(claims) > 1)
    if claims and (options.isolated or is_worth_it):
        return workers.processes(size, with_steps(claims), sources)
    if size > 1 and options.effort == "deep":
        backends.import_jax()
    return backends.threads(size)


def _shell_command(command: str, result: Result, settings: dict[str, Any]) -> str:
    # A file that did not import has no claim to name.
    target = f"{result.file}::{result.id}" if result.file and result.kind else result.file or result.id
    words = ["pbverify", command, target]
    for name, value in settings.items():
        flag = f"--{name.replace('_', '-')}"
        match value:
            case None | False | []:
                pass
            case True:
                words.append(flag)
            case list() if name in ("source", "drop"):
                words += [word for item in value for word in (flag, str(item))]
            case list():
                words.append(f"{flag}={','.join(map(str, value))}")
            case _:
                words.append(f"{flag}={value}")
    return shlex.join(words)


def execute(
    command: str,
    loaded: Sequence[Claim | BrokenFile],
    job: Callable[[Scheduler], Iterator[Result]],
    options: Options,
    *,
    settings: dict[str, Any] | None = None,
    sources: Sequence[Source] = (),
    inputs: object = None,
    finish: Callable[[Run], Run] = lambda run: run,
) -> Run:
    """Run a job that yields a result for each claim. `inputs` is whatever else its numbers depend on."""
    settings = {**(settings or {}), "seed": options.seed, "effort": options.effort}
    claims = [claim for claim in loaded if isinstance(claim, Claim)]
    files = [claim.file for claim in claims if claim.file]
    folder = None if options.out is None else OutputFolder(options.out)
    done: dict[tuple[str | None, str | None], Result] = {
        (each.file, each.id): broken_result(each) for each in loaded if isinstance(each, BrokenFile)
    }
    keys = list(dict.fromkeys((each.file, each.id) for each in loaded))

    def run_so_far() -> Run:
        results = [done[key] for key in keys if key in done]
        if command != "replay":
            results = [
                each.model_copy(update={"command": _shell_command(command, each, settings)})
                for each in results
            ]
        pending = tuple(key[1] for key in keys if key not in done)
        return Run(
            command=command,
            partial=bool(pending),
            pending=pending,
            settings=settings,
            versions=versions(),
            results=tuple(results),
        )

    try:
        with ExitStack() as stack:
            stack.enter_context(backends.process_settings())
            stack.enter_context(backends.numerics())
            stack.enter_context(user_code.pickling_by_value())
            key = folder and fingerprint(files, (command, settings, claims, sources, inputs))
            if folder:
                folder.reserve()
            # Workers start before the folder is locked, or they would inherit the lock.
            backend = stack.enter_context(_backend(options, claims, sources))
            journal = Journal(stack.enter_context(folder.working(key))) if folder and key else None
            for result in job(Scheduler(backend, journal, options.progress)):
                done[result.file, result.id] = result
            run = finish(run_so_far())
            if folder and key:
                publish(run, folder)
        if folder and key:
            folder.tidy(key)
    except KeyboardInterrupt:
        if folder is None:
            raise
        raise publish_partial(run_so_far(), folder) from None
    return run
