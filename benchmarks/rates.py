"""On how many seeds each false claim is refuted, at the default effort.

    python benchmarks/rates.py SEEDS FILE...

A false claim is one that expects to be refuted.
"""

import sys
from collections import Counter
from pathlib import Path

import pbverify as pv
from pbverify.claims.loader import load_file

if __name__ == "__main__":
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    seeds = int(sys.argv[1])
    claims = [claim for path in sys.argv[2:] for claim in load_file(Path(path)) if claim.expect == "refuted"]
    misses = Counter()
    for seed in range(seeds):
        for result in pv.check(*claims, seed=seed):
            if result.verdict != "refuted":
                misses[result.file, result.id] += 1
                print(f"Seed {seed}: {result.id} is {result.verdict}.", flush=True)
        print(f"Seed {seed} is done.", file=sys.stderr)
    runs = seeds * len(claims)
    print(f"{runs - misses.total()} of {runs} runs on {len(claims)} claims refuted them.")
    print(f"No claim was refuted on fewer than {seeds - max(misses.values(), default=0)} of {seeds} seeds.")
