import socket
from pathlib import Path

import pytest

from pbverify.engine.runtime import cluster

POSTERIOR = "import pbverify as pv\n\n@pv.inequality({})\ndef lemma(q):\n    return 0, 1\n"
FILES = {
    "family.py": POSTERIOR.format("q=pv.posteriors(['gaussian', 'gausian'], 2)"),
    "chosen.py": POSTERIOR.format("family=pv.choices('gaussian', 'laplace'), q=pv.posteriors('family', 2)"),
    "shape.py": POSTERIOR.format("q=pv.posteriors('student_t', 2, shape=-1)"),
    "scatter.py": "import pbverify as pv\npv.posterior('gaussian', [0, 0], [[1, 2], [2, 1]])",
    "empty.py": "",
    "cut.json": '{"schema":1,"command":"che',
    "newer.json": '{"schema":2}',
    "one_class.csv": "a,label\n" + "1,yes\n2,yes\n" * 50,
}
REFUSALS = {
    "": "COMMAND",
    "check lemma3": "Did you mean lemma_3",
    "check missing.py": "There is no file",
    "check papers/": "neither a claim's id nor a .py file",
    "check empty.py": "defines no claim",
    "check family.py": "family.py, line 3: Unknown family 'gausian'",
    "check chosen.py": "laplace_mixture",
    "check shape.py": "shape.py, line 3",
    "check scatter.py --out elsewhere": "positive definite",
    "check lemma_3 --effort huge": "invalid choice",
    "check lemma_3 --seed -1": "seed",
    "check lemma_3 --workers 0": "workers",
    "check lemma3 --out empty.py": "Cannot write to empty.py",
    "check lemma3 --out empty.py/below": "Cannot write to empty.py/below",
    "certify missing.csv --out empty.py": "Cannot write to empty.py",
    "coverage lemma_3 --delta 0": "between 0 and 1",
    "coverage lemma_3 --delta 0.1,1": "between 0 and 1",
    "coverage lemma_3 --delta nan": "not nan",
    "coverage lemma_3 --log-delta 1": "negative",
    "coverage lemma_3 --m 0": "m must be",
    "coverage lemma_3 --m 1.5": "whole number",
    "coverage lemma_3 --m 10,,20": "'' is not a number",
    "coverage lemma_3 --trials 1e13": "trials must be",
    "coverage pinsker": "for bounds",
    "coverage lemma_3 --source cube": "'cube' is no file",
    "coverage lemma_3 --source sphere:n=0": "n must be",
    "coverage lemma_3 --source empty.py::cube": "no source called 'cube'",
    "coverage lemma_3 --source missing.py::cube": "There is no file missing.py",
    "coverage lemma_3 --source sphere:n=1000 --m 1e9": "limit is 50,000,000. Lower m or n",
    "coverage lemma_3 --source two-point --m 1e12 --exact": "Leave out --exact",
    "coverage lemma_3 --exact": "not finite",
    "proof pinsker": "no proof",
    "search pinsker --m 10": "no argument m",
    "search lemma_3 --delta 2": "between 0 and 1",
    "certify missing.csv": "missing.csv",
    "certify one_class.csv": "yes",
    "certify table.csv --delta 1": "between 0 and 1",
    "certify table.csv --method best": "'best'",
    "certify table.csv --family gausian": "'gausian'",
    "certify table.csv --label outcome": "'outcome'",
    "certify table.csv --seed -1": "seed",
    "study --seeds 1": "at least 2 seeds",
    "replay missing.json": "Cannot read missing.json",
    "replay cut.json": "truncated",
    "report cut.json": "truncated",
    "report newer.json": "Upgrade pbverify",
    "report newer.json --format docx": "'docx'",
}


@pytest.mark.parametrize(("command", "cause"), REFUSALS.items(), ids=list(REFUSALS))
@pytest.mark.usefixtures("table")
def test_bad_input_gets_its_cause_and_leaves_no_report(pbverify, command, cause):
    for name, text in FILES.items():
        Path(name).write_text(text)
    outcome = pbverify(command)
    assert outcome.status == 2
    assert cause in outcome.err
    assert not Path("pbverify-report").exists()


def test_an_address_without_a_scheduler_is_named(pbverify, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = pbverify(f"check pinsker --dask {address}")
    assert outcome.status == 2
    assert f"no Dask scheduler with a worker at {address}" in outcome.err
