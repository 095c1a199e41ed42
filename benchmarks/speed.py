"""Times each feature through the API and the command line, beside plain NumPy in the same run.

    python benchmarks/speed.py [WORD...]

`baselines.py` is the other side of each ratio. Each WORD selects
the rows whose name contains it. Every row runs in a fresh process, so that its peak memory is its own.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import baselines
import numpy as np

import pbverify as pv

LEMMAS = ("lemma_3", "lemma_7", "lemma_8")
#: A baseline that would take minutes runs for about this long, and is scaled up: its cost is linear.
SECONDS_FOR_BASELINE = 1.5
EXAMPLES = Path(__file__).parents[1] / "examples" / "literature"


class Work(NamedTuple):
    api: Callable[[], object] | None = None
    #: Takes a count, of which the whole work is `count`.
    baseline: Callable[[int], object] | None = None
    count: int = 1
    command: tuple[str, ...] = ()


def data_file(rows, columns):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, columns))
    y = x @ rng.standard_normal(columns) + rng.standard_normal(rows) > 0
    y[:2] = True, False
    np.savetxt("data.csv", np.c_[x, y], fmt="%.5g", delimiter=",")
    return "data.csv"


def coverage(name, m, trials):
    from pbverify.commands.targets import find_source

    name = data_file(*name) if isinstance(name, tuple) else name
    source = find_source(name)

    def baseline(count):
        theirs = baselines.rows(source.atoms) if hasattr(source, "atoms") else baselines.sphere(source.n)
        return baselines.coverage_tuned(theirs, m, 0.05, count)

    command = ("coverage", *LEMMAS, "--source", name, "--m", str(m), "--trials", str(trials))
    return Work(lambda: pv.coverage(*LEMMAS, source=source, m=m, trials=trials), baseline, trials, command)


def student_moments(n, points, draws):
    rng = np.random.default_rng(0)
    root, loc, x = rng.standard_normal((n, n)), rng.standard_normal(n), rng.standard_normal((points, n))
    scatter = root @ root.T + np.eye(n)
    q = pv.posterior("student_t", loc, scatter, shape=5.0)
    return Work(
        lambda: pv.sampled_moments(rng, q, x, draws),
        lambda count: baselines.student_moments(loc, scatter, 5.0, x, count),
        draws,
    )


def kl_inverses(count):
    rng = np.random.default_rng(0)
    q, budget = rng.random(count), 10 ** rng.uniform(-5, 1, count)
    return Work(
        lambda: pv.kl_inverse_upper(q, budget),
        lambda done: list(map(baselines.kl_inverse_upper, q[:done], budget[:done])),
        count,
    )


def exact_moments(family, n, points):
    q, x = pv.posterior(family, np.ones(n), np.eye(n)), np.random.default_rng(0).standard_normal((points, n))
    return Work(lambda: (pv.sign_moments(q, x), pv.relu_moments(q, x)))


def certify(rows, columns):
    path = data_file(rows, columns)
    return Work(lambda: pv.certify(path), command=("certify", path))


def own_claim(target):
    return Work(lambda: pv.check(f"{EXAMPLES}/{target}"), command=("check", f"{EXAMPLES}/{target}"))


def report():
    pv.check("lemma_3", effort="quick", out="saved")
    return Work(command=("report", "saved/results.json"))


def command(*words):
    return Work(command=words)


ROWS = {
    "coverage, sphere n = 10, m = 1,000, 50,000 trials": partial(coverage, "sphere:n=10", 1000, 50_000),
    "coverage, the same with 500,000 trials": partial(coverage, "sphere:n=10", 1000, 500_000),
    "coverage, the same with 2,000 trials": partial(coverage, "sphere:n=10", 1000, 2_000),
    "coverage, a file of 8 rows × 3, m = 10,000, 10⁶ trials": partial(coverage, (8, 3), 10_000, 10**6),
    "coverage, breast cancer, m = 10,000, 20,000 trials": partial(coverage, "breast-cancer", 10_000, 20_000),
    "coverage, sphere n = 2, m = 1,000, 100,000 trials": partial(coverage, "sphere:n=2", 1000, 100_000),
    "coverage, sphere n = 200, m = 1,000, 1,000 trials": partial(coverage, "sphere:n=200", 1000, 1000),
    "coverage, sphere n = 10, m = 10, 300,000 trials": partial(coverage, "sphere:n=10", 10, 300_000),
    "coverage, sphere n = 10, m = 10⁶, 40 trials": partial(coverage, "sphere:n=10", 10**6, 40),
    "coverage, a file of 10⁵ rows × 10, m = 1,000, 50,000 trials": partial(
        coverage, (10**5, 10), 1000, 50_000
    ),
    "sampled moments, Student-t, n = 10, 256 points, 10⁶ draws": partial(student_moments, 10, 256, 10**6),
    "sampled moments, n = 200, 256 points, 10⁵ draws": partial(student_moments, 200, 256, 10**5),
    "sampled moments, n = 2, 8 points, 10⁶ draws": partial(student_moments, 2, 8, 10**6),
    "kl inverses, 10⁶": partial(kl_inverses, 10**6),
    "kl inverses, 100": partial(kl_inverses, 100),
    "exact moments of both kinds, laplace_generator, 10⁵ points": partial(
        exact_moments, "laplace_generator", 10, 10**5
    ),
    "exact moments, logistic_generator": partial(exact_moments, "logistic_generator", 10, 10**5),
    "exact moments, power_exponential": partial(exact_moments, "power_exponential", 10, 10**5),
    "own claim that holds: an inequality": partial(own_claim, "matrices.py::kittaneh"),
    "own claim that holds: a bound": partial(own_claim, "tails.py::vector_mean"),
    "own claim that holds: an expectation": partial(own_claim, "closed_forms.py::student_tail"),
    "certify, 10⁴ × 50": partial(certify, 10**4, 50),
    "certify, 10⁵ × 50": partial(certify, 10**5, 50),
    "--help": partial(command, "--help"),
    "list": partial(command, "list"),
    "report on one bound": report,
    "whole catalogue, quick": partial(command, "check", "--effort", "quick"),
    "whole catalogue, standard": partial(command, "check"),
}


def best_time(function):
    """Seconds a call, after a first call that may compile; a call of many seconds is made only once."""
    first = timeit.timeit(function, number=1)
    return first if first > 8 else min(timeit.repeat(function, number=1, repeat=1 if first > 2 else 3))


def baseline_time(work):
    count = min(work.count, 2)
    while (seconds := timeit.timeit(partial(work.baseline, count), number=1)) < SECONDS_FOR_BASELINE / 4:
        if count == work.count:
            break
        count = min(4 * count, work.count)
    return min(seconds, best_time(partial(work.baseline, count))) * work.count / count


def run_command(words):
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "pbverify", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        raise SystemExit(f"pbverify {' '.join(words)} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(name):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        work = ROWS[name]()
        cli, cli_memory = run_command(work.command) if work.command else (None, None)
        api = best_time(work.api) if work.api else None
        memory = cli_memory or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        baseline = baseline_time(work) if work.baseline else None
    cells = [f"{seconds:.3g}" if seconds else "" for seconds in (api, cli, baseline)]
    return f"| {name} | {' | '.join(cells)} | {f'{baseline / api:.3g}×' if baseline else ''} | {memory:.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    print("| Work | API, s | Command, s | NumPy, s | NumPy / API | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    for name in ROWS:
        if not arguments.words or any(word in name for word in arguments.words):
            with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
                print(pool.submit(measure, name).result(), flush=True)
