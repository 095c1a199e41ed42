"""Each command: call the function of its name, print what comes back, and give the exit status."""

import json as json_module
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console

import pbverify as pv
from pbverify.cli.interruption import ctrl_c, interruptibly
from pbverify.cli.process import stdout_on_stderr
from pbverify.commands.publishing import publish, publish_partial
from pbverify.engine.runtime.versions import versions
from pbverify.errors import InputError, Interrupted
from pbverify.results.folder import PAGE, RESULTS, OutputFolder
from pbverify.results.run import Run, read_run

LISTED_FIELDS = ("id", "kind", "expect", "cite", "section", "statement")


@contextmanager
def _interruptible_work(command: str, out: str | None = None) -> Iterator[None]:
    """A command's work, up to its printing. With a folder, Ctrl-C leaves a report however early it comes."""
    if out is not None:
        OutputFolder(out).reserve()
    try:
        with ctrl_c.allowed(), stdout_on_stderr():
            yield
    except KeyboardInterrupt as interrupt:
        if out is None or isinstance(interrupt, Interrupted):
            raise
        raise publish_partial(Run(command=command, versions=versions()), OutputFolder(out)) from None


def _show(run: Run, out: str | Path | None, *, json: bool) -> int:
    if json:
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{run.to_json()}\n".encode())
        return run.exit_status
    from pbverify.report.formats.terminal import print_run

    console = Console()
    print_run(run, console)
    if out is not None:
        address = (Path(out) / PAGE).resolve().as_uri()
        console.print(f"\nReport: {address}", markup=False, highlight=False, soft_wrap=True)
    return run.exit_status


def run_judge(command: str, targets: list[str], *, json: bool = False, **options: Any) -> int:
    from pbverify.cli.progress import progress_bar

    with _interruptible_work(command, options["out"]), progress_bar() as progress:
        run: Run = getattr(pv, command)(*targets, progress=progress, isolated=True, **options)
    for result in run:
        if result.kind is None:
            print(f"pbverify: error: {result.reason}", file=sys.stderr)
    if command == "replay" and not run.results:
        print(f"{targets[0]} has no witness and no certificate: there is nothing to replay.", file=sys.stderr)
        if not json:
            return 0
    return _show(run, options["out"], json=json)


def run_replay(saved: str, **options: Any) -> int:
    if options["out"] and (Path(options["out"]) / RESULTS).resolve() == Path(saved).resolve():
        raise InputError(f"The replay would overwrite {saved}, which it is checking. Choose another --out.")
    return run_judge("replay", [saved], **options)


def run_certify(data: str, out: str, *, json: bool = False, compare: bool = False, **options: Any) -> int:
    # A fit is one optimisation, run to convergence in one process, so these common options change nothing.
    settings = {name: value for name, value in options.items() if name not in ("effort", "workers", "dask")}
    if compare and settings.keys() & {"loss", "loss_range", "per_class"}:
        raise InputError("Only the default method takes --loss and --per-class. Leave out --compare.")
    with _interruptible_work("certify", out):
        certificates = interruptibly(
            lambda: pv.compare(data, **settings) if compare else (pv.certify(data, **settings),)
        )
        run = Run(command="certify", settings=settings, versions=versions(), certificates=certificates)
        publish(run, OutputFolder(out))
    return _show(run, out, json=json)


def run_report(saved: str, *, formats: Sequence[str] = (), out: str | None = None, json: bool = False) -> int:
    from pbverify.report.exports import FORMATS, export
    from pbverify.report.formats.html import render_html

    for unknown in sorted({*formats} - {*FORMATS, "html", "all"}):
        raise InputError(f"There is no format {unknown!r}. Choose from {', '.join(FORMATS)}, or all.")
    with _interruptible_work("report"):
        run = read_run(saved)
        folder = OutputFolder(out or Path(saved).parent)
        beside = folder.path.resolve() == Path(saved).parent.resolve()
        files = {} if beside else {RESULTS: run.to_json().encode()}
        folder.reserve([*files, PAGE])
        files[PAGE] = render_html(run).encode()
        for name in FORMATS:
            if name in formats or "all" in formats:
                files |= export(run, name)
        folder.write(files)
    _show(run, folder.path, json=json)
    return 0


def run_study(out: str, **options: Any) -> int:
    with _interruptible_work("study"), TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        from pbverify.certification import study

        folder = OutputFolder(out)
        folder.reserve(("study.json", "study.md", *study.figures.FIGURES))
        interruptibly(partial(study.run_study, Path(scratch), progress=print, **options))
        folder.write({path.name: path.read_bytes() for path in Path(scratch).iterdir()})
    print(f"The study is in {out}.")
    return 0


def run_bound(*, delta: float = 0.05, json: bool = False, **numbers: Any) -> int:
    with _interruptible_work("bound"):
        from pbverify.cli.bound_table import Numbers, bound_table

        table = bound_table(Numbers(**numbers), delta, as_json=json)
    print(table)
    return 0


def run_list(targets: list[str], *, json: bool = False) -> int:
    rows = []
    with _interruptible_work("list"):
        from pbverify.catalogue import catalogue
        from pbverify.claims.loader import BrokenFile, load

        for claim in load(targets, catalogue) if targets else catalogue():
            if isinstance(claim, BrokenFile):
                raise InputError(claim.reason)
            fields = {name: getattr(claim, name) for name in LISTED_FIELDS}
            rows.append(fields | {"steps": [step.id for step in claim.proof]})
    if json:
        print(json_module.dumps(rows))
        return 0
    width = max(len(row["id"]) for row in rows)
    for section, group in groupby(rows, key=lambda row: row["section"]):
        print(section)
        for row in group:
            steps = f" ({len(row['steps'])} steps)" if row["steps"] else ""
            line = f"  {row['id']:{width}}  {row['kind']:11}  {row['expect']:7}  {row['cite'] or ''}{steps}"
            print(line.rstrip())
    return 0


ACTIONS: dict[str, Callable[..., int]] = {
    **{name: partial(run_judge, name) for name in ("check", "coverage", "proof", "search", "sharpen")},
    "replay": run_replay,
    "certify": run_certify,
    "report": run_report,
    "study": run_study,
    "bound": run_bound,
    "list": run_list,
}
