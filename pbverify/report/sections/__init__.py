"""What the report says, and in what order."""

from pbverify.report.contents import Contents
from pbverify.report.document import Block, Facts, Section
from pbverify.report.sections import certificates, claims, errata, overview
from pbverify.results.notation import argument
from pbverify.results.run import Run


def outline(contents: Contents, *, max_cases: int) -> list[Section]:
    """The report's parts, findings first. Each claim lists at most `max_cases` of its cases."""
    run = contents.run
    parts = [
        overview.verdicts(contents, max_cases),
        overview.evidence(contents),
        *claims.papers(contents, max_cases),
        claims.others(contents, max_cases),
        errata.section(contents),
        claims.controls(contents, max_cases),
        overview.bound_map(run),
        *certificates.sections(run),
        _settings(run),
    ]
    return [part for part in parts if part.blocks]


def _settings(run: Run) -> Section:
    settings = [(name, argument(value)) for name, value in run.settings.items() if value not in (None, [])]
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    blocks: list[Block] = [Facts([("command", run.command), *settings, ("versions", versions)])]
    return Section("Settings", blocks, anchor="part-settings")
