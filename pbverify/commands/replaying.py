"""`replay`."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile, with_steps
from pbverify.commands.running import Options, execute
from pbverify.commands.targets import find_claims, find_source, only_claims
from pbverify.engine.replay import replay_witness
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate
from pbverify.results.run import Run, read_run
from pbverify.results.verdicts import Result, Witness
from pbverify.spaces.space import Point

#: Recomputed figures may differ from the saved ones by this much, with other library versions.
CERTIFICATE_TOLERANCE = 1e-7
CERTIFICATE_FIGURES = (
    "gibbs_bound",
    "classifier_bound",
    "rows",
    "bound_rows",
    "empirical_gibbs_risk",
    "empirical_classifier_risk",
    "kl",
)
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
    run, folder = (
        (saved, Path()) if isinstance(saved, Run) else (read_run(saved), Path(saved).absolute().parent)
    )
    witnesses = {
        (each.file, each.id): witness
        for each in _with_steps(run)
        if (witness := each.witness or (each.constant and each.constant.witness))
    }
    if wanted := {only} if isinstance(only, str) else set(only):
        for name in sorted(wanted - {name for _, name in witnesses}):
            raise InputError(f"The results have no witness for {name!r}.")
        witnesses = {key: witness for key, witness in witnesses.items() if key[1] in wanted}
        run = run.model_copy(update={"certificates": ()})
    given = {claim.id: claim for claim in with_steps(only_claims(find_claims(claims)))}
    loaded = {(file, name): given.get(name) or _claim(file, name, folder) for file, name in witnesses}
    anywhere = any(run.settings.get(name) for name in NAMING)
    tasks = [
        partial(
            replay_witness,
            claim,
            witnesses[key],
            _named_source(claim, witnesses[key], run.settings, folder),
            common.seed,
            anywhere=anywhere,
        )
        for key, claim in loaded.items()
        if isinstance(claim, Claim)
    ]

    def with_certificates(replayed: Run) -> Run:
        rechecked = [_recheck(certificate, data, folder) for certificate in run.certificates]
        results = (*replayed.results, *(result for result, _ in rechecked))
        return replayed.model_copy(
            update={"results": results, "certificates": tuple(each for _, each in rechecked)}
        )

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
    if file and not Path(file := _located(file, folder)).is_file():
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
        with contextlib.suppress(
            InputError
        ):  # If it was the one wanted, the verdict will say that it is missing.
            source = find_source(_located(name, folder), **reading)
            if wanted in (name, source.name):
                return {claim.source_argument: source}
    return {}


def _recheck(saved: Certificate, data: Any, folder: Path) -> tuple[Result, Certificate]:
    from pbverify.certification.rechecking import recheck, what_is_missing

    result = partial(Result, id=f"certificate_{saved.method}", kind="bound", section="Certificates")
    if missing := what_is_missing(saved):
        return result(verdict="inconclusive", reason=missing), saved
    fresh = recheck(saved, _located(saved.data.path, folder) if data is None and saved.data.path else data)
    before, after = _figures(saved), _figures(fresh)
    wrong = [
        f"{name} is saved as {before.get(name, math.nan):.6g}, "
        f"but the model and the data give {after.get(name, math.nan):.6g}."
        for name in before | after
        if not math.isclose(
            before.get(name, math.nan),
            after.get(name, math.nan),
            rel_tol=CERTIFICATE_TOLERANCE,
            abs_tol=CERTIFICATE_TOLERANCE,
        )
    ]
    reason = " ".join(wrong) or "The bounds were recomputed from the saved model and the data, and agree."
    return result(verdict="refuted" if wrong else "holds", reason=reason), fresh


def _figures(certificate: Certificate) -> dict[str, float]:
    figures = {name: getattr(certificate, name) for name in CERTIFICATE_FIGURES}
    figures |= {f"The bound for class {name!r}": bound for name, bound in certificate.class_bounds.items()}
    return {name: value for name, value in figures.items() if value is not None}
