"""Runs the true claims that are hardest not to accuse on many seeds, and counts the verdicts.

python benchmarks/false_alarms.py [SEEDS]
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import pbverify as pv
from pbverify.claims.loader import load_file

if __name__ == "__main__":
    claims = load_file(Path(__file__).parents[1] / "tests" / "quality" / "on_the_edge.py")
    verdicts = defaultdict(Counter)
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 1000):
        for result in pv.check(*claims, effort="quick", seed=seed):
            verdicts[result.id][result.verdict] += 1
    for name, counts in verdicts.items():
        print(
            f"| {name} | {counts['refuted']} | {counts['holds']} | {counts['inconclusive']} | {counts['error']} |"
        )
