"""`replay`."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile, with_steps
from pbverify.commands.rechecking import recheck_certificate
from pbverify.commands.running import Options, execute
from pbverify.commands.targets import find_claims, find_source, listed, only_claims
from pbverify.engine.replay import replay_witness
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate
from pbverify.results.run import Run, read_run
from pbverify.results.verdicts import Result, Witness
from pbverify.spaces.space import Point

#: With these settings of `coverage` and `search`, the user names points that may lie outside a claim's spaces.
NAMING = ("source", "m", "delta")


def replay(
    saved: Run | str | Path,
    *,
    data: Any = None,
    claims: Iterable[Claim] = (),
    only: str | Iterable[str] = (),
    **options: Any,
) -> Run:
    """Judge every saved witness again, and recompute every saved certificate from its model and its data.

    A witness that still refutes gives the verdict `refuted`, and a certificate that checks out `holds`: both
    are what is expected. `data` says where a certificate's data are, if they have moved, and `claims`
    supplies claims that are in no file, such as a notebook's. `only` names the claims or steps whose
    witnesses are wanted, and leaves out all else.
    """
    common = Options(**options)
    run = saved if isinstance(saved, Run) else read_run(saved)
    folder = Path() if isinstance(saved, Run) else Path(saved).absolute().parent
    witnesses = {
        (each.file, each.id): witness
        for each in _with_steps(run)
        if (witness := each.witness or (each.constant and each.constant.witness))
    }
    if wanted := set(listed(only)):
        for name in sorted(wanted - {name for _, name in witnesses}):
            raise InputError(f"The results have no witness for {name!r}.")
        witnesses = {key: witness for key, witness in witnesses.items() if key[1] in wanted}
        run = run.model_copy(update={"certificates": ()})
    given = {claim.id: claim for claim in with_steps(only_claims(find_claims(claims)))}
    loaded = {(file, name): given.get(name) or _claim(file, name, folder) for file, name in witnesses}
    anywhere = any(run.settings.get(name) for name in NAMING)

    def task(claim: Claim, witness: Witness) -> Callable[[], Result]:
        source = _named_source(claim, witness, run.settings, folder)
        return partial(replay_witness, claim, witness, source, common.seed, anywhere=anywhere)

    def rows_of(certificate: Certificate) -> Any:
        path = certificate.data.path
        return _located(path, folder) if data is None and path else data

    def with_certificates(replayed: Run) -> Run:
        rechecked = [recheck_certificate(each, rows_of(each)) for each in run.certificates]
        results = (*replayed.results, *(result for result, _ in rechecked))
        certificates = tuple(certificate for _, certificate in rechecked)
        return replayed.model_copy(update={"results": results, "certificates": certificates})

    tasks = [task(claim, witnesses[key]) for key, claim in loaded.items() if isinstance(claim, Claim)]
    return execute(
        "replay",
        list(loaded.values()),
        lambda scheduler: scheduler.map(tasks, total=len(tasks)),
        common,
        settings=run.settings,
        inputs=tasks,
        finish=with_certificates,
    )


def _with_steps(results: Iterable[Result]) -> Iterator[Result]:
    for result in results:
        yield result
        yield from _with_steps(result.steps)


def _located(name: str, folder: Path) -> str:
    """A file that results in `folder` name. Both may have been moved, or sent to someone else."""
    file, colons, member = name.partition("::")
    nearby = (place / path for path in (file, Path(file).name) for place in (folder, folder.parent, Path()))
    return next((f"{path}{colons}{member}" for path in (Path(file), *nearby) if path.is_file()), name)


def _claim(file: str | None, name: str, folder: Path) -> Claim | BrokenFile:
    file = file and _located(file, folder)
    if file and not Path(file).is_file():
        raise InputError(
            f"The claim {name} comes from {file}, which is missing. Put {Path(file).name} beside the results, "
            "or in Python pass `claims`."
        )
    return find_claims([f"{file}::{name}" if file else name])[0]


def _named_source(claim: Claim, witness: Witness, settings: dict[str, Any], folder: Path) -> Point:
    """A witness from `coverage` may name a source that only the run's settings can find."""
    if not isinstance(claim, Bound):
        return {}
    written = witness.point.get(claim.source_argument)
    if isinstance(written, dict) and "atoms" in written:
        return {}
    wanted = written.get("name") if isinstance(written, dict) else written
    reading = {name: settings[name] for name in ("label", "positive", "drop") if name in settings}
    for name in settings.get("source", ()):
        # If it was the one wanted, the verdict will say that it is missing.
        with contextlib.suppress(InputError):
            source = find_source(_located(name, folder), **reading)
            if wanted in (name, source.name):
                return {claim.source_argument: source}
    return {}
