"""What the report says, and in what order."""

from pbverify.report.document import Block, Facts, Section
from pbverify.report.sections import certificates, claims, errata, overview
from pbverify.results.notation import argument
from pbverify.results.run import Run


def outline(run: Run, *, max_cases: int) -> list[Section]:
    """The report's parts, findings first. Each claim lists at most `max_cases` of its cases."""
    parts = [
        overview.verdicts(run),
        errata.section(run),
        *claims.sections(run, max_cases),
        *certificates.sections(run),
        _settings(run),
    ]
    return [part for part in parts if part.blocks]


def _settings(run: Run) -> Section:
    settings = [(name, argument(value)) for name, value in run.settings.items() if value not in (None, [])]
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    blocks: list[Block] = [Facts([("command", run.command), *settings, ("versions", versions)])]
    return Section("Settings", blocks, anchor="part-settings")
