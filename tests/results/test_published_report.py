from pathlib import Path

import pbverify as pv
from pbverify.catalogue import catalogue

REPORTS = Path(__file__).parents[2] / "reports"


def test_the_published_report_opens_and_covers_the_whole_catalogue():
    run = pv.read_run(REPORTS / "results.json")
    assert run.exit_status == 0
    assert [result.id for result in run] == [claim.id for claim in catalogue()]
    assert (REPORTS / "index.html").stat().st_size < 5_000_000
