"""Each command: call the function of its name, print what comes back, and give the exit status."""

import io
import json as json_module
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from rich.console import Console

import pbverify as pv
from pbverify.errors import InputError
from pbverify.results.folder import PAGE, RESULTS, OutputFolder
from pbverify.results.run import Run, read_run


def prepare_process() -> None:
    """Settings that only a program, and never a library, may choose."""
    # Keeping compiled code between runs saves seconds on each, but JAX skips small programs unless told.
    cache = user_cache_path("pbverify") / "jax"
    if os.access(next(folder for folder in (cache, *cache.parents) if folder.exists()), os.W_OK):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A legacy code page has no δ.


def _show(run: Run, out: str | Path | None, *, json: bool) -> int:
    if json:
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{run.to_json()}\n".encode())
        return run.exit_status
    from pbverify.report.terminal import print_run

    console = Console()
    print_run(run, console)
    if out is not None:
        console.print(
            f"\nReport: {(Path(out) / PAGE).resolve().as_uri()}",
            markup=False,
            highlight=False,
            soft_wrap=True,
        )
    return run.exit_status


def _judge(function: Callable[..., Run], *targets: Any, json: bool = False, **options: Any) -> int:
    from pbverify.cli.progress import progress_bar

    # Whatever a user's claim prints must not end up among the results.
    with redirect_stdout(sys.stderr), progress_bar() as progress:
        run = function(*targets, progress=progress, **options)
    return _show(run, options["out"], json=json)


def run_check(targets: list[str], **options: Any) -> int:
    return _judge(pv.check, *targets, **options)


def run_coverage(targets: list[str], **options: Any) -> int:
    return _judge(pv.coverage, *targets, **options)


def run_proof(targets: list[str], **options: Any) -> int:
    return _judge(pv.proof, *targets, **options)


def run_search(targets: list[str], **options: Any) -> int:
    return _judge(pv.search, *targets, **options)


def run_replay(saved: str, **options: Any) -> int:
    if options["out"] and (Path(options["out"]) / RESULTS).resolve() == Path(saved).resolve():
        raise InputError(f"The replay would overwrite {saved}, which it is checking. Choose another --out.")
    return _judge(pv.replay, saved, **options)


def run_certify(data: str, out: str, *, json: bool = False, compare: bool = False, **options: Any) -> int:
    from pbverify.commands.publishing import publish, versions

    # A fit is one optimisation, run to convergence in one process, so these common options change nothing.
    settings = {name: value for name, value in options.items() if name not in ("effort", "workers", "dask")}
    folder = OutputFolder(out)
    folder.reserve()
    certificates = pv.compare(data, **settings) if compare else (pv.certify(data, **settings),)
    run = Run(command="certify", settings=settings, versions=versions(), certificates=certificates)
    publish(run, folder)
    return _show(run, out, json=json)


def run_report(saved: str, *, formats: Sequence[str] = (), out: str | None = None, json: bool = False) -> int:
    from pbverify.report.exports import FORMATS, export
    from pbverify.report.html import render_html

    for unknown in sorted({*formats} - {*FORMATS, "html", "all"}):
        raise InputError(f"There is no format {unknown!r}. Choose from {', '.join(FORMATS)}, or all.")
    run, folder = read_run(saved), OutputFolder(out or Path(saved).parent)
    files = {PAGE: render_html(run).encode()}
    if folder.path.resolve() != Path(saved).parent.resolve():
        files[RESULTS] = run.to_json().encode()
    for name in FORMATS:
        files |= export(run, name) if name in formats or "all" in formats else {}
    folder.write(files)
    _show(run, folder.path, json=json)
    return 0


def run_study(out: str, **options: Any) -> int:
    from pbverify.certification.study import run_study

    OutputFolder(out).reserve(())
    run_study(Path(out), **options)
    print(f"The study is in {out}.")
    return 0


def run_list(targets: list[str], *, json: bool = False) -> int:
    from pbverify.catalogue import catalogue
    from pbverify.claims.loader import BrokenFile, load

    rows = []
    with redirect_stdout(sys.stderr):
        for claim in load(targets, catalogue) if targets else catalogue():
            if isinstance(claim, BrokenFile):
                raise InputError(claim.reason)
            fields = {
                name: getattr(claim, name)
                for name in ("id", "kind", "expect", "cite", "section", "statement")
            }
            rows.append(fields | {"steps": [step.id for step in claim.proof]})
    if json:
        print(json_module.dumps(rows))
        return 0
    width = max(len(row["id"]) for row in rows)
    for previous, row in zip([None, *rows], rows, strict=False):
        if previous is None or previous["section"] != row["section"]:
            print(row["section"])
        steps = f" ({len(row['steps'])} steps)" if row["steps"] else ""
        print(
            f"  {row['id']:{width}}  {row['kind']:11}  {row['expect']:7}  {row['cite'] or ''}{steps}".rstrip()
        )
    return 0
