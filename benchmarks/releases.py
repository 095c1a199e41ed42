"""Times whole commands here and in a checkout of another commit, one after the other.

    python benchmarks/releases.py OTHER_CHECKOUT [WORD...]

Each WORD selects the rows whose name contains it. Both sides run in this Python, on this checkout's claim files,
and on the claims of the other's catalogue.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
DOZEN = {
    "classical": ("pinsker", "hoeffding_lemma", "log_sum_exp"),
    "matrices": ("golden_thompson", "kantorovich", "kittaneh"),
    "tails": ("hoeffding", "bernstein", "vector_mean"),
    "pac_bayes": ("catoni",),
    "closed_forms": ("folded_normal", "student_tail"),
}


def targets(claims):
    return [
        f"{HERE}/examples/literature/{file}.py::{name}" for file, names in claims.items() for name in names
    ]


ROWS = {
    "one scalar inequality": targets({"classical": ["pinsker"]}),
    "a dozen mixed true claims": targets(DOZEN),
    "the catalogue, quick": ["--effort", "quick"],
    "the catalogue, standard": [],
}


def check(checkout, words):
    """Seconds, the ids of the claims judged, and points tried."""
    path = os.pathsep.join([str(checkout), *filter(None, [os.environ.get("PYTHONPATH")])])
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        printed = subprocess.run(
            [sys.executable, "-m", "pbverify", "check", *words, "--json"],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            check=True,
        ).stdout
        seconds = time.perf_counter() - start
    results = json.loads(printed)["results"]
    return seconds, [result["id"] for result in results], sum(result["evaluations"] for result in results)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    print("| Check | Other: s, claims, points | Here: s, claims, points | Ratio |\n|---|--:|--:|--:|")
    for name, words in ROWS.items():
        if any(word in name for word in sys.argv[2:] or [""]):
            other = check(Path(sys.argv[1]).resolve(), words)
            sides = [other, check(HERE, [*other[1], *words] if "catalogue" in name else words)]
            cells = [f"{seconds:.1f}, {len(ids)}, {points:,}" for seconds, ids, points in sides]
            print(f"| {name} | {' | '.join(cells)} | {sides[0][0] / sides[1][0]:.1f}× |", flush=True)
