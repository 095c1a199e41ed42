"""How often the checker is right, beside Hypothesis with plain sampling in the same time.

    python benchmarks/checker.py examples/literature [--seed N] [--without-hypothesis]

Each true claim in the folder has a false twin, called NAME_twin. Hypothesis gets, for each twin, the time
that pbverify's whole search took on the true claim. It draws points from `pv.strategy`, and tests a random
claim at each on 2,000 samples. Its findings are taken on trust, so its false accusations are not counted.
"""

import argparse
import contextlib
import time
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from scipy import stats

import pbverify as pv
from pbverify.claims.loader import load_file

SAMPLES, LEVEL, TOLERANCE = 2_000, 1e-6, 1e-9


class Found(BaseException):
    """Ends Hypothesis's run at once, as running out of time does."""


class OutOfTime(BaseException):
    pass


def fails_plainly(rng, claim, point):
    if claim.kind == "bound":
        sample = point["source"].draw(rng, SAMPLES, point["m"])
        lhs, rhs = claim.sides(point | {"sample": sample, "rng": rng})
        delta = point.get("delta") or np.exp(point["log_delta"])
        return stats.binom.sf(np.count_nonzero(lhs > rhs + TOLERANCE) - 1, SAMPLES, delta) < LEVEL
    if claim.kind == "expectation":
        w = (
            claim.sampler(point | {"rng": rng, "draws": SAMPLES})
            if claim.sampler
            else pv.draw(rng, point["posterior"], SAMPLES)
        )
        lhs, rhs = claim.sides(point | {"w": w, "rng": rng})
        error = np.std(lhs, axis=0) / SAMPLES**0.5 + 5 * np.ptp(claim.range or 1.0 * lhs, axis=0) / SAMPLES
        return np.any(np.abs(np.mean(lhs, axis=0) - rhs) > 6 * error + TOLERANCE) and np.ptp(1.0 * lhs) > 0
    lhs, rhs = claim.sides(point)
    gap = np.abs(lhs - rhs) if claim.kind == "identity" else np.subtract(lhs, rhs)
    return np.any(gap > TOLERANCE * (1 + np.abs(lhs) + np.abs(rhs)))


def hypothesis_refutes(claim, seconds, chosen_seed):
    rng, deadline = np.random.default_rng(chosen_seed), time.perf_counter() + seconds

    @seed(chosen_seed)
    @settings(
        max_examples=10**9,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(pv.strategy(claim))
    def test(point):
        if time.perf_counter() > deadline:
            raise OutOfTime
        with np.errstate(all="ignore"), contextlib.suppress(ArithmeticError, ValueError):
            if fails_plainly(rng, claim, point):
                raise Found

    try:
        test()
    except (Found, OutOfTime) as end:
        return isinstance(end, Found)
    return False


def timed_verdict(claim, chosen_seed):
    start = time.perf_counter()
    return pv.check(claim, seed=chosen_seed)[0].verdict, time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-hypothesis", action="store_true")
    arguments = parser.parse_args()
    claims = {claim.id: claim for path in sorted(arguments.folder.glob("*.py")) for claim in load_file(path)}
    rows = []
    print("| Claim | Verdict | Seconds | Its twin | Hypothesis on the twin |\n|---|---|--:|---|---|")
    for name in (name for name in claims if f"{name}_twin" in claims):
        verdict, seconds = timed_verdict(claims[name], arguments.seed)
        twin, _ = timed_verdict(claims[f"{name}_twin"], arguments.seed)
        rival = not arguments.without_hypothesis and hypothesis_refutes(
            claims[f"{name}_twin"], seconds, arguments.seed
        )
        rows.append((verdict == "holds", verdict == "refuted", twin == "refuted", rival, seconds))
        print(f"| {name} | {verdict} | {seconds:.1f} | {twin} | {'refuted' if rival else ''} |", flush=True)
    held, accused, caught, rivals, _ = np.sum(rows, axis=0, dtype=int)
    print(f"\nOf {len(rows)} true claims, {held} hold and {accused} were refuted.")
    print(f"Of their twins, pbverify refuted {caught} and Hypothesis {rivals}.")
    times = [row[-1] for row in rows]
    print(f"A true claim took {np.median(times):.1f} s at the median, and {max(times):.1f} s at most.")
