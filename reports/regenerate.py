"""Regenerates everything in this folder: python reports/regenerate.py [check | study]"""

import sys
from pathlib import Path

import pbverify as pv
from pbverify.cli import main
from pbverify.report.exports import export

HERE = Path(__file__).parent


def check():
    status = main(["check", "--out", str(HERE)])
    run = pv.read_run(HERE / "results.json")
    figures = export(run.model_copy(update={"results": (run["lemma_7"],)}), "markdown")
    (HERE / "lemma_7.svg").write_bytes(next(figures[name] for name in figures if "spread" in name))
    return status


def study():
    return main(["study", "--out", str(HERE / "study")])


if __name__ == "__main__":
    sys.exit(max(job() for job in (check, study) if job.__name__ in (sys.argv[1:] or ["check", "study"])))
