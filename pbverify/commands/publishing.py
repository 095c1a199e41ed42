"""Putting a run into its folder."""

from pbverify.errors import Interrupted
from pbverify.report.formats.html import render_html
from pbverify.results.folder import PAGE, RESULTS, OutputFolder
from pbverify.results.run import Run


def publish(run: Run, folder: OutputFolder) -> None:
    # Figures take seconds, and whoever interrupted a run is waiting.
    page = render_html(run, figures=not run.partial)
    folder.write({RESULTS: run.to_json().encode(), PAGE: page.encode()})


def publish_partial(run: Run, folder: OutputFolder) -> Interrupted:
    """Report what an interrupted run has found. The exception says where."""
    folder = folder.for_partial()
    publish(run.model_copy(update={"partial": True}), folder)
    return Interrupted(folder.path)
