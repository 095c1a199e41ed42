"""`replay`."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile
from pbverify.claims.space import Point
from pbverify.commands.running import Options, execute
from pbverify.commands.targets import find_claims, find_source
from pbverify.engine.replay import replay_witness
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate
from pbverify.results.run import Run, read_run
from pbverify.results.verdicts import Result, Witness

#: Recomputed bounds may differ from the saved ones by this much, with other library versions.
CERTIFICATE_TOLERANCE = 1e-7


def replay(saved: Run | str | Path, *, data: Any = None, **options: Any) -> Run:
    """Judge every saved witness again, and recompute every saved certificate from its model and its data.

    A witness that still refutes gives the verdict `refuted`, and a certificate that checks out `holds`: both
    are what is expected. `data` says where a certificate's data are, if they have moved.
    """
    run, common = saved if isinstance(saved, Run) else read_run(saved), Options(**options)
    witnessed = {(each.file, each.id): each.witness for each in _with_steps(run) if each.witness}
    loaded = {key: _claim(*key, saved) for key in witnessed}
    tasks = [
        partial(replay_witness, claim, witnessed[key], _known(claim, witnessed[key], run), common.seed)
        for key, claim in loaded.items()
        if isinstance(claim, Claim)
    ]
    rechecked = [_recheck(certificate, data) for certificate in run.certificates]

    def with_certificates(replayed: Run) -> Run:
        results = (*replayed.results, *(result for result, _ in rechecked))
        return replayed.model_copy(
            update={"results": results, "certificates": tuple(each for _, each in rechecked)}
        )

    return execute(
        "replay",
        list(loaded.values()),
        lambda scheduler: scheduler.map(tasks, total=len(tasks)),
        common,
        inputs=run.to_json(),
        finish=with_certificates,
    )


def _with_steps(results: Iterable[Result]) -> Iterator[Result]:
    for result in results:
        yield result
        yield from _with_steps(result.steps)


def _claim(file: str | None, name: str, saved: Run | str | Path) -> Claim | BrokenFile:
    if file and not Path(file).is_file() and not isinstance(saved, Run):
        # The report and its claims may have been sent to someone else.
        nearby = (
            folder / Path(file).name for folder in (Path(saved).parent, Path(saved).parent.parent, Path())
        )
        file = next((str(path) for path in nearby if path.is_file()), file)
    if file and not Path(file).is_file():
        raise InputError(
            f"The claim {name} comes from {file}, which is missing. Put {Path(file).name} beside the results."
        )
    return find_claims([f"{file}::{name}" if file else name])[0]


def _known(claim: Claim, witness: Witness, run: Run) -> Point:
    """A witness from `coverage` may name a source that only the run's settings can find."""
    written, settings = witness.point.get(claim.source_argument), dict[str, Any](run.settings)
    if run.command != "coverage" or (isinstance(written, dict) and "atoms" in written):
        return {}
    reading = {name: settings.get(name) for name in ("label", "positive")} | {
        "drop": settings.get("drop", ())
    }
    sources = (find_source(name, **reading) for name in settings.get("source", ()))
    wanted = written.get("name") if isinstance(written, dict) else written
    return next(({claim.source_argument: source} for source in sources if source.name == wanted), {})


def _recheck(saved: Certificate, data: Any) -> tuple[Result, Certificate]:
    from pbverify.certification import recheck

    fresh = recheck(saved, data)
    pairs = {
        name: (getattr(saved, name), getattr(fresh, name)) for name in ("gibbs_bound", "classifier_bound")
    }
    wrong = [
        f"{name} is saved as {before:.6g}, but the model and the data give {after:.6g}."
        for name, (before, after) in pairs.items()
        if not math.isclose(before, after, rel_tol=0, abs_tol=CERTIFICATE_TOLERANCE)
    ]
    reason = " ".join(wrong) or "Both bounds were recomputed from the saved model and the data, and agree."
    verdict = "refuted" if wrong else "holds"
    return Result(
        id=f"certificate_{saved.method}", kind="bound", verdict=verdict, reason=reason, section="Certificates"
    ), fresh
