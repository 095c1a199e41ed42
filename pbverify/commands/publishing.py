"""Putting a run into its folder."""

import platform
from importlib.metadata import version

import pbverify
from pbverify.results.folder import PAGE, RESULTS, OutputFolder
from pbverify.results.run import Run

LIBRARIES = ("numpy", "scipy", "jax", "numpyro", "arviz")


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"pbverify": pbverify.__version__, "python": platform.python_version(), **libraries}


def publish(run: Run, folder: OutputFolder) -> None:
    from pbverify.report.html import render_html

    # Figures take seconds, and whoever interrupted a run is waiting.
    page = render_html(run, figures=not run.partial)
    folder.write({RESULTS: run.to_json().encode(), PAGE: page.encode()})
