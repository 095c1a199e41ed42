"""A claim that takes its process with it gets an error, and the other claims keep their results."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pbverify as pv

pytestmark = pytest.mark.slow

CLAIMS = """
import ctypes, os, pathlib, signal, time
import numpy as np
import pbverify as pv
from pbverify.engine.runtime import workers

workers.PATIENCE = {patience}

@pv.inequality(x=pv.choices(0))
def before(x):
    return x, 1

@pv.{decorator}
def faulty():
    {fault}
    return 0, 1

@pv.inequality(x=pv.choices(2), expect="refuted")
def after(x):
    return x, 1
"""
INEQUALITY, BOUND = "inequality(x=pv.reals(0, 1))", "bound(source=pv.loss_sources(1), m=5, delta=0.1)"


def write(fault, decorator=INEQUALITY, patience=60):
    Path("claims.py").write_text(CLAIMS.format(fault=fault, decorator=decorator, patience=patience))


def start(*options):
    command = [sys.executable, "-m", "pbverify", "check", "claims.py", "--effort", "quick", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def wait_for(name):
    deadline = time.monotonic() + 120
    while not Path(name).exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("fault", "decorator", "cause"),
    [
        ("time.sleep(3600)", INEQUALITY, "did not return"),
        ("os._exit(0)", INEQUALITY, "status 0"),
        ("os._exit(0)", BOUND, "status 0"),
        ("ctypes.string_at(0)", INEQUALITY, "SIGSEGV"),
        ("os.kill(os.getpid(), signal.SIGKILL)", INEQUALITY, "memory"),
        ("np.ones(10**15)", INEQUALITY, "MemoryError"),
        ("raise ValueError('half a pair: \\ud800')", INEQUALITY, "half a pair"),
    ],
)
def test_a_fault_costs_only_its_own_claim(spawn, fault, decorator, cause):
    write(fault, decorator, patience=3 if "sleep" in fault else 60)
    outcome = spawn("check claims.py --effort quick")
    run = pv.read_run("pbverify-report/results.json")
    assert [result.verdict for result in run] == ["holds", "error", "refuted"]
    assert cause in run["faulty"].reason
    assert outcome.status != 0


def test_a_worker_that_replaces_another_still_names_the_file(spawn):
    write("os._exit(0)")
    Path("claims.py").write_text(
        Path("claims.py").read_text().removesuffix("return x, 1\n") + "raise MemoryError\n"
    )
    spawn("check claims.py --effort quick --workers 1")
    assert re.match(
        r"claims.py, line \d+: MemoryError, at x", pv.read_run("pbverify-report/results.json")["after"].reason
    )


@pytest.mark.usefixtures("spawn")
def test_ctrl_c_stops_a_huge_power_and_its_worker():
    write("pathlib.Path('new').write_text(str(os.getpid())); os.rename('new', 'begun'); 3 ** 10**9")
    process = start("--workers", "1")
    wait_for("begun")
    process.send_signal(signal.SIGINT)
    assert "Interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("begun").read_text()), 0)


def test_a_second_run_in_one_folder_is_refused(spawn):
    write(
        "pathlib.Path('begun').touch()\n    while not os.path.exists('go'): time.sleep(0.05)",
        "inequality(x=0)",
    )
    first = start()
    wait_for("begun")
    second = spawn("check claims.py --effort quick")
    Path("go").touch()
    first.communicate(timeout=120)
    assert (first.returncode, second.status) == (0, 2)
    assert "pbverify-report" in second.err


def test_samplers_that_use_predictive_run_side_by_side(spawn):
    Path("claims.py").write_text(
        "import jax, numpy as np, numpyro, pbverify as pv\n"
        "from numpyro.infer import Predictive\n"
        "def model():\n"
        "    numpyro.sample('w', numpyro.distributions.Uniform(0, 1))\n"
        "def sampler(rng, draws):\n"
        "    return Predictive(model, num_samples=draws, parallel=True)(jax.random.key(rng.integers(2**31)))['w']\n"
        "@pv.costly(30)\n@pv.expectation(sampler=sampler, range=(0, 1))\ndef mean(w):\n    return w, 1 / 2\n"
        "@pv.costly(30)\n@pv.expectation(sampler=sampler, range=(0, 1))\ndef square(w):\n    return w**2, 1 / 3\n"
    )
    assert spawn("check claims.py --effort quick --workers 2").status == 0
